"""A report's tables for a paper or a spreadsheet: the grids that `by` asks for, or else each ranked table."""

import re
from collections.abc import Callable

from rigbench.contracts.errors import InputError, unknown
from rigbench.leaderboard.board import Board
from rigbench.leaderboard.formatting import MARKS, control_text, count, format_difference, format_estimate, marks, place
from rigbench.leaderboard.markup import csv_table, latex_tabular, latex_text, markdown_table, markdown_text
from rigbench.leaderboard.names import DisplayNames
from rigbench.leaderboard.paper.grid_text import GridText, grids_csv
from rigbench.leaderboard.paper.grids import Paper
from rigbench.leaderboard.ranked_tables import RankedTable
from rigbench.scoring.intervals import interval
from rigbench.scoring.metrics import METRICS

FORMATS = ("latex", "markdown", "csv")
CSV_COLUMNS = (
    "dataset", "protocol", "setting", "table", "rank", "method", "metric", "score", "score_low", "score_high",
    "reference", "difference", "difference_low", "difference_high", "tasks", "runs", "fit_s", "predict_ms",
    "marks", "status", "reason", "id", "control", "leak", "confound", "specimen_warning",
)  # fmt: skip


def table_text(paper: Paper, form: str) -> str:
    if form not in FORMATS:
        raise unknown("table format", form, FORMATS)
    board, names, grids = paper.board, paper.names, None
    if by := paper.by or ("metric" if len(paper.boards) > 1 or paper.spread or paper.percent else None):
        grids = [GridText(grid, paper.spread or "sd", paper.percent) for grid in paper.grids(by)]
        if board.tables and not grids:
            raise InputError(f"No rows differ in `{by}` alone. Run them with: bench run --sweep {by}=A,B")
    if form == "csv":
        return grids_csv(grids) if grids else _csv(board, names)
    unscored = _unscored(board)
    if form == "latex":
        blocks = [grid.latex() for grid in grids] if grids else [_latex(table, names) for table in board.tables]
        preamble = f"% Needs \\usepackage{{{'booktabs,graphicx' if grids else 'booktabs'}}}\n"
        return "\n".join([preamble, *blocks]) + "".join(f"% {latex_text(line)}\n" for line in unscored)
    blocks = [grid.markdown() for grid in grids] if grids else [_markdown(table, names) for table in board.tables]
    if unscored:
        blocks.append("### Not scored\n\n" + "".join(f"- {markdown_text(line)}\n" for line in unscored))
    return "\n".join(blocks)


def _csv(board: Board, names: DisplayNames) -> str:
    compared_with = [table.compared_with and names.plugin(table.compared_with.name) for table in board.tables]
    records = (
        record
        | {
            "dataset": names.plugin(record["dataset"]),
            "protocol": names.plugin(record["protocol"]),
            "setting": names(record["setting"]),
            "method": names.plugin(record.get("name", record["variant"])),
            "marks": "; ".join([*marks(record), *record.get("caveats", ())]),
            "reference": compared_with[record["table"] - 1] if "table" in record else None,
        }
        for record in board.records()
    )
    return csv_table(CSV_COLUMNS, records)


def _markdown(table: RankedTable, names: DisplayNames) -> str:
    rows = _cells(table, lambda text: markdown_text(names.plugin(text)), lambda number: number)
    return markdown_table(_title(table, names), _alignment(rows[0]), rows, _caption(table, names))


def _latex(table: RankedTable, names: DisplayNames) -> str:
    head, *body = _cells(
        table, lambda text: latex_text(names.plugin(text)), lambda number: re.sub(r"[-+]", r"$\g<0>$", number)
    )
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small",
        rf"\caption{{{latex_text(f'{_title(table, names)}. {_caption(table, names)}')}}}",
        *latex_tabular(_alignment(head), [head], body),
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _alignment(head: list[str]) -> str:
    return "".join("l" if name in ("Method", "Notes") else "r" for name in head)


def _cells(table: RankedTable, text: Callable[[str], str], signed: Callable[[str], str]) -> list[list[str]]:
    """The heading and then each row, without the columns that would be empty."""
    columns = {
        "Rank": [entry.rank_text for entry in table.entries],
        "Method": [text(entry.name) for entry in table.entries],
        METRICS[table.metric].title: [format_estimate(interval(entry.variance)) for entry in table.entries],
        "Difference": [signed(format_difference(entry.gap)) if entry.gap else "" for entry in table.entries],
        "Notes": [text("; ".join(entry.caveats)) for entry in table.entries],
    }
    filled = [[name, *cells] for name, cells in columns.items() if any(cells)]
    return [list(row) for row in zip(*filled, strict=True)]


def _title(table: RankedTable, names: DisplayNames) -> str:
    details = ", ".join(filter(None, [table.variety, *table.marks]))
    return names.place(table.header) + (f" ({details})" if details else "")


def _caption(table: RankedTable, names: DisplayNames) -> str:
    record = table.record
    sentences = [f"Mean {METRICS[table.metric].title} over {count(record['tasks'], 'task')}, with 95% intervals."]
    if table.compared_with and table.pairs:
        other = names.plugin(table.compared_with.name)
        sentences.append(f"Differences from {other} are paired, and corrected for their number.")
    if any(entry.shares_rank for entry in table.entries):
        sentences.append("Methods with no significant difference share a rank (=).")
    sentences += [control_text(record), *(MARKS[mark] for mark in table.marks)]
    return " ".join([*sentences, *table.warnings])


def _unscored(board: Board) -> list[str]:
    return [
        f"{header.status.capitalize()}: {header.variant} on {place(header)}"
        + f"{' (simulated)' if header.simulated else ''}. {header.reason}"
        for header in (row.header for row in board.unscored)
    ]
