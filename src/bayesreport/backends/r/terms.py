"""The terms that the right side of an R formula stands for."""

from dataclasses import dataclass
from itertools import product

from bayesreport.backends.r.calls import deparse, head
from bayesreport.errors import NotDerivable
from bayesreport.rdata.objects import R
from bayesreport.reasons import Reason

Term = frozenset[str]
_MOST_TERMS = 5000


@dataclass(frozen=True)
class Terms:
    """As `terms` finds them, with the variables in order of appearance."""

    variables: dict[str, R]
    terms: list[tuple[str, ...]]
    intercept: bool

    def without(self, labels: set[str]) -> "Terms":
        """Less each term that has one of these variables."""
        kept = [term for term in self.terms if not labels & set(term)]
        return Terms(self.variables, kept, self.intercept)

    def calling(self, *functions: str) -> dict[str, R]:
        """The variables in use that are calls of these functions."""
        used = {label for term in self.terms for label in term}
        return {k: v for k, v in self.variables.items() if k in used and head(v) in functions}


def _crossed(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > _MOST_TERMS:
        raise NotDerivable(Reason("many_terms", _MOST_TERMS))
    return list(dict.fromkeys(a | b for a, b in product(left, right)))


def terms_of(right: R) -> Terms:
    """A group-level term such as `(1 | g)` counts as a variable."""
    variables: dict[str, R] = {}
    intercept = True

    def expand(node: R, adding: bool = True) -> list[Term]:
        nonlocal intercept
        name, parts = head(node), node.value[1:] if node.kind == "call" else []
        if node.kind == "numbers":
            intercept = bool(node.first) == adding
            return []
        if name in ("(", "+"):
            return [term for part in parts for term in expand(part, adding)]
        if name == "-":
            kept = expand(parts[0], adding) if len(parts) == 2 else []
            dropped = expand(parts[-1], not adding)
            return [term for term in kept if term not in dropped]
        if name == "^":
            found = base = expand(parts[0])
            for _ in range(min(int(parts[1].first), len(base)) - 1):
                found = _crossed(found, base)
            return found
        if name not in (":", "*", "/", "%in%"):
            variables.setdefault(deparse(node), node)
            return [frozenset([deparse(node)])]
        left, other = map(expand, parts)
        if name == "/":
            return left + _crossed([frozenset().union(*left)], other)
        return (left + other) * (name == "*") + _crossed(left, other)

    found = sorted(dict.fromkeys(expand(right)), key=len)
    return Terms(variables, [tuple(v for v in variables if v in term) for term in found], intercept)
