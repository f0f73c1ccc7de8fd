"""The figures for bearing faults in docs/validation.md.

    python benchmarks/fault_orders.py rates [--write]   # --write stores the rates that `bench diagnose` shows
    python benchmarks/fault_orders.py scores | failures | simulated | time

All but the last two need `bench fetch` of cwru, hit-sm and uestc, and `rates` also of phm2009.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from rigbench.commands.diagnose.bearing.result import Rate, rates_table
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.machine import Machine, bearing
from rigbench.dsp.bearing_orders import BALL, BEARING_FAULTS, INNER, OUTER
from rigbench.dsp.fault_lines import ALARM, MAX_TURNS, Findings, find_faults
from rigbench.registry.registry import Registry

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from bearing_signals import DISTURBANCES, vibration

RIGS = {
    "CWRU drive end": "cwru:end=drive,sample_rate=12000",
    "CWRU fan end": "cwru:end=fan,sample_rate=12000",
    "HIT self-built": "hit-sm:rig=self-built,label=type",
    "HIT SpectraQuest": "hit-sm:rig=spectraquest,label=type",
    "UESTC": "uestc",
}
GEARBOXES = ("phm2009:gears=spur", "phm2009:gears=helical")
LENGTHS = {"whole run": None, "2 s": 2.0, "1 s": 1.0}
HEALTHY = "healthy"
RATES_FILE = Path(__file__).parents[1] / "core/commands/diagnose/bearing/rates.toml"
GEOMETRIES = [
    (7, 0.256, 0),
    (8, 0.189, 0),
    (8, 0.237, 0),
    (9, 0.203, 0),
    (10, 0.18, 0),
    (12, 0.17, 15),
    (13, 0.19, 0),
    (16, 0.118, 15),
]
"""Balls, their diameter over the pitch diameter, and the contact angle."""


@dataclass(frozen=True)
class Recording:
    name: str
    specimen: str
    state: str
    x: np.ndarray
    rate: float
    rpm: float
    machine: Machine

    def findings(self, seconds: float | None = None) -> Findings:
        """Of its middle."""
        length = round((seconds or MAX_TURNS * 60 / self.rpm) * self.rate)
        start = max(len(self.x) - length, 0) // 2
        findings = find_faults(self.x[start : start + length], self.rate, self.rpm, self.machine)
        assert findings
        return findings


def decide(findings: Findings, faults: tuple[str, ...] = BEARING_FAULTS) -> str:
    evidence = {fault: value for fault, value in zip(BEARING_FAULTS, findings.evidence, strict=True) if fault in faults}
    return max(evidence, key=evidence.__getitem__) if max(evidence.values()) > ALARM else HEALTHY


def recordings(spec: str, sound_only: bool = False) -> Iterator[Recording]:
    """Each run's first default channel, with the files of one run joined."""
    dataset = Registry().build(Dataset, spec)
    catalogue = dataset.catalogue()
    for name, run in {run.id: run for run in catalogue.runs}.items():
        faults = [fault for fault in catalogue.faults[run.label] if fault.startswith("bearing/")]
        if faults and sound_only:
            continue
        signals = [dataset.load(piece) for piece in catalogue.runs if piece.id == name]
        x = np.concatenate([signal.values[signal.channels.index(catalogue.inputs[0])] for signal in signals])
        state, specimen = faults[0] if faults else HEALTHY, str(run.columns["specimen"])
        yield Recording(name, specimen, state, x, run.sample_rate, run.speed_rpm or 0, run.machine)


