"""rstanarm's group-level quantities, under names that give each its grouping and level."""

import re
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bayesreport.fits.draws import Draws, Key
from bayesreport.rdata.objects import R
from bayesreport.stats.arrays import Floats

_DEVIATION = re.compile(r"b\[(.*) (\S*)\]", re.DOTALL)


def unquoted(name: str) -> str:
    """Without the backticks that R puts round an unusual name."""
    return name.replace("`", "")


def plain(coef: str) -> str:
    """A column's name as part of a quantity's."""
    return "Intercept" if coef == "(Intercept)" else re.sub(r"[\s\[\],]", "", coef)


@dataclass(frozen=True)
class Bracket:
    """One group-level term, such as `(1 + x | g)`."""

    group: str
    coefs: tuple[str, ...]

    @property
    def sds(self) -> list[str]:
        """One for each coefficient."""
        return [f"sd_{self.group}__{plain(coef)}" for coef in self.coefs]

    @property
    def correlations(self) -> dict[tuple[int, int], str]:
        """One for each pair of them."""
        return {
            (i, j): f"cor_{self.group}__{plain(self.coefs[i])}__{plain(self.coefs[j])}"
            for i, j in combinations(range(len(self.coefs)), 2)
        }

    def covariance(self, i: int, j: int) -> str:
        """rstanarm's own name, with the lower position first."""
        return f"Sigma[{self.group}:{self.coefs[j]},{self.coefs[i]}]"


def brackets(fit: R) -> list[Bracket]:
    """In lme4's order."""
    columns = fit["glmod"]["reTrms"]["cnms"]
    return [
        Bracket(unquoted(group), tuple(map(unquoted, coefs.cells())))
        for group, coefs in zip(columns.names, columns.value, strict=True)
    ]


def key_of(name: str, groups: list[str]) -> Key:
    """`b[x g:a]` is `r_g[a,x]`. A coefficient's name is never split."""
    if match := _DEVIATION.fullmatch(name := unquoted(name)):
        known = [group for group in groups if match[2].startswith(f"{group}:")]
        group = max(known, key=len, default=match[2].rpartition(":")[0])
        return Key(f"r_{group}", (match[2][len(group) + 1 :], plain(match[1])))
    return Key("lp__" if name == "log-posterior" else name)


def as_reported(draws: Draws, terms: list[Bracket]) -> Draws:
    """With SDs and correlations for the covariances, and without what was only simulated."""
    found, replaced = dict[str, Floats](), ["mean_PPD"]
    for term in terms:
        own = [term.covariance(i, i) for i in range(len(term.coefs))]
        if all(name in draws for name in own):
            sds = np.sqrt(draws.stack(own))
            found |= dict(zip(term.sds, sds, strict=True))
            for (i, j), name in term.correlations.items():
                found[name] = draws[term.covariance(i, j)] / sds[i] / sds[j]
            replaced += own + [term.covariance(*pair) for pair in term.correlations]
    kept = [
        i
        for i, key in enumerate(draws.keys)
        if key.name not in replaced and not (key.place and key.place[0].startswith("_NEW_"))
    ]
    rest = Draws(tuple(draws.keys[i] for i in kept), draws.store, draws.rows[kept])
    return rest.extended(Draws.from_arrays(found)) if found else rest
