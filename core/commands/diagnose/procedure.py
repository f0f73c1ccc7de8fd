"""Choose a method on the labelled runs, fit it on all of them, and give it the new recordings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import cast

import numpy as np

from rigbench.commands.diagnose.calibration import Calibration
from rigbench.commands.diagnose.diagnoser import Diagnoser
from rigbench.commands.diagnose.expectation import Expectation, accuracy_per_run, at_most, expectation, selection_bias
from rigbench.commands.diagnose.relatives import without_relatives
from rigbench.commands.diagnose.result import Diagnosis, RecordingDiagnosis
from rigbench.commands.fit.novelty import at_new_speed
from rigbench.commands.fit.recordings import LacksChannels, check_signal, load_recording
from rigbench.commands.overview import with_fewer_tasks
from rigbench.contracts.catalogue import Catalogue, Run, abbreviate
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.job import Job
from rigbench.contracts.method import Method
from rigbench.contracts.protocol import Protocol
from rigbench.contracts.row import Row
from rigbench.data.harmonise import harmonise, same_rate
from rigbench.defaults import NEW_COMBINATION_PROTOCOL, NEW_SPEED_PROTOCOL, STRICT_PROTOCOLS
from rigbench.registry.spec import format_spec, parse
from rigbench.runner.runner import Runner
from rigbench.scoring.control import control, leak
from rigbench.scoring.intervals import estimate
from rigbench.scoring.metrics import headline
from rigbench.scoring.specimens import specimen_warning
from rigbench.threads import in_threads
from rigbench.tracebacks import without_paths

PROTOCOLS = {**STRICT_PROTOCOLS, "combination": NEW_COMBINATION_PROTOCOL}
SITUATIONS = {
    "machine": "of a machine that no labelled run has",
    "specimen": "of a specimen that no labelled run has",
    "run": "like the labelled ones",
    "combination": "of a combination of faults that no labelled run has",
}
NEW_SPEED = "at a speed that no labelled run has"


@dataclass
class HeldOutScores:
    """What the held-out labelled runs show of the chosen method. It is empty if they show nothing."""

    expected: list[Expectation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    calibration: Calibration | None = None
    new_speed_calibration: Calibration | None = None


class Procedure:
    def __init__(self, runner: Runner, dataset: Dataset, job: Job) -> None:
        """`job` has the channels, windowing and budget of every fit."""
        self.runner, self.dataset, self.job = runner, dataset, job
        self.measured = runner.catalogue(dataset)

    def diagnose(self, new: Sequence[Run], methods: Sequence[Method]) -> Diagnosis:
        labelled = without_relatives(self.dataset, self.measured, new, self.runner.execution.jobs)
        catalogue = self._harmonised(labelled)
        checked = list(in_threads(lambda run: self._checked(catalogue, run), new, self.runner.execution.jobs))
        if all(isinstance(item, RecordingDiagnosis) and item.error for item in checked):
            raise InputError(f"{new[0].id}: {cast(RecordingDiagnosis, checked[0]).error}")
        usable = [item for item in checked if isinstance(item, Run)]
        labelled = _with_usable_speeds(labelled, usable)
        self.runner.restrict(self.dataset, labelled)
        catalogue = self._harmonised(labelled)

        scored, units, notes = self._compare(catalogue, methods, _units_to_hold_out(catalogue, usable))
        method = scored[0][0] if scored else methods[0]
        cause = leak(scored[0][1]) if scored else ""
        held_out = self._held_out(catalogue, scored, units, usable) if scored and not cause else HeldOutScores()

        job, new_combinations = replace(self.job, method=method), units == ["combination"]
        diagnoser = Diagnoser(self.runner, self.dataset, self.measured, job, new_combinations)

        def diagnosed(run: Run) -> RecordingDiagnosis:
            at_speed = held_out.new_speed_calibration if at_new_speed(run, catalogue.runs) else None
            return diagnoser.diagnose(run, at_speed or held_out.calibration)

        recordings = [diagnosed(item) if isinstance(item, Run) else item for item in checked]
        return Diagnosis(
            dataset=self.measured.name,
            method=format_spec(method.spec()),
            runs=len(catalogue.runs),
            leak=cause or None,
            candidates={row.header.variant: _score(row) for _, row in scored},
            metric=headline(scored[0][1]) if scored else "macro_f1",
            expected=held_out.expected,
            calibrated=held_out.calibration is not None,
            recordings=recordings,
            notes=tuple(dict.fromkeys([*catalogue.notes, *notes, *held_out.notes, *_input_notes(catalogue, usable)])),
            simulated=self.measured.simulated,
            spectra=diagnoser.spectra,
        )

    def _harmonised(self, catalogue: Catalogue) -> Catalogue:
        try:
            return harmonise(catalogue, Protocol(), self.job.channels, self.job.window, self.job.windows)
        except Skip as reason:
            raise InputError(str(reason)) from None

    def _checked(self, catalogue: Catalogue, run: Run) -> Run | RecordingDiagnosis:
        """The run with its sample rate and the channels that it lacks, or why it gets no state."""
        try:
            signal = load_recording(self.dataset, run, catalogue.runs[0].sample_rate)
            check_signal(signal, catalogue)
        except LacksChannels as error:
            return RecordingDiagnosis(run.id, unfamiliar=True, remark=str(error))
        except InputError as error:
            return RecordingDiagnosis(run.id, error=without_paths(str(error)))
        lacks = tuple(channel.name for channel in catalogue.channels if channel.name not in signal.channels)
        return replace(run, sample_rate=signal.sample_rate, lacks=lacks)

    def _job(self, catalogue: Catalogue, protocol: str) -> Job:
        spec = parse(protocol) | ({"classes": "all"} if catalogue.folds else {})
        # One division into combinations per seed is enough to choose by, and a fit on so many states is slow.
        episodes = 1 if protocol == NEW_COMBINATION_PROTOCOL else None
        return replace(self.job, protocol=self.runner.registry.build(Protocol, spec), episodes=episodes)

    def _rows(self, job: Job, methods: Sequence[Method]) -> Iterator[Row]:
        for row, *_ in self.runner.execute([replace(job, method=method) for method in methods]):
            # Speeds that are hidden from the methods still show in the signal, so the control is given them.
            runs = tuple(replace(run, columns=self.measured.run(run.id).columns) for run in row.catalogue.runs)
            # A new recording is decided as a whole, so held-out runs are too.
            header = replace(row.header, promise=replace(row.header.promise, bag="run"))
            yield replace(row, header=header, catalogue=replace(row.catalogue, runs=runs))

    def _compare(
        self, catalogue: Catalogue, methods: Sequence[Method], units: list[str]
    ) -> tuple[list[tuple[Method, Row]], list[str], list[str]]:
        """Score the methods with the largest of `units` held out that can be, or else combinations of faults.

        Returns each method with its row, the best first; that unit and the smaller ones; and notes.
        """
        attempts = [units[index:] for index in range(len(units))]
        if catalogue.components:
            attempts.append(["combination"])
        reasons: list[str] = []
        for unit, *smaller in attempts:
            rows = list(self._rows(self._job(catalogue, PROTOCOLS[unit]), methods))
            scored = [(method, row) for method, row in zip(methods, rows, strict=True) if row.header.status == "ok"]
            if scored:
                scored.sort(key=lambda pair: (bool(leak(pair[1])), -_score(pair[1]), pair[1].header.variant))
                return scored, [unit, *smaller], list(_comparison_notes(catalogue, [row for _, row in scored], unit))
            if not smaller:
                reasons += [row.header.reason for row in rows]
        cause = " ".join(dict.fromkeys(reasons))
        if len(methods) > 1:
            raise InputError(f"No method could be scored on the labelled runs, so name one with -m. The cause: {cause}")
        return [], [], [f"There is no score to expect, as none could be measured. {cause}"]

    def _held_out(
        self, catalogue: Catalogue, scored: list[tuple[Method, Row]], units: Sequence[str], new: Sequence[Run]
    ) -> HeldOutScores:
        """Scores with each of `units` held out, and at a new speed, where the data can give them."""
        (method, best), bias = scored[0], selection_bias(np.array([accuracy_per_run(row) for _, row in scored]))
        first, notes = expectation(SITUATIONS[units[0]], best, bias), [control(best).confound, specimen_warning(best)]
        scores = HeldOutScores([first], list(filter(None, notes)), Calibration(best))
        if bias >= 0.005:
            scores.notes.append(f"The first score is lowered by {bias:.2f}, the bias of choosing the best method.")
        for larger, unit in pairwise(units):
            if row := self._leak_free_row(catalogue, PROTOCOLS[unit], method):
                scores.expected.append(expectation(f"of a labelled {larger}", row))
        if _at_new_speeds(catalogue, new) and (row := self._leak_free_row(catalogue, NEW_SPEED_PROTOCOL, method)):
            # A new speed comes on top of the other situations, so it cannot be easier. Its tasks may still score
            # higher: they can train on more runs, they share specimens, and chance plays a part.
            measured = capped = expectation(NEW_SPEED, row)
            for other in scores.expected:
                capped = at_most(capped, other)
            scores.expected.append(capped)
            if measured.accuracy - capped.accuracy >= 0.005:
                scores.notes.append("The score at a new speed is lowered to that at a labelled speed.")
            if measured.accuracy < first.accuracy:
                scores.new_speed_calibration = Calibration(row)
        return scores

    def _leak_free_row(self, catalogue: Catalogue, protocol: str, method: Method) -> Row | None:
        """For a further line of the result. It chooses nothing, so on large data it has fewer tasks."""
        (row,) = self._rows(with_fewer_tasks(self.runner, self._job(catalogue, protocol)), [method])
        return row if row.header.status == "ok" and not leak(row) else None


def _comparison_notes(catalogue: Catalogue, rows: Sequence[Row], unit: str) -> Iterator[str]:
    """`rows` has the chosen method's first."""
    if untested := sorted(set(catalogue.labels) - set(rows[0].catalogue.labels)):
        yield f"The first score leaves out states with a single {unit}: {abbreviate(untested)}."
    if unit == "combination":
        yield "Most states have a single run, so whole combinations of faults were held out."
    if not leak(rows[0]) and (leaky := [row.header.variant for row in rows if leak(row)]):
        yield f"Not chosen, as the no-signal control explains their scores: {abbreviate(leaky)}."


