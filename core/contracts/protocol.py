"""The protocol contract."""

from dataclasses import dataclass
from math import prod
from typing import Any, ClassVar, Literal, NamedTuple

from rigbench.contracts.catalogue import Catalogue, Span
from rigbench.contracts.errors import InputError
from rigbench.contracts.plugin import Plugin

ROLES = ("source", "source_validation", "support", "validation", "unlabelled", "query")
TASK_EXTRAS = ("classes", "train_snr_db", "test_snr_db", "wrong_labels")
"""Fields that a task's hash and its stored form hold only where they are set."""
MAX_TASKS = 100_000


def check_task_count(**factors: int) -> None:
    """Refuse to draw more tasks than the limit. The product of `factors` is their number."""
    if (count := prod(factors.values())) > MAX_TASKS:
        product = " x ".join(f"{factor:,} {name}" for name, factor in factors.items() if factor > 1)
        raise InputError(f"{count:,} tasks ({product}) are over the limit of {MAX_TASKS:,}. Ask for fewer.")


class Grant(NamedTuple):
    """A run's id, and the spans of it that may be used. With no spans, the whole run."""

    run: str
    spans: tuple[Span, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Task:
    """The signal granted for each role. Training windows reach the method in this order."""

    seed: int
    """Methods take this as their random state."""
    support: tuple[Grant, ...]
    query: tuple[Grant, ...]
    validation: tuple[Grant, ...] = ()
    unlabelled: tuple[Grant, ...] = ()
    source: tuple[Grant, ...] = ()
    source_validation: tuple[Grant, ...] = ()
    fold: int = 0
    episode: int = 0
    classes: tuple[str, ...] = ()
    """The labels to choose among, for a task whose support is empty. Otherwise they are the support's."""
    train_snr_db: float | None = None
    """Set by the core, as are the next two: white noise is added to every role but the query."""
    test_snr_db: float | None = None
    wrong_labels: tuple[tuple[int, str], ...] = ()
    """Bags of the support, by position, and the label that each is given in place of its own."""

    def labels(self, catalogue: Catalogue) -> list[str]:
        """The labels to choose among, sorted."""
        return sorted({catalogue.run(id).label for id, _ in self.support} or self.classes)

    def snr_db(self, role: str) -> float | None:
        return self.test_snr_db if role == "query" else self.train_snr_db

    @property
    def extras(self) -> dict[str, Any]:
        """Those of `TASK_EXTRAS` that are set."""
        return {name: value for name in TASK_EXTRAS if (value := getattr(self, name)) not in (None, ())}


@dataclass(frozen=True, kw_only=True)
class Promise:
    """What a protocol claims of its tasks. The core audits each one against it."""

    apart: tuple[str, ...] = ("run",)
    """What training and query never share, besides samples: `run`, `combination` (compound states), or a column.

    Values of `speed_rpm` that are within slip of each other count as shared.
    """
    bag: Literal["run", "window"] = "run"
    leak: str = ""
    """How training leaks into the query. Required where runs are not kept apart. Such rows are never ranked."""
    seen_states: bool = True
    """Whether every query state occurs in support."""
    unit: str = "run"
    """What the score generalises over, and intervals resample: `run`, `combination`, or a column."""
    transductive: bool = False
    """Whether the query itself is granted as unlabelled data."""
    gap_s: float | None = None
    """Where runs are shared in time order: in each, training ends at least this many seconds before the query."""
    blocks: bool = False
    """If true, a grant's spans are consecutive blocks, in which each method chooses its own windows."""


@dataclass(frozen=True)
class Setting:
    """A named group of tasks, which makes one row for each method."""

    name: str
    tasks: tuple[Task, ...]
    promise: Promise = Promise()
    notes: tuple[str, ...] = ()
    queries_test_runs: bool = False
    """Set by the core under `--dev`, where the development tasks had to query runs that test tasks query too."""


@dataclass(frozen=True)
class Draw:
    """How many tasks to draw, and from which seeds."""

    seeds: tuple[int, ...] = (42, 52, 62, 72, 82)
    episodes: int = 3


class Protocol(Plugin):
    """A pure function from a catalogue and seeds to tasks. Raise `Skip` where the data cannot support it."""

    kind: ClassVar[str] = "protocol"

    test_snr_db: tuple[float | Literal["clean"], ...] = ()
    """Add white noise to the query, at each of these signal-to-noise ratios. One fit serves them all."""
    train_snr_db: float | Literal["clean"] | None = None
    """Add white noise to the training data, at this signal-to-noise ratio."""
    label_noise: float = 0.0
    """The share of the support that is given a wrong label."""
    imbalance: float = 1.0
    """Each faulty class keeps this many times fewer support windows than the healthy class."""
    window_shots: int | None = None
    """Each class keeps this many windows of its support runs."""

    def admit(self, catalogue: Catalogue) -> Catalogue:
        """Leave out the runs that it cannot use. The sample rate and windowing are harmonised over the rest."""
        return catalogue

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        """The tasks. A setting named `all` covers all of them."""
        raise NotImplementedError(f"{type(self).__name__} must define settings(self, catalogue, draw)")
