"""The score to expect, allowing for the luck of whichever method came first."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.contracts.row import Row
from rigbench.scoring.intervals import estimate
from rigbench.scoring.outcomes import outcomes

RESAMPLES = 1000


@dataclass(frozen=True)
class Expectation:
    """Scores on held-out labelled runs, with 95% intervals, for new recordings in one `situation`."""

    situation: str
    protocol: str
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    macro_f1: float
    macro_f1_low: float
    macro_f1_high: float


def expectation(situation: str, row: Row, luck: float = 0.0) -> Expectation:
    found = [estimate(row, metric) for metric in ("accuracy", "macro_f1")]
    scores = [max(0.0, value - luck) for each in found if each for value in (each.mean, each.low, each.high)]
    return Expectation(situation, row.header.protocol, *scores)


def winners_luck(rows: Sequence[Row]) -> float:
    """By how much the best of these rows' accuracies overstates its method: Efron's bootstrap optimism, over runs."""
    shares = []
    for found in map(outcomes, rows):
        asked = np.bincount(found.run)
        shares.append(np.bincount(found.run, found.truth == found.guess)[asked > 0] / asked[asked > 0])
    right = np.array(shares)
    weights = np.random.default_rng(0).dirichlet(np.ones(right.shape[1]), RESAMPLES)
    resampled = weights @ right.T
    gains = resampled - resampled.mean(axis=0)
    return max(0.0, float(gains[np.arange(RESAMPLES), resampled.argmax(axis=1)].mean()))
