"""What `bench diagnose` reports when it has no labelled dataset."""

import tomllib
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from rigbench.contracts.document import Cell, Chart, Document, Section, Series, Table
from rigbench.dsp.bearing_orders import BALL, INNER, OUTER
from rigbench.dsp.fault_lines import ALARM

STATE_NAMES = {OUTER: "outer race", INNER: "inner race", BALL: "ball"}
NO_FAULT, CANNOT_TELL = "no bearing fault found", "cannot tell"
RATES_FILE = Path(__file__).with_name("rates.toml")
MAX_CHARTS = 20
NOT_HEALTHY = (
    "No bearing fault found does not mean a healthy machine. Only this bearing's races and balls are checked, and not "
    "gears, balance, alignment, lubrication or the motor. An early or smooth defect may show no line."
)
SEARCHED = (
    "The bearing's fault orders were not all given, so those of plausible bearings with 7 to 18 balls were searched. "
    "This finds fewer faults, and can confuse the inner with the outer race. Give --bearing if you can."
)


@dataclass(frozen=True)
class Line:
    """A line in the envelope spectrum. `order` counts turns of the shaft at its measured speed."""

    harmonic: int
    order: float
    hertz: float
    depth: float
    sound_depth: float
    """The depth of modulation that noise and a healthy machine would show there."""


@dataclass(frozen=True)
class Spectrum:
    band_hz: tuple[float, float]
    orders: list[float]
    depths: list[float]


@dataclass(frozen=True)
class BearingResult:
    """One recording. It has no `state` if it could not be read."""

    recording: str
    state: str | None = None
    """`outer race`, `inner race`, `ball`, `no bearing fault found` or `cannot tell`."""
    fault: str | None = None
    """As named in the fault vocabulary, such as `bearing/outer-race`."""
    evidence: dict[str, float] = field(default_factory=dict)
    """For each fault, the natural logarithm of its Bayes factor against a healthy bearing."""
    channel: str | None = None
    lines: list[Line] = field(default_factory=list)
    """The lines in `channel` that raised the alarm."""
    speed_rpm: float | None = None
    measured_rpm: float | None = None
    seconds: float | None = None
    """How much of the recording was analysed."""
    bearing: dict[str, float] = field(default_factory=dict)
    searched: list[str] = field(default_factory=list)
    """The fault orders that were not known."""
    remarks: list[str] = field(default_factory=list)
    error: str = ""
    spectrum: Spectrum | None = field(default=None, repr=False)

    @property
    def fault_orders(self) -> dict[str, float]:
        """Each fault's impacts per turn of the shaft, unless they were searched for."""
        if self.searched:
            return {}
        return {OUTER: self.bearing["bpfo"], INNER: self.bearing["bpfi"], BALL: 2 * self.bearing["bsf"]}


@dataclass(frozen=True)
class Rate:
    """Counts of recordings, as benchmarks/fault_orders.py measured them."""

    geometry: str
    length: str
    faulty: int
    alarms: int
    named: int
    healthy: int
    false_alarms: int
    gearbox: int
    gearbox_alarms: int


def measured_rates() -> list[Rate]:
    return [Rate(**rate) for rate in tomllib.loads(RATES_FILE.read_text("utf-8"))["rates"]]


def rates_table(rates: list[Rate]) -> Table:
    def share(count: int, total: int) -> str:
        return f"{count / total:.0%} ({count}/{total})"

    rows = [
        [
            f"{rate.geometry}, {rate.length}",
            share(rate.alarms, rate.faulty),
            share(rate.named, rate.faulty),
            share(rate.false_alarms, rate.healthy),
            share(rate.gearbox_alarms, rate.gearbox),
        ]
        for rate in rates
    ]
    columns = [
        "Geometry, length",
        "Faults found",
        "Named rightly",
        "False alarms, bearing rigs",
        "False alarms, gearbox",
    ]
    caption = (
        "On the laboratory rigs CWRU, HIT-SM and UESTC, and on the PHM 2009 gearbox with healthy bearings. Nothing is "
        "trained, but the method was designed with these rigs in view, so expect less on yours."
    )
    return Table("Measured hit and false-alarm rates", columns, rows, caption)


