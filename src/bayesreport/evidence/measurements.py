"""Every statistic of a study. Nothing here depends on a label, a reason or a comment."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from bayesreport.checks import extra_runs
from bayesreport.checks.finding import Finding, Status
from bayesreport.checks.registry import CHECKS
from bayesreport.fits.columns import LOG_LIK
from bayesreport.fits.effects import Effect, NoEffect, Share
from bayesreport.fits.fit import Settings
from bayesreport.fits.layout import Layout, layout_of
from bayesreport.model.description import Model
from bayesreport.model.families import FAMILIES
from bayesreport.progress import Progress
from bayesreport.reasons import Gaps, Reason
from bayesreport.results import estimates, hypotheses, loo
from bayesreport.results.analysis import Analysis
from bayesreport.results.columns import Known, known_columns
from bayesreport.results.comparability import Scored, scored
from bayesreport.results.densities import Shape, shapes
from bayesreport.results.effects import Findings, findings_of
from bayesreport.results.quantities import Quantities
from bayesreport.runs.study import FirstTry


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """What is kept of the fits once they have been examined."""

    fingerprint: str
    chains: int
    length: int
    divergences: int | None
    unreliable: bool
    """The draws failed their diagnostics."""
    settings: Settings
    model: Model | None
    gaps: Gaps
    labels: Mapping[str, str]
    phrases: Mapping[str, str]
    value_labels: Mapping[str, Mapping[str, str]]
    levels: Mapping[str, tuple[tuple[str, ...] | None, ...]]
    observations: Mapping[str, int]
    """The number of each outcome's values."""
    vectors: Mapping[str, int | None]
    """For each outcome whose observations are vectors, how many there are, if that is known."""
    unnamed: tuple[str, ...]
    """The outcomes that are known only by the name of their log-likelihood."""
    numbered: tuple[str, ...]
    refitted: bool
    without_loo: tuple[loo.NoLoo, ...]
    table: Quantities
    results: estimates.Results
    effects: tuple[Effect, ...]
    effect_units: Mapping[str, str | None]
    shares: tuple[Share, ...]
    without_effects: tuple[NoEffect, ...]
    outcomes: tuple[Findings, ...]
    """What was found about each outcome that has an expected value."""
    known_errors: bool
    columns: Known
    scored: Scored | None
    layout: Layout
    shapes: tuple[Shape, ...]
    loo: tuple[loo.Loo, ...]
    findings: Mapping[str, Finding]
    runs: Mapping[str, extra_runs.RunRecord]
    hypotheses: tuple[hypotheses.Tested, ...]
    marginal_likelihood: tuple[float, float] | Reason | None
    first_try: FirstTry | None
    conditional: tuple[str, ...]
    """The outcomes that are modelled given their own other values."""

    @property
    def group_counts(self) -> dict[str, int]:
        """The number of groups in each grouping of a model that has effects."""
        return {name: n for each in self.outcomes for name, n in each.sample.groups.items()}


def measure(analysis: Analysis, progress: Progress) -> Measurements:
    """Run the statistical checks."""
    study, fit = analysis.study, analysis.fit
    checks = {check.id: check.run for check in CHECKS if check.run}
    progress.stage(f"Checking {len(fit.posterior.keys):,} quantities", len(checks))
    findings = {}
    for name, check in checks.items():
        if finding := check(analysis):
            findings[name] = finding
        progress.advance()
    divergent = fit.transitions.divergent if fit.settings.kind == "mcmc" else None
    runs, unreliable = (
        extra_runs.records(analysis),
        extra_runs.health(analysis).status == Status.FAIL,
    )
    sound = [*(key for key, run in runs.items() if run.usable), *[None] * (not unreliable)]
    terms = {o.name: len(o.log_lik) for o in fit.outcomes if o.log_lik is not None}
    return Measurements(
        fingerprint=study.fingerprint or fit.posterior.fingerprint,
        chains=fit.posterior.chains,
        length=fit.posterior.length,
        divergences=None if divergent is None else int((divergent > 0).sum()),
        unreliable=unreliable,
        settings=fit.settings,
        model=fit.model,
        gaps=dict(study.gaps),
        labels=dict(fit.labels),
        phrases=dict(fit.phrases),
        value_labels=dict(fit.value_labels),
        levels=dict(fit.levels),
        observations={
            o.name: int(np.isfinite(o.observed).sum())
            for o in fit.outcomes
            if o.observed is not None
        },
        vectors={
            each.outcome: terms.get(each.outcome)
            for each in (fit.model.likelihoods if fit.model else ())
            if each.family in FAMILIES and FAMILIES[each.family].support == "joint"
        },
        unnamed=tuple(o.name for o in fit.outcomes if LOG_LIK.fullmatch(o.name)),
        numbered=tuple(study.numbering.groupings),
        refitted=study.refitted,
        without_loo=loo.withheld(analysis),
        table=analysis.table,
        results=estimates.results(analysis),
        effects=fit.effects.each,
        effect_units=fit.effects.units,
        shares=fit.effects.shares,
        without_effects=fit.effects.withheld,
        outcomes=tuple(findings_of(analysis)),
        known_errors=fit.known_errors,
        columns=known_columns(analysis),
        scored=scored(analysis),
        layout=layout_of(fit),
        shapes=shapes(fit.model.priors) if fit.model else (),
        loo=loo.totals(analysis),
        findings=findings,
        hypotheses=hypotheses.test_all(analysis, sound),
        marginal_likelihood=study.marginals.get(None),
        runs=runs,
        first_try=study.first_try,
        conditional=tuple(o.name for o in fit.outcomes if o.conditional),
    )
