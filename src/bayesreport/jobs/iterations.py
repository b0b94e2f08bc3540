"""How far a chain has got, passed from a worker to the command through a small file."""

import io
import re
from contextlib import redirect_stdout
from pathlib import Path

from bayesreport.jobs.job import Job, Sampled

_LINE = re.compile(r"Chain \[?(\d+)\]? Iteration: *(\d+) */ *(\d+)")


class _Latest(io.TextIOBase):
    """Keeps the last of a sampler's progress lines, and drops all else that it prints."""

    def __init__(self, file: Path) -> None:
        self._file = file

    def write(self, text: str) -> int:
        if found := _LINE.search(text):
            chain, done, total = map(int, found.groups())
            self._file.write_text(f"chain {chain}, iteration {done:,} of {total:,}")
        return len(text)


def run_watched(job: Job, file: Path) -> Sampled:
    """Only for a process of our own, because the whole process's output is redirected."""
    with redirect_stdout(_Latest(file)):
        return job.run()
