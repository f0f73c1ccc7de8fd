"""Text for values, shared by the terminal, the pages and the exported tables."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from rigbench.contracts.document import Cell, Table
from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Header
from rigbench.scoring.differences import Difference
from rigbench.scoring.intervals import Estimate

Record = Mapping[str, Any]
"""What `rigbench.scoring.summary.summarise` returns."""

LARGE_BOARD_ROWS = 500
MAX_CHOICES = 3

MARKS = {
    "simulated": "Synthetic signals, which are not evidence about real machines.",
    "leaky": "The score can be reached without recognising the fault, so it is never ranked.",
    "quick": "A reduced budget, not comparable with full rows.",
    "dev": "Scored on validation data, not on the test tasks.",
}
ROW_MARKS = {
    "source data": "It pretrained on other classes or machines.",
    "unlabelled data": "It saw runs from the test conditions, without their labels.",
    "tachometer": "It was given the tachometer's signal.",
    "more signal": "It decided from more seconds of signal than most rows of its table.",
    "more channels": "It used more channels than most rows of its table.",
    "made outside the runner": "Its tasks are audited, but its predictions came from the author's own training loop, "
    "which was not checked or timed.",
    "N variants": "This many versions of the method (parameters, windows or code) are known to have run on these test "
    "tasks. The best of many looks better than it is.",
    "conflict": "Another result for the same row has other scores.",
    "out of date": "The score is from earlier code. The row failed when it was run again.",
    "reference": "It ships with rigbench, whose maintainer ran it.",
    "rerun here": "The board's maintainer ran the method.",
    "self-reported": "It is scored here from its probabilities, but nothing proves how they were made.",
}
STATUS_MARKS = {"skipped": "The method cannot run on these tasks.", "failed": "The method stopped with an error."}


def glossary(shown: Iterable[str]) -> dict[str, str]:
    """The meanings of these marks, which may hold a number, as `3 variants` and `more channels: 4` do."""
    names = {re.sub(r"^\S+ variants$", "N variants", mark.partition(":")[0]) for mark in shown}
    return {name: meaning for name, meaning in (MARKS | ROW_MARKS | STATUS_MARKS).items() if name in names}


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Real) and not isinstance(cell, Integral):
        return "n/a" if math.isnan(cell) else f"{cell:.4f}"
    return "n/a" if cell is None else str(cell)


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold no text, and so are right-aligned."""
    return [not any(isinstance(row[index], str) for row in table.rows) for index in range(len(table.columns))]


def marks(record: Record) -> list[str]:
    """The `MARKS` that apply to a row."""
    flags = (record["simulated"], record["leak"], record["budget"] == "quick", record["dev"])
    return [mark for mark, applies in zip(MARKS, flags, strict=True) if applies]


def control_text(record: Record) -> str:
    return f"No-signal control: {record['control']:.3f}."


def chosen_text(record: Record) -> str:
    """What a search chose, and in how many tasks."""
    choices = record["chosen"] or []
    shown = [f"{choice['values']} in {count(choice['tasks'], 'task')}" for choice in choices[:MAX_CHOICES]]
    others = [count(len(choices) - MAX_CHOICES, "other choice")] if len(choices) > MAX_CHOICES else []
    return "; ".join([*shown, *others])


def leak_notice(record: Record) -> str:
    """What inflates the scores of the record's table, if anything does."""
    if record["leak"]:
        ranking = "No row here clearly beats the control, so none is ranked." if record["confound"] else ""
        return f"{sentence(record['leak'])} {ranking}".strip()
    if record["confound"]:
        return f"{record['confound']} These rows clearly beat the control, but part of their scores may come from this."
    return ""


def format_amount(value: float | None) -> str:
    """A time or a size, to about three significant digits and with no exponent."""
    if value is None:
        return "n/a"
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def in_words(names: Sequence[str], conjunction: str = "and", limit: int = 5) -> str:
    """Such as `a, b and c`, or `a, b or 7 others`."""
    *first, last = names if len(names) <= limit else [*names[: limit - 1], f"{len(names) - limit + 1} others"]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def format_rank(rank: int, is_shared: bool) -> str:
    return f"{rank}=" if is_shared else str(rank)


def format_estimate(score: Estimate) -> str:
    return f"{score.mean:.3f} ({score.low:.3f} to {score.high:.3f})"


def format_difference(difference: Difference) -> str:
    return f"{difference.mean:+.3f} ({difference.low:+.3f} to {difference.high:+.3f})"


def place(header: Header) -> str:
    """A row's dataset, protocol and setting."""
    return f"{header.dataset}, {header.protocol}" + ("" if header.setting == "all" else f", {header.setting}")


def with_details(name: str, details: Sequence[str]) -> str:
    return f"{name} ({'; '.join(details)})" if details else name


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:].removesuffix(".") + "."


def describe_promise(promise: Promise) -> str:
    """A protocol's promise, in a sentence or two."""
    text = f"Training and query share no {' and no '.join(promise.apart)}. " if promise.apart else ""
    if promise.gap_s is not None:
        text += f"In each run, training ends {format_amount(promise.gap_s)} s or more before the query starts. "
    if promise.transductive:
        text += "The query is also given as unlabelled data. "
    return f"{text}One decision per {promise.bag}."


def printable(text: str) -> str:
    """Replace the control characters that a terminal would interpret."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", text)


def single_line(text: str) -> str:
    return printable(" ".join(text.split()))
