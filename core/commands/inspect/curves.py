"""Waveforms and spectra, reduced to as many points as a chart can show."""

import numpy as np

from rigbench.dsp.spectra import band_envelopes, mean_power

POINTS = 1024
PEAKS = 512
ENVELOPE_BAND = np.array([0.25, 1.0])
"""As fractions of the Nyquist frequency."""
ENVELOPE_HZ = 1000
"""Fault frequencies are below this."""
Curve = tuple[np.ndarray, np.ndarray]


def waveform(x: np.ndarray, rate: float, start: int = 0) -> Curve:
    """The lowest and highest sample of each short stretch, at its time in the run. A stretch with a gap stays a gap.

    `start` is the position of `x` in its run.
    """
    step = -(-2 * len(x) // POINTS)
    stretches = np.pad(x, (0, -len(x) % step), mode="edge").reshape(-1, step)
    kept = np.unique([stretches.argmin(axis=1), stretches.argmax(axis=1)] + np.arange(len(stretches)) * step)
    return (start + kept) / rate, x[kept]


def spectrum(x: np.ndarray, rate: float, frame: int = 2 * POINTS) -> Curve:
    """The amplitude spectrum by Welch's method, without 0 Hz. A sine's peak is its amplitude."""
    frame, x = min(len(x), frame), _filled(x)
    window_sum = (frame + 1) / 2
    return np.fft.rfftfreq(frame, 1 / rate)[1:], 2 * np.sqrt(frame * mean_power(x, frame)[1:]) / window_sum


def low_spectrum(x: np.ndarray, rate: float, highest: float) -> Curve:
    """The amplitude spectrum up to the frequency `highest`, as finely as the length of `x` allows."""
    return _peaks(*spectrum(x, rate, frame=len(x)), highest)


def envelope_spectrum(x: np.ndarray, rate: float) -> Curve:
    """The spectrum of the envelope of `ENVELOPE_BAND`, over its mean. It peaks at the rate of a bearing's impacts.

    A peak is a depth of modulation, so the signal's level does not change it.
    """
    (envelope,) = band_envelopes(np.fft.rfft(_filled(x)), ENVELOPE_BAND, rate=2)
    return low_spectrum(envelope / (envelope.mean() or 1), rate * len(envelope) / len(x), min(ENVELOPE_HZ, rate / 16))


def highest_bins(values: np.ndarray, bands: int) -> np.ndarray:
    """The index of the highest value in each of up to `bands` equal bands."""
    step = -(-len(values) // bands)
    whole = values[: len(values) // step * step].reshape(-1, step)
    return np.asarray(whole.argmax(axis=1) + step * np.arange(len(whole)))


def _peaks(frequencies: np.ndarray, amplitudes: np.ndarray, highest: float) -> Curve:
    """The highest bin of each of `PEAKS` bands up to `highest`."""
    kept = highest_bins(amplitudes[: max(1, np.count_nonzero(frequencies <= highest))], PEAKS)
    return frequencies[kept], amplitudes[kept]


def _filled(x: np.ndarray) -> np.ndarray:
    present = np.isfinite(x)
    return np.where(present, x, x[present].mean() if present.any() else 0)
