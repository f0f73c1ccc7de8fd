"""Grid search and TPE around any method, on the mean weighted F1 over inner folds."""

import math
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import field, replace
from itertools import product
from typing import Any, Literal

import numpy as np

import rigbench
from rigbench import Batch, InputError, Method, Needs, Pretrainer, Rig, Skip, View
from rigbench.contracts.method import Tables
from rigbench.contracts.plugin import Build, Plugin, as_list, plugins_within, to_json
from rigbench.plugins.methods.multi_output import MultiOutput, one_component
from rigbench.plugins.shared.ranges import COUNT, POSITIVE, Range, check_ranges
from rigbench.plugins.shared.splits import FOLDS, domain_folds, inner_folds
from rigbench.plugins.shared.tabular import shorthand
from rigbench.plugins.shared.tabular.method import Tabular
from rigbench.plugins.shared.tabular.parameters import Grid, Parameters
from rigbench.plugins.shared.tabular.reuse import reusing
from rigbench.plugins.shared.wrappers import Wrapper, fit_copy, held_out_score, joint_needs, shared_view, with_packages
from rigbench.registry.parameters import assign, check_values, declares, inner_methods
from rigbench.registry.registry import Registry

Trial = tuple[dict[str, Any], float]
"""The searched parameters, and their score."""
TRIALS = {"full": 30, "quick": 8}
DISTRIBUTIONS = ("uniform", "log-uniform", "integer")


@rigbench.register("tuned", default=False, learner="xgboost")
class Tuned(Wrapper):
    """Any method, tuned by cross-validation on its support, as in tuned:learner=svm,C=[1,10]."""

    tuning: Literal["grid", "tpe"] = "grid"
    """`grid` tries every combination of the values. `tpe` is Optuna's tree-structured Parzen estimator."""
    folds: int | None = None
    """Inner folds: 5, or 3 on the quick budget."""
    trials: int | None = None
    """TPE trials: 30, or 8 on the quick budget."""
    seconds: float | None = None
    """A time limit for TPE. It makes the result depend on the computer."""
    options: dict[str, Any] = field(default_factory=dict)
    """A parameter of the learner, with a list of values or, for TPE, a range such as (log-uniform:low=0.1,high=10).

    A tabular learner has a default search space.
    """

    @classmethod
    def compose(cls, parameters: dict[str, Any], build: Build) -> Plugin | None:
        """Values that name methods, as in backbone=[wdcnn,my-cnn], are built while the user's plugins are known."""
        slots = {name for plugin in plugins_within(parameters.get("learner")) for name in inner_methods(plugin)}
        methods = {
            key: [list(map(build, value)) if isinstance(value, list) else build(value) for value in values]
            for key, values in parameters.items()
            if key.rpartition(".")[2] in slots and isinstance(values, list)
        }
        return cls.from_parameters(parameters | methods) if methods else None

    def __post_init__(self) -> None:
        check_ranges(self, folds=Range(2, integer=True), trials=COUNT, seconds=POSITIVE)
        if self.tuning != "tpe" and (self.trials or self.seconds):
            raise InputError("`trials` and `seconds` limit a TPE search. Add tuning=tpe, or leave them out.")
        inner = self.innermost
        if not self.options and not (isinstance(inner, Tabular) and inner.grids):
            raise InputError(f"Give the values to try, as in tuned:learner={inner.name},PARAMETER=[1,2,4].")
        for key, values in self.options.items():
            if not _range(key, values).choices and self.tuning != "tpe":
                raise InputError(f"A grid needs a list of values for `{key}`. Give one, or add tuning=tpe.")
        self._variants()  # Checks each value.

    def needs(self) -> Needs:
        return with_packages(joint_needs(self._variants()), *(["optuna"] if self.tuning == "tpe" else []))

    def modules(self) -> tuple[str, ...]:
        return tuple(sorted({name for plugin in plugins_within(self._variants()) for name in plugin.modules()}))

    def view(self, rig: Rig) -> View:
        return shared_view(self._variants(), rig, pretrained=True)

    def pretrainer(self, shots: int) -> Pretrainer | None:
        """The source classes are pretrained on once, for all trials."""
        first, *others = (variant.pretrainer(shots) for variant in self._variants())
        if any((other and other.parameters()) != (first and first.parameters()) for other in others):
            raise Skip("These values change the pretraining, which all trials share. Compare them with --sweep --dev.")
        return first

    def fit(self, support: Batch, validation: Batch | None) -> None:
        with reusing():
            self.history = self._search(support)
            best = max(self.history, key=lambda trial: trial[1], default=({}, 0.0))[0]
            self.fitted = fit_copy(self._learner_with(best), self.context, support, validation)

    def describe(self) -> Tables:
        trials = [{"score": score, **to_json(parameters)} for parameters, score in self.history]
        chosen = {"trials": trials, "chosen": [max(trials, key=lambda trial: trial["score"])]} if trials else {}
        return self.fitted.describe() | chosen

    def _search(self, support: Batch) -> list[Trial]:
        """Every trial, in order. With nothing to hold out, there are none."""
        parts = [support]
        if isinstance(self.learner, MultiOutput):  # Each head's folds are balanced in its own levels.
            parts = [one_component(support, index, np.unique(levels)) for index, levels in enumerate(support.levels.T)]
        count = self.folds or FOLDS[self.context.budget]
        adapts = self.context.unlabelled is not None
        divided = [(adapts and domain_folds(part, count)) or inner_folds(part, self.context, count) for part in parts]
        splits = [(part, folds) for part, folds in zip(parts, divided, strict=True) if folds]
        if not splits:
            return []

        def fold_score(method: Method, train: Batch, held_out: Batch) -> float:
            # A method that adapted to the real target would be scored on another domain than it was made for.
            query = replace(held_out, truth=None, domain=np.full(len(held_out), -1))
            context = replace(self.context, unlabelled=query) if adapts else self.context
            return held_out_score(fit_copy(method, context, train).predict_proba(query), held_out)

        known: dict[str, float] = {}  # TPE often draws the same values again.

        def score(parameters: Parameters) -> float:
            if (key := repr(parameters)) not in known:
                method = self._learner_with(parameters)
                means = [
                    np.mean([fold_score(method, part.take(train), part.take(held_out)) for train, held_out in folds])
                    for part, folds in splits
                ]
                known[key] = float(np.mean(means))
            return known[key]

        if self.tuning == "tpe":
            trials = self.trials or TRIALS[self.context.budget]
            return _tpe(score, self._space(), trials, self.seconds, self.context.seed)
        grid = self._grid()
        candidates = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return [(parameters, score(parameters)) for parameters in candidates]

    def _grid(self) -> Grid:
        if self.options or not isinstance(inner := self.innermost, Tabular):
            return self.options
        return inner.searchable(inner.grids[self.context.budget])

    def _space(self) -> Mapping[str, Range]:
        if self.options or not isinstance(inner := self.innermost, Tabular):
            return {key: _range(key, values) for key, values in self.options.items()}
        return inner.searchable(inner.spaces[self.context.budget])

    def _variants(self) -> list[Method]:
        """The learner with each listed value, and with each end of a range, beside the others' first values."""
        ranges = {key: _range(key, values) for key, values in self.options.items()}
        values = {key: span.choices or (span.low, span.high) for key, span in ranges.items()}
        first = {key: tried[0] for key, tried in values.items()}
        return [self._learner_with(first | {key: value}) for key in values for value in values[key]] or [self.learner]

    def _learner_with(self, parameters: Parameters) -> Method:
        """A copy of the learner, with these values."""
        method = deepcopy(self.learner)
        # A backbone is replaced before its own parameters are set.
        for key in sorted(parameters, key=lambda key: not any(plugins_within(parameters[key]))):
            for owner, name in _owners(method, key.removeprefix("learner.")):
                assign(owner, name, deepcopy(parameters[key]), _InstalledPlugins())
        for plugin in reversed(list(plugins_within(method))):
            check_values(plugin)
        return method


