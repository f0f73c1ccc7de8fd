"""Faults of the sensor or the logger within one channel: missing, padded, constant and clipped stretches."""

from collections.abc import Iterator

import numpy as np

from rigbench.commands.inspect.findings import FindingKind
from rigbench.leaderboard.formatting import count

MIN_CONSTANT_SAMPLES = 16
CONSTANT_FACTOR = 10
"""A constant stretch is a defect if it is this many times as long as 99% of the channel's constant stretches."""
MIN_CLIPS = 10
CLIP_FACTOR = 4
"""A maximum or minimum is clipping if the signal reaches it this many times as often as the neighbouring values."""
MIN_LEVELS = 16
"""A channel with fewer distinct values is a switch or a counter, which normally stays at its limits."""


def defects(x: np.ndarray, kind: str, rate: float) -> Iterator[tuple[FindingKind, str]]:
    """Each kind of defect in the samples `x` of a channel, with where it is. `rate` is 0 if unknown."""
    if _is_clearly_free_of_defects(x):
        return
    present = np.isfinite(x)
    if not present.all():
        starts, lengths = _constant_stretches(present)
        gaps = ~present[starts]
        yield "missing", _describe_stretches(starts[gaps], lengths[gaps], rate)
        x = np.where(present, x, np.nan)
    starts, lengths = _constant_stretches(x)
    starts, lengths = starts[present[starts]], lengths[present[starts]]
    values = x[starts]
    if len(values) and values.min() == values.max():
        if len(x) > 1:
            yield "constant", f"the whole run is {values[0]:g}"
        return
    if kind == "tacho" or not len(values):  # A pulse train stays at its limits, and is constant at standstill.
        return
    clipping_levels = [limit for limit in (values.min(), values.max()) if _is_clipping_level(values, limit, kind)]
    clipped = np.isin(values, clipping_levels)
    if clipping_levels:
        limits = " and ".join(f"{limit:g}" for limit in clipping_levels)
        yield "clipped", f"{lengths[clipped].sum():,} of {len(x):,} samples are at {limits}"
    if lengths.max() < MIN_CONSTANT_SAMPLES:
        return
    # A slow or coarsely rounded channel repeats its values for a long time, which is not a defect.
    stuck = ~clipped & (
        lengths >= max(MIN_CONSTANT_SAMPLES, CONSTANT_FACTOR * np.quantile(lengths, 0.99, method="lower"))
    )
    padding = stuck & (values == 0) & ((starts == 0) | (starts + lengths == len(x)))
    if padding.any():
        yield "zero-padded", _describe_stretches(starts[padding], lengths[padding], rate)
    if (frozen := stuck & ~padding).any():
        yield "constant", _describe_stretches(starts[frozen], lengths[frozen], rate)


def format_position(sample: int, rate: float) -> str:
    return f"{sample / rate:.4g} s" if rate else f"sample {sample:,}"


def _is_clearly_free_of_defects(x: np.ndarray) -> bool:
    """A quick test that most channels pass: too few repeated values and extremes for any defect."""
    limits = x.min(), x.max()
    if not np.isfinite(limits).all() or limits[0] == limits[1]:
        return False
    # Each constant stretch that is long enough covers a whole block of half its length.
    block = MIN_CONSTANT_SAMPLES // 2
    blocks = x[: len(x) // block * block].reshape(-1, block)
    repeating = blocks[blocks[:, 0] == blocks[:, -1]]
    has_constant_block = (repeating == repeating[:, :1]).all(axis=1).any()
    return not has_constant_block and all(np.count_nonzero(x == limit) < MIN_CLIPS for limit in limits)


def _constant_stretches(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start and length of each stretch of one value."""
    starts = np.flatnonzero(np.concatenate([[True], x[1:] != x[:-1]]))
    return starts, np.diff(starts, append=len(x))


def _is_clipping_level(values: np.ndarray, limit: float, kind: str) -> bool:
    """`values` has one entry per constant stretch."""
    hits = np.count_nonzero(values == limit)
    if hits < MIN_CLIPS or (limit == 0 and kind not in ("vibration", "current")):  # Flow or power may just stop.
        return False
    levels, counts = np.unique(values, return_counts=True)
    inside = counts[1:4] if limit == levels[0] else counts[-4:-1]
    return len(levels) >= MIN_LEVELS and bool(hits > CLIP_FACTOR * inside.max())


def _describe_stretches(starts: np.ndarray, lengths: np.ndarray, rate: float) -> str:
    total, first = count(int(lengths.sum()), "sample"), format_position(int(starts[0]), rate)
    return f"{total} from {first}" if len(starts) == 1 else f"{total} in {len(starts)} stretches, the first at {first}"
