"""Where a run's methods stand among the reference rows."""

from rigbench.contracts.document import Cell, Document, Section, Table
from rigbench.leaderboard.board import Board
from rigbench.leaderboard.formatting import place
from rigbench.leaderboard.grouping import group_by
from rigbench.leaderboard.merge import LOCAL
from rigbench.leaderboard.ranked_tables import RankedTable, TableEntry

COLUMNS = ("Table", "Score", "Place", "Clearly better", "Best reference", "Its score")


def placing(board: Board) -> Document:
    """A table for each method that is not a reference method, with a line for each dataset and protocol."""
    tables = [table for table in board.tables if table.overall and any(e.result.reference for e in table.entries)]
    own = [(table, entry) for table in tables for entry in table.entries if not entry.result.reference]
    blocks: list[str | Table] = [
        Table(name, COLUMNS, [_line(*pair) for pair in pairs], board.describe_place(name))
        for name, pairs in group_by(own, lambda pair: pair[1].row.header.variant).items()
    ]
    if repeated := sorted({r.row.header.variant for r in board.results if r.reference and r.copies > 1}):
        blocks.append(f"The same scores as the reference rows: {', '.join(repeated)}.")
    if any(entry.row.header.variant.endswith(LOCAL) for _, entry in own):
        blocks.append(f"{LOCAL}: Your run of a reference method, with other scores. The page shows both.")
    simulated = any(table.header.simulated for table in tables)
    return Document("Among the reference rows", [Section("", blocks)], simulated=simulated)


def _line(table: RankedTable, entry: TableEntry) -> list[Cell]:
    best = next(other for other in table.entries if other.result.reference)
    score, best_score = (f"{one.record['score']:.3f}" for one in (entry, best))
    if entry.rank is None:
        return [place(table.header), score, "leaky", None, best.name, best_score]
    position = 1 + [other.record["score"] for other in table.entries].index(entry.record["score"])
    return [place(table.header), score, f"{position} of {len(table.entries)}", entry.rank - 1, best.name, best_score]
