"""Paired differences and ranks, among the rows that can be compared."""

from collections.abc import Iterable, Sequence

import numpy as np

from rigbench.contracts.row import Row
from rigbench.scoring.control import leak
from rigbench.scoring.differences import Difference, margins, paired_difference
from rigbench.scoring.intervals import spread
from rigbench.scoring.metrics import headline, metric_named
from rigbench.scoring.outcomes import Subset
from rigbench.scoring.variance import VarianceEstimate


def unranked_reason(row: Row) -> str | None:
    """Why the row takes no part in any rank, if it does not."""
    header = row.header
    if header.status != "ok":
        return f"it {'was skipped' if header.status == 'skipped' else 'failed'}"
    if cause := leak(row):
        return f"it is leaky: {cause}"
    return "it is a development run" if header.dev else None


def comparable(rows: Iterable[Row]) -> list[list[Row]]:
    """The rows that may be ranked, grouped by data, tasks, budget, channel kinds and access to the query."""
    groups: dict[object, list[Row]] = {}
    for row in rows:
        if unranked_reason(row) is None:
            header = row.header
            # Two protocols can draw the same tasks. Each keeps its own table, so that no method appears twice in one.
            tasks = header.data_id, header.tasks_id, header.protocol, header.setting, header.promise
            groups.setdefault((tasks, header.budget, frozenset(header.channel_kinds)), []).append(row)
    return list(groups.values())


def difference(
    a: Row, b: Row, metric: str | None = None, comparisons: int = 1, subset: Subset = "all"
) -> Difference | None:
    """`a` minus `b`, paired on the runs that they share, as one of `comparisons` simultaneous intervals."""
    first, second = (spread(row, metric or headline(a), subset) for row in (a, b))
    return paired_difference(first, second, comparisons) if first and second else None


def differences(group: Sequence[Row], baseline: Row, metric: str | None = None) -> dict[str, Difference]:
    """Each other row minus `baseline`, by row id. The intervals are simultaneous."""
    others = [row for row in group if row.header.id != baseline.header.id]
    gaps = {row.header.id: difference(row, baseline, metric, len(others)) for row in others}
    return {id: gap for id, gap in gaps.items() if gap}


def ranks(group: Sequence[Row], metric: str | None = None) -> dict[str, int]:
    """By row id, one more than the number of rows that are clearly better, allowing for all the pairs compared.

    A row never ranks behind one with a worse score.
    """
    variances = {row.header.id: variance for row in group if (variance := spread(row, metric))}
    return dict(zip(variances, tied_ranks(list(variances.values()), metric), strict=True))


def tied_ranks(variances: Sequence[VarianceEstimate], metric: str | None = None) -> list[int]:
    """The same for any paired estimates, in their order."""
    if not variances:
        return []
    sign = metric_named(metric).sign if metric else 1
    scores = sign * np.array([variance.mean for variance in variances])
    return ranks_within(scores, margins(variances, len(scores) * (len(scores) - 1) // 2))


def ranks_within(scores: np.ndarray, margin: np.ndarray) -> list[int]:
    """The same for (n,) scores, where higher is better, and the (n, n) margins of their differences."""
    rank = 1 + (scores - scores[:, None] > margin).sum(axis=1)
    return [int(rank[scores <= score].min()) for score in scores]
