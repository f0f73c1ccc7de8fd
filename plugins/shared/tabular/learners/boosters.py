"""Gradient-boosted trees, through each library's native interface."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from rigbench.contracts.method import Budget
from rigbench.plugins.shared.tabular.learners.base import (
    AMOUNT,
    COUNT,
    FLAG,
    POSITIVE,
    SHARE,
    WHOLE,
    Grid,
    Learner,
    Range,
    Training,
    one_of,
)

MANY_CLASSES = 50
GRIDS: Mapping[Budget, Grid] = {
    "full": {"n_estimators": (100, 300), "max_depth": (4, 6), "learning_rate": (0.05, 0.1)},
    "quick": {"n_estimators": (100,), "max_depth": (4, 6), "learning_rate": (0.1,)},
}
SHARED = {"n_estimators": COUNT, "learning_rate": POSITIVE, "reg_lambda": AMOUNT, "max_bin": Range(2, whole=True)}
SAMPLING = {
    "subsample": Range(0.6, 1),
    "colsample_bytree": Range(0.6, 1),
    "reg_alpha": Range(1e-3, 10, log=True),
}


def _spaces(**own: Range) -> Mapping[Budget, Mapping[str, Range]]:
    full = {
        "n_estimators": Range(100, 600, whole=True),
        "max_depth": Range(3, 12, whole=True),
        "learning_rate": Range(0.01, 0.3, log=True),
        "reg_lambda": Range(1e-3, 10, log=True),
    } | own
    # So few trees cannot converge at the smallest rates.
    fewer = {"n_estimators": Range(50, 150, whole=True), "learning_rate": Range(0.05, 0.3, log=True)}
    return {"full": full, "quick": full | fewer}


def _both_classes(positive: np.ndarray) -> np.ndarray:
    """Of two classes, the libraries give only the second's probability."""
    return np.column_stack([1 - positive, positive]) if positive.size == len(positive) else positive


def _by_class(contributions: np.ndarray, classes: int) -> np.ndarray:
    """Two classes share one margin, the second's log-odds. The first's is its negative."""
    shaped = contributions.reshape(len(contributions), 1 if classes == 2 else classes, -1).astype(float)
    return np.concatenate([-shaped, shaped], axis=1) if classes == 2 else shaped


class XGBoost(Learner):
    packages = ()  # Its compiled library is all that a fit loads.
    accepts: ClassVar = {
        **SHARED,
        **dict.fromkeys(("subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode"), SHARE),
        **dict.fromkeys(("min_child_weight", "gamma", "reg_alpha", "max_delta_step"), AMOUNT),
        "max_depth": WHOLE,
        "max_leaves": WHOLE,
        "num_parallel_tree": COUNT,
        "grow_policy": one_of("depthwise", "lossguide"),
        "tree_method": one_of("hist", "approx", "exact"),
    }
    defaults: ClassVar = {
        "n_estimators": 250,
        "max_depth": 6,
        "learning_rate": 0.05,
        "subsample": 0.8,
        "colsample_bytree": 0.8,
        "tree_method": "hist",
    }
    grids = GRIDS
    spaces = _spaces(**SAMPLING, min_child_weight=Range(1, 10, whole=True))

    def fit(self, training: Training, parameters: dict[str, Any], seed: int) -> None:
        from rigbench.plugins.shared.tabular.learners.libxgboost import Booster, Matrix

        key = f"xgboost {parameters['tree_method']} {parameters.get('max_bin')}"
        if key not in training.binned:
            training.binned[key] = Matrix(training.x, training.y)
        many = {"objective": "multi:softprob", "num_class": self.classes}
        objective = many if self.classes > 2 else {"objective": "binary:logistic"}
        rounds = parameters.pop("n_estimators")
        self.trees = Booster(training.binned[key], parameters | objective | {"seed": seed}, rounds)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return _both_classes(self.trees.predict(x, "probabilities"))

    def contributions(self, x: np.ndarray) -> np.ndarray:
        return _by_class(self.trees.predict(x, "contributions"), self.classes)

    def importances(self) -> np.ndarray:
        booster = self.booster
        gains = booster.get_score(importance_type="gain")
        return np.array([gains.get(f"f{column}", 0.0) for column in range(booster.num_features())])

    @property
    def booster(self) -> Any:
        """A copy of the model, as an `xgboost.Booster`."""
        import xgboost

        return xgboost.Booster({"nthread": 1}, model_file=bytearray(self.trees.serialised()))


