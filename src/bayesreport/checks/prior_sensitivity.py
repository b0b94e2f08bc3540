"""Which priors were put to a test, and what it showed. Points 7 and 8 share this."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayesreport.checks import power_scaling, sensitivity
from bayesreport.checks.extra_runs import RunRecord, health, no_runs
from bayesreport.checks.finding import Coverage, Finding, Omission, Status, not_applicable, not_run
from bayesreport.checks.power_scaling import PowerScaling
from bayesreport.checks.sensitivity import GroupShifts, PriorEffect, Variant
from bayesreport.jobs.request import Purpose, Recipe, StandardPriors
from bayesreport.model.description import Prior
from bayesreport.model.marginal import marginal
from bayesreport.model.notation import conventional
from bayesreport.names import variable_of
from bayesreport.results.analysis import Analysis
from bayesreport.runs.requests import is_real, purpose_of
from bayesreport.stats.arrays import Floats

Side = Literal["lower", "upper"]
_SIGNS: dict[Side, int] = {"lower": -1, "upper": 1}


@dataclass(frozen=True)
class Crowded:
    """A quantity whose draws reach a bound that its prior sets, and that every variant keeps."""

    name: str
    side: Side
    bound: float


@dataclass(frozen=True, kw_only=True)
class PriorSensitivity(Finding):
    """Fits under other priors, and power-scaling. Either may be absent."""

    variants: tuple[Variant, ...]
    effects: tuple[PriorEffect, ...]
    power_scaling: PowerScaling | None
    crowded: tuple[Crowded, ...]
    same_centres: bool
    """Every prior that was tried has the centre of the one that it replaces."""
    all_wide: bool
    """Every prior that was tried is flat or over ten times as wide as its posterior."""
    wide: tuple[str, ...]
    """The parameters of which that is so."""
    only_scaled: tuple[str, ...]
    """The priors that were power-scaled, and that no variant among those compared changes."""
    groups: GroupShifts | None


def _priors_for(analysis: Analysis, purpose: Purpose) -> list[Prior]:
    model = analysis.fit.model
    top = (prior for prior in (model.priors if model else ()) if prior.level == "top")
    return [prior for prior in top if purpose_of((prior,)) == purpose and not prior.fixed]


def _crowded(analysis: Analysis, prior: Prior) -> list[Crowded]:
    """Zero is taken for part of a parameter's definition, and so is 1 unless it caps a scale."""
    if prior.family not in ("flat", "uniform") and not conventional(prior)[2]:
        return []
    draws, found = analysis.fit.posterior, []
    natural = (0,) if prior.role == "scale" else (-1, 0, 1)
    names = [name for each in prior.covers or (prior.parameter,) for name in draws.expand(each)]
    for side, sign in _SIGNS.items():
        stated = (getattr(prior, side), prior.arguments.get(side))
        bounds = [sign * each for each in stated if isinstance(each, float | int)]
        if not bounds or sign * min(bounds) in natural:
            continue
        for name in filter(analysis.table.varies, names):
            middle, high = np.quantile(sign * draws[name], [0.5, 0.95])
            # A normal posterior comes this near when the bound cuts off 2% of it.
            if min(bounds) - high < (high - middle) / 4:
                found.append(Crowded(name, side, sign * float(min(bounds))))
    return found


def _recipe(run: RunRecord) -> Recipe | None:
    return run.request.recipe if isinstance(run.request, StandardPriors) else None


def _keeps_centre(run: RunRecord) -> bool:
    changes = run.request.changes
    unbounded = all({"mean", "location"} & set(p.arguments) and p.lower is None for p in changes)
    stretched = _recipe(run) in ("halved", "doubled", "diffuse")
    return _recipe(run) == "peaked" or (stretched and unbounded)


def _posterior_of(analysis: Analysis, prior: Prior) -> Floats | None:
    """Shaped (quantity, draw). A fit need not store the centred intercept that a prior is on."""
    draws, regression = analysis.fit.posterior, analysis.fit.regression
    covered = prior.covers or (prior.parameter,)
    if names := [name for each in covered for name in draws.expand(each)]:
        return draws.stack(names).reshape(len(names), -1)
    if regression is None:
        return None
    from bayesreport.regression.design import Sample
    from bayesreport.regression.parameters import Parameters

    parameters, sample = Parameters(regression), Sample.of(analysis.unnumbered)
    found = [
        np.atleast_2d(parameters.sampled(free, sample).T)
        for free in parameters.free.values()
        if {*free.named, *map(variable_of, free.named)} & set(covered)
    ]
    return np.vstack(found) if found else None


