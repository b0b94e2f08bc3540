"""Each automatic check on Bambi fits: quiet where the data follow the model, and not otherwise."""

import numpy as np
import pandas as pd
import pytest
from pymc_support import completed, interpreted, on_grid, total, tree_of  # noqa: F401
from scipy import special, stats
from support import statuses

import bayesreport

pytestmark = [pytest.mark.needs("pymc"), pytest.mark.usefixtures("interpreted")]
RNG = np.random.default_rng(3)
SOUND, SKEWED = RNG.normal(size=150), RNG.lognormal(0, 0.8, size=150) - 1.2
LIMITS, WEIGHTS = RNG.uniform(0, 2, 150), RNG.uniform(0.5, 1.5, 150)
RESPONSES = {
    "plain": "y",
    "missing": "y",
    "truncated": "truncated(y, -0.8)",
    "censored": "censored(y, status)",
    "weighted": "weighted(y, w)",
}
norm = stats.norm


def normal(mu, sigma):
    import bambi

    return bambi.Prior("Normal", mu=mu, sigma=sigma)


def from_bambi(posterior, lp, **more):
    return tree_of(posterior, lp, attrs={"modeling_interface": "bambi"}, **more)


def fitted(y, kind="plain", scale=5):
    """A model that is not built, with draws from its posterior."""
    import bambi

    cut = (y > LIMITS) & (kind == "censored")
    rows = {"y": np.where(cut, LIMITS, y), "status": np.where(cut, "right", "none"), "w": WEIGHTS}
    data = pd.DataFrame(rows)[(y > -0.8) | (kind != "truncated")].copy()
    data.loc[data.index[: 10 * (kind == "missing")], "y"] = np.nan
    priors = {"Intercept": normal(0, 5), "sigma": bambi.Prior("HalfNormal", sigma=scale)}
    model = bambi.Model(f"{RESPONSES[kind]} ~ 1", data, priors=priors, dropna=True)
    y = data["y"].dropna().to_numpy()

    def density(b, s):
        terms = np.where(cut, norm.logsf(y, b, s), norm.logpdf(y, b, s)) if cut.any() else None
        terms = norm.logpdf(y, b, s) if terms is None else terms
        terms = terms - norm.logsf(-0.8, b, s) if kind == "truncated" else terms
        terms = terms * WEIGHTS if kind == "weighted" else terms
        return total(terms) + norm.logpdf(b, 0, 5) + norm.logpdf(s, 0, scale)

    posterior, lp = on_grid(density, Intercept=(-2.5, 1.5), sigma=(0.3, 2.5))
    return from_bambi(posterior, lp + np.log(posterior["sigma"])), model


def checked(tree, model):
    return statuses(bayesreport.collect(tree, model=model))


@pytest.mark.parametrize("kind", ["plain", "truncated", "missing"])
def test_data_from_the_model_pass_and_skewed_data_do_not(kind):
    found = checked(*fitted(SOUND, kind))
    assert {found[check] for check in ("provenance", "sampler", "posterior_predictive")} == {"pass"}
    assert not {"caution", "fail"} & set(found.values())
    assert checked(*fitted(SKEWED, kind))["posterior_predictive"] == "caution"


@pytest.mark.parametrize("kind", ["censored", "weighted"])
def test_what_replicates_cannot_follow_is_not_compared(kind):
    tree, model = fitted(SOUND, kind)
    found, fit = checked(tree, model), completed(tree, model).fit
    assert (found["provenance"], found["posterior_predictive"]) == ("pass", "not_run")
    assert not {"caution", "fail"} & set(found.values())
    assert (fit.outcomes[0].unlike, fit.model.likelihoods[0].family) == (kind, f"{kind} normal")
    assert fit.model.likelihoods[0].censored == np.sum(SOUND > LIMITS) * (kind == "censored")
    assert checked(tree, fitted(SKEWED, kind)[1])["provenance"] == "fail"


def test_a_tight_prior_on_the_scale_is_found():
    assert checked(*fitted(SOUND, scale=0.1))["variance_priors"] == "caution"


