"""Cross-validation and Bayes factors from extra runs, beside their closed forms."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pymc_support import SAMPLING
from scipy.stats import multivariate_normal, norm
from support import EXAMPLE, ROOT, command, loaded, make_project, mean_project, texts

import bayesreport
from bayesreport.backends.stan.job import StanJob
from bayesreport.jobs.iterations import run_watched
from bayesreport.jobs.sampling import main_sampling
from bayesreport.progress import Progress
from bayesreport.project.schema import Project
from bayesreport.workers import Workers

ONLY = {"sensitivity": {"longer": False, "widths": False}}
LINE = """
data { int N; vector[N] x; vector[N] y; }
parameters { real a; real b; }
model { a ~ normal(0, 2); b ~ normal(0, 2); y ~ normal(a + b * x, 1); }
"""
RNG = np.random.default_rng(4)
X = np.append(RNG.normal(size=19), 40)
Y = 1 + 0.5 * X + RNG.normal(size=20) + 9 * (X == 40)


def fitted(folder, code, data, **settings):
    (folder / "m.stan").write_text(code)
    own = ONLY | settings
    return bayesreport.collect(model=folder / "m.stan", data=data, refit=True, settings=own)


def exact(covariance, y, folds):
    """Each value's log density, given those outside its fold."""
    found = np.empty(len(y))
    for fold in folds:
        rest = np.setdiff1d(np.arange(len(y)), fold)
        slopes = np.linalg.solve(covariance[np.ix_(rest, rest)], covariance[np.ix_(rest, fold)])
        left = covariance[np.ix_(fold, fold)] - covariance[np.ix_(fold, rest)] @ slopes
        found[fold] = norm.logpdf(y[fold], y[rest] @ slopes, np.sqrt(np.diag(left)))
    return found


def line_covariance(x):
    return 4 + 4 * np.outer(x, x) + np.eye(len(x))


def test_an_influential_observation_is_refitted_and_the_total_is_exact(tmp_path):
    report = fitted(tmp_path, LINE, {"N": 20, "x": X, "y": Y})
    loo, wanted = report.evidence["loo"], exact(line_covariance(X), Y, np.arange(20)[:, None])
    assert (loo["refitted"], loo["high_k"], loo["max_k"] > 0.7) == (1, 0, True)
    assert loo["elpd"] == pytest.approx(wanted.sum(), abs=0.25)
    assert "unreliable" not in texts(report)["appendix"]


def test_k_fold_on_request(tmp_path):
    from bayesreport.runs.folds import _dealt

    x, y = X[:-1], Y[:-1]
    report = fitted(tmp_path, LINE, {"N": 19, "x": x, "y": y}, cross_validation={"folds": 3})
    (loo,) = report.record.measured.loo
    wanted = exact(line_covariance(x), y, _dealt(np.arange(19), 3))
    np.testing.assert_allclose(loo.pointwise, wanted, atol=0.08)
    assert "for a new observation, by 3-fold cross-validation" in texts(report)["appendix"]


def test_folds_on_dask_are_those_made_here(tmp_path):
    from distributed import LocalCluster

    (tmp_path / "m.stan").write_text(LINE)
    data = {"N": 12, "x": np.arange(12) / 6, "y": np.cos(np.arange(12))}
    settings = ONLY | {"cross_validation": {"folds": 3}}

    def loo(cache, scheduler=None):
        options = {"settings": settings, "cache": tmp_path / cache, "scheduler": scheduler}
        report = bayesreport.collect(model=tmp_path / "m.stan", data=data, refit=True, **options)
        return report.evidence["loo"]

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=1, **options) as cluster:
        there = loo("there", cluster.scheduler_address)
    assert (there["method"], there) == ("kfold", loo("here"))


def test_leaving_out_a_group_predicts_a_new_one(tmp_path):
    code = """data { int N; int J; array[N] int site; vector[N] y; }
    parameters { real a; vector[J] u; }
    model { a ~ normal(0, 2); u ~ normal(0, 1); y ~ normal(a + u[site], 1); }"""
    site = np.arange(20) % 4
    y = np.array([-1.5, 0, 0.5, 2])[site] + np.random.default_rng(1).normal(size=20)
    table = pd.DataFrame({"site": np.array(list("abcd"))[site], "y": y})
    report = fitted(tmp_path, code, table, cross_validation={"group": "site"})
    covariance = 4 + (site[:, None] == site) + np.eye(20)
    wanted = exact(covariance, y, [np.flatnonzero(site == k) for k in range(4)])
    np.testing.assert_allclose(report.record.measured.loo[0].pointwise, wanted, atol=0.2)
    assert "for a new `site`" in texts(report)["appendix"]


