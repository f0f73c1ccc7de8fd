"""Does `bench diagnose` refuse other rigs' recordings, and do as well as it says on a rig's own?

    python benchmarks/diagnosis.py others [--matched] [--rig NAME]...
    python benchmarks/diagnosis.py own [--rig NAME]... [-m METHOD]...

The rigs' first 5 s are saved as plain files, and every figure comes from `rigbench.diagnose` on those files.
`others` trains on each rig and diagnoses all the other rigs, once for each of their channels. `--matched` removes the
easy cues: all rigs are resampled to 12 kHz and lose their offset, and each new recording gets the labelled rig's level.
`own` holds out runs, speeds and specimens of each rig. They are in neither the fit nor any calibration.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

import rigbench
from rigbench.commands.diagnose.result import Diagnosis
from rigbench.contracts.speed import nominal_speeds
from rigbench.data.reading import read_at_rate, resample
from rigbench.registry.registry import Registry
from rigbench.runner.runner import Runner

RIGS = {
    "cwru-drive": "cwru:end=drive,sample_rate=12000",
    "cwru-fan": "cwru:end=fan,sample_rate=12000",
    "hit-self-built": "hit-sm:rig=self-built,label=type",
    "hit-spectraquest": "hit-sm:rig=spectraquest,label=type",
    "uestc": "uestc",
    "phm-spur": "phm2009:gears=spur",
    "phm-helical": "phm2009:gears=helical",
}
SECONDS, MATCHED_RATE, FOLDS = 5, 12_000.0, 5


@dataclass(frozen=True)
class Recording:
    name: str
    label: str
    specimen: str
    speed_rpm: float
    sample_rate_hz: float
    values: np.ndarray
    """(channels, samples)"""


def load(rig: str, matched: bool = False) -> list[Recording]:
    """The rig's runs, with its default channels."""
    registry = Registry()
    dataset = registry.build(rigbench.Dataset, RIGS[rig])
    catalogue, recordings = Runner(registry).catalogue(dataset), []
    for index, run in enumerate(catalogue.runs):
        rate, span = run.sample_rate, (0, min(run.samples, int(SECONDS * run.sample_rate)))
        (values,) = read_at_rate(rate, dataset, run, list(catalogue.inputs), [span])
        if matched:
            values, rate = resample(values - values.mean(axis=1, keepdims=True), rate, MATCHED_RATE), MATCHED_RATE
        specimen, speed = str(run.columns.get("specimen", run.label)), float(run.columns["speed_rpm"])
        recordings.append(Recording(f"{rig} {index}", run.label, specimen, speed, rate, values.astype(np.float32)))
    return recordings


def diagnose(known: Sequence[Recording], new: Sequence[Recording], methods: list[str], folder: Path) -> Diagnosis:
    """The new recordings state their rate, speed and specimen, and no label."""
    for role, recordings, columns in (("known", known, ["label"]), ("new", new, [])):
        rows = []
        for recording in recordings:
            if not (file := folder / f"{recording.name}.npy").exists():
                np.save(file, recording.values.T)
            facts = {name: getattr(recording, name) for name in ("sample_rate_hz", "speed_rpm", "specimen", *columns)}
            rows.append({"file": str(file), **facts})
        (folder / role).mkdir(exist_ok=True)
        pd.DataFrame(rows).to_csv(folder / role / "runs.csv", index=False)
    diagnosis = rigbench.diagnose(folder / "known", folder / "new", methods, budget="quick", jobs=0, out=None)
    if errors := [result.error for result in diagnosis.recordings if result.error]:
        raise SystemExit(errors[0])
    by_name = {Path(result.recording).stem: result for result in diagnosis.recordings}
    return replace(diagnosis, recordings=[by_name[recording.name] for recording in new])


