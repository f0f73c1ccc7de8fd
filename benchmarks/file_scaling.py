"""How `bench run` on a folder of CSV files grows with the number of runs and with their length.

    python benchmarks/file_scaling.py

Each case starts with an empty cache, in a process of its own. Times are processor times.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BENCH, timed

from rigbench.contracts.files import File
from rigbench.io.files import read_signal

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import forms

RUNS, SAMPLES, LABELS, RATE = 40, 40_000, 4, 12_800


def write(folder: Path, runs: int, samples: int) -> list[Path]:
    rng, times = np.random.default_rng(0), np.arange(samples) / RATE
    paths = [folder / f"state{run % LABELS}" / f"{run}.csv" for run in range(runs)]
    for run, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        signal = rng.normal(size=(3, samples)) + 0.2 * np.sin(2 * np.pi * 400 * (1 + run % LABELS) * times)
        forms.clean(path, {"time": times, **dict(zip("xyz", signal.round(6), strict=True))}, RATE)
    return paths


def run(folder: Path) -> tuple[float, float]:
    """Seconds, and peak memory in megabytes."""
    options = ["-d", "recordings", "-m", "xgboost", "-p", "run-disjoint", "--seeds", "42", "--jobs", "0"]
    timing = timed([BENCH, "run", *options], folder)
    return timing.cpu_seconds, timing.peak_mb


def rate(read, paths: list[Path]) -> float:
    """Megabytes a second."""
    read(paths[0])
    began = time.process_time()
    for path in paths:
        read(path)
    return sum(path.stat().st_size for path in paths) / 1e6 / (time.process_time() - began)


def main() -> None:
    cases = {}
    for runs, samples in [(RUNS, SAMPLES), (10 * RUNS, SAMPLES), (RUNS, 10 * SAMPLES)]:
        with tempfile.TemporaryDirectory() as folder:
            paths = write(Path(folder, "recordings"), runs, samples)
            size = sum(path.stat().st_size for path in paths) / 1e6
            seconds, memory = run(Path(folder))
            ours, theirs = rate(lambda path: read_signal(File(path)), paths[:8]), rate(pd.read_csv, paths[:8])
            figures = {"data_mb": size, "seconds": seconds, "peak_mb": memory, "mb_s": ours, "pandas_mb_s": theirs}
            cases[f"{runs} runs of {samples}"] = {name: round(figure, 1) for name, figure in figures.items()}
    print(json.dumps(cases, indent=2))


if __name__ == "__main__":
    main()
