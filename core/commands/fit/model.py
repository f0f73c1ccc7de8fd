"""A method that is fitted on all the runs of a dataset, and names the state of new signals."""

import copy
import os
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from rigbench.commands.fit.novelty import Comparison, Novelty
from rigbench.commands.fit.recordings import check_positive, check_signal, find_recordings, load_recording
from rigbench.commands.fit.screening import Prediction, screen
from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Run, state_label
from rigbench.contracts.dataset import Dataset, Signal
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.job import Job
from rigbench.contracts.machine import Machine
from rigbench.data.harmonise import same_rate
from rigbench.data.machines import stated_facts
from rigbench.data.reading import resample
from rigbench.data.signal_batch import signal_batch
from rigbench.runner.runner import Runner
from rigbench.runner.worker import as_array, isolated, seed_generators
from rigbench.scoring.outcomes import decide_recording, level_columns


class Model:
    """What `rigbench.fit` returns. It can be pickled, and then needs neither the labelled runs nor a plugin file."""

    def __init__(self, runner: Runner, job: Job) -> None:
        try:
            spec, support = runner.training_set(job)
            self._unfitted, self.method = spec.method, copy.deepcopy(spec.method)
            self.method.context = replace(spec.context, seed=job.draw.seeds[0])
            with isolated(spec.needs.packages):
                seed_generators(self.method.context)
                self.method.fit(support, None)
        except Skip as reason:
            raise InputError(f"The method cannot be fitted on this dataset. {reason}") from None
        self._dataset = Dataset() if spec.data.dataset.in_memory else spec.data.dataset  # It only reads new files.
        self._novelty = Novelty(runner, job)
        self._view, self._catalogue = spec.resolved_view, spec.resolved_view.catalogue
        self._template = support.take(np.arange(0))
        self.classes: tuple[str, ...] = support.classes
        self.channels: tuple[str, ...] = self._catalogue.default_channels
        self.sample_rate: float = support.sample_rate
        self.has_features = bool(support.feature_names)

    def predict(
        self, new: Any, *, sample_rate: float | None = None, speed_rpm: float | None = None, check: bool = True
    ) -> list[Prediction]:
        """One prediction for each recording. Its probabilities are the method's own scores, and are not calibrated.

        `new` is a file, folder, zip or manifest, a `rigbench.Signal`, an array of (channels, samples), or several of
        these. An array's rows are `channels`, and then the tachometer if there is one. `sample_rate` and `speed_rpm`
        are for recordings that state none. With `check=False`, an unfamiliar or defective recording gets a state too.
        """
        check_positive(sample_rate=sample_rate, speed_rpm=speed_rpm)
        items = _recordings_in(new)
        if all(isinstance(item, str | os.PathLike) for item in items):
            runs = find_recordings(self._dataset, [Path(item).expanduser() for item in items], speed_rpm, sample_rate)
            recordings = ((run, load_recording(self._dataset, run, self.sample_rate)) for run in runs)
        else:
            columns = {"speed_rpm": speed_rpm} if speed_rpm else {}
            signals = (self._as_signal(item, sample_rate) for item in items)
            recordings = ((Run(str(index), "", columns=columns), signal) for index, signal in enumerate(signals))
        predictions = []
        for run, signal in recordings:
            try:
                prediction = self.screen(run, signal)[0]
                if not (check and prediction.remark):
                    prediction = self.classify(prediction, self.batch(run, signal))
            except InputError as error:
                raise InputError(f"Recording {run.id}: {error}") from None
            predictions.append(prediction)
        return predictions

    def screen(self, run: Run, signal: Signal) -> tuple[Prediction, Comparison, Signal]:
        """A prediction with no state yet, the comparison behind it, and the channels in use at the model's rate."""
        check_signal(signal, self._catalogue)
        kinds = {channel.name: channel.kind for channel in self._view.rig.channels}
        if self._view.tacho and self._view.tacho in signal.channels:
            kinds[self._view.tacho] = "tacho"
        names = tuple(name for name in signal.channels if name in (*kinds, self._catalogue.tacho))
        values = signal.values[[signal.channels.index(name) for name in names]]
        if signal.sample_rate and not same_rate(signal.sample_rate, self.sample_rate):
            values = resample(values, signal.sample_rate, self.sample_rate)
        resampled = Signal(values, names, self.sample_rate)
        comparison = self._novelty.compare(run, resampled)
        return screen(run.id, signal, kinds, comparison), comparison, resampled

    def batch(self, run: Run, signal: Signal) -> Batch:
        """The windows of a screened run. If it states no speed or machine, it gets one that all labelled runs share."""
        labelled, speed_rpm = self._catalogue.runs, run.speed_rpm
        speeds, machines = {other.speed_rpm for other in labelled}, {other.machine for other in labelled}
        if speeds == {None} or (len(speeds) == 1 and not speed_rpm):
            speed_rpm = labelled[0].speed_rpm
        if self._misses_speed(bool(speed_rpm), self._catalogue.tacho in signal.channels):
            remedy = f"speed_rpm, or the channel {self._view.tacho}" if self._view.tacho else "speed_rpm"
            raise InputError(f"{self.method.name} was fitted with the shaft's speed. Give {remedy}.")
        machine = labelled[0].machine if len(machines) == 1 else Machine()
        if facts := stated_facts(run):
            machine = Machine(**facts)
        return signal_batch(self._view, self._template, signal, speed_rpm, machine)

    def _misses_speed(self, has_speed: bool, has_tacho: bool) -> bool:
        """Whether the method would need other features for a recording than those that it was fitted on."""
        rig, view = self._view.rig, self._view.view
        new_rig = replace(rig, has_speed=rig.has_speed and has_speed, has_tacho=rig.has_tacho and has_tacho)
        if new_rig == rig:
            return False
        if not new_rig.has_speed and not new_rig.has_tacho and (view.revolutions or self._view.tacho):
            return True
        return repr(copy.copy(self._unfitted).view(new_rig)) != repr(view)

    def classify(self, screened: Prediction, batch: Batch, new_combinations: bool = False) -> Prediction:
        """With `new_combinations`, a method by component may name a state that no labelled run has."""
        with isolated(()):
            by, windows = as_array(self.method.predict_proba(batch), batch)
        catalogue = self._catalogue
        if new_combinations and by == "component":
            levels = tuple(int(windows[:, part].mean(axis=0).argmax()) for part in level_columns(catalogue))
            if levels not in catalogue.states.values():
                stand_in = Run("", state_label(catalogue.components, levels), levels=levels)
                catalogue = replace(catalogue, runs=(*catalogue.runs, stand_in))
        state, states, faults = decide_recording(catalogue, by, windows, self.method.decision)
        ranked = dict(sorted(zip(catalogue.labels, states.tolist(), strict=True), key=lambda item: -item[1]))
        components = dict(zip(catalogue.components, faults.tolist(), strict=True))
        return replace(screened, state=state, probability=ranked[state], states=ranked, components=components)

    def _as_signal(self, item: Any, sample_rate: float | None) -> Signal:
        if isinstance(item, str | os.PathLike):
            raise InputError("Give files and arrays in separate calls.")
        signal = item if isinstance(item, Signal) else Signal(item, self.channels)
        values, channels, tacho = np.atleast_2d(signal.values), signal.channels, self._catalogue.tacho
        if signal is not item and tacho and tacho not in channels and len(values) == len(channels) + 1:
            channels = (*channels, tacho)
        if values.ndim != 2 or len(values) != len(channels) or values.dtype.kind not in "iuf":
            raise InputError(
                f"Expected numbers in the shape ({len(channels)}, samples), with a row for each of "
                f"{', '.join(channels)}, but got {values.dtype} in the shape {values.shape}."
            )
        return Signal(values, channels, signal.sample_rate or sample_rate or 0.0)

    def __repr__(self) -> str:
        return f"Model({self.method.name} on {self._catalogue.name}: {len(self.classes)} classes, {self.channels})"

    def __getstate__(self) -> bytes:
        """Through cloudpickle, which stores a class of a notebook or a plugin file by its code."""
        import cloudpickle

        return bytes(cloudpickle.dumps(vars(self)))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


def _recordings_in(new: Any) -> list[Any]:
    """Nested lists of numbers are read as an array, so a list of channels is one recording."""
    if isinstance(new, list | tuple | Iterator):
        new = list(new)
        first = new[0] if new else None
        if isinstance(first, list | tuple) and first:
            first = first[0]
        return [new] if isinstance(first, int | float | np.number) else new
    return list(new) if getattr(new, "ndim", 0) == 3 else [new]
