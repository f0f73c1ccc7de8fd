"""Hold out the values of any column: specimens, machines, days."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import Literal

import numpy as np

import rigbench
from rigbench import Catalogue, Draw, Grant, InputError, Promise, Run, Setting, Skip, Task
from rigbench.contracts.protocol import MAX_TASKS, check_task_count
from rigbench.plugins.shared.episodes import (
    ByClass,
    Episode,
    check_shots,
    check_spellings,
    column_names,
    interleaved,
    nominal_speed_of,
    whole_runs,
    with_column,
)
from rigbench.tasks.columns import apart_from


class GroupDisjoint(ByClass):
    """No value of the column `by` is in both training and test."""

    by: str = ""
    """A column of the catalogue."""
    shots: int | Literal["all"] = "all"
    """Support runs per class, at most. They are spread over the values that are left."""
    choices: int = 50
    """The largest number of ways to hold out values that are tried."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_shots(self.shots)
        if not 1 <= self.choices <= MAX_TASKS:
            raise InputError(f"choices must be from 1 to the limit of {MAX_TASKS:,}, not {self.choices}.")

    def admit(self, catalogue: Catalogue) -> Catalogue:
        if not self.by:
            columns = column_names(catalogue)
            raise Skip(f"It needs a column to hold out, as in group-disjoint:by=COLUMN. The columns are: {columns}.")
        catalogue = with_column(catalogue, self.by)
        value = self._values(catalogue)
        check_spellings(self.by, value.values())

        def enough(runs: Sequence[Run]) -> bool:
            return len({value[run.id] for run in runs}) > 1

        if not any(map(enough, catalogue.classes.values())):
            raise Skip(
                f"Each class has a single {self.by}, so none can be held out, and other protocols' scores may only "
                f"recognise the {self.by}. Record a second one of each class."
            )
        return self.with_enough(catalogue, enough, f"two values of {self.by}", f"Record a second {self.by} of each.")

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        tasks, notes, value = [], set(), self._values(catalogue)
        episodes = list(self.episodes(catalogue, draw))
        folds = sorted({episode.fold for episode in episodes})
        for fold in folds:
            fold_episodes = [episode for episode in episodes if episode.fold == fold]
            groups = _linked_groups(fold_episodes[0].classes, value)
            check_task_count(folds=len(folds), choices=min(self.choices, prod(map(len, groups))))
            choices = _choices(groups, self.choices, fold_episodes[0].rng)
            if len(choices) < (possible := prod(map(len, groups))):
                notes.add(f"It goes through {len(choices)} of the {possible} ways to hold out a {self.by}.")
            # With few shots the support is a random draw, so few choices are each taken several times.
            rounds = 1 if self.shots == "all" else -(-len(fold_episodes) // len(choices))
            for index, held_values in enumerate(choices * rounds):
                episode = replace(
                    fold_episodes[index % len(fold_episodes)],
                    number=index // len(fold_episodes) * draw.episodes + index % draw.episodes,
                )
                if task := self._task(catalogue, episode, value, set(held_values)):
                    tasks.append(task)
        if not tasks:
            raise Skip(f"No {self.by} can be held out with two classes left to train on. Record at a wider range.")
        return [Setting("all", tuple(tasks), Promise(apart=("run", self.by), unit=self.by), tuple(sorted(notes)))]

    def _values(self, catalogue: Catalogue) -> dict[str, str]:
        """Each run's value, by its id. A speed's value is the nominal one."""
        if self.by == "speed_rpm":
            return {id: str(speed) for id, speed in nominal_speed_of(catalogue.runs).items()}
        return {run.id: str(run.columns[self.by]) for run in catalogue.runs}

    def _task(
        self, catalogue: Catalogue, episode: Episode, value: Mapping[str, str], held_values: set[str]
    ) -> Task | None:
        """None if the gap around a held-out speed leaves too little to train on."""
        held_out = [run for run in catalogue.runs if value[run.id] in held_values]
        trainable = {run.id for run in apart_from(self.by, catalogue.runs, held_out)}

        def others(grants: tuple[Grant, ...]) -> tuple[Grant, ...]:
            return tuple(grant for grant in grants if grant.run in trainable)

        support: list[Run] = []
        query: list[Run] = []
        for runs in episode.classes:
            remaining = [run for run in runs if run.id in trainable]
            support += (
                remaining if self.shots == "all" else interleaved(episode.shuffled(remaining), value)[: self.shots]
            )
            query += [run for run in runs if remaining and value[run.id] in held_values]
        if not query or len({run.label for run in support}) < 2:
            return None
        episode = replace(episode, source=others(episode.source), source_validation=others(episode.source_validation))
        return episode.task(support=whole_runs(support), query=whole_runs(query))


def _linked_groups(classes: Sequence[Sequence[Run]], value: Mapping[str, str]) -> list[list[str]]:
    """The values, grouped by the classes that link them. A task holds out one value of each group.

    Specimens make one group per class. Machines that have every class make one group.
    """
    groups: list[set[str]] = []
    for runs in classes:
        values = {value[run.id] for run in runs}
        linked = [group for group in groups if group & values]
        groups = [group for group in groups if group not in linked] + [values.union(*linked)]
    return [sorted(group) for group in groups]


def _choices(groups: list[list[str]], limit: int, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """Every way to take one value of each group, or else `limit` ways that take each value about equally often."""
    if prod(map(len, groups)) <= limit:
        return list(product(*groups))
    chosen: dict[tuple[str, ...], None] = {}
    uses, slack = Counter[str](), 1.0
    while len(chosen) < limit:
        choice = tuple(min(group, key=lambda value: uses[value] + slack * rng.random()) for group in groups)
        # The least used values can make a choice that has been taken, so each repeat adds more randomness.
        slack = slack + 0.25 if choice in chosen else 1.0
        if choice not in chosen:
            chosen[choice] = None
            uses.update(choice)
    return list(chosen)


@rigbench.hookimpl
def register_protocols(register: rigbench.Register) -> None:
    register("group-disjoint", GroupDisjoint, default=False)
    summary = "Hold out one physical specimen of each class, in every such way."
    register("specimen-disjoint", GroupDisjoint, summary=summary, by="specimen")
