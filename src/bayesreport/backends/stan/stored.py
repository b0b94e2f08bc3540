"""Are a program's own `log_lik` and `y_rep` what their names suggest?

Either may belong to held-out data, or leave out a truncation, and no name shows that.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.derive import Deriver, count_draws, take
from bayesreport.backends.stan.flow import RANDOM, Flow
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import LIKELIHOOD
from bayesreport.backends.stan.variants import without_terms
from bayesreport.errors import NotDerivable
from bayesreport.language import syntax as s
from bayesreport.language.printer import show_program
from bayesreport.stats.arrays import Floats, Ints, spread_out
from bayesreport.stats.rounding import stored_digits

_DRAWS = 40
_REPLICATES = 200
_LARGEST_Z = 4.5


def _precision(stored: Floats) -> float:
    """The relative error to allow, since the parameters were rounded as the terms were."""
    return min(0.01, 100 * 10.0 ** -min(stored_digits(stored), 8))


def _groupings(stan: StanModel, terms: int, groups: int) -> Iterator[Ints]:
    if terms % groups == 0:
        yield np.arange(terms) // (terms // groups)
        yield np.arange(terms) % groups
    for values in stan.data.values():
        if not isinstance(values, np.ndarray) or values.ndim != 1 or values.dtype.kind != "i":
            continue
        if len(values) == terms:
            yield np.unique(values, return_inverse=True)[1]
        elif len(values) == groups and np.min(values) > 0 and np.sum(values) == terms:
            yield np.repeat(np.arange(groups), values)


def same_likelihood(stan: StanModel, stored: Floats, derived: Floats) -> bool:
    """Whether stored terms (term, draw) are the derived ones, or the same in other groups."""
    rows = spread_out(derived.shape[1], _DRAWS)
    theirs, ours = stored[:, rows].astype(float), derived[:, rows].astype(float)
    slack = _precision(theirs) + 0.01 * stan.uses_solver

    def close(one: Floats, other: Floats) -> bool:
        return one.shape == other.shape and np.allclose(one, other, slack, slack)

    if len(theirs) == len(ours):
        return close(np.sort(theirs, axis=0), np.sort(ours, axis=0))
    if len(theirs) > len(ours):
        # A term that is always 0 stands for a value that was left out, and is no observation.
        return bool(theirs.any(axis=1).all()) and close(theirs.sum(axis=0), ours.sum(axis=0))
    for codes in _groupings(stan, len(ours), len(theirs)) if len(theirs) > 1 else ():
        sums = np.zeros((codes.max() + 1, len(rows)))
        np.add.at(sums, codes, ours)
        if close(theirs, sums):
            return True
    return False


def tracks_density(deriver: Deriver, stored: Floats) -> bool | None:
    """Whether stored terms add up to the log density less its priors. None if that is unknown."""
    stan = deriver.stan
    rows = spread_out(count_draws(deriver.values), _DRAWS)
    values, theirs = take(deriver.values, rows), stored[:, rows].astype(float)
    known = [term for term in stan.terms if term.kind in LIKELIHOOD or term.of_data]
    doubts = [term for term in stan.unclassified if not term.of_data]
    program = replace(stan.program, generated_quantities=())

    def density(program: s.Program) -> Floats:
        code = show_program(program)
        return deriver.workers.evaluate(engine.log_density, code, deriver.data, values).result()

    slack = _precision(theirs) * np.sqrt(len(theirs)) * (1 + np.abs(theirs).mean())
    try:
        whole = density(program)
        for likelihood in [known, [*known, *doubts]][: 1 + bool(doubts)]:
            gaps = whole - density(without_terms(program, likelihood)) - theirs.sum(axis=0)
            gaps = gaps[np.isfinite(gaps)]
            if len(gaps) > len(rows) / 2 and np.ptp(gaps) <= slack + 0.1 * stan.uses_solver:
                return True
    except NotDerivable:
        return None
    # A function that adds to the target may hold priors and likelihood both.
    return None if any(t.value == s.NONE and t.density is None for t in doubts) else False


def _behind(stan: StanModel, variable: str) -> set[str]:
    # Without the model block, whose local names the generated quantities may use again.
    return Flow(replace(stan.program, model=())).roots(s.name(variable))


def _modelled(stan: StanModel) -> set[str]:
    """The data that the density reads, and the sizes of those data."""
    flow = stan.flow
    read = [value for term in stan.terms for value in term.inputs]
    read += [loop.over for term in stan.terms for loop in term.loops]
    data = flow.data_of(*read)
    types = [*(flow.data[name] for name in data), *flow.parameters.values()]
    return data | flow.data_of(*(size for type in types for size in type.shape))


def of_modelled_data(stan: StanModel, variable: str) -> bool:
    """Whether a variable depends on data that the model reads, and on no others."""
    data = _behind(stan, variable) & set(stan.flow.data)
    return any(stan.flow.data[name].shape for name in data) and data <= _modelled(stan)


def may_replicate(stan: StanModel, variable: str, outcome: str) -> bool:
    """Whether a generated quantity is random, has an outcome's size, and reads no new data."""
    flow, roots = stan.flow, _behind(stan, variable)
    type = s.declared(stan.program.generated_quantities).get(variable)
    if type is None or outcome not in flow.types or RANDOM not in roots:
        return False
    shapes = [stan.constants.shape(each) or each.shape for each in (type, flow.types[outcome])]
    modelled = _modelled(stan)
    of_model = outcome in modelled or outcome in stan.outcomes
    posterior = bool(roots & set(flow.parameters))
    return of_model and posterior and shapes[0] == shapes[1] and roots & set(flow.data) <= modelled


def same_predictions(deriver: Deriver, outcome: str, stored: Floats) -> bool:
    """Sign tests of stored replicates (observation, draw) against derived ones, draw by draw."""
    total = count_draws(deriver.values)
    if stored.shape != (deriver.sizes[outcome], total):
        return False
    theirs = stored[:, spread_out(total, _REPLICATES)]
    # Seeds far from any that the sampler had, whose draws would then be the same ones.
    ours, other = (deriver.replicates(outcome, _REPLICATES, seed) for seed in (900_001, 950_001))
    with np.errstate(invalid="ignore"):
        tests = (theirs - ours, np.abs(theirs - other) - np.abs(ours - other))
    for differences in tests:
        signs = np.sign(np.nan_to_num(differences))
        sums, counts = signs.sum(axis=1), np.abs(signs).sum(axis=1)
        each = sums[counts > 0] ** 2 / counts[counts > 0]
        # The cube root of a chi-square is close to normal (Wilson and Hilferty, 1931).
        variance = 2 / (9 * max(len(each), 1))
        apart = each.size and (np.cbrt(each.mean()) - 1 + variance) / np.sqrt(variance)
        if max(apart, abs(sums.sum()) / np.sqrt(max(counts.sum(), 1))) > _LARGEST_Z:
            return False
    return True
