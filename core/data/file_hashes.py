"""Hashes of the files that runs come from."""

import xxhash

from rigbench.contracts.files import File
from rigbench.store.cache import slot


class FileHashes:
    """xxh3-128 of all of each file's bytes, cached while its size and times stay the same."""

    def __init__(self, key: str) -> None:
        self._slot = slot("files", key)
        self._cached: dict[str, list[object]] = (self._slot.read() or ({}, {}))[1]
        self._current: dict[File, str] = {}

    def get(self, file: File) -> str | None:
        if file not in self._current:
            *stamp, content = self._cached.get(_location(file), [None])
            if not content or tuple(stamp) != file.stamp():
                return None
            self._current[file] = str(content)
        return self._current[file]

    def compute(self, file: File) -> None:
        if not self.get(file):
            stamp = file.stamp()
            with file.mapped() as content:
                self._current[file] = xxhash.xxh3_128_hexdigest(content)
            self._cached[_location(file)] = [*stamp, self._current[file]]

    def save(self) -> None:
        self._slot.save({}, dict(self._cached))


def _location(file: File) -> str:
    return f"{file.path.absolute()}\0{file.member}"
