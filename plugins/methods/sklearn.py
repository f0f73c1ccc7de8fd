"""Any classifier with scikit-learn's interface, named on the command line or given as an object."""

import inspect
import pkgutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import field
from importlib.util import find_spec
from typing import Any

import numpy as np

import rigbench
from rigbench import Batch, Features, InputError, Method, Needs, Rig, View
from rigbench.contracts.errors import unknown
from rigbench.plugins.shared.margins import softmax
from rigbench.registry.estimators import EstimatorObject, construct
from rigbench.registry.spec import literal
from rigbench.tracebacks import one_line

NOT_CLASSIFIERS = {
    "regressor": "a regressor, which predicts a number",
    "outlier_detector": "an outlier detector, which ignores the labels and only tells usual from unusual",
    "clusterer": "a clustering, which ignores the labels",
    "density_estimator": "a density estimator, which ignores the labels",
}
"""By scikit-learn's `estimator_type`."""


@rigbench.register("sklearn", default=False, features="statistics")
class Sklearn(Method):
    """Any scikit-learn-style classifier, as in sklearn:estimator=sklearn.svm.SVC,C=10."""

    estimator: Any = "sklearn.linear_model.LogisticRegression"
    """A class by its import path. In brackets it takes parameters, which may be classes too."""
    features: Features | None = None
    """The feature set. With none, the estimator gets raw (windows, channels, samples)."""
    scale: bool | None = None
    """Standardise features on the support. By default, unless the estimator is a pipeline."""
    options: dict[str, Any] = field(default_factory=dict)
    """A parameter of the estimator."""

    def __post_init__(self) -> None:
        if isinstance(self.estimator, str | Mapping):
            path = self.estimator if isinstance(self.estimator, str) else str(self.estimator.get("name"))
            if "." not in path or not all(part.isidentifier() for part in path.split(".")):
                raise InputError(f"Give the estimator's whole import path, as in sklearn.svm.SVC, not {path!r}.")
            if (package := path.partition(".")[0]) not in sys.modules and not find_spec(package):
                raise InputError(f"There is no package {package}. Check the spelling, install it, or set PYTHONPATH.")
        elif not isinstance(self.estimator, EstimatorObject):
            self.estimator = EstimatorObject(self.estimator)

    def modules(self) -> tuple[str, ...]:
        return tuple(sorted({path.rpartition(".")[0] for path in _import_paths(self._estimator_spec())}))

    def needs(self) -> Needs:
        return Needs(packages=tuple(sorted({"sklearn", *(module.partition(".")[0] for module in self.modules())})))

    def view(self, rig: Rig) -> View:
        return View(features=self.features)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        from sklearn.preprocessing import StandardScaler

        self.model = self._unfitted()
        scale = support.x.ndim == 2 and not hasattr(self.model, "steps") if self.scale is None else self.scale
        self.scaler = StandardScaler().fit(support.x) if scale else None
        if self.scaler:
            # A constant feature is ignored. With its scale of 1, the query would keep the signal's unit.
            self.scaler.scale_[np.ptp(support.x, axis=0) == 0] = np.inf
        try:
            self.model.fit(self._inputs(support), support.y.copy())
        except ValueError as error:
            if not type(self.model).__module__.startswith("sklearn."):
                raise  # The author of an estimator needs its traceback.
            raise InputError(
                f"{_name(self.model)} cannot be fitted: {one_line(error)} {self._given(support)}"
            ) from error

    def predict_proba(self, query: Batch) -> np.ndarray:
        x, count = self._inputs(query), len(query.classes)
        columns = np.argsort(getattr(self.model, "classes_", range(count)))
        if hasattr(self.model, "predict_proba"):
            return np.asarray(self.model.predict_proba(x))[:, columns]
        if hasattr(self.model, "decision_function") and "ovo" not in _settings(self.model).values():
            return softmax(np.asarray(self.model.decision_function(x), dtype=float))[:, columns]
        predicted = np.ravel(self.model.predict(x))
        if len(predicted) != len(x) or not np.isin(predicted, range(count)).all():
            raise InputError(
                f"{_name(self.model)} does not predict one of the labels that it was fitted on. Give a classifier."
            )
        return np.eye(count)[predicted.astype(int)]

    def _given(self, support: Batch) -> str:
        """What the estimator was given, and the parameter that changes it."""
        if support.x.ndim > 2:
            return f"It was given raw windows of the shape {support.x.shape}. For a table, use features=statistics."
        scaled = ", standardised unless scale=0" if self.scaler else ""
        return f"It was given {len(support)} windows of {support.x.shape[1]} features{scaled}, and one label for each."

    def _inputs(self, batch: Batch) -> np.ndarray:
        # A copy, since estimators may work in place.
        return np.asarray(self.scaler.transform(batch.x)) if self.scaler else batch.x.copy()

    def _estimator_spec(self) -> dict[str, Any]:
        named = {"name": self.estimator} if isinstance(self.estimator, str) else self.estimator
        return {**(named if isinstance(named, Mapping) else {}), **self.options}

    def _unfitted(self) -> Any:
        from sklearn.base import clone
        from sklearn.utils import get_tags

        if isinstance(self.estimator, EstimatorObject):
            model = clone(self.estimator.estimator, safe=False)
            if self.options:
                model.set_params(**_instantiate(self.options))
        else:
            model = _instantiate(self._estimator_spec())
        if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
            raise InputError(f"{_name(model)} cannot predict. Give a classifier.")
        if hasattr(model, "__sklearn_tags__") and (kind := NOT_CLASSIFIERS.get(get_tags(model).estimator_type)):
            raise InputError(
                f"{_name(model)} is {kind}. Every task asks for a class: give a classifier, such as sklearn.svm.SVC."
            )
        for key, value in _settings(model).items():
            # Tasks run in parallel, so each takes one thread, and the task's seed unless it has its own.
            if key.endswith("random_state") and value is None:
                model.set_params(**{key: self.context.seed})
            elif key.endswith("n_jobs") and value is not None:
                model.set_params(**{key: 1})
        return model


