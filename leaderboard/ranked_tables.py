"""Scored rows in tables, where each table holds only what may be compared."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import multimode
from typing import Any, Literal

from rigbench.contracts.catalogue import HEALTHY_LABELS
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.row import Header, Row
from rigbench.defaults import STRICT_PROTOCOLS
from rigbench.leaderboard.formatting import count, format_amount, format_rank, leak_notice, marks, with_details
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.merge import SourcedRow
from rigbench.leaderboard.row_parameters import in_stored_order, split_setting
from rigbench.scoring.comparison import comparable, difference, differences, ranks, unranked_reason
from rigbench.scoring.control import control, leak
from rigbench.scoring.differences import Difference
from rigbench.scoring.intervals import interval, spread
from rigbench.scoring.metrics import headline, metric_named, scores
from rigbench.scoring.summary import summarise
from rigbench.scoring.variance import VarianceEstimate
from rigbench.store.score_cache import cached_score

ALARMS = ("false_alarms", "missed_faults")
USES = {"source": "source data", "unlabelled": "unlabelled data", "tacho": "tachometer"}

NAME_DETAILS: tuple[Callable[[Header], str], ...] = (
    lambda header: ", ".join(header.channels),
    lambda header: f"{header.windows} x {header.window} samples",
    lambda header: f"code {(header.code or 'unknown')[:7]}",
    lambda header: f"row {header.id[-8:]}",
)
"""What can be added to a name to distinguish rows of one variant, in the order tried."""


@dataclass
class TableEntry:
    result: SourcedRow
    record: dict[str, Any]
    """`summarise`'s record, with the `ALARMS`, and `score` and `control` in the table's metric."""
    name: str
    variance: VarianceEstimate
    """In the table's metric."""
    rank: int | None = None
    shares_rank: bool = False
    gap: Difference | None = None
    """Its score minus that of the table's `compared_with`."""
    extras: list[str] = field(default_factory=list)
    """What it was given beyond the support set and the usual amount of signal."""
    variants: int = 1
    """How many variants of its method were run on these test tasks, itself included."""

    @property
    def row(self) -> Row:
        return self.result.row

    @property
    def rank_text(self) -> str:
        return "" if self.rank is None else format_rank(self.rank, self.shares_rank)

    @property
    def caveats(self) -> list[str]:
        """The marks shown beside its name."""
        origin = {True: ["rerun here"], False: ["self-reported"], None: []}[self.result.rerun]
        if self.result.reference:
            origin = ["reference"]
        tried = [count(self.variants, "variant")] if self.variants > 1 else []
        flags = {"conflict": self.result.conflict, "out of date": self.row.header.out_of_date}
        return [*self.extras, *tried, *(name for name, cause in flags.items() if cause), *origin]

    def full_record(self) -> dict[str, Any]:
        """Its record, with the rank, the difference and the caveats added."""
        gap = self.gap
        return self.record | {
            "name": self.name,
            "rank": self.rank,
            "difference": gap and gap.mean,
            "difference_low": gap and gap.low,
            "difference_high": gap and gap.high,
            "variants": self.variants,
            "rerun": self.result.rerun,
            "caveats": self.caveats,
        }


@dataclass(frozen=True)
class RankedTable:
    entries: list[TableEntry]
    """Best first."""
    metric: str
    ranked: bool
    overall: bool
    """False for a setting whose tasks are also part of a setting `all`."""
    against: Literal["baseline", "best"]
    """What differences are taken from."""
    compared_with: TableEntry | None
    """That row. None if the table lacks the baseline, or has no ranks and so no best row."""
    variety: str = ""
    """What distinguishes it from other tables of the same dataset, protocol and setting."""

    @property
    def header(self) -> Header:
        """The first row's header, for the fields that all rows share."""
        return self.entries[0].row.header

    @property
    def record(self) -> dict[str, Any]:
        """The first row's record, for the values that all rows share, such as the control."""
        return self.entries[0].record

    @property
    def rows(self) -> list[Row]:
        return [entry.row for entry in self.entries]

    @property
    def marks(self) -> list[str]:
        return marks(self.record)

    @property
    def warnings(self) -> list[str]:
        """What may inflate its scores."""
        return list(filter(None, (leak_notice(self.record), self.record["specimen_warning"])))

    @property
    def notes(self) -> list[str]:
        """The notes that all its rows have."""
        return [note for note in self.header.notes if all(note in row.header.notes for row in self.rows)]

    @property
    def pairs(self) -> int:
        return len(self.entries) * (len(self.entries) - 1) // 2


