"""From the named arrays of a MAT, HDF5 or NumPy file to columns."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.names import is_index, is_time, key, kind, words
from rigbench.io.options import ReadOptions
from rigbench.io.rates import Rate, from_setting
from rigbench.io.table import Column, FileTable, check_size

_NAMES = re.compile(r"(channel |column )?names|channels|columns")


@dataclass(frozen=True)
class MatlabObject:
    """Stands for a variable such as a table or a date, whose content MATLAB keeps in an undocumented form."""

    kind: str


def from_variables(file: File, variables: Mapping[str, np.ndarray], options: ReadOptions) -> FileTable:
    """The arrays that `options` name are the channels, or else the longest. `variables` has dotted paths for keys."""
    rates, variables = _rates(variables), _in_group(file, variables, options)
    objects = [f"{path} ({a.item().kind})" for path, a in variables.items() if isinstance(a.flat[0], MatlabObject)]
    arrays = {path: np.squeeze(a) for path, a in variables.items() if a.dtype.kind in "biufcmM" and a.size > 1}
    if not arrays and objects:
        raise InputError(
            f"{file} holds its data in a MATLAB object, which cannot be read: {abbreviate(objects)}. In MATLAB, save "
            "plain vectors, or write a table with writetable or writetimetable."
        )
    if not arrays:
        raise InputError(f"{file} holds no array of numbers. Save each channel as a plain vector, or all as a matrix.")
    paths, others = _paths_to_read(file, arrays, variables, options)
    check_size(file, 1, sum(arrays[path].size for path in paths))
    names = _short_names(paths, variables)
    signals = [path for path in paths if not (is_time(names[path]) or is_index(names[path]) or names[path] == "t")]
    columns: list[Column] = []
    named = True
    for path in paths:
        rows, name = _rows(file, path, arrays[path], options), names[path]
        row_names: list[str | None] = [f"{name}_{n + 1}" if len(rows) > 1 else name for n in range(len(rows))]
        if arrays[path].ndim > 1 and (listed := _listed_names(variables, len(rows))):
            row_names = [*listed]
        elif signals == [path]:
            # A single variable is usually named after its recording, not its sensor.
            is_sensor = len(rows) == 1 and kind(name) != "other" and not re.search(r"\d", name)
            row_names, named = [name if is_sensor else None] * len(rows), False
        columns += [Column(name, row, variable=path) for name, row in zip(row_names, rows, strict=True)]
    left_out = (f"arrays of another length than the signal are left out: {abbreviate(others)}",) if others else ()
    remarks: tuple[str, ...] = (f"MATLAB objects are left out: {abbreviate(objects)}",) if objects else ()
    remarks, unused = (remarks, left_out) if options.columns else (remarks + left_out, ())
    return FileTable(columns, _rates(variables) or rates, remarks=remarks, unused=unused, named=named)


def _in_group(file: File, variables: Mapping[str, np.ndarray], options: ReadOptions) -> dict[str, np.ndarray]:
    """The variables that are not empty, and are in the struct or HDF5 group that `options` name."""
    prefix = ""
    if options.group is not None:
        parents = {path[:at] for path in variables for at, mark in enumerate(path) if mark == "."}
        groups = {parent.replace(".", "/") if "/" in options.group else parent: parent for parent in sorted(parents)}
        prefix = groups[options.choose_group(file, "group", {name: name for name in groups})] + "."
    return {path: array for path, array in variables.items() if path.startswith(prefix) and array.size}


def _paths_to_read(
    file: File, arrays: Mapping[str, np.ndarray], variables: Mapping[str, np.ndarray], options: ReadOptions
) -> tuple[list[str], list[str]]:
    """The arrays of the signal's length, and the others."""
    lengths = {path: len(a) if options.rows == "windows" else max(a.shape) for path, a in arrays.items()}
    names, wanted = _short_names(list(arrays), variables), set(map(key, options.columns))
    chosen = [path for path in arrays if wanted & {key(path), key(names[path]), key(path.rpartition(".")[2])}]
    by_size = (lambda path: arrays[path].size) if options.rows == "windows" else lengths.__getitem__
    longest = max(chosen or arrays, key=by_size)
    samples = lengths[longest]
    paths = [path for path in arrays if lengths[path] == samples or path in chosen]
    others = [path for path in arrays if path not in paths]
    if not chosen and (close := [path for path in others if 2 * by_size(path) > by_size(longest)]):
        cause = f"{file}: {longest} has {samples} samples, but {close[0]} has {lengths[close[0]]}."
        choices = {f"{lengths[p]} samples": [q for q in arrays if lengths[q] == lengths[p]] for p in [longest, *close]}
        raise InputError(options.ask(cause, "columns", choices))
    return paths, others


def _rows(file: File, path: str, array: np.ndarray, options: ReadOptions) -> np.ndarray:
    """(columns, rows) of the table. Unless its rows are windows, time runs along the longer side."""
    cause = f"{file}: {path} has the shape {array.shape}, which does not tell samples from channels."
    if array.ndim > 2:
        raise InputError(f"{cause} Save one recording per file, as samples by channels.")
    if array.ndim == 1:
        return array[None]
    if array.shape[0] == array.shape[1] and options.rows is None:
        raise InputError(options.ask(cause, "rows", {"a window per row": "windows", "a sample per row": "samples"}))
    rows = array.T if options.rows == "windows" or array.shape[0] >= array.shape[1] else array
    check_size(file, len(rows))
    return rows


def _short_names(paths: list[str], variables: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Each path's last part, or the `name` beside it, or the whole path if nothing shorter is unique."""
    texts = {path.casefold(): str(a.flat[0]) for path, a in variables.items() if a.dtype.kind == "U" and a.size == 1}
    leaves = {path: path.rpartition(".")[2] for path in paths}
    counts = Counter(leaves.values())
    names = {
        path: leaf if counts[leaf] == 1 else texts.get(f"{path.rpartition('.')[0]}.name".casefold(), path)
        for path, leaf in leaves.items()
    }
    # Recorders number their variables after the file, as in X097_DE_time.
    bare = {path: re.sub(r"^X\d+_(?=.)", "", name) for path, name in names.items()}
    return bare if len(set(bare.values())) == len(bare) else names


def _listed_names(variables: Mapping[str, np.ndarray], count: int) -> list[str] | None:
    for path, array in variables.items():
        if array.dtype.kind == "U" and array.size == count and _NAMES.fullmatch(words(path.rpartition(".")[2])):
            return [str(name).strip() for name in array.flat]
    return None


def _rates(variables: Mapping[str, np.ndarray]) -> tuple[Rate, ...]:
    scalars = {path: float(a.item()) for path, a in variables.items() if a.size == 1 and a.dtype.kind in "iuf"}
    rates = (from_setting(path.rpartition(".")[2], x, "", f"the variable {path!r}") for path, x in scalars.items())
    return tuple(filter(None, rates))
