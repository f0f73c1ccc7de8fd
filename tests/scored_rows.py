"""Rows with chosen probabilities, for tests of scoring."""

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Channel, Run, state_label
from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Header, Predictions, Row

BELTS = ("a", "b", "c")
STATES = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (2, 1, 0)]


def catalogue_of(classes, runs):
    """`classes` are labels, or states of three belts."""
    stated = not isinstance(classes[0], str)
    labels = {state_label(BELTS, c): c for c in classes} if stated else dict.fromkeys(classes, ())
    members = [
        Run(f"{label}/{i:02}", label, levels=labels[label], identity=f"{label}{i}")
        for label in sorted(labels)
        for i in range(runs)
    ]
    return Catalogue(tuple(members), (Channel("x"),), components=BELTS if stated else ())


def row_of(catalogue, tasks, by="label", method="m", **header):
    """Each task is (support runs, query runs, probabilities of shape (query runs, windows, columns))."""
    label = np.array([catalogue.labels.index(run.label) for run in catalogue.runs])
    taught = [np.unique(label[list(support)]) for support, _, _ in tasks]
    width = max(map(len, taught))
    blocks = [np.asarray(p, np.float32) for _, _, p in tasks]
    pad = [width - p.shape[2] if by == "label" else 0 for p in blocks]
    predictions = Predictions(
        by=by,
        task=np.repeat(np.arange(len(tasks)), [p.shape[0] * p.shape[1] for p in blocks]),
        run=np.concatenate([np.repeat(query, p.shape[1]) for (_, query, _), p in zip(tasks, blocks, strict=True)]),
        start=np.concatenate([np.tile(np.arange(p.shape[1]), len(p)) for p in blocks]),
        probabilities=np.concatenate(
            [np.pad(p.reshape(-1, p.shape[2]), ((0, 0), (0, n))) for p, n in zip(blocks, pad, strict=True)]
        ),
        classes=np.array([np.pad(c, (0, width - len(c)), constant_values=-1) for c in taught]),
        support_task=np.repeat(np.arange(len(tasks)), [len(support) for support, _, _ in tasks]),
        support_run=np.concatenate([support for support, _, _ in tasks]),
        fit_s=np.full(len(tasks), 0.5),
        predict_s=np.full(len(tasks), 0.012),
        task_json=[],
        tables_json=[],
    )
    fields = {"id": method, "dataset": "d", "dataset_spec": "d", "data_id": "d", "protocol": "p", "setting": "all"}
    fields |= {"method": method, "variant": method, "parameters": {}, "tasks_id": "t", "promise": Promise()}
    return Row(Header(**fields | header), catalogue, predictions)


def random_row(catalogue, skill=1.0, seed=0, tasks=6, windows=3, shots=2, **header):
    """The same tasks whatever the seed, and probabilities that lean toward the truth by `skill`."""
    draw, noise = np.random.default_rng(0), np.random.default_rng(seed)
    count = len(catalogue.labels)
    members = np.arange(len(catalogue.runs)).reshape(count, -1)
    quirks = noise.normal(size=(len(catalogue.runs), 1, count))
    drawn = []
    for _ in range(tasks):
        order = draw.permuted(members, axis=1)
        query = order[:, shots:].ravel()
        margins = quirks[query] + noise.normal(size=(len(query), windows, count))
        odds = np.exp(margins + skill * np.eye(count)[query // members.shape[1], None])
        drawn.append((order[:, :shots].ravel(), query, odds / odds.sum(axis=2, keepdims=True)))
    return row_of(catalogue, drawn, **header)
