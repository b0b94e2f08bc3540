"""The prior that each parameter of a program really has."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesreport.backends.stan.constants import Data
from bayesreport.backends.stan.handwritten import reads_values
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.structure import power_of, role_of, standardised
from bayesreport.backends.stan.terms import LIKELIHOOD, Term
from bayesreport.language import syntax as s
from bayesreport.language.printer import show
from bayesreport.language.syntax import Expr
from bayesreport.model.description import Argument, Level, Prior
from bayesreport.model.families import FAMILIES
from bayesreport.stats.arrays import Ints

_PLAIN = ("real", "vector", "row_vector", "matrix")
_COMPACT = ("simplex", "unit_vector", "corr_matrix", "cholesky_factor_corr")
_MOST_APART = 40
"""More elements than this are not given a row each."""


class _Unreadable(Exception):
    pass


def read_priors(stan: StanModel) -> tuple[Prior, ...]:
    """One for each parameter, or one for each of its parts where they differ."""
    return tuple(p for name in stan.flow.parameters for p in _Parameter(stan, name).priors())


class _Parameter:
    def __init__(self, stan: StanModel, name: str) -> None:
        self.stan, self.name = stan, name
        self.type = type = stan.flow.parameters[name]
        self.shape = stan.constants.shape(type)
        lower, upper = (self._bound(type.bound(side)) for side in ("lower", "upper"))
        joint = type.base not in _PLAIN
        order = stan.constants.scalar(type.sizes[0]) if joint and type.sizes else None
        self.flat = Prior(
            parameter=name,
            family="flat",
            lower=0.0 if type.base == "positive_ordered" else lower,
            upper=upper,
            proper=type.base in _COMPACT or "stochastic" in type.base or None not in (lower, upper),
            role=(role := role_of(stan, name)),
            power=power_of(stan, name) if role == "scale" else 1,
            constraint=type.base if joint else None,
            size=None if order is None else int(order),
            from_outcome=self._from_outcome(*(value for _, value in type.bounds)),
        )

    def priors(self) -> list[Prior]:
        if self.shape and 0 in self.shape:
            return []
        mine = [t for t in self.stan.terms if self.name in t.about and t.kind not in LIKELIHOOD]
        own = [term for term in mine if term.kind == "prior"]
        # An unclassified term may be this parameter's prior. Where it has another, that one stands.
        odd = [term for term in mine if term.kind == "unclassified" and not self._observes(term)]
        doubts = [term for term in mine if term.kind == "indirect"] + odd * (not own)
        try:
            if doubts:
                raise _Unreadable
            found = self._read(own) if own else [self.flat]
            return [self._unrecognised(odd, p) if odd and p.family == "flat" else p for p in found]
        except _Unreadable:
            return [self._unrecognised([*own, *doubts], self.flat)]

    def _observes(self, term: Term) -> bool:
        joined = [each.density for each in self.stan.latent.values()]
        return term.of_data or term.density in joined

    def _unrecognised(self, terms: list[Term], like: Prior) -> Prior:
        flow = self.stan.flow
        args = [arg for term in terms if term.density for arg in term.density.args]
        level: Level = "hierarchical" if flow.parameters_of(*args) else "top"
        statement: str | None = " ".join(dict.fromkeys(term.quoted for term in terms))
        # A term that reads the data's values may be the likelihood, and is not quoted as a prior.
        if any(t.kind == "unclassified" and reads_values(flow, t) for t in terms):
            statement = None
        return replace(like, family="unrecognised", proper=None, statement=statement, level=level)

    def _by_row(self, term: Term) -> bool:
        """Whether there is an element for each observation, with that row's data as arguments."""
        flow = self.stan.flow
        rows = {flow.data[name].shape[:1] for name in self.stan.outcome_data}
        assert term.density is not None
        read = flow.data_of(*term.density.args, summaries=False)
        size = self.type.shape[:1]
        named = bool(size and size[0].names)
        return named and size in rows and any(flow.data[name].shape[:1] == size for name in read)

    def _from_outcome(self, *exprs: Expr) -> bool:
        return bool(self.stan.flow.roots(*exprs) & self.stan.outcome_data)

    def _argument(self, expr: Expr, scope: Data | None = None) -> Argument:
        constants = self.stan.constants
        if (value := constants.scalar(expr, scope)) is not None:
            return value
        vector = constants.value(expr, scope)
        if vector is not None and np.ndim(vector) == 1 and len(vector) <= 8:
            return f"[{', '.join(f'{each:g}' for each in vector)}]"
        return show(expr)

    def _bound(self, expr: Expr | None) -> Argument | None:
        value = None if expr is None or expr == s.NONE else self._argument(expr)
        return None if value in (math.inf, -math.inf) else value

    def _prior(self, term: Term, scope: Data | None = None) -> Prior:
        density, flow = term.density, self.stan.flow
        assert density is not None
        family = FAMILIES.get(density.family)
        if family is None or len(family.arguments) != len(density.args) or term.conditions:
            raise _Unreadable
        # One value with a vector of arguments has a product of densities.
        sizes = [np.size(self.stan.constants.value(arg, scope)) for arg in density.args]
        many = max(sizes, default=1) > 1 or any(map(flow.rank, density.args))
        if many and flow.rank(density.subject) == 0:
            raise _Unreadable
        by_row = self._by_row(term)
        values = (
            show(arg)
            if by_row and flow.data_of(arg, summaries=False) and flow.rank(arg) != 0
            else self._argument(arg, scope)
            for arg in density.args
        )
        bounds = [self.flat.lower, self.flat.upper]
        for side, cut in enumerate(map(self._bound, density.truncation)):
            if isinstance(old := bounds[side], float) and isinstance(cut, float):
                bounds[side] = (max, min)[side](old, cut)
            elif cut is not None and old not in (None, cut):
                raise _Unreadable
            elif cut is not None:
                bounds[side] = cut
        prior = replace(
            self.flat,
            family=density.family,
            arguments=dict(zip(family.arguments, values, strict=True)),
            lower=bounds[0],
            upper=bounds[1],
            proper=True,
            from_outcome=self.flat.from_outcome or self._from_outcome(*density.args),
        )
        if by_row or flow.parameters_of(*density.args):
            return replace(prior, level="hierarchical")
        return replace(prior, level="standardised") if standardised(self.stan, prior) else prior

    def _spans(self, term: Term) -> bool:
        """Whether a term covers each element once, by its form alone."""
        assert term.density is not None
        subject, indices = _unwrap(term.density.subject)
        if subject.op != "name":
            raise _Unreadable
        loops = {loop.variable: loop.over for loop in term.loops}
        for index, size in zip(indices, self.type.shape, strict=False):
            over = index if index.op == "slice" else loops.pop(show(index), s.NONE)
            if (
                over.op != "slice"
                or show(over.args[0]) not in ("", "1")
                or over.args[1] not in (s.NONE, size)
            ):
                return False
        return not loops

    def _elements(self, term: Term) -> Iterator[tuple[Ints, dict[str, int]]]:
        """The flat positions that each turn of a term's loops covers."""
        assert term.density is not None and self.shape is not None
        positions = np.arange(math.prod(self.shape)).reshape(self.shape)
        subject, indices = _unwrap(term.density.subject)
        turns = self.stan.constants.turns(term.loops)
        if subject.op != "name" or turns is None:
            raise _Unreadable
        for scope in turns:
            try:
                yield self.stan.constants.select(positions, indices, scope).ravel(), scope
            except (LookupError, ValueError, TypeError, ArithmeticError):
                raise _Unreadable from None

    def _read(self, terms: list[Term]) -> list[Prior]:
        whole = len(terms) == 1 and self._spans(terms[0])
        size = math.prod(self.shape) if self.shape is not None else math.inf
        if whole and (size > _MOST_APART or self._prior(terms[0]).level != "top"):
            return [self._prior(terms[0])]
        if self.shape is None or size > 10**7:
            return self._without_sizes(terms)
        parts: list[tuple[Prior, list[int]]] = []
        for term in terms:
            turns = list(self._elements(term))
            general = self._prior(term)
            if size <= _MOST_APART and general.level == "top":
                parts += [part for turn in turns for part in self._apart(term, *turn)]
            else:
                parts.append((general, [int(i) for positions, _ in turns for i in positions]))
        covered = list(itertools.chain.from_iterable(positions for _, positions in parts))
        if len(set(covered)) < len(covered):
            raise _Unreadable
        parts.append((self.flat, sorted(set(range(int(size))) - set(covered))))
        parts = sorted((part for part in parts if part[1]), key=lambda part: part[1][0])
        if all(prior == parts[0][0] for prior, _ in parts):
            return [parts[0][0]]
        return [named for prior, positions in parts for named in self._named(prior, positions)]

    def _apart(self, term: Term, positions: Ints, scope: Data) -> list[tuple[Prior, list[int]]]:
        """A vector of arguments gives each element its own."""
        assert term.density is not None
        prior = self._prior(term, scope)
        values = [self.stan.constants.value(arg, scope) for arg in term.density.args]
        separable = FAMILIES[prior.family].support != "joint" and len(self.shape or ()) <= 1 + len(
            scope
        )
        if not separable or any(v is None or np.size(v) not in (1, len(positions)) for v in values):
            return [(prior, positions.tolist())]
        columns = [
            np.broadcast_to(np.ravel(v), len(positions)).astype(float).tolist() for v in values
        ]
        return [
            (
                replace(prior, arguments=dict(zip(prior.arguments, row, strict=True))),
                [int(position)],
            )
            for position, *row in zip(positions, *columns, strict=True)
        ]

    def _named(self, prior: Prior, positions: list[int]) -> list[Prior]:
        assert self.shape is not None
        places = np.column_stack(np.unravel_index(positions, self.shape)) + 1
        names = tuple(f"{self.name}[{','.join(map(str, place))}]" for place in places)
        joint = prior.family in FAMILIES and FAMILIES[prior.family].support == "joint"
        if len(names) == 1 or (len(names) <= _MOST_APART and prior.level == "top" and not joint):
            return [replace(prior, parameter=name) for name in names]
        low, high = places.min(axis=0), places.max(axis=0)
        ranges = ",".join(f"{a}:{b}" if a < b else str(a) for a, b in zip(low, high, strict=True))
        where = ranges if np.prod(high - low + 1) == len(names) else f"part of {ranges}"
        return [replace(prior, parameter=f"{self.name}[{where}]", covers=names)]

    def _without_sizes(self, terms: list[Term]) -> list[Prior]:
        """With no data, only distinct literal indices can be told apart. The rest is unknown."""
        subjects = [show(term.density.subject).replace(" ", "") for term in terms if term.density]
        literal = all(
            not t.loops and t.density and t.density.subject.names == {self.name} for t in terms
        )
        if (
            not literal
            or len(set(subjects)) < len(terms)
            or any(set(x) & set(":{(") or "[" not in x for x in subjects)
        ):
            raise _Unreadable
        named = [replace(self._prior(t), parameter=x) for t, x in zip(terms, subjects, strict=True)]
        return [*named, replace(self.flat, parameter=f"{self.name}[any others]")]


def _unwrap(subject: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """The variable and the indices of `to_vector(x[i])` or `x[i][j]`."""
    while (
        subject.text in ("to_vector", "to_row_vector", "to_array_1d", "transpose", "'")
        and subject.args
    ):
        subject = subject.args[0]
    indices: tuple[Expr, ...] = ()
    while subject.op == "index":
        if indices and any(index.op not in ("name", "literal") for index in subject.args[1:]):
            raise _Unreadable
        subject, indices = subject.args[0], (*subject.args[1:], *indices)
    return subject, indices
