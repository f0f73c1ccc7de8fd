"""The layers of ResNet-18."""

import torch
from torch import Tensor, nn

from rigbench.plugins.shared.networks.layers import BatchNorm, Convolution, MaxPool, MeanOverTime, WideConvolution


class ResidualBlock(nn.Module):
    """Two convolutions and a shortcut. A block that widens its input also halves its length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = 1 if inputs == outputs else 2
        self.body = nn.Sequential(_layer(inputs, outputs, 3, stride), nn.ReLU(True), _layer(outputs, outputs, 3, 1))
        self.shortcut = nn.Identity() if inputs == outputs else _layer(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.body(x) + self.shortcut(x))


def resnet18(channels: int, width: int, stride: int, classes: int) -> nn.Sequential:
    widths = [width * 2**stage for stage in range(4) for _ in range(2)]
    first = WideConvolution(channels, width, 4 * stride - 1, stride, padding=2 * stride - 1, bias=False)
    stem = [first, BatchNorm(width), MaxPool(3, stride=2, padding=1), nn.ReLU()]
    blocks = [ResidualBlock(inputs, outputs) for inputs, outputs in zip([width, *widths], widths, strict=False)]
    return nn.Sequential(*stem, *blocks, MeanOverTime(), nn.Linear(widths[-1], classes))


def _layer(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Module:
    convolution = Convolution(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, BatchNorm(outputs))
