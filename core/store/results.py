"""Result files: one self-contained Parquet file per row, with one record for each task, and packs of such files."""

import io
import itertools
import lzma
import os
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from rigbench.contracts.errors import InputError
from rigbench.contracts.row import Header, Predictions, Row
from rigbench.paths import replacing
from rigbench.store.schema import decode_catalogue, decode_header, encode

FORMAT = 1
PACK_SUFFIX = ".rows.tar.xz"
MAX_PACK_BYTES = 200_000_000
"""For a pack's archive, and for its tables, when decompressed. A pack may come from anyone."""
_CHECKSUM = b"rigbench.checksum"
_OPTIONS: dict[str, Any] = {
    "use_dictionary": False,
    "compression": "zstd",
    "write_statistics": False,  # They would hold four more copies of a task's JSON.
    "write_page_checksum": True,
    "store_schema": False,
    "use_byte_stream_split": ["probabilities.list.element"],  # Most of a rounded number's bytes are 0.
}


class NewerFormat(InputError):
    """A result that a later version wrote. It must not be replaced."""


class _PackTooLarge(InputError):
    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is over the limit of {MAX_PACK_BYTES / 1e6:g} MB for a pack when it is decompressed. "
            "Divide its rows between packs in several folders."
        )


def row_path(folder: Path, header: Header) -> Path:
    words = (header.protocol.partition(":")[0], header.setting, header.method)
    slug = "_".join(re.sub(r"[^a-z0-9]+", "-", word.lower())[:30] for word in words)
    return folder / "rows" / f"{slug}_{header.id[:16]}.parquet"


def pack_path(folder: Path, header: Header) -> Path:
    return folder / (re.sub(r"\W+", "-", header.dataset.lower())[:60] + PACK_SUFFIX)


def row_paths(folder: Path) -> list[Path]:
    """The rows' files in a results folder, or in a folder of such folders."""
    return sorted(path for path in folder.rglob("*.parquet") if path.parent.name == "rows")


def result_paths(folder: Path) -> list[Path]:
    """The same, and the packs."""
    return row_paths(folder) + sorted(folder.rglob(f"*{PACK_SUFFIX}"))


def write_row(path: Path, row: Row) -> None:
    with _durable(path) as stream:
        _write(stream, row)


def write_pack(path: Path, rows: Iterable[Row]) -> None:
    """An archive of the rows' files. Those of one setting are neighbours, so that what they share is stored once."""
    ordered = sorted(rows, key=lambda row: (row.header.protocol, row.header.setting, row.header.id, row.header.created))
    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w:") as archive:
        for name, same_name in itertools.groupby(ordered, lambda row: row_path(Path(), row.header)):
            for number, row in enumerate(same_name):
                _write(content := io.BytesIO(), row)
                member = tarfile.TarInfo((name.with_stem(f"{name.stem}-{number}") if number else name).as_posix())
                member.size = content.tell()
                archive.addfile(member, io.BytesIO(content.getvalue()))
    _files_within_limit(path, tar.getvalue())  # So that no pack is written that could not be read.
    with _durable(path) as stream:
        stream.write(lzma.compress(tar.getvalue()))


def read_row(path: Path) -> Row:
    with _reading(path, "Run its row again."):
        return _read(path)


def read_rows(path: Path) -> list[Row]:
    """The rows of a pack, or the one row of any other file."""
    if not path.name.endswith(PACK_SUFFIX):
        return [read_row(path)]
    with _reading(path, "Copy or pack it again."), lzma.open(path) as stream:
        # Read to its end first, since tarfile stops before the checksum, and takes a cut in a header for the end.
        files = _files_within_limit(path, stream.read(MAX_PACK_BYTES + 1))
        return [_read(pa.BufferReader(file)) for file in files]


def _files_within_limit(path: Path, tar: bytes) -> list[bytes]:
    """The files in a pack's archive. Each size is checked before that much is decompressed."""

    def check(sizes: Iterable[int]) -> None:
        if sum(sizes) > MAX_PACK_BYTES:
            raise _PackTooLarge(path)

    check([len(tar)])
    with tarfile.open(fileobj=io.BytesIO(tar), mode="r:") as archive:
        members = [member for member in archive if member.isfile()]
        check(member.size for member in members)  # A sparse file is larger than its part of the archive.
        files = [file.read() for file in map(archive.extractfile, members) if file]
    tables = (pq.read_metadata(pa.BufferReader(file)) for file in files)
    check(table.row_group(index).total_byte_size for table in tables for index in range(table.num_row_groups))
    return files


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with replacing(path) as partial, partial.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _reading(path: Path, remedy: str) -> Iterator[None]:
    try:
        yield
    except NewerFormat as error:
        raise NewerFormat(f"{path} is in {error}, and this rigbench reads up to {FORMAT}. Upgrade rigbench.") from None
    except (MemoryError, _PackTooLarge):
        raise
    except Exception as error:  # Damage can show as any error, from Arrow, JSON or NumPy.
        raise InputError(f"{path} is damaged, or is not a rigbench result ({error}). {remedy}") from None


