"""Results from several people and machines as one set of rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import multimode
from typing import Any

import numpy as np

from rigbench.contracts.errors import InputError
from rigbench.contracts.row import Header, Row
from rigbench.leaderboard.formatting import place
from rigbench.leaderboard.grouping import group_by
from rigbench.registry.spec import format_spec, parse
from rigbench.scoring.intervals import estimate
from rigbench.scoring.metrics import scores
from rigbench.store.score_cache import cached_score

LOCAL, SUBMITTED = "#local", "#submitted"


@dataclass(frozen=True)
class SourcedRow:
    """A row, and what is known of where it came from."""

    row: Row
    source: str = ""
    """Its file. For messages only: pages never show it."""
    rerun: bool | None = None
    """Whether the board's maintainer ran it, or None if that is not known."""
    reference: bool = False
    """Whether it is one of the reference rows that ship with rigbench. Their maintainer ran them."""
    copies: int = 1
    """How many result files agree on it."""
    conflict: str = ""

    def renamed(self, **fields: Any) -> "SourcedRow":
        """A copy with these fields of the header replaced."""
        header = replace(self.row.header, **fields)
        return self if header == self.row.header else replace(self, row=replace(self.row, header=header))


@dataclass(frozen=True)
class Conflict:
    text: str
    sources: tuple[str, ...] = ()


def merge(results: Iterable[SourcedRow]) -> tuple[list[SourcedRow], list[Conflict]]:
    """One result for each row and outcome, whatever order they come in. Scores never decide which is kept."""
    named, conflicts = disambiguate_names(list(results))
    by_id = group_by(_apart_from_reference(named), lambda result: result.row.header.id)
    merged = []
    for id in sorted(by_id):
        kept, conflict = _resolve(by_id[id])
        merged += kept
        if conflict:
            conflicts.append(conflict)
    merged = _apart_from_maintainer(merged, named)
    return _without_unanalysed_copies(merged), conflicts + _code_conflicts(merged)


def tasks_key(header: Header) -> tuple[object, ...]:
    """Equal for rows that were set the same problem."""
    return header.data_id, header.protocol, header.setting, header.tasks_id, header.budget, header.dev


def disambiguate_names(results: Sequence[SourcedRow]) -> tuple[list[SourcedRow], list[Conflict]]:
    """The results in the same order, renamed so that different datasets or methods never share a name."""
    named, conflicts = _name_datasets(results)
    ids: dict[str, set[str]] = {}
    for result in named:
        ids.setdefault(result.row.header.variant, set()).add(result.row.header.variant_id)

    def variant(header: Header) -> str:
        shared = header.variant_id and len(ids[header.variant]) > 1
        return f"{header.variant} #{header.variant_id[:6]}" if shared else header.variant

    return [result.renamed(variant=variant(result.row.header)) for result in named], conflicts


def _apart_from_reference(results: list[SourcedRow]) -> list[SourcedRow]:
    """A reference method that the user ran again stays one method only if all its scores agree.

    Otherwise the user's rows become `NAME #local`, so that no mean mixes the two.
    """

    def key(result: SourcedRow) -> tuple[object, ...]:
        return result.row.header.variant, *tasks_key(result.row.header)

    references = {key(result): result.row for result in results if result.reference}
    repeats = {
        result.row: references[key(result)]
        for result in results
        if not result.reference and result.rerun is not False and key(result) in references
    }
    differing = {
        row.header.variant
        for row, reference in repeats.items()
        if row.predictions and not (row.header.id == reference.header.id and _agree(row, reference))
    }
    return [
        result.renamed(variant=f"{header.variant} {LOCAL}", id=f"{header.id}-local")
        if result.row in repeats and (header := result.row.header).variant in differing
        else result
        for result in results
    ]


def _apart_from_maintainer(merged: list[SourcedRow], given: Sequence[SourcedRow]) -> list[SourcedRow]:
    """Self-reported rows of a method that the maintainer ran too become `NAME #submitted`.

    A submission that the maintainer has only confirmed in part stays one method.
    """
    submitted = {result.row.header.id for result in given if result.rerun is False}
    rerun = group_by((result.row.header for result in given if result.rerun), lambda header: header.variant)

    def is_namesake(header: Header) -> bool:
        own = rerun.get(header.variant, ())
        return any(other.id not in submitted or tasks_key(other) == tasks_key(header) for other in own)

    return [
        result.renamed(variant=f"{result.row.header.variant} {SUBMITTED}")
        if result.rerun is False and is_namesake(result.row.header)
        else result
        for result in merged
    ]


def _without_unanalysed_copies(results: list[SourcedRow]) -> list[SourcedRow]:
    """A row that was run again only to add an analysis, such as its embedding, is still one row."""

    def identity(result: SourcedRow) -> tuple[object, ...]:
        header = result.row.header
        view = header.channels, header.window, header.windows, header.budget, header.dev
        return header.data_id, header.protocol, header.setting, header.variant, header.code, result.rerun, view

    analysed = group_by((result for result in results if result.row.header.analyses), identity)
    return [
        result
        for result in results
        if result.row.header.analyses
        or not any(_agree(result.row, other.row) for other in analysed.get(identity(result), ()))
    ]


