"""The cost of a task that does nothing, beside benchopt's, and how time and memory grow with the work."""

import json
import sys
import tempfile
from pathlib import Path

from timing import BENCH, Timing, summary, timed

BENCHOPT = {
    "objective.py": """
from benchopt import BaseObjective
class Objective(BaseObjective):
    name = "nothing"
    def set_data(self, x): self.x = x
    def get_objective(self): return {"x": self.x}
    def evaluate_result(self, y): return {"value": 0.0}
    def get_one_result(self): return {"y": 0}
""",
    "datasets/one.py": """
from benchopt import BaseDataset
class Dataset(BaseDataset):
    name = "one"
    def get_data(self): return {"x": 0}
""",
    "solvers/guess.py": """
from benchopt import BaseSolver
class Solver(BaseSolver):
    name = "guess"
    sampling_strategy = "run_once"
    def set_objective(self, x): pass
    def run(self, _): pass
    def get_result(self): return {"y": 0}
""",
}


def ours(tasks: int, runs: int = 24, jobs: int = 2) -> Timing:
    command = [BENCH, "run", "--plugin", Path(__file__).with_name("trivial.py").absolute(), "-m", "guess", "--json"]
    command += ["-d", f"noise:runs={runs}", "-p", "run-disjoint", "--seeds", 1, "--episodes", tasks, "--jobs", jobs]
    with tempfile.TemporaryDirectory() as folder:
        timing = timed(command, Path(folder))
    assert timing.json()[0]["tasks"] == tasks
    return timing


def benchopt(tasks: int, jobs: int) -> Timing:
    with tempfile.TemporaryDirectory() as folder:
        for name, source in BENCHOPT.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_text(source)
        command = [sys.executable, "-m", "benchopt", "run", ".", "--no-plot", "-r", tasks, "-j", jobs]
        return timed(command, Path(folder))


def main() -> None:
    by_tasks = {tasks: ours(tasks) for tasks in (200, 2200, 10_000, 100_000)}
    # The slope between two sizes leaves start-up out. benchopt is given the better of one and two workers.
    ours_ms = (by_tasks[2200].seconds - by_tasks[200].seconds) / 2
    theirs_ms = min((benchopt(2200, jobs).seconds - benchopt(200, jobs).seconds) / 2 for jobs in (1, 2))
    figures = {
        "ms_a_task": {"rigbench": round(ours_ms, 3), "benchopt": round(theirs_ms, 3)},
        "tasks": {tasks: summary([timing]) for tasks, timing in by_tasks.items()},
        "runs": {runs: summary([ours(15, runs)]) for runs in (300, 3000, 30_000)},
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
