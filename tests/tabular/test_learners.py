import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from tabular_batches import REGISTRY, STATES, batch, fitted

from rigbench import InputError, Method, Skip
from rigbench.plugins.shared.tabular.learners import LEARNERS
from rigbench.plugins.shared.tabular.learners.base import Training

TREES = ["xgboost", "lightgbm", "catboost", "random-forest"]


def library_probabilities(estimator, support, query):
    scaler = StandardScaler().fit(support.x)
    return estimator.fit(scaler.transform(support.x), support.y).predict_proba(scaler.transform(query.x))


@pytest.mark.parametrize("classes", [2, 4])
def test_xgboost_gives_the_probabilities_of_the_motor_studys_classifier(classes):
    from xgboost import XGBClassifier

    support, query = batch(STATES[:classes]), batch(STATES[:classes], seed=1)
    settings = {"n_estimators": 250, "max_depth": 6, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.8}
    expected = library_probabilities(XGBClassifier(**settings, random_state=42, n_jobs=1), support, query)
    np.testing.assert_array_equal(fitted("xgboost", support).predict_proba(query), expected)


@pytest.mark.parametrize(
    "options",
    [{}, {"n_estimators": 20, "max_depth": 3, "min_samples_leaf": 4}, {"n_estimators": 20, "criterion": "entropy"}],
)
def test_the_forest_grows_scikit_learns_trees(options):
    support, query = batch(), batch(seed=1)
    forest = RandomForestClassifier(**{"n_estimators": 500} | options, random_state=42)
    found = fitted({"name": "random-forest", **options}, support).predict_proba(query)
    np.testing.assert_allclose(found, library_probabilities(forest, support, query), atol=1e-12)


def test_lightgbm_keeps_the_librarys_defaults_given_enough_rows():
    from lightgbm import LGBMClassifier

    support, query = batch(windows=20), batch(seed=1)
    expected = library_probabilities(LGBMClassifier(random_state=42, n_jobs=1, verbosity=-1), support, query)
    np.testing.assert_allclose(fitted("lightgbm", support).predict_proba(query), expected, atol=1e-9)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_svms_likeliest_class_is_the_librarys_decision(classes):
    support, query = batch(STATES[:classes]), batch(STATES[:classes], seed=1)
    scaler = StandardScaler().fit(support.x)
    expected = SVC().fit(scaler.transform(support.x), support.y).predict(scaler.transform(query.x))
    assert (fitted("svm", support).predict_proba(query).argmax(1) == expected).mean() > 0.97


@pytest.mark.parametrize("name", [*LEARNERS, "wsv"])
def test_defaults_learn_from_one_run_a_class(name):
    query = batch(seed=1, noise=0.1)
    found = fitted(name, batch(runs=1, noise=0.1)).predict_proba(query)
    assert found.sum(1) == pytest.approx(1, abs=1e-6)
    assert (found.argmax(1) == query.y).mean() > 0.6  # Chance is 0.25.


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_reused_binned_matrix_gives_the_same_model(name):
    support = batch(windows=20)
    first = {"n_estimators": 5, "subsample": 0.7, **({"min_child_samples": 50} if name == "lightgbm" else {})}
    second, shared = {"n_estimators": 8, "max_depth": 3, "colsample_bytree": 0.7}, Training(support.x, support.y)
    LEARNERS[name](shared, first, 1)
    reused, alone = (LEARNERS[name](rows, second, 1) for rows in (shared, Training(support.x, support.y)))
    assert len(shared.binned) == 1
    np.testing.assert_array_equal(reused.probabilities(support.x), alone.probabilities(support.x))


@pytest.mark.parametrize("name", TREES)
@pytest.mark.parametrize("heads", ["flat", "component"])
def test_contributions_add_up_to_the_margin(name, heads):
    query = batch(seed=1)
    method = fitted(f"{name}:n_estimators=10,heads={heads},enhance=15,relieff=4", batch())
    found, answer = method.contributions(query), method.predict_proba(query)
    margins, start = found.values.sum(2) + found.bias, 0
    assert found.features[-4:] == ("Mag_Z", "Row_Mean", "Row_Std", "Row_Range")
    assert found.outputs[-1] == ("state 3" if heads == "flat" else "valve=2")
    for probabilities in [answer] if heads == "flat" else answer:
        margin, start = margins[:, start : start + probabilities.shape[1]], start + probabilities.shape[1]
        if name != "random-forest":
            margin = softmax(margin / (2 if margin.shape[1] == 2 else 1), axis=1)
        np.testing.assert_allclose(margin, probabilities, atol=1e-5)


@pytest.mark.parametrize("name", TREES)
def test_contributions_equal_the_shap_packages(name):
    import shap

    support, query = batch(), batch(seed=1)
    method = fitted(f"{name}:n_estimators=10", support)
    (head,) = method.fitted
    if name == "random-forest":
        model = RandomForestClassifier(10, random_state=42).fit(head.pipeline.transform(support.x), support.y)
    else:
        model = head.learner.model if name == "catboost" else head.learner.booster
    expected = shap.TreeExplainer(model).shap_values(head.pipeline.transform(query.x))
    np.testing.assert_allclose(method.contributions(query).values, expected.transpose(0, 2, 1), atol=1e-6)


@pytest.mark.parametrize("name", ["knn", "wsv:n_estimators=2"])
def test_a_method_without_tree_margins_says_so(name):
    with pytest.raises(Skip, match=r"trees|no margin"):
        fitted(name, batch()).contributions(batch())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("xgboost:max_dpeth=4", "Did you mean 'max_depth'"),
        ("xgboost:shceme=4", "Did you mean 'scheme'"),
        ("xgboost:max_depth=deep", "whole number from 0 up"),
        ("lightgbm:subsample=0", "above 0 up to 1"),
        ("knn:weights=near", "uniform or distance"),
        ("xgboost:scheme=10", "from 0 up to 9"),
        ("xgboost:trials=3", "tuning=tpe"),
        ("xgboost:members=[svm,knn]", "Only a vote"),
        ("wsv:members=[svm]", "two members"),
        ("wsv:num_leaves=4", "parameter of xgboost 'num_leaves'"),
        ("wsv:members=[multi-output,svm]", "heads=component"),
        ("multi-output:learner=lihgtgbm", "Did you mean 'lightgbm'"),
    ],
)
def test_bad_parameters_are_refused_with_the_remedy(text, message):
    with pytest.raises(InputError, match=message):
        REGISTRY.build(Method, text)


def test_building_a_method_imports_no_learner():
    code = (
        "import sys, rigbench; from rigbench.registry.registry import Registry;"
        "Registry().build(rigbench.Method, 'wsv:scheme=9,tuning=tpe,max_depth=3').needs();"
        "print({'xgboost', 'lightgbm', 'sklearn', 'optuna', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
