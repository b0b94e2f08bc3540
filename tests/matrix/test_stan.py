"""Each automatic check on Stan fits: quiet where the data follow the model, and not otherwise."""

import numpy as np
import pytest
from support import finding, statuses

import bayesreport
from bayesreport.backends.stan.data import to_json
from bayesreport.backends.stan.job import StanJob
from bayesreport.fits.draws import Draws
from bayesreport.jobs.sampling import Sampling

RNG = np.random.default_rng(3)
SOUND, SKEWED = RNG.normal(size=150), RNG.lognormal(0, 1.3, size=150) - 0.8
LIMIT, WEIGHTS = 0.8, RNG.uniform(0.5, 1.5, 150)
PRIORS = "b ~ normal(0, 5); s ~ normal(0, 5);"
EACH = "for (n in 1:N)"
# The parameters that each kind of data adds, and its likelihood.
KINDS = {
    "plain": ("", "y ~ normal(b, s);"),
    "truncated": ("", f"{EACH} y[n] ~ normal(b, s) T[-L, ];"),
    "missing": ("vector[K] y_mis;", "y ~ normal(b, s); y_mis ~ normal(b, s);"),
    "censored": ("", "y ~ normal(b, s); target += K * normal_lccdf(L | b, s);"),
    "censored, latent": ("vector<lower=L>[K] z;", "y ~ normal(b, s); z ~ normal(b, s);"),
    "censored by row": (
        "",
        f"{EACH} if (y[n] < L) y[n] ~ normal(b, s); else target += normal_lccdf(L | b, s);",
    ),
    "weighted": ("", f"{EACH} target += w[n] * normal_lpdf(y[n] | b, s);"),
}
OF_CHAINS = {"provenance", "convergence", "sampler", "histograms", "effective_sample_size"}


def program(kind="plain", priors=PRIORS):
    parameters, likelihood = KINDS[kind]
    return (
        "data { int N; int K; real L; vector[N] y; vector[N] w; }"
        f" parameters {{ real b; real<lower=0> s; {parameters} }} model {{ {priors} {likelihood} }}"
    )


def data_of(y, kind="plain"):
    seen = {"truncated": y > -LIMIT, "missing": np.arange(len(y)) >= 10}.get(kind, y < np.inf)
    seen = y < LIMIT if kind in ("censored", "censored, latent") else seen
    values = np.minimum(y, LIMIT) if kind == "censored by row" else y[seen]
    return {"N": len(values), "K": int((~seen).sum()), "L": LIMIT, "y": values, "w": WEIGHTS[seen]}


@pytest.fixture
def collected(tmp_path, workers):
    """Sample, perhaps change the columns, and check them against a program and its data."""

    def collect(code, data, change=None, checked=None, **options):
        job = StanJob(code, to_json(data), Sampling(2, 300, 800, 3, 1, 0.9, 10))
        arrays = workers.submit(job.run).result().arrays
        draws = Draws.from_arrays(arrays | (change(arrays) if change else {}))
        files = [tmp_path / f"chain_{chain}.csv" for chain in (1, 2)]
        for chain, file in enumerate(files):
            names = ",".join(name.replace("[", ".").rstrip("]") for name in draws.names)
            header = f"# method = sample\n# engine = nuts\n# max_depth = 10\n{names}"
            np.savetxt(file, draws.store[:, chain].T, "%.17g", ",", header=header, comments="")
        (tmp_path / "model.stan").write_text(code)
        model, cache = tmp_path / "model.stan", tmp_path / "cache"
        return bayesreport.collect(files, model=model, data=checked or data, cache=cache, **options)

    return collect


def having(report, *wanted):
    return {check for check, status in statuses(report).items() if status in wanted}


def alarms(report):
    return having(report, "caution", "fail")


@pytest.mark.parametrize("kind", ["plain", "truncated", "missing"])
def test_data_from_the_model_pass_and_skewed_data_do_not(collected, kind):
    report = collected(program(kind), data_of(SOUND, kind))
    assert having(report, "pass") >= OF_CHAINS | {"posterior_predictive"}
    assert not alarms(report)
    assert report.evidence["loo"]["observations"] == data_of(SOUND, kind)["N"]
    assert "posterior_predictive" in alarms(collected(program(kind), data_of(SKEWED, kind)))


@pytest.mark.parametrize("kind", ["censored", "censored, latent", "censored by row", "weighted"])
def test_what_replicates_cannot_follow_is_not_compared(collected, kind):
    code, data = program(kind), data_of(SOUND, kind)
    report = collected(code, data)
    assert having(report, "pass") >= OF_CHAINS and not alarms(report)
    assert statuses(report)["posterior_predictive"] == "not_run"
    (likelihood,) = report.record.measured.model.likelihoods
    assert likelihood.censored == (0 if kind == "weighted" else np.sum(SOUND >= LIMIT))
    assert (report.evidence["loo"] is None) == (kind in ("censored", "censored, latent"))
    assert "provenance" in alarms(collected(code, data, checked=data | {"y": data["y"] - 0.1}))


@pytest.mark.parametrize(
    ("priors", "check"),
    [
        ("b ~ normal(1, 0.1); s ~ normal(0, 5);", "effect_priors"),
        ("b ~ normal(0, 5); s ~ normal(0, 0.1);", "variance_priors"),
    ],
)
def test_a_prior_at_odds_with_the_data_is_found(collected, priors, check):
    assert check in alarms(collected(program(priors=priors), data_of(SOUND)))


FAULTS = {
    "convergence": lambda x: {"b": x["b"] + np.array([[0], [0.5]])},
    "histograms": lambda x: {"b": x["b"] + (np.random.default_rng(0).random((2, 800)) < 0.5)},
    "effective_sample_size": lambda x: {"b": np.repeat(x["b"][:, ::50], 50, axis=1)},
    "provenance": lambda x: {"b": x["b"] + 0.05},
    "sampler": lambda x: {"divergent__": x["divergent__"] + (np.arange(800) % 20 == 0)},
}


@pytest.mark.parametrize("check", FAULTS)
def test_a_fault_in_the_chains_is_found(collected, check):
    assert check in alarms(collected(program(), data_of(SOUND), FAULTS[check]))


def test_the_extra_runs_pass_a_sound_fit_and_find_faults(collected, tmp_path):
    of_runs = {"longer_run", "prior_predictive", "effect_priors", "variance_priors"}
    of_runs |= {"model_sensitivity"}

    def report(reach, likelihood, change=None, **priors):
        (tmp_path / "other.stan").write_text(program().replace("normal(b, s)", likelihood))
        variants = [{"label": name, "set": {name: prior}} for name, prior in priors.items()]
        models = [{"label": "other", "stan": str(tmp_path / "other.stan")}]
        settings = {
            "quantities": {"b": {"scale": "response"}, "s": {}},
            "sensitivity": {"widths": False, "priors": variants, "models": models},
            "prior_predictive": {"range": [-reach, reach], "draws": 200},
        }
        return collected(program(), data_of(SOUND + 1), change, refit=True, settings=settings)

    sound = report(60, "student_t(30, b, s)", b="normal(0, 2)", s="exponential(1)")
    assert having(sound, "pass") >= of_runs
    faulty = report(
        1,
        "normal(b - 2, s)",
        lambda x: {"b": x["b"] + 0.1, "lp__": 0 * x["lp__"]},
        b="normal(-2, 0.01)",
        s="gamma(4000, 1000)",
    )
    assert alarms(faulty) >= of_runs
    variant = finding(faulty, "variance_priors").variants[0]
    assert next(each.estimate.mean for each in variant.shifts if each.main.name == "s") > 3.5
