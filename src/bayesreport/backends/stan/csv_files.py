"""CmdStan and RStan CSV files, one for each chain."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from bayesreport.backends.stan.csv_header import Header, run_settings
from bayesreport.errors import ReportError
from bayesreport.files import is_gzipped, read_bytes
from bayesreport.fits.columns import fit_from_columns, refuse_repeated_chains
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit, Settings
from bayesreport.stats.arrays import Floats, map_blocks

_INDICES = re.compile(r"(?:\.\d+)+(?=$|[.:])")


class _Row(NamedTuple):
    line: int
    offset: int
    size: int


@dataclass(frozen=True)
class _Chain:
    header: Header
    columns: list[str]
    rows: list[_Row]
    opened: Callable[[], BinaryIO]


def stan_key(column: str) -> Key:
    """`theta.1.2` is `theta[1,2]`."""
    return Key.parse(_INDICES.sub(lambda m: f"[{m[0][1:].replace('.', ',')}]", column.strip()))


def is_stan_csv(path: Path) -> bool:
    """Whether a file opens with Stan's comments or its first columns."""
    start = read_bytes(path, 4096).removeprefix(codecs.BOM_UTF8).lstrip()
    if start.startswith(b"#"):
        return bool(re.search(rb"stan_version|method ?=|num_samples|\nlp__,", start))
    return start.startswith(b"lp__,accept_stat__") and b".chain" not in start


def read_stan_csv(paths: Sequence[Path]) -> Fit:
    """Read the chains of one run."""
    return fit_from_columns(*read_columns(paths), str(paths[0]))


def read_columns(paths: Sequence[Path]) -> tuple[Draws, Settings]:
    """Every column of the retained rows, and what the headers record."""
    chains = sorted(map(_scan, paths), key=lambda c: c.header.count("id", "chain_id") or 0)
    first = chains[0]
    for chain in chains[1:]:
        _require_same_run(first, chain)
    values = np.empty((len(first.columns), len(chains), len(first.rows)))
    for position, chain in enumerate(chains):
        _fill(values[:, position], chain)
    draws = Draws.of(map(stan_key, first.columns), values)
    refuse_repeated_chains(draws, [str(chain.header.path) for chain in chains])
    # A program without parameters runs under a header that says HMC, with no usable step size.
    if "stepsize__" in draws:
        moves = bool((draws["stepsize__"] > 0).any())
    else:
        moves = "accept_stat__" not in draws or bool(draws["accept_stat__"].any())
    return draws, run_settings([chain.header for chain in chains], moves)


def _scan(path: Path) -> _Chain:
    """Find the comments and the retained rows, holding one line in memory at a time."""
    comments: list[str] = []
    columns: list[str] = []
    rows: list[_Row] = []
    adapted_at, offset, line = None, 0, b""
    opened: Callable[[], BinaryIO] = partial(path.open, "rb", buffering=1 << 20)  # type: ignore[assignment]
    if is_gzipped(path):
        opened = partial(io.BytesIO, read_bytes(path))
    with opened() as handle:
        for number, line in enumerate(handle, 1):
            text = line.removeprefix(codecs.BOM_UTF8).lstrip()
            if text.startswith(b"#"):
                comments.append(text.decode(errors="replace"))
                adapted_at = len(rows) if b"Adaptation terminated" in text else adapted_at
            elif text and columns:
                rows.append(_Row(number, offset, len(line)))
            elif text:
                columns = next(csv.reader(text.decode(errors="replace").splitlines()))
            offset += len(line)
    header = Header.parse(path, comments)
    if not rows:
        raise ReportError(f"{path} has a header but no draws. Did the sampler stop with an error?")
    if rows[-1].offset + rows[-1].size == offset and line.count(b",") + 1 < len(columns):
        raise ReportError(f"{path} is cut off in the middle of line {rows[-1].line}.")
    return _Chain(header, columns, _retained(header, rows, adapted_at), opened)


def _retained(header: Header, rows: list[_Row], adapted_at: int | None) -> list[_Row]:
    if header.method == "variational":
        rows = rows[1:]  # The first row is the approximation's mean.
    expected = None if header.iterations is None else header.after_thinning(header.iterations)
    if adapted_at or (adapted_at == 0 and len(rows) == expected):
        rows = rows[adapted_at:]
    elif header.flag("save_warmup") and header.algorithm != "fixed_param":
        rows = rows[header.after_thinning(header.warmup or 0) :]
    if not rows:
        raise ReportError(f"{header.path} has no draws after warmup.")
    if expected is not None and len(rows) != expected:
        raise ReportError(
            f"{header.path} has {len(rows):,} draws where its header promises {expected:,}. "
            "The run was interrupted, or the file was edited."
        )
    return rows


def _require_same_run(first: _Chain, other: _Chain) -> None:
    files = f"{other.header.path} and {first.header.path}"
    if other.columns != first.columns:
        raise ReportError(f"{files} have different columns, so they come from different models.")
    ours = first.header.identity() | {"number of draws": len(first.rows)}
    theirs = other.header.identity() | {"number of draws": len(other.rows)}
    for setting, value in theirs.items():
        if value != ours[setting]:
            raise ReportError(
                f"{files} are not chains of one run: they differ in {setting} "
                f"({value} against {ours[setting]})."
            )


def _fill(target: Floats, chain: _Chain) -> None:
    """Parse blocks of rows as one long column, which Arrow does far faster than a wide table."""
    import pyarrow as pa
    from pyarrow import csv as arrow

    path, width = chain.header.path, len(chain.columns)
    stan = arrow.ReadOptions(column_names=["x"], use_threads=False, block_size=1 << 30)
    converting = arrow.ConvertOptions(column_types={"x": pa.float64()}, null_values=[])
    parsing = arrow.ParseOptions(ignore_empty_lines=False, quote_char=False)

    def work(block: slice) -> None:
        rows, lines = chain.rows[block], []
        with chain.opened() as handle:
            for row in rows:
                handle.seek(row.offset)
                lines.append(handle.read(row.size))
        text = np.frombuffer(bytearray().join(lines), np.uint8)
        commas = np.flatnonzero(text == ord(","))
        counts = np.diff(commas.searchsorted(np.cumsum([row.size for row in rows])), prepend=0) + 1
        for wrong in np.flatnonzero(counts != width):
            raise ReportError(
                f"{path}, line {rows[wrong].line}: {counts[wrong]:,} values for {width:,} columns."
            )
        text[commas] = ord("\n")
        try:
            column = arrow.read_csv(pa.py_buffer(text), stan, parsing, converting).column(0)
            target[:, block] = np.from_dlpack(column.combine_chunks()).reshape(-1, width).T
        except (pa.ArrowInvalid, ValueError):
            raise ReportError(_first_non_number(path, rows, lines)) from None

    map_blocks(work, len(chain.rows), width)


def _first_non_number(path: Path, rows: list[_Row], lines: list[bytes]) -> str:
    for row, line in zip(rows, lines, strict=True):
        for cell in line.decode(errors="replace").split(","):
            try:
                float(cell)
            except ValueError:
                return f"{path}, line {row.line}: {cell.strip()[:40]!r} is not a number."
    return f"{path}, lines {rows[0].line} to {rows[-1].line}: a value is not a number."


def cmdstanpy_files(fit: Any) -> list[Path]:
    """The CSV files behind a CmdStanPy fit. Versions 1 and 2 keep them in different places."""
    holder = getattr(fit, "runset", None) or getattr(fit, "_runset", fit)
    return [Path(name) for name in getattr(holder, "csv_files", None) or [holder.csv_file]]
