"""Planning the rows that jobs ask for, with audited tasks and cache keys. Nothing is fitted here."""

import copy
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.util import find_spec
from statistics import median
from typing import Any

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.features import Features
from rigbench.contracts.job import Job
from rigbench.contracts.method import Analysis, Context, Method, Needs, Pretrainer, Rig, View
from rigbench.contracts.plugin import Plugin, plugins_within
from rigbench.contracts.protocol import ROLES, Grant, Protocol, Setting, Task
from rigbench.contracts.row import Header, task_to_json
from rigbench.data.blocks import block_extents
from rigbench.data.machines import machine_of
from rigbench.data.measuring import data_id
from rigbench.data.resolved_view import ResolvedView, covered, rig_of
from rigbench.hashing import digest
from rigbench.registry.hooks import HOOKS
from rigbench.registry.parameters import flatten
from rigbench.registry.registry import Registry
from rigbench.registry.spec import format_spec, single_quoted
from rigbench.runner.worker import Failure
from rigbench.shell import command_line
from rigbench.store.fingerprint import Fingerprints, variant_id
from rigbench.tasks.columns import sharing
from rigbench.tasks.drawing import draw_tasks
from rigbench.tasks.identity import TaskHasher
from rigbench.tracebacks import Trace

ENGINE = ("rigbench.runner.worker", "rigbench.data.views")
"""The core's own code between a file and a probability."""
_EXTRAS = {"torch": "torch", "catboost": "catboost", "shap": "shap", "sktime": "minirocket", "numba": "minirocket"}


@dataclass(eq=False)
class Data:
    """A measured dataset. `id` is a hash of its content, and `key` one of the code that reads it."""

    dataset: Dataset
    catalogue: Catalogue
    id: str
    key: str | None


@dataclass(eq=False)
class Tasks:
    """A setting's tasks, which every method shares."""

    setting: Setting
    catalogue: Catalogue

    @cached_property
    def hashes(self) -> list[str]:
        return list(map(TaskHasher(self.catalogue).task, self.setting.tasks))

    @cached_property
    def training_hashes(self) -> list[str]:
        """Equal for tasks that differ only in their query's noise."""
        if self.test_snr_db is None:
            return self.hashes
        hasher = TaskHasher(self.catalogue)
        return [hasher.task(replace(task, test_snr_db=None)) for task in self.setting.tasks]

    @property
    def test_snr_db(self) -> float | None:
        return self.setting.tasks[0].test_snr_db

    @cached_property
    def id(self) -> str:
        return digest(self.hashes)

    @cached_property
    def json(self) -> list[str]:
        return list(map(task_to_json, self.setting.tasks))

    @cached_property
    def whole_runs(self) -> bool:
        return not any(spans for task in self.setting.tasks for role in ROLES for _, spans in getattr(task, role))

    @cached_property
    def queried(self) -> Counter[Grant]:
        return Counter(grant for task in self.setting.tasks for grant in task.query)


@dataclass(eq=False)
class FitSpec:
    """How one method is fitted on one view. Rows with equal keys share their tasks' outcomes."""

    data: Data
    resolved_view: ResolvedView
    view_key: str | None
    method: Method
    needs: Needs
    analyses: tuple[Analysis, ...]
    context: Context
    key: str | None
    pretrainers: dict[int, tuple[Pretrainer, str | None]] = field(default_factory=dict)
    """By shots, each with its key."""

    def shots(self, task: Task) -> int:
        return min(Counter(self.resolved_view.catalogue.run(id).label for id, _ in task.support).values(), default=0)


@dataclass(eq=False)
class Plan:
    """A row whose tasks have not run yet. If it has no `fit_spec`, its header says why."""

    header: Header
    catalogue: Catalogue
    tasks: Tasks | None = None
    fit_spec: FitSpec | None = None
    trace: Trace | None = None


