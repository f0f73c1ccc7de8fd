"""How far a recording is from the labelled runs. A classifier's probabilities cannot say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Channel, Run
from rigbench.contracts.dataset import Signal
from rigbench.contracts.features import Features, Windows
from rigbench.contracts.job import Job
from rigbench.contracts.machine import Machine
from rigbench.contracts.method import Method, Rig, View
from rigbench.contracts.speed import nominal_speeds, same_speed
from rigbench.data.signal_batch import signal_batch
from rigbench.dsp.spectra import log_power, mean_power
from rigbench.runner.runner import Runner

UNFAMILIAR = 2.0
"""Distances are scaled so that a recording is unfamiliar from this one up."""
QUANTILE = 0.95
STATISTICS_MARGIN, SPECTRUM_MARGIN = 2.0, 1.5
"""Each limit is this many times the distance within which `QUANTILE` of the labelled runs have a neighbour."""
CONDITION_MARGIN = 1.2
"""The same for a recording that is new in its speed, specimen or machine, with only such neighbours counted."""
MIN_SPECTRUM_LIMIT_DB = 2.0
"""A short recording's spectrum is this uncertain, however alike the labelled runs are."""
DEAD_LEVEL = 0.1
"""A channel is dead under this share of its amplitude in the quietest labelled run."""
BANDS, MAX_FRAME = 32, 2048
TOP_FREQUENCY = 0.8
"""As a share of the Nyquist frequency. Above it, the spectrum is shaped by the anti-aliasing filter."""
_MAX_COMPARED = 500


