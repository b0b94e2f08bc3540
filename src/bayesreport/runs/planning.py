"""An analysis in the canonical words of a plan, so that two analyses can be compared."""

from collections.abc import Iterable
from dataclasses import replace

from bayesreport.errors import ReportError
from bayesreport.model.description import Prior
from bayesreport.project import inequalities
from bayesreport.project.loading import Inputs
from bayesreport.project.plan import Content, Plan
from bayesreport.project.schema import Hypothesis, Project
from bayesreport.runs.jobs import digest
from bayesreport.runs.study import Request
from bayesreport.stan.describe import describe
from bayesreport.stan.engine import Sampling
from bayesreport.stan.parser import parse_expression, read_program
from bayesreport.stan.printer import show, show_program, show_statement
from bayesreport.stan.reading import Reading
from bayesreport.stan.syntax import leaves
from bayesreport.stan.variants import without_terms


def _value(value: object) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(_value, value))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def prior_text(prior: Prior) -> str:
    """`normal(0, 1)`, with any bounds and constraint."""
    arguments = {"mean": 0.0, "sd": 1.0} if prior.family == "std_normal" else prior.arguments
    text = f"{prior.family.removeprefix('std_')}({', '.join(map(_value, arguments.values()))})"
    parts = [prior.statement or (text if prior.family != "flat" else "flat")]
    parts += [
        f"{side} {_value(bound)}"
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
        return f"{hypothesis.quantity} within {_value(hypothesis.equivalence)}"
    if hypothesis.against:
        return f"the main model against {hypothesis.against}"
    verb = "is" if hypothesis.claim == "null" else "is not"
    return f"{hypothesis.quantity} {verb} {_value(hypothesis.null)}"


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
    if request.recipe != "listed":
        rules = {
            "longer": "a longer run",
            "halved": "widths halved and doubled",
            "doubled": "widths halved and doubled",
        }
        return rules.get(request.recipe, "the standard prior variants")
    if request.changes:
        return "; ".join(
            f"{p.parameter} ~ {prior_text(replace(p, lower=None, upper=None, constraint=None))}"
            for p in request.changes
        )
    variant = project.variant(request.purpose, request.position)
    if path := getattr(variant, "stan", None):
        return (
            "the model with fingerprint"
            f" {digest(show_program(replace(read_program(path)[0], generated_quantities=())))[:12]}"
        )
    return f"the supplied fit “{variant.label}”"


def _model(reading: Reading, priors: Iterable[Prior]) -> dict[str, str]:
    """The program apart from the priors that are listed by themselves, and from what it
    generates."""
    listed = {prior.variable for prior in priors if prior.family != "unrecognised"}
    terms = [
        t
        for t in reading.terms
        if t.kind == "constant" or (t.kind == "prior" and t.about[0] in listed)
    ]
    program = replace(without_terms(reading.program, terms), generated_quantities=())
    statements = (*program.transformed_data, *program.transformed_parameters, *program.model)
    return {
        "statements": "\n".join(show_statement(each) for each, _ in leaves(statements)),
        "program": digest(show_program(program))[:12],
    }


def content_of(
    inputs: Inputs, reading: Reading | None, sampling: Sampling | None, requests: Iterable[Request]
) -> Content:
    """`reading` must have been bound without its outcomes, so that nothing here depends on them."""
    project = inputs.project
    model = describe(reading) if reading else None
    sizes = {
        name: value
        for name, value in (reading.data if reading else {}).items()
        if getattr(value, "ndim", 1) == 0
    }
    described = {
        name: about for name, about in project.quantities.items() if about.focal or about.formula
    }
    runs = {request_text(r, project): r for r in requests if r.purpose != "candidate"}
    summary = project.estimates.model_dump(exclude={"focal"})
    return {
        "model": _model(reading, model.priors) if reading and model else {},
        "priors": {prior.parameter: prior_text(prior) for prior in (model.priors if model else ())},
        "data": (
            {name: _value(value.item()) for name, value in sizes.items()}
            | {
                name: f"column {', '.join(columns)}"
                for name, columns in project.data.columns.items()
            }
        ),
        "settings": {
            key: _value(value) for key, value in (vars(sampling) if sampling else {}).items()
        },
        "rules": {
            key: _value(value) for key, value in (summary | project.thresholds.model_dump()).items()
        },
        "hypotheses": {
            key: f"threshold {_value(h.threshold)}" if h.threshold else "no decision rule"
            for key, h in zip(hypothesis_keys(project), project.hypotheses, strict=True)
        },
        "units": _readings(project),
        "coding": {
            **{f"levels of {key}": ", ".join(each) for key, each in project.data.levels.items()},
            **{
                f"{variant.label}: {key}": _value(value)
                for variant in project.sensitivity.models
                if variant.label in {h.against for h in project.hypotheses}
                for key, value in (variant.columns | variant.constants).items()
            },
            **{key: str(v) for key, v in project.data.constants.items() if isinstance(v, list)},
        },
        "rivals": {
            h.against: request_text(Request(key="", purpose="model", position=i), project)
            for h in project.hypotheses
            for i, variant in enumerate(project.sensitivity.models)
            if variant.label == h.against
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
            text: project.variant(r.purpose, r.position).label if r.recipe == "listed" else text
            for text, r in runs.items()
        },
        "statements": {
            "question": project.question or "",
            **{
                key: _value(value)
                for key, value in project.preregistration.model_dump(
                    include={"stopping_rule", "data_seen", "on_failure"}, exclude_none=True
                ).items()
            },
            **{f"reason for {name}": note.why for name, note in project.priors.items() if note.why},
        },
    }
