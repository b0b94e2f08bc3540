import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SCHOOLS, command, fit_of, mean_project, statuses, texts

import bayesreport
from bayesreport import ReportError
from bayesreport.project.formulas import with_formulas

FIT = fit_of(
    {
        "a": np.random.default_rng(0).normal(size=(2, 2000)),
        "r": np.random.default_rng(1).normal(size=(2, 2000, 3)),
    }
)


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        (
            "[quantities.mu]\nlable = 'x'",
            r"quantities\.mu\.lable is not a known key\. Did you mean label\?",
        ),
        (
            "[[sensitivity.priors]]\nlabel = 'x'\nsett = {}",
            r"sensitivity\.priors\[1\]\.sett .* Did you mean set\?",
        ),
        ("[samplng]", "Did you mean sampling"),
        ("[estimates]\nmass = 95", "estimates.mass should be less than 1"),
        ("[quantities.mu]\nlabel = “x”", "straight quotes"),
        ("[quantities.muu]\nlabel = 'x'", "Did you mean mu"),
        ("[priors.muu]\nwhy = 'x'", "Did you mean mu"),
        (
            "[[sensitivity.priors]]\nlabel = 'x'\nset = { mu = 'normal(0)' }",
            "normal takes 2 numbers",
        ),
        (
            "[[sensitivity.priors]]\nlabel = 'x'\nset = { mu = 'norml(0, 1)' }",
            "Did you mean normal",
        ),
        ("[[hypotheses]]\nlabel = 'x'\ninequality = '0 < mu < 1'", "chains two comparisons"),
        ("[declared]\nseed = 5", "the fit records 2017"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, extra, words):
    with pytest.raises(ReportError, match=words):
        bayesreport.collect(mean_project(tmp_path, extra), cache=tmp_path.parent / "shared-cache")


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "bayesreport.toml").write_text("format = 3")
    with pytest.raises(ReportError, match="later bayesreport"):
        bayesreport.collect(tmp_path)


def test_init_writes_a_project_that_builds_and_is_never_overwritten(tmp_path):
    assert command("init", SCHOOLS, cwd=tmp_path).returncode == 0
    text = (tmp_path / "bayesreport.toml").read_text()
    assert "[priors.tau]" in text
    report = bayesreport.collect(tmp_path, settings={"sensitivity": {"run": False}})
    assert (statuses(report)["provenance"], statuses(report)["priors"]) == ("pass", "needs_author")
    assert command("init", SCHOOLS, cwd=tmp_path).returncode == 2


def test_declared_settings_and_priors_are_marked_and_a_comment_changes_no_status():
    settings = {
        "declared": {"software": "JAGS", "version": "4.3.1", "seed": 7},
        "priors": {"a": {"distribution": "dnorm(-35, 1/20)"}},
    }
    report = bayesreport.collect(FIT, settings=settings | {"comments": {"priors": "All is well"}})
    (prior,) = report.evidence["priors"]
    assert (prior["family"], prior["arguments"], prior["origin"]) == (
        "normal",
        {"mean": -35, "precision": 0.05},
        "declared",
    )
    appendix = texts(report)["appendix"]
    assert "| Random seed | 7 (declared by the authors) |" in appendix
    assert "Normal(mean = −35, precision = 0.05) | Declared by the authors" in appendix
    assert "All is well." in appendix
    assert statuses(report)["priors"] == "needs_author"


def test_formulas_match_numpy():
    formulas = {
        "p": "inv_logit(a + r)",
        "gap": "p[3] - mean(p)",
        "new": "normal_rng(0, 3)",
        "big": "a^2 > 1 / 2",
    }
    draws, a, r = (
        with_formulas(FIT, formulas).posterior,
        FIT.posterior["a"],
        FIT.posterior.array("r"),
    )
    p = 1 / (1 + np.exp(-a - r))
    np.testing.assert_allclose(draws["gap"], p[2] - p.mean(axis=0), atol=1e-12)
    np.testing.assert_array_equal(draws["big"], a**2 > 0.5)
    assert draws["new"].std() == pytest.approx(3, rel=0.05)


def test_a_new_group_has_the_models_covariance():
    sd, factor = np.array([1.0, 2.0]), np.linalg.cholesky([[1, 0.6], [0.6, 1]])
    fit = fit_of(
        {"tau": np.broadcast_to(sd, (4, 5000, 2)), "L": np.broadcast_to(factor, (4, 5000, 2, 2))}
    )
    new = with_formulas(fit, {"u": "new_group(tau, L)"}).posterior.array("u")
    np.testing.assert_allclose(np.cov(new.reshape(2, -1)), [[1, 1.2], [1.2, 4]], rtol=0.06)


@given(
    st.lists(
        st.sampled_from(
            [
                "a",
                "r",
                "[",
                "]",
                "(",
                ")",
                "1",
                "9",
                ",",
                "+",
                "^",
                "exp",
                "mean",
                "q",
                '"x"',
                "?",
                ":",
                "'",
                "__import__",
                ".",
                "new_group",
                "{",
                "}",
            ]
        ),
        max_size=8,
    )
)
def test_any_formula_gives_values_or_a_message(tokens):
    try:
        assert "f" in with_formulas(FIT, {"f": " ".join(tokens)}).posterior.variables
    except ReportError as error:
        assert "formula of f" in str(error)
