"""Point 2: have the chains converged?"""

from dataclasses import dataclass

import numpy as np

from bayesreport.checks.finding import Finding, Status, not_run, verdict, without_chains
from bayesreport.fits.draws import Draws
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate, Named
from bayesreport.roles import Private
from bayesreport.stats.arrays import Floats, Ints, spread_out
from bayesreport.stats.classic import gelman_rubin, geweke, multivariate_gelman_rubin

RANK_BINS = 20
_CLASSIC_LEAST_DRAWS = 50


@dataclass(frozen=True, kw_only=True)
class Mixing:
    """R-hat over all the quantities of a fit."""

    status: Status
    judged: int
    largest: Estimate | None
    high: Named
    """R-hat is above the limit for caution."""
    stuck: Named
    non_finite: Named
    constant: Named
    broken: bool
    """A sampled parameter is stuck or not finite."""
    log_density: float | None
    """Its R-hat, where that is above the limit for caution and above every quantity's."""


@dataclass(frozen=True)
class Classic:
    """The older diagnostics of one quantity."""

    name: str
    psrf: float
    psrf_upper: float
    geweke: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Convergence(Finding):
    """The verdict, and the chains of the quantities shown."""

    mixing: Mixing
    classic: tuple[Classic, ...]
    multivariate_psrf: float
    shown: tuple[str, ...]
    traces: Private[Floats]
    trace_draws: Private[Ints]
    ranks: Private[Floats]
    """The share of each chain's draws in each bin of the pooled ranks."""
    course_draws: Private[Ints]
    course: Private[Floats]
    """The Gelman-Rubin factor and its upper limit, shaped (limit, quantity, length)."""


def _log_density_rhat(analysis: Analysis) -> float:
    values = analysis.fit.transitions.log_density
    if values is None:
        return np.nan
    return analysis.summarised(Draws.from_arrays({"log density": values})).at(0).rhat


def mixing(analysis: Analysis) -> Mixing:
    """Judge R-hat, and look for chains that never move."""
    table, draws, model = analysis.table, analysis.fit.posterior, analysis.fit.model
    s = table.summary
    if model and model.sampled is not None:
        names = set(model.sampled)
        sampled = np.array([key.variable in names or key.name in names for key in draws.keys])
        stuck = sampled & (s.stuck | s.constant)
        broken = bool((stuck | sampled & ~s.finite).any())
    else:
        # With roles unknown, only a fit in which nothing moves is surely broken.
        stuck = s.stuck if table.varying.any() else s.constant
        broken = bool((s.stuck | ~table.varying).all()) and draws.length > 1
    high = s.rhat > analysis.limits.rhat_caution
    overall = _log_density_rhat(analysis)
    lagging = overall > np.fmax.reduce(s.rhat, initial=analysis.limits.rhat_caution)
    status = verdict(
        fail=broken or (s.rhat > analysis.limits.rhat_fail).any(),
        caution=high.any()
        or lagging
        or stuck.any()
        or not s.finite.all()
        or draws.chains == analysis.fit.settings.imputations,
    )
    if status != Status.FAIL and np.isnan(s.rhat[table.varying]).all():
        status = Status.NOT_RUN
    return Mixing(
        status=status,
        judged=int((~np.isnan(s.rhat)).sum()),
        largest=table.worst(s.rhat),
        high=table.named(high, s.rhat),
        stuck=table.named(stuck),
        non_finite=table.named(~s.finite),
        constant=table.named(s.constant & ~stuck),
        broken=broken,
        log_density=overall if lagging else None,
    )


def check(analysis: Analysis) -> Finding:
    """R-hat decides. The Gelman-Rubin factor and Geweke's z are for the reader."""
    if finding := without_chains(analysis.fit.settings.kind):
        return finding
    found, draws = mixing(analysis), analysis.fit.posterior
    if found.status == Status.NOT_RUN:
        return not_run("too_few_draws")
    shown = analysis.panels(found.high.names + found.stuck.names)
    chains, kept = draws.stack(shown), spread_out(draws.length, 1000)
    focal = draws.stack(analysis.varying_focal)
    long_enough = draws.length >= _CLASSIC_LEAST_DRAWS and len(focal) > 0
    compared = long_enough and draws.chains > 1 and analysis.fit.settings.imputations == 1
    factors = gelman_rubin(focal) if compared else np.full((2, len(focal)), np.nan)
    lengths = np.unique(np.linspace(max(20, draws.length // 20), draws.length, 30).astype(np.intp))
    course = [gelman_rubin(chains[:, :, :length]) for length in lengths if compared]
    scores = geweke(focal).tolist() if long_enough else []
    return Convergence(
        status=found.status,
        mixing=found,
        classic=tuple(
            Classic(name, float(point), float(upper), tuple(z))
            for name, point, upper, z in zip(analysis.varying_focal, *factors, scores, strict=False)
        ),
        multivariate_psrf=multivariate_gelman_rubin(focal) if compared else np.nan,
        shown=shown,
        traces=chains[:, :, kept],
        trace_draws=kept + 1,
        ranks=np.array([_rank_shares(quantity) for quantity in chains]),
        course_draws=lengths,
        course=np.moveaxis(np.array(course), 0, -1),
    )


def _rank_shares(chains: Floats) -> Floats:
    # Ties are broken at random, or a discrete quantity's first chain would take the low ranks.
    order = np.lexsort((np.random.default_rng(0).random(chains.size), chains.ravel()))
    bins = (order.argsort() * RANK_BINS // chains.size).reshape(chains.shape)
    return np.array([np.bincount(chain, minlength=RANK_BINS) / len(chain) for chain in bins])
