"""A study with the summaries that several checks share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import Effect
from bayesreport.fits.fit import Fit, Outcome, Settings
from bayesreport.project.schema import Project, Thresholds
from bayesreport.reasons import Reason
from bayesreport.results.focal import choose_focal
from bayesreport.results.quantities import Interval, Quantities
from bayesreport.results.sign import allows_either_sign
from bayesreport.runs.study import Study
from bayesreport.stats.arrays import Floats, spread_out
from bayesreport.stats.psis import PointwiseLoo, Replicates, leave_one_out

MOST_PANELS = 12


@dataclass(frozen=True)
class Analysis:
    """What a check reads. Each statistic is computed when first asked for, and once."""

    study: Study
    main_focal: tuple[str, ...] | None = None
    """For an extra fit, the main fit's focal quantities."""

    summary: Quantities | None = None
    """That of the main fit, where it is known already."""

    @property
    def fit(self) -> Fit:
        """The fit under review."""
        return self.study.fit

    @property
    def unnumbered(self) -> Draws:
        """The posterior under the names that the fit's regression uses."""
        return self.study.unnumbered or self.fit.posterior

    @property
    def project(self) -> Project:
        """The author's settings and statements."""
        return self.study.project

    @property
    def limits(self) -> Thresholds:
        """The thresholds in force."""
        return self.project.thresholds

    @cached_property
    def table(self) -> Quantities:
        """The summary of every quantity."""
        return self.summary or self.summarised(self.fit.posterior)

    def summarised(self, draws: Draws, chains: bool = True) -> Quantities:
        """The summary of quantities that have this fit's `chains`, or only some of its draws."""
        s = self.fit.settings if chains else Settings(kind="particles")
        return Quantities.of(draws, self.project.estimates, s.kind == "mcmc", s.imputations)

    @cached_property
    def focal(self) -> tuple[str, ...]:
        """The quantities that the documents are about."""
        if self.main_focal is not None:
            return tuple(name for name in self.main_focal if name in self.fit.posterior)
        return choose_focal(self.fit, self.project, self.table)

    @cached_property
    def varying_focal(self) -> tuple[str, ...]:
        """Those of them that have a distribution to examine."""
        return tuple(filter(self.table.varies, self.focal))

    @cached_property
    def loo(self) -> dict[str, PointwiseLoo]:
        """Leave-one-out results for each outcome that has a pointwise log-likelihood."""
        results: dict[str, PointwiseLoo] = {}
        for outcome in (each for each in self.fit.outcomes if not self.against_loo(each)):
            if outcome.log_lik is None:
                results |= {outcome.name: outcome.stored_loo} if outcome.stored_loo else {}
                continue
            replicates = None
            seen, values = outcome.observed, outcome.replicated
            if seen is not None and values is not None and outcome.aligned and not outcome.unlike:
                origins = spread_out(outcome.log_lik[0].size, values.shape[1])
                replicates = Replicates(seen, values, origins)
            results[outcome.name] = leave_one_out(outcome.log_lik, replicates)
        return results

    def against_loo(self, outcome: Outcome) -> Reason | None:
        """Any reason that an outcome's terms do not give cross-validation."""
        settings, terms = self.fit.settings, outcome.log_lik
        if settings.kind != "mcmc":
            return Reason("not_chains")
        if settings.imputations > 1:
            return Reason("imputed")
        if outcome.conditional:
            return Reason("conditional")
        if terms is None:
            return None
        if len(terms) == 1:
            return Reason("one_term")
        if terms[0].size < 25:
            return Reason("few_draws")
        finite = np.isfinite(terms.sum(axis=(1, 2), dtype=float)).all()
        return None if finite else Reason("not_finite")

    @cached_property
    def others(self) -> "dict[str, Analysis]":
        """The analysis of each extra fit, by its run's key."""
        return {
            run.request.key: Analysis(
                Study(project=self.project, fit=run.fit, folds=run.folds, tails=run.tails),
                self.varying_focal,
            )
            for run in self.study.runs
            if run.fit
        }

    def with_study(self, study: Study) -> "Analysis":
        """The analysis of a study with the same main fit, whose summary need not be redone."""
        found = Analysis(study, summary=self.table)
        if "loo" in vars(self):
            vars(found)["loo"] = self.loo
        return found

    def panels(self, flagged: tuple[str, ...] = ()) -> tuple[str, ...]:
        """The quantities to draw: focal ones, and the worst three of those flagged."""
        extra = [name for name in flagged[:3] if name not in self.varying_focal[: MOST_PANELS - 3]]
        others = [name for name in self.varying_focal if name not in extra]
        return (*others[: MOST_PANELS - len(extra)], *filter(self.table.varies, extra))

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """By name."""
        return {each.name: each for each in self.fit.effects.each}

    def signed(self, name: str) -> bool:
        """Whether a quantity is shown to allow either sign, so that its sign is a result."""
        if (effect := self.effects.get(name)) and effect.kind != "mean":
            return not effect.null
        return allows_either_sign(name, self.table, self.fit.model, self.project)

    def interval(self, values: Floats) -> Interval:
        """The median and central interval of simulated values."""
        tail = (1 - self.project.estimates.mass) / 2
        return Interval(*map(float, np.quantile(values, [0.5, tail, 1 - tail])))
