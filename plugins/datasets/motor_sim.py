"""A simulated induction motor with the states, conditions and channels of the MCC5-THU Motor rig.

Signals are in volts, at 100 mV/g and 100 mV/A. They are generated in fixed blocks. Each block depends only
on the seed, the run and its position, so any span can be generated alone.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import product
from typing import ClassVar

import numpy as np
import xxhash

import rigbench
from rigbench import Catalogue, Dataset, Extent, InputError, Run, Signal, Span
from rigbench.contracts.faults import with_faults
from rigbench.plugins.shared import bearings, mcc5

BLOCK = 2048
RING_SAMPLES = 256
"""Samples after which the housing has stopped ringing."""
BLOCKS_AT_ONCE = 16
"""As many as fit in the CPU cache."""
GRID = np.linspace(0, 92, 2301)
"""Seconds at which the shaft's motion is computed. Between them its speed is constant."""
NAMES = tuple(channel.name for channel in mcc5.CHANNELS)

# SKF 6205: 9 balls of 7.94 mm on a pitch circle of 39.04 mm.
BALLS, BALL_RATIO = 9, 7.94 / 39.04
CAGE_ORDER = (1 - BALL_RATIO) / 2
SPIN_ORDER = (1 - BALL_RATIO**2) / (2 * BALL_RATIO)
BARS, TEETH = 28, 21
"""Of the rotor, and of the pinion that it drives. The rig's own counts are not published."""

MODES_HZ = np.array([620.0, 1450.0, 2750.0, 3900.0, 5200.0])
DAMPING = np.array([0.07, 0.05, 0.035, 0.03, 0.03])
MODE_SHAPES = np.array([[0.9, 0.7, 1.0, 0.6, 0.4], [0.5, 0.9, 0.4, 0.7, 0.3], [0.3, 0.4, 0.6, 0.8, 0.5]])
"""(axes, modes): how much of each resonance the horizontal, axial and vertical sensors see."""
RADIAL, AXIAL = np.array([1.0, 0.2, 0.5]), np.array([0.3, 1.0, 0.2])

Tone = tuple[int, int]
"""A sinusoid's cycles for each revolution of the shaft, and for each cycle of the supply."""


