"""One vocabulary of faults, in which the states of different datasets can be compared."""

import re
from collections.abc import Mapping
from dataclasses import replace

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.errors import unknown

FAULTS = {
    "bearing": ("inner-race", "outer-race", "ball", "cage", "other"),
    "gear": ("broken-tooth", "chipped-tooth", "missing-tooth", "crack", "pitting", "wear", "eccentric", "other"),
    "shaft": ("imbalance", "misalignment", "bent", "crack", "sheared-keyway", "looseness", "other"),
    "rotor": ("broken-bar", "eccentricity", "other"),
    "stator": ("shorted-turns", "other"),
    "supply": ("voltage-unbalance", "other"),
    "belt": ("loose", "other"),
    "propeller": ("broken", "other"),
    "pump": ("leakage", "cavitation", "other"),
    "valve": ("switching-lag", "other"),
    "cooler": ("low-efficiency", "other"),
    "accumulator": ("low-pressure", "other"),
    "motor": ("other",),
    "machine": ("other",),
}
"""The faults of each part. A fault is written `part/fault`, as in `bearing/inner-race`."""

Faults = tuple[str, ...] | None
"""A state's faults. A healthy state has none, and None is unknown."""

_PLAIN_NAMES = {
    "bearing/inner-race": "inner|irf?",
    "bearing/outer-race": "outer|orf?",
    "bearing/ball": "ball|roller|rollingelement",
    "bearing/cage": "cage",
}
_FILLER = re.compile(r"\d+ ?(mm|mil|in(ch)?)\b|bearing|race(way)?|ring|fault|defect|damage|[^a-z]")


def check_fault(name: str) -> None:
    known = [f"{part}/{fault}" for part, faults in FAULTS.items() for fault in faults]
    if name not in known:
        raise unknown("fault", name, known)


def with_faults(catalogue: Catalogue, component_faults: Mapping[str, str]) -> Catalogue:
    """The catalogue with `faults` filled in from its levels, given the fault that each component can have."""
    names = [component_faults[component] for component in catalogue.components]
    faults = {
        label: tuple(sorted({name for name, level in zip(names, levels, strict=False) if level}))
        for label, levels in catalogue.states.items()
    }
    return replace(catalogue, faults=faults)


def faults_of(catalogue: Catalogue) -> dict[str, Faults]:
    """Each label's faults: as the dataset states them, or else as the names of the label or its components imply."""
    faults: dict[str, Faults] = {}
    for label, levels in catalogue.states.items():
        components = [_named_fault(name) for name, level in zip(catalogue.components, levels, strict=True) if level]
        names = components if components and all(components) else [_named_fault(label)]
        faults[label] = () if label == catalogue.healthy else tuple(sorted(set(names))) if all(names) else None
    return faults | {label: stated for label, stated in catalogue.faults.items() if label in faults}


def _named_fault(name: str) -> str:
    """The fault that a name such as `IR007` or `Outer race fault` plainly stands for, or else ""."""
    if (part := name.partition("/"))[2] in FAULTS.get(part[0], ()):
        return name
    letters = _FILLER.sub("", name.lower())
    return next((fault for fault, pattern in _PLAIN_NAMES.items() if re.fullmatch(pattern, letters)), "")
