"""A benchmark for machine fault diagnosis under audited splits."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Catalogue, Channel, Fold, Run, Span, Windowing
from rigbench.contracts.dataset import Dataset, Extent, Signal
from rigbench.contracts.errors import AuditError, InputError, Skip
from rigbench.contracts.features import Features, Windows
from rigbench.contracts.files import File
from rigbench.contracts.job import Job
from rigbench.contracts.machine import Machine
from rigbench.contracts.method import Context, Method, Needs, Pretrainer, Rig, View
from rigbench.contracts.protocol import Draw, Grant, Promise, Protocol, Setting, Task
from rigbench.contracts.row import Row
from rigbench.contracts.study import Study
from rigbench.notices import enable_notices
from rigbench.registry.hooks import Register, hookimpl, register

__version__ = "0.2.0"
__all__ = [
    "AuditError", "Batch", "Catalogue", "Channel", "Context", "Dataset", "Draw", "Extent", "Features", "File", "Fold",
    "Grant", "InputError", "Job", "Machine", "Method", "Needs", "Pretrainer", "Promise", "Protocol", "Register", "Rig",
    "Row", "Run", "Setting", "Signal", "Skip", "Span", "Study", "Task", "View", "Windowing", "Windows", "cache",
    "check", "diagnose", "explain", "fetch", "fit", "from_arrays", "hookimpl", "inspect", "list", "new", "register",
    "report", "reproduce", "run", "splits",
]  # fmt: skip

enable_notices()

if TYPE_CHECKING:
    from rigbench.commands.cache import cache as cache
    from rigbench.commands.check import check as check
    from rigbench.commands.diagnose import diagnose as diagnose
    from rigbench.commands.explain import explain as explain
    from rigbench.commands.fetch import fetch as fetch
    from rigbench.commands.fit import fit as fit
    from rigbench.commands.from_arrays import from_arrays as from_arrays
    from rigbench.commands.inspect import inspect as inspect
    from rigbench.commands.list import list as list
    from rigbench.commands.new import new as new
    from rigbench.commands.report import report as report
    from rigbench.commands.reproduce import reproduce as reproduce
    from rigbench.commands.run import run as run
    from rigbench.commands.splits import splits as splits
else:

    def __getattr__(name: str) -> Any:
        # The calls load on first use, so that a worker or a plugin imports only the contracts.
        if name in __all__:
            return getattr(import_module(f"rigbench.commands.{name}"), name)
        raise AttributeError(f"module 'rigbench' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
