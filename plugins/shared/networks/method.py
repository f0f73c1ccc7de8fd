"""The base of methods that train a PyTorch module on the support."""

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rigbench import Batch, Method, Needs, Rig, View
from rigbench.contracts.method import Tables
from rigbench.plugins.shared.ranges import COUNT, NON_NEGATIVE, POSITIVE, check_ranges, one_of
from rigbench.plugins.shared.scaling import mean_and_scale
from rigbench.plugins.shared.splits import hold_out

if TYPE_CHECKING:
    from torch import Tensor, nn
    from torch.optim import Optimizer

MIN_STEPS = 4
"""The fewest steps per epoch. A few-shot support fills one batch, and epochs of one step are too short to train it."""
QUICK_DIVISOR = 5
"""The quick budget has this many times fewer epochs."""
NORMALISATION_BATCH = 128
"""Windows per batch when batch normalisation's statistics are recomputed. Small ones underestimate the variance."""
WARM_UP = 0.05
"""The share of training over which the cosine schedule rises to the full learning rate."""
Schedule = Literal["constant", "cosine", "step"]
SCHEDULES: dict[Schedule, Callable[[float], float]] = {
    "constant": lambda progress: 1.0,
    "cosine": lambda progress: min(0.1 + 0.9 * progress / WARM_UP, (1 + math.cos(math.pi * progress)) / 2),
    "step": lambda progress: 0.1 ** ((progress >= 0.5) + (progress >= 0.75)),
}


class RawMethod(Method):
    """A method that gives raw windows to PyTorch."""

    def needs(self) -> Needs:
        return Needs(packages=("torch",), device=True)

    def view(self, rig: Rig) -> View:
        return View()


class Objective:
    """What a network is trained on. This one is its own loss, and an adaptation method replaces it."""

    def prepare(self, method: "NetworkMethod", support: Batch) -> list["nn.Parameter"]:
        """Called once the network is built. It returns any further weights to train."""
        return []

    def batch_loss(self, method: "NetworkMethod", x: "Tensor", y: "Tensor", rng: np.random.Generator) -> "Tensor":
        return method.loss(method.network, x, y)


