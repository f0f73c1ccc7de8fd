"""`bench list`."""

from pathlib import Path
from typing import Annotated

import typer

import rigbench


def command(
    name: Annotated[str | None, typer.Argument(help="A plugin, or a kind such as methods.")] = None,
    plugin: Annotated[list[Path] | None, typer.Option(help="A Python file that registers plugins.")] = None,
) -> None:
    """List the plugins, or show one's parameters, defaults, needs and source."""
    from rigbench.leaderboard.terminal import print_document

    print_document(rigbench.list(name, plugins=plugin or ()))
