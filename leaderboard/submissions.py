"""Checks on result files from other people. What a file's header claims is never taken as proof."""

import json
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from math import gcd, isqrt

import numpy as np
from pydantic import TypeAdapter, ValidationError
from xxhash import xxh3_128_digest

from rigbench.contracts.catalogue import Catalogue, Span, Windowing
from rigbench.contracts.errors import InputError
from rigbench.contracts.job import Job
from rigbench.contracts.protocol import Grant
from rigbench.contracts.row import Header, Predictions, Row
from rigbench.data.blocks import extent
from rigbench.leaderboard.compact import pooled
from rigbench.leaderboard.formatting import count, place
from rigbench.leaderboard.lockfile import Pin, catalogue_id
from rigbench.leaderboard.merge import SourcedRow
from rigbench.registry.suite import Suite
from rigbench.scoring.control import leak
from rigbench.scoring.intervals import estimate
from rigbench.tasks.identity import tasks_id

LAYOUT = ("task", "run", "start", "classes", "support_task", "support_run")
MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError)
_HEADER = TypeAdapter(Header)


class Refusal(InputError):
    """Why a board does not accept a result. Pages show the message, so it holds no path."""

    def of(self, header: Header) -> "Refusal":
        """With the row's name in front."""
        return Refusal(f"{header.variant} on {place(header)}: {self}.")


class SubmissionChecker:
    """Checks results, against a suite if there is one. Rows with the same stored tasks share the work."""

    def __init__(self, suite: Suite | None = None, pins: Sequence[Pin] = (), windows: bool = False) -> None:
        """With `windows`, rows keep each window's probabilities, for a metric that needs them."""
        self._suite, self._pins, self._windows = suite, pins, windows
        # Each holds its catalogue, so that the `id` in its key is not reused.
        self._tasks_ids: dict[object, tuple[Catalogue, str]] = {}
        self._catalogue_ids: dict[int, tuple[Catalogue, str]] = {}

    def verify(self, row: Row) -> Row | InputError:
        """The checks that need no suite. Returns the row as a board holds it, or why it is refused."""
        try:
            _check_header(row.header)
            if row.predictions:
                self._check_predictions(row, row.predictions)
                if self._windows and row.header.pooled:
                    raise Refusal("it was packed, so it has no scores of single windows. Choose another metric")
            return row if self._windows else pooled(row)
        except Refusal as refusal:
            return refusal.of(row.header)
        except MALFORMED as error:
            return _malformed(error).of(row.header)

    def admit(self, result: SourcedRow) -> SourcedRow:
        """A verified result, under the suite's own names. Raises `Refusal`."""
        row = result.row
        try:
            estimate(row)  # A row that cannot be scored fails here. Both results are cached.
            leak(row)
            if self._suite is None:
                return result
            pin = self._pin(self._suite, row)
        except Refusal as refusal:
            raise refusal.of(row.header) from None
        except MALFORMED as error:
            raise _malformed(error).of(row.header) from None
        return result.renamed(dataset=pin.dataset, data_id=pin.data_id, protocol=pin.protocol, simulated=pin.simulated)

    def _check_predictions(self, row: Row, stored: Predictions) -> None:
        layout = (xxh3_128_digest(getattr(stored, name)) for name in LAYOUT)
        key = (id(row.catalogue), row.header.promise.blocks, row.header.pooled, *stored.task_json, *layout)
        if key not in self._tasks_ids:
            _check_windows(row, stored)
            self._tasks_ids[key] = row.catalogue, tasks_id(row.catalogue, row.tasks)
        if self._tasks_ids[key][1] != row.header.tasks_id:
            raise Refusal("its tasks or their labels were altered after it ran: they do not match its own tasks id")
        if row.header.pooled and (row.header.promise.bag, row.header.decision) != ("run", "mean"):
            raise Refusal("it keeps only the mean of each run's windows, and its decisions need each window")
        _check_probabilities(row.catalogue, stored)

    def _catalogue_id(self, catalogue: Catalogue) -> str:
        if id(catalogue) not in self._catalogue_ids:
            self._catalogue_ids[id(catalogue)] = catalogue, catalogue_id(catalogue)
        return self._catalogue_ids[id(catalogue)][1]

    def _pin(self, suite: Suite, row: Row) -> Pin:
        header = row.header
        pins = [pin for pin in self._pins if pin.data_id == header.data_id]
        if not pins:
            if any(pin.dataset == header.dataset for pin in self._pins):
                raise Refusal(f"its recordings, labels or manifest differ from the suite's {header.dataset}")
            raise Refusal(f"the suite has no dataset {header.dataset}")
        protocol_pins = [pin for pin in pins if pin.protocol == header.protocol]
        if not protocol_pins:
            protocols = ", ".join(dict.fromkeys(pin.protocol for pin in pins))
            raise Refusal(f"its protocol {header.protocol} is not among the suite's ({protocols})")
        if header.status != "ok":
            return protocol_pins[0]
        _check_view(suite, row)
        tasks = header.setting, header.tasks_id
        pin = next((pin for pin in protocol_pins if (pin.setting, pin.tasks_id) == tasks), None)
        if pin is None:
            cause = _other_tasks_cause(suite, protocol_pins[0], header)
            raise Refusal(f"its tasks are not the suite's ({cause}). Run it again with bench run --suite")
        if self._catalogue_id(row.catalogue) != pin.catalogue_id:
            raise Refusal("its runs' labels or columns differ from the suite's")
        if header.promise != pin.promise:
            raise Refusal("its description of what the protocol keeps apart differs from the suite's")
        return pin


