"""One-dimensional layers in the channels-last memory layout.

PyTorch has that layout only for images, so a window becomes an image of one row. On a CPU, pooling is then about 20
times as fast, and convolutions do not reorder their inputs.
"""

import math
from typing import cast

import torch
from torch import Tensor, nn


class AsImage(nn.Module):
    """(windows, channels, samples) to (windows, channels, 1, samples), which the layers below take."""

    def forward(self, x: Tensor) -> Tensor:
        return x.transpose(1, 2).contiguous().unsqueeze(1).permute(0, 3, 1, 2)


class Convolution(nn.Conv2d):
    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, padding: int = 0, bias: bool = True
    ) -> None:
        super().__init__(inputs, outputs, (1, kernel), (1, stride), (0, padding), bias=bias)
        self.weight.data = self.weight.data.to(memory_format=torch.channels_last)


class WideConvolution(nn.Conv1d):
    """A first layer with a long kernel and stride. It takes (windows, channels, samples), and gives an image.

    Each stride of samples becomes the channels of one position. The sums are the same, and fill the CPU's vectors.
    """

    def forward(self, input: Tensor) -> Tensor:
        return self.convolve(input, self.weight)

    def convolve(self, x: Tensor, weight: Tensor) -> Tensor:
        (kernel,), (stride,), (padding,) = self.kernel_size, self.stride, cast(tuple[int], self.padding)
        positions, taps = (x.shape[2] + 2 * padding - kernel) // stride + 1, math.ceil(kernel / stride)

        def folded(values: Tensor, before: int, strides: int) -> Tensor:
            padded = nn.functional.pad(values, (before, strides * stride - before - values.shape[2]))
            by_stride = padded.unflatten(2, (strides, stride)).transpose(1, 2)
            return by_stride.reshape(len(values), 1, strides, -1).permute(0, 3, 1, 2)

        return nn.functional.conv2d(folded(x, padding, positions + taps - 1), folded(weight, 0, taps), self.bias)


class BatchNorm(nn.BatchNorm2d):
    def forward(self, input: Tensor) -> Tensor:
        # On MPS, PyTorch's gradient fails or is wrong for a channels-last input.
        return super().forward(input.contiguous() if input.is_mps else input)


class MaxPool(nn.MaxPool2d):
    def __init__(self, kernel: int, stride: int | None = None, padding: int = 0, ceil_mode: bool = False) -> None:
        super().__init__((1, kernel), (1, stride or kernel), (0, padding), ceil_mode=ceil_mode)


class MeanOverTime(nn.Module):
    """(windows, channels, 1, samples) to (windows, channels)."""

    def forward(self, x: Tensor) -> Tensor:
        # In this order of axes, the gradient is channels-last too.
        return x.permute(0, 2, 3, 1).mean(dim=(1, 2))
