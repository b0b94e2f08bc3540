"""Worker processes for native code, so that a crash or a hang costs one job and not the report."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from functools import partial
from queue import LifoQueue
from typing import Any, ParamSpec, TypeVar

from bayesreport.errors import NotDerivable
from bayesreport.reasons import Reason

P = ParamSpec("P")
T = TypeVar("T")

_SERIAL = "BAYESREPORT_SERIAL"
EVALUATION_SECONDS = 300
"""How long one evaluation of a program may take. Sampling has no limit."""


def cores() -> int:
    """The processors that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def parallel_chains() -> int | None:
    """For a sampler in a worker. None leaves the choice to it."""
    return 1 if os.environ.get(_SERIAL) else None


def in_worker() -> bool:
    """Whether what a sampler prints is ours to read, and reaches no terminal."""
    return _SERIAL in os.environ


def _prepare(parent: int) -> None:
    # A program's print statements must not reach the command's own output.
    quiet = os.open(os.devnull, os.O_WRONLY)
    os.dup2(quiet, 1)
    os.dup2(quiet, 2)
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=follow_parent, daemon=True).start()


class Workers(Executor):
    """Each worker is a pool of its own, because one death breaks a whole `ProcessPoolExecutor`."""

    def __init__(self, count: int, serial: bool = False) -> None:
        """In a `serial` worker, the chains of a run take turns."""
        self.count, self._environment = count, {"OPENBLAS_NUM_THREADS": "1", _SERIAL: "1" * serial}
        self.lost = 0
        """How many jobs ended with their worker. What was made of such a loss must not be kept."""
        self._threads = ThreadPoolExecutor(count)
        self._started: list[Any] = []
        self._idle: LifoQueue[Any] = LifoQueue()
        for _ in range(count):
            self._idle.put(None)

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Run a job for as long as it takes."""
        return self._threads.submit(self._run, None, partial(fn, *args, **kwargs))

    def evaluate(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        """Run a job that should be quick, and stop it if it is not."""
        job = partial(fn, *args, **kwargs)
        return self._threads.submit(self._run, EVALUATION_SECONDS, job, again=True)

    def _run(self, seconds: float | None, job: Callable[[], T], again: bool = False) -> T:
        from loky import ProcessPoolExecutor

        worker = self._idle.get()
        try:
            if worker is None:
                worker = ProcessPoolExecutor(
                    1,
                    initializer=_prepare,
                    initargs=(os.getpid(),),
                    env=self._environment,
                )
                self._started.append(worker)
            result: T = worker.submit(job).result(seconds)
            return result
        except (TimeoutError, BrokenExecutor) as error:
            worker.shutdown(wait=False, kill_workers=True)
            worker = None
            hung = isinstance(error, TimeoutError)
        finally:
            self._idle.put(worker)
        # A worker may have been killed from outside, and a quick job is cheap to repeat.
        if again and not hung:
            return self._run(seconds, job)
        self.lost += 1
        raise NotDerivable(Reason("engine_hung", seconds) if hung else Reason("engine_crashed"))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop every worker at once, whatever it is doing."""
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._started:
            worker.shutdown(wait=wait, kill_workers=True)
