"""A detector for each component, trained on the support and on synthetic compound faults."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rigbench import Context
from rigbench.contracts.speed import SAME_SPEED
from rigbench.plugins.shared.orders import layout
from rigbench.plugins.shared.orders.method import Bags

ASSEMBLY_KINDS = ("resonances", "transfer", "colour")
"""Feature groups that describe a whole assembly, and do not add up over its faults."""
MAX_SCREENING_ROWS = 1500
MAX_SYNTHETIC = 2000
KEPT_FEATURES = 24


def synthetic_compounds(support: Bags, lines: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The features and the levels of sums of single faults, for combinations that the support lacks.

    The powers of independent signals add, so on a logarithmic scale the higher of two `lines` (a mask of columns)
    dominates. In other columns the differences from the healthy mean add. With no healthy run, the two are averaged.
    """
    x, levels, speed = support.batch.x, support.batch.levels, support.speed
    faults = (levels > 0).sum(1)
    singles, healthy = np.flatnonzero(faults == 1), np.flatnonzero(faults == 0)
    # The more real compounds there are, the fewer synthetic ones are added.
    count = min(round(2 * len(singles) ** 2 / max(int((faults > 0).sum()), 1)), MAX_SYNTHETIC)
    seen = set(map(tuple, levels.tolist()))
    component = levels.argmax(1)
    rows, states = [], []
    for first in rng.choice(singles, count):
        same_speed = ~(np.abs(speed - speed[first]) > SAME_SPEED)
        others = singles[component[singles] != component[first]]
        if not len(others):
            break
        second = rng.choice(_prefer(others, same_speed))
        state = levels[first] + levels[second]
        if tuple(state.tolist()) in seen:
            continue
        pair = x[first] + x[second]
        baseline = _prefer(healthy, same_speed)
        added = pair - x[baseline].mean(0) if len(baseline) else pair / 2
        # Each fault also raises the floor under the other's lines, by an amount that is not known.
        higher = (rng.uniform(0.5, 1, (2, 1)) * x[[first, second]]).max(0)
        rows.append(np.where(lines, higher, added))
        states.append(state)
    return np.array(rows).reshape(-1, x.shape[1]), np.array(states, dtype=int).reshape(-1, levels.shape[1])


def _prefer(rows: np.ndarray, preferred: np.ndarray) -> np.ndarray:
    """Those of `rows` that the mask `preferred` marks, or all of them if it marks none."""
    return rows[preferred[rows]] if preferred[rows].any() else rows


class Detectors:
    """For each component, extremely randomised trees on the few columns that best predict its level."""

    def __init__(
        self,
        support: Bags,
        blocks: Sequence[layout.Block],
        context: Context,
        mix: bool = True,
        keep: int = KEPT_FEATURES,
    ) -> None:
        rng = np.random.default_rng(context.seed)
        kinds = layout.column_kinds(blocks)
        x, levels = support.batch.x, support.batch.levels
        if mix:
            synthetic, states = synthetic_compounds(support, np.isin(kinds, layout.LINES), rng)
            x, levels = np.concatenate([x, synthetic]), np.concatenate([levels, states])
        self.synthetic_count = len(x) - len(support.batch)
        self.level_counts = support.batch.level_counts
        usable = np.flatnonzero(~np.isin(kinds, ASSEMBLY_KINDS))
        # Trees work in single precision and ignore tiny differences, so the unit of a channel must not matter.
        self.centre, self.scale = x.mean(0), np.where(np.ptp(x, axis=0) > 0, x.std(0), 1)
        x = self._standardised(x, slice(None))
        sample = rng.permutation(len(x))[:MAX_SCREENING_ROWS]
        screened = np.asfortranarray(x[np.ix_(sample, usable)])
        self.heads: list[tuple[np.ndarray, Any]] = []
        for y in levels.T:
            screening = _forest(30, min(200, len(usable) // 6 + 1), context.seed).fit(screened, y[sample])
            columns = usable[np.argsort(-screening.feature_importances_, kind="stable")[:keep]]
            self.heads.append((columns, _forest(100, 0.4, context.seed).fit(x[:, columns], y)))

    def probabilities(self, x: np.ndarray) -> list[np.ndarray]:
        """For each component, (rows, levels). A level that the support lacks gets 0."""
        heads = [np.zeros((len(x), count)) for count in self.level_counts]
        for head, (columns, forest) in zip(heads, self.heads, strict=True):
            head[:, forest.classes_] = forest.predict_proba(self._standardised(x, columns))
        return heads

    def top_features(self, components: Sequence[str], names: Sequence[str]) -> list[dict[str, Any]]:
        """The five columns on which each component's detector relies most."""
        return [
            {"component": component, "feature": names[column], "importance": float(importance)}
            for component, (columns, forest) in zip(components, self.heads, strict=True)
            for importance, column in sorted(zip(forest.feature_importances_, columns, strict=True), reverse=True)[:5]
            if importance > 0
        ]

    def _standardised(self, x: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
        return np.clip((x[:, columns] - self.centre[columns]) / self.scale[columns], -1e6, 1e6).astype(np.float32)


def _forest(trees: int, columns: float, seed: int) -> Any:
    from sklearn.ensemble import ExtraTreesClassifier

    return ExtraTreesClassifier(trees, max_features=columns, random_state=seed)
