"""The author's hypotheses: their probabilities, Bayes factors and decisions."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayesreport.errors import ReportError
from bayesreport.language.parser import parse_expression
from bayesreport.project import inequalities
from bayesreport.project.formulas import Formula
from bayesreport.project.schema import Hypothesis
from bayesreport.reasons import Reason
from bayesreport.results.analysis import Analysis
from bayesreport.results.densities import as_contrast
from bayesreport.results.focal import require_known
from bayesreport.results.quantities import Estimate, bounded_probability
from bayesreport.stats.arrays import Floats
from bayesreport.stats.bayes_factor import log_density_at
from bayesreport.stats.ess import effective_size, split_chains

PRIOR_ODDS = (0.1, 1 / 3, 1, 3, 10)
_LEAST_TAIL_DRAWS = 10


@dataclass(frozen=True, kw_only=True)
class Support:
    """The evidence on one hypothesis from one fit, or why it is refused."""

    refused: Reason | None = None
    probability: float = math.nan
    """For a Bayes factor, at even prior odds."""
    bound: Literal["above", "below"] | None = None
    """The draws support only a bound, and the true value lies to this side of the one given."""
    error: float = math.nan
    """The Monte Carlo error of the probability, or of the log Bayes factor."""
    log_factor: float | None = None
    """For an effect against the null, whichever the author claims, or for the main model."""
    by_prior_odds: tuple[tuple[float, float], ...] = ()
    least_prior: float | None = None
    """The least prior probability at which the posterior probability reaches the threshold."""
    decision: Literal["supported", "contradicted", "undecided", "undetermined"] | None = None
    """`undetermined` where a bound leaves open whether the threshold is reached."""
    estimate: Estimate | None = None
    pinned: bool = False
    """The posterior density at the null comes from an extra run that was held near it."""

    def differs_from(self, other: "Support", z: float) -> bool | None:
        """Whether two decisions differ beyond Monte Carlo error. None if the draws cannot tell."""
        if "undetermined" in (self.decision, other.decision):
            return None
        if self.refused or other.refused or self.decision == other.decision:
            return False
        factors = self.log_factor is not None and other.log_factor is not None
        gap = (
            (self.log_factor or 0) - (other.log_factor or 0)
            if factors
            else self.probability - other.probability
        )
        return abs(gap) > z * math.hypot(*np.nan_to_num([self.error, other.error]))


def decide(weight: Support, threshold: float | None) -> Support:
    """With the decision that a threshold gives, if there is one."""
    if threshold is None or weight.refused:
        return weight
    if weight.probability >= threshold and weight.bound != "below":
        return replace(weight, decision="supported")
    against = weight.probability <= 1 - threshold and weight.bound != "above"
    if against:
        return replace(weight, decision="contradicted")
    return replace(weight, decision="undetermined" if weight.bound else "undecided")


def _share(analysis: Analysis, holds: Floats, cautious: bool) -> Support:
    share, size = float(holds.mean()), holds.size
    with np.errstate(all="ignore"):
        ess = float(effective_size(split_chains(holds[None]))[0])
    # Where nearly all draws agree, their own autocorrelation cannot be measured.
    slowest = float(
        np.fmin.reduce([size, *(analysis.table[n].ess_bulk for n in analysis.varying_focal)])
    )
    ess = min(ess, size) if min(share, 1 - share) * size >= 10 and ess > 0 else slowest
    larger, is_bound = bounded_probability(max(share, 1 - share), ess)
    is_bound = is_bound and cautious
    return Support(
        probability=(larger if share >= 0.5 else round(1 - larger, 3)) if is_bound else share,
        bound=None if not is_bound else "above" if share >= 0.5 else "below",
        error=math.sqrt(share * (1 - share) / ess),
    )


def from_factor(
    log_factor: float,
    error: float,
    threshold: float | None,
    bounded: bool = False,
    for_null: bool = False,
) -> Support:
    """What a Bayes factor implies for the author's claim at each of a range of prior odds."""

    def probability(log_odds: float) -> float:
        return float(np.exp(-np.logaddexp(0, -log_odds)))

    if bounded:
        # Down to the one digit that is printed, so that the probabilities follow from that figure.
        decade = math.floor(log_factor / math.log(10)) * math.log(10)
        log_factor = decade + math.log(max(1, math.floor(math.exp(log_factor - decade)))) + 1e-9
    claimed = -log_factor if for_null else log_factor
    return Support(
        probability=probability(claimed),
        bound=None if not bounded else "below" if for_null else "above",
        error=error,
        log_factor=log_factor,
        by_prior_odds=tuple((odds, probability(claimed + math.log(odds))) for odds in PRIOR_ODDS),
        least_prior=threshold and probability(math.log(threshold / (1 - threshold)) - claimed),
    )


