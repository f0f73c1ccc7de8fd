"""TICNN's first layer."""

import torch
from torch import Tensor, nn

from rigbench.plugins.shared.networks.layers import WideConvolution


class KernelDropoutConv(WideConvolution):
    """Wide kernels whose weights are dropped in training, at a rate that each step draws from `low` to `high`."""

    def __init__(self, channels: int, low: float, high: float) -> None:
        super().__init__(channels, 16, 64, stride=8, padding=28)
        self.low, self.high = low, high

    def forward(self, input: Tensor) -> Tensor:
        weight = self.weight
        if self.training:
            weight = nn.functional.dropout(weight, self.low + (self.high - self.low) * torch.rand(()).item())
        return self.convolve(input, weight)
