"""Two models in one document."""

import numpy as np
import pytest
from support import fit_of

import bayesreport
from bayesreport.documents.bundle import editions
from bayesreport.documents.markdown import to_markdown
from bayesreport.documents.templating import Subject, Templates

BOTH = """
{% for one in models %}
  {% set estimates = macros("sections/estimates.md.j2", one) %}
  {{ estimates.sentences() }}
  {{ estimates.focal_table() }}
{% endfor %}
"""


def render(folder, *namespaces):
    (folder / "both.md.j2").write_text(BOTH, encoding="utf-8")
    noise = np.random.default_rng(1).normal(size=(4, 1000))
    first, second = (
        bayesreport.collect(
            fit_of({"mu": noise + mean}), mass=mass, settings={"output": {"templates": folder}}
        ).record
        for mean, mass in ((10, 0.95), (50, 0.8))
    )
    models = list(map(Subject.of, (first, second), namespaces))
    (edition,) = editions(
        Templates(first.project), Subject(first.labels, {"models": models}), ["both"]
    )
    return edition


def test_each_model_has_its_own_numbers_settings_and_ids(tmp_path):
    edition = render(tmp_path, "a", "b")
    numbers = {id: part.number for id, part in edition.document.targets.items()}
    assert numbers == {"a-estimates": "1", "b-estimates": "2"}
    first, second = to_markdown(edition).split("**Table 1.**")
    assert "10.0 [8.1,\u00a012.0]" in first
    assert "limits of the 80% equal-tailed credible interval" in second


def test_an_id_that_is_used_twice_is_an_error(tmp_path):
    with pytest.raises(bayesreport.ReportError, match="'estimates' is used twice"):
        render(tmp_path, "", "")
