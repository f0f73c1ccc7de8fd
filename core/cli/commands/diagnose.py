"""`bench diagnose`."""

import json
import logging
from pathlib import Path
from typing import Annotated

import typer

import rigbench
from rigbench.cli import options


def command(
    dataset: Annotated[str, typer.Argument(metavar="D", help="The labelled recordings, as for `bench run -d`.")],
    new: Annotated[list[Path], typer.Argument(metavar="NEW...", help="Recordings: files, folders, or a runs.csv.")],
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", "-m", metavar="M", help="Methods to choose among. Default: those quick on a CPU."),
    ] = None,
    speed_rpm: Annotated[float | None, typer.Option(metavar="RPM", help="The new recordings' nominal speed.")] = None,
    sample_rate: Annotated[float | None, typer.Option(metavar="HZ", help="The new recordings' sample rate.")] = None,
    plugins: options.Plugins = None,
    channels: options.Channels = None,
    window: options.Window = None,
    windows: options.WindowCount = None,
    budget: options.BudgetName = None,
    jobs: options.Jobs = None,
    device: options.Device = "auto",
    out: options.Out = Path("results"),
    as_json: options.Json = False,
) -> None:
    """Name the likeliest state of new recordings, with the method that scores best on the labelled ones."""
    from rigbench.leaderboard.terminal import print_document

    diagnosis = rigbench.diagnose(
        dataset,
        new,
        methods,
        speed_rpm=speed_rpm,
        sample_rate=sample_rate,
        plugins=plugins or (),
        channels=options.words(channels),
        window=window,
        windows=options.window_count(windows),
        budget=budget,
        jobs=jobs,
        device=device,
        out=out,
    )
    if as_json:
        print(json.dumps(diagnosis.record, indent=1))
    else:
        print_document(diagnosis.document)
    logging.getLogger("rigbench").info("Every probability: %s", diagnosis.page)
    raise typer.Exit(int(any(verdict.error for verdict in diagnosis.recordings)))
