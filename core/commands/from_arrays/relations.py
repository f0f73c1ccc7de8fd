"""Rows that overlap or continue each other. They come from one recording, whatever `run` says."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from threadpoolctl import threadpool_limits

from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.contracts.dataset import Extent, Signal
from rigbench.contracts.errors import InputError
from rigbench.data.joining import connected
from rigbench.data.links import Link, links, originals
from rigbench.data.overlaps import Overlap, overlaps, sketch

MIN_SHARED_VALUES = 8
"""With fewer distinct values, the end of one row can equal the start of the next by chance."""
MAX_SHIFTS = 16
"""A row's first samples recur more often than this only where the signal is flat or periodic."""
ORDER = 16
"""Of the linear predictor that tells whether one row continues another."""
MAX_ERROR_RATIO = 10
"""A junction whose squared error is this many times that within the rows is a break, even where a drift goes on."""
MAX_JUNCTIONS = 1000
MIN_Z = 4.0
"""Unrelated rows exceed it with a probability under exp(-z^2 / 2), whatever their distribution (Hoeffding)."""
REMEDY = "Give all windows of one recording the same `run`, such as the name of the file that they were cut from."
OTHER_LABELS = "Their labels differ too. Correct that, or leave out the windows that span two states."


@threadpool_limits.wrap(1)  # Threads only slow down its many small least-squares problems.
def check_relations(catalogue: Catalogue, signals: Sequence[np.ndarray]) -> dict[str, int]:
    """Raise `InputError` if rows of two runs are one recording. `catalogue` has a `Run` for each row.

    Returns the `Run.segment_reach` of each run whose rows overlap.
    """
    rows, names = catalogue.runs, [channel.name for channel in catalogue.channels]
    inputs = [names.index(name) for name in catalogue.inputs]
    values = signals if len(inputs) == len(names) else [signal[inputs] for signal in signals]
    numbered = [replace(row, id=str(index)) for index, row in enumerate(rows)]
    linked = [*_overlapping_neighbours(numbered, values), *_sharing(catalogue, numbered, values)]
    for link in linked:
        a, b = sorted((int(link.first.id), int(link.second.id)))
        if rows[a].id != rows[b].id:
            remedy = REMEDY if rows[a].label == rows[b].label else OTHER_LABELS
            raise InputError(
                f"x[{a}] and x[{b}] share samples, but have the runs {rows[a].id!r} and {rows[b].id!r}. {remedy}"
            )
    if (index := _continued_row(rows, values)) is not None:
        raise InputError(
            f"Rows with different runs continue each other, as x[{index + 1}] (run {rows[index + 1].id!r}) does "
            f"x[{index}] (run {rows[index].id!r}), so they were cut from one recording. {REMEDY}"
        )
    return _reach(rows, linked)


def _sharing(catalogue: Catalogue, rows: Sequence[Run], signals: Sequence[np.ndarray]) -> list[Link]:
    """The search that files get: in any order, at any gain and offset, for overlaps from about 200 samples."""
    recordings = {row.id: Signal(signal, catalogue.inputs) for row, signal in zip(rows, signals, strict=True)}
    extents = {id: Extent.of(recording) for id, recording in recordings.items()}
    varying = [  # Windows at standstill are all the same.
        replace(row, identity=extents[row.id].digest)
        for row in rows
        if len(extents[row.id].constant) < len(catalogue.inputs)
    ]
    sketches = {row.id: sketch(recordings[row.id], catalogue) for row in originals(varying).values()}
    return links(varying, overlaps(sketches))


def _overlapping_neighbours(rows: Sequence[Run], signals: Sequence[np.ndarray]) -> Iterator[Link]:
    """Rows that start with exactly the last samples of the row before, also where these are too few for `_sharing`."""
    for (a, first), (b, second) in pairwise(zip(rows, signals, strict=True)):
        starts = np.flatnonzero(((first[:, :-1] == second[:, :1]) & (first[:, 1:] == second[:, 1:2])).all(axis=0))
        for start in starts[-MAX_SHIFTS:].tolist():
            end = first[:, start:]
            if np.array_equal(end, second[:, : end.shape[1]]) and len(np.unique(end)) >= MIN_SHARED_VALUES:
                yield Link("overlap", a, b, Overlap(a.id, b.id, start, 0, end.shape[1], "", True, True, False))
                break


def _reach(rows: Sequence[Run], linked: Sequence[Link]) -> dict[str, int]:
    counters: dict[str, Iterator[int]] = defaultdict(count)
    place = np.array([next(counters[row.id]) for row in rows])
    reach: dict[str, int] = {}
    for group in connected(linked):
        starts, members = np.transpose(sorted((start, int(id)) for id, start in group.items()))
        row, places = rows[members[0]], place[members]
        ends = np.searchsorted(starts, starts + row.samples)
        farthest = max(np.abs(places[first:end] - places[first]).max() for first, end in enumerate(ends))
        reach[row.id] = max(reach.get(row.id, 0), int(farthest))
    return reach


def _continued_row(rows: Sequence[Run], signals: Sequence[np.ndarray]) -> int | None:
    """A row that the next one continues although its run differs, if there are significantly many of them.

    A linear predictor crosses the junction of two such rows with a smaller error in their order than in the opposite
    one. Separate recordings show no difference, even where neighbours resemble each other.
    """
    junctions = [
        index
        for index, (a, b) in enumerate(pairwise(rows))
        if a.id != b.id and a.label == b.label and min(a.samples, b.samples) >= 2 * ORDER
    ]
    junctions = junctions[:: -(-len(junctions) // MAX_JUNCTIONS) or 1]
    gains = np.array([_junction_gain(signals[index], signals[index + 1]) for index in junctions])
    if gains.sum() > MIN_Z * np.linalg.norm(gains):
        return junctions[int(gains.argmax())]
    return None


def _junction_gain(first: np.ndarray, second: np.ndarray) -> float:
    """The logarithm of the prediction error from `second` into `first`, over that from `first` into `second`."""
    gains = []
    for a, b in zip(first[:3], second[:3], strict=True):
        ends = [np.asarray(part, np.float64) for x in (a, b) for part in (x[:256], x[-256:])]
        centre = np.mean(np.concatenate(ends))
        a_start, a_end, b_start, b_end = (part - centre for part in ends)
        examples = np.concatenate([sliding_window_view(part - centre, ORDER + 1) for part in ends])
        weights = np.append(-np.linalg.lstsq(examples[:, :-1], examples[:, -1])[0], 1)
        forward, backward = (
            np.square(sliding_window_view(np.append(end[-ORDER:], start[: ORDER // 4]), ORDER + 1) @ weights).mean()
            for end, start in ((a_end, b_start), (b_end, a_start))
        )
        if 0 < min(forward, backward) < MAX_ERROR_RATIO * np.square(examples @ weights).mean():
            gains.append(np.log(backward / forward))
    return float(np.sum(gains))
