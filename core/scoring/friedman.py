"""Friedman's test and Nemenyi's critical difference, as Demšar proposes them (JMLR 7, 2006)."""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from rigbench.scoring.intervals import ALPHA


@dataclass(frozen=True)
class Friedman:
    ranks: np.ndarray
    """(methods,) the mean rank over the datasets, where 1 is best"""
    p_value: float
    critical_difference: float

    @property
    def groups(self) -> list[tuple[int, ...]]:
        """The largest groups of methods with no significant difference, best first. If the test fails, one has all."""
        order = self.ranks.argsort(kind="stable").tolist()
        limit = self.critical_difference if self.p_value < ALPHA else np.inf
        groups: list[tuple[int, ...]] = []
        for place, first in enumerate(order):
            group = tuple(method for method in order[place:] if self.ranks[method] - self.ranks[first] < limit)
            if len(group) > 1 and not (groups and group[-1] == groups[-1][-1]):
                groups.append(group)
        return groups


def friedman(scores: np.ndarray) -> Friedman:
    """From (datasets, methods) scores, where higher is better. The statistic is corrected for ties."""
    from scipy.stats import chi2, rankdata, studentized_range

    datasets, methods = scores.shape
    deviations = rankdata(-scores.round(9), axis=1) - (methods + 1) / 2
    total = (deviations**2).sum()
    statistic = (methods - 1) * (deviations.sum(axis=0) ** 2).sum() / total if total else 0.0
    quantile = studentized_range.ppf(1 - ALPHA, methods, np.inf) / sqrt(2)
    return Friedman(
        ranks=deviations.mean(axis=0) + (methods + 1) / 2,
        p_value=float(chi2.sf(statistic, methods - 1)),
        critical_difference=float(quantile * sqrt(methods * (methods + 1) / (6 * datasets))),
    )
