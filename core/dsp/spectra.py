"""Spectra in shaft angle, and the noise floor under them."""

from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import fft

FLOOR_BINS = 24
"""The floor is the median of at least this many frequency bins, so that a peak and its leakage do not raise it."""
DYNAMIC_RANGE = 1e-10
"""Power this far under the strongest bin is rounding error."""


def in_angle(x: np.ndarray, angle: np.ndarray, per_rev: float) -> np.ndarray:
    """The mean of `x`, (..., samples), over equal steps of shaft angle.

    `angle` is in revolutions, for equally spaced times from the first sample to the last.
    """
    return angle_resampler(x)(angle, per_rev)


def angle_resampler(x: np.ndarray) -> Callable[[np.ndarray, float], np.ndarray]:
    """`in_angle` of one signal, for trying many angles."""
    # Differences of the running sum average over each step, which keeps higher orders from aliasing.
    total = np.cumsum(x, axis=-1, dtype=np.float64)

    def resample(angle: np.ndarray, per_rev: float) -> np.ndarray:
        steps = np.arange(int(angle[-1] * per_rev) + 1) / per_rev
        positions = np.interp(steps, angle, np.linspace(0, x.shape[-1] - 1, len(angle)))
        index = positions.astype(np.intp)
        at_steps = total.take(index, axis=-1)
        at_steps += (positions - index - 1) * x.take(index, axis=-1)
        return (np.diff(at_steps, axis=-1) / np.diff(positions)).astype(np.float32)

    return resample


def frame_spectra(x: np.ndarray, frame: int) -> np.ndarray:
    """(..., frames, frame // 2 + 1) the spectra of Hann frames that cover `x` and overlap by half or more."""
    last_start = x.shape[-1] - frame
    starts = np.linspace(0, last_start, int(np.ceil(2 * last_start / frame)) + 1).astype(int)
    frames = np.stack([x[..., start : start + frame] for start in starts], axis=-2)
    frames -= frames.mean(-1, keepdims=True)
    frames *= _hann(frame, x.dtype)
    return np.asarray(fft.rfft(frames, norm="ortho", overwrite_x=True))


@lru_cache(maxsize=16)
def _hann(length: int, dtype: np.dtype) -> np.ndarray:
    return np.hanning(length + 2)[1:-1].astype(dtype)


def mean_power(x: np.ndarray, frame: int) -> np.ndarray:
    """Welch's estimate of the power spectrum."""
    spectra = frame_spectra(x, frame)
    return np.asarray((spectra.real**2 + spectra.imag**2).mean(-2))


def log_power(power: np.ndarray) -> np.ndarray:
    """The natural logarithm, which stays finite for silence."""
    return np.asarray(np.log(power + DYNAMIC_RANGE * power.max(-1, keepdims=True) + 1e-30))


def prominence(power: np.ndarray, bins: int = FLOOR_BINS) -> np.ndarray:
    """The natural logarithm of power over its local median. Gain and broad resonances cancel."""
    level = log_power(power)
    return np.asarray(level - local_quantile(level, bins, 0.5))


def local_quantile(values: np.ndarray, bins: int, quantile: float) -> np.ndarray:
    """The quantile of blocks of at least `bins` values along the last axis, interpolated between the blocks."""
    size = values.shape[-1]
    blocks = max(size // bins, 1)
    width = size // blocks
    ordered = np.sort(values[..., : blocks * width].reshape(*values.shape[:-1], blocks, width))
    return read_at(ordered[..., int(quantile * width)], (np.arange(size) - (width - 1) / 2) / width)


def read_at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Linear interpolation along the last axis at fractional indices, holding the end values."""
    last = values.shape[-1] - 1
    positions = np.clip(positions, 0, last)
    index = positions.astype(np.intp)
    fraction = (positions - index).astype(values.dtype)
    return np.asarray(values.take(index, -1) * (1 - fraction) + values.take(np.minimum(index + 1, last), -1) * fraction)


def on_axis(values: np.ndarray, spacing: float, axis: np.ndarray) -> np.ndarray:
    """Resample a spectrum with bins `spacing` apart to the points `axis`, keeping the highest bin near each.

    Past its end it is mirrored, as a sampled signal's spectrum is. With zero padding, its end would leak the speed.
    """
    positions = axis / spacing
    values = np.pad(values, [(0, 0), (0, max(int(positions[-1]) + 2 - values.shape[-1], 0))], mode="reflect")
    interpolated = read_at(values, positions)
    edges = np.ceil(np.r_[positions[0], (positions[1:] + positions[:-1]) / 2, positions[-1]]).astype(np.intp)
    edges = np.minimum(edges, values.shape[-1] - 1)
    highest = np.maximum.reduceat(values, edges, axis=-1)[..., :-1]
    return np.where(np.diff(edges) > 0, np.maximum(interpolated, highest), interpolated)


def band_envelopes(spectrum: np.ndarray, edges: np.ndarray, rate: float) -> list[np.ndarray]:
    """The envelope of each band of a one-sided `spectrum`, sampled `rate` times as fast as the band is wide.

    `edges` are fractions of the Nyquist frequency.
    """
    bins = np.maximum((edges * spectrum.shape[-1]).astype(int), 1)
    bands = [spectrum[..., low : max(high, low + 1)] for low, high in pairwise(bins)]
    return [np.abs(fft.ifft(band, fft.next_fast_len(max(int(rate * band.shape[-1]), 2)))) for band in bands]
