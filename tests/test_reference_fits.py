"""Real fits against R's `posterior`, `loo`, `coda` and `bayestestR`."""

from functools import cache

import numpy as np
import pytest
from support import SHARED, expected, results_opening, statuses

import bayesreport
from bayesreport.backends.registry import read_files
from bayesreport.stats import classic

pytestmark = pytest.mark.needs("shared")
NETCDF = ["bambi", "numpyro", "pymc5_arviz019", "pymc6"]
SCHOOLS = ["cmdstan_schools_centered", "cmdstan_schools_noncentered"]
BRMS = ["brms_binomial_ml", "brms_ordinal", "brms_phd", "brms_phd_rstan", "brms_zib"]
FITS = [*NETCDF, *SCHOOLS, *BRMS, "rstan_csv", "jags_phd"]
# By R's R-hat, effective sample sizes and divergences in `expected.json`.
CONVERGED = {
    name
    for name in FITS * SHARED.is_dir()
    for theirs in [expected(name)]
    if not theirs.get("divergences")
    and all(
        row["rhat"] <= 1.01
        and min(row["ess_bulk"], row["ess_tail"]) >= 100 * theirs["settings"]["chains"]
        for row in theirs["summary"]
        if row["variable"] != "lp__" and row["rhat"] is not None
    )
}
COLUMNS = {"lower": "q2.5", "upper": "q97.5"}


@cache
def report(name):
    return bayesreport.collect(SHARED / "fits" / name)


@pytest.mark.parametrize("name", FITS)
def test_summaries_match_posterior(name):
    ours = report(name).quantities.set_index("quantity")
    theirs = [row for row in expected(name)["summary"] if row["variable"] != "lp__"]
    measured = report(name).record.measured
    derived = {each.name for each in (*measured.effects, *measured.shares)}
    assert set(ours.index) - derived == {row["variable"] for row in theirs}
    for column in [
        "mean",
        "median",
        "sd",
        "lower",
        "upper",
        "rhat",
        "ess_bulk",
        "ess_tail",
        "mcse_mean",
    ]:
        wanted = np.array([row.get(COLUMNS.get(column, column)) for row in theirs], dtype=float)
        found = ours.loc[[row["variable"] for row in theirs], column]
        np.testing.assert_allclose(found, wanted, rtol=1e-6, err_msg=column)


@pytest.mark.parametrize("name", [*NETCDF, "brms_ordinal"])
def test_loo_matches_loo(name):
    ours, theirs = report(name).evidence["loo"], expected(name)["loo"]["r_eff_from_chains"]
    found = [ours[key] for key in ("elpd", "se", "p", "max_k")]
    assert found == pytest.approx(
        [theirs[key] for key in ("elpd_loo", "se", "p_loo", "max_k")], abs=1e-3
    )


@pytest.mark.parametrize("name", [*SCHOOLS, "brms_binomial_ml", "brms_phd", "jags_phd"])
def test_older_diagnostics_match_coda(name):
    theirs = expected(name)
    rows = theirs["gelman_diag"]["psrf"]
    names = [row["variable"] for row in rows]
    draws = read_files([SHARED / "fits" / name]).posterior.stack(names)
    wanted = [[row[key] for row in rows] for key in ("point", "upper")]
    np.testing.assert_allclose(classic.gelman_rubin(draws), wanted, rtol=1e-6)
    assert classic.multivariate_gelman_rubin(draws) == pytest.approx(theirs["gelman_diag"]["mpsrf"])
    wanted = [[chain[name] for chain in theirs["geweke_z"]["by_chain"]] for name in names]
    np.testing.assert_allclose(classic.geweke(draws), wanted, rtol=1e-6)


@pytest.mark.parametrize("name", FITS)
def test_settings_are_right_or_not_recorded(name):
    ours, theirs = report(name).evidence["sampler"], expected(name)
    assert ours["divergences"] == theirs.get("divergences")
    assert (ours["chains"], ours["draws_per_chain"]) == (
        theirs["settings"]["chains"],
        theirs["settings"]["draws"],
    )
    unrecorded = {"thin", "seed"} if name in NETCDF else set()
    unrecorded |= {"warmup"} if name == "numpyro" else {"seed"} if name == "jags_phd" else set()
    for key in ("warmup", "thin", "seed"):
        wanted = None if key in unrecorded else theirs["settings"][key]
        assert ours[key] == wanted, key
    if "ebfmi" in theirs:
        chains = report(name).record.checks["sampler"].chains
        assert [chain.ebfmi for chain in chains] == pytest.approx(theirs["ebfmi"])


def test_a_good_fit_passes():
    found = statuses(report("cmdstan_schools_noncentered"))
    assert {
        found[name] for name in ("convergence", "sampler", "histograms", "effective_sample_size")
    } == {"pass"}


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("cmdstan_schools_centered", "178 (4.5%) diverged"),
        ("brms_phd_rstan", "The chains did not converge (largest R̂ = 1.64)"),
        ("numpyro", "22 (1.1%) diverged"),
        ("rstan_csv", "The chains did not converge (largest R̂ = 1.64)"),
    ],
)
def test_a_bad_fit_says_so_first(name, words):
    assert statuses(report(name))["convergence"] != "pass"
    assert report(name).failed
    assert words in results_opening(report(name))
    assert "should not be interpreted" in results_opening(report(name))


def test_a_caution_reads_in_proportion():
    opening = results_opening(report("bambi"))
    assert opening.startswith("R̂ exceeded 1.01 for 9 of 60 quantities (largest 1.021). ")
    assert "interpreted" not in opening


@pytest.mark.parametrize("name", ["brms_binomial_ml", "brms_phd", "jags_phd"])
def test_highest_density_intervals_and_direction_match_bayestestr(name):
    table = bayesreport.collect(SHARED / "fits" / name, interval="hdi").quantities.set_index(
        "quantity"
    )
    for row in expected(name)["bayestestR"]["table"]:
        ours = table.loc[row["variable"]]
        direction = max(ours["share_positive"], 1 - ours["share_positive"])
        assert [ours["lower"], ours["upper"], direction] == pytest.approx(
            [row["hdi95_low"], row["hdi95_high"], row["pd"]]
        )


@pytest.mark.parametrize("name", FITS)
def test_every_document_is_written_and_only_a_pass_has_converged(name, tmp_path):
    report(name).write(tmp_path, "html")
    converged = "converged" in (tmp_path / "manuscript.html").read_text()
    assert converged == (name in CONVERGED)
    assert 0 < len(CONVERGED) < len(FITS)
