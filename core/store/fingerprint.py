"""Hashes of the code and parameters that a plugin's results depend on."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import xxhash

from rigbench.contracts.files import files_in
from rigbench.contracts.plugin import Plugin, plugins_within
from rigbench.registry.discovery import FILE_PREFIX
from rigbench.store.cache import slot
from rigbench.store.digest import digest
from rigbench.store.libraries import installed_versions

_first_seen: dict[Path, str] = {}


@dataclass(frozen=True)
class Code:
    """The first-party modules that some code reaches, and the libraries that they use."""

    sources: dict[str, str]
    libraries: dict[str, str]

    @cached_property
    def digest(self) -> str:
        return digest(self.sources, self.libraries)


class Unreadable(Exception):
    """Something that results depend on cannot be hashed, so they are not cached."""


class Fingerprints:
    """Reads each source file once, so make a new one for each call."""

    def __init__(self) -> None:
        self.versions = installed_versions()
        self._locate = cache(_locate)
        self._read = cache(self._read_module)
        self._reach = cache(self._reach_from)
        self._imports = slot("libraries", "imports")
        self._known: dict[str, list[str]] = dict((self._imports.read() or ({}, {}))[1])

    def key(self, plugin: Plugin, without: Iterable[str] = (), paths: bool = True) -> str | None:
        """A hash of its code and of every parameter but `without`. With `paths`, of the files that they name too."""
        code = self.code(plugin)
        parameters = {name: value for name, value in plugin.parameters().items() if name not in without}
        try:
            return digest(code.digest, type(plugin).__qualname__, _exact(parameters, paths)) if code else None
        except Unreadable:
            return None

    def code(self, plugin: Plugin) -> Code | None:
        plugins = list(plugins_within(plugin))
        classes = {cls for item in plugins for cls in type(item).__mro__[:-1]}
        if any(cls.__module__ == "__main__" or "<locals>" in cls.__qualname__ for cls in classes):
            return None  # What such a class closes over is in no file.
        own = {type(item).__module__ for item in plugins}
        named = {name for item in plugins for name in item.modules()}
        try:
            return self._reach(frozenset(own), frozenset(named))
        except Unreadable:
            return None

    def modules(self, *names: str) -> Code | None:
        try:
            return self._reach(frozenset(names), frozenset())
        except Unreadable:
            return None

    def source(self, module: str) -> str | None:
        """The hash that `Code.sources` would hold for one module."""
        try:
            return self._read(module, path)[0] if (path := self._locate(module)) else None
        except Unreadable:
            return None

    def _reach_from(self, own: frozenset[str], named: frozenset[str]) -> Code:
        if "__main__" in named or any(self._locate(name) is None for name in own):
            raise Unreadable
        first_party = {"rigbench"} | {name.partition(".")[0] for name in own}
        code, waiting, seen, known = Code({}, {}), [*own, *named], {"rigbench"}, len(self._known)
        while waiting:
            name = waiting.pop()
            top = name.partition(".")[0]
            if name in seen or top in sys.stdlib_module_names or not top:
                continue
            seen.add(name)
            if top not in first_party and self._is_library(top):
                code.libraries[top] = self.versions[top]
            elif path := self._locate(name):
                code.sources[name], imported = self._read(name, path)
                waiting += [*imported, name.rpartition(".")[0]]
        if len(self._known) > known:
            self._imports.save({}, dict(list(self._known.items())[-1000:]))
        return code

    def _is_library(self, top: str) -> bool:
        """An editable install, or a local file that hides a library, is read like first-party code."""
        path = self._locate(top)
        return top in self.versions and (path is None or bool({"site-packages", "dist-packages"} & set(path.parts)))

    def _read_module(self, name: str, path: Path) -> tuple[str, list[str]]:
        try:
            source = path.read_bytes()
        except OSError:
            raise Unreadable from None
        content = xxhash.xxh3_128_hexdigest(source.replace(b"\r\n", b"\n"))
        loaded = name in sys.modules and not name.startswith(FILE_PREFIX)
        if loaded and _first_seen.setdefault(path, content) != content:
            raise Unreadable  # Edited since this process loaded it: the file is not what runs here.
        if path.suffix != ".py":
            return content, []
        package = name if path.name == "__init__.py" else name.rpartition(".")[0]
        if (memo := f"{package}:{content}") not in self._known:
            try:
                self._known[memo] = sorted(set(_imported(ast.parse(source), package)))
            except (SyntaxError, ImportError):
                raise Unreadable from None
        return content, self._known[memo]


def _imported(tree: ast.AST, package: str) -> Iterator[str]:
    """Every module that a file may import, at any depth. Some of the names are not modules."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                parent = resolve_name("." * level + (module or ""), package)
                yield from (parent, *(f"{parent}.{alias.name}" for alias in names))
            case ast.Call(
                func=ast.Name(id="import_module" | "find_spec" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(value=str(name)), *_],
            ):
                yield resolve_name(name, package)


def _locate(name: str) -> Path | None:
    """A module's file, found without importing its parents."""
    if file := getattr(sys.modules.get(name), "__file__", None):
        return Path(file)
    parts = name.split(".")
    loaded = max((n for n in range(1, len(parts)) if ".".join(parts[:n]) in sys.modules), default=1)
    root = ".".join(parts[:loaded])
    if root in sys.modules:
        origin, folders = None, getattr(sys.modules[root], "__path__", ())
    else:
        spec = find_spec(root)
        origin, folders = spec and spec.origin, (spec and spec.submodule_search_locations) or ()
    if len(parts) == 1:
        return Path(origin) if origin else None
    stems = [Path(folder, *parts[loaded:]) for folder in folders]
    files = (file for stem in stems for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")))
    return next(filter(Path.is_file, files), None)


def _exact(value: Any, paths: bool) -> Any:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Plugin():
            return [type(value).__qualname__, _exact(value.parameters(), paths)]
        case Path():
            files = files_in(value) if paths and value.exists() else []
            return [(file.name, xxhash.xxh3_128_hexdigest(file.read())) for file in files]
        case Mapping():
            return {str(key): _exact(item, paths) for key, item in value.items()}
        case list() | tuple():
            return [_exact(item, paths) for item in value]
    if getattr(getattr(value, "__dataclass_params__", None), "frozen", False) and not isinstance(value, type):
        return [type(value).__qualname__, _exact(vars(value), paths)]
    raise Unreadable
