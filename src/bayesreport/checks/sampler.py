"""Point 2: did Hamiltonian Monte Carlo itself run into trouble?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import (
    Finding,
    Status,
    not_applicable,
    not_run,
    verdict,
    without_chains,
    worst,
)
from bayesreport.project.schema import Thresholds
from bayesreport.results.analysis import Analysis
from bayesreport.roles import Private
from bayesreport.stats.arrays import Bools, Floats
from bayesreport.stats.classic import energy_fraction
from bayesreport.stats.normal import critical_z

_HAMILTONIAN = (None, "nuts", "hmc", "hamiltonian", "compound")


@dataclass(frozen=True)
class Chain:
    """What the sampler recorded of one chain."""

    divergences: int | None
    depth_hits: int | None
    deepest: int | None
    ebfmi: float | None
    step_size: float | None


@dataclass(frozen=True)
class Location:
    """The two quantities that best tell divergent transitions from the rest."""

    names: tuple[str, ...]
    median: float
    """The first one's median over the divergent transitions."""
    below: float
    """The share of all its draws below that."""
    clear: bool
    values: Private[Floats]
    divergent: Private[Bools]


@dataclass(frozen=True, kw_only=True)
class Sampler(Finding):
    """Divergences, tree depth and energy."""

    transitions: int
    divergences: int
    depth_hits: int | None
    lowest_ebfmi: float | None
    low_ebfmi_chains: int
    chains: tuple[Chain, ...]
    location: Location | None


def judge_divergences(divergent: Bools, limits: Thresholds) -> Status:
    """Any divergent transition earns a caution."""
    return verdict(fail=divergent.mean() >= limits.divergent_fail, caution=divergent.any())


def check(analysis: Analysis) -> Finding:
    """Tree depth is about speed and not validity, so it is reported and does not decide."""
    if finding := without_chains(analysis.fit.settings.kind):
        return finding
    fit, limits = analysis.fit, analysis.limits
    seen = fit.transitions
    if fit.settings.algorithm not in _HAMILTONIAN:
        return not_applicable("not_hamiltonian")
    if seen.divergent is None:
        return not_run("no_sampler_columns")
    divergent = seen.divergent > 0
    hits = seen.at_max_depth
    if seen.tree_depth is not None and fit.settings.max_depth:
        hits = (seen.tree_depth >= fit.settings.max_depth).astype(float)
    ebfmi = None
    if seen.energy is not None and fit.posterior.length > 2:
        ebfmi = energy_fraction(seen.energy)
        ebfmi = ebfmi if np.isfinite(ebfmi).all() else None
    low = 0 if ebfmi is None else int((ebfmi < limits.ebfmi).sum())
    status = worst([judge_divergences(divergent, limits), verdict(caution=low)])
    return Sampler(
        status=Status.NOT_RUN if status == Status.PASS and ebfmi is None else status,
        transitions=divergent.size,
        divergences=int(divergent.sum()),
        depth_hits=None if hits is None else int(hits.sum()),
        lowest_ebfmi=None if ebfmi is None else float(ebfmi.min()),
        low_ebfmi_chains=low,
        chains=tuple(
            Chain(
                int(divergent[i].sum()),
                None if hits is None else int(hits[i].sum()),
                None if seen.tree_depth is None else int(np.nan_to_num(seen.tree_depth[i]).max()),
                None if ebfmi is None else float(ebfmi[i]),
                None if seen.step_size is None else float(seen.step_size[i].mean()),
            )
            for i in range(fit.posterior.chains)
        ),
        location=_locate(analysis, divergent.ravel()) if divergent.any() else None,
    )


def _locate(analysis: Analysis, divergent: Bools) -> Location | None:
    table = analysis.table
    others = [table.names[i] for i in table.ranked(table.varying & ~table.summary.discrete)[:200]]
    names = list(dict.fromkeys([*analysis.varying_focal, *others]))
    if not names:
        return None
    values = analysis.fit.posterior.stack(names).reshape(len(names), -1)
    medians = np.median(values[:, divergent], axis=1)
    below = (values < medians[:, None]).mean(axis=1)
    order = np.argsort(-np.abs(below - 0.5), stable=True)[:2]
    # The median of n uniform ranks has a standard error of 1 / (2 sqrt(n)).
    least = max(0.2, critical_z(len(names)) / (2 * np.sqrt(divergent.sum())))
    first = order[0]
    return Location(
        tuple(names[i] for i in order),
        float(medians[first]),
        float(below[first]),
        bool(abs(below[first] - 0.5) > least),
        values[order],
        divergent,
    )
