"""`bench list`."""

from typing import Annotated

import typer

import rigbench
from rigbench.cli.options import Plugins


def command(
    name: Annotated[str | None, typer.Argument(help="A plugin, or a kind such as methods.")] = None,
    plugins: Plugins = None,
) -> None:
    """List the plugins, or show one's parameters, defaults, needs and source."""
    from rigbench.leaderboard.terminal import print_document

    print_document(rigbench.list(name, plugins=plugins or ()))
