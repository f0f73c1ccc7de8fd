"""Every command and its Python call, on a small and a large rig that are made up here. Each starts with no cache."""

import json
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BENCH, summary, timed

RATE, CLASSES = 10_000, 3
SIZES = {"small": (18, 40_000), "large": (180, 200_000)}
"""Runs, and samples a run, in two channels of Parquet."""

ANY_SIZE = {
    "--help": None,
    "list": "list()",
    "cache": "cache()",
    "new method mine": "new('method', 'mine')",
    "check xgboost": "check('xgboost')",
}
ON_A_RIG = {
    "run -d {rig} -m xgboost -p run-disjoint": "run('{rig}', 'xgboost', 'run-disjoint')",
    "run -d {rig} -m order-spectrum -p cross-speed": "run('{rig}', 'order-spectrum', 'cross-speed')",
    "explain -d {rig} -m xgboost": "explain('{rig}', 'xgboost')",
    "inspect {rig}": "inspect('{rig}')",
    "diagnose {rig} {rig}/new.parquet -m xgboost": "diagnose('{rig}', '{rig}/new.parquet', 'xgboost')",
    "report {rig}/results": "report('{rig}/results')",
}


def write_rig(folder: Path, runs: int, samples: int) -> None:
    rng, time = np.random.default_rng(1), np.arange(samples) / RATE
    rows = [(f"{n}.parquet", n % CLASSES, 900 + 300 * (n // CLASSES % 3), RATE) for n in range(runs)]
    for file, label, rpm, _ in [*rows, ("new.parquet", 1, 900, RATE)]:
        tone = 0.3 * np.sin(2 * np.pi * (3.1 + 2 * label) * rpm / 60 * time)
        pd.DataFrame({axis: tone + rng.normal(size=samples) for axis in ("x", "y")}).to_parquet(folder / file)
    manifest = pd.DataFrame(rows, columns=["file", "label", "speed_rpm", "sample_rate_hz"])
    manifest.to_csv(folder / "runs.csv", index=False)
    timed([BENCH, "run", "-d", folder, "-m", "knn", "-m", "feature-proto"], folder)


def both(command: str, call: str | None) -> dict[str, dict[str, float]]:
    ways = {"command": [BENCH, *shlex.split(command)]}
    if call:
        ways["python"] = [sys.executable, "-c", f"import rigbench; rigbench.{call}"]
    figures = {}
    for way, arguments in ways.items():
        with tempfile.TemporaryDirectory() as folder:
            figures[way] = summary([timed(arguments, Path(folder))])
    return figures


def main() -> None:
    figures = {command: both(command, call) for command, call in ANY_SIZE.items()}
    for size, shape in SIZES.items():
        with tempfile.TemporaryDirectory() as rig:
            write_rig(Path(rig), *shape)
            for command, call in ON_A_RIG.items():
                figures[command.format(rig=size)] = both(command.format(rig=rig), call.format(rig=rig))
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
