"""The package's faults in our vocabulary, and the classes that they make."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from rigbench.contracts.errors import InputError
from rigbench.plugins.datasets.bearing_datasets.recordings import SignalRow

Label = Literal["type", "size", "native"]

_RULES = (
    # The package's fault_type, a pattern in the fault's location and the publisher's words for it, and our name.
    ("inner", "", "bearing/inner-race"),
    ("outer", "", "bearing/outer-race"),
    ("rolling_element", "", "bearing/ball"),
    ("cage", "", "bearing/cage"),
    ("bearing", "", "bearing/other"),
    ("gear", "chipped", "gear/chipped-tooth"),
    ("gear", "miss", "gear/missing-tooth"),
    ("gear", "broken|break", "gear/broken-tooth"),
    ("gear", "crack", "gear/crack"),
    ("gear", "pitting", "gear/pitting"),
    ("gear", "wear|worn", "gear/wear"),
    ("gear", "eccentric", "gear/eccentric"),
    ("gear", "", "gear/other"),
    ("shaft", "bent|bend|bowed", "shaft/bent"),
    ("shaft", "keyway", "shaft/sheared-keyway"),
    ("shaft", "", "shaft/other"),
    ("unbalance", "", "shaft/imbalance"),
    ("misalignment", "", "shaft/misalignment"),
    ("looseness", "", "shaft/looseness"),
    ("electrical", "^motor_stator", "stator/shorted-turns"),
    ("electrical", "^motor_supply", "supply/voltage-unbalance"),
    ("electrical", "^motor_rotor .*(bar|RB)", "rotor/broken-bar"),
    ("electrical", "^motor_rotor", "rotor/other"),
    ("other", "^motor_rotor .*eccentricity", "rotor/eccentricity"),
    ("other", "^motor_stator", "stator/other"),
    ("other", "^motor_shaft|^coupling", "shaft/other"),
    ("other", "^motor", "motor/other"),
    ("other", "^pump .*cavitation", "pump/cavitation"),
    ("other", "^pump", "pump/other"),
    ("other", r"^\w*bearing", "bearing/other"),
)
_SHORT_NAMES = {
    "bearing/inner-race": "inner",
    "bearing/outer-race": "outer",
    "bearing/ball": "ball",
    "bearing/cage": "cage",
}


class States(NamedTuple):
    components: tuple[str, ...]
    labels: list[str]
    """One for each row, like `levels`."""
    levels: list[tuple[int, ...]]
    faults: dict[str, tuple[str, ...]]


def row_faults(row: SignalRow) -> tuple[str, ...]:
    if row["fault_type"] == "normal":
        return ()
    types, locations = row["fault_type"].split("+"), row["fault_location"].split("+")
    if len(locations) != len(types):
        locations = ["unknown"] * len(types)
    details = row.get("fault_detail", "").split("; ")
    if "fault_detail" not in row or len(details) != len(types):
        details = [f"{row['native_label']} {row.get('fault_severity', '')}"] * len(types)
    return tuple(sorted(set(map(_fault, types, locations, details))))


def _fault(fault_type: str, location: str, detail: str) -> str:
    text = f"{location} {detail}"
    names = (name for kind, pattern, name in _RULES if kind == fault_type and re.search(pattern, text))
    return next(names, "machine/other")


def _short_name(fault: str) -> str:
    return _SHORT_NAMES.get(fault) or fault.removesuffix("/other").replace("/", "-")


def _suits_grades(rows: list[SignalRow], faults: list[tuple[str, ...]]) -> bool:
    """Whether each grade of severity should be a class of its own."""
    if len(set(faults)) == 1:
        return True
    # Holding out a specimen needs several per class, and each grade is usually one specimen.
    if "bearing_id" in rows[0] or max(map(len, faults)) > 1:
        return False
    return min(Counter(zip(faults, (row["fault_severity_level"] for row in rows), strict=True)).values()) > 1


def states(rows: list[SignalRow], label: Label | None) -> States:
    """The classes of the recordings, given one row of each."""
    faults = [row_faults(row) for row in rows]
    graded = "fault_severity_level" in rows[0]
    label = label or ("size" if graded and _suits_grades(rows, faults) else "type")
    if label == "size" and not graded:
        raise InputError(f"{rows[0]['dataset']} does not grade its faults. Use label=type or label=native.")
    grades = [row["fault_severity_level"] if label == "size" else 1 for row in rows]
    labels = []
    for row, present, grade in zip(rows, faults, grades, strict=True):
        name = "+".join(map(_short_name, present)) or "healthy"
        if label == "size" and present:
            name += f"_{grade}"
        labels.append(row["native_label"] if label == "native" else name)
    components = sorted(set[str]().union(*faults), key=_short_name)
    # Two native labels may have the same faults, and the grade of a compound fault is not that of each of its parts.
    if label == "native" or (label == "size" and max(map(len, faults)) > 1):
        components = []
    levels = [
        tuple(grade if fault in present else 0 for fault in components)
        for present, grade in zip(faults, grades, strict=True)
    ]
    return States(tuple(map(_short_name, components)), labels, levels, dict(zip(labels, faults, strict=True)))
