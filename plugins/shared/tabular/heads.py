"""One classification problem: all the labels, or one component's levels."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.method import Context
from rigbench.plugins.shared.splits import inner_folds
from rigbench.plugins.shared.tabular.learners.base import Learner, Parameters
from rigbench.plugins.shared.tabular.pipeline import Pipeline, Scheme


@dataclass(frozen=True)
class Head:
    """A fitted pipeline and learner. Outputs that training lacked get no probability."""

    component: str
    """Empty for a flat head."""
    outputs: list[str]
    pipeline: Pipeline
    learner: Learner | None
    """None where training left nothing to learn: one class, or no feature that varies."""

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """(rows, outputs)"""
        result, sizes = np.zeros((len(x), len(self.outputs))), self.pipeline.sizes
        known = self.learner.probabilities(self.pipeline.transform(x)) if self.learner else sizes / sizes.sum()
        result[:, self.pipeline.labels] = known
        return result

    def contributions(self, x: np.ndarray) -> np.ndarray:
        """(rows, outputs, enhanced features + 1), with the bias last."""
        result = np.zeros((len(x), len(self.outputs), len(self.pipeline.names) + 1))
        if self.learner:
            places = self.pipeline.labels[:, None], [*self.pipeline.columns, -1]
            result[:, *places] = self.learner.contributions(self.pipeline.transform(x))
        return result


@dataclass(frozen=True)
class Problem:
    """Its preprocessing is fitted once for all rows and once for each fold, whatever is then trained on it."""

    component: str
    outputs: list[str]
    batch: Batch
    y: np.ndarray
    scheme: Scheme
    context: Context
    fold_count: int

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline(self.scheme, self.batch, self.y, self.context)

    @cached_property
    def folds(self) -> list[tuple[Pipeline, np.ndarray]]:
        """For each fold, the pipeline of its training rows, and its held-out rows."""
        return [
            (Pipeline(self.scheme, self.batch.take(train), self.y[train], self.context), held)
            for train, held in inner_folds(self.batch, self.context, self.fold_count, self.y)
        ]

    def fit(self, learner: type[Learner], parameters: Parameters, pipeline: Pipeline) -> Head:
        training = pipeline.training
        assert training is not None
        learnable = training.classes > 1 and np.ptp(training.x, axis=0).any()
        fitted = learner(training, parameters, self.context.seed) if learnable else None
        return Head(self.component, self.outputs, pipeline, fitted)


def targets(batch: Batch, by_component: bool) -> list[tuple[str, list[str], np.ndarray]]:
    """For each head: its component, the names of its outputs, and each window's output."""
    if not by_component:
        return [("", list(batch.classes), batch.y)]
    return [
        (component, [f"{component}={level}" for level in range(count)], batch.levels[:, index])
        for index, (component, count) in enumerate(zip(batch.components, batch.level_counts, strict=True))
    ]
