"""What a worker does. Each function is pure, and runs the same in this process, in a local worker or on a cluster."""

import copy
import faulthandler
import gc
import json
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import Any, Literal

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.method import Analysis, Arrays, Context, Fitted, Method, Pretrainer, Probabilities
from rigbench.data.window_table import WindowTable
from rigbench.store.cache import slot
from rigbench.tracebacks import Trace, one_line

_process_lock = threading.RLock()
"""Random states and the watchdog belong to the whole process."""


@dataclass(frozen=True)
class Failure:
    """Why a row has no result."""

    status: Literal["skipped", "failed"]
    reason: str
    trace: Trace | None = None

    @staticmethod
    def of(error: BaseException) -> "Failure":
        if isinstance(error, Skip):
            return Failure("skipped", str(error))
        if isinstance(error, InputError | ContractError):
            return Failure("failed", str(error))
        if isinstance(error, MemoryError):
            return Failure("failed", "It ran out of memory. Use fewer --jobs, or fewer or shorter windows.")
        return Failure("failed", one_line(error), Trace.of(error))


class ContractError(Exception):
    """A method's output is not what the contract asks."""


@dataclass(frozen=True)
class WorkerContext:
    """What all the work units of one method have in common."""

    table: WindowTable
    context: Context
    packages: tuple[str, ...]
    timeout: float | None
    domains: np.ndarray
    """(runs,)"""


@dataclass(frozen=True)
class Fit:
    """One task, as rows of the table."""

    training: str
    """The hash of the task without its query's noise. Neighbours that have the same share one fit."""
    seed: int
    classes: list[str]
    wrong_labels: tuple[tuple[int, str], ...]
    rows: dict[str, np.ndarray]
    pretrained: Mapping[str, np.ndarray]
    check: bool


@dataclass(frozen=True, slots=True)
class Outcome:
    by: Literal["label", "component"]
    probabilities: np.ndarray
    """(query windows, columns), in the order granted"""
    fit_s: float
    predict_s: float
    tables: str
    checked: bool


def fit_tasks(
    x: np.ndarray, shared: WorkerContext, method: Method, analyses: tuple[Analysis, ...], fits: list[Fit]
) -> tuple[list[Outcome | Failure], float]:
    """A result for each task, up to the first failure, and the seconds that they took."""
    results: list[Outcome | Failure] = []
    started = time.perf_counter()
    try:
        with isolated(shared.packages):
            started = time.perf_counter()
            for _, alike in groupby(fits, key=lambda fit: fit.training):
                with _deadline(shared.timeout):
                    for outcome in _fit(x, shared, method, analyses, list(alike)):
                        results.append(outcome)
    except (Exception, SystemExit) as error:
        results.append(Failure.of(error))
    return results, time.perf_counter() - started


