"""Independent draws from a program's priors, for those that can be drawn from directly."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bayesreport.backends.stan.exactness import prior_bends, with_ancestors
from bayesreport.backends.stan.priors import read_priors
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.marginal import marginal
from bayesreport.names import index_of
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats


def _lkj(rng: np.random.Generator, shape: tuple[int, ...], eta: float) -> Floats:
    """Cholesky factors by the onion method (Lewandowski, Kurowicka and Joe, 2009)."""
    factor, order = np.zeros(shape), shape[-1]
    factor[..., 0, 0] = 1
    for row in range(1, order):
        length = rng.beta(row / 2, eta + (order - 1 - row) / 2, (*shape[:-2], 1))
        direction = rng.normal(size=(*shape[:-2], row))
        factor[..., row, :row] = (
            np.sqrt(length) * direction / np.linalg.norm(direction, axis=-1, keepdims=True)
        )
        factor[..., row, row] = np.sqrt(1 - length[..., 0])
    return factor


def _top_level(rng: np.random.Generator, prior: Prior, shape: tuple[int, ...]) -> Floats:
    numbers = [value for value in prior.arguments.values() if not isinstance(value, str)]
    fixed = len(numbers) == len(prior.arguments)
    if prior.constraint in ("cholesky_factor_corr", "corr_matrix"):
        cholesky = prior.constraint != "corr_matrix"
        if fixed and prior.family in (("lkj_corr_cholesky",) if cholesky else ("lkj_corr", "flat")):
            factor = _lkj(rng, shape, numbers[0] if numbers else 1)
            return factor if cholesky else factor @ factor.swapaxes(-1, -2)
    elif prior.constraint == "simplex" and fixed and prior.family in ("dirichlet", "flat"):
        return rng.dirichlet(np.full(shape[-1], numbers[0] if numbers else 1), shape[:-1])
    elif form := marginal(replace(prior, constraint=None)):
        values, whole = form.quantile(rng.random(shape)), prior.parameter == prior.variable
        if prior.constraint is None:
            return values
        if whole and "ordered" in prior.constraint:
            return np.sort(values, axis=-1)
        if (
            whole
            and prior.constraint == "sum_to_zero_vector"
            and prior.family in ("normal", "std_normal")
        ):
            return np.asarray(values - values.mean(axis=-1, keepdims=True))
    raise NotDerivable(Reason("no_direct_draws", prior.parameter))


def _hierarchical(
    rng: np.random.Generator,
    stan: StanModel,
    prior: Prior,
    shape: tuple[int, ...],
    drawn: dict[str, Floats],
) -> Floats:
    from scipy import stats

    term, *others = stan.priors_of(prior.variable)
    assert term.density is not None
    make = FAMILIES[prior.family].scipy
    # Cut by a bound, the density loses a share that depends on its parameters, which bends theirs.
    natural = prior.upper is None and prior.lower in (
        (None, 0) if FAMILIES[prior.family].support == "positive" else (None,)
    )
    if others or make is None or prior.constraint or not natural or prior.family == "lognormal":
        raise NotDerivable(Reason("no_direct_draws", prior.parameter))
    scopes = [{name: values[i] for name, values in drawn.items()} for i in range(shape[0])]

    def argument(expr: Expr) -> Floats:
        values = [stan.constants.value(expr, scope) for scope in scopes]
        if any(value is None for value in values) or np.shape(values[0]) not in ((), shape[1:]):
            raise NotDerivable(Reason("no_direct_draws", prior.parameter))
        return np.array([np.broadcast_to(value, shape[1:]) for value in values])

    return np.asarray(make(stats, *map(argument, term.density.args)).ppf(rng.random(shape)))


def draw_priors(
    stan: StanModel,
    priors: Sequence[Prior],
    count: int,
    seed: int,
    fixed: Mapping[str, Any] | None = None,
) -> dict[str, Floats]:
    """Draws shaped (draw, ...), with some parameters `fixed`. Of priors that overlap,
    the first stands."""
    rng, flow, drawn = np.random.default_rng(seed), stan.flow, dict[str, Floats]()
    shapes = {name: stan.constants.shape(type) for name, type in flow.parameters.items()}
    if unsized := [name for name, shape in shapes.items() if shape is None]:
        raise NotDerivable(Reason("size_unknown", unsized[0]))
    priors = [*priors, *(p for p in read_priors(stan) if p.variable in stan.latent)]
    bent = {name for bend in prior_bends(stan, priors) for name in bend.parameters}
    if changed := sorted(with_ancestors(stan, bent - set(fixed or ())) - set(fixed or ())):
        raise NotDerivable(Reason("no_direct_draws", changed[0]))
    waiting = {name: (count, *shape) for name, shape in shapes.items() if shape is not None}
    for name, value in (fixed or {}).items():
        try:
            drawn[name] = np.broadcast_to(np.asarray(value, dtype=float), waiting.pop(name)).copy()
        except ValueError:
            raise ReportError(f"The true value of {name} does not have its size.") from None
    while waiting:
        needs = {
            name: flow.parameters_of(
                *(
                    a
                    for t in stan.terms
                    if t.kind == "prior" and t.about == (name,) and t.density
                    for a in t.density.args
                )
            )
            for name in waiting
        }
        name = next((name for name, parents in needs.items() if set(parents) <= set(drawn)), "")
        if not name:
            raise NotDerivable(Reason("circular_priors"))
        shape, parts = waiting.pop(name), [prior for prior in priors if prior.variable == name]
        values = np.full(shape, np.nan)
        for prior in reversed(parts):
            if (
                prior.level == "hierarchical"
                and prior.parameter == name
                and prior.family in FAMILIES
            ):
                values = _hierarchical(rng, stan, prior, shape, drawn)
            elif prior.parameter == name:
                values = _top_level(rng, prior, shape)
            else:
                if prior.level == "hierarchical" or "any others" in prior.parameter:
                    raise NotDerivable(Reason("no_direct_draws", name))
                for element in prior.covers or (prior.parameter,):
                    place = tuple(int(i) - 1 for i in index_of(element).split(","))
                    if prior.constraint:
                        raise NotDerivable(Reason("mixed_constrained", name))
                    where: Any = (slice(None), *place)
                    values[where] = _top_level(rng, prior, (count,))
        drawn[name] = values
    return {name: drawn[name] for name in flow.parameters}
