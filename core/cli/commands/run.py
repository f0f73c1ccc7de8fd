"""`bench run`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import rigbench
from rigbench.cli.options import DRAW, EXECUTION, SUITE, VIEW, Json, shared_options
from rigbench.cli.output import exit_status, print_json
from rigbench.notices import log

if TYPE_CHECKING:
    from rigbench.commands.run import Results


@shared_options("plugins", *VIEW, *DRAW, "dev", *EXECUTION, "out")
def command(
    datasets: Annotated[
        list[str] | None, typer.Option("--dataset", "-d", metavar="D", help="A name or a path. Default: all available.")
    ] = None,
    methods: Annotated[
        list[str] | None, typer.Option("--method", "-m", metavar="M", help="Default: those that are quick on a CPU.")
    ] = None,
    protocols: Annotated[
        list[str] | None, typer.Option("--protocol", "-p", metavar="P", help="Default: all that fit, strictest first.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar=SUITE, help="Run a suite's fixed tasks.")] = None,
    tracks: Annotated[
        list[str] | None, typer.Option("--track", metavar="NAME", help="Run only this track of the suite.")
    ] = None,
    sweep: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Run each value of a method's or protocol's parameter. May be repeated."),
    ] = None,
    embeddings: Annotated[
        bool, typer.Option("--embeddings", help="Store networks' embeddings, for bench report --figure tsne.")
    ] = False,
    *,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Run methods under protocols on datasets, and write a leaderboard.

    D, M and P are each a name from `bench list`, with any parameters (run-disjoint:shots=1), or `all`.
    Each may be repeated.
    """
    from rigbench.leaderboard.formatting import printable
    from rigbench.leaderboard.terminal import (
        data_summaries,
        print_document,
        print_overall,
        print_scores,
        print_table,
        with_caveats,
    )

    options |= {"suite": suite, "tracks": tracks, "sweep": sweep or (), "embeddings": embeddings}
    printed: set[object] = set()

    def show_early(first: "Results") -> None:
        print_scores(with_caveats(first.records, first.board), printed)

    results = rigbench.run(datasets, methods, protocols, **options, on_first_table=None if as_json else show_early)
    for summary in data_summaries(results.rows):
        log.info("%s", printable(summary))
    if as_json:
        print_json(results.records)
    else:
        print_table(with_caveats(results.records, results.board), printed)
        print_overall((results.reference or results.board).overall)
        if results.reference:
            from rigbench.leaderboard.placing import placing

            print_document(placing(results.reference))
    for note in dict.fromkeys(f"{row.header.dataset}: {note}" for row in results.rows for note in row.header.notes):
        log.info("%s", printable(note))
    status = exit_status(results.rows)
    if status == 2:
        log.error("Nothing could run. %s", " ".join(dict.fromkeys(row.header.reason for row in results.rows)))
    else:
        log.info("Leaderboard: %s", results.page)
    if results.missing:
        log.warning("Not run, since their files are missing (see above): %s.", ", ".join(results.missing))
    if status == 0 and not (datasets or suite) and all(row.header.simulated for row in results.rows):
        from rigbench.commands.fetch import first_download_hint

        log.info("%s", first_download_hint())
    raise typer.Exit(status)
