"""Estimate the printer study's full budget, in processor hours. Prints one JSON object.

Each part is timed once with few trees, on as many rows of `printer-sim` as the study trains on, and multiplied by the
number of trees and fits that the full budget asks for.
"""

import json
import time
from collections import Counter
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits
from tuning import printer_rows

from rigbench import Context
from rigbench.plugins.shared.tabular.learners import LEARNERS
from rigbench.plugins.shared.tabular.learners.base import Training
from rigbench.plugins.shared.tabular.pipeline import SCHEMES, Pipeline, Scheme

FOLD_FITS = 4
"""Five folds of four fifths of the rows each."""
TREES = 30
MIDDLE_TRIAL = {"max_depth": 7, "learning_rate": 0.055, "subsample": 0.8, "colsample_bytree": 0.8}
TRAINING_ROWS = {"random": (4500, 11550), "honest": (2500, 8800)}


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def screening(rows):
    training, total = Pipeline(SCHEMES[8], rows, rows.y, Context()).training, 0.0
    preprocessing = (FOLD_FITS + 1) * seconds(Pipeline, SCHEMES[8], rows, rows.y, Context())
    for name, learner in LEARNERS.items():
        grid = learner.grids["full"]
        fewer = {"n_estimators": TREES, "max_depth": 20 if name == "random-forest" else 5}
        fewer = fewer if "n_estimators" in grid else {}
        learner(training, {"n_estimators": 1} if fewer else {}, 0)  # Loads the library.
        fit = seconds(learner, training, fewer, 0) * np.mean(grid.get("n_estimators", TREES)) / TREES
        fits = FOLD_FITS * len(list(product(*grid.values()))) + 1
        total += (12 if name == "xgboost" else 8) * (preprocessing + fits * fit)
    return total


def scheme_9(rows, y, heads, pipelines):
    """Seconds for RFECV, and for the two searches."""
    training = Pipeline(Scheme("drop-if-both", "40", 20), rows, y, Context()).training
    # RFECV grows 100 trees at each of 20 feature counts, in each fold. Its forests have 10 features on average.
    halved = Training(training.x[:, ::2], training.y)
    elimination = 20 * FOLD_FITS * seconds(LEARNERS["random-forest"], halved, {"n_estimators": TREES}, 0) * 100 / TREES
    balanced = Pipeline(Scheme("drop-if-both", "40", 20, resample="smote"), rows, y, Context()).training
    trial = sum(
        seconds(LEARNERS[n], balanced, MIDDLE_TRIAL | {"n_estimators": TREES}, 0) for n in ("lightgbm", "xgboost")
    )
    return heads * pipelines * elimination, heads * (30 * FOLD_FITS + 2) * trial * 350 / TREES


def main():
    singles, mixed, parts = printer_rows(100), printer_rows(100, faults=3), Counter()
    random = np.random.default_rng(0)
    with threadpool_limits(1):
        for single_rows, mixed_rows in TRAINING_ROWS.values():
            rows = singles.take(np.sort(random.permutation(len(singles))[:single_rows]))
            parts["stage_1"] += screening(rows)
            parts.update(dict(zip(("stage_2_rfecv", "stage_2_tpe"), scheme_9(rows, rows.y, 1, 12), strict=True)))
            rows = mixed.take(np.sort(random.permutation(len(mixed))[:mixed_rows]))
            belt = (rows.levels[:, 0] + 1) // 2
            parts.update(dict(zip(("stage_3_rfecv", "stage_3_tpe"), scheme_9(rows, belt, 3, 7), strict=True)))
    print(json.dumps({name: round(value / 3600, 2) for name, value in {**parts, "total": parts.total()}.items()}))


if __name__ == "__main__":
    main()
