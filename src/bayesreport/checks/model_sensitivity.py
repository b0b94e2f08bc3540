"""Point 9: do the results hold under other likelihoods?"""

from dataclasses import dataclass, replace

import numpy as np

from bayesreport.checks import posterior_predictive, sensitivity
from bayesreport.checks.extra_runs import RunRecord, health
from bayesreport.checks.finding import Coverage, Finding, Omission, Status, not_run
from bayesreport.checks.posterior_predictive import OutcomeFit, PosteriorPredictive
from bayesreport.checks.sensitivity import Variant
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Factor, Outcome
from bayesreport.project.individuals import LEAST_ROWS
from bayesreport.results import loo
from bayesreport.results.analysis import Analysis
from bayesreport.results.comparability import on_main_scale, only_outcome, same_observations
from bayesreport.results.loo import Loo
from bayesreport.results.quantities import Estimate, Quantities
from bayesreport.stats import predictive
from bayesreport.stats.normal import critical_z
from bayesreport.stats.psis import clearly_differ, total_with_error

_MOST_CONDITIONS = 8


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """One model, the main one (run None) included."""

    run: str | None
    fit: OutcomeFit | None
    means: tuple[Estimate, ...]
    """The mean of replicated data in each condition."""
    loo: Loo | None
    elpd_difference: float | None = None
    """Less that of the main model. None unless both are for the same observations."""
    difference_se: float | None = None
    clearly_better: bool = False
    """Its elpd is above the main model's by over 4, and by over two standard errors."""


@dataclass(frozen=True, kw_only=True)
class ModelSensitivity(Finding):
    """Coefficients mean different things under different likelihoods, and are never compared."""

    models: tuple[Alternative, ...]
    variants: tuple[Variant, ...]
    outcome: str | None
    condition: str | None
    levels: tuple[str, ...]
    observed: tuple[float, ...]


def _condition(main: Outcome | None) -> tuple[str | None, Factor | None]:
    if main is None or main.observed is None:
        return None, None
    few = [
        name
        for name, factor in main.factors.items()
        if len(factor.levels) <= _MOST_CONDITIONS
        and np.bincount(factor.codes, minlength=len(factor.levels)).min() >= LEAST_ROWS
    ]
    name = min(few, key=lambda name: len(main.factors[name].levels), default=None)
    return name, main.factors[name] if name else Factor(
        ("all",), np.zeros(len(main.observed), np.intp)
    )


def _describe(analysis: Analysis, run: str | None, factor: Factor | None) -> Alternative:
    outcome, found = only_outcome(analysis), posterior_predictive.check(analysis)
    means: tuple[Estimate, ...] = ()
    if outcome and outcome.replicated is not None and factor and not outcome.unlike:
        values = predictive.each_replicate(
            lambda rows: predictive.group_means(rows, factor.codes, len(factor.levels)),
            outcome.replicated,
        )
        draws = Draws.of(
            (Key("predicted mean", (level,)) for level in factor.levels), values.T[:, None]
        )
        table = Quantities.of(draws, analysis.project.estimates)
        means = tuple(map(table.at, range(len(factor.levels))))
    totals = loo.totals(analysis)
    return Alternative(
        run=run,
        fit=found.outcomes[0] if isinstance(found, PosteriorPredictive) and outcome else None,
        means=means,
        loo=totals[0] if len(totals) == 1 else None,
    )


def _alternative(
    analysis: Analysis, run: RunRecord, main: Alternative, factor: Factor | None
) -> Alternative:
    other, same = on_main_scale(only_outcome(analysis), analysis.others[run.request.key])
    found = _describe(other, run.request.key, factor if same else None)
    if not (
        same_observations(analysis, analysis.others[run.request.key]) and main.loo and found.loo
    ):
        return found
    if (main.loo.observations, main.loo.method) != (found.loo.observations, found.loo.method):
        return found
    difference, error = total_with_error(found.loo.pointwise - main.loo.pointwise)
    better = difference > 0 and clearly_differ(difference, error)
    return replace(found, elpd_difference=difference, difference_se=error, clearly_better=better)


def check(analysis: Analysis) -> Finding:
    """The author's response-scale quantities are judged, or failing those the predicted means."""
    runs, outcome = sensitivity.runs_for(analysis, "model"), only_outcome(analysis)
    if all(run.error for run in runs):
        return not_run("failed", runs[0].error) if runs else not_run("no_runs")
    condition, factor = _condition(outcome)
    main = _describe(analysis, None, factor)
    others = {
        run.request.key: _alternative(analysis, run, main, factor) for run in runs if run.usable
    }
    names = [
        name for name in analysis.varying_focal if analysis.project.about(name).on_response_scale
    ]
    variants, levels = [], factor.levels if factor and condition else ("",)
    for variant in sensitivity.compare(analysis, runs, names):
        if not variant.shifts and variant.run in others:
            z, pairs = (
                critical_z(len(runs) * len(main.means)),
                zip(main.means, others[variant.run].means, levels, strict=False),
            )
            shifts = (
                replace(sensitivity.shift(a, b, False, analysis.limits, z, 1000), condition=level)
                for a, b, level in pairs
                if a.sd > 0
            )
            variant = Variant(variant.run, tuple(shifts))
        variants.append(variant)
    observed = []
    if outcome and outcome.observed is not None and factor:
        observed = predictive.group_means(outcome.observed[None], factor.codes, len(factor.levels))[
            0
        ].tolist()
    coverage = Coverage(
        tuple(variant.run for variant in variants if variant.shifts),
        tuple(Omission(variant.run, "not_compared") for variant in variants if not variant.shifts)
        + (Omission("", "unreliable"),) * (health(analysis).status == Status.FAIL),
    )
    return ModelSensitivity(
        status=coverage.verdict(sensitivity.needs_explaining(variants)),
        coverage=coverage,
        models=(main, *others.values()),
        variants=tuple(variants),
        outcome=outcome.name if outcome else None,
        condition=condition,
        levels=factor.levels if factor else (),
        observed=tuple(observed),
    )
