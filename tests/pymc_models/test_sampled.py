"""Live PyMC, Bambi and NumPyro models, sampled for real."""

import numpy as np
import pandas as pd
import pytest
from pymc_support import completed
from scipy import stats
from support import finding, statuses, texts

import bayesreport

pytestmark = pytest.mark.needs("pymc")
RNG = np.random.default_rng(0)
GROUP = np.arange(60) % 6
X = RNG.normal(size=60)
Y = 1 + 0.5 * X + RNG.normal(size=6)[GROUP] + RNG.normal(size=60)
SAMPLING = {
    "chains": 2,
    "cores": 1,
    "draws": 1500,
    "tune": 500,
    "random_seed": 1,
    "progressbar": False,
}


def make_model(slope_sd=1):
    import pymc as pm

    with pm.Model(coords={"site": list("abcdef")}) as model:
        a, b = pm.Normal("a", 0, 5), pm.Normal("b", 0, slope_sd)
        tau, sigma = pm.Exponential("tau", 2), pm.Gamma("sigma", 2, 5)
        r = pm.Deterministic("r", tau * pm.Normal("z", 0, 1, dims="site"), dims="site")
        pm.Normal("y", a + b * pm.Data("x", X) + r[GROUP], sigma, observed=Y)
    return model


@pytest.fixture(scope="module")
def fitted():
    import pymc as pm

    model = make_model()
    return pm.sample(model=model, target_accept=0.95, **SAMPLING), model


def priors_of(report):
    return {
        p["parameter"]: (p["family"], p["arguments"], p["level"]) for p in report.evidence["priors"]
    }


def test_priors_and_predictions_come_from_the_model_which_stays_unchanged(fitted):
    tree, model = fitted
    before = list(tree.keys()), list(model.named_vars), list(model.basic_RVs)
    report = bayesreport.collect(tree, model=model)
    assert (list(tree.keys()), list(model.named_vars), list(model.basic_RVs)) == before
    assert priors_of(report) == {
        "a": ("normal", {"mean": 0, "sd": 5}, "top"),
        "b": ("normal", {"mean": 0, "sd": 1}, "top"),
        "tau": ("exponential", {"rate": 2}, "top"),
        "sigma": ("gamma", {"shape": 2, "rate": 5}, "top"),
        "z": ("normal", {"mean": 0, "sd": 1}, "standardised"),
    }
    assert statuses(report)["provenance"] == statuses(report)["posterior_predictive"] == "pass"
    assert set(finding(report, "effect_priors").power_scaling.scaled) == {"a", "b"}
    assert set(finding(report, "variance_priors").power_scaling.scaled) == {"tau", "sigma"}
    p = {
        name: tree["posterior"][name].to_numpy().reshape(3000, -1)
        for name in ("a", "b", "r", "sigma")
    }
    fitted_density = stats.norm.pdf(Y, p["a"] + p["b"] * X + p["r"][:, GROUP], p["sigma"]).mean(
        axis=0
    )
    loo = report.evidence["loo"]
    assert loo["elpd"] + loo["p"] == pytest.approx(np.log(fitted_density).sum())
    assert r"y \sim \text{Normal}(a + b \, x + r_{" in texts(report)["manuscript"]


def test_another_model_fails_provenance(fitted):
    report = bayesreport.collect(fitted[0], model=make_model(slope_sd=0.5))
    assert statuses(report)["provenance"] == "fail"
    assert report.evidence["priors"] == []


def variant(name, prior):
    priors = [{"label": "Tight", "set": {name: prior}}]
    return {
        "sensitivity": {"widths": False, "priors": priors},
        "sampling": {"target_accept": 0.95},
        "prior_predictive": {"draws": 100},
    }


def tight_estimate(report, name):
    assert [run["error"] for run in report.evidence["runs"]] == [None, None]
    (shifts,) = (each.shifts for each in finding(report, "effect_priors").variants)
    return next(shift.estimate for shift in shifts if shift.main.name == name)


def test_refit_makes_the_longer_run_and_the_variants(fitted, tmp_path):
    options = {
        "model": fitted[1],
        "refit": True,
        "settings": variant("b", "normal(-2, 0.01)"),
        "cache": tmp_path,
    }
    report = bayesreport.collect(fitted[0], **options)
    assert tight_estimate(report, "b").mean == pytest.approx(-2, abs=0.01)
    assert finding(report, "longer_run").repeats[0].ratio == 2
    assert statuses(report)["prior_predictive"] == "needs_author"
    kept = sorted(tmp_path.glob("*.nc"))
    bayesreport.collect(fitted[0], **options | {"model": make_model()})
    assert sorted(tmp_path.glob("*.nc")) == kept


