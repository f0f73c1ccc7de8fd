"""A plugin's parameters, at any depth: giving them their types, reading them and setting them."""

import dataclasses
import typing
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.method import Method
from rigbench.contracts.plugin import Plugin, to_json
from rigbench.registry.spec import literal


class Builder(typing.Protocol):
    """Makes the plugin that a name stands for, as a `Registry` does."""

    def build(self, base: Any, value: Any) -> Any: ...


def typed(plugin_name: str, key: str, hint: Any, value: Any, builder: Builder) -> Any:
    """The value as the type `hint`."""
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    config = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    # Within a tuple, so that the settings are accepted whatever the type is.
    adapter: TypeAdapter[Any] = TypeAdapter(tuple[hint], config=config)
    is_none = isinstance(value, str) and value.lower() == "none"
    problems: list[str] = []
    for candidate in [*([None] if is_none else []), value, [value]]:  # One item may stand for a list of it.
        try:
            (result,) = adapter.validate_python((candidate,), context=builder)
        except ValidationError as error:
            problems += [problem["msg"] for problem in error.errors() if candidate is value]
        else:
            return result.expanduser() if isinstance(result, Path) else result
    raise InputError(f"{plugin_name}: {key}={value} is not valid. {'. Or: '.join(dict.fromkeys(problems))}.")


def declares(plugin: Plugin, name: str) -> bool:
    return name != "options" and name in {field.name for field in dataclasses.fields(plugin)}  # type: ignore[arg-type]


def inner_methods(plugin: Plugin) -> dict[str, Method | tuple[Method, ...]]:
    """The parameters that hold a method, or several, such as a wrapper's `learner`."""
    return {
        name: value
        for name, value in plugin.parameters().items()
        if declares(plugin, name) and isinstance(value[0] if isinstance(value, tuple) and value else value, Method)
    }


def assign(plugin: Plugin, name: str, value: Any, builder: Builder) -> None:
    """Set one of the plugin's own parameters. `check_values` must follow."""
    if declares(plugin, name):
        setattr(plugin, name, typed(plugin.name, name, typing.get_type_hints(type(plugin))[name], value, builder))
    elif "options" in vars(plugin):
        vars(plugin)["options"] = vars(plugin)["options"] | {name: literal(value)}
    else:
        raise unknown(f"parameter of {plugin.name}", name, plugin.parameters())


def check_values(plugin: Plugin) -> None:
    """Run the checks that the plugin makes when it is built."""
    getattr(plugin, "__post_init__", lambda: None)()


def flatten(value: Any, path: str) -> dict[str, Any]:
    """A plugin or a spec as JSON values by dotted path, such as `method.backbone.epochs`.

    A plugin gives its defaults too. The value of a plugin itself is its name.
    """
    if isinstance(value, Plugin):
        value = {**value.parameters(), **value.changed_parameters(), "name": value.name}
    if not (isinstance(value, Mapping) and isinstance(value.get("name"), str)):
        return {path: to_json(value)}
    values = {path: value["name"]}
    for key, item in value.items():
        if key != "name":
            values |= flatten(item, f"{path}.{key}")
    return values
