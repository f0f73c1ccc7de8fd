"""`--dev`: tasks of the same kind that never touch their own query."""

from dataclasses import replace

from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.contracts.protocol import ROLES, Grant, Promise, Setting, Task
from rigbench.errors import Skip
from rigbench.tasks.audit import values_of


def for_development(setting: Setting, catalogue: Catalogue) -> Setting:
    """Score on each task's validation runs, or else on runs that it would train on or leave unused."""
    promise = replace(setting.promise, transductive=False)
    tasks = [_develop(task, promise, catalogue) for task in setting.tasks]

    def kept_apart(what: str, task: Task) -> bool:
        support, query = ([catalogue.run(id) for id, _ in grants] for grants in (task.support, task.query))
        return what == "run" or not values_of(what, support) & values_of(what, query)

    apart = tuple(what for what in promise.apart if all(kept_apart(what, task) for task in tasks))
    lost = [f"The development tasks could not keep {what} apart." for what in promise.apart if what not in apart]
    promise = replace(promise, apart=apart, unit=promise.unit if promise.unit in apart else "run")
    return Setting(setting.name, tuple(tasks), promise, (*setting.notes, *lost))


def _develop(task: Task, promise: Promise, catalogue: Catalogue) -> Task:
    support, query = (task.support, task.validation) if task.validation else _split(task, promise, catalogue)
    if not query:
        raise Skip("--dev needs validation runs, or two support runs of a class. Use more shots, or source=rest.")
    unlabelled = () if set(task.unlabelled) & set(task.query) else task.unlabelled
    return replace(task, support=support, query=query, validation=(), unlabelled=unlabelled)


def _split(task: Task, promise: Promise, catalogue: Catalogue) -> tuple[tuple[Grant, ...], tuple[Grant, ...]]:
    if any(grant.spans for grant in task.support):
        return task.support, ()
    support, tested = ([catalogue.run(id) for id, _ in grants] for grants in (task.support, task.query))
    labels, columns = {run.label for run in support}, [what for what in promise.apart if what != "run"]
    held: list[Run] = []
    for what in columns:
        values = sorted(values_of(what, support), key=str)
        turn = (task.seed + task.episode) % max(1, len(values))
        for value in values[turn:] + values[:turn]:
            rest = {run.label for run in support if values_of(what, [run]) != {value}}
            held = held or [run for run in support if rest == labels and values_of(what, [run]) == {value}]
    if not held:
        used = {id for role in ROLES for id, _ in getattr(task, role)}
        for label in sorted(labels):
            spare = [
                run
                for run in catalogue.classes[label]
                if run.id not in used and not any(values_of(what, [run]) & values_of(what, tested) for what in columns)
            ]
            held += spare or [run for run in support if run.label == label][1:][-1:]
    ids = {run.id for run in held}
    return tuple(grant for grant in task.support if grant.run not in ids), tuple(Grant(run.id) for run in held)
