"""Meta-training on episodes of source classes, for MAML and ANIL."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rigbench import Batch, Context, Pretrainer, Skip
from rigbench.contracts.method import Arrays, Checkpoint
from rigbench.plugins.methods.rpn.encoder import QUICK_SAMPLES

if TYPE_CHECKING:
    from torch import Tensor

    from rigbench.plugins.methods.maml.adaptation import Episode, Learner

WAYS = 3
VALIDATION_WAYS = 2
QUERY_RUNS = 3
MAX_SHOTS = 5
"""Meta-training's cost grows with its shots. Tasks with more shots adapt well from an encoder trained on this many."""
EPOCH_EPISODES = {"full": 50, "quick": 20}
VALIDATION_EPISODES = {"full": 20, "quick": 6}
QUICK_DIVISOR = 12
"""The quick budget has about this many times fewer episodes."""

Classes = list[list[np.ndarray]]
"""For each class, for each of its runs, the rows of its windows."""


class MetaTrainer(Pretrainer):
    """Finds the backbone from which a few gradient steps on a support set best classify its query."""

    whole: bool
    shots: int
    episodes: int
    inner_steps: int
    inner_rate: float
    standardise: bool

    def learner(self, channels: int, device: str) -> "Learner":
        """With new, random weights."""
        from rigbench.plugins.methods.maml.adaptation import Learner
        from rigbench.plugins.methods.maml.second_order import layer_types
        from rigbench.plugins.shared.networks.backbone import Backbone

        backbone = Backbone(channels, layer_types(device)).to(device)
        return Learner(backbone, self.whole, self.inner_steps, self.inner_rate, self.standardise)

    def train(self, source: Batch, validation: Batch | None, context: Context, checkpoint: Checkpoint) -> Arrays:
        import torch

        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.backbone import standardised

        source = like_validation(source, validation)
        if len(classes := runs_by_class(source)) < 2:
            raise Skip(
                "Meta-training needs at least two source classes with two runs each. "
                "Use a smaller ways=N to leave more."
            )
        x, (epochs, episodes) = standardised(source.x, context.device), self.schedule(context)
        validation_episodes: list[Episode] = []
        if validation is not None and len(validation_classes := runs_by_class(validation)) >= 2:
            validation_x, rng = standardised(validation.x, context.device), np.random.default_rng(context.seed)
            count = VALIDATION_EPISODES[context.budget]
            validation_episodes = [
                self._episode(validation_x, validation_classes, VALIDATION_WAYS, context, rng) for _ in range(count)
            ]

        def steps(rng: np.random.Generator) -> Iterator[None]:
            for _ in range(episodes):
                learner.backward(self._episode(x, classes, WAYS, context, rng))
                yield

        def validation_loss() -> float:
            return float(np.mean([learner.query_loss(episode) for episode in validation_episodes]))

        with training.repeatable(context.seed, context.device):
            learner = self.learner(x.shape[1], context.device)
            network, monitor = learner.backbone, validation_loss if validation_episodes else None
            optimiser = torch.optim.Adam(network.parameters(), 0.001, fused=True)
            training.train(network, optimiser, steps, monitor, epochs=epochs, seed=context.seed, checkpoint=checkpoint)
        return training.weights(network)

    def estimate(self, source: Batch, context: Context) -> float:
        from rigbench.plugins.shared.networks.backbone import seconds_per_sample

        epochs, episodes = self.schedule(context)
        samples = source.x.shape[2]
        samples_per_run = (
            min(QUICK_SAMPLES, samples) if context.budget == "quick" else samples * np.bincount(source.run).mean()
        )
        # In forward and backward passes. A step's second derivative costs 2.3 of them, and a forward pass a third.
        adapting = self.shots * (self.inner_steps - 1 if self.whole else 1 / 3)
        training = self.shots + QUERY_RUNS + (3.3 * adapting if self.whole else 0)
        validating = adapting + (self.shots + QUERY_RUNS) / 3
        passes_per_epoch = (
            episodes * WAYS * training + VALIDATION_EPISODES[context.budget] * VALIDATION_WAYS * validating
        )
        return float(epochs * passes_per_epoch * samples_per_run * seconds_per_sample(context.device))

    def schedule(self, context: Context) -> tuple[int, int]:
        """Epochs, and episodes in each."""
        total = max(1, self.episodes // QUICK_DIVISOR) if context.budget == "quick" else self.episodes
        epochs = max(1, round(total / EPOCH_EPISODES[context.budget]))
        return epochs, round(total / epochs)

    def _episode(
        self, x: "Tensor", classes: Classes, ways: int, context: Context, rng: np.random.Generator
    ) -> "Episode":
        """Support and query from different runs. The quick budget takes one short crop of each run."""
        import torch

        from rigbench.plugins.methods.maml.adaptation import Episode
        from rigbench.plugins.shared.networks.backbone import cropped

        quick, chosen = context.budget == "quick", rng.permutation(len(classes))[:ways]
        support, query = [], []
        for runs in (classes[index] for index in chosen):
            shots = min(self.shots, len(runs) - 1)
            drawn = [runs[index] for index in rng.permutation(len(runs))[: shots + QUERY_RUNS]]
            drawn = [rng.choice(rows, 1) for rows in drawn] if quick else drawn
            support.append(np.concatenate(drawn[:shots]))
            query.append(np.concatenate(drawn[shots:]))

        def tensors(rows: list[np.ndarray]) -> tuple["Tensor", "Tensor"]:
            windows = x[torch.tensor(np.concatenate(rows), device=x.device)]
            y = np.repeat(np.arange(len(rows)), [len(part) for part in rows])
            return cropped(windows, QUICK_SAMPLES if quick else None, rng), torch.tensor(y, device=x.device)

        return Episode(*tensors(support), *tensors(query), len(chosen))


def like_validation(source: Batch, validation: Batch | None) -> Batch:
    """The source's compound faults, where the validation classes are all compound and an episode can be filled.

    Episodes should resemble the test tasks. In the motor study's folds this leaves the four training classes.
    """
    if validation is None or not source.components or (np.count_nonzero(validation.levels, axis=1) < 2).any():
        return source
    compound = source.take(np.count_nonzero(source.levels, axis=1) >= 2)
    return compound if len(runs_by_class(compound)) >= WAYS else source


def runs_by_class(batch: Batch) -> Classes:
    """The classes that have a run for the support and another for the query."""
    runs = [np.unique(batch.run[batch.y == label]) for label in np.unique(batch.y)]
    return [[np.flatnonzero(batch.run == run) for run in codes] for codes in runs if len(codes) >= 2]
