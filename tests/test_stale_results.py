"""Nothing out of date, unblinded or tampered with passes for the current result."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from support import (
    MEAN_MODEL,
    command,
    fit_of,
    make_project,
    mean_project,
    statuses,
    write_chains,
)

import bayesreport
from bayesreport.backends.stan import engine
from bayesreport.jobs.cache import FOLDER, Cache
from bayesreport.workers import Workers

QUICK = "[sensitivity]\nrun = false\n"


def write_coda(folder, mean):
    (folder / "CODAindex.txt").write_text("b 1 300\n")
    for chain in (1, 2):
        values = np.random.default_rng(chain).normal(mean, 1, 300)
        rows = (f"{801 + i} {value}\n" for i, value in enumerate(values))
        (folder / f"CODAchain{chain}.txt").write_text("".join(rows))


def test_the_cache_covers_files_that_the_project_does_not_name(tmp_path):
    make_project(tmp_path, '[model]\nfit = "CODAindex.txt"')
    for mean in (0, 10):
        write_coda(tmp_path, mean)
        assert bayesreport.collect(tmp_path).evidence["estimates"][0]["mean"] == pytest.approx(
            mean, abs=0.2
        )


def test_an_inferred_warmup_is_marked_and_yields_to_a_declared_one(tmp_path):
    write_coda(tmp_path, 0)
    written = bayesreport.collect(tmp_path).write(tmp_path / "out", "md")
    assert any("inferred" in each for each in written.placeholders)
    declared = bayesreport.collect(tmp_path, settings={"declared": {"warmup": 500}})
    assert (declared.evidence["sampler"]["warmup"], declared.evidence["sampler"]["inferred"]) == (
        500,
        [],
    )


def test_a_killed_worker_is_replaced_once(tmp_path):
    def die_once(mark):
        if not Path(mark).exists():
            Path(mark).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return "answer"

    with Workers(1) as workers:
        assert workers.evaluate(die_once, str(tmp_path / "mark")).result() == "answer"


def test_nothing_is_kept_from_a_build_that_lost_a_worker(tmp_path, monkeypatch):
    write_chains(tmp_path / "fit", {"mu": np.random.default_rng(0).normal(size=(2, 200))})
    mean_project(tmp_path, 'fit = "fit"\n' + QUICK)
    monkeypatch.setattr(engine, "evaluate", lambda *_: os.kill(os.getpid(), signal.SIGKILL))
    assert statuses(bayesreport.collect(tmp_path))["provenance"] == "not_run"
    monkeypatch.undo()
    assert statuses(bayesreport.collect(tmp_path))["provenance"] == "fail"


@pytest.mark.parametrize(
    "change",
    [{"log": [{"date": "2027-01-01", "decision": "Kept all."}]}, {"output": {"blind": True}}],
)
def test_documents_of_another_format_go_when_their_words_change(tmp_path, change):
    fit = fit_of({"b": np.random.default_rng(0).normal(size=(2, 200))})

    def build(formats, **settings):
        bayesreport.collect(fit, settings={"authors": "A. Author"} | settings).write(
            tmp_path, formats
        )
        return {file.suffix for file in tmp_path.glob("appendix.*")}

    assert (build("html"), build("md")) == ({".html"}, {".html", ".md"})
    assert build("md", **change) == {".md"}


def test_blinding_hides_a_name_in_any_case_and_place(tmp_path):
    toml = """[sampling]\ndraws = 300\n[sensitivity]\nlonger = false\nwidths = false
