"""CODA files, as JAGS and BUGS write them: one index, and one file for each chain."""

import io
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.files import read_text
from bayesreport.fits.columns import fit_from_columns, refuse_repeated_chains
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit, Settings

_NAME = re.compile(r"(.*?)(index|chain\d+)\.txt", re.IGNORECASE)


def is_coda(path: Path) -> bool:
    """By the names that JAGS gives: `CODAindex.txt` and `CODAchain1.txt`."""
    return bool(_NAME.fullmatch(path.name))


def coda_siblings(path: Path) -> list[Path]:
    """The index and the chains of the run that a file belongs to, with chain 10 after chain 9."""
    stem = _NAME.sub(r"\1", path.name)
    found = [
        (len(match[2]), each)
        for each in path.parent.iterdir()
        if (match := _NAME.fullmatch(each.name)) and match[1] == stem
    ]
    return [each for _, each in sorted(found)]


def read_coda(paths: Sequence[Path]) -> Fit:
    """Given an index alone, or chains alone, the rest is looked for beside them."""
    if len({_NAME.sub(r"\1", path.name) for path in paths}) > 1:
        raise ReportError(
            f"{paths[0].parent} holds the CODA files of more than one run. Give those of one."
        )
    beside = coda_siblings(paths[0])
    indices = [path for path in beside if path.name.lower().endswith("index.txt")]
    files = [p for p in paths if not p.name.lower().endswith("index.txt")] or [
        p for p in beside if p not in indices
    ]
    if not indices or not files:
        raise ReportError(
            f"{paths[0]} needs its {'chain files' if indices else 'index file'} beside it."
        )
    spans = {}
    for number, line in enumerate(read_text(indices[0]).splitlines(), 1):
        if entry := re.fullmatch(r"\s*(\S.*?)\s+([1-9]\d{0,17})\s+(\d{1,18})\s*", line):
            spans[entry[1]] = range(int(entry[2]) - 1, int(entry[3]))
        elif line.strip():
            raise ReportError(
                f"{indices[0]}, line {number}, is not a name with a first and a last row."
            )
    if len({len(span) for span in spans.values()}) != 1 or not all(spans.values()):
        raise ReportError(
            f"{indices[0]} must list quantities that all have the same number of draws."
        )
    rows, chains = max(span.stop for span in spans.values()), []
    for file in files:
        try:
            table = np.loadtxt(
                io.StringIO(read_text(file).replace("NA", "nan") + "\n0 0"), ndmin=2
            )[:-1]
        except ValueError:
            raise ReportError(f"{file} has a line that is not an iteration and a value.") from None
        if len(table) != rows:
            raise ReportError(f"{file} has {len(table):,} rows where its index promises {rows:,}.")
        chains.append([table[span.start : span.stop] for span in spans.values()])
    iterations, values = np.array(chains).transpose(3, 1, 0, 2)
    if (iterations != iterations[0, 0]).any():
        raise ReportError(
            f"The chains of {indices[0]} were not all recorded at the same iterations."
        )
    draws = Draws.of(map(Key.parse, spans), np.ascontiguousarray(values))
    refuse_repeated_chains(draws, [*map(str, files)])
    steps = np.unique(np.diff(iterations[0, 0]))
    thin, first = int(steps[0]) if len(steps) == 1 else None, int(iterations[0, 0, 0])
    # Recording starts either at once, or at the end of the first thinning interval.
    warmup = next((n for n in (first - 1, first - (thin or 1)) if n > 0 and n % 10 == 0), None)
    # The numbers also count adaptation and any earlier recording, so they only suggest a warmup.
    inferred = () if warmup is None else ("warmup",)
    settings = Settings(algorithm="mcmc", warmup=warmup, thin=thin, inferred=inferred)
    return fit_from_columns(draws, settings, str(indices[0]))
