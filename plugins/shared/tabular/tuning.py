"""Grid search and TPE, on the mean weighted F1 over inner folds and heads."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, Literal

import numpy as np

from rigbench.plugins.shared.tabular.heads import Problem
from rigbench.plugins.shared.tabular.learners.base import Learner, Parameters, Range
from rigbench.plugins.shared.tabular.selection import weighted_f1

Tuning = Literal["none", "grid", "tpe"]
Trial = tuple[dict[str, Any], float]
"""The searched parameters, and their score."""
TRIALS = {"full": 30, "quick": 8}


def tune(
    rule: Tuning,
    learner: type[Learner],
    fixed: Parameters,
    problems: Sequence[Problem],
    trials: int | None = None,
    seconds: float | None = None,
) -> list[Trial]:
    """Every trial, in order. Parameters in `fixed` are not searched. With nothing to hold out, there are none."""
    if rule == "none" or not (problems := [problem for problem in problems if problem.folds]):
        return []
    context = problems[0].context

    def score(searched: Parameters) -> float:
        return float(np.mean([cross_validate(problem, learner, {**searched, **fixed}) for problem in problems]))

    if rule == "grid":
        grid = {key: values for key, values in learner.grids[context.budget].items() if key not in fixed}
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return [(point, score(point)) for point in points]
    space = {key: values for key, values in learner.spaces[context.budget].items() if key not in fixed}
    return _tpe(score, space, trials or TRIALS[context.budget], seconds, context.seed)


def cross_validate(problem: Problem, learner: type[Learner], parameters: Parameters) -> float:
    scores = []
    for pipeline, held in problem.folds:
        predicted = problem.fit(learner, parameters, pipeline).probabilities(problem.batch.x[held]).argmax(axis=1)
        scores.append(weighted_f1(problem.y[held], predicted))
    return float(np.mean(scores))


def suggest(trial: Any, space: Mapping[str, Range]) -> dict[str, Any]:
    """An Optuna trial's value for each parameter."""

    def value(name: str, values: Range) -> Any:
        if values.words:
            return trial.suggest_categorical(name, values.words)
        draw = trial.suggest_int if values.whole else trial.suggest_float
        return draw(name, values.low, values.high, log=values.log)

    return {name: value(name, values) for name, values in space.items()}


def sampler(trials: int, seed: int) -> Any:
    import optuna

    # With Optuna's 10 random trials first, a short search would never be TPE at all.
    return optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, max(1, trials // 2)))


def _tpe(
    score: Callable[[Parameters], float], space: Mapping[str, Range], trials: int, seconds: float | None, seed: int
) -> list[Trial]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=sampler(trials, seed))
    study.optimize(lambda trial: score(suggest(trial, space)), n_trials=trials if space else 1, timeout=seconds)
    return [(trial.params, trial.values[0]) for trial in study.trials]
