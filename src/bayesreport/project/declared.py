"""Settings and priors that the author declares, because the fit's file does not record them."""

from collections.abc import Iterable
from dataclasses import replace

from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit, Software
from bayesreport.model.description import Model, Prior
from bayesreport.names import suggestion, variable_of
from bayesreport.project.distributions import parse_prior
from bayesreport.project.schema import EVERY_OTHER, Project

_KNOWN_ALGORITHMS = ("nuts", "hmc", "metropolis", "mcmc")
_APPROXIMATIONS = ("meanfield", "fullrank", "pathfinder", "laplace")


def with_declared(fit: Fit, project: Project) -> Fit:
    """A declaration fills a gap. It never overrules what was recorded."""
    return _priors(_settings(fit, project), project)


def _settings(fit: Fit, project: Project) -> Fit:
    settings, stated = fit.settings, project.declared.model_dump(exclude_none=True)
    if (chains := stated.pop("chains", None)) not in (None, fit.posterior.chains):
        raise ReportError(f"[declared] chains is {chains}, but the fit has {fit.posterior.chains}.")
    if stated.get("seed") == "none":
        del stated["seed"]
    name, version = stated.pop("software", None), stated.pop("version", None)
    if (algorithm := stated.get("algorithm", "").lower()) in (*_KNOWN_ALGORITHMS, *_APPROXIMATIONS):
        stated["algorithm"] = algorithm
        settings = (
            replace(settings, algorithm=None)
            if settings.algorithm in ("hamiltonian", "mcmc", "variational")
            else settings
        )
    yielding = [key for key in settings.inferred if key in stated]
    still = tuple(key for key in settings.inferred if key not in yielding)
    settings = replace(settings, **dict.fromkeys(yielding), inferred=still)  # type: ignore[arg-type]
    for key, value in stated.items():
        if (recorded := getattr(settings, key)) not in (None, value):
            raise ReportError(f"[declared] {key} is {value}, but the fit records {recorded}.")
    new = {key: value for key, value in stated.items() if getattr(settings, key) is None}
    first = settings.software[0] if settings.software else None
    if first and (
        (version and first.version not in (None, version))
        or (name and name.lower() != first.name.lower())
    ):
        raise ReportError(
            "[declared] contradicts the fit, which records "
            + f"{first.name} {first.version or ''}".strip()
            + "."
        )
    if version and not (first or name):
        raise ReportError("[declared] gives a version, so it needs software too.")
    if (name and not first) or (version and first and not first.version):
        new["software"] = (Software(first.name if first else name, version), *settings.software[1:])
    kind = "approximation" if algorithm in _APPROXIMATIONS else settings.kind
    return replace(fit, settings=replace(settings, **new, kind=kind, declared=tuple(new)))


def _priors(fit: Fit, project: Project) -> Fit:
    model, declared = fit.model or Model(), []
    for name, note in project.priors.items():
        if note.distribution is None:
            continue
        if name == EVERY_OTHER:
            raise ReportError(
                '[priors."*"] gives a reason for the other priors, and no distribution.'
            )
        if model.priors:
            raise ReportError(
                f"[priors.{name}] declares a distribution, but the model states its own priors."
            )
        like = Prior(
            parameter=name,
            family="flat",
            lower=note.lower,
            upper=note.upper,
            origin="declared",
            exact=True,
        )
        declared.append(parse_prior(note.distribution, like, f"[priors.{name}] distribution"))
    return replace(fit, model=replace(model, priors=tuple(declared))) if declared else fit


def require_known_priors(project: Project, model: Model | None, quantities: Iterable[str]) -> None:
    """A reason under a mistyped name would be lost without a word."""
    priors = model.priors if model else ()
    known = {EVERY_OTHER, *(name for prior in priors for name in prior.names)}
    for name in (name for name in project.priors if priors and name not in known):
        if priors[0].origin != "declared" or name not in {variable_of(q) for q in quantities}:
            hint = suggestion(name, known, f"They are {', '.join(sorted(known)[:20])}.")
            raise ReportError(f"[priors.{name}] names none of the model's priors.{hint}")
