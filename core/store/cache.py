"""The disk cache. An entry that is missing, damaged or unwritable is only a cache miss."""

import io
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from rigbench.notices import log
from rigbench.paths import cache_folder, replacing

KINDS = {
    "files": "hashes and lengths of recordings",
    "libraries": "versions of installed packages",
    "views": "features and raw windows",
    "pretrained": "encoders",
    "checkpoints": "unfinished pretraining",
    "fits": "each task's probabilities",
    "scores": "scores of stored rows, for pages",
}
_CHECKSUM_BYTES = 16


@dataclass(frozen=True)
class Slot:
    """A cache entry: named arrays and their metadata. With no path, it stores nothing.

    A file is a checksum, a line of JSON, and the arrays in NumPy's own format, never pickled.
    """

    path: Path | None

    def load(self) -> dict[str, np.ndarray] | None:
        entry = self.read()
        return entry[0] if entry else None

    def read(self) -> tuple[dict[str, np.ndarray], Any] | None:
        if self.path is None:
            return None
        try:
            content = self.path.read_bytes()
        except OSError:
            return None
        if xxhash.xxh3_128_digest(memoryview(content)[_CHECKSUM_BYTES:]) != content[:_CHECKSUM_BYTES]:
            self.clear()
            return None
        with suppress(OSError):
            os.utime(self.path)  # Pruning goes by last use.
        stream = io.BytesIO(content)
        stream.seek(_CHECKSUM_BYTES)
        names, metadata = json.loads(stream.readline())
        return {name: np.load(stream, allow_pickle=False) for name in names}, metadata

    def save(self, arrays: Mapping[str, np.ndarray], metadata: Any = None) -> None:
        if self.path is None:
            return
        stream = io.BytesIO()
        stream.write(json.dumps([list(arrays), metadata]).encode() + b"\n")
        for array in arrays.values():
            np.save(stream, array, allow_pickle=False)
        try:
            with replacing(self.path) as partial, partial.open("wb") as file:
                file.write(xxhash.xxh3_128_digest(stream.getbuffer()))
                file.write(stream.getbuffer())
        except OSError as error:
            _warn_once(error.strerror)

    def clear(self) -> None:
        if self.path:
            with suppress(OSError):
                self.path.unlink()


def slot(kind: str, key: str | None) -> Slot:
    return Slot(cache_folder() / kind / f"{key}.entry" if key else None)


def new_slot_in(kind: str, group: str | None) -> Slot:
    """A new slot in a group, so that the group grows without any process rewriting another's file."""
    return slot(kind, group and f"{group}/{uuid.uuid4().hex}")


def read_group(kind: str, group: str | None) -> Iterator[tuple[dict[str, np.ndarray], Any]]:
    paths = sorted((cache_folder() / kind / group).glob("*.entry")) if group else []
    return filter(None, (Slot(path).read() for path in paths))


@cache
def _warn_once(cause: str) -> None:
    log.warning(
        "Cannot write to the cache (%s), so this work will be done again next time. RIGBENCH_CACHE moves it.", cause
    )