def test_bambi_has_its_centred_intercept_said_so_and_can_be_refitted(tmp_path):
    import bambi

    data = pd.DataFrame({"y": Y, "x": X + 3, "site": GROUP.astype(str)})
    model = bambi.Model(
        "y ~ x + (1|site)", data, priors={"x": bambi.Prior("Normal", mu=0, sigma=2)}
    )
    tree = model.fit(target_accept=0.95, **SAMPLING)
    report = bayesreport.collect(
        tree, model=model, refit=True, settings=variant("x", "normal(-2, 0.01)"), cache=tmp_path
    )
    priors = {prior["parameter"]: prior for prior in report.evidence["priors"]}
    assert (priors["x"]["arguments"], priors["x"]["origin"]) == ({"mean": 0, "sd": 2}, "user")
    assert priors["Intercept"]["centred"] and priors["Intercept"]["from_outcome"]
    assert not next(
        d for d in report.record.measured.results.densities if d.name == "Intercept"
    ).prior
    assert statuses(report)["provenance"] == statuses(report)["posterior_predictive"] == "pass"
    groups = completed(tree, model).fit.groupings["site"]
    assert (groups.levels, groups.codes.tolist()) == (tuple("012345"), GROUP.tolist())
    # The predictor's mean is 3, so a centred intercept would be 6 lower.
    assert tight_estimate(report, "Intercept").mean == pytest.approx(
        np.mean(Y + 2 * (X + 3)), abs=0.5
    )
    assert tight_estimate(report, "x").mean == pytest.approx(-2, abs=0.01)
    assert "Normal(mu: 0.0, sigma: 2.0)" in str(model)
    assert "`y ~ x + (1|site)`" in texts(report)["manuscript"]


def test_a_numpyro_run_gives_the_settings_that_its_file_would_lose():
    import jax
    import numpyro

    def model():
        mu = numpyro.sample("mu", numpyro.distributions.Normal(0, 10))
        numpyro.sample("y", numpyro.distributions.Normal(mu, 1), obs=Y)

    kernel = numpyro.infer.NUTS(model, target_accept_prob=0.9)
    mcmc = numpyro.infer.MCMC(kernel, num_warmup=200, num_samples=400, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0))
    evidence = bayesreport.collect(mcmc).evidence
    assert [
        evidence["sampler"][key] for key in ("algorithm", "warmup", "target_accept", "seed")
    ] == ["nuts", 200, 0.9, None]
    assert evidence["estimates"][0]["mean"] == pytest.approx(Y.mean(), abs=0.05)
    assert evidence["loo"]["observations"] == 60


def funnel():
    import jax
    import numpyro
    from numpyro import distributions

    z, t = (
        numpyro.sample("z", distributions.Bernoulli(0.5)),
        numpyro.sample("t", distributions.Normal(0, 3)),
    )
    numpyro.sample("x", distributions.Normal(0, jax.numpy.exp(t)).expand([4]))
    numpyro.sample("y", distributions.Normal(z, 1), obs=Y[:2])


def test_divergences_are_found_inside_a_gibbs_kernel():
    import jax
    from numpyro import infer

    kernel = infer.DiscreteHMCGibbs(infer.NUTS(funnel, target_accept_prob=0.4))
    mcmc = infer.MCMC(kernel, num_warmup=100, num_samples=300, progress_bar=False)
    mcmc.run(jax.random.PRNGKey(0), extra_fields=("hmc_state.diverging",))
    report = bayesreport.collect(mcmc)
    count = int(mcmc.get_extra_fields()["hmc_state.diverging"].sum())
    assert finding(report, "sampler").divergences == count > 0
    assert report.evidence["sampler"]["algorithm"] == "compound"


def test_the_members_of_a_numpyro_ensemble_are_walkers():
    import jax
    import numpyro
    from numpyro import infer

    from bayesreport.backends.numpyro.reader import read_numpyro

    kernel = infer.AIES(lambda: numpyro.sample("mu", numpyro.distributions.Normal()))
    options = {"num_chains": 4, "chain_method": "vectorized", "progress_bar": False}
    mcmc = infer.MCMC(kernel, num_warmup=5, num_samples=20, **options)
    mcmc.run(jax.random.PRNGKey(0))
    assert read_numpyro(mcmc).settings.kind == "walkers"
