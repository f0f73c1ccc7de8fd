"""The dataset whose labels are in the names of its folders or files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import rigbench
from rigbench.contracts.catalogue import HEALTHY_LABELS, Catalogue, Run, abbreviate
from rigbench.contracts.errors import InputError
from rigbench.contracts.files import File
from rigbench.data.links import name_order
from rigbench.io.dataset import FileDataset
from rigbench.io.files import is_recording
from rigbench.io.folders import files_in
from rigbench.io.manifest import GROUPS, relative_name, title
from rigbench.io.names import SPELL_ALIKE, kind, two_spellings, words

SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation"}
OTHER = "folder"
"""The column of the levels that have no name of their own."""
COMMON_PATTERNS = ("{label}_#", "{label}-#", "{label}#", "{label}_*_*", "{label}_*", "*_{label}", "{label}")
"""They are offered, and never assumed."""

_FIELD = re.compile(r"(\{\w+\}|[*#])")


@rigbench.register("folder-per-label")
class FolderPerLabel(FileDataset):
    """Your own recordings, in one sub-folder for each label, or with the labels in their names."""

    folders: tuple[str, ...] = ()
    """What each level of folders holds, from the top: `label`, or a column's name, as in [machine,label]."""
    pattern: str | None = None
    """What a file's name holds, as in {label}_{load}_#. `#` is any number, and `*` any text."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.folders = tuple(name.lower() for name in self.folders)
        if self.pattern and (not self._fields or not all(map(str.isidentifier, self._fields)) or "/" in self.pattern):
            raise InputError(f"pattern={self.pattern} must describe a file's name with no folder, as in {{label}}_#.")
        named = [name for name in (*self.folders, *self._fields) if name != OTHER]
        if (self.folders and "label" not in named) or len(set(named)) < len(named):
            raise InputError(
                "`folders` and `pattern` must name `label`, and no level twice, as in folders=[machine,label]."
            )

    def listing(self) -> Catalogue:
        files = {relative_name(file, self.path): file for file in self.recordings_in(self.path)}
        folders = _folders(files)
        levels = self.folders or (() if "label" in self._fields else self._levels(folders))
        cells = {name: self._cells(name, levels, parts) for name, parts in folders.items()}
        cells = {name: row for name, row in cells.items() if "label" in row}
        if len({row["label"] for row in cells.values()}) < 2:
            raise self._no_labels(list(files), levels)
        self._check_names(cells)
        if not self.files:
            self._check_one_sensor({name: folders[name] for name in cells}, len(levels))
        others = sorted({relative_name(file, self.path) for file in files_in(self.path)} - cells.keys())
        note = f"Left out files that are not recordings, are not chosen, or have no label: {abbreviate(others)}."
        return Catalogue(_runs(cells, files), channels=(), name=title(self.path), notes=(note,) if others else ())

    @classmethod
    def recognise(cls, path: Path) -> int:
        folders = _folders({relative_name(file, path): file for file in files_in(path) if is_recording(file)})
        return int(bool(_label_depths(list(folders.values()))))

    @property
    def _fields(self) -> list[str]:
        return re.findall(r"\{(\w+)\}", (self.pattern or "").lower())

    def _levels(self, folders: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
        """The value of `folders`, if only one level can hold the labels."""
        paths = list(folders.values())
        layouts = {depth: (*[OTHER] * depth, "label") for depth in _label_depths(paths)}
        if len(layouts) < 2:
            return next(iter(layouts.values()), ())
        choices = {abbreviate(_names_at(depth, paths), 4): levels for depth, levels in layouts.items()}
        raise InputError(
            self.options.ask(
                f"{self.path} has {len(layouts)} levels of folders that could be the labels.", "folders", choices
            )
            + "\nName another level to make it a column, such as machine, specimen, load or speed_rpm: "
            "folders=[machine,label] or folders=[label,specimen]."
        )

    def _cells(self, name: str, levels: Sequence[str], parts: Sequence[str]) -> dict[str, str]:
        """What its folders and its name say of a file. Nothing, if the name does not fit the pattern."""
        cells: dict[str, str] = {}
        for depth, part in enumerate(parts):
            level = levels[depth] if depth < len(levels) else OTHER
            cells[level] = f"{cells[level]}/{part}" if level in cells else part
        fields = _match(self.pattern, name) if self.pattern else {}
        return {} if fields is None else cells | fields

    def _no_labels(self, names: Sequence[str], levels: Sequence[str]) -> InputError:
        if self.pattern:
            return InputError(
                f"pattern={self.pattern} finds no two labels in {self.path}, which has files such as {names[0]}. "
                "Write it like {label}_#, where # is any number and * any text."
            )
        where = f" at level {levels.index('label') + 1}, where `folders` puts the labels" if self.folders else ""
        cause = f"{self.path} has no two sub-folders that could be labels{where}."
        remedy = (
            "Put each label's recordings in a sub-folder of its own, or list them in a runs.csv with the columns "
            "file, label and sample_rate_hz. If a column holds the labels, use long-table:path=...,label_column=NAME."
        )
        choices: dict[str, str] = {}
        fewest = len(names)
        for pattern in COMMON_PATTERNS if len(names) > 1 else ():
            labels = {(_match(pattern, name) or {}).get("label", "") for name in names}
            if 1 < len(labels) <= fewest and all(re.fullmatch(r".*[^\W\d_].*(?<![-_ ])", label) for label in labels):
                fewest = len(labels)
                choices.setdefault(f"the labels {abbreviate(sorted(labels), 4)}", pattern)
        if not choices:
            return InputError(f"{cause} {remedy} If the files' names do, add a `pattern` such as {{label}}_#.")
        return InputError(
            f"{self.options.ask(f'{cause} Do the names of the files hold them?', 'pattern', choices)}\n{remedy}"
        )

    def _check_names(self, cells: Mapping[str, Mapping[str, str]]) -> None:
        for level in GROUPS:
            names = sorted({row[level] for row in cells.values() if level in row})
            if pair := two_spellings(names):
                where = "names" if level in self._fields else "folders"
                raise InputError(f"{self.path} has the {level} {where} {pair[0]!r} and {pair[1]!r}. {SPELL_ALIKE}")
            if garbled := [name for name in names if re.search("[\u2500-\u259f]", name)]:
                raise InputError(
                    f"{self.path} has the {level} {garbled[0]!r}, from a zip that does not say which code page its "
                    "names are in. Unpack it on the system that packed it, and give the folder."
                )

    def _check_one_sensor(self, folders: Mapping[str, Sequence[str]], named_levels: int) -> None:
        """Files that several sensors wrote together are one recording, and must not be scored as several runs."""
        names: dict[tuple[str, ...], list[PurePosixPath]] = {}
        for name, parts in folders.items():
            names.setdefault(tuple(parts), []).append(PurePosixPath(name))
        listings = [sorted(path.name for path in paths) for parts, paths in names.items() if len(parts) > named_levels]
        same_names = len(listings) > 1 and len(listings[0]) > 1 and all(other == listings[0] for other in listings)
        like_sensors = same_names and not any(re.search(r"\d", PurePosixPath(name).stem) for name in listings[0])
        for paths in names.values():
            if (like_sensors and not self.pattern) or len({kind(path.stem) for path in paths} - {"other"}) > 1:
                globs = sorted({re.sub(r"\d+", "*", path.stem) + path.suffix for path in paths})
                choices = {f"only {glob}": glob for glob in globs[:6]} | {"every file as a run of its own": "*"}
                cause = (
                    f"{self.path} has {abbreviate([str(path) for path in paths], 3)}, which may be the sensors of one "
                    "recording, and not separate runs."
                )
                raise InputError(self.options.ask(cause, "files", choices))


def _match(pattern: str, name: str) -> dict[str, str] | None:
    """The fields in a file's name. The pattern may leave out the extension. A field takes all the text that it can."""
    forms = {"*": ".*", "#": r"(?<!\d)\d+", "{speed_rpm}": r"(?P<speed_rpm>(?<![\d.])\d+(?:\.\d+)?(?:[ _-]?rpm)?)"}
    regex = "".join(
        forms.get(part.lower(), f"(?P<{part[1:-1].lower()}>.+)") if _FIELD.fullmatch(part) else re.escape(part)
        for part in _FIELD.split(pattern)
    )
    path = PurePosixPath(name)
    match = re.fullmatch(regex, path.stem, re.I) or re.fullmatch(regex, path.name, re.I)
    return match.groupdict() if match else None


