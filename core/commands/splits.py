"""`rigbench.splits`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from rigbench.commands.arguments import channel_names, seed_tuple
from rigbench.commands.results_page import update_page
from rigbench.commands.run import Results
from rigbench.contracts.errors import InputError
from rigbench.contracts.features import Features
from rigbench.contracts.job import Job
from rigbench.contracts.method import Budget
from rigbench.contracts.plugin import as_list
from rigbench.notices import log
from rigbench.registry.registry import PathLike, Registry, refuse_arrays
from rigbench.registry.spec import NAME
from rigbench.runner.external import External, ExternalFits, Split
from rigbench.runner.results_folder import ResultsFolder
from rigbench.runner.runner import Execution, Runner


class Splits:
    """A protocol's tasks. Each one's arrays are made when it is reached, and are the same in every pass."""

    def __init__(self, fits: ExternalFits) -> None:
        self._fits = fits

    def __len__(self) -> int:
        return len(self._fits)

    def __getitem__(self, index: int) -> Split:
        return self._fits.split(index)[0]

    def __iter__(self) -> Iterator[Split]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"<{len(self)} splits>"

    def submit(self, name: str, predictions: Iterable[Any], *, out: PathLike | None = "results") -> Results:
        """Store a model's predictions as a row for each setting, marked as made outside the runner.

        `predictions` has an item for each split, in their order: the query's labels, as in `support.y` or by name, or
        its probabilities in any form that `Method.predict_proba` returns. With `out=None`, nothing is written.
        """
        if not isinstance(name, str) or not re.fullmatch(NAME, name):
            raise InputError('Name the model with letters, digits and hyphens, as in submit("my-cnn", predictions).')
        if len(items := as_list(predictions)) != len(self):
            raise InputError(f"There are {len(self)} splits, and {len(items)} predictions. Give one array for each.")
        rows = self._fits.rows(name, items)
        if out is None:
            return Results(rows)
        folder = ResultsFolder(path := Path(out).expanduser())
        return Results([folder.store(row) for row in rows], update_page(path))


def splits(
    dataset: Any,
    protocol: Any,
    *,
    features: Features | str | None = None,
    unlabelled: bool = False,
    plugins: PathLike | Iterable[PathLike] = (),
    channels: str | Sequence[str] | None = None,
    window: int | None = None,
    windows: int | Literal["all"] | None = None,
    seeds: Iterable[int] | None = None,
    episodes: int | None = None,
    budget: Budget = "full",
    dev: bool = False,
    jobs: int | None = None,
) -> Splits:
    """The audited tasks that `rigbench.run` draws with the same arguments, for a training loop of your own.

    Windows are raw unless `features` names a feature set. `unlabelled` asks for the protocol's unlabelled windows.
    """
    refuse_arrays(dataset)
    registry = Registry(plugins)
    method = External(features=features and registry.build(Features, features), unlabelled=unlabelled)
    job = Job(
        dataset, protocol, method, channel_names(channels), window, windows, seed_tuple(seeds), episodes, budget, dev
    )
    fits = Runner(registry, Execution(jobs=jobs)).hand_out(job)
    for notice in fits.notices:
        log.warning("%s", notice)
    return Splits(fits)
