"""The Vision Transformer (Dosovitskiy et al., ICLR 2021), on patches of raw signal."""

from typing import TYPE_CHECKING

import rigbench
from rigbench import InputError
from rigbench.plugins.shared.networks.method import NetworkMethod, Schedule
from rigbench.plugins.shared.ranges import COUNT, check_ranges

if TYPE_CHECKING:
    from torch import nn


@rigbench.register("transformer", default=False)
class Transformer(NetworkMethod):
    """A transformer encoder on convolutional patches of raw signal, trained on the support alone."""

    schedule: Schedule = "cosine"
    segment: int | None = 4096
    tokens: int = 16
    """The patches that the input is cut into."""
    width: int = 64
    """Dimensions of each token."""
    depth: int = 2
    """Encoder blocks."""
    heads: int = 4
    """Attention heads in each block. `width` must be a multiple of this."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, tokens=COUNT, width=COUNT, depth=COUNT, heads=COUNT)
        if self.width % self.heads:
            raise InputError(f"width={self.width} must be a multiple of heads={self.heads}.")

    def build(self, channels: int, samples: int, classes: int) -> "nn.Module":
        from rigbench.plugins.methods.transformer.network import PatchTransformer

        return PatchTransformer(channels, samples, classes, self.tokens, self.width, self.depth, self.heads)
