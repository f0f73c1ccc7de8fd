"""The dataset whose labels are in a column, beside the samples."""

import re
import threading
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import rigbench
from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.channels import to_recording
from rigbench.io.dataset import FileDataset
from rigbench.io.files import TEXTS, WORKBOOKS, is_recording, read_table, suffix
from rigbench.io.folders import files_in
from rigbench.io.manifest import find_manifest, is_manifest, relative_name, title
from rigbench.io.names import SPELL_ALIKE, two_spellings
from rigbench.io.options import ReadOptions, find_columns
from rigbench.io.sheet import clean
from rigbench.io.table import Column, FileTable, Recording
from rigbench.io.text_layout import decode

UNITS, CONDITIONS = ("specimen", "machine"), ("speed_rpm", "load")
"""Columns that describe a run. A condition that changes within a run is a channel instead."""

ColumnValues = set[tuple[str, str | float]]
"""The distinct pairs of such a column and a value, in the rows of one run."""


@dataclass
class SplitTable:
    """A file, and the rows that have each label and run."""

    table: FileTable
    rows: dict[tuple[str, ...], np.ndarray]
    has_runs: bool


@dataclass
class LastTable:
    """The runs of a file are read one after another, so the file is parsed once."""

    key: object = None
    table: SplitTable | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def __reduce__(self) -> tuple[Any, ...]:
        return LastTable, ()  # A saved model must not hold the training recordings.


@rigbench.register("long-table")
class LongTable(FileDataset):
    """Your own recordings, in one table or several, with a column that holds the label."""

    label_column: str = "label"
    """Its name, or its number from 1."""
    run_column: str | None = None
    """The column that tells the recordings of a label apart. By default `run`, if there is one."""

    def listing(self) -> Catalogue:
        runs: dict[str, Run] = {}
        run_values: dict[str, ColumnValues] = {}
        blank, notes = 0, list[str]()
        files = self.recordings_in(self.path)
        for file in files:
            split = self._split(file)
            self._require(file, split.table, "label_column", self.label_column)
            if self.run_column:
                self._require(file, split.table, "run_column", self.run_column)
            for (label, name), rows in split.rows.items():
                if not label:
                    blank += len(rows)
                    continue
                # Windows that are divided between train.csv and test.csv may be of one recording.
                if not split.has_runs and self.rows != "windows" and len(files) > 1:
                    name = relative_name(file, self.path)
                id, part = f"{label}/{name or 'all'}", replace(file, part=(label, name if split.has_runs else ""))
                run_values[id] = run_values.get(id, set()) | _column_values(split.table, rows)
                earlier = runs[id].files if id in runs else ()
                runs[id] = Run(id, label, (*earlier, part), columns=_run_columns(file, id, run_values[id]))
            if not split.has_runs and not notes:
                where = "" if self.rows == "windows" or len(files) == 1 else " in a file"
                notes.append(f"All rows of a label{where} are one run. Name a `run_column` if they are several.")
        for column in ("label", *UNITS):
            values = (run.label if column == "label" else str(run.columns.get(column, "")) for run in runs.values())
            if pair := two_spellings(values):
                raise InputError(f"{self.path} has the {column}s {pair[0]!r} and {pair[1]!r}. {SPELL_ALIKE}")
        if blank:
            notes.append(f"Left out {blank} rows, which have no label.")
        return Catalogue(tuple(runs.values()), channels=(), name=title(self.path), notes=tuple(notes))

    def new_runs(self, path: Path) -> list[Run]:
        """A new table is split as the labelled ones are, by those of the two columns that it has."""
        runs = []
        for run in super().new_runs(path):
            split = self._split(run.files[0])
            if len(run.files) > 1 or len(split.rows) == 1:
                runs.append(run)
                continue
            for part, rows in split.rows.items():
                id, file = "/".join([run.id, *filter(None, part)]), replace(run.files[0], part=part)
                columns = {**run.columns, **_run_columns(file, id, _column_values(split.table, rows))}
                runs.append(replace(run, id=id, files=(file,), columns=columns))
        return runs

    def read_file(self, file: File) -> Recording:
        split = self._split(file)
        if not file.part:
            return to_recording(file, split.table, self.options)
        if file.part not in split.rows:
            raise InputError(f"{file} has changed, and no longer has the run {'/'.join(file.part)}. Start again.")
        rows = split.rows[file.part]
        recording = to_recording(file, _take(split.table, rows), self.options)
        if not recording.rates and recording.timing and len(gaps := np.flatnonzero(np.diff(rows) > 1)):
            # The time jumps where other runs lie between. The longest stretch of rows still gives the rate.
            longest = to_recording(file, _take(split.table, max(np.split(rows, gaps + 1), key=len)), self.options)
            recording = replace(recording, sample_rate=longest.sample_rate, rates=longest.rates)
        return recording

    @cached_property
    def options(self) -> ReadOptions:
        return replace(super().options, metadata=(self.label_column, self.run_column or "run", *UNITS))

    @classmethod
    def recognise(cls, path: Path) -> int:
        """Tables side by side, of which the first has a column `label`. Sub-folders are taken for the labels."""
        manifest, files = find_manifest(path), list(filter(is_recording, files_in(path)))
        if (manifest and is_manifest(manifest)) or len({str(file).rpartition("/")[0] for file in files}) != 1:
            return 0
        try:
            if suffix(files[0]) in TEXTS:
                with files[0].mapped() as content:
                    if not re.search(r"(?i)\blabel\b", decode(content[: 2**17])):
                        return 0
            elif suffix(files[0]) not in (*WORKBOOKS, ".parquet", ".pq"):
                return 0
            return 2 if find_columns(read_table(files[0], ReadOptions(metadata=("label",))).columns, "label") else 0
        except InputError:  # It is reported when the file is read.
            return 1

    @cached_property
    def _last(self) -> LastTable:
        return LastTable()

    def _split(self, file: File) -> SplitTable:
        whole, last = replace(file, part=()), self._last
        with last.lock:
            if (key := (whole, whole.stamp())) != last.key or not last.table:
                last.table, last.key = _split(read_table(whole, self.options), *self.options.metadata[:2]), key
            return last.table

    def _require(self, file: File, table: FileTable, parameter: str, name: str) -> None:
        if len(find_columns(table.columns, name)) != 1:
            named = {column.name or str(number): column for number, column in enumerate(table.columns, 1)}
            likely = sorted(named, key=lambda name: len(set(named[name].values[:1000].tolist())))[:3]
            choices = {f"the column {name}": name for name in likely}
            raise InputError(self.options.ask(f"{file} has no column {name!r}.", parameter, choices))


