import numpy as np
import pytest
from support import analysis_of, autoregressive, fit_of, results_opening, texts

import bayesreport
from bayesreport.checks import convergence
from bayesreport.fits.fit import Transitions
from bayesreport.model.description import Model


def healthy(seed=0, shape=(4, 1000)):
    return autoregressive(np.random.default_rng(seed), 0.3, shape)


def status(arrays, **parts):
    return convergence.check(analysis_of(fit_of(arrays, **parts))).status


def test_healthy_chains_raise_no_false_alarm():
    assert sum(status({"a": healthy(seed)}) != "pass" for seed in range(40)) <= 2


@pytest.mark.parametrize(
    ("fault", "verdict"),
    [
        (lambda x: x + np.c_[[0, 0, 0, 0.5]], "caution"),
        (lambda x: x + np.c_[[0, 0, 0, 3]], "fail"),
        (lambda x: x * [[1], [1], [1], [0.1]], "fail"),
        (lambda x: x + np.linspace(0, 4, 1000), "fail"),
        (lambda x: x[:1], "caution"),
        (lambda x: x[:, :3], "not_run"),
        (lambda x: x * 0 + [[1], [2], [3], [4]], "fail"),
    ],
)
def test_planted_faults_are_found(fault, verdict):
    assert status({"a": fault(healthy())}) == verdict


def test_a_constant_is_harmless_unless_it_was_sampled():
    arrays = {"a": healthy(), "diagonal": np.ones((4, 1000)) + 2e-16 * (healthy(1) > 0)}
    assert status(arrays) == "pass"
    assert status(arrays, model=Model(sampled=("a",))) == "pass"
    assert status(arrays, model=Model(sampled=("a", "diagonal"))) == "fail"
    assert "(`diagonal`) is constant" in texts(bayesreport.collect(fit_of(arrays)))["appendix"]


def test_a_non_finite_draw_never_passes():
    arrays = {"a": healthy(), "b": healthy(1)}
    arrays["b"][2, 7] = np.nan
    assert status(arrays) == "caution"
    assert status(arrays, model=Model(sampled=("a", "b"))) == "fail"
    assert "`b`, which is infinite or undefined in some or all draws" in results_opening(
        bayesreport.collect(fit_of(arrays))
    )


def test_zero_one_draws_have_their_mean_and_no_alarm():
    flags = (healthy(2) > 0.5).astype(float)
    report = bayesreport.collect(fit_of({"a": healthy(), "flag": flags}))
    assert report.quantities["mean"][1] == flags.mean()
    for name in ("convergence", "histograms", "effective_sample_size"):
        assert report.record.checks[name].status == "pass"


@pytest.mark.parametrize(("offset", "verdict"), [(0, "pass"), (1, "caution")])
def test_a_log_density_that_does_not_mix_is_named(offset, verdict):
    density = healthy(1) + offset * np.eye(4)[:, :1]
    fit = fit_of({"mu": healthy()}, transitions=Transitions(log_density=density))
    report = bayesreport.collect(fit)
    manuscript = texts(report)["manuscript"]
    assert report.record.checks["convergence"].status == verdict
    assert ("log posterior density" in results_opening(report)) == bool(offset)
    assert ("the chains converged" in manuscript) != bool(offset)
