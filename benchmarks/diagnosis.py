"""Does `bench diagnose` do as well as it says? Hold out runs of a labelled folder, and compare.

    python benchmarks/diagnosis.py FOLDER [-m METHOD]... [--trials N] [--speed RPM]

FOLDER has a runs.csv with a label column. Each trial holds out 30% of each class at random, or with
--speed every run at that speed. The held-out runs are given with their rate and speed, and no label.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import rigbench


def trial(runs: pd.DataFrame, held: pd.DataFrame, methods: list[str], jobs: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        known, new = Path(scratch, "known"), Path(scratch, "new")
        for folder, table in (
            (known, runs.drop(held.index)),
            (new, held.filter(["file", "sample_rate_hz", "speed_rpm"])),
        ):
            folder.mkdir()
            table.to_csv(folder / "runs.csv", index=False)
        diagnosis = rigbench.diagnose(known, new, methods, jobs=jobs, out=None)
    truth = {Path(file).name: label for file, label in zip(held.file, held.label, strict=True)}
    said = diagnosis.expected[-1]
    return {
        "method": diagnosis.method,
        "protocol": said.protocol,
        "said": said.accuracy,
        "low": said.accuracy_low,
        "high": said.accuracy_high,
        "got": np.mean([each.state == truth[Path(each.recording).name] for each in diagnosis.recordings]),
        "new runs": len(held),
        "unfamiliar": sum(each.unfamiliar for each in diagnosis.recordings),
        "furthest": max(each.distance or 0 for each in diagnosis.recordings),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-m", "--method", action="append")
    parser.add_argument("--trials", type=int, default=1)
    parser.add_argument("--speed", type=float)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    runs = pd.read_csv(args.folder / "runs.csv")
    runs["file"] = [str((args.folder / file).resolve()) for file in runs.file]
    splits = [runs.groupby("label").sample(frac=0.3, random_state=seed) for seed in range(args.trials)]
    splits = [runs[runs.speed_rpm == args.speed]] if args.speed else splits
    table = pd.DataFrame(trial(runs, held, args.method, args.jobs) for held in splits)
    print(table.round(3).to_string())
    print(f"Mean accuracy: said {table.said.mean():.3f}, got {table.got.mean():.3f}")


if __name__ == "__main__":
    main()
