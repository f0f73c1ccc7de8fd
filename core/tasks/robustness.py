"""What every protocol can do to its tasks: fewer training windows, wrong labels and added noise."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Span
from rigbench.contracts.errors import InputError, Skip
from rigbench.contracts.protocol import Grant, Promise, Protocol, Setting, Task, check_task_count
from rigbench.data.blocks import with_fixed_windows
from rigbench.hashing import digest

MAX_SNR_DB = 200

Window = tuple[str, Span]


def check_parameters(protocol: Protocol) -> None:
    for level in (*_test_levels(protocol), _level(protocol.train_snr_db)):
        if level is not None and not abs(level) <= MAX_SNR_DB:
            raise InputError(f"A signal-to-noise ratio must be from -{MAX_SNR_DB} to {MAX_SNR_DB} dB, not {level}.")
    if not 0 <= protocol.label_noise < 1:
        raise InputError(f"label_noise is a share from 0 to under 1, such as 0.2, not {protocol.label_noise}.")
    if not 1 <= protocol.imbalance < np.inf:
        raise InputError(f"imbalance is a ratio of 1 or more, such as 10, not {protocol.imbalance}.")
    if protocol.window_shots is not None and protocol.window_shots < 1:
        raise InputError(f"window_shots must be 1 or more, not {protocol.window_shots}.")


def perturbed(settings: list[Setting], catalogue: Catalogue, protocol: Protocol) -> list[Setting]:
    """The settings as the protocol's common parameters change them. Each draw depends on the task alone."""
    if protocol.window_shots or protocol.imbalance > 1 or protocol.label_noise or protocol.train_snr_db is not None:
        settings = [_with_changed_training(setting, catalogue, protocol) for setting in settings]
    if not (levels := _test_levels(protocol)):
        return settings
    check_task_count(tasks=max(len(setting.tasks) for setting in settings), noise_levels=len(levels))
    return [
        replace(
            setting,
            name=f"{setting.name}, {'clean' if level is None else f'{level:g} dB'}",
            tasks=tuple(replace(task, test_snr_db=level) for task in setting.tasks),
        )
        for setting in settings
        for level in levels
    ]


def _test_levels(protocol: Protocol) -> list[float | None]:
    levels = np.atleast_1d(np.array(protocol.test_snr_db, object)).tolist()  # Python callers may give one number.
    return list(dict.fromkeys(map(_level, levels)))


def _level(snr_db: float | str | None) -> float | None:
    return None if snr_db is None or snr_db == "clean" else float(snr_db) + 0.0  # Adding 0 turns -0.0 into 0.0.


def _with_changed_training(setting: Setting, catalogue: Catalogue, protocol: Protocol) -> Setting:
    if protocol.window_shots or protocol.imbalance > 1 or (protocol.label_noise and setting.promise.bag == "window"):
        # Otherwise a method could choose other windows than those that are counted.
        setting = with_fixed_windows(setting, catalogue)
    return replace(
        setting, tasks=tuple(_training(task, setting.promise, catalogue, protocol) for task in setting.tasks)
    )


def _training(task: Task, promise: Promise, catalogue: Catalogue, protocol: Protocol) -> Task:
    if not task.support:
        raise Skip("These tasks have no training runs to change. Only test_snr_db applies to them.")
    rng = np.random.default_rng(int(digest(task.seed, task.fold, task.episode), 16))
    if protocol.window_shots or protocol.imbalance > 1:
        task = _with_fewer_windows(task, catalogue, protocol, rng)
    if protocol.label_noise:
        task = replace(task, wrong_labels=_wrong_labels(task, promise, catalogue, protocol.label_noise, rng))
    return replace(task, train_snr_db=_level(protocol.train_snr_db))


def _with_fewer_windows(task: Task, catalogue: Catalogue, protocol: Protocol, rng: np.random.Generator) -> Task:
    windows: dict[str, list[Window]] = {}
    for id, spans in task.support:
        windows.setdefault(catalogue.run(id).label, []).extend((id, span) for span in spans or ())
    counts = _window_counts({label: len(members) for label, members in windows.items()}, catalogue, protocol)
    kept = {
        windows[label][i] for label in sorted(windows) for i in rng.permutation(len(windows[label]))[: counts[label]]
    }
    thinned = (Grant(id, tuple(span for span in spans or () if (id, span) in kept)) for id, spans in task.support)
    return replace(task, support=tuple(grant for grant in thinned if grant.spans))


def _window_counts(available: Mapping[str, int], catalogue: Catalogue, protocol: Protocol) -> dict[str, int]:
    """How many windows each class keeps. With no healthy class, the first one is the large one."""
    shots, scarcest = protocol.window_shots, min(available, key=available.__getitem__)
    if shots and available[scarcest] < shots:
        raise Skip(
            f"It needs {shots} training windows per class, and {scarcest} has {available[scarcest]}. "
            "Raise --windows or shots, or lower window_shots."
        )
    counts = {label: shots or count for label, count in available.items()}
    if protocol.imbalance == 1:
        return counts
    large = catalogue.healthy if catalogue.healthy in counts else min(counts)
    if counts[large] < protocol.imbalance:
        raise Skip(
            f"{large} has {counts[large]} training windows, too few for a ratio of {protocol.imbalance:g}. "
            "Raise --windows or shots, or lower imbalance."
        )
    small = round(counts[large] / protocol.imbalance)
    return {label: count if label == large else min(count, small) for label, count in counts.items()}


def _wrong_labels(
    task: Task, promise: Promise, catalogue: Catalogue, share: float, rng: np.random.Generator
) -> tuple[tuple[int, str], ...]:
    """Whole bags get another class, chosen evenly. Each class keeps one right bag, so that none is lost."""
    labels = []
    for id, spans in task.support:
        labels += [catalogue.run(id).label] * (len(spans or ()) if promise.bag == "window" else 1)
    order, classes = rng.permutation(len(labels)).tolist(), task.labels(catalogue)
    protected = set({labels[position]: position for position in order}.values())
    count = round(share * len(labels))
    if not 1 <= count <= len(labels) - len(classes):
        raise Skip(
            f"label_noise={share:g} is {count} of the {len(labels)} support {promise.bag}s. It must change one "
            "or more, and leave each class a right one. Use more shots, or another share."
        )
    wrong = []
    for position in [position for position in order if position not in protected][:count]:
        others = [label for label in classes if label != labels[position]]
        wrong.append((position, others[rng.integers(len(others))]))
    return tuple(sorted(wrong))
