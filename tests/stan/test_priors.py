import json

import numpy as np
import pytest
from support import SCHOOLS, SHARED, command, stan_model_of

from bayesreport.backends.stan.describe import describe
from bayesreport.model.marginal import marginal


def priors(parameters, model, data="", values=None, more=""):
    code = (
        f"data {{ {data} }} parameters {{ {parameters} }} transformed parameters {{ {more} }} model"
        f" {{ {model} }}"
    )
    return {prior.parameter: prior for prior in describe(stan_model_of(code, values or {})).priors}


def brief(found):
    return {name: (prior.family, *prior.arguments.values()) for name, prior in found.items()}


def test_arguments_have_their_right_names():
    found = priors(
        "real<lower=0> a, b; real c;",
        "a ~ exponential(2); b ~ gamma(1, 5); target += cauchy_lpdf(c | 0, 1);",
    )
    assert [p.arguments for p in found.values()] == [
        {"rate": 2},
        {"shape": 1, "rate": 5},
        {"location": 0, "scale": 1},
    ]


def test_flat_priors_are_named_and_proper_only_when_bounded():
    found = priors("real a; real<lower=0> b; real<lower=0, upper=5> c; simplex[3] d;", "")
    assert [(p.family, p.arguments, p.proper) for p in found.values()] == [
        ("flat", {}, proper) for proper in (False, False, True, True)
    ]


def test_data_constants_are_filled_in_and_the_outcome_is_named():
    found = priors(
        "real a; real b;",
        "a ~ normal(m, 2 * s); b ~ normal(0, sd(y)); y ~ normal(a + b, 1);",
        "real m; real s; vector[2] y;",
        {"m": 1, "s": 3, "y": [0, 2]},
    )
    assert brief(found) == {"a": ("normal", 1, 6), "b": ("normal", 0, pytest.approx(2**0.5))}
    assert [p.from_outcome for p in found.values()] == [False, True]


@pytest.mark.parametrize(
    ("model", "wanted"),
    [
        ("for (i in 1:3) b[i] ~ normal(0, 1);", {"b": ("normal", 0, 1)}),
        ("b[1] ~ normal(0, 1); b[2:3] ~ normal(0, 1);", {"b": ("normal", 0, 1)}),
        ("b[2] ~ cauchy(0, 1);", {"b[1]": ("flat",), "b[2]": ("cauchy", 0, 1), "b[3]": ("flat",)}),
        ("for (i in 1:3) b[i] ~ normal(0, i);", {f"b[{i}]": ("normal", 0, i) for i in (1, 2, 3)}),
        ("b ~ normal([1, 2, 3]', 1);", {f"b[{i}]": ("normal", i, 1) for i in (1, 2, 3)}),
        ("if (0) b ~ normal(0, 9); else b ~ normal(0, 1);", {"b": ("normal", 0, 1)}),
        ("b ~ normal(0, 1); b[1] ~ normal(0, 2);", {"b": ("unrecognised",)}),
        ("for (i in 1:2) b ~ normal(0, 1);", {"b": ("unrecognised",)}),
        ("target += 2 * normal_lpdf(b | 0, 1);", {"b": ("unrecognised",)}),
        ("target += -normal_lpdf(b | 0, 1);", {"b": ("unrecognised",)}),
        ("exp(b) ~ normal(0, 1);", {"b": ("unrecognised",)}),
        ("b ~ normal(0, 1); sum(b) ~ normal(0, 0.01);", {"b": ("unrecognised",)}),
        ("if (b[1] > 0) b ~ normal(0, 1);", {"b": ("unrecognised",)}),
    ],
)
def test_each_element_gets_its_own_prior_or_none_is_guessed(model, wanted):
    found = priors("vector[3] b;", model)
    assert brief(found) == wanted
    assert all(p.statement for p in found.values() if p.family == "unrecognised")


def test_levels_are_told_apart():
    found = priors(
        "real<lower=0> tau; vector[3] z; vector[3] b; vector[3] u;",
        "tau ~ normal(0, 1); z ~ std_normal(); b ~ std_normal(); u ~ normal(0, tau);",
        more="vector[3] r = tau * z;",
    )
    assert [p.level for p in found.values()] == ["top", "standardised", "top", "hierarchical"]
    assert (found["tau"].lower, found["tau"].role) == (0, "scale")


def test_a_constraint_is_named_and_changes_or_withholds_the_marginal():
    found = priors(
        "sum_to_zero_vector[3] a; ordered[3] b;", "a ~ normal(0, 0.5); b ~ normal(0, 0.5);"
    )
    assert [p.constraint for p in found.values()] == ["sum_to_zero_vector", "ordered"]
    assert marginal(found["a"]).base.std() == pytest.approx(0.408, abs=1e-3)
    assert marginal(found["b"]) is None


def test_a_half_normal_has_twice_the_density():
    form = marginal(priors("real<lower=0> s;", "s ~ normal(0, 1);")["s"])
    assert np.exp(form.log_density(np.array([0.0, -1.0]))) == pytest.approx(
        [2 / np.sqrt(2 * np.pi), 0]
    )


def test_the_command_prints_a_table_and_the_evidences_own_list(schools):
    assert (
        "Half-normal(location = 0, scale = 10)" in command("priors", SCHOOLS / "model.stan").stdout
    )
    listed = json.loads(
        command("priors", SCHOOLS / "model.stan", "--data", SCHOOLS / "data.json", "--json").stdout
    )
    assert [
        {key: full[key] for key in own}
        for own, full in zip(listed, schools.evidence["priors"], strict=True)
    ] == listed


@pytest.mark.needs("shared")
def test_brms_programs_have_their_lprior_terms_read():
    folder = SHARED / "fits" / "brms_programs"
    model = describe(
        stan_model_of(
            (folder / "zero_inflated.stan").read_text(),
            json.loads((folder / "zero_inflated.json").read_text()),
        )
    )
    assert brief({prior.parameter: prior for prior in model.priors}) == {
        "b": ("normal", 0, 1), "Intercept": ("normal", 0, 1), "b_zi": ("flat",),
        "Intercept_zi": ("logistic", 0, 1),
        "sd_1": ("normal", 0, 1), "z_1": ("std_normal",), "L_1": ("lkj_corr_cholesky", 2),
    }  # fmt: skip
    assert [p.level for p in model.priors].count("standardised") == 1


def test_a_unit_prior_that_a_function_scales_is_no_effect_prior():
    code = """functions { vector curve(real size, vector z) {
      vector[3] weight = rep_vector(size, 3); return cumulative_sum(weight .* z); } }
    data { vector[3] y; } parameters { real<lower=0> size; vector[3] z; vector[3] b; }
    model { size ~ exponential(1); z ~ std_normal(); b ~ std_normal();
      y ~ normal(b + curve(size, z), 1); }"""
    levels = {prior.parameter: prior.level for prior in describe(stan_model_of(code)).priors}
    assert (levels["z"], levels["b"]) == ("standardised", "top")
