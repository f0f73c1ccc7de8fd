"""MCC5-THU Motor, as published."""

import re
from dataclasses import replace
from pathlib import Path
from typing import ClassVar
from urllib.parse import quote

import numpy as np

import rigbench
from rigbench.contracts.catalogue import Catalogue, Channel, Run
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.contracts.release import Download, Release
from rigbench.io.csv_rows import TIME_TOLERANCE, Content, Rows, TimedRows
from rigbench.io.files import read_table
from rigbench.io.table import Place
from rigbench.plugins.shared import bearings, mcc5
from rigbench.plugins.shared.mcc5_files import Mcc5Files
from rigbench.plugins.shared.named_files import USE_PUBLISHED, NamedFile, require_complete

_LABELS = {label.lower(): label for label in mcc5.STATES}
_ZZU_STATES = re.compile(r"rotor_|broken_bar_h|winding_and|bearing_inner_h_and", re.IGNORECASE)
_ARCHIVE = "MCC5-THU Motor.7z"


@rigbench.register("mcc5-motor")
class Mcc5Motor(Mcc5Files):
    """MCC5-THU Motor: an induction motor in 24 states, nine of them compound faults."""

    pattern: ClassVar[re.Pattern[str]] = re.compile(
        r"(?P<state>\w+?)_(?P<mode>speed|torque)_circulation_(?P<load>\d+)Nm_(?P<rpm>\d+)rpm(?:_(?P<stamp>\d{12})d?)?",
        re.IGNORECASE,
    )
    example: ClassVar[str] = "bend_torque_circulation_20Nm_1000rpm_250702191500d.csv"
    channels: ClassVar[tuple[Channel, ...]] = mcc5.CHANNELS
    components: ClassVar[dict[str, str]] = mcc5.COMPONENT_FAULTS
    columns: ClassVar[tuple[str, ...]] = ("time", *(channel.name for channel in mcc5.CHANNELS))
    default_channels: ClassVar[tuple[str, ...]] = mcc5.DEFAULT_CHANNELS
    full_length: ClassVar[int] = mcc5.SAMPLES

    @classmethod
    def recognise(cls, path: Path) -> int:
        return 2 if _ARCHIVE in (path.name, *(file.name for file in path.glob("*.7z"))) else super().recognise(path)

    def on_hand(self) -> bool:
        return self.location.exists() and super().recognise(self.location) > 0

    def catalogue(self) -> Catalogue:
        catalogue = super().catalogue()
        runs, notes = catalogue.runs, list(catalogue.notes)
        releases = {
            288: "The release of 288 runs.",
            282: "The release of 282 runs, which lacks six of voltage unbalance.",
        }
        notes.append(releases.get(len(runs), f"{len(runs)} of the 288 published runs."))
        folds = mcc5.folds_for(catalogue.labels)
        if not folds:
            notes.append("The study's folds need all nine compound faults, so all classes form one fold.")
        return replace(
            catalogue, default_channels=self.default_channels, folds=folds, tacho=mcc5.TACHO, notes=(*notes,)
        )

    def run(self, named: NamedFile) -> Run:
        file, parts = named
        label = _LABELS.get(parts["state"].lower())
        if label is None and _ZZU_STATES.match(parts["state"]):
            raise _zzu_error(file, f"only ZZU-MCC5 has the state {parts['state']}")
        if label is None:
            raise InputError(f"{file}: MCC5-THU Motor has no state {parts['state']!r}. Restore its name, or remove it.")
        stamp = parts["stamp"]
        day = f"20{stamp[:2]}-{stamp[2:4]}-{stamp[4:6]}" if stamp else ""
        columns = mcc5.columns(label, parts["mode"].lower(), int(parts["load"]), int(parts["rpm"]), day)
        return Run(file.name, label, (file,), mcc5.STATES[label], columns, mcc5.SAMPLE_RATE, machine=bearings.SIZE_6205)

    def rows(self, content: Content) -> Rows:
        return TimedRows(content, len(self.columns), mcc5.SAMPLE_RATE)

    def parse_all(self, file: File) -> np.ndarray:
        table = read_table(file)
        numbers = [column.values for column in table.columns if column.values.dtype.kind in "fiu"]
        columns = [values for values in numbers if not np.isnan(values).all()]
        if len(columns) == len(self.columns) - 1 and np.allclose(np.diff(columns[0][:9]), 1 / mcc5.SAMPLE_RATE, 0.25):
            raise _zzu_error(file, "it has seven channels after the time, not eight")
        if len(columns) != len(self.columns):
            raise InputError(
                f"{file} has {len(columns)} columns of numbers, but MCC5-THU Motor's files have nine: the time and "
                f"eight channels. {USE_PUBLISHED}"
            )
        values = np.array(columns, float)
        require_complete(file, values, table.place)
        _check_time(file, values[0], table.place)
        return values

    def releases(self) -> tuple[Release, ...]:
        hub = "https://huggingface.co/datasets/Samlzy/MCC5-THU-Motor"
        mendeley = "https://data.mendeley.com/public-files/datasets/6s3dggj9mw/files/{}/file_downloaded"
        zips = (
            ("speed", 6202740516, "b82afc81667b4c08261b22b366020b49c3d312d92eb3256a7af08846020f4bc3"),
            ("torque", 6513549892, "cf5007378e4a28e6d7cc100bf56f144166cadb6a2607fbf38614bbfd0b8af0fb"),
        )
        terms = {
            "licence": "CC BY 4.0 on Mendeley Data; the authors' Hugging Face card says MIT",
            "credit": "Chen, Liu, Li, Zou, He and Zhou, Data in Brief 65 (2026) 112583, doi:10.1016/j.dib.2026.112583",
        }

        def zipped(mode: str, size: int, sha256: str) -> Download:
            name = f"MCC5-THU Motor_{mode}_circulation.zip"
            return Download(name, f"{hub}/resolve/897bc5d2504980418249f98e733bfd7f61056186/{quote(name)}", size, sha256)

        def archived(version: int, runs: int, file_id: str, size: int, sha256: str) -> Release:
            return Release(
                name=f"v{version}",
                summary=f"{runs} runs in one .7z, which unpacks to 34 GB",
                page=f"https://doi.org/10.17632/6s3dggj9mw.{version}",
                downloads=(Download(_ARCHIVE, mendeley.format(file_id), size, sha256),),
                **terms,
            )

        return (
            Release(
                name="zips",
                summary="282 runs in two zips, which are read without unpacking",
                page=hub,
                downloads=tuple(zipped(*facts) for facts in zips),
                **terms,
            ),
            archived(
                1, 288, "70773d79-2dd6-46ee-ac7e-e24e4b1a57a7",
                9559624423, "594323c48c30ce8e4a6a41bc345cd8e9bc8bdcb9483f8f23665c4dbc55aea149",
            ),
            archived(
                2, 282, "ee22c222-4d98-4f32-969c-1c58067a1e87",
                9155411049, "ee76ad8f687d63dd6418da6f1a5cbc754db7ae2f5bb45350814d535522ecc80c",
            ),
        )  # fmt: skip


