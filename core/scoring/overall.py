"""Several methods' weighted mean scores over the same tables, and the intervals of their differences."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.scoring.differences import difference_variances
from rigbench.scoring.intervals import PRIOR_ERRORS, Estimate, quantile, wilson
from rigbench.scoring.variance import VarianceEstimate

Estimates = Sequence[Sequence[VarianceEstimate]]
"""By table, then by method."""


@dataclass(frozen=True)
class WeightedMeans:
    scores: list[Estimate]
    margins: np.ndarray
    """(methods, methods) half-widths of the intervals of the paired differences"""


def weighted_means(tables: Estimates, weights: np.ndarray, correlation: np.ndarray, comparisons: int) -> WeightedMeans:
    """`weights` is (tables,) and adds up to 1. `correlation` is between tables.

    For a single table, these are its own intervals.
    """
    # Rerun benchmarks/overall_coverage.py after any change here.
    return WeightedMeans(_scores(tables, weights, correlation), _margins(tables, weights, correlation, comparisons))


def _scores(tables: Estimates, weights: np.ndarray, correlation: np.ndarray) -> list[Estimate]:
    """Wilson's intervals. With Welch and Satterthwaite's degrees of freedom, a small table can widen them much."""
    means = weights @ np.array([[estimate.mean for estimate in table] for table in tables])
    units = np.array([[len(estimate.units) for estimate in table] for table in tables])
    floors = PRIOR_ERRORS / units**2
    variances = np.array([[estimate.variance for estimate in table] for table in tables]) + floors
    parts = _variance_parts(variances, weights, correlation)
    variance, floor = parts.sum(axis=-1), _variance_parts(floors, weights, correlation).sum(axis=-1)
    sizes = (means * (1 - means) + np.sqrt(PRIOR_ERRORS * floor)) / variance
    errors = parts / np.sqrt(np.maximum(units.T - 1, 1))
    degrees = variance**2 / (errors * (errors @ correlation**2)).sum(axis=-1)
    return list(map(wilson, means.clip(0, 1).tolist(), sizes.tolist(), quantile(degrees + 1).tolist()))


def _margins(tables: Estimates, weights: np.ndarray, correlation: np.ndarray, comparisons: int) -> np.ndarray:
    """As for one table, with all the distinct units. The datasets share the allowance for two more of them."""
    novelty = 1 / correlation.sum(axis=1)  # A dataset's tables add up to 1.
    by_table = [difference_variances(table, 1 / novelty.sum()) for table in tables]
    variances, units = map(np.array, zip(*by_table, strict=True))
    variance = _variance_parts(variances, weights, correlation).sum(axis=-1)
    return np.asarray(quantile(np.tensordot(novelty, units, 1), comparisons) * np.sqrt(variance))


def _variance_parts(variances: np.ndarray, weights: np.ndarray, correlation: np.ndarray) -> np.ndarray:
    """From (tables, ...) variances, (..., tables) what each table adds to the variance of the weighted mean."""
    deviations = np.moveaxis(np.sqrt(variances), 0, -1) * weights
    return np.asarray(deviations * (deviations @ correlation))


def shared_recordings(catalogues: Sequence[Catalogue]) -> np.ndarray:
    """(tables, tables) the share of their recordings that two tables have in common, from 0 to 1.

    It stands for the correlation of their scores, which cannot be measured where one counts runs and the other
    specimens. So a second protocol on the same recordings adds no evidence.
    """
    identities: dict[str, set[str]] = {}
    for catalogue in catalogues:
        for run in catalogue.runs:
            identities.setdefault(run.id, set()).add(run.identity or run.id)

    def sources(run: Run) -> set[str]:
        # A combined dataset rescales its runs, so only their names tell where they come from.
        name = run.id.removeprefix(f"{run.columns.get('dataset')}/")
        return identities[name] if name != run.id and name in identities else {run.identity or run.id}

    recordings = [set().union(*map(sources, catalogue.runs)) for catalogue in catalogues]
    shared = np.array([[len(first & second) for second in recordings] for first in recordings])
    return np.asarray(shared / np.sqrt(np.outer(shared.diagonal(), shared.diagonal())))
