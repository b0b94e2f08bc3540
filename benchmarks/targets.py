"""Time bayesreport beside its peers. Usage: targets.py [GROUP ...]; see docs/performance.md."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import matplotlib
from platformdirs import user_cache_path

HERE = Path(__file__).parent
EXAMPLE = HERE.parent / "example_project"
SCHOOLS = EXAMPLE / "eight_schools"
OURS, PEER = ("-m", "bayesreport"), HERE / "peers.py"
# A fresh parent, so that the peak is that of the largest process in the command and not this one's.
MEASURE = """\
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def process(*arguments):
    """Wall seconds, CPU seconds and peak megabytes of one Python command, with no fit cached."""
    with tempfile.TemporaryDirectory() as cache:
        for compiled in user_cache_path("bayesreport").glob("templates-*"):
            shutil.copytree(compiled, Path(cache, "bayesreport", compiled.name))
        shutil.copy(user_cache_path("bayesreport") / "grammar", Path(cache, "bayesreport"))
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, sys.executable, *arguments],
            capture_output=True,
            text=True,
            env=os.environ | {"XDG_CACHE_HOME": cache, "MPLCONFIGDIR": matplotlib.get_cachedir()},
        )
        wall = time.perf_counter() - start
    status, cpu, peak = map(float, done.stdout.split())
    if status > ("check" in arguments):  # `check` exits with 1 when a check fails.
        sys.exit(done.stderr)
    return wall, cpu, peak


def call(function, *arguments):
    start, cpu = time.perf_counter(), time.process_time()
    function(*arguments)
    return time.perf_counter() - start, time.process_time() - cpu, None


def row(work, ours, peer=None):
    text = f"{work:38}{ours[0]:6.2f} s ({ours[1]:5.1f} CPU)"
    text += f"{ours[2]:6.0f} MB" if ours[2] else " " * 9
    if peer:
        text += f"  peer {peer[0]:6.2f} s ({peer[1]:5.1f} CPU)  {peer[0] / ours[0]:4.1f}x"
    print(text, flush=True)


def kernels(_):
    import arviz as az

    from bayesreport.stats.psis import leave_one_out
    from bayesreport.stats.summary import summarise

    draws, terms = inputs.autocorrelated(5000), inputs.log_likelihood(5000)
    summarise(draws[:10]), az.summary(draws[0])
    peer = call(az.summary, {"x": draws.transpose(1, 2, 0)})
    row("Diagnostics, 5,000 quantities", call(summarise, draws), peer)
    fit = az.from_dict({"x": draws[1]}, log_likelihood={"y": terms.transpose(1, 2, 0)})
    row("LOO, 5,000 observations", call(leave_one_out, terms), call(az.loo, fit))


def large(work):
    inputs.write_chains(chains := work / "chains", 5000)
    peer = process(PEER, "summary", chains)
    row("check, 5,000 quantities", process(*OURS, "check", chains), peer)
    html = process(*OURS, "build", chains, "--format", "html", "-o", work / "out")
    row("build HTML, 5,000 quantities", html, peer)


def small(work):
    html = process(*OURS, "build", SCHOOLS, "--format", "html", "-o", work / "out")
    row("build HTML, eight schools", html, process(PEER, "report", SCHOOLS))
    peer = min(process("-c", "import arviz") for _ in range(3))
    for arguments in (["--help"], ["priors", SCHOOLS / "model.stan"]):
        row(arguments[0], min(process(*OURS, *arguments) for _ in range(3)), peer)


def formats(work):
    row("check, eight schools", process(*OURS, "check", SCHOOLS))
    for name in ("md", "pdf", "docx", "tex"):
        built = process(*OURS, "build", SCHOOLS, "--format", name, "-o", work / name)
        row(f"build {name}, eight schools", built)
    script = "import sys, bayesreport; bayesreport.collect(sys.argv[1]).write(sys.argv[2])"
    row("Python, default formats", process("-c", script, SCHOOLS, work / "python"))


def derived(work):
    for size in (5000, 50_000):
        inputs.write_regression(folder := work / str(size), size)
        options = "--model", folder / "model.stan", "--data", folder / "data.json", "--format", "md"
        built = process(*OURS, "build", folder, *options, "-o", folder / "out")
        if not json.loads((folder / "out" / "evidence.json").read_text())["loo"]:
            sys.exit("The log-likelihood was not derived.")
        row(f"Derived, {size:,} observations", built)


def checklist(work):
    project = shutil.copytree(EXAMPLE, work / "project", ignore=shutil.ignore_patterns(".*"))
    row("Example checklist, cold", process(*OURS, "check", project))
    row("Example checklist, nothing changed", process(*OURS, "check", project))
    print("Sampled fits:", len(list(project.glob(".bayesreport-cache/**/*.nc"))))
    if "CMDSTAN" in os.environ:
        print("CmdStan's seconds for one compile and one fit:", flush=True)
        subprocess.run([sys.executable, PEER, "cmdstan", project], check=True)


def regression(work):
    fit = HERE.parent / "tests" / "fixtures" / "rstanarm" / "slopes.rds"
    row("check, varying slopes", process(*OURS, "check", fit))
    row("The same with --refit", process(*OURS, "check", fit, "--refit"))
    saved = process(
        *OURS, "build", fit, "--format", "md", "-o", work, "--save-fit", work / "fit.nc"
    )
    row("build md with --save-fit", saved)


GROUPS = {f.__name__: f for f in (kernels, large, small, formats, derived, checklist, regression)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:  # Compiles the templates, as any first use does.
        subprocess.run(
            [sys.executable, *OURS, "build", SCHOOLS, "-o", folder], capture_output=True, check=True
        )
    for name in sys.argv[1:] or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            GROUPS[name](Path(folder))
