"""Scores and documents on standard output."""

import re
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from rigbench.contracts.document import Document, Table
from rigbench.leaderboard.words import Record, amount, cell_text, marks, numeric_columns

MEANINGS = {
    "simulated": "simulated: made-up signals, which are no evidence about real machines.",
    "quick": "quick: a reduced budget, not comparable with full rows.",
    "dev": "dev: scored on validation data, not on the test tasks.",
}


def print_table(records: Sequence[Record]) -> None:
    """A table for each dataset, protocol and setting, with the best score first."""
    console = Console()
    groups: dict[tuple[object, ...], list[Record]] = {}
    for record in records:
        key = (record["dataset"], record.get("data_id"), record["protocol"], record["setting"], *marks(record))
        groups.setdefault(key, []).append(record)
    for members in groups.values():
        _print_group(console, members)
    for mark, meaning in MEANINGS.items():
        if any(mark in marks(record) for record in records):
            console.print(_text(meaning, "dim"))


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


def _print_group(console: Console, records: Sequence[Record]) -> None:
    first = records[0]
    names = [first["dataset"], first["protocol"], *([first["setting"]] if first["setting"] != "all" else [])]
    console.print(_text(" | ".join(names), "bold") + _text("".join(f" [{mark}]" for mark in marks(first)), "yellow"))
    if first.get("leak"):
        console.print(_text(f"Leaky, so never ranked: {first['leak']}", "yellow"))
    if scored := sorted((r for r in records if r["status"] == "ok"), key=lambda record: -record["macro_f1"]):
        columns = {
            "Method": [_name(record) for record in scored],
            "Macro-F1": [f"{record['macro_f1']:.3f}" for record in scored],
            "95% interval": [f"{record['macro_f1_low']:.3f}-{record['macro_f1_high']:.3f}" for record in scored],
            "Accuracy": [f"{record['accuracy']:.3f}" for record in scored],
        }
        if all(record.get("component_macro_f1") is not None for record in scored):
            columns["Comp. F1"] = [f"{record['component_macro_f1']:.3f}" for record in scored]
        columns["Fit s"] = [amount(record["fit_s"]) for record in scored]
        columns["Pred. ms"] = [amount(record["predict_ms"]) for record in scored]
        console.print(_grid(list(columns), [name != "Method" for name in columns], zip(*columns.values(), strict=True)))
    reasons: dict[tuple[str, str], list[str]] = {}
    for record in records:
        if record["status"] != "ok":
            reasons.setdefault((record["status"], record["reason"]), []).append(_name(record))
    for (status, reason), methods in reasons.items():
        lead = _text(f"{status} {', '.join(methods)}: ", "red" if status == "failed" else "dim")
        console.print(Padding(lead + _text(reason), (0, 0, 0, 2), expand=False))
    console.print()


def _name(record: Record) -> str:
    return str(record.get("variant") or record["method"])


def _grid(columns: Sequence[str], numeric: Sequence[bool], rows: Iterable[Iterable[str]]) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for name, right in zip(columns, numeric, strict=True):
        grid.add_column(_text(name), justify="right" if right else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    return grid


def _text(text: str, style: str = "") -> Text:
    """Text that neither Rich nor the terminal reads as a command."""
    return Text.assemble((re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text), style))
