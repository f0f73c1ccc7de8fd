"""Hold out the values of any column: specimens, machines, days."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Literal

import numpy as np

import rigbench
from rigbench import Catalogue, Draw, Grant, InputError, Promise, Run, Setting, Skip, Task
from rigbench.contracts.catalogue import some
from rigbench.plugins.shared.drawing import ByClass, Episode, check_shots, whole


class GroupDisjoint(ByClass):
    """No value of the column `by` is in both training and test."""

    by: str = ""
    """A column of the catalogue."""
    shots: int | Literal["all"] = "all"
    """Support runs a class, at most. They are spread over the values that are left."""
    choices: int = 50
    """The most ways of holding values out to go through."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shots(self.shots)
        if self.choices < 1:
            raise InputError(f"choices must be 1 or more, not {self.choices}.")

    def admit(self, catalogue: Catalogue) -> Catalogue:
        columns = ", ".join(sorted({name for run in catalogue.runs for name in run.columns})) or "none"
        blank = [run.id for run in catalogue.runs if self.by not in run.columns]
        if not self.by:
            raise Skip(f"It needs a column to hold out, as in group-disjoint:by=COLUMN. The columns are: {columns}.")
        if 2 * len(blank) > len(catalogue.runs):
            raise Skip(
                f"It needs each run's {self.by}, which {len(blank)} of {len(catalogue.runs)} runs lack. "
                f"Add that column to the manifest. The columns are: {columns}."
            )
        known = (run for run in catalogue.runs if self.by in run.columns)
        catalogue = catalogue.keep(known, f"Left out for having no {self.by}: {some(blank)}.")
        if all(len(self._values(runs)) == 1 for runs in catalogue.classes.values()):
            raise Skip(
                f"Each class has a single {self.by}, so none can be held out, and other protocols' scores may only "
                f"recognise the {self.by}. Record a second one of each class."
            )
        return self.with_enough(catalogue, lambda runs: len(self._values(runs)) > 1, f"two values of {self.by}")

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        tasks, notes = [], set()
        episodes = list(self.episodes(catalogue, draw))
        for fold in sorted({episode.fold for episode in episodes}):
            own = [episode for episode in episodes if episode.fold == fold]
            families = self._families(own[0].classes)
            choices = _choices(families, self.choices, own[0].rng)
            if len(choices) < (possible := prod(map(len, families))):
                notes.add(f"It goes through {len(choices)} of the {possible} ways to hold out a {self.by}.")
            # With few shots the support is a random draw, so few choices are each taken several times.
            rounds = 1 if self.shots == "all" else -(-len(own) // len(choices))
            for index, held in enumerate(choices * rounds):
                episode = replace(
                    own[index % len(own)], number=index // len(own) * draw.episodes + index % draw.episodes
                )
                tasks.append(self._task(catalogue, episode, set(held)))
        return [Setting("all", tuple(tasks), Promise(apart=("run", self.by), unit=self.by), tuple(sorted(notes)))]

    def _value(self, run: Run) -> str:
        return str(run.columns[self.by])

    def _values(self, runs: Sequence[Run]) -> set[str]:
        return set(map(self._value, runs))

    def _families(self, classes: Sequence[Sequence[Run]]) -> list[list[str]]:
        """The values, grouped by the classes that link them. A task holds out one value of each family.

        Specimens make a family a class. Machines that have every class make one family.
        """
        families: list[set[str]] = []
        for values in map(self._values, classes):
            linked = [family for family in families if family & values]
            families = [family for family in families if family not in linked] + [values.union(*linked)]
        return [sorted(family) for family in families]

    def _task(self, catalogue: Catalogue, episode: Episode, held: set[str]) -> Task:
        def others(grants: tuple[Grant, ...]) -> tuple[Grant, ...]:
            return tuple(grant for grant in grants if self._value(catalogue.run(grant.run)) not in held)

        support: list[Run] = []
        for runs in episode.classes:
            left = [run for run in runs if self._value(run) not in held]
            support += left if self.shots == "all" else self._spread(episode.shuffled(left))[: self.shots]
        query = (run for runs in episode.classes for run in runs if self._value(run) in held)
        episode = replace(episode, source=others(episode.source), source_validation=others(episode.source_validation))
        return episode.task(support=whole(support), query=whole(query))

    def _spread(self, runs: list[Run]) -> list[Run]:
        seen, turns = Counter[str](), {}
        for run in runs:
            seen[self._value(run)] += 1
            turns[run.id] = seen[self._value(run)]
        return sorted(runs, key=lambda run: turns[run.id])


def _choices(families: list[list[str]], most: int, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """Every way to take one value of each family, or else `most` that take each value about equally often."""
    if prod(map(len, families)) <= most:
        return list(product(*families))
    found: list[tuple[str, ...]] = []
    uses, slack = Counter[str](), 1.0
    while len(found) < most:
        choice = tuple(min(family, key=lambda value: uses[value] + slack * rng.random()) for family in families)
        # The least used values can make a choice that has been taken, so each repeat lets chance count for more.
        slack = slack + 0.25 if choice in found else 1.0
        if choice not in found:
            found.append(choice)
            uses.update(choice)
    return found


@rigbench.hookimpl
def register_protocols(register: rigbench.Register) -> None:
    register("group-disjoint", GroupDisjoint, default=False)
    summary = "Hold out one physical specimen of each class, in every such way."
    register("specimen-disjoint", GroupDisjoint, summary=summary, by="specimen")
