"""`bench check`."""

from typing import Annotated

import typer

import rigbench
from rigbench.cli.options import Plugins


def command(
    name: Annotated[str, typer.Argument(help="A plugin with its parameters, or a FILE.py for every plugin in it.")],
    plugins: Plugins = None,
    dataset: Annotated[str | None, typer.Option("--dataset", "-d", help="The data to check a protocol on.")] = None,
    channels: Annotated[str, typer.Option(metavar="KIND,KIND", help="The kinds of channel to give it.")] = "vibration",
    jobs: Annotated[int, typer.Option(metavar="N", help="Workers. 0 fits in this process.")] = 1,
) -> None:
    """Check a plugin for the mistakes that give wrong or inflated scores."""
    reports = rigbench.check(
        name, plugins=plugins or (), dataset=dataset, channels=channels, jobs=jobs, raise_on_failure=False
    )
    typer.echo("\n\n".join(map(str, reports)))
    raise typer.Exit(int(any(report.having("failed") for report in reports)))