def _check_time(file: File, time: np.ndarray, place: Place) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        rows = time * mcc5.SAMPLE_RATE
        wrong = np.flatnonzero(np.abs(rows - np.arange(len(rows))) > TIME_TOLERANCE)
        steps = np.diff(rows[:5])
    if not len(wrong):
        return
    first = int(wrong[0])
    if len(steps) and steps[0] > 1.5 and np.allclose(steps, steps[0], 0, TIME_TOLERANCE):
        raise InputError(
            f"{file} is decimated: it keeps one row in {steps[0]:.0f}, so {mcc5.SAMPLE_RATE / steps[0]:g} Hz of the "
            "published 12800 Hz, and has lost the band in which bearing faults show. Use the published file."
        )
    if first and abs(rows[first]) <= TIME_TOLERANCE and first == 16_384:
        raise _zzu_error(file, "its time starts again after 1.28 s")
    cause = "Rows are missing, repeated or out of order, or the times were rounded" if first else "Its start is missing"
    raise InputError(
        f"{file}, {place(first)}: the time is {time[first]:.10g} s, where the published file has "
        f"{first / mcc5.SAMPLE_RATE:.10g} s. {cause}. Unpack or download it again."
    )


def _zzu_error(file: File, reason: str) -> InputError:
    return InputError(
        f"{file} looks like ZZU-MCC5, not MCC5-THU: {reason}. That is another motor with similar names and no torque "
        "column, so its channels would be shifted by one. `bench fetch mcc5-motor` gets the right files."
    )