class Planner:
    def __init__(self, registry: Registry, fingerprints: Fingerprints, device: Callable[[], str]) -> None:
        self._registry, self._fingerprints, self._device = registry, fingerprints, device
        self._drawn: dict[object, tuple[Catalogue, list[Tasks] | Skip]] = {}
        self._catalogues: list[Catalogue] = []
        self._views: dict[tuple[Method, Rig], tuple[Method, View]] = {}
        self._variant_id = cache(variant_id)
        self.engine = fingerprints.modules(*ENGINE)

    def data(self, dataset: Dataset, catalogue: Catalogue) -> Data:
        machines = sorted({digest(machine_of(run), run.machine) for run in catalogue.runs})
        key = _key([self._fingerprints.key(dataset, paths=False)], machines)
        return Data(dataset, catalogue, data_id(dataset, catalogue), key)

    def drawn(self, job: Job, data: Data, protocol: Protocol) -> tuple[Catalogue, list[Tasks] | Skip]:
        options = (job.channels, job.window, job.windows, job.draw, job.dev)
        request = (data, self._fingerprints.key(protocol) or protocol, options)
        if request not in self._drawn:
            self._drawn[request] = self._draw(job, data, protocol)
        return self._drawn[request]

    def plan(self, job: Job, data: Data, protocol: Protocol, method: Method) -> list[Plan]:
        catalogue, drawn = self.drawn(job, data, protocol)
        if isinstance(drawn, Skip):
            header = self._header(job, data, catalogue, protocol, method, "all")
            return [Plan(replace(header, status="skipped", reason=str(drawn)), catalogue)]
        plans = []
        for tasks in drawn:
            header = self._header(job, data, catalogue, protocol, method, tasks.setting.name)
            notes = catalogue.notes + tasks.setting.notes
            header = replace(header, promise=tasks.setting.promise, notes=notes, tasks_id=tasks.id)
            header = replace(header, queries_test_runs=tasks.setting.queries_test_runs, test_snr_db=tasks.test_snr_db)
            try:
                spec = self.fit_spec(job, data, tasks, method)
            except InputError:
                raise
            except Exception as error:
                failure = Failure.of(error)
                header = replace(header, status=failure.status, reason=failure.reason)
                plans.append(Plan(header, catalogue, trace=failure.trace))
            else:
                plans.append(Plan(self._with_fit_details(header, tasks, spec), catalogue, tasks, spec))
        return plans

    def _draw(self, job: Job, data: Data, protocol: Protocol) -> tuple[Catalogue, list[Tasks] | Skip]:
        options: dict[str, Any] = {"channels": job.channels, "window": job.window, "windows": job.windows}
        try:
            catalogue, settings = draw_tasks(data.catalogue, protocol, job.draw, dev=job.dev, **options)
        except Skip as skip:
            return data.catalogue, skip
        # Equal catalogues become one object, so that their protocols share views and fits.
        if catalogue not in self._catalogues:
            self._catalogues.append(catalogue)
        catalogue = self._catalogues[self._catalogues.index(catalogue)]
        return catalogue, [Tasks(setting, catalogue) for setting in settings]

    def fit_spec(self, job: Job, data: Data, tasks: Tasks, method: Method) -> FitSpec:
        """Raises `Skip` if the method cannot run these tasks."""
        catalogue, needs, fingerprints = tasks.catalogue, method.needs(), self._fingerprints
        _check_needs(needs, tasks)
        rig = rig_of(catalogue, tasks.whole_runs or tasks.setting.promise.blocks, block_extents(tasks.setting))
        if (method, rig) not in self._views:  # On a copy, since what `view` keeps on `self` is for this rig alone.
            self._views[method, rig] = (clone := copy.copy(method)), clone.view(rig)
        method, view = self._views[method, rig]
        features = self._registry.build(Features, view.features) if view.features else None
        resolved = ResolvedView(catalogue, rig, view, features)
        engine_key = self.engine.digest if self.engine else None
        code_keys = [engine_key, data.key, fingerprints.key(features) if features else "raw"]
        view_key = _key(code_keys, resolved.channels, rig.sample_rate, resolved.tacho, catalogue.pulses_per_rev)
        device = self._device() if needs.device else "cpu"
        promise = replace(tasks.setting.promise, unit="run")  # Only scoring reads the unit, so it must not split fits.
        context = Context(budget=job.budget, device=device, promise=promise)
        shape = (resolved.columns, view.length, view.seconds, view.revolutions, view.windows, catalogue.windowing)
        limit = (view.length or view.seconds or view.revolutions or view.own_rate) and resolved.limits
        input_key = _key([view_key], shape, limit, catalogue.components, catalogue.level_counts, job.budget, device)
        keys = [input_key, fingerprints.key(method, without=["decision"]), *map(fingerprints.key, job.analyses)]
        spec = FitSpec(data, resolved, view_key, method, needs, job.analyses, context, None)
        if type(method).pretrainer is not Method.pretrainer:
            for shots in sorted(set(map(spec.shots, tasks.setting.tasks))):
                if pretrainer := method.pretrainer(shots):
                    spec.pretrainers[shots] = pretrainer, _key([input_key, fingerprints.key(pretrainer)])
        if spec.pretrainers and not all(task.source for task in tasks.setting.tasks):
            raise Skip(
                "It pretrains on source classes, and these tasks have none. Add ways=N to a protocol that takes it."
            )
        if all(key for _, key in spec.pretrainers.values()):
            # Only the pretrainers' code counts, because rows that share their fits may differ in shots.
            codes = (fingerprints.code(pretrainer) for pretrainer, _ in spec.pretrainers.values())
            digests = sorted({code.digest for code in codes if code})
            versions = [fingerprints.versions.get(name.partition(".")[0]) for name in needs.packages]
            spec.key = _key(keys, data.id, context.promise, rig, needs, versions, digests)
        return spec

    def _header(
        self, job: Job, data: Data, catalogue: Catalogue, protocol: Protocol, method: Method, setting: str
    ) -> Header:
        spec, draw = method.spec(), job.draw
        specs = {"-d": format_spec(data.dataset.spec()), "-p": format_spec(protocol.spec()), "-m": format_spec(spec)}
        flags = {
            "--channels": ",".join(job.channels or ()),
            "--window": job.window,
            "--windows": job.windows,
            "--seeds": job.seeds and ",".join(map(str, draw.seeds)),
            "--episodes": job.episodes,
            "--budget": job.budget != "full" and job.budget,
        }
        command = ["bench", "run"]
        for file in self._plugin_files(data.dataset, protocol, method):
            command += ["--plugin", file]
        for flag, value in (specs | flags).items():
            if value:
                command += [flag, single_quoted(str(value))]
        analyses = tuple(format_spec(analysis.spec()) for analysis in job.analyses)
        view = (catalogue.default_channels, catalogue.windowing)
        variants = filter(None, [self._variant_id(protocol), self._variant_id(method)])
        in_memory = any(isinstance(item, Dataset) and item.in_memory for item in plugins_within(data.dataset))
        return Header(
            id=digest(data.id, specs["-p"], setting, specs["-m"], view, job.budget, draw, job.dev, analyses, *variants),
            dataset=catalogue.name,
            dataset_spec=specs["-d"],
            data_id=data.id,
            protocol=specs["-p"],
            setting=setting,
            method=spec.pop("name"),
            variant=specs["-m"],
            parameters=spec,
            all_parameters=flatten(protocol, "protocol") | flatten(method, "method"),
            variant_id=self._variant_id(method),
            channels=catalogue.default_channels,
            budget=job.budget,
            dev=job.dev,
            seeds=draw.seeds,
            episodes=draw.episodes,
            analyses=analyses,
            decision=method.decision,
            notes=catalogue.notes,
            simulated=catalogue.simulated,
            command="" if in_memory else command_line([*command, "--dev"] if job.dev else command),
        )

    def _plugin_files(self, *plugins: Plugin) -> list[str]:
        """The paths of the plugin files that register any of these, or of their members."""
        used = {(item.kind, item.name) for item in plugins_within(plugins)}
        origins = {e.origin for kind in HOOKS for e in self._registry.entries(kind) if (kind, e.name) in used}
        return [path for name, path in self._registry.paths.items() if name in origins]

    def _with_fit_details(self, header: Header, tasks: Tasks, spec: FitSpec) -> Header:
        """The header, with the channels, windows, code and key of the fit."""
        view, catalogue = spec.resolved_view, tasks.catalogue
        spans = [view.spans(grant) for grant in tasks.queried]
        window = round(median(stop - start for (start, stop), *_ in spans))
        samples_per_decision = window if header.promise.bag == "window" else median(map(covered, spans))
        uses = {"source": spec.pretrainers, "unlabelled": spec.needs.unlabelled, "tacho": view.tacho}
        notes = list(header.notes)
        if spec.pretrainers:
            first = tasks.setting.tasks[0]
            source, query = ([catalogue.run(id) for id, _ in grants] for grants in (first.source, first.query))
            for column in sorted(set(header.promise.apart) - {"run"}):
                if sharing(column, query, source):
                    notes.append(f"Pretraining saw the query's {column} values, on other classes.")
        code = self._fingerprints.code(spec.method)
        return replace(
            header,
            channels=tuple(channel.name for channel in view.channels),
            channel_kinds=tuple(sorted({channel.kind for channel in view.channels})),
            window=window,
            windows=round(median(map(len, spans))),
            signal_s=samples_per_decision / view.rig.sample_rate,
            uses=tuple(name for name, used in uses.items() if used),
            notes=tuple(notes),
            key=_key([spec.key], tasks.id),
            code=code.digest if code else None,
            libraries=dict(sorted((code.libraries if code else {}).items())),
        )


def _check_needs(needs: Needs, tasks: Tasks) -> None:
    for package in (name.partition(".")[0] for name in needs.packages):
        if not find_spec(package):
            install = f'-e ".[{_EXTRAS[package]}]" in rigbench\'s folder' if package in _EXTRAS else package
            raise Skip(f"It needs the package {package}. Run: pip install {install}")
    if needs.support and not tasks.setting.tasks[0].support:
        raise Skip("It needs training runs, and these tasks have none. Add other machines, or shots=N.")
    if needs.components and not tasks.catalogue.components:
        raise Skip("It needs states with components. Give the manifest fault.<component> columns.")
    if needs.unlabelled and not all(task.unlabelled for task in tasks.setting.tasks):
        raise Skip("It needs unlabelled runs. Use a protocol that grants them, such as cross-speed:unlabelled=4.")


def _key(keys: list[str | None], *facts: object) -> str | None:
    """A hash of the keys and facts. It is None, which turns caching off, if any key is None."""
    return digest(keys, facts) if all(keys) else None