def _is_wide(analysis: Analysis, prior: Prior) -> bool:
    draws, quartiles = _posterior_of(analysis, prior), np.array([0.25, 0.75])
    form = marginal(replace(prior, constraint=None))
    if draws is None or form is None or prior.relative_to:
        return draws is not None and prior.family == "flat"
    widest = np.diff(np.quantile(draws, quartiles, axis=1), axis=0).max()
    return bool(np.ptp(form.quantile(quartiles)) >= 10 * widest)


def _is_level(prior: Prior) -> bool:
    ones = set(prior.arguments.values()) == {1}
    return prior.family in ("flat", "uniform") or (prior.family in ("beta", "dirichlet") and ones)


def _coverage(
    analysis: Analysis, purpose: Purpose, compared: list[RunRecord], scaling: PowerScaling | None
) -> Coverage:
    """A local check cannot stand in for other families of variance prior."""
    model = analysis.fit.model
    if health(analysis).status == Status.FAIL:
        return Coverage((), (Omission("", "unreliable"),))
    scaled = set(scaling.scaled if scaling and purpose == "effect" else ())
    changes = [change for run in compared for change in run.request.changes]
    # A wide prior that is chosen from the draws can expose a heavy tail, but can vouch for nothing.
    wide = [c for run in compared if _recipe(run) == "proper" for c in run.request.changes]
    real = {c.parameter for c in changes if model and is_real(c, model) and c not in wide}
    covered, left_out = [], []
    for prior in _priors_for(analysis, purpose):
        names, level = {prior.parameter, prior.variable}, _is_level(prior)
        if names & real or (prior.variable in scaled and not level):
            covered.append(prior.parameter)
        elif names & {change.parameter for change in wide}:
            left_out.append(Omission(prior.parameter, "only_wide"))
        elif names & {change.parameter for change in changes}:
            left_out.append(Omission(prior.parameter, "hardly_varied"))
        else:
            flat = level and purpose == "effect" and not analysis.study.refitted
            left_out.append(Omission(prior.parameter, "flat" if flat else "not_varied"))
    if not (model and model.sampled is not None):
        covered += sorted(scaled - set(covered))
        left_out += [
            Omission(name, "level_unknown") for name in (scaling.unscaled if scaling else ())
        ]
    covered += [] if covered or left_out else sorted(real)
    # What a fit made elsewhere changes is known only to the author, who vouches for it.
    supplied = [run.request.key for run in compared if not run.request.changes]
    return Coverage((*covered, *supplied), () if supplied else tuple(left_out))


def assess(analysis: Analysis, purpose: Purpose) -> Finding:
    """The verdict follows from what was found and what was covered."""
    runs, priors = sensitivity.runs_for(analysis, purpose), _priors_for(analysis, purpose)
    model, scaling = analysis.fit.model, power_scaling.measure(analysis, purpose)
    if model and model.sampled is not None and not (priors or runs):
        return not_applicable("no_priors_of_kind")
    crowded = [each for prior in priors for each in _crowded(analysis, prior)]
    variants = sensitivity.compare(analysis, runs, analysis.varying_focal)
    compared = [run for run, variant in zip(runs, variants, strict=True) if variant.shifts]
    coverage = _coverage(analysis, purpose, compared, scaling)
    sensitive = bool(scaling and scaling.flagged)
    scaled = scaling and purpose == "effect"
    if all(run.error for run in runs) and not (crowded or sensitive or scaled):
        unmade = not_run("no_variants") if analysis.study.refitted else no_runs(analysis)
        return replace(not_run("failed", runs[0].error) if runs else unmade, coverage=coverage)
    changed = {change.variable for run in compared for change in run.request.changes}
    known = compared and all(run.request.changes for run in compared)
    unchanged = [name for name in coverage.covered if known and variable_of(name) not in changed]
    tried = [change for run in compared for change in run.request.changes] if known else []
    narrow = {change.parameter for change in tried if not _is_wide(analysis, change)}
    wide = tuple(dict.fromkeys(c.parameter for c in tried if c.parameter not in narrow))
    return PriorSensitivity(
        status=coverage.verdict(sensitivity.needs_explaining(variants) or sensitive or crowded),
        coverage=coverage,
        variants=variants,
        effects=sensitivity.prior_effects(analysis, runs),
        power_scaling=scaling,
        crowded=tuple(crowded[:5]),
        same_centres=bool(compared) and all(map(_keeps_centre, compared)),
        all_wide=bool(wide) and not narrow,
        wide=wide,
        only_scaled=tuple(unchanged),
        groups=sensitivity.group_shifts(analysis, runs) if purpose == "variance" else None,
    )
