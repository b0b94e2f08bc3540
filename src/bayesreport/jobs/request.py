"""The kinds of extra run. A request holds no label, so that a label can change freely."""

from dataclasses import dataclass
from typing import Literal

from bayesreport.project.distributions import Changes
from bayesreport.project.schema import Files, ModelVariant, PriorVariant, Project

Purpose = Literal["longer", "variance", "effect", "model", "candidate"]
Recipe = Literal[
    "halved", "doubled", "diffuse", "family", "on_sd", "peaked", "proper", "registered"
]
REGISTERED = "registered"
"""The key of the run under the priors that a plan holds."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One extra run that is wanted."""

    key: str
    purpose: Purpose
    """The check under which it is filed."""
    changes: Changes = ()

    def listing(self, project: Project) -> PriorVariant | ModelVariant | None:
        """What the author wrote of it. None for a run that a rule chose."""
        return None

    def supplied(self, project: Project) -> Files:
        """Its files, if it was made elsewhere."""
        listing = self.listing(project)
        return listing.fit if listing else ()


@dataclass(frozen=True, kw_only=True)
class LongerRun(Request):
    """An independent run of `factor` times the length."""

    factor: int
    purpose: Purpose = "longer"

    @classmethod
    def of(cls, factor: int) -> "LongerRun":
        """With its key."""
        return cls(key=f"longer-{factor}", factor=factor)

    def supplied(self, project: Project) -> Files:
        """The author can supply only the first."""
        return project.sensitivity.longer_fit if self.factor == 2 else ()


@dataclass(frozen=True, kw_only=True)
class StandardPriors(Request):
    """Other priors, chosen by rule."""

    recipe: Recipe


@dataclass(frozen=True, kw_only=True)
class ListedPriors(Request):
    """One of `[[sensitivity.priors]]`."""

    position: int

    def listing(self, project: Project) -> PriorVariant:
        """Its table."""
        return project.sensitivity.priors[self.position]


@dataclass(frozen=True, kw_only=True)
class CandidatePriors(Request):
    """One of `[[prior_predictive.candidates]]`, which is simulated from and not fitted."""

    position: int
    purpose: Purpose = "candidate"

    def listing(self, project: Project) -> PriorVariant:
        """Its table."""
        return project.prior_predictive.candidates[self.position]


@dataclass(frozen=True, kw_only=True)
class OtherModel(Request):
    """One of `[[sensitivity.models]]`."""

    position: int
    purpose: Purpose = "model"

    def listing(self, project: Project) -> ModelVariant:
        """Its table."""
        return project.sensitivity.models[self.position]


def other_models(project: Project) -> list[OtherModel]:
    """In the order of the project file."""
    count = len(project.sensitivity.models)
    return [OtherModel(key=f"model-{i + 1}", position=i) for i in range(count)]


def rival(project: Project, label: str) -> OtherModel:
    """The model that a hypothesis is set against."""
    return next(each for each in other_models(project) if each.listing(project).label == label)
