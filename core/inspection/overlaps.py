"""Recordings that share a stretch of signal, even at another gain or offset, in time linear in the data.

Each place in a channel has a 64-bit word: the signs of its next 64 fourth differences, which are mostly noise.
A run keeps the words with the lowest hashes as anchors, so that two runs keep the same ones where they overlap.
Two recordings of one clean tone can share words, so a match must also share what no linear filter predicts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

ANCHORS = 1024
"""About how many a channel keeps. An overlap of 1% of the longer run has ten."""
WORD = 64
FEWEST_MATCHES = 4
LEAST_SHARE = 0.25
"""Of the anchors in the shared stretch that must match. Rounding, when a file is saved again, spoils some."""
MOST_DIFFERENT = 8
"""Bits in which the surprises of a match may differ. Independent ones differ in about 32."""
_ORDER = 16
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Anchors:
    """Of one channel of one run."""

    run: str
    samples: int
    hashes: np.ndarray
    places: np.ndarray
    surprises: np.ndarray
    ceiling: int
    """Every usable word whose hash is at most this was kept."""


class Overlap(NamedTuple):
    first: str
    second: str
    first_start: int
    second_start: int
    samples: int


def anchors(run: str, x: np.ndarray) -> Anchors:
    ceiling = min(2**64 - 1, 2**64 * ANCHORS // max(1, len(x)))
    if len(x) < 2 * WORD:
        return Anchors(run, len(x), np.empty(0, np.uint64), np.empty(0, int), np.empty(0, np.uint64), ceiling)
    x = x if np.isfinite(x).all() else np.nan_to_num(x, posinf=0, neginf=0)
    rough = np.diff(x, 4)
    # Whole-number samples often have a difference of exactly 0, which a change of gain tips either way.
    words = (rough > 1e-3 * np.median(np.abs(rough[:: max(1, len(x) // 1024)]))).astype(np.uint8)
    for width, wider in ((1, "u1"), (2, "u1"), (4, "u1"), (8, "u2"), (16, "u4"), (32, "u8")):
        words = words.astype(wider, copy=False)
        words = words[:-width] << width | words[width:]
    places = np.flatnonzero(words[:-_ORDER] * _MIX <= ceiling)
    places = places[np.abs(np.bitwise_count(words[places]).astype(int) - WORD // 2) <= WORD // 8]
    hashes, first, counts = np.unique(words[places] * _MIX, return_index=True, return_counts=True)
    once = counts == 1  # A word that recurs comes from a steady tone, and marks no one place.
    places = places[first[once]]
    return Anchors(run, len(x), hashes[once], places, _surprises(x, places), ceiling)


def _surprises(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """From each place on, the signs of 64 errors of the channel's own linear predictor."""
    if not len(places):
        return np.empty(0, np.uint64)
    steps = np.diff(sliding_window_view(x, _ORDER + WORD + 1)[places])
    histories = sliding_window_view(steps, _ORDER + 1, axis=1)
    examples = histories[:, :: max(1, len(places) // 8)].reshape(-1, _ORDER + 1)
    weights = np.linalg.lstsq(examples[:, :-1], examples[:, -1])[0]
    return np.packbits(histories @ np.append(-weights, 1) > 0, axis=1).view(np.uint64)[:, 0]


def overlaps(channels: Sequence[Anchors]) -> Iterator[Overlap]:
    """Each pair of runs once. Where three or more share a stretch, each is paired with the next."""
    if not channels:
        return
    hashes = np.concatenate([channel.hashes for channel in channels])
    order = np.argsort(hashes, kind="stable")
    owner = np.repeat(np.arange(len(channels)), [len(channel.hashes) for channel in channels])[order]
    places = np.concatenate([channel.places for channel in channels])[order]
    surprises = np.concatenate([channel.surprises for channel in channels])[order]
    same = np.flatnonzero(np.diff(hashes[order]) == 0)
    same = same[np.bitwise_count(surprises[same] ^ surprises[same + 1]) <= MOST_DIFFERENT]
    matches = np.stack([owner[same], owner[same + 1], places[same] - places[same + 1]], axis=1)
    alignments, counts = np.unique(matches, axis=0, return_counts=True)
    reported = set()
    for (one, other, shift), count in zip(alignments.tolist(), counts.tolist(), strict=True):
        a, b = channels[one], channels[other]
        start, stop = max(0, shift), min(a.samples, b.samples + shift)
        if count < FEWEST_MATCHES or a.run == b.run or (a.run, b.run) in reported or stop - start < 2 * WORD:
            continue
        comparable = (a.places >= start) & (a.places < stop - WORD) & (a.hashes <= b.ceiling)
        if count >= LEAST_SHARE * np.count_nonzero(comparable):
            reported.add((a.run, b.run))
            yield Overlap(a.run, b.run, start, start - shift, stop - start)
