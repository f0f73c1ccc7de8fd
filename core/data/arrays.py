"""The dataset that `rigbench.from_arrays` makes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Run, Windowing
from rigbench.contracts.dataset import Dataset, Extent, Signal
from rigbench.hashing import digest

SHORT_ROW = 8192
"""Rows of up to this many samples are more often windows than recordings."""


class Arrays(Dataset):
    """Signals in memory. They are not parameters, so that no stored result shows them."""

    distinct_runs: ClassVar[bool] = True  # Its rows were searched when it was made.
    in_memory: ClassVar[bool] = True

    @classmethod
    def of(cls, rows: Catalogue, signals: Sequence[np.ndarray], reach: Mapping[str, int]) -> Self:
        """`rows` has a `Run` for each signal, and those with one id are its windows. `reach` is by id."""
        members: dict[str, list[int]] = {}
        for index, row in enumerate(rows.runs):
            members.setdefault(row.id, []).append(index)
        runs = [rows.runs[indices[0]] for indices in members.values()]
        if len(runs) < len(rows.runs):
            windowing = Windowing(min(run.samples for run in runs), None)
            runs = [replace(run, segment=run.samples, segment_reach=reach.get(run.id, 0)) for run in runs]
            rows = replace(rows, windowing=windowing)
        elif max(run.samples for run in runs) <= SHORT_ROW:
            note = "Every row has its own `run`, so the scores hold only if no two rows were cut from one recording."
            rows = replace(rows, notes=(note,))
        dataset = cls()
        values = {id: np.concatenate([signals[index] for index in indices], axis=1) for id, indices in members.items()}
        dataset._hold(replace(rows, runs=tuple(replace(run, samples=0) for run in runs)), values)
        return dataset

    def _hold(self, catalogue: Catalogue, values: dict[str, np.ndarray]) -> None:
        self._catalogue, self._values = catalogue, values
        for array in values.values():
            array.setflags(write=False)
        # A public attribute enters every cache key.
        self.content = digest({run.id: (Extent.of(self.load(run)).digest, run.segment) for run in catalogue.runs})

    def catalogue(self) -> Catalogue:
        return self._catalogue

    def load(self, run: Run) -> Signal:
        return Signal(self._values[run.id], tuple(channel.name for channel in self._catalogue.channels))

    def __repr__(self) -> str:
        catalogue = self._catalogue
        sizes = f"{len(catalogue.runs)} runs, {len(catalogue.labels)} classes, {len(catalogue.channels)} channels"
        return f"<dataset {catalogue.name}: {sizes}>"
