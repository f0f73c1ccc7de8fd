"""The no-signal control: what a classifier scores from each run's metadata alone. docs/scores.md has the rule."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import isqrt
from weakref import WeakKeyDictionary

import numpy as np

from rigbench.contracts.catalogue import Run, abbreviate
from rigbench.contracts.row import Row
from rigbench.scoring.differences import paired_difference
from rigbench.scoring.intervals import interval
from rigbench.scoring.metrics import Scores, headline, metric_named, ratio, scores
from rigbench.scoring.outcomes import Outcomes, outcomes, run_labels, state_table
from rigbench.scoring.per_table import per_table
from rigbench.scoring.variance import VarianceEstimate, estimate_variance
from rigbench.store.score_cache import cached_score

MIN_GAIN = 0.15
"""A fact predicts the label if it gains this share of the way from chance to a perfect score, and not by luck."""
FACT_COST = 0.02
"""What each extra fact must add to the score to be used."""
LEAKED_CLASS_F1 = 0.9
"""A class is reported as leaked if the control's F1 for it is at least this."""
MIN_RUNS = 8
"""With fewer query runs, one of several facts often matches the labels perfectly by luck."""
DECISIONS = 4000
"""A table with fewer query runs asks the control about each several times, so that its random choices average out."""
MAX_SELECTION_TASKS = 500
"""The facts to use are chosen on about this many tasks."""
REMEDIES = {
    "machine": "on the same machines",
    "channel set": "with the same channels",
    "sample rate": "at the same sample rate",
    "speed": "at the same speeds",
    "length": "for the same time",
}


@dataclass(frozen=True, eq=False)
class Control:
    """A nearest-neighbour classifier that gets no signal."""

    facts: tuple[str, ...]
    """What it decides by, besides the class frequencies."""
    answers: tuple[Outcomes, ...]
    """Where several support runs are nearest, it takes one at random (best for F1), or their majority class."""
    confound: str = ""
    """Which facts give the label away, if they do."""
    _best: dict[str, Scores | None] = field(default_factory=dict)

    def scores(self, metric: str) -> Scores | None:
        """The scores of whichever of its `answers` does better."""
        if metric not in self._best:
            chosen = metric_named(metric)
            scored = [candidate for candidate in map(chosen.compute, self.answers) if candidate.mean is not None]
            self._best[metric] = max(scored, key=lambda candidate: chosen.sign * (candidate.mean or 0), default=None)
        return self._best[metric]

    def score(self, metric: str) -> float | None:
        scored = self.scores(metric)
        return scored.mean if scored else None


@per_table
def control(row: Row) -> Control:
    """The control of the row's tasks. The row must have scores."""
    metric, promise, facts = headline(row), row.header.promise, _varying_facts(row.catalogue.runs)
    decisions = outcomes(row)
    queries = decisions.where(_starts(decisions.task, decisions.run))
    if not len(queries.predictions.support_run):
        return Control((), (_every_class(queries),))
    # Single neighbours do badly where the classes' values overlap, so many values are also tried in bins.
    binned = {name: _binned(values) for name, values in facts.items()}
    subsets = [names for size in range(len(facts) + 1) for names in combinations(facts, size)]
    options = [(names, facts) for names in subsets]
    options += [(names, binned) for names in subsets if any(binned[name] is not facts[name] for name in names)]
    sample = queries
    if queries.tasks > MAX_SELECTION_TASKS:
        drawn = np.random.default_rng(0).random(queries.tasks) < MAX_SELECTION_TASKS / queries.tasks
        sample = queries.where(drawn[queries.task])

    def fitted(names: tuple[str, ...], values: dict[str, np.ndarray], bags: Outcomes) -> Control:
        return Control(names, _nearest_neighbour(bags, _positions([values[name] for name in names], bags)))

    means = [fitted(*option, sample).score(metric) or 0 for option in options]
    best = fitted(*options[int(np.argmax(means - FACT_COST * np.array([len(n) for n, _ in options])))], queries)
    scored = best.scores(metric)
    # Where training holds the query's own runs, any fact that tells runs apart finds them, whatever their labels.
    if not (best.facts and scored) or "run" not in promise.apart:
        return best
    chance, spread = max(scored.chance, means[0]), _variance_over_runs(scored)
    # One fact seldom matches perfectly by luck, so that needs no allowance for the number of options tried.
    is_perfect = len(best.facts) == 1 and spread.mean > 0.99 and len(spread.units) >= MIN_RUNS
    comparisons = 1 if is_perfect else len(options) - 1
    if spread.mean < chance + MIN_GAIN * (1 - chance) or interval(spread, comparisons).low <= chance:
        return best
    return replace(best, confound=_confound_message(best))


_leaks: WeakKeyDictionary[Row, str] = WeakKeyDictionary()


@cached_score
def leak(row: Row) -> str:
    """Why the row's score is not evidence about the signal, or "". It depends on no other row."""
    if row.header.promise.leak or row.predictions is None:
        return row.header.promise.leak
    if row not in _leaks:
        baseline, metric = control(row), headline(row)
        explained = baseline.confound and not _clearly_better(scores(row, metric), baseline.scores(metric))
        _leaks[row] = baseline.confound if explained else ""
    return _leaks[row]


def _clearly_better(own: Scores | None, baseline: Scores | None) -> bool:
    return bool(own and baseline and paired_difference(_variance_over_runs(own), _variance_over_runs(baseline)).low > 0)


