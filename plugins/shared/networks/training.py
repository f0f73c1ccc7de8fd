"""The one training loop: seeding, early stopping, and a checkpoint after every epoch."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rigbench.contracts.method import Arrays, Checkpoint

CHUNK_VALUES = 2**18
"""How much signal goes through a network at once outside training, which keeps activations in the CPU cache."""


class Meter:
    """An epoch's mean loss and accuracy. They stay on the device until they are read."""

    def __init__(self) -> None:
        self.losses: list[Tensor] = []
        self._correct: list[Tensor] = []

    def counting(self, network: nn.Module, x: Tensor, y: Tensor) -> AbstractContextManager[Any]:
        """Within it, `network(x)` is scored against `y`. Passes of other windows are not."""

        def count(_network: nn.Module, inputs: tuple[Any, ...], logits: Any) -> None:
            if inputs and inputs[0] is x and isinstance(logits, Tensor):
                self._correct.append(logits.argmax(dim=1) == y)

        return network.register_forward_hook(count)

    def means(self) -> dict[str, float]:
        """There is no accuracy where the loss never calls `network(x)`."""
        accuracy = {"accuracy": torch.cat(self._correct).float().mean().item()} if self._correct else {}
        return {"loss": torch.stack(self.losses).mean().item(), **accuracy}


@contextmanager
def repeatable(seed: int, device: str) -> Iterator[None]:
    """One thread, deterministic kernels and seeded generators, all restored afterwards."""
    threads = torch.get_num_threads()
    generators = torch.random.fork_rng(devices=[]) if device == "cpu" else torch.random.fork_rng(device_type=device)
    # TF32 is off, since its rounding would let a window's output vary with the size of its batch.
    kernels = torch.backends.cudnn.flags(enabled=True, benchmark=False, deterministic=True, allow_tf32=False)
    with generators, kernels:
        torch.set_num_threads(1)
        torch.manual_seed(seed)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def train(
    network: nn.Module,
    optimiser: torch.optim.Optimizer,
    steps: Callable[[np.random.Generator], Iterator[None]],
    validation_loss: Callable[[], float] | None,
    *,
    epochs: int,
    seed: int,
    patience: int | None = None,
    checkpoint: Checkpoint | None = None,
) -> int:
    """Leave `network` at its lowest validation loss, or with no validation at its last epoch. Returns that epoch.

    `steps(rng)` is one epoch: it yields each time that it has filled in the gradients. Every epoch has
    its own seed, so a run that resumes from `checkpoint` ends with the weights of an uninterrupted one.
    """
    losses: list[float] = []
    best: Arrays = {}
    if checkpoint and (saved := checkpoint.load()):
        losses, best = saved["losses"].tolist(), _part(saved, "best")
        load_weights(network, _part(saved, "network"))
        _load_moments(optimiser, _part(saved, "optimiser"))
    while len(losses) < epochs and (patience is None or len(losses) - _best_epoch(losses) < patience):
        rng = np.random.default_rng([seed, len(losses)])
        torch.manual_seed(int(rng.integers(2**31)))
        network.train()
        for _ in steps(rng):
            optimiser.step()
            optimiser.zero_grad()
        network.eval()
        losses.append(validation_loss() if validation_loss else math.nan)
        if _best_epoch(losses) == len(losses) and (validation_loss or len(losses) == epochs):
            best = weights(network)
        if checkpoint:
            parts = {"best": best, "network": weights(network), "optimiser": _moments(optimiser)}
            flat = {f"{part}/{name}": array for part, arrays in parts.items() for name, array in arrays.items()}
            checkpoint.save(flat | {"losses": np.array(losses)})
    load_weights(network, best)
    network.eval()
    return _best_epoch(losses)


def batches(count: int, size: int, rng: np.random.Generator, device: str) -> tuple[Tensor, ...]:
    """Shuffled rows in batches of nearly equal length, so that batch normalisation never gets a batch of one."""
    parts = max(1, min(math.ceil(count / size), count // 2))
    return torch.from_numpy(rng.permutation(count)).to(device).tensor_split(parts)


def update_batch_norm(
    network: nn.Module, x: Tensor, batch_size: int, rng: np.random.Generator, limit: int | None = 4
) -> None:
    """Recompute batch normalisation's statistics on `limit` batches of `x`. After few steps, running averages lag.

    Dropout is off meanwhile, since it adds variance that is absent when the network predicts.
    """
    layers: list[Any] = [layer for layer in network.modules() if getattr(layer, "track_running_stats", False)]
    momenta = [layer.momentum for layer in layers]
    network.eval()
    for layer in layers:
        layer.train().reset_running_stats()
    with torch.no_grad():
        for count, rows in enumerate(batches(len(x), batch_size, rng, x.device.type)[:limit] if layers else (), 1):
            for layer in layers:
                layer.momentum = 1 / count
            network(x[rows])
    for layer, momentum in zip(layers, momenta, strict=True):
        layer.eval().momentum = momentum


def outputs(network: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    """`network(x)` with no gradients, in bounded memory."""
    size = max(1, CHUNK_VALUES * (1 if x.is_cpu else 8) // x[0].numel())
    with torch.no_grad():
        return torch.cat([network(chunk) for chunk in x.split(size)])


def weights(network: nn.Module) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, arrays: Mapping[str, np.ndarray]) -> None:
    """Take the network's own entries from `arrays`, which may hold others."""
    network.load_state_dict({name: torch.tensor(arrays[name]) for name in network.state_dict()})


def _best_epoch(losses: list[float]) -> int:
    return int(np.nanargmin(losses)) + 1 if np.isfinite(losses).any() else len(losses)


def _part(saved: Arrays, part: str) -> Arrays:
    return {name.partition("/")[2]: array for name, array in saved.items() if name.startswith(f"{part}/")}


def _moments(optimiser: torch.optim.Optimizer) -> Arrays:
    state = optimiser.state_dict()["state"]
    return {f"{index}/{key}": value.cpu().numpy() for index in state for key, value in state[index].items()}


def _load_moments(optimiser: torch.optim.Optimizer, arrays: Arrays) -> None:
    parameters = [parameter for group in optimiser.param_groups for parameter in group["params"]]
    state: dict[int, dict[str, Tensor]] = {}
    for name, array in arrays.items():
        index, key = name.split("/")
        value = torch.tensor(array)
        if value.ndim:  # A fused optimiser needs each moment in its weight's memory layout, which a file does not keep.
            value = torch.empty_like(parameters[int(index)]).copy_(value)
        state.setdefault(int(index), {})[key] = value
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
