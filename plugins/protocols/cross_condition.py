"""Train at one speed or load, and test at the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Literal

import rigbench
from rigbench import Catalogue, Draw, Promise, Run, Setting, Skip
from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.speed import SAME_SPEED, same_speed
from rigbench.plugins.shared.episodes import (
    DEFAULT_SHOTS,
    ByClass,
    check_shots,
    check_spellings,
    interleaved,
    nominal_speed_of,
    with_column,
)
from rigbench.plugins.shared.ranges import check_ranges
from rigbench.plugins.shared.transfer import UNLABELLED, with_all, with_unlabelled
from rigbench.tasks.columns import apart_from, values_of

MAX_CONDITIONS = 20


class CrossCondition(ByClass):
    column: ClassVar[str]

    shots: int | Literal["all"] = DEFAULT_SHOTS
    """Support runs per class, at most."""
    source: str | None = None
    """The condition to train on, or `rest` for all but the target. By default, each in turn."""
    target: str | None = None
    """The condition to test on. By default all the others, or with `source=rest` each in turn."""
    pairs: Literal["all"] | None = None
    """`all` gives each pair of a source and a target a setting of its own."""
    unlabelled: int | Literal["query"] = 0
    """Target runs to grant without labels and keep out of the query, or `query` for the query itself."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shots(self.shots)
        check_ranges(self, unlabelled=UNLABELLED)
        if self.pairs and self.source == "rest":
            raise InputError("pairs=all trains on one condition at a time. Leave out source=rest, or pairs.")

    def admit(self, catalogue: Catalogue) -> Catalogue:
        catalogue = with_column(catalogue, self.column)
        condition = _conditions(catalogue.runs, self.column)
        check_spellings(self.column, condition.values())
        if not 2 <= (count := len(set(condition.values()))) <= MAX_CONDITIONS:
            raise Skip(self._skip_reason(catalogue, count))

        def enough(runs: Sequence[Run]) -> bool:
            return len({condition[run.id] for run in runs}) > 1

        remedy = f"Record each class at a second {self.column}."
        return self.with_enough(catalogue, enough, f"runs at two values of {self.column}", remedy)

    def _skip_reason(self, catalogue: Catalogue, count: int) -> str:
        return f"It needs 2 to {MAX_CONDITIONS} nominal values of {self.column}, and the runs have {count}."

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        condition = _conditions(catalogue.runs, self.column)
        speed = _conditions(catalogue.runs, "speed_rpm")
        promise = Promise(apart=("run", self.column), transductive=self.unlabelled == "query")
        if self.shots == "all" and not self.unlabelled:
            draw = replace(draw, episodes=1)  # Further episodes would repeat the same runs.
        directions = list(self._directions(list(dict.fromkeys(condition.values()))))
        self.check_size(catalogue, draw, directions=len(directions))
        settings = []
        for name, *sides in directions:
            at_source, at_target = ([run for run in catalogue.runs if condition[run.id] in side] for side in sides)
            sources, targets = ({run.id for run in runs} for runs in self._apart(at_source, at_target))
            tasks, absent = [], set()
            for episode in self.episodes(catalogue, draw):
                support: list[Run] = []
                query: list[Run] = []
                for runs in episode.classes:
                    order = episode.shuffled([run for run in runs if run.id in sources])
                    support += self._ordered(order, speed)[: None if self.shots == "all" else self.shots]
                    query += [run for run in runs if order and run.id in targets]
                    if not order:
                        absent.add(runs[0].label)
                if len({run.label for run in query}) > 1:
                    tasks.append(with_unlabelled(episode, support, query, self.unlabelled))
            notes = [f"Left out of {name}, for having no source run: {abbreviate(sorted(absent))}."] if absent else []
            if len(sources) + len(targets) < len(at_source) + len(at_target):
                notes.append(f"Runs within {SAME_SPEED:.0%} of a speed on the other side of a task are left out of it.")
            if tasks:
                settings.append(Setting(name, tuple(tasks), promise, tuple(notes)))
        if not settings:
            raise Skip(f"No two classes have runs at both the source and the target {self.column}.")
        return with_all(settings)

    def _apart(self, sources: list[Run], targets: list[Run]) -> tuple[list[Run], list[Run]]:
        """The source and target runs that a direction may use."""
        return sources, targets

    def _condition(self, text: str, names: list[str]) -> str:
        """The name of the condition that the user means."""
        return _condition_name(text)

    def _ordered(self, runs: list[Run], speed: dict[str, str]) -> list[Run]:
        """The order in which a class's shuffled source runs become shots."""
        return runs

    def _directions(self, names: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
        def chosen(text: str | None) -> list[str]:
            if text is None or text == "rest":
                return names
            if (name := self._condition(text, names)) not in names:
                raise Skip(str(unknown(self.column, str(text), names)))
            return [name]

        def label_of(group: list[str]) -> str:
            return group[0] if len(group) == 1 else "rest"

        sources, targets = chosen(self.source), chosen(self.target)
        if self.source == "rest":
            pairs = [([name for name in names if name != target], [target]) for target in targets]
        elif self.pairs:
            pairs = [([source], [target]) for source in sources for target in targets if source != target]
        else:
            pairs = [([source], [name for name in targets if name != source]) for source in sources]
        return ((f"{label_of(train)} to {label_of(test)}", train, test) for train, test in pairs if test)


@rigbench.register("cross-speed")
class CrossSpeed(CrossCondition):
    """Train at one nominal speed, and test at the others."""

    column: ClassVar[str] = "speed_rpm"

    def _skip_reason(self, catalogue: Catalogue, count: int) -> str:
        reason = super()._skip_reason(catalogue, count)
        speeds = sorted({run.speed_rpm or 0.0 for run in catalogue.runs})
        if count == 1 and len(speeds) > 1:
            reason += f" {speeds[0]:g} to {speeds[-1]:g} rpm is within {SAME_SPEED:.0%}, which is a motor's slip."
        if count == 1 and len(values_of("load", catalogue.runs) - {None}) > 1:
            reason += " The load varies: use cross-load."
        if count > MAX_CONDITIONS:
            reason += " Round speed_rpm to fewer steps, or use group-disjoint:by=speed_rpm."
        return reason

    def _apart(self, sources: list[Run], targets: list[Run]) -> tuple[list[Run], list[Run]]:
        # Finely stepped speeds need a gap between the sides. It is taken from the side that is "the rest".
        if self.source == "rest":
            return apart_from(self.column, sources, targets), targets
        return sources, apart_from(self.column, targets, sources)

    def _condition(self, text: str, names: list[str]) -> str:
        speed = _number_or_text(text)
        if isinstance(speed, str) or _condition_name(speed) in names:
            return _condition_name(speed)
        # A band is named after its lowest speed, so of two that are near, the lower one holds this speed.
        return next((name for name in names if same_speed(float(name), speed)), text)


@rigbench.register("cross-load")
class CrossLoad(CrossCondition):
    """Train at one load, with the support spread over the speeds, and test at the others."""

    column: ClassVar[str] = "load"

    def _ordered(self, runs: list[Run], speed: dict[str, str]) -> list[Run]:
        return interleaved(runs, speed)


def _conditions(runs: Sequence[Run], column: str) -> dict[str, str]:
    """The name of each run's condition, with the runs in order of condition."""
    values = {run.id: _number_or_text(run.columns[column]) for run in runs if column in run.columns}
    if column == "speed_rpm":
        values |= nominal_speed_of(runs)
    ordered = sorted(values, key=lambda id: (isinstance(values[id], str), values[id]))
    return {id: _condition_name(values[id]) for id in ordered}


def _number_or_text(value: object) -> float | str:
    try:
        return float(str(value))
    except ValueError:
        return str(value)


def _condition_name(value: object) -> str:
    value = _number_or_text(value)
    return f"{value:g}" if isinstance(value, float) else value
