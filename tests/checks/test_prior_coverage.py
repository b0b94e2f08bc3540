"""A pass on the priors needs a test of each that could have failed."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import (
    MEAN_DATA,
    MEAN_MODEL,
    ROOT,
    analysis_of,
    autoregressive,
    finding,
    fit_of,
    loaded,
    make_project,
    mean_posterior,
    mean_project,
    read_r,
    statuses,
    texts,
)

import bayesreport
from bayesreport.checks.prior_sensitivity import _posterior_of
from bayesreport.fits.fit import Settings

PROJECT = '[model]\nstan = "model.stan"\ndata = "data.json"\n[sensitivity]\nlonger = false\n'


def report(folder, code, data, extra=""):
    return bayesreport.collect(
        make_project(folder, PROJECT + extra, model_stan=code, data_json=data)
    )


def left_out(found, check):
    return {each.name: each.why for each in finding(found, check).coverage.left_out}


CAPPED = """data { int K; vector[K] y; }
parameters { real centre; real<lower=0, upper=%s> spread; }
model { centre ~ normal(0, 10); y ~ normal(centre, hypot(1, spread)); }"""
SPREAD = {"K": 40, "y": stats.norm.ppf(np.linspace(0.02, 0.98, 40), 1, 3).tolist()}


@pytest.mark.parametrize(("bound", "status"), [(2, "caution"), (30, "pass")])
def test_draws_that_crowd_a_bound_earn_a_caution(tmp_path, bound, status):
    found = report(tmp_path, CAPPED % bound, SPREAD)
    assert statuses(found)["variance_priors"] == status
    assert ("crowd the upper bound of its prior, at 2" in texts(found)["manuscript"]) == (
        bound == 2
    )


VAGUE = """data { int K; vector[K] y; }
parameters { real centre; real<lower=0> w; }
model { centre ~ normal(0, 50); w ~ %s(0.001, 0.001); y ~ normal(centre, sqrt(25 + %s)); }"""
FOUR = {"K": 4, "y": [1, 6, 10, 14]}


@pytest.mark.parametrize("form", [("inv_gamma", "w"), ("gamma", "1 / w")])
def test_a_vague_variance_prior_meets_other_families_and_is_blamed_itself(tmp_path, form):
    found = report(tmp_path, VAGUE % form, FOUR, "[sampling]\ntarget_accept = 0.99")
    requests = [run["request"] for run in found.evidence["runs"]]
    assert {each["recipe"] for each in requests if each["purpose"] == "variance"} == {"on_sd"}
    assert (statuses(found)["variance_priors"], statuses(found)["effect_priors"]) == (
        "caution",
        "pass",
    )


def test_a_variant_that_hardly_differs_supports_no_pass(tmp_path):
    code = VAGUE.replace("25 + ", "") % ("inv_gamma", "w")
    listed = '[[sensitivity.priors]]\nlabel = "Alike"\nset = { w = "inv_gamma(0.001, 0.002)" }'
    found = report(tmp_path, code, SPREAD, listed)
    assert finding(found, "variance_priors").variants[0].shifts
    assert statuses(found)["variance_priors"] != "pass"
    assert left_out(found, "variance_priors") == {"w": "hardly_varied"}


RATES = """data { array[2] int hits; }
parameters { real<lower=0, upper=1> one; real<lower=0, upper=1> two; real shift; }
model { one ~ beta(1, 1); two ~ beta(1, 1); shift ~ normal(0, 1);
  hits[1] ~ binomial(3, one); hits[2] ~ binomial(3, two); }"""


def test_a_flat_prior_is_not_tested_by_power_scaling_and_gets_a_real_variant(tmp_path):
    focal = '[estimates]\nfocal = ["one", "two"]\n'
    found = report(tmp_path, RATES, {"hits": [0, 3]}, "run = false\n" + focal)
    assert statuses(found)["effect_priors"] == "not_run"
    assert left_out(found, "effect_priors") == {"one": "flat", "two": "flat"}
    found = report(tmp_path, RATES, {"hits": [0, 3]}, focal)
    (key,) = (
        k
        for k, run in found.record.measured.runs.items()
        if getattr(run.request, "recipe", None) == "peaked"
    )
    (variant,) = (each for each in finding(found, "effect_priors").variants if each.run == key)
    assert variant.shifts[0].estimate.mean == pytest.approx(stats.beta(2, 5).mean(), abs=0.015)
    assert left_out(found, "effect_priors") == {}


def test_declared_priors_are_complete_only_if_they_name_every_variable():
    fit = fit_of(
        {n: np.random.default_rng(0).normal(size=(4, 300)) for n in ("a", "b", "c", "deviance")}
    )
    priors = {"a": {"distribution": "normal(0, 1)", "why": "Because."}}
    found = bayesreport.collect(fit, settings={"priors": priors})
    assert (statuses(found)["priors"], finding(found, "priors").undeclared) == (
        "needs_author",
        ("b", "c"),
    )
    assert "The priors are stated" not in texts(found)["appendix"]
    priors |= {"b": priors["a"], "c": {"top_level": False}}
    assert statuses(bayesreport.collect(fit, settings={"priors": priors}))["priors"] == "pass"


def test_runs_that_were_asked_for_and_not_made_are_named(tmp_path):
    fit = fit_of({"a": np.random.default_rng(0).normal(size=(4, 300))})
    settings = {
        "priors": {"a": {"distribution": "normal(0, 1)"}},
        "sensitivity": {"priors": [{"label": "Doubting", "set": {"a": "normal(0, 0.2)"}}]},
    }
    found = bayesreport.collect(fit, refit=True, settings=settings)
    notes = " ".join(found.write(tmp_path, "md").notes)
    assert "No standard extra run could be made" in notes
    assert "“Doubting” was not made" in notes
    assert "Doubting" in texts(found)["appendix"]


def test_prior_data_sets_that_overflow_are_counted_and_earn_a_caution(tmp_path):
    found = report(tmp_path, VAGUE % ("inv_gamma", "w"), FOUR, "widths = false")
    used = finding(found, "prior_predictive").sets[0]
    overflowing = stats.gamma(0.001, scale=1000).cdf(1e-308)
    assert used.lost / used.draws == pytest.approx(overflowing, abs=0.06)
    assert statuses(found)["prior_predictive"] == "caution"
    assert f"summarise {used.draws - used.lost} data sets" in texts(found)["appendix"]


def test_a_wide_prior_scaled_to_the_draws_does_not_vouch_for_a_flat_one(tmp_path):
    code = (
        "data { int K; vector[K] y; } parameters { real centre; } model { y ~ normal(centre, 3); }"
    )
    found = report(tmp_path, code, SPREAD)
    assert (statuses(found)["effect_priors"], left_out(found, "effect_priors")) == (
        "not_run",
        {"centre": "only_wide"},
    )
    listed = '[[sensitivity.priors]]\nlabel = "From a pilot"\nset = { centre = "normal(0, 4)" }'
    assert statuses(report(tmp_path, code, SPREAD, listed))["effect_priors"] == "pass"


@pytest.mark.parametrize(("sd", "said"), [(100, True), (3, False)])
def test_a_comparison_among_wide_priors_says_so(tmp_path, sd, said):
    code = CAPPED.replace("normal(0, 10)", f"normal(0, {sd})") % 30
    assert finding(report(tmp_path, code, SPREAD), "effect_priors").all_wide == said


def test_a_prior_that_is_neither_effect_nor_scale_is_named_and_not_called_an_effect(tmp_path):
    code = """
    data { int N; vector[N] y; }
    parameters { real a; real<lower=0> shape; }
    model { a ~ normal(0, 1); shape ~ gamma(2, 0.1); y ~ gamma(shape, shape / exp(a)); }
    """
    data = {"N": 400, "y": np.random.default_rng(1).gamma(4, 0.25, 400).tolist()}
    written = texts(report(tmp_path, code, data))
    assert "prior variants compared (other priors for `a` and `shape`)" in written["appendix"]
    assert "Estimates under other priors for `a` and `shape`." in written["appendix"]
    assert "effect prior" not in written["manuscript"] + written["appendix"]


def test_a_prior_that_is_given_by_name_is_asked_for_and_said_not_to_be_varied(tmp_path):
    code = """
    data { int N; vector[N] y; }
    transformed data { vector[2] s; for (i in 1:2) s[i] = 1.0 / i; }
    parameters { real a; vector[2] b; }
    model { a ~ normal(0, 5); b ~ normal(0, s); y ~ normal(a + sum(b), 1); }
    """
    text = texts(report(tmp_path, code, {"N": 3, "y": [0.2, 1, -1]}))["manuscript"]
    assert "give the values that the prior of b refers to by name" in text
    assert "No variant changed the prior of `b`." in text
    assert "say how the outcome depends" not in text


def test_a_likelihood_that_has_no_equation_is_left_to_the_author(tmp_path):
    code = """
    data { int N; vector[N] y; array[N] int cut; }
    parameters { real<lower=0> rate; }
    model {
      rate ~ exponential(1);
      for (i in 1:N) {
        if (cut[i]) target += exponential_lccdf(y[i] | rate); else y[i] ~ exponential(rate);
      }
    }
    """
    data = {"N": 4, "y": [0.2, 1, 2, 3], "cut": [0, 0, 0, 1]}
    assert "say how the outcome depends" in texts(report(tmp_path, code, data))["manuscript"]


def test_a_beta_prior_is_varied_beside_a_bound_that_is_a_parameter(tmp_path):
    code = """
    data { int k; }
    parameters { real<lower=0, upper=1> a; real<lower=1 - a, upper=1> b; }
    model { a ~ beta(4, 2); b ~ beta(4, 2); k ~ binomial(20, a * b); }
    """
    runs = report(tmp_path, code, {"k": 9}).evidence["runs"]
    assert [(len(run["request"]["changes"]), run["error"]) for run in runs] == [(2, None)]


def test_priors_that_were_all_wide_are_named_beside_others_that_were_not(tmp_path):
    code = """
    data { int N; vector[N] y; vector[N] x; }
    parameters { real a; real b; }
    model { a ~ normal(0, 100); b ~ normal(0, 0.6); y ~ normal(a + b * x, 1); }
    """
    rng = np.random.default_rng(1)
    x = rng.normal(size=100)
    data = {"N": 100, "x": x.tolist(), "y": (5 + x / 2 + rng.normal(size=100)).tolist()}
    text = texts(report(tmp_path, code, data))["manuscript"]
    assert "For `a`, we tried only wide priors (roughly ten or more times as wide" in text


def test_a_centred_intercept_that_the_fit_does_not_store_is_seen_to_have_wide_priors():
    fit = read_r(ROOT / "tests/fixtures/brms/counts.rds")
    whole = loaded(fit).fit
    bare = replace(whole, posterior=whole.posterior.without(["Intercept"]))
    prior = whole.model.prior_of("Intercept")
    stored, rebuilt = (_posterior_of(analysis_of(each), prior) for each in (whole, bare))
    assert rebuilt == pytest.approx(stored, abs=1e-4)


def test_no_variant_is_sampled_for_an_approximation(tmp_path):
    mean, sd = mean_posterior()
    draws = np.random.default_rng(0).normal(mean, sd, (1, 1000))
    fit = fit_of({"mu": draws}, settings=Settings(kind="approximation", algorithm="meanfield"))
    folder = mean_project(tmp_path)
    listed = {"sensitivity": {"priors": [{"label": "Narrow", "set": {"mu": "normal(0, 0.1)"}}]}}
    found = bayesreport.collect(
        fit, model=folder / "model.stan", data=MEAN_DATA, refit=True, settings=listed
    )
    assert [run.error.key for run in found.record.measured.runs.values()] == ["approximate_main"]
    assert "main fit is an approximation, whose own error" in texts(found)["manuscript"]


def test_reweighted_variants_inherit_the_caution_of_the_main_fit(tmp_path):
    mean, sd = mean_posterior()
    draws = mean + sd * autoregressive(np.random.default_rng(1), 0.9, (4, 1000))
    folder, settings = mean_project(tmp_path), {"sensitivity": {"longer": False}}
    found = bayesreport.collect(
        fit_of({"mu": draws}),
        model=folder / "model.stan",
        data=MEAN_DATA,
        refit=True,
        settings=settings,
    )
    assert {run.method for run in found.record.measured.runs.values()} == {"importance"}
    assert "share the sampling problems of the main fit" in texts(found)["manuscript"]
    assert "called for caution" in texts(found)["appendix"]


def test_a_failed_fit_names_no_empty_prior(tmp_path):
    code = MEAN_MODEL.replace("real mu;", "real mu; real<lower=0> s;").replace("(mu, 1)", "(mu, s)")
    (tmp_path / "m.stan").write_text(code)
    stuck = np.random.default_rng(0).normal(np.arange(4)[:, None], 0.1, (4, 200))
    fit = fit_of({"mu": stuck, "s": np.exp(stuck)})
    text = texts(bayesreport.collect(fit, model=tmp_path / "m.stan", data=MEAN_DATA))["manuscript"]
    assert ("cannot be relied on" in text, "``" in text) == (True, False)
