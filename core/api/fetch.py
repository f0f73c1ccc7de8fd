"""`rigbench.fetch`."""

import logging
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from rich.filesize import decimal

from rigbench.contracts.dataset import Dataset
from rigbench.contracts.release import Download, PublicDataset, Release, unpack_command
from rigbench.errors import InputError, unknown
from rigbench.registry.registry import Registry
from rigbench.registry.spec import parse

log = logging.getLogger("rigbench")


def fetch(
    name: str | PublicDataset,
    *,
    release: str | None = None,
    dry_run: bool = False,
    plugins: Iterable[str | os.PathLike[str]] = (),
) -> Path:
    """Download a public dataset, and return its folder. With `dry_run`, only say what would be downloaded."""
    dataset = _public(Registry(plugins), name)
    releases = {each.name: each for each in dataset.releases()}
    if release is not None and release not in releases:
        raise unknown(f"release of {dataset.name}", release, releases)
    chosen, folder = releases[release or next(iter(releases))], dataset.location
    log.info("%s", _statement(dataset, chosen, [each for each in releases.values() if each is not chosen]))
    if dry_run:
        return folder
    if not chosen.downloads:
        raise InputError(f"{dataset.name} has no lasting address. Download it from {chosen.page} into {folder}")
    _download(chosen, folder)
    packed = [folder / download.name for download in chosen.downloads if download.name.lower().endswith(".7z")]
    if packed and not dataset.on_hand():
        log.warning("Unpack it with 7-Zip:\n%s", "\n".join(map(unpack_command, packed)))
    log.info("Next: bench run -d %s", dataset.name + (":path=FOLDER" if dataset.path else ""))
    return folder


def _public(registry: Registry, given: str | PublicDataset) -> PublicDataset:
    names = [entry.name for entry in registry.entries("dataset") if issubclass(entry.cls, PublicDataset)]
    if isinstance(given, str) and (name := given.partition(":")[0]) not in names:
        raise unknown("public dataset", name, names)
    # As a spec, so that a folder of the same name is not taken for it.
    dataset = registry.build(Dataset, parse(given) if isinstance(given, str) else given)
    assert isinstance(dataset, PublicDataset)
    return dataset


def _statement(dataset: PublicDataset, release: Release, others: list[Release]) -> str:
    lines = {
        "Release": f"{release.name}: {release.summary}",
        "Size": decimal(release.size) if release.size else "",
        "Licence": release.licence,
        "Credit": release.credit,
        "Source": release.page,
        "Folder": str(dataset.location),
        "Others": "; ".join(f"--release {other.name}: {other.summary}" for other in others),
    }
    return "\n".join([dataset.name, *(f"  {title:8} {text}" for title, text in lines.items() if text)])


def _download(release: Release, folder: Path) -> None:
    from rich import console, progress

    from rigbench.fetching.download import download_release

    columns = progress.BarColumn(), progress.DownloadColumn(), progress.TransferSpeedColumn()
    shown = {"console": console.Console(stderr=True), "disable": not sys.stderr.isatty()}
    with progress.Progress(*columns, progress.TimeRemainingColumn(), **shown) as bar:  # type: ignore[arg-type]
        task, arrived = bar.add_task("", total=release.size), {}

        def show(download: Download, size: int) -> None:
            arrived[download] = size
            bar.update(task, completed=sum(arrived.values()))

        download_release(release, folder, show)
