"""The first phase: read each run once, and compute every view of it that the cache lacks."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from rigbench.contracts.catalogue import Run, Span
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.contracts.machine import MACHINE_FACTS
from rigbench.contracts.protocol import Grant
from rigbench.data.noise import white_noise
from rigbench.data.reading import cut_spans, read_at_rate, read_whole
from rigbench.data.resolved_view import ResolvedView, at_rate
from rigbench.data.window_table import WindowTable
from rigbench.hashing import digest
from rigbench.store.cache import slot
from rigbench.threads import TimedOut, in_threads, within


@dataclass(eq=False)
class Piece:
    """One view of some spans of one run."""

    view: ResolvedView
    run: Run
    spans: tuple[Span, ...]
    snr_db: float | None
    key: str | None
    x: np.ndarray | None = None
    seconds: float = 0.0
    error: Exception | None = None

    @property
    def rate(self) -> float:
        return self.view.rate_and_limit(self.run)[0]

    @property
    def spans_to_read(self) -> tuple[Span, ...]:
        return at_rate(self.spans, self.run.sample_rate, self.rate)


@dataclass(eq=False)
class ViewLayout:
    """The pieces that some tasks need, and each grant's rows in the table of their windows."""

    view: ResolvedView
    key: str | None
    pieces: dict[tuple[str, tuple[Span, ...], float | None], tuple[Piece, int]] = field(default_factory=dict)
    size: int = 0
    _rows: dict[tuple[Grant, float | None], np.ndarray] = field(default_factory=dict)

    def rows(self, grants: Sequence[Grant], snr_db: float | None = None) -> np.ndarray:
        return np.concatenate([self._rows_of(grant, snr_db) for grant in grants] or [np.empty(0, int)])

    def _rows_of(self, grant: Grant, snr_db: float | None) -> np.ndarray:
        if (grant, snr_db) not in self._rows:
            run, requested = self.view.catalogue.run(grant.run), self.view.spans(grant)
            default = self.view.catalogue.spans(run)
            # Tasks that pick among the default windows share one piece.
            spans = default if set(requested) <= set(default) else requested
            if (name := (run.id, spans, snr_db)) not in self.pieces:
                facts = (run.identity, run.speed_rpm, run.machine, run.samples, self.view.rate_and_limit(run)[0])
                key = self.key and digest(self.key, facts, spans, snr_db)
                self.pieces[name] = Piece(self.view, run, spans, snr_db, key), self.size
                self.size += len(spans)
            row = {span: index for index, span in enumerate(spans, self.pieces[name][1])}
            self._rows[grant, snr_db] = np.array([row[span] for span in requested])
        return self._rows[grant, snr_db]

    def table(self) -> tuple[np.ndarray, WindowTable]:
        """The windows and their metadata. Raises the first error that computing a piece raised."""
        view, catalogue = self.view, self.view.catalogue
        pieces = [piece for piece, _ in self.pieces.values()]
        for piece in pieces:
            if piece.error:
                raise piece.error
        x = np.concatenate([piece.x for piece in pieces if piece.x is not None])
        label = {name: index for index, name in enumerate(catalogue.labels)}

        def per_window(value: Callable[[Run], float | list[float]]) -> np.ndarray:
            return np.repeat([value(piece.run) for piece in pieces], [len(piece.spans) for piece in pieces], axis=0)

        return x[:, view.columns] if view.features else x, WindowTable(
            run=per_window(lambda run: catalogue.position[run.id]),
            start=np.array([start for piece in pieces for start, _ in piece.spans]),
            label=per_window(lambda run: label[run.label]),
            speed_rpm=per_window(lambda run: np.nan if run.speed_rpm is None else run.speed_rpm),
            machine=dict(zip(MACHINE_FACTS, per_window(_machine_facts).T, strict=True)),
            labels=catalogue.labels,
            faults=view.rig.faults,
            states=np.array(list(catalogue.states.values()), dtype=int),
            components=catalogue.components,
            level_counts=catalogue.level_counts,
            channels=view.channels,
            feature_names=tuple(view.names[column] for column in view.columns),
            sample_rate=view.rig.sample_rate,
        )

    def seconds_per_run(self) -> float:
        return float(np.mean([piece.seconds for piece, _ in self.pieces.values()]))


