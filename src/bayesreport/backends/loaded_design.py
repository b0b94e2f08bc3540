"""The design of a model that comes inside a fit, or as a live object. Implements `Design`."""

from dataclasses import dataclass, replace

from bayesreport.backends.protocol import LoadedFit, Scenario, SimulatedFits
from bayesreport.backends.refitter import Refitter
from bayesreport.errors import NotDerivable
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.fits.layout import Layout, layout_of
from bayesreport.jobs.execution import Runner
from bayesreport.jobs.job import digest
from bayesreport.jobs.sampling import Sampling
from bayesreport.model.description import Model
from bayesreport.project.plan import Content
from bayesreport.reasons import Reason

DESCRIBED = "description"
"""The key that tells such a plan's model from a program."""


def described(model: Model, layout: Layout) -> Content:
    """The `model` and `data` sections of a plan, which a finished fit can be set against."""
    equations = [each.latex for each in model.equations if each.part != "prior"]
    lines = [" ".join(each.split()) for each in model.formulas] or equations
    lines += [f"{o.outcome}: {o.family}, {o.link or 'no'} link" for o in model.likelihoods]
    lines += [f"{name}: {kind} contrasts" for name, kind in model.contrasts.items()]
    sizes = {f"observations of {name}": n for name, n in layout.observations.items()}
    sizes |= {f"levels of {name}": n for name, n in layout.groups.items()}
    return {
        "model": {"statements": "\n".join(lines), DESCRIBED: digest(*lines)[:12]},
        "data": {name: str(count) for name, count in sizes.items()},
    }


@dataclass(frozen=True)
class LoadedDesign:
    """Its draws are from the priors, or only stand for a fit."""

    loaded: LoadedFit
    model: Model

    @property
    def layout(self) -> Layout:
        """Of the rows that the model was given."""
        return layout_of(self.loaded.fit)

    @property
    def content(self) -> Content:
        """Its formulas or equations, and its size."""
        return described(self.model, self.layout)

    @property
    def obstacle(self) -> Reason | None:
        """Why nothing can be simulated from it."""
        return None if self.loaded.refitter else self.loaded.gaps.get("runs", Reason("no_model"))

    def refitter(self, runner: Runner) -> Refitter | None:
        """That of the fit."""
        return self.loaded.refitter

    def as_fit(self, draws: Draws, runner: Runner) -> Fit:
        """With all that the fit knows of its model."""
        return replace(self.loaded.fit, posterior=draws)

    def simulated(self, runner: Runner, sampling: Sampling, scenario: Scenario) -> SimulatedFits:
        """Only a regression that has a program of its own."""
        from bayesreport.backends.regressions.refitter import RegressionRefitter
        from bayesreport.backends.regressions.simulation_study import simulated

        if not isinstance(refitter := self.loaded.refitter, RegressionRefitter):
            raise NotDerivable(Reason("no_simulation_study"))
        return simulated(refitter, sampling, scenario)
