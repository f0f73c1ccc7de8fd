"""Reading on every core of the calling machine.

Python cannot end a thread, and waits at exit for those of its own executor. Daemon threads are used instead,
so that a dataset or a feature set that hangs does not hold up Ctrl-C or a timeout.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from functools import partial
from typing import TypeVar

from rigbench.contracts.errors import InputError

A = TypeVar("A")
B = TypeVar("B")
GRACE_S = 2.0
"""How long to wait for running calls when the caller stops. A compiled library may crash if Python exits during one."""


def cores() -> int:
    """The cores that this process may use, within a container's or a batch job's limits."""
    from loky import cpu_count

    return int(cpu_count())


def in_threads(function: Callable[[A], B], items: Sequence[A], threads: int | None) -> Iterator[B]:
    """`map`, in order. An error or an interrupt cancels the calls that have not started."""
    if not items:
        return
    from threadpoolctl import threadpool_limits

    futures = deque(Future[B]() for _ in items)
    calls: deque[tuple[Callable[[], B], Future[B]]] = deque(
        (partial(function, item), future) for item, future in zip(items, futures, strict=True)
    )
    with threadpool_limits(1):
        workers = [_start(calls) for _ in range(max(1, min(8, cores() if threads is None else threads)))]
        try:
            while futures:
                if wait([futures[0]], timeout=0.5).done:  # On Windows, Ctrl-C cannot break an endless wait.
                    yield futures.popleft().result()
        finally:
            calls.clear()
            deadline = time.monotonic() + GRACE_S
            for worker in workers:
                worker.join(max(0, deadline - time.monotonic()))


def within(timeout: float | None, description: str, call: Callable[[], B]) -> B:
    """The call's result, unless it takes longer than `timeout` seconds. `description` names it in the error."""
    if timeout is None:
        return call()
    future = Future[B]()
    _start(deque([(call, future)]))
    if not wait([future], timeout).done:
        raise TimedOut(f"{description} passed the timeout of {timeout:g} s. Raise --timeout.")
    return future.result()


class TimedOut(InputError):
    """A call took longer than the user's `--timeout`."""


def _start(calls: deque[tuple[Callable[[], B], Future[B]]]) -> threading.Thread:
    def work() -> None:
        while True:
            try:
                call, future = calls.popleft()
            except IndexError:
                return
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
