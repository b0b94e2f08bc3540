"""A regression's parameters in the form that is sampled, and the way to and from a fit's draws.

Intercepts are centred, and deviations and spline weights are standardised, as in brms and rstanarm.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from bayesreport.errors import NotDerivable
from bayesreport.model.description import Model, Prior
from bayesreport.model.regression import Block, Predictor, Regression, Response
from bayesreport.reasons import Reason
from bayesreport.regression.design import Sample, matrix
from bayesreport.regression.evaluation import cholesky, correlation_matrix
from bayesreport.stats.arrays import Floats

Values = dict[str, Floats]
"""By each parameter's key, shaped (draw, ...)."""


@dataclass(frozen=True, eq=False)
class Free:
    """One parameter of the sampled form."""

    kind: Literal["scalar", "ordered", "simplex", "correlation", "standard"]
    quantities: tuple[str, ...]
    named: tuple[str, ...] = ()
    """The names that find its priors, one for each element, where they are not `quantities`."""
    shift: Mapping[str, float] = field(default_factory=dict)
    """What each coefficient is multiplied by, and then added, to centre an intercept."""
    pairs: Mapping[tuple[int, int], str] = field(default_factory=dict)
    sds: tuple[str, ...] = ()
    """For standardised values, the SD of each row."""

    def priors(self, model: Model) -> list[Prior]:
        """One for each element, or one for a simplex or a correlation matrix."""
        names = self.named or self.quantities
        names = {"standard": (), "simplex": names[:1], "correlation": names[:1]}.get(
            self.kind, names
        )
        found = [model.prior_of(name) for name in names]
        if None in found:
            raise NotDerivable(Reason("no_density", names[found.index(None)]))
        return list(filter(None, found))


def centring(response: Response, predictor: Predictor, regression: Regression) -> dict[str, float]:
    """The mean of each column that is centred."""
    slopes = [c for c in predictor.coefficients if c.column.parts and not c.monotonic]
    if predictor.centred is None:
        return {}
    means = matrix((c.column for c in slopes), response.own(regression.data)).mean(axis=0)
    return {c.quantity: float(mean) for c, mean in zip(slopes, means, strict=True)}


def _of_predictor(regression: Regression, response: Response, name: str) -> Iterator[Free]:
    predictor = response.predictors[name]
    means, own = centring(response, predictor, regression), predictor.centred
    for each in predictor.coefficients:
        if own and each.quantity == predictor.intercept:
            yield Free("scalar", (each.quantity,), (own,), means)
        else:
            yield Free("scalar", (each.quantity,))
        yield from (Free("simplex", step.shares) for step in each.monotonic)
    if name == "mu" and (cuts := response.thresholds):
        named = tuple(f"{own}[{k + 1}]" for k in range(len(cuts))) if own else cuts
        shift = {quantity: -mean for quantity, mean in means.items()}
        if response.family == "cumulative":
            yield Free("ordered", cuts, named, shift)
        else:
            yield from (Free("scalar", (q,), (n,), shift) for q, n in zip(cuts, named, strict=True))
    for smooth in predictor.smooths:
        yield from (Free("scalar", (each,)) for each in (*smooth.unpenalised, *smooth.penalised))
        yield from (Free("standard", each, sds=(sd,)) for sd, each in smooth.penalised.items())


def _of_block(block: Block) -> Iterator[Free]:
    yield from (Free("scalar", (each.sd,)) for each in block.deviations)
    if pairs := block.correlations:
        yield Free("correlation", tuple(pairs.values()), pairs=pairs)
    for together in [block.deviations] if pairs else [(each,) for each in block.deviations]:
        quantities = tuple(name for each in together for name in each.quantities)
        yield Free("standard", quantities, pairs=pairs, sds=tuple(each.sd for each in together))


@dataclass(frozen=True, eq=False)
class Parameters:
    """All that a regression samples."""

    regression: Regression

    @cached_property
    def free(self) -> dict[str, Free]:
        """By a key that is a name in Stan."""
        regression, found = self.regression, list[Free]()
        for response in regression.responses:
            for name, each in response.parameters.items():
                if isinstance(each, Predictor):
                    found += _of_predictor(regression, response, name)
                elif isinstance(each, str):
                    found.append(Free("scalar", (each,)))
        found += [free for block in regression.blocks for free in _of_block(block)]
        if pairs := regression.residual_correlations:
            found.append(Free("correlation", tuple(pairs.values()), pairs=pairs))
        once = {each.quantities: each for each in found}
        return {f"p{i + 1}": each for i, each in enumerate(once.values())}

    @cached_property
    def keys(self) -> dict[str, str]:
        """The parameter that each quantity comes from."""
        return {name: key for key, each in self.free.items() for name in each.quantities}

    def sampled(self, free: Free, sample: Sample) -> Floats:
        """One parameter's values, from a fit's draws."""
        if free.kind == "correlation":
            return cholesky(correlation_matrix(free.pairs, sample))
        values = sample(free.quantities).T
        if free.kind == "standard":
            values = values.reshape(len(values), len(free.sds), -1) / sample(free.sds).T[..., None]
            if free.pairs:
                return np.linalg.solve(cholesky(correlation_matrix(free.pairs, sample)), values)
            return values[:, 0]
        if free.shift:
            values = values + (list(free.shift.values()) @ sample(list(free.shift)))[:, None]
        return values[:, 0] if free.kind == "scalar" else values

    def reported(self, values: Values) -> dict[str, Floats]:
        """Each quantity's draws, from those of the sampled form."""

        def of(quantity: str) -> Floats:
            return values[self.keys[quantity]]

        found = Values()
        for key, free in self.free.items():
            own = values[key]
            if free.kind == "correlation":
                first, second = np.array(list(free.pairs)).T
                own = (own @ own.swapaxes(1, 2))[:, first, second]
            elif free.kind == "standard":
                own = of(next(iter(free.pairs.values()))) @ own if free.pairs else own[:, None]
                own = own * np.stack([of(sd) for sd in free.sds], axis=1)[..., None]
            own = own.reshape(len(own), -1)
            own = own - np.reshape(sum(of(name) * by for name, by in free.shift.items()), (-1, 1))
            found |= dict(zip(free.quantities, own.T, strict=True))
            if free.named:
                found |= {
                    name: each
                    for name, each in zip(
                        free.named, values[key].reshape(len(own), -1).T, strict=True
                    )
                    if name not in found
                }
        return found
