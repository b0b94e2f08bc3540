from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import poisson
from support import analysis_of, fit_of, texts

import bayesreport
from bayesreport.checks import posterior_predictive
from bayesreport.fits.fit import Factor, Outcome
from bayesreport.model.description import Likelihood, Model
from bayesreport.stats.psis import leave_one_out


def poisson_fit(rng, y, groups=5):
    rate = rng.gamma(1 + y.sum(), 1 / (0.1 + len(y)), size=1000)
    factor = Factor(tuple(f"g{i}" for i in range(groups)), np.arange(len(y)) % groups)
    replicated = rng.poisson(rate, (len(y), 1000)).astype(float)
    outcome = Outcome(
        name="y", observed=y.astype(float), replicated=replicated, factors={"site": factor}
    )
    return fit_of({"rate": rate.reshape(4, -1)}, outcomes=(outcome,))


def normal_fit(rng, y):
    sd = y.std(ddof=1) * np.sqrt((len(y) - 1) / rng.chisquare(len(y) - 1, 1000))
    mean = rng.normal(y.mean(), sd / np.sqrt(len(y)))
    log_lik = (-0.5 * ((y[:, None] - mean) / sd) ** 2 - np.log(sd)).reshape(len(y), 4, -1)
    outcome = Outcome(
        name="y", observed=y, replicated=rng.normal(mean, sd, (len(y), 1000)), log_lik=log_lik
    )
    return fit_of({"mean": mean.reshape(4, -1)}, outcomes=(outcome,))


def check(fit):
    return posterior_predictive.check(analysis_of(fit))


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: poisson_fit(rng, rng.poisson(3, 200)),
        lambda rng: poisson_fit(rng, rng.poisson(3, 400), groups=100),
        lambda rng: normal_fit(rng, rng.normal(size=100)),
    ],
)
def test_right_models_rarely_misfit(make):
    assert sum(check(make(np.random.default_rng(seed))).status != "pass" for seed in range(60)) <= 3


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: poisson_fit(rng, rng.poisson(3, 200) * (rng.random(200) > 0.25)),
        lambda rng: poisson_fit(rng, rng.negative_binomial(2, 0.3, 200)),
        lambda rng: poisson_fit(rng, rng.poisson(3 + 2 * (np.arange(200) % 5 == 0))),
        lambda rng: normal_fit(rng, rng.lognormal(size=100)),
    ],
)
def test_planted_misfits_are_found(make):
    assert {check(make(np.random.default_rng(seed))).status for seed in range(10)} == {"caution"}


def test_counts_stored_as_floats_get_bars_and_a_wild_replicate_is_disclosed():
    rng = np.random.default_rng(0)
    fit = poisson_fit(rng, rng.poisson(3, 200))
    fit.outcomes[0].replicated[0, 0] = 1e9
    display = check(fit).outcomes[0].display
    assert display.form == "bars"
    assert display.edges[-1] < 30
    assert "The range shown leaves out" in texts(bayesreport.collect(fit))["appendix"]


def exposure_fit(rng, extra):
    """Counts whose means differ so much that their overall spread hides any overdispersion."""
    exposure = np.geomspace(1, 60, 200)
    y = rng.poisson(exposure * (rng.gamma(1 / extra * exposure, extra / exposure) if extra else 1))
    rate = rng.gamma(1 + y.sum(), 1 / exposure.sum(), 1000)
    outcome = Outcome(
        name="y", observed=y * 1.0, replicated=rng.poisson(np.outer(exposure, rate)) * 1.0
    )
    return fit_of({"rate": rate.reshape(4, -1)}, outcomes=(outcome,)), y, exposure * rate.mean()


def test_overdispersed_counts_are_found_by_pearsons_statistic():
    for seed in range(10):
        fit, y, mean = exposure_fit(np.random.default_rng(seed), 0.9)
        found = check(fit).outcomes[0].statistics[-1]
        assert (found.statistic, found.misfit) == ("dispersion", True)
        assert found.observed == pytest.approx(np.sum((y - mean) ** 2 / mean), rel=0.05)
    healthy = (exposure_fit(np.random.default_rng(seed), 0)[0] for seed in range(40))
    assert sum(check(fit).status != "pass" for fit in healthy) <= 2


def test_calibration_is_not_judged_from_unreliable_weights():
    rng = np.random.default_rng(0)
    y = rng.normal(0, 10, 50)
    latent = rng.normal(y[:, None] * 100 / 101, (100 / 101) ** 0.5, (50, 2000))
    log_lik = (-0.5 * (y[:, None] - latent) ** 2).reshape(50, 4, -1)
    outcome = Outcome(name="y", observed=y, replicated=rng.normal(latent), log_lik=log_lik)
    found = check(fit_of({"first": latent[0].reshape(4, -1)}, outcomes=(outcome,)))
    assert (found.status, found.outcomes[0].calibration) == ("caution", None)
    assert found.outcomes[0].influential > 30


