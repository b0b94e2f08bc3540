"""A backend and a check each take one module and one registration."""

from dataclasses import dataclass

import numpy as np
import pytest
from support import statuses, texts

import bayesreport
from bayesreport.backends.protocol import Backend, Format, only_file, suffixed
from bayesreport.backends.registry import BACKENDS
from bayesreport.checks.finding import Finding, verdict
from bayesreport.checks.registry import CHECKS, Check
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit


def read_arrays(paths):
    with np.load(only_file(paths)) as arrays:
        return Fit(posterior=Draws.from_arrays(dict(arrays)))


class Arrays(Backend):
    formats = (Format("NumPy archives", suffixed(".npz"), read_arrays),)


@dataclass(frozen=True, kw_only=True)
class Largest(Finding):
    value: float


def largest(analysis):
    value = float(analysis.fit.posterior["mu"].max())
    return Largest(status=verdict(caution=value > 10), value=value)


WORDING = """
{% set TITLE = "Largest draw" %}
{% macro summary(f) %}The largest draw was {{ f.value|fixed }}.{% endmacro %}
{% macro advice(f) %}Rescale the outcome.{% endmacro %}
{% macro details(f) %}Every draw was examined.{% endmacro %}
"""


@pytest.fixture
def archive(tmp_path):
    mu = np.random.default_rng(1).normal(size=(4, 500))
    mu[2, 7] = 42
    np.savez(tmp_path / "fit.npz", mu=mu)
    return tmp_path / "fit.npz"


@pytest.fixture
def registered():
    BACKENDS.append(Arrays())
    CHECKS.append(Check("largest", "computation", largest))
    yield
    BACKENDS.pop()
    CHECKS.pop()


def test_a_format_is_unknown_until_its_backend_is_registered(archive):
    with pytest.raises(bayesreport.ReportError, match="in none of the formats"):
        bayesreport.collect(archive)


@pytest.mark.usefixtures("registered")
def test_a_new_backend_and_a_new_check_appear_in_the_report(archive, tmp_path):
    (tmp_path / "templates/checks").mkdir(parents=True)
    (tmp_path / "templates/checks/largest.md.j2").write_text(WORDING, encoding="utf-8")
    settings = {"output": {"templates": str(tmp_path / "templates")}}
    report = bayesreport.collect(archive, settings=settings)
    assert statuses(report)["largest"] == "caution"
    assert report.evidence["estimates"][0]["mean"] == pytest.approx(np.load(archive)["mu"].mean())
    appendix = texts(report)["appendix"]
    assert "Largest draw" in appendix
    assert "The largest draw was 42. Rescale the outcome." in appendix
