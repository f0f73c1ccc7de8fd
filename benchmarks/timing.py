"""Timing a whole command, with the peak memory of its largest process."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import psutil

BENCH = str(Path(sys.executable).with_name("bench"))
BASELINE = Path(__file__).resolve().parent / "baseline"


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_mb: float
    output: str
    cpu_seconds: float = 0.0
    """Of the command and its workers. Windows does not report it."""

    def json(self) -> Any:
        return json.loads(self.output)


def timed(command: Sequence[object], folder: Path) -> Timing:
    """Run in `folder`, which also holds the cache. Memory is sampled ten times a second."""
    environment = os.environ | {"RIGBENCH_CACHE": str(folder / "cache"), "RIGBENCH_DATA": str(folder / "data")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began, peak, cpu_before = time.perf_counter(), 0, _children_cpu_seconds()
        process = subprocess.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=errors)
        watched, looked = psutil.Process(process.pid), began
        while process.poll() is None:
            time.sleep(0.005)
            if time.perf_counter() - looked > 0.1:
                looked = time.perf_counter()
                with suppress(psutil.Error):
                    peak = max(peak, *(p.memory_info().rss for p in (watched, *watched.children(recursive=True))))
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{command} exited with {process.returncode}:\n{errors.read()}")
        return Timing(seconds, peak / 1e6, output.read(), _children_cpu_seconds() - cpu_before)


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def summary(timings: Sequence[Timing]) -> dict[str, float]:
    return {
        "seconds": round(median(t.seconds for t in timings), 2),
        "cpu_seconds": round(median(t.cpu_seconds for t in timings), 2),
        "peak_mb": round(max(t.peak_mb for t in timings)),
    }
