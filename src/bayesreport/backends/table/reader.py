"""A plain table of draws, CSV or Parquet, as R `posterior` writes it."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bayesreport import limits
from bayesreport.backends.table.layouts import is_mplus, mplus_columns, widened
from bayesreport.errors import ReportError
from bayesreport.files import is_gzipped, kind_of, read_bytes
from bayesreport.fits.columns import fit_from_columns, refuse_repeated_chains
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit, Settings, Software
from bayesreport.stats.arrays import Floats, Ints
from bayesreport.tables.dataset import simplified
from bayesreport.tables.delimited import read_table

_ORDER = ("iteration", "iter", "draw")
_WARMUP = ("warmup", "iswarmup", "burnin", "isburnin")
_SAMPLERS = (
    # Stan's, with the underscores lost.
    {
        name: f"{name}__"
        for name in "divergent energy treedepth stepsize lp accept_stat n_leapfrog".split()
    },
    # Turing.
    {
        "numerical_error": "divergent__",
        "hamiltonian_energy": "energy__",
        "tree_depth": "treedepth__",
        "step_size": "stepsize__",
        "lp": "lp__",
    }
    | {
        name: f"{name}__"
        for name in "n_steps is_accept acceptance_rate log_density hamiltonian_energy_error "
        "max_hamiltonian_energy_error nom_step_size logprior loglikelihood logjoint".split()
    },
    # ArviZ.
    {
        "diverging": "divergent__",
        "energy": "energy__",
        "tree_depth": "treedepth__",
        "step_size": "stepsize__",
        "lp": "lp__",
    }
    | {
        name: f"{name}__"
        for name in "n_steps acceptance_rate energy_error max_energy_error step_size_bar "
        "reached_max_treedepth index_in_trajectory perf_counter_start perf_counter_diff "
        "process_time_diff smallest_eigval largest_eigval divergences".split()
    },
)
"""Other samplers' own columns under Stan's names. The first of each marks the divergences."""
_MARK = re.compile(
    rb"""(?im)(^|[,;\t|])\s*["']?[._]?(chain|iteration|draw|lp)_*["']?\s*([,;\t|]|\r?$)"""
)


