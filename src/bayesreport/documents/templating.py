"""Render a template into a document."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, FileSystemLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup
from platformdirs import user_cache_path

from bayesreport.backends.registry import advice_for
from bayesreport.checks.registry import check_ids
from bayesreport.documents import markup, numbers
from bayesreport.documents.page import Page
from bayesreport.documents.parts import Document
from bayesreport.documents.phrases import Phrases
from bayesreport.documents.sandbox import CompiledTemplates, Paragraphs, Sandbox, blame
from bayesreport.errors import ReportError
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.record import Evidence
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
        numbers.probability,
    ),
    *(markup.join, markup.english, markup.sentence, markup.capital, markup.article, markup.lines),
    *(markup.worded, markup.through),
)


def _finalize(value: object) -> Markup:
    if value is None:
        raise ValueError("a value that is not recorded was printed")
    return markup.escape(value)


def _public(owner: object) -> dict[str, Any]:
    names = (
        name for name in vars(type(owner)) if name[0] != "_" and name not in ("start", "finish")
    )
    return {name: getattr(owner, name) for name in names}


def evidence_context(evidence: Evidence) -> dict[str, Any]:
    """The names that the templates of a fit's documents see."""
    fit = evidence.measured
    return {
        "fit": fit,
        "settings": fit.settings,
        "model": fit.model,
        "results": fit.results,
        "checks": evidence.checks,
        "checks_in": check_ids,
        "advice_template": f"backends/{advice_for(fit.settings.programs)}.md.j2",
        "checklists": evidence.checklists,
        "adherence": evidence.adherence,
        "hypothesis_names": evidence.hypothesis_names,
    }


class Templates:
    """One Jinja environment, so that each template is compiled once for all the documents."""

    def __init__(self, labels: Labels, context: Mapping[str, Any]) -> None:
        project = labels.project
        self._labels = labels
        self.project, own = project, project.output.templates
        if own and not own.is_dir():
            raise ReportError(f"The folder of templates {own} does not exist.")
        default = FileSystemLoader(TEMPLATES)
        loaders = (
            [FileSystemLoader(own, "utf-8-sig"), PrefixLoader({"default": default}), default]
            if own
            else [default]
        )
        self._environment = Sandbox(
            loader=ChoiceLoader(loaders),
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
        self._page = Page()
        self._environment.filters |= {function.__name__: function for function in _FILTERS}
        self._environment.filters["trim"] = markup.escape
        self._environment.filters |= _public(Phrases(labels, self._page))
        self._environment.globals |= _public(self._page) | dict(context)
        self._environment.globals |= {
            "project": project,
            "limits": project.thresholds,
            "output": project.output,
            "labels": labels,
            "version": __version__,
        }

    def render(self, name: str, appendix: Document | None = None) -> Document:
        """Render `name.md.j2`. Its references may point into the appendix."""
        prefix = self._labels.project.output.prefix if name == "appendix" else ""
        self._page.start(name, prefix, appendix)
        try:
            return self._page.finish(self._environment.get_template(f"{name}.md.j2").render())
        except Exception as error:
            raise blame(error, self.project.output.templates) or error from None
