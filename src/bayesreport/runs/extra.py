"""Carry out the requests for extra runs. One that fails is reported, and the rest go on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.fit import Fit
from bayesreport.project.distributions import changed
from bayesreport.project.formulas import with_formulas
from bayesreport.project.loading import Inputs
from bayesreport.project.schema import Files, Project
from bayesreport.runs import requests
from bayesreport.runs.execution import Runner
from bayesreport.runs.importance import reweighted
from bayesreport.runs.jobs import Job
from bayesreport.runs.main_fit import load_main, stan_refitter
from bayesreport.runs.refitting import Refitter, main_sampling, seed_for
from bayesreport.runs.stan_refitter import StanRefitter
from bayesreport.runs.study import Request, Run, Simulation
from bayesreport.stan.parser import read_program
from bayesreport.stan.reading import Reading

NO_MODEL = "the fit came with no model that can be sampled again"


def formulas_of(project: Project) -> dict[str, str]:
    """The main model's derived quantities."""
    return {name: about.formula for name, about in project.quantities.items() if about.formula}


def _same_draws(one: Fit, other: Fit) -> bool:
    shared = [name for name in one.posterior.names[:20] if name in other.posterior]
    return bool(shared) and np.array_equal(
        one.posterior.stack(shared), other.posterior.stack(shared)
    )


