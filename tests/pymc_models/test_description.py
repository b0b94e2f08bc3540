"""What is said of a PyMC model's priors, likelihood, groups and equations."""

import numpy as np
import pytest
from pymc_support import described
from scipy import stats

from bayesreport.errors import NotDerivable
from bayesreport.model.description import GroupEffect, Prior

pytestmark = pytest.mark.needs("pymc")
Y = np.array([0.3, 1.2, 0.7, 2.0, 2.0, 0.1])
X = np.array([0.0, 1, 2, 3, 4, 6])
SITE = np.array([0, 1, 2, 0, 1, 2])
COORDS = {"site": ["a", "b", "c"], "term": ["low", "high"]}


@pytest.fixture
def pm():
    import pymc

    with pymc.Model(coords=COORDS):
        yield pymc


def model_of(pm, **shapes):
    return described(pm.modelcontext(None), **shapes).model


def priors_of(pm, **shapes):
    return {prior.parameter: prior for prior in model_of(pm, **shapes).priors}


def exactness(pm):
    return {name: (prior.exact, *prior.reshaped_by) for name, prior in priors_of(pm).items()}


def test_every_known_family_is_read_with_its_own_arguments(pm):
    pm.HalfNormal("a", 3), pm.HalfCauchy("b", 2), pm.InverseGamma("c", 2, 4)
    pm.StudentT("d", 4, mu=1, sigma=2), pm.HalfStudentT("e", 3, 2.5), pm.Beta("f", 2, 3)
    pm.Uniform("g", -1, 2), pm.Flat("h"), pm.Normal("i", [0, 1], [1, 2]), pm.Normal("j", 0, tau=4)
    pm.TruncatedNormal("k", 1, 2, lower=0), pm.Gamma("l", 0.001, 0.002), pm.Dirichlet("m", [2, 2])
    pm.Kumaraswamy("n", 2, 3)
    assert [(p.family, *p.arguments.values(), p.lower) for p in model_of(pm).priors] == [
        ("normal", 0, 3, 0), ("cauchy", 0, 2, 0), ("inv_gamma", 2, 4, 0),
        ("student_t", 4, 1, 2, None),
        ("student_t", 3, 0, 2.5, 0), ("beta", 2, 3, 0), ("uniform", -1, 2, -1), ("flat", None),
        ("normal", 0, 1, None), ("normal", 1, 2, None), ("normal", 0, 0.5, None),
        ("normal", 1, 2, 0), ("gamma", 0.001, 0.002, 0), ("dirichlet", 2, None),
        ("unrecognised", None),
    ]  # fmt: skip


def test_an_unrecognised_prior_has_no_arguments_but_those_that_were_typed(pm):
    pm.Dirichlet("w", [2, 3]), pm.Wald("v", mu=1, phi=2), pm.Exponential("e", pm.HalfNormal("r"))
    pm.LKJCholeskyCov("L", n=2, eta=4, sd_dist=pm.Exponential.dist(2), compute_corr=False)
    assert [prior.statement for prior in model_of(pm, L=(3,)).priors] == [
        "Dirichlet(a=[2, 3])",
        "Wald",
        None,
        "Exponential",
        "LKJCholeskyCov(n=2, eta=4, sd_dist=Exponential(lam=2))",
    ]


def test_a_potential_reshapes_all_that_lies_above_it(pm):
    mu, other, free = pm.Normal("mu"), pm.Normal("other"), pm.Normal("free")
    pm.Potential("shrink", -(pm.Normal("theta", mu) ** 2))
    pm.Potential("maybe_data", pm.logp(pm.Normal.dist(other), Y))
    pm.Normal("y", mu + other + free, observed=Y)
    assert exactness(pm) == {
        "mu": (False, "shrink"),
        "other": (False,),
        "free": (True,),
        "theta": (False, "shrink"),
    }