@dataclass(frozen=True)
class BearingDiagnosis:
    recordings: list[BearingResult]
    page: Path | None = None

    @property
    def expected(self) -> list[Rate]:
        """The measured rates for a stated geometry, a searched one, or both, as these recordings have."""
        kinds = {"searched" if result.searched else "stated" for result in self.recordings if result.state}
        return [rate for rate in measured_rates() if rate.geometry in kinds]

    @property
    def notes(self) -> list[str]:
        return [NOT_HEALTHY, SEARCHED] if any(result.searched for result in self.recordings) else [NOT_HEALTHY]

    @property
    def record(self) -> dict[str, Any]:
        """What `--json` prints."""
        recordings = [{k: v for k, v in asdict(result).items() if k != "spectrum"} for result in self.recordings]
        return {"recordings": recordings, "expected": list(map(asdict, self.expected)), "notes": self.notes}

    @cached_property
    def document(self) -> Document:
        drawn = sorted((result for result in self.recordings if result.spectrum), key=lambda result: not result.fault)
        evidence: list[str | Table | Chart] = []
        for result in drawn[:MAX_CHARTS]:
            evidence += [_chart(result), _lines_table(result)] if result.lines else [_chart(result)]
        if len(drawn) > MAX_CHARTS:
            evidence.append(f"The page draws {MAX_CHARTS} of {len(drawn)} recordings. --json lists the lines of all.")
        sections = [
            Section("Recordings", [*self._tables(), *self.notes]),
            Section("Envelope spectra", evidence),
            Section("What to expect", [rates_table(self.expected)]),
        ]
        return Document("Bearing diagnosis from fault orders", [section for section in sections if section.blocks])

    def _tables(self) -> list[Table]:
        rows: list[list[Cell]] = []
        for result in self.recordings:
            evidence = [f"{result.evidence[fault]:.1f}" if result.evidence else None for fault in STATE_NAMES]
            rows.append([result.recording, result.state or "not read", *evidence])
        columns = ["Recording", "Result", *(name.capitalize() for name in STATE_NAMES.values())]
        caption = f"The evidence for each fault. Above {ALARM:.0f}, the highest raises an alarm."
        remarks = [
            [result.recording, text] for result in self.recordings for text in (*result.remarks, result.error) if text
        ]
        tables = [Table("Recordings", columns, rows, caption), Table("Take care", ["Recording", "Why"], remarks)]
        return [table for table in tables if table.rows]


def _chart(result: BearingResult) -> Chart:
    spectrum = result.spectrum
    assert spectrum
    series = [Series("envelope spectrum", spectrum.orders, spectrum.depths)]
    if result.lines:
        stems = [(line.order, line.depth) for line in result.lines if line.order < spectrum.orders[-1]]
        series.append(_stems(f"lines of the {result.state}", stems))
    else:
        for fault, order in result.fault_orders.items():
            stems = [(harmonic * order, max(spectrum.depths)) for harmonic in (1, 2, 3)]
            series.append(_stems(f"expected: {STATE_NAMES[fault]}", stems))
    stated = ", ".join(f"{name.upper()} {order:.3f}" for name, order in result.bearing.items())
    caption = (
        f"{result.channel}, {spectrum.band_hz[0]:,.0f} to {spectrum.band_hz[1]:,.0f} Hz, {result.seconds:.3g} s, at a "
        f"measured {result.measured_rpm:.0f} rpm. Fault orders: {stated or 'searched'}."
    )
    title = f"{result.recording}: {result.state}"
    return Chart(title, "lines", series, "Order of the shaft", "Depth of modulation", caption=caption)


def _stems(name: str, points: list[tuple[float, float]]) -> Series:
    """Vertical lines. A missing value separates each from the next."""
    x = [order for order, _ in points for _ in range(3)]
    return Series(name, x, [y for _, depth in points for y in (0.0, depth, None)])


def _lines_table(result: BearingResult) -> Table:
    rows: list[list[Cell]] = [
        [str(line.harmonic), f"{line.order:.3f}", f"{line.hertz:.1f}", f"{line.depth:.2f}", f"{line.sound_depth:.2f}"]
        for line in result.lines
    ]
    columns = ["Harmonic", "Order", "Hz", "Depth", "If healthy"]
    caption = "The depth of a smeared line is that of its whole width."
    return Table(f"The lines that decided {result.recording}", columns, rows, caption)
