"""Reads one recording, and keeps only its findings and a small summary."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rigbench.commands.inspect.channel_defects import defects
from rigbench.commands.inspect.excerpts import Excerpt, excerpt
from rigbench.commands.inspect.findings import Finding, FindingKind
from rigbench.commands.inspect.profile import MAX_CHANNELS, Profile, profile
from rigbench.contracts.catalogue import Catalogue, Run
from rigbench.contracts.dataset import Dataset, Extent, Signal
from rigbench.contracts.errors import InputError, NoSampleRate
from rigbench.data.measuring import identity_of
from rigbench.data.overlaps import Sketch, sketch
from rigbench.tracebacks import without_paths


@dataclass(frozen=True)
class RunSurvey:
    """`run` has its measured length, identity and rate. The rate is 0 if unknown, and the length if unreadable."""

    run: Run
    findings: list[Finding]
    levels: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Each channel's standard deviation and root mean square."""
    excerpt: Excerpt | None = None
    extent: Extent = field(default_factory=lambda: Extent(0, ()))
    sketch: Sketch | None = None
    profile: Profile | None = None


def survey_run(
    dataset: Dataset, catalogue: Catalogue, run: Run, plotted: Sequence[str], compared: Sequence[str]
) -> RunSurvey:
    """`catalogue` is as the dataset lists it. `plotted` are the channels of the excerpt, `compared` of the profile."""
    try:
        signal, rate = _load(dataset, run)
    except InputError as error:
        return RunSurvey(run, [Finding("unreadable", (run.id,), without_paths(str(error)))])
    if not signal.values.size:
        return RunSurvey(run, [Finding("unreadable", (run.id,), f"{run.id} has no samples. Remove it.")])
    kinds, samples = {channel.name: channel.kind for channel in catalogue.channels}, signal.values.shape[1]
    channels_by_defect: dict[tuple[FindingKind, str], list[str]] = {}
    levels, extent = {}, Extent.of(signal, len(run.files))
    for name in sorted(signal.channels):
        x = np.ascontiguousarray(signal.values[signal.channels.index(name)], dtype=np.float64)
        for defect in defects(x, kinds.get(name, "other"), rate):
            channels_by_defect.setdefault(defect, []).append(name)
        finite = x if np.isfinite(x).all() else x[np.isfinite(x)]
        if len(finite) and finite.min() < finite.max() and kinds.get(name) != "tacho":
            std = float(finite.std())
            levels[name] = std, math.hypot(std, finite.mean())
    findings = [Finding(kind, (run.id,), detail, tuple(names)) for (kind, detail), names in channels_by_defect.items()]
    if timing := getattr(signal, "timing", ""):
        findings.append(Finding("missing", (run.id,), timing))
    lacks = tuple(name for name in kinds if name not in signal.channels)
    measured = replace(run, sample_rate=rate, samples=samples, identity=identity_of(extent), lacks=lacks)
    rows = [signal.values[signal.channels.index(name)] for name in compared[:MAX_CHANNELS] if name in signal.channels]
    run_profile = profile(rows) if len(rows) == len(compared[:MAX_CHANNELS]) else None
    run_excerpt = excerpt(signal, plotted, rate, run.speed_rpm)
    return RunSurvey(measured, findings, levels, run_excerpt, extent, sketch(signal, catalogue), run_profile)


def read_excerpt(dataset: Dataset, run: Run, channels: Sequence[str]) -> Excerpt | None:
    signal, rate = _load(dataset, run)
    return excerpt(signal, channels, rate, run.speed_rpm)


def _load(dataset: Dataset, run: Run) -> tuple[Signal, float]:
    try:
        signal = dataset.load(run)
    except NoSampleRate:
        return dataset.load(replace(run, sample_rate=1.0)), 0.0
    return signal, float(run.sample_rate or signal.sample_rate)