def _texts(values: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The distinct cells as text, and each row's index among them."""
    distinct, codes = np.unique(values.astype(str) if values.dtype.kind == "O" else values, return_inverse=True)
    texts = [f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in distinct.tolist()]
    return list(map(clean, texts)), codes


def _column(table: FileTable, name: str) -> Column | None:
    return next((table.columns[position] for position in find_columns(table.columns, name)), None)


def _split(table: FileTable, label_column: str, run_column: str) -> SplitTable:
    label, run = _column(table, label_column), _column(table, run_column)
    absent = [""], np.zeros(len((label or run or table.columns[0]).values), int)
    (labels, label_codes), (runs, run_codes) = (_texts(column.values) if column else absent for column in (label, run))
    codes = label_codes * len(runs) + run_codes
    order = np.argsort(codes, kind="stable")
    groups: dict[tuple[str, ...], np.ndarray] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(order) else ():
        part = labels[label_codes[rows[0]]], runs[run_codes[rows[0]]]
        groups[part] = np.union1d(groups[part], rows) if part in groups else rows
    return SplitTable(table, groups, run is not None)


def _take(table: FileTable, rows: np.ndarray) -> FileTable:
    columns = [replace(column, values=column.values[rows]) for column in table.columns if len(column.values) > rows[-1]]
    return replace(table, columns=columns, place=lambda sample: table.place(int(rows[sample])), clock=None)


def _column_values(table: FileTable, rows: np.ndarray) -> ColumnValues:
    values: ColumnValues = set()
    for name in (*UNITS, *CONDITIONS):
        if column := _column(table, name):
            is_number = name in CONDITIONS and column.values.dtype.kind in "fiu"
            values |= {(name, float(cell) if is_number else cell) for cell in _texts(column.values[rows])[0] if cell}
    return values


def _run_columns(file: File, id: str, values: ColumnValues) -> dict[str, str | float]:
    """The columns that have one value in all of the run's rows."""
    columns: dict[str, str | float] = {}
    for name in (*UNITS, *CONDITIONS):
        cells = sorted((value for column, value in values if column == name), key=str)
        if len(cells) == 1:
            columns[name] = cells[0]
        elif cells and name in UNITS:
            raise InputError(
                f"{file}: the run {id} has the {name}s {cells[0]!r} and {cells[1]!r}. "
                f"Give each recording its own value in a column `run`, or add the parameter run_column={name}."
            )
    if isinstance(speed := columns.get("speed_rpm"), str):
        raise InputError(f"{file}: speed_rpm is {speed!r} in the run {id}, not a number. Write it in digits alone.")
    return columns
