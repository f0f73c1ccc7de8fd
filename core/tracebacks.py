"""Showing a plugin's own error without the runner's frames around it."""

import os
import re
import traceback
from pathlib import Path

_CORE = Path(__file__).parent


def own_lines(error: BaseException) -> str:
    """The traceback from the first frame that is not the core's."""
    report = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in report.stack if not _plumbing(Path(frame.filename))]
    report.stack = traceback.StackSummary.from_list(frames or report.stack)
    return "".join(report.format(chain=False)).rstrip()


def one_line(error: BaseException) -> str:
    """The error's type and message."""
    return f"{type(error).__name__}: {error}".strip(": ")


def without_paths(text: str) -> str:
    """The text with each absolute path cut to its last part, fit to be published."""
    text = text.replace(str(Path.home()) + os.sep, os.sep)
    return re.sub(r"(?<![\w/:.<)\]])(?:[A-Za-z]:\\|/)(?:[^\s/\\'\":,][^/\\'\":,\n]*[/\\])*(?=[^\s/\\])", "", text)


def _plumbing(file: Path) -> bool:
    in_core = file.is_relative_to(_CORE) and not file.is_relative_to(_CORE / "plugins")
    return (
        in_core
        or file.name.startswith("<frozen")
        or file.parent.name in ("importlib", "pluggy", "futures", "typer", "_click")
    )
