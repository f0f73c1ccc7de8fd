"""How values are worded, the same in the terminal, on pages and in tables."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

from rigbench.contracts.document import Cell, Table

Record = Mapping[str, Any]
"""What `rigbench.scoring.summary.summarise` returns."""


def cell_text(cell: Cell) -> str:
    if isinstance(cell, Real) and not isinstance(cell, Integral):
        return "n/a" if math.isnan(cell) else f"{cell:.4f}"
    return "n/a" if cell is None else str(cell)


def numeric_columns(table: Table) -> list[bool]:
    """Which columns hold no text, and so are set flush right."""
    return [not any(isinstance(row[index], str) for row in table.rows) for index in range(len(table.columns))]


def marks(record: Record) -> list[str]:
    """What a reader must know before believing a score."""
    found = {
        "simulated": record.get("simulated"),
        "leaky": record.get("leak"),
        "quick": record["budget"] == "quick",
        "dev": record.get("dev"),
    }
    return [mark for mark, applies in found.items() if applies]


def amount(value: float | None) -> str:
    """A time or a size, to about three figures and with no exponent."""
    if value is None:
        return "n/a"
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2 if value >= 0.1 else 3}f}"
