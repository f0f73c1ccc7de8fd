"""MCC5-THU Gearbox, as published."""

import re
from dataclasses import replace
from typing import ClassVar

import numpy as np

import rigbench
from rigbench.contracts.catalogue import Catalogue, Channel, Run, abbreviate
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.files import File
from rigbench.contracts.release import Download, Release
from rigbench.io.csv_rows import Content, CountedRows, Rows
from rigbench.io.files import read_signal
from rigbench.io.names import words
from rigbench.plugins.shared import mcc5
from rigbench.plugins.shared.mcc5_files import Mcc5Files
from rigbench.plugins.shared.named_files import USE_PUBLISHED, NamedFile, require_complete

CHANNELS = (
    Channel("speed", "tacho"),
    Channel("torque", "torque"),
    *(Channel(f"motor_vibration_{axis}", "vibration", position="motor") for axis in "xyz"),
    *(Channel(f"gearbox_vibration_{axis}", "vibration", position="gearbox") for axis in "xyz"),
)
"""`speed` is one pulse per revolution. Here x is axial, y horizontal and z vertical."""

_GEARS = ("gear_pitting", "gear_wear", "teeth_break", "teeth_crack")
_RACES = ("bearing_inner", "bearing_outer")
COMPONENTS = {
    "bearing_inner": "bearing/inner-race",
    "bearing_outer": "bearing/outer-race",
    "gear_pitting": "gear/pitting",
    "gear_wear": "gear/wear",
    "miss_teeth": "gear/missing-tooth",
    "teeth_break": "gear/broken-tooth",
    "teeth_crack": "gear/crack",
}
_UNGRADED = 4
"""A compound fault's grade is that of its bearing, so its broken tooth has a level of its own."""
_FAULTS = {
    "health": {},
    "miss_teeth": {"miss_teeth": 1},
    **{f"{gear}_{grade}": {gear: level} for gear in _GEARS for level, grade in enumerate("LMH", 1)},
    **{
        f"teeth_break_and_{race}_{grade}": {"teeth_break": _UNGRADED, race: level}
        for race in _RACES
        for level, grade in enumerate("LMH", 1)
    },
}
_LABELS = {label.lower(): label for label in _FAULTS}


@rigbench.register("mcc5-gearbox")
class Mcc5Gearbox(Mcc5Files):
    """MCC5-THU Gearbox: a two-stage gearbox in 20 states, under varying speed and load."""

    pattern: ClassVar[re.Pattern[str]] = re.compile(
        r"(?P<state>\w+?)_(?P<mode>speed|torque)_circulation_(?P<condition>\d+Nm-\d+rpm|\d+rpm_\d+Nm)", re.IGNORECASE
    )
    example: ClassVar[str] = "gear_wear_L_speed_circulation_10Nm-1000rpm.csv"
    channels: ClassVar[tuple[Channel, ...]] = CHANNELS
    components: ClassVar[dict[str, str]] = COMPONENTS
    columns: ClassVar[tuple[str, ...]] = tuple(channel.name for channel in CHANNELS)
    default_channels: ClassVar[tuple[str, ...]] = columns[-3:]
    full_length: ClassVar[int] = 59 * 12_800  # Some files fall just short of 60 s.

    def catalogue(self) -> Catalogue:
        catalogue = super().catalogue()
        notes = catalogue.notes
        if len(catalogue.runs) != 240:
            notes += (f"{len(catalogue.runs)} of the 240 published runs.",)
        return replace(catalogue, default_channels=self.default_channels, tacho="speed", notes=notes)

    def run(self, named: NamedFile) -> Run:
        file, parts = named
        label = _LABELS.get(parts["state"].lower())
        if label is None:
            raise InputError(f"{file}: {unknown('state of MCC5-THU Gearbox', parts['state'], _FAULTS)}")
        nominal = {unit: int(value) for value, unit in re.findall(r"(\d+)(nm|rpm)", parts["condition"].lower())}
        columns = mcc5.columns(label, parts["mode"].lower(), nominal["nm"], nominal["rpm"])
        levels = tuple(_FAULTS[label].get(name, 0) for name in COMPONENTS)
        return Run(file.name, label, (file,), levels, columns, mcc5.SAMPLE_RATE)

    def rows(self, content: Content) -> Rows:
        return CountedRows(content, self.columns)

    def parse_all(self, file: File) -> np.ndarray:
        recording = read_signal(file)
        rows = {words(name).replace(" ", "_"): row for row, name in enumerate(recording.channels)}
        if missing := [name for name in self.columns if name not in rows]:
            raise InputError(
                f"{file} has no column named {abbreviate(missing, 3)}. MCC5-THU Gearbox's files have the header "
                f"{','.join(self.columns)}. {USE_PUBLISHED}"
            )
        values = recording.values[[rows[name] for name in self.columns]]
        require_complete(file, values, recording.place)
        return values

    def releases(self) -> tuple[Release, ...]:
        archive = Download(
            "MCC5-THU gearbox fault diagnosis datasets.zip",
            "https://data.mendeley.com/public-files/datasets/p92gj2732w/files/"
            "8c075bf0-d8f5-42f0-a8dc-365f5be0b909/file_downloaded",
            6912316031,
            "dcf7ba4b2d375c951ea57baf9bf90db4b3196982b324a13d85b187f286116b86",
        )
        release = Release(
            name="v2",
            summary="240 runs in one zip, which is read without unpacking",
            licence="CC BY 4.0",
            credit="MCC5-THU gearbox data, Data in Brief (2024), doi:10.1016/j.dib.2024.110453",
            page="https://doi.org/10.17632/p92gj2732w.2",
            downloads=(archive,),
        )
        return (release,)
