"""What `bench run` does when no protocol is named: a few quick tables, each for another question."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from rigbench.contracts.dataset import Dataset
from rigbench.contracts.job import Job
from rigbench.contracts.method import Method
from rigbench.contracts.protocol import Draw, Protocol
from rigbench.defaults import BY_COMPONENT_METHOD, NOT_IN_OVERVIEW, SINGLE_RUN_PROTOCOLS, STRICT_PROTOCOLS
from rigbench.notices import log
from rigbench.registry.spec import format_spec
from rigbench.runner.runner import Runner

MAX_TRAINING_RUNS = 640
"""For one protocol and method, summed over its tasks. One seed is always drawn."""
MIN_CHOICES = 5
"""The fewest ways to hold out specimens or machines: as many tasks as one seed of cross-validation has."""


def overview_jobs(runner: Runner, jobs: Sequence[Job]) -> list[Job]:
    """From a job for each dataset and default protocol, those that fit the data, with fewer tasks on large data."""
    chosen = []
    for _, group in groupby((job for job in jobs if not _lacks_machines(runner, job)), lambda job: job.dataset):
        own = list(group)
        if not any("run" in setting.promise.apart for job in own for setting in runner.settings(job)):
            chosen += [replace(own[0], protocol=runner.registry.build(Protocol, name)) for name in SINGLE_RUN_PROTOCOLS]
        chosen += own
    chosen = runner.supported(chosen) or chosen
    smaller = [with_fewer_tasks(runner, job) for job in chosen]
    if smaller != chosen:
        log.info("This overview draws fewer tasks on large data. For the usual number, name a protocol with -p.")
    return smaller


def tells_something_new(runner: Runner, job: Job, method: Method) -> bool:
    """Whether a default method belongs in the overview of the job's protocol."""
    if method.name == BY_COMPONENT_METHOD:
        return not all(setting.promise.seen_states for setting in runner.settings(job))
    return method.name not in NOT_IN_OVERVIEW


def _lacks_machines(runner: Runner, job: Job) -> bool:
    """Most data are of one machine, and need no notice that machines cannot be held out."""
    assert isinstance(job.dataset, Dataset) and isinstance(job.protocol, Protocol)
    if format_spec(job.protocol.spec()) != STRICT_PROTOCOLS["machine"]:
        return False
    return not any("machine" in run.columns for run in runner.catalogue(job.dataset).runs)


def with_fewer_tasks(runner: Runner, job: Job) -> Job:
    """Episodes go first, and then seeds. The tasks that stay are among the usual ones, so their fits are reused."""
    if job.seeds or job.episodes or job.draw != Draw():
        return job
    seeds, episodes = job.draw.seeds, job.draw.episodes
    candidates = [replace(job, episodes=count) for count in range(episodes - 1, 0, -1)]
    candidates += [replace(job, seeds=seeds[:count], episodes=1) for count in range(len(seeds) - 1, 0, -1)]
    cost = _training_runs(runner, job)
    for candidate in candidates:
        if cost <= MAX_TRAINING_RUNS:
            break
        if 0 < (lower := _training_runs(runner, candidate)) < cost:  # Some protocols ignore episodes, or seeds too.
            job, cost = candidate, lower
    return _with_fewer_choices(runner, job) if cost > MAX_TRAINING_RUNS else job


def _with_fewer_choices(runner: Runner, job: Job) -> Job:
    """A protocol that goes through the ways to hold out groups has as many tasks for any seeds and episodes."""
    assert isinstance(job.protocol, Protocol)
    tasks = max(len(setting.tasks) for setting in runner.settings(job))
    choices = max(MIN_CHOICES, tasks * MAX_TRAINING_RUNS // _training_runs(runner, job))
    if "choices" not in job.protocol.parameters() or choices >= tasks:
        return job
    return replace(job, protocol=runner.registry.build(Protocol, job.protocol.spec() | {"choices": choices}))


def _training_runs(runner: Runner, job: Job) -> int:
    return max((sum(len(task.support) for task in setting.tasks) for setting in runner.settings(job)), default=0)
