"""Joining the files of one recording into one run, and reading that run."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from statistics import median_low

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Part, Run, Span, abbreviate
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.data.links import CONDITIONS, Link, name_order
from rigbench.data.overlaps import correlation
from rigbench.hashing import digest

_CAUSES = {"copy": "are rescaled copies", "overlap": "overlap", "clock": "continue one clock"}
_CALIBRATION_SAMPLES = 4096
"""Samples of an overlap that give the gain and offset between two parts."""


def require_no_conflict(links: Sequence[Link]) -> None:
    if link := next((link for link in links if link.conflict), None):
        shared = f"share {link.overlap.samples:,} samples" if link.kind == "overlap" and link.overlap else ""
        remedy = "Correct that, or cut the shared samples out" if shared else "Remove the wrong one"
        raise InputError(
            f"{link.first.id} and {link.second.id} {shared or 'are the same recording'}, {link.conflict}. {remedy}."
        )


def joined(catalogue: Catalogue, links: Sequence[Link]) -> Catalogue:
    """The catalogue with one run for each recording, and notes that say which files were joined or left out."""
    copies = {link.second.id: link.first.id for link in links if link.kind == "identical"}
    left_out = abbreviate([f"{copy} (same as {original})" for copy, original in copies.items()])
    catalogue = catalogue.keep(
        (run for run in catalogue.runs if run.id not in copies),
        f"Identical recordings count as one run. Left out: {left_out}.",
    )
    if not (links := [link for link in links if link.kind != "identical"]):
        return catalogue
    groups = [sorted(group, key=name_order) for group in connected(links)]
    shifts = [link for link in links if link.overlap and link.overlap.aligned]
    blocks = {id: block for block in connected(shifts) for id in block}
    times = {run.id: time for link in links for run, time in zip((link.first, link.second), link.times, strict=False)}
    runs = {run.id: run for run in catalogue.runs}
    for group in groups:
        members = [runs.pop(id) for id in sorted(group, key=lambda id: times.get(id, math.inf))]
        runs[group[0]] = replace(_one_run(members, blocks), id=group[0])
    causes = " or ".join(cause for kind, cause in _CAUSES.items() if any(link.kind == kind for link in links))
    examples = abbreviate([f"{first} (with {abbreviate(others, 2)})" for first, *others in sorted(groups)], 3)
    counts = f"{sum(map(len, groups))} files count as {'1 run' if len(groups) == 1 else f'{len(groups)} runs'}"
    note = f"Files that {causes} are one recording, so {counts}: {examples}."
    return catalogue.keep((runs[id] for id in sorted(runs)), note)


def connected(links: Sequence[Link]) -> Iterator[dict[str, int]]:
    """Each set of linked runs, with the sample at which each starts if the links are overlaps."""
    neighbours: dict[str, list[tuple[str, int]]] = {}
    for link in links:
        shift = link.overlap.first_start - link.overlap.second_start if link.overlap else 0
        neighbours.setdefault(link.first.id, []).append((link.second.id, shift))
        neighbours.setdefault(link.second.id, []).append((link.first.id, -shift))
    for origin in list(neighbours):
        if origin in neighbours:
            starts, waiting = {origin: 0}, [origin]
            while waiting:
                id = waiting.pop()
                for other, shift in neighbours.pop(id):
                    if other not in starts:
                        starts[other] = starts[id] + shift
                        waiting.append(other)
            yield starts


def _one_run(members: Sequence[Run], blocks: Mapping[str, dict[str, int]]) -> Run:
    """Overlapping members are merged into blocks. The blocks and the other members follow in the given order."""
    waiting, parts = {run.id: run for run in members}, []
    for member in members:
        if member.id in waiting:
            starts = blocks.get(member.id, {member.id: 0})
            block = [waiting.pop(id) for id in sorted(starts, key=name_order)]
            reached = min(starts.values())
            for run in sorted(block, key=lambda run: (starts[run.id], -run.samples, len(run.lacks))):
                if (stop := starts[run.id] + run.samples) > reached:
                    parts.append(Part(run, reached - starts[run.id]))
                    reached = stop
    columns = {name: value for run in reversed(members) for name, value in run.columns.items()}
    for name in CONDITIONS:
        if values := [value for run in members if isinstance(value := run.columns.get(name), int | float)]:
            columns[name] = median_low(values)
    used = {part.run.id for part in parts}
    return replace(
        members[0],
        files=tuple(dict.fromkeys(file for run in members for file in run.files)),
        columns=columns,
        samples=sum(run.samples - repeated for run, repeated in parts),
        identity=digest([(run.identity, repeated) for run, repeated in parts]),
        lacks=tuple(dict.fromkeys(name for run, _ in parts for name in run.lacks)),
        parts=(*parts, *(Part(run, run.samples) for run in members if run.id not in used)),
    )


def read_spans(dataset: Dataset, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
    """`dataset.read`, for a joined run too. Overlapping parts are brought to the gain and offset of the first."""
    if not run.parts:
        return dataset.read(run, channels, spans)
    parts = [part for part in run.parts if part.repeated < part.run.samples]
    bounds = [0, *accumulate(piece.samples - repeated for piece, repeated in parts)]
    spans_by_part: list[dict[int, Span]] = [{} for _ in parts]
    for index, (start, stop) in enumerate(spans):
        for number in range(bisect_right(bounds, start) - 1, bisect_left(bounds, stop)):
            origin = bounds[number] - parts[number].repeated
            spans_by_part[number][index] = max(start, bounds[number]) - origin, min(stop, bounds[number + 1]) - origin
    pieces: list[list[np.ndarray]] = [[] for _ in spans]
    tail, followers = np.empty(0), [*(part.repeated for part in parts[1:]), 0]
    for (piece, repeated), requested, following in zip(parts, spans_by_part, followers, strict=True):
        if not requested and not following:
            continue
        head = [(max(0, repeated - _CALIBRATION_SAMPLES), repeated)] if repeated else []
        foot = [(piece.samples - min(following, _CALIBRATION_SAMPLES), piece.samples)] if following else []
        windows = dataset.read(piece, channels, [*head, *requested.values(), *foot])
        if head:
            gain, offset = _calibration(windows[0], tail)
            windows = [gain * window + offset for window in windows[1:]]
        tail = windows[-1]
        for index, window in zip(requested, windows, strict=False):
            pieces[index].append(window)
    return [np.concatenate(parts_of_span, axis=1) for parts_of_span in pieces]


def _calibration(x: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(2, channels, 1): the gain and offset that turn each channel of `x` into `target`, or else 1 and 0."""
    fits = []
    for row, target_row in zip(x.astype(float), target.astype(float), strict=True):
        similarity = correlation(row, target_row)
        gain = np.sign(similarity) * target_row.std() / row.std() if abs(similarity) > 0.9 else 0.0
        fits.append((gain, target_row.mean() - gain * row.mean()) if gain else (1.0, 0.0))
    return np.transpose(fits)[:, :, None]
