"""Each family and term, against R's own results and against the program that is written for it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import support
from scipy.stats import poisson
from support import ROOT

from bayesreport.backends.regressions.program import Program
from bayesreport.backends.stan import engine
from bayesreport.backends.stan.data import to_json
from bayesreport.rdata.rds import read_rds
from bayesreport.regression.density import log_density
from bayesreport.regression.design import Sample
from bayesreport.regression.evaluation import AtRows, log_likelihoods, replicates
from bayesreport.regression.parameters import Parameters

FIXTURES = ROOT / "tests" / "fixtures"
NAMES = sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.reference"))
SHARES = ("rstanarm/trials", "rstanarm/shares")
UNSAMPLED = ("rstanarm/binary", "rstanarm/rotated")


@cache
def loaded(name):
    return support.loaded([FIXTURES / f"{name}.rds"])


def theirs(value):
    """R has the draws first and any categories last."""
    return value.value.astype(float).reshape(value.attribute("dim").value, order="F").T


def is_truncated_count(response):
    return response.family == "poisson" and response.lower


def as_r_has_it(response):
    """brms's R code leaves a count's lower bound out of its range, unlike its Stan program."""
    if not is_truncated_count(response):
        return response
    return replace(response, lower=lambda rows: response.lower(rows) + 1)


def test_there_are_fits_to_compare():
    assert len(NAMES) >= 30


@pytest.mark.parametrize("name", NAMES)
def test_the_description_reproduces_the_fit(name):
    found = loaded(name).provenance
    assert (found.untested, found.mismatch) == (None, False)


@pytest.mark.parametrize("name", NAMES)
def test_log_likelihoods_and_expected_outcomes_are_those_of_r(name):
    fit, reference = loaded(name).fit, read_rds(FIXTURES / f"{name}.reference")
    regression, sample = fit.regression, Sample(fit.posterior, np.arange(3))
    regression = replace(regression, responses=tuple(map(as_r_has_it, regression.responses)))
    moved = regression.data.copy()
    for column in {"x", "z", "u"} & set(moved):
        moved[column] = 0.9 * moved[column] + 0.05
    each = reference["outcomes"].value
    given = (
        [reference["joint"]] if regression.residual_correlations else [e["log_lik"] for e in each]
    )
    for ours, own in zip(log_likelihoods(regression, sample), given, strict=True):
        np.testing.assert_allclose(ours, theirs(own), 1e-6, 1e-6)
    for response, own in zip(regression.responses, each, strict=True):
        if is_truncated_count(response):
            continue
        for key, rows, groups in (
            ("expected", regression.data, True),
            ("typical_new", moved, False),
        ):
            ours = AtRows(response, response.own(rows), groups).expected(sample)
            # rstanarm gives a binomial's probability.
            ours /= response.trials(rows)[:, None] if name in SHARES else 1
            np.testing.assert_allclose(ours, theirs(own[key]), 1e-6, 1e-6, err_msg=response.name)


def test_a_truncated_count_has_its_exact_mean():
    """brms stops that sum at three times the largest mean, so it is no reference."""
    fit = loaded("brms/additions").fit
    (response,) = filter(is_truncated_count, fit.regression.responses)
    rows, counts = fit.regression.data, np.arange(13)[:, None]
    rate = np.exp(
        fit.posterior["b_b_Intercept"][0, 0] + fit.posterior["b_b_x"][0, 0] * rows["x"].to_numpy()
    )
    chances = poisson.pmf(counts, rate)
    ours = AtRows(response, rows).expected(Sample(fit.posterior, np.arange(1)))
    np.testing.assert_allclose(ours[:, 0], (counts * chances).sum(axis=0) / chances.sum(axis=0))


@pytest.mark.parametrize("name", NAMES)
def test_replicates_have_the_expected_outcome_as_their_mean(name):
    fit = loaded(name).fit
    regression, again = fit.regression, Sample(fit.posterior, np.zeros(400, int))
    made = replicates(regression, again, np.random.default_rng(1))
    for response, values in zip(regression.responses, made, strict=True):
        mean = AtRows(response, response.own(regression.data)).expected(again)
        if response.categories:
            values = values == np.arange(1, len(mean) + 1)[:, None, None]
        gaps = (values - mean).mean(axis=-2)
        assert (np.abs(gaps.mean(axis=-1)) < 4 * gaps.std(axis=-1) / 20).all(), response.name


@pytest.mark.parametrize("name", [n for n in NAMES if n not in (*UNSAMPLED, "rstanarm/slopes")])
def test_the_program_for_refits_has_the_same_density(name):
    fit = loaded(name).fit
    parameters, sample = Parameters(fit.regression), Sample(fit.posterior, np.arange(0, 40, 4))
    values = {key: parameters.sampled(free, sample) for key, free in parameters.free.items()}
    values |= {
        key: values[key] / values[key].sum(axis=1, keepdims=True)
        for key, free in parameters.free.items()
        if free.kind == "simplex"
    }
    program = Program(parameters, fit.model)
    computed = engine.log_density(program.code, to_json(program.data), values)
    assert np.ptp(computed - log_density(parameters, fit.model, sample)) < 1e-4
    for quantity, draws in parameters.reported(values).items():
        if quantity in fit.posterior:
            np.testing.assert_allclose(draws, sample([quantity])[0], 1e-4, 1e-5)
