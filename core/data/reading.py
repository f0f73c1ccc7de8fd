"""Reading a run's signal at any sample rate."""

from fractions import Fraction

import numpy as np

from rigbench.contracts.catalogue import Run, Span
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.data.harmonise import same_rate
from rigbench.data.joining import read_spans


def read_at_rate(rate: float, dataset: Dataset, run: Run, channels: list[str], spans: list[Span]) -> list[np.ndarray]:
    """Spans of a run, counted in samples at `rate`."""
    if same_rate(run.sample_rate, rate):
        return _read(dataset, run, channels, spans)
    return cut_spans(read_whole(rate, dataset, run, channels), spans)


def _read(dataset: Dataset, run: Run, channels: list[str], spans: list[Span]) -> list[np.ndarray]:
    windows = read_spans(dataset, run, channels, spans)
    for window, (start, stop) in zip(windows, spans, strict=True):
        if window.shape != (len(channels), stop - start):
            raise InputError(f"Reading {run.id} gave the shape {window.shape}, not {(len(channels), stop - start)}.")
    return windows


def read_whole(rate: float, dataset: Dataset, run: Run, channels: list[str]) -> np.ndarray:
    (whole,) = _read(dataset, run, channels, [(0, run.samples)])
    return whole if same_rate(run.sample_rate, rate) else resample(whole, run.sample_rate, rate)


def cut_spans(whole: np.ndarray, spans: list[Span]) -> list[np.ndarray]:
    # The ratio of two rates is rounded, which can leave a resampled run a few samples short of its stated length.
    shifts = [max(0, stop - whole.shape[1]) for _, stop in spans]
    return [whole[:, start - shift : stop - shift] for (start, stop), shift in zip(spans, shifts, strict=True)]


def resample(values: np.ndarray, rate: float, new_rate: float) -> np.ndarray:
    """`values` is (channels, samples)."""
    from scipy.signal import resample_poly

    ratio = Fraction(new_rate / rate).limit_denominator(10_000)
    return np.asarray(resample_poly(values.astype(np.float64), *ratio.as_integer_ratio(), axis=1, padtype="line"))
