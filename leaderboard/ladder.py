"""The leak ladder: a method's score on one dataset as more and more is held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from rigbench.contracts.catalogue import Windowing
from rigbench.contracts.protocol import Promise, Protocol
from rigbench.contracts.row import Header
from rigbench.leaderboard.formatting import with_details
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry

LEAKY_RUNGS = ("Mixed windows", "Later blocks")
RUNGS = (*LEAKY_RUNGS, "Held-out runs", "Held-out conditions", "Held-out specimens", "Held-out machines")


class LadderStep(NamedTuple):
    rung: int
    name: str

    @property
    def leaky(self) -> bool:
        return self.rung < len(LEAKY_RUNGS)


class SeriesKey(NamedTuple):
    """What must stay the same along a line, so that only the split explains its fall."""

    variant: str
    budget: str
    channels: tuple[str, ...]
    windowing: Windowing


@dataclass(frozen=True)
class LeakageSeries:
    """One method's entry at each step, or None where it was not run."""

    name: str
    method: str
    entries: list[TableEntry | None]

    @property
    def scores(self) -> list[float]:
        return [entry.record["macro_f1"] for entry in self.entries if entry]

    @property
    def changes(self) -> list[float | None]:
        """At each step, the change from the last step that it ran."""
        changes = iter([None, *(later - earlier for earlier, later in pairwise(self.scores))])
        return [next(changes) if entry else None for entry in self.entries]


@dataclass(frozen=True)
class Ladder:
    steps: list[LadderStep]
    series: list[LeakageSeries]

    def figure(self) -> dict[str, Any]:
        keys = {"y": "macro_f1", "low": "macro_f1_low", "high": "macro_f1_high"}
        series = [
            {"name": line.name, "method": line.method}
            | {"x": [step.name for step, ran in zip(self.steps, line.entries, strict=True) if ran]}
            | {field: [entry.record[key] for entry in line.entries if entry] for field, key in keys.items()}
            for line in self.series
        ]
        names, rungs = [step.name for step in self.steps], [RUNGS[step.rung] for step in self.steps]
        return {"names": names, "rungs": rungs, "leaky": LEAKY_RUNGS, "series": series}


def rung(promise: Promise) -> int:
    if promise.leak:
        return 0 if promise.gap_s is None else 1
    if "machine" in promise.apart:
        return 5
    if "specimen" in promise.apart:
        return 4
    return 3 if set(promise.apart) - {"run"} else 2


def ladder(tables: Sequence[RankedTable]) -> Ladder | None:
    """The ladder of one dataset's tables, or None unless a method ran on two rungs."""
    by_method: dict[SeriesKey, dict[LadderStep, list[TableEntry]]] = {}
    for table in tables:
        header, promise = table.header, table.header.promise
        if table.overall and promise.seen_states and not (header.dev or promise.transductive or _is_perturbed(header)):
            name = header.protocol if header.setting == "all" else f"{header.protocol} ({header.setting})"
            step = LadderStep(rung(promise), name)
            for entry in table.entries:
                own = entry.row.header
                key = SeriesKey(own.variant, own.budget, own.channels, entry.row.catalogue.windowing)
                by_method.setdefault(key, {}).setdefault(step, []).append(entry)
    all_keys = list(by_method)
    by_method = {key: steps for key, steps in by_method.items() if len({step.rung for step in steps}) > 1}
    if not by_method:
        return None
    # A leaky protocol's other arm comes first on its rung, because only the leak differs between them.
    leaky = {step.name.partition(" (")[0] for steps in by_method.values() for step in steps if step.leaky}
    order = sorted(
        {step for steps in by_method.values() for step in steps},
        key=lambda step: (step.rung, step.name.partition(" (")[0] not in leaky, step.name),
    )
    series = [
        LeakageSeries(_name(key, all_keys), key.variant, [_representative(steps.get(step, [])) for step in order])
        for key, steps in by_method.items()
    ]
    return Ladder(order, sorted(series, key=lambda line: (-len(line.scores), -line.scores[-1], line.name)))


def _name(key: SeriesKey, all_keys: Sequence[SeriesKey]) -> str:
    """The variant, with what tells this line from its other rows."""
    others = [other for other in all_keys if (other.variant, other.budget) == (key.variant, key.budget)]
    details = ["quick"] if key.budget == "quick" else []
    if any(other.channels != key.channels for other in others):
        details.append(", ".join(key.channels))
    if any(other.windowing != key.windowing for other in others):
        details.append(f"{key.windowing.count or 'all'} x {key.windowing.length} samples")
    return with_details(key.variant, details)


def _is_perturbed(header: Header) -> bool:
    """Whether it has added noise or the like, so that its fall in score is not due to the split."""
    return any(f"{name}=" in header.protocol for name in Protocol().parameters())


def _representative(entries: Sequence[TableEntry]) -> TableEntry | None:
    """Among a method's rows at one step, the one with the most tasks and then the oldest. Scores play no part."""
    return min(entries, key=lambda e: (-e.record["tasks"], e.row.header.created, e.record["id"]), default=None)
