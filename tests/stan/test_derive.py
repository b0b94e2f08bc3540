"""Derived log-likelihoods and replicates against SciPy's distributions."""

import json
import os
import time

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from support import SHARED, expected, stan_model_of

import bayesreport
from bayesreport import workers as worker_module
from bayesreport.backends.stan.derive import Deriver
from bayesreport.errors import NotDerivable

A, N = 0.7, 40
ZIP = (
    "real zip_lpmf(int y, real r) { return y == 0 ? log(0.3 + 0.7 * exp(-r)) : log(0.7) +"
    " poisson_lpmf(y | r); }"
)


def discrete(values, probabilities):
    return stats.rv_discrete(values=(values, probabilities / np.sum(probabilities)))


def deriver(workers, model, y, functions=""):
    kind = "int" if np.issubdtype(np.asarray(y).dtype, np.integer) else "real"
    code = (
        f"functions {{ {functions} }} data {{ int N; array[N] {kind} y; matrix[N, 1] X; }}"
        f" parameters {{ real<lower=0> a; }} model {{ a ~ normal(0, 1); {model} }}"
    )
    stan = stan_model_of(code, {"N": len(y), "y": y, "X": np.ones((len(y), 1))})
    return Deriver(stan, {"a": A + np.linspace(0, 1e-7, 200)}, workers)


COUNTS = np.arange(30)
CUTS = np.array([-np.inf, -1, 1, np.inf])
CASES = {
    "y ~ normal(a, 2);": stats.norm(A, 2),
    "for (n in 1:N) target += student_t_lupdf(y[n] | 4, a, 1);": stats.t(4, A),
    "to_vector(y) ~ normal_id_glm(X, 1, [a]', 2);": stats.norm(1 + A, 2),
    "for (n in 1:N) y[n] ~ normal(a, 1) T[0, ];": stats.truncnorm(-A, np.inf, A),
    "y ~ gamma(2, a);": stats.gamma(2, scale=1 / A),
    "y ~ skew_normal(a, 2, 3);": stats.skewnorm(3, A, 2),
    "y ~ exp_mod_normal(a, 2, 0.5);": stats.exponnorm(1, A, 2),
    "y ~ beta_proportion(a, 5);": stats.beta(5 * A, 5 * (1 - A)),
    "y ~ frechet(3, a);": stats.invweibull(3, scale=A),
    "y ~ rayleigh(a);": stats.rayleigh(scale=A),
    "y ~ loglogistic(a, 3);": stats.fisk(3, scale=A),
    "y ~ pareto(0.5, a);": stats.pareto(A, scale=0.5),
    "y ~ binomial_logit(3, a);": stats.binom(3, expit(A)),
    "y ~ poisson_log(rep_vector(a, N));": stats.poisson(np.exp(A)),
    "y ~ neg_binomial(2, a);": stats.nbinom(2, A / (1 + A)),
    "for (n in 1:N) y[n] ~ poisson(a) T[1, ];": discrete(
        COUNTS[1:], stats.poisson(A).pmf(COUNTS[1:])
    ),
    "y ~ ordered_logistic(rep_vector(a, N), [-1, 1]');": discrete(
        [1, 2, 3], np.diff(expit(CUTS - A))
    ),
    "y ~ categorical_logit([0, a, 1]');": discrete([1, 2, 3], np.exp([0, A, 1])),
    "for (n in 1:N) y[n] ~ zip(a);": discrete(
        COUNTS, 0.7 * stats.poisson(A).pmf(COUNTS) + 0.3 * (COUNTS == 0)
    ),
    "for (n in 1:N) "
    "target += log_mix(0.2, poisson_lpmf(y[n] | a), poisson_lpmf(y[n] | 5));": discrete(
        COUNTS, 0.2 * stats.poisson(A).pmf(COUNTS) + 0.8 * stats.poisson(5).pmf(COUNTS)
    ),
}


@pytest.mark.parametrize("model", CASES)
def test_terms_and_replicates_follow_the_distribution(workers, model):
    truth = CASES[model]
    y, whole = truth.rvs(size=N, random_state=1), hasattr(truth, "pmf")
    found = deriver(workers, model, y, ZIP)
    terms = found.terms()
    np.testing.assert_allclose(
        terms.log_lik["y"][:, 0], truth.logpmf(y) if whole else truth.logpdf(y), atol=1e-6
    )
    assert terms.log_prior["a"][0] == pytest.approx(stats.norm.logpdf(A))
    np.testing.assert_array_equal(found.observed("y"), y)
    values, grid = found.replicates("y", 200, 1).ravel(), truth.ppf(np.linspace(0.05, 0.95, 19))
    np.testing.assert_allclose((values[:, None] <= grid).mean(axis=0), truth.cdf(grid), atol=0.02)


