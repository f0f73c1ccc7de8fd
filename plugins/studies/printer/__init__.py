"""The printer study: screening, tuning and fusion on single faults, then heads by component on compound faults."""

from typing import ClassVar

import rigbench
from rigbench.contracts.document import Document
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.method import Budget
from rigbench.contracts.study import Execute

LEARNERS = ("random-forest", "xgboost", "svm", "knn", "lightgbm", "catboost")
SCHEMES = (1, 2, 3, 4, 5, 6, 7, 8)


@rigbench.register("printer")
class PrinterStudy(rigbench.Study):
    """The Delta printer study's 15 experiments, each under a random split of windows and an honest one."""

    datasets: ClassVar[tuple[str, ...]] = ("printer-sim",)

    features: str = "means"
    """The feature set."""
    window: int | None = None
    """Samples per row. By default the dataset's. 1 uses single readings."""
    windows: int | None = None
    """Windows per run. By default the dataset's, or on the quick budget at most 30."""
    schemes: tuple[int, ...] = SCHEMES
    """The preprocessing schemes that Stage 1 screens."""
    learners: tuple[str, ...] = LEARNERS
    """The learners that Stage 1 tries on each scheme."""

    def __post_init__(self) -> None:
        for learner in self.learners:
            if learner not in LEARNERS:
                raise unknown("learner", learner, LEARNERS)
        if not self.learners or not self.schemes or not set(self.schemes) <= set(SCHEMES):
            raise InputError("Stage 1 needs at least one of the `learners`, and `schemes` from 1 to 8.")

    def reproduce(
        self, dataset: rigbench.Dataset, catalogue: rigbench.Catalogue, budget: Budget, execute: Execute
    ) -> Document:
        from rigbench.plugins.studies.printer.experiments import Experiments
        from rigbench.plugins.studies.printer.page import page

        plan = Experiments(dataset, catalogue, budget, **self.parameters())
        return page(plan, plan.run(execute))
