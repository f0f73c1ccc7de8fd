"""Rows' headers and scores in the disk cache, so that a page opens only the result files that are new."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property, wraps
from itertools import pairwise
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.errors import InputError
from rigbench.contracts.row import Predictions, Row
from rigbench.hashing import digest
from rigbench.store.cache import Slot, slot
from rigbench.store.fingerprint import Code, Fingerprints
from rigbench.store.results import read_rows
from rigbench.store.schema import decode_catalogue, decode_header, encode

P = ParamSpec("P")
T = TypeVar("T")
Prepare = Callable[[Row], Row | InputError]
Contents = Sequence[Row | InputError]
_CODE = ("rigbench.leaderboard.board", "rigbench.leaderboard.submissions")
"""With what they import, these hold every `Prepare`. A `cached_score` in any other module is not cached."""
_BATCH = 16
_PREDICTION_FIELDS = {item.name for item in fields(Predictions)}


class FileChanged(InputError):
    """A result file was replaced after its scores were taken from the cache."""


def cached_score(compute: Callable[Concatenate[Row, P], T]) -> Callable[Concatenate[Row, P], T]:
    """For a function of one row and plain arguments. It returns JSON's types, tuples, arrays or dataclasses of these.

    A function without this decorator is still right. It opens the row's file when it reads the predictions.
    """

    @wraps(compute)
    def cached(row: Row, /, *args: P.args, **kwargs: P.kwargs) -> T:
        stored = row.predictions
        if not (isinstance(stored, _LazyPredictions) and stored.has_key_for(row, compute.__module__)):
            return compute(row, *args, **kwargs)
        if row not in _by_row:  # A row that was renamed has other values, as a record holds its names.
            _by_row[row] = stored.scores.setdefault(digest(row.header, row.cached), {}), {}
        (texts, values), key = _by_row[row], f"{compute.__module__}.{compute.__name__}{args}{kwargs}"
        if key not in texts:
            values[key] = compute(row, *args, **kwargs)
            texts[key], stored.file.folder.changed = json.dumps(_tagged(values[key])), True
        elif key not in values:
            values[key] = json.loads(texts[key], object_hook=_untagged)
        return copy(values[key]) if isinstance(values[key], dict) else values[key]

    return cached


_by_row: WeakKeyDictionary[Row, tuple[dict[str, str], dict[str, Any]]] = WeakKeyDictionary()


class ScoreCache:
    """Opens result files. On exit, it keeps what each `cached_score` gave for their rows."""

    def __init__(self, prepare: Prepare, purpose: str) -> None:
        """`prepare` gets each row that is read from a file. `purpose` must differ wherever it does."""
        self._prepare, self._purpose = prepare, purpose
        self._code = Fingerprints().modules(*_CODE)
        self._folders: dict[Path, _Folder] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for folder in self._folders.values():
            folder.save()

    def open(self, paths: Sequence[Path]) -> Iterator[Contents]:
        """Each file's rows, with an error in place of a row, or of them all, that cannot be used."""
        files = [_File(path, path.absolute(), self._folder(path), self._prepare, file_stamp(path)) for path in paths]
        cached = [file.folder.rows(file) for file in files]
        contents = _read_ahead([file.name for file, rows in zip(files, cached, strict=True) if rows is None])
        for file, rows in zip(files, cached, strict=True):
            yield file.folder.add(file, next(contents)) if rows is None else rows

    def _folder(self, file: Path) -> "_Folder":
        if (path := file.absolute().parent) not in self._folders:
            entry = slot("scores", digest(str(path), self._purpose) if self._code else None)
            self._folders[path] = _Folder(path, entry, self._code or Code({}, {}))
        return self._folders[path]


@dataclass
class _File:
    name: Path
    """As the user gave it."""
    path: Path
    folder: "_Folder"
    prepare: Prepare
    stamp: list[int]

    @cached_property
    def rows(self) -> Contents:
        contents = _read(self.path)
        if file_stamp(self.path) != self.stamp:
            raise FileChanged(f"{self.name} was changed or removed while it was in use. Run the command again.")
        return self.prepared(contents)

    def prepared(self, contents: Contents) -> Contents:
        return [self.prepare(row) if isinstance(row, Row) else row for row in contents]


