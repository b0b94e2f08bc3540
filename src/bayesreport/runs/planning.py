"""An analysis in the canonical words of a plan, so that two analyses can be compared."""

import re
from collections.abc import Iterable
from dataclasses import replace

from bayesreport.backends.registry import open_model
from bayesreport.errors import ReportError
from bayesreport.jobs.request import (
    REGISTERED,
    CandidatePriors,
    LongerRun,
    Request,
    StandardPriors,
    rival,
)
from bayesreport.jobs.sampling import Sampling
from bayesreport.language.parser import parse_expression
from bayesreport.language.printer import show
from bayesreport.model.description import Model, Prior
from bayesreport.project import inequalities
from bayesreport.project.distributions import Changes, parse_changes
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import Content, Plan, canonical, read_plan
from bayesreport.project.schema import Hypothesis, ModelVariant, Project

_STATEMENTS = {"stopping_rule", "data_seen", "on_failure", "estimand", "exclusions"}
_STATEMENTS |= {"missing_data", "interim_looks"}


def prior_text(prior: Prior) -> str:
    """`normal(0, 1)`, with any bounds and constraint."""
    arguments = {"mean": 0.0, "sd": 1.0} if prior.family == "std_normal" else prior.arguments
    text = f"{prior.family.removeprefix('std_')}({', '.join(map(canonical, arguments.values()))})"
    if prior.origin == "default" and (prior.from_outcome or prior.autoscaled):
        text = f"{prior.family}, as the software scales it"
    parts = [prior.statement or (text if prior.family != "flat" else "flat")]
    parts += [
        f"{side} {canonical(bound)}"
        for side, bound in (("above", prior.lower), ("below", prior.upper))
        if bound is not None
    ]
    return ", ".join(parts + [prior.constraint] * bool(prior.constraint))  # type: ignore[list-item]


def _formula(text: str) -> str:
    return show(parse_expression(text, "A formula"))


def hypothesis_text(hypothesis: Hypothesis) -> str:
    """What a hypothesis claims, without its label or its threshold."""
    if hypothesis.inequality:
        return _formula(hypothesis.inequality)
    if hypothesis.equivalence:
        return f"{hypothesis.quantity} within {canonical(hypothesis.equivalence)}"
    if hypothesis.against:
        return f"the main model against {hypothesis.against}"
    verb = "is" if hypothesis.claim == "null" else "is not"
    return f"{hypothesis.quantity} {verb} {canonical(hypothesis.null)}"


def hypothesis_keys(project: Project) -> list[str]:
    """Each one's text. Where several claim the same, all but the last are told apart by a count."""
    texts = [hypothesis_text(each) for each in project.hypotheses]
    return [
        f"{text} ({texts[: i + 1].count(text)})" if text in texts[i + 1 :] else text
        for i, text in enumerate(texts)
    ]


def hypothesis_names(project: Project, plan: Plan | None) -> tuple[str, ...]:
    """The author's name for each, or else its number. One that a plan holds keeps its number."""
    keys = hypothesis_keys(project)
    frozen = (key for v in (plan.versions if plan else ()) for key in v.content["hypotheses"])
    order = list(dict.fromkeys([*frozen, *keys]))
    names = [
        each.name or f"H{order.index(key) + 1}"
        for each, key in zip(project.hypotheses, keys, strict=True)
    ]
    if shared := [n for n in names if [each.lower() for each in names].count(n.lower()) > 1]:
        raise ReportError(f"The name {shared[0]} is also the number of another hypothesis.")
    return tuple(names)


def _readings(project: Project) -> dict[str, str]:
    """What gives the numbers in each hypothesis their meaning, where that is not the draws."""
    found = {}
    for key, each in zip(hypothesis_keys(project), project.hypotheses, strict=True):
        if each.inequality:
            printed = inequalities.units(each, project) == "printed"
        else:
            printed = bool(each.equivalence or each.null)
        if printed and (names := inequalities.scaled(each, project)):
            found[key] = f"{', '.join(names)} multiplied by 100"
    return found