class BandPowers(Features):
    """The mean power in bands that widen with frequency."""

    frame: int = MAX_FRAME

    def names(self, channels: Sequence[Channel]) -> list[str]:
        return [f"{channel.name} bin {start}" for channel in channels for start in self._edges()[:-1]]

    def compute(self, windows: Windows) -> np.ndarray:
        power, edges = mean_power(windows.x, min(self.frame, windows.x.shape[-1])), self._edges()
        bands = np.add.reduceat(power[..., : edges[-1]], edges[:-1], axis=-1) / np.diff(edges)
        return np.asarray(bands.reshape(len(power), -1))

    def _edges(self) -> np.ndarray:
        lowest, highest = min(1, self.frame // 2), int(TOP_FREQUENCY * (self.frame // 2))
        steps = np.linspace(0, 1, BANDS + 1) ** 2
        return np.unique(np.round(lowest + steps * max(1, highest - lowest)).astype(int))


class WindowStatistics(Method):
    """A run's mean window statistics, in standard deviations of the labelled windows. They notice gain and offset."""

    def fit(self, support: Batch, validation: Batch | None) -> None:
        # Levels and shares of power vary by factors, so they are compared on a log scale.
        self.log_scaled = (support.x > 0).all(axis=0)
        x = self._transformed(support.x)
        deviation = x.std(axis=0)
        self.scale = np.where(deviation > 1e-9 * np.abs(x).max(axis=0), deviation, np.inf)

    def summary(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(self._transformed(x).mean(axis=0) / self.scale)

    def _transformed(self, x: np.ndarray) -> np.ndarray:
        return np.where(self.log_scaled, np.log(np.maximum(x, 1e-30)), x)


class SpectrumShape(Method):
    """A run's spectrum in decibels, minus its mean. The resonances of a machine and its sensor mounts set it."""

    def view(self, rig: Rig) -> View:
        return View(features=BandPowers(frame=min(MAX_FRAME, rig.windowing.length)))

    def fit(self, support: Batch, validation: Batch | None) -> None:
        self.channels = [channel.name for channel in support.channels]
        self.lowest_power = np.min([self._bands(x).mean(axis=1) for x in _by_run(support)], axis=0)

    def summary(self, x: np.ndarray) -> np.ndarray:
        decibels = 10 / np.log(10) * log_power(self._bands(x))
        return np.asarray((decibels - decibels.mean(axis=1, keepdims=True)).ravel())

    def dead_channels(self, x: np.ndarray) -> list[str]:
        dead = self._bands(x).mean(axis=1) < DEAD_LEVEL**2 * self.lowest_power
        return [name for name, is_dead in zip(self.channels, dead, strict=True) if is_dead]

    def _bands(self, x: np.ndarray) -> np.ndarray:
        """(channels, bands)"""
        return np.asarray(x.mean(axis=0).reshape(len(self.channels), -1))


class _Measure:
    """One summary of every labelled run, and the limit of the distance from them."""

    def __init__(
        self, runner: Runner, job: Job, method: WindowStatistics | SpectrumShape, margin: float, min_limit: float
    ) -> None:
        spec, support = runner.training_set(replace(job, method=method))
        method.fit(support, None)
        self.method, self.view, self.template = method, spec.resolved_view, support.take(np.arange(0))
        classes = self.view.catalogue.classes
        self.runs = [run for runs in classes.values() for run in runs]
        self.summaries = np.stack([method.summary(x) for x in _by_run(support)])
        sample = np.arange(0, len(self.runs), math.ceil(len(self.runs) / _MAX_COMPARED))
        between = np.stack([self._distances(summary) for summary in self.summaries[sample]])

        def to_other_groups(groups: Sequence[object]) -> np.ndarray:
            """Each sampled run's distance to the nearest of another group. 0 if there is one group."""
            codes = np.unique([str(group) for group in groups], return_inverse=True)[1]
            nearest = np.where(codes[sample, None] != codes, between, np.inf).min(axis=1)
            return np.nan_to_num(nearest, posinf=0)

        nominal = nominal_speeds(run.speed_rpm or 0.0 for run in self.runs)
        by_run = to_other_groups([run.id for run in self.runs])
        by_speed = to_other_groups([nominal[run.speed_rpm or 0.0] for run in self.runs])
        by_machine = to_other_groups([run.columns.get("machine") for run in self.runs])
        by_specimen = to_other_groups([run.columns.get("specimen") for run in self.runs])
        # Without its only specimen, a state's runs are of a new fault, which should be unfamiliar.
        by_specimen = by_specimen[[_has_several_specimens(classes[self.runs[index].label]) for index in sample]]
        self.limit = max(min_limit, margin * float(np.quantile(by_run, QUANTILE)))
        self.new_speed_limit = CONDITION_MARGIN * float(np.quantile(by_speed, QUANTILE))
        self.new_machine_limit = CONDITION_MARGIN * float(np.quantile(by_machine, QUANTILE))
        # The median, as some specimens are as far from the others as another rig is.
        self.new_specimen_limit = CONDITION_MARGIN * float(np.median(by_specimen)) if len(by_specimen) else 0.0

    def windows(self, signal: Signal) -> np.ndarray:
        return signal_batch(self.view, self.template, signal, None, Machine()).x

    def distances(self, run: Run, windows: np.ndarray) -> np.ndarray:
        """(labelled runs,) scaled so that `UNFAMILIAR` is the limit for this run"""
        limit = self.limit
        if at_new_speed(run, self.runs):
            limit = max(limit, self.new_speed_limit)
        if run.columns.get("machine") not in {None, *(other.columns.get("machine") for other in self.runs)}:
            limit = max(limit, self.new_machine_limit)
        if run.columns.get("specimen") not in {other.columns.get("specimen") for other in self.runs} - {None}:
            limit = max(limit, self.new_specimen_limit)
        return UNFAMILIAR / limit * self._distances(self.method.summary(windows))

    def _distances(self, summary: np.ndarray) -> np.ndarray:
        return np.asarray(np.sqrt(np.square(self.summaries - summary).mean(axis=1)))


@dataclass(frozen=True)
class Neighbour:
    """A labelled run, and a new recording's distance from it."""

    run: str
    state: str
    distance: float


@dataclass(frozen=True)
class Comparison:
    neighbours: list[Neighbour]
    """Every labelled run, the nearest first."""
    differs_in: str
    """What differs most from the nearest run."""
    dead_channels: list[str]


class Novelty:
    """Compares recordings with the labelled runs, in window statistics and in the shape of the spectrum."""

    def __init__(self, runner: Runner, job: Job) -> None:
        self._shape = SpectrumShape()
        self._statistics = _Measure(runner, job, WindowStatistics(), STATISTICS_MARGIN, 1e-9)
        self._spectrum = _Measure(runner, job, self._shape, SPECTRUM_MARGIN, MIN_SPECTRUM_LIMIT_DB)

    def compare(self, run: Run, signal: Signal) -> Comparison:
        band_powers = self._spectrum.windows(signal)
        in_statistics = self._statistics.distances(run, self._statistics.windows(signal))
        in_spectrum = self._spectrum.distances(run, band_powers)
        distances, labelled = np.maximum(in_statistics, in_spectrum), self._spectrum.runs
        order = np.argsort(distances, kind="stable")
        by_spectrum = in_spectrum[order[0]] > in_statistics[order[0]]
        return Comparison(
            [Neighbour(labelled[index].id, labelled[index].label, float(distances[index])) for index in order],
            "the shape of its spectrum" if by_spectrum else "its level or other statistics",
            self._shape.dead_channels(band_powers),
        )


def at_new_speed(run: Run, labelled: Sequence[Run]) -> bool:
    """Whether the run and some labelled runs state a speed, and none of theirs is the same."""
    speeds, own = {other.speed_rpm for other in labelled if other.speed_rpm}, run.speed_rpm
    return bool(own and speeds and not any(same_speed(own, speed) for speed in speeds))


def _has_several_specimens(runs: Sequence[Run]) -> bool:
    return len({run.columns.get("specimen") for run in runs}) > 1


def _by_run(support: Batch) -> list[np.ndarray]:
    """Each run's windows, which a training batch keeps together."""
    return np.split(support.x, np.flatnonzero(np.diff(support.run)) + 1)
