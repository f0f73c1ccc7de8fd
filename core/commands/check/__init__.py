"""`rigbench.check`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from rigbench.commands.arguments import channel_names
from rigbench.commands.check import datasets, features, methods, protocols
from rigbench.commands.check.bearings import BearingImpacts
from rigbench.commands.check.fixtures import SeparableTones
from rigbench.commands.check.results import CheckError, CheckReport, CheckResult, run_checks
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError
from rigbench.contracts.features import Features
from rigbench.contracts.method import Method
from rigbench.contracts.plugin import Plugin, as_list
from rigbench.contracts.protocol import Protocol
from rigbench.registry.estimators import as_method, instance
from rigbench.registry.registry import PathLike, Registry
from rigbench.registry.spec import format_spec
from rigbench.runner.runner import Execution, Runner

BASES: dict[str, type[Plugin]] = {base.kind: base for base in (Method, Dataset, Protocol, Features)}
HINT_IF_SKIPPED = {
    **dict.fromkeys(("method", "features"), "\nTo check it on other kinds of channel, give --channels."),
    "protocol": "\nTo check it on other data, give -d.",
    "dataset": "",
}


def check(
    plugin: Any,
    *,
    plugins: PathLike | Iterable[PathLike] = (),
    dataset: Any = None,
    channels: str | Sequence[str] = "vibration",
    jobs: int = 1,
    raise_on_failure: bool = True,
) -> list[CheckReport]:
    """Run the checks for a plugin's kind, as `bench check` does. A failure raises an AssertionError.

    `plugin` is a string as on the command line, a class, an object, or a `.py` file, all of whose plugins are
    checked. A protocol is checked on `dataset`, if one is given. A method or a feature set gets three channels
    of each kind in `channels`. With `jobs=0`, fits run in this process, where a debugger can stop them.
    """
    __tracebackhide__ = True
    path = os.fspath(plugin) if isinstance(plugin, str | os.PathLike) else ""
    file = Path(path) if path.endswith(".py") and "=" not in path else None
    registry = Registry([*as_list(plugins), *([file] if file else [])])
    tones = SeparableTones(kinds=tuple(dict.fromkeys(channel_names(channels) or ())))
    reports = []
    for subject in _plugins_in_file(registry, file) if file else _matching_plugins(registry, plugin):
        if dataset is not None and not isinstance(subject, Protocol):
            raise InputError("Only a protocol is checked on a dataset of your choice. Leave the dataset out.")
        data = tones if dataset is None else registry.build(Dataset, dataset)
        results = tuple(_check_plugin(subject, registry, tones, data, jobs))
        if results[0].status == "skipped":
            raise InputError(f"{subject.name} cannot be checked: {results[0].message}{HINT_IF_SKIPPED[subject.kind]}")
        reports.append(CheckReport(subject.kind, format_spec(subject.spec()), results))
    failed = [str(report) for report in reports if report.having("failed")]
    if failed and raise_on_failure:
        raise CheckError("\n".join(failed))
    return reports


def _check_plugin(
    subject: Plugin, registry: Registry, tones: SeparableTones, data: Dataset, jobs: int
) -> Iterator[CheckResult]:
    match subject:
        case Method():
            runner = Runner(registry, Execution(jobs=jobs))
            under_test = methods.MethodUnderTest(subject, runner, tones)
            if under_test.instrumented_row.header.status == "skipped":  # It may name only bearing faults.
                on_bearings = methods.MethodUnderTest(subject, runner, BearingImpacts(kinds=tones.kinds))
                under_test = under_test if on_bearings.instrumented_row.header.status == "skipped" else on_bearings
            return run_checks(under_test, methods.CHECKS)
        case Protocol():
            runner = Runner(registry, Execution(jobs=0))
            return run_checks(protocols.ProtocolUnderTest(subject, runner, data), protocols.CHECKS)
        case Features():
            return run_checks(features.FeaturesUnderTest(subject, tones), features.CHECKS)
        case Dataset():
            return run_checks(datasets.DatasetUnderTest(subject), datasets.CHECKS)
    raise InputError(f"{subject.name} is a {subject.kind}. Checks are for methods, datasets, protocols and features.")


def _plugins_in_file(registry: Registry, file: Path) -> list[Plugin]:
    entries = [entry for kind in BASES for entry in registry.entries(kind) if entry.origin == file.name]
    return [registry.build(BASES[entry.cls.kind], {"name": entry.name}) for entry in entries]


def _matching_plugins(registry: Registry, plugin: Any) -> list[Plugin]:
    """Usually one plugin, but plugins of different kinds can share a name."""
    if isinstance(plugin, Plugin) or (isinstance(plugin, type) and issubclass(plugin, Plugin)):
        return [instance(plugin)]
    if not isinstance(plugin, str | dict | os.PathLike):
        return [as_method(plugin)]
    name = plugin.get("name") if isinstance(plugin, dict) else str(plugin).partition(":")[0]
    bases = [base for kind, base in BASES.items() if any(entry.name == name for entry in registry.entries(kind))]
    if not bases and not registry.is_path(plugin):
        kind = registry.called(str(name))[0].cls.kind
        raise InputError(f"{name} is a {kind}. Checks are for methods, datasets, protocols and features.")
    return [registry.build(base, plugin) for base in bases or [Dataset]]
