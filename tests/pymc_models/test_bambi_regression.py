"""Bambi models as regressions: the same log-likelihood as PyMC's, and Bambi's own predictions."""

import numpy as np
import pandas as pd
import pytest
from pymc_support import completed, interpreted, tree_of  # noqa: F401

from bayesreport.regression.design import Sample
from bayesreport.regression.evaluation import AtRows

pytestmark = [pytest.mark.needs("pymc"), pytest.mark.usefixtures("interpreted")]
RNG = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "x": RNG.normal(size=40),
        "f": list("abcd") * 10,
        "h": list("uuvv" * 5 + "vvuu" * 5),
        "g": np.repeat([3, 5, 7, 9, 11], 8),
        "s": RNG.uniform(0.1, 0.9, 40),
        "n": 9,
        "k": RNG.integers(0, 4, 40),
        "status": ["none", "right", "left", "none"] * 10,
    }
).assign(rating=lambda d: pd.Categorical(d.k, ordered=True), pick=lambda d: d.f.str.upper())
MODELS = {
    "gaussian": ("x ~ f + (1 | g)", "sigma ~ s"),
    "binomial": ("p(k, n) ~ scale(x) * f + f:h + offset(s) + (x + h | g)",),
    "bernoulli": ("h['u'] ~ 0 + f + I(x ** 2)",),
    "t": ("censored(x, status) ~ s",),
    "poisson": ("weighted(k, s) ~ x",),
    "negativebinomial": ("k ~ x",),
    "beta": ("s ~ x",),
    "gamma": ("truncated(s, 0.05) ~ x",),
    "zero_inflated_poisson": ("k ~ x", "psi ~ s"),
    "hurdle_poisson": ("k ~ x",),
    "cumulative": ("rating ~ x",),
    "sratio": ("rating ~ x",),
    "categorical": ("pick ~ x + h",),
}


def fitted(family, *formulas, **options):
    """Draws from narrow priors stand in for a posterior."""
    import bambi
    import pymc

    link = "log" if family == "gamma" else None
    model = bambi.Model(bambi.Formula(*formulas), DATA, family=family, link=link, **options)
    model.build()
    graph, rng = model.backend.model, np.random.default_rng(0)
    dims = {name: list(own) for name, own in graph.named_vars_to_dims.items()}
    posterior = {}
    for each in (*graph.free_RVs, *graph.deterministics):
        if not each.name.endswith("_offset") and "__obs__" not in dims.get(each.name, ()):
            values = rng.uniform(0.1, 0.6, (2, 20, *np.shape(pymc.draw(each))))
            posterior[each.name] = values.cumsum(axis=-1) if each.name == "threshold" else values
    coords = {name: list(labels) for name, labels in graph.coords.items()}
    tree = tree_of(posterior, attrs={"modeling_interface": "bambi"}, coords=coords, dims=dims)
    return completed(tree, model).fit


@pytest.mark.parametrize("family", MODELS)
def test_the_regression_has_pymcs_log_likelihood_and_gives_equations(family):
    fit = fitted(family, *MODELS[family])
    (response,) = fit.regression.responses
    ours = AtRows(response, fit.regression.data).log_likelihood(Sample.of(fit.posterior))
    np.testing.assert_allclose(ours, fit.outcomes[0].log_lik.reshape(40, -1), 1e-6, 1e-6)
    assert fit.model.equations[0].part == "likelihood"


def test_new_rows_keep_the_fitted_scaling():
    fit = fitted("poisson", "k ~ scale(x) + (1 | g)")
    (response,), draws = fit.regression.responses, fit.posterior
    rows = fit.regression.data.iloc[:1].assign(x=3.0)
    ours = AtRows(response, rows, groups=False).expected(Sample.of(draws))[0]
    scaled = (3 - DATA.x.mean()) / DATA.x.std(ddof=0)
    np.testing.assert_allclose(
        ours, np.exp(draws["Intercept"] + scaled * draws["scale(x)"]).ravel()
    )


def test_another_family_or_hierarchy_keeps_its_formula_alone():
    import bambi

    heavy = bambi.Prior("StudentT", nu=3, mu=0, sigma=bambi.Prior("HalfNormal", sigma=1))
    for fit in (
        fitted("laplace", "x ~ s"),
        fitted("gaussian", "x ~ (1 | g)", priors={"1|g": heavy}, noncentered=False),
    ):
        assert (fit.regression, fit.model.equations) == (None, ())


@pytest.mark.parametrize("formula", ["h ~ x", "h['v'] ~ x"])
def test_the_success_that_is_named_is_the_one_that_is_modelled(formula):
    fit = fitted("bernoulli", formula)
    (likelihood,) = fit.model.likelihoods
    np.testing.assert_array_equal(fit.outcomes[0].observed, DATA.h == likelihood.success)
