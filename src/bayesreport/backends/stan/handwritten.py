"""Which terms that are no plain densities belong to the likelihood, and so are nobody's prior."""

from collections.abc import Iterator
from dataclasses import replace

from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.terms import Density, Term, addends, signed_factors, tail_of
from bayesreport.language import syntax as s
from bayesreport.language.printer import DENSITY
from bayesreport.language.syntax import Expr


def _read(flow: Flow, *exprs: Expr) -> Iterator[Expr]:
    """Every part of values and of their definitions, but for indices and sizes."""
    pending, seen = list(exprs), set()
    while pending:
        yield (node := pending.pop())
        if node.op == "name" and node.text not in seen:
            seen.add(node.text)
            pending += [step.value for step in flow.definitions.get(node.text, ())]
        if node.text not in ("rows", "cols", "size", "num_elements"):
            pending += node.args[:1] if node.op == "index" else node.args


def arrays_in(flow: Flow, *exprs: Expr) -> set[str]:
    """The arrays of data whose values are used."""
    names = {node.text for node in _read(flow, *exprs) if node.op == "name"}
    return {name for name in names if name in flow.data and flow.data[name].shape}


def reads_values(flow: Flow, term: Term) -> bool:
    """Whether a term uses data as anything but indices and sizes."""
    sizes = {name for type in flow.types.values() for size in type.shape for name in size.names}
    values = (term.density.subject,) if term.density else term.inputs
    return any(n.op == "name" and n.text in set(flow.data) - sizes for n in _read(flow, *values))


def _subjects(flow: Flow, term: Term) -> list[Expr]:
    calls = (n for n in _read(flow, *term.inputs) if n.op == "call" and DENSITY.fullmatch(n.text))
    return [term.density.subject] if term.density else [n.args[0] for n in calls if n.args]


def _summands(flow: Flow, value: Expr) -> list[Expr]:
    """The terms of a sum, also where a constant multiplies it."""
    if value.op == "/" and not flow.parameters_of(value.args[1]):
        return _summands(flow, value.args[0])
    varying = [each for each in signed_factors(value)[1] if flow.parameters_of(each)]
    if len(varying) != 1 or varying[0].op not in ("+", "-"):
        return [value]
    parts = [each for each in addends(varying[0]) if flow.parameters_of(each)]
    return [value] if len(parts) < 2 else [x for each in parts for x in _summands(flow, each)]


def _tail_in(flow: Flow, term: Term) -> Density | None:
    varying = [each for each in signed_factors(term.value)[1] if flow.parameters_of(each)]
    return tail_of(varying[0]) if len(varying) == 1 else None


def _tail(flow: Flow, term: Term, terms: list[Term]) -> Term:
    """A tail probability of the likelihood's own distribution censors it, or truncates it."""
    negative, tail = signed_factors(term.value)[0], _tail_in(flow, term)
    if tail is None or flow.parameters_of(*term.conditions):
        return term
    # The same tail of a parameter's own density is that prior's normalising constant.
    priors = (t.density for t in terms if t.kind == "prior" and t.density)
    if negative and any((d.family, d.args) == (tail.family, tail.args) for d in priors):
        return term
    mine = set(flow.parameters_of(*tail.args))
    for other in terms:
        if other.kind != "likelihood" or not other.density or other.density.family != tail.family:
            continue
        theirs = set(flow.parameters_of(*other.density.args))
        if mine == theirs or (mine & theirs and term.kind == "observation"):
            if negative or flow.parameters_of(tail.subject):
                about = tuple(flow.parameters_of(*term.inputs))
                return replace(term, kind="unclassified", about=about, of_data=True)
            return replace(term, kind="censored", about=other.about)
    return term


def sort_out(flow: Flow, terms: list[Term]) -> list[Term]:
    """Find the censored terms, and mark the rest of a likelihood that is written out by hand."""
    # A loop of tail probabilities alone belongs to the outcome whose other values were seen.
    seen = {t.loops[-1] for t in terms if t.kind == "observation" and not _tail_in(flow, t)}
    apart = {t for t in terms if t.kind == "observation" and t.loops[-1] not in seen}
    terms = [_tail(flow, t, terms) if t in apart or _open(t) else t for t in terms]
    odd = [term for term in terms if _open(term) and not term.of_data]
    subjects = {term: _subjects(flow, term) for term in odd}
    marked = {
        term
        for term, own in subjects.items()
        if own and not flow.parameters_of(*own) and arrays_in(flow, *own)
    }
    if not marked and not any(term.kind in ("likelihood", "observation") for term in terms):
        # With no other likelihood, the data that all these terms read must be the outcome.
        stan = {term: read for term in odd if (read := arrays_in(flow, *term.inputs))}
        if stan and set.intersection(*stan.values()):
            marked = {
                term
                for term in stan
                if all(arrays_in(flow, each) for each in subjects[term])
                and (term.loops or _all_of_data(flow, term))
            }
    loops = {term.loops[0] for term in marked if term.loops}
    arrays = arrays_in(flow, *(value for term in marked for value in term.inputs))
    counts = {flow.data[name].shape[0] for name in arrays}
    for term in odd:
        if not subjects[term] and (set(term.loops) & loops or _counted(term.value, counts)):
            marked.add(term)
    return [replace(t, kind="unclassified", of_data=True) if t in marked else t for t in terms]


def _open(term: Term) -> bool:
    return term.kind in ("indirect", "unclassified") and bool(term.density or term.value != s.NONE)


def _counted(value: Expr, counts: set[Expr]) -> bool:
    """Whether a term is added once for each observation, as `N * log(sigma)` is."""
    return any((f.args[0] if f.op == "/" else f) in counts for f in signed_factors(value)[1])


def _all_of_data(flow: Flow, term: Term) -> bool:
    if term.density:
        return True
    counts = {flow.data[name].shape[0] for name in arrays_in(flow, term.value)}
    return all(arrays_in(flow, x) or _counted(x, counts) for x in _summands(flow, term.value))