def _malformed(error: Exception) -> Refusal:
    return Refusal(f"it is damaged or was edited ({type(error).__name__}: {error})")


def _other_tasks_cause(suite: Suite, pin: Pin, header: Header) -> str:
    tracks = [track for track in suite.tracks if track.name == pin.track and pin.dataset in track.data]
    options = [suite.task_options(track) for track in tracks] or [suite.task_options()]
    draws = [Job("", "", "", **keywords).draw for keywords in options]
    if any((draw.seeds, draw.episodes) == (header.seeds, header.episodes) for draw in draws):
        return "its seeds and episodes are right, so its windows, its channels or the protocol's code may differ"
    own, wanted = (
        f"seeds {', '.join(map(str, draw.seeds))} with {count(draw.episodes, 'episode')} each"
        for draw in (header, draws[0])
    )
    return f"it ran {own}, and the suite has {wanted}"


def _check_header(header: Header) -> None:
    try:
        _HEADER.validate_json(json.dumps(vars(header), default=vars), strict=True)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"its header's `{problem['loc'][0]}` is not valid ({problem['msg']})") from None


def _check_view(suite: Suite, row: Row) -> None:
    header, budget = row.header, suite.budget or "full"
    if header.budget != budget:
        raise Refusal(f"its budget is {header.budget}, and the suite's is {budget}")
    # A method may still choose its own windows. The catalogue has those that the command asked for.
    length, number = row.catalogue.windowing.length, row.catalogue.windowing.count or "all"
    if suite.window not in (None, length):
        raise Refusal(f"it was run with windows of {length} samples, and the suite's have {suite.window}")
    if suite.windows not in (None, number):
        raise Refusal(f"it was run with {number} windows per run, and the suite has {suite.windows}")
    kinds = {channel.name: channel.kind for channel in row.catalogue.channels}
    allowed = {word.lower() for word in suite.channels or ()}
    if allowed and (others := [name for name in header.channels if not {name.lower(), kinds.get(name)} & allowed]):
        raise Refusal(f"it used channels that the suite does not allow ({', '.join(others)})")


