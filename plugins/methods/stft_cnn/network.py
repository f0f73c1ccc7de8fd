"""The layers of the spectrogram CNN."""

import math

import torch
from torch import Tensor, nn

from rigbench.plugins.shared.networks.layers import BatchNorm

FLOOR = 1e-3
"""Added to magnitudes before the logarithm. White noise with an SD of 1 has magnitudes near 1."""


class LogSpectrogram(nn.Module):
    """(windows, channels, samples) to (windows, channels, frames, frame // 2), with Hann frames. It is normalised."""

    taper: Tensor

    def __init__(self, channels: int, frame: int) -> None:
        super().__init__()
        taper = torch.hann_window(frame)
        self.register_buffer("taper", taper / taper.norm())
        self.norm = BatchNorm(channels, affine=False)

    def forward(self, x: Tensor) -> Tensor:
        frame = len(self.taper)
        frames = nn.functional.pad(x, (0, max(0, frame - x.shape[-1]))).unfold(-1, frame, frame // 2)
        magnitudes = torch.fft.rfft(frames * self.taper)[..., : frame // 2].abs()
        return self.norm((magnitudes + FLOOR).log())


def spectrogram_network(channels: int, classes: int, frame: int, width: int) -> nn.Sequential:
    """The last pooling is over time alone, since the frequency of a pattern tells which fault it is."""
    layers: list[nn.Module] = [LogSpectrogram(channels, frame)]
    widths = [width * 2**stage for stage in range(4)]
    for inputs, outputs in zip([channels, *widths], widths, strict=False):
        convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        layers += [convolution, BatchNorm(outputs), nn.MaxPool2d(2, ceil_mode=True), nn.ReLU()]
    bands = math.ceil(frame // 2 / 2 ** len(widths))
    head = [nn.Linear(widths[-1] * bands, 128), nn.ReLU(), nn.Linear(128, classes)]
    network = nn.Sequential(*layers, nn.AdaptiveAvgPool2d((1, bands)), nn.Flatten(), *head)
    return network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
