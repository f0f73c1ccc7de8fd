"""Keeping rows in the results folder, without ever losing a finished result."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rigbench.contracts.errors import InputError
from rigbench.contracts.row import Header, Row
from rigbench.notices import log
from rigbench.store.results import NewerFormat, read_row, row_path, set_aside, write_row


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            (path / "rows").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot make the results folder {path}: {error.strerror}. Choose another --out."
            ) from None

    def reusable(self, header: Header) -> Row | None:
        """The stored row, if running it again would give the same."""
        old = self._read(header)
        if not old or not header.key or old.header.status == "failed" or old.header.out_of_date or old.header.pooled:
            return None
        # The key covers only the fits. These other facts can change without it, and scores and pages read them.
        same = all(
            getattr(old.header, name) == getattr(header, name) for name in ("key", "dataset", "notes", "promise")
        )
        return replace(old, cached=True) if same else None

    def store(self, row: Row) -> Row:
        """Returns the row with its code's history. A failed or skipped row never replaces a finished one."""
        header, old = row.header, self._read(row.header)
        if header.status == "ok":
            if old and old.header.status == "ok":
                earlier = dict.fromkeys([*old.header.earlier_code, old.header.code])
                codes = tuple(code for code in earlier if code and code != header.code)
                row = replace(row, header=replace(header, earlier_code=codes))
            self._write(row)
        elif old and old.header.status == "ok":
            if header.status == "failed" and old.header.out_of_date != header.reason:
                self._write(replace(old, header=replace(old.header, out_of_date=header.reason)))
        elif not old or replace(old.header, created=header.created) != header:
            self._write(row)
        return row

    def _read(self, header: Header) -> Row | None:
        if not (path := row_path(self._path, header)).exists():
            return None
        try:
            return read_row(path)
        except NewerFormat:
            raise
        except InputError:
            with suppress(FileNotFoundError):  # Another command has set it aside.
                log.warning("%s cannot be read. It is kept as %s, and its row runs again.", path, set_aside(path).name)
            return None

    def _write(self, row: Row) -> None:
        path = row_path(self._path, row.header)
        try:
            write_row(path, row)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror or error}. Free some space or choose another --out, "
                "then run the same command. Finished work is kept."
            ) from None
