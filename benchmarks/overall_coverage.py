"""How often the overall score's interval holds the expected score, and how often a board names a false winner.

python benchmarks/overall_coverage.py [--trials N] [--seed N]

All methods of a board are equally good, so any significant difference between two of them is false.
"""

import argparse
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from coverage_rigs import Rig, Shape

from rigbench import Catalogue
from rigbench.registry.registry import Registry
from rigbench.scoring.overall import shared_recordings, weighted_means
from rigbench.scoring.variance import VarianceEstimate, estimate_variance

METHODS = 20


@dataclass(frozen=True)
class Data:
    """Recordings of one shape. Each protocol is a track, and is run on the very same recordings."""

    shape: Shape
    score: float
    more_protocols: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    track: str
    catalogue: Catalogue
    estimates: list[tuple[VarianceEstimate, ...]]
    """By trial, then by method."""


def speeds(runs: int, score: float, *more_protocols: str) -> Data:
    return Data(Shape("run-disjoint:shots=2", runs, 3, "speed_rpm", 3, tasks=9), score, more_protocols)


CROSS_SPEED = "cross-speed:shots=1"
MACHINES = Data(Shape("group-disjoint:by=machine", 8, 3, "machine", 4), 0.55)
SPECIMENS = [
    Data(Shape("specimen-disjoint", runs, 3, "specimen", specimens), score)
    for runs, specimens, score in ((12, 3, 0.55), (6, 2, 0.6), (6, 2, 0.95))
]
CONDITIONS = [speeds(runs, score, CROSS_SPEED) for runs, score in ((18, 0.8), (6, 0.7), (6, 0.97), (12, 0.5))]
COMBINATIONS = Data(Shape("unseen-combination:compounds=0", 3, 19, features=9, tasks=3), 0.7)
BOARDS = {
    "five tracks": [*CONDITIONS, *SPECIMENS, COMBINATIONS, MACHINES],
    "two protocols on four datasets": CONDITIONS,
    "three protocols on one dataset": [speeds(12, 0.75, CROSS_SPEED, "run-disjoint:shots=all")],
    "few specimens, three datasets": SPECIMENS,
    "four machines, and one dataset of runs": [MACHINES, speeds(18, 0.8)],
}


def simulate(data: Data, name: str, seed: int, trials: int) -> list[Table]:
    shapes = [data.shape, *(replace(data.shape, protocol=protocol) for protocol in data.more_protocols)]
    rng, registry = np.random.default_rng([seed, *name.encode()]), Registry()
    rigs = [Rig(shape, registry, rng) for shape in shapes]
    x = rigs[0].noise(trials, METHODS) + rigs[0].separation_for(data.score) * rigs[0].signal[:, None]
    tables = []
    for rig in rigs:
        runs = tuple(replace(run, identity=f"{name}/{run.id}") for run in rig.catalogue.runs)
        by_method = [list(map(estimate_variance, rig.scores(method))) for method in x]
        tables.append(Table(rig.shape.protocol, replace(rig.catalogue, runs=runs), list(zip(*by_method, strict=True))))
    return tables


def measure(tables: list[Table]) -> str:
    sizes = Counter(table.track for table in tables)
    weights = np.array([1 / len(sizes) / sizes[table.track] for table in tables])
    correlation = shared_recordings([table.catalogue for table in tables])
    trials = list(zip(*(table.estimates for table in tables), strict=True))
    boards = [weighted_means(trial, weights, correlation, METHODS * (METHODS - 1) // 2) for trial in trials]
    mean, low, high = np.array([[(s.mean, s.low, s.high) for s in board.scores] for board in boards]).transpose(2, 0, 1)
    gaps = np.abs(mean[:, None] - mean[..., None])
    single_margins = np.array([weighted_means(trial, weights, correlation, 1).margins for trial in trials])
    pairs = ~np.eye(METHODS, dtype=bool)
    return (
        f"coverage {np.mean((low <= mean.mean()) & (mean.mean() <= high)):.1%}, "
        f"width / ideal {np.mean(high - low) / (3.92 * mean.std()):.2f}, "
        f"false winner of one pair {np.mean((gaps > single_margins)[:, pairs]):.1%}, "
        f"of any pair {np.mean([(gap > board.margins).any() for gap, board in zip(gaps, boards, strict=True)]):.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    every = dict.fromkeys(data for datasets in BOARDS.values() for data in datasets)
    tables = {data: simulate(data, str(number), arguments.seed, arguments.trials) for number, data in enumerate(every)}
    for name, datasets in BOARDS.items():
        print(f"{name}: {measure([table for data in datasets for table in tables[data]])}")


if __name__ == "__main__":
    main()