def _code_conflicts(results: Sequence[SourcedRow]) -> list[Conflict]:
    """Rows with the same method name and the same library versions, but different code.

    Reference rows are left out, because a user can neither run them again nor rename them.
    """
    codes: dict[tuple[str, str], dict[str, str]] = {}
    for result in (result for result in results if not result.reference):
        header = result.row.header
        if header.status == "ok" and header.code and not (header.dev or header.external or result.conflict):
            codes.setdefault((header.variant, repr(header.libraries)), {}).setdefault(header.code, result.source)
    return [
        Conflict(
            f"{variant} stands for {len(files)} versions of its code ({', '.join(code[:7] for code in files)}), which "
            "the leak ladder and the overall score take as one method. Run its older rows again, or rename one.",
            tuple(filter(None, files.values())),
        )
        for (variant, _), files in sorted(codes.items())
        if len(files) > 1
    ]


def _name_datasets(results: Sequence[SourcedRow]) -> tuple[list[SourcedRow], list[Conflict]]:
    """The same content gets one name, and different content gets different names."""
    by_data = group_by((result.row.header for result in results if result.row.header.data_id), lambda h: h.data_id)
    names = {data: min(multimode(header.dataset for header in by_data[data])) for data in sorted(by_data)}
    specs = {data: min(header.dataset_spec for header in headers) for data, headers in by_data.items()}
    conflicts = []
    for name, count in Counter(names.values()).items():
        if count == 1:
            continue
        distinct = _by_parameters(name, {data: specs[data] for data in names if names[data] == name})
        if len(set(distinct.values())) < count:
            distinct = {data: f"{label} ({data[:6]})" for data, label in distinct.items()}
            text = f"{count} datasets with different content are called {name}. They are shown separately, as "
            conflicts.append(Conflict(text + " and ".join(distinct.values()) + "."))
        names |= distinct
    named = [r.renamed(dataset=names.get(r.row.header.data_id, r.row.header.dataset)) for r in results]
    return named, conflicts


def _by_parameters(name: str, specs: dict[str, str]) -> dict[str, str]:
    """For each data id, `name` with the parameters in which its dataset differs from the others."""
    parameters = {}
    for data, spec in specs.items():
        try:
            parameters[data] = {key: format_spec(value, True) for key, value in parse(spec).items() if key != "name"}
        except InputError:  # A file from someone else may hold any text.
            parameters[data] = {}
    names = {}
    for data, own in parameters.items():
        differing = [f"{k}={v}" for k, v in own.items() if any(other.get(k) != v for other in parameters.values())]
        names[data] = f"{name}:{','.join(differing)}" if differing else name
    return names


def _resolve(results: list[SourcedRow]) -> tuple[list[SourcedRow], Conflict | None]:
    """Choose which of the results for one row to show."""
    results.sort(key=lambda r: (not r.reference, not r.rerun, r.row.header.created, r.row.header.key or "", r.source))
    outcomes: list[SourcedRow] = []
    for result in [result for result in results if result.row.header.status == "ok"] or results[:1]:
        same = next((index for index, seen in enumerate(outcomes) if _agree(seen.row, result.row)), None)
        if same is None:
            outcomes.append(result)
        else:
            outcomes[same] = replace(outcomes[same], copies=outcomes[same].copies + 1)
    if len(outcomes) == 1:
        return outcomes, None
    header, kept = outcomes[0].row.header, [result for result in outcomes if result.rerun] or outcomes
    means = " and ".join(f"{score.mean:.4f}" for result in outcomes if (score := estimate(result.row)))
    text = f"{header.variant} on {place(header)} has {len(outcomes)} results that differ ({means}): "
    text += f"{_cause([result.row for result in outcomes])}. "
    text += "Each is shown." if len(kept) == len(outcomes) else "Only what was rerun here is shown."
    shown = [
        replace(result, conflict=text).renamed(id=f"{header.id}-{number}" if len(kept) > 1 else header.id)
        for number, result in enumerate(kept, 1)
    ]
    return shown, Conflict(text, tuple(result.source for result in outcomes))


def _agree(a: Row, b: Row) -> bool:
    """Whether every task has the same score. Probabilities may differ in their last digits between machines."""
    if (a.header.variant, a.header.tasks_id) != (b.header.variant, b.header.tasks_id):
        return False
    first, second = _task_scores(a), _task_scores(b)
    return first.size > 0 and first.shape == second.shape and np.allclose(first, second, equal_nan=True)


@cached_score
def _task_scores(row: Row) -> np.ndarray:
    """(tasks,), or empty if the row has no score."""
    return scored.tasks if (scored := scores(row)) else np.empty(0)


def _cause(rows: Sequence[Row]) -> str:
    causes = {
        "tasks_id": "their tasks differ",
        "libraries": "their libraries' versions differ",
        "code": "the method's code differs",
        "hardware": "they ran on different hardware",
    }
    first = rows[0].header
    differing = [name for name in causes if any(getattr(row.header, name) != getattr(first, name) for row in rows)]
    return ", and ".join(causes[name] for name in differing) or "the result files do not show why"
