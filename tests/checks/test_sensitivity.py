"""The verdicts of points 3, 7, 8 and 9, held to both sides."""

import numpy as np
import pytest
from support import autoregressive, fit_of

from bayesreport.checks import effect_priors, longer_run, model_sensitivity, variance_priors
from bayesreport.fits.fit import Outcome
from bayesreport.jobs.request import Request
from bayesreport.model.description import Likelihood, Model
from bayesreport.project.schema import Project
from bayesreport.results.analysis import Analysis
from bayesreport.runs.study import Run, Study

CHECKS = {
    "longer": longer_run,
    "variance": variance_priors,
    "effect": effect_priors,
    "model": model_sensitivity,
}


def check(purpose, seed, mean=0.0, change=lambda x: x, count=1, scale="response"):
    rng = np.random.default_rng(seed)
    main, other = (
        {f"q{i}": mean + autoregressive(rng, 0.6, (4, length)) for i in range(count)}
        for length in (500, 1000 if purpose == "longer" else 500)
    )
    other["q0"] = change(other["q0"])
    project = Project.model_validate({"quantities": {name: {"scale": scale} for name in main}})
    run = Run(request=Request(key="run", purpose=purpose), fit=fit_of(other))
    return CHECKS[purpose].check(Analysis(Study(project=project, fit=fit_of(main), runs=(run,))))


@pytest.mark.parametrize("purpose", CHECKS)
@pytest.mark.parametrize(("mean", "count"), [(0, 1), (0, 10), (1.96, 3), (50, 1)])
def test_the_same_posterior_rarely_earns_a_caution(purpose, mean, count):
    assert (
        sum(check(purpose, seed, mean, count=count).status != "pass" for seed in range(100, 160))
        <= 3
    )


@pytest.mark.parametrize("purpose", CHECKS)
def test_a_shift_of_one_sd_is_found_even_at_a_mean_of_fifty(purpose):
    assert {check(purpose, seed, 50, lambda x: x + 1, 5).status for seed in range(10)} == {
        "caution"
    }


@pytest.mark.parametrize(
    "change", [lambda x: 2 * x - 2.2, lambda x: 0.5 * x + 1.1, lambda x: x + np.arange(4)[:, None]]
)
def test_another_width_or_a_failed_variant_is_found(change):
    assert {check("effect", seed, 2.2, change).status for seed in range(10)} == {"caution"}


def test_a_changed_conclusion_is_found():
    (shift,) = check("effect", 0, 2.5, lambda x: x - 1).variants[0].shifts
    assert shift.conclusion_changed


def test_coefficients_are_never_compared_across_likelihoods():
    assert check("model", 0, change=lambda x: x + 10, scale="parameter").variants[0].shifts == ()


@pytest.mark.parametrize(
    ("family", "compared"), [("normal", False), (None, False), ("neg_binomial_2", True)]
)
def test_an_elpd_difference_needs_likelihoods_in_the_same_units(family, compared):
    rng = np.random.default_rng(0)

    def fit(family):
        outcome = Outcome(
            name="y", observed=np.arange(9.0), log_lik=rng.normal(-2, 0.1, (9, 4, 200))
        )
        model = Model(likelihoods=(Likelihood("y", family),))
        return fit_of({"q": rng.normal(size=(4, 200))}, outcomes=(outcome,), model=model)

    run = Run(request=Request(key="run", purpose="model"), fit=fit(family))
    found = model_sensitivity.check(
        Analysis(Study(project=Project(), fit=fit("poisson"), runs=(run,)))
    )
    assert (found.models[1].elpd_difference is not None) == compared


def test_an_interval_that_just_crosses_zero_is_borderline_and_not_the_same():
    draws = np.random.default_rng(0).normal(size=(4, 500))
    draws -= np.quantile(draws, 0.025)
    run = Run(request=Request(key="run", purpose="effect"), fit=fit_of({"b": draws - 0.02}))
    found = effect_priors.check(
        Analysis(Study(project=Project(), fit=fit_of({"b": draws + 0.02}), runs=(run,)))
    )
    (shift,) = found.variants[0].shifts
    assert (shift.conclusion_changed, shift.borderline) == (False, True)


@pytest.mark.parametrize(("draws", "excused"), [(50, True), (5000, False)])
def test_a_width_past_its_limit_is_flagged_or_else_said_to_be_within_error(draws, excused):
    values = np.random.default_rng(1).normal(5, 1, size=(4, draws))
    wider = fit_of({"b": 5 + 1.34 * (values - 5)})
    run = Run(request=Request(key="run", purpose="effect"), fit=wider)
    study = Study(project=Project(), fit=fit_of({"b": values}), runs=(run,))
    (shift,) = effect_priors.check(Analysis(study)).variants[0].shifts
    assert (shift.excused, shift.resized) == (excused, not excused)


def test_the_noisy_width_of_a_skewed_posterior_is_rarely_taken_for_a_difference():
    def resized(seed):
        main, other = np.random.default_rng(seed).lognormal(0, 1, size=(2, 2, 150))
        run = Run(request=Request(key="run", purpose="effect"), fit=fit_of({"b": other}))
        study = Study(project=Project(), fit=fit_of({"b": main}), runs=(run,))
        return any(s.resized for s in effect_priors.check(Analysis(study)).variants[0].shifts)

    assert sum(map(resized, range(200))) <= 10
