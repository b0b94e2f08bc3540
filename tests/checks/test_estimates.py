"""What is said of each estimate, and the numbers that its figures plot."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import SCHOOLS, finding, fit_of, statuses, texts, write_chains

import bayesreport
from bayesreport.fits.fit import Outcome, Transitions
from bayesreport.model.description import Model

RNG = np.random.default_rng(0)
SHAPE = (4, 1000)


def test_a_quantity_that_is_0_or_1_is_a_probability():
    holds = (np.arange(4000).reshape(SHAPE) * 37 % 100 < 56).astype(float)
    text = texts(bayesreport.collect(fit_of({"works": holds})))["manuscript"]
    assert "probability that `works` is 1 was 0.56" in text
    assert "[0.00, 1.00]" not in text


@pytest.mark.parametrize(
    ("sign", "settings", "directed"),
    [
        (1, {}, False),
        (1, {"priors": {"q": {"distribution": "gamma(2, 1)"}}}, False),
        (1, {"priors": {"q": {"distribution": "dunif(0, 50)"}}}, False),
        (-1, {"priors": {"q": {"distribution": "normal(0, 9)", "upper": 0}}}, False),
        (1, {"priors": {"q": {"distribution": "normal(0, 9)"}}}, True),
        (-1, {"quantities": {"q": {"expect": "negative"}}}, True),
    ],
)
def test_a_direction_is_given_only_where_either_sign_was_possible(sign, settings, directed):
    fit = fit_of({"q": sign * RNG.normal(9, 1, SHAPE)})
    assert ("*pd*" in texts(bayesreport.collect(fit, settings=settings))["manuscript"]) == directed


def test_the_table_is_complete_or_says_what_it_omits():
    arrays = {"beta": RNG.normal(size=(2, 200, 13)), "coefs": RNG.normal(size=(2, 200, 70))}
    report = bayesreport.collect(fit_of(arrays))
    assert len(report.evidence["estimates"]) == 13
    assert "Left out, wholly or in part: `coefs`." in texts(report)["manuscript"]


def test_a_term_that_is_not_finite_is_named_in_place_of_loo():
    log_lik = RNG.normal(size=(9, *SHAPE))
    log_lik[6, 1, 5] = np.nan
    fit = fit_of({"b": RNG.normal(size=SHAPE)}, outcomes=(Outcome(name="y", log_lik=log_lik),))
    assert "not finite in some draws for term 7." in texts(bayesreport.collect(fit))["appendix"]


def test_rounding_is_no_gap_but_lost_precision_is_a_caution():
    def found(mean, sd, digits):
        values = [float(f"{x:.{digits}g}") for x in RNG.normal(mean, sd, 4000)]
        return bayesreport.collect(fit_of({"q": np.reshape(values, SHAPE)}))

    assert statuses(found(100, 2, 4))["histograms"] == "pass"
    assert finding(found(1e6, 3, 6), "histograms").rounded.names == ("q",)
    counts = bayesreport.collect(fit_of({"q": RNG.poisson(1e6, SHAPE).astype(float)}))
    assert statuses(counts)["histograms"] == "pass"
    spike = np.where(RNG.random(SHAPE) < 0.3, 0, RNG.normal(3, 0.5, SHAPE))
    assert finding(bayesreport.collect(fit_of({"q": spike})), "histograms").split


def test_the_plotted_groups_and_densities_are_those_of_the_draws(schools):
    draws = pd.concat(pd.read_csv(file, comment="#") for file in sorted(SCHOOLS.glob("*.csv")))
    results = schools.record.measured.results
    (series,) = results.series
    quantiles = draws.filter(regex=r"^theta\.\d").quantile([0.5, 0.025, 0.975])
    wanted = quantiles.sort_values(0.5, axis=1)
    assert series.values == pytest.approx(wanted.to_numpy())
    assert list(series.levels) == [name.partition(".")[2] for name in wanted]
    assert series.overall.point == pytest.approx(draws["mu"].median())
    mu = next(each for each in results.densities if each.name == "mu")
    stated = schools.record.measured.model.prior_of("mu").arguments
    assert mu.prior.y == pytest.approx(stats.norm.pdf(mu.prior.x, stated["mean"], stated["sd"]))
    smooth = stats.gaussian_kde(draws["mu"])(mu.posterior.x)
    assert mu.posterior.y == pytest.approx(smooth, abs=0.06 * smooth.max())
    points = finding(schools, "posterior_predictive").outcomes[0].display.bars[0]
    assert list(points.observed) == [-3, -1, 1, 7, 8, 12, 18, 28]


def test_a_log_density_has_no_direction():
    fit = fit_of({"log_density": RNG.normal(-9, 1, SHAPE)})
    assert bayesreport.collect(fit).record.measured.results.signed == ()


@pytest.mark.parametrize("shown", [True, False])
def test_a_centred_intercept_is_left_out_unless_its_twin_is_shown(shown):
    arrays = {name: RNG.normal(size=(2, 200)) for name in ("b_x", "b_Intercept", "Intercept")}
    quantities = {"Intercept": {"focal": False}, "b_Intercept": {"focal": shown}}
    report = bayesreport.collect(
        fit_of(arrays, model=Model(reported_as={"Intercept": "b_Intercept"})),
        settings={"quantities": quantities},
    )
    assert report.record.measured.results.omitted == (() if shown else ("b_Intercept", "Intercept"))


@pytest.mark.parametrize("depth", [6, 10])
def test_an_unusual_tree_depth_is_in_the_methods(tmp_path, depth):
    write_chains(tmp_path, {"mu": RNG.normal(size=(2, 200))}, max_depth=depth)
    text = texts(bayesreport.collect(tmp_path))["manuscript"]
    assert (f"with a maximum tree depth of {depth}." in text) == (depth != 10)


@pytest.mark.parametrize(("prior", "warned"), [("flat", True), ("normal(0, 1)", False)])
def test_an_improper_prior_leaves_the_posterior_in_doubt(prior, warned):
    fit = fit_of({"q": RNG.normal(size=(2, 200))})
    report = bayesreport.collect(fit, settings={"priors": {"q": {"distribution": prior}}})
    assert ("leave the posterior improper" in texts(report)["appendix"]) == warned


@pytest.mark.parametrize("share", [0, 0.2])
def test_the_caption_warns_of_divergences_that_fail(share):
    divergent = (RNG.random(SHAPE) < share).astype(float)
    fit = fit_of({"q": RNG.normal(size=SHAPE)}, transitions=Transitions(divergent=divergent))
    text = texts(bayesreport.collect(fit))["manuscript"]
    assert ("Posterior estimates. The draws failed their diagnostics" in text) == bool(share)


def test_a_main_parameter_that_never_moved_is_listed_as_left_out():
    model = Model(main=("a", "b"), sampled=("a", "b"))
    fit = fit_of({"a": RNG.normal(size=SHAPE), "b": np.ones(SHAPE)}, model=model)
    assert "Left out, wholly or in part: `b`." in texts(bayesreport.collect(fit))["manuscript"]
