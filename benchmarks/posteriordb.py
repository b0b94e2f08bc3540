"""Count what can be derived for each program of a stan-dev/posteriordb checkout.

    python benchmarks/posteriordb.py CHECKOUT [--show] [NAME...]

The draws are random points near the origin of the unconstrained scale. The self-check holds at any
point, so no sampling is needed. `--show` prints each program's priors and likelihood for reading.
"""

import json
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np

from bayesreport.backends.stan import engine
from bayesreport.backends.stan.data import conform, to_json
from bayesreport.backends.stan.derive import Deriver
from bayesreport.backends.stan.describe import describe
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.errors import NotDerivable
from bayesreport.language.parser import read_program
from bayesreport.language.printer import show_program
from bayesreport.reasons import Reason
from bayesreport.workers import Workers


def data_for(database: Path, model: str) -> dict:
    posteriors = (
        json.loads(p.read_text()) for p in sorted((database / "posteriors").glob("*.json"))
    )
    names = [p["data_name"] for p in posteriors if p["model_name"] == model]
    files = [f for name in names if (f := database / "data" / "data" / f"{name}.json.zip").exists()]
    if not files:
        return {}
    with zipfile.ZipFile(min(files, key=lambda file: file.stat().st_size)) as archive:
        return json.loads(archive.read(archive.namelist()[0]))


def random_draws(code: str, data: str) -> dict:
    size = engine._load(code, data).param_unc_num()
    rng = np.random.default_rng(1)
    for centre in (0, -2, 2):
        values, density = engine.constrain(code, data, centre + rng.uniform(-0.3, 0.3, (40, size)))
        if np.isfinite(density).sum() > 2:
            return {name: array[np.isfinite(density)][:20] for name, array in values.items()}
    raise NotDerivable(Reason("job_refused", "no random point has a finite density"))


def examine(path: Path, database: Path, workers: Workers, counts: Counter) -> str:
    program, code = read_program(path)
    data = data_for(database, path.stem)
    stan = StanModel(program, code, conform(data, Flow(program), "data") if data else {})
    model = describe(stan)
    counts["priors table"] += bool(model.priors)
    counts["every prior classified"] += all(p.family != "unrecognised" for p in model.priors)
    if "--show" in sys.argv:
        for p in model.priors:
            print(
                "   ",
                p.parameter,
                p.family,
                p.arguments,
                p.lower,
                p.upper,
                p.level,
                p.statement or "",
            )
        print("   ", model.likelihoods, model.groups)
    if not data:
        return "the checkout lacks its data"
    try:
        values = workers.evaluate(random_draws, show_program(program), to_json(stan.data)).result()
        deriver = Deriver(stan, values, workers)
        terms = deriver.terms()
        counts["log-likelihood"] += 1
        for outcome in terms.log_lik:
            replicates = deriver.replicates(outcome, 20, 1)
            assert len(deriver.observed(outcome)) == len(replicates)
            if not np.isfinite(replicates).all(axis=0).any():
                raise NotDerivable(Reason("job_refused", "no replicate is finite"))
        counts["replicates"] += 1
    except NotDerivable as reason:
        return str(reason)
    return f"ok {deriver.sizes}"


def main() -> None:
    checkout, *names = (argument for argument in sys.argv[1:] if argument != "--show")
    database, counts = Path(checkout) / "posterior_database", Counter()
    with Workers(1) as workers:
        for path in sorted((database / "models" / "stan").glob("*.stan")):
            if not names or path.stem in names:
                counts["programs"] += 1
                start = time.perf_counter()
                result = examine(path, database, workers, counts)
                print(f"{path.stem}: {result} ({time.perf_counter() - start:.1f} s)", flush=True)
    print(dict(counts))


if __name__ == "__main__":
    main()
