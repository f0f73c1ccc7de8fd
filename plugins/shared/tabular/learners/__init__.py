"""The learners by name. Listing or checking them imports none of their libraries."""

from rigbench.plugins.shared.tabular.learners.base import Learner
from rigbench.plugins.shared.tabular.learners.boosters import CatBoost, LightGBM, XGBoost
from rigbench.plugins.shared.tabular.learners.distances import Neighbours, SupportVectors
from rigbench.plugins.shared.tabular.learners.forest import Forest

LEARNERS: dict[str, type[Learner]] = {
    "xgboost": XGBoost,
    "random-forest": Forest,
    "lightgbm": LightGBM,
    "catboost": CatBoost,
    "svm": SupportVectors,
    "knn": Neighbours,
}
