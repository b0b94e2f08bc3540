"""Each automatic check on PyMC fits: quiet where the data follow the model, and not otherwise."""

import warnings

import numpy as np
import pytest
from pymc_support import interpreted, on_grid, total, tree_of  # noqa: F401
from scipy import stats
from support import finding, statuses

import bayesreport

pytestmark = [pytest.mark.needs("pymc"), pytest.mark.usefixtures("interpreted")]
RNG = np.random.default_rng(3)
SOUND, SKEWED = RNG.normal(size=150), RNG.lognormal(0, 0.8, size=150) - 1.2
LIMIT, BY_ROW, WEIGHTS = 0.8, RNG.uniform(0, 2, 150), RNG.uniform(0.5, 1.5, 150)
norm = stats.norm


def fitted(y, kind="plain", mean=(0, 5), scale=5):
    """A normal model for data that were treated in some way, with draws from its posterior."""
    import pymc as pm

    upper = {"censored": LIMIT, "censored by row": np.where(y > BY_ROW, BY_ROW, np.inf)}.get(kind)
    y = y[y > -LIMIT] if kind == "truncated" else y if upper is None else np.minimum(y, upper)
    y = np.where(np.arange(len(y)) < 10, np.nan, y) if kind == "missing" else y
    with pm.Model() as model, warnings.catch_warnings(action="ignore"):
        b, s = pm.Normal("b", *mean), pm.HalfNormal("s", scale)
        if upper is not None:
            pm.Censored("y", pm.Normal.dist(b, s), lower=None, upper=upper, observed=y)
        elif kind == "truncated":
            pm.Truncated("y", pm.Normal.dist(b, s), lower=-LIMIT, observed=y)
        elif kind == "weighted":
            pm.Potential("y", WEIGHTS * pm.logp(pm.Normal.dist(b, s), y))
        else:
            pm.Normal("y", b, s, observed=y)

    def density(b, s):
        terms = norm.logpdf(y[~np.isnan(y)], b, s)
        terms = terms if upper is None else np.where(y >= upper, norm.logsf(y, b, s), terms)
        terms = terms - norm.logsf(-LIMIT, b, s) if kind == "truncated" else terms
        terms = terms * WEIGHTS if kind == "weighted" else terms
        return total(terms) + norm.logpdf(b, *mean) + norm.logpdf(s, 0, scale)

    posterior, lp = on_grid(density, b=(-2.5, 1.5), s=(0.3, 2.5))
    if kind == "missing":
        b, s = (each[..., None] for each in posterior.values())
        posterior["y_unobserved"] = np.random.default_rng(0).normal(b, s, (2, 250, 10))
        lp = lp + norm.logpdf(posterior["y_unobserved"], b, s).sum(axis=2)
    return tree_of(posterior, lp + np.log(posterior["s"])), model


def collected(tree, model, **options):
    return bayesreport.collect(tree, model=model, **options)


def alarms(report):
    return {check for check, status in statuses(report).items() if status in ("caution", "fail")}


@pytest.mark.parametrize("kind", ["plain", "censored", "truncated", "missing"])
def test_data_from_the_model_pass_and_skewed_data_do_not(kind):
    report = collected(*fitted(SOUND, kind))
    passed = {check for check, status in statuses(report).items() if status == "pass"}
    assert passed >= {"provenance", "convergence", "sampler", "posterior_predictive"}
    assert not alarms(report)
    assert "posterior_predictive" in alarms(collected(*fitted(SKEWED, kind)))


@pytest.mark.parametrize("kind", ["censored by row", "weighted"])
def test_what_replicates_cannot_follow_is_not_compared(kind):
    tree, model = fitted(SOUND, kind)
    report = collected(tree, model)
    assert statuses(report)["provenance"] == "pass"
    assert statuses(report)["posterior_predictive"] == "not_run"
    assert not alarms(report)
    counts = [each.censored for each in report.record.measured.model.likelihoods]
    assert counts == ([] if kind == "weighted" else [np.sum(SOUND > BY_ROW)])
    assert "provenance" in alarms(collected(tree, fitted(SKEWED, kind)[1]))


@pytest.mark.parametrize(
    ("prior", "check"),
    [({"mean": (1, 0.1)}, "effect_priors"), ({"scale": 0.1}, "variance_priors")],
)
def test_a_prior_at_odds_with_the_data_is_found(prior, check):
    assert check in alarms(collected(*fitted(SOUND, **prior)))


@pytest.mark.parametrize(
    ("check", "change"),
    [
        ("convergence", lambda b: b + np.array([[0], [0.5]])),
        ("histograms", lambda b: b + (np.random.default_rng(0).random(b.shape) < 0.5)),
        ("effective_sample_size", lambda b: np.repeat(b[:, ::50], 50, axis=1)),
        ("provenance", lambda b: b + 0.05),
        ("sampler", None),
    ],
)
def test_a_fault_in_the_chains_is_found(check, change):
    tree, model = fitted(SOUND)
    if change:
        tree["posterior"]["b"].values = change(tree["posterior"]["b"].to_numpy())
    else:
        tree["sample_stats"]["diverging"].values[:, ::20] = True
    assert check in alarms(collected(tree, model))


def test_the_extra_runs_pass_a_sound_fit_and_find_faults(tmp_path):
    tree, model = fitted(SOUND)
    of_runs = {"longer_run", "prior_predictive", "effect_priors", "variance_priors"}

    def report(reach, **priors):
        variants = [{"label": name, "set": {name: prior}} for name, prior in priors.items()]
        settings = {
            "sensitivity": {"widths": False, "priors": variants},
            "prior_predictive": {"range": [-reach, reach], "draws": 200},
        }
        return collected(tree, model, refit=True, cache=tmp_path, settings=settings)

    sound = report(60, b="normal(0, 1)", s="exponential(1)")
    assert {statuses(sound)[check] for check in of_runs} == {"pass"}
    tree["posterior"]["b"].values += 0.1
    del tree["sample_stats"]["lp"]
    faulty = report(1, b="normal(-2, 0.01)", s="gamma(4000, 1000)")
    assert alarms(faulty) >= of_runs
    shifts = finding(faulty, "variance_priors").variants[0].shifts
    assert next(each.estimate.mean for each in shifts if each.main.name == "s") > 3.5
