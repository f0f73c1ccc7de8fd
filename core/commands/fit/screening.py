"""Whether a recording may be given a state: its channels must have no defect, and it must be like the labelled runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rigbench.commands.fit.novelty import DEAD_LEVEL, UNFAMILIAR, Comparison, Neighbour
from rigbench.commands.inspect.channel_defects import defects
from rigbench.contracts.dataset import Signal

NEAREST = 3


@dataclass(frozen=True)
class Defect:
    """A fault of the sensor or the logger. `kind` is dead, constant, clipped or zero-padded."""

    channel: str
    kind: str
    detail: str


@dataclass(frozen=True)
class Prediction:
    """One new recording. If it is unfamiliar or has a defect, it has no state and no probabilities."""

    recording: str
    state: str | None = None
    probability: float | None = None
    states: dict[str, float] = field(default_factory=dict)
    """Each state's probability, the highest first."""
    components: dict[str, float] = field(default_factory=dict)
    """The probability that each component is faulty, at any level."""
    distance: float | None = None
    """The distance to the nearest labelled run. From 2 up, the recording is unfamiliar."""
    unfamiliar: bool = False
    defects: list[Defect] = field(default_factory=list)
    nearest: list[Neighbour] = field(default_factory=list)
    """The nearest labelled runs, the nearest first."""
    remark: str = ""
    """Why it has no state."""


def screen(name: str, signal: Signal, kinds: Mapping[str, str], comparison: Comparison) -> Prediction:
    """A prediction with no state yet. `kinds` has the kind of each channel in use, and `signal` is as recorded."""
    channel_defects = []
    for channel, channel_kind in kinds.items():
        x = np.asarray(signal.values[signal.channels.index(channel)], np.float64)
        own = [Defect(channel, *defect) for defect in defects(x, channel_kind, signal.sample_rate)]
        if not own and channel in comparison.dead_channels:
            detail = f"under {DEAD_LEVEL:.0%} of its amplitude in the quietest labelled run, so off or in another unit"
            own = [Defect(channel, "dead", detail)]
        channel_defects += own
    distance, remark = comparison.neighbours[0].distance, ""
    if channel_defects:
        listed = " ".join(f"{defect.channel} is {defect.kind}: {defect.detail}." for defect in channel_defects)
        remark = f"{listed} Check the sensor, its cable and its range, and record again."
    elif distance >= UNFAMILIAR:
        remark = (
            f"Unlike any labelled run in {comparison.differs_in}: its distance is {distance:.3g}, and the limit is "
            f"{UNFAMILIAR:g}. Suspect another machine, sensor, unit or condition, or a new fault."
        )
    return Prediction(
        name,
        distance=distance,
        unfamiliar=distance >= UNFAMILIAR,
        defects=channel_defects,
        nearest=comparison.neighbours[:NEAREST],
        remark=remark,
    )
