"""Windows that are kept from measuring a file, so that reading them does not parse it a second time."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rigbench.contracts.catalogue import Run, Span, Windowing

ReadSpans = Callable[[Sequence[Span]], Iterable[np.ndarray]]


def version(run: Run) -> Hashable:
    """Changes whenever the run's files do."""
    return tuple((file, file.stamp()) for file in run.files)


@dataclass
class WindowCache:
    """The default windows of as many runs as fit."""

    windowing: Windowing
    max_bytes: int = 2**27
    size: int = 0
    runs: dict[Hashable, tuple[tuple[str, ...], dict[Span, np.ndarray]]] = field(default_factory=dict)

    def __reduce__(self) -> tuple[Any, ...]:
        return WindowCache, (self.windowing, self.max_bytes)  # A saved model must not hold the training recordings.

    def keep(self, version: Hashable, channels: tuple[str, ...], samples: int, read: ReadSpans) -> None:
        """Read and keep the default windows of a run of `samples` samples, if there is room."""
        if version not in self.runs and samples >= self.windowing.length and self.size < self.max_bytes:
            spans = self.windowing.spans(samples)
            windows = [window.copy() for window in read(spans)]
            self.size += sum(window.nbytes for window in windows)
            self.runs[version] = channels, dict(zip(spans, windows, strict=True))

    def get(self, version: Hashable, channels: Sequence[str], spans: Sequence[Span]) -> list[np.ndarray] | None:
        """The windows, or None unless all of them are cached and have no missing value."""
        names, cached = self.runs.get(version, ((), {}))
        if not (set(channels) <= set(names) and set(spans) <= cached.keys()):
            return None
        rows = [names.index(name) for name in channels]
        windows = [cached[span][rows] for span in spans]
        return windows if all(np.isfinite(window).all() for window in windows) else None
