"""What the datasets that read a user's own files have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path, PurePosixPath

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Channel, Run, Span, Windowing, abbreviate
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, NoSampleRate
from rigbench.contracts.files import File
from rigbench.io.files import is_known_format, is_recording, read_signal, suffix
from rigbench.io.folders import files_in
from rigbench.io.label_faults import with_stated_faults
from rigbench.io.manifest import find_manifest, is_manifest, read_manifest, relative_name
from rigbench.io.names import is_label_or_run, key, kind, split_unit
from rigbench.io.options import ReadOptions, Rows, TimeUnit
from rigbench.io.rates import SECONDS, rates_agree
from rigbench.io.table import MAX_VALUES, Recording, place_in_pieces
from rigbench.io.units import factor
from rigbench.io.window_cache import WindowCache, version
from rigbench.notices import log

MAX_WARNED_FILES = 3
MAX_TRIED_FILES = 10
"""How many files are tried, to find one that can be read and sets the channels."""


class UnclearRate(InputError):
    """A recording whose file allows several sample rates, none of which is stated for it."""


@dataclass(frozen=True)
class Reference:
    """The file that sets the channels' order, spelling and units."""

    file: File
    units: dict[str, str]
    named: bool
    window: int


class FileDataset(Dataset):
    """Recordings in any format. `load` needs only a run's files and rate, so it reads new recordings too."""

    path: Path
    """The folder, table or zip."""
    sample_rate: float | None = None
    """In hertz, for recordings whose rate is stated nowhere else."""
    files: tuple[str, ...] = ()
    """Which files are recordings, by name or the end of their path. `*` is any text."""
    group: str | None = None
    """The sheet, TDMS group, struct or HDF5 group to read, in files that have several."""
    columns: tuple[str, ...] = ()
    """The columns or variables that are channels, by name or by number from 1."""
    time_unit: TimeUnit | None = None
    """For a time column that states none."""
    rows: Rows | None = None
    """Whether a row holds one sample of each channel, or a whole window."""
    faults: tuple[str, ...] = ()
    """What labels or components mean, as in [IR=bearing/inner-race,N=healthy]."""
    names: tuple[str, ...] = ()
    """The channels of files that name none, in order."""
    units: tuple[str, ...] = ()
    """For files that state no units: one per channel in order, or one for all channels that have a unit elsewhere."""
    tacho: str | None = None
    """The tachometer's channel."""
    pulses_per_rev: float | None = None
    """The tachometer's pulses per revolution. By default the manifest's, or else 1."""
    device: str | None = None
    """Part of a WitMotion sensor's name, for exports that interleave several."""

    def __post_init__(self) -> None:
        for name in ("sample_rate", "pulses_per_rev"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name}={value} is not valid. Give a number above 0.")
        if len({key(name) for name in self.names}) < len(self.names):
            raise InputError(f"names=[{','.join(self.names)}] holds a name twice. Give each channel its own.")

    def listing(self) -> Catalogue:
        """The catalogue without its channels. It reads no recording."""
        raise NotImplementedError

    def catalogue(self) -> Catalogue:
        listing = self._listing
        if not listing.runs:
            return listing
        file, units, window = self._reference.file, self._reference.units, self._reference.window
        tacho = next((name for name in units if kind(name) == "tacho"), None)
        if wanted := self.tacho or listing.tacho:
            tacho = next((name for name in units if key(name) in (key(wanted), key(split_unit(wanted)[0]))), None)
            if tacho is None:
                channel_list = abbreviate(list(units), 12)
                raise InputError(
                    f"The tachometer is said to be {wanted!r}, but {file} has the channels {channel_list}. "
                    f"Name one of those, or if the files have no header, give {self.name}:path=...,names=[A,B,...]."
                )
        channels = tuple(Channel(name, "tacho" if name == tacho else kind(name), unit) for name, unit in units.items())
        labels = [name for name in units if is_label_or_run(name)]
        inputs = tuple(channel.name for channel in channels if channel.kind != "tacho" and channel.name not in labels)
        if not inputs:
            raise InputError(f"{file} holds only a tachometer or labels. Add a channel to diagnose from.")
        notes = listing.notes
        if labels:
            notes += (f"Not used as inputs, since they seem to name the label or the run: {abbreviate(labels)}.",)
        runs = listing.runs
        if window:  # Nothing tells their order, so any two rows may overlap.
            runs = tuple(replace(run, segment=window, segment_reach=MAX_VALUES) for run in runs)
        return replace(
            listing,
            runs=runs,
            channels=channels,
            default_channels=inputs,
            tacho=tacho,
            pulses_per_rev=self.pulses_per_rev or listing.pulses_per_rev,
            windowing=Windowing(window, None) if window else listing.windowing,
            notes=notes,
        )

    def new_runs(self, path: Path) -> list[Run]:
        """The recordings in a file, folder or zip, or those that a runs.csv lists, with their speeds and rates."""
        manifest = find_manifest(path)
        if manifest and (not _is_one_file(path) or path.stem.lower() == "runs" or is_manifest(manifest)):
            return list(read_manifest(path, labelled=False).runs)
        # New recordings lie in other folders than the labelled ones, so only the names in `files` apply.
        files = self.recordings_in(path, [pattern.rpartition("/")[2] for pattern in self.files])
        return [Run(relative_name(file, path), "", (file,)) for file in files]

    def recordings_in(self, path: Path, patterns: Sequence[str] | None = None) -> list[File]:
        """`path` if it is one file, or else its recordings that fit `patterns`, by default those of `files`."""
        files, patterns = files_in(path), self.files if patterns is None else patterns
        if chosen := [file for file in files if _is_one_file(path) or _is_chosen(file, patterns)]:
            return chosen
        if patterns:
            names = abbreviate([relative_name(file, path) for file in files], 3) or "no file"
            raise InputError(f"No recording in {path} fits files=[{','.join(patterns)}]. It holds {names}.")
        unknown = sorted({suffix(file) for file in files if not is_known_format(file)} - {""})
        cause = f": {abbreviate(unknown)} files are not read" if unknown else ""
        raise InputError(
            f"{path} holds no recording in a known format{cause}. Export the samples as CSV, WAV, MAT or TDMS. "
            "For tables of text with another extension, add a parameter such as files=*.log."
        )

    def chosen(self, listed: Catalogue) -> Catalogue:
        """The runs of a manifest that `files` chooses."""
        kept = [run for run in listed.runs if not self.files or all(_is_chosen(f, self.files) for f in run.files)]
        return listed.keep(kept, f"Left out {len(listed.runs) - len(kept)} runs, which `files` does not choose.")

    @cached_property
    def options(self) -> ReadOptions:
        given = {"path": self.path.as_posix()} | {k: v for k, v in self.changed_parameters().items() if k != "path"}
        return ReadOptions(self.group, self.columns, self.time_unit, self.rows, self.device, (), self.name, given)

    def load(self, run: Run) -> Recording:
        file_version, recording = version(run), self._load_run(run)
        x = recording.values
        self._window_cache.keep(
            file_version, recording.channels, x.shape[1], lambda spans: (x[:, start:stop] for start, stop in spans)
        )
        return recording

    def _load_run(self, run: Run) -> Recording:
        first, *others = pieces = [self._load_piece(file, run.sample_rate) for file in run.files]
        if not others:
            return first
        for file, piece in zip(run.files[1:], others, strict=True):
            if set(piece.channels) != set(first.channels) or not rates_agree(piece.sample_rate, first.sample_rate):
                raise InputError(
                    f"{file} and {run.files[0]} are pieces of the run {run.id!r}, but differ in their channels "
                    "or sample rate. If they are separate recordings, give each its own `run`."
                )
        parts = [piece.values[[piece.channels.index(name) for name in first.channels]] for piece in pieces]
        place = place_in_pieces([piece.place for piece in pieces], [part.shape[1] for part in parts])
        clocks = [piece.clock for piece in pieces if piece.clock]
        clock = (min(clocks)[0], max(clocks)[1]) if clocks else None
        return replace(first, values=np.concatenate(parts, axis=1), place=place, clock=clock)

    def read(self, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
        if cached := self._window_cache.get(version(run), channels, spans):
            return cached
        recording = self._load_run(run)
        if missing := [name for name in channels if name not in recording.channels]:
            raise InputError(
                f"{run.files[0]} has no channel {missing[0]!r}, only {abbreviate(recording.channels, 12)}. "
                "Channels are matched by name: rename its columns, or choose others with --channels."
            )
        rows = [recording.channels.index(name) for name in channels]
        windows = [recording.values[rows, start:stop] for start, stop in spans]
        for (start, _), window in zip(spans, windows, strict=True):
            if not np.isfinite(window).all():
                sample, row = np.argwhere(~np.isfinite(window.T))[0]
                raise InputError(
                    f"{recording.place(start + int(sample))}: {channels[row]} is missing or not finite. "
                    "Repair the recording, leave it out, or choose other channels with --channels."
                )
        return windows

    @cached_property
    def _listing(self) -> Catalogue:
        return with_stated_faults(self.listing(), self.faults)

    @cached_property
    def _window_cache(self) -> WindowCache:
        return WindowCache(self._listing.windowing)

    @cached_property
    def _reference(self) -> Reference:
        """From the first file that can be read."""
        errors = []
        for run in sorted(self._listing.runs, key=lambda run: run.id)[:MAX_TRIED_FILES]:
            try:
                recording = self.recording(file := run.files[0])
                break
            except InputError as error:
                errors.append(error)
        else:
            raise errors[0]
        if len(self.units) not in (0, 1, len(recording.channels)):
            raise InputError(
                f"{file} has {len(recording.channels)} channels, but `units` gives {len(self.units)}. "
                "Give a unit for every column but the time."
            )
        units = dict(zip(recording.channels, recording.units, strict=True))
        return Reference(file, units, recording.named, recording.window)

    @cached_property
    def _warned_files(self) -> set[File]:
        return set()

    def _warn(self, file: File, remarks: Sequence[str]) -> None:
        if remarks and (whole := replace(file, part=())) not in self._warned_files:
            self._warned_files.add(whole)
            if len(self._warned_files) <= MAX_WARNED_FILES:
                log.warning("%s: %s.", file, "; ".join(remarks))
            elif len(self._warned_files) == MAX_WARNED_FILES + 1:
                log.warning("More files have similar warnings.")

    def read_file(self, file: File) -> Recording:
        return read_signal(file, self.options)

    def recording(self, file: File) -> Recording:
        """One file's channels, before they are compared with the dataset's."""
        recording = self.read_file(file)
        if recording.named or not self.names:
            return recording
        if len(self.names) != len(recording.channels):
            raise InputError(
                f"{file} has {len(recording.channels)} channels, but `names` gives {len(self.names)}. "
                "Name every column but the time."
            )
        return replace(recording, channels=self.names, named=True)

    def _load_piece(self, file: File, stated_rate: float) -> Recording:
        recording, reference = self.recording(file), self._reference
        first, units = reference.file, reference.units
        if recording.window != reference.window:
            raise InputError(
                f"{file} has windows of {recording.window} samples, but {first} of {reference.window}. "
                "Save them with one length."
            )
        spelling = {key(name): name for name in units}
        channels = tuple(spelling.get(key(name), name) for name in recording.channels)
        one_channel, kinds = len(channels) == len(units) == 1, {kind(name) for name in (*channels, *units)} - {"other"}
        if one_channel and len(kinds) < 2 and not (recording.named and reference.named):
            channels = tuple(units)
        rate, place = self.rate_of(file, recording, stated_rate or self.sample_rate or 0.0), recording.place
        recording = self._convert_units(file, replace(recording, channels=channels))
        remarks = list(recording.remarks)
        if recording.timing:
            remarks.append(f"{recording.timing}; its samples are taken as evenly spaced")
        if extra := [name for name in channels if name not in units]:
            remarks.append(f"{abbreviate(extra)} cannot be used, since {first.name} has no such channel")
        self._warn(file, remarks)
        return replace(recording, sample_rate=rate, place=lambda sample: f"{file}, {place(sample)}")

    def _convert_units(self, file: File, recording: Recording) -> Recording:
        """The recording in the units of the first file. A unit that is not stated is never guessed."""
        first, units = self._reference.file, self._reference.units
        assumed = dict(zip(units, cycle(self.units or ("",))))
        for row, (name, stated) in enumerate(zip(recording.channels, recording.units, strict=True)):
            if name not in units or stated == units[name] or kind(name) == "tacho":
                continue
            unit, target = stated or assumed[name], units[name] or assumed[name]
            if not unit or not target:
                with_unit, without_unit = (file, first) if unit else (first, file)
                raise InputError(
                    f"{with_unit} gives {name} in {unit or target}, but {without_unit} states no unit for it. "
                    f"State it in the header, as in `{name} ({unit or target})`, or for all files that state none: "
                    f"{self.name}:path={self.path},units=[UNIT]."
                )
            if (scale := factor(unit, target)) is None:
                raise InputError(
                    f"{file} gives {name} in {unit}, but {first} gives it in {target}, and one cannot be converted to "
                    "the other. Save them in one unit."
                )
            if scale != 1:
                values = recording.values.astype(np.float64)
                values[row] *= scale
                remarks = (*recording.remarks, f"{name} is converted from {unit} to {target}")
                recording = replace(recording, values=values, remarks=remarks)
        return recording

    def rate_of(self, file: File, recording: Recording, stated: float) -> float:
        """The sample rate of a recording, for which the user states `stated` hertz, or 0."""
        known = [rate for rate in recording.rates if rate.basis == "stated"]
        rates = known or recording.rates
        if stated and rates and not any(rate.allows(stated) for rate in rates):
            raise InputError(
                f"{file} gives a sample rate of {rates[0].hertz:g} Hz, but {stated:g} Hz is stated for it. "
                f"See {rates[0].source}. Correct the stated rate, or leave it out."
            )
        if stated or recording.sample_rate:
            return stated or recording.sample_rate
        if known:
            choices = {rate.source + f" ({rate.hertz:g} Hz)": f"{rate.hertz:.10g}" for rate in known}
            raise UnclearRate(self.options.ask(f"{file} gives several sample rates.", "sample_rate", choices))
        if rates:
            rate = rates[-1]
            by_unit = {unit: rate.hertz / seconds for unit, seconds in SECONDS.items()}
            units = {f"{hertz:g} Hz": unit for unit, hertz in by_unit.items() if 0.01 <= hertz <= 2e6 or unit == "s"}
            cause = f"{file} gives no unit for {rate.source}, which rises by {1 / rate.hertz:.4g} per sample."
            error = NoSampleRate if rate.basis == "whole numbers" else UnclearRate
            raise error(f"{self.options.ask(cause, 'time_unit', units)}\nOr give `sample_rate`, in hertz.")
        cause = f"{file} does not tell its sample rate{f' ({recording.timing})' if recording.timing else ''}."
        example = self.options.ask(cause, "sample_rate", {"12800 Hz, as an example": 12800})
        raise NoSampleRate(f"{example}\nOr give it in a sample_rate_hz column of runs.csv.")


def _is_one_file(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() != ".zip"


def _is_chosen(file: File, patterns: Sequence[str]) -> bool:
    """A file in no known format is read as text, if a pattern names its extension."""
    path = PurePosixPath(str(file).lower())
    fitting = [pattern.lower() for pattern in patterns if pattern and path.match(pattern.lower().replace("\\", "/"))]
    if is_known_format(file):
        return is_recording(file) and bool(fitting or not patterns)
    return any(pattern.endswith(suffix(file) or path.name) for pattern in fitting)
