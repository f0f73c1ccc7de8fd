"""A suite's tasks as pins: read from its lock file, or drawn from the data."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from rigbench.commands.suites import JobPlan, job_pairs, suite_jobs
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.protocol import Protocol, Setting
from rigbench.leaderboard.formatting import count
from rigbench.leaderboard.lockfile import Pin, catalogue_id, lock_path, read_pins, write_lock
from rigbench.notices import log
from rigbench.registry.registry import Registry
from rigbench.registry.spec import format_spec
from rigbench.registry.suite import Suite
from rigbench.tasks.identity import tasks_id


def suite_pins(suite: Suite, write: bool, plugins: Sequence[Path]) -> list[Pin]:
    """With `write`, they are drawn again and written to the lock file, which needs all the data."""
    if not write and (pins := read_pins(suite)) is not None:
        return pins
    if not (suite.tracks or (suite.datasets and suite.protocols)) or "all" in (*suite.datasets, *suite.protocols):
        raise InputError(f"A board's suite must name each of its datasets and protocols. List them in {suite.path}.")
    try:
        plan = _plan(suite, Registry(plugins))
        if plan.missing and write:
            raise InputError(plan.notice)
        pins = list(_draw(plan))
    except InputError as error:
        remedy = f"\nTo report without the data, run --pin where they are and keep {lock_path(suite)} with the suite."
        raise InputError(f"Cannot draw the suite's tasks. {error}{'' if write else remedy}") from None
    if plan.missing:
        log.warning("%s", plan.notice)
    if write:
        write_lock(suite, pins)
        log.info("Pinned %s in %s", count(len(pins), "setting"), lock_path(suite))
    return pins


def _plan(suite: Suite, registry: Registry) -> JobPlan:
    if suite.tracks:
        return suite_jobs(suite, registry)
    datasets = [registry.build(Dataset, spec) for spec in suite.datasets]
    protocols = [registry.build(Protocol, spec) for spec in suite.protocols]
    return JobPlan(job_pairs(datasets, protocols, suite.task_options()))


def _draw(plan: JobPlan) -> Iterator[Pin]:
    from rigbench.data.measuring import data_id, measured
    from rigbench.tasks.drawing import draw_tasks

    measure = cache(measured)
    for job in plan.jobs:
        assert isinstance(job.dataset, Dataset) and isinstance(job.protocol, Protocol)
        full, protocol = measure(job.dataset), format_spec(job.protocol.spec())
        try:
            catalogue, settings = draw_tasks(
                full, job.protocol, job.draw, channels=job.channels, window=job.window, windows=job.windows
            )
        except Skip as skip:
            log.warning("%s does not fit %s: %s", job.protocol.name, full.name, skip)
            catalogue, settings = full, [Setting("all", ())]
        for setting in settings:
            yield Pin(
                dataset=full.name,
                data_id=data_id(job.dataset, full),
                simulated=full.simulated,
                protocol=protocol,
                setting=setting.name,
                promise=setting.promise,
                catalogue_id=catalogue_id(catalogue),
                tasks_id=tasks_id(catalogue, setting.tasks),
                track=plan.tracks.get((full.name, protocol), ""),
            )
