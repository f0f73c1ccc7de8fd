"""The bases of methods that train another method's network, their backbone, for a change of domain."""

import math
from copy import copy, deepcopy
from dataclasses import field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from rigbench import Batch, Method, Needs, Rig, Skip, View
from rigbench.contracts.errors import unknown
from rigbench.contracts.method import Pretrainer, Tables
from rigbench.plugins.shared.networks.method import NetworkMethod, Objective
from rigbench.plugins.shared.ranges import NON_NEGATIVE, check_ranges

if TYPE_CHECKING:
    from torch import Tensor, nn


class OnBackbone(Method, Objective):
    """Trains its backbone in the backbone's own loop. Override the methods of `Objective` to change the loss."""

    backbone: NetworkMethod
    """Any method that defines `build`, such as resnet1d or (my-cnn:width=32)."""
    options: dict[str, Any] = field(default_factory=dict)
    """A parameter of the backbone, as in epochs=100."""

    def __post_init__(self) -> None:
        self._configured_backbone()

    def needs(self) -> Needs:
        return self._configured_backbone().needs()

    def view(self, rig: Rig) -> View:
        return self._configured_backbone().view(rig)

    def pretrainer(self, shots: int) -> Pretrainer | None:
        return self._configured_backbone().pretrainer(shots)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        self.fitted = deepcopy(self._configured_backbone())
        self.fitted.context = self.context
        self.fitted.use_objective(self)
        self.fitted.fit(support, validation)

    def predict_proba(self, query: Batch) -> np.ndarray:
        return self.fitted.predict_proba(query)

    def embed(self, batch: Batch) -> np.ndarray:
        return self.fitted.embed(batch)

    def describe(self) -> Tables:
        return self.fitted.describe()

    def _configured_backbone(self) -> NetworkMethod:
        backbone = copy(self.backbone)
        for key, value in self.options.items():
            if key not in backbone.parameters():
                choices = self.parameters().keys() | backbone.parameters().keys()
                raise unknown(f"parameter of {self.name} or of its backbone {backbone.name}", key, choices)
            setattr(backbone, key, value)
        if self.options:
            backbone.__post_init__()
        return backbone


class Adaptation(OnBackbone):
    """A method that uses unlabelled windows of the target."""

    def needs(self) -> Needs:
        return replace(super().needs(), unlabelled=True)

    @property
    def target(self) -> Batch:
        if self.context.unlabelled is None or len(self.context.unlabelled) < 2:
            raise Skip(f"{self.name} needs two or more unlabelled windows, as from cross-speed:unlabelled=4.")
        return self.context.unlabelled


class Alignment(Adaptation):
    """Write `penalty`, which is added to the backbone's loss. Each step draws a batch of the target too."""

    weight: float = 1.0
    """The penalty's weight. It rises from 0 to this in the first half of training."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, weight=NON_NEGATIVE)

    def penalty(self, source: "Tensor", target: "Tensor", weight: float) -> "Tensor":
        """The term to add, from two embeddings of (windows, dimensions) and the weight at this step."""
        raise NotImplementedError(f"{type(self).__name__} must define penalty(self, source, target, weight)")

    def fit(self, support: Batch, validation: Batch | None) -> None:
        super().fit(support, validation)
        self.fitted.renormalise(self.target)

    def prepare(self, method: NetworkMethod, support: Batch) -> list["nn.Parameter"]:
        from rigbench.plugins.shared.networks.segments import RandomSegments

        self._target_x = RandomSegments(method.inputs(self.target), method.segment)
        self._output_layer = method.output_layer(method.network)
        return []

    def batch_loss(self, method: NetworkMethod, x: "Tensor", y: "Tensor", rng: np.random.Generator) -> "Tensor":
        import torch

        from rigbench.plugins.shared.networks.embedding import recorded_embeddings

        rows = torch.from_numpy(np.resize(rng.permutation(len(self._target_x)), len(x))).to(x.device)
        with recorded_embeddings(method.network, self._output_layer) as embeddings:
            loss = method.loss(method.network, x, y)
            if not embeddings:  # The loss did not call the output layer.
                method.network(x)
            # In a pass of its own, the target is normalised by its own statistics. In a shared pass, the gap between
            # the domains can fill the embedding, and a discriminator then wins before the backbone has moved.
            method.network(method.augment(self._target_x.draw(rows, rng), rng))
        ramp = math.tanh(5 * method.progress)  # Ganin et al.'s 2 / (1 + exp(-10 p)) - 1.
        return loss + self.penalty(embeddings[0], embeddings[-1], self.weight * ramp)
