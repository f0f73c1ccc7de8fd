"""Analyses of what a fitted method costs. Times are by the clock, on one thread."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.method import Analysis, Fitted, Tables
from rigbench.plugins.shared.run_vectors import RunLevel


class Latency(Analysis):
    """The table `latency`: median milliseconds for a window of the whole query, for one window, and for one bag."""

    warmups: int = 3
    passes: int = 20

    def tables(self, fitted: Fitted) -> Tables:
        query = replace(fitted.query, truth=None)
        bags = np.unique(query.run)

        def median_ms(batches: Iterable[Batch]) -> float:
            calls = [partial(fitted.method.predict_proba, batch) for batch in batches]
            return 1000 * _median_s([calls[0]] * self.warmups + calls, self.warmups)

        def part(rows: np.ndarray) -> Batch:
            taken = query.take(rows)
            return replace(taken, run=np.zeros_like(taken.run))

        turns = range(self.passes)
        record = {
            "window_ms": median_ms(query for _ in turns) / len(query),
            "single_window_ms": median_ms(part(np.array([turn % len(query)])) for turn in turns),
            "bag_ms": median_ms(part(query.run == bags[turn % len(bags)]) for turn in turns),
        }
        return {"latency": [record]}


class TaskCost(Analysis):
    """The table `cost`: median seconds to fit and milliseconds a bag, and the serialised size with any encoder.

    Like cached features, an encoder is left out of those times. Its own is `encoder_ms`, for a bag.
    """

    fits: int = 5
    bags: int = 27

    def tables(self, fitted: Fitted) -> Tables:
        import cloudpickle

        method = fitted.method
        record = {"megabytes": len(cloudpickle.dumps(method)) / 1e6}
        if isinstance(method, RunLevel):
            bag = fitted.query.take(fitted.query.run == 0)
            record["encoder_ms"] = 1000 * _median_s([partial(method.vectors, bag)] * self.fits, 0)
            support, query = (method.pooled(batch)[0] for batch in (fitted.support, fitted.query))
            fitted = Fitted(method.fitted, support, None, query, method.classifier)
        # The runner's own fit was the warm-up.
        refits = [partial(fitted.fresh().fit, fitted.support, fitted.validation) for _ in range(self.fits)]
        (latency,) = Latency(warmups=1, passes=self.bags).tables(fitted)["latency"]
        return {"cost": [record | {"fit_s": _median_s(refits, 0), "bag_ms": latency["bag_ms"]}]}


def _median_s(calls: Iterable[Callable[[], object]], warmups: int) -> float:
    seconds = []
    for call in calls:
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
    return float(np.median(seconds[warmups:]))
