"""The priors in rstanarm's `prior.info`, with the scales that were really used."""

from collections.abc import Iterator
from dataclasses import replace

from bayesreport.backends.r.calls import argument, deparse
from bayesreport.backends.rstanarm.names import Bracket
from bayesreport.model.description import Argument, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.rdata.objects import R

INTERCEPT = "(Intercept)"
_FAMILIES = {name: name for name in ("normal", "student_t", "cauchy", "exponential")}
_FAMILIES["laplace"] = "double_exponential"


def is_set(fit: R, name: str) -> bool:
    """Whether the call switches an option on."""
    return deparse(argument(fit["call"], name)) not in ("NULL", "FALSE", "F")


def _element(values: R, place: int) -> float:
    return float(values.value[place % len(values.value)])


def _stated(fit: R, name: str, like: Prior, place: int = 0) -> Prior:
    info, given = fit["prior.info"][name], name in fit["call"].tags
    like = replace(like, origin="user" if given else "default")
    if (dist := info["dist"].first) is None or info["dist"].kind != "strings":
        return replace(like, family="flat", proper=False)
    if dist not in _FAMILIES:
        statement = deparse(argument(fit["call"], name))
        return replace(like, family="unrecognised", proper=None, statement=statement)
    adjusted = info["adjusted_scale"].kind != "null"
    arguments: list[Argument]
    if dist == "exponential":
        arguments = [1 / info["adjusted_scale"].first if adjusted else info["rate"].first]
    else:
        scale = info["adjusted_scale" if adjusted else "scale"]
        arguments = [_element(each, place) for each in (info["location"], scale)]
        # The mean of a standardised outcome is zero but for rounding.
        arguments[0] = (
            0.0 if abs(float(arguments[0])) < 1e-12 * float(arguments[1]) else arguments[0]
        )
        arguments[:0] = [_element(info["df"], place)] if dist == "student_t" else []
    family = _FAMILIES[dist]
    return replace(
        like,
        family=family,
        arguments=dict(zip(FAMILIES[family].arguments, arguments, strict=True)),
        autoscaled=adjusted,
        # The draws of a positive parameter start at its prior's location.
        lower=arguments[-2] if like.lower == 0 and dist != "exponential" else like.lower,
    )


def _covariance(fit: R, terms: list[Bracket], dispersion: str | None) -> Iterator[Prior]:
    """What `decov` amounts to. Its settings are recycled over the terms that use them."""
    info, given = fit["prior.info"]["prior_covariance"], "prior_covariance" in fit["call"].tags
    like = Prior(parameter="", family="", role="scale", lower=0.0, relative_to=dispersion)
    like, several = replace(like, origin="user" if given else "default"), 0
    for place, term in enumerate(terms):
        shape, scale = (_element(info[name], place) for name in ("shape", "scale"))
        if len(term.coefs) == 1:
            family = "exponential" if shape == 1 else "gamma"
            arguments = dict[str, Argument](shape=shape) if shape != 1 else {}
            own = replace(like, family=family, arguments=arguments | {"rate": 1 / scale})
            yield replace(own, parameter=term.sds[0], exact=not dispersion, parameter_class="sd")
            continue
        # With three or more, rstanarm's construction is not quite the one that it documents.
        own = replace(like, approximated=len(term.coefs) > 2)
        concentration = _element(info["concentration"], 0)
        yield replace(
            own,
            parameter=f"sd_{term.group}",
            parameter_class="sd",
            covers=tuple(term.sds),
            family="decov",
            arguments={"shape": shape, "scale": scale, "concentration": concentration},
            approximated=own.approximated or len(set(info["concentration"].cells())) > 1,
        )
        yield replace(
            own,
            parameter=f"cor_{term.group}",
            parameter_class="cor",
            covers=tuple(term.correlations.values()),
            family="lkj_corr",
            arguments={"shape": _element(info["regularization"], several)},
            role="correlation",
            lower=None,
            relative_to=None,
            constraint="corr_matrix",
            size=len(term.coefs),
            exact=not own.approximated,
        )
        several += 1


def read_priors(
    fit: R, coefficients: list[str], auxiliary: str | None, terms: list[Bracket]
) -> Iterator[Prior]:
    """`coefficients` are the population-level ones, with any intercept."""
    like = Prior(parameter="", family="", role="effect", exact=True)
    slopes, rotated = [each for each in coefficients if each != INTERCEPT], is_set(fit, "QR")
    if INTERCEPT in coefficients:
        centred = bool(slopes) and not is_set(fit, "sparse")
        own = replace(
            like,
            parameter=INTERCEPT,
            parameter_class="Intercept",
            centred=centred,
            exact=not centred,
        )
        prior = _stated(fit, "prior_intercept", own)
        # By default, a normal outcome's intercept is centred on the outcome's mean.
        centre = prior.arguments.get("mean", 0)
        yield replace(prior, from_outcome=prior.origin == "default" and centre != 0)
    for place, name in enumerate(slopes):
        prior = _stated(
            fit, "prior", replace(like, parameter=name, parameter_class="b", rotated=rotated), place
        )
        # A Student-t is a normal variate put through a Cornish-Fisher expansion.
        approximated = prior.family in ("student_t", "cauchy")
        exact = not (rotated or approximated) and prior.family != "unrecognised"
        yield replace(prior, approximated=approximated, exact=exact)
    if auxiliary:
        own = replace(like, parameter=auxiliary, lower=0.0)
        yield _stated(
            fit, "prior_aux", replace(own, role="scale" if auxiliary == "sigma" else "other")
        )
    yield from _covariance(fit, terms, auxiliary)
