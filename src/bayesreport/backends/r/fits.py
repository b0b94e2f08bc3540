"""The fit in an R file, whichever package made it."""

from collections.abc import Callable
from pathlib import Path

from bayesreport.backends.brms.reader import read_brms
from bayesreport.backends.r.stanfit import FitInR, read_draws, read_settings
from bayesreport.backends.rstanarm.reader import read_rstanarm
from bayesreport.errors import ReportError
from bayesreport.files import container
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.fit import Fit, Software
from bayesreport.rdata.objects import MALFORMED, R
from bayesreport.rdata.rds import read_objects


def _read_stanfit(stanfit: R, source: str) -> Fit:
    draws, run = read_draws(stanfit, source), stanfit.attribute("stan_args").value[0]
    fixed = run["algorithm"].first == "Fixed_param"
    method = run["algorithm" if run["method"].first == "variational" else "method"].first
    settings = read_settings(stanfit, (Software("RStan"),), "fixed_param" if fixed else method)
    return fit_from_columns(draws, settings, source)


_READERS: dict[str, Callable[[R, str], Fit]] = {
    "brmsfit": read_brms,
    "stanreg": read_rstanarm,
    "stanfit": _read_stanfit,
}


def _kind(found: R) -> str | None:
    return next((each for each in _READERS if each in found.attribute("class").cells()), None)


def _chosen(path: Path) -> tuple[str, R]:
    file = container(path)
    objects = read_objects(file)
    fits = {name: each for name, each in objects.items() if _kind(each)}
    if not fits:
        kinds = {each.attribute("class").first or "plain R" for each in objects.values()}
        held = f"a {kinds.pop()} object" if len(objects) == 1 else f"{len(objects)} objects"
        raise ReportError(
            f"{file} holds {held}, and no fit of brms, rstanarm or RStan."
            " Save its draws as a table."
        )
    if file == path and len(fits) == 1:
        return next(iter(fits.items()))
    if file != path and path.name in fits:
        return path.name, fits[path.name]
    if "" in fits:
        raise ReportError(f"{file} holds one fit, with no name. Give the file itself.")
    start = f"{file} holds {len(fits)} fits" if file == path else f"{file} has no fit {path.name}"
    raise ReportError(f"{start}. Choose from {', '.join(fits)}, as in {file / next(iter(fits))}.")


def read_fit(path: Path) -> FitInR:
    """`path` is the file, or goes on to name one of its objects as if the file were a folder."""
    member, stored = _chosen(path)
    kind = _kind(stored) or ""
    try:
        fit = _READERS[kind](stored, str(path))
    except MALFORMED:
        raise ReportError(
            f"{path} is not laid out as a {kind} is. Was it changed after fitting?"
        ) from None
    return FitInR(**vars(fit), stored=stored, path=container(path), member=member)
