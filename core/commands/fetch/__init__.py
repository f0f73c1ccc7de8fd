"""`rigbench.fetch`."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from rich.filesize import decimal

from rigbench.commands.suites import in_parts, public_datasets, select_data
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.plugin import Spec, as_list
from rigbench.contracts.release import Download, PublicDataset, Release, data_folder
from rigbench.io.folders import unpack_command
from rigbench.notices import log
from rigbench.progress import Progress
from rigbench.registry.registry import PathLike, Registry
from rigbench.registry.spec import format_spec, parse, single_quoted
from rigbench.registry.suite import STANDARD, Suite, read_suite
from rigbench.shell import command_line


def fetch(
    name: str | PublicDataset | Sequence[str | PublicDataset] | None = None,
    *,
    suite: PathLike | None = None,
    release: str | None = None,
    dry_run: bool = False,
    plugins: PathLike | Iterable[PathLike] = (),
) -> Path:
    """Download a public dataset, and return its folder. With `dry_run`, only say what would be downloaded.

    With `suite`, download the files that it uses: of all its datasets, or of those in `name`.
    For a suite or several datasets, the result is the folder of all downloads.
    """
    registry, names = Registry(plugins), as_list(name)
    if suite:
        if release:
            raise InputError("A suite names its own files, so --release cannot be given with it.")
        _fetch_suite(read_suite(suite), registry, names, dry_run)
        return data_folder()
    if not names:
        raise InputError(f"Name a dataset from `bench list datasets`, or give --suite {STANDARD}.")
    datasets, next_command = [_public(registry, name) for name in names], ["bench", "run"]
    for dataset in datasets:
        releases = {candidate.name: candidate for candidate in dataset.releases()}
        if release is not None and release not in releases:
            raise unknown(f"release of {dataset.name}", release, releases)
        selected = releases.pop(release or next(iter(releases)))
        _fetch_release(dataset, selected, dry_run, list(releases.values()))
        path = {"path": dataset.path.as_posix()} if dataset.path else {}
        next_command += ["-d", single_quoted(format_spec(dataset.spec() | path))]
    if not dry_run:
        log.info("Next: %s", command_line(next_command))
    return datasets[0].location if len(datasets) == 1 else data_folder()


def first_download_hint() -> str:
    """How to get from simulated scores to real ones. The standard suite lists a small dataset first for this."""
    suite = read_suite(STANDARD)
    name, data = next(iter(suite.data.items()))
    size = _suite_release(_public(Registry(), data.dataset), suite.checksums(name)).size
    return (
        f"These scores are from simulated data. For a board of real recordings, with a download of {decimal(size)}:\n"
        f"  bench fetch --suite {STANDARD} {name}\n"
        f"  bench run --suite {STANDARD}"
    )


def _fetch_suite(suite: Suite, registry: Registry, names: Sequence[object], dry_run: bool) -> None:
    """A dataset that cannot be downloaded does not stop the others."""
    if names and not suite.tracks:
        raise InputError(f"{suite.source} gives its datasets no names to choose from. Leave out the name.")
    specs = select_data(suite, registry, names)
    wanted = [(spec, suite.checksums(name)) for name, spec in in_parts(suite, specs, specs).items()]
    failures, downloads = [], set[Download]()
    for spec, checksums in wanted or [(spec, {}) for spec in suite.datasets]:
        dataset = registry.build(Dataset, spec)
        sources = public_datasets(dataset)
        if not sources:
            log.info("%s is not a public dataset, so there is nothing to download.", dataset.name)
        for source in sources:
            release = _suite_release(source, checksums)
            downloads.update(release.downloads)
            try:
                _fetch_release(source, release, dry_run)
            except InputError as error:
                failures.append(f"{source.name}: {error}")
    if failures:
        raise InputError("\n".join(["Some of the suite's datasets were not downloaded.", *dict.fromkeys(failures)]))
    log.info("In all: %s", decimal(sum(download.size for download in downloads)))
    if not dry_run:
        log.info("Next: %s", command_line(["bench", "run", "--suite", suite.source]))


def _suite_release(dataset: PublicDataset, checksums: Mapping[str, str]) -> Release:
    """The default release, with only the listed files and the zips that hold them. Whole, if it has none of those."""
    release = dataset.releases()[0]
    zips = {name.partition(".zip/")[0] + ".zip" for name in checksums.values()}
    downloads = tuple(file for file in release.downloads if file.sha256 in checksums or file.name in zips)
    if len(downloads) in (0, len(release.downloads)):
        return release
    summary = f"the {len(downloads)} of its {len(release.downloads)} files that the suite uses"
    return replace(release, summary=summary, downloads=downloads)


def _fetch_release(dataset: PublicDataset, release: Release, dry_run: bool, others: Sequence[Release] = ()) -> None:
    log.info("%s", _description(dataset, release, others))
    if dry_run:
        return
    folder = dataset.location
    if not dataset.download(release):
        if not release.downloads:
            raise InputError(f"{dataset.name} has no stable URL. Download it from {release.page} into {folder}")
        _download(release, folder)
    archives = [folder / download.name for download in release.downloads if download.name.lower().endswith(".7z")]
    if archives and not dataset.on_hand():
        log.warning("Unpack it with 7-Zip:\n%s", "\n".join(map(unpack_command, archives)))


def _public(registry: Registry, spec: str | Spec | PublicDataset) -> PublicDataset:
    names = [entry.name for entry in registry.entries("dataset") if issubclass(entry.cls, PublicDataset)]
    if isinstance(spec, str) and (name := spec.partition(":")[0]) not in names:
        raise unknown("public dataset", name, names)
    # As a spec, so that a folder of the same name is not taken for it.
    dataset = registry.build(Dataset, parse(spec) if isinstance(spec, str) else spec)
    assert isinstance(dataset, PublicDataset)
    return dataset


def _description(dataset: PublicDataset, release: Release, others: Sequence[Release]) -> str:
    lines = {
        "Release": f"{release.name}: {release.summary}",
        "Size": decimal(release.size) if release.size else "",
        "Licence": release.licence,
        "Credit": release.credit,
        "Source": release.page,
        "Folder": str(dataset.location),
        "Others": "; ".join(f"--release {other.name}: {other.summary}" for other in others),
    }
    return "\n".join([format_spec(dataset.spec()), *(f"  {title:8} {text}" for title, text in lines.items() if text)])


def _download(release: Release, folder: Path) -> None:
    from rigbench.commands.fetch.download import download_release

    received: dict[Download, int] = {}
    with closing(Progress(in_bytes=True)) as progress:

        def show(download: Download, size: int) -> None:
            received[download] = size
            progress.show("Downloading", sum(received.values()), release.size)

        download_release(release, folder, show)
