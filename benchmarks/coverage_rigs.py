"""Simulated datasets and classifiers for the coverage study, under the real protocols' tasks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from rigbench import Catalogue, Channel, Draw, Protocol, Run, Setting
from rigbench.contracts.catalogue import state_label
from rigbench.contracts.row import Predictions
from rigbench.registry.registry import Registry
from rigbench.scoring.metrics import METRICS, Scores
from rigbench.scoring.outcomes import decide, run_labels, state_table

COMPONENTS = ("a", "b", "c")


@dataclass(frozen=True)
class Shape:
    """A protocol, the dataset that it draws from, and the classifier."""

    protocol: str
    runs: int
    """A class."""
    classes: int = 3
    column: str = ""
    """`speed_rpm`, whose effects stay the same in every dataset, or `specimen` or `machine`, which are drawn afresh."""
    values: int = 1
    """Of the column, in each class."""
    one_setting: bool = False
    """A single direction, in place of `all`."""
    learner: str = "centroid"
    """Or `neighbour`, the nearest support run."""
    features: int = 8
    tasks: int = 15
    outliers: bool = False
    """Whether one run in ten is three times as noisy."""

    def __str__(self) -> str:
        words = [f"{self.protocol}{' (one direction)' * self.one_setting}", f"{self.classes} x {self.runs} runs"]
        words += [f"{self.values} x {self.column}"] * bool(self.column) + [f"{self.tasks} draws"] * (self.tasks != 15)
        return ", ".join([*words, *["outliers"] * self.outliers, f"{self.learner} on {self.features}"])

    def catalogue(self) -> Catalogue:
        if self.protocol.startswith("unseen-combination"):
            states = sorted(product(range(4), repeat=3), key=lambda state: (np.count_nonzero(state), state[::-1]))
            states = states[:10] + states[10:][:: 54 // (self.classes - 10)][: self.classes - 10]
            levels = {state_label(COMPONENTS, state): state for state in states}
        else:
            levels = {f"class{index:02}": () for index in range(self.classes)}
        runs = []
        for label, index in product(sorted(levels), range(self.runs)):
            value = 1000.0 * (1 + index % self.values)
            columns = {self.column: f"{label} {value}" if self.column == "specimen" else value} if self.column else {}
            runs.append(Run(f"{label}/{index:02}", label, levels=levels[label], columns=columns))
        return Catalogue(tuple(runs), (Channel("x"),), components=COMPONENTS if any(levels.values()) else ())


class Rig:
    """Datasets of one shape. Two equally good methods see the same runs, through sensors with their own noise."""

    def __init__(self, shape: Shape, registry: Registry, rng: np.random.Generator) -> None:
        self.shape, self.rng = shape, rng
        protocol = registry.build(Protocol, shape.protocol)
        self.catalogue = protocol.admit(shape.catalogue())
        seeds = tuple(rng.integers(2**31, size=max(1, shape.tasks // 3)).tolist())
        draw = Draw(seeds, shape.tasks // len(seeds))
        self.setting: Setting = protocol.settings(self.catalogue, draw)[int(shape.one_setting)]
        self.windows = 4 if self.setting.promise.bag == "window" else 1
        self.label = run_labels(self.catalogue)
        self.support, self.query = (
            [np.array([self.catalogue.position[id] for id, _ in getattr(task, role)]) for task in self.setting.tasks]
            for role in ("support", "query")
        )
        self.value = np.unique([str(run.columns) for run in self.catalogue.runs], return_inverse=True)[1]
        self.cell = self.label * (self.value.max() + 1) + self.value
        if self.catalogue.components:
            levels = state_table(self.catalogue)[self.label]
            self.member = np.hstack([np.eye(4)[column] for column in levels.T])
            # Each component shows in its own features, and its levels are judged by those alone.
            own = np.arange(shape.features) % 3 == np.arange(3)[:, None]
            self.signal, self.seen = levels @ own / 2, own.repeat(4, axis=0)
        else:
            self.member = np.eye(shape.classes)[self.label]
            centres = rng.normal(size=(shape.classes, shape.features))
            self.signal, self.seen = (centres / np.linalg.norm(centres, axis=1, keepdims=True))[self.label], 1
        if shape.column == "speed_rpm":
            self.signal += 0.05 * rng.normal(size=(self.cell.max() + 1, shape.features))[self.cell]

    def separation_for(self, score: float) -> float:
        """How far apart the classes must lie for about this expected score."""
        noise, low, high = self.noise(24)[0], 0.0, 6.0
        for _ in range(8):
            middle = (low + high) / 2
            mean = np.mean([found.mean for found in self.scores(noise + np.expm1(middle) * self.signal[:, None])])
            low, high = (middle, high) if mean < score else (low, middle)
        return float(np.expm1((low + high) / 2))

    def trials(self, separation: float, count: int, batch: int = 100) -> Iterator[tuple[Scores, Scores]]:
        """Both methods' scores on each of `count` fresh datasets."""
        for start in range(0, count, batch):
            first, second = self.noise(min(batch, count - start)) + separation * self.signal[:, None]
            yield from zip(self.scores(first), self.scores(second), strict=True)

    def noise(self, count: int, methods: int = 2) -> np.ndarray:
        """(methods, datasets, runs, windows, features). Half of each effect's variance is common to the methods."""

        def effect(member: np.ndarray, windows: int = 1) -> np.ndarray:
            drawn = self.rng.normal(size=(methods + 1, count, member.max() + 1, windows, self.shape.features))
            return ((drawn[:-1] + drawn[-1]) / np.sqrt(2))[:, :, member]

        run = np.arange(len(self.label))
        noise = effect(run) + 0.5 * effect(run, self.windows)
        if self.shape.outliers:
            noise *= np.where(self.rng.random((count, len(run), 1, 1)) < 0.1, 3, 1)
        if self.shape.column in ("specimen", "machine"):
            noise += 1.5 * effect(self.cell) + (self.shape.column == "machine") * effect(self.value)
        return noise + effect(self.label) if self.catalogue.components else noise

    def scores(self, x: np.ndarray) -> Iterator[Scores]:
        """The headline score of each of the (datasets, runs, windows, features), as the leaderboard computes it."""
        runs, distances = x.mean(axis=2), []
        for support, query in zip(self.support, self.query, strict=True):
            member, asked = self.member[support], x[:, query].reshape(len(x), -1, x.shape[-1])
            member, nearest = member[:, member.any(axis=0)], self.shape.learner == "neighbour"
            points = runs[:, support] if nearest else (member / member.sum(axis=0)).T @ runs[:, support] * self.seen
            far = (points**2).sum(axis=2)[:, None] - 2 * asked @ points.transpose(0, 2, 1)
            distances.append(np.stack([far[..., own > 0].min(axis=2) for own in member.T], 2) if nearest else far)
        far = np.concatenate(distances, axis=1)
        metric = METRICS["component_macro_f1" if self.catalogue.components else "macro_f1"]
        for probabilities in 1 / (1 + far - far.min(axis=2, keepdims=True)):
            stored = replace(self.blank, probabilities=probabilities)
            yield metric.compute(decide(self.catalogue, self.setting.promise, stored))

    @cached_property
    def blank(self) -> Predictions:
        tasks, nothing = np.arange(len(self.query)), np.empty(0)
        return Predictions(
            by="component" if self.catalogue.components else "label",
            task=tasks.repeat([len(query) * self.windows for query in self.query]),
            run=np.concatenate(self.query).repeat(self.windows),
            classes=np.stack([np.unique(self.label[support]) for support in self.support]),
            support_task=tasks.repeat(list(map(len, self.support))),
            support_run=np.concatenate(self.support),
            start=nothing, probabilities=nothing, fit_s=nothing, predict_s=nothing, task_json=(), tables_json=(),
        )  # fmt: skip


