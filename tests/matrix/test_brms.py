"""Each automatic check on brms fits: quiet where the data follow the model, and not otherwise."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support import ROOT, finding, make_project, read_r, statuses

import bayesreport
from bayesreport.fits.draws import Draws

FOLDER = ROOT / "tests" / "fixtures" / "brms"
OF_CHAINS = ("convergence", "sampler", "histograms", "effective_sample_size")
OF_RUNS = (
    "longer_run",
    "prior_predictive",
    "posterior_predictive",
    "variance_priors",
    "effect_priors",
)


def read(name):
    return read_r(FOLDER / f"{name}.rds")


def with_slope(fit, change):
    values = fit.posterior.stack(fit.posterior.names)
    at = fit.posterior.positions["b_x"]
    values[at] = change(values[at])
    return replace(fit, posterior=Draws.of(fit.posterior.keys, values))


def one_chain_apart(fit):
    return with_slope(fit, lambda x: x + 0.3 * (np.arange(len(x)) == 1)[:, None])


def diverging(fit):
    marks = np.broadcast_to(np.arange(fit.posterior.length) % 20 == 0, fit.transitions.energy.shape)
    return replace(fit, transitions=replace(fit.transitions, divergent=marks * 1.0))


def two_modes(fit):
    return with_slope(fit, lambda x: x + 5 * np.random.default_rng(0).integers(2, size=x.shape))


def sticky(fit):
    return with_slope(fit, lambda x: np.repeat(x[:, ::50], 50, axis=1))


@pytest.mark.parametrize("name", ["sound", "imputed"])
def test_sound_chains_raise_no_alarm(name):
    found = statuses(bayesreport.collect(read(name)))
    assert {check: found[check] for check in OF_CHAINS} == dict.fromkeys(OF_CHAINS, "pass")


@pytest.mark.parametrize("name", ["sound", "imputed"])
@pytest.mark.parametrize(
    ("fault", "check", "status"),
    [
        (one_chain_apart, "convergence", "fail"),
        (diverging, "sampler", "fail"),
        (two_modes, "histograms", "caution"),
        (sticky, "effective_sample_size", "fail"),
    ],
)
def test_a_fault_in_the_chains_is_found(name, fault, check, status):
    assert statuses(bayesreport.collect(fault(read(name))))[check] == status


def test_one_imputation_is_not_checked_or_refitted_for_all(tmp_path):
    report = bayesreport.collect(FOLDER / "imputed.rds", refit=True, cache=tmp_path)
    assert not {statuses(report)[check] for check in OF_RUNS} & {"pass", "caution", "fail"}
    assert (report.evidence["loo"], report.evidence["runs"]) == (None, [])


def test_data_from_the_model_pass_the_extra_runs(tmp_path):
    settings = {"prior_predictive": {"range": [-60, 60]}}
    report = bayesreport.collect(
        FOLDER / "sound.rds", refit=True, cache=tmp_path, settings=settings
    )
    found = statuses(report)
    assert {check: found[check] for check in OF_RUNS} == dict.fromkeys(OF_RUNS, "pass")
    assert report.evidence["loo"]["max_k"] < 0.7


def test_faults_of_the_model_and_the_priors_are_found(tmp_path):
    variants = [
        {"label": "Opposed", "set": {"b_x": "normal(-3, 0.1)"}},
        {"label": "Noisy", "set": {"sigma": "normal(40, 0.1)"}},
    ]
    settings = {
        "sensitivity": {"widths": False, "priors": variants},
        "prior_predictive": {"range": [-1, 1]},
    }
    report = bayesreport.collect(
        FOLDER / "skewed.rds", refit=True, cache=tmp_path, settings=settings
    )
    assert {statuses(report)[check] for check in OF_RUNS[1:]} <= {"caution", "fail"}
    (outcome,) = finding(report, "posterior_predictive").outcomes
    assert "skewness" in {each.statistic for each in outcome.statistics if each.misfit}


@pytest.mark.needs("r")
@pytest.mark.parametrize(("name", "misfit"), [("adjusted", False), ("adjusted_skewed", True)])
def test_only_like_is_compared_with_like(tmp_path, name, misfit):
    """The outcomes are censored, truncated, weighted and partly missing."""
    project = make_project(
        tmp_path, '[model]\nfit = "fit.rds"\nr = true\n[sensitivity]\nrun = false'
    )
    shutil.copy(FOLDER / f"{name}.rds", project / "fit.rds")
    report = bayesreport.collect(project)
    found = finding(report, "posterior_predictive")
    assert {each.name: (each.observations, each.misfit) for each in found.outcomes} == {
        "yt": (120, misfit),
        "ym": (100, misfit),
    }
    assert set(found.unchecked) == {"yc", "yw"}
    assert (found.status == "caution") == misfit


def test_chains_that_missed_part_of_the_posterior_are_found_by_the_longer_run(tmp_path):
    fit = read("sound")
    kept = np.sort(np.argsort(fit.posterior["b_x"], axis=1)[:, 200:], axis=1)
    values = np.take_along_axis(fit.posterior.stack(fit.posterior.names), kept[None], 2)
    recorded = {
        k: np.take_along_axis(v, kept, 1) for k, v in vars(fit.transitions).items() if v is not None
    }
    cut = replace(
        fit,
        posterior=Draws.of(fit.posterior.keys, values),
        transitions=replace(fit.transitions, **recorded),
    )
    found = statuses(bayesreport.collect(cut, refit=True, cache=tmp_path))
    assert (found["provenance"], found["longer_run"]) == ("pass", "caution")