def _write(stream: IO[bytes], row: Row) -> None:
    metadata = {
        b"rigbench.format": str(FORMAT).encode(),
        b"rigbench.header": encode(row.header),
        b"rigbench.catalogue": encode(row.catalogue),
    }
    table = pa.table({"task": pa.array([], pa.large_string())})
    if row.predictions:
        metadata[b"rigbench.by"], table = row.predictions.by.encode(), _table(row.predictions)
    metadata[_CHECKSUM] = _checksum(metadata, row.predictions)
    with pq.ParquetWriter(stream, table.schema, **_OPTIONS) as writer:
        writer.write_table(table)
        writer.add_key_value_metadata(metadata)


def _read(source: Path | pa.BufferReader) -> Row:
    with pq.ParquetFile(source, page_checksum_verification=True) as file:
        metadata = file.metadata.metadata
        if (version := int(metadata[b"rigbench.format"])) > FORMAT:
            raise NewerFormat(f"result format {version}")
        header, predictions = decode_header(metadata[b"rigbench.header"]), None
        if header.status == "ok":
            predictions = _predictions(file.read(use_threads=False), metadata[b"rigbench.by"].decode())
    if _CHECKSUM in metadata and metadata[_CHECKSUM] != _checksum(metadata, predictions):
        raise ValueError("its checksum does not match")
    return Row(header, decode_catalogue(metadata[b"rigbench.catalogue"]), predictions)


def set_aside(path: Path) -> Path:
    """Move a file that cannot be read to a free name beside it, which no report looks at."""
    names = (path.with_suffix(f".unreadable-{number}") for number in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists()))


def _checksum(metadata: Mapping[bytes, bytes], predictions: Predictions | None) -> bytes:
    """A checksum of the decoded values. Parquet's own cover neither the metadata nor the page headers."""
    checksum = xxhash.xxh3_128()
    for key in sorted(key for key in metadata if key.startswith(b"rigbench.") and key != _CHECKSUM):
        checksum.update(key + b"\0" + metadata[key] + b"\0")
    if p := predictions:
        for indices in (p.task, p.run, p.start, p.classes, p.support_task, p.support_run):
            checksum.update(np.ascontiguousarray(indices, "<i8").data)
        for values in (p.probabilities, p.fit_s, p.predict_s):
            checksum.update(np.ascontiguousarray(values, "<f8").data)
        checksum.update("\0".join([*p.task_json, *p.tables_json]).encode())
    return checksum.hexdigest().encode()


def _table(predictions: Predictions) -> pa.Table:
    def lists(offsets: np.ndarray, values: np.ndarray) -> pa.Array:
        return pa.LargeListArray.from_arrays(offsets, values.ravel())

    tasks = np.arange(len(predictions.fit_s) + 1)
    windows = np.searchsorted(predictions.task, tasks)
    return pa.table(
        {
            "task": pa.array(predictions.task_json, pa.large_string()),
            "classes": lists(tasks * predictions.classes.shape[1], predictions.classes.astype(np.int32)),
            "support": lists(np.searchsorted(predictions.support_task, tasks), predictions.support_run),
            "run": lists(windows, predictions.run),
            "start": lists(windows, predictions.start),
            "probabilities": lists(windows * predictions.probabilities.shape[1], predictions.probabilities),
            "fit_s": predictions.fit_s,
            "predict_s": predictions.predict_s,
            "tables": pa.array(predictions.tables_json, pa.large_string()),
        }
    )


def _predictions(table: pa.Table, by: Any) -> Predictions:
    """Arrays come by DLPack. Arrow's `to_numpy` imports pandas, which would double the time of a cached call."""

    def flat(name: str) -> np.ndarray:
        return np.from_dlpack(table[name].combine_chunks().values)

    def task_index(name: str) -> np.ndarray:
        return np.repeat(np.arange(len(table)), np.diff(np.from_dlpack(table[name].combine_chunks().offsets)))

    run = flat("run")
    return Predictions(
        by=by,
        task=task_index("run"),
        run=run,
        start=flat("start"),
        probabilities=flat("probabilities").reshape(len(run), -1),
        classes=flat("classes").reshape(len(table), -1),
        support_task=task_index("support"),
        support_run=flat("support"),
        fit_s=np.from_dlpack(table["fit_s"].combine_chunks()),
        predict_s=np.from_dlpack(table["predict_s"].combine_chunks()),
        task_json=table["task"].to_pylist(),
        tables_json=table["tables"].to_pylist(),
    )
