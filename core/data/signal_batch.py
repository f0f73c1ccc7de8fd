"""From one signal to the batch that a method takes, with no dataset, task or cache."""

from dataclasses import replace

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.dataset import Signal
from rigbench.contracts.errors import InputError
from rigbench.contracts.machine import MACHINE_FACTS, Machine
from rigbench.data.harmonise import same_rate
from rigbench.data.reading import resample
from rigbench.data.resolved_view import ResolvedView, at_rate


def signal_batch(
    view: ResolvedView, template: Batch, signal: Signal, speed_rpm: float | None, machine: Machine
) -> Batch:
    """One unlabelled bag, with the classes and channels of `template`. A missing sample rate is the view's."""
    rows = [signal.channels.index(name) for name in view.inputs if name in signal.channels]
    values, rig_rate = np.asarray(signal.values[rows], np.float64), view.rig.sample_rate
    rate = signal.sample_rate if view.view.own_rate and signal.sample_rate else rig_rate
    if signal.sample_rate and not same_rate(signal.sample_rate, rate):
        values = resample(values, signal.sample_rate, rate)
    samples = int(values.shape[1] * (rig_rate / rate))
    windowing = view.windowing(speed_rpm, samples if view.view.own_rate else view.rig.shortest)
    if samples < windowing.length and not view.features:
        raise InputError(f"It has {samples:,} samples, under one window of {windowing.length:,}. Record for longer.")
    spans = at_rate(replace(windowing, length=min(windowing.length, samples)).spans(samples), rig_rate, rate)
    x = view.compute(np.stack([values[:, start:stop] for start, stop in spans]), rate, speed_rpm, machine)
    return replace(
        template,
        x=x[:, view.columns] if view.features else x,
        run=np.zeros(len(x), int),
        order=np.arange(len(x)),
        speed_rpm=np.full(len(x), speed_rpm or np.nan),
        machine={name: np.full(len(x), machine.facts.get(name, np.nan)) for name in MACHINE_FACTS},
        domain=np.full(len(x), -1),
        truth=None,
    )
