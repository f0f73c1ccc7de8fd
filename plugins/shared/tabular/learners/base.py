"""What the tabular method asks of a learner."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from rigbench.contracts.method import Budget
from rigbench.errors import InputError, Skip, unknown

Parameters = Mapping[str, Any]
Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Range:
    """The values that a parameter may take: numbers from `low` to `high`, or one of `words`."""

    low: float = 0
    high: float = math.inf
    whole: bool = False
    words: tuple[Any, ...] = ()
    above: bool = False
    """Whether `low` itself is left out."""
    log: bool = False
    """Whether a search should spread evenly over its logarithm."""

    def __contains__(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, int if self.whole else int | float):
            return any(value is word or (isinstance(value, str) and value == word) for word in self.words)
        return self.low <= value <= self.high and not (self.above and value == self.low)

    def __str__(self) -> str:
        start = f"above {self.low:g}" if self.above else f"from {self.low:g}"
        end = f" up to {self.high:g}" if self.high < math.inf else "" if self.above else " up"
        numbers = [f"a {'whole ' * self.whole}number {start}{end}"] if self.low <= self.high else []
        return " or ".join(numbers + [str(word).lower() for word in self.words])


def one_of(*words: Any) -> Range:
    return Range(1, 0, words=words)


COUNT, WHOLE, AMOUNT = Range(1, whole=True), Range(whole=True), Range()
POSITIVE, SHARE, FLAG = Range(above=True), Range(0, 1, above=True), one_of(True, False)


@dataclass(frozen=True)
class Training:
    """Rows that are ready to learn from."""

    x: np.ndarray
    """(rows, features)"""
    y: np.ndarray
    """(rows,) codes from 0, each of which occurs"""
    binned: dict[str, Any] = field(default_factory=dict)
    """Each library's own matrix of these rows, which every trial of a search reuses."""

    @property
    def classes(self) -> int:
        return int(self.y.max()) + 1


class Learner:
    """Making one fits it, on one thread."""

    packages: ClassVar[tuple[str, ...]]
    accepts: ClassVar[Mapping[str, Range]]
    defaults: ClassVar[Parameters] = {}
    """Where they are not the library's."""
    grids: ClassVar[Mapping[Budget, Grid]]
    spaces: ClassVar[Mapping[Budget, Mapping[str, Range]]]
    """What TPE searches."""

    def __init__(self, training: Training, parameters: Parameters, seed: int) -> None:
        self.classes = training.classes
        self.fit(training, {**self.defaults, **parameters}, seed)

    @classmethod
    def check(cls, name: str, parameters: Parameters, others: Sequence[str] = ()) -> None:
        """Refuse what the library would ignore or crash on. `others` are more names to suggest."""
        for key, value in parameters.items():
            if key not in cls.accepts:
                raise unknown(f"parameter of {name}", key, [*cls.accepts, *others])
            if value not in cls.accepts[key]:
                raise InputError(f"{name}: {key}={value} is not valid. Give {cls.accepts[key]}.")

    def fit(self, training: Training, parameters: dict[str, Any], seed: int) -> None:
        raise NotImplementedError

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """(rows, classes)"""
        raise NotImplementedError

    def contributions(self, x: np.ndarray) -> np.ndarray:
        """(rows, classes, features + 1) TreeSHAP values of the raw margins, with the bias last."""
        raise Skip("Only trees can attribute their decisions to features. Try xgboost, lightgbm or random-forest.")

    def importances(self) -> np.ndarray:
        """(features,) the gain that the splits on each feature bring, in the library's own unit."""
        raise Skip("Only trees have feature importances. Try xgboost, lightgbm or random-forest.")
