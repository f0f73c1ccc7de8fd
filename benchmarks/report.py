"""Time `bench report` on 2,000 result files and the opening of its page in Chromium, and print one JSON object.

The rows are made up: 10 datasets of 8 classes x 12 runs, 4 protocols and 50 methods, with 15 tasks each.
Writing them takes longer than the report, and 1.4 GB of disk. To time a real board in their place:

python benchmarks/report.py --results board --suite standard
"""

import argparse
import json
import resource
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from browser import seconds_to_open
from timing import BENCH, summary, timed

import rigbench
from rigbench import Catalogue, Channel, Run, Signal, Windowing
from rigbench.hashing import digest
from rigbench.store.results import row_path, write_row

PROTOCOLS = ["run-disjoint:shots=1", "run-disjoint:shots=3", "run-disjoint:shots=5", "specimen-disjoint"]


class Noise(rigbench.Dataset):
    seed: int = 0

    def catalogue(self):
        runs = [
            Run(f"{label}-{number:02}", label, columns={"specimen": f"{label}-{number % 3}"}, sample_rate=1000.0)
            for label in ["healthy", *(f"fault-{number}" for number in range(7))]
            for number in range(12)
        ]
        channels = (Channel("x", "vibration"),)
        return Catalogue(tuple(runs), channels, windowing=Windowing(32, 8), simulated=True, name=f"noise-{self.seed}")

    def load(self, run):
        return Signal(np.random.default_rng([self.seed, *run.id.encode()]).normal(size=(1, 256)), ("x",))


class Uniform(rigbench.Method):
    def fit(self, support, validation):
        self.classes = len(support.classes)

    def predict_proba(self, query):
        return np.full((len(query.x), self.classes), 1 / self.classes)


def write_rows(folder, datasets, methods):
    """Real tasks and headers, with random probabilities that lean toward the truth by each method's skill."""
    random = np.random.default_rng(0)
    for row in rigbench.run([Noise(seed=s) for s in range(datasets)], [Uniform()], PROTOCOLS, jobs=0, out=None).rows:
        stored, catalogue = row.predictions, row.catalogue
        truth = np.eye(8)[[catalogue.labels.index(run.label) for run in catalogue.runs]]
        for number in range(methods):
            margins = (truth * 3 * number / methods + random.normal(size=truth.shape))[stored.run]
            odds = np.exp(margins + random.normal(size=margins.shape))
            name = f"method-{number:02}"
            header = replace(row.header, id=digest(row.header.id, name), method=name, variant=name)
            predictions = replace(stored, probabilities=odds / odds.sum(axis=1, keepdims=True))
            write_row(row_path(folder, header), replace(row, header=header, predictions=predictions))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=10)
    parser.add_argument("--methods", type=int, default=50)
    parser.add_argument("--keep", type=Path, help="a folder for the rows and the page, which a later call reuses")
    parser.add_argument("--results", type=Path, help="report on this folder, and write no rows")
    parser.add_argument("--suite")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        if not (arguments.results or (folder / "rows").exists()):
            write_rows(folder, arguments.datasets, arguments.methods)
        results = (arguments.results or folder).absolute()
        suite = ["--suite", arguments.suite] if arguments.suite else []
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        timing = timed([BENCH, "report", results, *suite, "--out", ".", "--json"], folder)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        figures = summary([timing]) | {
            "processor_seconds": round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 2),
            "rows": len(timing.json()),
            "page_mb": round((folder / "index.html").stat().st_size / 1e6, 1),
            "seconds_to_open": seconds_to_open(folder / "index.html"),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