@dataclass(frozen=True)
class Extra:
    """`fit` is the main fit before any formula is added, or None when the work is only listed."""

    inputs: Inputs
    fit: Fit | None
    refitter: Refitter | None
    runner: Runner

    @property
    def project(self) -> Project:
        """The project."""
        return self.inputs.project

    def requests(self) -> list[Request]:
        """Supplied fits are always used. The rest need a model, and leave to sample."""
        wanted = self.project.sensitivity
        model = self.refitter.model if self.refitter else self.fit.model if self.fit else None
        mismatched = (
            self.inputs.model is not None and self.fit is not None and self.fit.model is None
        )
        found = [] if mismatched else requests.listed(self.project, model)
        chains = self.fit is None or self.fit.settings.kind == "mcmc"
        found = [requests.longer(2)] * (
            chains and (wanted.longer or bool(wanted.longer_fit))
        ) + found
        if self.inputs.refit and self.refitter:
            return found + requests.automatic(self.project, self.refitter.model, self.fit)
        # What the author listed and cannot be made is kept, so that the report can say so.
        return [
            r for r in found if self.supplied(r) or (self.inputs.refit and r.recipe == "listed")
        ]

    def supplied(self, request: Request) -> Files:
        """The files of a run that was made elsewhere."""
        wanted = self.project.sensitivity
        if request.recipe != "listed":
            return wanted.longer_fit if request == requests.longer(2) else ()
        return self.project.variant(request.purpose, request.position).fit

    def _inputs(self, request: Request) -> Inputs:
        """Another model takes the main one's data and bindings, as far as it declares them."""
        files = list(self.supplied(request)) or None
        if request.purpose != "model":
            checked = request.purpose == "longer" and isinstance(self.refitter, StanRefitter)
            model = self.inputs.model if checked else None
            return replace(
                self.inputs,
                fit=files,
                model=model,
                data=self.inputs.data if model else None,
                refit=False,
                use_r=False,
            )
        variant, options = self.project.sensitivity.models[request.position], self.project.data
        declared = Reading(*read_program(variant.stan), {}).flow.data if variant.stan else {}
        own = {
            key: {k: v for k, v in getattr(options, key).items() if k in declared}
            | getattr(variant, key)
            for key in ("columns", "constants")
        }
        project = self.project.model_copy(update={"data": options.model_copy(update=own)})
        return replace(
            self.inputs,
            project=project,
            fit=files,
            model=variant.stan,
            data=variant.data or self.inputs.data,
        )

    def job(self, request: Request) -> tuple[Job, Refitter]:
        """What to sample for a request, and what will finish the result."""
        refitter, sampling = self.refitter, main_sampling(self.project, self.fit)
        if request.purpose == "model":
            inputs = self._inputs(request)
            refitter = stan_refitter(inputs, inputs.model, self.runner)
        if refitter is None:
            raise NotDerivable(NO_MODEL)
        factor = request.position if request.purpose == "longer" else 1
        content = [(p.parameter, p.family, p.arguments) for p in request.changes]
        seed = seed_for(sampling.seed, request.purpose == "model", factor, content)
        sampling = replace(
            sampling, seed=seed, warmup=sampling.warmup * factor, draws=sampling.draws * factor
        )
        return refitter.job(request.changes, sampling), refitter

    def _reweighted(self, request: Request) -> Run | None:
        fit = self.fit
        if not (
            request.changes
            and fit
            and self.refitter
            and self.project.sensitivity.importance_sampling
        ):
            return None
        try:
            one = fit.settings.kind == "mcmc" and fit.settings.imputations == 1
            result = one and reweighted(fit, self.refitter.log_ratio(fit, request.changes))
        except NotDerivable:
            return None
        return (
            Run(request=request, fit=result[0], method="importance", pareto_k=result[1])
            if result
            else None
        )

    def runs(self, wanted: Sequence[Request], reweight: bool) -> list[Run]:
        """A fit for each request that is not a candidate prior set."""
        done: dict[str, Run] = {}
        pending: list[tuple[Request, Job, Refitter]] = []
        wanted = [request for request in wanted if request.purpose != "candidate"]
        self.runner.progress.stage("Preparing the extra runs", len(wanted))
        for request in wanted:
            try:
                if self.supplied(request):
                    completed = load_main(self._inputs(request), self.runner).completed
                    if (
                        completed.provenance
                        and completed.provenance.mismatch
                        and request.purpose in ("model", "longer")
                    ):
                        raise NotDerivable("its draws do not match its program and data")
                    if self.fit and _same_draws(self.fit, completed.fit):
                        raise NotDerivable("it holds the same draws as the main fit")
                    done[request.key] = Run(request=request, fit=completed.fit, method="supplied")
                elif reweight and (run := self._reweighted(request)):
                    done[request.key] = run
                else:
                    pending.append((request, *self.job(request)))
            except NotDerivable as reason:
                done[request.key] = Run(request=request, error=str(reason))
            self.runner.progress.advance()
        results = self.runner.run([job for _, job, _ in pending], "Sampling the extra runs")
        for (request, _, refitter), result in zip(pending, results, strict=True):
            if isinstance(result, str):
                done[request.key] = Run(request=request, error=result)
            else:
                done[request.key] = Run(
                    request=request, fit=refitter.finish(result, request.purpose == "model")
                )
        return [self._derived(done[request.key]) for request in wanted]

    def _derived(self, run: Run) -> Run:
        """A main formula means something else under another likelihood, so each has its own."""
        if run.fit is None:
            return run
        request, fit = run.request, run.fit
        if request.purpose == "model":
            return replace(
                run,
                fit=with_formulas(fit, self.project.sensitivity.models[request.position].formulas),
            )
        assert self.fit is not None
        if request.changes and self.fit.model:
            fit = replace(fit, model=changed(self.fit.model, request.changes))
        try:
            return replace(
                run,
                fit=with_formulas(replace(fit, levels=self.fit.levels), formulas_of(self.project)),
            )
        except ReportError:
            return Run(
                request=request, method=run.method, error="it lacks a quantity that a formula needs"
            )

    def marginals(self, runs: Sequence[Run]) -> dict[str | None, tuple[float, float] | str]:
        """Those that the author asks for, or that a Bayes factor between models needs."""
        rivals = {hypothesis.against for hypothesis in self.project.hypotheses} - {None}
        wanted: list[tuple[Request | None, Fit | None]] = [(None, self.fit)] * bool(
            rivals or self.project.model.marginal_likelihood
        )
        for run in runs if rivals else ():
            asked = run.request
            rival = (
                asked.purpose == "model"
                and self.project.variant("model", asked.position).label in rivals
            )
            wanted += [(asked, run.fit)] * bool(rival or asked.changes)
        found: dict[str | None, tuple[float, float] | str] = {}
        self.runner.progress.stage("Estimating marginal likelihoods", len(wanted))
        for request, fit in wanted:
            refitter = self.refitter
            if request and request.purpose == "model":
                inputs = self._inputs(request)
                refitter = inputs.model and stan_refitter(inputs, inputs.model, self.runner)
            try:
                if refitter is None or fit is None:
                    raise NotDerivable("the marginal likelihood needs a Stan program and its data")
                found[request.key if request else None] = refitter.log_marginal(
                    fit, request.changes if request else ()
                )
            except NotDerivable as reason:
                found[request.key if request else None] = str(reason)
            self.runner.progress.advance()
        return found

    def simulations(self, wanted: Sequence[Request]) -> list[Simulation]:
        """Prior predictions for the priors used, and then for each candidate."""
        options, seed = self.project.prior_predictive, main_sampling(self.project, self.fit).seed
        found = []
        for request in [None, *(each for each in wanted if each.purpose == "candidate")]:
            files = self.supplied(request) if request else options.fit
            try:
                if files:
                    made = self._supplied_prior(files)
                elif self.inputs.refit and self.refitter:
                    self.runner.progress.stage("Simulating from the priors")
                    made = self.refitter.simulate(
                        request.changes if request else (), options.draws, seed
                    )
                elif request:
                    raise NotDerivable(NO_MODEL)
                else:
                    continue
            except NotDerivable as reason:
                made = Simulation(error=str(reason))
            if made.draws is not None:
                prior = Fit(
                    posterior=made.draws,
                    levels=self.fit.levels
                    if self.fit
                    else self.refitter.levels
                    if self.refitter
                    else {},
                )
                made = replace(
                    made, draws=with_formulas(prior, formulas_of(self.project)).posterior
                )
            found.append(replace(made, request=request))
        return found

    def _supplied_prior(self, files: Files) -> Simulation:
        """A fit that holds prior draws beside its posterior, or one made with no likelihood."""
        fit = load_main(
            replace(self.inputs, fit=list(files), model=None, data=None), self.runner
        ).completed.fit
        if fit.prior is not None:
            outcomes = {
                o.name: o.prior_replicated for o in fit.outcomes if o.prior_replicated is not None
            }
            return Simulation(draws=fit.prior, outcomes=outcomes)
        outcomes = {o.name: o.replicated for o in fit.outcomes if o.replicated is not None}
        if not outcomes and self.refitter:
            outcomes = self.refitter.replicates(fit, self.project.prior_predictive.draws)
        if not outcomes:
            raise NotDerivable("the fit supplied holds no simulated outcomes")
        return Simulation(draws=fit.posterior, outcomes=outcomes, chains=fit)
