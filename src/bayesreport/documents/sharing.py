"""Share drawing and typesetting with helper processes, since Python does one thing at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from types import TracebackType
from typing import Any, Self, TypeVar

from bayesreport.errors import NotDerivable
from bayesreport.progress import Progress
from bayesreport.workers import Workers, cores

T = TypeVar("T")
_MOST_HELPERS = 3


def _warm_up() -> None:
    import_module("bayesreport.figures.drawing")
    import_module("matplotlib.backends.backend_svg")


class DrawingPool:
    """A helper takes a second to start, so it is started early, or for long work only."""

    def __init__(self) -> None:
        self._workers = Workers(max(1, min(cores() - 1, _MOST_HELPERS)))
        self._ready: list[Future[None]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        self._workers.shutdown(wait=False)

    def start(self) -> None:
        """Have the helpers load Matplotlib while this process is busy with something else."""
        if not self._ready and cores() > 1:
            self._ready = [self._workers.submit(_warm_up) for _ in range(self._workers.count)]

    def share(
        self,
        work: Callable[..., T],
        jobs: Sequence[tuple[Any, ...]],
        worthwhile: bool,
        progress: Progress | None = None,
    ) -> list[T]:
        """The results in order. This process takes jobs from the front, helpers from the back."""
        if worthwhile and len(jobs) > 1:
            self.start()
        waiting, results = deque(range(len(jobs))), dict[int, T]()

        def drain(take: Callable[[], int], run: Callable[..., T]) -> None:
            while True:
                try:
                    index = take()
                except IndexError:
                    return
                results[index] = run(*jobs[index])
                (progress or Progress()).advance()

        def help_out() -> None:
            # What a helper loses by dying is done again below.
            with suppress(NotDerivable):
                drain(waiting.pop, lambda *job: self._workers.submit(work, *job).result())

        with ThreadPoolExecutor(self._workers.count) as threads:
            first = waiting.popleft() if waiting else None
            helping = [threads.submit(help_out) for _ in self._ready]
            try:
                if first is not None:
                    results[first] = work(*jobs[first])
                drain(waiting.popleft, work)
            finally:
                waiting.clear()
        for each in helping:
            each.result()
        return [
            results[index] if index in results else work(*job) for index, job in enumerate(jobs)
        ]
