"""Where units run on this machine: in worker processes, or in the calling one."""

import os
import shutil
import signal
import tempfile
import threading
import time
import typing
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from rigbench.contracts.method import Needs
from rigbench.runner.hardware import hardware
from rigbench.runner.worker import load

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
# Otherwise glibc hands each large tensor back to the kernel, and faults it in again at the next training step.
_KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}
_NO_RESTARTS = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}  # loky would take a network's training for a leak.
_SHARE_FROM_BYTES = 2**20


class Pool(typing.Protocol):
    """A unit's future fails only where its worker is lost, or its result cannot be sent."""

    @property
    def size(self) -> int:
        """How many units it runs at once."""

    def warm(self, needs: Needs, workers: int) -> None:
        """Have up to `workers` begin importing, while the caller does something else."""

    def share(self, x: np.ndarray) -> Any:
        """What to pass in place of `x`, so that it reaches each worker once."""

    def submit(self, function: Callable[..., Any], x: Any, *arguments: Any) -> Future[Any]:
        """Call `function(x, *arguments)`, where `x` is from `share`. Raises if the arguments cannot be pickled."""

    def lost(self, error: BaseException) -> bool:
        """Whether the error means that a worker died."""

    def hardware(self) -> dict[str, Any]: ...

    def close(self) -> None: ...


class InProcess:
    """For debuggers. A crash or a timeout here would end the caller too."""

    size = 1

    def warm(self, needs: Needs, workers: int) -> None:
        pass

    def share(self, x: np.ndarray) -> Any:
        return x

    def submit(self, function: Callable[..., Any], x: Any, *arguments: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_result(function(x, *arguments))
        return future

    def lost(self, error: BaseException) -> bool:
        return False

    def hardware(self) -> dict[str, Any]:
        return hardware()

    def close(self) -> None:
        pass


class Processes(InProcess):
    """An executor for each worker, so that a worker's crash loses only the unit that it was running."""

    def __init__(self, environments: Sequence[dict[str, str]], sources: Mapping[str, bytes]) -> None:
        """`environments` has each worker's own variables."""
        self.size, self._environments, self._sources = len(environments), environments, sources
        self._executors: list[Any] = [None] * self.size
        self._latest: list[Future[Any] | None] = [None] * self.size
        self._folder = tempfile.mkdtemp(prefix="rigbench-")

    def warm(self, needs: Needs, workers: int) -> None:
        for index in range(min(workers, self.size)):
            self._send(index, load, needs.packages, needs.unused)

    def share(self, x: np.ndarray) -> Any:
        if x.nbytes >= _SHARE_FROM_BYTES:
            with suppress(OSError), tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as file:
                np.save(file, x)
                file.flush()
                return _Mapped(file.name)
        return x

    def submit(self, function: Callable[..., Any], x: Any, *arguments: Any) -> Future[Any]:
        from rigbench.runner.transport import Message, receive

        index = next(index for index, latest in enumerate(self._latest) if latest is None or latest.done())
        future = self._latest[index] = self._send(index, receive, function, x, Message(arguments, self._sources))
        return future

    def lost(self, error: BaseException) -> bool:
        from loky.process_executor import TerminatedWorkerError

        return isinstance(error, TerminatedWorkerError)

    def close(self) -> None:
        for executor in filter(None, self._executors):
            executor.shutdown(kill_workers=True)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _send(self, index: int, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        if self._executors[index]:
            with suppress(BrokenProcessPool):
                return typing.cast(Future[Any], self._executors[index].submit(function, *arguments))
        start = {"initializer": _start_worker, "initargs": (os.getpid(), self._folder)}
        environment = _ONE_THREAD | _KEEP_MEMORY | _NO_RESTARTS | self._environments[index]
        self._executors[index] = ProcessPoolExecutor(1, env=environment, **start)
        return typing.cast(Future[Any], self._executors[index].submit(function, *arguments))


class _Mapped:
    """Arrives in a worker as the array in its file, whose pages all workers share."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __reduce__(self) -> tuple[Any, ...]:
        return np.load, (self.path, "r")


def _start_worker(parent: int, folder: Path) -> None:
    import psutil

    def exit_with_parent(caller: psutil.Process) -> None:
        with suppress(psutil.Error):
            while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.3)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(OSError):  # A program with no console has neither stream.
        os.dup2(2, 1)  # What compiled libraries print goes to standard error too.
    threading.Thread(target=exit_with_parent, args=(psutil.Process(parent),), daemon=True).start()
