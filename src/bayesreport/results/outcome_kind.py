"""What sort of values an outcome takes."""

from bayesreport.model.description import Model
from bayesreport.model.families import FAMILIES
from bayesreport.stats import predictive
from bayesreport.stats.arrays import Floats

_UNBOUNDED_COUNTS = ("poisson", "neg_binomial", "negbinomial", "geometric")
_OTHER_DISCRETE = ("binomial", "bernoulli", "categorical", "cumulative", "ratio", "acat", "ordered")


def _family(model: Model | None, outcome: str) -> str:
    own = (each for each in (model.likelihoods if model else ()) if each.outcome == outcome)
    return next((each.family or "" for each in own), "").lower()


def kind_of(values: Floats, model: Model | None, outcome: str) -> predictive.Kind:
    """From its replicates. A count has no top to its scale, however small they are."""
    kind = predictive.kind_of(values)
    unbounded = any(name in _family(model, outcome) for name in _UNBOUNDED_COUNTS)
    return "count" if unbounded and kind != "continuous" else kind


def is_discrete(values: Floats | None, model: Model | None, outcome: str) -> bool | None:
    """Whether its likelihood is a probability and not a density. None where nothing shows it."""
    family = _family(model, outcome)
    if values is not None:
        return predictive.kind_of(values) != "continuous"
    if any(name in family for name in (*_UNBOUNDED_COUNTS, *_OTHER_DISCRETE)):
        return True
    return False if family in FAMILIES and FAMILIES[family].support != "joint" else None


def is_nominal(model: Model | None, outcome: str) -> bool:
    """Whether its values are categories with no order."""
    return "categorical" in _family(model, outcome)


def may_fit_zeros(model: Model | None, outcome: str) -> bool:
    """Whether its family has a parameter for the share of zeros, or is not known."""
    family = _family(model, outcome)
    return not family or "zero" in family or "hurdle" in family


def is_circular(model: Model | None, outcome: str) -> bool:
    """Whether its values are angles."""
    return "mises" in _family(model, outcome)