def test_the_plotted_bars_are_the_shares_of_the_data_and_of_the_replicates():
    rng = np.random.default_rng(0)
    y = rng.poisson(3, 200)
    display = check(poisson_fit(rng, y)).outcomes[0].display
    counts = display.edges[:-1] + 0.5
    assert display.bars[0].observed == pytest.approx([np.mean(y == k) for k in counts])
    assert display.bars[0].predicted[0] == pytest.approx(poisson.pmf(counts, y.mean()), abs=0.006)


@pytest.mark.parametrize(("extra", "alarms"), [(0, range(3)), (0.9, range(28, 31))])
def test_dispersion_is_judged_although_each_group_has_its_own_rate(extra, alarms):
    def misfit(rng):
        group, rates = np.arange(240) // 4, rng.gamma(3, 3, 60)
        mean = rates[group]
        y = rng.poisson(rng.gamma(mean / extra, extra) if extra else mean)
        draws = rng.gamma(3 + np.bincount(group, y)[:, None], 1 / (4 + 1 / 3), (60, 1000))
        log_lik = poisson.logpmf(y[:, None], draws[group]).reshape(240, 4, -1)
        replicated = rng.poisson(draws[group]) * 1.0
        outcome = Outcome(name="y", observed=y * 1.0, replicated=replicated, log_lik=log_lik)
        found = check(fit_of({"rate": draws[0].reshape(4, -1)}, outcomes=(outcome,))).outcomes[0]
        return found.statistics[-1].misfit or bool(extra and found.influential)

    assert sum(misfit(np.random.default_rng(seed)) for seed in range(30)) in alarms


def test_an_outlier_is_found_although_a_wide_predictor_hides_it_overall():
    rng = np.random.default_rng(0)
    mean = np.linspace(-30, 30, 200)
    y = rng.normal(mean) + 7 * (np.arange(200) == 100)
    outcome = Outcome(name="y", observed=y, replicated=rng.normal(mean[:, None], 1, (200, 1000)))
    found = check(fit_of({"b": rng.normal(size=(4, 250))}, outcomes=(outcome,))).outcomes[0]
    (misfit,) = (each for each in found.statistics if each.misfit)
    assert misfit.observed == pytest.approx(np.abs(y - mean).max(), rel=0.1)


def test_a_test_that_could_hardly_fail_is_called_weak(schools):
    assert "a separate parameter for each observation" in texts(schools)["manuscript"]


def test_a_value_outside_its_interval_is_disclosed_although_it_is_no_misfit():
    replicated = np.linspace(0, 1, 1000)[None]
    outcome = Outcome(name="y", observed=np.array([0.98]), replicated=replicated)
    report = bayesreport.collect(
        fit_of({"b": np.random.default_rng(0).normal(size=(4, 250))}, outcomes=(outcome,))
    )
    assert (
        "The one value of `y` lay outside its 95% predictive interval: it was 0.98"
        in texts(report)["manuscript"]
    )


@pytest.mark.parametrize("seed", [0, 1, 42, 123])
def test_data_made_with_a_common_seed_are_calibrated(seed):
    y = np.random.default_rng(seed).binomial(1, 0.3, 200) * 1.0
    rng = np.random.default_rng(999)
    p = rng.beta(1 + y.sum(), 201 - y.sum(), 1000)
    log_lik = np.log(np.where(y[:, None], p, 1 - p)).reshape(200, 4, -1)
    outcome = Outcome(
        name="y", observed=y, replicated=rng.binomial(1, p, (200, 1000)) * 1.0, log_lik=log_lik
    )
    assert (
        not check(fit_of({"p": p.reshape(4, -1)}, outcomes=(outcome,)))
        .outcomes[0]
        .calibration.misfit
    )


def test_one_stray_replicate_does_not_hide_a_clear_misfit():
    rng = np.random.default_rng(0)
    replicated = rng.normal(size=(100, 1000))
    replicated[:, 0] += 1
    outcome = Outcome(name="y", observed=rng.normal(0.6, 1, 100), replicated=replicated)
    mean = (
        check(fit_of({"b": rng.normal(size=(4, 250))}, outcomes=(outcome,)))
        .outcomes[0]
        .statistics[0]
    )
    assert (mean.tail, mean.misfit) == (0.001, True)


def test_counts_that_vary_too_little_are_found_by_the_cross_validated_statistic():
    rng = np.random.default_rng(3)
    y = rng.binomial(8, 0.5, 200)
    fit = poisson_fit(rng, y)
    log_lik = poisson.logpmf(y[:, None, None], fit.posterior["rate"])
    fit = replace(fit, outcomes=(replace(fit.outcomes[0], log_lik=log_lik),))
    (found,) = (c for c in check(fit).outcomes[0].statistics if c.statistic == "loo_dispersion")
    assert found.misfit
    assert found.observed == pytest.approx(len(y) * y.var() / y.mean(), rel=0.05)


