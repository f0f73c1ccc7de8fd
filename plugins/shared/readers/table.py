"""What every format's reader returns, and the limits that they share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.contracts.dataset import Signal
from rigbench.contracts.files import File
from rigbench.errors import InputError

MAX_CHANNELS = 1024
MAX_VALUES = 2**30
"""Samples times channels in one file. Packed formats can declare far more than their size suggests."""

Place = Callable[[int], str]
"""Says where in its file a sample is, such as `line 12`."""


def by_count(sample: int) -> str:
    return f"sample {sample + 1}"


@dataclass(frozen=True)
class Column:
    """`values` is one-dimensional: numbers, dates or text. `name` is None where the file gives none."""

    name: str | None
    values: np.ndarray
    unit: str = ""


@dataclass(frozen=True)
class Table:
    """A file's columns as they are, its time or index column included."""

    columns: Sequence[Column]
    sample_rate: float = 0.0
    place: Place = by_count


@dataclass(frozen=True)
class Recording(Signal):
    """A signal, with what else its file tells. A missing value is NaN."""

    units: tuple[str, ...] = ()
    """For each channel, or "" where none is stated."""
    named: bool = True
    """False where the file has no names, and its channels are called ch1, ch2, ..."""
    timing: str = ""
    """Where its time column breaks off, if it does. It then gives no sample rate."""
    place: Place = by_count


def check_size(file: File, channels: int, samples: int = 0) -> None:
    if channels > MAX_CHANNELS:
        raise InputError(
            f"{file} has {channels} columns, over the limit of {MAX_CHANNELS} channels. "
            "Save it with a column for each channel and a row for each sample."
        )
    if channels * samples > MAX_VALUES:
        raise InputError(f"{file} holds over the limit of {MAX_VALUES:,} values. Split it into pieces.")
