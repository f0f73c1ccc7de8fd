"""`rigbench.fit`."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

from rigbench.commands.arguments import channel_names, choose_methods
from rigbench.commands.fit.model import Model
from rigbench.contracts.errors import InputError
from rigbench.contracts.job import Job
from rigbench.contracts.method import Budget
from rigbench.contracts.protocol import Protocol
from rigbench.registry.registry import PathLike, Registry, refuse_arrays
from rigbench.runner.runner import Execution, Runner


def fit(
    dataset: Any,
    method: Any,
    *,
    plugins: PathLike | Iterable[PathLike] = (),
    channels: str | Sequence[str] | None = None,
    window: int | None = None,
    windows: int | Literal["all"] | None = None,
    seed: int = 42,
    budget: Budget = "full",
    device: str = "auto",
) -> Model:
    """Fit one method on every run of a dataset. Both are given as for `rigbench.run`, which tells how well it works."""
    refuse_arrays(dataset)
    registry = Registry(plugins)
    if method is None or method == "all" or isinstance(method, list | tuple):
        raise InputError("Name one method to fit. rigbench.diagnose chooses among several.")
    (chosen,) = choose_methods(registry, [method])
    names = channel_names(channels)
    job = Job(dataset, Protocol(), chosen, names, window, windows, seeds=(seed,), budget=budget)
    return Model(Runner(registry, Execution(device=device)), job)