@rigbench.register("motor-sim")
class MotorSim(Dataset):
    """A simulated induction motor: 288 runs with MCC5-THU's states, speeds, loads and channels."""

    seed: int = 0
    """Another seed gives other runs of the same machine."""

    distinct_runs: ClassVar[bool] = True
    revision: ClassVar[str] = "motor-sim 1"

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"motor-sim: `seed` must be 0 or more, not {self.seed}.")

    def on_hand(self) -> bool:
        return True

    def catalogue(self) -> Catalogue:
        runs = tuple(
            Run(
                f"{label}_{mode}_circulation_{load}Nm_{rpm}rpm",
                label,
                levels=mcc5.STATES[label],
                columns=mcc5.columns(label, mode, load, rpm),
                sample_rate=mcc5.SAMPLE_RATE,
                machine=bearings.SIZE_6205,
            )
            for label, mode, load, rpm in product(mcc5.STATES, mcc5.MODES, mcc5.LOADS_NM, mcc5.SPEEDS_RPM)
        )
        catalogue = Catalogue(
            runs,
            mcc5.CHANNELS,
            mcc5.DEFAULT_CHANNELS,
            mcc5.COMPONENTS,
            folds=mcc5.FOLDS,
            tacho=mcc5.TACHO,
            simulated=True,
        )
        return with_faults(catalogue, mcc5.COMPONENT_FAULTS)

    def measure(self, run: Run) -> Extent:
        return Extent(mcc5.SAMPLES, NAMES, mcc5.SAMPLE_RATE)

    def load(self, run: Run) -> Signal:
        return Signal(self.read(run, NAMES, [(0, mcc5.SAMPLES)])[0], NAMES, mcc5.SAMPLE_RATE)

    def read(self, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
        motor = _Motor(self.seed, run)
        blocks = np.unique([block for start, stop in spans for block in range(start // BLOCK, -(-stop // BLOCK))])
        values = np.empty((len(channels), len(blocks), BLOCK), np.float32)
        for first in range(0, len(blocks), BLOCKS_AT_ONCE):
            part = slice(first, first + BLOCKS_AT_ONCE)
            batch = _Blocks(motor, blocks[part] * BLOCK)
            for row, name in enumerate(channels):
                values[row, part] = batch.channel(name)
        joined = values.reshape(len(channels), -1)
        offsets = [np.searchsorted(blocks, start // BLOCK) * BLOCK + start % BLOCK for start, _ in spans]
        return [joined[:, at : at + stop - start] for at, (start, stop) in zip(offsets, spans, strict=True)]


class _Motor:
    """One run: how its shaft moves, and what its faults add. Amplitudes are those at 3000 rpm and 40 Nm."""

    def __init__(self, seed: int, run: Run) -> None:
        self._seed = (seed, xxhash.xxh32_intdigest(run.id.encode()))
        self.fault = dict(zip(mcc5.COMPONENTS, run.levels, strict=True))
        random = self.random("motion")
        peak_hz, peak_nm = float(run.columns["speed_rpm"]) / 60, float(run.columns["load"])
        if run.columns["mode"] == "speed":
            dip = peak_hz - 500 / 60
            supply = np.interp(
                GRID, [0, 10, 30, 35, 55, 60, 80, 90], [0, peak_hz, peak_hz, dip, dip, peak_hz, peak_hz, 0]
            )
            load = peak_nm * np.minimum(1, supply)  # The brake takes hold once the shaft turns.
        else:
            dip, idle = 0.75 * peak_nm, 5
            supply = np.full_like(GRID, peak_hz)
            load = np.interp(
                GRID, [5, 11, 30, 35, 55, 60, 80, 85], [idle, *[peak_nm] * 2, dip, dip, *[peak_nm] * 2, idle]
            )
        # About 0.8 rpm of slip per newton metre. With three bars gone, the rest must slip more for the same torque.
        slip = 0.8 / 60 * load * random.lognormal(0, 0.15) * BARS / (BARS - 3 * self.fault["broken_bar"])
        self.speed, self.load = (supply - slip) / 50, load / 40
        self.supply_turns = _integral(supply) + random.random()
        self.shaft_turns = _integral(supply - slip) + random.random()

    def random(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([*self._seed, xxhash.xxh32_intdigest(purpose.encode())])

    @cached_property
    def impacts(self) -> tuple[np.ndarray, np.ndarray]:
        """The sample and the strength of each impact of a ball on a defect, in order of time."""
        random, shaft = self.random("impacts"), self.shaft_turns
        # The balls slip a little, so the cage falls behind pure rolling, and unevenly.
        ball_slip = random.uniform(0, 0.01) + 0.01 * random.standard_normal(len(GRID))
        cage = np.cumsum(np.diff(shaft, prepend=0) * CAGE_ORDER * (1 - ball_slip))
        # Each defect's passes, and its own angle: an impact is hardest where that is in the load zone.
        defects = {
            "bearing_outer": (BALLS * cage, 0 * cage, 1.0),
            "bearing_inner": (BALLS * (shaft - cage), shaft, 1.1),
            "bearing_ball": (2 * SPIN_ORDER / CAGE_ORDER * cage, cage, 0.7),
        }
        times, strengths = [np.empty(0)], [np.empty(0)]
        for name, (passes, angle, strength) in defects.items():
            if level := self.fault[name]:
                impacts = np.arange(passes[0] + random.random(), passes[-1])
                at = np.interp(impacts, passes, GRID)
                zone = (0.6 + 0.4 * np.cos(2 * np.pi * np.interp(at, GRID, angle))) ** 1.5
                running = np.interp(at, GRID, self.speed * self.load**0.3)
                size = strength * (0.2, 0.6)[level - 1] ** 0.7 * random.lognormal(0, 0.15)  # Notch widths in mm.
                times.append(at)
                strengths.append(size * zone * running * random.lognormal(0, 0.2, len(at)))
        samples = np.rint(np.concatenate(times) * mcc5.SAMPLE_RATE).astype(int)
        order = np.argsort(samples, kind="stable")
        return samples[order], np.concatenate(strengths)[order]

    @cached_property
    def housing(self) -> np.ndarray:
        """(axes, frequencies): the response of each sensor to an impact. Mounting shifts it from run to run."""
        random, seconds = self.random("housing"), np.arange(RING_SAMPLES) / mcc5.SAMPLE_RATE
        omega = 2 * np.pi * MODES_HZ * random.lognormal(0, 0.01, len(MODES_HZ))
        ringing = np.exp(-np.outer(DAMPING * omega, seconds)) * np.sin(np.outer(omega, seconds))
        shapes = MODE_SHAPES * random.lognormal(0, 0.08, MODE_SHAPES.shape)
        return np.fft.rfft((shapes[:, :, None] * ringing).sum(axis=1), RING_SAMPLES + BLOCK).astype(np.complex64)

    @cached_property
    def mechanical_tones(self) -> dict[Tone, np.ndarray]:
        """Each axis's amplitude and phase. These forces grow with speed."""
        bend, dynamic, bars = (self.fault[name] for name in ("bend", "dynamic_eccentricity", "broken_bar"))
        tones = {
            (1, 0): RADIAL * (0.02 + 0.06 * dynamic + 0.03 * bend + 0.015 * bars) + AXIAL * 0.06 * bend,
            (2, 0): RADIAL * (0.008 + 0.01 * dynamic) + AXIAL * (0.004 + 0.03 * bend),
            (3, 0): RADIAL * 0.004,
            (TEETH, 0): (RADIAL + AXIAL) * 0.012,
        }
        return _randomised(tones, self.random("mechanical"))

    @cached_property
    def magnetic_tones(self) -> dict[Tone, np.ndarray]:
        """The pull across the air gap. The drive holds the flux steady, so it follows the current."""
        static, dynamic, bars = (
            self.fault[name] for name in ("static_eccentricity", "dynamic_eccentricity", "broken_bar")
        )
        winding, unbalance = self.fault["winding"], self.fault["voltage_unbalance"]
        sizes = {
            (0, 2): 0.006 + 0.018 * static + 0.012 * winding + 0.025 * unbalance,
            (0, 4): 0.002 + 0.009 * winding + 0.003 * unbalance,
            (0, 6): 0.003 + 0.005 * winding,
            (BARS, 0): 0.004 + 0.006 * static + 0.012 * bars,
            **dict.fromkeys([(BARS, -2), (BARS, 2)], 0.002 + 0.009 * static + 0.003 * winding + 0.008 * bars),
            **dict.fromkeys([(BARS - 1, 0), (BARS + 1, 0)], 0.012 * dynamic),
            # Pole-pass sidebands, at twice the slip frequency on each side of the shaft's first two orders.
            **dict.fromkeys([(-1, 2), (3, -2)], 0.022 * bars + 0.01 * dynamic),
            (4, -2): 0.012 * bars,
        }
        return _randomised({tone: RADIAL * size for tone, size in sizes.items() if size}, self.random("magnetic"))

    @cached_property
    def current_tones(self) -> dict[Tone, np.ndarray]:
        """Each phase's current, as a share of the fundamental."""
        random, fault = self.random("current"), self.fault
        forward = np.exp(-2j * np.pi * np.arange(3) / 3)
        static, dynamic = fault["static_eccentricity"], fault["dynamic_eccentricity"] + 0.5 * fault["bend"]
        forward_sizes = {
            (0, 7): 0.012,
            **dict.fromkeys([(2, -1), (-2, 3)], 0.001 + 0.04 * fault["broken_bar"]),  # (1 -+ 2 slip) f
            **dict.fromkeys([(1, 1), (-1, 1)], 0.002 + 0.004 * static + 0.015 * dynamic),  # f +- shaft speed
            **dict.fromkeys([(BARS, -1), (BARS, 1)], 0.002 + 0.004 * static),  # slot harmonics
        }
        backward_sizes = {
            (0, 1): 0.01 + 0.035 * fault["winding"] + 0.16 * fault["voltage_unbalance"],
            (0, 3): 0.003 + 0.012 * fault["winding"],
            (0, 5): 0.02,
        }
        sequences = ((forward_sizes, forward), (backward_sizes, forward.conj()))
        tones = {
            tone: size * phases * random.lognormal(0, 0.15) * np.exp(2j * np.pi * random.random())
            for sizes, phases in sequences
            for tone, size in sizes.items()
        }
        return tones | {(0, 1): forward + tones[0, 1]}


class _Blocks:
    """Some blocks of a run. Every array is (blocks, samples)."""

    def __init__(self, motor: _Motor, starts: np.ndarray) -> None:
        self.motor, self.starts = motor, starts
        seconds = (starts[:, None] + np.arange(BLOCK)) / mcc5.SAMPLE_RATE
        turns = (np.interp(seconds, GRID, turns) for turns in (motor.shaft_turns, motor.supply_turns))
        self.shaft, self.supply = ((2 * np.pi * (count - np.floor(count))).astype(np.float32) for count in turns)
        self.speed, self.load = (
            np.interp(seconds, GRID, slow).astype(np.float32) for slow in (motor.speed, motor.load)
        )

    def channel(self, name: str) -> np.ndarray:
        random = self.motor.random(name)
        gain, noise_level, offset = random.lognormal(0, 0.08), random.lognormal(0, 0.2), random.normal(0, 3e-4)
        kind, _, axis = name.partition("_")
        if kind == "vibration":
            volts = gain * self._vibration("xyz".index(axis))
        elif kind == "current":
            volts = gain**0.25 * self._current * self._sum(self.motor.current_tones, "abc".index(axis))
        elif kind == "torque":
            volts = 0.44 * self.load * (1 + 0.02 * np.cos(self.shaft)) + 0.003
        else:
            volts = np.where(self.shaft < 2 * np.pi * 0.08, np.float32(3.6), np.float32(0.006))
        return volts + offset + 0.0015 * noise_level * self._noise(name, 0)

    @cached_property
    def _current(self) -> np.ndarray:
        """The amplitude: a magnetising part, and at right angles to it a part that carries the load."""
        return np.hypot(0.15, 0.34 * self.load) * np.minimum(1, 50 * self.speed)

    def _vibration(self, axis: int) -> np.ndarray:
        ringing = np.fft.irfft(self._force * self.motor.housing[axis])[:, RING_SAMPLES:]
        mechanical = self._sum(self.motor.mechanical_tones, axis) * self.speed * (0.4 + 0.6 * self.speed)
        return ringing + mechanical + self._sum(self.motor.magnetic_tones, axis) * (self._current / 0.37)

    @cached_property
    def _force(self) -> np.ndarray:
        """The spectrum of what strikes the housing: the roughness of rolling, and the defects' impacts."""
        seconds = (self.starts[:, None] + np.arange(-RING_SAMPLES, BLOCK)) / mcc5.SAMPLE_RATE
        roughness = 0.008 * self.motor.random("roughness").lognormal(0, 0.15) * self.motor.speed**0.7
        force = np.interp(seconds, GRID, roughness).astype(np.float32) * self._noise("rolling", RING_SAMPLES)
        samples, strengths = self.motor.impacts
        for row, start in zip(force, self.starts - RING_SAMPLES, strict=True):
            within = slice(*np.searchsorted(samples, [start, start + len(row)]))
            np.add.at(row, samples[within] - start, 0.3 * strengths[within])
        return np.fft.rfft(force)

    def _sum(self, tones: dict[Tone, np.ndarray], axis: int) -> np.ndarray:
        total = np.zeros_like(self.shaft)
        for (shaft, supply), sizes in tones.items():
            angle = shaft * self.shaft + supply * self.supply + float(np.angle(sizes[axis]))
            total += float(abs(sizes[axis])) * np.cos(angle)
        return total

    def _noise(self, purpose: str, before: int) -> np.ndarray:
        """White Gaussian noise, from `before` samples ahead of each block.

        Sample i comes from the generator's draw i, by Box and Muller's method, so it can be jumped to.
        """
        bits = self.motor.random(purpose).bit_generator
        assert isinstance(bits, np.random.PCG64)
        steps = np.diff(self.starts, prepend=-RING_SAMPLES - BLOCK) - BLOCK - before
        draws = np.stack([bits.advance(int(step)).random_raw(before + BLOCK) for step in steps])
        halves = (draws.view(np.uint32).astype(np.float32) + 0.5) * 2.0**-32
        return np.sqrt(-2 * np.log(halves[:, ::2].copy())) * np.cos(2 * np.pi * halves[:, 1::2])


def _integral(rate: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum((rate[1:] + rate[:-1]) / 2 * np.diff(GRID))])


def _randomised(tones: dict[Tone, np.ndarray], random: np.random.Generator) -> dict[Tone, np.ndarray]:
    """The tones with a random amplitude for this run, and a random phase for each axis."""
    return {
        tone: sizes * random.lognormal(0, 0.15) * np.exp(2j * np.pi * random.random(3)) for tone, sizes in tones.items()
    }
