"""Cutting windows of (windows, channels, samples) into the shorter segments that a network takes."""

import math

import numpy as np
import torch
from torch import Tensor


def random_segments(x: Tensor, length: int | None, rng: np.random.Generator) -> Tensor:
    """One segment of each window. It starts anywhere and wraps around, so all samples are used equally often."""
    if length is None:
        return x
    count, _, samples = x.shape
    length = min(length, samples)
    starts = torch.from_numpy(rng.integers(samples, size=count)).to(x.device)
    every_segment = torch.cat([x, x[..., :length]], dim=2).unfold(2, length, 1)
    return every_segment[torch.arange(count, device=x.device), :, starts]


def covering_segments(x: Tensor, length: int | None) -> list[Tensor]:
    """The fewest evenly spread segments that cover the windows."""
    if length is None or length >= x.shape[-1]:
        return [x]
    starts = np.linspace(0, x.shape[-1] - length, math.ceil(x.shape[-1] / length)).round().astype(int)
    return [x[..., start : start + length].contiguous() for start in starts]
