"""Effects and R² beside those that R computed from the same fits."""

import pytest
from support import SHARED, expected

import bayesreport

pytestmark = pytest.mark.needs("shared")

FITS = [
    *(f"brms_{name}" for name in "tooth epilepsy sleep inhaler kidney mcycle".split()),
    "rstanarm_cbpp",
]
KEYS = ("predictor", "kind", "level", "reference", "given", "groups", "category")
ENDS = ("point", "lower", "upper")


@pytest.mark.parametrize("name", FITS)
def test_every_effect_and_r2_equals_rs(name):
    evidence = bayesreport.collect(SHARED / "fits" / name / "fit.rds").evidence
    theirs = expected(name)
    for wanted in theirs["effects"]:
        # A script that knows only the documented fields takes the first that matches.
        ours = next(e for e in evidence["effects"] if all(e[k] == wanted[k] for k in KEYS))
        assert [ours[k] for k in ENDS] == pytest.approx([wanted[k] for k in ENDS], abs=1e-6)
    if r2 := theirs.get("r2_from_residuals"):
        assert evidence["r2"]["point"] == pytest.approx(r2, abs=1e-6)
    assert theirs["effects"]
