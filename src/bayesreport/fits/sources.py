"""Choose the reader for files or for a live object. A new reader is registered here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from bayesreport.errors import ReportError
from bayesreport.fits.coda import coda_siblings, is_coda, read_coda
from bayesreport.fits.draws_table import is_draws_table, read_draws_table
from bayesreport.fits.fit import Fit, Software
from bayesreport.fits.stan_csv import is_stan_csv, read_stan_csv


@dataclass(frozen=True)
class _Format:
    name: str
    recognises: Callable[[Path], bool]
    read: Callable[[Sequence[Path]], Fit]


def _single(module: str, function: str) -> Callable[[Sequence[Path]], Fit]:
    """A reader of one whole fit, imported when it is needed."""

    def read(paths: Sequence[Path]) -> Fit:
        if len(paths) > 1:
            raise ReportError(f"{paths[0]} and {paths[1]} each hold a whole fit. Give one of them.")
        fit: Fit = getattr(import_module(f"bayesreport.fits.{module}"), function)(paths[0])
        return fit

    return read


def _named(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: path.suffix.lower() in suffixes


_FORMATS = (
    _Format(
        "ArviZ netCDF", _named(".nc", ".nc4", ".netcdf", ".h5"), _single("arviz", "read_netcdf")
    ),
    _Format("brms .rds", _named(".rds"), _single("brms", "read_brms")),
    _Format("CODA", is_coda, read_coda),
    _Format("Stan CSV", is_stan_csv, read_stan_csv),
    _Format("a table of draws with a chain column", is_draws_table, read_draws_table),
)


def _format(path: Path) -> _Format | None:
    try:
        return next((format for format in _FORMATS if format.recognises(path)), None)
    except OSError as error:
        raise ReportError(f"Cannot read {path}: {error.strerror}.") from None


def fit_files(source: Path) -> list[Path]:
    """The file itself, or the files of draws directly inside a folder."""
    if not source.exists():
        raise ReportError(f"{source} does not exist.")
    if not source.is_dir():
        return [source]
    # Numbers count as numbers, so that chain 10 follows chain 9.
    inside = sorted(
        source.iterdir(), key=lambda p: re.sub(r"\d+", lambda m: m[0].zfill(20), p.name)
    )
    found = {
        p: format
        for p in inside
        if p.is_file() and not p.name.startswith(".") and (format := _format(p))
    }
    # Beside a sampler's own output, a plain table is data or a summary.
    return [p for p, format in found.items() if format != _FORMATS[-1]] or list(found)


def companions(path: Path) -> list[Path]:
    """Every file whose content can bear on the fit that is read from a file or a folder."""
    files = fit_files(path)
    beside = (each for file in files if is_coda(file) for each in coda_siblings(file))
    return list(dict.fromkeys((*files, *beside)))


def read_files(sources: Sequence[Path]) -> Fit:
    """Read one fit from files, or from folders of them."""
    paths = [path for source in sources for path in fit_files(source)]
    known = ", ".join(format.name for format in _FORMATS)
    if not paths:
        raise ReportError(f"{sources[0]} holds no file of draws ({known}).")
    formats = [_format(path) for path in paths]
    for path, format in zip(paths, formats, strict=True):
        if format is None:
            cause = "is in none of the formats" if path.stat().st_size else "is empty. The formats"
            raise ReportError(f"{path} {cause} that can be read: {known}.")
        if format != formats[0]:
            raise ReportError(f"{paths[0]} and {path} are in different formats. Give one fit.")
    assert formats[0] is not None
    return formats[0].read(paths)


def read_object(source: Any) -> Fit:
    """Read a fit that lives in this Python process."""
    kinds = {kind.__name__ for kind in type(source).__mro__}
    if isinstance(source, Fit):
        return source
    if kinds & {"DataTree", "InferenceData"}:
        from bayesreport.fits.arviz import read_arviz

        return read_arviz(source)
    if type(source).__module__.startswith("numpyro") and "MCMC" in kinds:
        from bayesreport.fits.numpyro import read_numpyro

        return read_numpyro(source)
    if kinds & {"CmdStanMCMC", "CmdStanVB", "CmdStanPathfinder", "CmdStanLaplace"}:
        import cmdstanpy

        fit = read_files(cmdstanpy_files(source))
        software = (*fit.settings.software, Software("CmdStanPy", cmdstanpy.__version__))
        return replace(fit, settings=replace(fit.settings, software=software))
    raise ReportError(
        f"Cannot read a fit from a {type(source).__name__}. Give a path, a CmdStanPy or NumPyro"
        " fit, or an ArviZ DataTree or InferenceData."
    )


def cmdstanpy_files(fit: Any) -> list[Path]:
    """The CSV files behind a CmdStanPy fit. Versions 1 and 2 keep them in different places."""
    holder = getattr(fit, "runset", None) or getattr(fit, "_runset", fit)
    return [Path(name) for name in getattr(holder, "csv_files", None) or [holder.csv_file]]
