"""What a dataset holds, without any signal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from rigbench.contracts.files import File
from rigbench.contracts.machine import Machine

Span = tuple[int, int]
"""The samples `start <= i < stop` of a run."""

HEALTHY_LABELS = ("healthy", "health", "normal", "ok", "good", "baseline")


@dataclass(frozen=True)
class Channel:
    """`kind` is vibration, current, torque, tacho, acceleration, angular_rate, angle, magnetic or other."""

    name: str
    kind: str = "other"
    unit: str = field(default="", compare=False)
    """The unit of its samples, if the dataset knows it."""
    position: str = field(default="", compare=False)
    """Where the sensor sits, such as `drive end` or `input shaft`."""


class Part(NamedTuple):
    """One of a dataset's own runs within a joined run. Its first `repeated` samples are in earlier parts too."""

    run: "Run"
    repeated: int


@dataclass(frozen=True)
class Run:
    """One continuous recording."""

    id: str
    label: str
    files: tuple[File, ...] = ()
    """Every file that its signal comes from. Cached work is reused only while their bytes are unchanged."""
    levels: tuple[int, ...] = ()
    """Its state: a level for each of the catalogue's components, 0 being healthy."""
    columns: Mapping[str, str | float] = field(default_factory=dict)
    """Its metadata: `speed_rpm` (nominal, a number), `load`, `specimen`, `recorded`, ..."""
    sample_rate: float = 0.0
    """In hertz. Leave it 0 if the rate is read from the file."""
    samples: int = 0
    """Filled in by the core, as are `identity` (a hash of its content) and `lacks` (its missing channels)."""
    identity: str = ""
    lacks: tuple[str, ...] = ()
    machine: Machine = Machine()
    resampled_from: float = 0.0
    """Filled in by the core: the rate in hertz that it was recorded at, if methods get it at another."""
    parts: tuple[Part, ...] = field(default=(), repr=False)
    """Filled in by the core, where several of the dataset's runs are one recording and were joined into this."""
    segment: int = 0
    """If not 0, the run is a series of separate segments of this many samples, and no window spans two of them."""
    segment_reach: int = 0
    """The largest distance, counted in segments, between two of them that share samples."""

    @property
    def speed_rpm(self) -> float | None:
        return float(self.columns["speed_rpm"]) if "speed_rpm" in self.columns else None


@dataclass(frozen=True)
class Windowing:
    """`count` windows of `length` samples, spread evenly. With no count, all that fit end to end."""

    length: int = 4096
    count: int | None = 8

    def spans(self, samples: int) -> tuple[Span, ...]:
        """The windows of a run of `samples` samples. They overlap only if they must."""
        last_start = samples - self.length
        if self.count is None:
            starts = list(range(0, last_start + 1, self.length))
        elif self.count == 1:
            starts = [last_start // 2]
        else:
            # The motor study starts windows on a grid of half a window.
            stride = self.length // 2 if self.length % 2 == 0 else 1
            if last_start // stride < self.count - 1:
                stride = 1
            starts = sorted({stride * round(i * (last_start // stride) / (self.count - 1)) for i in range(self.count)})
        return tuple((start, start + self.length) for start in starts)

    def within(self, start: int, stop: int, segment: int = 0) -> tuple[Span, ...]:
        """The windows of a run's samples from `start` to `stop`. With `Run.segment`, of the whole segments there."""
        if not segment:
            return tuple((start + first, start + last) for first, last in self.spans(stop - start))
        segments, fitting = range(start + -start % segment, stop - segment + 1, segment), segment // self.length
        per_segment = min(fitting, -(-self.count // len(segments))) if self.count and segments else fitting
        starts = [first + number * self.length for first in segments for number in range(per_segment)]
        if self.count and self.count < len(starts):
            starts = [starts[index] for index, _ in Windowing(1, self.count).spans(len(starts))]
        return tuple((first, first + self.length) for first in starts)


@dataclass(frozen=True)
class Fold:
    """A split of the classes. Those in neither group are source classes."""

    test: tuple[str, ...]
    validation: tuple[str, ...] = ()


@dataclass(frozen=True)
class Catalogue:
    """A dataset's runs. The core sorts them by id, and measures them, before a protocol sees them."""

    runs: tuple[Run, ...]
    channels: tuple[Channel, ...]
    default_channels: tuple[str, ...] = ()
    """If empty, every channel but the tachometer."""
    components: tuple[str, ...] = ()
    windowing: Windowing = Windowing()
    folds: tuple[Fold, ...] = ()
    tacho: str | None = None
    pulses_per_rev: float = 1.0
    simulated: bool = False
    name: str = ""
    """What tables call the dataset, if not its plugin's name. Never a path."""
    notes: tuple[str, ...] = ()
    """What was left out or changed, and why. Every row repeats them, so they hold no local path."""
    faults: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Each label's faults as named in `FAULTS`, such as `bearing/inner-race`. A healthy state has none."""
    machine: str = field(default="", compare=False)
    """The machine's name. `combine` treats datasets that state the same name as one machine."""

    @cached_property
    def classes(self) -> dict[str, tuple[Run, ...]]:
        """Each label's runs, with the labels sorted as strings."""
        runs_by_label: dict[str, list[Run]] = {}
        for run in self.runs:
            runs_by_label.setdefault(run.label, []).append(run)
        return {label: tuple(runs_by_label[label]) for label in sorted(runs_by_label)}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.classes)

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """The channels that methods get unless others are chosen."""
        return self.default_channels or tuple(channel.name for channel in self.channels if channel.name != self.tacho)

    @cached_property
    def states(self) -> dict[str, tuple[int, ...]]:
        """Each label's levels."""
        return {label: runs[0].levels for label, runs in self.classes.items()}

    @cached_property
    def level_counts(self) -> tuple[int, ...]:
        """How many levels each component has, healthy included."""
        return tuple(max(levels) + 1 for levels in zip(*self.states.values(), strict=True))

    @cached_property
    def healthy(self) -> str | None:
        """The label of the healthy state, if there is one."""
        if self.faults:
            return next((label for label in self.labels if self.faults.get(label) == ()), None)
        if self.components:
            return next((label for label, levels in self.states.items() if not any(levels)), None)
        return next((label for label in self.labels if label.lower() in HEALTHY_LABELS), None)

    @cached_property
    def position(self) -> dict[str, int]:
        """Each run id's index in `runs`."""
        return {run.id: index for index, run in enumerate(self.runs)}

    def run(self, id: str) -> Run:
        return self.runs[self.position[id]]

    def spans(self, run: Run) -> tuple[Span, ...]:
        return self.windowing.within(0, run.samples, run.segment)

    def keep(self, runs: Iterable[Run], note: str = "") -> "Catalogue":
        """The catalogue of only `runs`, with `note` added if any was left out."""
        kept = tuple(runs)
        notes = (*self.notes, note) if note and len(kept) < len(self.runs) else self.notes
        return replace(self, runs=kept, notes=notes)


def state_label(components: Sequence[str], levels: Sequence[int]) -> str:
    """The label of a state that has no name of its own, such as `pump=2+valve=1`."""
    return "+".join(f"{name}={level}" for name, level in zip(components, levels, strict=True) if level) or "healthy"


def abbreviate(names: Sequence[str], limit: int = 5) -> str:
    """The first `limit` names and a count of the rest, for a message."""
    return ", ".join(names[:limit]) + (f" and {len(names) - limit} more" if len(names) > limit else "")
