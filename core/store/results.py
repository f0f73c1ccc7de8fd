"""The results folder: one self-contained Parquet file a row, with one record for each task."""

import dataclasses
import json
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rigbench.contracts.catalogue import Catalogue, Channel, Fold, Run, Windowing
from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Header, Predictions, Row
from rigbench.errors import InputError
from rigbench.store.places import replacing

FORMAT = 1
_PACKING: dict[str, Any] = {  # Probabilities are left as they are: packing makes them larger, and slower to read.
    "use_dictionary": ["run.list.element", "start.list.element", "support.list.element", "classes.list.element"],
    "compression": {"task": "zstd", "tables": "zstd"},
}


def row_path(folder: Path, header: Header) -> Path:
    words = (header.protocol.partition(":")[0], header.setting, header.method)
    slug = "_".join(re.sub(r"[^a-z0-9]+", "-", word.lower())[:30] for word in words)
    return folder / "rows" / f"{slug}_{header.id[:16]}.parquet"


def row_paths(folder: Path) -> list[Path]:
    """The result files of a results folder, or of a folder of such folders."""
    return sorted(path for path in folder.rglob("*.parquet") if path.parent.name == "rows")


def write_row(path: Path, row: Row) -> None:
    about = {"rigbench.format": str(FORMAT), "rigbench.header": json.dumps(dataclasses.asdict(row.header))}
    about["rigbench.catalogue"] = _catalogue_json(row.catalogue)
    columns = {"task": _texts([])}
    if found := row.predictions:
        about["rigbench.by"] = found.by
        tasks, width = len(found.fit_s), found.probabilities.shape[1]
        windows = np.searchsorted(found.task, np.arange(tasks + 1))
        columns = {
            "task": _texts(found.task_json),
            "classes": _lists(np.arange(tasks + 1) * found.classes.shape[1], found.classes.astype(np.int32)),
            "support": _lists(np.searchsorted(found.support_task, np.arange(tasks + 1)), found.support_run),
            "run": _lists(windows, found.run),
            "start": _lists(windows, found.start),
            "probabilities": _lists(windows * width, found.probabilities),
            "fit_s": _numbers(found.fit_s),
            "predict_s": _numbers(found.predict_s),
            "tables": _texts(found.tables_json),
        }
    table = pa.Table.from_arrays(list(columns.values()), names=list(columns))
    with replacing(path) as partial, partial.open("wb") as stream:
        with pq.ParquetWriter(stream, table.schema, store_schema=False, write_page_checksum=True, **_PACKING) as writer:
            writer.write_table(table)
            writer.add_key_value_metadata(about)
        stream.flush()
        os.fsync(stream.fileno())


def read_row(path: Path) -> Row:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            about = file.metadata.metadata
            if (version := int(about[b"rigbench.format"])) > FORMAT:
                raise NewerFormat(
                    f"{path} is in result format {version}, and this rigbench reads up to {FORMAT}. Upgrade rigbench."
                )
            fields = _tuples(json.loads(about[b"rigbench.header"]))
            header = Header(promise=Promise(**_tuples(fields.pop("promise"))), **fields)
            catalogue = _catalogue(about[b"rigbench.catalogue"])
            if header.status != "ok":
                return Row(header, catalogue)
            return Row(header, catalogue, _predictions(file.read(use_threads=False), about[b"rigbench.by"].decode()))
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path} is damaged, or is not a rigbench result ({error}). Run its row again.") from None


class NewerFormat(InputError):
    """A result that a later version wrote. It must not be replaced."""


def _predictions(table: pa.Table, by: Any) -> Predictions:
    def flat(name: str) -> np.ndarray:
        return _array(table[name].combine_chunks().values)

    def owner(name: str) -> np.ndarray:
        return np.repeat(np.arange(len(table)), np.diff(_array(table[name].combine_chunks().offsets)))

    run = flat("run")
    return Predictions(
        by=by,
        task=owner("run"),
        run=run,
        start=flat("start"),
        probabilities=flat("probabilities").reshape(len(run), -1),
        classes=flat("classes").reshape(len(table), -1),
        support_task=owner("support"),
        support_run=flat("support"),
        fit_s=_array(table["fit_s"].combine_chunks()),
        predict_s=_array(table["predict_s"].combine_chunks()),
        task_json=table["task"].to_pylist(),
        tables_json=table["tables"].to_pylist(),
    )


# Arrow's own conversions import pandas, which would double the time of a cached call.
def _array(values: pa.Array) -> np.ndarray:
    return np.from_dlpack(values)


def _numbers(values: np.ndarray) -> pa.Array:
    flat = np.ascontiguousarray(values).ravel()
    return pa.Array.from_buffers(pa.from_numpy_dtype(flat.dtype), len(flat), [None, pa.py_buffer(flat)])


def _lists(offsets: np.ndarray, values: np.ndarray) -> pa.Array:
    items, bounds = _numbers(values), pa.py_buffer(offsets.astype(np.int64))
    return pa.Array.from_buffers(pa.large_list(items.type), len(offsets) - 1, [None, bounds], children=[items])


def _texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def _catalogue_json(catalogue: Catalogue) -> str:
    fields = {field.name: getattr(catalogue, field.name) for field in dataclasses.fields(catalogue)}
    fields["runs"] = [vars(run) | {"files": (), "columns": dict(run.columns)} for run in catalogue.runs]
    return json.dumps(fields, default=lambda value: value.item() if isinstance(value, np.generic) else vars(value))


@lru_cache(maxsize=256)
def _catalogue(text: bytes) -> Catalogue:
    fields = _tuples(json.loads(text))
    for name, cls in {"runs": Run, "channels": Channel, "folds": Fold}.items():
        fields[name] = tuple(cls(**_tuples(item)) for item in fields[name])
    return Catalogue(windowing=Windowing(**fields.pop("windowing")), **fields)


def _tuples(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()}
