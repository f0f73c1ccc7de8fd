"""The options that several commands share. Each has the name of the Python call's keyword."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from rigbench.contracts.errors import InputError

Command = Callable[..., None]


def _words(text: str | None) -> list[str] | None:
    return [word.strip() for word in text.split(",") if word.strip()] if text else None


def _seeds(text: str | None) -> list[int] | None:
    try:
        return [int(word) for word in _words(text) or ()] or None
    except ValueError:
        raise InputError(f"--seeds takes whole numbers, not {text!r}.") from None


def _window_count(text: str | None) -> int | str | None:
    if text is None or text == "all":
        return text
    if not text.isdecimal():
        raise InputError(f"--windows takes a whole number or all, not {text!r}.")
    return int(text)


def _option(kind: Any, metavar: str | None, help: str, *flags: str, **settings: Any) -> Any:
    return Annotated[kind | None, typer.Option(*flags, metavar=metavar, help=help, **settings)]


OPTIONS = {
    "plugins": _option(list[Path], "FILE.py", "Load plugins from a file.", "--plugin"),
    "channels": _option(str, "A,B", "Channels, by name or kind.", callback=_words),
    "window": _option(int, "N", "Samples per window."),
    "windows": _option(str, "N|all", "Windows per run.", callback=_window_count),
    "seeds": _option(str, "A,B", "Default: 42,52,62,72,82.", callback=_seeds),
    "episodes": _option(int, "N", "Tasks per seed. Default: 3."),
    "budget": _option(Literal["quick", "full"], None, "quick shrinks training, seeds and episodes."),
    "dev": _option(bool, None, "Score on runs that no test task queries, if any.", "--dev"),
    "jobs": _option(int, "N", "Workers. Default: one per core. 0 fits in this process."),
    "timeout": _option(float, "S", "Limit for one task, and for reading one run."),
    "device": _option(str, "auto|cpu|cuda|mps", "Where networks train."),
    "scheduler": _option(str, "ADDRESS", "Fit on this Dask cluster."),
    "out": _option(Path, "DIR", "The results folder."),
}
DEFAULTS = {"device": "auto", "out": Path("results")}
"""Those that `--help` shows. Any other option that is not given is left to the Python call."""

VIEW = ("channels", "window", "windows")
DRAW = ("seeds", "episodes", "budget")
EXECUTION = ("jobs", "timeout", "device", "scheduler")

SUITE = "standard|FILE.toml"
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def shared_options(*names: str) -> Callable[[Command], Command]:
    """Add these options to a command, which receives them in `**options`.

    In `--help` they come before the command's own keyword-only options.
    """
    keyword = inspect.Parameter.KEYWORD_ONLY
    shared = [inspect.Parameter(name, keyword, default=DEFAULTS.get(name), annotation=OPTIONS[name]) for name in names]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def call(**values: Any) -> None:
            command(**{name: value for name, value in values.items() if value is not None or name not in names})

        own = inspect.signature(command).parameters.values()
        parameters = [*(p for p in own if p.kind < keyword), *shared, *(p for p in own if p.kind == keyword)]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return call

    return decorate
