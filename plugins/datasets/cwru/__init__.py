"""The Case Western Reserve University bearing data, as published."""

import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np

import rigbench
from rigbench.contracts.catalogue import Catalogue, Channel, Run, abbreviate
from rigbench.contracts.dataset import Signal
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.contracts.release import Release
from rigbench.io.containers import mat_variables
from rigbench.io.folders import files_in
from rigbench.io.table import sample_number
from rigbench.plugins.datasets.cwru.states import DIAMETERS_MIL, FAULTS, SPEEDS_RPM, STATES, State
from rigbench.plugins.shared import bearings
from rigbench.plugins.shared.named_files import NamedFile, NamedFiles, Selection, listed_downloads, require_complete

SENSORS = {"DE": "drive_end", "FE": "fan_end", "BA": "base"}
BEARINGS = {"drive": bearings.SIZE_6205, "fan": bearings.SIZE_6203}
_VARIABLE = re.compile(rf"X(\d+)_({'|'.join(SENSORS)})_time")
_IRREGULAR_FILES = {
    (97, 98, 99, 100): "Healthy runs are sampled at 48 kHz",
    (99, 175, 217): "A stray copy of another file's variables is ignored",
    (174,): "A short run at 48 kHz, read from variables that are numbered 173",
    tuple(range(3001, 3009)): "Only the drive end was recorded, in variables with another number",
}


@rigbench.register("cwru")
class Cwru(NamedFiles):
    """CWRU bearings: ball, inner-race and outer-race faults of several sizes, at four loads."""

    label: Literal["type", "size"] = "type"
    """`size` makes a class of each type and diameter, which is one physical bearing."""
    end: Literal["drive", "fan"] | None = None
    """Which bearing's faults, and so the default channel. By default the drive end, if there are any."""
    sample_rate: int | None = None
    """12000 or 48000, to keep only the faults that were recorded at that rate."""

    # A well-known copy adds the load to each name, and sometimes more: 105_0.mat, 130@6_0.mat, 97_Normal_0.mat.
    pattern: ClassVar[re.Pattern[str]] = re.compile(
        rf"(?:{'|'.join(map(str, STATES))})(?=(?:(?:@6|_Normal)?_[0-3])?(?:\.mat| \(| - |\scopy))", re.IGNORECASE
    )
    example: ClassVar[str] = "105.mat"
    channels: ClassVar[tuple[Channel, ...]] = tuple(
        Channel(name, "vibration", position=name.replace("_", " ")) for name in SENSORS.values()
    )
    components: ClassVar[dict[str, str]] = FAULTS
    distinct_runs: ClassVar[bool] = True

    @classmethod
    def recognise(cls, path: Path) -> int:
        # Anybody may number their files, so look inside one.
        matches = cls.matching(files_in(path))
        try:
            return 2 if matches and _variables(matches[0].file) else 0
        except InputError:
            return 1 if len(matches) > 1 and _variables(matches[-1].file) else 0

    def select(self, files: list[NamedFile]) -> Selection:
        states = {named: STATES[int(named.parts[0])] for named in files}
        faulty = [state for state in states.values() if state.end]
        end = self._end(faulty)
        wanted = {state for state in faulty if state.end == end and self.sample_rate in (None, state.sample_rate)}
        if faulty and not wanted:
            rate = f" at {self.sample_rate} Hz" if self.sample_rate else ""
            raise InputError(f"{self.location} holds no {end}-end fault{rate}. Change `end` or `sample_rate`.")
        notes = []
        if len(wanted) < len(faulty):
            notes.append(f"{len(faulty) - len(wanted)} runs are left out by `end` ({end}) or `sample_rate`.")
        kept = {named: state for named, state in states.items() if state in wanted or not state.end}
        for numbers, irregularity in _IRREGULAR_FILES.items():
            if names := sorted(f"{state.number}.mat" for state in kept.values() if state.number in numbers):
                notes.append(f"{irregularity}: {abbreviate(names)}.")
        return sorted(kept, key=lambda named: named.parts[0]), notes

    def catalogue(self) -> Catalogue:
        catalogue = super().catalogue()
        end = self._end(STATES[int(run.id.removesuffix(".mat"))] for run in catalogue.runs)
        runs = tuple(replace(run, machine=BEARINGS[end]) for run in catalogue.runs)
        return replace(catalogue, runs=runs, default_channels=(f"{end}_end",))

    def _end(self, states: Iterable[State]) -> str:
        return self.end or min((state.end for state in states if state.end), default="drive")

    def load(self, run: Run) -> Signal:
        (file,) = run.files
        recordings, name = _variables(file), self.pattern.match(file.name)
        number = int(name[0]) if name else -1
        unlisted = [other for other in recordings if other not in STATES or not name]
        if number not in recordings and len(unlisted) != 1:
            others = abbreviate([f"{other}.mat" for other in recordings])
            content = f"the recording of {others}" if recordings else "no X..._DE_time variable"
            raise InputError(f"{file} holds {content}. Restore its published name, or download it again.")
        sensors = recordings[number if number in recordings else unlisted[0]]
        if len({len(values) for values in sensors.values()}) > 1:
            raise InputError(f"{file} has channels of different lengths. Download it again.")
        values = np.array(list(sensors.values()), float)
        require_complete(file, values, sample_number)
        return Signal(values, tuple(sensors), run.sample_rate)

    def releases(self) -> tuple[Release, ...]:
        downloads = listed_downloads(__file__, "https://engineering.case.edu/sites/default/files")
        release = Release(
            name="all",
            summary=f"{len(downloads)} .mat files: both bearings, at 12 and 48 kHz",
            licence="none stated",
            credit="Case Western Reserve University Bearing Data Center",
            page="https://engineering.case.edu/bearingdatacenter",
            downloads=downloads,
        )
        return (release,)

    def run(self, named: NamedFile) -> Run:
        state = STATES[int(named.parts[0])]
        # The publisher does not say that a fault moved to another position is another bearing, so it counts as one.
        specimen = f"{state.fault}_{state.diameter_mil:03}" if state.end else state.fault
        level = DIAMETERS_MIL.index(state.diameter_mil) + 1 if state.end and self.label == "size" else 1
        return Run(
            f"{state.number}.mat",
            specimen if self.label == "size" else state.fault,
            (named.file,),
            tuple(level * (fault == state.fault) for fault in FAULTS),
            {"speed_rpm": SPEEDS_RPM[state.load_hp], "load": state.load_hp, "specimen": specimen},
            state.sample_rate,
        )


def _variables(file: File) -> dict[int, dict[str, np.ndarray]]:
    """The signals in a file, by the number in their names and then by channel."""
    recordings: dict[int, dict[str, np.ndarray]] = {}
    for name, values in mat_variables(file).items():
        if parts := _VARIABLE.fullmatch(name):
            recordings.setdefault(int(parts[1]), {})[SENSORS[parts[2]]] = np.ravel(values)
    return recordings
