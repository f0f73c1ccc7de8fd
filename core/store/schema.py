"""The keys of a stored row. They are part of the result format, and the classes that hold them in memory are not.

A reader ignores keys that it does not know, and a key that a file lacks takes its default. So a key may be added
within a format. A key whose meaning changes needs a new format.
"""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from rigbench.contracts.catalogue import Catalogue, Channel, Fold, Run, Windowing
from rigbench.contracts.machine import MACHINE_FACTS, Machine
from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Header

KEYS: dict[type, tuple[str, ...]] = {
    Header: (
        "id", "dataset", "dataset_spec", "data_id", "protocol", "setting", "method", "variant", "parameters",
        "channels", "channel_kinds", "window", "windows", "budget", "dev", "seeds", "episodes", "analyses", "promise",
        "decision", "status", "reason", "notes", "simulated", "uses", "signal_s", "tasks_id", "key", "code",
        "earlier_code", "features_s", "pretrain_s", "hardware", "libraries", "created", "command",
        "external", "variant_id", "out_of_date", "queries_test_runs", "test_snr_db",
        "all_parameters", "pooled",
    ),
    Promise: ("apart", "bag", "leak", "seen_states", "unit", "transductive", "gap_s", "blocks"),
    Catalogue: (
        "runs", "channels", "default_channels", "components", "windowing", "folds", "tacho", "pulses_per_rev",
        "simulated", "name", "notes", "faults", "machine",
    ),
    Run: (
        "id", "label", "levels", "columns", "sample_rate", "samples", "identity", "lacks", "resampled_from", "machine",
        "segment", "segment_reach",
    ),
    Machine: MACHINE_FACTS,
    Channel: ("name", "kind", "unit", "position"),
    Windowing: ("length", "count"),
    Fold: ("test", "validation"),
}  # fmt: skip


def encode(value: Header | Catalogue) -> bytes:
    return json.dumps(value, default=_record, separators=(",", ":")).encode()


def decode_header(text: bytes) -> Header:
    record = json.loads(text)
    record["promise"] = Promise(**_fields(Promise, record["promise"]))
    return Header(**_fields(Header, record))


@lru_cache(maxsize=256)
def decode_catalogue(text: bytes) -> Catalogue:
    """Rows with the same catalogue share one object."""
    record = json.loads(text)
    for run in record["runs"]:
        run["machine"] = Machine(**_fields(Machine, run.get("machine", {})))
    parts: dict[str, Any] = {
        "faults": {label: tuple(faults) for label, faults in record.get("faults", {}).items()},
        "runs": _from_records(Run, record["runs"]),
        "channels": _from_records(Channel, record["channels"]),
        "folds": _from_records(Fold, record["folds"]),
        "windowing": Windowing(**_fields(Windowing, record["windowing"])),
    }
    return Catalogue(**_fields(Catalogue, record) | parts)


def _record(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Machine):
        return value.facts
    if isinstance(value, Mapping):
        return dict(value)
    keys = next(keys for cls, keys in KEYS.items() if isinstance(value, cls))
    return {key: getattr(value, key) for key in keys}


def _fields(cls: type, record: Mapping[str, Any]) -> dict[str, Any]:
    known = {key: record[key] for key in KEYS[cls] if key in record}
    return {key: tuple(value) if isinstance(value, list) else value for key, value in known.items()}


def _from_records(cls: type, records: Iterable[Mapping[str, Any]]) -> tuple[Any, ...]:
    return tuple(cls(**_fields(cls, record)) for record in records)
