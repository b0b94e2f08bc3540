"""Filters that print a quantity's name and numbers, by the project's labels and thresholds."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from markupsafe import Markup

from bayesreport.checks.finding import Finding
from bayesreport.checks.posterior_predictive import Comparison
from bayesreport.documents import numbers
from bayesreport.documents.markup import escape
from bayesreport.documents.numbers import Rounded
from bayesreport.documents.page import Page
from bayesreport.evidence.labels import Labels
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.notation import conventional
from bayesreport.project import inequalities
from bayesreport.project.schema import Hypothesis, PriorNote
from bayesreport.results.quantities import Estimate, Interval


@dataclass(frozen=True)
class Compared(Rounded):
    """A prediction with the value that was observed."""

    observed: str


class Phrases:
    """Each public method is a Jinja filter of the same name."""

    def __init__(self, labels: Labels, page: Page) -> None:
        self._labels, self._page = labels, page
        self._project = labels.project

    def label(self, name: str) -> Markup:
        """A quantity in a table or in brackets."""
        label = self._labels.label(name)
        return escape(label) if label else self._page.code(name)

    def code(self, name: str) -> Markup:
        """A quantity under the model's own name."""
        return self._page.code(name)

    def titled(self, name: str) -> Markup:
        """The same with its unit."""
        unit = self._labels.titled(name).removeprefix(self._labels.text(name))
        return Markup(f"{self.label(name)}{escape(unit)}")

    def phrase(self, name: str) -> Markup:
        """A quantity in a sentence. A label is quoted, since its grammar is unknown."""
        if phrase := self._labels.phrase(name):
            return escape(phrase)
        return Markup(f"“{self.label(name)}”") if self._labels.label(name) else self.label(name)

    def shown(
        self, value: Estimate | Interval, name: str | None = None, like: Estimate | None = None
    ) -> Rounded:
        """An estimate and its interval in the quantity's unit, to no fewer places than `like`."""
        if isinstance(value, Estimate):
            name, sd, error = value.name, value.sd, value.mcse_mean
        else:
            sd, error = math.inf if value.upper > value.lower else 0, 0
            whole = all(each % 1 == 0 for each in (value.point, value.lower, value.upper))
            if whole and value.upper - value.lower < 1e9 and self._labels.factor(name or "") == 1:
                return Rounded(
                    numbers.fixed(value.point),
                    numbers.fixed(value.lower),
                    numbers.fixed(value.upper),
                    0,
                )
        factor = self._labels.factor(name) if name else 1
        point, lower, upper = factor * value.point, factor * value.lower, factor * value.upper
        least = self.shown(like).decimals if like else None
        return numbers.rounded(point, lower, upper, factor * sd, factor * error, least)

    def compared(self, comparison: Comparison) -> Compared:
        """An observed statistic and its prediction, rounded alike. Shares are in percent."""
        share = comparison.statistic in ("share", "zeros")
        predicted, factor = comparison.predicted, 100 if share else 1
        values = [
            factor * v
            for v in (predicted.point, predicted.lower, predicted.upper, comparison.observed)
        ]
        whole = not share and all(value == round(value) for value in (values[0], values[3]))
        decimals = (
            1 if share else numbers.rounded(values[0], values[1], values[2], math.inf).decimals
        )
        decimals = min(0, decimals) if whole else decimals
        # A share is never rounded to none or all, nor a statistic to a bare zero.
        point, lower, upper, observed = (
            numbers.beside(v, 1, [0, 100])
            if share
            else numbers.significant(v)
            if decimals < 0 and not round(v, decimals)
            else numbers.fixed(v, decimals)
            for v in values
        )
        return Compared(point, lower, upper, decimals, observed)

    def raw(self, hypothesis: Hypothesis) -> list[str]:
        """The quantities that an inequality takes as proportions, though they print as percent."""
        raw = inequalities.units(hypothesis, self._project) == "raw"
        return inequalities.scaled(hypothesis, self._project) if raw else []

    def note(self, prior: Prior) -> PriorNote:
        """What the author says of a prior."""
        return self._project.note(prior)

    def by_note(self, priors: Iterable[Prior]) -> list[tuple[PriorNote, list[Prior]]]:
        """Priors gathered by the table of the project file that speaks of them."""
        groups: dict[int, list[Prior]] = {}
        for prior in priors:
            groups.setdefault(id(self.note(prior)), []).append(prior)
        return [(self.note(each[0]), each) for each in groups.values()]

    def alike(self, priors: Iterable[Prior]) -> list[list[Prior]]:
        """Priors gathered by what would be printed of them."""
        groups: dict[str, list[Prior]] = {}
        for prior in priors:
            bare = replace(
                prior,
                parameter="",
                role="other",
                origin="program",
                covers=(),
                size=None,
                parameter_class=None,
                autoscaled=False,
            )
            groups.setdefault(repr(bare), []).append(prior)
        return list(groups.values())

    def having_run(self, checks: Mapping[str, Finding]) -> list[str]:
        """The checks that had something to work on."""
        return [name for name, finding in checks.items() if finding.why is None]

    def scaled(self, value: float, name: str) -> float:
        """A value in the quantity's unit."""
        return value * self._labels.factor(name)

    def rhat(self, value: float) -> str:
        """R-hat."""
        limits = self._project.thresholds
        return numbers.rhat(value, (limits.rhat_caution, limits.rhat_fail))

    def distribution(self, prior: Prior, named: bool = False) -> str:
        """`Half-normal(0, 1)`, or with `named`, `Half-normal(location = 0, scale = 1)`."""
        title, arguments, _ = conventional(prior)
        values = (
            f"{name.replace('_', ' ')} = {numbers.exact(value)}"
            if named or prior.family == "normal_precision"
            else numbers.exact(value)
            for name, value in arguments.items()
        )
        return f"{title}({', '.join(values)})"

    def truncated(self, prior: Prior) -> bool:
        """Whether bounds cut the distribution in a way that its name does not say."""
        return conventional(prior)[2]

    def family(self, name: str) -> str:
        """A likelihood's name within a sentence."""
        adjective, _, last = name.rpartition(" ")
        if adjective and last in FAMILIES:
            return f"{adjective} {self.family(last)}"
        title = FAMILIES[name].title if name in FAMILIES else name.replace("_", " ")
        proper: tuple[str, ...] = ("Bernoulli", "Poisson", "Student", "Cauchy", "Weibull")
        proper += (
            "Laplace",
            "Dirichlet",
            "Gumbel",
            "Pareto",
            "Fréchet",
            "Rayleigh",
            "Lomax",
            "Wishart",
            "LKJ",
        )
        return title if title.startswith(proper) else title[:1].lower() + title[1:]
