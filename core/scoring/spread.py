"""How much a mean score would vary from one dataset to the next. docs/scores.md derives it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.contracts.catalogue import Catalogue
from rigbench.scoring.metrics import Scores, ratio
from rigbench.scoring.outcomes import Outcomes

PRIOR_TASKS = 1.0
PRIOR_RATIO = 0.5


@dataclass(frozen=True, eq=False)
class Spread:
    """A mean score, and terms whose squares add up to its variance.

    The terms of a difference are the differences of the terms, which is what pairs two methods.
    """

    mean: float
    sd: float | None
    units: tuple[str, ...]
    """What was queried, by content: runs, combinations or a column's values."""
    by_unit: np.ndarray
    """(units,)"""
    by_task: np.ndarray
    """(tasks,)"""

    @property
    def variance(self) -> float:
        return float(self.by_unit @ self.by_unit + self.by_task @ self.by_task)


def spread_of(found: Scores) -> Spread:
    decided, scored = found.outcomes, ~np.isnan(found.tasks)
    count = int(scored.sum())
    names, unit_of_run = run_units(decided.catalogue, decided.promise.unit)
    unit = unit_of_run[decided.run]
    residuals, inflation = _residuals(found, unit, len(names))
    weight, total = np.bincount(unit, found.weights, len(names)), np.bincount(unit, residuals, len(names))
    queried = np.flatnonzero(np.bincount(unit, (found.weights > 0) | (found.shares != 0), len(names)))
    by_task = np.bincount(decided.task, residuals - found.weights * ratio(total, weight)[unit], decided.tasks)

    shared, freedom, support = _support_design(decided, unit_of_run, scored)
    prior = PRIOR_TASKS * PRIOR_RATIO * len(queried) / support
    scale = shared / (freedom + PRIOR_TASKS)
    return Spread(
        mean=float(found.tasks[scored].mean()),
        sd=float(found.tasks[scored].std(ddof=1)) if count > 1 else None,
        units=tuple(names[index] for index in queried),
        by_unit=(total * inflation)[queried] / count * np.sqrt(1 + scale * prior),
        by_task=by_task * np.sqrt(scale),
    )


def covariance(spreads: Sequence[Spread]) -> np.ndarray:
    """(n, n) between mean scores. Units pair by content, and tasks by position if they are equally many."""
    place = {name: index for index, name in enumerate(sorted({name for one in spreads for name in one.units}))}
    by_unit = np.zeros((len(spreads), len(place)))
    for terms, one in zip(by_unit, spreads, strict=True):
        terms[[place[name] for name in one.units]] = one.by_unit
    if len({len(one.by_task) for one in spreads}) > 1:
        return by_unit @ by_unit.T + np.diag([one.by_task @ one.by_task for one in spreads])
    terms = np.hstack([by_unit, np.stack([one.by_task for one in spreads])])
    return terms @ terms.T


def run_units(catalogue: Catalogue, unit: str) -> tuple[list[str], np.ndarray]:
    """The units' names in string order, and (runs,) each run's unit. A run without the column stands alone."""
    if unit == "combination":
        keys = [run.label for run in catalogue.runs]
    elif unit == "run":
        keys = [run.identity or run.id for run in catalogue.runs]
    else:
        keys = [str(run.columns.get(unit, run.identity or run.id)) for run in catalogue.runs]
    place = {name: index for index, name in enumerate(sorted(set(keys)))}
    return list(place), np.array([place[key] for key in keys], np.intp)


def _residuals(found: Scores, unit: np.ndarray, units: int) -> tuple[np.ndarray, np.ndarray]:
    """(bags,) shares less what their class gives on average, and (units,) the correction for estimating that.

    A class's number of units is fixed by design, so differences between classes are not noise. Classes
    that have one unit can only be compared with the overall mean.
    """
    truth, labels = found.outcomes.truth, len(found.outcomes.catalogue.labels)
    pairs = (
        np.flatnonzero(np.bincount(unit * labels + truth))
        if units * labels < 8 * len(unit)
        else np.unique(unit * labels + truth)
    )
    members = np.bincount(pairs % labels, minlength=labels)
    means = ratio(np.bincount(truth, found.shares, labels), np.bincount(truth, found.weights, labels))
    means[members < 2] = found.shares.sum() / found.weights.sum()
    peers = np.where(members < 2, max(2, len(np.unique(pairs // labels))), members)
    inflation = np.ones(units)
    np.maximum.at(inflation, pairs // labels, np.sqrt(peers / (peers - 1))[pairs % labels])
    return found.shares - found.weights * means[truth], inflation


def _support_design(decided: Outcomes, unit_of_run: np.ndarray, scored: np.ndarray) -> tuple[float, float, float]:
    """The mean overlap of two tasks' support, the degrees of freedom that it leaves, and a task's support units."""
    stored, units = decided.predictions, int(unit_of_run.max()) + 1
    pairs = np.unique(stored.support_task.astype(np.intp) * units + unit_of_run[stored.support_run])
    task, unit = np.divmod(pairs[scored[pairs // units]], units)
    sizes, count = np.bincount(task), int(scored.sum())
    loading = np.bincount(unit, sizes[task] ** -0.5)
    shared = float(loading @ loading) / count**2
    return shared, max(0.0, count * (1 - shared)), len(task) / count