def _folders(files: Mapping[str, File]) -> dict[str, list[str]]:
    """The folders that each file lies in, from the top."""
    return {name: [part.removesuffix(".zip") for part in name.split("/")[:-1]] for name in files}


def _names_at(depth: int, folders: Sequence[Sequence[str]]) -> list[str]:
    return sorted({parts[depth] for parts in folders if len(parts) > depth})


def _are_splits(names: set[str]) -> bool:
    """Such as train and test, or train_data and test_data."""
    splits = [SPLITS.intersection(words(name).split()) for name in names]
    return all(splits) and not set.intersection(*splits)


def _label_depths(folders: Sequence[Sequence[str]]) -> list[int]:
    """The levels that could hold the labels: those with a healthy folder, or else those with several names."""
    deepest = max(map(len, folders), default=0)
    levels = [set(_names_at(depth, folders)) for depth in range(deepest)]
    choices = [depth for depth, names in enumerate(levels) if len(names) > 1 and not _are_splits(names)]
    healthy = [depth for depth in choices if any(name.lower() in HEALTHY_LABELS for name in levels[depth])]
    # A level that most recordings do not reach, such as worn/old and worn/new, only sorts one label's files.
    common = [depth for depth in choices if 2 * sum(len(parts) > depth for parts in folders) >= len(folders)]
    return healthy or common or choices


def _runs(cells: Mapping[str, Mapping[str, str]], files: Mapping[str, File]) -> tuple[Run, ...]:
    """Files that agree in a `run` and all else that is named are its pieces. It has the first one's id."""
    pieces: dict[object, list[str]] = {}
    for name, row in cells.items():
        named = tuple((level, cell) for level, cell in row.items() if level != OTHER)
        pieces.setdefault(named if "run" in row else name, []).append(name)
    runs = []
    for names in pieces.values():
        names.sort(key=name_order)
        runs.append(replace(_run(names[0], cells[names[0]]), files=tuple(files[name] for name in names)))
    return tuple(runs)


def _run(name: str, cells: Mapping[str, str]) -> Run:
    columns: dict[str, str | float] = {level: cell for level, cell in cells.items() if level not in ("label", "run")}
    if "speed_rpm" in columns:
        # Three digits after the point could be thousands.
        if not (speed := re.fullmatch(r"(?i)(\d+(?:\.\d\d?)?)[ _-]?(?:rpm)?", cells["speed_rpm"])):
            raise InputError(f"{cells['speed_rpm']!r} in {name} is not a speed_rpm. Name it like 1800rpm.")
        columns["speed_rpm"] = float(speed[1])
    return Run(name, cells["label"], columns=columns)
