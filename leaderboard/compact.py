"""Rows with no more than a leaderboard needs, and packing them for publication."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from rigbench.contracts.errors import InputError
from rigbench.contracts.row import Row
from rigbench.leaderboard.grouping import group_by
from rigbench.runner.rounding import rounded
from rigbench.scoring.outcomes import outcomes
from rigbench.store.results import pack_path, write_pack
from rigbench.store.schema import encode

KEPT_TABLES = ("chosen", "training")
"""What tuning chose, and a network's size. Pages show both."""


def pooled(row: Row) -> Row:
    """The row with one set of probabilities per decision, if that is the mean of several windows."""
    header = row.header
    if not row.predictions or header.pooled or (header.promise.bag, header.decision) != ("run", "mean"):
        return row
    bags = outcomes(row)
    means = {"task": bags.task, "run": bags.run, "start": 0 * bags.run, "probabilities": bags.probabilities}
    return replace(row, header=replace(header, pooled=True), predictions=replace(row.predictions, **means))


def compact(row: Row) -> Row:
    """Pooled and rounded, with only the `KEPT_TABLES`. Every decision stays as it was."""
    row = pooled(row)
    if not row.predictions:
        return row
    tables = [json.dumps({name: tables[name] for name in KEPT_TABLES if name in tables}) for tables in row.tables]
    return replace(row, predictions=rounded(row.header, row.catalogue, replace(row.predictions, tables_json=tables)))


def write_packs(rows: Iterable[Row], folder: Path, sources: Collection[Path]) -> list[Path]:
    """One for each dataset. A pack is only replaced if it is among `sources`, the real paths of the rows' files."""
    distinct = {encode(row.header): row for row in map(compact, rows)}
    packs = group_by(distinct.values(), lambda row: pack_path(folder, row.header))
    if unread := [path for path in packs if path.exists() and path.resolve() not in sources]:
        raise InputError(f"{unread[0]} exists. To keep its rows, report on {folder} too. To drop them, delete it.")
    for path, members in packs.items():
        try:
            write_pack(path, members)
        except OSError as error:
            raise InputError(f"Cannot write {path} ({error.strerror}). Choose another folder for --pack.") from None
    return list(packs)