def _savage_dickey(analysis: Analysis, name: str, null: float, hypothesis: Hypothesis) -> Support:
    """Only for one posterior of a parameter, or a sum of some, whose prior is known exactly."""
    fit, threshold, for_null = analysis.fit, hypothesis.threshold, hypothesis.claim == "null"
    stated, form = fit.model.prior_of(name) if fit.model else None, as_contrast(fit, name)
    if fit.settings.imputations > 1:
        return Support(refused=Reason("imputed"))
    if fit.settings.kind in ("approximation", "fixed_parameters"):
        return Support(refused=Reason("not_posterior"))
    if stated and stated.reshaped_by:
        return Support(refused=Reason("reshaped_prior"))
    if stated and stated.proper is False:
        return Support(refused=Reason("its_prior_improper"))
    if form is None or not analysis.table.varies(name):
        return Support(refused=Reason("no_marginal_prior"))
    low, high = form.support
    if not low < null < high:
        return Support(refused=Reason("null_outside"))
    draws, estimate = fit.posterior[name], analysis.table[name]
    tail = _LEAST_TAIL_DRAWS / float(np.fmin(estimate.ess_bulk, draws.size))
    if tail > 0.1:
        return Support(refused=Reason("few_effective_draws"))
    nearest = float(np.clip(null, *np.quantile(draws, [tail, 1 - tail])))
    (prior, prior_error), beyond = form.log_prior(null), analysis.study.tails.get((name, null))
    if not prior_error < 0.1:
        return Support(refused=Reason("no_marginal_prior"))
    pinned = beyond is not None
    posterior, error = beyond or log_density_at(draws, nearest)
    log_factor = prior - posterior
    if pinned or nearest == null:
        found = from_factor(log_factor, math.hypot(error, prior_error), threshold, False, for_null)
        return replace(found, pinned=pinned)
    # The density is taken to keep falling beyond the draws. Then it is no more than its last
    # value, nor than the mass that could lie on the way to the null over the length of that way.
    last = float(np.clip(null, draws.min(), draws.max()))
    ways = [(1.7 * tail, nearest), *[(3 * tail / _LEAST_TAIL_DRAWS, last)] * (last != null)]
    most = min(posterior + 2 * error, *(math.log(mass / abs(null - start)) for mass, start in ways))
    return from_factor(log_factor + posterior - most, math.nan, threshold, True, for_null)


def _holds(analysis: Analysis, hypothesis: Hypothesis, hundred: float) -> Floats:
    """Where an inequality holds, with the quantities in percent multiplied by `hundred`."""
    where, text = f"The hypothesis “{hypothesis.label}”", hypothesis.inequality or ""
    expr, signs = parse_expression(text, where), inequalities.COMPARISONS

    def factor(name: str) -> float:
        return 1 if analysis.project.about(name).factor == 1 else hundred

    holds = Formula(analysis.fit, where, factor=factor).evaluate(text)
    if holds.axes or expr.op not in (*signs, "&&", "||"):
        raise ReportError(f'{where} needs one inequality, such as "b > 0".')
    if any(node.op in signs and node.args[0].op in signs for node in expr.walk()):
        raise ReportError(f'{where} chains two comparisons. Join them, as in "a < b && b < c".')
    return holds.array


