"""What all plugins have in common: a name and typed parameters."""

import dataclasses
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, dataclass_transform

from rigbench.contracts.document import Table

Spec = dict[str, Any]
"""A name with parameters, as a suite file writes it: `{"name": "xgboost", "max_depth": 4}`."""
Build = Callable[[Any], "Plugin"]
"""Makes the plugin that a name or a spec stands for."""


@dataclass_transform(kw_only_default=True, eq_default=False)
class Plugin:
    """Every subclass is a dataclass, and its annotated attributes are its parameters.

    A parameter may be another plugin, or a tuple of them. A parameter named `options`, a dict,
    receives the keys that the class does not declare. Check values in `__post_init__`, and raise
    `InputError` there. A parameter that users write as `name=` is declared as `name_`.
    """

    kind: ClassVar[str] = "plugin"

    def __init_subclass__(cls) -> None:
        if "__init__" in vars(cls):
            raise TypeError(
                f"{cls.__name__} defines __init__. Declare parameters as annotated attributes "
                "(`depth: int = 3`), so that they become part of each result's identity."
            )
        dataclasses.dataclass(kw_only=True, eq=False)(cls)

    @classmethod
    def from_parameters(cls, values: Mapping[str, Any]) -> Self:
        """The keys that the class does not declare go into `options`."""
        fields = {field.name for field in dataclasses.fields(cls)}  # type: ignore[arg-type]
        declared = {key: value for key, value in values.items() if key in fields}
        if "options" in fields:
            declared["options"] = {key: value for key, value in values.items() if key not in fields}
        return cls(**declared)

    @classmethod
    def compose(cls, parameters: dict[str, Any], build: Build) -> "Plugin | None":
        """The plugin to build instead, if these parameters are shorthand for a combination of other plugins."""
        return None

    @classmethod
    def listing_tables(cls) -> tuple[Table, ...]:
        """What `bench list NAME` shows below the parameters, such as the values that one of them takes."""
        return ()

    @property
    def is_composed(self) -> bool:
        return "_given" in vars(self)

    @property
    def name(self) -> str:
        """The name that it was built under, or else its class's name in kebab case."""
        from_class = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", type(self).__name__).lower()
        return str(vars(self).get("_name", from_class))

    def named(self, name: str, preset: Mapping[str, Any], values: Mapping[str, Any] | None = None) -> None:
        """Record that `name` alone stands for the parameters `preset`. A composed plugin is shown with `values`."""
        vars(self).update(_name=name, _preset=dict(preset))
        if values is not None:
            vars(self)["_given"] = dict(values)

    def parameters(self) -> dict[str, Any]:
        """Every parameter's value, with the keys of `options` merged in."""
        values = {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}  # type: ignore[arg-type]
        options = values.pop("options", {})
        return values | dict(options)

    def changed_parameters(self) -> dict[str, Any]:
        """The parameters that differ from the defaults and presets of its name."""
        fields = () if self.is_composed else dataclasses.fields(self)  # type: ignore[arg-type]
        defaults = {field.name: field.default for field in fields} | vars(self).get("_preset", {})
        values = sorted(vars(self).get("_given", self.parameters()).items(), key=lambda p: (p[0] != "name_", p[0]))
        return {key: value for key, value in values if key not in defaults or to_json(value) != to_json(defaults[key])}

    def spec(self) -> Spec:
        """Its name and changed parameters, as JSON."""
        return {"name": self.name, **to_json(self.changed_parameters())}

    def modules(self) -> tuple[str, ...]:
        """Modules that it uses without an import statement, for the cache key."""
        return ()

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.with_info_plain_validator_function(
            lambda value, info: info.context.build(cls, value)  # type: ignore[union-attr]
        )


def as_list(value: Any) -> list[Any]:
    """An argument that takes none, one or many items, as a list. A text, a spec or a model is one item."""
    is_model = hasattr(value, "fit") or hasattr(value, "forward")  # Ensembles and nn.Sequential are iterable.
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_model:
        return list(value)
    return [] if value is None else [value]


def plugins_within(value: Any) -> Iterator[Plugin]:
    """The plugins in a value, and those among their parameters, at any depth."""
    if isinstance(value, Plugin):
        yield value
        value = value.parameters()
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from plugins_within(item)


def published_path(path: str | Path) -> str:
    """From the working folder, so that a command runs there. An absolute path outside it keeps only its last part."""
    path, folder = Path(path), Path.cwd()
    if not path.anchor:
        return path.as_posix()
    # From a folder above the home folder, the path could hold the user's name.
    is_private = folder in Path(os.path.expanduser("~")).parents or not path.is_relative_to(folder)
    return path.name if is_private else path.relative_to(folder).as_posix()


def to_json(value: Any) -> Any:
    """A parameter as JSON that is safe to publish."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Plugin():
            return value.spec()
        case Path():
            return published_path(value)
        case Mapping():
            return {str(key): to_json(item) for key, item in value.items()}
        case list() | tuple():
            return [to_json(item) for item in value]
    return " ".join(re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value)).split())
