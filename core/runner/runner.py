"""Running jobs, and returning their rows."""

import logging
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, TypeVar, cast

from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.job import Job
from rigbench.contracts.method import Method, Needs
from rigbench.contracts.plugin import Plugin
from rigbench.contracts.protocol import Grant, Protocol, Setting, Task
from rigbench.contracts.row import Row
from rigbench.data.harmonise import harmonise
from rigbench.data.measuring import measured
from rigbench.data.views import ViewLayout, fill
from rigbench.notices import log
from rigbench.progress import Progress
from rigbench.registry.loading import importing
from rigbench.registry.registry import Registry
from rigbench.runner.assembly import assemble, failed_row
from rigbench.runner.devices import DEVICES, gpu_slots, local_device
from rigbench.runner.external import ExternalFits
from rigbench.runner.fit_queue import FitQueue, PendingRow
from rigbench.runner.phases import Phases
from rigbench.runner.planning import Data, FitSpec, Plan, Planner, Tasks
from rigbench.runner.pools import InProcess, Pool, Processes
from rigbench.runner.results_folder import ResultsFolder
from rigbench.runner.worker import Failure
from rigbench.store.fingerprint import Code, Fingerprints
from rigbench.threads import cores
from rigbench.tracebacks import Trace

EARLY_WORKERS = 8
"""At most this many start before the number of tasks is known."""
P = TypeVar("P", bound=Plugin)
RowsCallback = Callable[[list[Row]], None]


@dataclass(frozen=True, kw_only=True)
class Execution:
    """How and where to run. Only the device can change a result."""

    jobs: int | None = None
    """Worker processes: by default one per core, or fewer if the GPUs lack room. With 0, fits run in this process."""
    timeout: float | None = None
    """Seconds for one task or one pretraining, and for reading one run or computing its features."""
    device: str = "auto"
    scheduler: str | None = None
    out: Path | None = None
    """The results folder. With none, rows are only returned."""

    def __post_init__(self) -> None:
        if self.jobs is not None and not 0 <= self.jobs <= 1024:
            raise InputError(f"`jobs` must be from 0 to 1024, not {self.jobs}.")
        if self.timeout is not None and (not 0 < self.timeout < 1e9 or self.jobs == 0):
            raise InputError("`timeout` must be a number of seconds above 0, and needs 1 or more `jobs`.")
        if self.device not in DEVICES:
            raise InputError(f"The device is auto, cpu, cuda or mps, not {self.device!r}.")


