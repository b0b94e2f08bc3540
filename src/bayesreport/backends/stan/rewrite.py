"""Programs that compute, from a draw, what the author's program only adds up.

Each runs the transformed parameters and the model block as generated quantities, with every term
recorded where it would have been added to the target. Parameters lose their constraints, so that a
draw can be handed over as it is.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.backends.stan.terms import Density, Term, density_of
from bayesreport.backends.stan.variates import MEANS, SCALAR_ONLY, Scalar, simulation, variate
from bayesreport.errors import NotDerivable
from bayesreport.language import syntax as s
from bayesreport.language.parser import parse_program
from bayesreport.language.printer import show, show_program
from bayesreport.model.families import FAMILIES
from bayesreport.reasons import Reason

Product = Literal["count", "log_lik", "observed", "replicate", "mass", "expected"]
"""`mass` is the probability that enumerating a user's discrete density reaches. It should be 1.
`expected` is each observation's mean or, with a `support`, the probability of each category."""

_HELPERS = parse_program("""functions {
vector br_reals(real x, int n) { return rep_vector(x, n); }
vector br_reals(vector x, int n) { return x; }
vector br_reals(row_vector x, int n) { return x'; }
vector br_reals(array[] real x, int n) { return to_vector(x); }
real br_category(real x, vector cut) { real k = 1;
  for (i in 1:rows(cut)) k += step(x - cut[i]); return k; }
array[] int br_ints(int x, int n) { return rep_array(x, n); }
array[] int br_ints(array[] int x, int n) { return x; }
}""").functions
_SUMMED = ("prior", "indirect", "censored")
_WHOLE_ARGUMENTS = ("probabilities", "thresholds")


def _is_discrete(stan: StanModel, family: str) -> bool:
    if family in FAMILIES:
        return FAMILIES[family].support == "count" or family.startswith("multinomial")
    return f"{family}_lpmf" in stan.flow.functions or family in (
        "hypergeometric",
        "discrete_range",
    )


