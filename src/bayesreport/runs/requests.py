"""Which extra runs a project wants, and the standard set for one that lists none."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.fits.fit import Fit
from bayesreport.jobs.request import (
    CandidatePriors,
    ListedPriors,
    Purpose,
    Recipe,
    Request,
    StandardPriors,
    other_models,
)
from bayesreport.model.description import Argument, Model, Prior
from bayesreport.model.distance import differ
from bayesreport.model.families import FAMILIES
from bayesreport.model.marginal import marginal
from bayesreport.project.distributions import Changes, parse_changes
from bayesreport.project.schema import PriorVariant, Project
from bayesreport.stats.arrays import Floats

_MOST_ONE_AT_A_TIME = 6


def purpose_of(changes: Changes) -> Purpose:
    """The check under which a change of these priors is filed."""
    return (
        "variance"
        if changes and all(p.role in ("scale", "correlation") for p in changes)
        else "effect"
    )


def _changes(variant: PriorVariant, model: Model | None, where: str) -> Changes:
    if not variant.set:
        return ()
    if model is None or not model.priors:
        raise ReportError(f"{where} sets priors, which needs the model. Give stan under [model].")
    return parse_changes(variant.set, model, where)


def listed(project: Project, model: Model | None) -> list[Request]:
    """The author's own variants and candidate priors."""
    found: list[Request] = []
    for i, variant in enumerate(project.sensitivity.priors):
        changes = _changes(variant, model, f"[[sensitivity.priors]] “{variant.label}”")
        found.append(
            ListedPriors(
                key=f"priors-{i + 1}",
                purpose=variant.about or purpose_of(changes),
                position=i,
                changes=changes,
            )
        )
    found += other_models(project)
    for i, variant in enumerate(project.prior_predictive.candidates):
        changes = _changes(variant, model, f"[[prior_predictive.candidates]] “{variant.label}”")
        found.append(CandidatePriors(key=f"candidate-{i + 1}", position=i, changes=changes))
    return found


def widened(prior: Prior, factor: float) -> Prior | None:
    """The prior stretched about its centre, or about zero. None where it has no width to change."""
    values = {k: v for k, v in prior.arguments.items() if not isinstance(v, str)}
    family = FAMILIES.get(prior.family)
    if family is None or len(values) < len(prior.arguments):
        return None
    if prior.family == "std_normal":
        return replace(prior, family="normal", arguments={"mean": 0.0, "sd": factor})
    powers = {"sd": 1, "sdlog": 1, "scale": 1, "rate": -1} if family.support != "joint" else {}
    powers |= {"precision": -2} if prior.family == "normal_precision" else {}
    name = next((name for name in values if name in powers), None)
    if name is None:
        return None
    return replace(
        prior, arguments={**values, name: float(f"{values[name] * factor ** powers[name]:.6g}")}
    )


def _round(value: float) -> float:
    return float(f"{value:.2g}")


def _median(prior: Prior) -> float | None:
    """None where the prior is so diffuse that its middle is no guide to the scale."""
    form = marginal(prior)
    if form is None or ("gamma" in prior.family and float(prior.arguments["shape"]) <= 0.1):
        return None
    median = float(form.quantile(np.array(0.5)))
    return median if 1e-6 < median < 1e6 else None


def _other_families(prior: Prior) -> Iterator[Prior]:
    """For a scale, a light and a heavy tail with the same median."""
    if prior.family.startswith("lkj"):
        yield replace(prior, arguments={"shape": 1.0 if prior.arguments["shape"] != 1 else 2.0})
    elif prior.role == "scale" and prior.lower == 0 and (median := _median(prior)):
        others: dict[str, dict[str, Argument]] = {
            "exponential": {"rate": _round(math.log(2) / median)},
            "student_t": {"df": 3.0, "location": 0.0, "scale": _round(median / 0.765)},
            "normal": {"mean": 0.0, "sd": _round(median / 0.674)},
        }
        for family in [family for family in others if family != prior.family][:2]:
            yield replace(prior, family=family, arguments=others[family])


def _draws(prior: Prior, fit: Fit | None) -> Floats | None:
    covered = prior.covers or (prior.parameter,)
    names = [name for each in covered for name in fit.posterior.expand(each)] if fit else []
    return fit.posterior.stack(names) if fit and names else None


