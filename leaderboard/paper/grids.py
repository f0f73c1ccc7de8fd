"""Scores in grids: a line for each method, and a column for each setting, dataset, protocol, metric or value."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isclose
from statistics import fmean
from typing import Any, TypeVar

from rigbench.contracts.row import Row
from rigbench.leaderboard.board import Board
from rigbench.leaderboard.formatting import MARKS, with_details
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.names import DisplayNames
from rigbench.leaderboard.paper.layout import AXES, POOLED, Placed, natural_order, place_rows, value_label
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry, combined_caveats, variety
from rigbench.leaderboard.row_parameters import ABSENT
from rigbench.scoring.averages import average
from rigbench.scoring.comparison import tied_ranks
from rigbench.scoring.fits import distinct_tasks, parameter_counts
from rigbench.scoring.intervals import Estimate, interval
from rigbench.scoring.metrics import METRICS
from rigbench.scoring.variance import VarianceEstimate

K = TypeVar("K")


@dataclass(frozen=True)
class Cell:
    score: Estimate
    best: bool
    """Whether no row that it can be compared with has a better score."""
    tied: bool
    """Whether none is significantly better."""
    worse: bool
    """Whether one is. A score that is not ranked, or has no rival, is neither tied nor worse."""
    leaky: bool
    entry: TableEntry | None = None
    """None in an average."""


@dataclass(frozen=True)
class Column:
    label: str
    value: Any
    tables: list[RankedTable]
    """One, or two if only some of its rows are leaky."""

    @property
    def control(self) -> float:
        return float(self.tables[0].record["control"])


@dataclass(frozen=True)
class Line:
    label: str
    cells: list[Cell | None]
    average: Cell | None = None

    @property
    def entries(self) -> list[TableEntry]:
        return [cell.entry for cell in self.cells if cell and cell.entry]

    @property
    def caveats(self) -> list[str]:
        caveats = combined_caveats(self.entries)
        return sorted(re.sub(r"^\S+ variants$", r"one of \g<0> that were run on the test tasks", c) for c in caveats)

    @property
    def parameter_counts(self) -> list[int]:
        return sorted({size for entry in self.entries for size in parameter_counts(entry.row)})


@dataclass(frozen=True)
class Grid:
    title: str
    by: str
    axis: str
    """The display name of `by`."""
    columns: list[Column]
    lines: list[Line]
    of_variants: bool
    """Whether its columns are values of a method's parameter. Bold then holds for the whole grid."""

    @property
    def tables(self) -> list[RankedTable]:
        return [table for column in self.columns for table in column.tables]

    @property
    def metric(self) -> str:
        """That of all its columns, unless it is by metric."""
        return self.tables[0].metric

    @property
    def has_average(self) -> bool:
        return any(line.average for line in self.lines)

    @property
    def marks(self) -> list[str]:
        """Those that hold for every score."""
        return [mark for mark in MARKS if all(mark in table.marks for table in self.tables)]

    @property
    def warnings(self) -> list[str]:
        """What may inflate its scores, each with its columns unless it holds for all."""
        labels: dict[str, dict[str, None]] = {}
        for column in self.columns:
            for table in column.tables:
                for text in table.warnings:
                    labels.setdefault(text, {})[column.label] = None
        return [text if len(own) == len(self.columns) else f"{', '.join(own)}: {text}" for text, own in labels.items()]


@dataclass(frozen=True)
class Paper:
    """What a paper's tables and figures are made from."""

    boards: Mapping[str | None, Board]
    """The same rows, by the metric that was asked for."""
    by: str | None = None
    names: DisplayNames = field(default_factory=DisplayNames)
    spread: str | None = None
    percent: bool = False

    @property
    def board(self) -> Board:
        return next(iter(self.boards.values()))

    def grids(self, by: str) -> list[Grid]:
        """A parameter gives only the grids in which it has two values or more."""
        tables = [t for metric, board in self.boards.items() for t in board.tables if metric in (None, t.metric)]
        placed = group_by(place_rows(tables, by, self.names, self.board.tracks), lambda item: item.grid)
        grids = [self._grid(members, by) for members in placed.values()]
        return [grid for grid in grids if len({repr(c.value) for c in grid.columns}) >= (1 if by in AXES else 2)]

    def _grid(self, placed: list[Placed], by: str) -> Grid:
        def position(kind: str, item: Placed) -> int:
            return self.board.places[item.entry.row.header.id].get(kind, 0)

        def column_order(members: list[Placed]) -> tuple[Any, ...]:
            return position(by, members[0]), () if by in ("protocol", "metric") else natural_order(members[0].column)

        valued = [item for item in placed if item.column is not POOLED and item.column is not ABSENT]
        by_column = sorted(group_by(valued, lambda i: (repr(i.column), _tasks(i))).values(), key=column_order)
        columns = []
        for members in by_column:
            first = members[0]
            members += [item for item in placed if item.column is ABSENT and _tasks(item) == _tasks(first)]
            peers = [other[0].table.header for other in by_column if other[0].column == first.column]
            label = first.column if by in AXES else value_label(first.column, self.names)
            tables = list({id(item.table): item.table for item in members}.values())
            details = list(filter(None, [variety(first.table.header, peers)]))
            columns.append(Column(with_details(label, details), first.column, tables))

        rows = sorted(
            _by_line(by_column), key=lambda row: (min(position("method", i) for i in row.values()), _line_order(row))
        )
        cells = _cells(rows)
        lines = [
            Line(label, [cells[index, row[index].entry.row] if index in row else None for index in range(len(columns))])
            for label, row in zip(self._labels(rows), rows, strict=True)
        ]
        if len(columns) > 1 and by not in ("protocol", "metric"):
            pooled = {item.line: item for item in placed if item.column is POOLED}
            lines = _with_averages(lines, rows, pooled)
        title = min((item.title for item in placed), key=len)
        return Grid(title, by, self.names(by), columns, lines, placed[0].is_variant)

    def _labels(self, rows: Sequence[dict[int, Placed]]) -> list[str]:
        labels = [self.names.plugin(min((item.label for item in row.values()), key=len)) for row in rows]
        # Plain `svm` beside a sweep of its C, which takes the library's default.
        return [
            with_details(label, ["default"]) if labels.count(label) > 1 and _first(row).column is ABSENT else label
            for label, row in zip(labels, rows, strict=True)
        ]


