"""`--dev`: tasks of the same kind, on runs that no test task queries wherever there are enough."""

from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import replace

from rigbench.contracts.catalogue import Catalogue, Fold, Run
from rigbench.contracts.errors import Skip
from rigbench.contracts.protocol import ROLES, Draw, Grant, Promise, Protocol, Setting, Task
from rigbench.tasks.columns import apart_from, sharing, values_of

NOTE = "Too few runs are free of the test tasks, so --dev scored on test runs. It counts as a look at the test data."

Split = tuple[tuple[Grant, ...], tuple[Grant, ...]]
"""A support and a query."""


def for_development(settings: Sequence[Setting], catalogue: Catalogue, protocol: Protocol, draw: Draw) -> list[Setting]:
    """Development settings to replace the test `settings`, which `protocol` drew with `draw`."""
    test_runs = _queried(settings)
    if draw != Draw():
        # People develop on a few tasks, and then test on the default ones.
        with suppress(Skip):
            test_runs |= _queried(protocol.settings(catalogue, Draw()))
    if catalogue.folds and all(task.source for setting in settings for task in setting.tasks):
        with suppress(Skip):
            return protocol.settings(protocol.admit(_untested_classes(catalogue, test_runs)), draw)
    with suppress(Skip):
        return [_resplit(setting, catalogue, avoid=test_runs) for setting in settings]
    return [
        replace(setting, queries_test_runs=True, notes=(*setting.notes, NOTE))
        if _queried([setting]) & test_runs
        else setting
        for setting in [_resplit(setting, catalogue, avoid=set()) for setting in settings]
    ]


def _queried(settings: Sequence[Setting]) -> set[str]:
    return {grant.run for setting in settings for task in setting.tasks for grant in task.query}


def _untested_classes(catalogue: Catalogue, test_runs: Set[str]) -> Catalogue:
    """The classes that have no test run, in folds like the published ones. Source classes are queried first."""
    tested = {catalogue.run(id).label for id in test_runs}
    validation = {label for fold in catalogue.folds for label in fold.validation}
    free = sorted(set(catalogue.labels) - tested, key=lambda label: (label in validation, label))
    folds, unused = [], free
    for fold in catalogue.folds:
        test, unused = unused[: len(fold.test)], unused[len(fold.test) :]
        kept = tuple(label for label in fold.validation if label in free and label not in test)
        if len(test) > 1 and len(test) + len(kept) < len(free):  # Methods that pretrain need a source class.
            folds.append(Fold(tuple(test), kept))
    if not folds:
        raise Skip("Too few classes are free of the test tasks.")
    return replace(catalogue.keep(run for run in catalogue.runs if run.label in free), folds=tuple(folds))


def _resplit(setting: Setting, catalogue: Catalogue, avoid: Set[str]) -> Setting:
    """Each task with another query, which has no run of its own query and none of `avoid`."""
    promise = replace(setting.promise, transductive=False)
    tasks = [_development_task(task, promise, catalogue, avoid) for task in setting.tasks]

    def kept_apart(column: str, task: Task) -> bool:
        return column == "run" or not sharing(column, _runs(task.support, catalogue), _runs(task.query, catalogue))

    apart = tuple(column for column in promise.apart if all(kept_apart(column, task) for task in tasks))
    notes = [f"The development tasks could not keep {column} apart." for column in promise.apart if column not in apart]
    promise = replace(promise, apart=apart, unit=promise.unit if promise.unit in apart else "run")
    return Setting(setting.name, tuple(tasks), promise, (*setting.notes, *notes))


def _development_task(task: Task, promise: Promise, catalogue: Catalogue, avoid: Set[str]) -> Task:
    columns = [column for column in promise.apart if column != "run"]
    split = _query_validation(task, catalogue, avoid)
    if not split and promise.blocks:
        split = _query_earlier_blocks(task, avoid)
    elif not split and not any(grant.spans for grant in task.support):
        split = _hold_out_value(task, columns, catalogue, avoid) or _query_spare_runs(task, columns, catalogue, avoid)
    if not split:
        raise Skip("--dev needs validation runs, or two support runs of a class. Use more shots, or source=rest.")
    support, query = split
    unlabelled = () if set(task.unlabelled) & {*task.query, *query} else task.unlabelled
    return replace(task, support=support, query=query, validation=(), unlabelled=unlabelled)


def _query_validation(task: Task, catalogue: Catalogue, avoid: Set[str]) -> Split | None:
    query = tuple(grant for grant in task.validation if grant.run not in avoid)
    if query and _labels(_runs(query, catalogue)) == _labels(_runs(task.validation, catalogue)):
        return task.support, query
    return None


def _query_earlier_blocks(task: Task, avoid: Set[str]) -> Split | None:
    """Query the last third of each run's support blocks, after the task's own gap."""
    tested, support, query = dict(task.query), [], []
    for id, blocks in task.support:
        if not blocks or id in avoid or not (later := tested.get(id)):
            return None
        gap, queried = later[0][0] - blocks[-1][1], blocks[-max(1, len(blocks) // 3) :]
        support.append(Grant(id, tuple(block for block in blocks if block[1] + gap <= queried[0][0])))
        query.append(Grant(id, queried))
    if not all(grant.spans for grant in support):
        raise Skip("--dev needs more training blocks, to divide them again. Raise `blocks`.")
    return tuple(support), tuple(query)


def _hold_out_value(task: Task, columns: Sequence[str], catalogue: Catalogue, avoid: Set[str]) -> Split | None:
    """Hold out one of the support's speeds, specimens or the like. Each task picks another."""
    support = _runs(task.support, catalogue)
    for column in columns:
        examples = {value: run for run in support for value in values_of(column, [run])}
        values = sorted(examples, key=str)
        turn = (task.seed + task.episode) % max(1, len(values))
        for value in values[turn:] + values[:turn]:
            held_out = sharing(column, support, [examples[value]])
            rest = apart_from(column, support, held_out)
            if _labels(rest) == _labels(support) and not any(run.id in avoid for run in held_out):
                return _grants(rest), _grants(held_out)
    return None


def _query_spare_runs(task: Task, columns: Sequence[str], catalogue: Catalogue, avoid: Set[str]) -> Split | None:
    """Query each class's runs that the task leaves unused, or else one of its support runs."""
    support, tested = _runs(task.support, catalogue), _runs(task.query, catalogue)
    used = {id for role in ROLES for id, _ in getattr(task, role) if role != "validation"}
    held_out: list[Run] = []
    for label in sorted(_labels(support)):
        spare = [run for run in catalogue.classes[label] if run.id not in used and run.id not in avoid]
        for column in columns:
            spare = apart_from(column, spare, tested)
        own = [run for run in support if run.label == label]
        if not spare and len(own) > 1:
            spare = [run for run in own if run.id not in avoid][-1:]
        if avoid and not spare:
            return None  # A score without this class would say too little about the test score.
        held_out += spare
    ids = {run.id for run in held_out}
    return (_grants([run for run in support if run.id not in ids]), _grants(held_out)) if held_out else None


def _runs(grants: Sequence[Grant], catalogue: Catalogue) -> list[Run]:
    return [catalogue.run(grant.run) for grant in grants]


def _grants(runs: Sequence[Run]) -> tuple[Grant, ...]:
    return tuple(Grant(run.id) for run in runs)


def _labels(runs: Sequence[Run]) -> set[str]:
    return {run.label for run in runs}