def _check_probabilities(catalogue: Catalogue, stored: Predictions) -> None:
    width = {"label": stored.classes.shape[1], "component": sum(catalogue.level_counts)}[stored.by]
    values, times = stored.probabilities, np.concatenate([stored.fit_s, stored.predict_s])
    if values.shape[1] != width or not (values.min() >= -1e-3 and values.max() <= 1 + 1e-3):
        raise Refusal("its probabilities are not one number from 0 to 1 for each class")
    if not (np.isfinite(times) & (times >= 0)).all():
        raise Refusal("its times are not numbers of seconds")


def _check_windows(row: Row, stored: Predictions) -> None:
    """Check that the row predicts exactly its tasks' query windows, with their training classes."""
    catalogue, position = row.catalogue, row.catalogue.position
    for index, task in enumerate(row.tasks):
        classes, support = stored.classes[index].tolist(), stored.support_run[stored.support_task == index].tolist()
        trained = list(map(catalogue.labels.index, task.labels(catalogue)))
        padding = [-1] * (len(classes) - len(trained))
        if classes != trained + padding or support != [position[run] for run, _ in task.support]:
            raise Refusal(f"the classes or training runs that it stores for task {index + 1} are not that task's")
    if row.header.pooled:
        queried = [(index, position[run]) for index, task in enumerate(row.tasks) for run, _ in task.query]
        answered = list(zip(stored.task.tolist(), stored.run.tolist(), strict=True))
        if answered != [bag for bag, _ in groupby(queried)]:
            raise Refusal("the runs that it answers are not those of its tasks' queries")
        return
    ends = np.searchsorted(stored.task, np.arange(len(row.tasks) + 1)).tolist()
    runs, starts = stored.run.tolist(), stored.start.tolist()
    starts_by_grant: dict[Grant, list[int]] = {}
    for index, task in enumerate(row.tasks):
        first, end = ends[index : index + 2]
        expected: list[tuple[int, int]] = []
        for grant in task.query:
            run, spans = grant
            if spans and not row.header.promise.blocks:
                starts_by_grant[grant] = [start for start, _ in spans]
            elif grant not in starts_by_grant:
                # A method may choose its windows of a run, but they are evenly spaced and equal in all tasks.
                run_starts = [starts[i] for i in range(first, end) if runs[i] == position[run]]
                granted = extent(spans or [(0, catalogue.run(run).samples)])
                is_even = _evenly_spaced_within(run_starts, granted, catalogue.run(run).segment)
                starts_by_grant[grant] = run_starts if is_even else [-1]
            expected += [(position[run], start) for start in starts_by_grant[grant]]
        if expected != list(zip(runs[first:end], starts[first:end], strict=True)):
            raise Refusal(f"the windows that it answers in task {index + 1} are not those of that task's query")


def _evenly_spaced_within(starts: Sequence[int], granted: Span, segment: int) -> bool:
    if not segment:
        return _evenly_spaced(tuple(start - granted[0] for start in starts), granted[1] - granted[0])
    windowing = Windowing(gcd(*(start % segment for start in starts)) or segment, len(starts))
    return starts == [start for start, _ in windowing.within(*granted, segment)]


@lru_cache(maxsize=4096)
def _evenly_spaced(starts: tuple[int, ...], samples: int) -> bool:
    """Whether some `Windowing` starts its windows there."""
    if len(starts) < 2:
        return len(starts) == 1 and 0 <= starts[0] <= samples // 2
    grid = gcd(*starts)
    strides = {stride for low in range(1, isqrt(grid) + 1) if grid % low == 0 for stride in (low, grid // low)}
    lengths = [samples - starts[-1], *(2 * stride for stride in strides)]
    choices = [Windowing(length, len(starts)) for length in lengths if 0 < length <= samples]
    choices += [Windowing(starts[1], None)] if starts[1] > 0 and samples // starts[1] == len(starts) else []
    return any(starts == tuple(start for start, _ in windowing.spans(samples)) for windowing in choices)
