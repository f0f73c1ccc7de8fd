"""Shaft angle from the signal itself, starting from a nominal speed."""

import numpy as np
from scipy import fft

from rigbench.plugins.shared.orders.spectra import in_angle, mean_power, prominence, read_at

SLIP = 0.06
"""How far the mean speed may be from the nominal one. Small induction motors slip by up to about 5 %."""
HARMONICS = 40
PER_REV = 128
FRAME_REVOLUTIONS = 8
STEP = 0.002
"""The spacing of the logarithmic order axis on which frames are compared."""
FASTEST_RAMP = 0.04
"""The greatest change of speed between two frames, which are half a frame apart."""
NOISE = 1.5
"""Noise seldom stands higher over its floor, as the natural logarithm of power."""


def angle_from_signal(x: np.ndarray, nominal: float) -> np.ndarray:
    """Each sample's angle in revolutions. `x` is (channels, samples), and `nominal` in revolutions a sample."""
    steady = np.arange(x.shape[-1]) * nominal
    if steady[-1] < 2 * FRAME_REVOLUTIONS:
        return steady
    per_rev = min(PER_REV, int(1 / nominal))
    if per_rev < 4:
        return steady
    turned = in_angle(x, steady, per_rev)
    angle, lines = steady, _lines(turned)
    speed = _relative_speed(turned, per_rev)
    if speed is not None:
        ramped = np.cumsum(np.interp(np.linspace(0, 1, len(steady)), np.linspace(0, 1, len(speed)), speed))
        ramped = (ramped - ramped[0]) * steady[-1] / (ramped[-1] - ramped[0])
        sharper = _lines(in_angle(x, ramped, per_rev)[:, : turned.shape[-1]])
        # A ramp is believed only if following it makes the lines stand out more.
        if _sharpness(sharper) > 1.1 * _sharpness(lines):
            angle, lines = ramped, sharper
    return angle * _true_over_nominal(lines, per_rev / turned.shape[-1])


def _lines(turned: np.ndarray) -> np.ndarray:
    """(channels, cells) the prominence of the whole window's spectrum."""
    return prominence(mean_power(turned, turned.shape[-1]), 48)


def _sharpness(lines: np.ndarray) -> float:
    return float((np.maximum(lines - 2 * NOISE, 0) ** 2).sum())


def _relative_speed(turned: np.ndarray, per_rev: int) -> np.ndarray | None:
    """Speed through the window, up to a factor: a change of speed slides a spectrum along a logarithmic axis."""
    frame = FRAME_REVOLUTIONS * per_rev
    count = 2 * turned.shape[-1] // frame - 1
    if count < 5:
        return None
    frames = np.stack([turned[:, start : start + frame] for start in np.arange(count) * (frame // 2)])
    axis = np.exp(np.arange(np.log(0.7), np.log(per_rev / 2), STEP))
    # Padding interpolates between cells, without which small shifts would be read as none.
    power = np.abs(fft.rfft(frames * np.hanning(frame), 4 * frame)) ** 2
    lines = np.maximum(read_at(prominence(power, 96), axis * 4 * FRAME_REVOLUTIONS) - NOISE, 0)
    # High orders are the narrowest on this axis, and so the most exact.
    lines = np.diff(lines, axis=-1)
    reach = round(FASTEST_RAMP / STEP)
    spectra = fft.rfft(lines, fft.next_fast_len(len(axis) + reach))
    match = np.roll(
        fft.irfft((spectra[1:] * spectra[:-1].conj()).sum(1), fft.next_fast_len(len(axis) + reach)), reach, -1
    )
    match = match[:, : 2 * reach + 1]
    best = match[:, 1:-1].argmax(1) + 1
    left, top, right = (match[np.arange(count - 1), best + side] for side in (-1, 0, 1))
    shifts = best - reach + np.clip((right - left) / np.maximum(2 * (2 * top - left - right), 1e-12), -1, 1)
    centres = (np.arange(count) + 1) * (frame // 2) / turned.shape[-1]
    curve = np.polynomial.Polynomial.fit(centres, np.exp(STEP * np.r_[0, np.cumsum(shifts)]), min(count // 5, 3))
    speed = curve(np.linspace(0, 1, 256))
    return speed if speed.min() > 0 else None


def _true_over_nominal(lines: np.ndarray, spacing: float) -> float:
    """The factor that puts most lines on whole orders. With no such lines it is 1."""
    factors = 1 + np.arange(-SLIP, SLIP, spacing / HARMONICS / 2)
    harmonics = np.arange(1, HARMONICS + 1)
    # The cap lets several shaft harmonics outvote one strong line from a bearing or the mains.
    height = np.clip(lines - NOISE, 0, 4).mean(0)
    places = np.outer(factors, harmonics) / spacing
    support = (read_at(height, places) * (places < len(height))) @ harmonics**-0.5
    if support.max() - np.median(support) < 1:
        return 1.0
    return float(factors[np.argmax(support * (1 - 0.2 * ((factors - 1) / SLIP) ** 2))])