def test_a_bounded_or_hand_written_child_reshapes_its_parents(pm):
    a, b, c, d = (pm.Normal(name) for name in "abcd")
    pm.Normal("cut", a, default_transform=pm.distributions.transforms.log)
    pm.TruncatedNormal("whole", b, 1, lower=0)
    pm.CustomDist("y", c, logp=lambda value, c: -((value - c) ** 2) - c**2, observed=Y)
    pm.Normal("in_order", d * np.arange(2), transform=pm.distributions.transforms.ordered)
    found = exactness(pm)
    assert [found[name] for name in "abcd"] == [(False, "cut"), (True,), (False,), (False,)]


def test_a_transform_is_a_part_of_the_prior(pm):
    transforms = pm.distributions.transforms
    pm.Normal("half", default_transform=transforms.log)
    pm.Uniform("narrow", 0, 10, default_transform=transforms.Interval(1, 2))
    pm.HalfNormal("plain", default_transform=None)
    pm.Normal("odd", shape=3, default_transform=transforms.simplex)
    assert [(p.family, p.lower, p.upper, p.exact) for p in model_of(pm).priors] == [
        ("normal", 0, None, False),
        ("uniform", 1, 2, False),
        ("normal", 0, None, True),
        ("unrecognised", None, None, False),
    ]


def test_a_scale_is_known_as_an_sd_a_variance_or_a_precision(pm):
    sd, variance, precision, shape = (pm.Gamma(name, 2, 1) for name in ("s", "v", "p", "k"))
    u = pm.Normal("u", 0, pm.math.sqrt(variance), dims="site") + sd * pm.Normal("z", dims="site")
    pm.Normal("y", u[SITE] + shape * pm.Normal("b"), tau=precision, observed=Y)
    priors = priors_of(pm)
    assert [(priors[name].role, priors[name].power) for name in "svpk"] == [
        ("scale", 1), ("scale", 2), ("scale", -2), ("other", 1),
    ]  # fmt: skip
    assert [priors[name].level for name in "uzb"] == ["hierarchical", "standardised", "top"]


def test_only_what_rows_are_assigned_to_is_a_group(pm):
    mu, tau = pm.Normal("mu"), pm.HalfNormal("tau")
    own = pm.Deterministic("own", mu + tau * pm.Normal("z", dims="site"), dims="site")
    ridge = pm.Normal("ridge", 0, tau, dims="term")
    latent = pm.Normal("latent", mu, tau, shape=6)
    pm.Normal("y", own[SITE] + pm.math.dot(np.c_[X, X**2], ridge) + latent, observed=Y)
    fit = described(pm.modelcontext(None))
    assert fit.model.groups == (GroupEffect("own", "mu"),)
    assert fit.dimensions["own"] == ("site",)
    assert {k: (f.levels, f.codes.tolist()) for k, f in fit.groupings.items()} == {
        "site": (("a", "b", "c"), SITE.tolist())
    }


def test_equations_keep_signs_and_tell_arrays_apart(pm):
    b, u = pm.Normal("b", 0, 2, dims="term"), pm.Normal("u", dims="site")
    pm.Deterministic("q", pm.math.exp(-b[1]))
    pm.Normal("y", b[0] * X - b[1] * X**2 + u[SITE] * X, 3, observed=Y)
    lines = [equation.latex for equation in model_of(pm).equations]
    assert lines[:3] == [
        r"y \sim \text{Normal}(b_{\mathit{low}} \, x_{1} - b_{\mathit{high}} \, x_{2}"
        r" + u_{g_{1}} \odot x_{1},\ 3)",
        r"q = \mathrm{exp}(-b_{\mathit{high}})",
        r"x_{1},\ x_{2},\ g_{1}\text{: known values}",
    ]


@pytest.mark.parametrize("change", ["cumsum", "transpose", "floor"])
def test_a_mean_with_no_short_form_gives_no_equations(pm, change):
    b = pm.Normal("b", shape=(6, 6))
    mean = {"cumsum": b.cumsum(0), "transpose": b.T, "floor": b.astype(int)}[change]
    pm.Normal("y", mean, observed=np.outer(X, Y))
    assert model_of(pm).equations == ()