def is_draws_table(path: Path) -> bool:
    """A table that has a column for the chain or the iteration, unlike a table of data."""
    if path.suffix.lower() in (".parquet", ".pq"):
        return True
    if kind_of(path) not in (".csv", ".tsv", ".txt", ".tab"):
        return is_mplus(path)
    head = b"\n".join(read_bytes(path, 1 << 22).split(b"\n", 8)[:8])
    # The names that are sought are the same in every encoding, but for UTF-16's zeros.
    return bool(_MARK.search(head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe"))) or is_mplus(
        path
    )


def _columns(path: Path) -> dict[str, Floats]:
    """Arrow reads a clean table of numbers fast. Any other goes to the reader that explains."""
    import pyarrow as pa
    from pyarrow import csv, parquet

    if is_mplus(path):
        return mplus_columns(path)
    packed = path.suffix.lower() in (".parquet", ".pq")
    source = pa.py_buffer(read_bytes(path)) if is_gzipped(path) else path
    try:
        if packed:
            file = parquet.ParquetFile(path)
            if 8 * file.metadata.num_rows * file.metadata.num_columns > limits.EXPANDED_BYTES:
                raise ReportError(
                    f"{path} expands past the limit of {limits.EXPANDED_BYTES / 1e9:.0f} GB."
                )
        table = file.read() if packed else csv.read_csv(source, csv.ReadOptions(block_size=1 << 25))
        names = [name.strip() for name in table.column_names]
        kept = [i for i, name in enumerate(names) if name and not name.startswith("__index")]
        clean = (
            len(set(names)) == len(names)
            and len(kept) > 1
            and any(not table.column(i).null_count for i in kept)
        )
        if packed or clean:
            return {
                names[i]: table.column(i).cast(pa.float64(), safe=False).to_numpy() for i in kept
            }
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if packed:
            raise ReportError(
                f"{path} is not a Parquet table of numbers: {str(error)[:200]}"
            ) from None
    text = read_table(path)
    if wide := widened(text):
        return wide
    columns = {}
    for name, cells in text.cells.items():
        words = any(cells) and all(
            re.fullmatch(r"(?!(?i:nan?|inf|true|false)$)[^\W\d]\D*|", cell) for cell in cells
        )
        if words and (early := {cell for cell in set(cells) if simplified(cell) in _WARMUP}):
            columns[".warmup"] = np.array([float(cell in early) for cell in cells])
        # A column of remarks is no quantity. One with some digits is, and its words are faults.
        elif not words or "chain" in name.lower() or simplified(name) in _WARMUP:
            columns[name] = text.numbers(name, missing=True)
    return columns


def _under_stan_names(columns: dict[str, Floats]) -> dict[str, Floats]:
    """A quantity may be called `energy`, so the names count only beside a column of divergences."""
    columns = {n.lower() if n.endswith("__") else n: values for n, values in columns.items()}
    for names in _SAMPLERS:
        flags = next((v for n, v in columns.items() if n.lower() == next(iter(names))), None)
        if flags is not None and np.isin(flags, (0, 1)).all():
            free = {old: new for old, new in names.items() if new not in columns}
            return {
                free.get(name.lower() if values is flags else name, name): values
                for name, values in columns.items()
            }
    return columns


def _whole(values: Floats) -> bool:
    """Whether all that are there are whole numbers."""
    return not (values[np.isfinite(values)] % 1).any()


def _counts(values: Floats, chains: list[Ints]) -> bool:
    """Whether whole numbers rise through each chain, or would rise evenly if it were sorted."""

    def rises(own: Floats) -> bool:
        steps = np.diff(np.sort(own))
        return bool((np.diff(own) > 0).all() or (steps[0] > 0 and (steps == steps[0]).all()))

    return (
        bool(np.isfinite(values).all()) and _whole(values) and all(rises(values[r]) for r in chains)
    )


def _named(columns: dict[str, Floats], roles: Sequence[str]) -> list[str]:
    """The columns of whole numbers with such names, in the order of the roles."""
    # `posterior` marks its own columns with a dot, which frees the plain words for parameters.
    found = [
        name
        for role in roles
        for name, values in columns.items()
        if simplified(name) == role and (name.startswith(".") or _whole(values))
    ]
    return [name for name in found if name.startswith(".") or ".chain" not in columns]


def _retained(columns: dict[str, Floats], chains: list[Ints], path: Path) -> list[Ints]:
    """Each chain's rows after warmup. The column that marks warmup is taken out."""
    for name in [n for n in columns if simplified(n) in _WARMUP]:
        if not np.isin(columns[name], (0, 1)).all():
            continue
        early = columns.pop(name) == 1
        orders = [np.arange(len(early)), *(columns[n] for n in _named(columns, _ORDER))]
        if not any(
            all((np.diff(early[r][np.argsort(order[r])] * 1) <= 0).all() for r in chains)
            for order in orders
        ):
            raise ReportError(
                f"{path}: {name} marks rows that do not come first in their chain. If it is a "
                "quantity, rename it."
            )
        chains = [rows[~early[rows]] for rows in chains]
    if not any(map(len, chains)):
        raise ReportError(f"{path} has no draws after warmup.")
    return chains


def _chains(path: Path, stacked: int | None) -> tuple[list[str], list[Floats]]:
    columns = _under_stan_names(_columns(path))
    if ".log_weight" in columns:
        raise ReportError(f"{path} holds weighted draws. Resample them first.")
    if not columns or not (count := len(next(iter(columns.values())))):
        raise ReportError(f"{path} holds no draws.")
    if not _named(columns, ("chain", *_ORDER)) and "lp__" not in columns and not stacked:
        raise ReportError(
            f"{path} has no chain or iteration column. If it holds draws, give --chains."
        )
    if not _named(columns, ("chain",)) and count % (stacked or 1):
        raise ReportError(
            f"{path} has {count:,} rows, which {stacked} chains cannot share equally."
        )
    blocks = np.arange(count) * (stacked or 1) // count
    chain = next(map(columns.pop, _named(columns, ("chain",))), blocks)
    chains = _retained(columns, [np.flatnonzero(chain == each) for each in np.unique(chain)], path)
    named = _named(columns, _ORDER)
    counters = [name for name in named if _counts(columns[name], chains)]
    if not np.isfinite(chain).all() or (named and not counters):
        raise ReportError(
            f"{path} must have one row for each chain and iteration, with neither left empty."
            + "".join(
                f" If {name} is a quantity, rename it." for name in named[:1] if name[0] != "."
            )
        )
    order = columns[counters[0]] if counters else np.arange(count)
    # Row numbers go by many names, such as X, and no quantity rises by one at every draw.
    first = chains[0][np.argsort(order[chains[0]])]
    kept = {
        name: values
        for name, values in columns.items()
        if name not in counters
        and not (name in named and name.startswith("."))
        and not (len(first) > 20 and (np.diff(values[first]) == 1).all())
    }
    if not kept:
        raise ReportError(f"{path} holds no draws.")
    values = np.array(list(kept.values()))
    return list(kept), [values[:, own[np.argsort(order[own])]] for own in chains]


def read_draws_table(paths: Sequence[Path], stated: int | None = None) -> Fit:
    """One file or several. With no chain column, the `stated` chains follow one another."""
    tables = [_chains(path, stated and max(1, stated // len(paths))) for path in paths]
    for path, (names, _) in zip(paths, tables, strict=True):
        if names != tables[0][0]:
            raise ReportError(
                f"{path} and {paths[0]} have different columns, so they come from different models."
            )
    chains = [chain for _, each in tables for chain in each]
    if len(lengths := sorted({chain.shape[1] for chain in chains})) > 1:
        raise ReportError(
            f"The chains in {paths[0]} differ in length, from {lengths[0]:,} to {lengths[-1]:,}"
            " draws."
        )
    draws = Draws.of(map(Key.parse, tables[0][0]), np.stack(chains, axis=1))
    refuse_repeated_chains(draws, [f"chain {i + 1} of {paths[0]}" for i in range(len(chains))])
    algorithm = (
        "nuts" if "treedepth__" in draws else "hamiltonian" if "divergent__" in draws else None
    )
    software = (Software("Mplus"),) if is_mplus(paths[0]) else ()
    return fit_from_columns(draws, Settings(algorithm=algorithm, software=software), str(paths[0]))