class LightGBM(Learner):
    packages = ("lightgbm",)
    accepts: ClassVar = {
        **SHARED,
        **dict.fromkeys(("subsample", "colsample_bytree", "colsample_bynode"), SHARE),
        **dict.fromkeys(("min_child_weight", "min_split_gain", "reg_alpha", "max_delta_step", "path_smooth"), AMOUNT),
        "max_depth": Range(-1, whole=True),
        "num_leaves": Range(2, 131072, whole=True),
        "min_child_samples": WHOLE,
        "subsample_freq": WHOLE,
        "extra_trees": FLAG,
        "boosting_type": one_of("gbdt", "dart"),
    }
    # Without a frequency, LightGBM ignores `subsample`.
    defaults: ClassVar = {"n_estimators": 100, "subsample_freq": 1}
    grids = GRIDS
    spaces = _spaces(**SAMPLING, num_leaves=Range(15, 255, whole=True), min_child_samples=Range(5, 50, whole=True))

    def fit(self, training: Training, parameters: dict[str, Any], seed: int) -> None:
        import lightgbm

        # The library's leaves of 20 rows would allow no split at all on a few runs.
        leaf = min(20, max(1, len(training.y) // (2 * self.classes)))
        binning = {
            "max_bin": parameters.pop("max_bin", 255),
            "min_data_in_bin": min(3, leaf),
            "feature_pre_filter": False,
            "seed": seed,
            "num_threads": 1,
            "verbosity": -1,
        }
        key = f"lightgbm {binning}"
        if key not in training.binned:
            training.binned[key] = lightgbm.Dataset(training.x, training.y, params=binning)
        many = {"objective": "multiclass", "num_class": self.classes}
        objective = many if self.classes > 2 else {"objective": "binary"}
        fixed = {"deterministic": True, "force_col_wise": True, "metric": "none"}
        rounds = parameters.pop("n_estimators")
        # A leaf's first step grows with the number of classes, and with very many the boosting diverges.
        cap = {"max_delta_step": 2} if self.classes > MANY_CLASSES else {}
        settings = {"min_child_samples": leaf} | cap | parameters | binning | objective | fixed
        # Kept as trained: otherwise the model is written out as text and parsed again.
        self.booster = lightgbm.train(settings, training.binned[key], rounds, keep_training_booster=True)

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return _both_classes(np.asarray(self.booster.predict(x, num_threads=1)))

    def contributions(self, x: np.ndarray) -> np.ndarray:
        return _by_class(np.asarray(self.booster.predict(x, pred_contrib=True, num_threads=1)), self.classes)

    def importances(self) -> np.ndarray:
        return self.booster.feature_importance("gain")


class CatBoost(Learner):
    packages = ("catboost",)
    accepts: ClassVar = {
        **SHARED,
        "max_depth": Range(1, 16, whole=True),
        "colsample_bylevel": SHARE,
        "random_strength": AMOUNT,
        "bagging_temperature": AMOUNT,
        "grow_policy": one_of("SymmetricTree", "Depthwise", "Lossguide"),
    }
    defaults: ClassVar = {"n_estimators": 200, "learning_rate": 0.1, "max_bin": 64}
    grids = GRIDS
    # A symmetric tree doubles in cost with each level.
    spaces = _spaces(max_depth=Range(3, 8, whole=True))

    def fit(self, training: Training, parameters: dict[str, Any], seed: int) -> None:
        import catboost

        self.model = catboost.CatBoostClassifier(
            **parameters, random_seed=seed, thread_count=1, allow_writing_files=False, logging_level="Silent"
        )
        self.model.fit(catboost.Pool(training.x, training.y, thread_count=1))

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self.model.predict_proba(x, thread_count=1))

    def contributions(self, x: np.ndarray) -> np.ndarray:
        import catboost

        values = self.model.get_feature_importance(catboost.Pool(x, thread_count=1), type="ShapValues", thread_count=1)
        return _by_class(values, self.classes)

    def importances(self) -> np.ndarray:
        return np.asarray(self.model.feature_importances_)