def _by_line(by_column: Sequence[Sequence[Placed]]) -> list[dict[int, Placed]]:
    """For each line, its rows by column."""
    lines: dict[tuple[Any, ...], dict[int, Placed]] = {}
    for index, members in enumerate(by_column):
        for item in members:
            key: tuple[Any, ...] = (item.line, item.column is ABSENT)
            # Two protocols can draw the same tasks, as when both have 0 dB. Only another score is another line.
            if (other := lines.get(key, {}).get(index)) and other.entry.record["score"] != item.entry.record["score"]:
                key += (item.entry.row.header.id,)
            lines.setdefault(key, {}).setdefault(index, item)
    return list(lines.values())


def _first(row: dict[int, Placed]) -> Placed:
    return next(iter(row.values()))


def _tasks(item: Placed) -> object:
    """Equal for rows that can share a column."""
    return item.table.header.tasks_id, frozenset(item.table.header.channel_kinds)


def _line_order(row: dict[int, Placed]) -> tuple[int, float, str]:
    """Full lines come first, and the best of those first."""
    scores = [METRICS[item.table.metric].sign * item.entry.record["score"] for item in row.values()]
    return -len(row), -fmean(scores), _first(row).label


def _leaders(scores: Mapping[K, VarianceEstimate], metric: str) -> tuple[set[K], set[K], set[K]]:
    """The best, all that are not significantly worse, and the rest. A score with no rival is none of these."""
    if len(scores) < 2:
        return set(), set(), set()
    ranks = tied_ranks(list(scores.values()), metric)
    top = (max if METRICS[metric].higher_is_better else min)(score.mean for score in scores.values())
    tied = {key for key, rank in zip(scores, ranks, strict=True) if rank == 1}
    return {key for key in tied if isclose(scores[key].mean, top)}, tied, scores.keys() - tied


def _cells(rows: Sequence[dict[int, Placed]]) -> dict[tuple[int, Row], Cell]:
    """By column and row."""
    cells = {}
    placed = [(index, item) for row in rows for index, item in row.items()]
    for rivals in group_by(placed, lambda pair: _tasks(pair[1]) if pair[1].is_variant else pair[0]).values():
        ranked = {item.entry.row: item.entry.variance for _, item in rivals if item.table.ranked}
        best, tied, worse = _leaders(ranked, rivals[0][1].table.metric)
        for index, item in rivals:
            row, leaky = item.entry.row, bool(item.entry.record["leak"])
            score = interval(item.entry.variance)
            score = score if distinct_tasks(row) > 1 else replace(score, sd=None)
            cells[index, row] = Cell(score, row in best, row in tied, row in worse, leaky, item.entry)
    return cells


def _with_averages(
    lines: list[Line], rows: Sequence[dict[int, Placed]], pooled: Mapping[tuple[str, ...], Placed]
) -> list[Line]:
    """Only a line with a score in every column gets one. `pooled` has each line's row of the setting `all`."""
    full = {index: list(row.values()) for index, row in enumerate(rows) if all(lines[index].cells)}
    means = {
        index: average([item.entry.variance for item in items], [item.table.header.data_id for item in items])
        for index, items in full.items()
    }
    # The row `all` has the same mean if the settings have equally many tasks. The paper then agrees with the page.
    overall = {index: pooled[items[0].line].entry.variance for index, items in full.items() if items[0].line in pooled}
    if all(index in overall and isclose(overall[index].mean, mean.mean) for index, mean in means.items()):
        means = {index: replace(overall[index], sd=mean.sd) for index, mean in means.items()}
    ranked = {index: means[index] for index, items in full.items() if all(item.table.ranked for item in items)}
    best, tied, worse = _leaders(ranked, _first(rows[0]).table.metric)

    def cell(index: int) -> Cell:
        leaky = any(item.entry.record["leak"] for item in full[index])
        return Cell(interval(means[index]), index in best, index in tied, index in worse, leaky)

    return [replace(line, average=cell(index)) if index in means else line for index, line in enumerate(lines)]