@dataclass(frozen=True)
class Rewrite:
    """`sizes` gives the number of terms of each outcome.

    `support` is the range over which a user's discrete density is enumerated, perhaps with no end.
    """

    stan: StanModel
    product: Product
    sizes: Mapping[str, int]
    support: tuple[int, int | None] = (0, None)
    trust_rng: bool = True
    beyond: int = 0

    @property
    def prior_groups(self) -> list[str]:
        """The parameters whose log priors a `log_lik` program gives, after the pointwise terms."""
        return list(dict.fromkeys(t.about[0] for t in self.stan.terms if t.kind in _SUMMED))

    def _parts(self) -> tuple[int, s.Body, Callable[[s.Statement], s.Body | None]]:
        """The length of `br_out`, the counters, and what becomes of each statement."""
        stan = self.stan
        total = len(self.sizes) if self.product == "count" else sum(self.sizes.values())
        total += len(self.prior_groups) * (self.product == "log_lik")
        starts = [sum(list(self.sizes.values())[:i]) for i in range(len(self.sizes))]
        counters = [s.Simple(f"int br_at{i} = {start};") for i, start in enumerate(starts)]
        by_statement: dict[s.Statement, list[Term]] = {}
        for term in stan.terms:
            by_statement.setdefault(term.statement, []).append(term)
        grouped = {t.loops[-1]: t.about[0] for t in stan.terms if t.kind == "observation"}

        def change(statement: s.Statement) -> s.Body | None:
            if isinstance(statement, s.Declare):
                return (replace(statement, type=statement.type.unconstrained),)
            if isinstance(statement, s.For) and grouped.get(statement) in self.sizes:
                return (self._turns(statement, grouped[statement], change),)
            if statement in by_statement:
                return tuple(
                    s.Simple(code) for t in by_statement[statement] if (code := self._term(t))
                )
            adds = isinstance(statement, s.Assign) and statement.target.text == "target"
            return () if adds or isinstance(statement, s.Tilde) else None

        return total, tuple(counters), change

    def without(self, terms: Sequence[int]) -> str:
        """The author's program, less some of the terms that a `log_lik` program records."""
        (total, counters, change), program = self._parts(), self.stan.program
        inner = {each for each, _ in s.leaves(program.model)}
        if any(term.statement not in inner for term in self.stan.terms):
            raise NotDerivable(Reason("inseparable_priors"))
        model = (
            s.Simple(f"vector[{total}] br_out = rep_vector(0, {total});"),
            *counters,
            s.Block(s.rebuild(program.model, change)),
            *(s.Simple(f"br_out[{each + 1}] = 0;") for each in terms),
            s.Simple("target += sum(br_out);"),
        )
        functions = (*program.functions, *_HELPERS)
        changed = replace(program, functions=functions, model=model, generated_quantities=())
        return show_program(changed)

    def code(self) -> str:
        """The program. Its generated quantities are one vector, `br_out`."""
        (total, counters, change), program = self._parts(), self.stan.program
        inner = s.rebuild((*program.transformed_parameters, s.Block(program.model)), change)
        tally = [s.Simple(f"br_out[{i + 1}] = br_at{i};") for i in range(len(counters))]
        # stanli takes quadratic time to compile a loop that only copies data, so `observed`
        # multiplies each value by a 1 that is not known until run time.
        one = [s.Simple("real br_one = bernoulli_rng(1);")] * (self.product == "observed")
        body = (*counters, *one, *inner, *tally * (self.product == "count"))
        rewritten = replace(
            program,
            functions=(*program.functions, *_HELPERS),
            parameters=s.rebuild(program.parameters, change),
            transformed_parameters=(),
            model=(),
            generated_quantities=(
                s.Simple(f"vector[{total}] br_out = rep_vector(0, {total});"),
                s.Block(body),
            ),
        )
        # Outside the model block, densities have to keep their constants.
        text = show_program(rewritten)
        return text.replace("_lupdf(", "_lpdf(").replace("_lupmf(", "_lpmf(")

    def _counter(self, outcome: str) -> str:
        return f"br_at{list(self.sizes).index(outcome)}"

    def _turns(
        self, loop: s.For, outcome: str, change: Callable[[s.Statement], s.Body | None]
    ) -> s.For:
        """A turn that adds no term, as for a missing value, is no observation."""
        close = s.Simple(f"{self._counter(outcome)} += br_used;")
        return replace(
            loop, body=(s.Simple("int br_used = 0;"), *s.rebuild(loop.body, change), close)
        )

    def _whole(self, term: Term) -> str:
        if term.value != s.NONE or term.density is None:
            scalar = term.density or self.stan.flow.rank(term.value) == 0
            return show(term.value) if scalar else f"sum(br_reals({show(term.value)}, 1))"
        d = term.density
        discrete, cut = _is_discrete(self.stan, d.family), tuple(map(show, d.truncation))
        whole = Scalar(d.family, discrete, show(d.subject), tuple(map(show, d.args)), cut)
        if not cut or not self.stan.flow.parameters_of(*d.args, *d.truncation):
            # With fixed arguments a truncation's share is a constant, which is added elsewhere.
            return replace(whole, truncation=() if term.kind == "prior" else cut).log_density()
        if any(self.stan.flow.rank(e) != 0 for e in (d.subject, *d.args)):
            raise NotDerivable(Reason("vectorised_truncation"))
        return whole.log_density()

    def _term(self, term: Term) -> str:
        if term.kind in _SUMMED and self.product == "log_lik":
            slot = sum(self.sizes.values()) + self.prior_groups.index(term.about[0]) + 1
            return f"br_out[{slot}] += {self._whole(term)};"
        if term.kind not in ("likelihood", "observation") or term.about[0] not in self.sizes:
            return ""
        at = self._counter(term.about[0])
        if term.kind == "observation":
            if self.product in ("count", "log_lik"):
                added = f"br_out[{at} + 1] += {self._whole(term)};" * (self.product == "log_lik")
                return f"{added} br_used = 1;"
            return f"{self._mixture(term, f'br_out[{at} + 1]')} br_used = 1;"
        assert term.density is not None
        return self._pointwise(term, term.density, at)

    def _pointwise(self, term: Term, density: Density, at: str) -> str:
        flow, family = self.stan.flow, FAMILIES.get(density.family)
        discrete = _is_discrete(self.stan, density.family)
        y, args = show(density.subject), [*map(show, density.args)]
        cut = tuple(map(show, density.truncation))
        rank = flow.rank(density.subject)
        if (family is None and rank != 0) or (family and family.support == "joint"):
            if self.product not in ("count", "log_lik"):
                raise NotDerivable(Reason("joint_family", density.family))
            if not (family and rank == 2 and density.family.startswith("multi_")):
                return f"{at} += 1;" + f" br_out[{at}] = {self._whole(term)};" * (
                    self.product == "log_lik"
                )
            # An array of vectors has one term for each vector.
            mean = family.arguments.index("location" if "df" in family.arguments else "mean")
            args[mean] = (
                f"({args[mean]})[br_i]" if flow.rank(density.args[mean]) == 2 else args[mean]
            )
            row = Scalar(density.family, False, f"({y})[br_i]", tuple(args), ())
            return f"for (br_i in 1:size({y})) {{ {self._record(row, at)} }}"
        setup = []
        if rank != 0 and family:
            setup = [f"int br_n = size({'br_ints' if discrete else 'br_reals'}({y}, 1));"]

            def spread(code: str, name: str, whole_number: bool) -> str:
                form = (
                    "array[br_n] int {} = br_ints" if whole_number else "vector[br_n] {} = br_reals"
                )
                setup.append(f"{form.format(name)}({code}, br_n);")
                return f"{name}[br_i]"

            y = spread(y, "br_y", discrete)
            for i, (argument, value) in enumerate(
                zip(family.arguments, density.args, strict=False)
            ):
                if argument in _WHOLE_ARGUMENTS or density.family == "categorical_logit":
                    continue
                if value.op not in ("name", "literal") or flow.rank(value) != 0:
                    args[i] = spread(args[i], f"br_a{i}", argument == "trials")
        record = self._record(Scalar(density.family, discrete, y, tuple(args), cut), at)
        if setup and self.product == "count":
            return f"{{ {setup[0]} {at} += br_n; }}"
        vectors = [arg.replace("[br_i]", "") for arg in args]
        if setup and self.product == "expected" and not self.support[1]:
            expected = MEANS[density.family].format(*vectors)
            # Whole vectors are far quicker, where the mean has no product of two of them.
            if vectors != args and not set("*/") & set(MEANS[density.family]):
                whole = f"br_out[({at} + 1):({at} + br_n)] = br_reals({expected}, br_n);"
                return f"{{ {' '.join(setup)} {whole} {at} += br_n; }}"
        if (
            setup
            and self.product == "replicate"
            and vectors != args
            and not cut
            and density.family not in SCALAR_ONLY
        ):
            # One call for the whole vector is about thirty times faster than one for each element.
            values = f"to_vector({variate(density.family, vectors)})"
            return (
                f"{{ {' '.join(setup)} br_out[({at} + 1):({at} + br_n)] = {values}; {at} +="
                " br_n; }"
            )
        return f"{{ {' '.join(setup)} for (br_i in 1:br_n) {{ {record} }} }}" if setup else record

    def _record(self, scalar: Scalar, at: str) -> str:
        if self.product == "expected":
            categories = range(1, (self.support[1] or 0) + 1)
            means = [f"exp({scalar.log_density(str(k))})" for k in categories]
            means = means or [MEANS[scalar.family].format(*scalar.args)]
            return " ".join(f"{at} += 1; br_out[{at}] = {each};" for each in means)
        if self.product in ("replicate", "mass"):
            return f"{at} += 1; {self._simulate(scalar, f'br_out[{at}]')}"
        value = f"br_one * ({scalar.y})" if self.product == "observed" else scalar.log_density()
        return f"{at} += 1;" + f" br_out[{at}] = {value};" * (self.product != "count")

    def _simulate(self, scalar: Scalar, slot: str) -> str:
        own = self.trust_rng and f"{scalar.family}_rng" in self.stan.flow.functions
        return simulation(scalar, slot, own, self.support, self.product == "mass", self.beyond)

    def _mixture(self, term: Term, slot: str) -> str:
        """Only `log_mix` of two densities of the same value says how to simulate it."""
        parts = (
            [density_of(arg) for arg in term.value.args[1:]] if term.value.text == "log_mix" else []
        )
        known = [each for each in parts if each]
        alone = len(self.stan.outcomes[term.about[0]]) == 1
        if not (alone and len(parts) == len(known) == 2 and known[0].subject == known[1].subject):
            raise NotDerivable(Reason("mixture"))
        if self.product == "observed":
            return f"{slot} = br_one * ({show(known[0].subject)});"
        first, second = (
            self._simulate(
                Scalar(
                    d.family, _is_discrete(self.stan, d.family), "", tuple(map(show, d.args)), ()
                ),
                slot,
            )
            for d in known
        )
        return f"if (bernoulli_rng({show(term.value.args[0])})) {{ {first} }} else {{ {second} }}"


def jacobian_only(program: s.Program) -> str:
    """A program whose log density is the Jacobian of its parameters' constraints."""
    return show_program(
        replace(program, transformed_parameters=(), model=(), generated_quantities=())
    )
