"""Envelope spectra of a whitened signal in many bands, and the shaft's true speed."""

from dataclasses import dataclass

import numpy as np
from scipy import fft

from rigbench.dsp.spectra import local_quantile, read_at

PADDING = 2
"""Spectra have this many points per independent bin, so that a line between two bins loses little."""
TAPER = 0.02
"""The share of the signal that fades in, and out. Without it, a strong tone leaks an impact into every band."""
MIN_BAND_ORDERS, MIN_BAND_HZ = 12, 300
"""A band shows no modulation faster than it is wide. Below these, there are shaft tones and few resonances."""
FLOOR_ORDERS, FLOOR_BINS, FLOOR_QUANTILE = 3, 48, 0.25
"""The noise floor comes from a low quantile, because a strong fault fills half of the bins with its lines."""
GAUSSIAN_FLOOR = 4 * (4 / np.pi - 1)
"""The floor of Gaussian noise, times the band's number of bins. It follows from the Rayleigh distribution."""
SPEED_SPREAD = 0.04
"""How far the true speed usually is from the nominal one. It is searched for within twice this."""


@dataclass(frozen=True)
class EnvelopeSpectra:
    """Frequencies are in orders of the nominal speed."""

    power: np.ndarray
    """(bands, points) the squared depth of modulation. An envelope of 1 + m cos(...) has a line of m squared."""
    floor: np.ndarray
    """(bands, points) the mean of `power` where there is no line"""
    bands_hz: np.ndarray
    """(bands, 2)"""
    turns: float
    shaft_hz: float
    speed_ratio: float
    """The true speed over the nominal one."""

    @property
    def points_per_order(self) -> float:
        return PADDING * self.turns

    @property
    def band_orders(self) -> np.ndarray:
        """(bands,) their widths"""
        return np.asarray(np.diff(self.bands_hz)[:, 0] / self.shaft_hz)


def lowest_sample_rate(speed_rpm: float) -> float:
    """The rate at which the top octave is just wide enough to be a band."""
    return 4 * max(MIN_BAND_ORDERS * speed_rpm / 60, MIN_BAND_HZ)


def envelope_spectra(x: np.ndarray, sample_rate: float, speed_rpm: float, top_order: float) -> EnvelopeSpectra:
    """Of one channel that is not constant, sampled at `lowest_sample_rate` or faster."""
    x = x[: fft.prev_fast_len(len(x), real=True)]
    x = x - x.mean()
    x = (x / (np.ptp(x) or 1)).astype(np.float32)
    fade = np.sin(np.linspace(0, np.pi / 2, max(int(TAPER * len(x)), 1))) ** 2
    x[: len(fade)] *= fade
    x[-len(fade) :] *= fade[::-1]
    shaft_hz = speed_rpm / 60
    turns = len(x) / sample_rate * shaft_hz

    spectrum, points = fft.rfft(x), int(top_order * turns * PADDING)
    slow = fft.irfft(spectrum[: fft.next_fast_len(int(MIN_BAND_ORDERS * turns), real=True) + 1])
    tones = np.abs(fft.rfft(slow * np.hanning(len(slow)), PADDING * len(slow))) ** 2

    # Only the phase is kept. A tone then counts for one bin however loud it is, while an impact aligns all bins.
    spectrum *= 1 / np.maximum(np.abs(spectrum), 1e-20)
    bands = _bands(lowest_sample_rate(speed_rpm) / sample_rate / 2)
    power = np.stack([_modulation(spectrum[low:high], points) for low, high in (bands * len(spectrum)).astype(int)])
    floor = _noise_floor(power, turns)
    speed_ratio = _speed_ratio(tones / _noise_floor(tones, turns), (power / floor).max(0), turns)
    return EnvelopeSpectra(power, floor, bands * sample_rate / 2, turns, shaft_hz, speed_ratio)


def _bands(narrowest: float) -> np.ndarray:
    """(bands, 2) as fractions of the Nyquist frequency: overlapping, so that any resonance fits one of them."""
    bands, top = [(0.5, 0.75), (0.75, 1.0), (0.25, 1.0), (1 / 16, 1.0)], 1.0
    while top / 2 >= narrowest:
        bands.append((top / 2, top))
        if top / 4 >= narrowest:
            bands += [(top / 8, top / 2), (top / 8**0.5, top / 2**0.5)]
        top /= 2
    return np.array(bands)


def _modulation(band: np.ndarray, points: int) -> np.ndarray:
    """The first `points` of the envelope's power spectrum. The envelope is not squared, so a knock weighs less."""
    length = fft.next_fast_len(points + 2, real=True)
    # Averaging down to four samples per cycle of the highest order saves most of the last transform.
    length *= 2 if len(band) > length else 1
    step = fft.next_fast_len(-(-len(band) // length), real=True)
    envelope = np.abs(fft.ifft(band, length * step)).reshape(length, step) @ np.ones(step, np.float32)
    faded = int(TAPER * length)
    envelope = envelope[faded : length - faded]
    lines = fft.rfft(envelope / (envelope.mean() or 1) - 1, PADDING * length)[:points]
    return np.asarray((2 * np.abs(lines) / len(envelope)) ** 2)


def _noise_floor(power: np.ndarray, turns: float) -> np.ndarray:
    """Noise power is exponentially distributed, which gives its mean from a quantile."""
    width = PADDING * max(int(FLOOR_ORDERS * turns), FLOOR_BINS)
    return np.asarray(local_quantile(power, width, FLOOR_QUANTILE) / -np.log(1 - FLOOR_QUANTILE) + 1e-20, np.float32)


def _speed_ratio(tones: np.ndarray, modulation: np.ndarray, turns: float) -> float:
    """The speed whose harmonics stand highest in both spectra, which are given over their floors.

    Of the envelope, only the first two harmonics count: from the third, a fault line can be mistaken for one.
    """
    offsets = np.arange(-2 * SPEED_SPREAD, 2 * SPEED_SPREAD, min(0.002, 0.03 / turns))
    harmonics = np.arange(1, 9)
    positions = np.outer(harmonics, np.exp(offsets)) * turns * PADDING
    score = harmonics**-0.5 @ np.log1p(read_at(tones, positions) / 3)
    score += 0.7 * np.log1p(read_at(modulation, positions[:2]) / 9).sum(0)  # The highest of many bands is noisier.
    return float(np.exp(offsets[np.argmax(score - 0.5 * (offsets / SPEED_SPREAD) ** 2)]))
