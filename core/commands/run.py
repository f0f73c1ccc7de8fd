"""`rigbench.run`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rigbench.commands.arguments import channel_names, choose_methods, choose_plugins, seed_tuple
from rigbench.commands.embedding import Embedding, can_embed
from rigbench.commands.overview import overview_jobs, tells_something_new
from rigbench.commands.reference import reference_board
from rigbench.commands.results_page import update_page
from rigbench.commands.suites import JobPlan, TrackNames, job_pairs, suite_jobs, with_tracks
from rigbench.commands.sweeps import Sweeps, swept
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.contracts.method import Budget
from rigbench.contracts.plugin import as_list
from rigbench.contracts.protocol import Protocol
from rigbench.contracts.row import Row
from rigbench.defaults import STRICT_PROTOCOLS
from rigbench.leaderboard.merge import SourcedRow, disambiguate_names
from rigbench.notices import log
from rigbench.registry.registry import PathLike, Registry, refuse_arrays
from rigbench.runner.runner import Execution, Runner
from rigbench.scoring.summary import summarise

if TYPE_CHECKING:
    import pandas

    from rigbench.leaderboard.board import Board
    from rigbench.registry.suite import Suite


@dataclass(frozen=True)
class Results:
    """The rows of one call."""

    rows: list[Row]
    page: Path | None = None
    tracks: TrackNames = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    """The suite's datasets that did not run, because they are absent or incomplete."""
    suite: "Suite | None" = None

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Each row's scores, as `--json` prints them."""
        return with_tracks([summarise(row) for row in self.rows], self.tracks)

    @cached_property
    def reference(self) -> "Board | None":
        """These rows, ranked among the reference rows that have the same tasks. None if there are none."""
        return reference_board(self.rows, self.suite)

    @cached_property
    def board(self) -> "Board":
        """These rows alone, ranked."""
        from rigbench.leaderboard.board import build_board

        return build_board(map(SourcedRow, self.rows), suite=self.suite, tracks=self.tracks)

    @cached_property
    def table(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.records)

    def __repr__(self) -> str:
        shown = ["dataset", "protocol", "setting", "variant", "status", "macro_f1", "macro_f1_low", "macro_f1_high"]
        if not self.rows:
            return "Results([])"
        if any(row.header.external for row in self.rows):
            shown.append("external")
        return str(self.table[[*shown, "control", "simulated"]].assign(leaky=self.table["leak"].notna()).to_string())


