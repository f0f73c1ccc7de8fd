"""Plugins by kind and name."""

import copy
import dataclasses
import inspect
import os
import re
import reprlib
import sys
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import pluggy

from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.plugin import Plugin, Spec, as_list, published_path
from rigbench.defaults import FOLDER_DATASET
from rigbench.registry import discovery, hooks
from rigbench.registry.parameters import typed
from rigbench.registry.spec import NAME, format_key, literal, parse
from rigbench.tracebacks import one_line, plugin_traceback

P = TypeVar("P", bound=Plugin)
PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Entry:
    name: str
    cls: type[Plugin]
    preset: Mapping[str, Any]
    summary: str
    default: bool
    origin: str
    """The package or the file that registered it."""

    def hints(self) -> dict[str, Any]:
        """Each parameter's type."""
        try:
            return typing.get_type_hints(self.cls)
        except NameError as error:
            raise InputError(f"The types of {self.name}'s parameters must exist at run time, but {error}.") from None


class Registry:
    """The installed plugins, and those in `files`."""

    def __init__(self, files: PathLike | Iterable[PathLike] = ()) -> None:
        self.broken: dict[str, str] = {}
        """Why each module that could not be loaded failed."""
        self.files: dict[str, str] = {}
        """The file name behind each plugin file's module."""
        self.paths: dict[str, str] = {}
        """By file name, the path that a row's command gives for a plugin file."""
        self._entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in hooks.HOOKS}
        for origin, module in discovery.installed(self._record_failure):
            try:
                self._add(origin, module)
            except Exception as error:
                self._record_failure(module.__name__, error)
        paths = {Path(file).expanduser().resolve(): Path(file) for file in as_list(files)}
        for resolved, path in paths.items():
            try:
                module = discovery.from_file(path.expanduser())
                added = self._add(path.name, module)
            except InputError:
                raise
            except (Exception, SystemExit) as error:
                shown = error.with_traceback(None) if isinstance(error, SyntaxError) else error  # It has its own line.
                raise InputError(f"The plugin file {path} failed:\n{plugin_traceback(shown)}") from None
            if not added:
                raise InputError(f'{path} registers nothing. Put @rigbench.register("a-name") above its class.')
            self.files[module.__name__] = resolved.name
            self.paths[path.name] = published_path(path.expanduser())
        # A script or a notebook can name the classes that it has decorated.
        main = sys.modules["__main__"]
        if Path(getattr(main, "__file__", None) or "").resolve() not in paths:
            self._store(_decorated("this program", main))

    def entries(self, kind: str) -> list[Entry]:
        """Every plugin of a kind, by name. A name that is registered twice comes twice."""
        return [entry for _, entries in sorted(self._entries[kind].items()) for entry in entries]

    def called(self, name: str) -> list[Entry]:
        """The plugins of any kind that have this name."""
        matches = [entry for names in self._entries.values() for entry in names.get(name, ())]
        if not matches:
            raise self._unknown("plugin", name, [name for names in self._entries.values() for name in names])
        return matches

    def problems(self) -> list[str]:
        """The modules that failed to load, and the names that are registered twice."""
        duplicates = [entries for names in self._entries.values() for entries in names.values() if len(entries) > 1]
        return [*self._failures(), *map(_duplicate_message, duplicates)]

    def entry(self, kind: str, name: str) -> Entry:
        names = self._entries.get(kind, {})
        if name not in names:
            raise self._unknown(kind, name, names)
        if len(names[name]) > 1:
            raise InputError(_duplicate_message(names[name]))
        return names[name][0]

    def build(self, base: type[P], value: P | str | Spec | os.PathLike[str]) -> P:
        """The plugin of `base`'s kind that a text, a spec or, for a dataset, a bare path stands for."""
        if isinstance(value, base):
            _refuse_dataclass(type(value))
            return value
        if base.kind == "dataset":
            refuse_arrays(value)
        if base.kind == "dataset" and self.is_path(value):
            return typing.cast(P, self._recognise(Path(typing.cast(str, value)).expanduser()))
        spec = parse(value) if isinstance(value, str) else value
        if not isinstance(spec, Mapping) or not isinstance(spec.get("name"), str):
            expected = f"a {base.kind}'s name, or a rigbench.{base.__name__}"
            raise InputError(f"Expected {expected}, but got {reprlib.repr(value)}. `bench list` shows the names.")
        entry = self.entry(base.kind, spec["name"])
        if not issubclass(entry.cls, base):
            raise InputError(f"{entry.name} cannot be used here: expected a {base.__name__}.")
        changes = {key: item for key, item in spec.items() if key != "name"}
        return typing.cast(P, self._make(entry, self._convert(entry, changes)))

    def build_unlisted(self, name: str, cls: type[P], settings: Mapping[str, Any]) -> P:
        """The plugin that `name` would stand for, had the class been registered here with `settings`."""
        return typing.cast(P, self._make(_entry("this program", cls.kind, name, cls, **settings), {}))

    def _unknown(self, kind: str, name: str, choices: Iterable[str]) -> InputError:
        folders = [path.name for path in Path().iterdir() if path.is_dir()] if kind == "dataset" else []
        lines = [str(unknown(kind, name, set(choices)))]
        if nearest := get_close_matches(name, folders, n=1):
            lines.append(f"There is a folder ./{nearest[0]}, if you meant that.")
        elif not self.files:
            lines.append('A plugin in a file of your own needs --plugin FILE.py, or in Python plugins="FILE.py".')
        return InputError("\n".join([*lines, *self._failures()]))

    def _failures(self) -> list[str]:
        return [f"The plugin {module} failed to load: {reason}" for module, reason in self.broken.items()]

    def _make(self, entry: Entry, changes: Mapping[str, Any]) -> Plugin:
        fields = {field.name: field for field in dataclasses.fields(entry.cls)}  # type: ignore[arg-type]
        preset = self._convert(entry, entry.preset, trusted=True)
        values = preset | dict(changes)
        for name, field in fields.items():
            if name not in values and field.default is field.default_factory is dataclasses.MISSING:
                key = format_key(name)
                raise InputError(f"{entry.name} needs the parameter `{key}`, as in {entry.name}:{key}=...")
        base = next(cls for cls in entry.cls.__mro__ if "kind" in vars(cls))
        common = {field.name: field.default for field in dataclasses.fields(base)}  # Such as a method's `decision`.
        own = {key: value for key, value in values.items() if key not in common}
        if composed := entry.cls.compose(own, partial(self.build, base)):
            plugin = copy.copy(composed)
            vars(plugin).update({key: values.get(key, default) for key, default in common.items()})
            defaults = {name: field.default for name, field in fields.items()}
            plugin.named(entry.name, defaults | preset, values)
        else:
            plugin = entry.cls.from_parameters(values)
            plugin.named(entry.name, preset)
        return plugin

    def _convert(self, entry: Entry, values: Mapping[str, Any], trusted: bool = False) -> dict[str, Any]:
        """Convert values to their parameters' types. In a `trusted` preset, only plugin names are converted."""
        names = {field.name for field in dataclasses.fields(entry.cls)}  # type: ignore[arg-type]
        hints = entry.hints() if values else {}
        converted = {}
        for key, value in values.items():
            if key in names - {"options"}:
                unchanged = trusted and not _holds_plugin(hints[key])
                converted[key] = value if unchanged else typed(entry.name, key, hints[key], value, self)
            elif "options" in names:
                converted[key] = literal(value)
            elif key in vars(entry.cls) and not callable(vars(entry.cls)[key]):
                example = f"{key}: {type(vars(entry.cls)[key]).__name__} = ..."
                raise InputError(f"`{key}` is not a parameter of {entry.name} until it has a type, as in `{example}`.")
            else:
                raise unknown(f"parameter of {entry.name}", format_key(key), map(format_key, names))
        return converted

    def is_path(self, value: object) -> bool:
        """Whether a dataset is given as a bare path."""
        if not isinstance(value, str):
            return isinstance(value, os.PathLike)
        if re.match(r"[A-Za-z]:[\\/]", value):  # A Windows drive, and not a name with parameters.
            return True
        name = value.partition(":")[0]
        if name in self._entries["dataset"]:
            # A folder that is named after its dataset is meant, unless the dataset takes no path.
            return os.path.isdir(value) and "path" in self.entry("dataset", name).hints()
        return os.path.exists(os.path.expanduser(value)) or any(mark in name for mark in "/\\.")

    def confidences(self, path: Path) -> list[int]:
        """For each dataset in `entries`, how sure it is that it can read a bare path."""
        return [typing.cast(type[Dataset], entry.cls).recognise(path) for entry in self.entries("dataset")]

    def _recognise(self, path: Path) -> Plugin:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give a folder, a runs.csv, a zip, or a name from `bench list`.")
        entries, confidence = self.entries("dataset"), self.confidences(path)
        if not any(confidence):  # Its listing tells what the folder lacks, and which parameter may help.
            return self._make(self.entry("dataset", FOLDER_DATASET), {"path": path})
        return self._make(entries[confidence.index(max(confidence))], {"path": path})

    def _add(self, origin: str, module: ModuleType) -> int:
        entries = _decorated(origin, module)

        def register(kind: str, /, *plugin: Any, **settings: Any) -> None:
            entries.append(_entry(origin, kind, *plugin, **settings))

        manager = pluggy.PluginManager("rigbench")
        manager.add_hookspecs(hooks)
        manager.register(module)
        manager.check_pending()
        for kind, hook in hooks.HOOKS.items():
            getattr(manager.hook, hook)(register=partial(register, kind))
        self._store(entries)
        return len(entries)

    def _store(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            self._entries[entry.cls.kind].setdefault(entry.name, []).append(entry)

    def _record_failure(self, module: str, error: BaseException) -> None:
        self.broken[module] = one_line(error)


def refuse_arrays(datasets: object) -> None:
    """Raise `InputError` for data that are given in place of a dataset, or of a list of datasets."""
    if _holds_arrays(datasets):
        raise InputError(
            "Arrays are not a dataset until the recording that each row comes from is known. Give "
            "rigbench.from_arrays(x, y, run=..., sample_rate=...), with x as (rows, channels, samples)."
        )


def _holds_arrays(value: object) -> bool:
    if isinstance(value, str | os.PathLike | Plugin) or (isinstance(value, Mapping) and "name" in value):
        return False
    if isinstance(value, Mapping | list | tuple):
        return any(map(_holds_arrays, value.values() if isinstance(value, Mapping) else value))
    if getattr(getattr(value, "dtype", None), "kind", "") in ("U", "O") and getattr(value, "ndim", 0) == 1:
        return _holds_arrays(list(typing.cast(Iterable[object], value)))  # It may be a column of names or paths.
    return isinstance(value, int | float) or any(hasattr(value, name) for name in ("shape", "tensors", "batch_size"))


def _entry(
    origin: str, kind: str, name: str, cls: type[Plugin], /, *, summary: str = "", default: bool = True, **preset: Any
) -> Entry:
    if getattr(cls, "kind", None) != kind or kind not in hooks.HOOKS:
        bases = kind.capitalize() if kind in hooks.HOOKS else "Method, Dataset, Protocol or Features"
        raise InputError(f"{name!r} in {origin} must subclass rigbench.{bases}.")
    if name == "all" or not re.fullmatch(NAME, name):
        raise InputError(f"{name!r} cannot be a plugin's name. Use letters, digits and hyphens, and not `all`.")
    _refuse_dataclass(cls)
    own_doc = vars(cls).get("__doc__") or ""  # A dataclass with no docstring gets its signature as one.
    described = "" if own_doc.startswith(f"{cls.__name__}(") else inspect.cleandoc(own_doc).partition("\n")[0]
    return Entry(name, cls, preset, summary or described, default, origin)


def _refuse_dataclass(cls: type) -> None:
    """A second `@dataclass` makes plugins compare by value, and the runner tells them apart by identity."""
    if cls.__eq__ is not object.__eq__:
        raise InputError(f"{cls.__name__} is a dataclass already. Remove @dataclass, or its own __eq__.")


def _decorated(origin: str, module: ModuleType) -> list[Entry]:
    classes = dict.fromkeys(cls for cls in list(vars(module).values()) if isinstance(cls, type))
    return [
        _entry(origin, getattr(cls, "kind", ""), name, cls, **settings)
        for cls in classes
        for name, settings in hooks.registrations(cls)
        if _is_defined_in(cls, module)
    ]


def _duplicate_message(entries: Sequence[Entry]) -> str:
    first, second, *_ = entries
    return (
        f"The {first.cls.kind} name {first.name!r} is registered by both {first.origin} and {second.origin}. "
        "Rename one, or uninstall it."
    )


def _is_defined_in(cls: type, module: ModuleType) -> bool:
    """Whether the module, or one inside it, defines the class and does not merely import it."""
    return f"{cls.__module__}.".startswith(f"{module.__name__}.")


def _holds_plugin(hint: Any) -> bool:
    return (isinstance(hint, type) and issubclass(hint, Plugin)) or any(map(_holds_plugin, typing.get_args(hint)))
