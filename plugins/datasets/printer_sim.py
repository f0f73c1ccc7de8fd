"""A simulated Delta printer that draws a circle while its belts are loose.

A loose belt lets its carriage sag and lag. The platform then tilts towards that tower and sinks, which
moves the sensor through the steppers' magnetic field. The towers stand 120 degrees apart.
"""

from itertools import combinations, product
from typing import ClassVar

import numpy as np
import xxhash

import rigbench
from rigbench import Catalogue, Dataset, Extent, InputError, Run, Signal
from rigbench.contracts.catalogue import state_label
from rigbench.contracts.faults import with_faults
from rigbench.plugins.shared import belts

SAMPLE_RATE, SAMPLES, RUNS_PER_STATE = 200.0, 6000, 3
RADIUS_M, FEED_M_S = 0.025, 0.03
TOWERS = np.radians([90.0, 210.0, 330.0])
NAMES = tuple(channel.name for channel in belts.CHANNELS)

# For each sensor, in g, degrees per second, degrees and microtesla:
NOISE = np.repeat([0.02, 0.6, 0.15, 1.2], 3)
RUN_OFFSET = np.repeat([0.002, 0.03, 0.06, 0.2], 3)
DRIFT = np.repeat([0.001, 0.02, 0.04, 0.15], 3)
SPIKE_SHARE = 0.02


def _states() -> list[tuple[int, ...]]:
    """Healthy, 24 single faults, and 24 two-belt and 6 three-belt faults that stay distinct at five levels."""
    singles = [tuple(level * (belt == loose) for belt in range(3)) for loose in range(3) for level in range(1, 9)]
    coarse = [
        tuple({first: a, second: b}.get(belt, 0) for belt in range(3))
        for first, second in combinations(range(3), 2)
        for a, b in product(range(1, 5), repeat=2)
        if (a + b + first + second) % 2  # Half of the pairs, as on a chessboard, so each level occurs twice.
    ]
    coarse += [(1, 2, 3), (2, 3, 4), (3, 4, 1), (4, 1, 2), (2, 1, 1), (3, 3, 4)]
    # Each of five levels stands for two of nine, which are taken in turn.
    compounds = [
        tuple(level and 2 * level - (index + belt) % 2 for belt, level in enumerate(state))
        for index, state in enumerate(coarse)
    ]
    return [(0, 0, 0), *singles, *compounds]


@rigbench.register("printer-sim")
class PrinterSim(Dataset):
    """A simulated Delta 3D printer: 165 runs with one, two or three loose belts."""

    seed: int = 0
    """Another seed gives other runs of the same machine."""
    levels: int = 9
    """9, or 5 to merge each two neighbouring faulty levels."""

    distinct_runs: ClassVar[bool] = True
    revision: ClassVar[str] = "printer-sim 1"

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"printer-sim: `seed` must be 0 or more, not {self.seed}.")

    def catalogue(self) -> Catalogue:
        runs = tuple(
            Run(id, state_label(belts.BELTS, state), levels=state, sample_rate=SAMPLE_RATE)
            for id, state in _LOOSENESS.items()
        )
        catalogue = Catalogue(runs, belts.CHANNELS, components=belts.BELTS, windowing=belts.WINDOWING, simulated=True)
        return belts.at_levels(with_faults(catalogue, belts.FAULTS), self.levels)

    def measure(self, run: Run) -> Extent:
        return Extent(SAMPLES, NAMES, SAMPLE_RATE)

    def load(self, run: Run) -> Signal:
        random = np.random.default_rng([self.seed, xxhash.xxh32_intdigest(run.id.encode())])
        seconds = np.arange(SAMPLES) / SAMPLE_RATE
        values = _motion(np.array(_LOOSENESS[run.id]), seconds, random)
        values += random.normal(0, RUN_OFFSET)[:, None]
        values += DRIFT[:, None] * np.sin(
            2 * np.pi * (seconds / random.uniform(8, 40, (12, 1)) + random.random((12, 1)))
        )
        noise = random.standard_normal(values.shape)
        noise[:, random.random(SAMPLES) < SPIKE_SHARE] *= 10
        return Signal(values + NOISE[:, None] * noise, NAMES, SAMPLE_RATE)


_LOOSENESS = {
    "a{}-b{}-c{}-run{}".format(*state, repeat + 1): state for state in _states() for repeat in range(RUNS_PER_STATE)
}
"""Each run's quarter turns of each tension screw."""


def _motion(quarter_turns: np.ndarray, seconds: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(12, samples): the readings of a sensor with no noise."""
    omega = FEED_M_S / RADIUS_M
    angle = omega * seconds + random.uniform(0, 2 * np.pi)
    circle = np.stack([np.cos(angle), np.sin(angle), np.zeros_like(angle)])
    # A belt that is already loose loses less tension with each turn, and carries a little of the others' slack.
    slack = 12 * (1 - np.exp(-quarter_turns / 12))
    slack = (slack * (1 + 0.01 * (slack.sum() - slack)))[:, None]
    # A carriage rises as the platform nears its tower, and trails by its backlash whichever way it moves.
    rising = np.sin(TOWERS[:, None] - angle)
    sag = slack * (1 + 0.1 * np.tanh(4 * rising))
    towards = np.stack([np.cos(TOWERS), np.sin(TOWERS), np.full(3, -0.7)])
    shift = towards @ sag
    tilt = 0.04 * np.stack([-shift[1], shift[0], 0.3 * (shift[0] * circle[1] - shift[1] * circle[0])]) + 0.2 * circle
    # A slacker belt is a softer spring, so the steppers shake its carriage more, and more slowly.
    ringing_hz = 42 / np.sqrt(1 + 0.15 * slack)
    shake = towards @ ((0.004 + 0.002 * slack) * np.sin(2 * np.pi * (ringing_hz * seconds + random.random((3, 1)))))
    gravity = np.stack([-np.radians(tilt[1]), np.radians(tilt[0]), np.ones_like(angle)])
    acceleration = gravity - omega**2 * RADIUS_M / 9.81 * circle + shake
    angular_rate = np.gradient(tilt, seconds, axis=1) + 20 * shake
    field = np.array([[22.0], [-6.0], [-41.0]]) + 1.1 * shift + 0.9 * circle + [[0], [0], [0.3]] * np.cos(3 * angle)
    return np.concatenate([acceleration, angular_rate, tilt, field])