SHAPES = [
    *(Shape("run-disjoint:shots=1", runs) for runs in (3, 5, 10, 20)),
    *(Shape("run-disjoint:shots=3", runs) for runs in (4, 6, 10, 12, 20)),
    Shape("run-disjoint:shots=1", 12, features=2),
    Shape("run-disjoint:shots=1", 12, features=32),
    Shape("run-disjoint:shots=3", 12, features=32),
    Shape("run-disjoint:shots=3", 12, learner="neighbour", features=3),
    Shape("run-disjoint:shots=1", 3, classes=7),
    Shape("run-disjoint:shots=3", 20, classes=8),
    Shape("run-disjoint:shots=3", 10, classes=2),
    Shape("run-disjoint:shots=3", 12, tasks=2),
    Shape("run-disjoint:shots=3", 12, outliers=True),
    Shape("run-disjoint:shots=3,ways=3", 12, classes=9),
    Shape("run-disjoint:shots=1", 60),
    *(Shape("run-disjoint:shots=all", runs) for runs in (3, 10, 20)),
    Shape("run-disjoint:shots=all", 12, learner="neighbour"),
    Shape("cross-speed:shots=1", 3, 7, "speed_rpm", 3),
    Shape("cross-speed:shots=1", 3, 7, "speed_rpm", 3, one_setting=True),
    Shape("cross-speed:shots=1", 12, 3, "speed_rpm", 3),
    Shape("cross-speed:shots=3", 12, 3, "speed_rpm", 3),
    Shape("cross-speed:shots=3", 12, 3, "speed_rpm", 3, one_setting=True),
    Shape("cross-speed:shots=3", 12, 3, "speed_rpm", 4, one_setting=True),
    Shape("cross-speed:shots=3", 20, 3, "speed_rpm", 2),
    Shape("cross-speed:shots=1", 20, 3, "speed_rpm", 2, one_setting=True),
    Shape("specimen-disjoint", 6, 3, "specimen", 2),
    Shape("specimen-disjoint", 12, 3, "specimen", 3),
    Shape("specimen-disjoint:shots=3", 12, 3, "specimen", 3),
    Shape("specimen-disjoint", 20, 3, "specimen", 5),
    Shape("specimen-disjoint", 20, 3, "specimen", 10),
    Shape("group-disjoint:by=machine", 8, 3, "machine", 4),
    Shape("run-holdout", 3, 13),
    Shape("run-holdout", 10, 5),
    Shape("unseen-combination", 3, 37, features=9),
    Shape("unseen-combination:compounds=0", 3, 19, features=9),
]
