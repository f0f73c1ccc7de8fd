"""Recordings that share a stretch of signal, at any gain, sign or offset, in time linear in the data.

Each place in a channel has a 64-bit word: whether the Teager energy of its second difference rises at each of the
next 64 samples. Gain, sign and offset leave that as it is, and a single tone has none of it, so it is mostly noise.
A run keeps the words with the lowest hashes as anchors, so that two runs keep the same ones where they overlap.
Two recordings of one clean tone can share words, so a match must also share what no linear filter predicts.
"""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.dataset import Signal
from rigbench.data.copies import copies, outline

SEARCHED_CHANNELS = 3
SPACING = (8, 256)
"""Samples per anchor at the ends of a run, where a short overlap lies, and far from them."""
WORD = 64
MIN_MATCHES = 4
MIN_COVERAGE = 0.8
"""The share of a stretch that the matches must span. Rounding, when a file is saved again, spoils some of them."""
MAX_DIFFERENT_BITS = 14
"""Bits in which the residuals of a match may differ. Independent ones differ in about 32."""
MIN_CORRELATION = 0.999
ANCHOR = np.dtype([("hash", "u8"), ("residuals", "u8"), ("place", "u4"), ("value", "f4")])

_ORDER = 16
_REACH = WORD + _ORDER
"""Samples after its place that an anchor depends on."""
_BLOCK = 15_000
_END = 4096
"""Within this many samples of an end, anchors grow denser."""
_MIX = np.uint64(0x9E3779B97F4A7C15)
# Whole-number samples give many ties, which a change of gain breaks at random. A little of the next value avoids them.
_FILTER = np.convolve([1, -2, 1], [1, np.pi / 1000])


class Sketch(NamedTuple):
    """All that the search needs of a run. `anchors` has an array of `ANCHOR` for each searched channel."""

    samples: int
    anchors: dict[str, np.ndarray]
    outline: np.ndarray


class Overlap(NamedTuple):
    """Runs that share `samples` samples from these starts, in the first one's `channel`, or else in all."""

    first: str
    second: str
    first_start: int
    second_start: int
    samples: int
    channel: str
    aligned: bool
    """Whether the stretch continues for as long as both runs do. If not, it was pasted into one of them."""
    proportional: bool
    """Whether one is the other at some gain and offset. If not, a smooth signal was added to it."""
    alone: bool
    """Whether the runs have other searched channels, and share none of those."""


def sketch(signal: Signal, catalogue: Catalogue) -> Sketch:
    """A sketch of the first inputs that have anchors. Vibration channels come first."""
    kinds = {channel.name: channel.kind for channel in catalogue.channels}
    names = sorted(catalogue.inputs, key=lambda name: kinds.get(name) != "vibration")
    channels = {name: signal.values[signal.channels.index(name)] for name in names if name in signal.channels}
    usable = ((name, kept) for name, x in channels.items() if len(kept := anchors(x)) >= MIN_MATCHES)
    return Sketch(signal.values.shape[1], dict(islice(usable, SEARCHED_CHANNELS)), outline([*channels.values()]))


def anchors(x: np.ndarray) -> np.ndarray:
    """The anchors of one channel, sorted by hash."""
    if len(x) < 2 * WORD:
        return np.empty(0, ANCHOR)
    x = np.asarray(x if np.isfinite(x).all() else np.nan_to_num(x, posinf=0, neginf=0), np.float64)
    # Block by block, so that the working arrays stay in the CPU's cache.
    blocks = [_kept_words(x, start) for start in range(0, len(x) - _REACH, _BLOCK)]
    places, hashes = map(np.concatenate, zip(*blocks, strict=True))
    hashes, first, counts = np.unique(hashes, return_index=True, return_counts=True)
    once = counts == 1  # A word that recurs comes from a steady tone, and marks no one place.
    hashes, places = hashes[once], places[first[once]]
    kept = np.empty(len(places), ANCHOR)
    if len(places):
        values = x[places] - x[places].mean()
        kept["hash"], kept["place"], kept["value"] = hashes, places, values / (np.abs(values).max() or 1)
        kept["residuals"] = np.packbits(_residuals(x, places) > 0, axis=1).view("u8")[:, 0]
    return kept


