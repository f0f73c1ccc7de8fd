"""The command that repeats a row."""

import shlex
from itertools import pairwise
from typing import TYPE_CHECKING

from rigbench.contracts.plugin import published_path
from rigbench.contracts.row import Header
from rigbench.leaderboard.row_parameters import spec_of
from rigbench.registry.spec import format_spec, single_quoted
from rigbench.shell import command_line

if TYPE_CHECKING:
    from rigbench.registry.suite import Suite

VIEW_OPTIONS = ("channels", "window", "windows")


def repeat_command(header: Header, suite: "Suite | None", track: str | None) -> str:
    """The stored command, or on a suite's board one with `--suite`, which alone knows the suite's files and tasks."""
    try:
        options = list(pairwise(shlex.split(header.command)))
    except ValueError:  # A file from someone else may hold any text.
        options = []
    if not (suite and options) or (suite.tracks and not track):
        return header.command
    if any(flag == f"--{name}" and not getattr(suite, name) for flag, _ in options for name in VIEW_OPTIONS):
        return header.command  # `--suite` takes no such option.
    words = ["bench", "run", "--suite", published_path(suite.source)]
    if track:
        words += ["--track", track, "-d", header.dataset]
    for flag, value in options:
        if flag == "--plugin":
            words += [flag, value]
    return command_line([*words, "-m", single_quoted(format_spec(spec_of(header, "method")))])
