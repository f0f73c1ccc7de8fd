"""A recording on disk: a plain file, or a member of a zip."""

import mmap
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from rigbench.contracts.errors import InputError

MAX_FILE_BYTES = 8 * 2**30
MAX_EXPANSION = 500
"""The highest compression ratio that a zip member may have. That of recordings is 2 to 20."""
_UTF8_NAME = 0x800


@dataclass(frozen=True)
class File:
    """`path` itself, or the `member` of the zip at `path`. Nothing is ever unpacked to disk."""

    path: Path
    member: str | None = None
    part: tuple[str, ...] = ()
    """Which of its rows are meant, if it holds several runs. Only the dataset that sets it knows its meaning."""

    def __str__(self) -> str:
        return f"{self.path.as_posix()}/{self.member}" if self.member else self.path.as_posix()

    @property
    def name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    def stamp(self) -> tuple[int, ...]:
        """The size and times of `path`, which change whenever it is written. Empty if it cannot be found."""
        try:
            status = self.path.stat()
        except OSError:
            return ()
        # The change time reveals an edit even if the modification time was restored.
        return status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def read(self) -> bytes:
        """All its bytes."""
        with self.mapped() as content:
            return content[:]

    @contextmanager
    def mapped(self) -> Iterator[bytes | mmap.mmap]:
        """Its bytes, read from disk only where they are touched unless the file is zipped."""
        if (unpacked := _unpacked.get(self)) is not None:
            yield unpacked
            return
        if self.member:
            with reading(self), open_zip(self.path) as archive:
                info = archive.getinfo(self.member)
                self._check_size(info.file_size, info.compress_size)
                _unpacked[self] = unpacked = archive.read(info)
            try:
                yield unpacked
            finally:
                _unpacked.pop(self, None)
            return
        with reading(self), self.path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            self._check_size(size, size)
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        yield content  # Unmapped once the last array that points into it is gone.

    def _check_size(self, size: int, compressed_size: int) -> None:
        if size == 0:
            raise InputError(f"{self} is empty. Copy it again, or remove it from the dataset.")
        if size > MAX_FILE_BYTES:
            raise InputError(f"{self} is over the limit of {MAX_FILE_BYTES >> 30} GiB per file. Split it into pieces.")
        if size > max(2**26, MAX_EXPANSION * compressed_size):
            raise InputError(f"{self} expands over {MAX_EXPANSION} times. If you trust it, unpack it yourself.")


_unpacked: dict[File, bytes] = {}
"""Zip members that are open now, so that hashing and measuring one unpacks it once."""


def open_zip(path: Path) -> zipfile.ZipFile:
    """Windows and macOS write a member's name in their own encoding, and do not say which."""
    archive = zipfile.ZipFile(path)
    names = b"\n".join(info.filename.encode("cp437") for info in archive.infolist() if not info.flag_bits & _UTF8_NAME)
    if names.isascii():
        return archive
    import chardet

    archive.close()
    encoding = chardet.detect(names, include_encodings=("utf-8", "cp437", "gb18030"))["encoding"]
    return zipfile.ZipFile(path, metadata_encoding=encoding)


@contextmanager
def reading(file: File) -> Iterator[None]:
    """Turn the errors of reading the file into messages for the user."""
    try:
        yield
    except (FileNotFoundError, KeyError):
        raise InputError(f"{file} does not exist. Restore it, or correct its name.") from None
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{file} is damaged or cut short ({error}). Download it again.") from None
    except (NotImplementedError, RuntimeError, UnicodeError) as error:
        raise InputError(f"Cannot unpack {file} ({error}). Unpack it yourself, and give the folder.") from None
