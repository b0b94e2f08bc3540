"""What a PyMC model adds to its fit, and what is withheld."""

import numpy as np
import pytest
from pymc_support import SAMPLING, completed, interpreted, on_grid, total, tree_of  # noqa: F401
from scipy import stats

import bayesreport
from bayesreport.backends.arviz.reader import read_arviz
from bayesreport.errors import NotDerivable

pytestmark = [pytest.mark.needs("pymc"), pytest.mark.usefixtures("interpreted")]
Y = np.random.default_rng(0).normal(0.3, 1, 20)
norm = stats.norm.logpdf


def mean_model(data=Y):
    import pymc as pm

    with pm.Model() as model:
        pm.Normal("y", pm.Normal("b", 0, 10), 1, observed=data)
    return model


def mean_density(b):
    return norm(b, 0, 10) + total(norm(Y, b))


def test_a_potential_withholds_the_bayes_factor_loo_and_draws_from_the_priors():
    import pymc as pm

    with mean_model() as model:
        pm.Potential("shrink", pm.logp(pm.Normal.dist(0, 0.3), model["b"]))
    posterior, lp = on_grid(lambda b: mean_density(b) + norm(b, 0, 0.3), b=(-1, 1))
    tree = tree_of(posterior, lp, prior={"b": 10 * posterior["b"]})
    done = completed(tree, model)
    assert done.provenance.draws and not done.provenance.mismatch
    assert done.fit.outcomes[0].log_lik is None and done.fit.prior is None
    assert "shrink" in str(done.gaps["log_lik"])
    with pytest.raises(NotDerivable, match="shrink"):
        done.refitter.simulate((), 10, 1)
    hypothesis = {"label": "h", "quantity": "b", "null": 0}
    report = bayesreport.collect(tree, model=model, settings={"hypotheses": [hypothesis]})
    assert getattr(report.record.measured.hypotheses[0].main, "log_factor", None) is None


def test_a_hard_constraint_leaves_the_likelihood_whole():
    import pymc as pm

    with mean_model() as model:
        pm.Potential("positive", pm.math.switch(model["b"] > 0, 0, -np.inf))
    posterior, lp = on_grid(mean_density, draws=20, b=(0.01, 1))
    fit = completed(tree_of(posterior, lp), model).fit
    assert fit.outcomes[0].log_lik == pytest.approx(norm(Y[:, None, None], posterior["b"]))
    assert fit.model.priors[0].reshaped_by == ("positive",)


def test_the_potential_energy_of_a_jax_sampler_is_the_same_density():
    posterior, lp = on_grid(mean_density, draws=20, b=(-1, 2))
    done = completed(tree_of(posterior, -lp, "numpyro"), mean_model())
    assert done.provenance.draws == 40 and not done.provenance.mismatch
    assert [each.name for each in done.fit.settings.software] == ["NumPyro", "PyMC"]
    assert completed(tree_of(posterior, -lp, "numpyro"), mean_model(Y + 1)).provenance.mismatch


def test_other_data_or_other_sizes_are_a_mismatch_with_no_log_density():
    posterior, _ = on_grid(mean_density, draws=20, b=(-1, 2))
    tree = tree_of(posterior, observed_data={"y": Y})
    assert not completed(tree, mean_model()).provenance.mismatch
    assert completed(tree, mean_model(Y + 1)).provenance.stored_differ == ("y",)
    wide = tree_of({"b": np.stack([posterior["b"]] * 2, axis=2)})
    assert completed(wide, mean_model()).provenance.missing == ("b",)


def test_a_compound_step_is_no_mismatch_and_names_both_samplers():
    import pymc as pm

    with pm.Model() as model:
        pm.Normal("y", pm.Normal("b") + 0.3 * pm.Bernoulli("z", 0.5), 1, observed=Y)
    tree = pm.sample(40, tune=40, model=model, nuts_sampler="pymc", **SAMPLING)
    done = completed(tree, model)
    assert not done.provenance.mismatch
    assert done.fit.settings.algorithm == "compound"
    assert done.fit.settings.steps == ("nuts", "metropolis_gibbs")
    assert read_arviz(tree).settings.steps == ("nuts", "other")


