import numpy as np
import pytest
from scipy import stats
from support import (
    MEAN_DATA,
    MEAN_MODEL,
    SHARED,
    fit_of,
    make_project,
    mean_posterior,
    mean_project,
    texts,
)

import bayesreport
from bayesreport.results import decisions

HYPOTHESES = """
[[hypotheses]]
label = "Positive"
inequality = "mu > 0"
threshold = 0.99
[[hypotheses]]
label = "Small"
quantity = "mu"
equivalence = [-0.2, 0.2]
[[hypotheses]]
label = "Not zero"
quantity = "mu"
null = 0
threshold = 0.9
[[hypotheses]]
label = "Far"
quantity = "mu"
null = -3
[[hypotheses]]
label = "Better"
against = "Wide"
[[sensitivity.models]]
label = "Wide"
stan = "wide.stan"
[sampling]
draws = 3000
"""


def log_marginal(prior_sd, noise=1):
    return stats.multivariate_normal(np.zeros(10), noise**2 * np.eye(10) + prior_sd**2).logpdf(
        MEAN_DATA["y"]
    )


def test_probabilities_and_bayes_factors_match_the_conjugate_closed_forms(tmp_path):
    report = bayesreport.collect(
        mean_project(tmp_path, HYPOTHESES, wide_stan=MEAN_MODEL.replace("(mu, 1)", "(mu, 2)"))
    )
    positive, small, point, far, rival = report.record.measured.hypotheses
    posterior = stats.norm(*mean_posterior())
    assert positive.main.probability == pytest.approx(posterior.sf(0), abs=4 * positive.main.error)
    assert (positive.main.decision, small.main.decision) == ("undecided", None)
    assert small.main.probability == pytest.approx(
        posterior.cdf(0.2) - posterior.cdf(-0.2), abs=4 * small.main.error
    )
    for weight, sd in ((point.main, 2), (point.variants["standard-1"], 1)):
        assert weight.log_factor == pytest.approx(
            log_marginal(sd) - log_marginal(0), abs=4 * weight.error
        )
        assert weight.error < 0.05
    factor = np.exp(point.main.log_factor)
    assert dict(point.main.by_prior_odds)[3] == pytest.approx(3 * factor / (1 + 3 * factor))
    exact = stats.norm(0, 2).logpdf(-3) - posterior.logpdf(-3)
    assert (far.main.bound, far.main.log_factor) == (None, pytest.approx(exact, abs=0.1))
    assert rival.main.log_factor == pytest.approx(log_marginal(2) - log_marginal(2, 2), abs=0.01)
    assert rival.variants["standard-2"].log_factor == pytest.approx(
        log_marginal(4) - log_marginal(2, 2), abs=0.01
    )
    alone = bayesreport.collect(tmp_path, settings={"sensitivity": {"run": False}})
    bounded = alone.record.measured.hypotheses[3].main
    assert bounded.bound == "above"
    assert np.log(50) < bounded.log_factor < exact
    assert "was more than" in texts(alone)["manuscript"]


def test_an_improper_prior_refuses_both_kinds_of_bayes_factor(tmp_path):
    folder = mean_project(
        tmp_path,
        HYPOTHESES,
        model_stan=MEAN_MODEL.replace("mu ~ normal(0, 2);", ""),
        wide_stan=MEAN_MODEL,
    )
    tested = bayesreport.collect(folder).evidence["hypotheses"]
    assert ["improper" in (each["main"]["refused"] or "") for each in tested] == [
        False,
        False,
        True,
        True,
        True,
    ]
    assert all(each["main"]["log_factor"] is None for each in tested)


def test_draws_all_on_one_side_are_never_certain_and_no_region_is_invented():
    report = bayesreport.collect(fit_of({"b": np.random.default_rng(0).normal(-9, 1, (4, 500))}))
    manuscript = texts(report)["manuscript"]
    assert r"| \>0.99 |" in " ".join(manuscript.split())
    assert report.evidence["hypotheses"] == []
    assert not any(word in manuscript for word in ("100%", "equivalence", "significant"))


def marginal_likelihood(folder, model, data, extra=""):
    toml = (
        f'[model]\nstan = "model.stan"\ndata = "{data}"\nmarginal_likelihood ='
        f" true\n[sensitivity]\nrun = false\n{extra}"
    )
    return bayesreport.collect(make_project(folder, toml, model_stan=model, empty_json={})).evidence


