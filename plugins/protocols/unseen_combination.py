"""Test on combinations of faults that are not in the training data."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Literal

import rigbench
from rigbench import Catalogue, Draw, Promise, Setting, Skip
from rigbench.plugins.shared.episodes import Episode
from rigbench.plugins.shared.holdout import ByState, Parts, divide_runs, is_compound, joined, percent, task_of
from rigbench.plugins.shared.ranges import WHOLE, check_ranges

PROMISE = Promise(apart=("run", "combination"), bag="window", seen_states=False, unit="combination")

State = tuple[int, ...]


@rigbench.register("unseen-combination")
class UnseenCombination(ByState):
    """Compound faults go 70/10/20 by combination, and the other states by run. Each window is scored."""

    compounds: int | None = None
    """How many combinations to train on. 0 trains on single faults alone, and tests every combination."""
    query: Literal["all", "compound"] = "all"
    """`compound` leaves the held-out healthy and single-fault runs out of the score."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_ranges(self, compounds=WHOLE)

    def admit(self, catalogue: Catalogue) -> Catalogue:
        if not catalogue.components:
            raise Skip("It needs states that have components. Add `fault.<component>` columns to the manifest.")
        catalogue = self.with_enough(catalogue, bool, "a run")
        if not any(map(is_compound, catalogue.states.values())):
            raise Skip("It needs compound faults, and no run has more than one fault. Use run-holdout.")
        return catalogue

    def settings(self, catalogue: Catalogue, draw: Draw) -> list[Setting]:
        tasks, episodes, unused = [], list(self.episodes(catalogue, draw)), 0
        for episode in episodes:
            singles = divide_runs([runs for runs in episode.classes if not is_compound(runs[0].levels)], episode)
            compounds = {runs[0].levels: runs for runs in episode.classes if is_compound(runs[0].levels)}
            states = self._divide(list(compounds), {run.levels for run in singles.support}, episode)
            if not states.query or len({run.levels for run in singles.support}) + len(states.support) < 2:
                continue
            unused = max(unused, len(compounds) - sum(map(len, states)))
            held_out = Parts(*([run for state in sorted(part) for run in compounds[state]] for part in states))
            tasks.append(
                task_of(episode, joined([singles if self.query == "all" else singles._replace(query=[]), held_out]))
            )
        if not tasks:
            raise Skip(
                "No combination can be held out with all of its levels still in training. "
                "Record each fault alone as well, or train on more combinations."
            )
        notes = []
        if unused:
            notes.append(f"Up to {unused} combinations per task are left out, for having a level that training lacks.")
        if len(tasks) < len(episodes):
            notes.append(f"{len(episodes) - len(tasks)} draws had no combination to hold out.")
        return [Setting("all", tuple(tasks), PROMISE, tuple(notes))]

    def _divide(self, compounds: list[State], singles: set[State], episode: Episode) -> Parts[State]:
        """Hold out combinations in random order, skipping any that has the last example of a level."""
        count = len(compounds)
        if self.compounds is None:
            query = percent(count, 20)
            validation = min(percent(count, 10), max(0, count - query - 1))
        else:
            validation = -(-self.compounds // 7)
            query = count - self.compounds - validation
        if query < 1 and self.compounds:
            raise Skip(f"Training on {self.compounds} of {count} combinations leaves none to validate and test on.")
        examples = _levels([*singles, *compounds])
        support, held_out = [], list[State]()
        for state in (compounds[index] for index in episode.rng.permutation(count)):
            if len(held_out) < query + validation and all(examples[level] > 1 for level in enumerate(state)):
                examples.subtract(enumerate(state))
                held_out.append(state)
            else:
                support.append(state)
        support = support[: self.compounds]
        trained_levels = _levels([*singles, *support])
        held_out = [state for state in held_out if all(trained_levels[level] for level in enumerate(state))]
        return Parts(support, held_out[query:], held_out[:query])


def _levels(states: Sequence[State]) -> Counter[tuple[int, int]]:
    """How many of the states have each (component, level)."""
    return Counter(chain.from_iterable(map(enumerate, states)))