def request_text(request: Request, project: Project) -> str:
    """What a run is. The runs that a rule chooses go by the rule, and a label is no part of it."""
    listing = request.listing(project)
    if listing is None:
        widths = isinstance(request, StandardPriors) and request.recipe in ("halved", "doubled")
        standard = "widths halved and doubled" if widths else "the standard prior variants"
        return "a longer run" if isinstance(request, LongerRun) else standard
    if request.changes:
        return "; ".join(
            f"{p.parameter} ~ {prior_text(replace(p, lower=None, upper=None, constraint=None))}"
            for p in request.changes
        )
    if isinstance(listing, ModelVariant) and listing.stan:
        return f"the model with fingerprint {open_model(listing.stan).fingerprint}"
    return f"the supplied fit “{listing.label}”"


def content_of(
    inputs: Inputs,
    model: Model | None,
    own: Content,
    sampling: Sampling | None,
    requests: Iterable[Request],
) -> Content:
    """`own` has the sections on the model and the data. Nothing here depends on an outcome."""
    project = inputs.project
    described = {
        name: about for name, about in project.quantities.items() if about.focal or about.formula
    }
    runs = {
        request_text(r, project): r
        for r in requests
        if not isinstance(r, CandidatePriors) and r.key != REGISTERED
    }
    summary = project.estimates.model_dump(exclude={"focal"})
    return {
        "model": own["model"],
        "priors": {prior.parameter: prior_text(prior) for prior in (model.priors if model else ())},
        "data": (
            own["data"]
            | {
                name: f"column {', '.join(columns)}"
                for name, columns in project.data.columns.items()
            }
        ),
        "settings": {
            key: canonical(value) for key, value in (vars(sampling) if sampling else {}).items()
        },
        "rules": {
            key: canonical(value)
            for key, value in (summary | project.thresholds.model_dump()).items()
        },
        "hypotheses": {
            key: f"threshold {canonical(h.threshold)}" if h.threshold else "no decision rule"
            for key, h in zip(hypothesis_keys(project), project.hypotheses, strict=True)
        },
        "units": _readings(project),
        "coding": {
            **{
                f"cross-validation: {k}": canonical(v)
                for k, v in project.cross_validation.model_dump(exclude_defaults=True).items()
            },
            **{f"levels of {key}": ", ".join(each) for key, each in project.data.levels.items()},
            **{
                f"{variant.label}: {key}": canonical(value)
                for variant in project.sensitivity.models
                if variant.label in {h.against for h in project.hypotheses}
                for key, value in (variant.columns | variant.constants).items()
            },
            **{
                f"effects: {key} for {name}": canonical(value)
                for key in ("step", "values", "at")
                for name, value in getattr(project.effects, key).items()
            },
            **{key: str(v) for key, v in project.data.constants.items() if isinstance(v, list)},
        },
        "rivals": {
            h.against: request_text(rival(project, h.against), project)
            for h in project.hypotheses
            if h.against
        },
        "quantities": (
            dict.fromkeys(
                (*(model.main if model else ()), *project.estimates.focal), "as in the model"
            )
            | {
                name: _formula(about.formula) if about.formula else "as in the model"
                for name, about in described.items()
            }
        ),
        "sensitivity": {
            text: listing.label if (listing := r.listing(project)) else text
            for text, r in runs.items()
        },
        "statements": {
            "question": project.question or "",
            **{
                key: canonical(value)
                for key, value in project.preregistration.model_dump(
                    include=_STATEMENTS, exclude_none=True
                ).items()
            },
            **{f"reason for {name}": note.why for name, note in project.priors.items() if note.why},
        },
    }


def registered_priors(inputs: Inputs, model: Model) -> Changes:
    """Those of the first plan that the model no longer has, as far as they can be put back."""
    plan, found = read_plan(inputs.folder, inputs.name), list[Prior]()
    planned = plan.versions[0].content["priors"] if plan else {}
    for prior in (
        p for p in model.priors if planned.get(p.parameter, prior_text(p)) != prior_text(p)
    ):
        stated = re.match(r"flat|\w+\(.*?\)", planned[prior.parameter])
        try:
            (own,) = parse_changes(
                {prior.parameter: stated[0] if stated else "unknown"}, model, "The plan"
            )
        except (ReportError, ValueError):
            return ()
        if prior_text(own) != planned[prior.parameter]:
            return ()
        found.append(own)
    return tuple(found)
