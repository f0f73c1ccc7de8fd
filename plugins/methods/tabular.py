"""The presets of the tabular method."""

import rigbench
from rigbench.plugins.shared.tabular.method import Tabular


@rigbench.hookimpl
def register_methods(register: rigbench.Register) -> None:
    register("xgboost", Tabular, summary="XGBoost on window statistics, as the motor study sets it.")
    register("random-forest", Tabular, learner="random-forest", summary="500 random trees on window statistics.")
    register("lightgbm", Tabular, learner="lightgbm", summary="LightGBM on window statistics.")
    register("catboost", Tabular, learner="catboost", default=False, summary="CatBoost on window statistics.")
    register("svm", Tabular, learner="svm", summary="An RBF support vector machine on window statistics.")
    register("knn", Tabular, learner="knn", summary="Nearest neighbours on window statistics.")
    register("wsv", Tabular, learner="wsv", summary="A weighted soft vote of LightGBM and XGBoost, or of any members.")
    register(
        "multi-output",
        Tabular,
        learner="lightgbm",
        heads="component",
        summary="One LightGBM, or any learner, for each component's level.",
    )
