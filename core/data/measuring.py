"""Giving each run its length and its identity, and making one run of each recording."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rigbench.contracts.catalogue import Catalogue, Run, abbreviate
from rigbench.contracts.dataset import Dataset, Extent
from rigbench.contracts.errors import InputError, NoSampleRate
from rigbench.contracts.faults import check_fault
from rigbench.contracts.plugin import plugins_within
from rigbench.data.inputs import without_constant_inputs
from rigbench.data.joining import joined, require_no_conflict
from rigbench.data.links import links
from rigbench.data.machines import with_machines
from rigbench.data.measurements import Measurements
from rigbench.hashing import digest
from rigbench.registry.loading import is_core
from rigbench.store.fingerprint import Fingerprints
from rigbench.threads import within


def measured(
    dataset: Dataset,
    fingerprints: Fingerprints | None = None,
    threads: int | None = None,
    on_new_files: Callable[[], None] = lambda: None,
    timeout: float | None = None,
) -> Catalogue:
    """The dataset's catalogue, sorted, with one run for each recording, and its sample rate, length and identity."""
    fingerprints = fingerprints or Fingerprints()
    catalogue = within(timeout, f"Listing the runs of {dataset.name}", dataset.catalogue)
    _check(catalogue, dataset.name)
    catalogue = with_machines(catalogue)
    measurements = Measurements(dataset, catalogue, fingerprints, threads, on_new_files, timeout)
    runs, extents, code = measurements.runs, measurements.extents(), fingerprints.code(dataset)
    runs_per_file = Counter(run.files for run in runs)
    plugin_code = {name: content for name, content in (code.sources if code else {}).items() if not is_core(name)}

    def complete(run: Run) -> Run:
        extent = extents[run.id]
        rate = run.sample_rate or extent.sample_rate
        if not rate > 0:
            raise NoSampleRate(f"The sample rate of {run.id} is unknown. State it, as sample_rate_hz in a manifest.")
        if extent.digest:
            identity = identity_of(extent)
        elif run.files:
            identity = digest(
                [measurements.hashes.get(file) for file in run.files], runs_per_file[run.files] > 1 and run.id
            )
        else:
            identity = digest(dataset.revision or plugin_code, _settings(dataset), run.id)
        lacks = tuple(channel.name for channel in catalogue.channels if channel.name not in extent.channels)
        return replace(run, sample_rate=float(rate), samples=int(extent.samples), identity=identity, lacks=lacks)

    result = replace(catalogue, runs=tuple(map(complete, runs)), name=catalogue.name or dataset.name)
    result = without_constant_inputs(result, {id: extent.constant for id, extent in extents.items()})
    clocks = {id: extent.clock for id, extent in extents.items()}
    linked = links(result.runs) if dataset.distinct_runs else links(result.runs, measurements.overlaps(result), clocks)
    require_no_conflict(linked)
    return joined(result, linked)


def identity_of(extent: Extent) -> str:
    """The identity of a run whose samples were hashed."""
    return digest(extent.digest, sorted(extent.channels))


def data_id(dataset: Dataset, catalogue: Catalogue) -> str:
    """A hash of a measured dataset's content, independent of file and folder names."""
    runs = [(run.identity, run.label, run.levels, run.sample_rate, dict(run.columns)) for run in catalogue.runs]
    return digest(runs, catalogue.components, catalogue.folds, _settings(dataset))


def _settings(dataset: Dataset) -> dict[str, object]:
    """Its changed parameters, except those that say where its runs come from."""
    sources = [key for key, value in dataset.parameters().items() if _is_source(value)]
    return {key: value for key, value in dataset.spec().items() if key not in ("name", *sources)}


def _is_source(value: object) -> bool:
    return isinstance(value, Path) or any(isinstance(plugin, Dataset) for plugin in plugins_within(value))


def _check(catalogue: Catalogue, name: str) -> None:
    if not catalogue.runs:
        raise InputError(" ".join([f"The dataset {catalogue.name or name} has no labelled runs.", *catalogue.notes]))
    if repeated := [id for id, count in Counter(run.id for run in catalogue.runs).items() if count > 1]:
        raise InputError(f"More than one run has the id {abbreviate(repeated)}. Give each its own.")
    for fault in {fault for faults in catalogue.faults.values() for fault in faults}:
        check_fault(fault)
    for run in catalogue.runs:
        if len(run.levels) != len(catalogue.components) or min(run.levels, default=0) < 0:
            raise InputError(f"{run.id} needs a level of 0 or more for each of {catalogue.components}: {run.levels}.")
        if run.levels != catalogue.states[run.label]:
            other = catalogue.classes[run.label][0].id
            raise InputError(f"{run.id} and {other} are both {run.label!r}, with other fault levels. Correct one.")