def _units_to_hold_out(catalogue: Catalogue, new: Sequence[Run]) -> list[str]:
    """Largest first. A unit is skipped if every new recording names a labelled one, or a labelled part of one."""
    *larger, smallest = STRICT_PROTOCOLS
    units, unknown = [smallest], new
    for unit in reversed(larger):
        labelled = {run.columns.get(unit) for run in catalogue.runs} - {None}
        unknown = [run for run in unknown if run.columns.get(unit) not in labelled]
        if labelled and unknown:
            units.insert(0, unit)
    return units


def _with_usable_speeds(catalogue: Catalogue, new: Sequence[Run]) -> Catalogue:
    """The labelled runs keep their speeds only if the new recordings can be given theirs."""
    speeds, unknown = {run.speed_rpm for run in catalogue.runs}, [run for run in new if not run.speed_rpm]
    if not unknown:
        return catalogue
    if len(speeds) == 1 and (speed := catalogue.runs[0].speed_rpm):
        note = f"New recordings that state no speed are taken to be at {speed:g} rpm, like all the labelled ones."
        return replace(catalogue, notes=(*catalogue.notes, note))
    if any(catalogue.tacho in run.lacks for run in unknown):
        catalogue = replace(catalogue, default_channels=catalogue.inputs, tacho=None)
    if speeds == {None}:
        return catalogue
    runs = [replace(run, columns={k: v for k, v in run.columns.items() if k != "speed_rpm"}) for run in catalogue.runs]
    note = "A new recording states no speed, so no method was given any. Some do better with it: see --speed-rpm."
    return replace(catalogue, runs=tuple(runs), notes=(*catalogue.notes, note))


def _at_new_speeds(catalogue: Catalogue, new: Sequence[Run]) -> list[str]:
    return [run.id for run in new if at_new_speed(run, catalogue.runs)]


def _input_notes(catalogue: Catalogue, new: Sequence[Run]) -> Iterator[str]:
    rate = catalogue.runs[0].sample_rate
    if assumed := [run.id for run in new if not run.sample_rate]:
        yield f"Taken to be at the labelled runs' {rate:g} Hz, as they state no rate: {abbreviate(assumed, 3)}."
    if resampled := [run.id for run in new if run.sample_rate and not same_rate(run.sample_rate, rate)]:
        yield f"Resampled to {rate:g} Hz: {abbreviate(resampled, 3)}."
    if unseen := _at_new_speeds(catalogue, new):
        yield f"At a speed that no labelled run has: {abbreviate(unseen, 3)}."


def _score(row: Row) -> float:
    score = estimate(row)
    return score.mean if score else 0.0