def test_every_kind_of_prior_is_normalised(tmp_path):
    # The likelihood is a constant, so the marginal likelihood is that constant.
    model = """transformed data { real y = x[1]; } parameters {
      real<lower=1> a; real<lower=-1, upper=3> b; ordered[3] c; simplex[3] d;
        simplex[3] e; cholesky_factor_corr[3] L; vector<lower=0>[2] h; }
      model { a ~ normal(0, 1); c ~ normal(0, 1); e ~ dirichlet([2, 3, 4]');
        L ~ lkj_corr_cholesky(2); h ~ normal(0, a); y ~ normal(0 * a, 1); }"""
    evidence = marginal_likelihood(
        tmp_path, "data { vector[1] x; }" + model, "empty.json", "[data]\nconstants = { x = [0.5] }"
    )
    assert evidence["marginal_likelihood"]["log"] == pytest.approx(stats.norm.logpdf(0.5), abs=0.08)


@pytest.mark.needs("shared")
def test_eight_schools_matches_quadrature():
    settings = {"model": {"marginal_likelihood": True}}
    evidence = bayesreport.collect(
        SHARED / "fits" / "cmdstan_schools_noncentered", settings=settings
    ).evidence
    assert evidence["marginal_likelihood"]["log"] == pytest.approx(-31.311, abs=0.05)


PHD = """
data { int N; vector[N] diff; vector[N] age; vector[N] age2; }
parameters { real b_Intercept; real b_age; real b_age2; real<lower=0> sigma; }
model {
  b_Intercept ~ normal(-35, 4.47); b_age ~ normal(0.8, 2.24); b_age2 ~ normal(0, 3.16);
    sigma ~ inv_gamma(0.5, 0.5);
  diff ~ normal(b_Intercept + b_age * age + b_age2 * age2, sigma);
}"""
COLUMNS = (
    '[sampling]\ndraws = 2000\n[data.columns]\ndiff = "B3_difference_extra"\nage = "E22_Age"\nage2'
    ' = "E22_Age_Squared"'
)


@pytest.mark.needs("shared")
def test_the_phd_regression_gives_the_published_figures(tmp_path):
    evidence = marginal_likelihood(tmp_path, PHD, SHARED / "data" / "phd-delays.csv", COLUMNS)
    assert evidence["marginal_likelihood"]["log"] == pytest.approx(-1367.452, abs=0.05)
    means = {each["name"]: each["mean"] for each in evidence["estimates"]}
    assert [means[name] for name in ("b_Intercept", "b_age", "sigma")] == pytest.approx(
        [-36.2, 2.14, 14.04], rel=0.01
    )


@pytest.mark.needs("shared", "pymc")
def test_stan_brms_and_pymc_agree_on_the_phd_regression(tmp_path):
    import pandas as pd
    import pymc as pm

    diff, *_, age, age2 = pd.read_csv(SHARED / "data" / "phd-delays.csv", sep=";").to_numpy().T
    with pm.Model() as model:
        mean = (
            pm.Normal("b_Intercept", -35, 4.47)
            + pm.Normal("b_age", 0.8, 2.24) * age
            + pm.Normal("b_age2", 0, 3.16) * age2
        )
        pm.Normal("diff", mean, pm.InverseGamma("sigma", 0.5, 0.5), observed=diff)
        tree = pm.sample(chains=2, cores=1, random_seed=1, progressbar=False)
    stan = marginal_likelihood(tmp_path, PHD, SHARED / "data" / "phd-delays.csv", COLUMNS)
    for other in (
        bayesreport.collect(SHARED / "fits" / "brms_phd").evidence,
        bayesreport.collect(tree, model=model).evidence,
    ):
        for key in ("parameter", "family", "arguments", "lower", "upper", "proper"):
            assert [prior[key] for prior in other["priors"]] == [
                prior[key] for prior in stan["priors"]
            ]
        for one, two in zip(other["estimates"][:4], stan["estimates"][:4], strict=True):
            assert one["mean"] == pytest.approx(two["mean"], abs=0.15 * two["sd"])
            assert (one["lower"] > 0, one["upper"] < 0) == (two["lower"] > 0, two["upper"] < 0)


def test_a_bound_short_of_the_threshold_is_no_changed_decision():
    short, enough = (
        decisions.decide(decisions.from_factor(np.log(f), np.nan, 0.9, bounded=True), 0.9)
        for f in (7.9, 46.9)
    )
    assert (short.probability, enough.probability) == pytest.approx((7 / 8, 40 / 41))
    assert (short.decision, enough.decision) == ("undetermined", "supported")
    assert enough.differs_from(short, 2) is None
