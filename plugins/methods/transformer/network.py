"""The layers of the transformer."""

import torch
from torch import Tensor, nn

from rigbench.plugins.shared.networks.layers import BatchNorm, WideConvolution


class TokenPool(nn.AdaptiveMaxPool2d):
    def forward(self, input: Tensor) -> Tensor:
        # On MPS, PyTorch's result is wrong unless the positions divide evenly among the tokens.
        if input.is_mps:
            return super().forward(input.cpu()).to(input.device)
        return super().forward(input)


class PatchTransformer(nn.Module):
    """A convolution that is pooled into tokens, learned positions, pre-norm encoder blocks, and the tokens' mean."""

    def __init__(
        self, channels: int, samples: int, classes: int, tokens: int, width: int, depth: int, heads: int
    ) -> None:
        super().__init__()
        # A linear map of a patch changes with the signal's phase. The maximum over several positions does not.
        stride = min(max(1, samples // (16 * tokens)), 16)
        convolution = WideConvolution(channels, width, 63, stride, padding=31, bias=False)
        self.patches = nn.Sequential(convolution, TokenPool((1, tokens)), BatchNorm(width))
        self.positions = nn.Parameter(0.02 * torch.randn(tokens, width))
        blocks = [
            nn.TransformerEncoderLayer(width, heads, 4 * width, 0.0, "gelu", batch_first=True, norm_first=True)
            for _ in range(depth)
        ]
        self.encoder = nn.Sequential(*blocks, nn.LayerNorm(width))
        self.head = nn.Linear(width, classes)

    def forward(self, x: Tensor) -> Tensor:
        tokens = self.patches(x).permute(0, 2, 3, 1).squeeze(1) + self.positions
        return self.head(self.encoder(tokens).mean(dim=1))
