"""How an analysis differs from its preregistered plan."""

import datetime
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from bayesreport.backends.loaded_design import DESCRIBED, described
from bayesreport.backends.registry import open_model
from bayesreport.errors import ReportError
from bayesreport.evidence.measurements import Measurements
from bayesreport.jobs.request import REGISTERED
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.names import variable_of
from bayesreport.project.inequalities import subjects
from bayesreport.project.inputs import Inputs
from bayesreport.project.plan import Content, Plan, read_plan
from bayesreport.project.schema import Project
from bayesreport.results.decisions import Support, decide
from bayesreport.roles import Authored, Wording
from bayesreport.runs.planning import content_of, hypothesis_keys, hypothesis_names, request_text


@dataclass(frozen=True, kw_only=True)
class Deviation:
    """One difference. What was added has no `planned`, and what was dropped no `actual`."""

    id: Authored[str]
    """The key under which `[deviations]` gives its reason."""
    section: str
    item: Authored[str]
    planned: Authored[str | None]
    actual: Authored[str | None]
    reason: Wording[str | None] = None
    amended: datetime.date | None = None


@dataclass(frozen=True)
class Registered:
    """A hypothesis under the plan's own threshold and priors, where either has changed."""

    threshold: float | None
    other_rule: bool
    other_priors: bool
    support: Support


@dataclass(frozen=True, kw_only=True)
class Adherence:
    """The plan, the deviations from it, and what it did not foresee."""

    plan: Plan
    deviations: tuple[Deviation, ...]
    uncompared: tuple[str, ...]
    exploratory_quantities: frozenset[str]
    exploratory_runs: frozenset[str]
    exploratory_hypotheses: frozenset[int]
    hypothesis_names: tuple[str, ...]
    registered: Mapping[int, Registered]


def differences(planned: Content, actual: Content) -> list[Deviation]:
    """Item by item. A sensitivity analysis that was only relabelled is the same analysis."""
    found = []
    for section in (section for section in planned if section in actual):
        old, new = planned[section], actual[section]
        if section == "model":
            if old != new:
                before, after = (side.get("statements", "").split("\n") for side in (old, new))
                sides = [
                    [line for line in a if line not in b]
                    for a, b in ((before, after), (after, before))
                ]
                texts = (
                    [" ".join(side) or None for side in sides]
                    if any(sides)
                    else [f"program {side.get('program')}" for side in (old, new)]
                )
                found.append(
                    Deviation(
                        id="model", section=section, item="", planned=texts[0], actual=texts[1]
                    )
                )
            continue
        for item in dict.fromkeys([*old, *new]):
            if old.get(item) != new.get(item) and not (
                section == "sensitivity" and item in old and item in new
            ):
                name = old.get(item) or new[item] if section == "sensitivity" else item
                values = [
                    side.get(item) and (item if section == "sensitivity" else side[item])
                    for side in (old, new)
                ]
                found.append(
                    Deviation(
                        id=f"{section}.{name}",
                        section=section,
                        item=name,
                        planned=values[0],
                        actual=values[1],
                    )
                )
    return found


def _as_planned(
    inputs: Inputs, measured: Measurements, by_description: bool
) -> tuple[Model | None, Content]:
    """A plan of a program is set against a program, and any other against a fit's description."""
    if measured.model and by_description and not isinstance(inputs.model, Path):
        return measured.model, described(measured.model, measured.layout)
    if measured.model and not by_description and isinstance(inputs.model, Path):
        design = open_model(inputs.model).design(inputs)
        return design.model, design.content
    return None, {"model": {}, "data": {}}


def _registered(
    project: Project, measured: Measurements, planned: Mapping[str, str]
) -> Iterator[tuple[int, Registered]]:
    for i, (key, tested) in enumerate(
        zip(hypothesis_keys(project), measured.hypotheses, strict=True)
    ):
        rule, own = planned.get(key, ""), tested.variants.get(REGISTERED)
        threshold = (
            float(rule.removeprefix("threshold ")) if rule.startswith("threshold ") else None
        )
        other_rule = bool(threshold and threshold != project.hypotheses[i].threshold)
        if rule and (own or other_rule) and not (own or tested.main).refused:
            support = decide(replace(own or tested.main, decision=None), threshold)
            yield i, Registered(threshold, other_rule, own is not None, support)


