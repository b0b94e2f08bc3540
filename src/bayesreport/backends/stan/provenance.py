"""Are a program and its data consistent with the draws of a fit?

`lp__` less the recomputed log density is constant if they are. How far rounding alone moves it is
measured, by shaking the draws within their last stored digit.
"""

from dataclasses import replace

import numpy as np

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.derive import Deriver, count_draws, take
from bayesreport.backends.stan.engine import Values
from bayesreport.backends.stan.flow import RANDOM
from bayesreport.backends.stan.rounding import project
from bayesreport.fits.provenance import COMPARED_DRAWS, SHAKES, Consistency, often, with_densities
from bayesreport.language import syntax as s
from bayesreport.language.printer import show_program
from bayesreport.reasons import Reason
from bayesreport.stats.arrays import Floats, spread_out
from bayesreport.stats.rounding import allowance, shaken, stored_digits

_SOLVER_SLACK = 0.1


def deterministic(deriver: Deriver) -> list[str]:
    """The transformed parameters and generated quantities that a draw fixes."""
    program, flow = deriver.stan.program, deriver.stan.flow
    names = s.declared((*program.transformed_parameters, *program.generated_quantities))
    # A rounded draw can tip a comparison, so whole-number results are not held to it.
    real = (
        name for name, type in names.items() if type.base != "int" and name not in flow.shadowed
    )
    return [name for name in real if RANDOM not in flow.roots(s.name(name))]


def compare(
    deriver: Deriver, raw: Values, log_density: Floats | None, stored: Values
) -> Consistency:
    """`raw` holds the parameters as they were stored, and `stored` other variables of the fit."""
    stan = deriver.stan
    rows = spread_out(count_draws(raw), COMPARED_DRAWS)
    draws, rng = take(raw, rows), np.random.default_rng(0)
    digits = max(stored_digits(array) for array in draws.values())
    copies = [{n: shaken(x, digits, rng) for n, x in draws.items()} for _ in range(SHAKES)]
    batch = {name: np.concatenate([each[name] for each in (draws, *copies)]) for name in draws}
    generated = set(s.declared(stan.program.generated_quantities)) & set(stored)
    program = stan.program if generated else replace(stan.program, generated_quantities=())
    result = deriver.workers.evaluate(
        engine.evaluate, show_program(program), deriver.data, project(stan, batch), tuple(stored)
    ).result()
    solver = _SOLVER_SLACK * stan.uses_solver

    differ = []
    outputs = engine.by_variable(result.names, result.outputs)
    for name, values in outputs.items():
        ours, theirs = (
            values.reshape(1 + SHAKES, len(rows), -1),
            stored[name][rows].reshape(len(rows), -1),
        )
        with np.errstate(invalid="ignore"):
            slack = (
                ours[0].shape == theirs.shape
                and allowance(ours, theirs, digits, 1e-7 + solver) + 1e-10 + solver
            )
            if slack is False or often((np.abs(ours[0] - theirs) > slack).any(axis=1)):
                differ.append(name)
    found = Consistency(draws=len(rows), stored=tuple(outputs), stored_differ=tuple(differ))
    if log_density is None:
        return replace(found, untested=Reason("no_log_density"))
    if any(type.base == "unit_vector" for type in stan.flow.parameters.values()):
        return replace(
            found,
            untested=Reason("unit_vector"),
        )
    computed = result.log_density.reshape(1 + SHAKES, -1)
    return with_densities(found, computed, log_density[rows], digits, solver)
