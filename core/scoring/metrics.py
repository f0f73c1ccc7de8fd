"""Each task's score, for all of a row's tasks at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from rigbench.contracts.row import Row
from rigbench.errors import unknown
from rigbench.scoring.outcomes import Outcomes, Subset, outcomes


@dataclass(frozen=True, eq=False)
class Scores:
    outcomes: Outcomes
    tasks: np.ndarray
    """(tasks,) NaN where the metric does not apply to a task"""
    slopes: np.ndarray
    """(bags,) the derivative of its task's score by the weight of each bag, whose weights are all 1"""

    @property
    def mean(self) -> float | None:
        scored = self.tasks[~np.isnan(self.tasks)]
        return float(scored.mean()) if len(scored) else None


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Outcomes], Scores]
    higher_is_better: bool = True
    components: bool = False
    """Whether it needs states that have components."""
    windows: bool = False
    """Whether it scores single windows, whatever the protocol's bag."""


def ratio(top: np.ndarray, bottom: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.broadcast(top, bottom).shape, undefined), where=bottom != 0)


def _f1(
    group: np.ndarray, truth: np.ndarray, guess: np.ndarray, groups: int, *, first: int = 0, weighted: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """F1 summed over the classes from `first` up that occur in each group's truth.

    Returns the (groups,) sums, the (groups,) total weights of their classes, and the (n,) slopes of the sums.
    """
    width = int(max(truth.max(initial=0), guess.max(initial=0))) + 1
    true_cell, said_cell = group * width + truth, group * width + guess
    if groups * width > 8 * len(truth):
        cells, packed = np.unique(np.concatenate([true_cell, said_cell]), return_inverse=True)
        true_cell, said_cell = packed[: len(truth)], packed[len(truth) :]
    else:
        cells = np.arange(groups * width)
    right, size = truth == guess, len(cells)
    support = np.bincount(true_cell, minlength=size)
    share = ratio(np.ones(size), support + np.bincount(said_cell, minlength=size))
    f1 = 2 * np.bincount(true_cell, right, size) * share
    weight = (support if weighted else support > 0) * (cells % width >= first)
    gain, cost = weight * share, weight * share * f1
    slopes = 2 * right * gain[true_cell] - cost[true_cell] - cost[said_cell]
    owner = cells // width
    return np.bincount(owner, weight * f1, groups), np.bincount(owner, weight, groups), slopes


def _label_f1(found: Outcomes, weighted: bool = False) -> Scores:
    # Class sizes are fixed by the design of a dataset, so weighted F1's weights have no slope.
    sums, counts, slopes = _f1(found.task, found.truth, found.guess, found.tasks, weighted=weighted)
    return Scores(found, ratio(sums, counts, np.nan), slopes / counts[found.task])


def _level_f1(found: Outcomes, faults_only: bool = False) -> Scores:
    """The mean of the components' Macro-F1, or with `faults_only` the mean F1 of all their faulty levels."""
    bag, component = np.nonzero(found.varying[found.task])
    shape = found.varying.shape
    group = found.task[bag] * shape[1] + component
    truth, guess = found.truth_levels[bag, component], found.guess_levels[bag, component]
    sums, counts, slopes = _f1(group, truth, guess, found.varying.size, first=int(faults_only))
    if not faults_only:
        sums, slopes, counts = ratio(sums, counts), slopes / counts[group], counts > 0
    counts = counts.reshape(shape).sum(axis=1)
    slopes = ratio(np.bincount(bag, slopes, len(found.task)), counts[found.task])
    return Scores(found, ratio(sums.reshape(shape).sum(axis=1), counts, np.nan), slopes)


def _average(found: Outcomes, values: np.ndarray, counted: np.ndarray | None = None) -> Scores:
    """Each task's mean of the (bags,) `values`, over the bags that are `counted`."""
    weight = np.ones(len(values)) if counted is None else counted
    counts = np.bincount(found.task, weight, found.tasks)
    means = ratio(np.bincount(found.task, values * weight, found.tasks), counts)
    slopes = ratio((values - means[found.task]) * weight, counts[found.task])
    return Scores(found, np.where(counts > 0, means, np.nan), slopes)


def _accuracy(found: Outcomes) -> Scores:
    return _average(found, found.truth == found.guess)


def _wrong_share(found: Outcomes) -> np.ndarray:
    varying = found.varying[found.task]
    return ratio(((found.truth_levels != found.guess_levels) & varying).sum(axis=1), varying.sum(axis=1))


def _alarms(found: Outcomes, missed: bool) -> Scores:
    """The share of healthy bags called faulty, or with `missed` of faulty bags called healthy."""
    catalogue = found.catalogue
    if catalogue.healthy is None:
        return _average(found, found.truth, np.zeros(len(found.truth)))
    healthy = catalogue.labels.index(catalogue.healthy)
    is_healthy, called_healthy = found.truth == healthy, found.guess == healthy
    if not missed:
        return _average(found, ~called_healthy, is_healthy)
    # A task that never showed the method a healthy run cannot miss a fault, and would flatter it.
    taught = (found.predictions.classes == healthy).any(axis=1)
    return _average(found, called_healthy, ~is_healthy & taught[found.task])


METRICS = {
    "macro_f1": Metric("Macro-F1", _label_f1),
    "accuracy": Metric("Accuracy", _accuracy),
    "weighted_f1": Metric("Weighted F1", partial(_label_f1, weighted=True)),
    "window_macro_f1": Metric("Window Macro-F1", _label_f1, windows=True),
    "component_macro_f1": Metric("Component Macro-F1", _level_f1, components=True),
    "pc_macro_f1": Metric("PC-Macro-F1", partial(_level_f1, faults_only=True), components=True),
    "hamming_loss": Metric("Hamming loss", lambda o: _average(o, _wrong_share(o)), False, components=True),
    "exact_match": Metric("Exact match", lambda o: _average(o, _wrong_share(o) == 0), components=True),
    "false_alarms": Metric("False alarms", partial(_alarms, missed=False), False),
    "missed_faults": Metric("Missed faults", partial(_alarms, missed=True), False),
}


def headline(row: Row) -> str:
    """The metric that ranks a row. Macro-F1 over states that no method has seen says little."""
    return "component_macro_f1" if row.catalogue.components and not row.header.promise.seen_states else "macro_f1"


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise unknown("metric", name, METRICS)
    return METRICS[name]


def scores(row: Row, metric: str | None = None, subset: Subset = "all") -> Scores | None:
    """Each task's score, by default in the headline metric. None where the row has no such score."""
    chosen = metric_named(metric or headline(row))
    if row.predictions is None or (chosen.components and not row.catalogue.components):
        return None
    found = chosen.compute(outcomes(row, subset, windows=chosen.windows))
    return None if found.mean is None else found
