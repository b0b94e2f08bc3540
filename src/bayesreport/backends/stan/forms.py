"""The form of an outcome's likelihood: plain, truncated, weighted or censored."""

from dataclasses import dataclass

import numpy as np

from bayesreport.backends.stan.constants import Constants
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.latent import Latent
from bayesreport.backends.stan.terms import Density, Term, density_of, signed_factors, tail_of
from bayesreport.language.syntax import Expr


@dataclass(frozen=True)
class Form:
    """There are `densities` only where every term is understood."""

    densities: tuple[Density, ...] = ()
    truncated: bool = False
    weighted: bool = False
    censored: int | None = 0
    missing: int = 0
    partial: bool = False
    """Some of the likelihood lies outside the terms that each observation has."""


@dataclass(frozen=True)
class _Piece:
    term: Term
    density: Density
    tail: bool
    negative: bool = False
    weights: tuple[Expr, ...] = ()
    conditions: tuple[Expr, ...] = ()


def _pieces(flow: Flow, term: Term, value: Expr, when: tuple[Expr, ...]) -> list[_Piece | None]:
    if term.density:
        return [_Piece(term, term.density, False, conditions=when)]
    if value.op == "?":
        test, one, other = value.args
        return [
            *_pieces(flow, term, one, (*when, test)),
            *_pieces(flow, term, other, (*when, Expr("prefix", (test,), "!"))),
        ]
    negative, factors = signed_factors(value)
    weights = tuple(each for each in factors if not flow.parameters_of(each))
    rest = [each for each in factors if each not in weights]
    if not rest:
        return []
    plain, tail = density_of(rest[0]), tail_of(rest[0])
    density = plain or tail
    if len(rest) > 1 or density is None or (negative and plain):
        return [None]
    return [_Piece(term, density, plain is None, negative, weights, when)]


def _weights(constants: Constants, piece: _Piece) -> list[float] | None:
    """The weight of each value that a piece is evaluated at."""
    turns = constants.turns(piece.term.loops)
    if turns is None:
        return None
    found = []
    for scope in turns:
        for condition in piece.conditions:
            if (holds := constants.scalar(condition, scope)) is None:
                return None
            if not holds:
                break
        else:
            factors = [constants.scalar(each, scope) for each in piece.weights]
            at = constants.value(piece.density.subject, scope)
            if at is None or None in factors:
                return None
            found += [float(np.prod(np.array(factors, float)))] * np.size(at)
    return found


def _count(flow: Flow, constants: Constants, piece: _Piece, weighted: bool) -> int | None:
    weights = _weights(constants, piece)
    one_limit = flow.rank(piece.density.subject) == 0
    if weights is None or (one_limit and any(flow.rank(a) != 0 for a in piece.density.args)):
        return None
    if weighted and piece.term.loops:
        return int(np.count_nonzero(weights))
    return int(sum(weights)) if all(each.is_integer() for each in weights) else None


def read_form(flow: Flow, constants: Constants, terms: list[Term], latent: list[Latent]) -> Form:
    """From an outcome's terms, and the parameters that stand for its unseen values."""
    read = [piece for t in terms for piece in _pieces(flow, t, t.value, t.conditions)]
    pieces = [piece for piece in read if piece]
    plain = [piece for piece in pieces if not piece.tail]
    tails = [piece for piece in pieces if piece.tail and not piece.negative]
    # Beside a tail, factors of 0 and 1 choose between the two terms of a censored observation.
    weights = [_weights(constants, piece) for piece in plain if piece.weights]
    weighted = any(each is None or not set(each) <= ({0, 1} if tails else {1}) for each in weights)
    counts = [_count(flow, constants, piece, weighted) for piece in tails]
    kinds = {piece.density.family for piece in pieces}
    given = {name for piece in plain for name in flow.parameters_of(*piece.density.args)}
    own = not plain or all(
        given & set(flow.parameters_of(*p.density.args)) for p in pieces if p.tail
    )
    understood = len(pieces) == len(read) and len(kinds) == 1 and own
    # The tails may be those of a link or a hurdle, so nothing is then said of censoring.
    counts = counts * understood + [each.count for each in latent if each.censored]
    understood &= not (tails and None in weights)
    twice = len({(p.density.subject, p.term.guards, p.conditions) for p in plain}) < len(plain)
    return Form(
        densities=tuple(piece.density for piece in plain) if understood and not twice else (),
        truncated=understood and any(p.negative or p.density.truncation for p in pieces),
        weighted=weighted and understood and not twice,
        censored=None if None in counts else sum(count or 0 for count in counts),
        missing=sum(each.count or 0 for each in latent if not each.censored),
        partial=any(each.bounded and each.count != 0 for each in latent)
        or any(term.kind == "censored" for term in terms),
    )
