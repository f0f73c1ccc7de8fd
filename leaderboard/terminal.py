"""Scores and documents on standard output."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.document import Document, Table
from rigbench.contracts.row import Row
from rigbench.leaderboard import formatting
from rigbench.leaderboard.board import Board
from rigbench.leaderboard.formatting import Record, cell_text, count, format_amount, glossary, marks, numeric_columns
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.overall import OverallTable
from rigbench.leaderboard.row_parameters import split_noise
from rigbench.scoring.metrics import METRICS

ROWS_PER_TABLE_IF_LARGE = 10
MAX_NAMES = 12
"""The most classes or channels that are listed."""
MIN_NAME_WIDTH = 18
HEADING_WIDTH = 12
SPECIMEN_MARK = "specimens not held out"


def print_table(records: Sequence[Record], printed: set[object] | None = None) -> None:
    """The tables, and what their marks mean."""
    print_scores(records, set() if printed is None else printed)
    console = Console()
    shown = [mark for record in records for mark in (*marks(record), *record.get("caveats", ()))]
    for mark, meaning in glossary(shown).items():
        console.print(_text(f"{mark}: {meaning}", "dim"))
    for warning, members in group_by(records, lambda record: record["specimen_warning"]).items():
        if warning:
            datasets = list(dict.fromkeys(record["dataset"] for record in members))
            console.print(_text(f"{SPECIMEN_MARK} ({abbreviate(datasets)}): {warning}", "dim"))


def print_scores(records: Sequence[Record], printed: set[object]) -> None:
    """A table for each dataset, protocol and setting, best first. If there is a setting `all`, only that is shown.

    `printed` collects the rows and remarks that have been shown, so that none is shown twice.
    """
    console, records = Console(), [record for record in records if record["id"] not in printed]
    printed.update(record["id"] for record in records)
    overall_status = {_job_key(record): record["status"] for record in records if _is_pooled(record)}
    groups: dict[tuple[object, ...], list[Record]] = {}
    hidden_settings: dict[tuple[str, str], set[str]] = {}
    for record in records:
        where = record["data_id"], record["protocol"]
        if not _is_pooled(record) and overall_status.get(_job_key(record)) == record["status"]:
            hidden_settings.setdefault(where, set()).add(split_noise(record["setting"], record["protocol"])[0])
        else:
            groups.setdefault((*where, record["setting"], record.get("table"), *_mode(record)), []).append(record)
    max_rows = ROWS_PER_TABLE_IF_LARGE if len(records) > formatting.LARGE_BOARD_ROWS else len(records)
    for members in groups.values():
        first = members[0]
        for part in _split_by_leak(members):
            _print_group(console, part, max_rows, printed)
        if _is_pooled(first) and (more := hidden_settings.pop((first["data_id"], first["protocol"]), None)):
            console.print(_text(f"Over {count(len(more), 'setting')}. The page and --json give each one.", "dim"))
        console.print()


def with_caveats(records: Sequence[Record], board: Board) -> list[Record]:
    """A run's records, with the marks that the page shows beside their names."""
    caveats = {entry.record["id"]: entry.caveats for table in board.tables for entry in table.entries}
    return [{**record, "caveats": caveats.get(record["id"], [])} for record in records]


def print_overall(tables: Sequence[OverallTable]) -> None:
    """The page's first screen. Columns that do not fit the terminal go into further tables."""
    console = Console()
    for overall in tables:
        marked = "".join(f" [{mark}]" for mark in overall.marks)
        console.print(_text(f"\nOverall {overall.metric_title}", "bold") + _text(marked, "yellow"))
        entries, scores = overall.entries, [entry.score for entry in overall.entries]
        names = [_with_marks(entry.name, [c for c in entry.caveats if c not in overall.marks]) for entry in entries]
        means = [score.estimate if score else None for score in scores]
        coverage = [f"{len(entry.entries)}/{len(overall.tables)} tables" for entry in entries]
        columns = {
            "Rank": [f"{score.rank}{'=' if score.shares_rank else ' '}" if score else "" for score in scores],
            "Method": names,
            "Overall": [f"{mean.mean:.3f}" if mean else "" for mean in means],
            "95% interval": [f"{m.low:.3f}-{m.high:.3f}" if m else c for m, c in zip(means, coverage, strict=True)],
            "Difference": [_difference(**vars(e.gap)) if e.gap else "(best)" if e.score else "" for e in entries],
        }
        console.print(_score_grid(columns, console.width))
        for part in _column_parts(overall, console.width):
            console.print()
            console.print(_score_grid(part, console.width))
        console.print(_text(f"{overall.caption} No-signal control: {overall.ranking.control:.3f}.", "dim"))
        console.print(_text(overall.verdict, "bold") + _text(f" {overall.remarks}".rstrip()))


