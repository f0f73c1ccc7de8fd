"""Which runs are one recording, and where their labels or conditions contradict that."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Literal

from rigbench.contracts.catalogue import Run
from rigbench.contracts.dataset import Clock
from rigbench.contracts.speed import same_speed
from rigbench.data.clocks import clock_of, junctions
from rigbench.data.overlaps import Overlap

UNITS = ("specimen", "machine", "unit")
CONDITIONS = ("speed_rpm", "load")
TOLERANCE = 0.05
"""The share by which the pieces of one recording may differ in their measured load or sample rate."""
_FACTS = ("label", *UNITS, *CONDITIONS, "sample rate")


@dataclass(frozen=True)
class Link:
    """Two runs of one recording. An `overlap` says where they share their signal."""

    kind: Literal["identical", "copy", "overlap", "clock"]
    first: Run
    second: Run
    overlap: Overlap | None = None
    times: tuple[float, ...] = ()
    """When each starts, if they are linked by their clock."""

    @property
    def conflict(self) -> str:
        """How their metadata contradict each other, as in `labelled 'a' and 'b'`. It is empty if they agree."""
        for name in _FACTS:
            a, b = _fact(self.first, name), _fact(self.second, name)
            if a is not None and b is not None and not _agree(name, a, b):
                return f"{'labelled' if name == 'label' else f'with the {name}'} {a!r} and {b!r}"
        return ""


def originals(runs: Sequence[Run]) -> dict[str, Run]:
    """The first run with each identity."""
    first: dict[str, Run] = {}
    for run in runs:
        first.setdefault(run.identity, run)
    return first


def links(
    runs: Sequence[Run], overlaps: Iterable[Overlap] = (), clocks: Mapping[str, Clock | None] = MappingProxyType({})
) -> list[Link]:
    """The links between measured runs. `overlaps` are among their `originals`. Only runs in `clocks` link by time."""
    first = originals(runs)
    identical = [Link("identical", first[run.identity], run) for run in runs if first[run.identity] is not run]
    distinct = list(first.values())
    return [*identical, *_sharing(distinct, overlaps), *_continuing(distinct, clocks)]


def without_references(runs: Sequence[Run], overlaps: Iterable[Overlap]) -> list[Overlap]:
    """Drop overlaps in a reference channel, such as an excitation: the only one shared by most runs, across labels."""
    overlaps, labels = list(overlaps), {run.id: run.label for run in runs}
    runs_by_channel: dict[str, set[str]] = {}
    across_labels = set()
    for overlap in overlaps:
        if overlap.alone and overlap.first in labels and overlap.second in labels:
            runs_by_channel.setdefault(overlap.channel, set()).update((overlap.first, overlap.second))
            if labels[overlap.first] != labels[overlap.second]:
                across_labels.add(overlap.channel)
    references = {name for name in across_labels if 2 * len(runs_by_channel[name]) > len(runs)}
    return [overlap for overlap in overlaps if not (overlap.alone and overlap.channel in references)]


def _sharing(runs: Sequence[Run], overlaps: Iterable[Overlap]) -> Iterator[Link]:
    by_id = {run.id: run for run in runs}
    for overlap in without_references(runs, overlaps):
        a, b = by_id[overlap.first], by_id[overlap.second]
        # With another label and something added, it is a fault that was injected into a healthy recording.
        if overlap.proportional or a.label == b.label:
            yield Link("copy" if overlap.samples == a.samples == b.samples else "overlap", a, b, overlap)


def _continuing(runs: Sequence[Run], stated: Mapping[str, Clock | None]) -> Iterator[Link]:
    """A new label or condition starts a new run, even where the logger did not stop."""
    timed = {run.id: clock for run in runs if run.id in stated and (clock := clock_of(run, stated[run.id]))}
    by_id = {run.id: run for run in runs}
    for group in _by_facts([run for run in runs if run.id in timed]):
        clocks = {run.id: timed[run.id] for run in group}
        for before, after in junctions(clocks, clocks):
            for first, second in _paired(before, after):
                yield Link("clock", by_id[first], by_id[second], times=(clocks[first][0], clocks[second][0]))


def _paired(before: list[str], after: list[str]) -> Iterable[tuple[str, str]]:
    """Where several recordings were cut at the same readings, only their names tell which piece follows which."""
    before, after = sorted(before, key=name_order), sorted(after, key=name_order)
    if len(before) == len(after):
        return zip(before, after, strict=True)
    return [(before[max(0, bisect_left(before, name_order(id), key=name_order) - 1)], id) for id in after]


def name_order(id: str) -> list[str]:
    """Sorts `2.csv` before `10.csv`."""
    return [part.zfill(30) if part.isdigit() else part for part in re.split(r"(\d+)", id)]


def _by_facts(runs: list[Run]) -> list[list[Run]]:
    """Sets of runs that agree in every fact."""
    groups = [runs]
    for name in _FACTS:
        divided: list[list[Run]] = []
        for group in groups:
            facts = [(_fact(run, name), run) for run in group]
            facts.sort(key=lambda pair: (pair[0] is None, isinstance(pair[0], str), pair[0]))
            leader: object = object()
            for value, run in facts:
                if not _agree(name, leader, value):
                    leader = value
                    divided.append([])
                divided[-1].append(run)
        groups = divided
    return groups


def _fact(run: Run, name: str) -> str | float | None:
    if name == "sample rate":
        return run.sample_rate or None
    return run.label if name == "label" else run.columns.get(name)


def _agree(name: str, a: object, b: object) -> bool:
    if name not in UNITS and isinstance(a, int | float) and isinstance(b, int | float):
        return same_speed(a, b) if name == "speed_rpm" else math.isclose(a, b, rel_tol=TOLERANCE)
    return a == b
