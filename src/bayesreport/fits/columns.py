"""Sort a flat table's columns into quantities, sampler statistics and pointwise results."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit, Outcome, Settings, Transitions
from bayesreport.stats.arrays import Floats

LOG_LIK = re.compile(r"log_?lik(?:elihood)?_?(?P<after>\w*)|(?P<before>\w+?)_log_?lik", re.I)
_REPLICATE = re.compile(r"(y\d*)_?(?:rep|ppc)", re.I)
REPLICATE_NAME = re.compile("(rep|ppc)$|^rep_")
"""What a program may call the replicates of one of its outcomes."""
_PREDICTION = re.compile(r"y\d*_?pred", re.I)
"""Set aside, but never compared with the data: these may be predictions for other cases."""


def fit_from_columns(draws: Draws, settings: Settings, source: str) -> Fit:
    """Apply Stan's naming conventions: `lp__` and its kin, `log_lik` and `y_rep`."""
    if repeated := [name for name, count in Counter(draws.names).items() if count > 1]:
        raise ReportError(f"{source} has more than one column named {repeated[0]}.")

    def column(*names: str) -> Floats | None:
        return next((draws[name] for name in names if name in draws), None)

    transitions = Transitions(
        log_density=column("log_p__", "lp__"),
        log_proposal=column("log_g__", "log_q__", "lp_approx__"),
        divergent=column("divergent__", "n_divergent__"),
        tree_depth=column("treedepth__"),
        energy=column("energy__"),
        step_size=column("stepsize__"),
    )
    arrays = [name for name in draws.variables if name not in draws]
    pointwise = {
        name: match["after"] or match["before"] or ""
        for name in arrays
        if (match := LOG_LIK.fullmatch(name))
    }
    replicates = {name: match[1] for name in arrays if (match := _REPLICATE.fullmatch(name))}
    sampler = [name for name in draws.names if name.endswith("__")]
    predictions = filter(_PREDICTION.fullmatch, arrays)
    posterior = draws.without([*sampler, *pointwise, *replicates, *predictions])
    if not posterior.keys:
        raise ReportError(f"{source} holds no quantities besides the sampler's own columns.")

    outcomes = [
        Outcome(name=name or variable, log_lik=flattened(draws, variable))
        for variable, name in pointwise.items()
    ]
    for variable, name in replicates.items():
        outcomes = with_replicates(outcomes, name, flattened(draws, variable))
    return Fit(
        posterior=posterior, settings=settings, transitions=transitions, outcomes=tuple(outcomes)
    )


def flattened(draws: Draws, variable: str) -> Floats:
    """A variable shaped (element, chain, draw), with its last index moving fastest."""
    return draws.array(variable).reshape(-1, draws.chains, draws.length)


def with_replicates(outcomes: Iterable[Outcome], name: str, values: Floats) -> list[Outcome]:
    """Add replicates to the outcome whose log-likelihood they belong with, or as a new one."""
    outcomes, values = list(outcomes), values.reshape(len(values), -1)
    for position, outcome in enumerate(outcomes):
        unnamed = len(outcomes) == 1 and LOG_LIK.fullmatch(outcome.name)
        fits = outcome.log_lik is not None and len(outcome.log_lik) == len(values)
        if (outcome.name == name or unnamed) and fits and outcome.replicated is None:
            outcomes[position] = replace(outcome, name=name, replicated=values)
            return outcomes
    return [*outcomes, Outcome(name=name, replicated=values)]


def refuse_repeated_chains(draws: Draws, sources: list[str]) -> None:
    """A chain given twice would make the chains seem to agree."""
    first = draws.store[draws.rows[:50]]
    for later in range(1, draws.chains):
        for earlier in range(later):
            alike = np.array_equal(first[:, earlier], first[:, later], equal_nan=True)
            if alike and np.ptp(np.nan_to_num(first[:, later]), axis=1).any():
                raise ReportError(
                    f"{sources[later]} holds the same draws as {sources[earlier]}. "
                    "Give each chain once."
                )