class Runner:
    def __init__(self, registry: Registry, execution: Execution | None = None) -> None:
        self.registry, self.execution = registry, execution or Execution()
        self._fingerprints = Fingerprints()
        self._planner = Planner(registry, self._fingerprints, self._device)
        self._built: dict[object, Any] = {}
        self._data: dict[Dataset, Data] = {}
        self._pool: Pool | None = None
        self._logged: set[str] = set()
        for module in registry.files:  # No other process can import a plugin file by its module's name.
            import cloudpickle

            cloudpickle.register_pickle_by_value(sys.modules[module])

    def catalogue(self, dataset: Dataset) -> Catalogue:
        """The dataset's measured catalogue."""
        return self._measure(dataset).catalogue

    def restrict(self, dataset: Dataset, catalogue: Catalogue) -> None:
        """From now on, use only these of the dataset's measured runs and columns."""
        self._data[dataset] = self._planner.data(dataset, catalogue)

    def training_set(self, job: Job) -> tuple[FitSpec, Batch]:
        """All the dataset's runs as one support for the job's method. No task is drawn."""
        data = self._measure(self._build(Dataset, job.dataset))
        catalogue = harmonise(data.catalogue, Protocol(), job.channels, job.window, job.windows)
        if len(catalogue.labels) < 2:
            raise InputError(f"{catalogue.name} has only the state {catalogue.labels[0]}. Label runs of two or more.")
        support = tuple(Grant(run.id) for runs in catalogue.classes.values() for run in runs)
        tasks = Tasks(Setting("all", (Task(seed=0, support=support, query=()),)), catalogue)
        with importing(self._fingerprints.sources):
            spec = self._planner.fit_spec(job, data, tasks, self._build(Method, job.method))
            layout = ViewLayout(spec.resolved_view, spec.view_key)
            rows = layout.rows(support)
            pieces = [(data.dataset, data.catalogue.run(piece.run.id), piece) for piece, _ in layout.pieces.values()]
            with closing(Progress()) as progress:
                fill(pieces, self.execution.jobs, self.execution.timeout, partial(progress.show, "Reading runs"))
        x, table = layout.table()
        return spec, table.labelled(x, rows, table.classes(rows))

    def supported(self, jobs: Sequence[Job]) -> list[Job]:
        """The jobs whose protocol suits the data. For the others, the reason is logged."""
        supported = []
        for job in jobs:
            data, protocol = self._data_and_protocol(job)
            tasks = self._planner.drawn(job, data, protocol)[1]
            if isinstance(tasks, Skip):
                self._log_once(logging.INFO, f"{protocol.name} does not fit {data.catalogue.name}: {tasks}")
            else:
                supported.append(job)
        return supported

    def settings(self, job: Job) -> list[Setting]:
        """The job's tasks. There are none if its protocol does not suit the data."""
        data, protocol = self._data_and_protocol(job)
        drawn = self._planner.drawn(job, data, protocol)[1]
        return [] if isinstance(drawn, Skip) else [tasks.setting for tasks in drawn]

    def execute(self, jobs: Sequence[Job], on_first_table: RowsCallback | None = None) -> list[list[Row]]:
        """For each job, a row for each of its protocol's settings. Each is stored as soon as it is finished.

        `on_first_table` gets the rows of the first job's dataset and protocol, if they finish before the others.
        """
        datasets = [self._build(Dataset, job.dataset) for job in jobs]
        protocols = [self._build(Protocol, job.protocol) for job in jobs]
        methods = [self._build(Method, job.method) for job in jobs]
        if self.execution.device != "auto":
            self._device()  # Raises at once if there is no GPU.
        folder = ResultsFolder(self.execution.out) if self.execution.out else None
        try:
            with importing(self._fingerprints.sources):
                plans = [
                    self._planner.plan(job, self._measure(dataset, methods), protocol, method)
                    for job, dataset, protocol, method in zip(jobs, datasets, protocols, methods, strict=True)
                ]
                rows = self._rows([plan for group in plans for plan in group], folder, on_first_table)
        finally:
            if self._pool:
                self._pool.close()
            self._pool = None
        return [[rows[plan] for plan in group] for group in plans]

    def hand_out(self, job: Job) -> ExternalFits:
        """The job's tasks with their windows, for the caller to fit."""
        data, protocol = self._data_and_protocol(job)
        with importing(self._fingerprints.sources):
            plans = self._planner.plan(job, data, protocol, self._build(Method, job.method))
            return ExternalFits(plans, self.execution.jobs)

    def _rows(self, plans: list[Plan], folder: ResultsFolder | None, on_first: RowsCallback | None) -> dict[Plan, Row]:
        rows: dict[Plan, Row] = {}
        queues: dict[object, FitQueue] = {}
        tables = [(plan.header.data_id, plan.header.protocol) for plan in plans]
        first, progress = [plan for plan, table in zip(plans, tables, strict=True) if table == tables[0]], Progress()

        def keep(plan: Plan, row: Row, trace: Trace | None = None) -> None:
            if trace:
                self._log_once(logging.ERROR, f"{row.header.variant} failed:\n{trace}")
            rows[plan] = folder.store(row) if folder else row

        def finish(pending: PendingRow, fits: FitQueue, failure: Failure | None) -> None:
            pending.over = True
            if failure:
                keep(pending.plan, failed_row(pending.plan, failure), failure.trace)
            else:
                keep(pending.plan, assemble(pending.plan, fits, cached=False))
            if on_first and first and len(rows) < len(plans) and all(plan in rows for plan in first):
                progress.close()
                on_first([rows[plan] for plan in first])
                first.clear()

        for plan in plans:
            header, spec = plan.header, plan.fit_spec
            if spec is None:
                assert header.status != "ok"
                keep(plan, failed_row(plan, Failure(header.status, header.reason)), plan.trace)
            elif folder and (stored := folder.reusable(header)):
                rows[plan] = stored
            else:
                identity = spec.key or (spec.method, spec.analyses, repr(spec.context), spec.resolved_view.rig)
                name = identity, id(plan.catalogue)
                fits = queues[name] = queues.get(name) or FitQueue(spec)
                if not fits.add_row(plan).waiting:
                    keep(plan, assemble(plan, fits, cached=True))
        if busy := [fits for fits in queues.values() if fits.queue]:
            specs = [fits.fit_spec for fits in busy]
            pool = self._open_pool(specs, needs := self._early_needs([spec.method for spec in specs]))
            pool.warm(needs, sum(len(fits.queue) for fits in busy))
            Phases(busy, pool, self.execution.jobs, self.execution.timeout, finish, progress).run(on_first is not None)
        return rows

    def _measure(self, dataset: Dataset, methods: Sequence[Method] = ()) -> Data:
        def warm() -> None:
            """New files almost always need new fits, so the workers start their imports while the files are read."""
            if methods and not self.execution.scheduler:
                needs = self._early_needs(methods)
                self._open_pool([], needs).warm(needs, EARLY_WORKERS)

        if dataset not in self._data:
            with importing(self._fingerprints.sources):
                catalogue = measured(dataset, self._fingerprints, self.execution.jobs, warm, self.execution.timeout)
            self._data[dataset] = self._planner.data(dataset, catalogue)
        return self._data[dataset]

    def _data_and_protocol(self, job: Job) -> tuple[Data, Protocol]:
        return self._measure(self._build(Dataset, job.dataset)), self._build(Protocol, job.protocol)

    def _early_needs(self, methods: Sequence[Method]) -> Needs:
        """The first method's libraries, and whether any uses the device. A user's modules load once hashed."""
        try:
            needs = [method.needs() for method in methods]
        except Exception:
            return Needs()  # Planning reports it, on the method's own rows.
        packages = tuple(name for name in needs[0].packages if self._fingerprints.is_library(name.partition(".")[0]))
        unused = tuple(set.intersection(*(set(need.unused) for need in needs)))
        return Needs(packages=packages, unused=unused, device=any(need.device for need in needs))

    def _build(self, base: type[P], spec: Any) -> P:
        name = (base, spec if isinstance(spec, str | Plugin) else repr(spec))
        if name not in self._built:
            self._built[name] = self.registry.build(base, spec)
        return cast(P, self._built[name])

    def _open_pool(self, specs: Sequence[FitSpec], needs: Needs) -> Pool:
        if self._pool is None:
            jobs = self.execution.jobs
            if self.execution.scheduler:
                from rigbench.runner.cluster import Cluster

                self._pool = Cluster(self.execution.scheduler, self._worker_code(specs), self._fingerprints.sources)
            elif jobs == 0:
                self._pool = InProcess()
            else:
                device = self._device() if needs.device else "cpu"
                slots: list[dict[str, str]] = [{}] * cores() if device == "cpu" else gpu_slots(device)
                size = jobs or min(cores(), len(slots))
                self._pool = Processes(list(islice(cycle(slots), size)), self._fingerprints.sources)
        return self._pool

    def _worker_code(self, specs: Sequence[FitSpec]) -> list[Code | None]:
        plugins: list[Plugin] = []
        for spec in specs:
            plugins += [spec.method, *spec.analyses, *(pretrainer for pretrainer, _ in spec.pretrainers.values())]
        return [self._fingerprints.modules("rigbench.runner.worker"), *map(self._fingerprints.code, plugins)]

    def _device(self) -> str:
        if self.execution.scheduler:
            return "cpu" if self.execution.device == "auto" else self.execution.device
        return local_device(self.execution.device)

    def _log_once(self, level: int, message: str) -> None:
        if message not in self._logged:
            self._logged.add(message)
            log.log(level, "%s", message)
