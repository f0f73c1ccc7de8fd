"""Each recording's speed, load, specimen and machine, and the windows that suit them."""

import math
import re
from collections.abc import Sequence
from statistics import median_low

import numpy as np

from rigbench.contracts.catalogue import Run, Windowing
from rigbench.contracts.machine import Machine
from rigbench.contracts.speed import nominal_speeds
from rigbench.data.harmonise import commonest_rate
from rigbench.dsp.bearing_orders import ORDER_NAMES
from rigbench.plugins.datasets.bearing_datasets.recordings import SIGNAL_COLUMNS, JoinedRecording, SignalRow

Columns = dict[str, str | float]

MACHINES = ("rig", "setup", "gear_type", "case")
LOADS = ("load", "load_level", "load_setting", "load_position", "load_state", "force_level")
SAME_BEARING = 0.03
"""The share by which the fault orders of one bearing model may differ between manufacturers."""
REVOLUTIONS = 3
WINDOW_LENGTHS = (2**12, 2**15)
MAX_WINDOWS = 16
MAX_SAMPLES = 2**27
"""Per channel, in the windows of all runs together. It limits the memory that a large dataset needs."""
_NOT_A_CONDITION = re.compile(r"^fault_|^depth_|damage|balance|misalignment|label$|_file$|_id$|^or_position$")


def columns_of(rows: list[SignalRow], piece_column: str | None) -> list[Columns]:
    """Our columns, and those of the package that vary and do not describe the fault. Takes one row per recording."""
    ours: dict[str, list[str | float | None]] = {
        "speed_rpm": _nominal([_speed(row) for row in rows], [row.get("supply_hz") for row in rows]),
        "load": _nominal([_first(row, LOADS) for row in rows], [None] * len(rows)),
        "specimen": [row.get("bearing_id") for row in rows],
    }
    if len(set(machines := [_first(row, MACHINES) for row in rows])) > 1:
        ours["machine"] = [str(machine) for machine in machines]
    for name in sorted(rows[0].keys() - SIGNAL_COLUMNS - {*ours, *LOADS, *MACHINES, piece_column}):
        if not _NOT_A_CONDITION.search(name) and len({row[name] for row in rows}) > 1:
            ours[name] = [str(row[name]) if isinstance(row[name], bool) else row[name] for row in rows]
    by_row = zip(*ours.values(), strict=True)
    return [{name: value for name, value in zip(ours, values, strict=True) if value is not None} for values in by_row]


def _first(row: SignalRow, columns: tuple[str, ...]) -> str | float | None:
    return next((row[name] for name in columns if name in row), None)


def _speed(row: SignalRow) -> float | None:
    """The set speed where the operating condition names it, as in `1200rpm` or `20Hz`."""
    if stated := re.match(r"(\d+) ?(rpm|Hz$)", row.get("operating_condition", "")):
        return float(stated[1]) * (60 if stated[2] == "Hz" else 1)
    return row.get("speed_rpm")


def _nominal(values: list[str | float | None], settings: list[object]) -> list[str | float | None]:
    """Each number as the median of those that are near it and have the same setting.

    A measured value differs a little from one specimen to the next, and so could give the label away.
    """
    band = nominal_speeds(value for value in values if isinstance(value, int | float))
    members: dict[object, list[float]] = {}
    for value, setting in zip(values, settings, strict=True):
        if isinstance(value, int | float):
            members.setdefault((setting, band[value]), []).append(value)
    medians = {key: median_low(numbers) for key, numbers in members.items()}
    return [
        medians[setting, band[value]] if isinstance(value, int | float) else value
        for value, setting in zip(values, settings, strict=True)
    ]


def machines_of(recordings: list[JoinedRecording], columns: list[Columns], notes: list[str]) -> list[Machine]:
    """The fault orders of the tested bearing. Where bearing models take turns in one rig, adds a `machine` column."""
    if ORDER_NAMES[0] not in recordings[0].row:
        return [Machine()] * len(recordings)
    signals = [list(recording.pieces[0].values()) for recording in recordings]
    # The package gives each sensor the orders of its nearest bearing.
    at_fault = {row["channel"] for rows in signals for row in rows if row["sensor_at_fault"]}
    candidates = [
        {
            tuple(row[name] for name in ORDER_NAMES)
            for row in [row for row in rows if row["channel"] in at_fault] or rows
        }
        for rows in signals
    ]
    orders = [min(candidate) for candidate in candidates]
    usual = tuple(map(median_low, zip(*orders, strict=True)))
    alike = np.allclose(orders, usual, rtol=SAME_BEARING)
    if max(map(len, candidates)) > 1 or (not alike and "machine" in columns[0]):
        notes.append("Methods get no fault orders, as the tested bearings have different ones.")
        return [Machine()] * len(recordings)
    if alike:
        orders = [usual] * len(orders)  # The small differences would tell which manufacturer made the specimen.
    else:
        models: dict[tuple[float, ...], str] = {}
        for recording, own, run_columns in zip(recordings, orders, columns, strict=True):
            run_columns["machine"] = models.setdefault(own, recording.row["bearing_model"])
    return [Machine(**dict(zip(ORDER_NAMES, own, strict=True))) for own in orders]


def windowing_of(runs: Sequence[Run], samples: Sequence[int]) -> Windowing:
    """Windows of a power of two samples, which hold a few revolutions at the lowest speed."""
    shortest, longest = WINDOW_LENGTHS
    rate = commonest_rate(runs)
    needed = [REVOLUTIONS * 60 * rate / run.speed_rpm for run in runs if run.speed_rpm]
    length = min(longest, 2 ** math.ceil(math.log2(max([shortest, *needed]))))
    count = min(MAX_WINDOWS, median_low(samples) // length, MAX_SAMPLES // (length * len(runs)))
    return Windowing(length, max(1, count))
