"""All the files of a set of documents, in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bayesreport.documents import parts
from bayesreport.documents.bibtex import to_bibtex
from bayesreport.documents.citations import Library
from bayesreport.documents.edition import Edition
from bayesreport.documents.html import HtmlWriter
from bayesreport.documents.markdown import to_markdown
from bayesreport.documents.pdf import to_pdfs
from bayesreport.documents.sharing import DrawingPool
from bayesreport.documents.templating import Subject, Templates
from bayesreport.errors import MissingProgram, ReportError
from bayesreport.evidence.labels import Labels
from bayesreport.evidence.spreadsheets import to_csv
from bayesreport.figures import fonts
from bayesreport.progress import Progress

FORMATS = {"md": "png", "html": "svg", "pdf": "svg", "docx": "png", "tex": "pdf"}
"""Each format, and the kind of figure file that it uses."""


@dataclass
class Bundle:
    """Files by their relative paths, and what the user should be told."""

    files: dict[str, bytes] = field(default_factory=dict)
    placeholders: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unwritten: list[str] = field(default_factory=list)


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    """Formats from a list, or from text with commas."""
    names = (formats if isinstance(formats, str) else ",".join(formats)).split(",")
    chosen = list(dict.fromkeys(filter(None, (name.strip(" .").lower() for name in names))))
    if unknown := [name for name in chosen if name not in FORMATS] or ["Nothing"] * (not chosen):
        raise ReportError(f"{unknown[0]} is not a format. Choose from {', '.join(FORMATS)}.")
    return chosen


def editions(templates: Templates, subject: Subject, names: Sequence[str]) -> list[Edition]:
    """Render documents. The later ones may point into the first."""
    library, first = Library(templates.project), templates.render(names[0], subject)
    rest = (Edition(templates.render(name, subject, first), library, first) for name in names[1:])
    return [Edition(first, library), *rest]


def _draw(*request: object) -> dict[str, bytes]:
    from bayesreport.figures.drawing import draw

    return draw(*request)  # type: ignore[arg-type]


def _documents(
    format: str,
    documents: Sequence[Edition],
    images: Mapping[str, bytes],
    labels: Labels,
    quantities: str,
    pool: DrawingPool,
) -> dict[str, bytes]:
    output, names = labels.project.output, [f"{each.document.name}.{format}" for each in documents]
    if format == "tex":
        from bayesreport.documents.latex import PREAMBLE, preamble, to_latex

        texts = {}
        for name, edition in zip(names, documents, strict=True):
            texts[name.replace(".tex", "-body.tex")], texts[name] = to_latex(edition, output)
        own = PREAMBLE if len(documents) > 1 else f"{documents[0].document.name}-preamble.tex"
        support = {
            own if name == PREAMBLE else name: file
            for name, file in preamble(texts.values()).items()
        }
        return support | {
            name: text.replace(f"\\input{{{PREAMBLE}}}", f"\\input{{{own}}}", 1).encode()
            for name, text in texts.items()
        }
    if format == "docx":
        from bayesreport.documents.word import to_word

        contents = [to_word(edition, images, output) for edition in documents]
    elif format == "pdf":
        pages = [HtmlWriter(edition, images, output, printed=True).page() for edition in documents]
        shares = pool.share(to_pdfs, [(pages[:1],), (pages[1:],)][: len(pages)], worthwhile=True)
        contents = [pdf for share in shares for pdf in share]
    elif format == "html":
        contents = [
            HtmlWriter(edition, images, output, quantities=quantities).page().encode()
            for edition in documents
        ]
    else:
        contents = [to_markdown(edition).encode() for edition in documents]
    return dict(zip(names, contents, strict=True))


def bundle(
    documents: Sequence[Edition],
    labels: Labels,
    formats: Sequence[str],
    progress: Progress,
    pool: DrawingPool,
    quantities: str = "",
) -> Bundle:
    """The documents in each format, with their figures, tables and references."""
    output, made = labels.project.output, Bundle()
    found = [(edition, part) for edition in documents for part in edition.walk()]
    keys = (key for _, part in found if isinstance(part, parts.Citation) for key in part.keys)
    bibliography = "references" if len(documents) > 1 else documents[0].document.name
    made.files[f"{bibliography}.bib"] = to_bibtex(documents[0].library.find(keys)).encode()
    left = dict.fromkeys(p for _, p in found if isinstance(p, parts.Todo))
    made.placeholders = [each.text + f" ({each.key})" * bool(each.key) for each in left]
    for edition, part in found:
        if isinstance(part, parts.Table):
            rows = (map(edition.plain, row) for row in (part.header, *part.rows))
            made.files.setdefault(f"tables/{edition.file(part)}.csv", to_csv(rows).encode())

    figures = {
        edition.file(part): part for edition, part in found if isinstance(part, parts.Figure)
    }
    kinds = sorted({FORMATS[format] for format in formats} | set(output.figure_formats))
    progress.stage("Drawing figures", len(figures))
    requests = [(each.function, each.subjects, each.labels, kinds) for each in figures.values()]
    drawn = dict(
        zip(
            figures,
            pool.share(_draw, requests, len(requests) * len(kinds) > 14, progress),
            strict=True,
        )
    )
    made.files |= {
        f"figures/{id}.{kind}": files[kind] for id, files in drawn.items() for kind in kinds
    }

    progress.stage("Writing documents", len(formats))
    for format in formats:
        images = {id: files[FORMATS[format]] for id, files in drawn.items()}
        try:
            made.files |= _documents(format, documents, images, labels, quantities, pool)
        except MissingProgram as missing:
            made.unwritten.append(format)
            made.notes += [str(missing)] * (str(missing) not in made.notes)
        progress.advance()
    lettering = "".join(files["text"].decode() for files in drawn.values())
    if absent := sorted(fonts.missing(lettering + "".join(map(to_markdown, documents)))):
        codes = ", ".join(f"U+{ord(character):04X}" for character in absent[:10])
        made.notes.append(
            f"No font on this machine has {codes}. In figures, PDF and LaTeX, each stands as "
            "its number. Install a font that has it, such as one of the Noto fonts."
        )
    return made