def _varying_facts(runs: Sequence[Run]) -> dict[str, np.ndarray]:
    """(runs,) values of each fact, with those that have few values first."""
    facts = {
        "machine": np.unique([str(run.machine.facts) for run in runs], return_inverse=True)[1],
        "channel set": np.unique([str(sorted(run.lacks)) for run in runs], return_inverse=True)[1],
        "sample rate": np.log1p([run.resampled_from or run.sample_rate for run in runs]),
        "speed": np.log1p([abs(run.speed_rpm or 0) for run in runs]),
        "length": np.log1p([run.samples for run in runs]),
    }
    return {name: values for name, values in facts.items() if np.ptp(values) > 0}


def _binned(values: np.ndarray) -> np.ndarray:
    """Each value's quantile bin, out of about sqrt(runs) bins. With few distinct values, `values` itself."""
    bins = isqrt(len(values)) + 1
    ordered = np.sort(values)
    if np.count_nonzero(np.diff(ordered)) < bins:
        return values
    return np.searchsorted(ordered, values) * bins // len(values)


def _positions(facts: Sequence[np.ndarray], queries: Outcomes) -> np.ndarray:
    """(runs,) positions on one line, where each fact separates the runs that agree in all the facts before it."""
    positions = np.zeros(len(queries.catalogue.runs))
    for values in facts:
        positions = 3 * np.unique(positions, return_inverse=True)[1] + (values - values.min()) / (np.ptp(values) or 1)
    return positions


def _nearest_neighbour(queries: Outcomes, positions: np.ndarray) -> tuple[Outcomes, Outcomes]:
    """The two `Control.answers`, for all tasks at once. A cell is the support runs of one task at one position."""
    stored, labels = queries.predictions, len(queries.catalogue.labels)
    distinct, position_index = np.unique(positions, return_inverse=True)
    is_queried = np.bincount(queries.task, minlength=queries.tasks)[stored.support_task] > 0
    task, run = stored.support_task[is_queried].astype(np.int64), stored.support_run[is_queried]
    keys = (task * len(distinct) + position_index[run]) * labels + run_labels(queries.catalogue)[run]
    support_cell, support_label = np.divmod(np.sort(keys), labels)
    first = np.flatnonzero(_starts(support_cell))
    cells, sizes = support_cell[first], np.diff(first, append=len(support_cell))
    cell_task, cell_position = np.divmod(cells, len(distinct))

    def distance(cell: np.ndarray) -> np.ndarray:
        gap = np.abs(distinct[cell_position[cell]] - positions[queries.run])
        return np.where(cell_task[cell] == queries.task, gap, np.inf)

    after = np.searchsorted(cells, queries.task * len(distinct) + position_index[queries.run])
    below, above = np.maximum(after - 1, 0), np.minimum(after, len(cells) - 1)
    nearest = np.where(distance(below) <= distance(above), below, above)

    # Each class of each cell, as its count and then its label in one number, so that the largest is the majority.
    groups = np.flatnonzero(_starts(support_cell, support_label))
    votes = np.diff(groups, append=len(support_cell)) * labels + support_label[groups]
    majority = np.maximum.reduceat(votes, np.searchsorted(groups, first)) % labels

    repeats = -(-DECISIONS // len(nearest))
    shares = (np.random.default_rng(0).random((len(nearest), 1)) + np.arange(repeats)) / repeats
    drawn = support_label[first[nearest, None] + (shares * sizes[nearest, None]).astype(np.intp)]
    return _with_predictions(queries, drawn), _with_predictions(queries, majority[nearest, None])


def _every_class(queries: Outcomes) -> Outcomes:
    """With no support, the control can only guess. It answers each query with each of its task's classes in turn."""
    classes = queries.predictions.classes[queries.task]
    turns = np.arange(classes.shape[1]) % np.count_nonzero(classes >= 0, axis=1)[:, None]
    return _with_predictions(queries, np.take_along_axis(classes, turns, axis=1).astype(np.intp))


def _with_predictions(queries: Outcomes, labels: np.ndarray) -> Outcomes:
    """`labels` is (bags, answers to each)."""
    bags = {name: getattr(queries, name).repeat(labels.shape[1]) for name in ("task", "run", "truth")}
    guess = labels.ravel()
    levels = state_table(queries.catalogue)[guess]
    return replace(queries, **bags, guess=guess, guess_levels=levels, probabilities=np.empty((len(guess), 0)))


def _starts(*columns: np.ndarray) -> np.ndarray:
    """A mask of the indices where any of the columns takes a new value."""
    return np.asarray(np.any([np.diff(column, prepend=-1) != 0 for column in columns], axis=0))


def _variance_over_runs(scored: Scores) -> VarianceEstimate:
    """The facts belong to runs, so luck is counted in runs, whatever the protocol holds out."""
    promise = replace(scored.outcomes.promise, unit="run")
    return estimate_variance(replace(scored, outcomes=replace(scored.outcomes, promise=promise)))


def _confound_message(best: Control) -> str:
    answers, labels = best.answers[0], best.answers[0].catalogue.labels
    true, predicted = (np.bincount(classes, minlength=len(labels)) for classes in (answers.truth, answers.guess))
    f1 = ratio(2 * np.bincount(answers.truth, answers.truth == answers.guess, len(labels)), true + predicted)
    leaked = [labels[index] for index in np.flatnonzero(f1 >= LEAKED_CLASS_F1)]
    if len(leaked) == np.count_nonzero(true):
        subject = "the label"
    else:
        subject = f"the class{'es' if len(leaked) > 1 else ''} {abbreviate(leaked)}" if leaked else "part of the label"
    facts, verb = " and ".join(best.facts), "give" if len(best.facts) > 1 else "gives"
    remedy = " and ".join(REMEDIES[name] for name in best.facts)
    return f"The {facts} of a run {verb} away {subject}, without any signal. Record every class {remedy}."
