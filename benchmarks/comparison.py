"""Every method on every real rig. Prints the Markdown tables of docs/comparison.md and docs/compositional.md.

python benchmarks/comparison.py DATA [--parts targets,field,ablation,singles] [--jobs N] [--out DIR]

DATA is a folder that holds gearbox-spur, bearing-speeds, cwru.zip, motor-phases and hydraulic.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rigbench
from rigbench.scoring.comparison import difference
from rigbench.scoring.intervals import estimate
from rigbench.scoring.summary import summarise

OURS, BASELINE = "order-spectrum", "xgboost"
ONE_DRAW = {"seeds": [42], "episodes": 1}
THREE_DRAWS = {"seeds": [42, 52, 62], "episodes": 1}
CYCLES = {"window": 60, "windows": 10}
CWRU = "cwru.zip"


@dataclass(frozen=True)
class Case:
    rig: str
    protocol: str
    options: dict[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    setting: str = "all"

    @property
    def title(self) -> str:
        return f"`{self.rig.removesuffix('.zip')}`, `{self.protocol}`" + f" ({self.setting})" * (self.setting != "all")


TARGETS = [
    Case("gearbox-spur", "cross-speed"),
    Case("gearbox-spur", "run-disjoint"),
    Case("gearbox-spur", "run-disjoint:shots=1"),
    Case("gearbox-spur", "run-disjoint:shots=all", ONE_DRAW),
    Case("gearbox-spur", "cross-load", THREE_DRAWS),
    Case("gearbox-spur", "run-holdout", ONE_DRAW),
    Case("gearbox-spur", "window-mixed", THREE_DRAWS, setting="disjoint"),
    Case("gearbox-spur", "unseen-combination"),
    Case("bearing-speeds", "cross-speed"),
    Case("bearing-speeds", "run-disjoint:shots=1"),
    Case("bearing-speeds", "run-disjoint:shots=all", THREE_DRAWS),
    Case("bearing-speeds", "run-holdout", THREE_DRAWS),
    Case("bearing-speeds", "window-mixed", THREE_DRAWS, setting="disjoint"),
    Case(CWRU, "run-disjoint"),
    Case(CWRU, "run-disjoint:shots=all", ONE_DRAW),
    Case(CWRU, "cross-load", THREE_DRAWS),
    Case(CWRU, "run-holdout", THREE_DRAWS),
    Case(CWRU, "window-mixed", THREE_DRAWS, setting="disjoint"),
    Case(CWRU, "specimen-disjoint"),
    Case("motor-phases", "run-disjoint"),
    Case("motor-phases", "run-disjoint:shots=1"),
    Case("motor-phases", "run-disjoint:shots=all", ONE_DRAW),
    Case("motor-phases", "run-holdout", THREE_DRAWS),
    Case("motor-phases", "window-mixed", THREE_DRAWS, setting="disjoint"),
    Case("hydraulic", "unseen-combination", ONE_DRAW | CYCLES),
]
FIELD = [
    Case("gearbox-spur", "cross-speed", ONE_DRAW),
    Case("bearing-speeds", "cross-speed", ONE_DRAW),
    Case(CWRU, "specimen-disjoint:choices=3", ONE_DRAW),
    Case("motor-phases", "run-disjoint", THREE_DRAWS),
    # Flat boosting grows a tree a round for each of more than 100 states, so `xgboost` stands for the others.
    Case("hydraulic", "unseen-combination", ONE_DRAW | CYCLES, without=("lightgbm", "catboost", "wsv")),
]
RIVALS = (
    *("compositional", BASELINE, "random-forest", "lightgbm", "catboost", "svm", "knn", "wsv", "multi-output"),
    *("run-xgboost", "feature-proto", "minirocket", "wdcnn"),
)
ABLATIONS = (
    *("kinds=[orders,envelope]", "kinds=[resonances,transfer,colour]", "kinds=[impulsiveness,level,balance,mean]"),
    *("weigh=0", "tacho=0", "speed=0", "window=4096,windows=8"),
)
ABLATED = [
    Case("gearbox-spur", "cross-speed", ONE_DRAW),
    Case("gearbox-spur", "run-disjoint", THREE_DRAWS),
    Case("bearing-speeds", "cross-speed", ONE_DRAW),
    Case(CWRU, "specimen-disjoint"),
]
SINGLES = [
    Case("hydraulic", "unseen-combination", {"episodes": 1} | CYCLES),
    Case("motor-sim", "unseen-combination:compounds=0,query=compound", ONE_DRAW),
    Case("printer-sim:levels=5", "unseen-combination:compounds=0,query=compound", ONE_DRAW),
]


@dataclass(frozen=True)
class Bench:
    data: Path
    jobs: int | None
    out: Path

    def row(self, case: Case, method: str, **options: Any) -> rigbench.Row:
        dataset = case.rig if "-sim" in case.rig else str(self.data / case.rig)
        dataset = f"cwru:path={dataset},label=type" if case.rig == CWRU else dataset
        results = rigbench.run(dataset, method, case.protocol, jobs=self.jobs, out=self.out, **case.options | options)
        return next(row for row in results.rows if row.header.setting == case.setting)

    def targets(self) -> Iterator[str]:
        yield from heading("Rig and protocol", "Tasks", f"`{OURS}`", f"`{BASELINE}`", "Paired difference")
        for case in TARGETS:
            ours, theirs = self.row(case, OURS), self.row(case, BASELINE)
            yield line(case.title, summarise(ours)["tasks"], score(ours), score(theirs), gap(ours, theirs))

    def field(self) -> Iterator[str]:
        for case in FIELD:
            ours = self.row(case, OURS)
            yield f"\n### {case.title}\n\nTasks: {summarise(ours)['tasks']}.\n"
            yield from heading("Method", "Score", f"Minus `{OURS}`", "Signal, s", "Features, ms a run", "Task, s")
            rows = [ours, *(self.row(case, method) for method in RIVALS if method not in case.without)]
            if ours.header.signal_s > 1.1 * summarise(self.row(case, BASELINE))["signal_s"]:
                rows.append(self.row(case, f"{BASELINE}:windows={as_much_signal(ours)}"))
            for row in sorted((row for row in rows if row.predictions), key=lambda row: -estimate(row).mean):
                seconds = (row.predictions.fit_s + row.predictions.predict_s).mean()
                costs = f"{row.header.signal_s:.2f}", f"{1000 * (row.header.features_s or 0):.0f}", f"{seconds:.2f}"
                yield line(f"`{row.header.variant}`", score(row), "" if row is ours else gap(row, ours), *costs)

    def ablation(self) -> Iterator[str]:
        yield from heading(f"`{OURS}` with", *(case.title for case in ABLATED))
        usual = [self.row(case, OURS) for case in ABLATED]
        yield line("its defaults", *map(score, usual))
        for change in ABLATIONS:
            rows = [self.row(case, f"{OURS}:{change}") for case in ABLATED]
            yield line(f"`{change}`", *map(gap, rows, usual))

    def singles(self) -> Iterator[str]:
        yield from heading("Rig and protocol", "Method", "Component Macro-F1", "Minus `multi-output`", "Exact match")
        for case in SINGLES:
            title, plain = case.title + " (simulated)" * ("-sim" in case.rig), self.row(case, "multi-output")
            for row in (self.row(case, "compositional"), self.row(case, "compositional:mix=0"), plain):
                against = "" if row is plain else gap(row, plain)
                yield line(title, f"`{row.header.variant}`", score(row), against, score(row, "exact_match"))


def as_much_signal(row: rigbench.Row) -> int:
    """How many of the dataset's usual windows cover as much signal as the row's method took."""
    return round(row.header.signal_s * row.catalogue.runs[0].sample_rate / row.catalogue.windowing.length)


def score(row: rigbench.Row, metric: str | None = None) -> str:
    found = estimate(row, metric)
    return f"{found.mean:.3f} ({found.low:.2f} to {found.high:.2f})" if found else row.header.status


def gap(row: rigbench.Row, other: rigbench.Row) -> str:
    found = difference(row, other)
    return f"{found.mean:+.3f} ({found.low:+.2f} to {found.high:+.2f})" if found else "n/a"


def line(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def heading(*titles: str) -> Sequence[str]:
    return line(*titles), "|" + "---|" * len(titles)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", default="targets,field,ablation,singles")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out", type=Path, help="also keep the rows and their leaderboard here")
    arguments = parser.parse_args()
    bench = Bench(arguments.data, arguments.jobs, arguments.out)
    for part in arguments.parts.split(","):
        print(f"\n## {part}\n")
        for text in getattr(bench, part)():
            print(text, flush=True)


if __name__ == "__main__":
    main()
