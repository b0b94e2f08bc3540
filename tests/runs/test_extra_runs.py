"""The extra runs of a model whose every posterior has a closed form."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from support import (
    MEAN_DATA,
    MEAN_MODEL,
    command,
    finding,
    mean_posterior,
    mean_project,
    statuses,
    texts,
    write_chains,
)

import bayesreport
from bayesreport import pipeline
from bayesreport.backends.stan.job import StanJob
from bayesreport.jobs.cache import FOLDER, Cache
from bayesreport.jobs.sampling import Sampling

VARIANTS = """
[[sensitivity.priors]]
label = "Near"
set = { mu = "normal(0.5, 1)" }
[[sensitivity.priors]]
label = "Far"
set = { mu = "normal(-1, 0.1)" }
implausible = true
[[sensitivity.models]]
label = "Broken"
stan = "broken.stan"
[[sensitivity.models]]
label = "Wide"
stan = "wide.stan"
"""
OTHERS = {
    "broken_stan": MEAN_MODEL.replace("mu ~", 'reject("no"); mu ~'),
    "wide_stan": MEAN_MODEL.replace("(mu, 1)", "(mu, 3)"),
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = mean_project(tmp_path_factory.mktemp("project"), VARIANTS, **OTHERS)
    return folder, bayesreport.collect(folder)


def estimates(report):
    return {v.run: v.shifts[0].estimate for v in finding(report, "effect_priors").variants}


def test_reweighted_and_refitted_variants_match_the_closed_form_and_each_other(built):
    folder, report = built
    refitted = bayesreport.collect(folder, settings={"sensitivity": {"importance_sampling": False}})
    methods = [
        {run["request"]["key"]: run["method"] for run in each.evidence["runs"]}
        for each in (report, refitted)
    ]
    assert [(m["priors-1"], m["priors-2"]) for m in methods] == [
        ("importance", "sampled"),
        ("sampled", "sampled"),
    ]
    priors = {
        "priors-1": (0.5, 1),
        "priors-2": (-1, 0.1),
        "standard-1": (0, 1),
        "standard-2": (0, 4),
    }
    for found in (estimates(report), estimates(refitted)):
        assert set(found) == set(priors)
        for key, prior in priors.items():
            mean, sd = mean_posterior(*prior)
            assert found[key].mean == pytest.approx(mean, abs=4 * found[key].mcse_mean)
            assert found[key].sd == pytest.approx(sd, rel=0.08)


def test_an_implausible_variant_is_still_flagged_and_a_failed_one_stops_nothing(built):
    report = built[1]
    assert [v.run for v in finding(report, "effect_priors").variants if v.flagged] == ["priors-2"]
    assert statuses(report)["effect_priors"] == statuses(report)["model_sensitivity"] == "caution"
    assert (statuses(report)["longer_run"], statuses(report)["variance_priors"]) == (
        "pass",
        "not_applicable",
    )
    manuscript = texts(report)["manuscript"]
    assert "*Far*, which was meant to be implausible" in manuscript
    assert "*Broken* could not be run" in manuscript
    wide = finding(report, "model_sensitivity").models[1]
    gaps = exact_loo(3) - exact_loo(1)
    assert wide.elpd_difference == pytest.approx(gaps.sum(), abs=0.2)
    assert wide.difference_se == pytest.approx(np.sqrt(10 * gaps.var(ddof=1)), abs=0.1)


def exact_loo(sd):
    y, precision = np.array(MEAN_DATA["y"]), 9 / sd**2 + 1 / 4
    return norm.logpdf(y, (y.sum() - y) / sd**2 / precision, np.sqrt(sd**2 + 1 / precision))


def test_a_change_of_wording_samples_and_computes_nothing(tmp_path, monkeypatch):
    folder = mean_project(tmp_path, "[quantities.mu]\nlabel = 'Old'\n[priors.mu]\nwhy = ''\n")
    first = bayesreport.collect(folder)
    monkeypatch.setattr(pipeline, "gather", lambda *_: pytest.fail("something was computed"))
    mean_project(folder, "[quantities.mu]\nlabel = 'New'\n[priors.mu]\nwhy = 'Because'\n")
    second = bayesreport.collect(folder)
    assert (statuses(first)["priors"], statuses(second)["priors"]) == ("needs_author", "pass")
    assert "*New*" in texts(second)["manuscript"]
    monkeypatch.undo()
    mean_project(folder, model_stan=MEAN_MODEL.replace("normal(0, 2)", "normal(0, 0.1)"))
    assert bayesreport.collect(folder).evidence["estimates"][0]["mean"] == pytest.approx(
        mean_posterior(0, 0.1)[0], abs=0.01
    )


def test_a_damaged_cache_is_made_again_and_an_unwritable_one_is_done_without(tmp_path):
    folder = mean_project(tmp_path / "project", "[sensitivity]\nrun = false")
    wanted = bayesreport.collect(folder).evidence
    for file in (folder / FOLDER).glob("[!.]*"):
        content = bytearray(file.read_bytes())
        content[len(content) // 2 :: 97] = bytes(len(content[len(content) // 2 :: 97]))
        file.write_bytes(content)
    assert bayesreport.collect(folder).evidence == wanted
    (tmp_path / "file").touch()
    report = bayesreport.collect(folder, cache=tmp_path / "file" / "cache")
    assert report.evidence == wanted
    assert "could not be cached" in report.write(tmp_path / "out", "md").notes[0]


def test_a_killed_build_keeps_what_it_finished(tmp_path):
    folder = mean_project(
        tmp_path, "[sampling]\ndraws = 20000\n[sensitivity]\nimportance_sampling = false"
    )
    assert "to be sampled" in command("build", folder, "--dry-run").stdout
    assert not (folder / FOLDER).exists()
    build = subprocess.Popen(
        [sys.executable, "-m", "bayesreport", "check", str(folder)], stdout=subprocess.DEVNULL
    )
    while not (done := list((folder / FOLDER).glob("*.nc"))) and build.poll() is None:
        time.sleep(0.02)
    build.kill()
    build.wait()
    stamp = done[0].stat().st_mtime_ns
    assert Cache(folder / FOLDER).load(done[0].stem).arrays["mu"].shape == (4, 20000)
    assert "already in the cache" in command("build", folder, "--dry-run").stdout
    assert statuses(bayesreport.collect(folder))["longer_run"] == "pass"
    assert done[0].stat().st_mtime_ns == stamp


def test_dask_gives_the_same_report_although_a_worker_is_killed(built, tmp_path):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster) as client,
    ):
        victim, killed = next(iter(client.run(os.getpid).values())), []

        def kill_when_busy():
            while not list(tmp_path.glob("*.nc")):
                time.sleep(0.01)
            killed.append(os.kill(victim, signal.SIGKILL))

        threading.Thread(target=kill_when_busy, daemon=True).start()
        report = bayesreport.collect(built[0], scheduler=cluster.scheduler_address, cache=tmp_path)
    assert killed
    assert json.dumps(report.evidence) == json.dumps(built[1].evidence)


def test_a_drift_brings_the_run_four_times_as_long(tmp_path):
    mean, sd = mean_posterior()
    write_chains(
        tmp_path / "longer", {"mu": np.random.default_rng(0).normal(mean + sd, sd, (4, 2000))}
    )
    folder = mean_project(tmp_path, '[sensitivity]\nlonger_fit = "longer"\nwidths = false')
    assert "do not match" in str(finding(bayesreport.collect(folder), "longer_run").detail)
    for file in (tmp_path / "longer").iterdir():
        file.write_text(file.read_text().replace("lp__,accept", "other__,accept"))
    found = finding(bayesreport.collect(folder), "longer_run")
    assert [(r.ratio, bool(r.flagged)) for r in found.repeats] == [(2, True), (4, False)]


def test_a_job_is_named_by_what_it_samples():
    settings = Sampling(4, 100, 100, 1, 1, 0.8, 10)
    job = StanJob(MEAN_MODEL, "{}", settings)
    others = [
        replace(job, code=MEAN_MODEL.replace("(0, 2)", "(0, 3)")),
        replace(job, data='{"N": 1}'),
        replace(job, sampler="cmdstan"),
        *(
            replace(job, sampling=replace(settings, **{k: v + 1}))
            for k, v in vars(settings).items()
        ),
    ]
    assert len({each.key for each in (job, *others)}) == 11
    assert replace(job, sampling=replace(settings)).key == job.key
