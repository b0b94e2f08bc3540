"""The draws of each effect, and of R², from the expected outcome."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bayesreport.effects.settings import level_named, with_levels
from bayesreport.fits.draws import Draws
from bayesreport.fits.effects import Effect
from bayesreport.fits.expectation import Expectation, Groups
from bayesreport.project.schema import EffectsTable
from bayesreport.stats.arrays import Floats


class Averages:
    """The mean outcome over the rows, with some columns set. Each is computed once."""

    def __init__(self, expectation: Expectation, draws: Draws, options: EffectsTable) -> None:
        self._expectation, self._draws = expectation, draws
        self._held = {
            name: level_named(expectation, name, value)
            for name, value in options.at.items()
            if name in expectation.structure.predictors
        }
        self._known: dict[object, Floats] = {}

    def at(
        self, levels: Mapping[str, str], groups: Groups, step: tuple[str, float] | None = None
    ) -> Floats:
        """Shaped (category, draw)."""
        levels = {**self._held, **levels}
        if (key := (frozenset(levels.items()), groups, step)) not in self._known:
            rows = with_levels(self._expectation.rows, levels)
            if step:
                rows = rows.assign(**{step[0]: rows[step[0]] + step[1]})
            self._known[key] = self._expectation.average(rows, self._draws, groups)
        return self._known[key]

    def _compared(self, effect: Effect) -> tuple[Floats, Floats]:
        name, given, groups = str(effect.predictor), effect.given, effect.groups
        if effect.given_reference is not None:
            kind = "ratio" if effect.null else "difference"
            inner = replace(effect, kind=kind, given_reference=None)  # type: ignore[arg-type]
            first = dict.fromkeys(given, effect.given_reference)
            return self._values(inner), self._values(replace(inner, given=first))
        if effect.step:
            return self.at(given, groups, (name, effect.step)), self.at(given, groups)
        one, other = ({**given, name: str(each)} for each in (effect.level, effect.reference))
        return self.at(one, groups), self.at(other, groups)

    def _values(self, effect: Effect) -> Floats:
        if effect.kind == "mean":
            own = {effect.predictor: str(effect.level)} if effect.predictor else {}
            return self.at({**effect.given, **own}, effect.groups)
        one, other = self._compared(effect)
        if effect.kind == "odds_ratio":
            one, other = one / (1 - one), other / (1 - other)
        if effect.null:
            return np.where((one > 0) & (other > 0), one / other, np.nan)
        return one - other

    def of(self, effect: Effect) -> Floats:
        """One value for each draw. A ratio of means that are not both positive is NaN."""
        categories = self._expectation.categories
        with np.errstate(all="ignore"):
            values = self._values(effect)
        return np.asarray(values[categories.index(str(effect.category)) if categories else 0])


def explained(expectation: Expectation, draws: Draws) -> Floats:
    """R² from the residuals, with each row in its own group (Gelman et al., 2019)."""
    groups: Groups = "observed" if "observed" in expectation.structure.groups else None
    trials = 1 if expectation.trials is None else expectation.trials[:, None]
    found, residual = [], []
    for piece in expectation.predict(expectation.rows, draws, groups):
        fitted = piece[0] * trials
        with np.errstate(all="ignore"):
            signal, noise = fitted.var(axis=0), (expectation.observed[:, None] - fitted).var(axis=0)
            found.append(signal / (signal + noise))
            residual.append(noise)
    # Predictions far from the data give an R² near one half, which would mean nothing.
    wild = np.median(np.concatenate(residual)) > 2 * expectation.observed.var()
    return np.where(wild, np.nan, np.concatenate(found))
