"""Intervals for the mean score over tasks that share runs."""

from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist
from weakref import WeakKeyDictionary

from rigbench.contracts.row import Row
from rigbench.scoring.metrics import headline, scores
from rigbench.scoring.outcomes import Subset
from rigbench.scoring.spread import Spread, spread_of

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    sd: float | None = None
    """Over tasks, and only descriptive, since tasks share runs. None for a single task."""


_spreads: WeakKeyDictionary[Row, dict[tuple[str, Subset], Spread | None]] = WeakKeyDictionary()


def spread(row: Row, metric: str | None = None, subset: Subset = "all") -> Spread | None:
    """By default of the headline metric. None if the row has no such score."""
    known, key = _spreads.setdefault(row, {}), (metric or headline(row), subset)
    if key not in known:
        found = scores(row, *key)
        known[key] = spread_of(found) if found else None
    return known[key]


def estimate(row: Row, metric: str | None = None, subset: Subset = "all") -> Estimate | None:
    """The mean over tasks with its 95% interval, by default of the headline metric. None if there is no such score."""
    found = spread(row, metric, subset)
    return interval(found) if found else None


def interval(found: Spread) -> Estimate:
    """Wilson's interval, for as many independent decisions as would give the same variance."""
    mean, units, z = found.mean, len(found.units), quantile()
    binomial = mean * (1 - mean)
    size = binomial / found.variance if found.variance * units > binomial > 0 else units
    centre, half = size * mean + z * z / 2, z * sqrt(size * binomial + z * z / 4)
    low, high = (centre - half) / (size + z * z), (centre + half) / (size + z * z)
    return Estimate(mean, max(0.0, min(mean, low)), min(1.0, max(mean, high)), found.sd)


def quantile(comparisons: int = 1) -> float:
    """The normal quantile at which `comparisons` intervals all hold together (Bonferroni)."""
    return NormalDist().inv_cdf(1 - ALPHA / 2 / max(1, comparisons))