def test_likelihoods_are_named_with_what_was_done_to_them(pm):
    s = pm.HalfNormal("s")
    pm.Censored("c", pm.Weibull.dist(2, s), lower=0.1, upper=2, observed=Y)
    pm.Truncated("t", pm.Gamma.dist(2, s), lower=0.05, observed=Y)
    pm.ZeroInflatedPoisson("z", 0.5, s, observed=SITE)
    pm.NormalMixture("m", [0.5, 0.5], mu=[0, s], sigma=1, observed=Y)
    pm.Poisson("p", pm.math.exp(s * X), observed=SITE)
    pm.LogNormal("l", pm.math.exp(s), observed=Y)
    assert [(each.family, each.link, each.censored) for each in model_of(pm).likelihoods] == [
        ("censored weibull", None, 3),
        ("truncated gamma", None, 0),
        ("zero-inflated poisson", None, 0),
        ("normal mixture", None, 0),
        ("poisson", "log", 0),
        ("lognormal", None, 0),
    ]


@pytest.mark.parametrize(
    ("family", "arguments", "upper", "right"),
    [
        ("weibull", {"shape": 2, "scale": 3}, None, stats.weibull_min(2, scale=3)),
        ("gamma", {"shape": 2, "rate": 4}, None, stats.gamma(2, scale=0.25)),
        ("inv_gamma", {"shape": 3, "scale": 2}, None, stats.invgamma(3, scale=2)),
        ("beta", {"alpha": 2, "beta": 5}, 1.0, stats.beta(2, 5)),
        ("exponential", {"rate": 2}, 1.0, stats.truncexpon(2, scale=0.5)),
        ("cauchy", {"location": 0, "scale": 25}, None, stats.halfcauchy(scale=25)),
    ],
)
def test_a_new_prior_has_its_own_density_and_sheds_the_old_bounds(
    pm, family, arguments, upper, right
):
    from bayesreport.backends.pymc.reshaping import restriction
    from bayesreport.backends.pymc.variants import with_priors

    pm.Normal("y", 0, pm.Uniform("s", 0, 0.5, initval=0.2), observed=Y)
    new = Prior(parameter="s", family=family, arguments=arguments, lower=0.0, upper=upper)
    model = with_priors(pm.modelcontext(None), {"s": ((), [new])})
    assert pm.logp(model["s"], 0.7).eval(mode="FAST_COMPILE") == pytest.approx(right.logpdf(0.7))
    assert restriction(model["s"], model) is None
    assert priors_of(pm)["s"].upper == 0.5


def test_a_prior_that_pymc_lacks_is_refused():
    from bayesreport.backends.pymc.distributions import in_pymc

    with pytest.raises(NotDerivable, match="new prior of s"):
        in_pymc(Prior(parameter="s", family="frechet", arguments={"shape": 2, "scale": 1}))


def test_a_length_scale_is_no_variance(pm):
    amplitude, length = pm.HalfNormal("eta"), pm.HalfNormal("ell")
    spectrum = amplitude**2 * length * pm.math.exp(-(length**2) * X)
    pm.Normal("y", pm.math.sqrt(spectrum) * pm.Normal("z", shape=6), observed=Y)
    assert [(p.role, p.power) for p in model_of(pm).priors[:2]] == [("scale", 1), ("other", 1)]


def test_a_fingerprint_follows_bounds_data_and_hand_written_densities():
    import pymc as pm

    from bayesreport.backends.pymc.variants import fingerprint

    def made(upper=2, data=Y, power=2):
        with pm.Model() as model:
            b = pm.Normal("b", default_transform=pm.distributions.transforms.Interval(0, upper))
            pm.CustomDist("y", b, logp=lambda value, b: -((value - b) ** power), observed=data)
        return fingerprint(model)

    assert made() == made()
    assert (
        len({made(), made(upper=3), made(data=X), made(data=Y.reshape(2, 3)), made(power=4)}) == 5
    )