def require_clear_units(analysis: Analysis, hypothesis: Hypothesis) -> None:
    """Where neither the hypothesis nor the file's format settles its units, the draws must."""
    project, draws = analysis.project, analysis.fit.posterior
    if hypothesis.units or (project.format or 0) > 1 or not inequalities.units(hypothesis, project):
        return
    # Multiplying the quantities by a vast number is as good as putting zero for each number.
    raw, printed, zero = (float(_holds(analysis, hypothesis, h).mean()) for h in (1, 100, 1e12))
    names = [n for each in inequalities.scaled(hypothesis, project) for n in draws.expand(each)]
    never_raw = inequalities.past_one(hypothesis) and bool((np.abs(draws.stack(names)) <= 1).all())
    if project.format:
        clear = not never_raw
    elif inequalities.past_one(hypothesis):
        clear = never_raw
    else:
        clear = 0 < raw < 1 and abs(printed - zero) < 0.02
    if not clear and raw != printed:
        raise ReportError(
            f"The hypothesis “{hypothesis.label}” ({hypothesis.inequality}) has two readings. With "
            f"{names[0]} in {project.about(names[0]).unit}, as it is printed, its probability is "
            f"{printed:.2f}. With {names[0]} as a proportion, it is {raw:.2f}. Add "
            'units = "printed" or units = "raw" to the hypothesis.'
        )


def weigh(analysis: Analysis, hypothesis: Hypothesis, cautious: bool = True) -> Support:
    """For any hypothesis that one fit can answer. If `cautious`, few draws give only a bound."""
    where = f"The hypothesis “{hypothesis.label}”"
    if hypothesis.inequality:
        printed = inequalities.units(hypothesis, analysis.project) == "printed"
        holds = _holds(analysis, hypothesis, 100 if printed else 1)
        about, table = inequalities.subjects(hypothesis), analysis.table
        named = [name for each in about for name in analysis.fit.posterior.expand(each)]
        if not all(table.summary.finite[table.positions[name]] for name in named):
            return Support(refused=Reason("draws_not_finite"))
        return decide(_share(analysis, holds, cautious), hypothesis.threshold)
    name, *others = require_known(analysis.fit, hypothesis.quantity or "", where)
    if others:
        raise ReportError(f"{where} needs one quantity, such as {name}.")
    factor, draws = analysis.project.about(name).factor, analysis.fit.posterior[name]
    if not np.isfinite(draws).all():
        return Support(refused=Reason("draws_not_finite"))
    if hypothesis.equivalence:
        low, high = (limit / factor for limit in hypothesis.equivalence)
        weight = _share(analysis, ((draws >= low) & (draws <= high)).astype(float), cautious)
    else:
        weight = _savage_dickey(analysis, name, (hypothesis.null or 0) / factor, hypothesis)
    return decide(replace(weight, estimate=analysis.table[name]), hypothesis.threshold)


def between_models(
    ours: tuple[float, float] | Reason,
    theirs: tuple[float, float] | Reason,
    threshold: float | None,
) -> Support:
    """From two log marginal likelihoods with their errors, or the reason that one is missing."""
    if isinstance(ours, Reason) or isinstance(theirs, Reason):
        return Support(
            refused=ours if isinstance(ours, Reason) else Reason("in_other_model", theirs)
        )
    return decide(
        from_factor(ours[0] - theirs[0], math.hypot(ours[1], theirs[1]), threshold), threshold
    )


def require_answerable(analysis: Analysis) -> None:
    """A mistyped name should stop the work before anything more is sampled or frozen."""
    _ = analysis.focal
    for hypothesis in analysis.project.hypotheses:
        if not hypothesis.against:
            weigh(analysis, hypothesis)
            require_clear_units(analysis, hypothesis)