def adherence(inputs: Inputs, measured: Measurements) -> Adherence | None:
    """Against the plan as first frozen. An amendment explains a deviation, and never hides it."""
    project, plan = inputs.project, read_plan(inputs.folder, inputs.name)
    if plan is None:
        if project.deviations:
            raise ReportError(
                "[deviations] gives reasons, but there is no plan.json beside the project file."
            )
        return None
    original, s = plan.versions[0].content, measured.settings
    model, own = _as_planned(inputs, measured, DESCRIBED in original["model"])
    sampling = Sampling(
        measured.chains, s.warmup, measured.length, s.thin, s.seed, s.target_accept, s.max_depth  # type: ignore[arg-type]
    )  # fmt: skip
    actual = content_of(
        inputs,
        model,
        own,
        sampling,
        (run.request for run in measured.runs.values() if not run.error),
    )
    actual["settings"] = {k: v for k, v in actual["settings"].items() if k in original["settings"]}
    unrecorded = [key for key, value in actual["settings"].items() if value == "None"]
    actual["settings"] |= {key: original["settings"].get(key, "") for key in unrecorded}
    unknown = () if model else ("model", "priors", "data", "quantities")
    actual = {
        section: items
        for section, items in actual.items()
        if section not in (*unknown, "statements")
    }
    if rule := original["statements"].get("stopping_rule"):
        now = project.preregistration.stopping_rule or rule
        actual["statements"] = original["statements"] | {"stopping_rule": now}
    # Labelling a parameter that the plan did not single out changes nothing that was planned.
    found = [
        d
        for d in differences(original, actual)
        if d.section != "quantities" or "as in the model" not in (d.planned or d.actual or "")
    ]
    # The units of a hypothesis that was added or dropped are no further deviation.
    both = set(original["hypotheses"]) & set(actual["hypotheses"])
    found = [d for d in found if d.section != "units" or d.item in both]
    changed = {d.item for d in found if d.section in ("units", "quantities", "rivals")}
    redefined = {
        key
        for key, h in zip(hypothesis_keys(project), project.hypotheses, strict=True)
        if changed & {key, h.against, *subjects(h)}
    }
    unfrozen = [s for s in ("units", "coding") if s not in original and actual[s]]
    deviations = []
    for each in found:
        current = actual[each.section]
        versions = (
            v
            for v in plan.versions[1:]
            if each.id not in {d.id for d in differences(v.content, {each.section: current})}
        )
        amendment = next(versions, None)
        reason = (
            project.deviations.get(each.id)
            or project.deviations.get(each.section)
            or (amendment and amendment.reason)
        )
        deviations.append(
            replace(each, reason=reason or None, amended=amendment.date if amendment else None)
        )
    planned = original["quantities"]
    formulas = actual.get("quantities", planned)
    tested = set(re.findall(r"\w+", " ".join(original["hypotheses"])))
    effects = {name for name in measured.effect_units if variable_of(name) in tested}
    reported = [
        *(e.name for e in measured.results.focal if e.name not in effects),
        *(g.name for g in measured.results.series if project.about(g.name).formula),
    ]
    return Adherence(
        plan=plan,
        deviations=tuple(deviations),
        uncompared=(*unknown[:2], *unfrozen, *(key.replace("_", " ") for key in unrecorded)),
        exploratory_quantities=frozenset(
            name
            for name in reported
            if not any(
                key in planned and planned[key] == formulas.get(key, planned[key])
                for key in (name, variable_of(name))
            )
        ),
        exploratory_runs=frozenset(
            k
            for k, run in measured.runs.items()
            if request_text(run.request, project) not in original["sensitivity"] and k != REGISTERED
        ),
        exploratory_hypotheses=frozenset(
            i
            for i, key in enumerate(hypothesis_keys(project))
            if key not in original["hypotheses"] or key in redefined
        ),
        hypothesis_names=hypothesis_names(project, plan),
        registered=dict(_registered(project, measured, original["hypotheses"])),
    )
