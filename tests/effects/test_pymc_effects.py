"""The effects of PyMC and Bambi models, beside the same sums done by hand."""

import numpy as np
import pandas as pd
import pytest
from pymc_support import SAMPLING, interpreted  # noqa: F401
from scipy.special import expit
from support import texts

import bayesreport

pytestmark = [pytest.mark.needs("pymc"), pytest.mark.usefixtures("interpreted")]

RNG = np.random.default_rng(5)
X, ARM, SITE = RNG.normal(3, 1, 48), np.arange(48) % 2, np.arange(48) // 8
SHORT = SAMPLING | {"draws": 60, "tune": 60}


def ends(report, name):
    return report.effects.set_index("name").loc[name, ["point", "lower", "upper"]].tolist()


def summary(draws):
    return pytest.approx(np.quantile(draws, [0.5, 0.025, 0.975]), abs=1e-8)


def flat(tree, name):
    values = tree.posterior[name].to_numpy()
    return values.reshape(-1, *values.shape[2:])


def test_data_containers_give_typical_and_observed_effects():
    import pymc as pm

    y = RNG.binomial(1, expit(X - 3 + ARM))
    with pm.Model(coords={"sites": list("abcdef")}) as model:
        x, arm, site = pm.Data("x", X), pm.Data("arm", ARM), pm.Data("site", SITE)
        a, b, c = (pm.Normal(name, 0, 1) for name in "abc")
        tau, z = pm.HalfNormal("tau", 1), pm.Normal("z", 0, 1, dims="sites")
        eta = a + b * (x - x.mean()) + c * arm + tau * z[site]
        pm.Bernoulli("y", logit_p=eta, observed=y)
        tree = pm.sample(**SHORT)
    report = bayesreport.collect(tree, model=model)
    a, b, c, tau = (flat(tree, name)[:, None] for name in ("a", "b", "c", "tau"))
    base, own = a + b * (X - X.mean()), tau * flat(tree, "z")[:, SITE]
    assert ends(report, "difference_arm[1]") == summary((expit(base + c) - expit(base)).mean(1))
    assert ends(report, "mean_arm_observed[1]") == summary(expit(base + c + own).mean(1))
    step = expit(base + b + c * ARM) - expit(base + c * ARM)
    assert ends(report, "step_x") == summary(step.mean(1))
    assert "describe a typical `site`" in texts(report)["manuscript"]


def test_a_bambi_mixed_model_has_effects_r2_and_icc():
    import bambi

    arm = np.array(["control", "treated"])[ARM]
    y = X + ARM + SITE / 2 + RNG.normal(size=48)
    data = pd.DataFrame({"y": y, "x": X, "arm": arm, "site": SITE.astype(str)})
    model = bambi.Model("y ~ x * arm + (1 | site)", data)
    tree = model.fit(**SHORT)
    report = bayesreport.collect(tree, model=model)
    a, b, c, both = (flat(tree, name).reshape(-1, 1) for name in ("Intercept", "x", "arm", "x:arm"))
    assert ends(report, "difference_arm[treated]") == summary(c + both * X.mean())
    assert ends(report, "step_x_by_arm[treated]") == summary(b + both)
    fitted = a + b * X + (c + both * X) * ARM + flat(tree, "1|site")[:, SITE]
    r2 = fitted.var(1) / (fitted.var(1) + (y - fitted).var(1))
    assert [report.evidence["r2"][k] for k in ("point", "lower", "upper")] == summary(r2)
    between, within = flat(tree, "1|site_sigma") ** 2, flat(tree, "sigma") ** 2
    icc = report.quantities.set_index("quantity").loc["ICC", "median"]
    assert icc == pytest.approx(np.median(between / (between + within)))
