"""`bench run -d FOLDER` from an empty cache: the time to its first table and to its end, its memory and its results.

python benchmarks/default_run.py FOLDER... [--bench OTHER_BENCH]
python benchmarks/default_run.py --growth 48      # synthetic rigs of 48 and 480 runs
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from timing import BENCH

STATES = [(bearing, gear) for bearing in range(4) for gear in range(2)]
RATE_HZ, SECONDS = 8000, 4


def write_rig(folder: Path, runs: int) -> Path:
    """Eight states of two components, with three speeds, two loads and three specimens. A fault is a faint tone."""
    folder.mkdir()
    random, time_s = np.random.default_rng(0), np.arange(RATE_HZ * SECONDS) / RATE_HZ
    lines = ["file,label,sample_rate_hz,speed_rpm,load,specimen,fault.bearing,fault.gear"]
    for number in range(runs):
        repeat, state = divmod(number, len(STATES))
        (bearing, gear), speed = STATES[state], 1200 + 300 * (repeat % 3)
        tones = [(1, 1), (3.3 + bearing, 0.2 * (bearing > 0)), (23, 0.2 * gear)]
        signal = sum(size * np.sin(2 * np.pi * order * speed / 60 * time_s) for order, size in tones)
        np.save(folder / f"{number}.npy", (signal + random.normal(size=len(time_s))).astype(np.float32))
        label = f"bearing{bearing}-gear{gear}" if state else "healthy"
        conditions = f"{RATE_HZ},{speed},{repeat % 2},{label}-{repeat // 2 % 3}"
        lines.append(f"{number}.npy,{label},{conditions},{bearing},{gear}")
    (folder / "runs.csv").write_text("\n".join(lines), encoding="utf-8")
    return folder


def growth(bench: str, runs: int) -> dict[str, object]:
    """The figures for `runs` and for ten times as many, and their ratios."""
    figures = []
    for size in (runs, 10 * runs):
        with tempfile.TemporaryDirectory() as folder:
            figures.append(measure(bench, write_rig(Path(folder) / "rig", size), Path(folder)))
    small, large = figures
    ratios = {name: round(large[name] / small[name], 1) for name in ("cpu_s", "seconds", "peak_mb", "results_mb")}
    return {f"{runs} runs": small, f"{10 * runs} runs": large, "ratios": ratios}


def measure(bench: str, data: Path, folder: Path) -> dict[str, float | None]:
    """Memory is the peak of all its processes together, with the pages that they share counted once.

    Memory and CPU time are sampled twice a second.
    """
    cpu_s = {}
    environment = os.environ | {"RIGBENCH_CACHE": str(folder / "cache")}
    output, began, first_table, peak = folder / "output", time.perf_counter(), None, 0
    with output.open("w") as stream:
        command = [bench, "run", "-d", data.absolute()]
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=stream, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            time.sleep(0.5)
            if first_table is None and output.stat().st_size:
                first_table = round(time.perf_counter() - began, 1)
            with suppress(psutil.Error):
                processes = [process, *process.children(recursive=True)]
                cpu_s |= {p.pid: sum(p.cpu_times()[:2]) for p in processes}
                peak = max(peak, sum(p.memory_full_info().pss for p in processes))
    if process.returncode:
        raise SystemExit(f"{command} exited with {process.returncode}.")
    return {
        "first_table_s": first_table,
        "seconds": round(time.perf_counter() - began, 1),
        "cpu_s": round(sum(cpu_s.values()), 1),
        "peak_mb": round(peak / 1e6),
        "results_mb": round(sum(path.stat().st_size for path in (folder / "results").rglob("*")) / 1e6, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--growth", type=int, metavar="RUNS", help="also time rigs of RUNS and ten times as many")
    parser.add_argument("--bench", default=BENCH, help="the command of another version")
    arguments = parser.parse_args()
    if arguments.growth:
        print(json.dumps(growth(arguments.bench, arguments.growth)), flush=True)
    for data in arguments.folders:
        with tempfile.TemporaryDirectory() as folder:
            print(json.dumps({data.name: measure(arguments.bench, data, Path(folder))}), flush=True)


if __name__ == "__main__":
    main()