class _LazyPredictions(Predictions):
    """Its fields are read from the file when one is first used. A copy by `replace` has no cached scores."""

    file: _File
    number: int
    catalogue: Catalogue
    scores: dict[str, dict[str, str]]

    def __new__(cls, **values: Any) -> Any:
        return Predictions(**values) if values else super().__new__(cls)

    def has_key_for(self, row: Row, module: str) -> bool:
        """Whether the cache's key covers this row's catalogue, and the code of a score in `module`."""
        return row.catalogue is self.catalogue and module in self.file.folder.code.sources

    def __getattr__(self, name: str) -> Any:
        if name not in _PREDICTION_FIELDS:
            raise AttributeError(name)
        if isinstance(row := self.file.rows[self.number], InputError):
            raise row
        return getattr(row.predictions, name)


@dataclass
class _Folder:
    """One cache entry, for the files of one folder."""

    path: Path
    entry: Slot
    code: Code
    changed: bool = False
    _catalogue_ids: dict[int, tuple[Catalogue, str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        code, files, catalogues = (self.entry.read() or ({}, (None, {}, {})))[1]
        self._files: dict[str, Any] = files if code == self.code.digest else {}
        self._catalogues: dict[str, str] = catalogues
        self._decoded: dict[str, Catalogue] = {}

    def rows(self, file: _File) -> list[Row] | None:
        """None if the cache does not have this version of the file."""
        stamp, records = self._files.get(file.path.name, (None, ()))
        if stamp != file.stamp:
            return None
        for _, id, _ in records:
            if id not in self._decoded:
                self._decoded[id] = decode_catalogue(self._catalogues[id].encode())
        rows = [Row(decode_header(header.encode()), self._decoded[id]) for header, id, _ in records]
        return self._lazy(file, rows)

    def add(self, file: _File, contents: Contents) -> Contents:
        file.rows = file.prepared(contents)
        rows = [row for row in file.rows if isinstance(row, Row)]
        if len(rows) < len(contents):
            return file.rows
        records: list[Any] = [(encode(row.header).decode(), self._catalogue_id(row.catalogue), {}) for row in rows]
        self._files[file.path.name], self.changed = (file.stamp, records), True
        return self._lazy(file, rows)

    def save(self) -> None:
        if self.changed:
            files = {name: file for name, file in self._files.items() if (self.path / name).exists()}
            used = {id: self._catalogues[id] for _, records in files.values() for _, id, _ in records}
            self.entry.save({}, (self.code.digest, files, used))

    def _lazy(self, file: _File, rows: Sequence[Row]) -> list[Row]:
        lazy = []
        for number, (row, (*_, scores)) in enumerate(zip(rows, self._files[file.path.name][1], strict=True)):
            predictions = object.__new__(_LazyPredictions)
            vars(predictions).update(file=file, number=number, catalogue=row.catalogue, scores=scores)
            lazy.append(replace(row, predictions=predictions) if row.header.status == "ok" else row)
        return lazy

    def _catalogue_id(self, catalogue: Catalogue) -> str:
        if id(catalogue) not in self._catalogue_ids:
            text = encode(catalogue).decode()
            self._catalogue_ids[id(catalogue)] = catalogue, digest(text)
            self._catalogues[digest(text)] = text
        return self._catalogue_ids[id(catalogue)][1]


def file_stamp(path: Path) -> list[int]:
    """It changes whenever the file does, even if its modification time is put back."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def _read(path: Path) -> Contents:
    try:
        return read_rows(path)
    except InputError as error:
        return [error]


def _read_ahead(paths: Sequence[Path]) -> Iterator[Contents]:
    """Files are read in another thread, one batch ahead of the caller."""
    with ThreadPoolExecutor(1) as reader:
        starts = range(0, len(paths) + _BATCH, _BATCH)
        batches = (reader.submit(list, map(_read, paths[start : start + _BATCH])) for start in starts)
        for current, _ in pairwise(batches):
            yield from current.result()


def _tagged(value: Any) -> Any:
    """The value in JSON's types. Every JSON object stands for a value that is built from its `items`."""
    if isinstance(value, np.ndarray):
        return {"array": value.dtype.str, "items": value.tolist()}
    if is_dataclass(value):
        return {"class": [type(value).__module__, type(value).__name__], "items": _tagged(vars(value))}
    if isinstance(value, dict):
        return {"dict": list(value), "items": _tagged(list(value.values()))}
    if isinstance(value, tuple):
        return {"items": _tagged(list(value))}
    if isinstance(value, list):
        return [item if isinstance(item, str | float | int | None) else _tagged(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _untagged(record: dict[str, Any]) -> Any:
    match record:
        case {"array": dtype, "items": items}:
            return np.array(items, dtype)
        case {"class": [module, name], "items": values} if is_dataclass(cls := getattr(sys.modules[module], name)):
            return cls(**values)  # type: ignore[operator]
        case {"dict": keys, "items": items}:
            return dict(zip(keys, items, strict=True))
    return tuple(record["items"])
