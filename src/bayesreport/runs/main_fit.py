"""Read or make a fit, and complete it from its model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.sources import fit_files, read_files, read_object
from bayesreport.project.binding import Bound, bind, load_data
from bayesreport.project.loading import Inputs
from bayesreport.project.schema import DataTable
from bayesreport.runs.execution import Runner
from bayesreport.runs.refitting import Refitter, main_sampling
from bayesreport.runs.stan_fits import Completed, complete, with_observations
from bayesreport.runs.stan_refitter import StanRefitter
from bayesreport.stan.parser import read_program
from bayesreport.stan.reading import Reading
from bayesreport.tables import Table


@dataclass(frozen=True)
class Main:
    """A completed fit, and the means to make more like it."""

    completed: Completed
    refitter: Refitter | None = None
    source: Draws | None = None
    """The draws as they were read or sampled."""


def read_fit(source: Any) -> Fit:
    """From paths or a live object."""
    return read_files(source) if isinstance(source, list) else read_object(source)


def bind_program(path: Path, data: Any, options: DataTable, outcomes: bool = True) -> Bound:
    """A program with its data. With none given, the one JSON file beside it that fits is taken."""
    bare = Reading(*read_program(path), {})
    if data is not None:
        name = str(data) if isinstance(data, str | Path) else "The data"
        return bind(bare, load_data(data, options.decimal), options, name, outcomes)
    return data_beside(bare, path.parent, options, outcomes)


def data_beside(bare: Reading, folder: Path, options: DataTable, outcomes: bool = True) -> Bound:
    """With no such file, or more than one, the program stays without data."""
    found = []
    for candidate in sorted(folder.glob("*.json"))[:20] if bare.flow.data else ():
        try:
            found.append(bind(bare, load_data(candidate), options, str(candidate), outcomes))
        except ReportError:
            continue
    if len(found) != 1 and bare.flow.data and set(bare.flow.data) <= set(options.constants):
        return bind(bare, {}, options, "[data.constants]", outcomes)
    return found[0] if len(found) == 1 else Bound(bare)


def program_beside(inputs: Inputs, fit: Fit) -> tuple[Path | None, str | None]:
    """The one program in the chains' folder whose parameters the fit has, or why there is none."""
    if not isinstance(inputs.fit, list) or fit.transitions.log_density is None:
        return None, None
    names = [each.name.lower() for each in fit.settings.software]
    if "brms" in names or (names and "stan" not in names[0]):
        return None, None
    source = inputs.fit[0]
    fitting, reason = [], None
    for path in sorted((source if source.is_dir() else source.parent).glob("*.stan"))[:50]:
        try:
            parameters = Reading(*read_program(path), {}).flow.parameters
        except ReportError:
            reason = f"{path.name}, beside the draws, could not be parsed"
            continue
        if parameters and all(name in fit.posterior.variables for name in parameters):
            fitting.append(path)
        else:
            reason = f"{path.name}, beside the draws, has other parameters"
    if len(fitting) > 1:
        reason = f"both {fitting[0].name} and {fitting[1].name} lie beside the draws"
    return (fitting[0], None) if len(fitting) == 1 else (None, reason)


def stan_refitter(inputs: Inputs, path: Path, runner: Runner) -> StanRefitter:
    """The program with its data."""
    options = inputs.project.data
    bound = bind_program(path, inputs.data, options)
    if bound.reading.missing and isinstance(inputs.fit, list):
        source = inputs.fit[0]
        bound = data_beside(bound.reading, source if source.is_dir() else source.parent, options)
    if inputs.fit is None and bound.reading.missing:
        raise ReportError(
            f"{path} needs data ({', '.join(bound.reading.missing)}). Give them with --data."
        )
    return StanRefitter(bound, runner, inputs.project.sampling.sampler)


def _brms(inputs: Inputs, fit: Fit, runner: Runner) -> Main:
    if inputs.model:
        raise ReportError("A brms fit holds its own program and data, so give no model with it.")
    if not inputs.use_r:
        return Main(Completed(fit))
    from bayesreport.runs.brms_r import complete_in_r

    gaps: dict[str, str] = {}
    try:
        fit, refitter = complete_in_r(
            fit, fit_files(inputs.fit[0])[0], runner, inputs.project.sampling.sampler, gaps
        )
    except NotDerivable as reason:
        return Main(
            Completed(fit, gaps=dict.fromkeys(("r", "log_lik", "replicates", "runs"), str(reason)))
        )
    if isinstance(refitter, str):
        return Main(Completed(fit, gaps=gaps | {"runs": refitter}))
    return Main(Completed(fit, gaps=gaps), refitter)


def load_main(inputs: Inputs, runner: Runner) -> Main:
    """Nothing is sampled here unless there is no fit to read."""
    runner.progress.stage("Reading the fit")
    fit = None if inputs.fit is None else read_fit(inputs.fit)
    main = _with_model(inputs, fit, runner)
    return replace(main, source=fit.posterior) if fit else main


def _with_model(inputs: Inputs, fit: Fit | None, runner: Runner) -> Main:
    path, reason = (
        (inputs.model, None) if inputs.model or fit is None else program_beside(inputs, fit)
    )
    if fit is not None and "brms" in (each.name for each in fit.settings.software) and fit.model:
        return _brms(inputs, fit, runner)
    if fit is not None and type(path).__module__.partition(".")[0] in ("pymc", "bambi"):
        from bayesreport.fits.arviz import open_tree
        from bayesreport.runs.pymc_refitter import complete_from_pymc

        tree = open_tree(inputs.fit[0]) if isinstance(inputs.fit, list) else inputs.fit
        return Main(*complete_from_pymc(tree, fit, path))
    if fit is not None and path is None:
        if inputs.data is not None:
            fit = with_observations(fit, _outcomes_in(inputs.data, fit, inputs.project.data))
        return Main(Completed(fit, gaps={"program": reason} if reason else {}))
    if not isinstance(path, Path):
        raise ReportError(
            f"Cannot read a model from a {type(path).__name__}. Give a Stan program's path, or a"
            " PyMC or Bambi model with its fit."
        )
    refitter = stan_refitter(inputs, path, runner)
    sampling = main_sampling(inputs.project, fit)
    if fit is None:
        (result,) = runner.run([refitter.job((), sampling)], "Sampling")
        if isinstance(result, str):
            raise ReportError(f"{path} could not be sampled: {result}.")
        fit = fit_from_columns(Draws.from_arrays(result.arrays), result.settings, str(path))
    runner.progress.stage("Evaluating the program")
    completed = complete(fit, refitter.bound, runner.workers, 1, trusted=inputs.fit is None)
    if completed.fit.model is None:
        completed = replace(completed, gaps={"runs": "the program does not match the fit"})
    return Main(completed, None if "runs" in completed.gaps else refitter, fit.posterior)


def _outcomes_in(data: Any, fit: Fit, options: DataTable) -> dict[str, Any]:
    source = load_data(data, options.decimal)
    if not isinstance(source, Table):
        return dict(source)
    columns = {o.name: source.find(options.columns.get(o.name, (o.name,))[0]) for o in fit.outcomes}
    return {name: source.numbers(column) for name, column in columns.items() if column}