def _column_parts(overall: OverallTable, width: int) -> list[dict[str, list[str]]]:
    """The mean of each track, in as few tables as fit."""
    methods = {"Method": [*(entry.name for entry in overall.entries), "No-signal control"]}
    parts = [dict(methods)]
    for name, column in overall.columns.items():
        means = (column.scores.get(entry.name) for entry in overall.entries)
        cells = [*(f"{mean.estimate.mean:.3f}" if mean else "-" for mean in means), f"{column.control:.3f}"]
        heading = _wrapped(name, HEADING_WIDTH)
        if len(parts[-1]) > 1 and _room_for_names(parts[-1] | {heading: cells}, width) < MIN_NAME_WIDTH:
            parts.append(dict(methods))
        parts[-1][heading] = cells
    return parts


def data_summaries(rows: Sequence[Row]) -> list[str]:
    """The classes and input channels of each real dataset, so that the user can check them."""
    datasets = group_by((row for row in rows if not row.header.simulated), lambda row: row.header.data_id)
    lines = []
    for members in datasets.values():
        # Protocols may leave runs out.
        largest = max(members, key=lambda row: len(row.catalogue.runs))
        classes = [f"{label} ({count(len(runs), 'run')})" for label, runs in largest.catalogue.classes.items()]
        channels = list(dict.fromkeys(name for row in members for name in row.header.channels))
        inputs = f" Input channels: {abbreviate(channels, MAX_NAMES)}." if channels else ""
        lines.append(f"{largest.header.dataset}: Classes: {abbreviate(classes, MAX_NAMES)}.{inputs}")
    return lines


def print_document(document: Document) -> None:
    """Its paragraphs and tables. Charts are only on the page."""
    console = Console()
    mark = " (simulated)" if document.simulated else ""
    console.print(_text(document.title + mark, "bold"))
    for notice in document.notices:
        console.print(_text(notice, "yellow"))
    for section in document.sections:
        blocks = [block for block in section.blocks if isinstance(block, str | Table)]
        if blocks and section.title:
            console.print(_text(f"\n{section.title}", "bold underline"))
        for block in blocks:
            console.print()
            if isinstance(block, str):
                console.print(_text(block))
                continue
            if heading := ((block.title if block.title != section.title else "") + mark).strip():
                console.print(_text(heading, "bold"))
            console.print(_grid(block.columns, numeric_columns(block), [map(cell_text, row) for row in block.rows]))
            if block.caption:
                console.print(_text(block.caption, "dim"))


def _is_pooled(record: Record) -> bool:
    return split_noise(record["setting"], record["protocol"])[0] == "all"


def _job_key(record: Record) -> tuple[object, ...]:
    return record["data_id"], record["protocol"], record["variant"], *_mode(record)


def _mode(record: Record) -> tuple[str, bool]:
    return record["budget"], record["dev"]


def _split_by_leak(records: Sequence[Record]) -> list[list[Record]]:
    """The rows that do not leak, then those that do. Rows with no score come last."""
    scored = [record for record in records if record["status"] == "ok"]
    parts = [part for leaky in (False, True) if (part := [r for r in scored if bool(r["leak"]) == leaky])] or [[]]
    parts[-1] += [record for record in records if record["status"] != "ok"]
    return parts


