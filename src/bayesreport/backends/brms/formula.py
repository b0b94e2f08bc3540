"""What a brms fit's formula says: its responses, coefficients and group-level terms."""

import re
from dataclasses import dataclass
from functools import cached_property

from bayesreport.backends.r.calls import addends, deparse, head, walk
from bayesreport.fits.draws import Draws, Key
from bayesreport.rdata.objects import R

DEFAULT_LINKS = dict.fromkeys(("sigma", "shape", "phi", "beta", "disc"), "log") | {"nu": "logm1"}
"""A family from R's own `stats` records no links but that of the mean."""
_AUTOCORRELATIONS = ("ar", "ma", "arma", "cosy", "unstr", "sar", "car", "fcor")
_ORDINARY = frozenset(
    "+ - * / : ^ ( | || %in% < > <= >= == != & ! I c abs exp log log1p log2 log10 sqrt sin cos "
    "scale poly bs ns cut factor ordered relevel as.factor as.numeric as.integer ifelse".split()
)
"""Calls that only make columns of a design matrix. brms gives others a meaning of their own."""
_SPELLING = str.maketrans(
    dict.fromkeys(" ()[],\"'?", "")
    | {"+": "P", "-": "M", "*": "MU", "/": "D", "^": "E", "=": "EQ", "$": "USD"}
)


def spelt(text: str) -> str:
    """A column or a level as brms writes it into the name of a coefficient."""
    return text.translate(_SPELLING)


def brms_key(name: str) -> Key:
    """A group's level may hold commas and brackets."""
    match = re.fullmatch(r"(r_[^\[]+)\[(.*),([^,]*)\]", name)
    return Key(match[1], (match[2], match[3])) if match else Key.parse(name)


@dataclass(frozen=True, eq=False)
class Response:
    """One response variable with its formulas and family."""

    form: R
    family: R
    old_autocorrelation: bool
    """Before version 2.11, brms took autocorrelation as an argument and not as a term."""

    @property
    def left(self) -> R:
        """The left side of the formula."""
        left: R = self.form["formula"].value[1]
        return left

    @property
    def outcome(self) -> R:
        """The same without what follows the bar."""
        outcome: R = self.left.value[1] if head(self.left) == "|" else self.left
        return outcome

    @property
    def name(self) -> str:
        """The response as it was typed."""
        return deparse(self.outcome)

    @property
    def kind(self) -> str:
        """brms's name for the family."""
        return str(self.family["family"].first).lower()

    @cached_property
    def additions(self) -> dict[str, R]:
        """The calls after the bar, such as `trials(n)`, by their function."""
        calls = addends(self.left.value[2]) if head(self.left) == "|" else []
        return {head(call).removeprefix("resp_"): call for call in calls}

    @property
    def formulas(self) -> list[R]:
        """The main formula, and one for each other parameter that is predicted."""
        return [self.form["formula"], *self.form["pforms"].value]

    @property
    def nonlinear(self) -> bool:
        """Whether any right side is an expression in parameters."""
        return any(formula.attribute("nl").first for formula in self.formulas)

    @cached_property
    def autocorrelations(self) -> list[R]:
        """The terms that tie the observations together."""
        sides = [*self.formulas, self.form["formula"].attribute("autocor")]
        return [node for side in sides for node in walk(side) if head(node) in _AUTOCORRELATIONS]

    @property
    def autocorrelated(self) -> bool:
        """Whether the observations are dependent given the predictors."""
        return self.old_autocorrelation or bool(self.autocorrelations)

    @property
    def measured_with_error(self) -> bool:
        """Whether `mi` is given the SD of the outcome's measurement error."""
        return "mi" in self.additions and len(self.additions["mi"].value) > 1

    @property
    def ordinary(self) -> bool:
        """Whether each predictor is a design matrix times coefficients, and the outcome is
        observed as the family has it."""
        calls = {head(node) for formula in self.formulas for node in walk(formula.value[-1])}
        return (
            calls <= {"", *_ORDINARY}
            and set(self.additions) <= {"trials"}
            and not (self.nonlinear or self.autocorrelated or self.form["pfix"].value)
        )

    @property
    def categories(self) -> dict[str, str]:
        """The category behind each linear predictor of a categorical family."""
        others = [each for each in self.family["cats"].cells() if each != self.reference]
        means = [each for each in self.family["dpars"].cells() if re.fullmatch("mu.+", each)]
        return dict(zip(means, others, strict=True)) if len(means) == len(others) else {}

    @property
    def reference(self) -> str | None:
        """The category that the others are compared with."""
        named = self.family["refcat"].cells()[:1]
        return named[0] if named and named[0] in self.family["cats"].cells() else None


