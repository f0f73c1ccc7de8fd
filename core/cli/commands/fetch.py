"""`bench fetch`."""

from typing import Annotated

import typer

import rigbench
from rigbench.cli import options


def command(
    name: Annotated[str, typer.Argument(metavar="NAME", help="A public dataset, such as mcc5-motor or cwru.")],
    release: Annotated[str | None, typer.Option(metavar="NAME", help="Another than the usual release.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only state the release, size and licence.")] = False,
    plugins: options.Plugins = None,
) -> None:
    """Download a public dataset, and leave it on hand for `bench run`.

    The same command resumes a download that was interrupted. RIGBENCH_DATA moves the downloads.
    """
    rigbench.fetch(name, release=release, dry_run=dry_run, plugins=plugins or ())
