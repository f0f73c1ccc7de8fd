"""The motor study's 16 statistics of a window, for each channel."""

from collections.abc import Sequence

import numpy as np

import rigbench
from rigbench import Channel, Features, Windows

EPS = 1e-8
FAMILIES = {
    "amplitude": ("mean", "sd", "rms", "peak", "range"),
    "impulsiveness": ("crest factor", "skewness", "kurtosis"),
    "zcr": ("zero-crossing rate",),
    "frequency": ("centroid", "bandwidth", "dominant frequency", "band 1", "band 2", "band 3", "band 4"),
}


@rigbench.register("statistics")
class Statistics(Features):
    """Sixteen statistics a channel: amplitude, impulsiveness, zero crossings and spectrum."""

    def names(self, channels: Sequence[Channel]) -> list[str]:
        return [f"{channel.name} {name}" for channel in channels for names in FAMILIES.values() for name in names]

    def families(self, channels: Sequence[Channel]) -> list[str]:
        return [family for _ in channels for family, names in FAMILIES.items() for _ in names]

    def compute(self, windows: Windows) -> np.ndarray:
        x = windows.x.reshape(-1, windows.x.shape[-1])
        # Fresh memory for each intermediate array would cost more than the arithmetic does.
        scratch = np.empty((2, len(x) * (x.shape[1] + 2)))
        return np.column_stack([*_in_time(x, scratch), *_in_frequency(x, scratch)]).reshape(len(windows.x), -1)


def _in_time(x: np.ndarray, scratch: np.ndarray) -> list[np.ndarray]:
    """`x` is (signals, samples). Sums of powers are dot products, which make no temporary array."""
    count = x.shape[1]
    mean, highest, lowest = x.mean(axis=1), x.max(axis=1), x.min(axis=1)
    centred, squared = scratch[:, : x.size].reshape(2, *x.shape)
    np.square(np.subtract(x, mean[:, None], out=centred), out=squared)
    variance = np.vecdot(centred, centred) / count
    sd, rms = np.sqrt(variance + EPS), np.sqrt(variance + mean**2 + EPS)
    peak = np.maximum(highest, -lowest)
    skewness = np.vecdot(squared, centred) / (count * sd**3)
    kurtosis = np.vecdot(squared, squared) / (count * sd**4)
    negative = x < 0
    crossings = np.bitwise_count(np.packbits(negative[:, 1:] != negative[:, :-1], axis=1)).sum(axis=1)
    return [mean, sd, rms, peak, highest - lowest, peak / rms, skewness, kurtosis, crossings / max(1, count - 1)]


def _in_frequency(x: np.ndarray, scratch: np.ndarray) -> list[np.ndarray]:
    """Frequencies are fractions of the Nyquist frequency."""
    bins = x.shape[1] // 2 + 1
    parts = scratch[0, : len(x) * bins * 2].reshape(len(x), bins * 2)
    power, offset = scratch[1, : parts.size].reshape(2, len(x), bins)
    np.fft.rfft(x, out=parts.view(complex))
    np.square(parts, out=parts)
    np.add(parts[:, 0::2], parts[:, 1::2], out=power)
    power[:, 0] = 0
    frequency = 2 * np.arange(bins) / x.shape[1]
    bands = [power[:, band * bins // 4 : (band + 1) * bins // 4].sum(axis=1) for band in range(4)]
    total = sum(bands) + EPS
    centroid = np.vecdot(power, frequency) / total
    np.subtract(frequency, centroid[:, None], out=offset)
    bandwidth = np.sqrt(np.vecdot(np.square(offset, out=offset), power) / total)
    return [centroid, bandwidth, frequency[power.argmax(axis=1)], *(band / total for band in bands)]