@pytest.mark.parametrize(("family", "named"), [("poisson", True), ("zero-inflated poisson", False)])
def test_a_share_of_zeros_that_has_its_own_parameter_is_no_news(family, named):
    rng = np.random.default_rng(1)
    model = Model(likelihoods=(Likelihood("y", family),))
    text = texts(bayesreport.collect(replace(poisson_fit(rng, rng.poisson(2, 200)), model=model)))
    assert "no clear misfit in the maximum" in text["manuscript"]
    assert ("share of zeros" in text["manuscript"]) == named


def test_agreement_in_the_shares_of_categories_is_called_a_weak_test():
    rng = np.random.default_rng(1)
    y, replicated = rng.integers(1, 6, 200), rng.integers(1, 6, (200, 1000))
    outcome = Outcome(name="y", observed=y.astype(float), replicated=replicated.astype(float))
    report = bayesreport.collect(fit_of({"b": rng.normal(size=(4, 250))}, outcomes=(outcome,)))
    assert (
        "weak test, because most fitted models reproduce the overall" in texts(report)["manuscript"]
    )


def test_vectors_are_counted_as_observations_and_said_to_be_pooled():
    rng = np.random.default_rng(1)
    values, terms = rng.dirichlet([3, 5, 8], (1001, 30)), rng.normal(0, 0.1, (30, 4, 250))
    observed, *replicated = values.reshape(1001, 90)
    outcome = Outcome(name="y", observed=observed, replicated=np.array(replicated).T, log_lik=terms)
    model = Model(likelihoods=(Likelihood("y", "dirichlet"),))
    fit = fit_of({"a": terms[0]}, outcomes=(outcome,), model=model)
    text = texts(bayesreport.collect(fit))["manuscript"]
    assert "(30 observations, with 90 values in all)" in text
    assert "90 observations" not in text
    assert "components were pooled" in text


def test_an_outcome_is_not_named_after_its_log_likelihood():
    terms = np.random.default_rng(1).normal(size=(5, 4, 100))
    outcome = Outcome(name="log_lik", log_lik=terms, conditional=True)
    text = texts(bayesreport.collect(fit_of({"b": terms[0]}, outcomes=(outcome,))))
    assert "values of the outcome depend on" in text["manuscript"]
    assert "log_lik" not in text["manuscript"]


def test_a_likelihood_that_underflows_has_the_harmonic_mean_as_its_loo():
    terms = -np.random.default_rng(1).uniform(1e4, 1e6, (1, 2, 100))
    assert leave_one_out(terms).elpd[0] == pytest.approx(terms.min(), abs=10)


def test_a_mean_beyond_a_few_replicates_is_not_excused():
    rng = np.random.default_rng(0)
    codes, replicated = np.arange(40) % 2, rng.normal(size=(40, 100))
    y, first = replicated[:, 0].copy(), codes == 0
    y[first] += replicated[first].mean(axis=0).max() + 1e-3 - y[first].mean()
    y[~first] -= y[~first].mean() + 0.2
    others = {f"f{i}": Factor(("all",), np.zeros(40, int)) for i in range(40)}
    factors = {"arm": Factor(("a", "b"), codes), **others}
    outcome = Outcome(name="y", observed=y, replicated=replicated, factors=factors)
    fit = fit_of({"b": rng.normal(size=(4, 250))}, outcomes=(outcome,))
    assert (check(fit).outcomes[0].misfit, check(fit).status) == (False, "caution")
    text = texts(bayesreport.collect(fit))["manuscript"]
    assert "beyond all 100 replicates, which are too few to tell a misfit from chance" in text
    assert "no clear misfit" not in text


def test_an_influential_count_is_compared_with_its_fitted_prediction():
    rng = np.random.default_rng(3)
    y = np.append(rng.poisson(3, 99), 150)
    fit = poisson_fit(rng, y)
    log_lik = poisson.logpmf(y[:, None, None], fit.posterior["rate"])
    fit = replace(fit, outcomes=(replace(fit.outcomes[0], log_lik=log_lik),))
    found = check(fit).outcomes[0].statistics[-1]
    assert (found.statistic, found.misfit) == ("partly_loo_dispersion", True)
    assert found.observed == pytest.approx(len(y) * y.var() / y.mean(), rel=0.1)


def test_a_statistic_outside_its_interval_is_not_among_those_said_to_fit():
    fits = (normal_fit(rng := np.random.default_rng(s), rng.normal(size=100)) for s in range(200))
    fit = next(
        fit
        for fit in fits
        if (found := check(fit)).status == "pass"
        and [c.statistic for c in found.outcomes[0].statistics if c.doubtful] == ["skewness"]
    )
    said = texts(bayesreport.collect(fit))["manuscript"]
    cleared, doubt = said.split("no clear misfit in ")[1].split(", although ")[:2]
    assert "maximum" in cleared
    assert "skewness" not in cleared
    assert doubt.startswith("the skewness was")
