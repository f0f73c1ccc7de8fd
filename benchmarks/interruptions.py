"""Kill a run at 20 random moments and resume it, then compare it with an unbroken one. Also time Ctrl-C."""

import json
import os
import random
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from timing import BENCH, timed

from rigbench.store.results import read_row, row_paths

COMMAND = [BENCH, "run", "-d", "motor-sim", "-p", "run-disjoint", "-p", "cross-speed", "-p", "cross-load"]
COMMAND += ["-m", "xgboost", "-m", "knn", "--jobs", "2"]


def stored(folder: Path) -> dict[str, bytes]:
    rows = map(read_row, row_paths(folder / "results"))
    return {row.header.id: row.predictions.probabilities.tobytes() for row in rows if row.predictions}


def stopped(folder: Path, after: float, how: signal.Signals) -> tuple[bool, float, int]:
    """Whether it was still running, the seconds that it took to end, and the workers left a second later."""
    environment = os.environ | {"RIGBENCH_CACHE": str(folder / "cache")}
    process = subprocess.Popen(
        COMMAND, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    time.sleep(after)
    if process.poll() is not None:
        return False, 0, 0
    children = psutil.Process(process.pid).children(recursive=True)
    began = time.perf_counter()
    process.send_signal(how)
    process.wait()
    seconds, left = time.perf_counter() - began, 0
    time.sleep(1)
    for child in children:
        with suppress(psutil.Error):
            left += child.status() != psutil.STATUS_ZOMBIE
    return True, seconds, left


def main() -> None:
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        whole = timed(COMMAND, Path(first)).seconds
        interrupts = [stopped(Path(second), share * whole, signal.SIGINT) for share in (0.04, 0.1, 0.2)]
        kills = [stopped(Path(second), rng.uniform(0.01, 0.15) * whole, signal.SIGKILL) for _ in range(20)]
        timed(COMMAND, Path(second))
        figures = {
            "kills_while_running": sum(running for running, _, _ in kills),
            "rows": len(stored(Path(first))),
            "same_results": stored(Path(first)) == stored(Path(second)),
            "slowest_ctrl_c_seconds": round(max(seconds for _, seconds, _ in interrupts), 2),
            "workers_left": sum(left for _, _, left in interrupts + kills),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
