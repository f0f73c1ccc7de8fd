"""Which features a fitted tabular method relies on. None of these looks at the query."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from rigbench.contracts.method import Analysis, Fitted, Tables
from rigbench.plugins.shared.splits import inner_folds
from rigbench.plugins.shared.tabular.heads import Head
from rigbench.plugins.shared.tabular.learners.base import Learner, Training
from rigbench.plugins.shared.tabular.method import Tabular
from rigbench.plugins.shared.tabular.selection import weighted_f1


class Relevance(Analysis):
    """A table, under the analysis's name, of the mean and SD of some measurements of each kept feature."""

    def measure(self, fitted: Fitted, head: Head, learner: Learner) -> Iterable[np.ndarray]:
        """One (features,) array for each repeat."""
        raise NotImplementedError

    def tables(self, fitted: Fitted) -> Tables:
        (head,) = cast(Tabular, fitted.method).fitted
        found = np.array(list(self.measure(fitted, head, head.learner)) if head.learner else [])
        records = [
            {"feature": name, "mean": float(values.mean()), "sd": float(values.std(ddof=1)) if len(found) > 1 else None}
            for name, values in zip(head.pipeline.kept_names, found.T, strict=False)
        ]
        return {self.name: sorted(records, key=lambda record: -cast(float, record["mean"]))}


class Importance(Relevance):
    """Each feature's share of the learner's own importance."""

    def measure(self, fitted: Fitted, head: Head, learner: Learner) -> Iterable[np.ndarray]:
        yield _shares(learner)


class Permutation(Relevance):
    """The loss of weighted F1 on the validation rows when one feature is shuffled."""

    repeats: int = 10

    def measure(self, fitted: Fitted, head: Head, learner: Learner) -> Iterable[np.ndarray]:
        if not (validation := fitted.validation):
            return
        x, random = head.pipeline.transform(validation.x), np.random.default_rng(fitted.method.context.seed)

        def score(rows: np.ndarray) -> float:
            return weighted_f1(validation.y, head.pipeline.labels[learner.probabilities(rows).argmax(axis=1)])

        intact = score(x)
        for _ in range(self.repeats):
            shuffled = random.permutation(x)
            yield np.array([intact - score(np.where(one, shuffled, x)) for one in np.eye(x.shape[1], dtype=bool)])


class Shap(Relevance):
    """The mean absolute TreeSHAP value over the validation rows and the classes."""

    def measure(self, fitted: Fitted, head: Head, learner: Learner) -> Iterable[np.ndarray]:
        if fitted.validation:
            yield np.abs(learner.contributions(head.pipeline.transform(fitted.validation.x))).mean(axis=(0, 1))[:-1]


class Stability(Relevance):
    """The importance in models of each inner fold's training rows, with the selected features fixed."""

    def measure(self, fitted: Fitted, head: Head, learner: Learner) -> Iterable[np.ndarray]:
        method, support = cast(Tabular, fitted.method), fitted.support
        x = head.pipeline.transform(support.x)
        for train, _ in inner_folds(support, method.context):
            yield _shares(type(learner)(Training(x[train], support.y[train]), method.chosen, method.context.seed))


def _shares(learner: Learner) -> np.ndarray:
    importances = learner.importances()
    return importances / (importances.sum() or 1)
