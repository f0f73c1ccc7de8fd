"""Cutting windows of (windows, channels, samples) into the shorter segments that a network takes."""

import math

import numpy as np
import torch
from torch import Tensor


class RandomSegments:
    """A segment starts anywhere in its window and wraps around, so all samples are used equally often."""

    def __init__(self, x: Tensor, length: int | None) -> None:
        self._x, self._cuts = x, length is not None
        if length is not None:
            length = min(length, x.shape[2])
            # A view of (windows, channels, starts, length), from which a batch is taken in one copy.
            self._x = torch.cat([x, x[..., : length - 1]], dim=2).unfold(2, length, 1)

    def __len__(self) -> int:
        return len(self._x)

    def draw(self, rows: Tensor, rng: np.random.Generator) -> Tensor:
        """One segment of each of the windows `rows`, or with no length the whole windows."""
        if not self._cuts:
            return self._x.index_select(0, rows)
        starts = torch.from_numpy(rng.integers(self._x.shape[2], size=len(rows))).to(rows.device)
        return self._x[rows, :, starts]


def covering_segments(x: Tensor, length: int | None) -> list[Tensor]:
    """The fewest evenly spread segments that cover the windows."""
    if length is None or length >= x.shape[-1]:
        return [x]
    starts = np.linspace(0, x.shape[-1] - length, math.ceil(x.shape[-1] / length)).round().astype(int)
    return [x[..., start : start + length].contiguous() for start in starts]
