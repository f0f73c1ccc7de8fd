"""The interval of a paired difference between two mean scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.scoring.intervals import quantile
from rigbench.scoring.variance import VarianceEstimate, covariance


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, margin: float) -> "Difference":
        return cls(float(mean), max(-1.0, float(mean - margin)), min(1.0, float(mean + margin)))

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0

    def reversed(self) -> "Difference":
        return Difference(-self.mean, -self.high, -self.low)


def paired_difference(a: VarianceEstimate, b: VarianceEstimate, comparisons: int = 1) -> Difference:
    return Difference.around(a.mean - b.mean, margins([a, b], comparisons)[0, 1])


def margins(estimates: Sequence[VarianceEstimate], comparisons: int) -> np.ndarray:
    """(n, n) half-widths of the intervals of the differences."""
    variance, units = difference_variances(estimates)
    return quantile(units, comparisons) * np.sqrt(variance)


def difference_variances(estimates: Sequence[VarianceEstimate], share: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """(n, n) the variance of each difference, and (n, n) its number of units.

    They allow for two more units on which the methods disagree, one each way. So no variance is zero, and as in a
    sign test it takes about six one-sided disagreements to declare a winner. In a mean over tables, each table gets
    a `share` of the two.
    """
    covariances = covariance(estimates)
    variance = np.maximum(covariances.diagonal() + covariances.diagonal()[:, None] - 2 * covariances, 0)
    sizes = np.array([len(estimate.units) for estimate in estimates])
    units = np.minimum.outer(sizes, sizes)
    return variance + 2 * share / units**2, units