def _print_group(console: Console, records: Sequence[Record], max_rows: int, printed: set[object]) -> None:
    """`printed` has the notices of earlier tables, which are not printed again."""
    first, scored = records[0], [record for record in records if record["status"] == "ok"]
    names = [first["dataset"], first["protocol"], first["setting"] != "all" and first["setting"], first.get("variety")]
    tags = [*marks(first), SPECIMEN_MARK] if scored and scored[0]["specimen_warning"] else marks(first)
    console.print(
        _text(" | ".join(filter(None, names)), "bold") + _text("".join(f" [{tag}]" for tag in tags), "yellow")
    )
    if scored:
        columns = {name: cells[:max_rows] for name, cells in _columns(scored).items()}
        console.print(_score_grid(columns, console.width))
        if len(scored) > max_rows:
            console.print(_text(f"The page and --json give the other {len(scored) - max_rows}.", "dim"))
        for record in scored[:max_rows]:
            if record["chosen"]:
                console.print(_text(f"{record['variant']} chose {formatting.chosen_text(record)}.", "dim"))
        console.print(_text(formatting.control_text(scored[0]), "dim"))
        if (notice := formatting.leak_notice(scored[0])) and (first["data_id"], notice) not in printed:
            printed.add((first["data_id"], notice))
            console.print(_text(notice, "yellow"))
    unscored = [record for record in records if record["status"] != "ok"]
    for (status, reason), members in group_by(unscored, lambda r: (r["status"], r["reason"] or "")).items():
        methods = [record["variant"] for record in members]
        lead = _text(f"{status} {', '.join(methods)}: ", "red" if status == "failed" else "dim")
        failure = status, reason, *methods
        console.print(Padding(lead + _text("as above." if failure in printed else reason), (0, 0, 0, 2), expand=False))
        printed.add(failure)


def _columns(records: Sequence[Record]) -> dict[str, list[str]]:
    """A report's records have ranks and differences, which take the place of the times."""
    metric = METRICS[records[0]["metric"]]
    records = sorted(records, key=lambda record: record["score"], reverse=metric.higher_is_better)
    ranks = [record.get("rank") for record in records]
    columns = {"Rank": [f"{rank}{'=' if ranks.count(rank) > 1 else ' '}" for rank in ranks]} if all(ranks) else {}
    columns["Method"] = [_with_marks(r.get("name", r["variant"]), r.get("caveats", ())) for r in records]
    columns[metric.title.replace("Component Macro-F1", "Comp. F1")] = [f"{r['score']:.3f}" for r in records]
    columns["95% interval"] = [f"{record['score_low']:.3f}-{record['score_high']:.3f}" for record in records]
    if any(record.get("difference") is not None for record in records):
        gaps = [(record["difference"], record["difference_low"], record["difference_high"]) for record in records]
        against = f"({records[0]['against']})"
        return columns | {"Difference": [against if gap[0] is None else _difference(*gap) for gap in gaps]}
    for title, name in {"Accuracy": "accuracy", "Comp. F1": "component_macro_f1"}.items():
        if all(record[name] is not None for record in records):
            columns[title] = [f"{record[name]:.3f}" for record in records]
    columns["Fit s"] = [format_amount(record["fit_s"]) for record in records]
    return columns | {"Pred. ms": [format_amount(record["predict_ms"]) for record in records]}


def _difference(mean: float, low: float, high: float) -> str:
    return f"{mean:+.3f} [{low:+.2f}, {high:+.2f}]"


def _with_marks(name: str, caveats: Iterable[str]) -> str:
    return name + "".join(f" [{caveat}]" for caveat in caveats)


def _score_grid(columns: dict[str, list[str]], width: int) -> Grid:
    """Names get the room that the numbers leave."""
    room = max(MIN_NAME_WIDTH, _room_for_names(columns, width))
    columns = columns | {"Method": [_wrapped(name, room) for name in columns["Method"]]}
    return _grid(list(columns), [name != "Method" for name in columns], zip(*columns.values(), strict=True))


def _room_for_names(columns: dict[str, list[str]], width: int) -> int:
    numbers = ([*heading.splitlines(), *cells] for heading, cells in columns.items() if heading != "Method")
    return width - 1 - sum(2 + max(map(cell_len, texts)) for texts in numbers)


def _wrapped(name: str, width: int) -> str:
    """Broken between its parameters, or else between words. Rich knows only spaces, and would break within a word."""
    parts = re.split(r"(?<=[:,])|(?= [\[(])", name)
    words = [word for part in parts for word in (re.split(r"(?<=[-=_ ])", part) if cell_len(part) > width else [part])]
    lines = [""]
    for word in words:
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width:
            lines.append("")
        lines[-1] = (lines[-1] + word).lstrip()
    return "\n".join(map(str.rstrip, lines))


def _grid(columns: Sequence[str], numeric: Sequence[bool], rows: Iterable[Iterable[str]]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name, right in zip(columns, numeric, strict=True):
        grid.add_column(_text(name), justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(text: str, style: str = "") -> Text:
    """Plain text, with no Rich markup or terminal control codes."""
    return Text.assemble((formatting.printable(text), style))