def _on_sd(prior: Prior, fit: Fit | None) -> list[Prior]:
    """For a scale whose prior has no usable median: an exponential and a half-normal SD.

    Their median is the posterior's upper limit. On a variance or a precision, each is the
    distribution that such an SD implies.
    """
    draws = _draws(prior, fit)
    if prior.role != "scale" or prior.lower != 0 or not prior.proper or draws is None:
        return []
    if _median(prior) or not marginal(prior) or not (np.isfinite(draws) & (draws > 0)).all():
        return []
    median = float(np.quantile(draws ** (1 / prior.power), 0.975))
    rate, sd = math.log(2) / median, median / 0.674
    forms: dict[float, dict[str, dict[str, float]]] = {
        1: {"exponential": {"rate": rate}, "normal": {"mean": 0, "sd": sd}},
        2: {
            "weibull": {"shape": 0.5, "scale": rate**-2},
            "gamma": {"shape": 0.5, "rate": 0.5 / sd**2},
        },
        -2: {
            "frechet": {"shape": 0.5, "scale": rate**2},
            "inv_gamma": {"shape": 0.5, "scale": 0.5 / sd**2},
        },
    }
    return [
        replace(prior, family=family, arguments={k: _round(v) for k, v in arguments.items()})
        for family, arguments in forms.get(prior.power, {}).items()
    ]


def _peaked(prior: Prior) -> Prior | None:
    """For a prior on an interval, which has no width to change, one with more in its middle."""
    values = {k: v for k, v in prior.arguments.items() if not isinstance(v, str)}
    if prior.constraint or prior.role == "scale" or len(values) < len(prior.arguments):
        return None
    if prior.family == "beta":
        return replace(prior, arguments={name: 2 * value for name, value in values.items()})
    low, high = (prior.lower, prior.upper)
    if prior.family not in ("flat", "uniform") or isinstance(low, str) or isinstance(high, str):
        return None
    if low is None or high is None or (values and (low, high) != tuple(values.values())):
        return None
    if (low, high) == (0, 1):
        return replace(prior, family="beta", arguments={"alpha": 2.0, "beta": 2.0})
    arguments: dict[str, Argument] = {"mean": (low + high) / 2, "sd": _round((high - low) / 4)}
    return replace(prior, family="normal", arguments=arguments)


def _proper(prior: Prior, fit: Fit | None) -> Prior | None:
    """In place of an improper prior, a normal one ten times as wide as the draws are large."""
    draws = _draws(prior, fit)
    size = 0 if draws is None else float(np.sqrt(np.mean(draws**2, axis=(1, 2))).max())
    if prior.proper is not False or not 0 < size < math.inf:
        return None
    arguments: dict[str, Argument] = {"mean": 0.0, "sd": float(f"{10 * size:.1g}")}
    return replace(prior, family="normal", arguments=arguments, proper=True)


def is_real(change: Prior, model: Model) -> bool:
    """Whether a new prior differs enough from the one that it replaces."""
    same = (prior for prior in model.priors if prior.parameter == change.parameter)
    old = next(same, None) or model.prior_of(change.parameter)
    return old is None or differ(old, change)


def automatic(project: Project, model: Model, fit: Fit | None) -> list[Request]:
    """Each width halved and doubled, and the standard variants where the author lists none."""
    top = [
        prior for prior in model.priors if prior.level == "top" and prior.family != "unrecognised"
    ]
    kinds = [[p for p in top if purpose_of((p,)) == purpose] for purpose in ("variance", "effect")]
    variants: list[tuple[Recipe, list[Prior | None]]] = []
    if project.sensitivity.widths:
        stretchable = [prior for prior in top if widened(prior, 2)]
        for group in (
            [[p] for p in stretchable] if len(stretchable) <= _MOST_ONE_AT_A_TIME else kinds
        ):
            variants += [
                ("halved", [widened(p, 0.5) for p in group]),
                ("doubled", [widened(p, 2) for p in group]),
            ]
    if not project.sensitivity.priors:
        alternatives = [list(_other_families(prior)) for prior in kinds[0] if prior.role == "scale"]
        variants += [("family", [each[i] for each in alternatives if each]) for i in range(2)]
        variants += [
            ("family", [o for p in kinds[0] if p.role == "correlation" for o in _other_families(p)])
        ]
        wider = [_on_sd(prior, fit) for prior in kinds[0]]
        variants += [("on_sd", [each[i] for each in wider if each]) for i in range(2)]
        variants += [("peaked", [_peaked(prior) for prior in kinds[1]])]
        variants += [("diffuse", [widened(p, 10) for p in kinds[1] if p.role == "effect"])]
        variants += [("proper", [_proper(prior, fit) for prior in group]) for group in kinds]
    real = (
        (recipe, tuple(prior for prior in priors if prior and is_real(prior, model)))
        for recipe, priors in variants
    )
    kept = [(recipe, changes) for recipe, changes in real if changes]
    return [
        StandardPriors(
            key=f"standard-{i + 1}", purpose=purpose_of(changes), recipe=recipe, changes=changes
        )
        for i, (recipe, changes) in enumerate(kept)
    ]