def test_a_regressions_folds_agree_with_its_approximation():
    path = ROOT / "tests/fixtures/brms/sound.rds"
    rough = bayesreport.collect(path).record.measured.loo[0]
    settings = ONLY | {"cross_validation": {"folds": 6}}
    own = bayesreport.collect(path, refit=True, settings=settings).record.measured.loo[0]
    assert (own.method, own.refitted) == ("kfold", 120)
    assert np.corrcoef(own.pointwise, rough.pointwise)[0, 1] > 0.98
    assert own.elpd == pytest.approx(rough.elpd, abs=2)
    assert own.elpd != rough.elpd


def savage_dickey(design, y, weights, null=0.0, scale=2):
    """With normal(0, scale) priors and a residual SD of 1."""
    covariance = np.linalg.inv(design.T @ design + np.eye(design.shape[1]) / scale**2)
    mean, sd = weights @ covariance @ design.T @ y, np.sqrt(weights @ covariance @ weights)
    return norm.logpdf(null, 0, scale * np.linalg.norm(weights)) - norm.logpdf(null, mean, sd)


@pytest.mark.parametrize(
    ("slope", "quantity", "weights", "null", "about"),
    [
        (1.095, "b", [0, 1], 0, 20),
        (2.0, "b", [0, 1], 0, 74),
        (0.2, "a", [1, 0], -0.2, 25),
        (-0.3, "gap", [1, -1], 0, 14),
    ],
)
def test_a_bayes_factor_far_in_the_tail(tmp_path, slope, quantity, weights, null, about):
    x = np.tile([-1.0, 1.0], 20)
    y = 1 + slope * x + np.tile([0.5, 0.5, -0.5, -0.5], 10)
    settings = {"quantities": {"gap": {"formula": "a - b"}}}
    settings["hypotheses"] = [{"label": "H", "quantity": quantity, "null": null}]
    report = fitted(tmp_path, LINE, {"N": 40, "x": x, "y": y}, **settings)
    found = report.evidence["hypotheses"][0]["main"]
    wanted = savage_dickey(np.column_stack([np.ones(40), x]), y, np.array(weights), null)
    assert wanted == pytest.approx(about, abs=4)
    assert found["log_factor"] == pytest.approx(wanted, abs=0.1)
    assert (found["bound"], found["pinned"], found["error"] < 0.05) == (None, True, True)


def test_a_prior_variant_gets_its_far_bayes_factor_too(tmp_path):
    x = np.tile([-1.0, 1.0], 20)
    y = 1 + x + np.tile([0.5, 0.5, -0.5, -0.5], 10)
    variant = {"label": "Narrow", "set": {"a": "normal(0, 1)", "b": "normal(0, 1)"}}
    settings = {"sensitivity": ONLY["sensitivity"] | {"priors": [variant]}}
    settings["hypotheses"] = [{"label": "H", "quantity": "b", "null": 0}]
    report = fitted(tmp_path, LINE, {"N": 40, "x": x, "y": y}, **settings)
    (found,) = report.evidence["hypotheses"][0]["variants"].values()
    wanted = savage_dickey(np.column_stack([np.ones(40), x]), y, np.array([0, 1]), scale=1)
    assert (found["log_factor"], found["bound"]) == (pytest.approx(wanted, abs=0.1), None)


def test_a_regressions_effect_gets_the_bayes_factor_of_its_coefficient():
    names = ["difference_light_by_feed[sun,0]", "b_lightsun"]
    settings = ONLY | {"hypotheses": [{"label": n, "quantity": n, "null": -3} for n in names]}
    report = bayesreport.collect(EXAMPLE / "seedlings/fit.rds", refit=True, settings=settings)
    effect, coefficient = (each["main"] for each in report.evidence["hypotheses"])
    assert (effect["pinned"], coefficient["pinned"]) == (True, True)
    assert effect["log_factor"] == pytest.approx(coefficient["log_factor"], abs=0.2)
    assert effect["log_factor"] > 15


def test_two_brms_fits_have_the_bayes_factor_that_their_regressions_give(tmp_path):
    from bayesreport.regression.design import Sample

    path = ROOT / "tests/fixtures/brms/sound.rds"
    settings = {"model": {"marginal_likelihood": True}}
    found = bayesreport.collect(path, settings=settings).evidence["marginal_likelihood"]["log"]
    fit = loaded([path]).fit
    x, y = (fit.regression.data[name].to_numpy() for name in "xy")
    sigmas = np.linspace(0.6, 1.6, 81)
    assert sigmas[0] < Sample.of(fit.posterior)(["sigma"]).min()
    shared = 25 + 25 * np.outer(x - x.mean(), x - x.mean())
    logs = [multivariate_normal.logpdf(y, cov=shared + s**2 * np.eye(len(y))) for s in sigmas]
    density = np.exp(logs - np.max(logs)) * 2 * norm.pdf(sigmas, 0, 5)
    assert found == pytest.approx(np.log(np.trapezoid(density, sigmas)) + np.max(logs), abs=0.05)


