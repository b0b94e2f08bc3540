"""What is said of a program's likelihood, structure and equations."""

import numpy as np
import pytest
from support import stan_model_of

from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.structure import has_known_errors
from bayesreport.model.description import GroupEffect, Likelihood

DATA = {"N": 5, "y": [1, 2, 3, 4, 4], "c": [0, 0, 0, 1, 1], "w": [1, 2, 0.5, 1, 1], "K": 7, "U": 4}
DATA |= {"g": [1, 2, 1, 2, 1], "X": np.ones((5, 2))}


def stan(model, parameters="", more=""):
    return stan_model_of(
        "data { int N; vector[N] y; array[N] int c; vector[N] w; int K; real U; array[N] int g;"
        f" matrix[N, 2] X; }} parameters {{ real m; real<lower=0> s; {parameters} }}"
        f" transformed parameters {{ {more} }} model {{ {model} }}",
        DATA,
    )


def model_of(*parts):
    return describe(stan(*parts))


SEEN, EACH = "y ~ normal(m, s);", "for (n in 1:N)"
LPDF, LCCDF = "normal_lpdf(y[n] | m, s)", "normal_lccdf(y[n] | m, s)"
JOINED = "append_row(y, y_mis) ~ normal(m, s);"
FORMS = [
    (f"{SEEN} target += K * normal_lccdf(U | m, s);", "", "normal", 7, 0),
    (f"{SEEN} target += 3 * normal_lcdf(0 | m, s);", "", "normal", 3, 0),
    (f"{SEEN} target += normal_lccdf(w | m, s);", "", "normal", 5, 0),
    (f"{SEEN} for (k in 1:K) target += log1m(normal_cdf(U | m, s));", "", "normal", 7, 0),
    (f"{SEEN} {EACH} target += normal_lccdf(w[n] | m, s);", "", "normal", 5, 0),
    (f"{EACH} if (c[n]) target += {LCCDF}; else y[n] ~ normal(m, s);", "", "normal", 2, 0),
    (f"{EACH} target += c[n] == 1 ? {LCCDF} : {LPDF};", "", "normal", 2, 0),
    (f"{EACH} target += c[n] * {LCCDF} + (1 - c[n]) * {LPDF};", "", "normal", 2, 0),
    (f"{SEEN} z ~ normal(m, s);", "vector<lower=U>[K] z;", "normal", 7, 0),
    ("append_row(y, z) ~ normal(m, s);", "vector<lower=U>[K] z;", "normal", 7, 0),
    (f"{SEEN} y_mis ~ normal(m, s);", "vector[3] y_mis;", "normal", 0, 3),
    (JOINED, "vector[3] y_mis;", "normal", 0, 3),
    (f"{EACH} target += w[n] * {LPDF};", "", "weighted normal", 0, 0),
    (f"{EACH} y[n] ~ normal(m, s) T[0, ];", "", "truncated normal", 0, 0),
    (f"{EACH} target += {LPDF} - normal_lccdf(0 | m, s);", "", "truncated normal", 0, 0),
    (f"{EACH} target += c[n] * {LPDF};", "", "weighted normal", 0, 0),
    (
        f"{EACH} if (c[n]) target += normal_lcdf(0 | m, 1);"
        " else target += normal_lccdf(0 | m, 1) + normal_lpdf(y[n] | 0, s);",
        "",
        None,
        0,
        0,
    ),
    (f"{EACH} target += s * {LPDF};", "", None, 0, 0),
]


@pytest.mark.parametrize(("model", "parameters", "family", "censored", "missing"), FORMS)
def test_the_likelihood_is_named_and_is_nobodys_prior(model, parameters, family, censored, missing):
    found = model_of(model, parameters)
    assert found.likelihoods == (Likelihood("y", family, censored=censored, missing=missing),)
    assert [(p.parameter, p.family) for p in found.priors] == [("m", "flat"), ("s", "flat")]
    assert (found.groups, found.main) == ((), ("m", "s"))


@pytest.mark.parametrize(
    "likelihood",
    [
        "target += -N * log(s) - 0.5 * dot_self((y - m) / s);",
        f"{EACH} target += -log(s) - 0.5 * square((y[n] - m) / s);",
        f"{SEEN} target += -5 * normal_lccdf(0 | m, s);",
    ],
)
def test_a_likelihood_written_by_hand_leaves_the_priors_as_stated(likelihood):
    for prior, families in (
        ("m ~ cauchy(0, 1);", "cauchy flat"),
        ("s ~ gamma(2, 1);", "flat gamma"),
    ):
        found = model_of(f"{prior} {likelihood}")
        assert [(p.family, p.exact) for p in found.priors] == [(f, False) for f in families.split()]
        assert found.likelihoods == ()


@pytest.mark.parametrize(
    ("model", "statement"),
    [
        (f"{SEEN} target += -log(s);", "target += -log(s);"),
        (f"{SEEN} target += -U * s;", None),
        ("target += -0.5 * (dot_self(y / s) + square(s));", None),
        ("s ~ normal([1, 1]', 1);", "s ~ normal([1, 1]', 1);"),
        (
            "for (i in 1:2) { if (m > 0) continue; s ~ gamma(2, 1); }",
            "for (i in 1:2) if (!(m > 0)) s ~ gamma(2, 1);",
        ),
    ],
)
def test_a_term_that_may_be_a_prior_is_not_called_flat(model, statement):
    prior = model_of(model).priors[1]
    assert (prior.family, prior.statement) == ("unrecognised", statement)