def responses(fit: R) -> list[Response]:
    """Each response, in brms's order."""

    def correlated(form: R) -> bool:
        kinds = [
            *form["autocor"].attribute("class").value,
            *fit["autocor"].attribute("class").value,
        ]
        return "cor_brms" in kinds and "cor_empty" not in kinds

    return [
        Response(form, form["family"] if form["family"].value else fit["family"], correlated(form))
        for form in fit["formula"]["forms"].value or [fit["formula"]]
    ]


def prefix_of(dpar: str, resp: str, nlpar: str) -> str:
    """What stands before a coefficient's name to say which predictor it is in."""
    return "".join(f"{part}_" for part in ("" if dpar == "mu" else dpar, resp, nlpar) if part)


def table_rows(table: R, *names: str) -> list[tuple[str, ...]]:
    """Some columns of a data frame, row by row. One that this version lacks is blank."""
    count = len(table[names[0]].value)
    return list(zip(*(table[name].cells() or [""] * count for name in names), strict=True))


@dataclass(frozen=True)
class Coefficient:
    """One population-level coefficient."""

    prefix: str
    coef: str

    @property
    def name(self) -> str:
        """Its name in the draws."""
        return f"b_{self.prefix}{self.coef}"


def coefficients(fit: R, draws: Draws) -> list[Coefficient]:
    """From the table of priors, since a name alone does not show where its prefix ends."""
    listed = (
        Coefficient(prefix_of(*parts), coef if kind == "b" else "Intercept")
        for kind, coef, *parts in table_rows(fit["prior"], "class", "coef", "dpar", "resp", "nlpar")
        if kind in ("b", "Intercept")
    )
    found = {each.name: each for each in listed}
    return [found[name] for name in draws.names if name in found]


@dataclass(frozen=True)
class GroupTerm:
    """One group-level coefficient."""

    group: str
    coef: str
    prefix: str
    block: str
    correlated: bool
    plain: bool
    """The groups are independent, and normal with one SD."""

    @property
    def sd(self) -> str:
        """The name of its SD."""
        return f"sd_{self.group}__{self.prefix}{self.coef}"

    @property
    def variable(self) -> str:
        """The variable that holds the groups' deviations."""
        return f"r_{self.group}" + f"__{self.prefix[:-1]}" * bool(self.prefix)


def group_terms(fit: R) -> list[GroupTerm]:
    """Each coefficient that varies by group."""
    names = ("id", "group", "coef", "cor", "dist", "by", "cov", "dpar", "resp", "nlpar")
    rows, code = table_rows(fit["ranef"], *names), str(fit["model"].first)
    blocks = [row[0] for row in rows]
    return [
        GroupTerm(
            group,
            coef,
            prefix_of(*parts),
            block,
            cor == "TRUE" and blocks.count(block) > 1,
            dist in ("", "gaussian")
            and not (by or cov or re.search(rf"\b(Lcov|PW)_{re.escape(block)}\b", code)),
        )
        for block, group, coef, cor, dist, by, cov, *parts in rows
    ]


def custom_code(fit: R) -> tuple[str, ...]:
    """The author's own Stan code, wherever it could add to the density."""
    harmless = ("data", "tdata", "genquant", "functions")
    added = [v["scode"].first for v in fit["stanvars"].value if v["block"].first not in harmless]
    added += [text for text, kind in table_rows(fit["prior"], "prior", "class") if not kind]
    return tuple(" ".join(str(text).split()) for text in added)
