"""The checks of a protocol."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rigbench.commands.check.fixtures import require_ok
from rigbench.commands.check.results import Check, require
from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import AuditError, InputError, Skip
from rigbench.contracts.job import Job
from rigbench.contracts.method import Method, Rig, View
from rigbench.contracts.protocol import Draw, Protocol, Setting
from rigbench.runner.runner import Runner
from rigbench.tasks.drawing import draw_tasks


class UniformGuess(Method):
    """Gives every class the same probability, and reads as little signal as possible."""

    def view(self, rig: Rig) -> View:
        return View(channels=(rig.channels[0].name,), length=2, windows=1)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        pass

    def predict_proba(self, query: Batch) -> np.ndarray:
        return np.full((len(query), len(query.classes)), 1 / len(query.classes))


@dataclass
class ProtocolUnderTest:
    protocol: Protocol
    runner: Runner
    data: Dataset

    @cached_property
    def catalogue(self) -> Catalogue:
        return self.runner.catalogue(self.data)

    def draw(self, catalogue: Catalogue | None = None) -> list[Setting]:
        """Audited tasks, drawn as the runner draws them."""
        return draw_tasks(catalogue or self.catalogue, self.protocol, Draw((42, 52), 2))[1]


def _draws_tasks(subject: ProtocolUnderTest) -> None:
    with suppress(AuditError):
        subject.draw()


def _is_repeatable(subject: ProtocolUnderTest) -> None:
    require(subject.draw() == subject.draw(), "Two calls drew different tasks.")


def _handles_few_runs(subject: ProtocolUnderTest) -> None:
    classes = list(subject.catalogue.classes.values())
    for sizes in ([1] * len(classes), [2] * len(classes), [1, *[len(runs) for runs in classes[1:]]]):
        kept = [run for runs, size in zip(classes, sizes, strict=True) for run in runs[:size]]
        _draw_or_skip(subject, subject.catalogue.keep(kept))


def _handles_missing_columns(subject: ProtocolUnderTest) -> None:
    runs = tuple(replace(run, columns={}, levels=()) for run in subject.catalogue.runs)
    _draw_or_skip(subject, replace(subject.catalogue, runs=runs, components=()))


def _draw_or_skip(subject: ProtocolUnderTest, catalogue: Catalogue) -> None:
    with suppress(Skip):
        try:
            subject.draw(catalogue)
        except InputError as error:  # A parameter may name a class or a column that is gone.
            require(not isinstance(error, AuditError), str(error))


def _tasks_can_run(subject: ProtocolUnderTest) -> None:
    (rows,) = subject.runner.execute([Job(subject.data, subject.protocol, UniformGuess(), seeds=(42,), episodes=1)])
    for row in rows:
        require_ok(row)


CHECKS: tuple[Check[ProtocolUnderTest], ...] = (
    Check(
        "tasks",
        _draws_tasks,
        "settings gives a list of Setting objects, with distinct names.",
        "Return [rigbench.Setting('all', tasks, promise)]. If it needs a column of your own, check it with -d.",
        essential=True,
    ),
    Check(
        "audit",
        lambda subject: subject.draw(),
        "Every task keeps apart what its Promise says, and no sample is in both training and query.",
        "Divide whole runs before anything else. If the leak is intended, declare it: Promise(apart=(), leak=...).",
        essential=True,
    ),
    Check(
        "same seeds",
        _is_repeatable,
        "The same catalogue and seeds give the same tasks, so that every method gets the same ones.",
        "Draw from np.random.default_rng([seed, episode]), never from a global or a stored generator.",
    ),
    Check(
        "few runs",
        _handles_few_runs,
        "With one or two runs in a class, it gives valid tasks or raises rigbench.Skip.",
        "Leave out the classes that are too small in admit, and raise Skip if fewer than two remain.",
    ),
    Check(
        "missing columns",
        _handles_missing_columns,
        "On data with no columns and no components, it gives valid tasks or raises rigbench.Skip.",
        "Look for what it needs in run.columns first, and name it in the Skip.",
    ),
    Check(
        "runs",
        _tasks_can_run,
        "A method can be fitted and scored on its tasks.",
        "Give each role as a tuple of rigbench.Grant, and each task a seed from 0 to 2**32 - 1.",
    ),
)
