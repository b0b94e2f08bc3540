"""Find mistyped names in a project before its program is sampled."""

from bayesreport.backends.registry import open_model
from bayesreport.errors import ReportError
from bayesreport.evidence.record import require_known_names
from bayesreport.fits.effects import EFFECT_NAME
from bayesreport.jobs.execution import Runner
from bayesreport.names import suggestion, variable_of
from bayesreport.project.inequalities import names_in, subjects
from bayesreport.project.inputs import Inputs
from bayesreport.runs import requests


def require_declared(inputs: Inputs, runner: Runner) -> None:
    """Only the variables can be checked, since elements and effects come with the draws."""
    project, file = inputs.project, open_model(inputs.model)
    model = file.refitter(inputs, runner).model
    require_known_names(inputs, {}, model, ())
    requests.listed(project, model)
    known = {*file.variables, *(name for name, each in project.quantities.items() if each.formula)}
    named = [("[quantities]", name) for name in project.quantities]
    named += [("The focal list", name) for name in project.estimates.focal]
    for name, each in project.quantities.items():
        named += [(f"The formula of {name}", used) for used in names_in(each.formula or "0")]
    named += [(f"The hypothesis “{h.label}”", n) for h in project.hypotheses for n in subjects(h)]
    for where, name in named:
        if (variable := variable_of(name)) not in known and not EFFECT_NAME.fullmatch(variable):
            hint = suggestion(variable, known, f"It has {', '.join(sorted(known)[:8])}.")
            raise ReportError(f"{where} names {name}, which is not a quantity of this fit.{hint}")