def run(
    datasets: Any = None,
    methods: Any = None,
    protocols: Any = None,
    *,
    suite: PathLike | None = None,
    tracks: str | Sequence[str] | None = None,
    sweep: Sweeps = (),
    embeddings: bool = False,
    plugins: PathLike | Iterable[PathLike] = (),
    channels: str | Sequence[str] | None = None,
    window: int | None = None,
    windows: int | Literal["all"] | None = None,
    seeds: Iterable[int] | None = None,
    episodes: int | None = None,
    budget: Budget | None = None,
    dev: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    out: PathLike | None = "results",
    on_first_table: Callable[[Results], None] | None = None,
) -> Results:
    """Run every method under every protocol on every dataset, as `bench run` does.

    Each of the first three is one item or a list: a text as on the command line, or a plugin object.
    A dataset may also be a path, and a method a scikit-learn-style estimator. With `out=None`,
    nothing is written but the cache. `suite` is a file or the name of a built-in suite. `sweep` gives values
    for parameters of the methods or protocols, as in `{"epochs": [10, 20]}`. `embeddings` stores what a t-SNE needs.
    `on_first_table` gets the rows of the first dataset and protocol, if they finish before the others.
    """
    refuse_arrays(datasets)
    registry = Registry(plugins)
    for module, reason in registry.broken.items():
        log.warning("The plugin %s failed to load, and is skipped: %s", module, reason)
    datasets, protocols, methods = as_list(datasets), as_list(protocols), as_list(methods)
    options: dict[str, Any] = {
        "channels": channel_names(channels),
        "window": window,
        "windows": windows,
        "seeds": seed_tuple(seeds),
        "episodes": episodes,
        "budget": budget,
    }
    options = {name: value for name, value in options.items() if value is not None}
    rules = _read_suite(suite, [*options, "protocols"] if protocols else [*options]) if suite else None
    if tracks and not (rules and rules.tracks):
        raise InputError("--track needs a suite that has tracks, such as --suite standard.")
    selected_methods = choose_methods(registry, methods or (rules.methods if rules else ()))
    folder = None if out is None else Path(out).expanduser()
    runner = Runner(registry, Execution(jobs=jobs, timeout=timeout, device=device, scheduler=scheduler, out=folder))

    selected_protocols = [] if rules else _protocols(registry, protocols)
    selected_methods, selected_protocols = swept(registry, sweep, selected_methods, selected_protocols)

    if rules and rules.tracks:
        plan = suite_jobs(rules, registry, datasets, as_list(tracks))
    elif rules:  # A submitter may keep the data elsewhere. The report checks its content.
        fixed, options = _protocols(registry, rules.protocols), rules.task_options()
        plan = _all_pairs(runner, datasets or rules.datasets, fixed, rules.protocols, options | {"dev": dev})
    else:
        plan = _all_pairs(runner, datasets, selected_protocols, protocols, options | {"dev": dev})
    if plan.missing:
        log.warning("%s", plan.notice)
    analyses = {method: (Embedding(),) if embeddings and can_embed(method) else () for method in selected_methods}
    is_overview = not (methods or protocols or rules or sweep)
    requested = [
        replace(job, method=method, dev=dev, analyses=analyses[method])
        for job in plan.jobs
        for method in analyses
        if not is_overview or tells_something_new(runner, job, method)
    ]

    def report_early(first: list[Row]) -> None:
        if on_first_table:
            on_first_table(Results(_named(first), tracks=plan.tracks))

    rows = _named(
        [row for group in runner.execute(requested, report_early if on_first_table else None) for row in group]
    )
    return Results(rows, folder and update_page(folder, rules), plan.tracks, plan.missing, rules)


def _named(rows: Sequence[Row]) -> list[Row]:
    """Each row once, under a name of its own."""
    named, _ = disambiguate_names(list(map(SourcedRow, {row.header.id: row for row in rows}.values())))
    return [result.row for result in named]


def _read_suite(source: PathLike, task_options: Sequence[str]) -> "Suite":
    from rigbench.registry.suite import read_suite

    suite = read_suite(source)
    if task_options:
        remedy = f"Leave it out, or edit a copy of {suite.path}."
        raise InputError(f"The suite fixes the tasks, so `{task_options[0]}` cannot be given with it. {remedy}")
    return suite


def _all_pairs(
    runner: Runner,
    datasets: Sequence[Any],
    protocols: Sequence[Protocol],
    named: Sequence[Any],
    options: dict[str, Any],
) -> JobPlan:
    """Every protocol on every dataset. Protocols that were not `named` run only where they fit the data."""
    jobs = job_pairs(_datasets(runner.registry, datasets), protocols, options)
    if not named:
        return JobPlan(overview_jobs(runner, jobs))
    return JobPlan((runner.supported(jobs) or jobs) if "all" in named else jobs)


def _datasets(registry: Registry, names: Sequence[Any]) -> list[Dataset]:
    selected = [registry.build(Dataset, item) for item in names if item != "all"]
    if names and len(selected) == len(names):
        return selected
    for entry in registry.entries("dataset"):
        try:
            dataset = registry.build(Dataset, entry.name)
            if dataset.on_hand() or (names and dataset.catalogue()):
                selected.append(dataset)
        except InputError:
            continue  # It needs a path, or a download.
    return selected


def _protocols(registry: Registry, names: Sequence[Any]) -> list[Protocol]:
    leading = [] if names else [registry.build(Protocol, spec) for spec in STRICT_PROTOCOLS.values()]
    specs = [protocol.spec() for protocol in leading]
    return leading + [
        protocol for protocol in choose_plugins(registry, Protocol, names) if protocol.spec() not in specs
    ]