@pytest.mark.needs("pymc")
def test_pymc_gets_refits_a_far_bayes_factor_and_one_between_models():
    import pymc as pm

    models, fits = {}, {}
    for name, slope in (("line", 1), ("level", 0)):
        with pm.Model() as models[name]:
            a, b = pm.Normal("a", 0, 2), pm.Normal("b", 0, 2)
            pm.Normal("y", a + slope * b * X, 1, observed=Y)
            fits[name] = pm.sample(1000, tune=400, **SAMPLING)
    own = {"hypotheses": [{"label": "H", "quantity": "b", "null": 0}]}
    settings = ONLY | {"model": {"marginal_likelihood": True}, "models": {"line": own}}
    evidence = bayesreport.collect(fits, model=models, refit=True, settings=settings).evidence
    wanted = savage_dickey(np.column_stack([np.ones(20), X]), Y, np.array([0, 1]))
    line = evidence["models"]["line"]
    assert line["hypotheses"][0]["main"]["log_factor"] == pytest.approx(wanted, abs=0.1)
    assert evidence["comparisons"][0]["log_bayes_factor"] == pytest.approx(-wanted, abs=0.1)
    assert line["loo"]["refitted"] == 1
    whole = exact(line_covariance(X), Y, np.arange(20)[:, None]).sum()
    assert line["loo"]["elpd"] == pytest.approx(whole, abs=0.4)


FUNNEL = """data { int N; vector[N] y; } parameters { real<lower=0> tau; vector[N] theta; }
model { tau ~ normal(0, 1); theta ~ normal(0, tau); y ~ normal(theta, 3); }"""


@pytest.mark.parametrize(("stated", "again"), [("", True), ("target_accept = 0.8", False)])
def test_a_failed_run_is_tried_once_more_unless_its_settings_were_chosen(tmp_path, stated, again):
    extra = f"[sensitivity]\nrun = false\n[sampling]\n{stated}"
    report = bayesreport.collect(mean_project(tmp_path, extra, model_stan=FUNNEL))
    sampler = report.evidence["sampler"]
    assert (sampler["target_accept"], sampler["draws_per_chain"]) == (
        (0.99, 2000) if again else (0.8, 1000)
    )
    assert ("A first run with the default settings failed" in texts(report)["manuscript"]) == again


@pytest.mark.parametrize(
    "sampler", ["stanli", pytest.param("cmdstan", marks=pytest.mark.needs("cmdstan"))]
)
def test_a_worker_leaves_word_of_how_far_its_chain_has_got(tmp_path, sampler):
    code = "parameters { real a; } model { a ~ normal(0, 1); }"
    job = StanJob(code, "{}", replace(main_sampling(Project(), None), chains=2), sampler)
    with Workers(1, serial=True) as workers:
        workers.submit(run_watched, job, tmp_path / "latest").result()
    assert (tmp_path / "latest").read_text() == "chain 2, iteration 2,000 of 2,000"


class NoSampling(Progress):
    def stage(self, description, steps=None):
        assert "Sampling" not in description


@pytest.mark.parametrize(
    "mistake",
    [
        "[quantities.nu]\nlabel = 'x'",
        "[quantities.twice]\nformula = '2 * nu'",
        "[priors.nu]\nwhy = 'x'",
        "[comments]\nnu = 'x'",
        "[[hypotheses]]\nlabel = 'H'\ninequality = 'nu > 0'",
        "[[sensitivity.priors]]\nlabel = 'V'\nset = { nu = 'normal(0, 1)' }",
    ],
)
def test_a_mistyped_name_is_found_before_any_sampling(tmp_path, mistake):
    with pytest.raises(bayesreport.ReportError, match="nu"):
        bayesreport.collect(mean_project(tmp_path, mistake), progress=NoSampling())


def test_an_edited_document_is_found_before_any_sampling(tmp_path):
    folder, out = mean_project(tmp_path, "[sensitivity]\nrun = false"), tmp_path / "out"
    line = ["build", folder, "-o", out, "--format", "md", "--cores", "1"]
    assert command(*line).returncode == 0
    (out / "manuscript.md").write_text("Mine.")
    make_project(folder, (folder / "bayesreport.toml").read_text() + "\n[sampling]\nseed = 5")
    kept = set((folder / ".bayesreport-cache").iterdir())
    assert "manuscript.md" in command(*line).stderr
    assert set((folder / ".bayesreport-cache").iterdir()) == kept
