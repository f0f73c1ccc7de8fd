"""Reading each run once to measure it. The results are cached while its files stay the same."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.contracts.dataset import Dataset, Extent
from rigbench.data.copies import OUTLINE
from rigbench.data.file_hashes import FileHashes
from rigbench.data.links import originals
from rigbench.data.overlaps import ANCHOR, Overlap, Sketch, overlaps, sketch
from rigbench.hashing import digest
from rigbench.store.cache import slot
from rigbench.store.fingerprint import Fingerprints
from rigbench.threads import in_threads, within


class Measurements:
    """The extents, sketches and overlaps of the runs in `catalogue`, by run id."""

    def __init__(
        self,
        dataset: Dataset,
        catalogue: Catalogue,
        fingerprints: Fingerprints,
        threads: int | None = None,
        on_new_files: Callable[[], None] = lambda: None,
        timeout: float | None = None,
    ) -> None:
        self._dataset, self._catalogue = dataset, catalogue
        self._threads, self._timeout = threads, timeout
        self.runs = sorted(catalogue.runs, key=lambda run: run.id)
        paths = [str(value.absolute()) for value in dataset.parameters().values() if isinstance(value, Path)]
        self.hashes = FileHashes(digest(paths))
        if not all(self.hashes.get(file) for run in self.runs for file in run.files):
            on_new_files()
        self._reader, search = fingerprints.key(dataset, paths=False), fingerprints.modules(__name__)
        key = digest(self._reader, search.digest, paths) if self._reader and search else None
        self._slots = {name: slot("files", key and f"{key}-{name}") for name in ("extents", "sketches", "overlaps")}
        self._setup = digest(catalogue.channels, catalogue.tacho, catalogue.inputs)
        self._keys: dict[str, str] = {}

    def extents(self) -> dict[str, Extent]:
        self._read([run for run in self.runs if run.id not in self._extents], not self._dataset.distinct_runs)
        return self._extents

    def sketches(self) -> dict[str, Sketch]:
        self._read([run for run in self.runs if run.id not in self._sketches], sketched=True)
        return self._sketches

    def overlaps(self, measured: Catalogue) -> list[Overlap]:
        """Overlaps between distinct runs. Sketches are large, so they are loaded only if a run has changed."""
        searched = {run.id: run.identity for run in originals(measured.runs).values()}
        key, entry = digest(self._setup, searched), self._slots["overlaps"]
        cached = (entry.read() or ({}, {}))[1]
        if key not in cached or not all(map(self._key, self.runs)):
            sketches = self.sketches()
            cached = {key: overlaps({id: sketches[id] for id in searched})}
            entry.save({}, cached)
        return [Overlap(*fields) for fields in cached[key]]

    def _key(self, run: Run) -> str | None:
        if run.id not in self._keys:
            files = [self.hashes.get(file) for file in run.files]
            if all(files) and (files or self._catalogue.simulated):
                self._keys[run.id] = digest(self._setup, run.id, run.label, run.sample_rate, dict(run.columns), files)
        return self._keys.get(run.id)

    @cached_property
    def _extents(self) -> dict[str, Extent]:
        cached = (self._slots["extents"].read() or ({}, {}))[1]
        return {run.id: Extent(**fields) for run in self.runs if (fields := cached.get(self._key(run)))}

    @cached_property
    def _sketches(self) -> dict[str, Sketch]:
        arrays, cached = self._slots["sketches"].read() or ({}, {})
        sketches = {}
        for run in self.runs:
            if entry := cached.get(self._key(run)):
                samples, channels, rows = entry
                anchors = {name: arrays["anchors"][start:stop] for name, start, stop in channels}
                sketches[run.id] = Sketch(samples, anchors, arrays["outlines"][slice(*rows)])
        return sketches

    def _read(self, runs: Sequence[Run], sketched: bool) -> None:
        if not runs:
            return
        extents, sketches = self._extents, self._sketches if sketched else {}

        def measure(run: Run) -> tuple[Extent, Sketch | None]:
            return within(self._timeout, f"Reading {run.id}", lambda: self._measure(run, sketched))

        try:
            results = in_threads(measure, runs, self._threads)
            for run, (extent, run_sketch) in zip(runs, results, strict=True):
                extents[run.id] = extent
                if run_sketch:
                    sketches[run.id] = run_sketch
        finally:
            self.hashes.save()
            keys = {run.id: key for run in self.runs if run.id in extents and (key := self._key(run))}
            self._slots["extents"].save({}, {key: vars(extents[id]) for id, key in keys.items()})
            if sketched:
                self._save({key: sketches[id] for id, key in keys.items() if id in sketches})

    def _measure(self, run: Run, sketched: bool) -> tuple[Extent, Sketch | None]:
        dataset = self._dataset
        with ExitStack() as stack:
            if len(run.files) == 1 and run.files[0].member:
                stack.enter_context(run.files[0].mapped())
            for file in run.files:
                self.hashes.compute(file)
            reported = None if loads_to_measure(dataset) else dataset.measure(run)
            if reported and not (reported.digest or run.files or (self._catalogue.simulated and self._reader)):
                reported = None  # Nothing but its samples can identify it.
            if reported and not sketched:
                return reported, None
            signal = dataset.load(run)
        extent = Extent.of(signal, len(run.files))
        if reported:
            extent = replace(reported, constant=extent.constant, clock=extent.clock)
        return extent, sketch(signal, self._catalogue) if sketched else None

    def _save(self, sketches: dict[str, Sketch]) -> None:
        anchors, outlines = [np.empty(0, ANCHOR)], [np.empty(0, OUTLINE)]
        index, size, rows = {}, 0, 0
        for key, run_sketch in sketches.items():
            anchors += run_sketch.anchors.values()
            outlines.append(run_sketch.outline)
            channels = [(name, size, size := size + len(array)) for name, array in run_sketch.anchors.items()]
            index[key] = run_sketch.samples, channels, (rows, rows := rows + len(run_sketch.outline))
        self._slots["sketches"].save({"anchors": np.concatenate(anchors), "outlines": np.concatenate(outlines)}, index)


def loads_to_measure(dataset: Dataset) -> bool:
    """Whether it has no cheaper way to measure a run than to load all of it."""
    return type(dataset).measure is Dataset.measure
