"""Pages that are named after a dataset."""

import os
import re
from pathlib import Path

from rigbench.contracts.document import Document


def write_named(document: Document, out: str | os.PathLike[str] | None, name: str) -> Path | None:
    """Write the page into the folder `out`, unless that is None."""
    if out is None:
        return None
    from rigbench.leaderboard.document import write_document

    page = Path(out).expanduser() / (re.sub(r"\W+", "-", name)[:60] + ".html")
    write_document(document, page)
    return page
