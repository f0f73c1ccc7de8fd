"""The encoder of the run-level prototypical network, pretrained to classify the faults of the source classes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from rigbench import Batch, Context, Pretrainer, Skip
from rigbench.contracts.method import Arrays, Checkpoint

if TYPE_CHECKING:
    from torch import nn


BATCH_SIZE = 64
QUICK_DIVISOR = 10
"""The quick budget has this many times fewer epochs."""
QUICK_SAMPLES = 1024
"""The quick budget trains on random crops of this length. The network pools over time, so it takes any length."""


class Encoder(Pretrainer):
    """Binary cross-entropy on fault labels, keeping the epoch with the lowest loss on the validation classes."""

    epochs: int = 60

    def train(self, source: Batch, validation: Batch | None, context: Context, checkpoint: Checkpoint) -> Arrays:
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits as loss

        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.backbone import cropped, standardised

        if len(source.classes) < 2:
            raise Skip("Pretraining needs at least two source classes. Use a smaller ways=N to leave more.")
        device, (epochs, samples) = context.device, self._plan(source, context)
        x, y = standardised(source.x, device), torch.tensor(fault_labels(source), device=device)

        def steps(rng: np.random.Generator) -> Iterator[None]:
            for rows in training.batches(len(x), BATCH_SIZE, rng, device):
                loss(network(cropped(x[rows], samples, rng)), y[rows]).backward()
                yield
            if len(x) < 20 * BATCH_SIZE:
                training.update_batch_norm(network, cropped(x, samples, rng), BATCH_SIZE, rng)

        # Without components, a validation class shares no label with the source, and cannot be scored.
        validated = validation is not None and bool(source.components)
        if validation is not None:
            validation_x, validation_y = (
                standardised(validation.x, device),
                torch.tensor(fault_labels(validation), device=device),
            )

        def validation_loss() -> float:
            return loss(training.outputs(network, validation_x), validation_y).item()

        with training.repeatable(context.seed, device):
            network = pretraining_network(x.shape[1], y.shape[1]).to(device)
            optimiser = torch.optim.AdamW(network.parameters(), 0.001, weight_decay=0.01, fused=True)
            monitor = validation_loss if validated else None
            training.train(network, optimiser, steps, monitor, epochs=epochs, seed=context.seed, checkpoint=checkpoint)
        return training.weights(network[0])

    def estimate(self, source: Batch, context: Context) -> float:
        from rigbench.plugins.shared.networks.backbone import seconds_per_sample

        epochs, samples = self._plan(source, context)
        return epochs * len(source) * samples * seconds_per_sample(context.device)

    def _plan(self, source: Batch, context: Context) -> tuple[int, int]:
        """Epochs, and samples per training window."""
        if context.budget == "quick":
            return max(1, self.epochs // QUICK_DIVISOR), min(QUICK_SAMPLES, source.x.shape[2])
        return self.epochs, source.x.shape[2]


def embed(batch: Batch, context: Context) -> np.ndarray:
    """(windows, 128), each of length 1, from the encoder in `context.pretrained`."""
    from torch.nn.functional import normalize

    from rigbench.plugins.shared.networks import training
    from rigbench.plugins.shared.networks.backbone import Backbone, standardised

    with training.repeatable(context.seed, context.device):
        backbone = Backbone(batch.x.shape[1]).to(context.device).eval()
        training.load_weights(backbone, context.pretrained)
        return normalize(training.outputs(backbone, standardised(batch.x, context.device)).cpu().double()).numpy()


def pretraining_network(channels: int, labels: int) -> "nn.Sequential":
    """The backbone under the linear head that only pretraining uses."""
    from torch import nn

    from rigbench.plugins.shared.networks.backbone import WIDTH, Backbone

    return nn.Sequential(Backbone(channels), nn.Linear(WIDTH, labels))


def fault_labels(batch: Batch) -> np.ndarray:
    """(windows, labels) of 0 and 1: one for each faulty level of each component, or with no components each class."""
    if not batch.components:
        return np.eye(len(batch.classes), dtype=np.float32)[batch.y]
    faults = [np.eye(count, dtype=np.float32)[batch.levels[:, i], 1:] for i, count in enumerate(batch.level_counts)]
    return np.hstack(faults)
