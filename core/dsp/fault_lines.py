"""The evidence for each bearing fault in one channel, from the lines in its envelope spectra.

Evidence is the natural logarithm of a Bayes factor against a healthy bearing. It is averaged over every band, slip and
geometry that is tried, so trying more of them does not cause more false alarms.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rigbench.contracts.catalogue import Channel
from rigbench.contracts.machine import Machine
from rigbench.dsp.bearing_orders import (
    BALL,
    BEARING_FAULTS,
    INNER,
    ORDER_NAMES,
    OUTER,
    Candidates,
    candidates,
    searched,
)
from rigbench.dsp.envelope import GAUSSIAN_FLOOR, PADDING, EnvelopeSpectra, envelope_spectra, lowest_sample_rate

ALARM = float(np.log(20))
"""The evidence that raises an alarm. If the model holds, fewer than 1 in 20 healthy bearings reach it."""
MIN_TURNS, MAX_TURNS = 2, 300
"""Under the first there is no spectrum. Past the second, slip and wandering speed keep lines from growing."""

HEALTHY_DEPTH = 0.025
"""The depth of modulation that a healthy bearing shows. Without it, any long record would raise an alarm."""
SEARCH_DEPTH = 0.04
"""Used instead where the geometry is searched, since a motor's or a belt's modulation may then fit some bearing."""
SHAFT_DEPTH, MAINS_DEPTH, MAINS_HZ = 0.05, 0.1, (100, 120)
"""The further depth that a healthy machine shows at the shaft's speed, and at twice the mains frequency."""
STRAY_SHARE = 0.02
"""The chance that a line from some other source lies at a given order. It limits what one line alone can prove."""
LINE_SCALES = 1 + 4 * 0.7 ** np.arange(6)
"""For each harmonic of a weak fault, its median height over what a healthy machine shows."""
SLIP, NARROW, BROAD = 0.01, 0.003, 0.015
"""As shares of a line's order: how far it is from the geometry's, and half its width if it is sharp or smeared."""
BROAD_SHARE = {OUTER: 0.2, INNER: 0.2, BALL: 0.5}
SIDEBAND_LEAKAGE = 0.05
"""Any strong line has sidebands with this share of its power, so only higher ones count."""
HEALTHY_BURSTS, BURST_WEIGHT = 3.5, 5.0
"""The value of `_bursts` that healthy gearboxes show, and the evidence for each factor of e above it."""
DEPTH_WEIGHT = 4.0
"""The evidence that a family of lines loses for each factor of e that it is weaker than the strongest family."""


@dataclass(frozen=True)
class Family:
    """The harmonics that best fit one fault."""

    evidence: float
    band: int
    order: float
    """Of the first harmonic, in orders of the true speed."""
    depths: np.ndarray
    """(harmonics,) the depth of modulation in `band`"""
    healthy_depths: np.ndarray
    """(harmonics,) what noise and a healthy machine would show there"""
    power: float
    """The sum of the first four squared depths, each in the band where it is highest."""


@dataclass(frozen=True)
class Findings:
    spectra: EnvelopeSpectra
    families: dict[str, Family]
    """For each of `BEARING_FAULTS`."""
    evidence: np.ndarray
    """(faults,) from the lines and the bursts together"""
    burst_evidence: float


def bearing_channels(channels: Sequence[Channel]) -> tuple[str, ...]:
    """The names of the vibration channels, or if none is known to be one, of those of unknown kind."""
    vibration = tuple(channel.name for channel in channels if channel.kind in ("vibration", "acceleration"))
    return vibration or tuple(channel.name for channel in channels if channel.kind == "other")


def find_faults(x: np.ndarray, sample_rate: float, speed_rpm: float, machine: Machine) -> Findings | None:
    """Analyse one channel. The result is None if it is constant, too short, or sampled too slowly."""
    turns = len(x) / sample_rate * speed_rpm / 60
    if turns < MIN_TURNS or sample_rate < lowest_sample_rate(speed_rpm) or x.min() == x.max():
        return None
    outer, inner, spin, cage = (candidates(machine, name) for name in ORDER_NAMES)
    strikes = replace(spin, orders=2 * spin.orders)  # A damaged ball strikes both races in each spin.
    highest = max(lines.orders.max() for lines in (outer, inner, strikes))
    spectra = envelope_spectra(x, sample_rate, speed_rpm, top_order=max(48, 3.5 * highest))
    is_search = "bpfo" in searched(machine) or "bpfi" in searched(machine)
    lines, shaft = _Lines(spectra, SEARCH_DEPTH if is_search else HEALTHY_DEPTH), spectra.speed_ratio

    # A defect that turns through the load zone strikes harder once per turn: of the shaft, or of the cage.
    # Where the load has two zones, as in an oval housing, the shaft's sidebands are two orders away.
    cage_speed = shaft * float(cage.weights @ cage.orders)
    cage_evidence = np.minimum(lines.cage_evidence(cage), 1.0 if is_search else 4.0)
    families = {
        OUTER: lines.family(outer, SLIP, BROAD_SHARE[OUTER]),
        INNER: lines.family(inner, SLIP, BROAD_SHARE[INNER], (shaft, 2 * shaft), sideband_limit=1.0),
        BALL: lines.family(strikes, 1.5 * SLIP, BROAD_SHARE[BALL], (cage_speed,), 0.5, cage_evidence),
    }
    evidence = np.array([families[fault].evidence for fault in BEARING_FAULTS])

    # A strong fault has sidebands everywhere, and some fit another fault. Its own lines are the deepest.
    power = np.array([families[fault].power for fault in BEARING_FAULTS]) + HEALTHY_DEPTH**2
    evidence -= DEPTH_WEIGHT * np.log(np.maximum(power[evidence > ALARM].max(initial=0) / power, 1))

    # A ball's defect often misses the races, and then shows bursts and no line. Bursts can raise an alarm, but a
    # family of lines names the fault.
    ball = BEARING_FAULTS.index(BALL)
    evidence[ball] = _or_absent(evidence[ball])
    bursts = float(np.minimum(BURST_WEIGHT * np.log(max(_bursts(spectra) / HEALTHY_BURSTS, 1)), ALARM + 2))
    return Findings(spectra, families, evidence + bursts, bursts)


