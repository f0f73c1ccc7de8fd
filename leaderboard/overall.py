"""The overall score: each method's mean over a board's tracks, and over the datasets of each track."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from rigbench.leaderboard.formatting import count, format_difference, format_estimate, in_words
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.means import (
    CountedTable,
    MeanScore,
    Ranking,
    Tracks,
    counted_tables,
    methods_in,
    rank_by_mean,
)
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry, combined_caveats
from rigbench.scoring.differences import Difference
from rigbench.scoring.metrics import METRICS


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
    def remarks(self) -> str:
        """What a mean hides: how often the best method wins, where it is weakest, and where another is better."""
        sentences = []
        if len(self.ranking.scores) > 1:
            first, second, *_ = self.ranking.scores
            wins = self.ranking.wins(first, second)
            sentences.append(f"{first} beats the second, {second}, in {wins} of the {len(self.tables)} tables.")
            name, weakest = min(self.columns.items(), key=lambda item: item[1].gain(first))
            score = weakest.scores[first].estimate.mean
            sentences.append(f"It is weakest in {name}, with {score:.2f} where the control has {weakest.control:.2f}.")
        best, columns = self.ranking.best or "", self.columns
        lost = [name for name, column in columns.items() if len(column.scores) > 1 and not column.is_best(best)]
        by_leader = group_by(lost, lambda name: columns[name].best)
        sentences += [f"{method} has the best score in {in_words(names)}." for method, names in by_leader.items()]
        return " ".join(sentences)

    @property
    def caption(self) -> str:
        """How the scores were computed."""
        metrics = " or ".join(dict.fromkeys(METRICS[table.metric].title for table in self.tables))
        datasets = list(dict.fromkeys(table.header.dataset for table in self.tables))
        text = (
            f"Mean {metrics} over {len(self.tables)} tables{f' of {in_words(datasets)}' if len(datasets) < 5 else ''}. "
            "Each column counts equally, and so does each dataset within it. Leaky rows do not count. "
            "The 95% intervals hold for these datasets, and not for other kinds of machine."
        )
        if shared := sum(bool(table.record["specimen_warning"]) for table in self.tables):
            text += f" In {count(shared, 'table')}, training and query may share specimens."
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
    for group in counted_tables(tables, tracks):
        needed = 1 if of_suite else max(2, max(len(counted.entries) for counted in group) / 2)
        kept = [counted for counted in group if len(counted.entries) >= needed]
        if len(kept) > 1 and len(methods_in(kept)) > 1:
            overall.append(_overall_table(kept, [counted.table for counted in group if len(counted.entries) < needed]))
    return overall


def describe_place(tables: Sequence[RankedTable], tracks: Tracks, method: str) -> str:
    """Where a variant stands among the methods that have a row in all of its tables. Empty if it has no ranked row."""
    for group in counted_tables(tables, tracks):
        if own := [counted for counted in group if method in counted.entries]:
            scores = rank_by_mean(own).scores
            score, names = scores[method], list(scores)
            position = f"number {names.index(method) + 1} of {len(names)} on its {count(len(own), 'table')}"
            text = f"{method} is {position}, with a mean of {format_estimate(score.estimate)}."
            if gap := score.gap:
                strength = "clearly behind" if score.is_behind else "not clearly behind"
                return f"{text} It is {strength} {names[0]}: {format_difference(gap)}."
            if len(names) > 1 and (gap := scores[names[1]].gap):
                strength = "clearly ahead" if scores[names[1]].is_behind else "not clearly ahead"
                return f"{text} It is {strength} of {names[1]}: {format_difference(gap.reversed())}."
            return text
    return ""


def _overall_table(tables: list[CountedTable], left_out: list[RankedTable]) -> OverallTable:
    ranking, methods = rank_by_mean(tables), methods_in(tables)

    def entry(method: str) -> OverallEntry:
        own = [counted for counted in tables if method in counted.entries]
        entries = [counted.entries[method] for counted in own]
        if score := ranking.scores.get(method):
            return OverallEntry(method, entries, score, score.gap, ranking.seconds(method))
        gap = None
        if ranking.best:
            pair = rank_by_mean(own, [ranking.best, method], len(methods)).scores
            gap = pair[method].gap or ((lead := pair[ranking.best].gap) and lead.reversed())
        return OverallEntry(method, entries, None, gap, None)

    incomplete = [entry(method) for method in methods if method not in ranking.scores]
    entries = [*map(entry, ranking.scores), *sorted(incomplete, key=lambda method: -len(method.entries))]
    return OverallTable(ranking, {name: rank_by_mean(own) for name, own in _columns(tables).items()}, entries, left_out)


def _columns(tables: Sequence[CountedTable]) -> dict[str, list[CountedTable]]:
    by_track = group_by(tables, lambda counted: counted.track)
    if len(by_track) == 1:
        return group_by(tables, lambda counted: counted.table.header.dataset)
    columns = {}
    for track, members in by_track.items():
        setting, *others = {counted.table.header.setting for counted in members}
        columns[track if others or setting == "all" else f"{track} ({setting})"] = members
    return columns