def test_faults_in_the_chains_are_found():
    tree, model = fitted(SOUND)
    tree["posterior"]["Intercept"].values[1] += 2
    tree["sample_stats"]["diverging"].values[:, ::20] = True
    found = checked(tree, model)
    assert {found[check] for check in ("convergence", "sampler", "effective_sample_size")} == {
        "fail"
    }
    assert found["histograms"] == "caution"


def test_the_centred_intercept_is_scaled_and_another_link_is_no_match():
    import bambi

    treated = np.arange(160) >= 100
    event = (np.arange(160) % 5 == 0).astype(int)
    data = pd.DataFrame({"event": event, "arm": np.where(treated, "new", "control")})

    def density(a, b):
        chance = special.expit(a + b * (treated - 0.375))
        prior = norm.logpdf(a, 0, 0.15) + norm.logpdf(b, 0, 2)
        return total(stats.bernoulli.logpmf(event, chance)) + prior

    def made(link):
        priors = {"Intercept": normal(0, 0.15), "arm": normal(0, 2)}
        return bambi.Model("event ~ arm", data, family="bernoulli", link=link, priors=priors)

    drawn, lp = on_grid(density, a=(-1.2, 0), b=(-1.5, 1.5))
    stored = {"Intercept": drawn["a"] - 0.375 * drawn["b"], "arm": drawn["b"][..., None]}
    tree = from_bambi(stored, lp, coords={"arm_dim": ["new"]}, dims={"arm": ["arm_dim"]})
    model = made("logit")
    found, fit = checked(tree, model), completed(tree, model).fit
    assert (found["provenance"], found["effect_priors"]) == ("pass", "caution")
    assert fit.log_prior["Intercept"] == pytest.approx(norm.logpdf(drawn["a"], 0, 0.15))
    assert fit.factors["arm"].levels == ("control", "new")
    assert fit.factors["arm"].codes.tolist() == treated.tolist()
    assert (model.built, model.backend) == (False, None)
    assert checked(tree, made("probit"))["provenance"] == "fail"


def test_the_intercept_of_a_distributional_parameter_is_centred_too():
    import bambi

    x = np.linspace(40, 60, 150)
    data = pd.DataFrame({"y": SOUND * np.exp(0.1 * (x - 50)), "x": x})
    formula = bambi.Formula("y ~ 1", "sigma ~ x")

    def density(mu, a, b):
        terms = norm.logpdf(data["y"].to_numpy(), mu, np.exp(a + b * (x - 50)))
        return total(terms) + norm.logpdf(mu, 0, 5) + norm.logpdf(a) + norm.logpdf(b)

    drawn, lp = on_grid(density, mu=(-0.4, 0.4), a=(-0.4, 0.4), b=(0.04, 0.16))
    stored = {"sigma_Intercept": drawn["a"] - 50 * drawn["b"], "sigma_x": drawn["b"]}
    tree = from_bambi({"Intercept": drawn["mu"]} | stored, lp)
    model = bambi.Model(formula, data, priors={"Intercept": normal(0, 5)})
    found, fit = checked(tree, model), completed(tree, model).fit
    assert (found["provenance"], found["effect_priors"]) == ("pass", "pass")
    assert fit.log_prior["sigma_Intercept"] == pytest.approx(norm.logpdf(drawn["a"]))
    assert [(p.centred, p.exact, p.from_outcome) for p in fit.model.priors] == [
        (False, True, False),
        (True, False, False),
        (False, True, False),
    ]


def test_a_default_prior_is_never_called_the_authors():
    import bambi

    data = pd.DataFrame({"y": SOUND, "x": WEIGHTS})
    names = ("Intercept", "x", "sigma", "nu")
    tree = from_bambi({name: np.random.default_rng(0).gamma(9, 1, (2, 5)) for name in names}, None)

    def origins(model):
        priors = completed(tree, model).fit.model.priors
        return {prior.parameter: (prior.origin, prior.from_outcome) for prior in priors}

    model = bambi.Model("y ~ x", data, family="t")
    assert origins(model) == dict.fromkeys(names, ("default", True)) | {"nu": ("default", False)}
    model.set_priors({"x": normal(0, 1)})
    assert [name for name, (origin, _) in origins(model).items() if origin == "user"] == ["x"]
