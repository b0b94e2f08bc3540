"""Filters that print a quantity's name and a prior, by the project's labels and thresholds."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from markupsafe import Markup

from bayesreport.checks.finding import Finding
from bayesreport.documents import numbers
from bayesreport.documents.markup import escape, join
from bayesreport.documents.page import Page
from bayesreport.evidence.labels import FENCE, Labels
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.notation import conventional
from bayesreport.project import inequalities
from bayesreport.project.schema import Hypothesis, PriorNote, Quantity

_EITHER_WAY = ("shape", "rate", "scale")
"""A positive family may be given by its rate or by its scale, so its arguments are named."""


def _is_positive(prior: Prior) -> bool:
    return prior.family in FAMILIES and FAMILIES[prior.family].support == "positive"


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

    def unfenced(self, text: str) -> Markup:
        """A phrase, with the names of columns in it as code."""
        pieces = enumerate(text.split(FENCE))
        return join(self._page.code(each) if i % 2 else each for i, each in pieces)

    def phrase(self, name: str) -> Markup:
        """A quantity in a sentence. A label is set in italics, since its grammar is unknown."""
        if phrase := self._labels.phrase(name):
            return self.unfenced(phrase)
        return Markup(f"*{self.label(name)}*") if self._labels.label(name) else self.label(name)

    def raw(self, hypothesis: Hypothesis) -> list[str]:
        """The quantities that an inequality takes as proportions, though they print as percent."""
        raw = inequalities.units(hypothesis, self._project) == "raw"
        return inequalities.scaled(hypothesis, self._project) if raw else []

    def about(self, name: str) -> Quantity:
        """What the author says of a quantity."""
        return self._project.about(name)

    def note(self, prior: Prior) -> PriorNote:
        """What the author says of a prior."""
        return self._project.note(prior)

    def by_note(self, priors: Iterable[Prior]) -> list[tuple[PriorNote, list[Prior]]]:
        """Priors gathered by the table of the project file that speaks of them."""
        groups: dict[int, list[Prior]] = {}
        for prior in priors:
            groups.setdefault(id(self.note(prior)), []).append(prior)
        return [(self.note(each[0]), each) for each in groups.values()]

    def by_reason(self, priors: Iterable[Prior]) -> list[tuple[str | None, list[Prior]]]:
        """Priors gathered by the author's reason for them. Those with none come last."""
        groups: dict[str | None, list[Prior]] = {}
        for prior in priors:
            groups.setdefault(self.note(prior).why, []).append(prior)
        return sorted(groups.items(), key=lambda each: not each[0])

    def alike(self, priors: Iterable[Prior], origins: bool = False) -> list[list[Prior]]:
        """Priors gathered by what would be printed of them, and on request by their origin."""
        groups: dict[str, list[Prior]] = {}
        for prior in priors:
            bare = replace(
                prior,
                parameter="",
                role="other",
                origin=prior.origin if origins else "program",
                covers=(),
                size=None,
                parameter_class=None,
                autoscaled=prior.autoscaled and origins,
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
            else f"{name} " * (name in _EITHER_WAY and _is_positive(prior)) + numbers.brief(value)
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