def test_variational_draws_and_particles_are_not_chains():
    import pymc as pm

    with mean_model():
        approximate = pm.fit(20, progressbar=False, random_seed=1).sample(20)
        particles = pm.sample_smc(40, **SAMPLING)
    found = [read_arviz(each).settings for each in (approximate, particles)]
    assert [(each.kind, each.algorithm) for each in found] == [
        ("approximation", "variational"),
        ("particles", "smc"),
    ]


def test_missing_values_are_counted_and_are_neither_priors_nor_groups():
    import pymc as pm

    x, y = np.r_[np.nan, np.nan, Y[2:]], np.r_[2 * Y[:17], [np.nan] * 3]
    with pm.Model() as model, pytest.warns(Warning, match="missing values"):
        bmi = pm.Normal("bmi", 0, 1, observed=x)
        pm.Normal("y", pm.Normal("b") * bmi, 0.01, observed=y)
    rng = np.random.default_rng(1)
    b, lost = rng.normal(2, 0.01, (2, 30)), rng.normal(size=(2, 30, 5))
    posterior = {"b": b, "bmi_unobserved": lost[..., :2], "y_unobserved": lost[..., 2:]}
    seen = {"bmi_observed": x[2:], "y_observed": y[:17]}
    whole = {"y": np.concatenate([np.tile(y[:17], (2, 30, 1)), lost[..., 2:]], axis=2)}
    fit = completed(tree_of(posterior | whole, observed_data=seen), model).fit
    assert [(each.outcome, each.missing) for each in fit.model.likelihoods] == [
        ("bmi", 2),
        ("y", 3),
    ]
    assert [prior.parameter for prior in fit.model.priors] == list(fit.log_prior) == ["b"]
    assert not fit.model.groups and "y" not in fit.posterior.variables
    outcome = fit.outcomes[1]
    assert outcome.name == "y"
    assert outcome.log_lik[5] == pytest.approx(norm(y[5], b * x[5], 0.01))
    assert outcome.replicated[2:].mean(axis=1) == pytest.approx(y[2:17], abs=0.02)


def test_a_joint_density_gives_no_pointwise_terms():
    import pymc as pm

    with pm.Model() as model:
        kernel = pm.Gamma("eta", 5, 5) ** 2 * pm.gp.cov.ExpQuad(1, 1)
        process = pm.gp.Marginal(cov_func=kernel)
        process.marginal_likelihood("y", X=np.arange(6.0)[:, None], y=Y[:6], sigma=1)
    done = completed(tree_of({"eta": np.random.default_rng(0).gamma(5, 0.2, (2, 10))}), model)
    assert done.fit.outcomes[0].log_lik is None
    assert "joint density" in str(done.gaps["log_lik"])
    assert (done.fit.model.priors[0].role, done.fit.model.priors[0].power) == ("scale", 1)


def test_initial_values_do_not_stop_the_likelihood_of_a_mixture():
    import pymc as pm

    with pm.Model() as model:
        ordered = pm.distributions.transforms.ordered
        mu = pm.Normal("mu", 0, 3, shape=2, transform=ordered, initval=[-1, 1])
        pm.NormalMixture("y", [0.3, 0.7], mu=mu, sigma=1, observed=Y)
    draws = np.sort(np.random.default_rng(0).normal(size=(2, 10, 2)))
    done = completed(tree_of({"mu": draws}), model)
    right = np.log(stats.norm.pdf(Y[0], draws) @ [0.3, 0.7])
    assert done.fit.outcomes[0].log_lik[0] == pytest.approx(right)
    assert (done.gaps, done.fit.model.equations) == ({}, ())


def test_a_failure_in_pymc_keeps_its_message():
    import pymc as pm

    with pm.Model() as model:
        pm.CustomDist("y", pm.Normal("b"), logp=lambda value, b: -((value - b) ** 2), observed=Y)
    done = completed(tree_of(on_grid(mean_density, draws=10, b=(-1, 2))[0]), model)
    assert "random" in str(done.gaps["replicates"])
