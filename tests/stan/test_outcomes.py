"""Which pointwise likelihoods and replicates a fit ends up with, and programs that are awkward."""

import numpy as np
import pytest
from scipy import stats

import bayesreport
from bayesreport.backends.stan.binding import bind
from bayesreport.backends.stan.completion import complete
from bayesreport.backends.stan.data import to_json
from bayesreport.backends.stan.job import StanJob
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable
from bayesreport.fits.columns import fit_from_columns
from bayesreport.fits.draws import Draws
from bayesreport.jobs.job import digest
from bayesreport.jobs.sampling import Sampling
from bayesreport.language.parser import parse_program
from bayesreport.language.printer import show_program
from bayesreport.model.description import Prior
from bayesreport.model.families import FAMILIES
from bayesreport.model.marginal import marginal
from bayesreport.project.schema import DataTable

RNG = np.random.default_rng(5)
N = 12
DATA = {"N": N, "y": RNG.normal(1, 1, N), "x": RNG.normal(size=N), "g": np.arange(N) % 3 + 1}
DATA |= {"y_new": RNG.normal(1, 1, N), "x_new": RNG.normal(size=N), "c": np.arange(N) // 9}
SAMPLING = Sampling(2, 200, 200, 1, 1, 0.8, 10)
PLAIN, BY_HAND = "y ~ normal(m * x, 1);", "target += -0.5 * dot_self(y - m * x);"


def completed(workers, model, generated="", parameters="", functions=""):
    code = (
        f"functions {{ {functions} }}"
        " data { int N; vector[N] y, x, y_new, x_new; array[N] int g, c; }"
        f" parameters {{ real m; {parameters} }} model {{ m ~ normal(2, 1); {model} }}"
        f" generated quantities {{ {generated} }}"
    )
    bound = bind(StanModel(parse_program(code), code, {}), DATA, DataTable(), "data")
    job = StanJob(show_program(bound.stan.program), to_json(bound.stan.data), SAMPLING)
    sampled = workers.submit(job.run).result()
    fit = fit_from_columns(Draws.from_arrays(sampled.arrays), sampled.settings, "draws")
    return complete(fit, bound, workers, 1, trusted=True)


def terms(fit):
    return stats.norm.logpdf(
        DATA["y"][:, None, None], DATA["x"][:, None, None] * fit.posterior["m"]
    )


def pointwise(y="y", x="x", name="log_lik"):
    return f"vector[N] {name}; for (n in 1:N) {name}[n] = normal_lpdf({y}[n] | m * {x}[n], 1);"


@pytest.mark.parametrize(
    ("generated", "own"),
    [
        (pointwise(), True),
        (pointwise("y_new"), False),
        (pointwise("y_new", name="log_lik_test"), False),
        (pointwise().replace(", 1)", ", 2)"), False),
    ],
)
def test_a_stored_log_lik_is_used_only_if_it_is_the_programs_likelihood(workers, generated, own):
    fit = completed(workers, PLAIN, generated).fit
    (outcome,) = fit.outcomes
    assert outcome.own_log_lik is own
    np.testing.assert_allclose(outcome.log_lik, terms(fit), atol=1e-8)


def test_a_log_lik_by_group_is_kept(workers):
    generated = "vector[3] log_lik = rep_vector(0, 3); for (n in 1:N) log_lik[g[n]] +="
    fit = completed(workers, PLAIN, f"{generated} normal_lpdf(y[n] | m * x[n], 1);").fit
    np.testing.assert_allclose(fit.outcomes[0].log_lik[1], terms(fit)[1::3].sum(axis=0))


@pytest.mark.parametrize(("y", "x", "kept"), [("y", "x", True), ("y_new", "x_new", False)])
def test_beside_a_likelihood_by_hand_stored_arrays_must_belong_to_it(workers, y, x, kept):
    generated = f"{pointwise(y, x)} array[N] real y_rep = normal_rng(m * {x}, 1);"
    fit = completed(workers, BY_HAND, generated).fit
    assert len(fit.outcomes) == kept
    for outcome in fit.outcomes:
        np.testing.assert_allclose(outcome.log_lik, terms(fit), atol=1e-8)
        np.testing.assert_array_equal(outcome.observed, DATA["y"])


@pytest.mark.parametrize(
    ("draw", "derived"),
    [("m * x, 1", False), ("m * x_new, 1", True), ("m * x, 2", True), ("-m * x + 1, 1", True)],
)
def test_stored_replicates_are_used_only_if_they_follow_the_likelihood(workers, draw, derived):
    fit = completed(workers, PLAIN, f"array[N] real y_rep = normal_rng({draw});").fit
    (outcome,) = fit.outcomes
    assert outcome.derived is derived
    errors = outcome.replicated - DATA["x"][:, None] * fit.posterior["m"].ravel()
    assert (errors.mean(), errors.std()) == pytest.approx((0, 1), abs=0.05)


def test_a_quantity_that_is_only_named_like_replicates_stays_a_quantity(workers):
    fit = completed(workers, PLAIN, "real rep_y = 2 * m; real y_ppc = normal_rng(m, 1);").fit
    assert {"rep_y", "y_ppc"} <= set(fit.posterior.variables)


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ("y ~ normal(m, 1); z ~ normal(m, 1);", "vector<lower=5>[2] z;"),
        ("y ~ normal(m, 1); target += 2 * normal_lccdf(5 | m, 1);", ""),
    ],
)
def test_a_partial_likelihood_is_withheld_though_the_program_stores_it(workers, model, parameters):
    generated = pointwise().replace(" * x[n]", "")
    generated += " array[N] real y_rep = normal_rng(rep_vector(m, N), 1);"
    found = completed(workers, model, generated, parameters)
    (outcome,) = found.fit.outcomes
    assert (outcome.unlike, outcome.log_lik, outcome.replicated) == ("censored", None, None)
    assert not found.fit.log_prior and "censored" in str(found.gaps["log_lik"])


