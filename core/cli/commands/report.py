"""`bench report`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import rigbench
from rigbench.cli.options import SUITE, Json, shared_options
from rigbench.cli.output import print_json
from rigbench.contracts.errors import InputError
from rigbench.notices import log

Texts = list[str] | None


@shared_options("plugins")
def command(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR...", help="Results folders, or folders that hold them.")
    ] = None,
    suite: Annotated[str | None, typer.Option(metavar=SUITE, help="Accept only this suite's tasks.")] = None,
    rerun_here: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Results that you ran. The rest are self-reported.")
    ] = None,
    table: Annotated[Literal["latex", "markdown", "csv"] | None, typer.Option(help="Print a paper's tables.")] = None,
    figures: Annotated[
        Texts,
        typer.Option(
            "--figure",
            metavar="NAME",
            help="Write SVG and PDF files: sweep, confusion, critical-difference, curves, tsne or all.",
        ),
    ] = None,
    by: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="The columns: setting, dataset, protocol, metric or a parameter's name."),
    ] = None,
    metric: Annotated[
        Texts, typer.Option(metavar="A,B", help="What ranks rows, and tables show. Default: macro_f1.")
    ] = None,
    spread: Annotated[
        Literal["sd", "interval", "none"] | None, typer.Option(help="Default: sd in tables, interval in figures.")
    ] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Give 98.5 for 0.985, in tables and figures.")] = False,
    names: Annotated[
        Texts, typer.Option("--name", metavar="OLD=NEW", help="A display name for tables and figures.")
    ] = None,
    datasets: Annotated[Texts, typer.Option("--dataset", "-d", metavar="D", help="Show only these datasets.")] = None,
    protocols: Annotated[Texts, typer.Option("--protocol", "-p", metavar="P", help="Only these protocols.")] = None,
    settings: Annotated[Texts, typer.Option("--setting", metavar="S", help="Only these settings.")] = None,
    methods: Annotated[
        Texts, typer.Option("--method", "-m", metavar="M", help="Only these methods, in this order.")
    ] = None,
    baseline: Annotated[str | None, typer.Option(metavar="M", help="Give differences from this method.")] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Record the suite's tasks, so that reports need no data.")] = False,
    pack: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write compact copies of the rows here, to publish them.")
    ] = None,
    *,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="For index.html and figures. Default: report, or none with --table."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Merge results into one leaderboard, or make a paper's tables and figures.

    A result that is damaged, altered or not the suite's is refused, and the exit status is then 2.
    """
    from rigbench.leaderboard.terminal import print_overall, print_table

    if table and as_json:
        raise InputError("--table and --json both write to standard output. Choose one.")
    if not (table or figures or as_json) and (by or spread or percent or names or "," in ",".join(metric or ())):
        table = "markdown"
    lists = {"datasets": datasets, "protocols": protocols, "settings": settings, "methods": methods}
    lists |= {"names": names, "figures": figures}
    options |= {name: values or () for name, values in lists.items()}
    options |= {"by": by, "spread": spread, "percent": percent, "rerun_here": rerun_here or (), "pack": pack}
    options["out"] = out or (None if table and not figures else "report")
    report = rigbench.report(folders or (), suite=suite, metric=metric, baseline=baseline, pin=pin, **options)
    if table:
        typer.echo(report.text(table).encode(), nl=False)  # As UTF-8, whatever the console's code page.
    elif as_json:
        print_json(report.records)
    elif not figures:
        print_table(report.records)
        print_overall(report.board.overall)
    for figure in report.figures:
        log.info("Figure: %s, with .pdf and a caption in .txt", figure.paths[0])
    if report.page:
        log.info("Leaderboard: %s", report.page)
    raise typer.Exit(2 if report.refused else 0)
