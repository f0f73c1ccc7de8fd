"""`bench cache`."""

from typing import Annotated

import typer


def command(
    prune: Annotated[bool, typer.Option("--prune", help="Remove entries: all, or those past a limit below.")] = False,
    older_than: Annotated[float | None, typer.Option(metavar="DAYS", help="Those not used for this long.")] = None,
    max_size: Annotated[float | None, typer.Option(metavar="MB", help="The least recently used, to this size.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind of entry.")] = None,
) -> None:
    """Show the cache's size by kind, or prune it. Results and downloads are never touched."""
    from rigbench.commands.cache import cache
    from rigbench.paths import cache_folder
    from rigbench.store.cache import KINDS

    usage = cache(prune=prune, older_than=older_than, max_size=max_size, kind=kind)
    typer.echo(cache_folder())
    for part in usage:
        typer.echo(f"{part.kind:12}{part.entries:8} entries{part.bytes / 1e6:10.1f} MB  {KINDS[part.kind]}")
    if prune:
        typer.echo(f"Pruned {sum(part.pruned_bytes for part in usage) / 1e6:.1f} MB.")
