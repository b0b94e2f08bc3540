"""Which stated priors are marginal priors, and what is drawn or integrated from them."""

import numpy as np
import pytest
from scipy import integrate, stats
from support import stan_model_of

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.marginal_likelihood import log_marginal_likelihood
from bayesreport.backends.stan.simulate import draw_priors
from bayesreport.backends.stan.variants import with_priors
from bayesreport.errors import NotDerivable
from bayesreport.language.printer import show_program
from bayesreport.model.description import Prior
from bayesreport.model.notation import conventional

OWN = """functions { real own_lpdf(real x, real m) { return -square(x - m) * m; }
real checked(real x) { if (x < 0) reject("no"); return x; } }"""


def stan(parameters, model, more=""):
    return stan_model_of(
        f"{OWN} data {{ real y; }} parameters {{ real mu; real<lower=0> tau; {parameters} }}"
        f" transformed parameters {{ {more} }}"
        f" model {{ mu ~ normal(0, 1); tau ~ exponential(1); {model} }}",
        {"y": 0.5},
    )


BOUNDED = "vector<lower=0>[3] t;"
# The parameters whose priors are not exact, and those of them that `t` is known to reshape.
CASES = [
    ("vector[3] t;", "t ~ normal(mu, tau);", "", "", ""),
    (BOUNDED, "t ~ normal(mu, 1);", "", "mu", "mu"),
    (BOUNDED, "t ~ normal(1, tau);", "", "tau", "tau"),
    (BOUNDED, "t ~ normal(0, tau);", "", "", ""),
    (BOUNDED, "t ~ lognormal(mu, tau);", "", "", ""),
    (BOUNDED, "for (i in 1:3) t[i] ~ normal(mu, tau) T[0, ];", "", "", ""),
    ("real<lower=0, upper=2> t;", "t ~ normal(mu, 1) T[0, ];", "", "mu", ""),
    ("real<lower=0, upper=2> t;", "t ~ normal(0, tau);", "", "tau", "tau"),
    ("real<lower=1> t;", "t ~ pareto(1, tau);", "", "", ""),
    ("real<lower=mu> t;", "t ~ normal(mu, tau);", "", "", ""),
    ("real<lower=mu> t;", "t ~ normal(0, 1);", "", "mu", "mu"),
    ("real<lower=0, upper=tau> t;", "", "", "tau", "tau"),
    ("real<lower=0, upper=tau> t;", "t ~ uniform(0, tau);", "", "", ""),
    ("ordered[3] t;", "t ~ normal(mu, tau);", "", "", ""),
    ("ordered[2] t;", "t ~ normal([0, mu]', 1);", "", "mu", "mu"),
    ("sum_to_zero_vector[3] t;", "t ~ normal(0, tau);", "", "tau", "tau"),
    ("simplex[3] t;", "t ~ dirichlet(rep_vector(tau, 3));", "", "", ""),
    ("simplex[3] t;", "t ~ normal(0, tau);", "", "tau", ""),
    (f"real m; {BOUNDED}", "m ~ normal(mu, 1); t ~ normal(m, 1);", "", "mu", ""),
    ("vector[3] t;", "t[1] ~ normal(0, 1); t[2:3] ~ normal(t[1:2], tau);", "", "", ""),
    ("vector[3] t;", "t ~ normal(mean(t), tau);", "", "tau", ""),
    ("real t;", "t ~ own(mu);", "", "mu", ""),
    ("real t;", "t ~ normal(0, mu);", "", "mu", ""),
    ("", "y ~ own(mu);", "", "mu", ""),
    ("", "y ~ normal(0, mu);", "", "mu", ""),
    ("", "y ~ normal(mu, sqrt(tau + square(mu)));", "", "", ""),
    ("", "target += -square(y - mu);", "", "mu", ""),
    ("", "y ~ normal(checked(mu), tau);", "", "mu", ""),
    ("", 'if (tau > 2) reject("no");', "", "tau", ""),
    ("", "", "real<lower=0> d = tau - mu;", "mu tau", ""),
    ("", "", "real<lower=0> d = inv_sqrt(tau); real<upper=1> p = inv_logit(mu);", "", ""),
]


@pytest.mark.parametrize(("parameters", "model", "more", "inexact", "reshaped"), CASES)
def test_a_prior_is_exact_only_where_the_rest_has_constant_mass(
    parameters, model, more, inexact, reshaped
):
    priors = describe(stan(parameters, model, more)).priors[:2]
    assert [p.parameter for p in priors if not p.exact] == inexact.split()
    assert {p.parameter: p.reshaped_by for p in priors if p.reshaped_by} == dict.fromkeys(
        reshaped.split(), ("t",)
    )


