"""Which quantities the documents are about, and which vary by group."""

import re

from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit
from bayesreport.model.description import GroupEffect
from bayesreport.names import suggestion
from bayesreport.project.schema import Project
from bayesreport.results.quantities import Quantities

MOST_BY_DEFAULT = 24
MOST = 60

BOOKKEEPING = re.compile(r"lprior|deviance|prior_.*|log_?lik.*|log_?prior.*")
_COEFFICIENTS = re.compile(r"(b|beta|betas|coef|coefs|slopes?)(_.*|\d*)|.*Intercept|cut.*")
_STANDARDISED = re.compile(r"(z|eta|L|chol)(_.*|\d*)|.*_(raw|std|tilde|offset|z)")


def require_known(fit: Fit, name: str, where: str) -> list[str]:
    """The quantities that a name stands for, or an error that suggests the nearest name."""
    if found := fit.posterior.expand(name):
        return found
    known = [*fit.posterior.variables, *fit.posterior.names[:2000]]
    hint = suggestion(name, known, f"It has {', '.join(known[:8])}.")
    raise ReportError(f"{where} names {name}, which is not a quantity of this fit.{hint}")


def group_effects(fit: Fit, project: Project) -> tuple[GroupEffect, ...]:
    """The author's, then the model's. With no model, long vectors that are not coefficients."""
    draws = fit.posterior
    stated = [
        GroupEffect(name, about.overall)
        for name, about in project.quantities.items()
        if name not in draws and name in draws.variables and about.overall
    ]
    if fit.model and fit.model.sampled is not None:
        found = [group for group in fit.model.groups if group.variable in draws.variables]
    else:
        sizes = {len(o.observed) for o in fit.outcomes if o.observed is not None}
        vectors = [
            name
            for name, positions in draws.variables.items()
            if len(positions) >= 5
            and len(draws.keys[positions[0]].place) == 1
            and not (len(positions) > 30 and len(positions) in sizes)
            and not _COEFFICIENTS.fullmatch(name)
            and not _STANDARDISED.fullmatch(name)
        ]
        found = [GroupEffect(name) for name in vectors[:2]]
    taken = {group.variable for group in stated}
    return (*stated, *(group for group in found if group.variable not in taken))


def choose_focal(fit: Fit, project: Project, table: Quantities) -> tuple[str, ...]:
    """With the effects that the prose reports, which a list of the author's own replaces."""
    own = _parameters(fit, project, table)
    listed = project.estimates.focal and project.effects.predictors is None
    effects = () if listed else fit.effects.reported
    return tuple(dict.fromkeys((*own, *(name for name in effects if project.about(name).focal))))


def _parameters(fit: Fit, project: Project, table: Quantities) -> tuple[str, ...]:
    """The author's choice. Failing that, the described quantities and the top-level parameters."""
    draws = fit.posterior
    described = {name: require_known(fit, name, "[quantities]") for name in project.quantities}
    if project.estimates.focal:
        lists = (require_known(fit, name, "The focal list") for name in project.estimates.focal)
        chosen = tuple(dict.fromkeys(name for names in lists for name in names))
        if len(chosen) > MOST:
            raise ReportError(
                f"The focal list comes to {len(chosen):,} quantities, and the limit is {MOST}. "
                "Every quantity is checked, and listed in quantities.csv, whether focal or not."
            )
        return chosen

    grouped = {group.variable for group in group_effects(fit, project)}
    focal = [
        name
        for key, names in described.items()
        if key not in grouped and len(names) <= MOST_BY_DEFAULT
        for name in names
        if project.about(name).focal
    ]
    known = bool(fit.model and fit.model.main)
    for variable in fit.model.main if fit.model and known else draws.variables:
        names = [name for name in draws.expand(variable) if table.varies(name)]
        if variable in grouped or BOOKKEEPING.fullmatch(variable):
            continue
        if not known and len(names) > 1 and _STANDARDISED.fullmatch(variable):
            continue
        if len(names) <= (MOST_BY_DEFAULT if known or _COEFFICIENTS.fullmatch(variable) else 4):
            new = [name for name in names if name not in focal and project.about(name).focal]
            focal += new if len(focal) + len(new) <= MOST_BY_DEFAULT else []
    first = [draws.names[i] for i in table.ranked(table.varying)[:6]]
    return tuple(dict.fromkeys(focal or first or draws.names[:6]))[:MOST]
