"""Train at one speed or load, and test at the others."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import rigbench
from rigbench import Catalogue, Draw, InputError, Promise, Run, Setting, Skip, Task
from rigbench.contracts.catalogue import some
from rigbench.errors import unknown
from rigbench.plugins.shared.drawing import USUAL_SHOTS, ByClass, Episode, check_shots, whole, with_all

SAME_SPEED = 0.03
"""Speeds within this share of each other are one nominal speed, measured with different slip."""
MOST_CONDITIONS = 20


class CrossCondition(ByClass):
    column: ClassVar[str]

    shots: int | Literal["all"] = USUAL_SHOTS
    """Support runs a class, at most."""
    source: str | None = None
    """The condition to train on, or `rest` for all but the target. By default, each in turn."""
    target: str | None = None
    """The condition to test on. By default all the others, or with `source=rest` each in turn."""
    unlabelled: int | Literal["query"] = 0
    """Target runs to grant without labels and keep out of the query, or `query` for the query itself."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shots(self.shots)
        if isinstance(self.unlabelled, int) and self.unlabelled < 0:
            raise InputError(f"unlabelled must be a count or `query`, not {self.unlabelled}.")

    def admit(self, catalogue: Catalogue) -> Catalogue:
        blank = [run.id for run in catalogue.runs if self.column not in run.columns]
        if 2 * len(blank) > len(catalogue.runs):
            raise Skip(f"It needs each run's {self.column}. Add that column to the manifest.")
        known = (run for run in catalogue.runs if self.column in run.columns)
        catalogue = catalogue.keep(known, f"Left out for having no {self.column}: {some(blank)}.")
        condition = _conditions(catalogue.runs, self.column)
        if not 2 <= (count := len(set(condition.values()))) <= MOST_CONDITIONS:
            raise Skip(f"It needs 2 to {MOST_CONDITIONS} nominal values of {self.column}, and the runs have {count}.")

        def enough(runs: Sequence[Run]) -> bool:
            return len({condition[run.id] for run in runs}) > 1

        return self.with_enough(catalogue, enough, f"runs at two values of {self.column}")

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        condition = _conditions(catalogue.runs, self.column)
        speed = _conditions(catalogue.runs, "speed_rpm")
        promise = Promise(apart=("run", self.column), transductive=self.unlabelled == "query")
        if self.shots == "all" and not self.unlabelled:
            draw = replace(draw, episodes=1)  # Further episodes would repeat the same runs.
        settings = []
        for name, sources, targets in self._directions(list(dict.fromkeys(condition.values()))):
            tasks, absent = [], set()
            for episode in self.episodes(catalogue, draw):
                support: list[Run] = []
                query: list[Run] = []
                for runs in episode.classes:
                    order = episode.shuffled([run for run in runs if condition[run.id] in sources])
                    support += self._ordered(order, speed)[: None if self.shots == "all" else self.shots]
                    query += [run for run in runs if order and condition[run.id] in targets]
                    absent |= set() if order else {runs[0].label}
                if len({run.label for run in query}) > 1:
                    tasks.append(self._task(episode, support, query))
            notes = (f"Left out of {name}, for having no source run: {some(sorted(absent))}.",) if absent else ()
            settings += [Setting(name, tuple(tasks), promise, notes)] if tasks else []
        if not settings:
            raise Skip(f"No two classes have runs at both the source and the target {self.column}.")
        return with_all(settings)

    def _ordered(self, runs: list[Run], speed: dict[str, str]) -> list[Run]:
        """The order in which a class's shuffled source runs become shots."""
        return runs

    def _directions(self, names: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
        def chosen(given: str | None) -> list[str]:
            if given not in (None, "rest") and _spelt(given) not in names:
                raise Skip(str(unknown(self.column, str(given), names)))
            return names if given in (None, "rest") else [_spelt(given)]

        def called(group: list[str]) -> str:
            return group[0] if len(group) == 1 else "rest"

        sources, targets = chosen(self.source), chosen(self.target)
        if self.source == "rest":
            pairs = [([name for name in names if name != target], [target]) for target in targets]
        else:
            pairs = [([source], [name for name in targets if name != source]) for source in sources]
        return ((f"{called(one)} to {called(other)}", one, other) for one, other in pairs if other)

    def _task(self, episode: Episode, support: list[Run], query: list[Run]) -> Task:
        if self.unlabelled == "query":
            return episode.task(support=whole(support), query=whole(query), unlabelled=whole(query))
        left = Counter(run.label for run in query)
        granted: list[Run] = []
        for run in episode.shuffled(query) if self.unlabelled else ():
            if len(granted) < self.unlabelled and left[run.label] > 1:
                left[run.label] -= 1
                granted.append(run)
        if len(granted) < self.unlabelled:
            fewer = f"unlabelled={len(granted)}, " * bool(granted)
            raise Skip(
                f"Each class needs a query run, which leaves {len(granted)} target runs to grant. "
                f"Use {fewer}more target conditions, or unlabelled=query."
            )
        kept = whole(run for run in query if run not in granted)
        return episode.task(support=whole(support), query=kept, unlabelled=whole(granted))


@rigbench.register("cross-speed")
class CrossSpeed(CrossCondition):
    """Train at one nominal speed, and test at the others."""

    column: ClassVar[str] = "speed_rpm"


@rigbench.register("cross-load")
class CrossLoad(CrossCondition):
    """Train at one load, with the support spread over the speeds, and test at the others."""

    column: ClassVar[str] = "load"

    def _ordered(self, runs: list[Run], speed: dict[str, str]) -> list[Run]:
        taken: Counter[str | None] = Counter()

        def turn(run: Run) -> int:
            taken[speed.get(run.id)] += 1
            return taken[speed.get(run.id)]

        return sorted(runs, key=turn)


def _conditions(runs: Sequence[Run], column: str) -> dict[str, str]:
    """The name of each run's condition, with the runs in order of condition."""
    values = {run.id: _number_or_text(run.columns[column]) for run in runs if column in run.columns}
    names: dict[float | str, str] = {}
    lowest = None
    for value in sorted(set(values.values()), key=lambda value: (isinstance(value, str), value)):
        near = isinstance(value, float) and isinstance(lowest, float) and value - lowest <= SAME_SPEED * abs(value)
        lowest = lowest if near and column == "speed_rpm" else value
        names[value] = _spelt(lowest)
    place = {value: index for index, value in enumerate(names)}
    return {id: names[value] for id, value in sorted(values.items(), key=lambda item: place[item[1]])}


def _number_or_text(value: object) -> float | str:
    try:
        return float(str(value))
    except ValueError:
        return str(value)


def _spelt(value: object) -> str:
    value = _number_or_text(value)
    return f"{value:g}" if isinstance(value, float) else value
