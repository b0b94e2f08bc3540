"""From a source to a report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayesreport.api.paper import Paper
from bayesreport.api.report import Report
from bayesreport.api.sources import Several, resolve_all
from bayesreport.errors import ReportError
from bayesreport.evidence import verification
from bayesreport.evidence.record import Evidence
from bayesreport.evidence.verification import Verification
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.cache import FOLDER
from bayesreport.jobs.execution import Runner
from bayesreport.pipeline import completed, examine, examine_all
from bayesreport.progress import Progress
from bayesreport.project.inputs import Inputs


def runner_for(
    inputs: Inputs,
    cache: str | os.PathLike[str] | None,
    scheduler: Any,
    progress: Progress | None,
    cores: int | None = None,
) -> Runner:
    """A project keeps its fits beside it. Without one, they go to the user's cache folder."""
    from platformdirs import user_cache_path

    beside = inputs.folder if inputs.trusted else None
    default = beside / FOLDER if beside else user_cache_path("bayesreport") / "fits"
    return Runner(Path(cache) if cache else default, scheduler, progress or Progress(), cores)


def collect(
    fit: Any = None,
    *,
    model: Any = None,
    data: Any = None,
    project: str | os.PathLike[str] | None = None,
    refit: bool = False,
    title: str | None = None,
    focal: str | Sequence[str] | None = None,
    point: str | None = None,
    interval: str | None = None,
    mass: float | None = None,
    settings: Mapping[str, Any] | None = None,
    cache: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
    cores: int | None = None,
) -> Report | Paper:
    """Read a fit, make any extra runs that are asked for, and check them.

    Args:
        fit: A project, files of draws, a folder of them, or a live fit. None samples `model`.
            A dictionary of those, by name, gives a `Paper`, as does a project with `[models]`.
        model: The path of a Stan program, or the live PyMC or Bambi model of the fit. For
            several fits, a dictionary by the same names.
        data: The path of a file of data, a dictionary, or a pandas frame.
        project: A project whose labels, hypotheses and plan go with `fit`.
        refit: Make the longer run, the prior predictions and the prior variants.
        title: The study's title.
        focal: The quantities or variables to report.
        point: `median` or `mean`.
        interval: `eti` (equal-tailed) or `hdi` (highest-density).
        mass: The mass of each interval.
        settings: Any tables of the project file, as dictionaries, laid over its own.
        cache: The folder that keeps sampled fits.
        scheduler: The address of a Dask scheduler, or a `concurrent.futures.Executor`.
        progress: Told of each stage of the work.
        cores: The most processors to sample on. By default, all.

    Raises:
        ReportError: The input is unusable. The message names the cause.
    """
    options = dict(settings or {})
    given = {"focal": focal, "point": point, "interval": interval, "mass": mass}
    options["estimates"] = {
        **options.get("estimates", {}),
        **{k: v for k, v in given.items() if v is not None},
    }
    options["title"] = title or options.get("title")
    found = resolve_all(fit, model, data, refit, options, project)

    def report(inputs: Inputs, evidence: Evidence, *notes: str | None) -> Report:
        def read_again() -> tuple[Fit, Draws]:
            with runner_for(inputs, cache, scheduler, None, cores) as runner:
                return completed(inputs, runner)

        return Report(evidence, read_again, filter(None, notes))

    with runner_for(_first(found), cache, scheduler, progress, cores) as runner:
        if isinstance(found, Inputs):
            return report(found, examine(found, runner), runner.cache.trouble)
        paper = examine_all(found.project, found.each, runner)
    each = {k: report(found.each[k], own, runner.cache.trouble) for k, own in paper.models.items()}
    return Paper(paper, each)


def _first(found: Inputs | Several) -> Inputs:
    return found if isinstance(found, Inputs) else next(iter(found.each.values()))


def recompute(
    published: dict[str, Any],
    sources: Any,
    model: Any,
    data: Any,
    refit: bool,
    cache: Path | None,
    scheduler: Any,
    progress: Progress,
    cores: int | None = None,
) -> Verification:
    """Compare a published record with these inputs, trusting nothing that was stored with them."""
    own, several = resolve_all(sources, model, data, refit, {}), published.get("models")
    names = list(own.each) if isinstance(own, Several) else []
    if absent := set(several or ()) - set(names):
        raise ReportError(
            f"The published record has a model {min(absent)}, whose fit is not given."
        )
    if isinstance(own, Inputs):
        options = verification.settings_of(published, own.project)
    elif several:
        tables = {k: verification.settings_of(v, own.each[k].project) for k, v in several.items()}
        options = {"models": tables}
    else:
        raise ReportError("The published record is of one model, so give one fit.")
    found = resolve_all(sources, model, data, refit, options)

    def distrusted(inputs: Inputs) -> Inputs:
        return replace(inputs, trusted=False, use_r=refit)

    with runner_for(distrusted(_first(found)), cache, scheduler, progress, cores) as runner:
        if isinstance(found, Inputs):
            return verification.verify_one(published, examine(distrusted(found), runner))
        each = {name: distrusted(inputs) for name, inputs in found.each.items()}
        return verification.verify_paper(published, examine_all(found.project, each, runner))
