"""From a method's scores to probabilities that are calibrated on held-out runs."""

from dataclasses import dataclass, replace

import numpy as np

from rigbench.commands.fit.screening import Prediction
from rigbench.contracts.row import Row
from rigbench.scoring.intervals import spread
from rigbench.scoring.outcomes import decide_recording, outcomes

POWERS = np.geomspace(1 / 16, 16, 41)
GUESS_SHARES = 1 / (1 + np.exp(-np.linspace(-7, 7, 57)))
MIN_SCORE = 1e-12


@dataclass(frozen=True)
class TemperatureScaling:
    """Raises scores to a power, and mixes in a share of uniform guessing. Their order never changes.

    The mix is for methods that give a score of exactly 1 to wrong answers too, which no power can correct.
    """

    power: float
    guess_share: float

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> "TemperatureScaling":
        """The likeliest scaling of `scores`, (decisions, options). `weights` add up to the independent decisions.

        The priors keep the power near 1, and add one wrong decision, so a few runs never give certainty.
        """
        log_posterior = np.log(GUESS_SHARES) - np.log(POWERS[:, None]) ** 2 / 2
        for index, power in enumerate(POWERS):
            of_truth = _sharpened(scores, power)[np.arange(len(truth)), truth, None]
            log_posterior[index] += weights @ np.log((1 - GUESS_SHARES) * of_truth + GUESS_SHARES / scores.shape[1])
        best_power, best_share = np.unravel_index(log_posterior.argmax(), log_posterior.shape)
        return cls(float(POWERS[best_power]), float(GUESS_SHARES[best_share]))

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return (1 - self.guess_share) * _sharpened(scores, self.power) + self.guess_share / scores.shape[-1]


class Calibration:
    """Fitted on the held-out decisions of one row."""

    def __init__(self, row: Row) -> None:
        bags, catalogue = outcomes(row), row.catalogue
        by, scores = bags.predictions.by, bags.probabilities
        if by == "label":  # Each task has its own columns. The padding, -1, goes to a last column that is dropped.
            scores = np.zeros((len(bags.task), len(catalogue.labels) + 1))
            np.put_along_axis(scores, bags.predictions.classes[bags.task].astype(np.intp), bags.probabilities, axis=1)
            scores = scores[:, :-1]
        decided = [decide_recording(catalogue, by, bag[None], "mean")[1:] for bag in scores]
        states, faults = (np.stack(part) for part in zip(*decided, strict=True))
        # Tasks repeat their runs, and runs of one specimen are alike, so neither adds independent decisions.
        variance, weights = spread(row, "accuracy"), 1 / np.bincount(bags.run)[bags.run]
        assert variance is not None
        weights *= len(variance.units) / weights.sum()
        self._states, self._faults = TemperatureScaling.fit(states, bags.truth, weights), None
        if catalogue.components and (by == "component" or not row.header.promise.seen_states):
            faulty = (bags.truth_levels > 0).ravel().astype(np.intp)
            self._faults = TemperatureScaling.fit(_no_or_yes(faults.ravel()), faulty, weights.repeat(faults.shape[1]))

    def __call__(self, prediction: Prediction, levels: dict[str, tuple[int, ...]]) -> Prediction:
        """The prediction with probabilities in place of its scores. `levels` has each labelled state's."""
        assert prediction.state is not None
        probabilities = self._states(np.array(list(prediction.states.values())))
        states = dict(zip(prediction.states, probabilities.tolist(), strict=True))
        if self._faults:
            faults = self._faults(_no_or_yes(np.array(list(prediction.components.values()))))[:, 1]
        else:
            faults = probabilities @ (np.array([levels[state] for state in states]) > 0)
        components = dict(zip(prediction.components, faults.tolist(), strict=True))
        return replace(prediction, probability=states[prediction.state], states=states, components=components)


def _sharpened(scores: np.ndarray, power: float) -> np.ndarray:
    raised = np.maximum(scores, MIN_SCORE, dtype=np.float64) ** power
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


def _no_or_yes(scores: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - scores, scores])
