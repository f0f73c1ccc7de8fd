"""The Average column of a paper's table: a method's plain mean over settings or datasets, and its uncertainty.

Settings have the same units, so their covariance is measured here. `overall` joins tables whose units may differ.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rigbench.scoring.variance import VarianceEstimate, covariance


def average(estimates: Sequence[VarianceEstimate], datasets: Sequence[str]) -> VarianceEstimate:
    """The plain mean, with the SD over the estimates. `datasets` names the data behind each.

    Datasets are independent. Scores on one dataset share runs, and never count as better than independent.
    """
    count, means = len(estimates), [estimate.mean for estimate in estimates]
    by_unit: dict[str, float] = {}
    by_task: list[np.ndarray] = []
    variance = 0.0
    for dataset in dict.fromkeys(datasets):
        members = [estimate for estimate, name in zip(estimates, datasets, strict=True) if name == dataset]
        covariances = covariance(members)
        variance += max(covariances.sum(), covariances.trace())
        members = list(map(_with_full_variance, members))
        for member in members:
            for unit, deviation in zip(member.units, member.by_unit, strict=True):
                by_unit[f"{dataset}/{unit}"] = by_unit.get(f"{dataset}/{unit}", 0.0) + deviation
        deviations = [member.by_task for member in members]
        by_task += [np.sum(deviations, axis=0)] if len(set(map(len, deviations))) == 1 else deviations
    return VarianceEstimate(
        mean=float(np.mean(means)),
        sd=float(np.std(means, ddof=1)) if count > 1 else None,
        variance=float(variance) / count**2,
        units=tuple(by_unit),
        by_unit=np.array(list(by_unit.values())) / count,
        by_task=np.concatenate(by_task) / count,
    )


def _with_full_variance(estimate: VarianceEstimate) -> VarianceEstimate:
    """With deviations whose squares add up to its variance, so that each estimate has its due weight in a sum."""
    squares = estimate.by_unit @ estimate.by_unit + estimate.by_task @ estimate.by_task
    scale = np.sqrt(estimate.variance / squares) if squares > 1e-20 else 0.0
    return replace(estimate, by_unit=estimate.by_unit * scale, by_task=estimate.by_task * scale)
