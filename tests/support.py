"""Paths, simulated fits, and ways to read what the product wrote."""

import json
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock, patch

import numpy as np
from jsonschema import Draft202012Validator
from scipy.signal import lfilter

from bayesreport.backends.registry import load, read_files
from bayesreport.backends.stan.data import conform
from bayesreport.backends.stan.flow import Flow
from bayesreport.backends.stan.stan_model import StanModel
from bayesreport.documents.bundle import editions
from bayesreport.documents.markdown import to_markdown
from bayesreport.documents.templating import Subject, Templates
from bayesreport.fits.draws import Draws
from bayesreport.fits.fit import Fit
from bayesreport.language.parser import parse_program
from bayesreport.project.inputs import Inputs
from bayesreport.project.schema import Project
from bayesreport.rdata.rds import read_rds
from bayesreport.results.analysis import Analysis
from bayesreport.runs.study import Study

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
EXAMPLE = ROOT / "example_project"
SCHEMA = ROOT / "docs" / "evidence.schema.json"
SCHOOLS = EXAMPLE / "eight_schools"
SAMPLER = [
    "lp__",
    "accept_stat__",
    "stepsize__",
    "treedepth__",
    "n_leapfrog__",
    "divergent__",
    "energy__",
]


def expected(name):
    return json.loads((SHARED / "fits" / name / "expected.json").read_text())


def command(*arguments, **options):
    line = [sys.executable, "-m", "bayesreport", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, check=False, **options)


def autoregressive(rng, rho, shape=(4, 1000)):
    """Stationary chains with a standard normal marginal."""
    noise = rng.normal(size=(*shape[:-1], shape[-1] + 100))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise)[..., 100:]


def fit_of(arrays, **parts):
    return Fit(posterior=Draws.from_arrays(arrays), **parts)


def analysis_of(fit, **project):
    return Analysis(Study(project=Project.model_validate(project), fit=fit))


def statuses(report):
    return {check["id"]: check["status"] for check in report.evidence["checks"]}


def schema_errors(evidence):
    validator = Draft202012Validator(json.loads(SCHEMA.read_text(encoding="utf-8")))
    return [error.json_path for error in validator.iter_errors(evidence)]


def finding(report, name):
    return report.record.checks[name]


def texts(report):
    """The three documents as Markdown, with no figure drawn and plain spaces."""
    templates, subject = Templates(report.record.project), Subject.of(report.record)
    documents = editions(templates, subject, ["appendix", "manuscript", "checklist"])
    return {each.document.name: to_markdown(each).replace("\u00a0", " ") for each in documents}


def results_opening(report):
    return texts(report)["manuscript"].split("\n## Results\n\n")[1].split("\n\n")[0]


def write_chains(folder, columns, warmup_rows=0, **header):
    """CmdStan files for columns shaped (chain, row), with healthy sampler statistics."""
    folder.mkdir(parents=True, exist_ok=True)
    chains, rows = next(iter(columns.values())).shape
    rng = np.random.default_rng(0)
    settings = {"stan_version_major": 2, "stan_version_minor": 39, "stan_version_patch": 0}
    settings |= {
        "model": "m",
        "method": "sample",
        "num_samples": rows - warmup_rows,
        "num_warmup": 500,
    }
    settings |= {
        "save_warmup": "false",
        "thin": 1,
        "engine": "nuts",
        "max_depth": 10,
        "seed": 3,
    } | header
    for chain in range(chains):
        own = [
            rng.normal(size=rows),
            *(np.full(rows, v) for v in (0.9, 0.3, 3, 7, 0)),
            rng.normal(size=rows),
        ]
        table = np.column_stack([*own, *(values[chain] for values in columns.values())])
        lines = [",".join(map(repr, row)) for row in table.tolist()]
        lines.insert(warmup_rows, "# Adaptation terminated")
        comments = [f"# {key} = {value}" for key, value in (settings | {"id": chain + 1}).items()]
        text = "\n".join([*comments, ",".join([*SAMPLER, *columns]), *lines, ""])
        (folder / f"chain_{chain + 1}.csv").write_text(text, encoding="utf-8")
    return sorted(folder.glob("chain_*.csv"))


def stan_model_of(code, data=None):
    program = parse_program(code)
    return StanModel(
        program, code, conform(data, Flow(program), "data") if data is not None else {}
    )


def make_project(folder, toml, **files):
    """A project folder. A keyword such as `model_stan` names the file model.stan."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bayesreport.toml").write_text(toml, encoding="utf-8")
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / ".".join(name.rsplit("_", 1))).write_text(text, encoding="utf-8")
    return folder


# A normal mean with known unit SD, for which everything has a closed form.
MEAN_MODEL = """
data { int N; vector[N] y; }
parameters { real mu; }
model { mu ~ normal(0, 2); y ~ normal(mu, 1); }
"""
MEAN_DATA = {"N": 10, "y": [0.9, -0.3, 1.4, 0.2, 0.8, -0.6, 1.1, 0.5, 0.1, 0.9]}
MEAN_PROJECT = '[model]\nstan = "model.stan"\ndata = "data.json"\n'


def mean_project(folder, extra="", **files):
    return make_project(
        folder, MEAN_PROJECT + extra, **{"model_stan": MEAN_MODEL, "data_json": MEAN_DATA} | files
    )


def mean_posterior(prior_mean=0, prior_sd=2):
    precision = 10 + prior_sd**-2
    return (sum(MEAN_DATA["y"]) + prior_mean / prior_sd**2) / precision, precision**-0.5


def read_r(path, change=None):
    """The fit in an R file, after any change to the stored object."""
    stored = read_rds(path)
    if change:
        change(stored)
    with patch("bayesreport.backends.r.fits.read_objects", return_value={"": stored}):
        return read_files([path])


def put(holder, name, value):
    """Set an element of an R list."""
    if name not in holder.names:
        holder.attribute("names").value.append(name)
        holder.value.append(value)
    holder.value[holder.names.index(name)] = value


def loaded(fit):
    """A fit with all that its own model adds."""
    return load(Inputs(project=Project(), fit=fit), Mock())