def test_censored_rows_have_their_tail_probability_and_no_replicates(workers):
    model = (
        "for (n in 1:N) if (c[n]) target += normal_lccdf(y[n] | m, 1); else y[n] ~ normal(m, 1);"
    )
    fit = completed(workers, model).fit
    (outcome,), y, m = fit.outcomes, DATA["y"], fit.posterior["m"][0, 0]
    wanted = np.where(DATA["c"], stats.norm.logsf(y, m), stats.norm.logpdf(y, m))
    np.testing.assert_allclose(outcome.log_lik[:, 0, 0], wanted)
    assert (outcome.unlike, outcome.replicated) == ("censored", None)


def test_an_array_with_two_indices_has_an_ordinary_likelihood(workers):
    model = (
        "for (i in 1:3) a[i] ~ normal(i, 1); for (n in 1:N) y[n] ~ normal(a[g[n], c[n] + 1], 1);"
    )
    fit = completed(workers, model, parameters="array[3, 2] real a;").fit
    means = fit.posterior.array("a")[DATA["g"] - 1, DATA["c"]]
    wanted = stats.norm.logpdf(DATA["y"][:, None, None], means)
    np.testing.assert_allclose(fit.outcomes[0].log_lik, wanted)
    assert fit.groupings["g"].levels == ("1", "2", "3") and not fit.known_errors


@pytest.mark.parametrize(
    "model",
    [
        "vector[N] v = rep_vector(0, N);" + " v += m * x / 500;" * 500 + " y ~ normal(v, 1);",
        "y ~ normal(m * x" + " + m - m" * 250 + ", 1);",
        "y ~ normal(m * x * int_step(2.0) + int_step(0), 1);",
    ],
    ids=["many lines", "long sum", "int_step"],
)
def test_awkward_programs_have_their_likelihood(workers, model):
    fit = completed(workers, model).fit
    np.testing.assert_allclose(fit.outcomes[0].log_lik, terms(fit), atol=1e-8)


@pytest.mark.parametrize("place", ["model", "generated"])
def test_a_function_that_the_engine_lacks_comes_with_advice(workers, place):
    code = {"model": PLAIN, place: "real d = determinant([[m, 1], [1, 2]]); "}
    code["model"] += "y_new ~ normal(d, 1);" * (place == "model")
    with pytest.raises(NotDerivable, match=r'determinant.*sampler = "cmdstan"'):
        completed(workers, **code)


SPREAD = "real spread(array[] real v) { return max(v) - min(v); }"


def test_a_random_argument_is_drawn_once(workers):
    generated = "real gap = spread(normal_rng(rep_vector(m, 2), 1));"
    gaps = completed(workers, PLAIN, generated, functions=SPREAD).fit.posterior["gap"].ravel()
    assert gaps.min() > 0 and stats.kstest(gaps, stats.halfnorm(0, 2**0.5).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("argument", "sampler", "kept"),
    [
        ("{1.0, 2}", "stanli", True),
        ("{normal_rng(0, 1)}", "stanli", False),
        ("{normal_rng(0, 1)}", "cmdstan", True),
    ],
)
def test_only_fits_that_an_engine_fault_touched_lose_their_key(argument, sampler, kept):
    generated = f"real d = spread({argument}) + std_normal_rng();"
    code = f"functions {{ {SPREAD} }} generated quantities {{ {generated} }}"
    released = digest(code, "{}", 2, 200, 200, 1, 1, 0.8, 10, sampler)
    assert (StanJob(code, "{}", SAMPLING, sampler).key == released) is kept


@pytest.mark.parametrize("family", ["gamma", "inv_gamma"])
def test_a_prior_whose_quantiles_underflow_or_overflow_has_a_curve(family):
    arguments = dict.fromkeys(FAMILIES[family].arguments, 1e-4)
    curve = marginal(Prior(parameter="p", family=family, arguments=arguments, lower=0.0)).curve()
    truth = stats.gamma(1e-4, scale=1e4) if family == "gamma" else stats.invgamma(1e-4, scale=1e-4)
    assert curve.x[-1] > curve.x[0] and curve.y[100] == pytest.approx(truth.pdf(curve.x[100]))


def test_a_prior_whose_draws_underflow_gives_a_report(tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { int N; vector[N] y; } parameters { real<lower=0> p; }"
        " model { p ~ gamma(1e-4, 1e-4); y ~ normal(0, inv_sqrt(p)); }"
    )
    report = bayesreport.collect(model=tmp_path / "m.stan", data=DATA, refit=True, cache=tmp_path)
    report.write(tmp_path / "out", formats=["html"])
    exact = (N / 2 + 1e-4) / (np.sum(DATA["y"] ** 2) / 2 + 1e-4)
    assert report.evidence["estimates"][0]["mean"] == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize(("constant", "exact"), [("- exp(r)", True), ("", False)])
def test_an_own_density_leaves_a_prior_exact_only_if_it_sums_to_one(workers, constant, exact):
    own = f"real own_lpmf(int k, real r) {{ return k * r {constant} - lgamma(k + 1); }}"
    fit = completed(workers, "for (n in 1:N) c[n] ~ own(m);", functions=own).fit
    assert fit.model.priors[0].exact is exact
