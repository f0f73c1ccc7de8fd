"""The leaderboard page."""

from collections.abc import Sequence
from pathlib import Path

from rigbench.contracts.document import Document, Section, Table
from rigbench.contracts.row import Row
from rigbench.leaderboard.document import write_document


def write_board(rows: Sequence[Row], path: Path) -> None:
    from rigbench.scoring.summary import summarise

    columns = ("dataset", "protocol", "setting", "method", "macro_f1", "macro_f1_low", "macro_f1_high", "reason")
    table = Table("", columns, [[record.get(name) for name in columns] for record in map(summarise, rows)])
    simulated = any(row.header.simulated for row in rows)
    write_document(Document("Leaderboard", [Section("Scores", [table])], simulated=simulated), path)
