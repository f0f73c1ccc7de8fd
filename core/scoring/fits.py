"""What a row's fits stored about themselves."""

from collections import Counter
from dataclasses import replace
from statistics import median_low
from typing import Any

import numpy as np

from rigbench.contracts.row import Row
from rigbench.registry.spec import format_spec
from rigbench.store.score_cache import cached_score

Records = list[dict[str, Any]]


def stored_table(row: Row, name: str, *columns: str) -> list[Records]:
    """For each task, the records of the table `name` that have a number in each of `columns`. Empty if none has."""
    if not row.predictions or not any(f'"{name}"' in text for text in row.predictions.tables_json):
        return []

    def usable(record: Any) -> bool:
        return isinstance(record, dict) and all(isinstance(record.get(column), int | float) for column in columns)

    # A plugin may store anything under this name.
    tables = [tables.get(name) for tables in row.tables]
    by_task = [list(filter(usable, table)) if isinstance(table, list) else [] for table in tables]
    return by_task if any(by_task) else []


def parameter_counts(row: Row) -> list[int]:
    """For each task, a network's number of weights, or the sum over a method's networks."""
    by_task = filter(None, stored_table(row, "training", "parameters"))
    return [sum(record["parameters"] for record in records) for records in by_task]


def parameter_count(row: Row) -> int | None:
    return median_low(counts) if (counts := parameter_counts(row)) else None


@cached_score
def seconds_per_task(row: Row) -> float | None:
    """One task from signals to decisions: its runs' features, any pretraining, the fit and the predictions."""
    header, stored = row.header, row.predictions
    if stored is None or header.external:
        return None
    queried = len(np.unique(stored.task.astype(np.int64) * len(row.catalogue.runs) + stored.run))
    features = (header.features_s or 0) * (queried + len(stored.support_run)) / len(stored.fit_s)
    return features + (header.pretrain_s or 0) + float(stored.fit_s.mean() + stored.predict_s.mean())


def distinct_tasks(row: Row) -> int:
    """Where there is nothing to draw, as with one run per class, a seed's episodes are one task."""
    return len({replace(task, episode=0) for task in row.tasks})


def chosen_values(row: Row) -> Records | None:
    """Each choice that the row's searches made, as text, and in how many tasks. The most common comes first."""
    tasks = Counter(
        ",".join(f"{key}={_short(value)}" for key, value in record.items() if key != "score")
        for records in stored_table(row, "chosen", "score")
        for record in records
    )
    return [{"values": values, "tasks": number} for values, number in tasks.most_common() if values] or None


def _short(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else format_spec(value, nested=True)
