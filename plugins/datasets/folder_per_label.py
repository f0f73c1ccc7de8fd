"""The dataset that needs no manifest."""

from pathlib import Path

import rigbench
from rigbench.contracts.catalogue import HEALTHY_LABELS, Catalogue, Run, some
from rigbench.contracts.files import File, files_in
from rigbench.errors import InputError
from rigbench.plugins.shared.readers.dataset import FileDataset
from rigbench.plugins.shared.readers.files import is_recording
from rigbench.plugins.shared.readers.manifest import relative_name, title

SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}


@rigbench.register("folder-per-label")
class FolderPerLabel(FileDataset):
    """Your own recordings, in one sub-folder for each label."""

    def listing(self) -> Catalogue:
        files = {relative_name(file, self.path): file for file in files_in(self.path)}
        runs = _runs(files)
        if len({run.label for run in runs}) < 2:
            raise InputError(
                f"{self.path} has no two sub-folders with recordings. "
                "Put each label's recordings in a sub-folder of its own, or list them in a runs.csv."
            )
        others = sorted(files.keys() - {run.id for run in runs})
        notes = (f"Left out files that are no recordings, or in no label's folder: {some(others)}.",) * bool(others)
        return Catalogue(runs, channels=(), name=title(self.path), notes=notes)

    @classmethod
    def recognise(cls, path: Path) -> int:
        runs = _runs({relative_name(file, path): file for file in files_in(path)})
        return int(len({run.label for run in runs}) > 1)


def _runs(files: dict[str, File]) -> tuple[Run, ...]:
    folders = {
        name: [part.removesuffix(".zip") for part in name.split("/")[:-1]]
        for name, file in files.items()
        if is_recording(file)
    }
    depth = _label_depth(list(folders.values()))
    runs = []
    for name, parts in folders.items():
        if len(parts) > depth:
            rest = "/".join(parts[:depth] + parts[depth + 1 :])
            runs.append(Run(name, parts[depth], (files[name],), columns={"folder": rest} if rest else {}))
    return tuple(runs)


def _label_depth(folders: list[list[str]]) -> int:
    """The level that has a healthy folder, as in 1000rpm/healthy, or else the first that offers a choice."""
    deepest = max(map(len, folders), default=0)
    levels = [{parts[depth].lower() for parts in folders if len(parts) > depth} for depth in range(deepest)]
    choices = [depth for depth, names in enumerate(levels) if len(names) > 1 and not names <= SPLITS]
    return next((depth for depth in choices if levels[depth] & set(HEALTHY_LABELS)), choices[0] if choices else deepest)
