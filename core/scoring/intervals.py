"""Intervals for the mean score over tasks that share runs."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from rigbench.contracts.row import Row
from rigbench.scoring.metrics import Scores, scores
from rigbench.scoring.outcomes import Subset

Z = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    sd: float | None = None
    """Over tasks, and only descriptive, since tasks share runs. None for a single task."""


def estimate(row: Row, metric: str | None = None, subset: Subset = "all") -> Estimate | None:
    """The mean over tasks with its 95% interval, by default of the headline metric. None if there is no such score."""
    found = scores(row, metric, subset)
    return None if found is None else interval(found)


def interval(found: Scores) -> Estimate:
    scored = found.tasks[~np.isnan(found.tasks)]
    mean, sd = float(scored.mean()), float(scored.std(ddof=1)) if len(scored) > 1 else None
    influence = np.bincount(found.outcomes.run, found.slopes) / len(scored)
    variance = float(influence @ influence) + (sd or 0.0) ** 2 / len(scored)
    runs = np.count_nonzero(np.bincount(found.outcomes.run))
    size = min(runs, mean * (1 - mean) / variance) if variance > 1e-20 else runs
    return Estimate(mean, *wilson(mean, size), sd)


def wilson(mean: float, size: float, z: float = Z) -> tuple[float, float]:
    centre, half = size * mean + z * z / 2, z * sqrt(size * mean * (1 - mean) + z * z / 4)
    return max(0.0, min(mean, (centre - half) / (size + z * z))), min(1.0, max(mean, (centre + half) / (size + z * z)))
