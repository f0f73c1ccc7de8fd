"""The scores behind docs/results.md, in Markdown.

python benchmarks/comparison.py [--parts suite,ablation,singles] [--jobs N]

The part `suite` reads ./board. The others need `bench fetch --suite standard`.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import rigbench
from rigbench.scoring.comparison import difference
from rigbench.scoring.intervals import estimate

OURS = "order-spectrum"
ONE_DRAW = {"seeds": [42], "episodes": 1}
SINGLE_FAULTS = "unseen-combination:compounds=0,query=compound"


@dataclass(frozen=True)
class Case:
    dataset: str
    protocol: str
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"`{self.dataset}`, `{self.protocol}`" + (" (simulated)" if "-sim" in self.dataset else "")

    def row(self, method: str, jobs: int | None) -> rigbench.Row:
        results = rigbench.run(self.dataset, method, self.protocol, jobs=jobs, out=None, **self.options)
        return next(row for row in results.rows if row.header.setting == "all")


ABLATIONS = (
    *("kinds=[orders,envelope]", "kinds=[resonances,transfer,colour]", "kinds=[impulsiveness,level,balance,mean]"),
    *("weigh=0", "tacho=0", "speed=0", "window=4096,windows=8"),
)
ABLATED = [
    Case("phm2009:gears=spur", "cross-speed", ONE_DRAW),
    Case("hit-sm:rig=self-built", "cross-speed", ONE_DRAW),
    Case("cwru:end=drive,sample_rate=12000", "specimen-disjoint"),
]
SINGLES = [
    Case("hydraulic", "unseen-combination", ONE_DRAW),
    Case("uav-propellers", SINGLE_FAULTS, ONE_DRAW),
    Case("motor-sim", SINGLE_FAULTS, ONE_DRAW),
    Case("printer-sim:levels=5", SINGLE_FAULTS, ONE_DRAW),
]


def suite(jobs: int | None) -> Iterator[str]:
    (overall,) = rigbench.report("board", suite="standard", out=None).board.overall
    yield from heading("Method", "Overall (95% interval)", *overall.columns, "Seconds per task")
    for entry in overall.entries:
        mean = entry.score and entry.score.estimate
        total = f"{mean.mean:.2f} ({mean.low:.2f} to {mean.high:.2f})" if mean else f"{len(entry.entries)} tables only"
        tracks = (column.scores.get(entry.name) for column in overall.columns.values())
        cells = (f"{track.estimate.mean:.2f}" if track else "" for track in tracks)
        yield line(f"`{entry.name}`", total, *cells, f"{entry.seconds:.2g}" if entry.seconds else "")
    controls = (f"{ranking.control:.2f}" for ranking in (overall.ranking, *overall.columns.values()))
    yield line("No-signal control", *controls, "")
    yield f"\n{overall.verdict} {overall.remarks}"


def ablation(jobs: int | None) -> Iterator[str]:
    yield from heading(f"`{OURS}` with", *(case.title for case in ABLATED))
    defaults = [case.row(OURS, jobs) for case in ABLATED]
    yield line("its defaults", *map(score, defaults))
    for change in ABLATIONS:
        yield line(f"`{change}`", *map(gap, [case.row(f"{OURS}:{change}", jobs) for case in ABLATED], defaults))


def singles(jobs: int | None) -> Iterator[str]:
    yield from heading("Dataset and protocol", "Method", "Component Macro-F1", "Minus `multi-output`", "Exact match")
    for case in SINGLES:
        baseline = case.row("multi-output", jobs)
        for row in (case.row("compositional", jobs), case.row("compositional:mix=0", jobs), baseline):
            against = "" if row is baseline else gap(row, baseline)
            yield line(case.title, f"`{row.header.variant}`", score(row), against, score(row, "exact_match"))


def score(row: rigbench.Row, metric: str | None = None) -> str:
    result = estimate(row, metric)
    return f"{result.mean:.3f} ({result.low:.2f} to {result.high:.2f})" if result else row.header.status


def gap(row: rigbench.Row, other: rigbench.Row) -> str:
    result = difference(row, other)
    return f"{result.mean:+.3f} ({result.low:+.2f} to {result.high:+.2f})" if result else "n/a"


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*titles: str) -> Sequence[str]:
    return line(*titles), "|" + "---|" * len(titles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default="suite,ablation,singles")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        print(f"\n## {part}\n")
        for text in {"suite": suite, "ablation": ablation, "singles": singles}[part](arguments.jobs):
            print(text, flush=True)


if __name__ == "__main__":
    main()
