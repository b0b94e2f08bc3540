"""The equations of regressions, against the formulas in the fixtures' recipes."""

import html
import re
import subprocess

import pytest
from latex2mathml.converter import convert
from support import ROOT, loaded, texts

import bayesreport
from bayesreport.model.latex import upright

FIXTURES = ROOT / "tests" / "fixtures"


def lines(name):
    """The equations with their fonts and spacing taken out."""
    found = [each.latex for each in loaded([FIXTURES / f"{name}.rds"]).fit.model.equations]
    return [" ".join(re.sub(r"\\(mathrm|text|[, ])|[{}\\]", "", line).split()) for line in found]


def test_a_predicted_sd_has_its_default_link():
    assert lines("brms/distributional") == [
        "y_i sim Normal(mu_i,sigma_i)",
        "mu_i = beta_0 + beta_1 x_i",
        "log(sigma_i) = beta_2 + beta_3 z_i",
    ]


def test_each_grouping_has_its_own_index_and_sd():
    assert lines("brms/crossed_ordinal") == [
        "logit(Pr(rating_i leq c)) = kappa_c - eta_i",
        "eta_i = beta_1 x_i + u_0,j[i] + u_1,k[i]",
        "u_0,j sim Normal(0,tau_0)",
        "u_1,k sim Normal(0,tau_1)",
    ]


def test_correlated_slopes_are_jointly_normal():
    assert lines("rstanarm/slopes")[1:] == [
        "mu_i = beta_0 + beta_1 x_i + u_0,j[i] + u_1,j[i] x_i",
        "(u_0,j, u_1,j) sim Multivariate normal(0,T R T)",
        "T = diag(tau_0, tau_1)",
    ]


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("brms/continuous", "l_i sim Beta(mu_11,i phi_11,i,(1 - mu_11,i) phi_11,i)"),
        ("brms/known_errors", "y_i sim Normal(mu_i,sqrtsigma ^2 + s_i^2)"),
        (
            "brms/cells",
            "logit(mu_i) = beta_1 [site_i = a] + beta_2 [site_i = b] + beta_3 [site_i = c]",
        ),
        ("rstanarm/offsets", "log(mu_i) = beta_0 + beta_1 x_i + (log(months) + log(wt))_i"),
        ("rstanarm/shares", "wins_i sim Binomial(n_i,mu_i)"),
        ("brms/categorical", "eta_walk,i = 0"),
        ("brms/monotonic", "mu_i = beta_0 + beta_1 mo(dose_i)"),
        ("brms/smooth", "mu_i = beta_0 + f_1(x_i)"),
        ("brms/additions", "g_i sim Normal(mu_7,i,sigma_7), quad truncated to -4 leq g_i leq 9"),
        (
            "rstanarm/nested",
            "log(mu_i) = beta_0 + beta_1 x_i + u_0,j[i] + u_1,k[i] + log(months)_i",
        ),
    ],
)
def test_each_kind_of_term_is_written(name, line):
    assert line in lines(name)


@pytest.mark.parametrize("name", ["nonlinear", "autoregressive", "horseshoe", "rotated"])
def test_a_model_that_is_not_evaluated_has_no_equations(name):
    assert lines(f"brms/{name}") == []


LETTERS = dict(
    zip(
        "mu sigma nu alpha phi lambda pi gamma delta eta kappa beta tau Omega".split(),
        "μσναφλπγδηκβτΩ",
        strict=True,
    )
)


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.reference")), ids=lambda path: path.stem)
def test_every_greek_letter_is_defined(path):
    appendix = texts(bayesreport.collect(path.with_suffix(".rds")))["appendix"]
    model = appendix.split("## 2 Model and priors")[1].split("\n#")[0]
    equations, definitions = model.rsplit("$$", 1)
    used = {
        letter for name, letter in LETTERS.items() if re.search(rf"\\{name}(?![a-z])", equations)
    }
    assert used == set(definitions) & set(LETTERS.values())


def test_a_symbol_with_several_meanings_says_whose_each_is():
    text = texts(bayesreport.collect(FIXTURES / "brms/continuous.rds"))["appendix"]
    assert "*σ* for the scale (outcome 1)" in text
    assert "*σ* for the SD on the log scale (outcome 2)" in text
    assert "*ν* for the degrees of freedom;" in text


def test_multiple_membership_is_named_by_its_columns():
    text = texts(bayesreport.collect(FIXTURES / "brms/terms.rds"))["appendix"]
    assert "with weights *w*, by `land` and `other`" in text


NAMES = ["dose_mg", "R&D 50% #1 $", "I(age^2)", "<18|>65", "{a}~b\\c", "_"]
ALIKE = str.maketrans({"∧": "^", "∼": "~", "∖": "\\", "\xa0": " "})


def printed(mathml):
    return html.unescape(re.sub(r"<annotation.*</annotation>|<[^>]*>", "", mathml)).translate(ALIKE)


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_typeset_as_typed(name):
    assert printed(convert(upright(name))) == name


@pytest.mark.needs("pandoc")
@pytest.mark.parametrize("name", NAMES)
def test_a_name_reaches_word_as_typed(name):
    line, equation = ["pandoc", "--mathml", "--fail-if-warnings"], f"$${upright(name)}_{{i}}$$"
    done = subprocess.run(line, input=equation, capture_output=True, text=True, check=True)
    assert printed(done.stdout).strip() == f"{name}i"


def test_each_ordinal_outcome_has_its_own_thresholds():
    cuts = re.findall(r"kappa_\S+", " ".join(lines("brms/discrete")))
    assert len(cuts) == len(set(cuts)) > 1
