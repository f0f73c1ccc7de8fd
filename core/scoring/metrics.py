"""Each task's score, for all of a row's tasks at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rigbench.contracts.errors import unknown
from rigbench.contracts.row import Row
from rigbench.scoring.outcomes import Outcomes, Subset, outcomes


@dataclass(frozen=True, eq=False)
class Scores:
    outcomes: Outcomes
    tasks: np.ndarray
    """(tasks,) NaN where the metric does not apply to a task"""
    weights: np.ndarray
    """(bags,) how much each bag counts. A task's weights add up to 1."""
    shares: np.ndarray
    """(bags,) what each bag adds to its task's score. For F1 that includes, to first order, what a wrong decision
    costs the predicted class."""
    chance: float
    """About what guessing would score."""
    perfect: float = 1.0
    questions: float = 1.0
    """How many answers a bag's score averages: one, or one for each component."""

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

    @property
    def sign(self) -> int:
        """A score times this is higher where it is better."""
        return 1 if self.higher_is_better else -1


def ratio(numerator: np.ndarray, denominator: np.ndarray, undefined: float = 0.0) -> np.ndarray:
    out = np.full(np.broadcast(numerator, denominator).shape, undefined)
    return np.divide(numerator, denominator, out=out, where=denominator != 0)


def _f1(
    group: np.ndarray, truth: np.ndarray, guess: np.ndarray, *, first: int = 0, weighted: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each decision's weight and share in its group's sum of F1, over the true classes from `first` up."""
    width = int(max(truth.max(initial=0), guess.max(initial=0))) + 1
    true_cell, guess_cell = group * width + truth, group * width + guess
    size = (int(group.max(initial=0)) + 1) * width
    if size > 8 * len(truth):
        cells, packed = np.unique(np.concatenate([true_cell, guess_cell]), return_inverse=True)
        true_cell, guess_cell, size = packed[: len(truth)], packed[len(truth) :], len(cells)
    else:
        cells = np.arange(size)
    correct, support = truth == guess, np.bincount(true_cell, minlength=size)
    inverse = ratio(np.ones(size), support + np.bincount(guess_cell, minlength=size))
    f1 = 2 * np.bincount(true_cell, correct, size) * inverse
    counted = (support if weighted else support > 0) * (cells % width >= first)
    weights, gain = counted[true_cell] / support[true_cell], counted * inverse
    # The derivative of the sum by the decision's weight. These add up to 0 in each group.
    slopes = (2 * correct - f1[true_cell]) * gain[true_cell] - (f1 * gain)[guess_cell]
    return weights, weights * f1[true_cell] + slopes


def _scores(bags: Outcomes, weights: np.ndarray, shares: np.ndarray, by_component: bool = False) -> Scores:
    totals = np.bincount(bags.task, weights, bags.tasks)
    # Rounding lets a score that is exactly 0 or 1 be so, after a sum of many shares.
    tasks = ratio(np.bincount(bags.task, shares, bags.tasks), totals, np.nan).round(13) + 0.0
    scale = ratio(np.ones(bags.tasks), totals)[bags.task]
    if by_component and bags.varying.any():
        options = np.broadcast_to(bags.catalogue.level_counts, bags.varying.shape)[bags.varying]
        chance, questions = float(np.mean(1 / options)), max(1.0, len(options) / bags.tasks)
    else:
        chance, questions = bags.tasks / np.count_nonzero(bags.predictions.classes >= 0), 1.0
    return Scores(bags, tasks, weights * scale, shares * scale, chance, questions=questions)


def _loss(scored: Scores) -> Scores:
    """One minus the score."""
    shares, chance = scored.weights - scored.shares, 1 - scored.chance
    return replace(scored, tasks=(1 - scored.tasks).round(13), shares=shares, chance=chance, perfect=0.0)


def _label_f1(bags: Outcomes, weighted: bool = False) -> Scores:
    return _scores(bags, *_f1(bags.task, bags.truth, bags.guess, weighted=weighted))


def _level_f1(bags: Outcomes, faults_only: bool = False) -> Scores:
    """The mean of the components' Macro-F1, or with `faults_only` the mean F1 of all their faulty levels."""
    bag, component = np.nonzero(bags.varying[bags.task])
    group = bags.task[bag] * bags.varying.shape[1] + component
    truth, guess = bags.truth_levels[bag, component], bags.guess_levels[bag, component]
    weights, shares = _f1(group, truth, guess, first=int(faults_only))
    levels = 1.0 if faults_only else np.bincount(group, weights)[group]
    count = len(bags.task)
    return _scores(bags, np.bincount(bag, weights / levels, count), np.bincount(bag, shares / levels, count), True)


def _accuracy(bags: Outcomes) -> Scores:
    return _scores(bags, np.ones(len(bags.task)), bags.truth == bags.guess)


def _wrong_share(bags: Outcomes) -> np.ndarray:
    varying = bags.varying[bags.task]
    return ratio(((bags.truth_levels != bags.guess_levels) & varying).sum(axis=1), varying.sum(axis=1))


def _exact_match(bags: Outcomes) -> Scores:
    return _scores(bags, np.ones(len(bags.task)), _wrong_share(bags) == 0)


def _hamming_loss(bags: Outcomes) -> Scores:
    return _loss(_scores(bags, np.ones(len(bags.task)), 1 - _wrong_share(bags), True))


def _alarms(bags: Outcomes, missed: bool) -> Scores:
    """The share of healthy bags called faulty, or with `missed` of faulty bags called healthy."""
    catalogue = bags.catalogue
    # Without a healthy state, an index that no bag or class has leaves every task unscored.
    healthy = -2 if catalogue.healthy is None else catalogue.labels.index(catalogue.healthy)
    is_healthy, called_healthy = bags.truth == healthy, bags.guess == healthy
    if not missed:
        return _loss(_scores(bags, is_healthy, is_healthy & called_healthy))
    # With no healthy run in its support, a method cannot miss a fault. Such tasks would inflate the score.
    trained_on_healthy = (bags.predictions.classes == healthy).any(axis=1)
    counted = ~is_healthy & trained_on_healthy[bags.task]
    return replace(_scores(bags, counted, counted & called_healthy), perfect=0.0)


METRICS = {
    "macro_f1": Metric("Macro-F1", _label_f1),
    "accuracy": Metric("Accuracy", _accuracy),
    "weighted_f1": Metric("Weighted F1", partial(_label_f1, weighted=True)),
    "window_macro_f1": Metric("Window Macro-F1", _label_f1, windows=True),
    "window_accuracy": Metric("Window accuracy", _accuracy, windows=True),
    "component_macro_f1": Metric("Component Macro-F1", _level_f1, components=True),
    "pc_macro_f1": Metric("PC-Macro-F1", partial(_level_f1, faults_only=True), components=True),
    "hamming_loss": Metric("Hamming loss", _hamming_loss, False, components=True),
    "exact_match": Metric("Exact match", _exact_match, components=True),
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
    if chosen.windows and row.header.pooled:
        return None
    scored = chosen.compute(outcomes(row, subset, windows=chosen.windows))
    return None if scored.mean is None else scored