def _name(model: Any) -> str:
    """Its class, or that of a pipeline's last step."""
    return type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__


def _settings(model: Any) -> dict[str, Any]:
    """Its plain parameters, and those of the estimators within it."""
    parameters = model.get_params() if hasattr(model, "get_params") else {}
    return {key: value for key, value in parameters.items() if isinstance(value, str | int | None)}


def _import_paths(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        if "name" in value:
            yield value["name"]
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _import_paths(item)


def _instantiate(value: Any) -> Any:
    """The value, with each `(package.Class:key=value)` in it made into an object."""
    if isinstance(value, list | tuple):
        return type(value)(map(_instantiate, value))
    if not isinstance(value, Mapping):
        return literal(value)
    parameters = {key: _instantiate(item) for key, item in value.items() if key != "name"}
    if "name" not in value:
        return parameters
    cls = _estimator_class(value["name"])
    accepted = inspect.signature(cls).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values())
    for key, item in parameters.items():
        if key not in accepted and not takes_any:
            raise unknown(f"parameter of {cls.__name__}", key, accepted)
        if key in accepted and isinstance(accepted[key].default, tuple) and isinstance(item, list):
            parameters[key] = tuple(item)
    return construct(cls, parameters)


def _estimator_class(path: str) -> type:
    module, _, name = path.rpartition(".")
    try:
        parent = pkgutil.resolve_name(module)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import {path} ({error}). Check the spelling, or install its package.") from None
    cls = getattr(parent, name, None)
    if cls is None:
        raise unknown(f"class in {module}", name, [known for known in dir(parent) if known[0].isupper()])
    if not (isinstance(cls, type) and hasattr(cls, "fit")):
        raise InputError(f"{path} is not an estimator. Name a class that has fit(X, y).")
    return cls
