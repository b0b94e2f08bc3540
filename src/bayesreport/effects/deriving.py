"""A fit with its effects among its quantities."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayesreport.effects.evaluation import Averages, explained
from bayesreport.effects.listing import Listing, free_name
from bayesreport.effects.probing import established
from bayesreport.effects.settings import is_factor
from bayesreport.effects.ties import followers, ties, with_followers
from bayesreport.errors import NotDerivable, ReportError
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.effects import Effect, Effects, NoEffect, Share
from bayesreport.fits.expectation import Expectation
from bayesreport.fits.fit import Fit
from bayesreport.names import suggestion, variable_of
from bayesreport.project.schema import EffectsTable
from bayesreport.reasons import Reason
from bayesreport.regression.design import Sample
from bayesreport.regression.variance import intraclass_correlation
from bayesreport.stats.arrays import Floats

MOST_LEVELS = 50
MOST_EFFECTS = 20_000


def _obstacles(own: Expectation, hidden: Container[str]) -> dict[str, Reason]:
    found: dict[str, Reason] = {}
    for name in own.structure.predictors:
        column = own.rows[name]
        if column.dtype == object and np.ndim(column.iloc[0]):
            found[name] = Reason("matrix_column")
        elif name in hidden:
            found[name] = Reason("may_be_people")
        elif name in own.groupings:
            found[name] = Reason("also_a_grouping")
        elif (count := column.nunique()) < 2:
            found[name] = Reason("one_value")
        elif is_factor(own, name) and count > MOST_LEVELS:
            found[name] = Reason("many_levels", MOST_LEVELS)
    return {**own.withheld, **found}


def _settable(own: Expectation, hidden: Container[str]) -> Expectation:
    """With only the predictors that can be set, and the reasons for the rest."""
    obstacles, names = _obstacles(own, hidden), own.structure.predictors
    found = ties(own.rows, [name for name in names if name not in obstacles])
    following = followers(found)
    for tie in (each for each in found if not {each.column, *each.sources} & set(following)):
        obstacles |= dict.fromkeys(tie.sources, Reason("tied_column", tie.column))
        obstacles[tie.column] = Reason("tied_column", tie.sources[0])
    obstacles |= {
        n: Reason("computed_column", " and ".join(t.sources)) for n, t in following.items()
    }
    own = with_followers(own, list(following.values()))
    kept = tuple(name for name in names if name not in obstacles)
    return replace(own, structure=replace(own.structure, predictors=kept), withheld=obstacles)


def _usable(fit: Fit, hidden: Container[str]) -> Iterator[Expectation | NoEffect]:
    if isinstance(fit.expectations, Reason):
        yield NoEffect(None, fit.expectations)
        return
    for each in fit.expectations:
        try:
            own = established(each, fit.posterior)
            own.by_row(own.rows, fit.posterior.thinned(1), own.structure.groups[0])
        except NotDerivable as refusal:
            yield NoEffect(None, refusal.reason)
            continue
        settable = _settable(own, hidden)
        yield from (NoEffect(name, why) for name, why in settable.withheld.items())
        if own.structure.predictors or not own.opaque:
            yield settable


def _require_known(options: EffectsTable, effects: Effects, optional: Container[str]) -> None:
    known = {name for each in effects.expectations for name in each.structure.predictors}
    for name in (name for name in options.columns if name not in known and name not in optional):
        reasons = [each.why for each in effects.withheld if each.predictor in (name, None)]
        if reasons or not effects.expectations:
            why = reasons[0] if reasons else Reason("no_predictors")
            raise ReportError(f"[effects] names {name}, which has none, because {why}.")
        hint = suggestion(name, known, f"They are {', '.join(sorted(known)[:20])}.")
        raise ReportError(f"[effects] names {name}, which is not one of the predictors.{hint}")
    for own in effects.expectations:
        for name in (
            n for n in options.step if n in own.structure.predictors and is_factor(own, n)
        ):
            raise ReportError(f"[effects] gives {name} a step, but it is a factor.")


def _shares(fit: Fit, own: Expectation, prefix: str) -> Iterator[tuple[Share, Floats]]:
    """Residuals say nothing where values are censored, weighted or of unequal known precision."""
    draws, censored = fit.posterior, own.censoring is not None and own.censoring.any()
    plain = not (censored or own.weighted or own.categories or fit.known_errors)
    varies = own.structure.predictors or own.withheld or own.groupings
    if plain and varies and fit.settings.imputations == 1:
        name = free_name(f"{prefix}R2", draws.variables)
        yield Share(name, "r2", own.outcome), explained(own, draws)
    for response in fit.regression.responses if fit.regression else ():
        assert fit.regression is not None
        if response.name == own.outcome:
            values = intraclass_correlation(fit.regression, response, Sample.of(draws))
            if values is not None:
                name, normal = (
                    free_name(f"{prefix}ICC", draws.variables),
                    response.family == "gaussian",
                )
                yield Share(name, "icc" if normal else "latent_icc", own.outcome), values


def _extended(draws: Draws, values: dict[Key, Floats]) -> Draws:
    if not values:
        return draws
    store = np.array(list(values.values())).reshape(len(values), draws.chains, draws.length)
    return draws.extended(Draws.of(values, store))


def _named(listing: Listing, prefix: str, draws: Draws) -> dict[Key, Effect]:
    found: dict[Key, Effect] = {}
    for effect in listing.effects():
        key = listing.key(effect, prefix, draws.variables)
        while key in found:  # Two columns may differ only in their punctuation.
            key = key._replace(variable=f"{key.variable}_")
        found[key] = replace(effect, name=key.name)
    return found


def with_effects(
    fit: Fit, options: EffectsTable, hidden: Container[str] = (), optional: Container[str] = ()
) -> Fit:
    """An effect that is not finite is left out.

    The columns in `hidden` may name people. The options may name those in `optional` in vain.
    """
    if not options.compute or fit.effects.each:  # A saved fit has its effects already.
        return fit
    found = list(_usable(fit, hidden))
    whole = Effects(
        withheld=tuple(dict.fromkeys(each for each in found if isinstance(each, NoEffect))),
        expectations=tuple(each for each in found if isinstance(each, Expectation)),
    )
    _require_known(options, whole, optional)
    shown = (e.outcome for e in whole.expectations if e.scale in ("probability", "category"))
    whole = replace(whole, probabilities=tuple(shown))
    values: dict[Key, Floats] = {}
    for own in whole.expectations:
        listing, averages = Listing(own, options), Averages(own, fit.posterior, options)
        prefix = own.outcome * (len(whole.expectations) > 1)
        named = _named(listing, prefix, fit.posterior)
        if len(named) > MOST_EFFECTS:
            why = NoEffect(None, Reason("many_effects", f"{MOST_EFFECTS:,}"))
            return replace(fit, effects=Effects(withheld=(why,)))
        for key, effect in named.items():
            with suppress(NotDerivable):
                values |= {key: each} if np.isfinite(each := averages.of(effect)).all() else {}
        kept = [effect for key, effect in named.items() if key in values]
        shares = [p for p in _shares(fit, own, prefix and f"{prefix}_") if np.isfinite(p[1]).all()]
        values |= {Key(share.name): each for share, each in shares}
        lost = set(own.structure.predictors) - {e.predictor for e in kept if listing.leads(e)}
        whole = replace(
            whole,
            each=(*whole.each, *kept),
            shares=(*whole.shares, *(share for share, _ in shares)),
            reported=(*whole.reported, *(each.name for each in listing.reported(kept))),
            withheld=(
                *whole.withheld,
                *(NoEffect(n, Reason("effect_undefined")) for n in sorted(lost)),
            ),
        )
    return replace(fit, posterior=_extended(fit.posterior, values), effects=whole)


def with_same_effects(fit: Fit, main: Effects, options: EffectsTable, named: str) -> Fit:
    """For other draws of the same model: those that are judged, and those in the text `named`."""
    values: dict[Key, Floats] = {}
    for own in main.expectations:
        averages = Averages(own, fit.posterior, options)
        for each in (e for e in main.each if e.outcome == own.outcome):
            wanted = each.name in main.reported or variable_of(each.name) in named
            if wanted and each.name not in fit.posterior:
                # A fit that was made elsewhere may lack some of the parameters.
                with suppress(NotDerivable, KeyError):
                    values[Key(variable_of(each.name), each.place)] = averages.of(each)
        for share in (s for s in main.shares if (s.kind, s.outcome) == ("r2", own.outcome)):
            if share.name in named and share.name not in fit.posterior:
                with suppress(NotDerivable, KeyError):
                    values[Key(share.name)] = explained(own, fit.posterior)
    return replace(fit, posterior=_extended(fit.posterior, values), effects=main)


def with_matching_effects(fit: Fit, main: Effects, options: EffectsTable, named: str = "") -> Fit:
    """For another model of the same rows: the main one's effects, where they mean the same."""
    theirs = (
        [each for each in _usable(fit, ()) if isinstance(each, Expectation)] if main.each else []
    )

    def alike(one: Expectation, other: Expectation) -> bool:
        names = list(one.structure.predictors)
        return (
            (one.outcome, one.categories, one.structure.groups[0])
            == (other.outcome, other.categories, other.structure.groups[0])
            and (one.scale == "probability") == (other.scale == "probability")
            and np.array_equal(one.observed, other.observed)
            and set(names) <= set(other.structure.predictors)
            and np.array_equal(one.rows[names], other.rows[names])
        )

    matched = tuple(each for each in theirs if any(alike(own, each) for own in main.expectations))
    return with_same_effects(fit, replace(main, expectations=matched), options, named)