def ranked_tables(
    results: Sequence[SourcedRow],
    metric: str | None = None,
    baseline: str | None = None,
    hidden: Sequence[SourcedRow] = (),
) -> list[RankedTable]:
    """A table's metric is `metric`, or its own headline where that is not given or does not apply.

    The rows that are `hidden` still count as variants that were tried.
    """
    scored = {result.row: result for result in results if result.row.header.status == "ok"}
    headers = [row.header for row in scored]
    baseline = baseline and _variant_named(baseline, headers)
    unranked: dict[object, list[Row]] = {}
    for row in filter(unranked_reason, scored):
        header = row.header
        key = (*_setting_key(header), header.tasks_id, header.dev, header.budget, frozenset(header.channel_kinds))
        unranked.setdefault((key, leak(row)), []).append(row)
    groups = [*comparable(scored), *unranked.values()]
    by_setting = group_by((group[0].header for group in groups), _setting_key)
    tried = _variants_tried([result for result in (*results, *hidden) if result.row.predictions])
    pooled = {(header.data_id, header.protocol) for header in headers if split_setting(header)[0] == "all"}
    tables = []
    for group in groups:
        header = group[0].header
        chosen = metric if metric and any(spread(row, metric) for row in group) else headline(group[0])
        entries = _entries([scored[row] for row in group], chosen, tried)
        ranked = unranked_reason(group[0]) is None
        if ranked:
            _rank(entries, chosen)
        compared_with = _compare(entries, chosen, baseline, ranked)
        overall = split_setting(header)[0] == "all" or (header.data_id, header.protocol) not in pooled
        details = variety(header, by_setting[_setting_key(header)])
        tables.append(
            RankedTable(entries, chosen, ranked, overall, "baseline" if baseline else "best", compared_with, details)
        )
    if metric and tables and all(table.metric != metric for table in tables):
        raise InputError(
            f"No row has {metric}: it needs states with components, or a healthy state, which is one labelled "
            f"{' or '.join(HEALTHY_LABELS)}. Relabel that state, or choose another metric."
        )
    return sorted(tables, key=_display_order)


def combined_caveats(entries: Sequence[TableEntry]) -> list[str]:
    """The marks for a value that is computed from several rows."""
    caveats = {extra.partition(":")[0] for entry in entries for extra in entry.extras}
    caveats |= {"self-reported" for entry in entries if entry.result.rerun is False}
    caveats |= {"conflict" for entry in entries if entry.result.conflict}
    caveats |= {"out of date" for entry in entries if entry.row.header.out_of_date}
    if (variants := max(entry.variants for entry in entries)) > 1:
        caveats.add(count(variants, "variant"))
    return sorted(caveats)


def _setting_key(header: Header) -> tuple[str, str, str]:
    return header.data_id, header.protocol, header.setting


def _display_order(table: RankedTable) -> tuple[object, ...]:
    header = table.header
    protocol = (_strictness(header), header.protocol not in STRICT_PROTOCOLS.values(), header.protocol)
    main = (header.simulated, header.dataset, header.dev, bool(header.promise.leak), header.budget, protocol)
    noise = math.inf if header.test_snr_db is None else header.test_snr_db
    return (
        *main,
        not table.overall,
        split_setting(header)[0],
        noise,
        not table.ranked,
        -len(table.entries),
        table.variety,
    )


def _strictness(header: Header) -> int:
    """0 for the largest unit held out. Protocols that hold out a condition come after those that hold out runs."""
    apart = set(header.promise.apart) - {"run"} or {"run"}
    return next((place for place, unit in enumerate(STRICT_PROTOCOLS) if unit in apart), len(STRICT_PROTOCOLS))


def _variant_named(name: str, headers: Sequence[Header]) -> str:
    """The variant called `name`, with its parameters in any order, or the only variant of the method `name`."""
    variants = {header.variant for header in headers}
    if name in variants:
        return name
    if len(own := {header.variant for header in headers if header.method == name}) == 1:
        return own.pop()
    if (ordered := in_stored_order(name)) in variants:
        return ordered
    raise unknown("baseline", name, variants)