@pytest.mark.parametrize(
    "model",
    [
        "target += -0.5 * dot_self(to_vector(y) - a);",
        "y ~ normal(a, 1); y ~ normal(a, 1);",
        "to_vector(y) - a ~ normal(0, 1);",
        "real c = 0; for (n in 1:N) { c = log_sum_exp(c, normal_lpdf(y[n] | a, 1)); target += c; }",
    ],
)
def test_an_unclassified_term_withholds_everything(workers, model):
    with pytest.raises(NotDerivable, match="neither a recognised prior"):
        deriver(workers, model, [0.1, 0.2]).terms()


def test_an_unnormalised_density_is_not_simulated(workers):
    found = deriver(
        workers,
        "for (n in 1:N) y[n] ~ bare(a);",
        [0, 2],
        "real bare_lpmf(int y, real r) { return y * log(r) - r; }",
    )
    with pytest.raises(NotDerivable, match="do not sum to 1"):
        found.replicates("y", 10, 1)


def test_the_self_check_catches_a_wrong_rewrite(workers, monkeypatch):
    from bayesreport.backends.stan.rewrite import Rewrite

    right = Rewrite.code
    monkeypatch.setattr(Rewrite, "code", lambda self: right(self).replace("| a, 2)", "| a, 3)"))
    wrong = Deriver(
        deriver(workers, "y ~ normal(a, 2);", [0.1, 0.2]).stan,
        {"a": np.linspace(0.1, 2, 20)},
        workers,
    )
    with pytest.raises(NotDerivable, match="do not add up"):
        wrong.terms()


def test_a_time_series_has_no_loo(tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { int N; vector[N] y; } parameters { real b; } model { b ~ normal(0, 1); y[2:N] ~"
        " normal(b * y[1:(N - 1)], 1); }"
    )
    report = bayesreport.collect(
        model=tmp_path / "m.stan", data={"N": 30, "y": np.random.default_rng(0).normal(size=30)}
    )
    assert report.evidence["loo"] is None
    assert report.record.checks["effect_priors"].power_scaling


def test_a_crash_or_a_hang_costs_one_job(monkeypatch):
    monkeypatch.setattr(worker_module, "EVALUATION_SECONDS", 2)
    with worker_module.Workers(1) as workers:
        with pytest.raises(NotDerivable, match="crashed"):
            workers.submit(os._exit, 1).result()
        with pytest.raises(NotDerivable, match="no answer in 2 seconds"):
            workers.evaluate(time.sleep, 60).result()
        assert workers.submit(abs, -1).result() == 1


@pytest.mark.needs("shared")
@pytest.mark.parametrize("name", ["cmdstan_schools_centered", "cmdstan_schools_noncentered"])
def test_loo_without_a_log_lik_matches_r(name):
    loo = bayesreport.collect(SHARED / "fits" / name).evidence["loo"]
    assert loo["elpd"] == pytest.approx(
        expected(name)["loo"]["r_eff_from_chains"]["elpd_loo"], abs=0.005
    )


@pytest.mark.needs("shared")
@pytest.mark.parametrize("name", ["binomial", "ordinal", "zero_inflated"])
def test_brms_programs_get_a_log_likelihood_and_replicates(workers, name):
    from bayesreport.backends.stan.priors import read_priors
    from bayesreport.backends.stan.simulate import draw_priors

    folder = SHARED / "fits" / "brms_programs"
    stan = stan_model_of(
        (folder / f"{name}.stan").read_text(), json.loads((folder / f"{name}.json").read_text())
    )
    found = Deriver(
        stan,
        draw_priors(stan, read_priors(stan), 20, 1, {"b_zi": 0.1} if "zero" in name else {}),
        workers,
    )
    log_lik, replicates = found.terms().log_lik["Y"], found.replicates("Y", 20, 1)
    # A replicate equals its observation as often as the likelihood says.
    assert (replicates == found.observed("Y")[:, None]).mean() == pytest.approx(
        np.exp(log_lik).mean(), abs=0.01
    )
