"""What `bench diagnose` reports."""

from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from rigbench.commands.diagnose.evidence import LeadingFeature
from rigbench.commands.diagnose.expectation import Expectation
from rigbench.commands.fit.screening import Prediction
from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.document import Cell, Chart, Document, Heatmap, Section, Table
from rigbench.scoring.metrics import metric_named

MAX_HEATMAP_ROWS, MAX_HEATMAP_COLUMNS = 200, 16
MAX_EXPLAINED = 10
"""The page shows the evidence for this many recordings."""


@dataclass(frozen=True)
class RecordingDiagnosis(Prediction):
    """One new recording. It has no `state` if it is unfamiliar, has a defect, or could not be read."""

    features: list[LeadingFeature] = field(default_factory=list)
    error: str = ""

    @property
    def verdict(self) -> str:
        """The state, or in a few words why there is none."""
        if self.state is not None:
            return self.state
        if self.defects:
            causes = [f"{defect.channel} is {defect.kind}" for defect in self.defects]
            return f"no state ({abbreviate(causes, 2)})"
        return "no state (unfamiliar)" if self.unfamiliar else "no state (not read)"


@dataclass(frozen=True)
class Diagnosis:
    dataset: str
    method: str
    runs: int
    """Labelled runs that it was fitted on."""
    candidates: dict[str, float]
    """The score of each method that was compared, the best first."""
    metric: str
    """What `candidates` are scored in."""
    expected: list[Expectation]
    calibrated: bool
    """If not, no recording has a `probability`, and `states` and `components` hold the method's own scores."""
    recordings: list[RecordingDiagnosis]
    notes: tuple[str, ...]
    simulated: bool
    leak: str | None = None
    """What gives the label away in the labelled runs. Nothing is then `expected`."""
    spectra: dict[str, list[Chart]] = field(default_factory=dict, repr=False)
    """For each recording whose evidence the page shows."""
    page: Path | None = None

    @property
    def record(self) -> dict[str, Any]:
        """What `--json` prints."""
        record = asdict(replace(self, spectra={}))
        return {name: value for name, value in record.items() if name not in ("spectra", "page")}

    @cached_property
    def document(self) -> Document:
        chosen = f", the best of {len(self.candidates)} methods" if len(self.candidates) > 1 else ""
        fitted = f"{self.method}{chosen}, fitted on {self.runs} labelled runs."
        compared = [result for result in self.recordings if result.nearest and not result.defects]
        explained = [result for result in compared if result.recording in self.spectra]
        more = []
        if len(compared) > len(explained):
            more = [
                f"The evidence below is for the first {len(explained)}. --json has that of the others, without spectra."
            ]
        sections = [
            Section("Recordings", [*self._tables(), *self._heatmaps(), *more]),
            Section("What to expect", [fitted, *self._expected(), *self._candidates(), *self.notes]),
            *(Section(f"{result.recording}: {result.verdict}", self._evidence(result)) for result in explained),
        ]
        unproven = "The labelled runs cannot show that any method recognises the fault, so no score is promised."
        notices = [f"{self.leak} {unproven}"] if self.leak else []
        return Document(f"Diagnosis from {self.dataset}", sections, notices=notices, simulated=self.simulated)

    def _expected(self) -> list[Table]:
        rows = [
            [
                score.situation,
                f"{score.accuracy:.2f} ({score.accuracy_low:.2f}-{score.accuracy_high:.2f})",
                f"{score.macro_f1:.2f} ({score.macro_f1_low:.2f}-{score.macro_f1_high:.2f})",
            ]
            for score in self.expected
        ]
        caption = "Measured on held-out labelled runs, with 95% intervals. They hold only for a recording with a state."
        return [Table("Expected scores", ["For a recording", "Accuracy", "Macro-F1"], rows, caption)] if rows else []

    def _candidates(self) -> list[Table]:
        rows = [[method, f"{score:.2f}"] for method, score in self.candidates.items()]
        columns, caption = ["Method", metric_named(self.metric).title], "All on the same held-out labelled runs."
        return [Table("Methods compared", columns, rows, caption)] if len(rows) > 1 else []

    def _tables(self) -> list[Table]:
        def likely(probabilities: dict[str, float], minimum: float, limit: int | None = None) -> str:
            ranked = sorted(probabilities.items(), key=lambda item: -item[1])[:limit]
            return ", ".join(f"{name} {_probability(value)}" for name, value in ranked if value >= minimum)

        results = self.recordings
        columns: dict[str, list[Cell]] = {
            "Recording": [result.recording for result in results],
            "Likeliest state": [result.verdict for result in results],
        }
        caption = ""
        if self.calibrated and any(result.state for result in results):
            others = [{name: p for name, p in result.states.items() if name != result.state} for result in results]
            optional: dict[str, list[Cell]] = {
                "Probability": [_probability(result.probability) if result.probability else "" for result in results],
                "Next": [likely(states, 0.05, 1) for states in others],
                "Faulty components": [likely(result.components, 0.2) for result in results],
            }
            columns |= {name: cells for name, cells in optional.items() if any(cells)}
            caption = (
                "Probabilities are calibrated on held-out labelled runs. They assume no fault but the labelled ones."
            )
        elif any(result.state for result in results):
            caption = "No probability is given, as no held-out score can calibrate one."
        remarks = [[result.recording, text] for result in results if (text := result.error or result.remark)]
        tables = [
            Table("Recordings", list(columns), list(zip(*columns.values(), strict=True)), caption),
            Table("Recordings with no state", ["Recording", "Why"], remarks),
        ]
        return [table for table in tables if table.rows]

    def _heatmaps(self) -> list[Heatmap]:
        diagnosed = [result for result in self.recordings if result.state][:MAX_HEATMAP_ROWS]
        quantity = "Probability" if self.calibrated else "The method's score"
        maps = []
        for subject, kind in (("state", "states"), ("fault", "components")):
            rows: list[dict[str, float]] = [getattr(result, kind) for result in diagnosed]
            highest = {name: max(row.get(name, 0) for row in rows) for name in set[str]().union(*rows)}
            if names := sorted(sorted(highest, key=lambda name: (-highest[name], name))[:MAX_HEATMAP_COLUMNS]):
                values = [[float(_probability(row.get(name, 0))) for name in names] for row in rows]
                caption = f"The highest {len(names)} of {len(highest)}." if len(names) < len(highest) else ""
                recordings = [result.recording for result in diagnosed]
                maps.append(Heatmap(f"{quantity} of each {subject}", recordings, names, values, caption=caption))
        return maps

    def _evidence(self, result: RecordingDiagnosis) -> list[Chart | Table]:
        nearest = [[neighbour.run, neighbour.state, f"{neighbour.distance:.2f}"] for neighbour in result.nearest]
        blocks: list[Chart | Table] = [
            *self.spectra[result.recording],
            Table("Nearest labelled runs", ["Run", "Its state", "Distance"], nearest, "From 2 up, a run is not alike."),
        ]
        if result.features:
            other = result.features[0].other_state
            rows = [
                [item.feature, *(f"{value:.3g}" for value in (item.value, item.state_value, item.other_value))]
                for item in result.features
            ]
            caption = (
                f"Mean values of the features that most set both this recording and {result.state} apart from {other}."
            )
            blocks.append(
                Table("Leading features", ["Feature", "This recording", result.verdict, other], rows, caption)
            )
        return blocks


def _probability(value: float) -> str:
    """No number of held-out runs shows certainty, so none is printed."""
    return f"{min(value, 0.99):.2f}"
