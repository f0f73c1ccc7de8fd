"""The runs that a runs.csv lists."""

import csv
from pathlib import Path

from rigbench.contracts.catalogue import Catalogue, Run, state_label
from rigbench.contracts.files import File, files_in


def find_manifest(path: Path) -> File | None:
    if path.suffix == ".zip":
        return next((file for file in files_in(path) if file.name == "runs.csv"), None)
    path = path / "runs.csv" if path.is_dir() else path
    return File(path) if path.is_file() else None


def read_manifest(path: Path) -> Catalogue:
    file = find_manifest(path)
    assert file
    rows = list(csv.DictReader(file.read().decode().splitlines()))
    components = tuple(name[6:] for name in rows[0] if name.startswith("fault."))
    runs = []
    for row in rows:
        name, levels = row.pop("file"), tuple(int(row.pop(f"fault.{component}")) for component in components)
        label, rate = row.pop("label", "") or state_label(components, levels), float(row.pop("sample_rate_hz"))
        tacho, pulses = row.pop("tacho", None), float(row.pop("pulses_per_rev", 1))
        columns = {key: float(value) if key == "speed_rpm" else value for key, value in row.items()}
        source = File(file.path, file.member[:-8] + name) if file.member else File(file.path.parent / name)
        runs.append(Run(name, label, (source,), levels, columns, rate))
    title = file.path.stem if file.member else file.path.absolute().parent.name
    return Catalogue(tuple(runs), (), components=components, tacho=tacho, pulses_per_rev=pulses, name=title)
