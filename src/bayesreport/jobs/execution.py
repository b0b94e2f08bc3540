"""Run jobs on this machine's cores or on a Dask cluster, keeping each result as it arrives."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bayesreport.errors import NotDerivable, ReportError
from bayesreport.jobs.cache import Cache
from bayesreport.jobs.iterations import run_watched
from bayesreport.jobs.job import Job, Sampled
from bayesreport.progress import Progress
from bayesreport.reasons import Reason
from bayesreport.workers import Workers, cores


def _run(job: Job) -> Sampled:
    return job.run()


class Runner(ExitStack):
    """Owns the workers. `scheduler` is a Dask address, or any `concurrent.futures.Executor`."""

    def __init__(
        self, cache: Path, scheduler: Any, progress: Progress, most: int | None = None
    ) -> None:
        """`most` limits the processors."""
        super().__init__()
        self.cache, self.progress = Cache(cache), progress
        self.workers = self.enter_context(Workers(min(cores(), most or cores()), bool(most)))
        self.failures = 0
        self._scheduler = scheduler

    def _executor(self) -> Executor:
        if isinstance(self._scheduler, str):
            try:
                from distributed import Client
            except ImportError:
                raise ReportError(
                    "--scheduler needs Dask. Install bayesreport with its dask extra."
                ) from None
            try:
                client = self.enter_context(
                    Client(self._scheduler, timeout=10, set_as_default=False)
                )
            except (OSError, ValueError):
                raise ReportError(f"No Dask scheduler answers at {self._scheduler}.") from None
            self._scheduler = client.get_executor()
        executor: Executor = self._scheduler or self.workers
        return executor

    def _finished(self, jobs: Mapping[str, Job]) -> Iterator[tuple[str, Future[Sampled]]]:
        """Our own workers say how far their chains have got meanwhile."""
        executor = self._executor()
        latest = Path(self.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)), "latest")
        run = partial(run_watched, file=latest) if executor is self.workers else _run
        futures = {executor.submit(run, job): key for key, job in jobs.items()}
        while futures:
            for future in wait(futures, 0.5, FIRST_COMPLETED).done:
                yield futures.pop(future), future
            if futures and latest.exists() and (note := latest.read_text()):
                self.progress.within(note)

    def each(self, jobs: Sequence[Job], description: str) -> Iterator[tuple[int, Sampled | Reason]]:
        """Each job's position with its result or the reason that it failed, as they finish."""
        waiting: dict[str, list[int]] = {}
        for position, job in enumerate(jobs):
            if job.key not in waiting and (sampled := self.cache.load(job.key)):
                yield position, sampled
            else:
                waiting.setdefault(job.key, []).append(position)
        if not waiting:
            return
        self.progress.stage(description, len(waiting))
        for key, future in self._finished({key: jobs[at[0]] for key, at in waiting.items()}):
            result: Sampled | Reason
            try:
                result = future.result()
            except NotDerivable as refusal:
                result = refusal.reason
            except ReportError as error:
                result = Reason("job_refused", str(error))
            except Exception as error:  # A worker can fail in any way, and the others go on.
                result = Reason("job_failed", type(error).__name__)
            else:
                self.cache.store(key, result)
            self.failures += isinstance(result, Reason)
            self.progress.advance()
            yield from ((position, result) for position in waiting[key])

    def run(self, jobs: Sequence[Job], description: str) -> list[Sampled | Reason]:
        """The same, in the order of the jobs."""
        results = dict(self.each(jobs, description))
        return [results[position] for position in range(len(jobs))]
