"""MAML (Finn, Abbeel and Levine, ICML 2017)."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

import rigbench
from rigbench import Batch
from rigbench.plugins.methods.maml.meta import MAX_SHOTS, MetaTrainer
from rigbench.plugins.shared.networks.method import RawMethod
from rigbench.plugins.shared.ranges import POSITIVE, check_ranges

if TYPE_CHECKING:
    from torch import Tensor


@rigbench.register("maml", default=False, summary="Second-order MAML: every weight adapts to the support.")
class Maml(RawMethod):
    """A meta-trained ResNet, adapted to the support by a few gradient steps."""

    adapt: Literal["all", "head"] = "all"
    """Which weights the inner loop changes."""
    episodes: int = 500
    """Meta-training episodes."""
    inner_steps: int = 5
    """Gradient steps on the support."""
    inner_rate: float = 0.01
    """The learning rate of those steps."""
    standardise: bool = True
    """Whether embeddings are scaled by the support's mean and SD. If not, the inner loop predicts one class."""

    def __post_init__(self) -> None:
        check_ranges(self, episodes=POSITIVE, inner_steps=POSITIVE, inner_rate=POSITIVE)

    def pretrainer(self, shots: int) -> MetaTrainer:
        return MetaTrainer(
            whole=self.adapt == "all",
            shots=min(shots, MAX_SHOTS),
            episodes=self.episodes,
            inner_steps=self.inner_steps,
            inner_rate=self.inner_rate,
            standardise=self.standardise,
        )

    def fit(self, support: Batch, validation: Batch | None) -> None:
        import torch

        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.backbone import standardised

        device = self.context.device
        x, y = standardised(support.x, device), torch.tensor(support.y, dtype=torch.long, device=device)
        with training.repeatable(self.context.seed, device):
            learner = self.pretrainer(1).learner(x.shape[1], device)
            training.load_weights(learner.backbone, self.context.pretrained)
            adapted = learner.adapt(x, y, len(support.classes))
            with torch.no_grad():
                self._classifier = learner.classifier(adapted, x)
            self._embedder = partial(learner.embed, adapted)

    def predict_proba(self, query: Batch) -> np.ndarray:
        return self._outputs(self._classifier, query).softmax(dim=1).numpy()

    def embed(self, batch: Batch) -> np.ndarray:
        return self._outputs(self._embedder, batch).numpy()

    def _outputs(self, function: Callable[["Tensor"], "Tensor"], batch: Batch) -> "Tensor":
        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.backbone import standardised

        with training.repeatable(self.context.seed, self.context.device):
            return training.outputs(function, standardised(batch.x, self.context.device)).cpu().double()
