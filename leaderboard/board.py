"""A leaderboard, and its page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rigbench.contracts.row import Header, Row
from rigbench.hashing import digest
from rigbench.leaderboard.details import table_details
from rigbench.leaderboard.formatting import LARGE_BOARD_ROWS, count, place
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.ladder import RUNGS, Ladder, ladder
from rigbench.leaderboard.merge import Conflict, SourcedRow, merge
from rigbench.leaderboard.page import write_page
from rigbench.leaderboard.ranked_tables import ALARMS, RankedTable, TableEntry, combined_caveats, ranked_tables
from rigbench.leaderboard.selection import Selection
from rigbench.scoring.comparison import MeanRanks, mean_ranks
from rigbench.scoring.intervals import spread
from rigbench.scoring.metrics import METRICS
from rigbench.scoring.summary import summarise


@dataclass(frozen=True)
class Board:
    results: list[SourcedRow]
    tables: list[RankedTable]
    conflicts: list[Conflict]
    places: dict[str, dict[str, int]]
    """By row id, the order in which the user named its dataset, protocol, setting and method."""

    @property
    def unscored(self) -> list[Row]:
        """The skipped and failed rows."""
        rows = [result.row for result in self.results if result.row.header.status != "ok"]
        return sorted(rows, key=lambda row: (place(row.header), row.header.variant))

    def records(self) -> list[dict[str, Any]]:
        """Every row's record. Scored rows have the number of their table, their rank and their difference."""
        scored = [
            entry.full_record() | {"table": number, "variety": table.variety}
            for number, table in enumerate(self.tables, 1)
            for entry in table.entries
        ]
        return scored + [summarise(row) for row in self.unscored]


@dataclass(frozen=True)
class DatasetSection:
    """One dataset's part of the page."""

    name: str
    simulated: bool
    about: str
    warning: str
    """The specimen warning, if every table has it."""
    notes: list[str]
    ladder: Ladder | None
    tables: list[RankedTable]
    unscored: list[list[Header]]
    """Grouped by protocol, status and reason."""


@dataclass(frozen=True)
class MeanRankTable:
    """One protocol's mean ranks across datasets."""

    table: RankedTable
    """Any one of its tables."""
    ranks: MeanRanks
    entries: dict[str, list[TableEntry]]
    """By variant."""
    left_out: list[str]


def build_board(
    results: Iterable[SourcedRow],
    metric: str | None = None,
    baseline: str | None = None,
    selection: Selection | None = None,
) -> Board:
    merged, conflicts = merge(results)
    places = (selection or Selection()).places([result.row.header for result in merged])
    shown, hidden = (
        [result for result in merged if (result.row.header.id in places) is kept] for kept in (True, False)
    )
    return Board(shown, ranked_tables(shown, metric, baseline, hidden), conflicts, places)


def write_board_page(
    board: Board, path: Path, title: str = "", description: str = "", refusals: Sequence[str] = ()
) -> None:
    headers = [result.row.header for result in board.results]
    sections = _dataset_sections(board)
    entries = [entry for table in board.tables for entry in table.entries]
    large = len(entries) > LARGE_BOARD_ROWS
    write_page(
        "board.jinja",
        path,
        title=title or "Fault diagnosis leaderboard",
        description=description,
        board=board,
        refusals=refusals,
        sections=sections,
        mean_rank_tables=_mean_rank_tables(board.tables),
        entries=entries,
        large=large,
        marked={mark for table in board.tables for mark in table.marks},
        protocols=sorted({header.protocol for header in headers}),
        methods={header.method for header in headers},
        latest=max((header.created[:10] for header in headers), default=""),
        fingerprint=digest([(entry.record["id"], round(entry.record["score"], 6)) for entry in entries])[:12],
        data={
            "rows": {id: row for table in board.tables for id, row in table_details(table, large).items()},
            "ladders": [section.ladder and section.ladder.figure() for section in sections],
        },
        extra_columns=_extra_columns,
        interval_units=_interval_units,
        combined_caveats=combined_caveats,
        METRICS=METRICS,
        RUNGS=RUNGS,
    )


def _dataset_sections(board: Board) -> list[DatasetSection]:
    unscored = group_by(
        (row.header for row in board.unscored),
        lambda header: (header.dataset, header.protocol, header.status, header.reason),
    )
    sections = []
    for name, rows in group_by((result.row for result in board.results), lambda row: row.header.dataset).items():
        # Protocols may leave runs out, so the largest catalogue describes the dataset.
        largest = max(rows, key=lambda row: len(row.catalogue.runs))
        catalogue, tables = largest.catalogue, [table for table in board.tables if table.header.dataset == name]
        size = f"{count(len(catalogue.runs), 'run')}, {count(len(catalogue.labels), 'class', 'classes')}"
        warnings = {table.record["specimen_warning"] or "" for table in tables}
        sections.append(
            DatasetSection(
                name=name,
                simulated=any(row.header.simulated for row in rows),
                about=f"{size}. Data id {largest.header.data_id[:12]}." if catalogue.runs else "",
                warning=warnings.pop() if len(warnings) == 1 else "",
                notes=[note for note in catalogue.notes if all(note in table.notes for table in tables)],
                ladder=ladder(tables),
                tables=tables,
                unscored=[headers for headers in unscored.values() if headers[0].dataset == name],
            )
        )
    return sorted(sections, key=lambda section: (not section.tables, section.simulated, section.name))


def _mean_rank_tables(tables: Sequence[RankedTable]) -> list[MeanRankTable]:
    """Simulated and real datasets are ranked separately."""
    groups = group_by(
        (table for table in tables if table.ranked and table.overall),
        lambda t: (t.header.simulated, t.header.budget, t.header.protocol, t.header.setting, t.metric),
    )
    mean_rank_tables = []
    for _, members in sorted(groups.items()):
        if len({table.header.data_id for table in members}) < 2:
            continue
        ranks = mean_ranks([table.rows for table in members], members[0].metric)
        if ranks and len(ranks.datasets) > 1:
            included = [entry for table in members if table.header.dataset in ranks.datasets for entry in table.entries]
            entries = group_by(included, lambda entry: entry.row.header.variant)
            left_out = sorted(entries.keys() - ranks.variants.keys())
            mean_rank_tables.append(MeanRankTable(members[0], ranks, entries, left_out))
    return mean_rank_tables


def _extra_columns(table: RankedTable) -> dict[str, list[float | None]]:
    """The scores shown beside the table's own metric."""
    names = ("macro_f1", "accuracy", "component_macro_f1", *ALARMS)
    columns = {name: [entry.record[name] for entry in table.entries] for name in names}
    return {name: values for name, values in columns.items() if name != table.metric and set(values) != {None}}


def _interval_units(table: RankedTable) -> str:
    """What the table's intervals count, such as `9 specimens`."""
    variance, unit = spread(table.entries[0].row, table.metric), table.header.promise.unit
    size = len(variance.units) if variance else 0
    return count(size, unit) if unit in ("run", "specimen", "combination", "machine") else f"{size} values of {unit}"