def with_channels_of(known: Sequence[Recording], other: Sequence[Recording], matched: bool) -> Iterator[Recording]:
    """Each recording once for each of its channels, which is then the first. A single channel fills every place."""
    level = np.median([recording.values.std(axis=1) for recording in known], axis=0)
    for recording in other:
        for first in range(len(recording.values)):
            values = recording.values[(first + np.arange(len(level))) % len(recording.values)]
            if matched:
                values = values * (level / values.std(axis=1))[:, None]
            yield replace(recording, name=f"{recording.name} {first}", specimen="new", values=values)


def other_rigs(names: Sequence[str], matched: bool) -> None:
    rigs, cells = {name: load(name, matched) for name in RIGS}, []
    for name in names:
        new = [item for other in RIGS if other != name for item in with_channels_of(rigs[name], rigs[other], matched)]
        with tempfile.TemporaryDirectory() as scratch:
            results = diagnose(rigs[name], new, ["knn"], Path(scratch)).recordings
        cells += [(name, item.name.split()[0], result.unfamiliar) for item, result in zip(new, results, strict=True)]
    marked = pd.DataFrame(cells, columns=["labelled", "new", "unfamiliar"]).groupby(["labelled", "new"]).unfamiliar
    print("Marked unfamiliar:")
    print(marked.agg(lambda flags: f"{flags.sum()}/{len(flags)}").unstack(fill_value="").to_string())


def held_out_groups(recordings: Sequence[Recording]) -> dict[str, pd.Series]:
    """For each way to hold out, each recording's group. One with no group is never held out."""
    runs = pd.DataFrame([vars(recording) for recording in recordings])
    shuffled = runs.sample(frac=1, random_state=0).sort_values("label", kind="stable")
    groups = {"runs": pd.Series(np.arange(len(runs)) % FOLDS, shuffled.index).sort_index()}
    if (speeds := runs.speed_rpm.map(nominal_speeds(runs.speed_rpm))).nunique() > 1:
        groups["speeds"] = speeds
    specimens = runs.groupby("label").specimen
    if (several := specimens.transform("nunique") > 1).any():
        groups["specimens"] = specimens.rank(method="dense").where(several)
    return groups


def own_runs(names: Sequence[str], methods: list[str]) -> None:
    rows = []
    for name in names:
        recordings = load(name)
        with tempfile.TemporaryDirectory() as scratch:
            for held_out, groups in held_out_groups(recordings).items():
                for group in groups.dropna().unique():
                    known = [item for item, own in zip(recordings, groups, strict=True) if own != group]
                    new = [item for item, own in zip(recordings, groups, strict=True) if own == group]
                    diagnosis = diagnose(known, new, methods, Path(scratch))
                    situation = -1 if held_out == "speeds" else 0
                    expected = diagnosis.expected[situation].accuracy if diagnosis.expected else np.nan
                    for item, result in zip(new, diagnosis.recordings, strict=True):
                        row = {"unfamiliar": result.unfamiliar, "defective": bool(result.defects)}
                        if result.probability:
                            right = float(result.state == item.label)
                            row |= {"expected": expected, "probability": result.probability, "right": right}
                        rows.append({"held out": held_out, "rig": name, **row})
    table = pd.DataFrame(rows)
    counts = {"runs": ("rig", "size"), "unfamiliar": ("unfamiliar", "sum"), "defective": ("defective", "sum")}
    means = {column: (column, "mean") for column in ("expected", "probability", "right")}
    print(table.groupby(["held out", "rig"]).agg(**counts, **means).round(2).to_string())
    bins = pd.cut(table.probability, [0, 0.5, 0.7, 0.9, 1])
    print(table.groupby(bins, observed=True).agg(runs=counts["runs"], **means).round(2).to_string())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", choices=["others", "own"])
    parser.add_argument("--rig", action="append", choices=RIGS, help="The labelled rig. By default each in turn.")
    parser.add_argument("--matched", action="store_true")
    parser.add_argument("-m", "--method", action="append")
    args = parser.parse_args()
    if args.recordings == "others":
        other_rigs(args.rig or list(RIGS), args.matched)
    else:
        own_runs(args.rig or list(RIGS), args.method or ["svm", "knn"])


if __name__ == "__main__":
    main()
