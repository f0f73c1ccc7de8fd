"""The reference rows that ship with rigbench, and where other rows stand among them."""

import filecmp
from collections.abc import Iterable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from rigbench.contracts.row import Row
from rigbench.leaderboard.compact import pooled
from rigbench.leaderboard.merge import SourcedRow, tasks_key
from rigbench.notices import log
from rigbench.store.results import pack_path
from rigbench.store.score_cache import ScoreCache

if TYPE_CHECKING:
    from rigbench.leaderboard.board import Board
    from rigbench.registry.suite import Suite


def reference_folder() -> Path:
    """`board/` of a checkout, or its installed copy."""
    return Path(str(files("rigbench.board") / "__init__.py")).resolve().parent


def is_reference(path: Path) -> bool:
    """Whether the file has the same bytes as one that was installed with this code."""
    installed = reference_folder() / path.name
    return installed.is_file() and filecmp.cmp(path, installed, shallow=False)


def page_cache() -> ScoreCache:
    """For rows that need no checks: the user's own, and the reference rows."""
    return ScoreCache(pooled, "page")


def usable_rows(cache: ScoreCache, paths: Sequence[Path]) -> list[Row]:
    rows = []
    for contents in cache.open(paths):
        for row in contents:
            if isinstance(row, Row):
                rows.append(row)
            else:
                log.warning("Not shown on the page: %s", row)
    return rows


def board_with_reference(rows: Sequence[Row], cache: ScoreCache, suite: "Suite | None" = None) -> "Board":
    """The rows, and the reference rows that have the same test tasks as one of them."""
    from rigbench.leaderboard.board import build_board

    tested = _tested(rows)
    tasks, candidates = {tasks_key(row.header) for row in tested}, usable_rows(cache, _packs(tested))
    shared = [row for row in candidates if row.predictions and tasks_key(row.header) in tasks]
    protocols = set(map(_protocol_key, shared))
    shared += [row for row in candidates if not row.predictions and _protocol_key(row) in protocols]
    results = [*map(SourcedRow, rows), *(SourcedRow(row, rerun=True, reference=True) for row in shared)]
    if not (suite or shared):
        return build_board(results)
    from rigbench.leaderboard.lockfile import pinned_tracks
    from rigbench.registry.suite import STANDARD, read_suite

    suite = suite or read_suite(STANDARD)
    tracks = pinned_tracks(suite, [row.header for row in rows if row.predictions])
    return build_board(results, suite=suite if tracks else None, tracks=tracks)


def reference_board(rows: Sequence[Row], suite: "Suite | None" = None) -> "Board | None":
    """The same, or None if no reference row has their tasks."""
    if not _packs(_tested(rows)):
        return None
    with page_cache() as cache:
        board = board_with_reference(rows, cache, suite)
    return board if any(result.reference for result in board.results) else None


def _tested(rows: Iterable[Row]) -> list[Row]:
    return [row for row in rows if row.predictions and not row.header.dev]


def _protocol_key(row: Row) -> tuple[str, str]:
    return row.header.data_id, row.header.protocol


def _packs(rows: Iterable[Row]) -> list[Path]:
    folder = reference_folder()
    return sorted(filter(Path.is_file, {pack_path(folder, row.header) for row in rows}))
