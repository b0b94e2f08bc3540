"""The embedded engine against real CmdStan."""

import json
import shutil

import numpy as np
import pytest
from support import finding, mean_posterior, mean_project, statuses

import bayesreport

pytestmark = pytest.mark.needs("cmdstan")
PROGRAM = """
data { int N; array[N] int y; vector[N] x; }
parameters { real b; ordered[2] cut; simplex[3] p; cholesky_factor_corr[3] L;
  sum_to_zero_vector[3] u; }
model {
  b ~ normal(0, 1); cut ~ normal(0, 2); p ~ dirichlet([2, 3, 4]');
    L ~ lkj_corr_cholesky(2); u ~ normal(0, 0.5);
  y ~ ordered_logistic(b * x, cut);
}
generated quantities {
  vector[N] log_lik; array[N] int y_rep;
  for (n in 1:N) { log_lik[n] = ordered_logistic_lpmf(y[n] | b * x[n], cut);
    y_rep[n] = ordered_logistic_rng(b * x[n], cut); }
}
"""


def test_the_engine_agrees_with_cmdstan_on_densities_predictions_and_draws(tmp_path):
    import cmdstanpy

    rng = np.random.default_rng(0)
    x = rng.normal(size=50)
    data = {
        "N": 50,
        "x": x.tolist(),
        "y": (np.digitize(x + rng.logistic(size=50), [-1, 1]) + 1).tolist(),
    }
    (tmp_path / "own.stan").write_text(PROGRAM)
    fit = cmdstanpy.CmdStanModel(stan_file=tmp_path / "own.stan").sample(
        data, seed=1, sig_figs=6, show_progress=False
    )
    theirs = bayesreport.collect(fit, model=tmp_path / "own.stan", data=data)
    assert statuses(theirs)["provenance"] == "pass"
    assert [each["name"] for each in theirs.evidence["software"]] == [
        "Stan",
        "CmdStan",
        "CmdStanPy",
    ]

    # The same draws, less what the program generated, so that the engine has to derive it.
    bare = tmp_path / "bare"
    bare.mkdir()
    (bare / "model.stan").write_text(PROGRAM.partition("generated")[0])
    (bare / "data.json").write_text(json.dumps(data))
    from bayesreport.backends.stan.csv_files import cmdstanpy_files

    for file in cmdstanpy_files(fit):
        lines = (
            line if line.startswith("#") else ",".join(line.split(",")[:-100])
            for line in file.read_text().splitlines()
        )
        (bare / file.name).write_text("\n".join(lines) + "\n")
    ours = bayesreport.collect(bare)
    assert ours.evidence["loo"]["elpd"] == pytest.approx(theirs.evidence["loo"]["elpd"], abs=1e-3)
    (derived,), (stored,) = (
        finding(each, "posterior_predictive").outcomes for each in (ours, theirs)
    )
    assert (derived.derived, stored.derived) == (True, False)
    for one, other in zip(derived.statistics, stored.statistics, strict=True):
        assert one.predicted.point == pytest.approx(other.predicted.point, abs=0.021)

    shutil.copy(tmp_path / "own.stan", tmp_path / "again.stan")
    sampled = bayesreport.collect(model=tmp_path / "again.stan", data=data).quantities.set_index(
        "quantity"
    )
    reference = theirs.quantities.set_index("quantity").dropna(subset="rhat")
    errors = np.hypot(sampled["mcse_mean"], reference["mcse_mean"])
    assert ((sampled["mean"] - reference["mean"]).abs() / errors).max() < 4


def test_a_project_can_sample_with_cmdstan(tmp_path):
    evidence = bayesreport.collect(
        mean_project(tmp_path, '[sampling]\nsampler = "cmdstan"\n[sensitivity]\nrun = false')
    ).evidence
    assert evidence["software"][1]["name"] == "CmdStan"
    assert evidence["estimates"][0]["mean"] == pytest.approx(mean_posterior()[0], abs=0.03)
