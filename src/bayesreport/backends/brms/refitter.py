"""Extra runs of a brms model: its Stan program, under brms's names."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bayesreport.backends.brms.formula import Response, brms_key
from bayesreport.backends.refitter import Simulation, Unconstrained
from bayesreport.backends.stan.refitter import StanRefitter
from bayesreport.errors import NotDerivable
from bayesreport.fits.categories import recoded
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.log_prior import marginal_log_ratio
from bayesreport.jobs.alterations import Alteration, LeftOut
from bayesreport.jobs.job import Job, Sampled
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model, Prior
from bayesreport.names import variable_of
from bayesreport.project.distributions import Changes
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def _renamed(draws: Draws, names: Mapping[str, str]) -> Draws:
    """`names` maps each new name to its old one. Quantities with no new name are dropped."""
    kept = {new: old for new, old in names.items() if old in draws}
    return Draws(
        tuple(map(brms_key, kept)),
        draws.store,
        draws.rows[np.array([draws.positions[old] for old in kept.values()], int)],
    )


@dataclass(frozen=True, eq=False)
class InProgram:
    """How brms's Stan program holds one response."""

    response: Response
    suffix: str
    """What follows `Y`, and the names of the response's other data."""
    categories: Floats | None
    """The number that each of the program's codes stands for."""


@dataclass(frozen=True, eq=False)
class BrmsRefitter:
    """Implements `Refitter`. `names` maps each of brms's names to the program's."""

    inner: StanRefitter
    fit: Fit
    names: Mapping[str, str]
    sources: Mapping[str, InProgram]

    @property
    def model(self) -> Model:
        """The model under its own priors."""
        assert self.fit.model is not None
        return self.fit.model

    @property
    def levels(self) -> dict[str, tuple[tuple[str, ...] | None, ...]]:
        """brms's names carry their levels already."""
        return {}

    def _in_program(self, prior: Prior) -> Prior:
        quantities = [
            name
            for each in prior.covers or (prior.parameter,)
            for name in self.fit.posterior.expand(each)
        ]
        name = self.names.get(quantities[0], "") if quantities else ""
        if prior.role == "correlation":
            variable = variable_of(name)
            name = f"L{variable}" if variable == "rescor" else variable.replace("cor_", "L_")
        elif prior.parameter not in self.fit.posterior:
            name = variable_of(name)
        own = self.inner.model.prior_of(name)
        if own is None or own.family == "unrecognised":
            raise NotDerivable(Reason("prior_not_found", prior.parameter))
        family = "lkj_corr_cholesky" if prior.family.startswith("lkj") else prior.family
        return replace(
            own,
            parameter=name,
            family=family,
            arguments=prior.arguments,
            proper=prior.proper,
            covers=(),
        )

    def _changes(self, changes: Changes) -> Changes:
        return tuple(map(self._in_program, changes))

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """A run under other priors."""
        return self.inner.job(self._changes(changes), sampling)

    def finish(self, sampled: Sampled, predictions: bool = False) -> Fit:
        """A job's result as a fit."""
        fit = self.inner.finish(sampled)
        return replace(
            fit,
            posterior=_renamed(fit.posterior, self.names),
            model=self.model,
            phrases=self.fit.phrases,
            groupings=self.fit.groupings,
            factors=self.fit.factors,
            known_errors=self.fit.known_errors,
        )

    def log_ratio(self, fit: Fit, changes: Changes) -> Floats:
        """From the priors themselves, since the file lacks some of the program's parameters."""
        return marginal_log_ratio(fit, changes)

    def _by_response(self, outcomes: Mapping[str, Floats]) -> dict[str, Floats]:
        """Only what the program simulated under a response's own name, and uncut."""
        return {
            name: recoded(outcomes[f"Y{each.suffix}"], each.categories)
            for name, each in self.sources.items()
            if f"Y{each.suffix}" in outcomes and "trunc" not in each.response.additions
        }

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draw from the priors, and simulate outcomes."""
        made = self.inner.simulate(self._changes(changes), count, seed)
        return replace(
            made,
            draws=made.draws and _renamed(made.draws, self.names),
            outcomes=self._by_response(made.outcomes),
        )

    def altered(self, alteration: Alteration, sampling: Sampling) -> Job:
        """Not offered: the program's terms need not be in the order of the fit's rows."""
        raise NotDerivable(Reason("not_a_known_regression"))

    def held_out(self, sampled: Sampled, fold: LeftOut) -> Floats:
        """Not offered."""
        raise NotDerivable(Reason("not_a_known_regression"))

    def unconstrained(self, fit: Fit) -> Unconstrained:
        """Those of the program."""
        return self.inner.unconstrained(self._as_program(fit))

    def _as_program(self, fit: Fit) -> Fit:
        return replace(
            fit, posterior=_renamed(fit.posterior, {old: new for new, old in self.names.items()})
        )

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """Needs every parameter, which brms keeps with `save_pars(all = TRUE)`."""
        return self.inner.log_marginal(self._as_program(fit), self._changes(changes))

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Simulate each outcome from draws that were made elsewhere."""
        return self._by_response(self.inner.replicates(self._as_program(fit), count))