class _InstalledPlugins:
    """Loads the registry only for a value that names a plugin."""

    def build(self, base: Any, value: Any) -> Any:
        return value if isinstance(value, base) else Registry().build(base, value)


def _owners(plugin: Plugin, path: str) -> Iterator[tuple[Plugin, str]]:
    """Whose parameter `path` is, and its name there: the outermost method that declares it, or else the innermost."""
    name, _, rest = path.partition(".")
    inner = inner_methods(plugin)
    if inner and (rest or name not in plugin.parameters()):
        slot, path = (name, rest) if rest and name in inner else (next(iter(inner)), path)
        for method in as_list(inner[slot]):
            yield from _owners(method, path)
    elif rest:
        raise InputError(f"`{path}` cannot be searched, since {plugin.name} has no method in `{name}`.")
    elif name in shorthand.KEYS and not declares(plugin, name):
        raise InputError(
            f"`{name}` cannot be searched on {plugin.name} itself. Name its wrapper, as in "
            f"tuned:learner=(preprocessed:learner={plugin.name}),scheme=[1,2], or compare the values with --sweep."
        )
    else:
        yield plugin, name


def _range(key: str, values: Any) -> Range:
    """What to search, from a list or from a spec such as `uniform:low=0,high=1`."""
    if isinstance(values, list | tuple) and values:
        return Range(choices=tuple(values))
    if not isinstance(values, Mapping) or values.get("name") not in DISTRIBUTIONS:
        raise InputError(
            f"Give the values of `{key}` to try as a list, as in {key}=[1,2,4], or as one of the ranges "
            f"{', '.join(DISTRIBUTIONS)}, as in {key}=(uniform:low=1,high=4). A fixed value goes in the learner."
        )
    integer, log = values["name"] == "integer", values["name"] == "log-uniform"
    try:
        low, high = ((int if integer else float)(str(values[end])) for end in ("low", "high"))
    except (KeyError, ValueError):
        low = high = math.nan
    if len(values) > 3 or not (0 if log else -math.inf) < low < high < math.inf:
        numbers = "whole numbers" if integer else "numbers above 0" if log else "numbers"
        raise InputError(f"The range of `{key}` takes two {numbers}, `low` and a larger `high`.")
    return Range(low, high, integer=integer, log=log)


def suggest(trial: Any, space: Mapping[str, Range]) -> dict[str, Any]:
    """An Optuna trial's value for each parameter."""

    def value(name: str, values: Range) -> Any:
        if values.choices:  # By position, since Optuna takes no list or method as a choice.
            return values.choices[trial.suggest_categorical(name, range(len(values.choices)))]
        draw = trial.suggest_int if values.integer else trial.suggest_float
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
    history: list[Trial] = []

    def objective(trial: Any) -> float:
        parameters = suggest(trial, space)
        history.append((parameters, score(parameters)))
        return history[-1][1]

    study.optimize(objective, n_trials=trials if space else 1, timeout=seconds)
    return history
