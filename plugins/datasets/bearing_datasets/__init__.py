"""The public datasets of the package `bearing-datasets`, which downloads and parses them."""

import subprocess
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import rigbench
from rigbench.contracts.catalogue import Catalogue, Run, Span
from rigbench.contracts.dataset import Signal
from rigbench.contracts.document import Table
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.contracts.release import PublicDataset, Release
from rigbench.plugins.datasets.bearing_datasets.conditions import columns_of, machines_of, windowing_of
from rigbench.plugins.datasets.bearing_datasets.package import Description, describe, package
from rigbench.plugins.datasets.bearing_datasets.recordings import Contents, SignalRow, contents_of
from rigbench.plugins.datasets.bearing_datasets.states import Label, states
from rigbench.registry.spec import format_spec, single_quoted
from rigbench.shell import command_line


@rigbench.register("bearing-datasets")
class BearingDatasets(PublicDataset):
    """Paderborn, JNU, SEU, Ottawa, HUST, MaFaulDa and more: see `bench list bearing-datasets`."""

    path: Path | None = None
    """The package's folder of datasets. By default, where `bench fetch` puts it."""
    name_: str
    """Which dataset, such as paderborn."""
    label: Label | None = None
    """The classes: fault types, types with their grades of severity, or the publisher's labels."""
    normalise: bool | None = None
    """Give each run's channels a mean of 0 and an RMS of 1. By default, only where the gain differs between files."""
    options: dict[str, Any] = field(default_factory=dict)
    """Keeps the signals with this value in a metadata column, as in rig=spectraquest or fault_origin=[none,real]."""

    @classmethod
    def listing_tables(cls) -> tuple[Table, ...]:
        descriptions = list(map(describe, package().list_datasets()))
        usable = [(item.name, item.title, item.size) for item in descriptions if not item.refusal]
        refused = [(item.name, item.refusal) for item in descriptions if item.refusal]
        return Table("Datasets", ("Name", "Title", "Size"), usable), Table("Not usable", ("Name", "Reason"), refused)

    def releases(self) -> tuple[Release, ...]:
        about = self._description
        release = Release(
            name=about.name,
            summary=f"{about.title}; {about.size}",
            licence=about.licence,
            credit=about.citation,
            page=about.page,
        )
        return (release,)

    def download(self, release: Release) -> bool:
        try:
            package().build(release.name, self.location)
        except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
            raise InputError(f"Cannot fetch {release.name}: {error}\nThe same command resumes the download.") from None
        return True

    def on_hand(self) -> bool:
        return (self._folder / "manifest.json").is_file()

    def catalogue(self) -> Catalogue:
        contents, about = self._contents, self._description
        recordings, notes = list(contents.recordings.values()), list(contents.notes)
        rows = [recording.row for recording in recordings]
        classes, columns = states(rows, self.label), columns_of(rows, about.piece_column)
        machines = machines_of(recordings, columns, notes)
        # The manifest holds a hash of all the signals, so it stands for files of many gigabytes.
        files = (File(self._folder / "manifest.json"), File(self._folder / "metadata.parquet"))
        runs = tuple(
            Run(id, classes.labels[at], files, classes.levels[at], columns[at], rows[at]["fs"], machine=machines[at])
            for at, id in enumerate(contents.recordings)
        )
        if self._normalised:
            notes.append("Each run is scaled to a mean of 0 and an RMS of 1, so that its gain cannot reveal the label.")
        tachometers = [channel.name for channel in contents.channels.values() if channel.kind == "tacho"]
        return Catalogue(
            runs,
            tuple(contents.channels.values()),
            contents.inputs,
            classes.components,
            windowing_of(runs, [sum(recording.lengths) for recording in recordings]),
            tacho=tachometers[0] if about.pulses_per_rev and len(tachometers) == 1 else None,
            pulses_per_rev=about.pulses_per_rev or 1.0,
            name=format_spec({key: value for key, value in self.spec().items() if key != "path"}),
            notes=tuple(notes),
            faults=classes.faults,
        )

    def load(self, run: Run) -> Signal:
        recording = self._contents.recordings[run.id]
        (values,) = self._decode(run, recording.channels, [(0, sum(recording.lengths))])
        for channel in values if self._normalised else ():
            channel[:] = (channel - channel.mean()) / (channel.std() or 1)
        return Signal(values, tuple(recording.channels), run.sample_rate)

    def read(self, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
        return super().read(run, channels, spans) if self._normalised else self._decode(run, channels, spans)

    def _decode(self, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
        """Reads only these channels of the pieces that the spans touch, one signal at a time."""
        recording = self._contents.recordings[run.id]
        windows = [np.empty((len(channels), stop - start)) for start, stop in spans]
        end = 0
        for piece, length in zip(recording.pieces, recording.lengths, strict=True):
            begin, end = end, end + length
            touched = [(at, start, stop) for at, (start, stop) in enumerate(spans) if start < end and stop > begin]
            for index, name in enumerate(channels if touched else ()):
                samples = self._samples(piece[name])
                for at, start, stop in touched:
                    first, last = max(start, begin), min(stop, end)
                    windows[at][index, first - start : last - start] = samples[first - begin : last - begin]
        return windows

    def _samples(self, row: SignalRow) -> np.ndarray:
        """In the channel's unit, which is that of most of its signals."""
        unit = self._contents.channels[row["channel"]].unit
        try:
            return self._reader.signal(row["signal_id"], unit=unit if unit and unit != row["unit"] else None)
        except (OSError, ValueError) as error:
            raise self._damaged(error) from None

    @property
    def _description(self) -> Description:
        description = describe(self.name_)
        if description.refusal:
            raise InputError(f"{self.name_} cannot be used: {description.refusal}. See `bench list {self.name}`.")
        return description

    @property
    def _normalised(self) -> bool:
        return self._description.gain_varies if self.normalise is None else self.normalise

    @property
    def _folder(self) -> Path:
        return self.location / self.name_

    @cached_property
    def _contents(self) -> Contents:
        piece_column = self._description.piece_column
        if not self.on_hand():
            spec = {"name": self.name, "name_": self.name_} | ({"path": self.path.as_posix()} if self.path else {})
            fetch = command_line(["bench", "fetch", single_quoted(format_spec(spec))])
            raise InputError(f"{self.name_} is not downloaded in {self.location}. Run: {fetch}")
        try:
            built = package().open(self.name_, self.location)
            rows = built.metadata().to_dict("records")
        except (OSError, ValueError) as error:
            raise self._damaged(error) from None
        if built.outdated:
            raise self._damaged("an old version of bearing-datasets built it")
        return contents_of(rows, self.options, piece_column)

    @cached_property
    def _reader(self) -> Any:
        reader = package().open(self.name_, self.location)
        # The first read builds a pandas index, which is not safe in several threads at once.
        reader.signal(next(iter(self._contents.recordings.values())).row["signal_id"], stop=0)
        return reader

    def _damaged(self, cause: object) -> InputError:
        return InputError(f"Cannot read {self._folder} ({cause}). Delete that folder, and fetch it again.")
