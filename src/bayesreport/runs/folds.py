"""Cross-validation by refitting: of the influential observations, of K folds, or of groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from bayesreport.backends.refitter import Refitter
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.fit import Fit, Outcome
from bayesreport.jobs.alterations import LeftOut
from bayesreport.jobs.sampling import main_sampling, seed_for
from bayesreport.names import suggestion
from bayesreport.project.schema import CrossValidation
from bayesreport.reasons import Reason
from bayesreport.runs.extra import ExtraRuns
from bayesreport.runs.study import Folds
from bayesreport.stats.arrays import Floats, Ints, log_sum_exp
from bayesreport.stats.summary import summarise

MOST_REFITS = 20
"""With more influential observations than this, K-fold takes over."""
_FOLDS, _MOST_GROUPS = 10, 100


def groups_of(fit: Fit, name: str) -> Ints:
    """Each observation's group. A mistyped name is an error."""
    known = {**fit.groupings, **{k: f for each in fit.outcomes for k, f in each.factors.items()}}
    if name not in known:
        hint = suggestion(name, known, f"They are {', '.join(list(known)[:20])}." * bool(known))
        raise ReportError(f"[cross_validation] group is {name}, which groups no rows.{hint}")
    return known[name].codes


def _dealt(units: Ints, count: int) -> list[Ints]:
    """The folds depend on the number of units alone, so rival models share them."""
    _, units = np.unique(units, return_inverse=True)
    places = np.random.default_rng(0).permutation(units.max() + 1) % count
    return [np.flatnonzero(places[units] == fold) for fold in np.unique(places)]


def _plan(
    fit: Fit, size: int, influential: Ints, options: CrossValidation
) -> tuple[Literal["loo", "kfold", "group"], Sequence[Ints]]:
    if options.group:
        codes = groups_of(fit, options.group)
        if len(codes) != size or (count := len(np.unique(codes))) < 2:
            raise NotDerivable(Reason("not_by_row"))
        return "group", _dealt(codes, options.folds or (count if count <= _MOST_GROUPS else _FOLDS))
    many = options.refit and len(influential) > MOST_REFITS
    if options.method == "kfold" or options.folds or many:
        return "kfold", _dealt(np.arange(size), options.folds or _FOLDS)
    return "loo", list(influential[:, None])


def _mixed(terms: Floats, limit: float) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.isfinite(terms).all() and not (summarise(terms).rhat > limit).any())


def refit_folds(
    extra: ExtraRuns, refitter: Refitter, fit: Fit, outcome: Outcome, influential: Ints
) -> Folds | Reason | None:
    """None where the approximation needs no help. A fold whose chains disagree gives nothing."""
    project, found = extra.project, dict[int, float]()
    options, sampling = project.cross_validation, main_sampling(project, fit)
    assert outcome.log_lik is not None
    try:
        method, parts = _plan(fit, len(outcome.log_lik), influential, options)
        if not parts or (method == "loo" and not options.refit):
            return None
        if outcome.own_log_lik and not outcome.in_data_order:
            raise NotDerivable(Reason("not_by_row"))
        folds = [LeftOut(tuple(each.tolist())) for each in parts]
        seeds = (replace(sampling, seed=seed_for(sampling.seed, each.terms)) for each in folds)
        jobs = list(map(refitter.altered, folds, seeds))
        for i, result in extra.runner.each(jobs, "Refitting for cross-validation"):
            terms = None if isinstance(result, Reason) else refitter.held_out(result, folds[i])
            if terms is not None and _mixed(terms, project.thresholds.rhat_fail):
                elpd = log_sum_exp(terms.reshape(len(terms), -1)) - np.log(terms[0].size)
                found |= zip(folds[i].terms, elpd.tolist(), strict=True)
    except NotDerivable as refusal:
        return refusal.reason
    if method != "loo" and len(found) < len(outcome.log_lik):
        return Reason("fold_failed")
    return Folds(
        method=method, elpd=dict(sorted(found.items())), count=len(folds), group=options.group
    )
