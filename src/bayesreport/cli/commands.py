"""The subcommands. Each imports what it needs, so that `--help` is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bayesreport.cli import terminal
from bayesreport.errors import ReportError
from bayesreport.version import __version__

if TYPE_CHECKING:
    from bayesreport.api.writing import Written

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Sources = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="SOURCE...",
        help="A project, files of draws, a folder of them, or fits as NAME=PATH.",
    ),
]
Model = Annotated[Path | None, typer.Option(metavar="FILE", help="The Stan program.")]
Data = Annotated[Path | None, typer.Option(metavar="FILE", help="Its data: a table, JSON or R’s.")]
Refit = Annotated[
    bool, typer.Option("--refit", help="Sample the longer run and the prior variants.")
]
Cache = Annotated[Path | None, typer.Option(metavar="DIR", help="Where sampled fits are kept.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Sample on this Dask cluster.")
]
Cores = Annotated[int | None, typer.Option(min=1, help="The most processors to sample on.")]
Chains = Annotated[
    int | None, typer.Option(min=1, help="How many chains follow one another in a table of draws.")
]
Focal = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A quantity or variable to report. Repeatable."),
]
Point = Annotated[str | None, typer.Option(metavar="median|mean", help="[default: median]")]
Interval = Annotated[
    str | None,
    typer.Option(metavar="eti|hdi", help="Equal-tailed or highest-density. [default: eti]"),
]
Mass = Annotated[float | None, typer.Option(help="The mass of each interval. [default: 0.95]")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Folder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Where to write.")]
DEFAULT_FORMATS = "md,html,pdf"
Formats = Annotated[
    list[str] | None,
    typer.Option(
        "--format",
        help="Any of md, html, pdf, docx and tex, with commas or repeated.",
        show_default=DEFAULT_FORMATS,
    ),
]
Look = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A key of [output]: paper, figure_width, figure_formats, dpi, greyscale, prefix, "
        "short_methods, group_figure, numbers, decimals, blind, "
        "bibliography, csl or templates. Repeatable.",
    ),
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that were edited or are not ours.")
]


def absolute(name: str) -> str:
    """A path on the command line is taken from the working folder, and not from the project's."""
    return str(Path(name).resolve()) if Path(name).suffix else name


def output_settings(pairs: list[str] | None) -> dict[str, object]:
    """`--set` options as keys of `[output]`. A key alone means true."""
    settings: dict[str, object] = {}
    for key, _, value in (pair.partition("=") for pair in pairs or ()):
        key = key.replace("-", "_")
        if key in ("bibliography", "templates"):
            value = str(Path(value).resolve())
        settings[key] = (
            value.split(",")
            if key == "figure_formats"
            else absolute(value)
            if key == "csl"
            else value or "true"
        )
    return settings


def _require_written(named: list[str] | None, written: "Written") -> None:
    """A default format may be missing. One that was asked for by name may not."""
    if named and written.unwritten:
        raise ReportError(f"No {' or '.join(written.unwritten)} file was written.")


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"bayesreport {__version__}")
        raise typer.Exit


@app.callback()
def root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Print it.")
    ] = False,
) -> None:
    """Check a Bayesian fit, and write its appendix, manuscript text and reviewer checklist."""


