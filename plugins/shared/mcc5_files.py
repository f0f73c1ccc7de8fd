"""What MCC5-THU's motor and gearbox files have in common: their size, their rate and their wiring faults."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import ClassVar

import numpy as np

from rigbench.contracts.catalogue import Run, Span, Windowing
from rigbench.contracts.dataset import Extent, Signal
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.io.csv_rows import Content, CutShort, Irregular, Rows
from rigbench.io.window_cache import WindowCache, version
from rigbench.plugins.shared.mcc5 import SAMPLE_RATE
from rigbench.plugins.shared.named_files import DOWNLOAD_AGAIN, NamedFiles

PHASES = ("current_a", "current_b", "current_c")
PROBES = Windowing(1024, 8)
"""The windows that decide a run's torque sign and phase order. Those at standstill have no effect."""
SPREADSHEET_ROWS = 2**20


class Mcc5Files(NamedFiles):
    """CSV files of over 60 MB, of which only the windows that are asked for are parsed."""

    normalise: bool = True
    """Make torque positive and the phase order A-B-C. As recorded, both give the label away."""

    distinct_runs: ClassVar[bool] = True
    columns: ClassVar[tuple[str, ...]]
    """All of a file's columns."""
    default_channels: ClassVar[tuple[str, ...]]
    full_length: ClassVar[int]
    """The fewest rows of a published file."""

    def rows(self, content: Content) -> Rows:
        """The file in its published form."""
        raise NotImplementedError

    def parse_all(self, file: File) -> np.ndarray:
        """(columns, rows) from a file in any form, or an error that says what is wrong with it."""
        raise NotImplementedError

    def measure(self, run: Run) -> Extent:
        (file,) = run.files
        if not file.member:
            return self._extent(file)
        # Inflating is most of the cost of a zipped file, so the usual windows are kept while it is open.
        file_version, channels = version(run), self.default_channels
        with file.mapped():
            extent = self._extent(file)
            with suppress(InputError):  # A damaged row matters only if it is asked for.
                self._window_cache.keep(file_version, channels, extent.samples, partial(self.read, run, channels))
        return extent

    def _extent(self, file: File) -> Extent:
        length = self._length(file)
        if length < self.full_length and (longer := self._longer_than(file)):
            cause = (
                "a spreadsheet, which has no more rows"
                if SPREADSHEET_ROWS - length in (0, 1)
                else "a copy that stopped"
            )
            raise InputError(
                f"{file} is truncated: it has {length:,} rows, and {longer.name} has {self._length(longer):,}. "
                f"The likely cause is {cause}. {DOWNLOAD_AGAIN}"
            )
        return Extent(length, tuple(channel.name for channel in self.channels), SAMPLE_RATE)

    def load(self, run: Run) -> Signal:
        names = tuple(channel.name for channel in self.channels)
        with run.files[0].mapped():  # Keeps a zipped file inflated.
            return Signal(self.read(run, names, [(0, self._extent(run.files[0]).samples)])[0], names, SAMPLE_RATE)

    def read(self, run: Run, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray]:
        if cached := self._window_cache.get(version(run), channels, spans):
            return cached
        torque = self.normalise and "torque" in channels
        phases = self.normalise and not set(PHASES[1:]).isdisjoint(channels)
        names = list(dict.fromkeys([*channels, *(PHASES if phases else ())]))
        parsed = self._parse(run.files[0], names, spans, probe=torque or phases)
        if not torque and not phases:
            return (
                parsed if len(names) == len(channels) else [part[list(map(names.index, channels))] for part in parsed]
            )
        probes = dict(zip(names, np.stack(parsed[len(spans) :], axis=1), strict=True))
        if phases and _is_negative_sequence(*(probes[name] for name in PHASES)):
            swap = dict(zip(PHASES[1:], PHASES[:0:-1], strict=True))
            channels = [swap.get(name, name) for name in channels]
        signs = [[-1.0 if name == "torque" and probes[name].mean() < 0 else 1.0] for name in channels]
        return [part[list(map(names.index, channels))] * signs for part in parsed[: len(spans)]]

    def _parse(self, file: File, names: Sequence[str], spans: Sequence[Span], probe: bool) -> list[np.ndarray]:
        """The spans, and after them the probes if they are asked for."""

        def with_probes(length: int) -> list[Span]:
            if any(not 0 <= start < stop <= length for start, stop in spans):
                raise InputError(f"{file} has {length:,} rows, fewer than are asked for. If it has changed, run again.")
            probes = PROBES.spans(length) if length >= PROBES.length else [(0, length)]
            return [*spans, *(probes if probe else ())]

        columns = [self.columns.index(name) for name in names]
        try:
            with file.mapped() as content:
                rows = self.rows(content)
                return rows.read(columns, with_probes(rows.count)) if spans else []
        except Irregular as irregular:
            values = self._parse_irregular(file, irregular)[columns]
        return [values[:, start:stop] for start, stop in with_probes(values.shape[1])]

    def _longer_than(self, file: File) -> File | None:
        """A longer file of the dataset. If all are equally short, they were shortened on purpose."""
        for other in self._files if file in self._files else ():
            with suppress(InputError):
                if self._length(other) > self._length(file):
                    return other
        return None

    def _length(self, file: File) -> int:
        if file not in self._lengths:
            try:
                with file.mapped() as content:
                    self._lengths[file] = self.rows(content).count
            except Irregular as irregular:
                self._lengths[file] = self._parse_irregular(file, irregular).shape[1]
        return self._lengths[file]

    def _parse_irregular(self, file: File, irregular: Irregular) -> np.ndarray:
        if isinstance(irregular, CutShort):
            raise InputError(f"{file} is truncated: it ends in the middle of a row. {DOWNLOAD_AGAIN}") from None
        return self.parse_all(file)

    @cached_property
    def _window_cache(self) -> WindowCache:
        return WindowCache(self.windowing, max_bytes=2**28)  # Room for all 288 runs of the motor.

    @cached_property
    def _lengths(self) -> dict[File, int]:
        return {}

    @cached_property
    def _files(self) -> list[File]:
        return [named.file for named in self.find()[0]]


def _is_negative_sequence(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> bool:
    """Whether the currents' space vector turns A-C-B. Each phase is (probes, samples)."""
    vector = a + b * np.exp(2j * np.pi / 3) + c * np.exp(-2j * np.pi / 3)
    lag = 32  # An eighth of a cycle at the fastest supply frequency, 50 Hz.
    return bool(np.vdot(vector[:, :-lag], vector[:, lag:]).imag < 0)