@pytest.mark.parametrize(
    ("parameters", "model", "more"),
    [(BOUNDED, "t ~ normal(mu, 1);", ""), ("", "", "real<lower=0> d = tau - mu;")],
)
def test_a_reshaped_prior_is_neither_drawn_from_nor_integrated(workers, parameters, model, more):
    found = stan(parameters, f"{model} y ~ normal(mu, 1);", more)
    with pytest.raises(NotDerivable, match="prior of mu cannot be drawn"):
        draw_priors(found, describe(found).priors, 10, 1)
    with pytest.raises(NotDerivable, match="prior of mu cannot be normalised"):
        log_marginal_likelihood(Deriver(found, {}, workers), 1)


def sample(workers, program, data="{}"):
    settings = engine.Sampling(2, 400, 1500, 1, 1, 0.9, 10)
    names, values = workers.submit(engine.sample, show_program(program), data, settings).result()
    return dict(zip(names, values.reshape(len(names), -1), strict=True))


@pytest.mark.parametrize(
    ("parameters", "term"),
    [("vector<lower=1>[2] t;", "t ~ normal(m, 1);"), ("", "target += 2 * normal_lccdf(1 | m, 1);")],
)
def test_censored_values_count_in_the_marginal_likelihood(workers, parameters, term):
    found = stan_model_of(
        f"data {{ real y; }} parameters {{ real m; {parameters} }}"
        f" model {{ m ~ normal(0, 1); y ~ normal(m, 1); {term} }}",
        {"y": 0.5},
    )
    draws = sample(workers, found.program, '{"y": 0.5}')
    values = {"m": draws["m"]}
    if parameters:
        values["t"] = np.column_stack([draws["t[1]"], draws["t[2]"]])
    norm = stats.norm
    exact = integrate.quad(lambda m: norm.pdf(m) * norm.pdf(0.5, m) * norm.sf(1, m) ** 2, -9, 9)[0]
    value, _ = log_marginal_likelihood(Deriver(found, values, workers), 2)
    assert value == pytest.approx(np.log(exact), abs=0.08)


def test_other_families_for_a_scale_are_sampled_as_stated(workers):
    truths = {
        "weibull": ({"shape": 0.5, "scale": 2.0}, stats.weibull_min(0.5, scale=2)),
        "frechet": ({"shape": 0.5, "scale": 2.0}, stats.invweibull(0.5, scale=2)),
        "gamma": ({"shape": 0.5, "rate": 2.0}, stats.gamma(0.5, scale=0.5)),
        "inv_gamma": ({"shape": 0.5, "scale": 2.0}, stats.invgamma(0.5, scale=2)),
        "beta": ({"alpha": 2.0, "beta": 5.0}, stats.beta(2, 5)),
    }
    declared = " ".join(f"vector<lower=0>[2] x_{name};" for name in truths)
    changes = [Prior(parameter=f"x_{k}", family=k, arguments=v[0]) for k, v in truths.items()]
    draws = sample(workers, with_priors(stan_model_of(f"parameters {{ {declared} }}", {}), changes))
    for name, (_, truth) in truths.items():
        assert stats.kstest(draws[f"x_{name}[2]"], truth.cdf).statistic < 0.06, name


@pytest.mark.parametrize(
    ("model", "more", "power"),
    [
        ("y ~ normal(mu, tau);", "", 1),
        ("y ~ normal(mu, sqrt(tau));", "", 2),
        ("y ~ normal(mu, pow(tau, -0.5));", "", -2),
        ("y ~ normal(mu, w);", "real w = 1 / sqrt(tau);", -2),
        ("y ~ normal(mu, sqrt(1 + square(tau)));", "", 1),
        ("y ~ normal(mu, sqrt(1 + tau));", "", 2),
        ("z ~ std_normal(); y ~ normal(sum(u), 1);", "vector[2] u = sqrt(tau) * z;", 2),
    ],
)
def test_a_variance_and_a_precision_are_told_from_an_sd(model, more, power):
    prior = describe(stan("vector[2] z;", model, more)).priors[1]
    assert (prior.role, prior.power) == ("scale", power)


@pytest.mark.parametrize(
    ("family", "arguments", "lower", "cut"),
    [
        ("pareto", {"minimum": 1.0, "shape": 2.0}, 1.0, False),
        ("pareto", {"minimum": 1.0, "shape": 2.0}, 0.5, False),
        ("pareto", {"minimum": 1.0, "shape": 2.0}, 1.5, True),
        ("pareto_type_2", {"location": 2.0, "scale": 1.0, "shape": 2.0}, 2.0, False),
        ("dirichlet", {"concentration": 2.0}, 0.0, False),
        ("gamma", {"shape": 2.0, "rate": 0.1}, 1.0, True),
    ],
)
def test_a_bound_at_a_familys_own_limit_cuts_nothing(family, arguments, lower, cut):
    prior = Prior(parameter="k", family=family, arguments=arguments, lower=lower)
    assert conventional(prior)[2] is cut
