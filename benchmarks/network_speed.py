"""A 15-task row of each backbone, beside a plain PyTorch loop of the same model, windows and steps.

The plain loop is timed twice: as one process with PyTorch's default threads, and as one process per core. It is given
the windows ready-made, while rigbench reads the recordings, audits the tasks and writes the page.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from baseline.plain_networks import NETWORKS
from timing import BASELINE, BENCH, timed

import rigbench
from rigbench.threads import cores


def save_tasks(dataset, file):
    splits = rigbench.splits(dataset, "run-disjoint", window=4096)
    arrays = {}
    for task, split in enumerate(splits):
        arrays |= {f"x{task}": split.support.x, f"y{task}": split.support.y, f"query{task}": split.query.x}
    np.savez(file, **arrays)
    return splits


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("networks", nargs="*", default=list(NETWORKS))
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    dataset, device = arguments.dataset.absolute(), ["--device", arguments.device]
    with tempfile.TemporaryDirectory() as shared:
        splits = save_tasks(dataset, Path(shared, "tasks.npz"))
        for name in arguments.networks:
            with tempfile.TemporaryDirectory() as folder:
                command = [BENCH, "run", "-d", dataset, "-p", "run-disjoint", "--window", 4096, "-m", name, "--json"]
                ours = timed([*command, *device], Path(folder))
                figures = {"seconds": round(ours.seconds, 1), "macro_f1": round(ours.json()[0]["macro_f1"], 3)}
                for jobs in (1, cores()):
                    script = [sys.executable, BASELINE / "plain_networks.py", Path(shared, "tasks.npz"), name]
                    plain = timed([*script, "out.npz", "--jobs", jobs, *device], Path(folder))
                    figures[f"plain_seconds_with_{jobs}_jobs"] = round(plain.seconds, 1)
                (record,) = splits.submit("plain", np.load(Path(folder, "out.npz")).values(), out=None).records
                print(json.dumps({name: figures | {"plain_macro_f1": round(record["macro_f1"], 3)}}), flush=True)


if __name__ == "__main__":
    main()
