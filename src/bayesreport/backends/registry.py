"""The backends, and the choice among them. A new one is registered here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayesreport.backends.arviz.backend import Arviz
from bayesreport.backends.brms.backend import Brms
from bayesreport.backends.coda.backend import Coda
from bayesreport.backends.numpyro.backend import Numpyro
from bayesreport.backends.observations import outcomes_in, with_observations
from bayesreport.backends.protocol import Backend, Design, Format, LoadedFit, ModelFile
from bayesreport.backends.pymc.backend import Pymc
from bayesreport.backends.r.backend import RFiles
from bayesreport.backends.rstanarm.backend import Rstanarm
from bayesreport.backends.stan.backend import Stan
from bayesreport.backends.table.backend import DrawsTable
from bayesreport.backends.table.reader import read_draws_table
from bayesreport.errors import ReportError
from bayesreport.files import container
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.project.inputs import Inputs

BACKENDS: list[Backend] = [
    Arviz(),
    RFiles(),
    Brms(),
    Rstanarm(),
    Coda(),
    Numpyro(),
    Pymc(),
    Stan(),
    DrawsTable(),
]
"""The first that answers is taken."""


def _formats() -> list[Format]:
    return [format for backend in BACKENDS for format in backend.formats]


def _format(path: Path) -> Format | None:
    try:
        return next((format for format in _formats() if format.recognises(path)), None)
    except OSError as error:
        raise ReportError(f"Cannot read {path}: {error.strerror}.") from None


def fit_files(source: Path) -> list[Path]:
    """The file itself, or the files of draws directly inside a folder."""
    if not container(source).exists():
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
    return [p for p, format in found.items() if not format.last_resort] or list(found)


def is_whole_fit(source: Path) -> bool:
    """Whether a file, or the one in a folder, could not be a chain of a larger fit."""
    found = [_format(each) for each in fit_files(source)]
    return len(found) == 1 and bool(found[0] and found[0].whole)


def companions(path: Path) -> list[Path]:
    """Every file whose content can bear on the fit that is read from a file or a folder."""
    files = fit_files(path)
    beside = (each for file in files if (own := _format(file)) for each in own.siblings(file))
    return list(dict.fromkeys((*map(container, files), *beside)))


def read_files(sources: Sequence[Path], chains: int | None = None) -> Fit:
    """Read one fit from files, or from folders of them. The author may say how many `chains`."""
    paths = [path for source in sources for path in fit_files(source)]
    known = ", ".join(format.name for format in _formats())
    if not paths:
        raise ReportError(f"{sources[0]} holds no file of draws ({known}).")
    formats = [_format(path) for path in paths]
    if chains and all(format is None or format.last_resort for format in formats):
        return read_draws_table(paths, chains)
    for path, format in zip(paths, formats, strict=True):
        if format is None:
            cause = (
                "is in none of the formats"
                if container(path).stat().st_size
                else "is empty. The formats"
            )
            raise ReportError(f"{path} {cause} that can be read: {known}.")
        if format != formats[0]:
            raise ReportError(f"{paths[0]} and {path} are in different formats. Give one fit.")
    assert formats[0] is not None
    return formats[0].read(paths)


def read_object(source: Any) -> Fit:
    """Read a fit that lives in this Python process."""
    if isinstance(source, Fit):
        return source
    if fit := next(filter(None, (backend.read_object(source) for backend in BACKENDS)), None):
        return fit
    raise ReportError(
        f"Cannot read a fit from a {type(source).__name__}. Give a path, a CmdStanPy or NumPyro"
        " fit, or an ArviZ DataTree or InferenceData."
    )


def open_model(path: Path) -> ModelFile:
    """The model in a file."""
    if model := next(filter(None, (backend.open_model(path) for backend in BACKENDS)), None):
        return model
    raise ReportError(f"{path} holds no model that can be read.")


def design_of(inputs: Inputs, runner: Runner) -> Design:
    """From a program, a live model, or a fit that was made with the likelihood switched off."""
    if isinstance(inputs.model, Path):
        return open_model(inputs.model).design(inputs)
    from bayesreport.backends.loaded_design import LoadedDesign

    if inputs.model is not None:
        found = (each.before_the_data(inputs.model) for each in BACKENDS)
        inputs = replace(inputs, fit=next((each for each in found if each is not None), None))
    loaded = load(inputs, runner)
    if inputs.model is None and not loaded.fit.prior_only:
        raise ReportError(
            "This fit holds a posterior, and a plan is made before the outcomes are used. Give a"
            ' brms fit with sample_prior = "only", a Stan program, or a live PyMC or Bambi model.'
        )
    if loaded.fit.model is None:
        raise ReportError("The model could not be read, so there is nothing to preregister.")
    return LoadedDesign(loaded, loaded.fit.model)


def advice_for(software: Sequence[str]) -> str:
    """The name of the template that advises the users of the software that made a fit."""
    return next((each for each in BACKENDS if each.made(software)), Backend()).advice


def load(inputs: Inputs, runner: Runner) -> LoadedFit:
    """A fit with its model. Nothing is sampled unless there is no fit to read."""
    runner.progress.stage("Reading the fit")
    given = inputs.fit
    fit = (
        None
        if given is None
        else read_files(given, inputs.project.declared.chains)
        if isinstance(given, list)
        else read_object(given)
    )
    loaded = next(filter(None, (each.load(inputs, fit, runner) for each in BACKENDS)), None)
    if loaded is None:
        if fit is None or inputs.model is not None:
            raise ReportError(
                f"Cannot read a model from a {type(inputs.model).__name__}. Give a Stan program's"
                " path, or a PyMC or Bambi model with its fit."
            )
        loaded = LoadedFit(fit)
    if inputs.data is not None and not (loaded.fit.model or loaded.provenance):
        outcomes = outcomes_in(inputs.data, loaded.fit, inputs.project.data)
        loaded = replace(loaded, fit=with_observations(loaded.fit, outcomes))
    return replace(loaded, source=fit.posterior) if fit else loaded
