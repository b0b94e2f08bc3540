"""Render a template into a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup
from platformdirs import user_cache_path

from bayesreport.backends.registry import advice_for
from bayesreport.checks.registry import check_ids
from bayesreport.documents import markup, numbers
from bayesreport.documents.data_names import DataNames
from bayesreport.documents.draft import Draft
from bayesreport.documents.page import Page
from bayesreport.documents.parts import Document
from bayesreport.documents.phrases import Phrases
from bayesreport.documents.precision import Precision
from bayesreport.documents.sandbox import CompiledTemplates, Paragraphs, Sandbox, blame
from bayesreport.errors import ReportError
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.paper import PaperEvidence
from bayesreport.evidence.record import Evidence
from bayesreport.evidence.term_names import words
from bayesreport.names import article, level_name
from bayesreport.project.schema import Project
from bayesreport.project.starter import toml_key
from bayesreport.version import __version__

TEMPLATES = Path(str(files("bayesreport_templates")))

_FILTERS = (
    *(numbers.fixed, numbers.significant, numbers.exact, numbers.beside, numbers.percent),
    *(
        numbers.stated_percent,
        numbers.spelled,
        numbers.counted,
        numbers.duration,
        numbers.ceiling,
        numbers.ess,
        numbers.bayes_factor,
    ),
    *(markup.join, markup.english, markup.sentence, markup.capital, markup.lines),
    markup.worded,
    article,
    level_name,
)


def _finalize(value: object) -> Markup:
    if value is None:
        raise ValueError("a value that is not recorded was printed")
    return markup.escape(value)


def _public(owner: object) -> dict[str, Any]:
    return {name: getattr(owner, name) for name in vars(type(owner)) if name[0] != "_"}


@dataclass(frozen=True, eq=False)
class Subject:
    """One model, as the templates are given it."""

    labels: Labels
    names: Mapping[str, Any]
    """What the templates see, besides the project."""
    namespace: str = ""
    """What precedes the id of each of its sections, figures and tables."""
    title: str = ""
    """What it is called, where it is one of a paper's models."""

    @classmethod
    def of(cls, evidence: Evidence, namespace: str = "", title: str = "") -> "Subject":
        """A fit, with its findings."""
        fit = evidence.measured
        names = {
            "fit": fit,
            "settings": fit.settings,
            "model": fit.model,
            "results": fit.results,
            "checks": evidence.checks,
            "advice_template": f"backends/{advice_for(fit.settings.programs)}.md.j2",
            "checklists": evidence.checklists,
            "adherence": evidence.adherence,
            "hypothesis_names": evidence.hypothesis_names,
        }
        return cls(evidence.labels, names, namespace, title)

    @classmethod
    def of_paper(cls, paper: PaperEvidence) -> "Subject":
        """Its templates are those under `paper/`."""
        each = {
            name: cls.of(own, name, own.project.model.label or name)
            for name, own in paper.models.items()
        }
        names = {"models": each, "rivals": paper.rivals, "unreported": tuple(paper.unreported)}
        return cls(Labels(paper.project), names)


def _loader(own: Path | None) -> BaseLoader:
    default = FileSystemLoader(TEMPLATES)
    if own is None:
        return default
    if not own.is_dir():
        raise ReportError(f"The folder of templates {own} does not exist.")
    theirs = FileSystemLoader(own, "utf-8-sig")
    return ChoiceLoader([theirs, PrefixLoader({"default": default}), default])


class Templates:
    """Renders the documents of a project. Each model's templates are loaded once for them all."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._loader = _loader(project.output.templates)
        self._draft = Draft()
        self._environments: dict[Subject, Sandbox] = {}

    def _environment(self, subject: Subject) -> Sandbox:
        if subject in self._environments:
            return self._environments[subject]
        environment = self._environments[subject] = Sandbox(
            loader=self._loader,
            bytecode_cache=CompiledTemplates(
                str(user_cache_path("bayesreport") / f"templates-{__version__}")
            ),
            auto_reload=False,
            # Autoescaping marks what macros return as markup. `finalize` does the escaping.
            autoescape=True,
            finalize=_finalize,
            undefined=StrictUndefined,
            extensions=[Paragraphs],
            optimized=False,
        )
        page, project = (
            Page(self._draft, subject.labels, subject.namespace, subject.title),
            subject.labels.project,
        )
        environment.filters |= {function.__name__: function for function in _FILTERS}
        environment.filters["trim"] = markup.escape
        phrases = Phrases(subject.labels, page)
        precision = Precision(subject.labels, getattr(subject.names.get("fit"), "outcomes", ()))
        for owner in (phrases, precision, DataNames(subject.labels, page, phrases)):
            environment.filters |= _public(owner)
        environment.globals |= _public(page) | dict(subject.names)
        environment.globals |= {
            "project": project,
            "limits": project.thresholds,
            "output": project.output,
            "labels": subject.labels,
            "version": __version__,
            "parameter_names": words()["parameters"],
            "checks_in": check_ids,
            "each": markup.each,
            "toml_key": toml_key,
            "macros": lambda name, of: self._environment(of).get_template(name).module,
            "embedded": lambda name, of: Markup(self._environment(of).get_template(name).render()),
        }
        return environment

    def render(self, name: str, subject: Subject, appendix: Document | None = None) -> Document:
        """Render `name.md.j2`. Its references may point into the appendix."""
        own = name.removeprefix("paper/")
        self._draft.start(own, self.project.output.prefix if own == "appendix" else "", appendix)
        try:
            template = self._environment(subject).get_template(f"{name}.md.j2")
            return self._draft.finish(template.render())
        except Exception as error:
            raise blame(error, self.project.output.templates) or error from None
