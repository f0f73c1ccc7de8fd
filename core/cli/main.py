"""The entry point."""

import atexit
import gc
import io
import os
import pkgutil
import sys
from importlib import import_module

import typer

import rigbench
from rigbench.cli import commands
from rigbench.contracts.errors import InputError
from rigbench.notices import log, printed_notices
from rigbench.shell import expand_wildcards
from rigbench.tracebacks import plugin_traceback


def application(only: str | None = None) -> typer.Typer:
    """The command line. Given a subcommand's name, it loads no other."""
    app = typer.Typer(
        help="Benchmark machine fault diagnosis under audited splits.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback(invoke_without_command=True)
    def options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
        if version:
            typer.echo(f"rigbench {rigbench.__version__}")
            raise typer.Exit

    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in [only] if only in names else names:
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)
    return app


@printed_notices()
def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 if a row failed, and 2 on bad input or if nothing could run."""
    if arguments is None:
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # Else SciPy's idle threads spin, and slow the workers.
        atexit.register(gc.freeze)  # Searching the libraries for garbage at exit would take a quarter of a second.
        arguments = expand_wildcards(sys.argv[1:]) if sys.platform == "win32" else sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # As standard error does, where a code page lacks a letter.
    try:
        application(arguments[0] if arguments else None)(arguments, prog_name="bench")
    except InputError as error:
        log.error("Error: %s", error)
        sys.exit(2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:  # A dataset's or a protocol's own fault. A method's fails only its row.
        log.error("%s", plugin_traceback(error))
        sys.exit(1)
