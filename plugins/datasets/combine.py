"""Several datasets as one, with their classes and channels matched."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

import rigbench
from rigbench import Catalogue, Channel, Dataset, InputError, Run, Signal, Windowing
from rigbench.contracts.catalogue import abbreviate
from rigbench.contracts.errors import unknown
from rigbench.contracts.faults import faults_of
from rigbench.data.machines import with_machines

TACHO = "tacho"
SAME_KIND = {"acceleration": "vibration"}


@dataclass(frozen=True)
class Member:
    name: str
    machine: str
    dataset: Dataset
    catalogue: Catalogue
    channels: dict[str, str]
    """Its own name for each channel of the combined dataset."""


@rigbench.register("combine")
class Combine(Dataset):
    """Several datasets as one, for cross-machine. Classes are matched by their faults, and channels by their kind."""

    datasets: tuple[Dataset, ...]
    """Names, folders, or datasets with parameters in round brackets: [cwru,(hit-sm:rig=spectraquest),./my-rig]."""
    channels: tuple[str, ...] = ()
    """One channel of each dataset, in their order. By default, the first ones of the kinds that all of them have."""
    normalise: bool = True
    """Give each run's channels a mean of 0 and an RMS of 1, since sensors differ in gain and unit."""

    def __post_init__(self) -> None:
        if len(self.datasets) < 2:
            raise InputError("combine needs two or more datasets, as in combine:datasets=[cwru,uestc].")
        if self.channels and len(self.channels) != len(self.datasets):
            raise InputError(f"Give `channels` one name for each of the {len(self.datasets)} datasets, in their order.")

    @property
    def distinct_runs(self) -> bool:  # type: ignore[override]
        return all(dataset.distinct_runs for dataset in self.datasets)

    def catalogue(self) -> Catalogue:
        vars(self).pop("_matched", None)  # The files may have changed.
        channels, members = self._matched
        states = {member.name: _states(member) for member in members}
        faults = {_label(state): state for of_member in states.values() for state in of_member.values()}
        components = tuple(sorted({fault for state in faults.values() for fault in state}))
        runs = [
            _combined_run(member, run, states[member.name][run.label], components)
            for member in members
            for run in member.catalogue.runs
            if run.label in states[member.name]
        ]
        notes = [note for member in members for note in _notes(member, states[member.name])]
        if self.normalise:
            notes.append("Each run has a mean of 0 and an RMS of 1.")
        windowings = [member.catalogue.windowing for member in members]
        return Catalogue(
            tuple(runs),
            channels,
            components=components,
            windowing=Windowing(min(w.length for w in windowings), min(w.count or 8 for w in windowings)),
            tacho=TACHO if TACHO in members[0].channels else None,
            simulated=any(member.catalogue.simulated for member in members),
            name="+".join(member.name for member in members),
            notes=tuple(notes),
            faults=faults,
        )

    def load(self, run: Run) -> Signal:
        member = next(member for member in self._matched[1] if member.name == run.columns["dataset"])
        signal = member.dataset.load(member.catalogue.run(run.id.removeprefix(f"{member.name}/")))
        names = tuple(name for name, own in member.channels.items() if own in signal.channels)
        values = np.array(signal.values[[signal.channels.index(member.channels[name]) for name in names]], np.float64)
        for name, row in zip(names, values, strict=True):
            if self.normalise and name != TACHO:
                row[:] = (row - np.nanmean(row)) / (np.nanstd(row) or 1)
        return replace(signal, values=values, channels=names)

    @cached_property
    def _matched(self) -> tuple[tuple[Channel, ...], list[Member]]:
        catalogues = [with_machines(dataset.catalogue()) for dataset in self.datasets]
        names = _member_names(self.datasets, catalogues)
        channels, chosen = _match_channels(names, catalogues, self.channels)
        if all(catalogue.tacho for catalogue in catalogues):
            channels.append(Channel(TACHO, "tacho"))
            chosen = [[*own, str(catalogue.tacho)] for own, catalogue in zip(chosen, catalogues, strict=True)]
        mappings = [{channel.name: name for channel, name in zip(channels, own, strict=True)} for own in chosen]
        stated = [catalogue.machine for catalogue in catalogues]
        machines = [own if own and stated.count(own) > 1 else name for own, name in zip(stated, names, strict=True)]
        return tuple(channels), list(map(Member, names, machines, self.datasets, catalogues, mappings))


