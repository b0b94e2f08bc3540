"""What a regression's table and its model sentence need."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.model.terms import Outline, Term
from bayesreport.results.analysis import Analysis
from bayesreport.results.quantities import Estimate

_MOST_OF_A_KIND = 12
_MOST_ROWS = 60


@dataclass(frozen=True)
class Exponentiated:
    """The exponential of a coefficient on a log or a logit scale."""

    kind: Literal["ratio"]
    coefficient: str
    estimate: Estimate


@dataclass(frozen=True)
class Coefficients:
    """All are empty for a model that is no regression."""

    terms: tuple[Term, ...] = ()
    outlines: tuple[Outline, ...] = ()
    ratios: tuple[Exponentiated, ...] = ()

    @property
    def exponentials(self) -> dict[str, Estimate]:
        """By the coefficient's name."""
        return {each.coefficient: each.estimate for each in self.ratios}

    @property
    def plain_slopes(self) -> set[str]:
        """The numeric columns that enter a coefficient as they are."""
        mentions = (part.mention for term in self.terms for part in term.parts)
        return {each.columns[0] for each in mentions if each.form == "plain"}

    @property
    def tabled(self) -> list[Term]:
        """The terms that are single quantities, as the software reports them."""
        return [
            t for t in self.terms if t.role not in ("centred", "thresholds", "deviations", "totals")
        ]

    @property
    def brief(self) -> list[Term]:
        """Those that suit a manuscript: none of a term with many columns, nor many correlations."""
        correlations = sum(term.role == "correlation" for term in self.terms)
        return [
            term
            for term in self.tabled
            if math.prod(part.mention.size for part in term.parts) <= _MOST_OF_A_KIND
            and (term.role != "correlation" or correlations <= _MOST_OF_A_KIND)
        ][:_MOST_ROWS]


def coefficients(analysis: Analysis) -> Coefficients:
    """Under the names that the fit has once its individuals are numbered."""
    fit, numbering = analysis.fit, analysis.study.numbering
    if fit.regression is None or fit.model is None:
        return Coefficients()
    from bayesreport.regression.terms import Glossary

    glossary = Glossary(fit.regression, fit.model.contrasts, numbering.groupings)
    names = dict(zip(analysis.unnumbered.names, fit.posterior.names, strict=True))
    terms = tuple(
        replace(
            t,
            name=names.get(t.name, t.name),
            pair=tuple(names.get(n, n) for n in t.pair) if t.role == "correlation" else t.pair,
        )
        for t in glossary.terms()
    )
    slopes = [term.name for term in terms if term.ratio]
    if not slopes:
        return Coefficients(terms, glossary.outlines())
    with np.errstate(over="ignore"):
        values = np.exp(fit.posterior.stack(slopes))
    table = analysis.summarised(Draws.of((Key(f"ratio {name}") for name in slopes), values))
    ratios = (Exponentiated("ratio", name, table.at(i)) for i, name in enumerate(slopes))
    return Coefficients(terms, glossary.outlines(), tuple(ratios))