def _kept_words(x: np.ndarray, start: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and hashes of the words kept in the block that begins at `start`."""
    rough = np.convolve(x[start : start + _BLOCK + _REACH], _FILTER, "valid")
    energy = rough[1:-1] ** 2
    energy -= rough[:-2] * rough[2:]
    words: np.ndarray = (energy[1:] > energy[:-1]).view(np.uint8)
    for width, wider in ((1, "u1"), (2, "u1"), (4, "u1"), (8, "u2"), (16, "u4"), (32, "u8")):
        words = words.astype(wider, copy=False)
        words = words[:-width] << width | words[width:]
    hashes = words[: min(_BLOCK, len(x) - _REACH - start)] * _MIX
    at = np.flatnonzero(hashes < 2**64 // SPACING[0])
    at = at[_is_kept(hashes[at], start + at, len(x))]
    at = at[np.abs(np.bitwise_count(words[at]).astype(int) - WORD // 2) <= WORD // 8]
    return start + at, hashes[at]


def _is_kept(hashes: np.ndarray, places: np.ndarray, samples: int) -> np.ndarray:
    from_end = np.minimum(places, samples - _REACH - places)
    return np.asarray(hashes * np.clip(from_end * (SPACING[1] / _END), *SPACING) < 2.0**64)


def _residuals(x: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(places, 64): from each place on, the errors of the channel's own linear predictor."""
    steps = np.diff(sliding_window_view(x, _REACH + 1)[places])
    histories = sliding_window_view(steps, _ORDER + 1, axis=1)
    examples = histories[:, :: max(1, len(places) // 8)].reshape(-1, _ORDER + 1)
    weights = np.linalg.lstsq(examples[:, :-1], examples[:, -1])[0]
    return np.asarray(histories @ np.append(-weights, 1))


def overlaps(sketches: Mapping[str, Sketch]) -> list[Overlap]:
    """Each pair of runs at most once. Where three or more share a stretch, there are enough pairs to connect them."""
    by_pair: dict[tuple[str, str], list[Overlap]] = {}
    for first, channel, second, other_channel, shift in _candidates(sketches):
        a, b = sketches[first], sketches[second]
        a_matches, b_matches = _matches(a.anchors[channel], b.anchors[other_channel], shift)
        if len(a_matches) < MIN_MATCHES:
            continue
        start, stop = max(0, shift), min(a.samples, b.samples + shift)
        places = a.anchors[channel]["place"].astype(int)
        inside = (places >= start) & (places < stop - _REACH)
        expected = places[inside & _is_kept(a.anchors[channel]["hash"], places - shift, b.samples)]
        aligned = bool(len(expected) and np.ptp(a_matches["place"]) >= MIN_COVERAGE * np.ptp(expected))
        if not aligned:
            start, stop = int(a_matches["place"].min()), int(a_matches["place"].max()) + WORD
        proportional = abs(correlation(a_matches["value"], b_matches["value"])) >= MIN_CORRELATION
        alone = min(len(a.anchors), len(b.anchors)) > 1
        overlap = Overlap(first, second, start, start - shift, stop - start, channel, aligned, proportional, alone)
        by_pair.setdefault((first, second), []).append(overlap)
    for first, second in _copies(sketches):
        by_pair[first, second] = [Overlap(first, second, 0, 0, sketches[first].samples, "", True, True, False)]
    return [
        max(candidates, key=lambda overlap: (overlap.aligned, overlap.samples, overlap.proportional))._replace(
            alone=candidates[0].alone and len({overlap.channel for overlap in candidates}) == 1
        )
        for candidates in by_pair.values()
    ]


def _copies(sketches: Mapping[str, Sketch]) -> Iterator[tuple[str, str]]:
    by_shape: dict[tuple[int, int], dict[str, np.ndarray]] = {}
    for id, run_sketch in sketches.items():
        if len(run_sketch.outline):
            by_shape.setdefault((run_sketch.samples, len(run_sketch.outline)), {})[id] = run_sketch.outline
    for outlines in by_shape.values():
        if len(outlines) > 1:
            yield from copies(outlines)


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    """Pearson's, or 0 if either is constant."""
    a, b = a - a.mean(dtype=np.float64), b - b.mean(dtype=np.float64)
    return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1))


def _candidates(sketches: Mapping[str, Sketch]) -> Iterator[tuple[str, str, str, str, int]]:
    """Two runs, a channel of each, and where the second starts in the first, from anchors with equal hashes."""
    channels = [(run, name) for run, run_sketch in sketches.items() for name in run_sketch.anchors]
    if not channels:
        return
    arrays = [sketches[run].anchors[name] for run, name in channels]

    def column(name: str) -> np.ndarray:
        return np.concatenate([array[name] for array in arrays])

    hashes = column("hash")
    order = np.argsort(hashes, kind="stable")
    hashes.sort()
    same = np.flatnonzero(hashes[1:] == hashes[:-1])
    pairs = np.stack([order[same], order[same + 1]])
    pairs = pairs[:, _are_similar(*column("residuals")[pairs])]
    owners = np.searchsorted(np.cumsum([len(array) for array in arrays]), pairs, side="right")
    shifts = np.subtract(*column("place")[pairs].astype(int))
    alignments, counts = np.unique(np.column_stack([*owners, shifts]), axis=0, return_counts=True)
    for first, second, shift in alignments[counts > 1].tolist():
        if channels[first][0] != channels[second][0]:
            yield *channels[first], *channels[second], shift


def _are_similar(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """In a negated copy, the residuals have the opposite signs."""
    different = np.bitwise_count(a ^ b)
    return np.asarray(np.minimum(different, WORD - different) <= MAX_DIFFERENT_BITS)


def _matches(a: np.ndarray, b: np.ndarray, shift: int) -> tuple[np.ndarray, np.ndarray]:
    b = b[np.searchsorted(b["hash"], a["hash"]).clip(max=len(b) - 1)]
    same = (a["hash"] == b["hash"]) & (a["place"].astype(int) - b["place"] == shift)
    same &= _are_similar(a["residuals"], b["residuals"])
    return a[same], b[same]
