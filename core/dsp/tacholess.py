"""Shaft angle from the signal itself, starting from a nominal speed."""

from functools import cache, partial

import numpy as np
from scipy import fft

from rigbench.dsp import STANDSTILL
from rigbench.dsp.spectra import angle_resampler, log_power, mean_power, prominence, read_at

SLIP = 0.06
"""How far the speed may be from the nominal one. Small induction motors slip by up to about 5 %."""
MAX_SPEED_CHANGE = 0.3
"""How far the speed at a window's ends may be from its mean."""
HARMONICS = 40
PER_REV = 128
MIN_REVOLUTIONS = 12
NOISE = 1.5
"""Noise rarely exceeds its floor by more than this, in the natural logarithm of power."""
FLOOR_BINS = 48
SHOCK_BLOCKS = 4
"""Fewer loud blocks of two revolutions than this are a single shock, and do not make the rest a standstill."""

_TIME = np.linspace(-1, 1, 257)
_SPEED_PROFILES = np.stack([_TIME**2 - 1, _TIME**3 - _TIME]) / 4
"""What a linear and a quadratic change of speed add to the normalised angle. Both are 0 at the window's ends."""


def turning(x: np.ndarray, nominal: float) -> slice:
    """The samples of `x` without the standstill at its ends, which is far quieter than the rest."""
    block = max(round(2 / nominal), 64)
    count = x.shape[-1] // block
    if count < 2 * SHOCK_BLOCKS:
        return slice(None)
    loudness = np.log(x[:, : count * block].reshape(len(x), count, block).std(-1) + 1e-30).mean(0)
    loud = np.flatnonzero(loudness > np.sort(loudness)[-SHOCK_BLOCKS] - STANDSTILL)
    return slice(loud[0] * block, None if loud[-1] == count - 1 else (loud[-1] + 1) * block)


def angle_from_signal(x: np.ndarray, nominal: float) -> np.ndarray:
    """The angle in revolutions at equal time steps. `x` is (channels, samples), `nominal` revolutions/sample."""
    revolutions, per_rev = (x.shape[-1] - 1) * nominal, min(PER_REV, int(1 / nominal))
    if revolutions < MIN_REVOLUTIONS or per_rev < 4:
        return revolutions * _normalised_angle(np.zeros(2))
    in_angle = angle_resampler(x)
    normalised = _normalised_angle(_speed_profile(in_angle(np.array([0, revolutions]), per_rev), revolutions))
    resampled = in_angle(revolutions * normalised, per_rev)
    lines = prominence(mean_power(resampled, resampled.shape[-1]), FLOOR_BINS)
    speed = np.diff(normalised) * (len(normalised) - 1)
    # The nominal speed may be any that the ramp passes through.
    lowest, highest = (1 - SLIP) / speed.max(), (1 + SLIP) / speed.min()
    return revolutions * normalised * _speed_ratio(lines, per_rev / resampled.shape[-1], lowest, highest)


def _normalised_angle(profile: np.ndarray) -> np.ndarray:
    return np.asarray((_TIME + 1) / 2 + profile @ _SPEED_PROFILES)


def _speed_profile(x: np.ndarray, revolutions: float) -> np.ndarray:
    """The linear and quadratic change of speed that gives the sharpest spectral lines, or zeros if it gains little.

    Short frames tolerate a wrong guess and long ones are exact, so the search goes from the first to the second.
    """
    # Every trial interpolates between samples, so that all of them are smoothed alike.
    steps, profile = fft.prev_fast_len(int(0.77 * x.shape[-1]) // 8, real=True) * 8, np.zeros(2)
    in_angle = angle_resampler(x)

    @cache  # The search comes back to many of its trials.
    def power(linear: float, quadratic: float, frames: int) -> np.ndarray:
        angle = _normalised_angle(np.array([linear, quadratic]))
        return mean_power(in_angle(angle, steps + 1)[:, :steps], steps // frames)

    def smear(trial: np.ndarray, frames: int) -> float:
        # The logarithm makes many lines count for more than one strong one, such as mains hum, which prefers no ramp.
        return float(np.log1p(power(*trial, frames) / floor).sum())

    for stage, frames in enumerate(count for count in (8, 4, 2, 1) if revolutions / count >= MIN_REVOLUTIONS / 2):
        steady = power(0.0, 0.0, frames)
        floor = np.exp(log_power(steady) - prominence(steady, FLOOR_BINS) + NOISE)
        # This change of speed smears order 8 over about one bin of a frame.
        step = min(frames**2 / (16 * revolutions), MAX_SPEED_CHANGE / 4)
        max_steps = int(MAX_SPEED_CHANGE / step)
        ramps = np.outer(np.arange(-max_steps, max_steps + 1), [step, 0])
        starts: list[np.ndarray] = [profile, profile * [1, 0]] if stage else list(ramps)
        profile = min(starts, key=partial(smear, frames=frames))
        best = smear(profile, frames)
        for move in np.array([[step, 0], [-step, 0], [0, step / 2], [0, -step / 2]]):
            while np.abs(profile + move).sum() <= MAX_SPEED_CHANGE and (cost := smear(profile + move, frames)) < best:
                profile, best = profile + move, cost
    gain = smear(np.zeros(2), 1) - best
    return profile if gain > 0.5 * np.sqrt(floor.size) else np.zeros(2)


def _speed_ratio(lines: np.ndarray, spacing: float, lowest: float, highest: float) -> float:
    """The true over the nominal speed: the factor that puts most lines on whole orders. With no such lines it is 1."""
    factors = np.arange(lowest, highest, spacing / HARMONICS / 2)
    harmonics = np.arange(1, HARMONICS + 1)
    # The cap lets several shaft harmonics outvote one strong line from a bearing or the mains.
    height = np.clip(lines - NOISE, 0, 4).mean(0)
    positions = np.outer(factors, harmonics) / spacing
    score = (read_at(height, positions) * (positions < len(height))) @ harmonics**-0.5
    if score.max() - np.median(score) < 1:
        return 1.0
    return float(factors[np.argmax(score * (1 - 0.2 * ((factors - 1) / (highest - 1)) ** 2))])
