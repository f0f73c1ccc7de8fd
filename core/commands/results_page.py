"""The leaderboard in a results folder."""

from pathlib import Path
from typing import TYPE_CHECKING

import rigbench
from rigbench.commands.pages import page_path
from rigbench.commands.reference import board_with_reference, is_reference, page_cache, reference_folder, usable_rows
from rigbench.contracts.errors import InputError
from rigbench.hashing import digest
from rigbench.store.cache import slot
from rigbench.store.results import result_paths
from rigbench.store.score_cache import FileChanged, file_stamp

if TYPE_CHECKING:
    from rigbench.registry.suite import Suite


def update_page(folder: Path, suite: "Suite | None" = None) -> Path:
    """Write the folder's `index.html`, unless it was written from the same files and has not changed since."""
    page = page_path(folder / "index.html")
    paths = [path for path in result_paths(folder) if not is_reference(path)]
    sources = [*paths, *result_paths(reference_folder()), *([suite.path] if suite else [])]
    state = digest(rigbench.__version__, list(map(file_stamp, sources)))
    written = slot("scores", digest("page", str(page.absolute())))
    if written.read() == ({}, [state, file_stamp(page)]):
        return page
    from rigbench.leaderboard.board import write_board_page

    try:
        with page_cache() as cache:
            write_board_page(board_with_reference(usable_rows(cache, paths), cache, suite), page)
            written.save({}, [state, file_stamp(page)])
    except FileChanged:  # Another call has replaced a row.
        return update_page(folder, suite)
    except OSError as error:
        raise InputError(f"Cannot write {page}: {error.strerror}. The results are kept: run again.") from None
    return page