def pretrain(
    x: np.ndarray,
    shared: WorkerContext,
    pretrainer: Pretrainer,
    rows: dict[str, np.ndarray],
    key: str | None,
    only_estimate: bool,
) -> tuple[Arrays, float] | Failure:
    """The trained arrays and the seconds taken. With `only_estimate`, no arrays and the estimated seconds."""
    batches = {role: shared.table.labelled(x, indices, shared.table.classes(indices)) for role, indices in rows.items()}
    try:
        with isolated(shared.packages), _deadline(shared.timeout):
            seed_generators(shared.context)
            pretrainer = copy.deepcopy(pretrainer)
            if only_estimate:
                return {}, pretrainer.estimate(batches["source"], shared.context)
            started, checkpoint = time.perf_counter(), slot("checkpoints", key)
            arrays = pretrainer.train(batches["source"], batches.get("source_validation"), shared.context, checkpoint)
            return {name: np.asarray(array) for name, array in arrays.items()}, time.perf_counter() - started
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def load(packages: tuple[str, ...], without: tuple[str, ...] = ()) -> None:
    """Import `packages`, as if those in `without` were not installed. They can be imported afterwards."""
    hidden = [name for name in without if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    collecting = gc.isenabled()
    gc.disable()  # While a large library loads, it finds no garbage and takes a fifth of the time.
    try:
        for package in packages:
            import_module(package)
    finally:
        for name in hidden:
            del sys.modules[name]
        if collecting:
            gc.enable()


def task_batches(
    x: np.ndarray, shared: WorkerContext, fits: list[Fit]
) -> tuple[Batch, Batch | None, Batch | None, list[tuple[Batch, np.ndarray]]]:
    """The support, validation and unlabelled windows that `fits` share, and each one's query with its permutation."""
    table, first, bag = shared.table, fits[0], shared.context.promise.bag
    classes = np.array(list(map(table.labels.index, first.classes)))
    support, validation = _training_batches(x, shared, first, classes)
    queries = []
    for fit in fits:
        rng = np.random.default_rng(int(fit.training, 16))
        queries.append(table.anonymous(x, fit.rows["query"], classes, bag, rng))
    rows = first.rows.get("unlabelled")
    unlabelled = None if rows is None else table.anonymous(x, rows, classes, "run", rng)[0]
    return support, validation, unlabelled, queries


def _fit(
    x: np.ndarray, shared: WorkerContext, prototype: Method, analyses: tuple[Analysis, ...], fits: list[Fit]
) -> Iterator[Outcome]:
    """Fit once, and predict the query of each of `fits`."""
    table, first = shared.table, fits[0]
    support, validation, unlabelled, queries = task_batches(x, shared, fits)
    classes = np.array(list(map(table.labels.index, support.classes)))
    for array in first.pretrained.values():
        array.setflags(write=False)
    context = replace(shared.context, seed=first.seed, unlabelled=unlabelled, pretrained=first.pretrained)

    def new_method() -> Method:
        method = copy.deepcopy(prototype)
        method.context = context
        return method

    seed_generators(context)
    method = new_method()
    started = time.perf_counter()
    method.fit(support, validation)
    fit_s = time.perf_counter() - started
    for fit, (query, permutation) in zip(fits, queries, strict=True):
        started = time.perf_counter()
        output = method.predict_proba(query)
        predict_s = time.perf_counter() - started
        by, shuffled = as_array(output, query)
        if fit.check:
            _check_independence(method.predict_proba, query, shuffled)
        tables = dict(method.describe())
        for analysis in analyses:
            labelled_query = replace(query, truth=table.truth(fit.rows["query"][permutation], classes))
            tables |= analysis.tables(Fitted(method, support, validation, labelled_query, new_method))
        probabilities = np.empty_like(shuffled)
        probabilities[permutation] = shuffled
        text = json.dumps(tables, default=lambda value: value.tolist()) if tables else "{}"
        yield Outcome(by, probabilities, fit_s, predict_s, text, fit.check)


def _training_batches(
    x: np.ndarray, shared: WorkerContext, fit: Fit, classes: np.ndarray
) -> tuple[Batch, Batch | None]:
    """The support and the validation. Domains are numbered in the order in which they come."""
    table, codes = shared.table, dict[int, int]()
    if fit.wrong_labels:
        table = table.mislabelled(fit.rows["support"], shared.context.promise.bag, fit.wrong_labels)

    def labelled(rows: np.ndarray) -> Batch:
        domains = [codes.setdefault(domain, len(codes)) for domain in shared.domains[table.run[rows]].tolist()]
        return table.labelled(x, rows, classes, np.array(domains, int))

    return labelled(fit.rows["support"]), labelled(fit.rows["validation"]) if "validation" in fit.rows else None


def as_array(output: Probabilities, query: Batch) -> tuple[Literal["label", "component"], np.ndarray]:
    by_component = isinstance(output, list | tuple) and len(output) > 0 and np.ndim(output[0]) == 2
    parts = [np.array(part, dtype=np.float64) for part in (output if by_component else [output])]
    expected = [(len(query), width) for width in (query.level_counts if by_component else [len(query.classes)])]
    if (shapes := [part.shape for part in parts]) != expected:
        column = "level" if by_component else "class"
        raise ContractError(
            f"predict_proba must give a row for each window and a column for each {column}: "
            f"expected the shape {', '.join(map(str, expected))}, but got {', '.join(map(str, shapes))}."
        )
    for part in parts:
        if not (part.min() >= 0 and np.abs(part.sum(axis=1) - 1).max() < 1e-3):
            raise ContractError(
                "predict_proba must give probabilities: no NaN, none below 0, and each row adding up to 1."
            )
    return ("component", np.hstack(parts)) if by_component else ("label", parts[0])


def _check_independence(predict: Callable[[Batch], Probabilities], query: Batch, expected: np.ndarray) -> None:
    bags = int(query.run[-1]) + 1
    for mask in (query.run == 0, query.run == bags - 1, query.run % 3 == min(1, bags - 1)):
        subset = query.take(mask)
        subset = replace(subset, run=np.unique(subset.run, return_inverse=True)[1])
        change = np.abs(as_array(predict(subset), subset)[1] - expected[mask]).max()
        if change > 1e-3:
            raise ContractError(
                f"A bag's probabilities changed by {change:.3f} when it was predicted without the other query bags. "
                "Fit scalers on the support, and put networks in evaluation mode. To adapt to the query, "
                "ask for unlabelled data and run with unlabelled=query."
            )


def seed_generators(context: Context) -> None:
    """A method that draws from a global generator still gives the same result on any worker."""
    random.seed(context.seed)
    np.random.seed(context.seed)
    if torch := sys.modules.get("torch"):
        # torch.manual_seed covers the GPUs too, and is slow beside a small fit.
        (torch.default_generator if context.device == "cpu" else torch).manual_seed(context.seed)


@contextmanager
def isolated(packages: tuple[str, ...]) -> Iterator[None]:
    """One thread, so that results do not depend on the core count, and nothing on standard output."""
    with _process_lock, redirect_stdout(sys.stderr):
        load(packages)
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield


@cache
def _thread_pools(modules_loaded: int) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _deadline(seconds: float | None) -> Iterator[None]:
    """On timeout it ends the process, since nothing else can stop compiled code."""
    if not seconds:
        yield
        return
    with open(os.devnull, "w") as devnull:
        faulthandler.dump_traceback_later(seconds, exit=True, file=devnull)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
