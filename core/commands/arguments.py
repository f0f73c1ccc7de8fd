"""Reading the arguments that several Python calls share."""

from collections.abc import Iterable, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

from rigbench.contracts.errors import InputError
from rigbench.contracts.method import Method
from rigbench.contracts.plugin import Plugin, as_list
from rigbench.contracts.protocol import MAX_TASKS
from rigbench.registry.registry import Registry


def choose_methods(registry: Registry, names: Sequence[Any]) -> list[Method]:
    def wrapped(item: Any) -> Any:
        if isinstance(item, str | dict | Plugin):
            return item
        from rigbench.registry.estimators import as_method

        return as_method(item)

    return choose_plugins(registry, Method, [wrapped(item) for item in names])


def choose_plugins(registry: Registry, base: Any, names: Sequence[Any]) -> list[Any]:
    """The named plugins. No name selects the default ones, and `all` every one that needs no parameter."""
    selected = [registry.build(base, item) for item in names if item != "all"]
    if names and len(selected) == len(names):
        return selected
    for name in [entry.name for entry in registry.entries(base.kind) if names or entry.default]:
        origin = registry.entry(base.kind, name).origin  # A name that is registered twice stops here.
        try:
            selected.append(registry.build(base, name))
        except InputError:
            if origin in registry.files.values():
                raise
    return selected


def seed_tuple(seeds: Iterable[int] | None) -> tuple[int, ...] | None:
    """None stands for the default seeds. An endless iterable is cut just past the limit, where `Job` refuses it."""
    given = () if seeds is None else islice(seeds, MAX_TASKS + 1)
    return tuple(int(seed) if isinstance(seed, Integral) else seed for seed in given) or None


def channel_names(channels: str | Iterable[str] | None) -> tuple[str, ...] | None:
    """From a list, or from text with commas. None stands for the dataset's default channels."""
    return tuple(channels.split(",") if isinstance(channels, str) else as_list(channels)) or None
