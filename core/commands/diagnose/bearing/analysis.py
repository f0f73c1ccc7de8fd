"""From recordings to a result for each, with what the user should know before trusting it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from rigbench.commands.diagnose.bearing.recordings import Recordings
from rigbench.commands.diagnose.bearing.result import (
    CANNOT_TELL,
    NO_FAULT,
    STATE_NAMES,
    BearingDiagnosis,
    BearingResult,
    Line,
    Spectrum,
)
from rigbench.commands.fit.recordings import find_recordings
from rigbench.commands.inspect.channel_defects import MIN_LEVELS, defects
from rigbench.commands.inspect.curves import highest_bins
from rigbench.contracts.catalogue import Channel, Run
from rigbench.contracts.dataset import Signal
from rigbench.contracts.errors import InputError
from rigbench.contracts.machine import Machine
from rigbench.data.machines import stated_facts
from rigbench.dsp.bearing_orders import BALL, BEARING_FAULTS, completed, searched
from rigbench.dsp.envelope import lowest_sample_rate
from rigbench.dsp.fault_lines import ALARM, MAX_TURNS, Family, Findings, find_faults, pooled_evidence
from rigbench.threads import in_threads
from rigbench.tracebacks import without_paths

ENOUGH_TURNS = 9
"""With fewer, a line cannot be told from noise. The shortest recordings that the rates were measured on have ten."""
GOOD_TURNS = 60
"""Enough to tell a fault line from a shaft harmonic, where they are as close as in common bearings."""
MAX_OFFSET = 0.03
"""A speed or an order that differs from the stated one by more than this share gets a remark."""
LINE_HEIGHT = 1.5
"""A harmonic is listed if it is this many times as deep as a healthy machine would show."""
CHART_POINTS = 1200


def diagnose_bearings(
    sources: Sequence[Recordings],
    machine: Machine,
    speed_rpm: float | None,
    sample_rate: float | None,
    channels: tuple[str, ...] | None,
    jobs: int | None,
) -> BearingDiagnosis:
    """`machine`, `speed_rpm` and `sample_rate` are for recordings whose manifest states none."""
    if not sources:
        raise InputError("There are no recordings. Give their files or their folder.")
    runs = [
        (source, run) for source in sources for run in find_recordings(source, [source.path], speed_rpm, sample_rate)
    ]
    if not any(run.speed_rpm for _, run in runs):
        raise InputError(
            "To check a bearing with no labelled dataset, give the shaft's speed with --speed-rpm. "
            "To use a labelled dataset, name it before the new recordings."
        )
    uses = Counter(run.id for _, run in runs)

    def result(item: tuple[Recordings, Run]) -> BearingResult:
        source, run = item
        path = source.path if source.path.name == run.id else source.path / run.id
        name = run.id if uses[run.id] == 1 else path.as_posix()
        try:
            if not run.speed_rpm:
                raise InputError("It has no speed. Give it with --speed-rpm, or in the speed_rpm column of runs.csv.")
            own = Machine(**facts) if (facts := stated_facts(run)) else machine
            return analyse(name, *source.read_one(run, channels), abs(run.speed_rpm), own)
        except InputError as error:
            return BearingResult(name, error=without_paths(str(error)))

    results = list(in_threads(result, runs, jobs))
    if all(result.error for result in results):
        raise InputError(f"{results[0].recording}: {results[0].error}")
    return BearingDiagnosis(results)


def analyse(
    name: str, signal: Signal, channels: Sequence[Channel], speed_rpm: float, machine: Machine
) -> BearingResult:
    """The result for one recording, from up to `MAX_TURNS` in its middle."""
    rate, samples = signal.sample_rate, signal.values.shape[1]
    start = max(samples - round(MAX_TURNS * 60 / speed_rpm * rate), 0) // 2
    seconds = (samples - 2 * start) / rate
    turns = seconds * speed_rpm / 60
    remarks = list(_bearing_remarks(machine))
    findings: dict[str, Findings] = {}
    inputs: dict[str, np.ndarray] = {}
    for channel in channels:
        part = np.asarray(signal.values[signal.channels.index(channel.name), start : samples - start], np.float64)
        problems: dict[str, str] = dict(defects(part, channel.kind, rate))
        if not problems and (levels := len(np.unique(part))) < MIN_LEVELS:
            problems["coarse"] = f"it takes only {levels} values, as an unplugged sensor does"
        usable = set(problems) <= {"clipped"}
        for kind, detail in problems.items():
            effect = "Clipping can hide or imitate impacts" if usable else "It was not used"
            remarks.append(f"{channel.name} is {kind}: {detail}. {effect}. Check the sensor, its cable and its range.")
        if usable and (channel_findings := find_faults(part, rate, speed_rpm, machine)):
            findings[channel.name], inputs[channel.name] = channel_findings, part

    longer = f"Record {ceil(GOOD_TURNS * 60 / speed_rpm)} s or more."
    if rate < (lowest := lowest_sample_rate(speed_rpm)):
        remarks.append(
            f"At {rate:g} Hz it is sampled too slowly. It needs {lowest:g} Hz, and 10 kHz or more is better."
        )
    elif turns < ENOUGH_TURNS:
        remarks.append(f"It is too short, or the shaft is too slow: it holds only {turns:.2g} turns. {longer}")
    result = BearingResult(
        name,
        CANNOT_TELL,
        speed_rpm=speed_rpm,
        seconds=seconds,
        bearing=completed(machine).facts,
        searched=searched(machine),
        remarks=remarks,
    )
    if not findings or turns < ENOUGH_TURNS:
        return result

    evidence = pooled_evidence(np.array([each.evidence for each in findings.values()]))
    best = int(evidence.argmax())
    fault, alarm = BEARING_FAULTS[best], bool(evidence[best] > ALARM)
    used = max(findings, key=lambda channel: findings[channel].evidence[best])
    deciding, family = findings[used], findings[used].families[fault]
    lines = _lines(family, speed_rpm * deciding.spectra.speed_ratio) if alarm and family.evidence > 0 else []
    from_bursts = alarm and family.evidence < deciding.burst_evidence
    if from_bursts:
        remarks.append(
            "The alarm rests mainly on irregular bursts of impacts. A damaged ball causes those, but so can dirt, "
            "poor lubrication, a loose part or rattling gears."
        )
    if not alarm and turns < GOOD_TURNS / 2:
        remarks.append(f"With only {turns:.0f} turns of the shaft, a weak fault can be missed. {longer}")
    if (from_bursts or not alarm) and not result.searched:
        remarks += _other_bearing_remarks(inputs, rate, speed_rpm)
    if lines and not result.searched and abs(offset := family.order / result.fault_orders[fault] - 1) > MAX_OFFSET:
        remarks.append(f"Its lines are {offset:+.0%} from this bearing's order. Check the geometry and the speed.")
    if abs((ratio := deciding.spectra.speed_ratio) - 1) > MAX_OFFSET:
        remarks.append(f"The shaft seems to turn at {speed_rpm * ratio:.0f} rpm, not {speed_rpm:g}. Check the speed.")
    return replace(
        result,
        state=STATE_NAMES[fault] if alarm else NO_FAULT,
        fault=fault if alarm else None,
        evidence=dict(zip(BEARING_FAULTS, evidence.tolist(), strict=True)),
        channel=used,
        measured_rpm=speed_rpm * ratio,
        lines=lines,
        spectrum=_spectrum(deciding, family, result.bearing),
    )


def _bearing_remarks(machine: Machine) -> Iterator[str]:
    if machine.bsf and (spin := completed(machine).bsf) != machine.bsf:
        yield f"bsf={machine.bsf:g} is too high for a ball's spin, so it was read as twice the spin of {spin:g}."


def _other_bearing_remarks(inputs: dict[str, np.ndarray], rate: float, speed_rpm: float) -> Iterator[str]:
    """A wrong geometry or speed would otherwise hide a plain fault."""
    for channel, x in inputs.items():
        findings = find_faults(x, rate, speed_rpm, Machine())
        races = [family for fault, family in findings.families.items() if fault != BALL] if findings else []
        if races and (best := max(races, key=lambda family: family.evidence)).evidence > ALARM:
            yield (
                f"{channel} has impacts at order {best.order:.3f}, which fits no fault of this bearing. "
                "Check the geometry and the speed, and the machine's other bearings."
            )
            return


def _lines(family: Family, measured_rpm: float) -> list[Line]:
    return [
        Line(harmonic, harmonic * family.order, harmonic * family.order * measured_rpm / 60, depth, sound)
        for harmonic, (depth, sound) in enumerate(
            zip(family.depths.tolist(), family.healthy_depths.tolist(), strict=True), 1
        )
        if depth > LINE_HEIGHT * sound
    ]


def _spectrum(findings: Findings, family: Family, bearing: dict[str, float]) -> Spectrum:
    """In the family's band, up to its fourth harmonic or the inner race's third. Each point is the highest near it."""
    spectra = findings.spectra
    per_order = spectra.points_per_order * spectra.speed_ratio
    top = max(4.2 * family.order, 3.2 * bearing.get("bpfi", 0))
    power = spectra.power[family.band, : int(top * per_order)]
    peaks = highest_bins(power, CHART_POINTS)
    low, high = spectra.bands_hz[family.band].tolist()
    depths = np.sqrt(power[peaks], dtype=np.float64)
    return Spectrum((low, high), (peaks / per_order).round(3).tolist(), depths.round(4).tolist())
