"""A progress bar on standard error, where that is a terminal."""

import sys
from typing import Any


class Progress:
    def __init__(self) -> None:
        self._bars: Any = None
        self._phases: dict[str, Any] = {}

    def show(self, phase: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            return
        if self._bars is None:
            from rich import console, progress

            columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
            self._bars = progress.Progress(*columns, console=console.Console(stderr=True), transient=True)
            self._bars.start()
        if phase not in self._phases:
            self._phases[phase] = self._bars.add_task(phase)
        self._bars.update(self._phases[phase], completed=done, total=total)

    def close(self) -> None:
        if self._bars:
            self._bars.stop()


def roughly(seconds: float) -> str:
    minutes = seconds / 60
    return f"{minutes / 60:.1f} hours" if minutes >= 90 else f"{max(1, round(minutes))} min"
