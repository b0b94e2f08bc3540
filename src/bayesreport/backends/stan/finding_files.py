"""Find the program and the data that go with Stan's draws."""

from pathlib import Path
from typing import Any

from bayesreport.backends.stan.binding import BoundProgram, bind
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit
from bayesreport.language.parser import read_program
from bayesreport.project.data import load_data
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import DataTable
from bayesreport.reasons import Reason


def bind_program(path: Path, data: Any, options: DataTable, outcomes: bool = True) -> BoundProgram:
    """A program with its data. With none given, the one JSON file beside it that fits is taken."""
    bare = StanModel(*read_program(path), {})
    if data is not None:
        name = str(data) if isinstance(data, str | Path) else "The data"
        return bind(bare, load_data(data, options), options, name, outcomes)
    return data_beside(bare, path.parent, options, outcomes)


def data_beside(
    bare: StanModel, folder: Path, options: DataTable, outcomes: bool = True
) -> BoundProgram:
    """With no such file, or more than one, the program stays without data."""
    found = []
    for candidate in sorted(folder.glob("*.json"))[:20] if bare.flow.data else ():
        try:
            found.append(bind(bare, load_data(candidate), options, str(candidate), outcomes))
        except ReportError:
            continue
    if len(found) != 1 and bare.flow.data and set(bare.flow.data) <= set(options.constants):
        return bind(bare, {}, options, "[data.constants]", outcomes)
    return found[0] if len(found) == 1 else BoundProgram(bare)


def program_beside(inputs: Inputs, fit: Fit) -> tuple[Path | None, Reason | None]:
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
            parameters = StanModel(*read_program(path), {}).flow.parameters
        except ReportError:
            reason = Reason("program_unparsed", path.name)
            continue
        if parameters and all(name in fit.posterior.variables for name in parameters):
            fitting.append(path)
        else:
            reason = Reason("program_other_parameters", path.name)
    if len(fitting) > 1:
        reason = Reason("two_programs", fitting[0].name, fitting[1].name)
    return (fitting[0], None) if len(fitting) == 1 else (None, reason)
