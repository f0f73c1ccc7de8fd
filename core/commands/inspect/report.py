"""An inspection, and its page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

from rigbench.commands.inspect import figures
from rigbench.commands.inspect.between_runs import compare_runs, link_findings
from rigbench.commands.inspect.confounds import ColumnScore, column_scores
from rigbench.commands.inspect.examples import MAX_CLASSES, example_runs, flagged_runs, runs_to_draw
from rigbench.commands.inspect.figures import DrawnRun, FlaggedRun
from rigbench.commands.inspect.findings import Finding, FindingKind
from rigbench.commands.inspect.outliers import CONDITIONS, ClassCheck, check_classes
from rigbench.commands.inspect.survey import RunSurvey, survey_run
from rigbench.contracts.catalogue import HEALTHY_LABELS, Catalogue, Run, abbreviate
from rigbench.contracts.dataset import Dataset
from rigbench.contracts.document import Cell, Document, Section, Table
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.protocol import Draw, Protocol
from rigbench.data.harmonise import with_channels
from rigbench.data.inputs import without_constant_inputs
from rigbench.data.joining import joined
from rigbench.data.links import links, originals
from rigbench.data.overlaps import overlaps
from rigbench.leaderboard.formatting import count
from rigbench.leaderboard.grouping import group_by
from rigbench.progress import Progress
from rigbench.registry.registry import Registry
from rigbench.registry.spec import format_spec
from rigbench.tasks.drawing import draw_tasks
from rigbench.threads import in_threads

MAX_FINDINGS_PER_KIND = 20


@dataclass(frozen=True)
class ProtocolSupport:
    """Whether the data can support a protocol. `remark` says why not, or else how the protocol leaks."""

    protocol: str
    supported: bool
    remark: str = ""


@dataclass(frozen=True)
class Inspection:
    catalogue: Catalogue
    """The runs that could be read."""
    findings: list[Finding]
    protocols: list[ProtocolSupport]
    predictors: list[ColumnScore]
    class_check: ClassCheck
    examples: list[DrawnRun]
    flagged: list[FlaggedRun]
    page: Path | None = None

    def __repr__(self) -> str:
        return f"Inspection({self.catalogue.name}: {self._finding_counts})"

    @cached_property
    def document(self) -> Document:
        catalogue = self.catalogue
        supported = [[row.protocol, "yes" if row.supported else "no", row.remark] for row in self.protocols]
        scores: list[list[Cell]] = [
            [row.column, row.values, f"{max(row.score, row.chance):.2f}", "yes" if row.predicts else "no"]
            for row in self.predictors
        ]
        columns = Table(
            "Columns against the label", ["Column", "Values", "Mean recall", "Predicts the label"], scores,
            f"From the column alone, with no signal. Chance is {1 / len(catalogue.labels):.2f}.",
        )  # fmt: skip
        checks = [_class_check_summary(self.class_check, len(catalogue.runs)), *_warnings(catalogue)]
        sections = [
            Section("Findings", [self._finding_counts, *self._findings_table(), *checks]),
            *([figures.flagged_section(self.flagged)] if self.flagged else []),
            Section(
                "Runs", [_summary(catalogue), *catalogue.notes, _run_counts(catalogue), *([columns] if scores else [])]
            ),
            Section("Protocols", [Table("Protocols", ["Protocol", "Supported", "Remark"], supported)]),
            *figures.class_sections(self.examples),
        ]
        return Document(f"Inspection of {catalogue.name}", sections, simulated=catalogue.simulated)

    @property
    def _finding_counts(self) -> str:
        counts = Counter(finding.kind for finding in self.findings)
        return f"Findings: {', '.join(f'{n} {kind}' for kind, n in counts.items())}." if counts else "No findings."

    def _findings_table(self) -> Iterator[Table]:
        rows = [
            [kind, abbreviate(finding.runs, 3), abbreviate(finding.channels, 3), finding.detail]
            for kind, findings in group_by(self.findings, lambda finding: finding.kind).items()
            for finding in findings[:MAX_FINDINGS_PER_KIND]
        ]
        if rows:
            note = f"The first {MAX_FINDINGS_PER_KIND} of each kind. --json gives all."
            notes = [note] if len(rows) < len(self.findings) else []
            if (named := len(flagged_runs(self.findings, self.catalogue))) > len(self.flagged):
                notes.append(f"The page draws {len(self.flagged)} of the {named:,} runs with findings.")
            yield Table("Findings", ["Kind", "Runs", "Channels", "Detail"], rows, " ".join(notes))


def inspect_dataset(
    dataset: Dataset, registry: Registry, channels: Sequence[str] | None, threads: int | None
) -> Inspection:
    listed = dataset.catalogue()
    if not listed.runs:
        raise InputError(" ".join([f"{listed.name or dataset.name} has no labelled runs.", *listed.notes]))
    runs = sorted(listed.runs, key=lambda run: run.id)
    listed = replace(listed, runs=tuple(runs), name=listed.name or dataset.name)
    chosen = with_channels(listed, channels)
    inputs, likely_examples, progress, surveys = chosen.default_channels, set(example_runs(listed)), Progress(), []

    def read(run: Run) -> RunSurvey:
        return survey_run(dataset, listed, run, inputs if run.id in likely_examples else (), inputs)

    with closing(progress):
        for survey in in_threads(read, runs, threads):
            surveys.append(survey)
            progress.show("Reading", len(surveys), len(runs))
    readable = [survey for survey in surveys if survey.run.samples]
    if not readable:
        raise InputError(f"No run could be read. {surveys[0].findings[0].detail}")
    catalogue = replace(chosen, runs=tuple(survey.run for survey in readable))
    if not channels:
        constant = {survey.run.id: survey.extent.constant for survey in readable}
        with suppress(InputError):  # Every channel is constant. The findings report that.
            catalogue = without_constant_inputs(catalogue, constant)
    sketches = {survey.run.id: survey.sketch for survey in readable if survey.sketch}
    shared = overlaps({run.id: sketches[run.id] for run in originals(catalogue.runs).values()})
    linked = links(catalogue.runs, shared, {survey.run.id: survey.extent.clock for survey in readable})
    applied = links(catalogue.runs) if dataset.distinct_runs else linked
    recordings = joined(catalogue, [link for link in applied if not link.conflict])
    scores = list(column_scores(catalogue.runs))
    findings = [finding for survey in surveys for finding in survey.findings] + compare_runs(readable)
    findings += link_findings(linked, dataset.distinct_runs)
    class_check = check_classes(readable)
    # A wrong label explains a level that is unusual for the class.
    misfiled = {outlier.finding.runs for outlier in class_check.outliers if outlier.resembles}
    findings = [finding for finding in findings if finding.kind != "units" or finding.runs not in misfiled]
    findings += [outlier.finding for outlier in class_check.outliers]
    findings += [
        Finding("predicts label", (), f"{score.column}: a method may learn it instead of the fault")
        for score in scores
        if score.predicts
    ]
    findings.sort(key=lambda finding: get_args(FindingKind).index(finding.kind))
    examples, flagged = runs_to_draw(dataset, listed, catalogue, readable, findings, class_check.outliers, threads)
    protocols = list(_protocol_support(recordings, registry))
    catalogue = replace(catalogue, notes=recordings.notes)
    return Inspection(catalogue, findings, protocols, scores, class_check, examples, flagged)


def _protocol_support(catalogue: Catalogue, registry: Registry) -> Iterator[ProtocolSupport]:
    usable = catalogue.keep(replace(run, sample_rate=run.sample_rate or 1.0) for run in catalogue.runs)
    for protocol in _protocols(registry, usable):
        name = format_spec(protocol.spec())
        try:
            settings = draw_tasks(usable, protocol, Draw(seeds=(42,), episodes=1))[1]
        except (Skip, InputError) as error:
            yield ProtocolSupport(name, False, str(error))
        else:
            if not settings[0].tasks[0].support:
                yield ProtocolSupport(name, False, "Only a method that needs no training run can use it here.")
            else:
                leaky = any(setting.promise.leak for setting in settings)
                yield ProtocolSupport(name, True, "Leaky, so never ranked." if leaky else "")


def _protocols(registry: Registry, catalogue: Catalogue) -> Iterator[Protocol]:
    """Each protocol that needs no parameter. One with `by` is repeated for each column that no other holds out."""
    columns = sorted({name for run in catalogue.runs for name in run.columns} - {*CONDITIONS, "specimen"})
    for entry in registry.entries("protocol"):
        try:
            protocol = registry.build(Protocol, entry.name)
        except InputError:
            continue
        if protocol.parameters().get("by") == "":
            yield from (registry.build(Protocol, {"name": entry.name, "by": column}) for column in columns)
        else:
            yield protocol


def _summary(catalogue: Catalogue) -> str:
    runs = catalogue.runs

    def span(values: Sequence[float], form: str) -> str:
        return " to ".join(dict.fromkeys(format(value, form) for value in (min(values), max(values))))

    length = f"{span([run.samples for run in runs], ',')} samples"
    if all(run.sample_rate for run in runs):
        seconds = span([run.samples / run.sample_rate for run in runs], ".4g")
        length += f" ({seconds} s) at {span([run.sample_rate for run in runs], 'g')} Hz"
    channels = abbreviate([f"{channel.name} ({channel.kind})" for channel in catalogue.channels], 16)
    return f"Runs: {len(runs)}. Classes: {len(catalogue.labels)}. Length: {length}. Channels: {channels}."


def _run_counts(catalogue: Catalogue) -> Table:
    """Runs by class, and by the value of each condition that has up to 8 values."""
    columns = {}
    for name, title in CONDITIONS.items():
        values = {run.columns[name] for run in catalogue.runs if name in run.columns}
        if len(values) <= 8:
            for value in sorted(values, key=lambda value: (isinstance(value, str), value)):
                columns[title.format(value if isinstance(value, str) else f"{value:g}")] = name, value
    rows: list[list[Cell]] = [
        [label, len(runs), *(sum(run.columns.get(name) == value for run in runs) for name, value in columns.values())]
        for label, runs in catalogue.classes.items()
    ]
    caption = f"The page draws the first {MAX_CLASSES} classes." if len(rows) > MAX_CLASSES else ""
    return Table("Runs by class and condition", ["Class", "Runs", *columns], rows, caption)


def _class_check_summary(check: ClassCheck, runs: int) -> str:
    if not check.checked:
        return "No run was compared with its class: there are too few similar runs. A wrong label would not be found."
    text = (
        f"{check.checked:,} of {count(runs, 'run')} were compared with their class, and {check.agreeing:,} of those "
        "are nearer to it than to any other."
    )
    return text if check.separable else f"{text} The classes overlap here, so a wrong label may not be found."


def _warnings(catalogue: Catalogue) -> Iterator[str]:
    if not catalogue.healthy:
        yield f"No state is known to be healthy, so false alarms are not scored. Label one {HEALTHY_LABELS[0]!r}."
    specimens = [{run.columns.get("specimen") for run in runs} for runs in catalogue.classes.values()]
    if specimens and all(len(names) == 1 and None not in names for names in specimens):
        yield "Each class has a single specimen, so a score may only recognise the specimen."
