"""The conventional name of a prior, given its bounds."""

import math

from bayesreport.model.description import Argument, Prior
from bayesreport.model.families import FAMILIES, limits

_SYMMETRIC = ("normal", "std_normal", "normal_precision", "student_t", "cauchy", "logistic")


def conventional(prior: Prior) -> tuple[str, dict[str, Argument], bool]:
    """The title, the arguments, and whether bounds cut it in a way that the title does not say."""
    if prior.family == "flat" and prior.lower is not None and prior.upper is not None:
        return "Uniform", {"lower": prior.lower, "upper": prior.upper}, False
    family = FAMILIES.get(prior.family)
    title = family.title if family else prior.family
    title = "LKJ" if prior.constraint == "corr_matrix" and title == "LKJ-Cholesky" else title
    arguments: dict[str, float | str] = dict(prior.arguments)
    if prior.family == "std_normal":
        arguments = {"mean": 0.0, "sd": 1.0}
    if prior.family == "beta_proportion":
        # Under the title Beta, a mean and a precision would be read as the two shapes.
        mean, precision = (arguments.get(name, "") for name in ("mean", "precision"))
        if isinstance(mean, str) or isinstance(precision, str):
            title = "Beta-proportion"
        else:
            arguments = {"alpha": mean * precision, "beta": (1 - mean) * precision}
    centre = arguments.get("mean", arguments.get("location"))
    half = prior.family in _SYMMETRIC and centre == 0 == prior.lower and prior.upper is None
    natural = limits(prior.family, prior.arguments)
    if prior.family == "von_mises" and (prior.lower, prior.upper) == (-math.pi, math.pi):
        natural = (-math.pi, math.pi)
    cut = _cuts(prior.lower, natural[0], 1) or _cuts(prior.upper, natural[1], -1)
    if cut:
        # Once it is cut, a normal distribution's arguments are no longer its mean and SD.
        arguments = {{"mean": "location", "sd": "scale"}.get(k, k): v for k, v in arguments.items()}
    if half:
        return (
            f"Half-{title.lower() if title in ('Normal', 'Logistic') else title}",
            arguments,
            False,
        )
    return title, arguments, cut


def _cuts(bound: Argument | None, natural: Argument, side: int) -> bool:
    if bound is None or bound in (natural, -side * math.inf):
        return False
    return isinstance(bound, str) or isinstance(natural, str) or side * (bound - natural) > 0
