"""The overall score: each method's mean over a board's tracks, and over the datasets of each track."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rigbench.leaderboard.formatting import count, format_difference, format_estimate, format_rank, in_words
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry, combined_caveats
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
        room = METRICS[self.tables[0].table.metric].higher_is_better - self.control
        return max(0.0, (self.scores[method].estimate.mean - self.control) / room) if room else 0.0

    def tables_with(self, method: str) -> int:
        return sum(method in counted.entries for counted in self.tables)

    def seconds(self, method: str) -> float | None:
        """The cost of a task, with the same weights as the score. None unless every row was timed."""
        times = [seconds_per_task(counted.entries[method].row) for counted in self.tables]
        return None if None in times else float(_weights(self.tables) @ np.array(times))


@dataclass(frozen=True)
class OverallEntry:
    name: str
    entries: list[TableEntry]
    score: MeanScore | None
    """None unless it has a row in every table."""
    gap: Difference | None
    """From the best method, on the tables that it has a row in."""
    seconds: float | None

    @property
    def caveats(self) -> list[str]:
        return combined_caveats(self.entries)


@dataclass(frozen=True)
class OverallTable:
    ranking: Ranking
    columns: dict[str, Ranking]
    """By track. With only one track, by dataset."""
    entries: list[OverallEntry]
    left_out: list[RankedTable]
    """Tables that too few methods have a row in."""

    @property
    def tables(self) -> list[RankedTable]:
        return [counted.table for counted in self.ranking.tables]

    @property
    def marks(self) -> list[str]:
        """Those of its tables, and those that every method has."""
        first, *others = (entry.caveats for entry in self.entries)
        return [*self.tables[0].marks, *(mark for mark in first if all(mark in caveats for caveats in others))]

    @property
    def metric_title(self) -> str:
        return METRICS[Counter(table.metric for table in self.tables).most_common(1)[0][0]].title

    @property
    def verdict(self) -> str:
        """Who is clearly ahead."""
        if not self.ranking.scores:
            return f"No method has a score in all {len(self.tables)} tables, so there is no overall score."
        best, *others = self.ranking.scores
        close = [name for name in others if not self.ranking.scores[name].is_behind]
        if not others:
            return f"Only {best} has a score in all {len(self.tables)} tables."
        if not close:
            rivals = others[0] if len(others) == 1 else f"all {len(others)} other ranked methods"
            return f"{best} is clearly ahead of {rivals}."
        if len(close) == len(others):
            return f"No method is clearly ahead. {best} has the best score, but its lead could be chance."
        return (
            f"{best} has the best score, and is clearly ahead of {len(others) - len(close)} of the {len(others)} other "
            f"ranked methods. It is not clearly ahead of {in_words(close, 'or')}."
        )

    @property
    def other_leaders(self) -> str:
        """The columns in which another method has the best score."""
        best, columns = self.ranking.best or "", self.columns
        lost = [name for name, column in columns.items() if len(column.scores) > 1 and not column.is_best(best)]
        by_leader = group_by(lost, lambda name: columns[name].best)
        return " ".join(f"{method} has the best score in {in_words(names)}." for method, names in by_leader.items())

    @property
    def caption(self) -> str:
        """How the scores were computed."""
        metrics = " or ".join(dict.fromkeys(METRICS[table.metric].title for table in self.tables))
        text = (
            f"Mean {metrics} over {len(self.tables)} tables. Each column counts equally, and so does "
            "each dataset within it. The 95% intervals hold for these datasets, and not for other kinds of machine."
        )
        if any(entry.score is None for entry in self.entries):
            text += (
                " A method gets a mean only where it has a ranked row in every table. Otherwise it is compared with "
                "the best method on the tables that it has."
            )
        if self.left_out:
            names = [f"{table.header.protocol} on {table.header.dataset}" for table in self.left_out]
            text += f" Left out, since few methods have a ranked row there: {in_words(names)}."
        return text

    @cached_property
    def records(self) -> dict[str, dict[str, Any]]:
        """By the id of each row that counts, its method's overall score."""
        records = {}
        for method in self.entries:
            score, gap = method.score, method.gap
            record = {
                "overall": score and score.estimate.mean,
                "overall_low": score and score.estimate.low,
                "overall_high": score and score.estimate.high,
                "overall_rank": score and score.rank,
                "overall_difference": gap and gap.mean,
                "overall_difference_low": gap and gap.low,
                "overall_difference_high": gap and gap.high,
                "overall_seconds": method.seconds,
            }
            for name, column in self.columns.items():
                mean = column.scores.get(method.name)
                in_column = record | {"overall_column": name, "overall_column_score": mean and mean.estimate.mean}
                for counted in column.tables:
                    if entry := counted.entries.get(method.name):
                        records[entry.record["id"]] = in_column
        return records


def overall_tables(tables: Sequence[RankedTable], tracks: Tracks, of_suite: bool) -> list[OverallTable]:
    """One for each budget, of real and of simulated data, that has several tables and several methods.

    All of a suite's tables count. Elsewhere a table counts if it has two methods, and half as many as the fullest.
    """
    overall = []
    for group in _comparable(tables, tracks):
        needed = 1 if of_suite else max(2, max(len(counted.entries) for counted in group) / 2)
        kept = [counted for counted in group if len(counted.entries) >= needed]
        if len(kept) > 1 and len(_methods(kept)) > 1:
            overall.append(_overall_table(kept, [counted.table for counted in group if len(counted.entries) < needed]))
    return overall


