"""Complete a fit from its live PyMC or Bambi model, and make extra runs of it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import xarray as xr

from bayesreport.backends.arviz.reader import groups_of, read_groups
from bayesreport.backends.bridging import log_normaliser
from bayesreport.backends.protocol import LoadedFit
from bayesreport.backends.pymc.alterations import Places, unconstrained, with_alteration
from bayesreport.backends.pymc.bambi import BambiModel
from bayesreport.backends.pymc.bambi_regression import with_regression
from bayesreport.backends.pymc.completion import compare, derive, with_samplers
from bayesreport.backends.pymc.describe import element_names
from bayesreport.backends.pymc.distributions import in_pymc
from bayesreport.backends.pymc.evaluation import Values, log_densities
from bayesreport.backends.pymc.expectation import expectations
from bayesreport.backends.pymc.live import PymcModel, quietly
from bayesreport.backends.pymc.reshaping import unsimulable
from bayesreport.backends.pymc.variants import Replacements, fingerprint
from bayesreport.backends.refitter import Simulation, Unconstrained
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.log_prior import marginal_log_prior, marginal_log_ratio
from bayesreport.fits.provenance import Consistency
from bayesreport.jobs.alterations import Alteration, LeftOut, Pin
from bayesreport.jobs.job import Job, Sampled, digest, recorded
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.project.distributions import Changes, changed
from bayesreport.reasons import Reason, lacking
from bayesreport.stats.arrays import Floats


@dataclass(frozen=True, eq=False)
class PymcJob:
    """A model under given priors."""

    model: PymcModel
    content: str
    """What the model is."""
    priors: Replacements
    kept: dict[str, tuple[str, ...]]
    """The variables to keep, with their dimensions."""
    sampling: Sampling
    alteration: LeftOut | Places | None = None

    @property
    def key(self) -> str:
        """A hash of everything that the draws depend on."""
        priors = [
            (name, [(in_pymc(prior), prior.constraint) for prior in each])
            for name, (_, each) in sorted(self.priors.items())
        ]
        altered = filter(None, [self.alteration])
        return digest(self.content, priors, self.kept, self.sampling, *altered)

    def run(self) -> Sampled:
        """Sample."""
        with quietly():
            model = self.model.under(self.priors)
            if self.alteration:
                model = PymcModel(with_alteration(model.graph, self.alteration), model.storage)
            fit = read_groups(model.sample(self.sampling, self.kept))
        seen, own = fit.transitions, with_samplers(fit.settings, self.model.graph)
        columns = {"lp__": seen.log_density, "divergent__": seen.divergent, "energy__": seen.energy}
        settings = recorded(self.sampling, own.software)
        sampled = Sampled.of(
            fit.posterior, replace(settings, thin=1, algorithm=own.algorithm, steps=own.steps)
        )
        return replace(
            sampled,
            arrays=sampled.arrays
            | {name: values for name, values in columns.items() if values is not None},
        )


@dataclass(frozen=True, eq=False)
class PymcRefitter:
    """Implements `Refitter`."""

    source: PymcModel
    fit: Fit
    model: Model

    @property
    def levels(self) -> dict[str, tuple[tuple[str, ...] | None, ...]]:
        """PyMC's names carry their levels already."""
        return {}

    @property
    def _kept(self) -> dict[str, tuple[str, ...]]:
        return {name: self.fit.dimensions.get(name, ()) for name in self.fit.posterior.variables}

    @cached_property
    def _content(self) -> str:
        """A graph does not show the code of an author's own operation, but its draws do."""
        with quietly():
            return digest(fingerprint(self.source.graph), self.fit.posterior.fingerprint)

    def _replacements(self, changes: Changes) -> Replacements:
        priors, found = changed(self.model, changes).priors, {}
        for variable in {prior.variable for prior in changes}:
            parts = {prior.parameter: prior for prior in priors if prior.variable == variable}
            stored = self.source.storage.offsets.get(variable, (variable,))[0]
            names = element_names(self.source.graph, self.fit, stored)
            each = [*parts.values()]
            if set(parts) != {variable}:
                each = [parts.get(name) or parts[variable] for name in np.ravel(names).tolist()]
            for prior in each:
                in_pymc(prior)  # What PyMC lacks is refused before anything is sampled.
            found[variable] = (names.shape, each)
        return found

    def job(self, changes: Changes, sampling: Sampling) -> Job:
        """A run under other priors."""
        priors = self._replacements(changes)
        return PymcJob(self.source, self._content, priors, self._kept, sampling)

    def altered(self, alteration: Alteration, sampling: Sampling) -> Job:
        """A potential is added to a copy of the model."""
        own = alteration
        if isinstance(own, Pin):
            graph, places = self.source.graph, dict[str, tuple[str, int]]()
            for rv in (rv for rv in graph.free_RVs if rv.name not in self.source.storage.means):
                names = np.ravel(element_names(graph, self.fit, rv.name)).tolist()
                places |= {name: (rv.name, i) for i, name in enumerate(names)}
            if not set(own.weights) <= set(places):
                raise NotDerivable(Reason("not_linear"))
            return PymcJob(
                self.source,
                self._content,
                {},
                self._kept,
                sampling,
                Places(own, tuple(places[name] for name in own.weights)),
            )
        if len(self.source.graph.observed_RVs) != 1:
            raise NotDerivable(Reason("several_outcomes"))
        return PymcJob(self.source, self._content, {}, self._kept, sampling, own)

    def _values(self, draws: Draws) -> Values:
        sample = ("chain", "draw")
        arrays = {
            name: ((*dims, *sample), draws.array(name))
            for name, dims in self._kept.items()
            if name in draws.variables
        }
        return self.source.values(xr.Dataset(arrays))

    def held_out(self, sampled: Sampled, fold: LeftOut) -> Floats:
        """From the whole model."""
        draws, graph = self.finish(sampled).posterior, self.source.graph
        with quietly():
            terms = log_densities(graph, self._values(draws))[graph.observed_RVs[0].name]
        return np.moveaxis(terms.reshape(*terms.shape[:2], -1), -1, 0)[list(fold.terms)]

    def unconstrained(self, fit: Fit) -> Unconstrained:
        """PyMC's density keeps its constants."""
        with quietly():
            return unconstrained(self.source.graph, self._values(fit.posterior))

    def finish(self, sampled: Sampled, predictions: bool = False) -> Fit:
        """A job's result, with the main fit's level names."""
        own = self.fit.posterior
        draws = Draws.from_arrays(
            sampled.arrays,
            {name: own.axes(name) for name in sampled.arrays if name in own.variables},
        )
        fit = fit_from_columns(draws, sampled.settings, "The model")
        return replace(fit, model=self.model, dimensions=self.fit.dimensions)

    def log_ratio(self, fit: Fit, changes: Changes) -> Floats:
        """From the priors themselves."""
        return marginal_log_ratio(fit, changes)

    def simulate(self, changes: Changes, count: int, seed: int) -> Simulation:
        """Draws from the priors, and the outcomes that can be compared with the data."""
        if reason := unsimulable(self.source.graph):
            raise NotDerivable(reason)
        unlike = {outcome.name: outcome.unlike for outcome in self.fit.outcomes if outcome.unlike}
        if unlike and len(unlike) == len(self.fit.outcomes):
            raise NotDerivable(Reason("simulated_data_unlike", min(unlike.values())))
        with quietly():
            source = self.source.under(self._replacements(changes))
            made = read_groups(source.prior_draws(count, seed, self._kept))
        return Simulation(
            draws=made.posterior,
            outcomes={
                o.name: o.prior_replicated
                for o in made.outcomes
                if o.prior_replicated is not None and o.name not in unlike
            },
        )

    def log_marginal(self, fit: Fit, changes: Changes) -> tuple[float, float]:
        """By bridge sampling, where every prior and the likelihood integrate to 1 as they stand."""
        model, graph = changed(self.model, changes), self.source.graph
        if improper := [prior.parameter for prior in model.priors if prior.proper is False]:
            raise NotDerivable(Reason("improper", improper[0]))
        bent = [
            p
            for p in model.priors
            if p.family == "unrecognised" or p.reshaped_by or p.constraint == "ordered"
        ]
        if bent or graph.potentials or unsimulable(graph):
            raise NotDerivable(
                Reason("not_normalisable", bent[0].parameter if bent else "the model")
            )
        if any(each.family is None or "weighted" in each.family for each in model.likelihoods):
            raise NotDerivable(Reason("unnormalised_likelihood", "this model"))
        with quietly():
            own = self.source.under(self._replacements(changes)).graph
            density = unconstrained(own, self._values(fit.posterior))
        return log_normaliser(density)

    def replicates(self, fit: Fit, count: int) -> dict[str, Floats]:
        """Not offered."""
        raise NotDerivable(Reason("no_simulated_outcomes"))