@app.command()
def build(
    sources: Sources = None,
    model: Model = None,
    data: Data = None,
    refit: Refit = False,
    output: Folder = Path("report"),
    format: Formats = None,
    title: Annotated[str | None, typer.Option(help="The study's title.")] = None,
    focal: Focal = None,
    point: Point = None,
    interval: Interval = None,
    mass: Mass = None,
    chains: Chains = None,
    guideline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="lecture, wambs, wambs-v2, barg, robust, jars, or a .toml file. Repeatable.",
        ),
    ] = None,
    look: Look = None,
    save_fit: Annotated[
        Path | None,
        typer.Option(metavar="FILE.nc", help="Save the draws, predictions and data for ArviZ."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs, and stop.")] = False,
    cache: Cache = None,
    scheduler: Scheduler = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Write the appendix, the Methods and Results text, and the checklist."""
    from bayesreport.documents.sharing import DrawingPool

    if dry_run:
        from bayesreport.api.sources import resolve_all
        from bayesreport.api.starting import work_table

        terminal.show_table(work_table(resolve_all(sources, model, data, refit, {}), cache))
        return
    settings = {
        "title": title,
        "output": {"guidelines": guideline and [absolute(each) for each in guideline]}
        | output_settings(look),
        "estimates": {"focal": focal, "point": point, "interval": interval, "mass": mass},
        "declared": {"chains": chains},
    }
    with terminal.progress() as progress, DrawingPool() as pool:
        pool.start()
        from bayesreport.api import Paper, collect
        from bayesreport.api.writing import DOCUMENTS
        from bayesreport.documents.bundle import parse_formats
        from bayesreport.documents.folder import require_unedited

        formats = parse_formats(format or DEFAULT_FORMATS)
        if not force:
            names = [f"{name}.{each}" for name in DOCUMENTS for each in formats]
            require_unedited(output, [*names, "evidence.json"])
        if save_fit:
            from bayesreport.saved.writing import require_writable

            require_writable(save_fit, force)
        report = collect(
            sources,
            model=model,
            data=data,
            refit=refit,
            settings=settings,
            cache=cache,
            scheduler=scheduler,
            cores=cores,
            progress=progress,
        )
        written = report.write_with(pool, output, formats, force, progress)
        models = report.models if isinstance(report, Paper) else {"": report}
        saved = {
            k: save_fit.with_stem(f"{save_fit.stem}{k and '-'}{k}") for k in models if save_fit
        }
        for name, path in saved.items():
            models[name].save_fit(path, force=force)
    for name, each in models.items():
        for status in ("fail", "caution"):
            if ids := [id for id, found in each.record.checks.items() if found.status == status]:
                typer.echo(f"{status.capitalize()}{name and ' in '}{name}: {', '.join(ids)}")
    terminal.show_written(written)
    for path in saved.values():
        typer.echo(f"Saved the fit as {path}. It holds the observed data.")
    _require_written(format, written)


@app.command()
def check(
    sources: Sources = None,
    model: Model = None,
    data: Data = None,
    refit: Refit = False,
    json: Json = False,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A published evidence.json to recompute.")
    ] = None,
    focal: Focal = None,
    point: Point = None,
    interval: Interval = None,
    mass: Mass = None,
    chains: Chains = None,
    cache: Cache = None,
    scheduler: Scheduler = None,
    cores: Cores = None,
) -> None:
    """Print the verdicts. The exit status is 1 if a check fails, or a published number differs."""
    from bayesreport.api.collecting import collect, recompute
    from bayesreport.api.paper import Paper
    from bayesreport.evidence import verification
    from bayesreport.evidence.serialise import dumps

    settings = {
        "estimates": {"focal": focal, "point": point, "interval": interval, "mass": mass},
        "declared": {"chains": chains},
    }
    if against:
        published = verification.read_published(against)
        with terminal.progress() as progress:
            verified = recompute(
                published, sources, model, data, refit, cache, scheduler, progress, cores
            )
        typer.echo(dumps(verified), nl=False) if json else terminal.show_verification(verified)
        raise typer.Exit(int(bool(verified.differences)))
    with terminal.progress() as progress:
        report = collect(
            sources,
            model=model,
            data=data,
            refit=refit,
            settings=settings,
            cache=cache,
            scheduler=scheduler,
            cores=cores,
            progress=progress,
        )
    if json:
        typer.echo(dumps(report.evidence).encode(), nl=False)
    else:
        from bayesreport.documents.verdicts import verdicts

        for name, each in (report.models if isinstance(report, Paper) else {"": report}).items():
            typer.echo(f"\n{name}\n" * bool(name), nl=False)
            terminal.show_verdicts(verdicts(each.record))
    for name, error in report.record.unreported.items() if isinstance(report, Paper) else ():
        typer.echo(f"\n{name} is not reported. {error}", err=True)
    raise typer.Exit(int(report.failed))


@app.command()
def priors(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A Stan program.")],
    data: Data = None,
    json: Json = False,
) -> None:
    """Print the prior of each parameter."""
    from bayesreport.backends.registry import open_model
    from bayesreport.cli.priors import as_json, as_table

    if json:
        typer.echo(as_json(open_model(model).describe(data)))
    else:
        terminal.show_table(as_table(open_model(model).describe(data)))


@app.command()
def init(
    sources: Sources = None,
    model: Model = None,
    data: Data = None,
    output: Folder = Path(),
    force: Force = False,
) -> None:
    """Write a bayesreport.toml, filled in as far as the fit or the program allows."""
    from bayesreport.api.starting import init

    typer.echo(f"Wrote {init(sources or [], model, data, output, force)}. Fill in what you know.")


@app.command()
def prereg(
    project: Annotated[
        Path, typer.Argument(metavar="PROJECT", help="A folder with bayesreport.toml.")
    ],
    output: Folder = Path("report"),
    format: Formats = None,
    calibration: Annotated[
        int | None, typer.Option(metavar="N", help="Check calibration on N simulated data sets.")
    ] = None,
    design: Annotated[
        int | None, typer.Option(metavar="N", help="Analyse the design on N simulated data sets.")
    ] = None,
    look: Look = None,
    freeze: Annotated[
        bool | None,
        typer.Option("--freeze/--draft", help="[default: freeze if no placeholder is left]"),
    ] = None,
    reason: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Why a frozen plan is amended.")
    ] = None,
    cache: Cache = None,
    scheduler: Scheduler = None,
    cores: Cores = None,
    force: Force = False,
) -> None:
    """Write the preregistration attachment, and freeze the plan."""
    from bayesreport.api import preregister

    settings = {
        "preregistration": {"calibration": calibration, "design": design},
        "output": output_settings(look),
    }
    with terminal.progress() as progress:
        written = preregister(
            project,
            output,
            format or DEFAULT_FORMATS,
            freeze=freeze,
            reason=reason,
            settings=settings,
            force=force,
            cache=cache,
            scheduler=scheduler,
            cores=cores,
            progress=progress,
        )
    terminal.show_written(written)
    _require_written(format, written)


@app.command()
def numbers(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a built report.")],
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Values to print.")
    ] = None,
    used_in: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Check the names that a .qmd or .tex file uses."),
    ] = None,
) -> None:
    """List the reported values by name. An unknown name is an error."""
    from bayesreport.documents.live_numbers import check_uses, look_up, read_numbers

    values = read_numbers(folder)
    for file in used_in or ():
        typer.echo(f"{file}: {check_uses(values, file)} names, all known.")
    for name in names or ():
        typer.echo(look_up(values, name))
    if not names and not used_in:
        terminal.show_table([["Name", "Value"], *map(list, values.items())])
