"""`rigbench.explain`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from rigbench.commands.arguments import channel_names, seed_tuple
from rigbench.commands.explain.attribution import Attribution, Shares, shares
from rigbench.commands.explain.labels import feature_labels
from rigbench.commands.explain.report import build_document
from rigbench.commands.pages import page_path
from rigbench.contracts.document import Document
from rigbench.contracts.errors import InputError
from rigbench.contracts.job import Job
from rigbench.contracts.method import Budget, Method
from rigbench.contracts.row import Row
from rigbench.defaults import EXPLAIN_METHOD, EXPLAIN_PROTOCOL
from rigbench.leaderboard.page import write_document
from rigbench.registry.registry import PathLike, Registry
from rigbench.runner.runner import Execution, Runner
from rigbench.scoring.control import leak
from rigbench.store.results import row_path

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Explanation:
    row: Row
    shares: Shares
    document: Document
    page: Path | None

    @cached_property
    def records(self) -> list[dict[str, Any]]:
        """Every feature, from the largest share down, as `--json` prints them."""
        return [
            {
                "feature": feature,
                "label": self.shares.labels[index],
                "share": float(self.shares.overall[index]),
                "mean_absolute_contribution": float(self.shares.unnormalised[index]),
                "by_class": dict(zip(self.shares.outputs, self.shares.by_output[:, index].tolist(), strict=True)),
                "simulated": self.row.header.simulated,
                "leak": leak(self.row) or None,
            }
            for index, feature in enumerate(self.shares.features)
        ]

    @cached_property
    def table(self) -> "pandas.DataFrame":
        """The records, with a column `by_class.NAME` for each class."""
        import pandas

        return pandas.json_normalize(self.records)


def explain(
    dataset: Any,
    method: Any = EXPLAIN_METHOD,
    protocol: Any = EXPLAIN_PROTOCOL,
    *,
    top: int = 15,
    plugins: PathLike | Iterable[PathLike] = (),
    channels: str | Sequence[str] | None = None,
    window: int | None = None,
    windows: int | Literal["all"] | None = None,
    seeds: Iterable[int] | None = None,
    episodes: int | None = None,
    budget: Budget = "full",
    jobs: int | None = None,
    timeout: float | None = None,
    out: PathLike | None = "results",
) -> Explanation:
    """Refit a tree method on each of a protocol's tasks, and attribute its margins on the query to its features.

    The page goes in `out`. With `out=None`, nothing is written but the cache.
    """
    if top < 1:
        raise InputError(f"`top` must be 1 or more, not {top}.")
    registry = Registry(plugins)
    built = registry.build(Method, method)
    if type(built).contributions is Method.contributions:
        # Checked before training, which for a network could take hours.
        raise InputError(
            f"{built.name} cannot attribute its decisions to features. Try a tree method, such as {EXPLAIN_METHOD}."
        )
    view = (channel_names(channels), window, windows)
    job = Job(dataset, protocol, built, *view, seed_tuple(seeds), episodes, budget, analyses=(Attribution(),))
    (rows,) = Runner(registry, Execution(jobs=jobs, timeout=timeout)).execute([job])
    # The first setting that declares no leak. `leak(row)` depends on the score, which must not choose the row.
    row = next((row for row in rows if not row.header.promise.leak), rows[0])
    if row.header.status != "ok":
        raise InputError(f"{row.header.variant} {row.header.status}: {row.header.reason}")
    if not (feature_shares := shares(row, feature_labels(row, built, registry))):
        raise InputError(f"{row.header.variant} used no feature on these tasks. Give it more shots or windows.")
    document, page = build_document(row, feature_shares, top), None
    if out is not None:
        folder = Path(out).expanduser()
        page = page_path(folder / f"explain-{row_path(folder, row.header).stem}.html")
        write_document(document, page)
    return Explanation(row, feature_shares, document, page)
