import csv
import getpass
import json

import numpy as np
import pytest
from pypdf import PdfReader
from support import ROOT, SCHOOLS, command, write_chains

DOCUMENTS = ("appendix", "manuscript", "checklist")


@pytest.mark.needs("pango")
def test_build_writes_every_document_with_nothing_private(tmp_path):
    done = command("build", *sorted(SCHOOLS.glob("*.csv")), "-o", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "[AUTHOR:" in done.stdout
    fingerprint = json.loads((tmp_path / "evidence.json").read_text())["fingerprint"][:16]
    for name in DOCUMENTS:
        pdf = PdfReader(tmp_path / f"{name}.pdf")
        assert pdf.outline
        texts = [(tmp_path / f"{name}.{kind}").read_text() for kind in ("md", "html")]
        texts.append("".join(page.extract_text() for page in pdf.pages))
        assert {fingerprint in text for text in texts} == {name != "manuscript"}
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        private = (str(ROOT), str(tmp_path), f"/{getpass.getuser()}/")
        assert not any(text.encode() in file.read_bytes() for text in private), file
    header = next(csv.reader((tmp_path / "tables" / "quantities.csv").read_text().splitlines()))
    assert ",".join(header).startswith(
        "quantity,mean,median,sd,lower,upper,rhat,ess_bulk,ess_tail,mcse_mean"
    )
    assert "@article{vehtari2021," in (tmp_path / "references.bib").read_text()


def test_exit_status_tells_pass_fail_and_bad_input_apart(tmp_path):
    values = np.random.default_rng(0).normal(size=(4, 500))
    write_chains(tmp_path / "good", {"a": values})
    write_chains(tmp_path / "bad", {"a": values + np.arange(4)[:, None]})
    good, bad = command("check", tmp_path / "good", "--json"), command("check", tmp_path / "bad")
    assert (good.returncode, json.loads(good.stdout)["format"]) == (0, 1)
    assert bad.returncode == 1
    assert "fail           convergence" in bad.stdout
    for arguments in (["absent"], ["good", "--mass", "95"], ["good", "--focal", "aa"]):
        done = command("check", *arguments, cwd=tmp_path)
        assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1), (
            done.stderr
        )
    assert not (tmp_path / "report").exists()


def test_options_choose_the_summary():
    options = ["--focal", "theta[1]", "--point", "mean", "--interval", "hdi", "--mass", "0.5"]
    (estimate,) = json.loads(command("check", SCHOOLS, "--json", *options).stdout)["estimates"]
    rows = [
        np.genfromtxt(
            (r for r in f.read_text().splitlines() if r[0] != "#"), delimiter=",", names=True
        )
        for f in SCHOOLS.glob("*.csv")
    ]
    draws = np.concatenate([chain["theta1"] for chain in rows])
    assert estimate["point"] == pytest.approx(draws.mean())
    assert np.mean((draws >= estimate["lower"]) & (draws <= estimate["upper"])) == pytest.approx(
        0.5, abs=1e-3
    )
    assert estimate["upper"] - estimate["lower"] < np.ptp(np.quantile(draws, [0.25, 0.75]))


def test_without_pango_the_other_formats_are_written(tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library pango')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    files = write_chains(tmp_path / "fit", {"a": np.random.default_rng(0).normal(size=(2, 50))})
    done = command("build", *files, "-o", tmp_path / "out")
    assert done.returncode == 0
    assert command("build", *files, "-o", tmp_path / "out", "--format", "pdf,md").returncode == 2
    assert "apt install libpango" in done.stderr
    assert (tmp_path / "out" / "appendix.md").exists()
    assert not (tmp_path / "out" / "appendix.pdf").exists()