def complete_from_pymc(tree: Any, fit: Fit, model: Any) -> LoadedFit:
    """After a mismatch, nothing is taken from the model."""
    if not (hasattr(model, "free_RVs") or hasattr(model, "formula")):
        raise ReportError(f"A {type(model).__name__} is not a PyMC or a Bambi model.")
    groups = groups_of(tree)
    try:
        with quietly():
            source = PymcModel(model) if hasattr(model, "free_RVs") else BambiModel.of(model, fit)
            if missing := source.missing(groups["posterior"]):
                return LoadedFit(fit, Consistency(missing=missing))
            values = source.values(groups["posterior"])
            own = replace(fit, settings=with_samplers(fit.settings, source.graph))
            described = source.described(own)
    except NotDerivable as refusal:
        why = Reason("model_unread", refusal.reason)
        gaps = lacking(why, "program", "log_lik", "replicates", "runs")
        return LoadedFit(fit, gaps=gaps)
    try:
        with quietly():
            comparison = compare(source.graph, values, own, groups)
    except NotDerivable as refusal:
        comparison = Consistency(untested=refusal.reason)
    if comparison.mismatch:
        return LoadedFit(fit, comparison, {"runs": Reason("model_differs")})
    fit, gaps = derive(source.graph, values, described)
    fit = replace(fit, log_prior=fit.log_prior or marginal_log_prior(fit))
    if isinstance(source, BambiModel):
        fit = with_regression(source.source, fit)
    else:
        fit = replace(fit, expectations=expectations(source.graph, fit))
    assert fit.model is not None
    return LoadedFit(fit, comparison, gaps, PymcRefitter(source, fit, fit.model))
