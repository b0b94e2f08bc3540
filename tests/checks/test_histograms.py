import numpy as np
import pytest
from scipy.special import ndtr
from support import analysis_of, autoregressive, fit_of

from bayesreport.checks import histograms


def check(values):
    return histograms.check(analysis_of(fit_of({"a": np.moveaxis(values, 0, -1)})))


@pytest.mark.parametrize("quantities", [1, 200])
def test_false_alarms_stay_rare_however_many_are_screened(quantities):
    alarms = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        normal = autoregressive(rng, rng.uniform(0, 0.8), (quantities, 4, 500 + 500 * (seed % 2)))
        shape = [
            normal,
            np.exp(normal),
            ndtr(normal),
            np.tan(np.pi * (ndtr(normal) - 0.5)),
            abs(normal),
        ]
        alarms += bool(check(shape[seed % 5]).split)
    assert alarms <= 1


@pytest.mark.parametrize(
    "fault",
    [
        lambda x, u: x + 5 * (u < 0.5),
        lambda x, u: x + 9 * (u < 0.1),
        lambda x, u: x + 0.5 * np.sign(x),
    ],
)
def test_planted_modes_and_gaps_are_found_among_healthy_quantities(fault):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        values = autoregressive(rng, 0.3, (100, 4, 1000))
        values[57] = fault(values[57], rng.random((4, 1000)))
        found = check(values)
        assert (found.status, found.split.names) == ("caution", ("a[58]",))
        assert "a[58]" in found.shown


def test_too_few_draws_earn_a_caution():
    found = check(np.random.default_rng(0).normal(size=(1, 4, 30)))
    assert (found.status, found.sparse.count) == ("caution", 1)


def test_a_shape_that_was_found_is_not_also_called_unknown():
    apart = np.random.default_rng(0).normal(size=(4, 40)) + 60 * (np.arange(40) % 2)
    found = histograms.check(analysis_of(fit_of({"q": apart})))
    assert found.split.names == ("q",) and not found.sparse
