"""The motor study's one-dimensional ResNet."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn

from rigbench.plugins.shared.networks.layers import AsImage, BatchNorm, Convolution, MaxPool, MeanOverTime
from rigbench.plugins.shared.networks.training import repeatable

WIDTH = 128


@dataclass(frozen=True)
class LayerTypes:
    convolution: type[Convolution] = Convolution
    norm: Callable[[int], nn.Module] = BatchNorm
    relu: type[nn.ReLU] = nn.ReLU
    pool: type[MaxPool] = MaxPool

    def normalised_convolution(self, inputs: int, outputs: int, kernel: int, stride: int = 1) -> list[nn.Module]:
        return [self.convolution(inputs, outputs, kernel, stride, padding=kernel // 2), self.norm(outputs)]


class ResidualBlock(nn.Module):
    def __init__(self, types: LayerTypes) -> None:
        super().__init__()
        first, second = (types.normalised_convolution(WIDTH, WIDTH, 5) for _ in range(2))
        self.body = nn.Sequential(*first, types.relu(inplace=True), *second)
        self.relu = types.relu(inplace=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.relu(self.body(x) + x)


class Backbone(nn.Module):
    """(windows, channels, samples) to (windows, 128), for windows of any length.

    The study gives two residual blocks and a size of 1.503 MB. This stem is chosen to match that size.
    """

    def __init__(self, channels: int, types: LayerTypes | None = None) -> None:
        super().__init__()
        types = types or LayerTypes()
        self.layers = nn.Sequential(
            AsImage(),
            *types.normalised_convolution(channels, 64, 7, stride=2),
            types.relu(inplace=True),
            *types.normalised_convolution(64, WIDTH, 5, stride=2),
            # Pooling before the ReLU gives the same values for a quarter of the ReLU's work.
            types.pool(4, ceil_mode=True),
            types.relu(inplace=True),
            ResidualBlock(types),
            ResidualBlock(types),
            MeanOverTime(),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


def standardised(x: np.ndarray, device: str) -> Tensor:
    """Each channel of each of the windows `x` with mean 0 and SD 1."""
    # In double precision, since an offset can be far larger than the signal.
    centred = x - x.mean(axis=-1, keepdims=True, dtype=np.float64)
    deviation = centred.std(axis=-1, keepdims=True)
    np.divide(centred, deviation, out=centred, where=deviation > 0)
    return torch.tensor(centred, dtype=torch.float32, device=device)


def cropped(x: Tensor, samples: int | None, rng: np.random.Generator) -> Tensor:
    """A random crop of each window, or the windows themselves where `samples` is None or does not shorten them."""
    if samples is None or samples >= x.shape[-1]:
        return x
    starts = rng.integers(x.shape[-1] - samples + 1, size=len(x))
    return torch.stack([window[:, start : start + samples] for window, start in zip(x, starts, strict=True)])


@cache
def seconds_per_sample(device: str) -> float:
    """The time of a forward and a backward pass on this computer, per sample of a window."""
    clock = time.thread_time if device == "cpu" else time.perf_counter
    with repeatable(0, device):
        network, x = Backbone(3).to(device), torch.randn(8 if device == "cpu" else 64, 3, 4096, device=device)
        for _ in range(2):  # The first pass is a warm-up.
            started = clock()
            network(x).sum().backward()
            x.sum().item()  # Waits for a GPU to finish.
    return (clock() - started) / x[:, 0].numel()
