"""What the benchmarks are compared with. Usage: peers.py summary|report|cmdstan FOLDER."""

import json
import shutil
import sys
import tempfile
import time
from pathlib import Path


def summary(folder):
    """pandas reads the chains and ArviZ summarises them."""
    import arviz as az
    import numpy as np
    import pandas as pd

    chains = [pd.read_csv(path, comment="#") for path in sorted(folder.glob("*.csv"))]
    az.summary({"theta": np.stack([chain.filter(like="theta") for chain in chains])})


def report(folder):
    """The tables and figures of the eight schools appendix, with ArviZ."""
    import arviz as az
    import matplotlib.pyplot as plt
    import numpy as np
    from scipy import stats

    fit = az.from_cmdstan(sorted(map(str, folder.glob("*.csv"))))
    data, rng = json.loads((folder / "data.json").read_text()), np.random.default_rng(0)
    draws, focal = fit.posterior, ["mu", "tau"]
    prior = {"mu": rng.normal(0, 20, (1, 1000)), "tau": np.abs(rng.normal(0, 10, (1, 1000)))}
    effects = rng.normal(prior["mu"][..., None], prior["tau"][..., None], (1, 1000, 8))
    fit.extend(
        az.from_dict(
            prior=prior,
            observed_data={"y": data["y"]},
            prior_predictive={"y": rng.normal(effects, data["se"])},
            posterior_predictive={"y": rng.normal(draws["theta"], data["se"])},
            log_likelihood={"y": stats.norm.logpdf(data["y"], draws["theta"], data["se"])},
        )
    )
    plots = [
        lambda: az.plot_trace(fit, focal),
        lambda: az.plot_rank(fit, focal),
        lambda: az.plot_autocorr(fit, focal, combined=True),
        lambda: az.plot_posterior(fit, focal, kind="hist"),
        lambda: az.plot_energy(fit),
        lambda: az.plot_forest(fit, var_names="theta", combined=True),
        lambda: az.plot_dist_comparison(fit, var_names=focal),
        lambda: az.plot_ppc(fit, num_pp_samples=50),
        lambda: az.plot_ppc(fit, group="prior", num_pp_samples=50),
    ]
    with tempfile.TemporaryDirectory() as out:
        Path(out, "tables.html").write_text(
            az.summary(fit).to_html() + str(az.loo(fit, var_name="y"))
        )
        for number, plot in enumerate(plots):
            plot()
            plt.savefig(Path(out, f"{number}.svg"))
            plt.close("all")


def cmdstan(folder):
    """Compile and fit the example's main model once, and print the seconds that each took."""
    import cmdstanpy

    from bayesreport.backends.stan.finding_files import bind_program
    from bayesreport.project.schema import DataTable

    program, table = folder / "models" / "binomial.stan", folder / "data" / "afterlife.csv"
    data = bind_program(program, table, DataTable(constants={"trials": 3})).stan.data
    with tempfile.TemporaryDirectory() as work:
        start = time.perf_counter()
        model = cmdstanpy.CmdStanModel(stan_file=shutil.copy(program, work))
        compiled = time.perf_counter()
        model.sample(data, iter_warmup=500, adapt_delta=0.9, seed=1, show_progress=False)
        print(compiled - start, time.perf_counter() - compiled)


if __name__ == "__main__":
    {"summary": summary, "report": report, "cmdstan": cmdstan}[sys.argv[1]](Path(sys.argv[2]))
