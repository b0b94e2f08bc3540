"""Estimates on the scale of the response, for a model with a known link."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate
from bayesreport.stats.arrays import Floats

Kind = Literal["baseline", "typical", "new", "ratio"]


@dataclass(frozen=True)
class Response:
    """With all predictors at zero, for a typical or a new group; or one coefficient's ratio."""

    kind: Kind
    coefficient: str | None
    estimate: Estimate


def _inverse(link: str, values: Floats) -> Floats:
    from scipy.special import expit, ndtr

    return np.asarray({"logit": expit, "probit": ndtr, "log": np.exp}[link](values))


def responses(analysis: Analysis) -> tuple[Response, ...]:
    """Probabilities are in percent."""
    draws, scale = analysis.fit.posterior, analysis.fit.model and analysis.fit.model.response_scale
    if not scale:
        return ()
    rows: list[tuple[Kind, str | None, Floats]] = []
    factor = 100 if scale.mean == "probability" else 1
    with np.errstate(over="ignore"):
        if scale.intercept:
            centre, rng = draws[scale.intercept], np.random.default_rng(0)
            rows.append(
                (
                    "typical" if scale.sds else "baseline",
                    None,
                    factor * _inverse(scale.link, centre),
                )
            )
            if scale.sds and all(name in draws for name in scale.sds):
                new = centre + sum(
                    draws[name] * rng.normal(size=centre.shape) for name in scale.sds
                )
                rows.append(("new", None, factor * _inverse(scale.link, new)))
        slopes = [
            name for name in scale.slopes if name in analysis.focal and scale.link != "probit"
        ]
        rows += [("ratio", name, np.exp(draws[name])) for name in slopes]
    if not rows:
        return ()
    derived = Draws.of(
        (Key(f"{kind} {name or ''}".strip()) for kind, name, _ in rows),
        np.array([row[2] for row in rows]),
    )
    table = analysis.summarised(derived)
    return tuple(Response(kind, name, table.at(i)) for i, (kind, name, _) in enumerate(rows))