def print_table(columns: list[str], rows: list[list[str]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(row)} |")


def rates(write: bool) -> None:
    # The two ends of CWRU share their healthy run.
    rigs = list({each.name: each for spec in RIGS.values() for each in recordings(spec)}.values())
    gearbox = [each for spec in GEARBOXES for each in recordings(spec, sound_only=True)]
    measured = []
    for geometry, (length, seconds) in product(("stated", "searched"), LENGTHS.items()):
        outcomes = []
        for group in (rigs, gearbox):
            hidden = [replace(each, machine=Machine()) for each in group]
            chosen = hidden if geometry == "searched" else [each for each in group if each.machine.facts]
            outcomes.append([(each.state, decide(each.findings(seconds))) for each in chosen])
        faulty = [(state, answer) for state, answer in outcomes[0] if state != HEALTHY]
        healthy, gears = ([answer != HEALTHY for state, answer in group if state == HEALTHY] for group in outcomes)
        alarms, named = sum(answer != HEALTHY for _, answer in faulty), sum(state == answer for state, answer in faulty)
        counts = (len(faulty), alarms, named, len(healthy), sum(healthy), len(gears), sum(gears))
        measured.append(Rate(geometry, length, *counts))
    table = rates_table(measured)
    print_table(list(table.columns), [list(map(str, row)) for row in table.rows])
    if write:
        rows = ("  { " + ", ".join(f"{k} = {v!r}" for k, v in asdict(rate).items()) + " },\n" for rate in measured)
        RATES_FILE.write_text(f"# From: python benchmarks/fault_orders.py rates --write\nrates = [\n{''.join(rows)}]\n")


def scores() -> None:
    """Macro-F1 among each dataset's own classes, without and with its ball faults."""
    rigs = [list(recordings(spec)) for spec in RIGS.values()]
    rows = []
    for length, seconds in LENGTHS.items():
        analysed = [[(each.state, each.findings(seconds)) for each in rig] for rig in rigs]
        for classes, left_out in (("Without ball faults", BALL), ("With ball faults", None)):
            values = []
            for rig in analysed:
                truth = [state for state, _ in rig if state != left_out]
                answers = [decide(findings, tuple(truth)) for state, findings in rig if state != left_out]
                values.append(f1_score(truth, answers, average="macro"))
            rows.append([f"{classes}, {length}", *(f"{value:.2f}" for value in (*values, np.mean(values)))])
    print_table(["Macro-F1", *RIGS, "Mean"], sorted(rows, key=lambda row: row[0].startswith("With ")))


def failures() -> None:
    """Each specimen's wrong answers, and the depth of the true fault's lines in them."""
    rows = []
    for rig, spec in RIGS.items():
        wrong: dict[str, list[tuple[str, str, float]]] = {}
        for each in recordings(spec):
            if (answer := decide(findings := each.findings())) != each.state:
                family = findings.families[answer if each.state == HEALTHY else each.state]
                wrong.setdefault(each.specimen, []).append((each.name, answer, float(family.depths.max())))
        for specimen, runs in wrong.items():
            names, answers, depths = zip(*runs, strict=True)
            called = ", ".join(f"{answer.removeprefix('bearing/')} ({n})" for answer, n in Counter(answers).items())
            rows.append([rig, specimen, ", ".join(names).replace(".mat", ""), called, f"{max(depths):.2f}"])
    print_table(["Rig", "Bearing", "Runs", "Called", "Deepest line"], rows)


def simulated(runs: int = 120) -> None:
    rows = []
    for level_db in (None, -10, -5, 0):
        right = Counter[bool]()
        for seed in range(runs):
            rng = np.random.default_rng([seed, 1])
            balls, ratio, angle = GEOMETRIES[rng.integers(len(GEOMETRIES))]
            machine, rpm, rate = (
                bearing(balls, ratio, 1, angle),
                rng.uniform(600, 3000),
                rng.choice([12e3, 25.6e3, 50e3]),
            )
            name, state = [("outer", OUTER), ("inner", INNER), ("ball", BALL)][seed % 3]
            x = vibration(
                None if level_db is None else name,
                machine,
                rpm=rpm * rng.uniform(0.96, 1.02),
                seconds=rng.uniform(1, 3),
                rate=rate,
                level_db=level_db or 0,
                slip=rng.uniform(-0.005, 0.015),
                others=[other for other in DISTURBANCES if rng.random() < 0.35],
                seed=seed,
            )
            for stated in (True, False):
                answer = decide(Recording("", "", "", x, rate, rpm, machine if stated else Machine()).findings())
                right[stated] += answer == (HEALTHY if level_db is None else state)
        title = "Sound" if level_db is None else f"Fault at {level_db} dB"
        rows.append([title, *(f"{right[stated] / runs:.0%}" for stated in (True, False))])
    print_table(["Simulated bearing", "Right, geometry stated", "Right, geometry searched"], rows)


def cpu_time() -> None:
    """The median of nine calls on 10 s of one channel at 50 kHz."""
    for rpm, machine in product((600, 1800, 3000), (bearing(9, 7.94, 39.04), Machine())):
        recording = Recording("", "", "", vibration("inner", rpm=rpm, seconds=10, rate=50_000), 50_000, rpm, machine)
        times = []
        for _ in range(9):
            started = time.process_time()
            recording.findings()
            times.append(time.process_time() - started)
        print(f"{rpm} rpm, geometry {'stated' if machine.facts else 'searched'}: {np.median(times):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["rates", "scores", "failures", "simulated", "time"])
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    figures = {"scores": scores, "failures": failures, "simulated": simulated, "time": cpu_time}
    rates(arguments.write) if arguments.figure == "rates" else figures[arguments.figure]()
