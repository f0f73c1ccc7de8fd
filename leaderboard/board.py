"""A leaderboard, and its page."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rigbench.contracts.row import Header, Row
from rigbench.hashing import digest
from rigbench.leaderboard.details import table_details
from rigbench.leaderboard.formatting import LARGE_BOARD_ROWS, count, glossary, marks, place
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.ladder import RUNGS, Ladder, ladder
from rigbench.leaderboard.means import Tracks
from rigbench.leaderboard.merge import Conflict, SourcedRow, merge
from rigbench.leaderboard.overall import OverallTable, describe_place, overall_tables
from rigbench.leaderboard.page import write_page
from rigbench.leaderboard.ranked_tables import ALARMS, RankedTable, combined_caveats, ranked_tables
from rigbench.leaderboard.repeat import repeat_command
from rigbench.leaderboard.selection import Selection
from rigbench.scoring.metrics import METRICS
from rigbench.scoring.summary import summarise

if TYPE_CHECKING:
    from rigbench.registry.suite import Suite


@dataclass(frozen=True)
class Board:
    results: list[SourcedRow]
    tables: list[RankedTable]
    conflicts: list[Conflict]
    places: dict[str, dict[str, int]]
    """By row id, the order in which the user named its dataset, protocol, setting and method."""
    metric: str | None = None
    """What was asked to rank the rows. By default each table has its own headline."""
    suite: "Suite | None" = None
    tracks: Tracks = field(default_factory=dict)

    @cached_property
    def overall(self) -> list[OverallTable]:
        return overall_tables(self._tables_with_metric, self.tracks, self.suite is not None)

    def describe_place(self, variant: str) -> str:
        """A sentence or two on how a method compares with the others, on the tables that it has a ranked row in."""
        return describe_place(self._tables_with_metric, self.tracks, variant)

    def track(self, header: Header) -> str | None:
        return self.tracks.get((header.dataset, header.protocol))

    @property
    def _tables_with_metric(self) -> list[RankedTable]:
        return [table for table in self.tables if self.metric in (None, table.metric)]

    @property
    def unscored(self) -> list[Row]:
        """The skipped and failed rows."""
        rows = [result.row for result in self.results if result.row.header.status != "ok"]
        return sorted(rows, key=lambda row: (place(row.header), row.header.variant))

    def records(self) -> list[dict[str, Any]]:
        """Every row's record. Scored rows have the number of their table, their rank and their difference."""
        overall = {id: record for table in self.overall for id, record in table.records.items()}
        scored = [
            entry.full_record()
            | {"table": number, "variety": table.variety, "against": table.compared_with and table.against}
            | overall.get(entry.record["id"], {})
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


def build_board(
    results: Iterable[SourcedRow],
    metric: str | None = None,
    baseline: str | None = None,
    selection: Selection | None = None,
    suite: "Suite | None" = None,
    tracks: Tracks | None = None,
) -> Board:
    merged, conflicts = merge(results)
    places = (selection or Selection()).places([result.row.header for result in merged])
    shown, hidden = (
        [result for result in merged if (result.row.header.id in places) is kept] for kept in (True, False)
    )
    return Board(shown, ranked_tables(shown, metric, baseline, hidden), conflicts, places, metric, suite, tracks or {})


def write_board_page(board: Board, path: Path, refusals: Sequence[str] = ()) -> None:
    headers = [result.row.header for result in board.results]
    sections = _dataset_sections(board)
    entries = [entry for table in board.tables for entry in table.entries]
    large = len(entries) > LARGE_BOARD_ROWS
    shown_marks = [mark for entry in entries for mark in (*marks(entry.record), *entry.caveats)]
    shown_marks += [header.status for header in headers] + ["simulated" for header in headers if header.simulated]
    # The best methods come first, so that they get the most distinct colours.
    by_rank = [method.name for overall in board.overall for method in overall.entries]
    write_page(
        "board.jinja",
        path,
        title=(board.suite and board.suite.heading) or "Fault diagnosis leaderboard",
        description=board.suite and board.suite.description,
        board=board,
        refusals=refusals,
        sections=sections,
        entries=entries,
        large=large,
        glossary=glossary(shown_marks),
        protocols=sorted({header.protocol for header in headers}),
        methods={header.method for header in headers},
        latest=max((header.created[:10] for header in headers), default=""),
        fingerprint=digest([(entry.record["id"], round(entry.record["score"], 6)) for entry in entries])[:12],
        data={
            "rows": _row_details(board, large),
            "methods": list(dict.fromkeys([*by_rank, *(entry.row.header.variant for entry in entries)])),
            "overall": list(map(_cost_figure, board.overall)),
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


def _row_details(board: Board, large: bool) -> dict[str, dict[str, Any]]:
    details = {id: row for table in board.tables for id, row in table_details(table, large).items()}
    for header in (row.header for table in board.tables for row in table.rows):
        details[header.id]["command"] = repeat_command(header, board.suite, board.track(header))
    return details


def _cost_figure(overall: OverallTable) -> dict[str, Any]:
    timed = [method for method in overall.entries if method.seconds]
    return {
        "metric": overall.metric_title,
        "higher_is_better": METRICS[overall.tables[0].metric].higher_is_better,
        "control": overall.ranking.control,
        "machines": len({str(entry.row.header.hardware) for method in timed for entry in method.entries}),
        "points": [{"name": m.name, "seconds": m.seconds, **asdict(m.score.estimate)} for m in timed if m.score],
    }


def _extra_columns(table: RankedTable) -> dict[str, list[float | None]]:
    """The scores shown beside the table's own metric."""
    names = ("macro_f1", "accuracy", "component_macro_f1", *ALARMS)
    columns = {name: [entry.record[name] for entry in table.entries] for name in names}
    return {name: values for name, values in columns.items() if name != table.metric and set(values) != {None}}


def _interval_units(table: RankedTable) -> str:
    """What the table's intervals count, such as `9 specimens`."""
    size, unit = len(table.entries[0].variance.units), table.header.promise.unit
    return count(size, unit) if unit in ("run", "specimen", "combination", "machine") else f"{size} values of {unit}"
