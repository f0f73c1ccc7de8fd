"""What the page shows when a row is opened."""

from typing import Any

from rigbench.contracts.row import Row
from rigbench.leaderboard.formatting import (
    chosen_text,
    count,
    format_amount,
    format_difference,
    format_estimate,
    marks,
    place,
)
from rigbench.leaderboard.ranked_tables import ALARMS, RankedTable, TableEntry
from rigbench.scoring.comparison import difference
from rigbench.scoring.details import Confusion, class_recall, confusion, varying_components
from rigbench.scoring.intervals import estimate
from rigbench.scoring.metrics import METRICS
from rigbench.store.score_cache import cached_score

MAX_CONFUSION_CLASSES = 48
MAX_PAIRWISE_ROWS = 12
"""Larger tables give each row's difference from the best row or the baseline only."""


def table_details(table: RankedTable, large: bool) -> dict[str, dict[str, Any]]:
    """The details by row id. To save time, a `large` board has intervals only for the table's metric."""
    pairwise: dict[str, list[tuple[str, str, bool]]] = {entry.name: [] for entry in table.entries}
    if table.ranked and len(table.entries) <= MAX_PAIRWISE_ROWS:
        for index, entry in enumerate(table.entries):
            for other in table.entries[:index]:
                if gap := difference(entry.row, other.row, table.metric, table.pairs):
                    pairwise[entry.name].append((other.name, format_difference(gap), gap.significant))
                    pairwise[other.name].append((entry.name, format_difference(gap.reversed()), gap.significant))
    metrics = [table.metric] if large else [table.metric, "macro_f1", *ALARMS]
    return {
        entry.row.header.id: _details(entry, metrics) | {"pairwise": pairwise[entry.name]} for entry in table.entries
    }


def _details(entry: TableEntry, with_intervals: list[str]) -> dict[str, Any]:
    row, header, record = entry.row, entry.row.header, entry.record
    scores = {METRICS[name].title: f"{record[name]:.3f}" for name in METRICS if record.get(name) is not None}
    for name in with_intervals:
        if score := estimate(row, name):
            scores[METRICS[name].title] = format_estimate(score)
    out_of_date = header.out_of_date and f"This result is from earlier code. The last run failed: {header.out_of_date}"
    return {
        "name": entry.name,
        "method": header.variant,
        "place": place(header),
        "marks": [*marks(record), *entry.caveats],
        "warnings": list(filter(None, (record["leak"] or record["confound"], entry.result.conflict, out_of_date))),
        "notes": header.notes,
        "scores": scores,
        "score": [round(record[key], 4) for key in ("score", "score_low", "score_high")],
        "cost": [record["fit_s"], record["predict_ms"]],
        "recall": [(label, round(recall, 3)) for label, recall in class_recall(row).items()],
        "confusions": [
            {"component": component, "columns": matrix.predicted, "counts": matrix.counts}
            for component, matrix in confusions(row).items()
        ],
        "provenance": {name: value for name, value in _provenance(entry).items() if value},
    }


@cached_score
def confusions(row: Row) -> dict[str | None, Confusion]:
    """The matrices worth showing: that of the labels under None, and each component's under its name."""
    by_label = len(row.catalogue.labels) <= MAX_CONFUSION_CLASSES
    by_component = row.catalogue.components and not (by_label and row.header.promise.seen_states)
    components: list[str | None] = [None] if by_label else []
    if by_component:
        components += varying_components(row)
    return {name: confusion(row, component=name) for name in components}


def _provenance(entry: TableEntry) -> dict[str, Any]:
    header, record = entry.row.header, entry.record
    times = {
        "s to fit a task": record["fit_s"],
        "ms per decision": record["predict_ms"],
        "ms for a run's features": header.features_s and 1000 * header.features_s,
        "s to pretrain": header.pretrain_s,
    }
    return {
        "Tasks": f"{record['tasks']}, which query {count(record['runs'], 'run')}",
        "Seeds": header.seeds and f"{', '.join(map(str, header.seeds))}, with {count(header.episodes, 'episode')} each",
        "Tuning chose": chosen_text(record),
        "Parameters": record["parameter_count"] and f"{record['parameter_count']:,}",
        "Channels": ", ".join(header.channels),
        "Windows": header.window and f"{header.windows} per run, of {header.window} samples",
        "Signal": header.signal_s and f"{format_amount(header.signal_s)} s per decision",
        "Time": "; ".join(f"{format_amount(value)} {unit}" for unit, value in times.items() if value is not None),
        "Hardware": ", ".join(f"{name} {value}" for name, value in header.hardware.items()),
        "Libraries": ", ".join(f"{name} {version}" for name, version in header.libraries.items()),
        "Run on": header.created,
        "Copies": entry.result.copies > 1 and f"{entry.result.copies} result files agree",
        "Data id": header.data_id,
        "Tasks id": header.tasks_id,
        "Code id": header.code,
        "Row id": header.id,
    }