[[sensitivity.models]]\nlabel = "Fisher’s model"\nstan = "other.stan"
[[hypotheses]]\nlabel = "As FISHER said (fisher@example.org)"\nname = "Fisher1"
against = "Fisher’s model"\n[output]\nblind = true"""
    folder = mean_project(tmp_path, toml, other_stan=MEAN_MODEL.replace("(0, 2)", "(0, 5)"))
    project = folder / "bayesreport.toml"
    project.write_text('authors = "R. A. Fisher"\n' + project.read_text())
    files = bayesreport.preregister(folder, tmp_path / "out", "md", freeze=True).files
    project.write_text(project.read_text().replace("[output]", "threshold = 0.9\n[output]"))
    report = bayesreport.collect(folder)
    files += report.write(tmp_path / "out", "md").files
    assert len(report.evidence["deviations"]) == 1
    assert [f.name for f in files if f.suffix != ".png" and "fisher" in f.read_text().lower()] == []


def test_a_quantity_named_like_a_replicate_is_in_the_fingerprint():
    a, one, other = np.random.default_rng(0).normal(size=(3, 2, 200))
    prints = {
        bayesreport.collect(fit_of({"a": a, "b_rep": b})).evidence["fingerprint"]
        for b in (one, other)
    }
    assert len(prints) == 2


PLANNED = """[sampling]\ndraws = 400\n[sensitivity]\nlonger = false\nwidths = false
[[sensitivity.priors]]\nlabel = "Far"\nset = { mu = "normal(-1, 0.1)" }
[[hypotheses]]\nlabel = "Up"\ninequality = "mu > 0"
[[hypotheses]]\nlabel = "Down"\ninequality = "mu < 0"
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    folder = mean_project(tmp_path_factory.mktemp("published"), PLANNED)
    bayesreport.preregister(folder, folder / "plan", "md", freeze=True)
    mean_project(folder, PLANNED, model_stan=MEAN_MODEL.replace("(0, 2)", "(0, 3)"))
    return folder, json.dumps(bayesreport.collect(folder).evidence)


def effect_priors(evidence):
    return next(check for check in evidence["checks"] if check["id"] == "effect_priors")


EDITS = {
    "nothing": lambda e: None,
    "deviations.priors.mu": lambda e: e["deviations"].pop(),
    "hypotheses.2": lambda e: e["hypotheses"].pop(),
    "checks.effect_priors": lambda e: e["checks"].remove(effect_priors(e)),
    "checks.effect_priors.status": lambda e: effect_priors(e).update(
        status="not_run", why="no_runs"
    ),
    "checks.effect_priors.variants.priors-1": lambda e: effect_priors(e).update(
        variants=[v for v in effect_priors(e)["variants"] if v["run"] != "priors-1"]
    ),
    "plan.1.date": lambda e: e["plan"][0].update(date="2020-01-01"),
    "plan": lambda e: e.update(plan=None),
}


def verify(folder, evidence, file):
    file.write_text(json.dumps(evidence))
    done = command("check", folder, "--against", file, "--json")
    return [each["name"] for each in json.loads(done.stdout)["differences"]]


@pytest.mark.parametrize("name", EDITS)
def test_what_is_taken_out_of_the_evidence_is_a_difference(published, tmp_path, name):
    evidence = json.loads(published[1])
    EDITS[name](evidence)
    assert verify(published[0], evidence, tmp_path / "e.json") == [name] * (name != "nothing")


def test_verification_trusts_no_fit_that_came_with_the_project(tmp_path):
    folder = mean_project(tmp_path, QUICK)
    bayesreport.collect(folder)
    cache, (file,) = Cache(folder / FOLDER), (folder / FOLDER).glob("*.nc")
    sampled = cache.load(file.stem)
    sampled.arrays["mu"] += 1
    cache.store(file.stem, sampled)
    (folder / FOLDER / "statistics.bin").unlink()
    assert "fingerprint" in verify(folder, bayesreport.collect(folder).evidence, tmp_path / "e.txt")


def test_verification_starts_no_r(tmp_path, monkeypatch):
    fit = Path(__file__).parent / "fixtures" / "brms" / "nonlinear.rds"
    folder = make_project(tmp_path / "project", f'[model]\nfit = "{fit}"\nr = true')
    (tmp_path / "Rscript").write_text(f"#!/bin/sh\n: > {tmp_path / 'started'}\nexit 1")
    (tmp_path / "Rscript").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert verify(folder, bayesreport.collect(fit).evidence, tmp_path / "e.json") == []
    assert not (tmp_path / "started").exists()
    bayesreport.collect(folder)
    assert (tmp_path / "started").exists()
