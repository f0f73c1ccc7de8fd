"""From datasets and protocols, or from a suite's tracks, to jobs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import TYPE_CHECKING, Any

from rigbench.contracts.dataset import Dataset
from rigbench.contracts.errors import InputError, unknown
from rigbench.contracts.job import Job
from rigbench.contracts.plugin import Spec, plugins_within
from rigbench.contracts.protocol import Protocol
from rigbench.contracts.release import PublicDataset
from rigbench.data.suite_dataset import Incomplete, SuiteDataset
from rigbench.registry.registry import Registry
from rigbench.registry.spec import format_spec, parse
from rigbench.shell import command_line

if TYPE_CHECKING:
    from rigbench.registry.suite import Suite

TrackNames = dict[tuple[str, str], str]
"""By a row's `dataset` and `protocol`."""


@dataclass(frozen=True)
class JobPlan:
    jobs: list[Job]
    """They have no method yet."""
    tracks: TrackNames = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    """The suite's datasets that are absent or incomplete."""
    notice: str = ""
    """What is wrong with each of those, and how to get it."""


def job_pairs(datasets: Iterable[Dataset], protocols: Iterable[Protocol], options: dict[str, Any]) -> list[Job]:
    """A job for every protocol on every dataset, with no method yet."""
    return [Job(dataset, protocol, "", **options) for dataset, protocol in product(datasets, protocols)]


def suite_jobs(suite: "Suite", registry: Registry, datasets: Sequence[Any] = (), tracks: Sequence[str] = ()) -> JobPlan:
    """The jobs of a suite with tracks. `datasets` and `tracks` select a part of it."""
    track_names = list(dict.fromkeys(track.name for track in suite.tracks))
    if undefined := [name for name in tracks if name not in track_names]:
        raise unknown("track", undefined[0], track_names)
    selected = [track for track in suite.tracks if not tracks or track.name in tracks]
    specs = select_data(suite, registry, datasets)
    wanted = [name for name in specs if any(name in track.data for track in selected)]
    if not wanted:
        raise InputError(f"The suite does not use these datasets in {', '.join(tracks)}. Choose others, or no --track.")
    present, problems = {}, {}
    singles = in_parts(suite, specs, wanted)
    for name, spec in singles.items():
        dataset = SuiteDataset(wrapped=registry.build(Dataset, spec), title=name, checksums=suite.checksums(name))
        try:
            dataset.catalogue()
            present[name] = dataset
        except InputError as error:
            problems[name] = dataset, error
    for name in wanted:
        if (parts := suite.data[name].parts) and all(part in present for part in parts):
            spec = parse(text) if isinstance(text := specs[name], str) else text
            whole = registry.build(Dataset, spec | {"datasets": [present[part] for part in parts]})
            present[name] = SuiteDataset(wrapped=whole, title=name, checksums={})
    incomplete = [name for name in wanted if name not in present and name not in problems]
    notice = _missing_notice(suite, problems, len(singles), incomplete) if problems else ""
    if problems and (datasets or not any(name in present for name in wanted)):
        raise InputError(notice)

    jobs, names = [], {}
    for track in selected:
        protocol = registry.build(Protocol, track.protocol)
        for name in [name for name in track.data if name in wanted and name in present]:
            if (key := (name, format_spec(protocol.spec()))) in names:
                raise InputError(f"{suite.path} runs {key[1]} on {name} twice. Keep it in one track.")
            jobs.append(Job(present[name], protocol, "", **suite.task_options(track)))
            names[key] = track.name
    return JobPlan(jobs, names, (*problems, *incomplete), notice)


def select_data(suite: "Suite", registry: Registry, datasets: Sequence[Any]) -> dict[str, str | Spec]:
    """The suite's datasets that `datasets` asks for, by name. With none, all of them.

    Each item is a name in the suite, or a dataset with any parameters, such as the `path` of the user's own copy.
    Selecting all the parts of a dataset selects it too.
    """
    specs = {name: data.dataset for name, data in suite.data.items()}
    if not datasets or "all" in datasets:
        return specs
    selected: dict[str, str | Spec] = {}
    for item in datasets:
        matches = {item: specs[item]} if isinstance(item, str) and item in specs else _matching(registry, specs, item)
        if not matches:
            raise unknown("dataset of the suite", str(item), specs)
        selected |= matches
    for name, data in suite.data.items():
        if data.parts and all(part in selected for part in data.parts):
            selected[name] = data.dataset
    return selected


def in_parts(suite: "Suite", specs: dict[str, str | Spec], names: Iterable[str]) -> dict[str, str | Spec]:
    """The specs of `names`, with each dataset that has parts replaced by them."""
    parts = (part for name in names for part in suite.data[name].parts or [name])
    return {part: specs.get(part, suite.data[part].dataset) for part in parts}


def _matching(registry: Registry, specs: dict[str, str | Spec], item: Any) -> dict[str, str | Spec]:
    """The specs that have this dataset's plugin and parameters, with its path in place of their own."""
    plugin_names = [entry.name for entry in registry.entries("dataset")]
    if isinstance(item, str) and not registry.is_path(item) and item.partition(":")[0] not in plugin_names:
        return {}
    dataset = registry.build(Dataset, item)
    changed = dataset.changed_parameters()
    path = {"path": changed.pop("path")} if "path" in changed else {}
    return {
        name: spec | path
        for name, spec in specs.items()
        if isinstance(spec, dict)
        and spec["name"] == dataset.name
        and changed.items() <= registry.build(Dataset, spec).parameters().items()
    }


def public_datasets(dataset: Dataset) -> list[PublicDataset]:
    """The dataset, or those that it is made of, where `bench fetch` can download them."""
    return [part for part in plugins_within(dataset) if isinstance(part, PublicDataset)]


def _missing_notice(
    suite: "Suite", problems: dict[str, tuple[SuiteDataset, InputError]], total: int, combined: Sequence[str]
) -> str:
    absent, lines, fetchable = [], [], []
    for name, (dataset, problem) in problems.items():
        sources = public_datasets(dataset.wrapped)
        in_downloads = bool(sources) and not any(source.path for source in sources)
        if sources:
            fetchable.append(name)
        # The downloads folder may hold only another part of the dataset, such as its other rig.
        if dataset.checksums and in_downloads and not isinstance(problem, Incomplete):
            absent.append(name)
        else:
            lines.append(f"  {name}: {problem}")
    if absent:
        lines.insert(0, f"  Not downloaded: {', '.join(absent)}.")
    if combined:
        lines.append(f"  That also leaves out {', '.join(combined)}, which they are part of.")
    if fetchable:
        names = fetchable if len(fetchable) < sum(not data.parts for data in suite.data.values()) else []
        lines.append("To download: " + command_line(["bench", "fetch", "--suite", suite.source, *names]))
    lines.append("To use a copy that you have, name it: -d DATASET:path=FOLDER")
    return "\n".join([f"Missing from the suite: {len(problems)} of {total} datasets.", *lines])


def with_tracks(records: list[dict[str, Any]], tracks: TrackNames) -> list[dict[str, Any]]:
    """The records, each with its `track` if the suite has tracks."""
    if not tracks:
        return records
    return [record | {"track": tracks.get((record["dataset"], record["protocol"]))} for record in records]
