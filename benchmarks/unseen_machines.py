"""The table of unseen machines in docs/results.md, from the rows of the commands on that page.

python benchmarks/unseen_machines.py RESULTS
"""

import sys

import numpy as np
from comparison import heading, line

import rigbench
from rigbench.scoring.metrics import metric_named
from rigbench.scoring.outcomes import outcomes


def by_dataset(row: rigbench.Row) -> dict[str, float]:
    """The Macro-F1 of each dataset's runs. CWRU's two ends are held out together, and scored apart."""
    bags, datasets = outcomes(row), np.array([run.columns["dataset"] for run in row.catalogue.runs])
    score = metric_named("macro_f1").compute
    return {name: score(bags.where(datasets[bags.run] == name)).mean or 0.0 for name in np.unique(datasets).tolist()}


def main() -> None:
    tables = [table for table in rigbench.report(sys.argv[1], out=None).board.tables if table.header.setting == "all"]
    entries: dict[str, dict[bool, object]] = {}
    for table in tables:
        for entry in table.entries:
            name = f"`{entry.row.header.variant}`" + (" (quick)" if table.header.budget == "quick" else "")
            entries.setdefault(name, {})["classes=" in table.header.protocol] = entry
    lines = []
    for name, pair in entries.items():
        three, four = (by_dataset(pair[key].row) for key in (True, False))
        means = [np.mean(list(scores.values())) for scores in (three, four)]
        alarms = f"{pair[True].record['false_alarms']:.0%}"
        cells = [f"{value:.2f}" for value in (*three.values(), *means)]
        lines.append((-means[0], line(name, *cells, alarms)))
    print(*heading("Method", *three, "Mean", "With ball faults", "False alarms"), sep="\n")
    print(*(text for _, text in sorted(lines)), sep="\n")


if __name__ == "__main__":
    main()
