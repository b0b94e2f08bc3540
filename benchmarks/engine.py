"""Compare the embedded engine with CmdStan on generated quantities.

    python benchmarks/engine.py [--raw] [--keep FOLDER] [NAME...]

Each case is a few statements that set `out`. CmdStan compiles them all as one program. The engine
runs each alone, so that one refusal hides no other result. Both sample the same small posterior, so
a case agrees if its values have one distribution. `--raw` leaves out bayesreport's workarounds.
`--keep` stores CmdStan's draws, to compile only once. The exit status is 1 if any case differs.
"""

import argparse
import hashlib
import logging
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import stats

from bayesreport.backends.stan import engine
from bayesreport.errors import NotDerivable
from bayesreport.reasons import Reason
from bayesreport.workers import Workers

DRAWS = 4000
FUNCTIONS = """functions {
real twice(real x) { return x - x + 2 * x; }
real less_itself(real x) { return x - x; }
int odd(int k) { return k - 2 * (k %/% 2); }
real spread(array[] real x) { return max(x) - min(x); }
real ends(vector x) { return x[1] - x[1] + x[2]; }
real corner(matrix x) { return x[1, 1] - x[1, 1] + x[2, 1]; }
real ignore(real x, real y) { return y; }
real looped(real x) { real t = 0; for (i in 1:4) t += x; return t; }
real branch(real x) { if (x > 0) return x; else return -x; }
real nested(real x) { return less_itself(x + 1) + x; }
real one_rng(real m) { return normal_rng(m, 1); }
real pair_rng(real m) { real z = normal_rng(m, 1); return z - z + m; }
real inner_rng(real m) { return less_itself(normal_rng(m, 1)); }
real two_rng(real m) { return normal_rng(m, 1) - normal_rng(m, 1); }
real shifted_rng(real m) { return normal_rng(m, 0.1) - m; }
real positive_rng(real m) { real z = normal_rng(m, 1); while (z < 0) z = normal_rng(m, 1);
  return z; }
real early_rng(real m) { for (i in 1:50) { real z = normal_rng(m, 1); if (z > 0) return z; }
  return 0; }
vector many_rng(int n) { vector[n] v; for (i in 1:n) v[i] = std_normal_rng(); return v; }
int zip_rng(real r) { if (bernoulli_rng(0.3)) return 0; return poisson_rng(r); }
real walk_rng(int n) { if (n == 0) return 0; return walk_rng(n - 1) + normal_rng(0, 1); }
real own_lpdf(real y, real m) { return -0.5 * (y - m) * (y - m); }
real over(real x) { return x; }
real over(vector x) { return sum(x); }
real copied(vector x) { vector[2] c = x; c[1] = 9; return x[1] + c[1]; }
tuple(real, real) both(real x) { return (x, x); }
}
"""
MODEL = """
transformed data { vector[3] p = [0.2, 0.3, 0.5]'; matrix[2, 2] S = [[2, 1], [1, 3]]; }
parameters { real mu; }
model { mu ~ normal(0, 1); }
"""
Z, V = "normal_rng(0, 1)", "multi_normal_rng([mu, 0]', S)"
EXPRESSIONS = {
    "argument": f"less_itself({Z})",
    "argument_scaled": f"twice({Z})",
    "argument_in_a_sum": f"less_itself(mu + 2 * {Z})",
    "argument_int": "odd(poisson_rng(4))",
    "argument_array": "spread(normal_rng(rep_vector(mu, 2), 1))",
    "argument_vector": f"ends({V})",
    "argument_matrix": "corner(wishart_rng(4, S))",
    "argument_literal": f"spread({{{Z}, {Z}}})",
    "argument_unused": f"ignore({Z}, mu)",
    "argument_in_a_loop": f"looped({Z})",
    "argument_in_a_branch": f"branch({Z})",
    "argument_passed_on": f"nested({Z})",
    "argument_of_own_rng": "less_itself(one_rng(mu))",
    "argument_to_own_rng": f"shifted_rng({Z})",
    "argument_within_function": "inner_rng(mu)",
    "argument_twice_nested": f"less_itself(twice({Z}))",
    "argument_of_density": f"own_lpdf({Z} | 0)",
    "argument_overloaded": f"over({Z}) + over({V})",
    "argument_conditional": f"mu > 0 ? less_itself({Z}) : 1",
    "argument_indexed": "less_itself(p[categorical_rng(p)])",
    "own_local": "pair_rng(mu) - mu",
    "own_two_draws": "two_rng(mu)",
    "own_while": "positive_rng(mu / 4)",
    "own_early_return": "early_rng(mu / 4)",
    "own_vector": "sum(many_rng(4))",
    "own_int": "zip_rng(3)",
    "own_recursive": "walk_rng(4)",
    "own_copy": "copied([mu, 1]')",
    "own_tuple": f"both({Z}).1",
    "same_call_twice": f"{Z} - {Z}",
    "same_own_call_twice": "one_rng(0) - one_rng(0)",
    "square": f"square({Z})",
    "power": f"{Z} ^ 2",
    "abs": f"abs({Z})",
    "fmax": f"fmax({Z}, 0)",
    "log_sum_exp": f"log_sum_exp({Z}, {Z})",
    "log_mix": f"log_mix(uniform_rng(0, 1), {Z}, 0)",
    "dot_self": f"dot_self({V})",
    "quad_form": f"quad_form(S, {V})",
    "softmax": f"softmax({V})[1]",
    "sd": "sd(normal_rng(rep_vector(0, 3), 1))",
    "repeated": f"sd(rep_vector({Z}, 3))",
    "repeated_array": f"sum(rep_array({Z}, 3))",
    "broadcast": f"sum({Z} + rep_vector(0, 3))",
    "broadcast_product": f"sum({Z} * p)",
    "broadcast_argument": "sd(normal_rng(rep_vector(0, 3), exponential_rng(1)))",
    "rng_of_rng": f"normal_rng({Z}, 1)",
    "density_of_rng": f"normal_lpdf({Z} | 0, 1)",
    "density_at_rng": f"normal_lpdf(p | {Z}, 1)",
    "sorted": "sort_asc(normal_rng(rep_vector(0, 3), 1))[1]",
    "ternary": f"bernoulli_rng(0.3) ? {Z} : 5",
    "logical": "bernoulli_rng(0.5) && bernoulli_rng(0.5)",
    "comparison": f"{Z} > {Z}",
    "integer_division": "(poisson_rng(5) - 5) %/% 2",
    "modulus": "(poisson_rng(5) - 5) % 3",
    "int_step": "int_step(mu)",
    "int_step_zero": "int_step(0) + int_step(poisson_rng(1))",
    "step": "step(mu) + step(0)",
    "determinant": "determinant(S * mu + diag_matrix([1, -2]'))",
    "log_determinant": "log_determinant(S * exp(mu))",
    "inverse": "inverse(S * exp(mu))[1, 2]",
    "cholesky": "cholesky_decompose(S * exp(mu))[2, 1]",
    "variance": "variance(p * mu)",
    "quantile": "quantile(p * mu, 0.3)",
    "rank": "rank([mu, 0, 1]', 1)",
    "round": "round(3 * mu) + trunc(mu) + floor(mu) + ceil(mu)",
    "to_int": "to_int(2.7) + mu",
    "cumulative_sum": "cumulative_sum(p * mu)[2]",
    "to_matrix": "to_matrix([mu, 1, 2, 3]', 2, 2)[1, 2] + to_vector(S * mu)[2]",
    "tails": "normal_lccdf(mu | 0, 2) + student_t_lcdf(mu | 3, 0, 1) + Phi(mu)",
    "discrete_tails": "poisson_lccdf(2 | exp(mu)) + binomial_lcdf(2 | 5, inv_logit(mu))",
    "constants_kept": "poisson_lpmf(3 | exp(mu)) + gamma_lpdf(2 | 3, exp(mu))",
    "multi_normal": f"{V}[2] * {V}[1]",
    "multi_normal_cholesky": "prod(multi_normal_cholesky_rng([0, 0]', cholesky_decompose(S)))",
    "dirichlet": "dirichlet_rng(p * 4)[2]",
    "multinomial": "multinomial_rng(p, 7)[2]",
    "lkj": "lkj_corr_rng(3, 2)[1, 3]",
    "categorical": "categorical_rng(p)",
    "categorical_logit": "categorical_logit_rng(p * 4)",
    "ordered_logistic": "ordered_logistic_rng(mu, [-1, 1]')",
    "ordered_probit": "ordered_probit_rng(mu, [-1, 1]')",
}
VARIATES = """std_normal() student_t(3,1,2) cauchy(1,2) double_exponential(1,2) logistic(1,2)
gumbel(1,2) skew_normal(1,2,3) exp_mod_normal(1,2,3) lognormal(1,0.5) exponential(3) gamma(2,3)
gamma(0.2,3) inv_gamma(3,2) weibull(2,3) frechet(2,3) rayleigh(2) chi_square(3) inv_chi_square(3)
scaled_inv_chi_square(3,2) pareto(2,3) beta(2,5) beta_proportion(0.3,5) uniform(1,3) von_mises(1,2)
bernoulli_logit(1) binomial(9,0.3) beta_binomial(9,2,3) poisson(40) poisson_log(1) neg_binomial(3,2)
neg_binomial_2(3,2) neg_binomial_2_log(1,2) discrete_range(2,6) hypergeometric(5,6,7)""".split()
STATEMENTS = {
    "variable_reused": f"real z = {Z}; out = z - z;",
    "variable_to_function": f"real z = {Z}; out = less_itself(z);",
    "loop": f"out = 0; for (i in 1:4) out += {Z};",
    "loop_own_rng": "out = 0; for (i in 1:4) out += one_rng(0);",
    "loop_argument": f"out = 0; for (i in 1:4) out += twice({Z});",
    "loop_elements": f"vector[40] v; for (i in 1:40) v[i] = {Z}; out = sd(v);",
    "loop_random_end": "out = 0; for (i in 1:poisson_rng(3)) out += 1;",
    "loop_over_draws": "out = 0; for (z in normal_rng(rep_vector(0, 3), 1)) out += z - z + z;",
    "loop_break": "out = 0; for (i in 1:9) { if (bernoulli_rng(0.3)) break; out += 1; }",
    "loop_continue": "out = 0; for (i in 1:9) { if (bernoulli_rng(0.3)) continue; out += 1; }",
    "while": "out = 0; while (bernoulli_rng(0.6)) out += 1;",
    "while_argument": "out = 0; while (odd(poisson_rng(4)) == 1) out += 1;",
    "if_else": "if (bernoulli_rng(0.3)) out = 1; else if (bernoulli_rng(0.5)) out = 2;"
    " else out = 3;",
    "if_argument": f"if (less_itself({Z}) == 0) out = 1; else out = 0;",
    "random_index": "vector[3] v = rep_vector(0, 3); v[categorical_rng(p)] = 1;"
    " out = sum(v) + v[3];",
    "random_index_added": "vector[3] v = p; v[categorical_rng(p)] += 1; out = v[1];",
    "random_size": "int n = 1 + poisson_rng(2); out = sum(rep_vector(1, n));",
    "aliasing": "vector[3] v = p * mu; v[2:3] = v[1:2]; out = v[3];",
    "permuted": "vector[3] v = p * mu; v[{3, 1, 2}] = v; out = v[1] + 2 * v[2];",
    "recursion": f"vector[5] v; v[1] = {Z}; for (t in 2:5) v[t] = normal_rng(v[t - 1], 1);"
    " out = v[5];",
    "overwritten": f"real z = {Z}; real w = z; z = {Z}; out = z - w;",
}
CASES = {
    **{name: f"out = {value};" for name, value in EXPRESSIONS.items()},
    **{call: f"out = {call.replace('(', '_rng(')};" for call in VARIATES},
    **STATEMENTS,
}


