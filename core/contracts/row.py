"""One row of the leaderboard, as it is stored: everything that scoring needs, and no score."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.method import Budget, Decision, Tables
from rigbench.contracts.protocol import Grant, Promise, Task

_STORED_ROLES = ("support", "query", "validation", "unlabelled", "source", "source_validation")


@dataclass(frozen=True, kw_only=True)
class Header:
    """What was run, how, and where. It holds no local path and no user name."""

    id: str
    """A hash of the row's identity: data, protocol, setting, method, parameters, view, budget and seeds."""
    dataset: str
    dataset_spec: str
    data_id: str
    """A hash of the dataset's content, whatever its folder and files are called."""
    protocol: str
    """With the parameters that differ from its defaults, as on the command line."""
    setting: str
    method: str
    variant: str
    """The method with its `parameters`, as on the command line."""
    parameters: dict[str, Any]
    """Only the parameters that differ from the method's defaults."""
    all_parameters: dict[str, Any] = field(default_factory=dict)
    """Every value by its path, such as `method.backbone.epochs` or `protocol.shots`. A sweep may include a default."""
    variant_id: str = ""
    """Tells apart methods with one `variant`, such as two versions of a notebook's class. Empty if none can differ."""
    channels: tuple[str, ...] = ()
    channel_kinds: tuple[str, ...] = ()
    window: int | None = None
    """The samples per window that the method got. `windows` is the windows per run. Both are medians if they vary."""
    windows: int | None = None
    budget: Budget = "full"
    dev: bool = False
    queries_test_runs: bool = False
    """Whether a `dev` row was scored on runs that test tasks query too, which makes it a look at the test data."""
    seeds: tuple[int, ...] = ()
    episodes: int = 0
    analyses: tuple[str, ...] = ()
    test_snr_db: float | None = None
    """The level of the noise that was added to the query."""
    promise: Promise = Promise()
    decision: Decision = "mean"
    status: Literal["ok", "skipped", "failed"] = "ok"
    reason: str = ""
    notes: tuple[str, ...] = ()
    simulated: bool = False
    external: bool = False
    """Whether its predictions were made outside the runner, and handed to `rigbench.splits`. It has no times."""
    pooled: bool = False
    """Whether it keeps only the mean of each query run's windows, as one window. It then has no window metric."""
    uses: tuple[str, ...] = ()
    """Which of `source`, `unlabelled` and `tacho` the method was given."""
    signal_s: float | None = None
    """Seconds of signal behind one decision."""
    tasks_id: str = ""
    """Equal for rows with the same tasks on the same content: `rigbench.tasks.identity.tasks_id`."""
    key: str | None = None
    """A hash of everything that the probabilities depend on. None if the code has no readable source."""
    code: str | None = None
    """A hash of the method's source and its libraries' versions."""
    earlier_code: tuple[str, ...] = ()
    """The `code` of each result that this row has replaced: each was a look at the same test tasks."""
    out_of_date: str = ""
    """Why the row failed when it was run again with other code or libraries. Its result is the earlier one."""
    features_s: float | None = None
    """CPU seconds to compute one run's view. `pretrain_s` is the seconds of one pretraining. Both may be cached."""
    pretrain_s: float | None = None
    hardware: dict[str, Any] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    created: str = ""
    command: str = ""
    """The command that repeats the row."""


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """All of a row's tasks at once. Query windows go task by task, and within a task run by run."""

    by: Literal["label", "component"]
    task: np.ndarray
    """(windows,) the task's index"""
    run: np.ndarray
    """(windows,) indices into `catalogue.runs`"""
    start: np.ndarray
    """(windows,) the window's first sample"""
    probabilities: np.ndarray
    """(windows, columns). By label, column j is `classes[task, j]`. By component, each one's levels in turn."""
    classes: np.ndarray
    """(tasks, max classes) each task's labels, as indices into `catalogue.labels`, padded with -1"""
    support_task: np.ndarray
    """(pairs,) with `support_run`, the runs that each task trained on"""
    support_run: np.ndarray
    fit_s: np.ndarray
    """(tasks,)"""
    predict_s: np.ndarray
    """(tasks,) for the whole query"""
    task_json: Sequence[str]
    tables_json: Sequence[str]


@dataclass(frozen=True, eq=False)
class Row:
    header: Header
    catalogue: Catalogue
    """The runs that the protocol drew from, without their files."""
    predictions: Predictions | None = None
    """None unless the status is `ok`."""
    cached: bool = False
    """Whether this call fitted nothing for it. Its times are then those of the call that did."""

    @cached_property
    def tasks(self) -> list[Task]:
        return [task_from_json(text) for text in self.predictions.task_json] if self.predictions else []

    @cached_property
    def tables(self) -> list[Tables]:
        """For each task, the method's `describe()` and the analyses' tables."""
        return [json.loads(text) for text in self.predictions.tables_json] if self.predictions else []


def task_to_json(task: Task) -> str:
    """The keys are part of the result format."""
    roles = {role: grants for role in _STORED_ROLES if (grants := getattr(task, role))}
    record = {"seed": task.seed, **roles, "fold": task.fold, "episode": task.episode, **task.extras}
    return json.dumps(record, default=int)


def task_from_json(text: str) -> Task:
    record = json.loads(text)
    roles = {
        role: tuple(Grant(run, spans and tuple(map(tuple, spans))) for run, spans in record.get(role, ()))
        for role in _STORED_ROLES
    }
    return Task(
        seed=record["seed"],
        fold=record["fold"],
        episode=record["episode"],
        classes=tuple(record.get("classes", ())),
        train_snr_db=record.get("train_snr_db"),
        test_snr_db=record.get("test_snr_db"),
        wrong_labels=tuple(map(tuple, record.get("wrong_labels", ()))),
        **roles,
    )
