"""A fit saved with what was derived from it: in ArviZ, and recomputed by `check --against`."""

import json
import shutil

import arviz as az
import numpy as np
import pytest
import xarray as xr
from scipy.stats import norm
from support import SCHOOLS, command, fit_of, make_project

import bayesreport
from bayesreport.fits.draws import Draws, Key
from bayesreport.fits.fit import Fit

PROJECT = """
[model]
stan = "model.stan"
data = "data.csv"
[data]
conditions = "arm"
[sampling]
chains = 2
[sensitivity]
run = false
[quantities.gap]
formula = "mu[2] - mu[1]"
"""
MODEL = """
data { int N; int K; array[N] int arm; vector[N] score; }
parameters { vector[K] mu; }
model { mu ~ normal(0, 5); score ~ normal(mu[arm], 1); }
"""
SCORES = np.random.default_rng(1).normal(np.arange(40) % 2).round(2)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    rows = "".join(f"{'ab'[i % 2]},{score}\n" for i, score in enumerate(SCORES))
    folder = tmp_path_factory.mktemp("saved")
    make_project(folder, PROJECT, model_stan=MODEL, data_csv=f"arm,score\n{rows}")
    line = ["-o", folder / "out", "--format", "md", "--save-fit", folder / "fit.nc"]
    assert "holds the observed data" in command("build", folder, *line).stdout
    return folder


def verified(path, built):
    done = command("check", path, "--against", built / "out/evidence.json", "--json")
    return json.loads(done.stdout)


def test_the_derived_groups_hold_their_closed_forms(built):
    tree = xr.load_datatree(built / "fit.nc")
    mu = tree.posterior["mu"]
    np.testing.assert_allclose(tree.posterior["gap"], mu.sel(mu_dim_0="b") - mu.sel(mu_dim_0="a"))
    np.testing.assert_array_equal(tree.observed_data["score"], SCORES)
    terms = norm.logpdf(SCORES, mu.to_numpy()[..., np.arange(40) % 2])
    np.testing.assert_allclose(tree.log_likelihood["score"], terms, atol=1e-6)
    assert np.ptp(tree.log_prior["mu"].to_numpy() - norm.logpdf(mu, 0, 5).sum(-1)) < 1e-6
    replicated = tree.posterior_predictive["score"].to_numpy()
    assert replicated[..., 1::2].mean() == pytest.approx(SCORES[1::2].mean(), abs=0.05)


def test_arviz_opens_it_and_agrees_on_loo(built):
    opened, evidence = az.from_netcdf(built / "fit.nc"), (built / "out/evidence.json").read_text()
    loo = az.loo(opened)
    elpd = loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo
    assert elpd == pytest.approx(json.loads(evidence)["loo"]["elpd"], abs=0.01)
    assert az.plot_trace(opened, var_names=["gap"]) is not None
    plot = az.plot_ppc_dist if hasattr(az, "plot_ppc_dist") else az.plot_ppc
    assert plot(opened) is not None


def test_loo_and_the_predictive_checks_are_recomputed_from_it(built):
    found = verified(built / "fit.nc", built)
    assert (found["differences"], found["not_recomputed"]) == ([], ["data", "checks.provenance"])


@pytest.mark.parametrize(
    ("group", "variable", "differs"),
    [
        ("log_likelihood", "score", "loo.elpd"),
        ("posterior_predictive", "score", "checks.posterior_predictive.outcomes.score"),
        ("posterior", "mu", "fingerprint"),
    ],
)
def test_an_edit_to_it_is_found(built, tmp_path, group, variable, differs):
    tree = xr.load_datatree(built / "fit.nc")
    tree[group][variable].values[...] += 0.5
    tree.to_netcdf(tmp_path / "edited.nc")
    names = [each["name"] for each in verified(tmp_path / "edited.nc", built)["differences"]]
    assert any(name.startswith(differs) for name in names)


def test_a_report_from_it_keeps_the_formulas(built):
    assert "gap" in set(bayesreport.collect(built / "fit.nc").quantities["quantity"])


def test_a_cut_copy_is_refused(built):
    tree = xr.load_datatree(built / "fit.nc")
    tree["posterior"] = tree["posterior"].isel(draw=slice(100))
    with pytest.raises(bayesreport.ReportError, match="was changed since"):
        bayesreport.collect(tree)


def test_awkward_names_and_missing_elements_come_back_as_they_were(tmp_path):
    keys = map(Key.parse, ["a/b", "draw", "m[1,1]", "m[2,1]", "m[2,2]", "r[007,é]"])
    fit = Fit(posterior=Draws.of(keys, np.random.default_rng(1).normal(size=(6, 2, 50))))
    bayesreport.collect(fit).save_fit(tmp_path / "fit.nc")
    again = bayesreport.collect(tmp_path / "fit.nc").evidence
    assert (again["quantities"], again["fingerprint"]) == (6, fit.posterior.fingerprint)


def test_only_its_own_file_is_replaced_unasked(tmp_path):
    report = bayesreport.collect(fit_of({"b": np.random.default_rng(1).normal(size=(2, 50))}))
    xr.Dataset({"x": 1}).to_netcdf(tmp_path / "fit.nc")
    with pytest.raises(bayesreport.ReportError, match="not saved by bayesreport"):
        report.save_fit(tmp_path / "fit.nc")
    report.save_fit(tmp_path / "fit.nc", force=True)
    report.save_fit(tmp_path / "fit.nc")
    assert "posterior" in xr.load_datatree(tmp_path / "fit.nc")


def test_sources_that_changed_after_the_report_are_not_saved(tmp_path):
    report = bayesreport.collect(shutil.copytree(SCHOOLS, tmp_path / "fit"))
    (tmp_path / "fit/chain_4.csv").unlink()
    with pytest.raises(bayesreport.ReportError, match="changed after"):
        report.to_datatree()
