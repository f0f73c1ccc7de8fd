"""The weighted soft vote: a weighted mean of several methods' probabilities."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from rigbench.contracts.batch import Batch
from rigbench.contracts.method import Context, Method, Needs, Probabilities, Rig, Tables, View
from rigbench.errors import Skip
from rigbench.plugins.shared.splits import hold_out
from rigbench.plugins.shared.tabular.heads import targets
from rigbench.plugins.shared.tabular.selection import weighted_f1

STEPS = 20
MOST_CANDIDATES = 2000
"""With many members, the steps between weights grow until there are no more mixtures to try than this."""


class Vote:
    """`fit_members` fits fresh members to a support."""

    def __init__(
        self,
        fit_members: Callable[[Batch, Batch | None], list[Method]],
        support: Batch,
        validation: Batch | None,
        context: Context,
        by_component: bool,
    ) -> None:
        self.by_component = by_component
        train, held = hold_out(support, validation, context)
        self.members = fit_members(train, validation)
        self.weights = np.full(len(self.members), 1 / len(self.members))
        if held is not None:
            answers = [_by_head(member.predict_proba(as_query(held))) for member in self.members]
            self.weights = choose_weights(answers, [y for _, _, y in targets(held, by_component)])
        if train is not support:
            self.members = fit_members(support, None)

    def predict_proba(self, query: Batch) -> Probabilities:
        voters = np.flatnonzero(self.weights)
        answers = [_by_head(self.members[index].predict_proba(query)) for index in voters]
        heads = [np.tensordot(self.weights[voters], head, 1) for head in zip(*answers, strict=True)]
        return heads if self.by_component else heads[0]

    def describe(self) -> Tables:
        tables: Tables = {"weights": []}
        for member, weight in zip(self.members, self.weights, strict=True):
            tables["weights"].append({"member": member.name, "weight": float(weight)})
            for name, records in member.describe().items():
                tables.setdefault(name, []).extend({"member": member.name} | record for record in records)
        return tables


def choose_weights(answers: Sequence[Sequence[np.ndarray]], truths: Sequence[np.ndarray]) -> np.ndarray:
    """The weights with the best mean weighted F1 over heads, given each member's probabilities for each head.

    Ties go to the weights that are nearest to equal, and then to the smaller first weight.
    """
    count = len(answers)
    steps = next(n for n in range(STEPS, 0, -1) if comb(n + count - 1, n) <= MOST_CANDIDATES or n == 1)
    shares = [np.bincount(picks, minlength=count) for picks in combinations_with_replacement(range(count), steps)]
    shares.sort(key=lambda share: (share @ share, *share))
    candidates = [np.full(count, 1 / count), *(share / steps for share in shares)]
    heads = [np.array(head) for head in zip(*answers, strict=True)]

    def score(weights: np.ndarray) -> float:
        predicted = [np.tensordot(weights, head, 1).argmax(axis=1) for head in heads]
        return round(sum(map(weighted_f1, truths, predicted)), 12)

    return max(candidates, key=score)


def shared_view(members: Sequence[Method], rig: Rig) -> View:
    """The one view that all members ask for."""
    views = [member.view(rig) for member in members]
    for member, view in zip(members, views, strict=True):
        if member.pretrainer(1) is not None:
            raise Skip(f"{member.name} needs pretraining, which a member does not get. Run it by itself.")
        if _comparable(view) != _comparable(views[0]):
            raise Skip(
                f"{members[0].name} and {member.name} ask for different features or windows, and a vote has one view. "
                "Give them the same `features`, `window` and `windows`."
            )
    return views[0]


def as_query(batch: Batch) -> Batch:
    return replace(batch, truth=None)


class PerComponent(Method):
    """A copy of any method for each component, with that component's levels as its classes."""

    method: Method

    def needs(self) -> Needs:
        return replace(self.method.needs(), components=True)

    def view(self, rig: Rig) -> View:
        return shared_view([self.method], rig)

    def fit(self, support: Batch, validation: Batch | None) -> None:
        self.copies: list[tuple[np.ndarray, Method]] = []
        for index in range(len(support.components)):
            seen, copy = np.unique(support.levels[:, index]), deepcopy(self.method)
            copy.context = self.context
            if len(seen) > 1:
                copy.fit(_relabelled(support, index, seen), validation and _relabelled(validation, index, seen))
            self.copies.append((seen, copy))

    def predict_proba(self, query: Batch) -> Probabilities:
        heads = [np.zeros((len(query), count)) for count in query.level_counts]
        for index, (seen, copy) in enumerate(self.copies):
            answer = copy.predict_proba(_relabelled(query, index, seen)) if len(seen) > 1 else np.ones(1)
            heads[index][:, seen] = answer if isinstance(answer, np.ndarray) else answer[0][:, seen]
        return heads


def _relabelled(batch: Batch, index: int, seen: np.ndarray) -> Batch:
    """The batch as if it had only one component, whose levels in training are `seen`."""
    code = np.full(batch.level_counts[index], -1)
    code[seen] = np.arange(len(seen))
    return replace(
        batch,
        classes=tuple(f"{batch.components[index]}={level}" for level in seen),
        states=seen[:, None].copy(),
        components=(batch.components[index],),
        level_counts=(batch.level_counts[index],),
        truth=batch.truth and (code[batch.levels[:, index]], batch.levels[:, [index]]),
    )


def _by_head(answer: Probabilities) -> list[np.ndarray]:
    return [answer] if isinstance(answer, np.ndarray) else list(answer)


def _comparable(view: View) -> tuple[object, View]:
    features = view.features
    spec = {"name": features} if features is None or isinstance(features, str) else features.spec()
    return spec, replace(view, features=None)