def pooled_evidence(evidence: np.ndarray) -> np.ndarray:
    """(faults,) from several channels' evidence, (channels, faults). A fault need show in only one of them."""
    return np.asarray(np.logaddexp.reduce(evidence, axis=0) - np.log(len(evidence)))


class _Lines:
    """The height of a line at any order, and the height that a healthy machine would show there."""

    def __init__(self, spectra: EnvelopeSpectra, healthy_depth: float) -> None:
        self.spectra, self.healthy_depth = spectra, healthy_depth
        self.last = spectra.power.shape[1] - 1
        self.running_excess = np.cumsum(spectra.power - spectra.floor, axis=1)
        harmonics = np.arange(self.last / spectra.points_per_order / spectra.speed_ratio + 2)
        self.shaft_lines = self._power_and_noise(harmonics * spectra.speed_ratio, NARROW)[0]

    def family(
        self,
        lines: Candidates,
        slip: float,
        broad_share: float,
        sidebands: tuple[float, ...] = (),
        sideband_limit: float = 0.0,
        band_evidence: np.ndarray | float = 0.0,
    ) -> Family:
        """`band_evidence` is (bands, 1): evidence for this fault from other lines."""
        orders, prior = self._search_grid(lines, slip)
        narrow, broad = (self._harmonic_evidence(orders, width, sidebands, sideband_limit) for width in (NARROW, BROAD))
        narrow, broad = narrow + np.log(1 - broad_share), broad + np.log(broad_share)
        joint = np.logaddexp(narrow, broad) + prior + band_evidence
        band, best = np.unravel_index(joint.argmax(), joint.shape)
        harmonics = orders[best] * np.arange(1, len(LINE_SCALES) + 1)
        harmonics = harmonics[harmonics * self.spectra.points_per_order < self.last]
        power, healthy = self._heights(harmonics, NARROW if narrow[band, best] > broad[band, best] else BROAD)
        return Family(
            evidence=float(joint.max() + np.log(np.exp(joint - joint.max()).sum() / len(joint))),
            band=int(band),
            order=float(orders[best] / self.spectra.speed_ratio),
            depths=np.sqrt(power[band]),
            healthy_depths=np.sqrt(healthy[band]),
            power=float(power[:, :4].max(0).sum()),
        )

    def cage_evidence(self, cage: Candidates) -> np.ndarray:
        """(bands, 1) from the lines at the cage's own speed."""
        orders, prior = self._search_grid(cage, 1.5 * SLIP)
        joint = self._harmonic_evidence(orders, NARROW, harmonics=3) + prior
        return _or_absent(np.logaddexp.reduce(joint, axis=1, keepdims=True))

    def _search_grid(self, lines: Candidates, slip: float) -> tuple[np.ndarray, np.ndarray]:
        """The orders to try, and the logarithm of each one's probability."""
        centres = np.log(lines.orders)[:, None]
        grid = np.arange(centres.min() - 0.09, centres.max() + 0.09, NARROW)
        offsets = (grid - centres).astype(np.float32)

        def normal(mean: float, spread: float) -> np.ndarray:
            return np.asarray(lines.weights @ np.exp(-0.5 * np.minimum(((offsets - mean) / spread) ** 2, 100)) / spread)

        # The second term is for a speed that was measured wrongly.
        prior = 0.9 * normal(float(np.log(self.spectra.speed_ratio)), slip) + 0.1 * normal(0, 0.025)
        return np.exp(grid), np.log(prior / prior.sum())

    def _harmonic_evidence(
        self,
        orders: np.ndarray,
        width: float,
        sidebands: tuple[float, ...] = (),
        sideband_limit: float = 0.0,
        harmonics: int = len(LINE_SCALES),
    ) -> np.ndarray:
        """(bands, orders) for a family with its first harmonic at each of `orders`."""
        total = np.zeros((len(self.spectra.power), len(orders)))
        for harmonic, scale in enumerate(LINE_SCALES[:harmonics].tolist(), 1):
            centre = harmonic * orders
            power, healthy = self._heights(centre, width)
            total += _line_evidence(power / healthy, scale) * (centre * self.spectra.points_per_order < self.last)
            if harmonic > 2 or not sidebands:
                continue
            for side in (-1, 1):
                heights = []
                for rank, spacing in enumerate(sidebands, 1):
                    side_power, side_healthy = self._heights(centre + side * spacing, width)
                    heights.append(side_power / (side_healthy + SIDEBAND_LEAKAGE * power) / rank**0.5)
                # Sidebands tell the faults apart. They are limited, so that they cannot replace the line itself.
                total += np.clip(_line_evidence(np.max(heights, axis=0), 3.0), -0.6, sideband_limit)
        return total

    def _power_and_noise(self, orders: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
        """Each (bands, orders): the power of a line whose half width is the share `width`, and the noise in that."""
        centre = np.clip(np.rint(orders * self.spectra.points_per_order).astype(int), 0, self.last)
        reach = np.rint(width * centre).astype(int)
        high, low = np.minimum(centre + reach, self.last), np.maximum(centre - reach - 1, 0)
        excess = self.running_excess.take(high, 1) - self.running_excess.take(low, 1)
        points = (2 * reach + 1).astype(np.float32)
        per_bin, floor = np.minimum(points, PADDING), self.spectra.floor.take(centre, 1)
        return np.maximum(excess / per_bin + floor, 0), floor * np.sqrt(points / per_bin)

    def _heights(self, orders: np.ndarray, width: float) -> tuple[np.ndarray, np.ndarray]:
        """Each (bands, orders): a line's power, and the power that noise and a healthy machine would give it."""
        spectra = self.spectra
        power, noise = self._power_and_noise(orders, width)
        resolution = (width + 0.001) * np.abs(orders) + 0.5 / spectra.turns

        def nearest(spacing: float) -> tuple[np.ndarray, np.ndarray]:
            """The nearest harmonic of `spacing`, and from 0 to 1 how much it overlaps the line."""
            harmonic = np.maximum(np.rint(orders / spacing), 1)
            return harmonic, np.exp(-np.square(((orders - harmonic * spacing) / resolution) ** 2))

        # An impact once per turn has harmonics of about equal height, so the two beside it predict each one.
        # They count half, because they may be the sidebands of an inner-race fault.
        harmonic, overlap = nearest(spectra.speed_ratio)
        index = np.minimum(harmonic.astype(int), self.shaft_lines.shape[1] - 2)
        neighbours = np.sqrt(self.shaft_lines.take(index - 1, 1) * self.shaft_lines.take(index + 1, 1))
        healthy = self.healthy_depth**2 + overlap * SHAFT_DEPTH**2 / harmonic
        for hertz in MAINS_HZ:
            mains_harmonic, mains_overlap = nearest(hertz / spectra.shaft_hz)
            healthy += mains_overlap * MAINS_DEPTH**2 / mains_harmonic
        return power, noise + healthy.astype(np.float32) + overlap.astype(np.float32) * neighbours / 2


def _line_evidence(height: np.ndarray, scale: float) -> np.ndarray:
    """The log likelihood ratio of a line's height, given as a multiple of what a healthy machine shows.

    Noise is exponential, and its tail is widened here because its floor is estimated. A stray line has a wider tail
    still, and a fault's line the widest, since a fault can have any strength. All three are Lomax distributions.
    """
    noise, stray = (1 + height / 10) ** -11, (1 + height / 12) ** -4 / 4
    fault = (1 + height / scale) ** -2 / scale
    return np.asarray(np.log(fault / ((1 - STRAY_SHARE) * noise + STRAY_SHARE * stray)))


def _or_absent(evidence: np.ndarray) -> np.ndarray:
    """The evidence from a sign that the fault shows only half of the time."""
    return np.asarray(np.logaddexp(evidence, 0) - np.log(2))


def _bursts(spectra: EnvelopeSpectra) -> float:
    """How far the envelope's floor under one order is above that from 6 to 12, less one standard error.

    Impacts that come and go over several turns raise it. Single knocks and steady rattle leave it flat. A change of
    load raises it too, but with no impacts, so the floor from 1 to 6 must also be above that of Gaussian noise.
    """

    def floor(low: int, high: int) -> np.ndarray:
        start, stop = int(low * spectra.points_per_order) + 1, int(high * spectra.points_per_order)
        return np.asarray(np.median(spectra.power[:, start:stop], axis=1) / np.log(2))

    gaussian = GAUSSIAN_FLOOR / (spectra.band_orders * spectra.turns)
    ratios = np.minimum(floor(0, 1) / np.maximum(floor(6, 12), gaussian), 3 * floor(1, 6) / gaussian)
    wide_enough = spectra.band_orders > 24  # In a narrower band, noise alone falls off towards order 12.
    return float(ratios[wide_enough].max(initial=0) * np.exp(-1 / np.log(2) / np.sqrt(spectra.turns)))
