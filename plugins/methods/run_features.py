"""The motor study's two classifiers of a run's mean features: run-xgboost and feature-proto."""

import dataclasses
from typing import Any

import rigbench
from rigbench import Batch, Features, Method, Needs, Rig, View
from rigbench.contracts.method import Contributions
from rigbench.plugins.shared.run_vectors import Prototypes, RunLevel
from rigbench.plugins.shared.tabular.method import Tabular


class RunFeatures(RunLevel):
    features: str | Features = "statistics"
    families: tuple[str, ...] | None = None

    def view(self, rig: Rig) -> View:
        return View(features=self.features, families=self.families)


@rigbench.register("feature-proto")
class FeatureProto(RunFeatures):
    """Each run's mean features, standardised, go to the class prototype that is nearest in angle."""

    def classifier(self) -> Method:
        return Prototypes(standardise=True)


@rigbench.register("run-xgboost")
class RunXgboost(RunFeatures):
    """XGBoost on each run's mean features, one row a run."""

    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    """XGBoost's own parameters."""

    def __post_init__(self) -> None:
        self.classifier()  # Checks its parameters.

    def needs(self) -> Needs:
        return self.classifier().needs()

    def classifier(self) -> Method:
        return Tabular(learner="xgboost", options=self.options)

    def contributions(self, query: Batch) -> Contributions:
        runs, row = self.pooled(query)
        of_runs = self.fitted.contributions(runs)
        return dataclasses.replace(of_runs, values=of_runs.values[row], bias=of_runs.bias[row])
