"""`bench inspect`."""

import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import rigbench
from rigbench.cli import options


def command(
    dataset: Annotated[str, typer.Argument(metavar="D", help="A folder, a runs.csv, a zip or a dataset's name.")],
    write_manifest: Annotated[
        bool, typer.Option("--write-manifest", help="Write a runs.csv to complete, if the folder has none.")
    ] = False,
    channels: options.Channels = None,
    plugins: options.Plugins = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", help="Recordings read at once. Default: one a core.")] = None,
    out: options.Out = Path("results"),
    as_json: options.Json = False,
) -> None:
    """Check recordings for defects, copies and giveaways, and draw them on a page."""
    from rigbench.leaderboard.terminal import print_document

    inspection = rigbench.inspect(
        dataset,
        channels=options.words(channels),
        write_manifest=write_manifest,
        plugins=plugins or (),
        jobs=jobs,
        out=out,
    )
    if inspection is None:
        return
    if as_json:
        runs = {label: len(members) for label, members in inspection.catalogue.classes.items()}
        record = {
            "dataset": inspection.catalogue.name,
            "simulated": inspection.catalogue.simulated,
            "runs": runs,
            "notes": inspection.catalogue.notes,
            "findings": [asdict(finding) for finding in inspection.findings],
            "protocols": [asdict(support) for support in inspection.protocols],
            "columns": [asdict(predictor) for predictor in inspection.predictors],
        }
        print(json.dumps(record, indent=1))
    else:
        print_document(inspection.document)
    logging.getLogger("rigbench").info("Waveforms and spectra: %s", inspection.page)
