"""Point 10: does the report hold what a reader needs?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bayesreport.checks.finding import Finding, Status
from bayesreport.checks.priors import Priors
from bayesreport.fits.fit import Settings
from bayesreport.model.description import Model
from bayesreport.project.schema import Project
from bayesreport.results.estimates import Results
from bayesreport.results.hypotheses import Tested

_SENSITIVITY = ("variance_priors", "effect_priors")


@dataclass(frozen=True, kw_only=True)
class Reporting(Finding):
    """The lecture's aspects that are missing, and the facts that guidelines' items rest on."""

    missing: tuple[str, ...]
    facts: dict[str, bool | None]
    """None for a fact that does not apply to this analysis."""


def check(
    project: Project,
    settings: Settings,
    model: Model | None,
    findings: Mapping[str, Finding],
    results: Results,
    tested: Sequence[Tested],
    loo: bool,
) -> Reporting:
    """The sixth aspect, model comparison, is optional and so is never missing."""
    chains, priors = settings.kind == "mcmc", model.priors if model else ()
    stated = findings["priors"]
    aspects = {
        "estimates": True,
        "software": bool(settings.software and settings.software[0].version),
        "algorithm": settings.algorithm is not None,
        "warmup": (settings.warmup is not None and "warmup" not in settings.inferred) or not chains,
        "seed": settings.seed is not None or project.declared.seed == "none",
        "diagnostics": findings["convergence"].why not in ("too_few_draws", "walkers"),
        "priors_stated": isinstance(stated, Priors) and not stated.undeclared,
        "priors_justified": findings["priors"].status == Status.PASS,
        "sensitivity": any(
            (coverage := findings[name].coverage) and coverage.covered for name in _SENSITIVITY
        ),
    }
    missing = tuple(name for name, present in aspects.items() if not present)
    pairs = list(zip(project.hypotheses, tested, strict=True))
    factors = [(h, t) for h, t in pairs if not (h.inequality or h.equivalence)]
    decided, regions = (
        [(h, t) for h, t in pairs if h.threshold],
        [h for h, _ in pairs if h.equivalence],
    )
    top = [prior for prior in priors if prior.level == "top"]
    kinds = {project.note(prior).kind for prior in top} or {None}

    unknown = not top or any(p.origin == "declared" or p.family == "unrecognised" for p in priors)

    def every(cases: Sequence[object], holds: bool) -> bool | None:
        return holds if cases else None

    facts: dict[str, bool | None] = {
        **aspects,
        "likelihood": bool(model and (model.code or model.likelihoods or model.formulas)),
        "model_fit": loo,
        "overlay": any(density.prior for density in results.densities),
        "highest_density": project.estimates.interval == "hdi",
        "approximation": True if settings.kind == "approximation" else None,
        "multilevel": True if unknown or any(prior.level != "top" for prior in priors) else None,
        "broad_priors": True if kinds - {"informative"} else None,
        "informative_priors": True if kinds & {"informative", None} else None,
        "default_priors": True
        if unknown or any(p.origin in ("default", "flat") or p.family == "flat" for p in top)
        else None,
        "bayes_factors": every(factors, not any(t.main.refused for _, t in factors)),
        "bayes_factor_thresholds": every(
            factors, all(t.main.least_prior is not None for _, t in factors)
        ),
        "bayes_factor_sensitivity": every(factors, all(t.variants for _, t in factors)),
        "decisions": every(decided, all(t.main.decision for _, t in decided)),
        "decision_sensitivity": every(decided, all(t.variants for _, t in decided)),
        "equivalence": every(regions, all(h.why and h.threshold for h in regions)),
    }
    return Reporting(
        status=Status.NEEDS_AUTHOR if missing else Status.PASS, missing=missing, facts=facts
    )
