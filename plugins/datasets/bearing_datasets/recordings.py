"""From the package's metadata, which has a row per signal, to whole recordings at one sample rate each."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

from rigbench.contracts.catalogue import Channel, abbreviate
from rigbench.contracts.errors import InputError, unknown
from rigbench.registry.spec import format_key, format_spec, literal

SignalRow = dict[str, Any]
"""The metadata of one signal: one channel of one piece of a recording."""

SEPARATE = ("rig", "setup", "gear_type", "field_data", "session", "study", "subset")
"""Columns that divide a dataset into machines or experiments. Mixing them would let the origin reveal the class."""
QUANTITIES = ("acceleration", "velocity", "sound_pressure", "current")
"""What methods get by default, in order of preference."""
KINDS = {
    **dict.fromkeys(("acceleration", "velocity", "displacement"), "vibration"),
    **dict.fromkeys(("tachometer", "encoder"), "tacho"),
    "current": "current",
    "torque": "torque",
}
LOWEST_RATE = 1000
"""In hertz. A slower sensor misses most fault frequencies, so another quantity is preferred."""
SIGNAL_COLUMNS = {
    *("signal_id", "channel", "n_samples", "fs", "quantity", "unit", "sensitivity", "axis"),
    *("sensor_location", "sensor_mounting", "sensor_at_fault", "signal_file", "signal_row_group", "signal_row"),
    *("bearing_model", "bpfo", "bpfi", "bsf", "ftf"),
}
"""Those that may differ between the channels of one recording."""


@dataclass(frozen=True)
class JoinedRecording:
    pieces: list[dict[str, SignalRow]]
    """In order of time, each with its rows by channel."""

    @property
    def row(self) -> SignalRow:
        """The first, for the columns that all its rows share."""
        return next(iter(self.pieces[0].values()))

    @property
    def channels(self) -> list[str]:
        return [name for name in self.pieces[0] if all(name in piece for piece in self.pieces)]

    @property
    def lengths(self) -> list[int]:
        """The samples of each piece. Its channels are cut to the shortest."""
        return [min(row["n_samples"] for row in piece.values()) for piece in self.pieces]


@dataclass(frozen=True)
class Contents:
    recordings: dict[str, JoinedRecording]
    channels: dict[str, Channel]
    inputs: tuple[str, ...]
    notes: tuple[str, ...]


def contents_of(rows: list[SignalRow], wanted: Mapping[str, Any], piece_column: str | None) -> Contents:
    notes: list[str] = []
    rows = _select(rows, wanted, notes)
    quantity = _main_quantity(rows)
    rows = _at_one_rate(rows, quantity, notes)
    recordings = _join_pieces(rows, piece_column, notes)
    channels = {name: _channel(name, signals) for name, signals in _group_by(rows, "channel").items()}
    inputs = tuple(_group_by((row for row in rows if row["quantity"] == quantity), "channel"))
    return Contents(recordings, channels, inputs, tuple(notes))


def _channel(name: str, rows: list[SignalRow]) -> Channel:
    position = _commonest(rows, "sensor_location").replace("_nde", " non-drive end").replace("_de", " drive end")
    return Channel(name, KINDS.get(rows[0]["quantity"], "other"), _commonest(rows, "unit"), position.replace("_", " "))


def _group_by(rows: Iterable[SignalRow], column: str) -> dict[Any, list[SignalRow]]:
    groups: dict[Any, list[SignalRow]] = {}
    for row in rows:
        groups.setdefault(row[column], []).append(row)
    return groups


def _select(rows: list[SignalRow], wanted: Mapping[str, Any], notes: list[str]) -> list[SignalRow]:
    """The labelled rows that have the `wanted` values, of one experiment unless `wanted` names several."""
    for column, value in wanted.items():
        if column not in rows[0]:
            raise unknown("parameter or column", format_key(column), [*rows[0], "label", "normalise", "path"])
        # Read like the user's values, so that 2, 2.0 and "02" are equal.
        present = {cell: literal(str(cell)) for cell in _group_by(rows, column)}
        values = value if value and isinstance(value, list | tuple) else [value]
        values = [literal(str(item)) for item in values]
        if missing := [item for item in values if item not in present.values()]:
            raise unknown(column, format_spec(missing[0]), map(str, present))
        rows = [row for row in rows if present[row[column]] in values]
    if unlabelled := {row["recording_id"] for row in rows if row["fault_type"] == "unknown"}:
        notes.append(f"{len(unlabelled)} recordings with no label are left out.")
    rows = [row for row in rows if row["fault_type"] != "unknown" and row["quantity"] != "time"]
    if not rows:
        raise InputError(f"No labelled signal has the chosen {', '.join(wanted)}. Choose other values.")
    for column in SEPARATE:
        if column in rows[0] and column not in wanted and len(parts := _group_by(rows, column)) > 1:
            chosen = max(
                sorted(parts), key=lambda value: (len(_group_by(parts[value], "fault_type")), len(parts[value]))
            )
            others = " or ".join(f"{column}={format_spec(value)}" for value in sorted(parts) if value != chosen)
            notes.append(f"Only {column}={format_spec(chosen)} is used. For the other recordings, give {others}.")
            rows = parts[chosen]
    return rows


def _main_quantity(rows: list[SignalRow]) -> str:
    rates = {name: median(row["fs"] for row in group) for name, group in _group_by(rows, "quantity").items()}
    return next((name for name in QUANTITIES if rates.get(name, 0) >= LOWEST_RATE), max(rates, key=rates.__getitem__))


def _at_one_rate(rows: list[SignalRow], quantity: str, notes: list[str]) -> list[SignalRow]:
    """The recordings that measure `quantity`, and their channels that are sampled at its rate. None is resampled."""
    rates = {row["recording_id"]: row["fs"] for row in reversed(rows) if row["quantity"] == quantity}
    other_rate = {row["channel"] for row in rows if row["fs"] != rates.get(row["recording_id"], row["fs"])}
    kept = [row for row in rows if row["recording_id"] in rates and row["channel"] not in other_rate]
    if lacking := {row["recording_id"] for row in rows} - rates.keys():
        notes.append(f"{len(lacking)} recordings with no {quantity} channel are left out.")
    if left_out := sorted({row["channel"] for row in rows} - {row["channel"] for row in kept}):
        notes.append(
            f"Left out for being sampled separately or at another rate: {abbreviate(left_out)}. "
            "To use them instead, give channel=[...]."
        )
    return kept


def _join_pieces(rows: list[SignalRow], piece_column: str | None, notes: list[str]) -> dict[str, JoinedRecording]:
    """By the id of the first piece. Pieces of one recording differ in nothing but `piece_column`."""
    pieces = _group_by(sorted(rows, key=lambda row: row[piece_column]) if piece_column else rows, "recording_id")
    shared = sorted(rows[0].keys() - SIGNAL_COLUMNS - {"recording_id", piece_column})
    recordings: dict[object, JoinedRecording] = {}
    for id, signals in pieces.items():
        key = tuple(signals[0][column] for column in shared) if piece_column else id
        recordings.setdefault(key, JoinedRecording([])).pieces.append({row["channel"]: row for row in signals})
    if len(recordings) < len(pieces):
        notes.append(f"Pieces of one recording are one run, so {len(pieces)} pieces count as {len(recordings)} runs.")
    return {recording.row["recording_id"]: recording for recording in recordings.values()}


def _commonest(rows: Iterable[SignalRow], column: str) -> str:
    """The column's most frequent value, or "" if that is unknown."""
    ((value, _),) = Counter(row[column] for row in rows).most_common(1)
    return "" if value == "unknown" else value