def _member_names(datasets: Sequence[Dataset], catalogues: Sequence[Catalogue]) -> list[str]:
    """Datasets of one name are told apart by their machines, or else by their channels."""
    names = [catalogue.name or dataset.name for dataset, catalogue in zip(datasets, catalogues, strict=True)]
    by_machine = [catalogue.machine or name for name, catalogue in zip(names, catalogues, strict=True)]
    names = [machine if names.count(name) > 1 else name for name, machine in zip(names, by_machine, strict=True)]
    by_channel = [f"{name}-{catalogue.inputs[0]}" for name, catalogue in zip(names, catalogues, strict=True)]
    names = [longer if names.count(name) > 1 else name for name, longer in zip(names, by_channel, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two of the datasets are both called {repeated[0]}. Give each once, or rename a folder.")
    return names


def _match_channels(
    names: Sequence[str], catalogues: Sequence[Catalogue], given: Sequence[str]
) -> tuple[list[Channel], list[list[str]]]:
    """The combined dataset's channels, and each dataset's names for them."""
    kinds = [{c.name: SAME_KIND.get(c.kind, c.kind) for c in catalogue.channels} for catalogue in catalogues]
    for name, channel, kind_of in zip(names, given, kinds, strict=False):
        if channel not in kind_of:
            raise unknown(f"channel of {name}", channel, kind_of)
    inputs = [[channel] for channel in given] or [list(catalogue.inputs) for catalogue in catalogues]
    counts = [Counter(kind_of[name] for name in own) for own, kind_of in zip(inputs, kinds, strict=True)]
    # A dataset that states no kind is taken to have the one that the others share.
    stated = [count for count in counts if set(count) != {"other"}] or counts
    common = [kind for kind in stated[0] if all(kind in count for count in stated)]
    if given:
        return [Channel(kind := common[0] if common else "other", kind)], inputs
    if not common or (len(stated) < len(counts) and len(common) > 1):
        listed = "; ".join(f"{name} has {abbreviate(own)}" for name, own in zip(names, inputs, strict=True))
        raise InputError(f"The channels cannot be matched by kind ({listed}). Name one of each: channels=[A,B,...].")
    channels: list[Channel] = []
    chosen: list[list[str]] = [[] for _ in catalogues]
    for kind in sorted(common):
        candidates = [
            [name for name in own if kind_of[name] == kind] or own for own, kind_of in zip(inputs, kinds, strict=True)
        ]
        count = min(map(len, candidates))
        channels += [Channel(f"{kind}_{number + 1}" if count > 1 else kind, kind) for number in range(count)]
        chosen = [earlier + own[:count] for earlier, own in zip(chosen, candidates, strict=True)]
    return channels, chosen


def _states(member: Member) -> dict[str, tuple[str, ...]]:
    """The faults of each label that has known ones."""
    states = {label: faults for label, faults in faults_of(member.catalogue).items() if faults is not None}
    if not any(states.values()) and len(states) < len(member.catalogue.labels):
        raise InputError(
            f"It is not known which faults the labels of {member.name} stand for "
            f"({abbreviate(member.catalogue.labels)}). Use labels such as inner_race or gear/crack, "
            "or state their faults in the manifest's column `faults`."
        )
    return states


def _label(faults: Sequence[str]) -> str:
    return "+".join(faults) or "healthy"


def _combined_run(member: Member, run: Run, faults: tuple[str, ...], components: tuple[str, ...]) -> Run:
    columns = {**run.columns, "dataset": member.name, "machine": member.machine}
    if "machine" in run.columns:
        columns["machine"] = f"{member.machine}/{run.columns['machine']}"
    if "specimen" in run.columns:
        columns["specimen"] = f"{member.name}/{run.columns['specimen']}"
    pulses = (run.machine.pulses_per_rev or member.catalogue.pulses_per_rev) if TACHO in member.channels else None
    return replace(
        run,
        id=f"{member.name}/{run.id}",
        label=_label(faults),
        levels=tuple(int(component in faults) for component in components),
        columns=columns,
        machine=replace(run.machine, pulses_per_rev=pulses),
    )


def _notes(member: Member, states: dict[str, tuple[str, ...]]) -> list[str]:
    """How the member was matched, and its own notes."""
    labels: dict[str, list[str]] = {}
    for label, faults in states.items():
        labels.setdefault(_label(faults), []).append(label)
    classes = "; ".join(f"{abbreviate(own)} as {label}" for label, own in labels.items())
    channels = ", ".join(f"{own} as {name}" for name, own in member.channels.items())
    notes = [f"Classes: {classes}. Channels: {channels}.", *member.catalogue.notes]
    if unmatched := [label for label in member.catalogue.labels if label not in states]:
        notes.append(f"Left out, as their faults are not known: {abbreviate(unmatched)}.")
    return [f"{member.name}: {note}" for note in notes]
