"""MAML's and ANIL's inner loop, and the gradient through it."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import psutil
import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.functional import cross_entropy, linear
from torch.utils.checkpoint import checkpoint

Weights = dict[str, Tensor]
HEAD = ("head.weight", "head.bias")
CPU_CHUNK_SAMPLES = 8 * 4096
"""On a CPU, this much signal goes through the backbone at once, which keeps its activations in the cache."""
MAX_SAMPLES = 128 * 4096
"""More signal than this is embedded with gradient checkpointing, to bound the memory."""
GRAPH_BYTES_PER_SAMPLE = 1800
"""What an inner step's graph holds for each sample of the support."""
KEPT_BYTES = min(2.2e9, psutil.virtual_memory().total / (os.cpu_count() or 1) / 4)
"""The last inner steps keep their graphs for the meta-gradient, within a quarter of a core's share of the memory.
Earlier steps are computed again, with the same result."""


@dataclass(frozen=True)
class Episode:
    """Windows (windows, channels, samples), and their classes from 0 to `ways` - 1."""

    support: Tensor
    support_y: Tensor
    query: Tensor
    query_y: Tensor
    ways: int


@dataclass(frozen=True)
class Learner:
    """A backbone under a linear head, adapted to a support set by full-batch gradient descent.

    The head starts every task at zero. It then suits any number of classes, and their order cannot matter.
    A zero head passes no gradient back, so MAML's first step moves only the head, as all of ANIL's do.
    """

    backbone: nn.Module
    whole: bool
    """Whether the backbone adapts too, as in MAML, or only the head, as in ANIL."""
    steps: int
    rate: float
    standardise: bool

    def adapt(self, support: Tensor, y: Tensor, ways: int) -> Weights:
        """Every weight of the backbone and the head, after the inner loop."""
        weights = _leaves(dict(self.backbone.named_parameters()))
        for _ in range(self._backbone_steps):
            weights = _leaves(self._step(weights, support, y, ways, differentiable=False))
        if not self._backbone_steps:
            with torch.no_grad():
                embedded = self.embed(weights, support)
            weights |= _leaves(self._head(weights, embedded, y, ways))
        return weights

    def classifier(self, weights: Weights, support: Tensor) -> Callable[[Tensor], Tensor]:
        """A function from windows to logits. A window's logits do not depend on the other query windows."""
        reference = self.embed(weights, support)
        return lambda x: self._logits(weights, self.embed(weights, x), reference)

    def query_loss(self, episode: Episode) -> float:
        weights = self.adapt(episode.support, episode.support_y, episode.ways)
        with torch.no_grad():
            return cross_entropy(self.classifier(weights, episode.support)(episode.query), episode.query_y).item()

    def backward(self, episode: Episode) -> None:
        """Set the backbone's `.grad` to the exact, second-order gradient of the query loss after adaptation."""
        task = episode.support, episode.support_y, episode.ways
        weights = _leaves(dict(self.backbone.named_parameters()))
        kept_steps = KEPT_BYTES // (GRAPH_BYTES_PER_SAMPLE * episode.support[:, 0].numel())
        path: list[tuple[Weights, Weights | None]] = []
        for steps_left in range(self._backbone_steps, 0, -1):
            keep = steps_left <= kept_steps
            stepped = self._step(weights, *task, differentiable=keep)
            path.append((weights, stepped if keep else None))
            weights = _leaves(stepped)
        gradient = _gradient(self._loss_after_steps(weights, episode), weights)
        while path:
            weights, kept = path.pop()
            stepped = kept or self._step(weights, *task, differentiable=True)
            gradient = _gradient(_dot(stepped, gradient), weights)
        for name, parameter in self.backbone.named_parameters():
            parameter.grad = torch.empty_like(parameter).copy_(gradient[name])  # A fused optimiser needs its layout.

    def embed(self, weights: Weights, x: Tensor) -> Tensor:
        embed = partial(functional_call, self.backbone, _without_head(weights))
        if x[:, 0].numel() > MAX_SAMPLES:
            embed = partial(checkpoint, embed, use_reentrant=False)
        windows = max(1, (CPU_CHUNK_SAMPLES if x.is_cpu else MAX_SAMPLES) // x.shape[-1])
        return torch.cat([embed(chunk) for chunk in x.split(windows)])

    @property
    def _backbone_steps(self) -> int:
        return self.steps - 1 if self.whole else 0

    def _head(self, weights: Weights, embedded: Tensor, y: Tensor, ways: int) -> Weights:
        """The head of `weights`. If they have none yet, it is the head after the steps that move nothing else."""
        if HEAD[0] in weights:
            return {name: weights[name] for name in HEAD}
        zeros = embedded.new_zeros(ways, embedded.shape[1]), embedded.new_zeros(ways)
        head = _leaves(dict(zip(HEAD, zeros, strict=True)))
        for _ in range(self.steps - self._backbone_steps):
            head = self._descend(head, _gradient(self._support_loss(head, embedded, y), head, differentiable=True))
        return head

    def _step(self, weights: Weights, support: Tensor, y: Tensor, ways: int, differentiable: bool) -> Weights:
        """All weights after one step that moves the backbone."""
        embedded = self.embed(weights, support)
        head = self._head(weights, embedded, y, ways)
        # Copies give partial derivatives, also where the head was computed from the embedding.
        point = {name: value.clone() for name, value in (head | {"embedded": embedded}).items()}
        gradient = _gradient(self._support_loss(point, point["embedded"], y), point, differentiable)
        gradient |= _gradient(embedded, _without_head(weights), differentiable, gradient["embedded"])
        return self._descend(weights | head, gradient)

    def _descend(self, weights: Weights, gradient: Weights) -> Weights:
        return {name: value - self.rate * gradient[name] for name, value in weights.items()}

    def _loss_after_steps(self, weights: Weights, episode: Episode) -> Tensor:
        embedded = self.embed(weights, episode.support)
        head = self._head(weights, embedded, episode.support_y, episode.ways)
        return cross_entropy(self._logits(head, self.embed(weights, episode.query), embedded), episode.query_y)

    def _support_loss(self, head: Weights, embedded: Tensor, y: Tensor) -> Tensor:
        return cross_entropy(self._logits(head, embedded, embedded), y)

    def _logits(self, head: Weights, embedded: Tensor, support: Tensor) -> Tensor:
        if self.standardise:
            variance, mean = torch.var_mean(support, dim=0, correction=0)
            embedded = (embedded - mean) / (variance + 1e-5).sqrt()
        return linear(embedded, *(head[name] for name in HEAD))


def _without_head(weights: Weights) -> Weights:
    return {name: value for name, value in weights.items() if name not in HEAD}


def _leaves(weights: Weights) -> Weights:
    return {name: value.detach().requires_grad_() for name, value in weights.items()}


def _dot(first: Weights, second: Weights) -> Tensor:
    return torch.stack([(value * second[name]).sum() for name, value in first.items()]).sum()


def _gradient(
    output: Tensor, weights: Weights, differentiable: bool = False, upstream: Tensor | None = None
) -> Weights:
    gradients = torch.autograd.grad(output, list(weights.values()), upstream, create_graph=differentiable)
    return dict(zip(weights, gradients, strict=True))
