"""A program together with its data, and what follows from the two."""

import re
from dataclasses import dataclass
from functools import cached_property

from bayesreport.backends.stan.constants import Constants, Data
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.forms import Form, read_form
from bayesreport.backends.stan.handwritten import sort_out
from bayesreport.backends.stan.latent import Latent, find_latent
from bayesreport.backends.stan.terms import LIKELIHOOD, Term, density_of, find_terms
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_expression


@dataclass(frozen=True, eq=False)
class StanModel:
    """`data` may lack some variables, or all of them."""

    program: s.Program
    code: str
    data: Data

    @cached_property
    def flow(self) -> Flow:
        """What depends on what."""
        return Flow(self.program)

    @cached_property
    def constants(self) -> Constants:
        """What the data fix."""
        return Constants(self.flow, self.data)

    @cached_property
    def terms(self) -> list[Term]:
        """The terms of the log density."""
        return sort_out(self.flow, find_terms(self.flow, self.constants))

    def priors_of(self, parameter: str) -> list[Term]:
        """The plain densities of a parameter or its elements."""
        return [t for t in self.terms if t.kind == "prior" and t.about == (parameter,)]

    @cached_property
    def latent(self) -> dict[str, Latent]:
        """The parameters that are an outcome's censored or missing values."""
        return find_latent(self.flow, self.constants, self.terms)

    @cached_property
    def forms(self) -> dict[str, Form]:
        """The form of each outcome's likelihood."""
        return {
            name: read_form(
                self.flow,
                self.constants,
                terms,
                [each for each in self.latent.values() if each.outcome == name],
            )
            for name, terms in self.outcomes.items()
        }

    @cached_property
    def outcomes(self) -> dict[str, list[Term]]:
        """The likelihood's terms, by outcome."""
        found: dict[str, list[Term]] = {}
        for term in self.terms:
            if term.kind in LIKELIHOOD:
                found.setdefault(term.about[0], []).append(term)
        return found

    @cached_property
    def outcome_data(self) -> set[str]:
        """The variables of the data block that hold outcomes."""
        return {name for outcome in self.outcomes for name in self.values_behind(outcome)}

    def values_behind(self, outcome: str) -> set[str]:
        """The variables of the data block whose values make up an outcome."""
        found: set[str] = set()
        pending = [parse_expression(outcome, "An outcome")]
        seen = set()
        while pending:
            node = pending.pop()
            if node.op == "name" and node.text not in seen:
                seen.add(node.text)
                pending += [each.value for each in self.flow.definitions.get(node.text, ())]
                found |= {node.text} & set(self.flow.data)
            pending += node.args[:1] if node.op == "index" else node.args
        sizes = {name for type in self.flow.types.values() for e in type.shape for name in e.names}
        return found - sizes

    @property
    def unclassified(self) -> list[Term]:
        """The terms that are neither prior nor likelihood."""
        return [term for term in self.terms if term.kind == "unclassified"]

    @cached_property
    def uses_solver(self) -> bool:
        """Whether the density comes from a numerical solver, and so is only as exact as that."""
        return bool(
            re.search(r"\b(ode_|dae|integrate_|algebra_solver|solve_|laplace_)\w*\s*\(", self.code)
        )

    @property
    def missing(self) -> list[str]:
        """The data that the program declares and that were not given."""
        return [name for name in self.flow.data if name not in self.data]

    def _lagged(self, value: s.Expr) -> bool:
        """Whether it looks at an earlier element of something that the data bear on."""
        return any(
            any(index.op == "-" and index.names for each in node.args[1:] for index in each.walk())
            and self.flow.data_of(node.args[0])
            for node in value.walk()
            if node.op == "index"
        )

    def conditional(self, outcome: str) -> bool:
        """Whether an outcome's density depends on its other values, as in a time series."""
        terms = self.outcomes.get(outcome) or self.unclassified
        values = [value for term in terms for value in term.inputs]
        steps = [self.flow.definitions.get(name, ()) for name in self.flow.roots(*values)]
        values += [step.value for each in steps for step in each]
        if outcome not in self.outcomes and any(map(self._lagged, values)):
            return True
        calls = (density_of(node) for value in values for node in value.walk())
        args = [a for d in (*(t.density for t in terms), *calls) if d for a in d.args]
        own = self.values_behind(outcome)
        return bool(self.flow.roots(*args, summaries=False) & own)
