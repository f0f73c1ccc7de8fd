"""WDCNN (Zhang, Peng, Li, Chen and Zhang, Sensors 17(2), 425, 2017)."""

from typing import TYPE_CHECKING

import rigbench
from rigbench.plugins.shared.networks.method import NetworkMethod, Schedule

if TYPE_CHECKING:
    from torch import nn

MIN_SAMPLES = 1024
"""The fewest samples that leave one position after the last layer. Shorter windows are padded with zeros."""


@rigbench.register("wdcnn", default=False)
class Wdcnn(NetworkMethod):
    """A deep convolutional network with wide first-layer kernels, trained on the support alone."""

    learning_rate: float = 0.003
    schedule: Schedule = "cosine"
    segment: int | None = 2048

    def build(self, channels: int, samples: int, classes: int) -> "nn.Module":
        from rigbench.plugins.shared.networks.layers import WideConvolution

        first = WideConvolution(channels, 16, 64, stride=16, padding=24)
        return wide_kernel_network(first, (32, 64, 64), samples, classes)


def wide_kernel_network(first: "nn.Conv1d", widths: tuple[int, ...], samples: int, classes: int) -> "nn.Module":
    """The layer `first`, a padded convolution for each of `widths`, an unpadded one, and two dense layers."""
    from torch import nn

    from rigbench.plugins.shared.networks.layers import BatchNorm, Convolution, MaxPool

    convolutions: list[nn.Conv1d | Convolution] = [first]
    for width in widths:
        convolutions.append(Convolution(convolutions[-1].out_channels, width, 3, padding=1))
    convolutions.append(Convolution(widths[-1], 64, 3))
    layers: list[nn.Module] = [nn.ConstantPad1d((0, MIN_SAMPLES - samples), 0.0)] if samples < MIN_SAMPLES else []
    for convolution in convolutions:
        layers += [convolution, BatchNorm(convolution.out_channels), MaxPool(2), nn.ReLU(True)]
    positions = (max(samples, MIN_SAMPLES) // (first.stride[0] * 2 ** (len(widths) + 1)) - 2) // 2
    head = [nn.Linear(64 * positions, 100), nn.BatchNorm1d(100), nn.ReLU(), nn.Linear(100, classes)]
    return nn.Sequential(*layers, nn.Flatten(), *head)
