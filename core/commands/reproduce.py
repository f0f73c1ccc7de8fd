"""`rigbench.reproduce`."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rigbench.commands.pages import page_path
from rigbench.commands.results_page import update_page
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.document import Document
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.job import Job
from rigbench.contracts.method import Budget
from rigbench.contracts.row import Row
from rigbench.contracts.study import Study
from rigbench.leaderboard.page import write_document
from rigbench.registry.registry import PathLike, Registry
from rigbench.runner.runner import Execution, Runner


@dataclass(frozen=True)
class Reproduction:
    document: Document
    rows: list[Row]
    page: Path


def reproduce(
    study: str | Study,
    dataset: Any = None,
    *,
    budget: Budget = "full",
    plugins: PathLike | Iterable[PathLike] = (),
    jobs: int | None = None,
    timeout: float | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    out: PathLike = "results",
) -> Reproduction:
    """Run a study's experiments, and write its page to `out`. A call that was stopped resumes when it is repeated."""
    registry, folder = Registry(plugins), Path(out).expanduser()
    study_plugin = registry.build(Study, study)
    data = _default_dataset(study_plugin, registry) if dataset is None else registry.build(Dataset, dataset)
    runner = Runner(registry, Execution(jobs=jobs, timeout=timeout, device=device, scheduler=scheduler, out=folder))
    rows: dict[str, Row] = {}

    def execute(study_jobs: Sequence[Job]) -> list[list[Row]]:
        groups = runner.execute(study_jobs)
        rows.update((row.header.id, row) for group in groups for row in group)
        return groups

    try:
        document = study_plugin.reproduce(data, runner.catalogue(data), budget, execute)
    except Skip as skip:
        raise InputError(str(skip)) from None
    page = page_path(folder / f"{study_plugin.name}-study.html")
    write_document(document, page)
    update_page(folder)
    return Reproduction(document, list(rows.values()), page)


def _default_dataset(study: Study, registry: Registry) -> Dataset:
    if not study.datasets:
        raise InputError(f"The study {study.name} has no dataset of its own. Name one with -d.")
    for name in study.datasets[:-1]:
        with suppress(InputError):
            if (dataset := registry.build(Dataset, name)).on_hand():
                return dataset
    return registry.build(Dataset, study.datasets[-1])