def _machine_facts(run: Run) -> list[float]:
    return [run.machine.facts.get(name, np.nan) for name in MACHINE_FACTS]


def fill(
    pieces: Sequence[tuple[Dataset, Run, Piece]],
    threads: int | None,
    timeout: float | None,
    progress: Callable[[int, int], None],
) -> None:
    """Give each piece its windows. The run that comes with a piece is the one before resampling."""
    first: dict[object, Piece] = {}
    missing: dict[tuple[Dataset, str], tuple[Dataset, Run, list[Piece]]] = {}
    for dataset, run, piece in pieces:
        if first.setdefault(piece.key or piece, piece) is not piece:
            continue
        if entry := slot("views", piece.key).read():
            piece.x, piece.seconds = entry[0]["x"], entry[1]
        else:
            missing.setdefault((dataset, run.id), (dataset, run, []))[2].append(piece)
    compute = partial(_compute, timeout=timeout, timed_out={})
    for done, _ in enumerate(in_threads(lambda work: compute(*work), list(missing.values()), threads), 1):
        progress(done, len(missing))
    for _, _, piece in pieces:
        original = first[piece.key or piece]
        piece.x, piece.seconds, piece.error = original.x, original.seconds, original.error


def _compute(
    dataset: Dataset, run: Run, pieces: list[Piece], timeout: float | None, timed_out: dict[ResolvedView, TimedOut]
) -> None:
    """A view in `timed_out` is not tried on further runs."""
    for rate, is_clean in {(piece.rate, piece.snr_db is None) for piece in pieces}:
        alike = [piece for piece in pieces if (piece.rate, piece.snr_db is None) == (rate, is_clean)]
        names = list(dict.fromkeys(name for piece in alike for name in piece.view.inputs))
        spans = sorted({span for piece in alike for span in piece.spans_to_read})
        description, noise = f"Reading {run.id}", {}
        if is_clean:
            windows = within(timeout, description, partial(read_at_rate, rate, dataset, run, names, spans))
        else:  # One reading and one draw of noise serve every level.
            whole = within(timeout, description, partial(read_whole, rate, dataset, run, names))
            # A noisy tachometer would test the pulse counter, and not the method.
            whole_noise = white_noise(run, names, alike[0].view.catalogue.tacho, whole)
            windows, noise = cut_spans(whole, spans), dict(zip(spans, cut_spans(whole_noise, spans), strict=True))
        signal = dict(zip(spans, windows, strict=True))
        for piece in alike:
            rows = [names.index(name) for name in piece.view.inputs]
            x = np.stack([signal[span][rows] for span in piece.spans_to_read], dtype=np.float64)
            if piece.snr_db is not None:
                x += np.stack([noise[span][rows] for span in piece.spans_to_read]) * 10 ** (-piece.snr_db / 20)
            if not np.isfinite(x).all():
                raise InputError(f"{run.id} has missing or infinite values. Fix the file, or leave the run out.")
            try:
                if piece.view in timed_out:
                    raise timed_out[piece.view]
                within(timeout, f"Computing the features of {run.id}", partial(_set_windows, piece, x))
            except TimedOut as error:
                piece.error = timed_out[piece.view] = error
            except Exception as error:
                piece.error = error


def _set_windows(piece: Piece, x: np.ndarray) -> None:
    started = time.thread_time()
    piece.x = piece.view.compute(x, piece.rate, piece.run.speed_rpm, piece.run.machine)
    piece.seconds = time.thread_time() - started
    slot("views", piece.key).save({"x": piece.x}, piece.seconds)
