"""Choosing by cross-validation: the score, and recursive feature elimination."""

from collections.abc import Iterator, Sequence

import numpy as np

from rigbench.plugins.shared.splits import Split
from rigbench.plugins.shared.tabular.learners.base import Training
from rigbench.plugins.shared.tabular.learners.forest import Forest


def weighted_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Each class's F1, weighted by its rows. A truth of -1 is a class that cannot be predicted."""
    size = max(truth.max(), predicted.max()) + 2
    actual, said = np.bincount(truth + 1, minlength=size), np.bincount(predicted + 1, minlength=size)
    right = np.bincount(truth + 1, truth == predicted, minlength=size)
    return float(actual @ (2 * right / np.maximum(actual + said, 1)) / len(truth))


def rfecv(
    x: np.ndarray, y: np.ndarray, folds: Sequence[Split], trees: int, step: int, seed: int
) -> tuple[np.ndarray, dict[int, float]]:
    """The columns that scikit-learn's RFECV keeps with a random forest, and the mean score at each feature count."""

    def dwindle(rows: np.ndarray, fewest: int) -> Iterator[tuple[np.ndarray, Forest]]:
        columns = np.arange(x.shape[1])
        while len(columns):
            forest = Forest(Training(x[np.ix_(rows, columns)], y[rows]), {"n_estimators": trees}, seed)
            yield columns, forest
            dropped = min(step, len(columns) - fewest) or len(columns)
            columns = np.sort(columns[np.argsort(forest.importances(), kind="stable")[dropped:]])

    scores: dict[int, list[float]] = {}
    for train, held in folds:
        for columns, forest in dwindle(train, 1):
            predicted = forest.probabilities(x[np.ix_(held, columns)]).argmax(axis=1)
            scores.setdefault(len(columns), []).append(weighted_f1(y[held], predicted))
    curve = {count: float(np.mean(scores[count])) for count in sorted(scores)}
    best = max(curve, key=curve.__getitem__, default=x.shape[1])
    if best == x.shape[1]:
        return np.arange(best), curve
    return [columns for columns, _ in dwindle(np.arange(len(y)), best)][-1], curve
