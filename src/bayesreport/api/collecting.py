"""From a source to a report."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayesreport.api.report import Report
from bayesreport.api.sources import resolve
from bayesreport.evidence import publishing, verification
from bayesreport.evidence.verification import Verification
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.jobs.cache import FOLDER
from bayesreport.jobs.execution import Runner
from bayesreport.pipeline import completed, examine
from bayesreport.progress import Progress
from bayesreport.project.inputs import Inputs


def runner_for(
    inputs: Inputs, cache: str | os.PathLike[str] | None, scheduler: Any, progress: Progress | None
) -> Runner:
    """A project keeps its fits beside it. Without one, they go to the user's cache folder."""
    from platformdirs import user_cache_path

    beside = inputs.folder if inputs.trusted else None
    default = beside / FOLDER if beside else user_cache_path("bayesreport") / "fits"
    return Runner(Path(cache) if cache else default, scheduler, progress or Progress())


def collect(
    fit: Any = None,
    *,
    model: Any = None,
    data: Any = None,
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
) -> Report:
    """Read a fit, make any extra runs that are asked for, and check them.

    Args:
        fit: A project, files of draws, a folder of them, or a live fit. None samples `model`.
        model: The path of a Stan program, or the live PyMC or Bambi model of the fit.
        data: Stan JSON or a table as a path, a dictionary, or a pandas frame.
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
    inputs = resolve(fit, model, data, refit, options)
    with runner_for(inputs, cache, scheduler, progress) as runner:
        evidence = examine(inputs, runner)

    def read_again() -> tuple[Fit, Draws]:
        with runner_for(inputs, cache, scheduler, None) as runner:
            return completed(inputs, runner)

    return Report(evidence, read_again, filter(None, [runner.cache.trouble]))


def recompute(
    published: dict[str, Any],
    sources: Any,
    model: Any,
    data: Any,
    refit: bool,
    cache: Path | None,
    scheduler: Any,
    progress: Progress,
) -> Verification:
    """Compare a published record with these inputs, trusting nothing that was stored with them."""
    own = resolve(sources, model, data, refit, {})
    options = verification.settings_of(published, own.project)
    inputs = replace(resolve(sources, model, data, refit, options), trusted=False, use_r=refit)
    with runner_for(inputs, cache, scheduler, progress) as runner:
        evidence = examine(inputs, runner)
    recomputed = publishing.published(evidence)
    return verification.verify(published, recomputed, evidence.measured.table.names)
