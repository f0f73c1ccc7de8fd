"""The figures for networks in docs/validation.md, in Markdown.

python benchmarks/networks.py [--parts backbones,shifts,real,gearbox] [--jobs N]

All parts but `shifts` need `bench fetch --suite standard`.
"""

import argparse
import time
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

import rigbench
from rigbench import Catalogue, Channel, Run, Signal, Windowing
from rigbench.contracts.release import data_folder
from rigbench.plugins.datasets.phm2009 import Phm2009
from rigbench.plugins.shared.named_files import NamedFile, Selection
from rigbench.scoring.outcomes import outcomes
from rigbench.scoring.summary import summarise

BACKBONES = ("wdcnn", "ticnn", "resnet1d", "transformer", "stft-cnn")
COMPARED = ("wdcnn", "adabn", "coral", "mmd", "dann", "group-dro")
RIGS = (
    "cwru:end=drive,sample_rate=12000",
    "cwru:end=fan,sample_rate=12000",
    "hit-sm:rig=self-built,label=type",
    "hit-sm:rig=spectraquest,label=type",
    "uestc",
    "phm2009:gears=spur",
    "phm2009:gears=helical",
)
SAMPLES = 32768


class Shifted(rigbench.Dataset):
    """Four classes, each a weak tone in white noise. The load `target` differs from the others by `shift`."""

    shift: Literal["gain", "hum", "noise", "shortcut"] = "gain"

    def catalogue(self) -> Catalogue:
        loads = {"common": 19, "rare": 1, "target": 6} if self.shift == "shortcut" else {"source": 3, "target": 6}
        runs = [
            Run(f"{label}/{load}/{number}", str(label), columns={"load": load}, sample_rate=12000.0)
            for label in range(4)
            for load, count in loads.items()
            for number in range(count)
        ]
        return Catalogue(
            tuple(runs),
            (Channel("x", "vibration"),),
            windowing=Windowing(4096, 4 if self.shift == "shortcut" else 8),
            simulated=True,
        )

    def load(self, run: Run) -> Signal:
        rng, label, load = np.random.default_rng(list(run.id.encode())), int(run.label), run.columns["load"]

        def tone(radians_per_sample: float) -> np.ndarray:
            return np.sin(radians_per_sample * np.arange(SAMPLES) + rng.uniform(0, 2 * np.pi))

        x = (0.15 if self.shift == "shortcut" else 0.3) * tone(0.3 + 0.25 * label) + rng.normal(size=SAMPLES)
        if self.shift == "shortcut":  # A loud tone tells the class at the common load, and misleads at the others.
            x += tone(1.8 + 0.25 * ((label + (load != "common")) % 4))
        elif load == "target" and self.shift == "gain":
            x *= 4
        elif load == "target" and self.shift == "hum":
            x += 2 * tone(0.1) + 2 * tone(1.5)
        elif load == "target":
            x += np.diff(rng.normal(0, 2, SAMPLES + 1))
        return Signal(x[None], ("x",))


class UdtlFiles(Phm2009):
    """The 12 files of UDTL's default task: helical gears, high load, first repeat, 30 Hz and 45 Hz."""

    def select(self, files: list[NamedFile]) -> Selection:
        def wanted(parts: dict[str, str]) -> bool:
            kind = (parts["gears"].lower(), parts["load"].lower(), parts["repeat"])
            return kind == ("helical", "high", "1") and parts["hertz"] in ("30", "45")

        return super().select([named for named in files if wanted(named.parts)])


def row(dataset: Any, method: str, protocol: str, **options: Any) -> rigbench.Row:
    results = rigbench.run(dataset, method, protocol, **{"seeds": [42], "episodes": 1, "out": None} | options)
    return next(row for row in results.rows if row.header.setting == "all")


def line(*cells: Any) -> str:
    return "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |"


def heading(first: str, methods: Sequence[str]) -> str:
    return "\n" + line(first, *(f"`{method}`" for method in methods)) + "\n" + "|---" * (len(methods) + 1) + "|"


def backbones(jobs: int) -> Iterator[str]:
    yield heading("Accuracy", BACKBONES)
    for rig in RIGS:
        rows = [row(rig, method, "window-random", jobs=jobs) for method in BACKBONES]
        yield line(f"`{rig}`", *(f"{summarise(each)['accuracy']:.3f}" for each in rows))


def shifts(jobs: int) -> Iterator[str]:
    protocol = "cross-load:source=rest,target=target,shots=all,unlabelled=12"
    yield heading("Macro-F1 (simulated)", COMPARED)
    for shift in ("gain", "hum", "noise", "shortcut"):
        rows = [row(Shifted(shift=shift), method, protocol, seeds=[42, 52], jobs=jobs) for method in COMPARED]
        yield line(shift, *(summarise(each)["macro_f1"] for each in rows))


def real(jobs: int) -> Iterator[str]:
    yield heading("Macro-F1", COMPARED)
    for rig in (RIGS[0], RIGS[2], RIGS[4], RIGS[6]):
        protocol = "cross-load" if rig.startswith("cwru") else "cross-speed"
        rows = [row(rig, method, f"{protocol}:source=rest,unlabelled=query", jobs=jobs) for method in COMPARED]
        yield line(f"`{rig}`", *(summarise(each)["macro_f1"] for each in rows))


def gearbox(jobs: int) -> Iterator[str]:
    """Its times include reading the files. They hold only with --jobs 0 and an empty cache."""
    files = UdtlFiles(path=data_folder() / "phm2009")
    protocol = "cross-speed:source=1800,target=2700,unlabelled=query"
    yield "\n| Method | Window accuracy | CPU seconds |\n|---|---|---|"
    for method in COMPARED[:-1]:
        started = time.process_time()
        result = row(files, method, protocol, channels="input", window=1024, windows="all", jobs=jobs)
        seconds = time.process_time() - started
        windows = outcomes(result, windows=True)
        yield line(f"`{method}`", float(np.mean(windows.truth == windows.guess)), round(seconds))


PARTS = {"backbones": backbones, "shifts": shifts, "real": real, "gearbox": gearbox}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", default=",".join(PARTS))
    parser.add_argument("--jobs", type=int, default=0)
    arguments = parser.parse_args()
    for part in arguments.parts.split(","):
        for text in PARTS[part](arguments.jobs):
            print(text, flush=True)


if __name__ == "__main__":
    main()
