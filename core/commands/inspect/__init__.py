"""`rigbench.inspect`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from rigbench.commands.arguments import channel_names
from rigbench.commands.inspect import manifest
from rigbench.commands.inspect.one_file import FileInspection, inspect_file
from rigbench.commands.inspect.report import Inspection, inspect_dataset
from rigbench.commands.pages import write_named
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, NoSampleRate
from rigbench.contracts.files import File
from rigbench.defaults import FOLDER_DATASET
from rigbench.io.dataset import FileDataset
from rigbench.io.files import is_recording
from rigbench.io.folders import files_in
from rigbench.io.manifest import find_manifest, is_manifest
from rigbench.notices import log
from rigbench.registry.registry import PathLike, Registry


def inspect(
    dataset: Dataset | PathLike,
    *,
    channels: str | Sequence[str] | None = None,
    write_manifest: bool = False,
    plugins: PathLike | Iterable[PathLike] = (),
    jobs: int | None = None,
    out: PathLike | None = "results",
) -> Inspection | FileInspection | None:
    """Read every recording, and report what is wrong with them and which protocols they support.

    The page goes into the folder `out`, unless that is None. `channels` are the ones to draw. `write_manifest`
    puts a runs.csv to complete into a folder that has none. If nothing there is labelled yet, the result is None.
    Given one recording, it tells what is read from that file, and writes no page.
    """
    registry = Registry(plugins)
    if write_manifest and not isinstance(dataset, Dataset) and (folder := Path(dataset).expanduser()).exists():
        manifest.require_no_manifest(folder)
        if not any(registry.confidences(folder)):
            unlabelled = registry.build(Dataset, {"name": FOLDER_DATASET, "path": folder}).new_runs(folder)
            written = manifest.write_manifest(folder, unlabelled)
            log.info("Wrote %s. Give each run its label, and inspect again.", written)
            return None
    path = Path(dataset).expanduser() if not isinstance(dataset, Dataset) and registry.is_path(dataset) else None
    # A table with a column of labels is a whole dataset, and says so with more than a guess.
    is_one_file = path is not None and _one_recording(path) is not None and max(registry.confidences(path)) < 2
    built = registry.build(Dataset, {"name": FOLDER_DATASET, "path": path} if is_one_file else dataset)
    if built.name == FOLDER_DATASET and isinstance(built, FileDataset) and (file := _one_recording(built.path)):
        return inspect_file(built, file)
    if write_manifest:
        if built.name != FOLDER_DATASET:
            raise InputError(f"{built.name} lists its own runs, and needs no runs.csv. Leave out --write-manifest.")
        manifest.require_no_manifest(folder := built.parameters()["path"])
    inspection = inspect_dataset(built, registry, channel_names(channels), jobs)
    if run := next((run for run in inspection.catalogue.runs if not run.sample_rate), None):
        try:
            built.load(run)
        except NoSampleRate as error:  # It names the cause, and the parameter to add.
            log.warning("%s", error)
    if write_manifest:
        measured = {run.id: run for run in inspection.catalogue.runs}
        runs = [measured.get(run.id, run) for run in built.catalogue().runs]
        log.info("Wrote %s. Fill in what you know of each run.", manifest.write_manifest(folder, runs))
    return replace(inspection, page=write_named(inspection.document, out, f"inspect-{inspection.catalogue.name}"))


def _one_recording(path: Path) -> File | None:
    """`path` if it is a file and no manifest, or the only recording in a zip."""
    if not path.is_file() or ((listing := find_manifest(path)) and is_manifest(listing)):
        return None
    files = [file for file in files_in(path) if not file.member or is_recording(file)]
    return files[0] if len(files) == 1 else None