class NetworkMethod(RawMethod):
    """Write `build`. Scaling, seeding, the device and the training loop are provided.

    During training, `self.progress` rises from 0 to 1, and `self.domains` has the domain of each window of the batch.
    """

    epochs: int = 50
    """Each has four steps or more. The quick budget trains for a fifth of them."""
    patience: int | None = None
    """Stop after this many epochs without a lower validation loss. With none, train for all `epochs`.

    It is off by default: on a few held-out runs that differ from the training runs, the loss rises from the first
    epoch, and early stopping keeps a network that has not yet learned its support.
    """
    batch_size: int = 32
    learning_rate: float = 0.001
    weight_decay: float = 0.01
    optimiser: Literal["adamw", "adam", "sgd"] = "adamw"
    """`sgd` has a momentum of 0.9."""
    schedule: Schedule = "constant"
    """`cosine` has a short warm-up. `step` divides the rate by 10 at half and at three quarters of training."""
    segment: int | None = None
    """Train on random segments of this many samples, and average a window's segments to predict it."""

    def __post_init__(self) -> None:
        check_ranges(self, epochs=COUNT, patience=COUNT, batch_size=COUNT, segment=COUNT)
        check_ranges(self, learning_rate=POSITIVE, weight_decay=NON_NEGATIVE)
        check_ranges(self, optimiser=one_of("adamw", "adam", "sgd"), schedule=one_of(*SCHEDULES))

    def build(self, channels: int, samples: int, classes: int) -> "nn.Module":
        """A new module from (windows, channels, samples) to logits (windows, classes). It runs once per object."""
        raise NotImplementedError(f"{type(self).__name__} must define build(self, channels, samples, classes)")

    def augment(self, x: "Tensor", rng: np.random.Generator) -> "Tensor":
        """An augmented training batch. Do not change `x` in place."""
        return x

    def loss(self, network: "nn.Module", x: "Tensor", y: "Tensor") -> "Tensor":
        """The training loss. It may read `self.progress`, `self.domains` and `self.context.unlabelled`."""
        from torch.nn.functional import cross_entropy

        return cross_entropy(network(x), y)

    def build_optimiser(self, parameters: list["nn.Parameter"]) -> "Optimizer":
        from torch import optim

        if self.optimiser == "sgd":
            return optim.SGD(parameters, self.learning_rate, momentum=0.9, weight_decay=self.weight_decay, fused=True)
        adam = optim.AdamW if self.optimiser == "adamw" else optim.Adam
        return adam(parameters, self.learning_rate, weight_decay=self.weight_decay, fused=True)

    def learning_rate_factor(self, progress: float) -> float:
        """What the optimiser's learning rates are multiplied by, as `progress` goes from 0 to 1."""
        return SCHEDULES[self.schedule](progress)

    def output_layer(self, network: "nn.Module") -> "nn.Module | None":
        """The layer whose input is the embedding. With None, the embedding is the logits."""
        from rigbench.plugins.shared.networks.embedding import find_output_layer

        return find_output_layer(network, *self._example)

    def inputs(self, batch: Batch) -> "Tensor":
        """The windows on the device, each channel scaled by the support's mean and SD."""
        import torch

        return torch.tensor((batch.x - self._mean) / self._scale, dtype=torch.float32, device=self.context.device)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        self._fit_scaling(support)
        epochs = math.ceil(self.epochs / QUICK_DIVISOR) if self.context.budget == "quick" else self.epochs
        if validation is not None:
            validation = validation.take(validation.y >= 0) or None
        last_epoch = epochs
        if self.patience is not None and validation is None:
            train, held_out = hold_out(support, None, self.context)
            if held_out is not None:
                # A copy chooses the number of epochs, so whatever `build` and `loss` keep on `self` starts afresh.
                trial = deepcopy(self, {id(self.context): self.context})
                last_epoch = trial._train(train, held_out, epochs, epochs)
        self._best_epoch = self._train(support, validation, epochs, last_epoch)

    def use_objective(self, objective: Objective) -> None:
        self._objective = objective

    def rescale(self, batch: Batch) -> None:
        """From now on, scale inputs by the mean and SD of `batch`."""
        unused = np.isinf(self._scale)  # A channel that was constant in training has untrained weights.
        self._fit_scaling(batch)
        self._scale[unused] = np.inf

    def renormalise(self, batch: Batch) -> None:
        """Give every batch normalisation layer the statistics of `batch`."""
        import torch

        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.segments import covering_segments

        with training.repeatable(self.context.seed, self.context.device):
            x = torch.cat(covering_segments(self.inputs(batch), self.segment))
            rng = np.random.default_rng(self.context.seed)
            training.update_batch_norm(self.network, x, NORMALISATION_BATCH, rng, limit=None)

    def predict_proba(self, query: Batch) -> np.ndarray:
        from rigbench.plugins.shared.networks.training import repeatable

        with repeatable(self.context.seed, self.context.device):
            return self._window_outputs(self.network, self.inputs(query)).cpu().double().softmax(dim=1).numpy()

    def embed(self, batch: Batch) -> np.ndarray:
        from rigbench.plugins.shared.networks.embedding import recorded_embeddings
        from rigbench.plugins.shared.networks.training import repeatable

        def embedding(x: "Tensor") -> "Tensor":
            self.network(x)
            return embeddings.pop()

        with (
            repeatable(self.context.seed, self.context.device),
            recorded_embeddings(self.network, self.output_layer(self.network)) as embeddings,
        ):
            return self._window_outputs(embedding, self.inputs(batch)).cpu().double().numpy()

    def describe(self) -> Tables:
        parameters = sum(parameter.numel() for parameter in self.network.parameters())
        return {"training": [{"epochs": self._best_epoch, "parameters": parameters}], "curve": self._curve}

    def _fit_scaling(self, batch: Batch) -> None:
        mean, scale = mean_and_scale(batch.x, axis=(0, 2))
        self._mean, self._scale = mean[:, None], scale[:, None]

    def _window_outputs(self, function: Callable[["Tensor"], "Tensor"], x: "Tensor") -> "Tensor":
        import torch

        from rigbench.plugins.shared.networks.segments import covering_segments
        from rigbench.plugins.shared.networks.training import outputs

        return torch.stack([outputs(function, part) for part in covering_segments(x, self.segment)]).mean(dim=0)

    def _train(self, support: Batch, validation: Batch | None, epochs: int, last_epoch: int) -> int:
        """Train up to `last_epoch` of a schedule of `epochs`, and return the epoch whose weights are kept."""
        import torch

        from rigbench.plugins.shared.networks import training
        from rigbench.plugins.shared.networks.segments import RandomSegments, covering_segments

        seed, device = self.context.seed, self.context.device
        objective: Objective = vars(self).get("_objective", Objective())
        stops_early = self.patience is not None and validation is not None
        x = RandomSegments(self.inputs(support), self.segment)
        y, domains = (torch.tensor(codes, dtype=torch.long, device=device) for codes in (support.y, support.domain))
        if validation is not None:
            validation_x = self.inputs(validation)
            validation_y = torch.tensor(validation.y, dtype=torch.long, device=device)
            if not stops_early:  # It is only for the curve, so one segment of each window is enough.
                validation_x = covering_segments(validation_x, self.segment)[0]
        self._curve: list[dict[str, Any]] = []

        def steps(rng: np.random.Generator) -> Iterator[None]:
            epoch, meter = len(self._curve), training.Meter()
            batches: list[Tensor] = []
            while len(batches) < MIN_STEPS:
                batches += training.batches(len(x), self.batch_size, rng, device)
            for index, rows in enumerate(batches):
                self.progress, self.domains = (epoch + index / len(batches)) / epochs, domains[rows]
                for group, rate in zip(optimiser.param_groups, rates, strict=True):
                    group["lr"] = rate * self.learning_rate_factor(self.progress)
                batch_x, batch_y = self.augment(x.draw(rows, rng), rng), y[rows]
                with meter.counting(self.network, batch_x, batch_y):
                    loss = objective.batch_loss(self, batch_x, batch_y, rng)
                loss.backward()
                meter.losses.append(loss.detach())
                yield
            if stops_early or epoch + 1 == last_epoch:
                sample = x.draw(torch.cat(batches)[: 2 * NORMALISATION_BATCH], rng)
                training.update_batch_norm(self.network, sample, NORMALISATION_BATCH, rng)
            self._curve.append({"epoch": epoch + 1, **meter.means()})
            if validation is not None:
                logits = self._window_outputs(self.network.eval(), validation_x)
                self._curve[-1]["validation_loss"] = torch.nn.functional.cross_entropy(logits, validation_y).item()

        with training.repeatable(seed, device):
            self.progress = 0.0
            example = self.inputs(support.take(np.arange(len(support)) < 2))
            self.network = self._build_checked(covering_segments(example, self.segment)[0], len(support.classes))
            optimiser = self.build_optimiser([*self.network.parameters(), *objective.prepare(self, support)])
            rates = [group["lr"] for group in optimiser.param_groups]
            monitor = (lambda: self._curve[-1]["validation_loss"]) if stops_early else None
            patience = self.patience if stops_early else None
            return training.train(
                self.network, optimiser, steps, monitor, epochs=last_epoch, patience=patience, seed=seed
            )

    def _build_checked(self, x: "Tensor", classes: int) -> "nn.Module":
        from rigbench.plugins.shared.networks.training import outputs

        network = self.build(x.shape[1], x.shape[2], classes).to(x.device).eval()
        # This first pass also gives lazy layers their shapes.
        shape, expected = tuple(outputs(network, x).shape), (len(x), classes)
        if shape != expected:
            raise ValueError(
                f"The module from {type(self).__name__}.build turned windows of shape {tuple(x.shape)} into "
                f"{shape}. It must give logits of shape (windows, classes), here {expected}."
            )
        self._example = (x.new_zeros(x.shape), classes)
        return network
