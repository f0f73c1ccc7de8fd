"""`rigbench.diagnose`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, cast

from rigbench.commands.arguments import channel_names, choose_methods
from rigbench.commands.diagnose.bearing.analysis import diagnose_bearings
from rigbench.commands.diagnose.bearing.geometry import Bearing, parse_bearing
from rigbench.commands.diagnose.bearing.recordings import is_one_recording, reader
from rigbench.commands.diagnose.bearing.result import BearingDiagnosis
from rigbench.commands.diagnose.procedure import Procedure
from rigbench.commands.diagnose.result import Diagnosis
from rigbench.commands.fit.recordings import check_positive, find_recordings
from rigbench.commands.pages import write_named
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.contracts.job import Job
from rigbench.contracts.method import Budget
from rigbench.contracts.plugin import as_list
from rigbench.contracts.protocol import Protocol
from rigbench.registry.registry import PathLike, Registry, refuse_arrays
from rigbench.runner.runner import Execution, Runner


def diagnose(
    dataset: Dataset | PathLike | Sequence[PathLike],
    new: PathLike | Sequence[PathLike] | None = None,
    methods: Any = None,
    *,
    speed_rpm: float | None = None,
    sample_rate: float | None = None,
    bearing: Bearing | None = None,
    plugins: PathLike | Iterable[PathLike] = (),
    channels: str | Sequence[str] | None = None,
    window: int | None = None,
    windows: int | Literal["all"] | None = None,
    budget: Budget | None = None,
    jobs: int | None = None,
    device: str = "auto",
    out: PathLike | None = "results",
) -> Diagnosis | BearingDiagnosis:
    """Fit the best of `methods` on a labelled dataset, and name the state of each new recording.

    `new` is one or more files, folders, zips or manifests. `speed_rpm` and `sample_rate` are for those that state
    none. The page goes into the folder `out`, unless that is None.

    With no `new`, with a `bearing`, or with a recording in place of `dataset`, all the paths are new recordings, and
    their bearing is diagnosed from its fault orders. `bearing` is as for `--bearing`, a dict of that, or a `Machine`.
    """
    refuse_arrays(dataset)
    check_positive(speed_rpm=speed_rpm, sample_rate=sample_rate)
    registry = Registry(plugins)
    names = channel_names(channels)
    if new is None or bearing is not None or isinstance(dataset, list | tuple) or is_one_recording(registry, dataset):
        if isinstance(dataset, Dataset):
            raise InputError("Give a dataset and new recordings, or only recordings with their `bearing`.")
        fitting = {"method": methods, "window": window, "windows": windows, "budget": budget}
        if unused := [name for name, value in fitting.items() if value]:
            raise InputError(f"--{unused[0]} needs a labelled dataset before the recordings, and no --bearing.")
        sources = [reader(registry, path) for path in dict.fromkeys([*as_list(dataset), *as_list(new)])]
        checked = diagnose_bearings(sources, parse_bearing(bearing), speed_rpm, sample_rate, names, jobs)
        return replace(checked, page=write_named(checked.document, out, "diagnose-bearing", keep_earlier=True))
    labelled, candidates = registry.build(Dataset, cast(PathLike, dataset)), choose_methods(registry, as_list(methods))
    runs = find_recordings(labelled, [Path(path).expanduser() for path in as_list(new)], speed_rpm, sample_rate)
    job = Job(labelled, Protocol(), candidates[0], names, window, windows, budget=budget or "full")
    runner = Runner(registry, Execution(jobs=jobs, device=device))
    diagnosis = Procedure(runner, labelled, job).diagnose(runs, candidates)
    page = write_named(diagnosis.document, out, f"diagnose-{diagnosis.dataset}", keep_earlier=True)
    return replace(diagnosis, page=page)
