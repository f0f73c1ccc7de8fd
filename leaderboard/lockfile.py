"""A suite's tasks as hashes, so that a board can check submissions where it has no data."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from rigbench.contracts.catalogue import Catalogue
from rigbench.contracts.errors import InputError
from rigbench.contracts.protocol import Promise
from rigbench.contracts.row import Header
from rigbench.hashing import digest
from rigbench.leaderboard.grouping import group_by
from rigbench.paths import replacing
from rigbench.registry.suite import Suite
from rigbench.shell import command_line


class Pin(BaseModel, frozen=True):
    """One setting of a suite. Where its protocol does not fit the data, it has no tasks."""

    dataset: str
    data_id: str
    simulated: bool
    protocol: str
    setting: str
    promise: Promise
    catalogue_id: str
    tasks_id: str
    track: str = ""


class Lock(BaseModel):
    suite: str
    """The suite's fingerprint when the pins were drawn."""
    pins: list[Pin]


def catalogue_id(catalogue: Catalogue) -> str:
    """A hash of all that scoring reads from a catalogue. Runs' names do not enter it."""
    runs = [digest(run.identity, run.label, run.levels, run.samples, dict(run.columns)) for run in catalogue.runs]
    return digest(sorted(runs), catalogue.components)


def lock_path(suite: Suite) -> Path:
    return suite.path.with_suffix(".lock")


def write_lock(suite: Suite, pins: list[Pin]) -> None:
    lock = Lock(suite=suite.fingerprint, pins=pins)
    try:
        with replacing(lock_path(suite)) as partial:
            partial.write_text(lock.model_dump_json(indent=1) + "\n", encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {lock_path(suite)} ({error.strerror}). Move the suite elsewhere.") from None


def read_pins(suite: Suite) -> list[Pin] | None:
    """None if the suite has no lock file."""
    path, remedy = lock_path(suite), "Run: " + command_line(["bench", "report", "--suite", suite.source, "--pin"])
    if not path.exists():
        return None
    try:
        lock = Lock.model_validate_json(path.read_bytes())
    except (OSError, ValidationError):
        raise InputError(f"{path} cannot be read as a suite's lock file. {remedy}") from None
    if lock.suite != suite.fingerprint:
        raise InputError(f"The tasks in {suite.path} were changed after {path} was written. {remedy}")
    return lock.pins


def pinned_tracks(suite: Suite, headers: Sequence[Header]) -> dict[tuple[str, str], str]:
    """The track of each dataset and protocol whose rows all have the suite's tasks. Empty without a valid lock."""
    try:
        pins = read_pins(suite) or []
    except InputError:
        return {}
    pinned = {(pin.data_id, pin.tasks_id) for pin in pins}
    groups = group_by(headers, lambda header: (header.dataset, header.protocol))
    own = {key for key, rows in groups.items() if all((row.data_id, row.tasks_id) in pinned for row in rows)}
    return {(pin.dataset, pin.protocol): pin.track for pin in pins if pin.track and (pin.dataset, pin.protocol) in own}