def _variants_tried(results: Sequence[SourcedRow]) -> dict[object, int]:
    """For each method and setting, how many combinations of parameters, view and code ran on the test tasks.

    The key starts with whether the count is for a reference row. What others tried later does not count there.
    """
    seen: dict[object, set[object]] = {}
    for result in results:
        header = result.row.header
        if not header.dev or header.queries_test_runs:
            view = (header.variant, header.channels, header.window, header.windows)
            for reference in {False, result.reference}:
                versions = seen.setdefault((reference, header.method, *_setting_key(header)), set())
                versions.update((view, code) for code in (header.code, *header.earlier_code))
    return {key: len(versions) for key, versions in seen.items()}


def _entries(results: Sequence[SourcedRow], metric: str, tried: dict[object, int]) -> list[TableEntry]:
    headers = [result.row.header for result in results]
    usual_signal = min(multimode(header.signal_s for header in headers if header.signal_s), default=0.0)
    usual_channels = min(multimode(len(header.channels) for header in headers))
    entries = []
    for result, header, name in zip(results, headers, _names(headers), strict=True):
        record, variance = summarise(result.row), spread(result.row, metric)
        if variance is None:
            raise InputError(f"{name} has no {metric} on {header.dataset}. Choose another metric.")
        score = interval(variance)
        record |= {"metric": metric, "score": score.mean, "score_low": score.low, "score_high": score.high}
        record |= _control_and_alarms(result.row, metric)
        extras = [USES.get(use, use) for use in header.uses]
        if header.external:
            extras.append("made outside the runner")
        if header.signal_s and header.signal_s > 1.05 * usual_signal:
            extras.append(f"more signal: {format_amount(header.signal_s)} s")
        if len(header.channels) > usual_channels:
            extras.append(f"more channels: {len(header.channels)}")
        variants = 1 if header.dev else tried[(result.reference, header.method, *_setting_key(header))]
        entries.append(TableEntry(result, record, name, variance, extras=extras, variants=variants))
    sign = metric_named(metric).sign
    return sorted(entries, key=lambda entry: (-sign * entry.record["score"], entry.name))


@cached_score
def _control_and_alarms(row: Row, metric: str) -> dict[str, float | None]:
    alarms = {name: scored.mean if (scored := scores(row, name)) else None for name in ALARMS}
    return {"control": control(row).score(metric)} | alarms


def _names(headers: Sequence[Header]) -> list[str]:
    """Each row's variant, with enough details to make it unique."""
    details: list[list[str]] = [[] for _ in headers]
    for detail in NAME_DETAILS:
        for same_name in group_by(range(len(headers)), lambda i: (headers[i].variant, *details[i])).values():
            if len({detail(headers[index]) for index in same_name}) > 1:
                for index in same_name:
                    details[index].append(detail(headers[index]))
    return [with_details(header.variant, details[index]) for index, header in enumerate(headers)]


def _rank(entries: Sequence[TableEntry], metric: str) -> None:
    rank_by_id = ranks([entry.row for entry in entries], metric)
    rows_per_rank = Counter(rank_by_id.values())
    for entry in entries:
        entry.rank = rank_by_id[entry.row.header.id]
        entry.shares_rank = rows_per_rank[entry.rank] > 1


def _compare(entries: Sequence[TableEntry], metric: str, baseline: str | None, ranked: bool) -> TableEntry | None:
    """Fill in each entry's difference from the baseline or else the best row, and return that row."""
    if baseline:
        candidates = [entry for entry in entries if entry.row.header.variant == baseline]
        base = min(candidates, key=lambda entry: (len(entry.extras), entry.row.header.id), default=None)
        gaps = differences([entry.row for entry in entries], base.row, metric) if base else {}
        for entry in entries:
            entry.gap = gaps.get(entry.row.header.id)
        return base
    if not ranked:
        return None
    # The best is chosen by its score, so these intervals allow for every pair, as the ranks do.
    for entry in entries[1:]:
        entry.gap = difference(entry.row, entries[0].row, metric, len(entries) * (len(entries) - 1) // 2)
    return entries[0]


def variety(header: Header, same_setting: Sequence[Header]) -> str:
    """What tells its table from the others of its setting."""
    peers = [other for other in same_setting if (other.dev, other.budget) == (header.dev, header.budget)]
    details = []
    if len({frozenset(other.channel_kinds) for other in peers}) > 1:
        details.append(" + ".join(sorted(set(header.channel_kinds))))
    if len({other.tasks_id for other in peers}) > 1:
        details.append(f"tasks {header.tasks_id[:6]}")
    return ", ".join(details)
