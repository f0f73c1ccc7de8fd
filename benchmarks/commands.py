"""The commands and Python calls of the manual, on a small and a large synthetic rig. Each starts with no cache.

Downloads and clusters are left out. Neural networks and the two studies have benchmarks of their own.
"""

import argparse
import json
import re
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from timing import BENCH, summary, timed

RATE = 10_000
BEARING = {"bpfo": 3.585, "bpfi": 5.415, "bsf": 2.357, "ftf": 0.398}
IMPACT_ORDERS = {"healthy": 0, "outer_race": BEARING["bpfo"], "inner_race": BEARING["bpfi"]}
SIZES = {"small": (27, 40_000), "large": (216, 200_000)}
"""Runs, and samples per run, in two channels of Parquet. The new recording is a CSV file of five times that length."""

NO_DATA = [
    "bench --help",
    "bench list",
    "bench list xgboost",
    "bench cache",
    "bench cache --prune --older-than 30",
    "bench new method mine",
    "bench check xgboost",
    "bench check order-spectrum",
    "bench check cross-speed",
    "bench check motor-sim",
    "bench explain -d motor-sim",
    "bench inspect printer-sim",
    "bench inspect motor-sim",
    "rigbench.list()",
    "rigbench.check('knn')",
]
ARRAYS = (
    "import numpy as np; x = np.load('{rig}/windows.npy'); run = np.arange(len(x)) // (len(x) // {runs});"
    "data = rigbench.from_arrays(x, run % 3, run=run, sample_rate=10_000);"
)
ON_A_RIG = [
    "bench run -d {rig} -m xgboost -p run-disjoint",
    "bench run -d {rig} -m order-spectrum -p cross-speed",
    "bench run -d {rig} -m xgboost -p cross-machine",
    "bench run -d {rig} -m fault-orders -p cross-machine",
    "bench run -d {rig} -m xgboost -p run-disjoint:test_snr_db=[-4,0,4,clean]",
    "bench run -d {rig} -m svm -p run-disjoint --sweep C=1,10 --sweep shots=1,2,3",
    "bench run -d {rig} -m knn -p time-blocks",
    "bench run -d {rig} -m wsv -p run-disjoint",
    "bench check manifest:path={rig}",
    "bench explain -d {rig} -m xgboost",
    "bench explain -d {rig} -m order-spectrum",
    "bench inspect {rig}",
    "bench inspect {rig}/new.csv",
    "bench diagnose {rig} {rig}/new.csv --speed-rpm 900 -m xgboost",
    "bench diagnose {rig} {rig}/new.csv --speed-rpm 900",
    "bench diagnose {rig}/new.csv --speed-rpm 900 --bearing balls=9,ball=7.94,pitch=39.04",
    "bench report {rig}/results",
    "bench report {rig}/results --table latex --by shots",
    "bench report {rig}/results --by shots --figure sweep,confusion",
    "rigbench.run('{rig}', 'xgboost', 'run-disjoint').table",
    "rigbench.report('{rig}/results').table",
    "rigbench.fit('{rig}', 'xgboost').predict('{rig}/new.csv', speed_rpm=900)",
    "rigbench.fit('{rig}', 'order-spectrum').predict('{rig}/new.csv', speed_rpm=900)",
    ARRAYS + "rigbench.run(data, 'knn', 'run-disjoint')",
    "splits = rigbench.splits('{rig}', 'run-disjoint'); splits.submit('mine', [[0] * len(s.query) for s in splits])",
]


def recording(rng: np.random.Generator, samples: int, label: str, speed_rpm: float) -> np.ndarray:
    """(2, samples) of noise, a shaft tone, and a resonance that rings at each impact."""
    seconds = np.arange(samples) / RATE
    turns = speed_rpm / 60 * seconds + rng.random()
    ringing = np.exp(-12 * (turns * IMPACT_ORDERS[label] % 1)) * np.sin(2 * np.pi * 3100 * seconds)
    return rng.normal(size=(2, samples)) + 0.3 * np.sin(2 * np.pi * turns) + (0 if label == "healthy" else ringing)


def write_rig(folder: Path, runs: int, samples: int) -> None:
    rng, labels, rows, windows = np.random.default_rng(1), list(IMPACT_ORDERS), [], []
    for run in range(runs):
        label, speed_rpm, machine = labels[run % 3], 900 + 300 * (run // 3 % 3), "abc"[run // 9 % 3]
        signal = recording(rng, samples, label, speed_rpm)
        pd.DataFrame(signal.T, columns=["x", "y"]).to_parquet(folder / f"{run}.parquet")
        windows += np.split(signal.astype(np.float32), samples // 2000, axis=1)
        rows.append({"file": f"{run}.parquet", "label": label, "speed_rpm": speed_rpm, "machine": machine})
    pd.DataFrame(rows).assign(sample_rate_hz=RATE, **BEARING).to_csv(folder / "runs.csv", index=False)
    np.save(folder / "windows.npy", windows)
    new = pd.DataFrame(recording(rng, 5 * samples, "outer_race", 900).T, columns=["x", "y"])
    new.set_axis(new.index / RATE).to_csv(folder / "new.csv", index_label="time_s")
    methods = ["-m", "knn", "-m", "feature-proto"]
    timed([BENCH, "run", "-d", folder, *methods, "-p", "run-disjoint", "--sweep", "shots=1,2,3"], folder)


def measure(case: str, **values: object) -> dict[str, float]:
    if case.startswith("bench "):
        command = [BENCH, *(word.format(**values) for word in shlex.split(case)[1:])]
    else:
        command = [sys.executable, "-c", f"import rigbench; {case.format(**values)}"]
    with tempfile.TemporaryDirectory() as folder:
        return summary([timed(command, Path(folder))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only the cases that match this regular expression")
    parser.add_argument("--size", choices=SIZES, help="default: both")
    arguments = parser.parse_args()
    is_chosen = re.compile(arguments.pattern).search
    for case in filter(is_chosen, NO_DATA):
        print(json.dumps({"case": case, **measure(case)}), flush=True)
    cases = list(filter(is_chosen, ON_A_RIG))
    for size, (runs, samples) in SIZES.items():
        if cases and arguments.size in (None, size):
            with tempfile.TemporaryDirectory() as rig:
                write_rig(Path(rig), runs, samples)
                for case in cases:
                    figures = measure(case, rig=Path(rig).as_posix(), runs=runs)
                    print(json.dumps({"case": case, "rig": size, **figures}), flush=True)


if __name__ == "__main__":
    main()
