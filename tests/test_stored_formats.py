"""What release 0.1.0 stored still opens, and means what it meant."""

import json
import shutil
from concurrent.futures import Future

import pytest
from support import ROOT, command

import bayesreport
from bayesreport.backends.stan.job import StanJob

STORED = ROOT / "tests" / "fixtures" / "release_0_1_0"
PUBLISHED = json.loads((STORED / "evidence.json").read_text())


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored")


class NoSampling:
    def submit(self, _, job: StanJob):
        """The run that is held near a null is no stored fit. It is turned down."""
        assert job.sampling.draws == 2 * PUBLISHED["sampler"]["draws_per_chain"], "sampled again"
        assert job.code != (STORED / "project/model.stan").read_text(), "sampled again"
        refused = Future()
        refused.set_exception(RuntimeError())
        return refused


def test_the_project_plan_and_cached_fits_give_the_same_results(stored):
    assert PUBLISHED["bayesreport"] == "0.1.0"
    report = bayesreport.collect(stored / "project", cache=stored / "fits", scheduler=NoSampling())
    ours = report.evidence
    assert (ours["fingerprint"], ours["plan"]) == (PUBLISHED["fingerprint"], PUBLISHED["plan"])
    assert ours["deviations"] == []
    for old, new in zip(PUBLISHED["hypotheses"], ours["hypotheses"], strict=True):
        assert new["main"]["probability"] == pytest.approx(old["main"]["probability"])
        assert (new["main"]["decision"], new["exploratory"]) == (old["main"]["decision"], False)
    assert (
        report.numbers["hypotheses.h1.decision"] == PUBLISHED["hypotheses"][0]["main"]["decision"]
    )


def test_freezing_the_same_project_again_amends_nothing(stored):
    bayesreport.preregister(stored / "project", stored / "out", "md")
    assert (stored / "project/plan.json").read_text() == (STORED / "project/plan.json").read_text()


def test_its_evidence_is_verified_and_an_edit_to_it_is_found(stored):
    def verify():
        arguments = ["--against", stored / "evidence.json", "--cache", stored / "fits"]
        return command("check", stored / "project", *arguments)

    done = verify()
    assert done.returncode == 0, done.stdout + done.stderr
    (stored / "evidence.json").write_text(
        json.dumps(PUBLISHED | {"hypotheses": PUBLISHED["hypotheses"][:1]})
    )
    assert "hypotheses.2: published nothing" in verify().stdout
