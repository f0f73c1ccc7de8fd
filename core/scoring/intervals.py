"""Intervals for the mean score over tasks that share runs."""

from dataclasses import dataclass
from math import sqrt
from weakref import WeakKeyDictionary

import numpy as np

from rigbench.contracts.row import Row
from rigbench.scoring.metrics import headline, scores
from rigbench.scoring.outcomes import Subset
from rigbench.scoring.variance import VarianceEstimate, estimate_variance
from rigbench.store.score_cache import cached_score

ALPHA = 0.05
PRIOR_ERRORS = 0.07


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    sd: float | None = None
    """Over tasks, and only descriptive, since tasks share runs. None for a single task."""


_spreads: WeakKeyDictionary[Row, dict[tuple[str, Subset], VarianceEstimate | None]] = WeakKeyDictionary()


def spread(row: Row, metric: str | None = None, subset: Subset = "all") -> VarianceEstimate | None:
    """By default of the headline metric. None if the row has no such score."""
    cached, key = _spreads.setdefault(row, {}), (metric or headline(row), subset)
    if key not in cached:
        cached[key] = _variance(row, *key)
    return cached[key]


@cached_score
def _variance(row: Row, metric: str, subset: Subset) -> VarianceEstimate | None:
    scored = scores(row, metric, subset)
    return estimate_variance(scored) if scored else None


def estimate(row: Row, metric: str | None = None, subset: Subset = "all") -> Estimate | None:
    """The mean over tasks with its 95% interval, by default of the headline metric. None if there is no such score."""
    variance = spread(row, metric, subset)
    return interval(variance) if variance else None


def interval(score: VarianceEstimate, comparisons: int = 1) -> Estimate:
    """Wilson's interval, for as many independent decisions as would give the same variance."""
    mean, units = score.mean, len(score.units)
    # A score of 0 or 1 shows no variance, and then each unit counts as one decision.
    size = (mean * (1 - mean) + PRIOR_ERRORS / units) / (score.variance + PRIOR_ERRORS / units**2)
    return wilson(mean, size, float(quantile(units, comparisons)), score.sd)


def wilson(mean: float, size: float, critical: float, sd: float | None = None) -> Estimate:
    """For a share `mean` of `size` independent decisions."""
    return Estimate(mean, _lower_end(mean, size, critical), 1 - _lower_end(1 - mean, size, critical), sd)


def _lower_end(mean: float, size: float, critical: float) -> float:
    # Wilson's bound misses too often after only one or two events (Brown, Cai and DasGupta, 2001).
    events = size * mean - 0.5 * (size * mean <= 2)
    if events <= 0:
        return 0.0
    half_width = critical * sqrt(events * (1 - events / size) + critical**2 / 4)
    # The usual formula subtracts `half_width`, and can round to below 0.
    return events**2 / size / (events + critical**2 / 2 + half_width)


def quantile(units: int | np.ndarray, comparisons: int = 1) -> np.ndarray:
    """Student's t for a mean of `units` values, for `comparisons` simultaneous intervals (Bonferroni).

    One unit has no degrees of freedom, and is counted as two.
    """
    from scipy.special import stdtrit

    # Rows of one table mostly have the same number of units, and each quantile takes an iteration to find.
    degrees, inverse = np.unique(np.maximum(units - 1, 1), return_inverse=True)
    return np.asarray(-stdtrit(degrees, ALPHA / 2 / max(1, comparisons))[inverse].reshape(np.shape(units)))
