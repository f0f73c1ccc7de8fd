"""What every format's reader returns, and the limits that they share."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np

from rigbench.contracts.dataset import Clock, Signal
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.rates import Rate

MAX_COLUMNS = 2**14
MAX_VALUES = 2**30
"""Samples times channels in one file. Compressed formats can declare far more than their size suggests."""

Place = Callable[[int], str]
"""Says where in its file a sample is, such as `line 12`."""


def sample_number(sample: int) -> str:
    return f"sample {sample + 1}"


def place_in_pieces(places: Sequence[Place], lengths: Sequence[int]) -> Place:
    """For pieces of these lengths that are joined end to end."""
    starts = [0, *accumulate(lengths[:-1])]

    def place(sample: int) -> str:
        index = bisect_right(starts, sample) - 1
        return places[index](sample - starts[index])

    return place


@dataclass(frozen=True)
class Column:
    """`values` is one-dimensional: numbers, dates or text. `name` is None where the file gives none."""

    name: str | None
    values: np.ndarray
    unit: str = ""
    sample_rate: float = 0.0
    """In hertz, in formats that state one for each channel."""
    variable: str = ""
    """The path of the array that it is part of, in formats that hold named arrays."""


@dataclass(frozen=True)
class FileTable:
    """A file's columns as they are, its time or index column included."""

    columns: Sequence[Column]
    rates: tuple[Rate, ...] = ()
    """From the file's settings."""
    place: Place = sample_number
    remarks: tuple[str, ...] = ()
    """Warnings about what was skipped."""
    unused: tuple[str, ...] = ()
    """What else was not read. It needs no warning."""
    named: bool = True
    """False where the names are not those of channels."""
    clock: Clock | None = None
    """Set if the file states its start and end other than in a time column."""


@dataclass(frozen=True)
class Recording(Signal):
    """A signal, with its file's metadata. A missing value is NaN."""

    units: tuple[str, ...] = ()
    """For each channel, or "" where none is stated."""
    named: bool = True
    """False where the file does not name its channels. They are then called ch1, ch2, ..."""
    rates: tuple[Rate, ...] = ()
    """All that the file says of its sample rate. `sample_rate` is 0 if that leaves a doubt."""
    timing: str = ""
    """What is wrong with its time column, if anything. That column then gives no sample rate."""
    window: int = 0
    """The samples in a row, if each row is a window."""
    place: Place = sample_number
    remarks: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()


def check_size(file: File, channels: int, samples: int = 0) -> None:
    if channels > MAX_COLUMNS:
        raise InputError(
            f"{file} has {channels} columns, over the limit of {MAX_COLUMNS}. "
            "Save it with a column for each channel and a row for each sample."
        )
    if channels * samples > MAX_VALUES:
        raise InputError(f"{file} holds over the limit of {MAX_VALUES:,} values. Split it into pieces.")


def from_arrow(column: Any) -> np.ndarray:
    """An Arrow column of floats, with NaN for null. Arrow's own `to_numpy` would spend half a second loading pandas."""
    parts = [np.empty(0, f"f{column.type.byte_width}")]
    for chunk in filter(len, column.chunks):
        (validity, data), rows = chunk.buffers(), slice(chunk.offset, chunk.offset + len(chunk))
        values = np.frombuffer(data, parts[0].dtype, rows.stop)[rows]
        if chunk.null_count:
            values = np.where(np.unpackbits(np.frombuffer(validity, "u1"), bitorder="little")[rows], values, np.nan)
        parts.append(values)
    return np.concatenate(parts)
