"""Checking every task against its protocol's promise."""

from collections.abc import Iterator, Sequence

from rigbench.contracts.catalogue import Catalogue, Run, Span
from rigbench.contracts.errors import AuditError
from rigbench.contracts.protocol import ROLES, Grant, Promise, Setting, Task
from rigbench.data.resolved_view import covered
from rigbench.tasks.columns import sharing, values_of
from rigbench.tasks.shared_runs import require_room, time_order_violations

_SOURCES = ("source", "source_validation")


def audit(protocol: str, setting: Setting, catalogue: Catalogue) -> None:
    """Raise `AuditError` at the first violation, and `Skip` where the runs cannot be divided in this way."""
    where = f"The protocol {protocol} (setting {setting.name!r})"
    if "run" not in setting.promise.apart and not setting.promise.leak:
        raise AuditError(f"{where} does not keep runs apart, so its promise must declare the leak.")
    if not setting.tasks:
        raise AuditError(f"{where} has no tasks. Raise Skip where the data cannot support it.")
    if len({bool(task.support) for task in setting.tasks}) > 1:
        raise AuditError(f"{where} has tasks with a support and tasks without. Give those a setting of their own.")
    for number, task in enumerate(setting.tasks, 1):
        if violation := next(_violations(task, setting.promise, catalogue), None):
            raise AuditError(f"{where} breaks its promise in task {number}: {violation}. Fix the protocol.")
    require_room(setting, catalogue)


def _violations(task: Task, promise: Promise, catalogue: Catalogue) -> Iterator[str]:
    granted: dict[str, dict[str, tuple[Span, ...] | None]] = {role: {} for role in ROLES}
    for role in ROLES:
        if grants := getattr(task, role):
            granted[role] = dict(grants)
            yield from _malformed(role, grants, len(granted[role]), catalogue)
    if not task.query:
        yield "its query is empty"
    if not task.support and not task.classes:
        yield "its support is empty, and it states no classes"
    pairs = [(role, "query") for role in ROLES[:-1] if not (role == "unlabelled" and promise.transductive)]
    for first, second in [*pairs, ("support", "validation"), _SOURCES]:
        for id in sorted(granted[first].keys() & granted[second].keys()):
            whole = ((0, catalogue.run(id).samples),)
            a, b = granted[first][id] or whole, granted[second][id] or whole
            if shared := covered(a) + covered(b) - covered(a + b):
                yield f"{first} and {second} share {shared} {'samples' if shared > 1 else 'sample'} of run {id}"
            if "run" in promise.apart and second == "query":
                yield f"run {id} is in both {first} and {second}"
    yield from time_order_violations(task, promise, catalogue)

    def runs(*roles: str) -> list[Run]:
        return [catalogue.run(id) for role in roles for id in granted[role]]

    query, support = runs("query"), runs("support")
    query_labels, labels = {run.label for run in query}, set(task.labels(catalogue))
    for label in sorted(labels - set(catalogue.labels)):
        yield f"its class {label!r} is not in the catalogue"
    if task.classes and labels != set(task.classes):
        yield "the classes that it states are not those of its support"
    # Pretraining may see the test classes on other machines only.
    for label in sorted((query_labels | labels) & {run.label for run in sharing("machine", runs(*_SOURCES), query)}):
        yield f"the test class {label!r} is among the source classes"
    if promise.seen_states:
        for label in sorted(query_labels - labels):
            yield f"the query's class {label!r} is not in the support"
    for column in set(promise.apart) - {"run"}:
        training = support + runs("validation")
        if column != "combination" and (blank := [run.id for run in training + query if column not in run.columns]):
            yield f"run {blank[0]} has no {column}"
        for value in sorted(values_of(column, sharing(column, query, training)), key=str):
            slip = "" if value in values_of(column, training) else ", to within a motor's slip"
            yield f"{column} {value} is in both training and query{slip}"


def _malformed(role: str, grants: Sequence[Grant], distinct: int, catalogue: Catalogue) -> Iterator[str]:
    if distinct < len(grants):
        yield f"a run is granted twice as {role}"
    for id, spans in grants:
        if id not in catalogue.position:
            yield f"its {role} has the run {id!r}, which is not in the catalogue"
        if spans is not None:
            if len({stop - start for start, stop in spans}) != 1:
                yield f"the {role} spans of {id} must be one or more, of one length"
            if not all(0 <= start < stop <= catalogue.run(id).samples for start, stop in spans):
                yield f"a {role} span lies outside run {id}"
