"""The hooks. They only register: import heavy libraries inside the functions that use them."""

import typing
from collections.abc import Callable
from typing import Any, TypeVar

import pluggy

from rigbench.contracts.plugin import Plugin

hookspec = pluggy.HookspecMarker("rigbench")
hookimpl = pluggy.HookimplMarker("rigbench")

HOOKS = {
    "dataset": "register_datasets",
    "method": "register_methods",
    "protocol": "register_protocols",
    "features": "register_features",
    "study": "register_studies",
}


class Register(typing.Protocol):
    def __call__(
        self, name: str, cls: type[Plugin], /, *, summary: str = "", default: bool = True, **preset: Any
    ) -> None:
        """Make `name` stand for `cls` with the parameters `preset`.

        `summary` defaults to the first line of the class's docstring. A method or protocol with
        `default=False` runs only when it is named: set it for methods that are slow on a CPU.
        """


@hookspec
def register_datasets(register: Register) -> None: ...
@hookspec
def register_methods(register: Register) -> None: ...
@hookspec
def register_protocols(register: Register) -> None: ...
@hookspec
def register_features(register: Register) -> None: ...
@hookspec
def register_studies(register: Register) -> None: ...


P = TypeVar("P", bound=type[Plugin])


def register(name: str, **settings: Any) -> Callable[[P], P]:
    """A class decorator that is short for the hook of the class's kind. Repeat it for several presets."""
    if not isinstance(name, str):
        raise TypeError('Give the plugin a name, as in @rigbench.register("my-method").')

    def mark(cls: P) -> P:
        cls._registrations = (*registrations(cls), (name, settings))  # type: ignore[attr-defined]
        return cls

    return mark


def registrations(cls: type) -> tuple[tuple[str, dict[str, Any]], ...]:
    """The names and settings that `register` gave the class itself, and not its bases."""
    return tuple(vars(cls).get("_registrations", ()))