def describe_place(tables: Sequence[RankedTable], tracks: Tracks, method: str) -> str:
    """Where a variant stands among the methods that have a row in all of its tables. Empty if it has no ranked row."""
    for group in _comparable(tables, tracks):
        if own := [counted for counted in group if method in counted.entries]:
            scores = _ranking(own).scores
            score, names = scores[method], list(scores)
            where = count(len(own), "table") if len(own) == len(group) else f"{len(own)} of the {len(group)} tables"
            text = (
                f"{method} is number {names.index(method) + 1} of {len(names)} on {where}, with a mean of "
                f"{format_estimate(score.estimate)}."
            )
            if gap := score.gap:
                strength = "clearly behind" if score.is_behind else "not clearly behind"
                return f"{text} It is {strength} {names[0]}: {format_difference(gap)}."
            if len(names) > 1 and (gap := scores[names[1]].gap):
                strength = "clearly ahead" if scores[names[1]].is_behind else "not clearly ahead"
                return f"{text} It is {strength} of {names[1]}: {format_difference(gap.reversed())}."
            return text
    return ""


def _comparable(tables: Sequence[RankedTable], tracks: Tracks) -> list[list[CountedTable]]:
    """The tables that may be averaged together, with real data first. A setting counts once, by its fullest table."""
    ranked = [table for table in tables if table.ranked and table.overall]
    order = list(dict.fromkeys(tracks.values()))
    groups = []
    for _, group in sorted(group_by(ranked, lambda table: (table.header.simulated, table.header.budget)).items()):
        counted = []
        for rivals in group_by(group, lambda t: (t.header.data_id, t.header.protocol, t.header.setting)).values():
            table = max(rivals, key=lambda table: len({row.header.variant for row in table.rows}))
            header = table.header
            if track := tracks.get((header.dataset, header.protocol)) if tracks else header.protocol:
                counted.append(CountedTable(table, track, _counted_entries(table)))
        if counted:
            groups.append(sorted(counted, key=lambda item: order.index(item.track)) if tracks else counted)
    return groups


def _counted_entries(table: RankedTable) -> dict[str, TableEntry]:
    """Of a method's rows: the maintainer's, then that with the table's usual view, then the oldest. Never the best."""
    views = Counter((row.catalogue.windowing, row.header.channels) for row in table.rows)

    def priority(entry: TableEntry) -> tuple[object, ...]:
        header = entry.row.header
        return not entry.result.rerun, -views[entry.row.catalogue.windowing, header.channels], header.created, header.id

    by_method = group_by(table.entries, lambda entry: entry.row.header.variant)
    return {method: min(entries, key=priority) for method, entries in by_method.items()}


def _methods(tables: Sequence[CountedTable]) -> list[str]:
    return sorted({method for counted in tables for method in counted.entries})


def _weights(tables: Sequence[CountedTable]) -> np.ndarray:
    """(tables,) equal for each track, for each dataset of a track, and for each table of a dataset there."""
    cells = [(counted.track, counted.table.header.data_id) for counted in tables]
    tables_in_cell = Counter(cells)
    datasets = Counter(track for track, _ in tables_in_cell)
    return 1 / np.array([len(datasets) * datasets[cell[0]] * tables_in_cell[cell] for cell in cells])


def _ranking(tables: list[CountedTable], methods: Sequence[str] = (), rivals: int = 0) -> Ranking:
    """By default of every method that has all the tables. The intervals allow for each pair of at least `rivals`."""
    methods = methods or [name for name in _methods(tables) if all(name in counted.entries for counted in tables)]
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
    signed = scores if METRICS[tables[0].table.metric].higher_is_better else -scores
    ranks, order = ranks_within(signed, means.margins), np.argsort(-signed.round(12), kind="stable").tolist()

    def mean_score(index: int) -> MeanScore:
        gap = Difference.around(scores[index] - scores[order[0]], means.margins[index, order[0]])
        is_shared = ranks.count(ranks[index]) > 1
        return MeanScore(means.scores[index], ranks[index], is_shared, None if index == order[0] else gap)

    return Ranking(tables, {methods[index]: mean_score(index) for index in order})


def _overall_table(tables: list[CountedTable], left_out: list[RankedTable]) -> OverallTable:
    ranking, methods = _ranking(tables), _methods(tables)

    def entry(method: str) -> OverallEntry:
        own = [counted for counted in tables if method in counted.entries]
        entries = [counted.entries[method] for counted in own]
        if score := ranking.scores.get(method):
            return OverallEntry(method, entries, score, score.gap, ranking.seconds(method))
        gap = None
        if ranking.best:
            pair = _ranking(own, [ranking.best, method], len(methods)).scores
            gap = pair[method].gap or ((lead := pair[ranking.best].gap) and lead.reversed())
        return OverallEntry(method, entries, None, gap, None)

    incomplete = [entry(method) for method in methods if method not in ranking.scores]
    entries = [*map(entry, ranking.scores), *sorted(incomplete, key=lambda method: -len(method.entries))]
    return OverallTable(ranking, {name: _ranking(own) for name, own in _columns(tables).items()}, entries, left_out)


def _columns(tables: Sequence[CountedTable]) -> dict[str, list[CountedTable]]:
    by_track = group_by(tables, lambda counted: counted.track)
    if len(by_track) == 1:
        return group_by(tables, lambda counted: counted.table.header.dataset)
    columns = {}
    for track, members in by_track.items():
        setting, *others = {counted.table.header.setting for counted in members}
        columns[track if others or setting == "all" else f"{track} ({setting})"] = members
    return columns
