"""Which extra runs can be had, and the inputs and the job of each."""

from dataclasses import dataclass, replace
from pathlib import Path

from bayesreport.backends.refitter import Refitter
from bayesreport.backends.registry import open_model
from bayesreport.errors import NotDerivable
from bayesreport.fits.fit import Fit
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import Job
from bayesreport.jobs.request import REGISTERED, LongerRun, OtherModel, Request, StandardPriors
from bayesreport.jobs.sampling import main_sampling, seed_for
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import Files, Project
from bayesreport.reasons import Reason
from bayesreport.runs import requests
from bayesreport.runs.planning import registered_priors

NO_MODEL, APPROXIMATE = Reason("no_model"), Reason("approximate_main")


def formulas_of(project: Project) -> dict[str, str]:
    """The main model's derived quantities."""
    return {name: about.formula for name, about in project.quantities.items() if about.formula}


@dataclass(frozen=True)
class ExtraRuns:
    """`fit` is the main fit before any formula is added, or None when the work is only listed."""

    inputs: Inputs
    fit: Fit | None
    refitter: Refitter | None
    runner: Runner

    @property
    def project(self) -> Project:
        """The project."""
        return self.inputs.project

    @property
    def approximate(self) -> bool:
        """Whether a sampled variant would differ from the main fit by its error too."""
        return self.fit is not None and self.fit.settings.kind == "approximation"

    def requests(self) -> list[Request]:
        """Supplied fits are always used. The rest need a model, and leave to sample."""
        wanted = self.project.sensitivity
        model = self.refitter.model if self.refitter else self.fit.model if self.fit else None
        mismatched = (
            self.inputs.model is not None and self.fit is not None and self.fit.model is None
        )
        found = [] if mismatched else requests.listed(self.project, model)
        chains = self.fit is None or self.fit.settings.kind == "mcmc"
        if chains and (wanted.longer or wanted.longer_fit):
            found.insert(0, LongerRun.of(2))
        if self.inputs.refit and self.refitter and not self.approximate:
            if planned := self.fit and registered_priors(self.inputs, self.refitter.model):
                purpose = requests.purpose_of(planned)
                found.append(
                    StandardPriors(
                        key=REGISTERED, purpose=purpose, changes=planned, recipe="registered"
                    )
                )
            return found + requests.automatic(self.project, self.refitter.model, self.fit)
        # What the author listed and cannot be made is kept, so that the report can say so.
        return [
            r for r in found if self.supplied(r) or (self.inputs.refit and r.listing(self.project))
        ]

    def supplied(self, request: Request) -> Files:
        """The files of a run that was made elsewhere."""
        return request.supplied(self.project)

    def inputs_for(self, request: Request) -> Inputs:
        """Another model takes the main one's data and bindings, as far as it declares them."""
        files = list(self.supplied(request)) or None
        if not isinstance(request, OtherModel):
            checked = (
                isinstance(request, LongerRun)
                and self.refitter
                and isinstance(self.inputs.model, Path)
            )
            model = self.inputs.model if checked else None
            return replace(
                self.inputs,
                fit=files,
                model=model,
                data=self.inputs.data if model else None,
                refit=False,
                use_r=False,
            )
        variant, options = request.listing(self.project), self.project.data
        declared = open_model(variant.stan).data_names if variant.stan else {}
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
        if isinstance(request, OtherModel):
            inputs = self.inputs_for(request)
            refitter = open_model(inputs.model).refitter(inputs, self.runner)
        if refitter is None:
            raise NotDerivable(NO_MODEL)
        if self.approximate:
            raise NotDerivable(APPROXIMATE)
        factor = request.factor if isinstance(request, LongerRun) else 1
        content = [(p.parameter, p.family, p.arguments) for p in request.changes]
        seed = seed_for(sampling.seed, isinstance(request, OtherModel), factor, content)
        sampling = replace(
            sampling, seed=seed, warmup=sampling.warmup * factor, draws=sampling.draws * factor
        )
        return refitter.job(request.changes, sampling), refitter
