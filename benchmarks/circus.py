"""How many of the fits in easystats/circus are understood: python circus.py CHECKOUT [NAME ...]

No file is opened in R. Where a fit stores its own LOO or mean prediction, ours is set beside it.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

import bayesreport
from bayesreport.backends.r.fits import read_fit
from bayesreport.backends.r.stanfit import read_draws
from bayesreport.documents.bundle import editions
from bayesreport.documents.templating import Subject, Templates


def disagreements(path, report):
    """Each result that the file holds, and whether ours differs from it."""
    fit, evidence = read_fit(path), report.evidence
    stored = fit.stored["criteria"]["loo"] if fit.stored["criteria"].value else fit.stored["loo"]
    if len(stored["estimates"].value) and evidence["loo"]:
        yield "LOO", abs(stored["estimates"].value[0] - evidence["loo"]["elpd"]) > 0.1
    theirs = read_draws(fit.stored["stanfit"], "") if fit.stored["stanfit"].attributes else ()
    if "mean_PPD" in theirs and np.isfinite(theirs["mean_PPD"]).all():
        (ours,) = report.to_datatree().posterior_predictive.values()
        means, other = ours.to_numpy().mean(axis=-1), theirs["mean_PPD"]
        shift, ratio = (means.mean() - other.mean()) / other.std(), means.std() / other.std()
        yield "mean prediction", abs(shift) > 0.2 or not 0.85 < ratio < 1.15


def main(checkout, *names):
    counts = Counter()
    for path in sorted(Path(checkout, "data").glob("*.rda")):
        package = path.stem.partition("_")[0]
        if package not in ("brms", "stanreg") or (names and path.stem not in names):
            continue
        start, report = time.perf_counter(), bayesreport.collect(path)
        record, seconds = report.record, time.perf_counter() - start
        documents = ["appendix", "manuscript", "checklist"]
        editions(Templates(record.project), Subject.of(record), documents)
        provenance, predictions = (record.checks[k] for k in ("provenance", "posterior_predictive"))
        passed = provenance.status == "pass"
        whole = passed and bool(record.measured.loo) and not predictions.why
        compared = dict(disagreements(path, report)) if passed else {}
        found = {"reported": 1, "passed": passed, "with LOO and predictions": whole}
        found |= {"failed": provenance.status == "fail", "compared": bool(compared)}
        counts.update(
            {(package, k): v for k, v in (found | {"wrong": any(compared.values())}).items()}
        )
        note = provenance.detail or ("" if whole else predictions.why or "no LOO")
        wrong = [f"{name} differs" for name, differs in compared.items() if differs]
        print(f"{path.stem:26} {seconds:5.1f} s  {provenance.status:8} {note}", *wrong, flush=True)
    for (package, what), count in counts.items():
        print(f"{package}: {int(count)} {what}")


if __name__ == "__main__":
    main(*sys.argv[1:])
