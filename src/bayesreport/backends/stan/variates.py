"""Stan code for one observation: its log density, and a random draw of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from bayesreport.errors import NotDerivable
from bayesreport.model.families import FAMILIES
from bayesreport.reasons import Reason

_MOST_STEPS = 100_000
# For generators that Stan, or the embedded engine, does not have.
_SUBSTITUTES = {
    "std_normal": "normal_rng(0, 1)",
    "beta_proportion": "beta_rng(({0}) * ({1}), (1 - ({0})) * ({1}))",
    "neg_binomial": "neg_binomial_2_rng(1.0 * ({0}) / ({1}), {0})",
    "exp_mod_normal": "(normal_rng({0}, {1}) + exponential_rng({2}))",
    "skew_normal": (
        "(({0}) + ({1}) * (({2}) * abs(normal_rng(0, 1)) + normal_rng(0, 1)) / sqrt(1 +"
        " square({2})))"
    ),
    "frechet": "inv(weibull_rng({0}, inv({1})))",
    "rayleigh": "weibull_rng(2, sqrt(2) * ({0}))",
    "loglogistic": "exp(logistic_rng(log({0}), inv({1})))",
    "pareto": "(({0}) * exp(exponential_rng({1})))",
}
# For a binomial outcome it is the probability.
MEANS = {
    **dict.fromkeys(("normal", "double_exponential", "logistic", "bernoulli", "poisson"), "{0}"),
    **dict.fromkeys(("neg_binomial_2", "beta_proportion"), "{0}"),
    **dict.fromkeys(("poisson_log", "neg_binomial_2_log"), "exp({0})"),
    **dict.fromkeys(("student_t", "binomial"), "{1}"),
    **dict.fromkeys(("gamma", "neg_binomial"), "1.0 * ({0}) / ({1})"),
    "bernoulli_logit": "inv_logit({0})",
    "binomial_logit": "inv_logit({1})",
    "beta": "1.0 * ({0}) / (({0}) + ({1}))",
    "beta_binomial": "1.0 * ({1}) / (({1}) + ({2}))",
    "lognormal": "exp(({0}) + square({1}) / 2)",
    "exponential": "inv({0})",
    "weibull": "({1}) * exp(lgamma(1 + inv({0})))",
}
CATEGORICAL = ("ordered_logistic", "ordered_probit", "categorical", "categorical_logit")
_LATENT = {"ordered_logistic": "logistic", "ordered_probit": "normal"}
SCALAR_ONLY = frozenset(("categorical", "categorical_logit", *_SUBSTITUTES, *_LATENT))


def variate(family: str, args: Sequence[str]) -> str:
    """An expression for a random draw."""
    if family == "binomial_logit":
        return f"binomial_rng({args[0]}, inv_logit({args[1]}))"
    return (
        _SUBSTITUTES[family].format(*args)
        if family in _SUBSTITUTES
        else f"{family}_rng({', '.join(args)})"
    )


@dataclass(frozen=True)
class Scalar:
    """One observation's density, as pieces of code."""

    family: str
    discrete: bool
    y: str
    args: tuple[str, ...]
    truncation: tuple[str, ...]

    def _call(self, suffix: str, at: str) -> str:
        return f"{self.family}_{suffix}({at}{' | ' * bool(self.args)}{', '.join(self.args)})"

    def log_density(self, at: str | None = None) -> str:
        """At the observation, or else at `at`."""
        text = self._call("lpmf" if self.discrete else "lpdf", at or self.y)
        low, high = self.truncation or ("", "")
        low = f"({low}) - 1" if low and self.discrete else low
        if low and high:
            return f"{text} - log_diff_exp({self._call('lcdf', high)}, {self._call('lcdf', low)})"
        return (
            f"{text} - {self._call('lccdf' if low else 'lcdf', low or high)}"
            if low or high
            else text
        )


def simulation(
    scalar: Scalar,
    slot: str,
    own_rng: bool,
    support: tuple[int, int | None],
    audit: bool,
    beyond: int = 0,
) -> str:
    """Code that puts a draw in `slot`. To `audit` is to put there the probability that
    it covers, with that of `beyond` further values."""
    if scalar.family in FAMILIES or own_rng:
        if audit:
            return f"{slot} = 1;"
        if latent := _LATENT.get(scalar.family):
            # stanli draws afresh at each use of a function's argument, so the draw needs a
            # variable.
            return (
                f"{{ real br_v = {latent}_rng({scalar.args[0]}, 1); {slot} = br_category(br_v,"
                f" {scalar.args[1]}); }}"
            )
        draw = variate(scalar.family, scalar.args)
        outside = [
            f"br_v {sign} ({end})"
            for sign, end in zip("<>", scalar.truncation, strict=False)
            if end
        ]
        if not outside:
            return f"{slot} = {draw};"
        test = " || ".join(outside)
        return (
            f"{{ real br_v = {draw}; int br_k = 0; while (({test}) && br_k < {_MOST_STEPS}) "
            f"{{ br_v = {draw}; br_k += 1; }} {slot} = ({test}) ? not_a_number() : br_v; }}"
        )
    if not scalar.discrete:
        raise NotDerivable(Reason("no_rng", scalar.family))
    # Any discrete density can be simulated by adding up its probabilities.
    level, result = ("0.999999", "br_c") if audit else ("uniform_rng(0, 1)", "br_k")
    mass = f"exp({scalar.log_density('br_k')})"
    first, last = support
    if last is not None:
        # A loop of known length runs compiled, and a while loop in stanli's slow interpreter.
        step = f"br_c += {mass}; br_v += step(br_u - br_c);"
        value = "br_c" if audit else f"fmin(br_v, {last})"
        return (
            f"{{ real br_u = uniform_rng(0, 1); real br_c = 0; real br_v = {first}; "
            f"for (br_k in {first}:{last}) {{ {step} }} {slot} = {value}; }}"
        )
    return (
        f"{{ real br_u = {level}; int br_k = {first}; real br_c = {mass}; "
        f"while (br_c < br_u && br_k < {_MOST_STEPS}) {{ br_k += 1; br_c += {mass}; }} "
        + f"br_k += 1; br_c += {mass}; " * beyond
        + f"{slot} = br_c < br_u ? not_a_number() : {result}; }}"
    )
