import numpy as np
import pytest
from scipy.special import expit
from support import analysis_of, fit_of, texts

import bayesreport
from bayesreport.checks import prior_predictive
from bayesreport.fits.fit import Outcome


def check(simulate, seed=0, **project):
    rng = np.random.default_rng(seed)
    outcome = Outcome(name="y", prior_replicated=simulate(rng).astype(float))
    fit = fit_of({"a": rng.normal(size=(2, 50))}, outcomes=(outcome,))
    return prior_predictive.check(analysis_of(fit, **project))


@pytest.mark.parametrize(("sd", "verdict"), [(1.5, "pass"), (10, "caution")])
def test_a_wide_prior_on_the_logit_scale_piles_up_at_the_extremes(sd, verdict):
    def simulate(rng):
        return rng.binomial(3, expit(rng.normal(0, sd, 500)), (100, 500))

    assert {check(simulate, seed).status for seed in range(20)} == {verdict}


def test_an_unbounded_outcome_is_judged_only_against_a_stated_range():
    def simulate(rng):
        return rng.normal(size=(100, 500))

    assert check(simulate).status == "needs_author"
    assert check(simulate, prior_predictive={"range": [-3, 3]}).status == "pass"
    narrow = check(simulate, prior_predictive={"range": [-1, 1]})
    assert narrow.status == "caution"
    assert narrow.sets[0].predictions[0].outside == pytest.approx(0.317, abs=0.01)


def test_a_pass_on_a_binary_outcomes_mean_says_that_no_single_probability_was_examined():
    rng = np.random.default_rng(1)
    simulated = (rng.random((200, 1000)) < 0.5).astype(float)
    outcome = Outcome(name="y", prior_replicated=simulated)
    report = bayesreport.collect(fit_of({"b": rng.normal(size=(4, 250))}, outcomes=(outcome,)))
    said = "of the scale was 0% for the mean of `y` (limit 40%). The probabilities"
    assert said in texts(report)["appendix"]


def test_each_outcome_with_no_range_has_its_own_span():
    rng = np.random.default_rng(1)
    outcomes = tuple(
        Outcome(name=name, prior_replicated=rng.normal(0, sd, (20, 1000)))
        for name, sd in (("near", 1), ("far", 1000))
    )
    text = texts(bayesreport.collect(fit_of({"b": rng.normal(size=(4, 250))}, outcomes=outcomes)))
    assert "values of `near` run from −2.0 to" in text["appendix"]
    assert "values of `far` run from −1,9" in text["appendix"]