def test_a_prior_on_each_rows_data_is_one_hierarchical_prior():
    found = model_of("x ~ normal(1 + 2 * w, 0.5); y ~ normal(m * x, s);", "vector[N] x;")
    (prior,) = found.priors[2:]
    assert (prior.level, prior.arguments) == ("hierarchical", {"mean": "1 + 2 * w", "sd": 0.5})


def test_a_prior_through_a_reference_level_keeps_its_statement():
    found = model_of(
        "e[2] ~ normal(0, 5); y ~ normal(e[g], s);", "real f;", "vector[2] e = [0, f]';"
    )
    assert found.priors[2].statement == "e[2] ~ normal(0, 5);"


@pytest.mark.parametrize(
    ("mean", "level"),
    [
        ("s * (z[g] - m)", "standardised"),
        ("exp(m) * z[g]", "standardised"),
        ("s + z[g]", "top"),
        ("X * z", "top"),
    ],
)
def test_a_unit_normal_times_an_estimated_scale_is_standardised(mean, level):
    found = model_of(f"z ~ normal(0, 1); y ~ normal({mean}, 1);", "vector[2] z;")
    assert found.priors[2].level == level


def test_scalar_transformed_parameters_are_main_quantities_and_log_priors_are_not():
    more = "real d = m - s; vector[N] v = m * w; real lprior = 0; lprior += normal_lpdf(m | 0, 1);"
    assert model_of(f"target += lprior; {SEEN}", "", more).main == ("m", "s", "d")


@pytest.mark.parametrize(
    ("parameters", "model", "groups"),
    [
        ("vector[2] a;", "a ~ normal(m, s); y ~ normal(a[g], 1);", (GroupEffect("a", "m"),)),
        ("vector[2] a;", "a ~ normal(m, s); y ~ normal(X * a, 1);", ()),
        ("vector[2] a;", "a ~ normal(m, s); y ~ normal(m, 1);", ()),
        ("vector<lower=0>[2] a;", "a ~ normal(0, s); y ~ normal(a[g], 1);", ()),
    ],
)
def test_only_values_that_vary_round_a_centre_by_group_are_groups(parameters, model, groups):
    assert model_of(model, parameters).groups == groups


@pytest.mark.parametrize(("sd", "known"), [("w", True), ("s * w", False), ("U", False)])
def test_known_errors_are_each_rows_own(sd, known):
    assert has_known_errors(stan(f"y ~ normal(m, {sd});")) is known


@pytest.mark.parametrize(
    ("model", "outcome"),
    [
        ("for (n in 2:N) log(y[n]) ~ normal(m * y[n - 1], s);", "log(y)"),
        (f"for (n in 2:N) target += log_mix(0.5, {LPDF}, normal_lpdf(y[n] | y[n - 1], s));", "y"),
        ("for (n in 2:N) target += -square(y[n] - m * y[n - 1]);", "y"),
    ],
)
def test_a_series_is_not_taken_for_independent_values(model, outcome):
    assert stan(model).conditional(outcome)
    assert not stan(model.replace("y[n - 1]", "w[n]")).conditional(outcome)


def lines(found, part):
    return [equation.latex for equation in found.equations if equation.part == part]


def test_equations_keep_signs_conditions_and_bounds():
    found = model_of(
        f"m ~ normal(0, 2); s ~ cauchy(0, 1); a ~ normal(m, s); {EACH} {{"
        " if (c[n] == 1) continue; y[n] ~ normal(exp(-m) - (a[g[n]] - w[n]), U / 2 * s); }",
        "ordered[2] a;",
    )
    assert [equation.latex for equation in found.equations] == [
        r"y_{n} \sim \text{Normal}(\mathrm{exp}(-m) - (a_{g[n]} - w_{n}),\ (U / 2) \, s)"
        r", \quad n = 1,\ldots,N, \quad \text{if }\neg (c_{n} = 1)",
        r"a_{i} \sim \text{Normal}(m,\ s), \quad i = 1,\ldots,2\text{, ordered}",
        r"m \sim \text{Normal}(0,\ 2)",
        r"s \sim \text{Half-Cauchy}(0,\ 1)",
    ]
    assert found.complete


def test_a_beta_by_mean_and_precision_is_written_with_its_shapes():
    found = model_of("p ~ beta_proportion(0.2, 10); U ~ beta_proportion(p, s);", "real p;")
    assert lines(found, "likelihood") == [r"U \sim \text{Beta}(p \, s,\ (1 - p) \, s)"]
    assert lines(found, "prior")[-1] == r"p \sim \text{Beta}(2,\ 8)"


@pytest.mark.parametrize(
    "model",
    [
        "real v = m; y ~ normal(v, s); v = 2 * m; w ~ normal(v, s);",
        f"vector[N] v = m * w; {EACH} v[g[n]] += s; y ~ normal(v, s);",
        "vector[N] v = m * w;" + " v += m * w;" * 500 + " y ~ normal(v, s);",
    ],
    ids=["two values", "scattered", "long"],
)
def test_a_variable_with_no_one_short_definition_gets_none(model):
    found = model_of(model)
    assert (lines(found, "definition"), found.complete) == ([], False)


def test_a_density_without_its_jacobian_is_no_equation():
    found = model_of(f"log(s) ~ normal(0, 1); {SEEN}")
    assert (lines(found, "prior"), found.complete) == ([r"m \sim \text{Flat}"], False)
