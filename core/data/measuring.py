"""Giving each run its length and its identity, and counting identical recordings once."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import astuple, replace
from pathlib import Path

import xxhash

from rigbench.contracts.catalogue import Catalogue, Run, some
from rigbench.contracts.dataset import Dataset, Extent
from rigbench.contracts.files import File
from rigbench.data.threads import in_threads
from rigbench.errors import InputError, NoSampleRate
from rigbench.store.cache import slot
from rigbench.store.digest import digest
from rigbench.store.fingerprint import Fingerprints


def measured(
    dataset: Dataset,
    prints: Fingerprints | None = None,
    threads: int | None = None,
    before_reading: Callable[[], None] = lambda: None,
) -> Catalogue:
    """The dataset's catalogue, sorted, with every run's sample rate, length and identity."""
    prints = prints or Fingerprints()
    catalogue = dataset.catalogue()
    runs = sorted(catalogue.runs, key=lambda run: run.id)
    _check(catalogue, dataset.name)
    reader, code = prints.key(dataset, paths=False), prints.code(dataset)
    places = [str(value.absolute()) for value in dataset.parameters().values() if isinstance(value, Path)]
    hashes, memory = _FileHashes(digest(places)), slot("files", reader and digest(reader, places))
    remembered = (memory.read() or ({}, {}))[1]
    about = digest(catalogue.channels, catalogue.tacho)

    def key(run: Run) -> str | None:
        files = [hashes.get(file) for file in run.files]
        known = all(files) and (files or catalogue.simulated)
        return digest(about, run.id, run.label, run.sample_rate, dict(run.columns), files) if known else None

    def measure(run: Run) -> Extent:
        with ExitStack() as held:
            if len(run.files) == 1 and run.files[0].member:
                held.enter_context(run.files[0].mapped())
            for file in run.files:
                hashes.compute(file)
            extent = dataset.measure(run)
        nothing_to_hash = not (extent.digest or run.files or (catalogue.simulated and reader))
        return Dataset.measure(dataset, run) if nothing_to_hash else extent

    extents = {run.id: Extent(*fields) for run in runs if (fields := remembered.get(key(run)))}
    if fresh := [run for run in runs if run.id not in extents]:
        if any(run.files for run in fresh):
            before_reading()
        try:
            for run, extent in zip(fresh, in_threads(measure, fresh, threads), strict=True):
                extents[run.id] = extent
        finally:
            hashes.save()
            memory.save({}, {k: astuple(extents[run.id]) for run in runs if run.id in extents and (k := key(run))})

    users = Counter(run.files for run in runs)
    plugin_code = {name: content for name, content in (code.sources if code else {}).items() if not _is_core(name)}

    def complete(run: Run) -> Run:
        extent = extents[run.id]
        rate = run.sample_rate or extent.sample_rate
        if not rate > 0:
            raise NoSampleRate(f"The sample rate of {run.id} is unknown. State it, as sample_rate_hz in a manifest.")
        if extent.digest:
            identity = digest(extent.digest, sorted(extent.channels))
        elif run.files:
            identity = digest([hashes.get(file) for file in run.files], users[run.files] > 1 and run.id)
        else:
            identity = digest(plugin_code, _settings(dataset), run.id)
        lacks = tuple(channel.name for channel in catalogue.channels if channel.name not in extent.channels)
        return replace(run, sample_rate=float(rate), samples=int(extent.samples), identity=identity, lacks=lacks)

    whole = replace(catalogue, runs=tuple(map(complete, runs)), name=catalogue.name or dataset.name)
    return _without_copies(whole)


def data_id(dataset: Dataset, catalogue: Catalogue) -> str:
    """A hash of a measured dataset's content, which no file's or folder's name enters."""
    runs = [(run.identity, run.label, run.levels, run.sample_rate, dict(run.columns)) for run in catalogue.runs]
    return digest(runs, catalogue.components, catalogue.folds, _settings(dataset))


def _settings(dataset: Dataset) -> dict[str, object]:
    parameters = dataset.parameters()
    return {k: v for k, v in dataset.spec().items() if k != "name" and not isinstance(parameters[k], Path)}


def _is_core(module: str) -> bool:
    return module.startswith("rigbench.") and not module.startswith("rigbench.plugins.")


def _check(catalogue: Catalogue, name: str) -> None:
    if not catalogue.runs:
        raise InputError(" ".join([f"The dataset {catalogue.name or name} has no labelled runs.", *catalogue.notes]))
    if repeated := [id for id, count in Counter(run.id for run in catalogue.runs).items() if count > 1]:
        raise InputError(f"More than one run has the id {some(repeated)}. Give each its own.")
    for run in catalogue.runs:
        if len(run.levels) != len(catalogue.components) or min(run.levels, default=0) < 0:
            raise InputError(f"{run.id} needs a level of 0 or more for each of {catalogue.components}: {run.levels}.")
        if run.levels != catalogue.states[run.label]:
            other = catalogue.classes[run.label][0].id
            raise InputError(f"{run.id} and {other} are both {run.label!r}, with other fault levels. Correct one.")


def _without_copies(catalogue: Catalogue) -> Catalogue:
    first: dict[str, Run] = {}
    copies = []
    for run in catalogue.runs:
        original = first.setdefault(run.identity, run)
        if original.label != run.label:
            raise InputError(
                f"{original.id} and {run.id} are the same recording, labelled {original.label!r} and {run.label!r}. "
                "Remove the wrong one."
            )
        if original is not run:
            copies.append(f"{run.id} (same as {original.id})")
    return catalogue.keep(first.values(), f"Identical recordings count as one run. Left out: {some(copies)}.")


class _FileHashes:
    """xxh3-128 of all of each file's bytes, remembered while its size and times stay the same."""

    def __init__(self, key: str) -> None:
        self._slot = slot("files", key)
        self._known: dict[str, list[object]] = (self._slot.read() or ({}, {}))[1]
        self._current: dict[File, str] = {}

    def get(self, file: File) -> str | None:
        if file not in self._current:
            *stamp, content = self._known.get(_place(file), [None])
            if not content or stamp != _stamp(file):
                return None
            self._current[file] = str(content)
        return self._current[file]

    def compute(self, file: File) -> None:
        if not self.get(file):
            stamp = _stamp(file)
            with file.mapped() as content:
                self._current[file] = xxhash.xxh3_128_hexdigest(content)
            self._known[_place(file)] = [*stamp, self._current[file]]

    def save(self) -> None:
        self._slot.save({}, dict(self._known))


def _place(file: File) -> str:
    return f"{file.path.absolute()}\0{file.member}"


def _stamp(file: File) -> list[int]:
    try:
        status = file.path.stat()
    except OSError:
        return []
    # The change time gives away an edit whose modification time was put back.
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
