"""The method contract, with the pretrainers and analyses that go with it."""

import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.catalogue import Channel, Windowing
from rigbench.contracts.errors import Skip
from rigbench.contracts.faults import Faults
from rigbench.contracts.features import Features
from rigbench.contracts.plugin import Plugin
from rigbench.contracts.protocol import Promise

Budget = Literal["quick", "full"]
Decision = Literal["mean", "vote", "margin"]
Arrays = dict[str, np.ndarray]
Tables = dict[str, list[dict[str, Any]]]
"""Small named tables, each a list of records of text and numbers."""
Probabilities = np.ndarray | Sequence[np.ndarray]
"""By label, (windows, classes). By component, a list with one (windows, level count) array each."""


@dataclass(frozen=True, kw_only=True)
class Rig:
    """What a method may know of the data when it chooses its view."""

    channels: tuple[Channel, ...]
    sample_rate: float
    windowing: Windowing
    shortest: int
    """Samples in the shortest run, or in the shortest part of one that a window must stay within."""
    whole_runs: bool = True
    """False where tasks grant fixed spans, which a view's own windowing does not change."""
    has_speed: bool = False
    has_tacho: bool = False
    components: tuple[str, ...] = ()
    faults: tuple[Faults, ...] = ()
    """For each label, its faults in the vocabulary."""


@dataclass(frozen=True, kw_only=True)
class View:
    """The input that a method asks for. A field that is None follows the dataset and the command line."""

    features: Features | str | None = None
    """A feature set or its name. None gives raw signal."""
    families: tuple[str, ...] | None = None
    """The feature families to keep. Choosing recomputes nothing."""
    channels: tuple[str, ...] | None = None
    """Some of the rig's channels."""
    length: int | None = None
    """Samples per window. A shorter run is used whole."""
    seconds: float | None = None
    """In place of `length`."""
    revolutions: float | None = None
    """In place of `length`, for runs that have a nominal speed. Lengths then differ, so it needs `features`."""
    windows: int | None = None
    own_rate: bool = False
    """Each machine keeps its own sample rate, and only its own shortest run limits its windows. It needs `features`.

    Within a machine, runs still share one rate and one limit, since those could give the label away.
    """


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a method cannot run without. Where one is missing, its row is skipped with the remedy."""

    packages: tuple[str, ...] = ()
    """Import names. Workers load them while recordings are read, and outside the timed fit."""
    unused: tuple[str, ...] = ()
    """Slow optional dependencies of `packages`. Workers load `packages` without those that no method of a call uses."""
    support: bool = True
    """False if it can run with no training run. It then gets a support of length 0, which still names the classes."""
    components: bool = False
    unlabelled: bool = False
    """Only a method that asks for unlabelled windows gets them."""
    device: bool = False
    """Whether it computes on `context.device`. Results are then cached by device."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What one fit is given besides its batches."""

    seed: int = 0
    budget: Budget = "full"
    device: str = "cpu"
    """`cpu`, `cuda` or `mps`."""
    promise: Promise = Promise()
    unlabelled: Batch | None = None
    pretrained: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Contributions:
    """How much each feature adds to each output's margin."""

    values: np.ndarray
    """(windows, outputs, features)"""
    bias: np.ndarray
    """(windows, outputs) the rest of the margin"""
    features: tuple[str, ...]
    outputs: tuple[str, ...]
    """The classes, or for a method by component `component=level`."""


class Checkpoint(typing.Protocol):
    """Saves a pretraining's progress, so that it can resume after an interruption."""

    def save(self, arrays: Mapping[str, np.ndarray]) -> None: ...

    def load(self) -> Arrays | None: ...


class Pretrainer(Plugin):
    """Trains on source runs. Its arrays are cached by its own parameters and code, so methods can share it."""

    kind: ClassVar[str] = "pretrainer"

    def train(self, source: Batch, validation: Batch | None, context: Context, checkpoint: Checkpoint) -> Arrays:
        raise NotImplementedError(f"{type(self).__name__} must define train(self, source, validation, ...)")

    def estimate(self, source: Batch, context: Context) -> float:
        """Roughly how many seconds `train` will take here, or 0 if that is short or unknown."""
        return 0.0


class Method(Plugin):
    """Write `fit` and `predict_proba`. Each task gets a fresh copy, so keep what is fitted on `self`."""

    kind: ClassVar[str] = "method"

    decision: Decision = "mean"
    """How scoring pools a bag's windows. Changing it refits nothing."""

    @property
    def context(self) -> Context:
        """The seed, budget, device, unlabelled windows and pretrained arrays of this fit."""
        context: Context = vars(self).get("_context") or Context()
        return context

    @context.setter
    def context(self, context: Context) -> None:
        vars(self)["_context"] = context

    def needs(self) -> Needs:
        return Needs()

    def view(self, rig: Rig) -> View:
        """Raise `Skip`, here or in `fit`, where the method does not suit the data."""
        return View(features="statistics")

    def pretrainer(self, shots: int) -> Pretrainer | None:
        """What to train on the source classes first, given the smallest number of support runs per class."""
        return None

    def fit(self, support: Batch, validation: Batch | None) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define fit(self, support, validation)")

    def predict_proba(self, query: Batch) -> Probabilities:
        """A row for each window. A bag's rows must not depend on the other bags."""
        raise NotImplementedError(f"{type(self).__name__} must define predict_proba(self, query)")

    def describe(self) -> Tables:
        """What the fit chose, to be stored with the result."""
        return {}

    def embed(self, batch: Batch) -> np.ndarray:
        """(windows, dimensions): what a fitted network gives to its last layer."""
        raise Skip(f"{self.name} has no embedding. Try a network.")

    def contributions(self, query: Batch) -> Contributions:
        """For `bench explain`."""
        raise Skip(f"{self.name} cannot attribute its decisions to features. Try a tree method.")


@dataclass(frozen=True)
class Fitted:
    """A method that has made its predictions for one task."""

    method: Method
    support: Batch
    validation: Batch | None
    query: Batch
    """Unlike the query that the method saw, it has labels."""
    fresh: Callable[[], Method]
    """Makes an unfitted copy with the same context."""


class Analysis(Plugin):
    """A measurement that needs the fitted model, which is never stored: attributions, latency, size."""

    kind: ClassVar[str] = "analysis"

    def tables(self, fitted: Fitted) -> Tables:
        """Stored with the result, beside the method's own tables."""
        raise NotImplementedError(f"{type(self).__name__} must define tables(self, fitted)")
