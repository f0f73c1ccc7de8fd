"""Which of a file's columns are channels, and what the others say about time."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io import clock
from rigbench.io.names import is_unit, key, split_unit
from rigbench.io.options import ReadOptions, find_columns, require_columns
from rigbench.io.rates import Rate, agreed
from rigbench.io.table import Column, FileTable, Recording

MAX_CHANNELS = 1024
MAX_NUMBERED, MAX_NUMBERED_WITH_TIME = 31, 127
"""More columns than this that differ only by a number may be the samples of a window, and not channels."""

_LAST_NUMBER = re.compile(r"((?:(?<!\w)-)?\d{1,9}(?:\.\d{1,9})?)[\])]?$")
_NUMBER_WITH_UNIT = re.compile(r"[-+\u2212(]?[.,]?\d[\d.,' \xa0\u202f]*(?:[eEdD][-+]?\d+)?\)? ?(.*)")


@np.errstate(all="ignore")  # Infinite and missing values are reported where they are used.
def to_recording(file: File, table: FileTable, options: ReadOptions) -> Recording:
    if not any(len(column.values) for column in table.columns):
        raise InputError(f"{file} holds no samples. Record it again, or remove it from the dataset.")
    signals, clocks, table = _classify_columns(file, table, options)
    _check_compatible(file, signals, options)
    clocks = [column for column in clocks if len(column.values) == len(signals[0].values)]
    window, own_rate = 0, max(column.sample_rate for column in signals)
    from_header = Rate(own_rate, "the file's header") if own_rate else None
    if options.rows == "windows":
        signals, table, window = _joined_windows(file, signals, table)
        clocks = []  # They tell when each window starts, and not the sample rate.
    elif options.rows is None and len(signals) > MAX_NUMBERED:
        _check_not_windows(file, signals, clocks, options)
    if len(signals) > MAX_CHANNELS:
        raise InputError(f"{file} has {len(signals)} channels, over the limit of {MAX_CHANNELS}. Choose `columns`.")
    names = tuple(column.name or f"ch{number}" for number, column in enumerate(signals, 1))
    if duplicates := [name for name, count in Counter(map(key, names)).items() if count > 1]:
        raise InputError(f"{file} has two columns named {duplicates[0]!r}. Give each its own name.")
    clocks = clock.with_unit(clocks, options.time_unit)
    from_clock, timing = clock.best_rate(file, clocks, table.place)
    rates = tuple(rate for rate in (from_header, *table.rates, from_clock) if rate)
    rate, is_float32 = agreed(rates), all(column.values.dtype == np.float32 for column in signals)
    return Recording(
        np.array([column.values for column in signals], dtype=np.float32 if is_float32 else np.float64),
        names,
        rate.hertz if rate else 0.0,
        units=tuple(column.unit for column in signals),
        named=table.named and any(column.name for column in signals),
        rates=rates,
        timing=timing,
        window=window,
        place=table.place,
        remarks=table.remarks,
        unused=table.unused,
        clock=table.clock or clock.first_and_last(clocks),
    )


def _classify_columns(
    file: File, table: FileTable, options: ReadOptions
) -> tuple[list[Column], list[Column], FileTable]:
    """The signals, the clocks, and the table with a note on every column that is not a signal."""
    columns, remarks, unused = _with_units(table), list(table.remarks), list(table.unused)
    chosen = [at for name in options.columns for at in require_columns(file, table.columns, "columns", name)]
    metadata = {at for name in options.metadata for at in find_columns(table.columns, name)}
    signals: dict[int, Column] = {}
    clocks, others, is_chosen = [], [], set(chosen)
    for position, column in enumerate(columns):
        title, values = f"the column {column.name!r}" if column.name else f"column {position + 1}", column.values
        is_empty = not len(values) or (values.dtype.kind == "f" and np.isnan(values[0]) and np.isnan(values).all())
        # A column that the user names is a signal, however it rises. So is a sample in the middle of a window.
        is_signal = (position in is_chosen and column.name) or (options.rows == "windows" and signals)
        is_clock = not is_empty and len(columns) > 1 and position not in metadata
        if is_clock and (clock.is_named_clock(column) if is_signal else clock.is_clock(column, leading=not signals)):
            clocks.append(column)
            unused.append(f"{title} is a time or an index, and not a channel")
        elif position in metadata or (chosen and position not in is_chosen):
            others.append(column.name or f"column {position + 1}")
        elif is_empty and column.name is not None:  # Leaving out an unnamed one would renumber those after it.
            if column.name:
                remarks.append(f"{title} is empty, and is left out")
        elif values.dtype.kind not in "OSU":
            signals[position] = column
        elif chosen or _is_written_number(str(values[0])):
            raise InputError(
                f"{file}, {table.place(0)}: {str(values[0])[:40]!r} in {column.name or 'a column'} is not a plain "
                "number. Save numbers without units or thousands separators, or choose other `columns`."
            )
        else:
            remarks.append(f"{title} holds text, and is left out")
    if not signals:
        raise InputError(f"{file} holds no signal, only times, counters or text. Check that the right file is named.")
    if others:
        unused.append(f"not chosen as channels: {abbreviate(others, 12)}")
    ordered = [signals[position] for position in dict.fromkeys(chosen or signals) if position in signals]
    return ordered, clocks, replace(table, remarks=tuple(remarks), unused=tuple(unused))


def _with_units(table: FileTable) -> list[Column]:
    """The columns with units moved out of their names, unless the names differ only in their brackets."""
    split = [split_unit(column.name or "") for column in table.columns]
    counts = Counter(key(name) for name, _ in split)
    return [
        replace(column, name=name, unit=column.unit or unit) if column.name and counts[key(name)] == 1 else column
        for column, (name, unit) in zip(table.columns, split, strict=True)
    ]


def _is_written_number(text: str) -> bool:
    """Numbers that are written with a unit or a thousands separator must not be mistaken for text."""
    match = _NUMBER_WITH_UNIT.fullmatch(text[:60])
    return match is not None and (not match[1] or is_unit(match[1]))


def _check_compatible(file: File, signals: Sequence[Column], options: ReadOptions) -> None:
    if any(column.values.dtype.kind == "c" for column in signals):
        raise InputError(f"{file} holds complex numbers, as a spectrum does. Save the time signal.")
    rate = max(column.sample_rate for column in signals)
    by_shape: dict[str, list[str]] = {}
    for column in signals:
        own = column.sample_rate if 0 < 1.001 * column.sample_rate < rate else rate
        shape = f"{len(column.values)} samples" + (f" at {own:g} Hz" if own else "")
        by_shape.setdefault(shape, []).append(column.name or "")
    if len(by_shape) > 1:
        raise InputError(options.ask(f"{file} has channels of different lengths or rates.", "columns", by_shape))


def _numbered(signals: Sequence[Column]) -> dict[str, list[Column]]:
    """The largest sets of columns whose names differ only by a last number, such as x0 to x127, in its order."""
    families: dict[str, list[tuple[float, Column]]] = {}
    for column in signals:
        match = _LAST_NUMBER.search(name := column.name or "")
        stem = name[: match.start()].rstrip(" _-.[(") if match else name
        families.setdefault(stem, []).append((float(match[1]) if match else 0, column))
    size = max(map(len, families.values()))
    largest = {stem: sorted(pairs, key=lambda pair: pair[0]) for stem, pairs in families.items() if len(pairs) == size}
    return {stem: [column for _, column in pairs] for stem, pairs in largest.items()}


def _check_not_windows(file: File, signals: Sequence[Column], clocks: Sequence[Column], options: ReadOptions) -> None:
    has_time = any(map(clock.is_named_time, clocks))
    count = len(next(iter(_numbered(signals).values())))
    if count > (MAX_NUMBERED_WITH_TIME if has_time else MAX_NUMBERED) and not signals[0].sample_rate:
        cause = f"{file} has {count} numbered columns, which may be channels, or the samples of a window in each row."
        raise InputError(options.ask(cause, "rows", {"a window per row": "windows", f"{count} channels": "samples"}))


def _joined_windows(file: File, signals: Sequence[Column], table: FileTable) -> tuple[list[Column], FileTable, int]:
    """Channels in which the rows follow each other, and the length of a row."""
    # An unnamed column that never changes is a label or a setting, and would give the label away.
    varying = [c for c in signals if c.name or len(c.values) < 3 or (c.values != c.values[0]).any()]
    families = _numbered(varying or signals)
    window = len(next(iter(families.values())))
    if window < 2:
        raise InputError(f"{file} has no numbered columns such as s0, s1, ... to hold a window. Leave out `rows`.")
    channels = [
        Column(stem if len(families) > 1 else None, np.column_stack([c.values for c in row]).ravel(), row[0].unit)
        for stem, row in families.items()
    ]
    count = len(signals) - window * len(families)
    remarks = (f"columns that are not samples of a window are left out ({count})",) if count else ()
    joined = replace(table, place=lambda sample: table.place(sample // window), remarks=table.remarks + remarks)
    return channels, joined, window
