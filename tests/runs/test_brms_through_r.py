"""What R adds to a brms fit."""

from unittest.mock import Mock

import numpy as np
import pytest
from scipy import stats
from support import ROOT, finding

import bayesreport
from bayesreport.backends.brms.through_r import complete_in_r
from bayesreport.backends.registry import read_files
from bayesreport.errors import NotDerivable
from bayesreport.jobs.cache import Cache
from bayesreport.jobs.execution import Runner
from bayesreport.rdata.rds import read_rds

pytestmark = pytest.mark.needs("r")
FIXTURES = ROOT / "tests" / "fixtures" / "brms"


def test_a_nonlinear_model_gets_its_checks_and_refits_through_r(tmp_path):
    tight = {"label": "Tight", "set": {"b_a_Intercept": "normal(1, 0.001)"}}
    settings = {"sensitivity": {"widths": False, "priors": [tight]}}
    report = bayesreport.collect(
        FIXTURES / "nonlinear.rds", refit=True, cache=tmp_path, settings=settings
    )
    assert report.evidence["loo"]["observations"] == 60
    assert finding(report, "posterior_predictive").why is None
    # The fixture's chains are too short for their refit to be judged, so its draws are read.
    assert finding(report, "effect_priors").variants[0].shifts == ()
    runs = [Cache(tmp_path).load(file.stem).arrays for file in tmp_path.glob("*.nc")]
    tightest = min((each["b_a"] for each in runs if "b_a" in each), key=np.std)
    assert (tightest.mean(), tightest.std()) == pytest.approx((1, 0.001), abs=0.0005)


def completed(name, folder):
    path, gaps = FIXTURES / f"{name}.rds", {}
    with Runner(folder, None, Mock()) as runner:
        fit, _ = complete_in_r(read_files([path]), runner, "stanli", gaps)
    return fit, read_rds(path)["data"], gaps


def mean_of(fit, response, data):
    draws = fit.posterior
    return draws[f"b_{response}_Intercept"] + np.multiply.outer(
        data["x"].value, draws[f"b_{response}_x"]
    )


def test_correlated_outcomes_share_one_log_likelihood(tmp_path):
    fit, data, gaps = completed("multivariate", tmp_path)
    *each, joint = fit.outcomes
    assert (joint.joint, joint.observed, gaps) == (("y", "w"), None, {})
    assert [(o.log_lik, o.replicated.shape) for o in each] == [(None, (60, 100))] * 2
    y, w, rho = (fit.posterior[name][1, 7] for name in ("sigma_y", "sigma_w", "rescor__y__w"))
    residuals = [data[name].value - mean_of(fit, name, data)[:, 1, 7] for name in "yw"]
    density = stats.multivariate_normal(cov=[[y * y, rho * y * w], [rho * y * w, w * w]])
    np.testing.assert_allclose(joint.log_lik[:, 1, 7], density.logpdf(np.transpose(residuals)))
    assert "lprior" not in fit.log_prior
    np.testing.assert_allclose(
        fit.log_prior["b_y_x"], stats.norm(0, 2).logpdf(fit.posterior["b_y_x"])
    )


def test_replicates_are_like_the_data_or_absent(tmp_path):
    fit, data, _ = completed("adjusted", tmp_path)
    censored, truncated, weighted, missing = fit.outcomes
    assert (censored.unlike, censored.replicated) == ("censored", None)
    assert (weighted.unlike, weighted.replicated) == ("weighted", None)
    assert truncated.unlike is None
    assert truncated.replicated.min() >= 0.5
    seen = ~np.isnan(data["ym"].value)
    np.testing.assert_array_equal(~np.isnan(missing.observed), seen)
    density = stats.norm(mean_of(fit, "ym", data)[seen], fit.posterior["sigma_ym"])
    np.testing.assert_allclose(missing.log_lik, density.logpdf(data["ym"].value[seen, None, None]))


def test_ordinal_replicates_are_on_the_scale_of_the_data(tmp_path):
    (outcome,) = completed("crossed_ordinal", tmp_path)[0].outcomes
    assert set(outcome.observed) == set(outcome.replicated.ravel()) == {0, 1, 2, 3}


def test_nothing_is_derived_from_one_of_several_imputations(tmp_path):
    with pytest.raises(NotDerivable, match="first of the imputed"):
        completed("imputed", tmp_path)