def program(cases: list[str]) -> str:
    blocks = (f"real out{i}; {{ real out; {case} out{i} = out; }}" for i, case in enumerate(cases))
    body = "\n".join(blocks)
    return f"{FUNCTIONS}{MODEL}generated quantities {{\n{body}\n}}"


def from_cmdstan(folder: Path) -> dict[str, np.ndarray]:
    import cmdstanpy

    logging.getLogger("cmdstanpy").disabled = True
    code = program(list(CASES.values()))
    stored = folder / f"{hashlib.sha256(code.encode()).hexdigest()[:12]}.npy"
    if not stored.exists():
        (folder / "cases.stan").write_text(code)
        model = cmdstanpy.CmdStanModel(stan_file=folder / "cases.stan", cpp_options={"O": 0})
        fit = model.sample(
            chains=1, iter_sampling=5 * DRAWS, thin=5, seed=1, sig_figs=12, show_progress=False
        )
        np.save(stored, [fit.stan_variable(f"out{i}") for i in range(len(CASES))])
    return dict(zip(CASES, np.load(stored), strict=True))


def from_engine(case: str, raw: bool) -> tuple[np.ndarray, np.ndarray]:
    """By sampling, and by evaluation at given draws."""
    code = program([case])
    if raw:
        engine.prepared = lambda code: code
    names, values = engine.sample(code, "{}", engine.Sampling(1, 500, DRAWS, 5, 2, 0.8, 10))
    mu = {"mu": np.random.default_rng(3).normal(size=DRAWS)}
    outputs = engine.evaluate(code, "{}", mu, ("out0",)).outputs
    if "out0" not in names or not outputs.size:
        raise NotDerivable(Reason("job_refused", "the engine dropped the generated quantities"))
    return values[names.index("out0"), 0], outputs[:, 0]


def verdict(theirs: np.ndarray, ours: tuple[np.ndarray, ...]) -> str:
    for route, values in zip(("sampling", "evaluation"), ours, strict=True):
        same = stats.ks_2samp(theirs.round(8), values.round(8), method="asymp").pvalue > 1e-5
        if not same:
            ends = [np.quantile(x, [0.05, 0.5, 0.95]).round(2).tolist() for x in (values, theirs)]
            return f"DIFFERS in {route}: {ends[0]} against {ends[1]}"
    return "agrees"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--raw", action="store_true")
    parser.add_argument("--keep", type=Path)
    options, counts = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as scratch, Workers(1) as workers:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        reference = from_cmdstan(folder)
        for name in options.names or CASES:
            try:
                ours = workers.evaluate(from_engine, CASES[name], options.raw).result()
                result = verdict(reference[name], ours)
            except NotDerivable as reason:
                result = f"refused because {reason}"
            counts[result.split()[0].lower()] += 1
            if result != "agrees":
                print(f"{name}: {result}", flush=True)
    print(dict(counts))
    return int(counts["differs"] > 0)


if __name__ == "__main__":
    sys.exit(main())
