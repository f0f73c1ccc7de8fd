"""The leaderboard in a results folder."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rigbench.commands.pages import page_path
from rigbench.commands.reference import board_with_reference, page_cache, reference_folder, usable_rows
from rigbench.contracts.errors import InputError
from rigbench.store.results import result_paths
from rigbench.store.score_cache import FileChanged

if TYPE_CHECKING:
    from rigbench.registry.suite import Suite


def update_page(folder: Path, suite: "Suite | None" = None) -> Path:
    """Write the folder's `index.html`, unless it already shows every row."""
    page, changed = page_path(folder / "index.html"), (folder / "rows").stat().st_mtime_ns
    paths = result_paths(folder)
    changed = max([changed, *(path.stat().st_mtime_ns for path in (*paths, *result_paths(reference_folder())))])
    if not page.exists() or page.stat().st_mtime_ns != changed:
        from rigbench.leaderboard.board import write_board_page

        try:
            with page_cache() as cache:
                write_board_page(board_with_reference(usable_rows(cache, paths), cache, suite), page)
            os.utime(page, ns=(changed, changed))  # Rows that another call adds meanwhile will be newer.
        except FileChanged:  # Another call has replaced a row.
            return update_page(folder, suite)
        except OSError as error:
            raise InputError(f"Cannot write {page}: {error.strerror}. The results are kept: run again.") from None
    return page
