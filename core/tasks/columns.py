"""Which runs have a value in common, in a column that a protocol keeps apart."""

from bisect import bisect
from collections.abc import Iterable, Sequence

from rigbench.contracts.catalogue import Run
from rigbench.contracts.speed import same_speed


def values_of(column: str, runs: Iterable[Run]) -> set[object]:
    """The runs' values in a column, or for `combination` their compound states."""
    if column == "combination":
        return {run.levels for run in runs if sum(map(bool, run.levels)) > 1}
    return {run.columns.get(column) for run in runs}


def sharing(column: str, runs: Sequence[Run], others: Iterable[Run]) -> list[Run]:
    """Those of `runs` that have a value of `column` in common with `others`. Speeds within slip are one value."""
    if column != "speed_rpm":
        other_values = values_of(column, others)
        return [run for run in runs if values_of(column, [run]) & other_values]
    speeds = sorted({run.speed_rpm for run in others if run.speed_rpm is not None})

    def is_near(speed: float) -> bool:
        above = bisect(speeds, speed)
        return any(same_speed(speed, neighbour) for neighbour in speeds[max(0, above - 1) : above + 1])

    return [run for run in runs if run.speed_rpm is not None and is_near(run.speed_rpm)]


def apart_from(column: str, runs: Sequence[Run], others: Iterable[Run]) -> list[Run]:
    """Those of `runs` that may be on the other side of a split from `others`."""
    shared = {run.id for run in sharing(column, runs, others)}
    return [run for run in runs if run.id not in shared]
