"""The details of a score: confusion, recall, and each class's precision and ROC curve."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from rigbench.contracts.errors import unknown
from rigbench.contracts.row import Row
from rigbench.scoring.metrics import ratio
from rigbench.scoring.outcomes import Outcomes, Subset, level_columns, outcomes, state_table
from rigbench.store.score_cache import cached_score

Average = Literal["macro", "weighted"]
OTHER = "(another state)"
CURVE_POINTS = 200


@dataclass(frozen=True)
class Confusion:
    labels: tuple[str, ...]
    """The true classes."""
    predicted: tuple[str, ...]
    """The same, and then any class that was predicted but is never true."""
    counts: np.ndarray
    """(labels, predicted) decisions, summed over tasks"""


@dataclass(frozen=True)
class Roc:
    fpr: list[float]
    tpr: list[float]
    auc: float
    """From every threshold, though the curve keeps at most `CURVE_POINTS` of them."""


@dataclass(frozen=True, eq=False)
class Target:
    """Decisions about whole labels, or about one component's levels."""

    bags: Outcomes
    names: tuple[str, ...]
    truth: np.ndarray
    guess: np.ndarray
    component: int | None

    def class_probability(self, index: int) -> np.ndarray:
        """(bags,) the probability of one class. Components count as independent, and labels add up to a level."""
        bags, catalogue, stored = self.bags, self.bags.catalogue, self.bags.predictions
        states = state_table(catalogue)
        if stored.by == "label":
            classes = stored.classes
            holds = classes == index if self.component is None else states[classes, self.component] == index
            return (bags.probabilities * (holds & (classes >= 0))[bags.task]).sum(axis=1)
        starts = np.array([part.start for part in level_columns(catalogue)])
        columns = starts + states[index] if self.component is None else [starts[self.component] + index]
        return bags.probabilities[:, columns].prod(axis=1)


def target(row: Row, subset: Subset = "all", component: str | None = None) -> Target:
    bags, catalogue = outcomes(row, subset), row.catalogue
    if component is None:
        return Target(bags, (*catalogue.labels, OTHER), bags.truth, bags.guess, None)
    if component not in catalogue.components:
        raise unknown("component", component, catalogue.components)
    index = catalogue.components.index(component)
    bags = bags.where(bags.varying[bags.task, index])
    names = tuple(map(str, range(catalogue.level_counts[index])))
    return Target(bags, names, bags.truth_levels[:, index], bags.guess_levels[:, index], index)


def varying_components(row: Row) -> tuple[str, ...]:
    """The components that at least one task scores."""
    return tuple(row.catalogue.components[index] for index in np.flatnonzero(outcomes(row).varying.any(axis=0)))


def confusion(row: Row, subset: Subset = "all", component: str | None = None) -> Confusion:
    """Between labels, or between the levels of one component."""
    decisions = target(row, subset, component)
    size = len(decisions.names)
    counts = np.bincount(decisions.truth * size + decisions.guess, minlength=size * size).reshape(size, size)
    is_true = counts.any(axis=1)
    true = np.flatnonzero(is_true)
    columns = np.concatenate([true, np.flatnonzero(counts.any(axis=0) & ~is_true)])
    labels, predicted = (tuple(decisions.names[index] for index in indices) for indices in (true, columns))
    return Confusion(labels, predicted, counts[np.ix_(true, columns)])


@cached_score
def class_recall(row: Row, subset: Subset = "all") -> dict[str, float]:
    """The share of each queried class's decisions that were right."""
    matrix = confusion(row, subset)
    return dict(zip(matrix.labels, (matrix.counts.diagonal() / matrix.counts.sum(axis=1)).tolist(), strict=True))


def rates(tp: np.ndarray, true: np.ndarray, predicted: np.ndarray, average: Average = "macro") -> dict[str, np.ndarray]:
    """(n,) averages over the true classes, from (n, classes) counts. `tp` is the true positives, and 0/0 is 0."""
    weights = true if average == "weighted" else true > 0
    by_class = {"precision": ratio(tp, predicted), "recall": ratio(tp, true), "f1": ratio(2 * tp, true + predicted)}
    averaged = {name: (values * weights).sum(axis=1) / weights.sum(axis=1) for name, values in by_class.items()}
    return {"accuracy": tp.sum(axis=1) / true.sum(axis=1), **averaged}


def classification(
    row: Row, subset: Subset = "all", component: str | None = None, average: Average = "macro"
) -> dict[str, float | None]:
    """Accuracy, precision, recall, F1 and the macro one-vs-rest AUC, each a mean over tasks."""
    decisions = target(row, subset, component)
    if not len(decisions.truth):
        return dict.fromkeys(("accuracy", "precision", "recall", "f1", "auc"))
    task, size = np.unique(decisions.bags.task, return_inverse=True)[1], len(decisions.names)

    def tally(classes: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(task * size + classes, weights, (task.max() + 1) * size).reshape(-1, size)

    truth, guess = decisions.truth, decisions.guess
    by_task = rates(tally(truth, truth == guess), tally(truth), tally(guess), average)
    aucs = np.array([_auc_per_task(task, truth == i, decisions.class_probability(i)) for i in np.unique(truth)])
    defined = ~np.isnan(aucs).all(axis=0)
    auc = float(np.nanmean(aucs[:, defined], axis=0).mean()) if defined.any() else None
    return {name: float(values.mean()) for name, values in by_task.items()} | {"auc": auc}


def roc(row: Row, subset: Subset = "all", component: str | None = None) -> dict[str, Roc]:
    """Each true class against the rest, and `micro` for all of them, over the bags of every task."""
    decisions = target(row, subset, component)
    classes = np.unique(decisions.truth)
    if len(classes) < 2:
        return {}
    positive = decisions.truth == classes[:, None]
    probabilities = np.stack([decisions.class_probability(index) for index in classes])
    curves = {decisions.names[index]: _curve(positive[i], probabilities[i]) for i, index in enumerate(classes)}
    return curves | {"micro": _curve(positive.ravel(), probabilities.ravel())}


def _auc_per_task(task: np.ndarray, positive: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """(tasks,) the AUC, with ties counting half. NaN for a task that lacks positive or negative bags."""
    levels = np.unique(probabilities, return_inverse=True)[1]
    keys, floor = task * len(task) + levels, task[positive] * len(task)
    negatives, tasks = np.sort(keys[~positive]), task.max() + 1
    below = (negatives.searchsorted(keys[positive], "left") + negatives.searchsorted(keys[positive], "right")) / 2
    wins = np.bincount(task[positive], below - negatives.searchsorted(floor), tasks)
    return ratio(wins, np.bincount(task, positive) * np.bincount(task, ~positive), np.nan)


def _curve(positive: np.ndarray, probabilities: np.ndarray) -> Roc:
    level = np.unique(-probabilities, return_inverse=True)[1]
    tpr, fpr = (np.append(0, np.bincount(level, side).cumsum() / side.sum()) for side in (positive, ~positive))
    # Points are spaced evenly along the curve, so that its steep start keeps its shape.
    kept = np.unique((fpr + tpr).searchsorted(np.linspace(0, 2, CURVE_POINTS)))
    return Roc(fpr[kept].tolist(), tpr[kept].tolist(), float(np.trapezoid(tpr, fpr)))
