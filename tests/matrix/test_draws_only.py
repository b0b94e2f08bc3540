"""Each automatic check on a fit with no model: no false alarm, and each planted fault found."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from support import autoregressive, finding, fit_of, statuses, texts, write_chains

import bayesreport
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Outcome, Settings, Transitions

SHAPE = (4, 500)


def sound(seed=0, y=None, prior_sd=3.0):
    """Exact draws for a normal mean with unit SD, and all that a file can hold with them."""
    rng = np.random.default_rng(seed)
    y = rng.normal(1, 1, 60) if y is None else y
    precision = len(y) + prior_sd**-2
    mean = rng.normal(y.sum() / precision, precision**-0.5, SHAPE)
    outcome = Outcome(
        name="y",
        observed=y,
        log_lik=stats.norm.logpdf(y[:, None, None], mean),
        replicated=rng.normal(mean.ravel(), 1, (len(y), mean.size)),
        prior_replicated=rng.normal(rng.normal(0, prior_sd, 500), 1, (len(y), 500)),
    )
    return fit_of(
        {"mean": mean},
        settings=Settings(algorithm="nuts"),
        transitions=Transitions(divergent=np.zeros(SHAPE), energy=rng.normal(size=SHAPE)),
        outcomes=(outcome,),
        log_prior={"mean": stats.norm.logpdf(mean, 0, prior_sd)},
    )


def collect(fit, **settings):
    return bayesreport.collect(fit, settings={"prior_predictive": {"range": [-12, 12]}} | settings)


def with_draws(change):
    fit = sound()
    return replace(fit, posterior=Draws.from_arrays({"mean": change(fit.posterior["mean"])}))


def with_outcome(fit, **parts):
    return replace(fit, outcomes=(replace(fit.outcomes[0], **parts),))


FAULTS = {
    "convergence": lambda: with_draws(lambda x: x + 0.2 * np.arange(4)[:, None]),
    "effective_sample_size": lambda: with_draws(lambda x: np.repeat(x[:, :25], 20, axis=1)),
    "histograms": lambda: with_draws(lambda x: x + np.arange(500) % 2),
    "sampler": lambda: replace(sound(), transitions=Transitions(divergent=np.eye(*SHAPE))),
    "prior_predictive": lambda: sound(prior_sd=100),
    "posterior_predictive": lambda: sound(y=np.random.default_rng(1).normal(1, 2, 60)),
    "effect_priors": lambda: sound(prior_sd=0.1),
}


def test_sound_fits_pass():
    found = [statuses(collect(sound(seed))) for seed in range(20)]
    for check in FAULTS:
        assert sum(each[check] != "pass" for each in found) <= 1, check


@pytest.mark.parametrize("check", FAULTS)
def test_a_planted_fault_is_found(check):
    assert statuses(collect(FAULTS[check]()))[check] in ("caution", "fail")


def test_a_fit_that_fails_its_diagnostics_supports_no_other_pass():
    found = statuses(collect(with_draws(lambda x: x + np.array([0.2, -0.2, 0.1, -0.1])[:, None])))
    assert found["convergence"] == "fail"
    assert "pass" not in (found["effect_priors"], found["posterior_predictive"])


@pytest.mark.parametrize("unlike", ["censored", "truncated", "weighted", "imputed"])
def test_replicates_are_not_compared_with_data_unlike_them(unlike):
    fit = sound()
    report = collect(
        with_outcome(fit, observed=np.fmin(fit.outcomes[0].observed, 1), unlike=unlike)
    )
    assert (
        statuses(report)["posterior_predictive"],
        finding(report, "posterior_predictive").why,
    ) == ("not_run", unlike)
    assert "did not reproduce" not in texts(report)["appendix"]


def test_missing_values_are_left_out_of_the_count_and_of_the_replicates():
    fit = sound()
    observed = np.where(np.arange(60) < 12, np.nan, fit.outcomes[0].observed)
    report = collect(with_outcome(fit, observed=observed, log_lik=None))
    assert report.evidence["observations"] == {"y": 48}
    assert statuses(report)["posterior_predictive"] == "pass"


def test_imputed_data_sets_are_judged_each_by_itself():
    chains = (
        autoregressive(np.random.default_rng(0), 0.2, (6, 1000)) + np.repeat([0, 1, 2], 2)[:, None]
    )
    report = collect(fit_of({"b": chains}, settings=Settings(imputations=3)))
    assert statuses(report)["convergence"] == "pass"
    assert "to each of three imputed data sets" in texts(report)["manuscript"]
    chains[0] += 2
    assert (
        statuses(collect(fit_of({"b": chains}, settings=Settings(imputations=3))))["convergence"]
        == "fail"
    )


@pytest.mark.parametrize(("shift", "status"), [(0, "pass"), (1, "caution")])
def test_fits_made_elsewhere_are_compared(tmp_path, shift, status):
    rng = np.random.default_rng(0)
    for name, length in (("longer", 1000), ("other", 500)):
        write_chains(tmp_path / name, {"b": rng.normal(shift, 1, (4, length))})
    other = {"label": "Other", "fit": str(tmp_path / "other")}
    sensitivity = {
        "longer_fit": str(tmp_path / "longer"),
        "priors": [other | {"about": "variance"}, other | {"about": "effect"}],
        "models": [other],
    }
    fit = fit_of({"b": rng.normal(size=SHAPE)})
    found = statuses(collect(fit, sensitivity=sensitivity, quantities={"b": {"scale": "response"}}))
    assert {
        found[c] for c in ("longer_run", "variance_priors", "effect_priors", "model_sensitivity")
    } == {status}


def test_the_main_fit_given_again_is_no_variant(tmp_path):
    write_chains(tmp_path, {"b": np.random.default_rng(0).normal(size=SHAPE)})
    report = collect(tmp_path, sensitivity={"priors": [{"label": "Same", "fit": str(tmp_path)}]})
    assert finding(report, "effect_priors").detail.key == "same_draws"
