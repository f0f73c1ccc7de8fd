"""Diagnosis of unseen fault combinations: each component is detected from its own features."""

import rigbench
from rigbench import Batch, Needs
from rigbench.contracts.method import Probabilities, Tables
from rigbench.plugins.methods.compositional.detectors import KEPT_FEATURES, Detectors
from rigbench.plugins.shared.orders import layout
from rigbench.plugins.shared.orders.method import OrdersMethod
from rigbench.plugins.shared.ranges import COUNT, check_ranges


@rigbench.register("compositional", default=False)
class Compositional(OrdersMethod):
    """A detector for each component, which also trains on sums of single faults."""

    mix: bool = True
    """0 trains on the support alone, with no synthetic compound faults."""
    keep: int = KEPT_FEATURES
    """How many features each component's detector keeps."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, keep=COUNT)

    def needs(self) -> Needs:
        return Needs(packages=("sklearn.ensemble",), components=True)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        self.detectors = Detectors(self.training_bags(support), self.blocks, self.context, self.mix, self.keep)
        self.components = support.components
        self.names = layout.column_names(support.channels, self.lines, support.sample_rate)

    def predict_proba(self, query: Batch) -> Probabilities:
        bags = self.bags(query)
        return [head[bags.row] for head in self.detectors.probabilities(bags.batch.x)]

    def describe(self) -> Tables:
        return self.tracking() | {
            "evidence": self.detectors.top_features(self.components, self.names),
            "made": [{"compound_examples": self.detectors.synthetic_count}],
        }
