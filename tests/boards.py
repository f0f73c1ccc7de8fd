"""A tiny rig with awkward labels, and its results, for tests of the leaderboard."""

import csv
from dataclasses import replace

import numpy as np
from fakes import Centroid

import rigbench
from rigbench.store.results import read_row, row_paths, write_row

AWKWARD = ("</script><b>x", "=1+1", "50%_a")
SUITE = """title = "Pumps <i>2027"
datasets = ["rig"]
protocols = [{ name = "run-disjoint", shots = 2 }]
seeds = [1, 2]
episodes = 2
"""


class Guess(Centroid):
    """Always the first class."""

    def predict_proba(self, query):
        return np.eye(len(self.means))[np.zeros(len(query.x), int)]


class Unfit(Centroid):
    def fit(self, support, validation):
        raise rigbench.Skip(f"It cannot learn {AWKWARD[0]}.")


def write_rig(folder, seed=0, specimens=2):
    """Each class has its own loudness, over 12 runs and 2 loads."""
    folder.mkdir(parents=True)
    random = np.random.default_rng(seed)
    with (folder / "runs.csv").open("w", newline="") as stream:
        manifest = csv.writer(stream)
        manifest.writerow(["file", "label", "sample_rate_hz", "load", "specimen"])
        for level, label in enumerate(("healthy", *AWKWARD)):
            for number in range(12):
                np.save(folder / f"{level}-{number:02}.npy", random.normal(0, 3**level, 1024))
                manifest.writerow(
                    [f"{level}-{number:02}.npy", label, 1000, number // 6, f"{level}-{number % specimens}"]
                )
    return folder


def run(dataset, out, methods=None, protocols="run-disjoint:shots=2", **options):
    options = {"seeds": [1, 2], "episodes": 2} | options
    return rigbench.run(dataset, methods or [Centroid(), Guess()], protocols, jobs=0, out=out, **options)


def edit(folder, method, change):
    """Rewrite a method's result file as `change(row)` gives it."""
    (path,) = [path for path in row_paths(folder) if read_row(path).header.method == method]
    write_row(path, change(read_row(path)))
    return path


def with_header(row, **fields):
    return replace(row, header=replace(row.header, **fields))


def with_predictions(row, **fields):
    return replace(row, predictions=replace(row.predictions, **fields))
