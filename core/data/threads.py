"""Reading on every core of the calling machine."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def cores() -> int:
    """The cores that this process may use, within a container's or a batch job's limits."""
    from loky import cpu_count

    return int(cpu_count())


def in_threads(function: Callable[[A], B], items: Sequence[A], threads: int | None) -> Iterator[B]:
    """`map`, in order. An error or an interrupt drops what has not begun, and waits for nothing."""
    if not items:
        return
    from threadpoolctl import threadpool_limits

    executor = ThreadPoolExecutor(min(8, cores()) if threads is None else max(1, min(8, threads)))
    try:
        with threadpool_limits(1):
            yield from executor.map(function, items)
    finally:
        executor.shutdown(wait=False, cancel_futures=True)
