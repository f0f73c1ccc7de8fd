"""Whether intervals hold the chance level on recordings of pure noise, from files to scores. It prints one JSON object.

python benchmarks/noise_coverage.py [--method M] [--datasets N]
"""

import argparse
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rigbench
from rigbench.scoring.intervals import estimate

CLASSES, RUNS, WINDOW = 3, 12, 128
PROTOCOLS = ["run-disjoint:shots=1", "run-disjoint:shots=3", "run-disjoint:shots=all"]


def write_noise(folder: Path, seed: int) -> None:
    """Each run has its own gain and offset, so its windows resemble each other and say nothing of its label."""
    rng, lines = np.random.default_rng(seed), ["file,label,sample_rate_hz"]
    folder.mkdir()
    for run in range(CLASSES * RUNS):
        signal = rng.normal(rng.normal(0, 0.3), rng.lognormal(0, 0.3), 8 * WINDOW)
        np.savetxt(folder / f"{run:02}.csv", signal, header="x", comments="")
        lines.append(f"{run:02}.csv,class{run % CLASSES},1000")
    (folder / "runs.csv").write_text("\n".join(lines))


def tally(rows: list[rigbench.Row]) -> dict[str, object]:
    """Guessing scores 1 / classes in accuracy, but a little less in Macro-F1, whose mean here estimates how much."""
    counts: dict[str, object] = {"datasets": len(rows)}
    for metric in ("macro_f1", "accuracy"):
        found = [one for row in rows if (one := estimate(row, metric))]
        mean = float(np.mean([one.mean for one in found]))
        levels = {"holds_one_in_classes": 1 / CLASSES, "holds_mean": mean}
        held = {name: sum(one.low <= level <= one.high for one in found) for name, level in levels.items()}
        counts[metric] = {"mean": round(mean, 3), **held}
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="xgboost")
    parser.add_argument("--datasets", type=int, default=20)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        os.environ["RIGBENCH_CACHE"] = f"{scratch}/cache"
        folders = [Path(scratch, f"noise{seed}") for seed in range(options.datasets)]
        for seed, folder in enumerate(folders):
            write_noise(folder, seed)
        found = rigbench.run(
            datasets=list(map(str, folders)),
            methods=[options.method],
            protocols=PROTOCOLS,
            window=WINDOW,
            jobs=0,
            out=None,
        )
    print(json.dumps({p: tally([r for r in found.rows if r.header.protocol == p]) for p in PROTOCOLS}, indent=1))


if __name__ == "__main__":
    main()
