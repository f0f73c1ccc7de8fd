"""Methods ranked by their mean over several tables: which rows count, and with what weight."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rigbench.leaderboard.formatting import format_rank
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry
from rigbench.scoring.comparison import ranks_within
from rigbench.scoring.differences import Difference
from rigbench.scoring.fits import seconds_per_task
from rigbench.scoring.intervals import Estimate
from rigbench.scoring.metrics import METRICS
from rigbench.scoring.overall import shared_recordings, weighted_means

Tracks = Mapping[tuple[str, str], str]
"""The track of each dataset and protocol."""


@dataclass(frozen=True)
class CountedTable:
    table: RankedTable
    track: str
    entries: dict[str, TableEntry]
    """The row that counts for each method."""


@dataclass(frozen=True)
class MeanScore:
    estimate: Estimate
    rank: int
    shares_rank: bool
    gap: Difference | None
    """Its mean minus that of the best method. None for the best."""

    @property
    def rank_text(self) -> str:
        return format_rank(self.rank, self.shares_rank)

    @property
    def is_behind(self) -> bool:
        """Whether it is clearly worse than the best, and does not share its rank."""
        return self.rank > 1 and self.gap is not None and self.gap.significant


@dataclass(frozen=True)
class Ranking:
    """The mean over some tables, of the methods that have a row in all of them."""

    tables: list[CountedTable]
    scores: dict[str, MeanScore]
    """Best first."""

    @property
    def best(self) -> str | None:
        return next(iter(self.scores), None)

    @property
    def control(self) -> float:
        return float(_weights(self.tables) @ [counted.table.record["control"] for counted in self.tables])

    def is_best(self, method: str) -> bool:
        """Whether it has rivals, and none of them has a better mean."""
        score = self.scores.get(method)
        return score is not None and len(self.scores) > 1 and (score.gap is None or abs(score.gap.mean) < 1e-9)

    def gain(self, method: str) -> float:
        """From 0 at the control's score, or worse, to 1 at a perfect score."""
        perfect = 1.0 if _sign(self.tables) > 0 else 0.0
        room = perfect - self.control
        return max(0.0, (self.scores[method].estimate.mean - self.control) / room) if room else 0.0

    def wins(self, method: str, other: str) -> int:
        """In how many tables it has the better score."""
        gaps = [one.entries[method].variance.mean - one.entries[other].variance.mean for one in self.tables]
        return sum(_sign(self.tables) * gap > 1e-9 for gap in gaps)

    def tables_with(self, method: str) -> int:
        return sum(method in counted.entries for counted in self.tables)

    def seconds(self, method: str) -> float | None:
        """The cost of a task, with the same weights as the score. None unless every row was timed."""
        times = [seconds_per_task(counted.entries[method].row) for counted in self.tables]
        return None if None in times else float(_weights(self.tables) @ np.array(times))


def counted_tables(tables: Sequence[RankedTable], tracks: Tracks) -> list[list[CountedTable]]:
    """The tables that may be averaged together, with real data first. A setting counts once, by its fullest table."""
    ranked = [table for table in tables if table.ranked and table.overall]
    order, groups = list(dict.fromkeys(tracks.values())), []
    for _, group in sorted(group_by(ranked, lambda table: (table.header.simulated, table.header.budget)).items()):
        settings = group_by(group, lambda table: (table.header.data_id, table.header.protocol, table.header.setting))
        fullest = [max(rivals, key=lambda t: len({r.header.variant for r in t.rows})) for rivals in settings.values()]
        names = [tracks.get((table.header.dataset, table.header.protocol), "") for table in fullest]
        if all(names):
            named = sorted(zip(fullest, names, strict=True), key=lambda pair: order.index(pair[1]))
        else:  # Outside a suite, each protocol is a track.
            named = [(table, table.header.protocol) for table in fullest]
        groups.append([CountedTable(table, track, _counted_entries(table)) for table, track in named])
    return groups


def _counted_entries(table: RankedTable) -> dict[str, TableEntry]:
    """Of a method's rows: the maintainer's, then that with the table's usual view, then the oldest. Never the best."""
    views = Counter((row.catalogue.windowing, row.header.channels) for row in table.rows)

    def priority(entry: TableEntry) -> tuple[object, ...]:
        header = entry.row.header
        return not entry.result.rerun, -views[entry.row.catalogue.windowing, header.channels], header.created, header.id

    by_method = group_by(table.entries, lambda entry: entry.row.header.variant)
    return {method: min(entries, key=priority) for method, entries in by_method.items()}


def methods_in(tables: Sequence[CountedTable]) -> list[str]:
    return sorted({method for counted in tables for method in counted.entries})


def _sign(tables: Sequence[CountedTable]) -> int:
    return METRICS[tables[0].table.metric].sign


def _weights(tables: Sequence[CountedTable]) -> np.ndarray:
    """(tables,) equal for each track, for each dataset of a track, and for each table of a dataset there."""
    cells = [(counted.track, counted.table.header.data_id) for counted in tables]
    tables_in_cell = Counter(cells)
    datasets = Counter(track for track, _ in tables_in_cell)
    return 1 / np.array([len(datasets) * datasets[cell[0]] * tables_in_cell[cell] for cell in cells])


def rank_by_mean(tables: list[CountedTable], methods: Sequence[str] = (), rivals: int = 0) -> Ranking:
    """By default of every method that has all the tables. The intervals allow for each pair of at least `rivals`."""
    methods = methods or [name for name in methods_in(tables) if all(name in counted.entries for counted in tables)]
    if not methods:
        return Ranking(tables, {})
    rivals = max(rivals, len(methods))
    means = weighted_means(
        [[counted.entries[method].variance for method in methods] for counted in tables],
        _weights(tables),
        shared_recordings([counted.table.rows[0].catalogue for counted in tables]),
        comparisons=rivals * (rivals - 1) // 2,
    )
    scores = np.array([score.mean for score in means.scores])
    signed = _sign(tables) * scores
    ranks, order = ranks_within(signed, means.margins), np.argsort(-signed.round(12), kind="stable").tolist()

    def mean_score(index: int) -> MeanScore:
        gap = Difference.around(scores[index] - scores[order[0]], means.margins[index, order[0]])
        is_shared = ranks.count(ranks[index]) > 1
        return MeanScore(means.scores[index], ranks[index], is_shared, None if index == order[0] else gap)

    return Ranking(tables, {methods[index]: mean_score(index) for index in order})
