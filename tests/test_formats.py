"""One report in every format, read back as its readers would read it."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from markdown_it import MarkdownIt
from PIL import Image
from pypdf import PdfReader
from support import SCHOOLS, command, make_project, write_chains

import bayesreport
from bayesreport.documents.pdf import to_pdfs

pytestmark = pytest.mark.needs("pandoc", "pango")

TYPED = r"σ & 50% <script> \input{x} {{7*7}} =1+1 a_b*c* $5"
SCRIPTS = "Žluťoučký Ωμέγα Жизнь"
UNASSIGNED = "\u0378"
SECRET = "The contents of a private file"
FORMATS = ["md", "html", "pdf", "docx", "tex"]
READ = [*FORMATS[:4], pytest.param("tex", marks=pytest.mark.needs("pdflatex"))]
PROJECT = """
title = 'Title {typed}'
authors = ["Ada Quillfeather"]
question = '{question}'
[model]
stan = "model.stan"
data = "data.json"
fit = ["chain_1.csv", "chain_2.csv", "chain_3.csv", "chain_4.csv"]
[sensitivity]
run = false
[quantities.mu]
label = '=Label {typed}'
[quantities.tau]
label = "Spread {unassigned}"
[priors.mu]
why = 'Reason {typed} [@own]'
[priors.tau]
why = "{scripts}"
[output]
bibliography = "own.bib"
dpi = 72
"""
OWN = '@book{own, author = {M{\\"u}ller, Eva}, title = {Tests \\& scores}, year = {1999}}'


@pytest.fixture(scope="module")
def server():
    """A web server that records what it is asked for."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.path)
            self.send_error(404)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.asked, running.url = [], f"http://127.0.0.1:{running.server_port}"
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running
        running.shutdown()


@pytest.fixture(scope="module")
def project(tmp_path_factory, server):
    folder = shutil.copytree(SCHOOLS, tmp_path_factory.mktemp("formats") / "project")
    secret = folder.parent / "secret.txt"
    secret.write_text(SECRET)
    question = (
        f'![a]({server.url}/a.png) <img src="{server.url}/b.png"> ![c]({secret.as_uri()}) '
        f'<link rel="attachment" href="{secret.as_uri()}"> \\input{{../secret.txt}}'
    )
    program = folder / "model.stan"
    # The whole program on one line, which is too long for any page.
    program.write_text(" ".join(re.sub("//.*", "", program.read_text()).split()))
    toml = PROJECT.format(typed=TYPED, question=question, scripts=SCRIPTS, unassigned=UNASSIGNED)
    return make_project(folder, toml, own_bib=OWN)


@pytest.fixture(scope="module")
def written(project):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOURCE_DATE_EPOCH", "1700000000")
        return bayesreport.collect(project).write(project.parent / "report", FORMATS)


@pytest.fixture(scope="module")
def folder(project, written):
    return project.parent / "report"


@pytest.fixture(scope="module")
def evidence(folder):
    return json.loads((folder / "evidence.json").read_text(encoding="utf-8"))


def pdf_text(file):
    return " ".join(page.extract_text() for page in PdfReader(file).pages)


def untagged(markup):
    shown = re.sub(r"<(script|style)\b.*?</\1>", "", markup, flags=re.DOTALL)
    parted = re.sub(r"</(td|th|p|h\d|w:p)>", " ", shown)
    return html.unescape(re.sub(r"<[^>]*>", "", parted))


def pdflatex(folder, name, out):
    line = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", f"-output-directory={out}"]
    return subprocess.run(
        [*line, name], cwd=folder, capture_output=True, text=True, errors="replace", check=False
    )


@pytest.fixture(scope="module")
def read(folder, tmp_path_factory):
    """The text that a reader of a document sees."""
    out, seen = tmp_path_factory.mktemp("latex"), {}

    def extract(file):
        if file.suffix == ".tex":
            for _ in range(2):
                done = pdflatex(folder, file.name, out)
                assert done.returncode == 0, done.stdout[-1500:]
            assert "undefined" not in done.stdout
            assert not re.findall(r"Overfull \\vbox|Overfull \\hbox \(\d\d", done.stdout)
            return pdf_text(out / f"{file.stem}.pdf")
        if file.suffix == ".pdf":
            return pdf_text(file)
        if file.suffix == ".docx":
            return untagged(zipfile.ZipFile(file).read("word/document.xml").decode())
        source = file.read_text(encoding="utf-8")
        markdown = MarkdownIt("commonmark").enable("table")
        return untagged(markdown.render(source) if file.suffix == ".md" else source)

    def text(name, format):
        if (name, format) not in seen:
            seen[name, format] = " ".join(extract(folder / f"{name}.{format}").split())
        return seen[name, format]

    return text


def squeezed(text):
    """A PDF does not record its spaces."""
    return "".join(text.split())


@pytest.mark.parametrize("format", READ)
@pytest.mark.parametrize("name", ["appendix", "manuscript"])
def test_each_format_prints_the_numbers_of_the_evidence(read, evidence, name, format):
    text = squeezed(read(name, format))
    assert [each["name"] for each in evidence["estimates"]] == ["mu", "tau"]
    for each in evidence["estimates"]:
        row = "".join(f"{each[key]:.1f}" for key in ("point", "sd", "lower", "upper"))
        assert row.replace("-", "−") in text
        assert f"{each['rhat']:.3f}{int(each['ess_bulk']):,}" in text
    for fact in f"{evidence['loo']['elpd']:.1f}".replace("-", "−"), evidence["fingerprint"][:16]:
        assert (fact in text) == (name == "appendix")


@pytest.mark.parametrize("format", ["html", "docx"])
def test_no_decimal_differs_between_formats(read, format):
    def decimals(format):
        return re.findall(r"−?\d+\.\d+", read("manuscript", format))

    assert len(decimals("md")) > 20
    assert decimals(format) == decimals("md")


@pytest.mark.parametrize("format", READ)
def test_the_authors_text_comes_out_as_typed(read, format):
    text = squeezed(read("appendix", format))
    for lead in ("Title", "=Label", "Reason"):
        assert squeezed(lead + TYPED) in text
    assert "Müller" in text
    assert "Tests&scores" in text


def test_the_authors_text_is_text_in_figures_and_tables(folder):
    assert squeezed(f"=Label {TYPED}") in squeezed(pdf_text(folder / "figures/posteriors.pdf"))
    assert "<script" not in (folder / "figures/posteriors.svg").read_text(encoding="utf-8")
    cells = {
        file.name: [
            cell for row in csv.reader(io.StringIO(file.read_text("utf-8"))) for cell in row
        ]
        for file in (folder / "tables").iterdir()
    }
    assert f"'=Label {TYPED}" in cells["estimates.csv"]
    assert f"'=Label {TYPED}" in cells["quantities.csv"]
    assert not [cell for table in cells.values() for cell in table if cell.startswith("=")]


@pytest.mark.parametrize("format", FORMATS[:4])
def test_other_scripts_are_kept(read, format):
    assert squeezed(SCRIPTS) in squeezed(read("appendix", format))


def test_latex_draws_the_letters_that_it_has_no_font_for(folder):
    preamble = (folder / "bayesreport-preamble.tex").read_text(encoding="utf-8")
    assert r"\DeclareUnicodeCharacter{0416}{\bayesreportglyph{0416}}" in preamble
    assert PdfReader(folder / "figures/glyphs/0416.pdf").pages[0].mediabox.width > 50


@pytest.mark.needs("pdflatex")
def test_a_missing_glyph_is_reported_and_never_blank(written, read, folder):
    assert sum("No font on this machine has U+0378." in note for note in written.notes) == 1
    figure = pdf_text(folder / "figures/posteriors.pdf")
    for text in (read("appendix", "pdf"), read("appendix", "tex"), figure):
        assert "Spread[U+0378]" in squeezed(text)


def test_the_same_inputs_give_the_same_bytes(project, written, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1700000000")
    monkeypatch.setenv("PYTHONHASHSEED", "7")
    done = command("build", project, "-o", tmp_path, "--format", ",".join(FORMATS))
    assert done.returncode == 0, done.stderr
    names = [file.relative_to(folder) for file in written.files]
    assert {name.suffix[1:] for name in names} >= set(FORMATS)
    assert [n for n in names if (tmp_path / n).read_bytes() != (folder / n).read_bytes()] == []


@pytest.mark.parametrize("format", READ)
def test_an_address_in_the_authors_text_is_printed_and_not_opened(read, server, format):
    text = squeezed(read("appendix", format))
    assert f"![a]({server.url}/a.png)" in text
    assert r"\input{../secret.txt}" in text
    assert squeezed(SECRET) not in text
    assert server.asked == []


def test_the_pdf_writer_opens_no_address_and_no_file(server, tmp_path):
    (tmp_path / "secret.txt").write_text(SECRET)
    (tmp_path / "style.css").write_text("p::after { content: 'Styled' }")
    page = (
        f'<link rel="attachment" href="{(tmp_path / "secret.txt").as_uri()}">'
        f'<link rel="stylesheet" href="{(tmp_path / "style.css").as_uri()}">'
        f'<p>Plain</p><img src="{server.url}/a.png">'
    )
    pdf = PdfReader(io.BytesIO(to_pdfs([page])[0]))
    assert pdf.pages[0].extract_text().strip() == "Plain"
    assert not pdf.attachments
    assert server.asked == []


@pytest.mark.needs("libreoffice")
def test_libreoffice_opens_the_word_file(folder, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    line = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path]
    subprocess.run([*line, folder / "manuscript.docx"], check=True, capture_output=True)
    text = squeezed(pdf_text(tmp_path / "manuscript.pdf"))
    assert squeezed(f"Title {TYPED}") in text
    assert "Table1.Posteriorestimates" in text
    assert PdfReader(tmp_path / "manuscript.pdf").pages[1].extract_text().split()[-1] == "2"


def test_word_has_native_tables_equations_and_captions(folder):
    xml = zipfile.ZipFile(folder / "manuscript.docx").read("word/document.xml").decode()
    for element in ("<w:tbl>", "<m:oMath>", "SEQ Figure", "SEQ Table", 'w:val="Heading1"'):
        assert element in xml


def paper(folder, body):
    return (
        f"\\documentclass{{article}}\\newcommand{{\\bayesreportpath}}{{{folder.as_posix()}/}}\n"
        "\\input{\\bayesreportpath bayesreport-preamble}\\input{\\bayesreportpath numbers}\n"
        f"\\begin{{document}}{body}\\end{{document}}\n"
    )


@pytest.mark.needs("pdflatex")
def test_fragments_and_live_numbers_compile_in_the_authors_paper(folder, evidence, tmp_path):
    body = r"""Live \bayesreport{estimates.mu.lower} and \bayesreport{fit.mass}.
        \input{\bayesreportpath manuscript-body}\input{\bayesreportpath checklist-body}
        \bibliographystyle{plainnat}\bibliography{references}"""
    (tmp_path / "paper.tex").write_text(paper(folder, body))
    shutil.copy(folder / "references.bib", tmp_path)
    assert pdflatex(tmp_path, "paper.tex", tmp_path).returncode == 0
    subprocess.run(["bibtex", "paper"], cwd=tmp_path, check=True, capture_output=True)
    for _ in range(2):
        done = pdflatex(tmp_path, "paper.tex", tmp_path)
    assert done.returncode == 0, done.stdout[-1500:]
    assert "undefined" not in done.stdout
    text = squeezed(pdf_text(tmp_path / "paper.pdf"))
    assert f"Live−{-evidence['estimates'][0]['lower']:.1f}and95%." in text
    assert "Tests&scores" in text


@pytest.mark.needs("pdflatex")
def test_latex_stops_at_an_unknown_name(folder, tmp_path):
    (tmp_path / "paper.tex").write_text(paper(folder, r"\bayesreport{estimates.nu.point}"))
    done = pdflatex(tmp_path, "paper.tex", tmp_path)
    assert done.returncode == 1
    assert "No value is named estimates.nu.point" in done.stdout


def test_the_numbers_command_prints_values_and_checks_a_manuscript(folder, evidence, tmp_path):
    mu = evidence["estimates"][0]
    done = command("numbers", folder, "estimates.mu.interval")
    assert f"[−{-mu['lower']:.1f},\u00a0{mu['upper']:.1f}]\n" == done.stdout
    (tmp_path / "paper.qmd").write_text(
        "{{< var bayesreport.fit.draws >}}\n{{< var bayesreport.estimates.mu.pont >}}\n"
    )
    done = command("numbers", folder, "--used-in", tmp_path / "paper.qmd")
    assert done.returncode != 0
    message = "line 2: No value is named estimates.mu.pont. Did you mean estimates.mu.point?"
    assert message in " ".join(done.stderr.split())


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, folder):
    """Opens a page. The test fails if the page logs anything or asks for another file."""
    context, trouble = browser.new_context(permissions=["clipboard-read", "clipboard-write"]), []

    def open_page(name):
        page, address = context.new_page(), (folder / f"{name}.html").as_uri()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda r: r.url == address or trouble.append(r.url[:80]))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert trouble == []


@pytest.mark.needs("chromium")
def test_the_table_of_quantities_searches_and_sorts_from_the_keyboard(visit, folder):
    with (folder / "tables/quantities.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if "theta" in row["quantity"]]
    ascending = [row["quantity"] for row in sorted(rows, key=lambda row: float(row["median"]))]
    page = visit("appendix")
    cells = page.locator("#all-quantities td:first-child")
    assert cells.count() == 18
    assert TYPED in cells.first.inner_text()
    page.get_by_label("Search").fill("THETA")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert [text.split()[0] for text in cells.all_inner_texts()] == ascending
    page.keyboard.press("Enter")
    assert [text.split()[0] for text in cells.all_inner_texts()] == ascending[::-1]


@pytest.mark.needs("chromium")
def test_a_button_copies_its_paragraph(visit):
    page = visit("manuscript")
    page.locator("p", has_text=re.compile(r"^Priors\.")).get_by_role("button").press("Enter")
    page.get_by_text("Copied").wait_for(timeout=5000)
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("Priors. ")
    assert TYPED in copied
    assert not copied.endswith(("Copy", "Copied"))


@pytest.mark.needs("chromium")
@pytest.mark.parametrize("name", ["appendix", "manuscript", "checklist"])
def test_a_page_fits_a_phone_and_its_links_lead_somewhere(visit, folder, name):
    page = visit(name)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every((i) => i.naturalWidth && i.alt)")
    links = page.evaluate("[...document.links].map((a) => a.getAttribute('href').split('#'))")
    assert links
    for file, id in links:
        assert (folder / (file or f"{name}.html")).read_text("utf-8").count(f' id="{id}"') == 1


def small_report(folder, output):
    chains = write_chains(folder, {"mu": np.random.default_rng(1).normal(size=(4, 300))})
    fit = json.dumps([chain.name for chain in chains])
    return bayesreport.collect(make_project(folder, f"[model]\nfit = {fit}\n[output]\n{output}"))


def test_figures_can_be_grey_tiffs_of_a_given_width(tmp_path):
    output = 'greyscale = true\nfigure_formats = ["tiff"]\ndpi = 127\nfigure_width = 90'
    small_report(tmp_path, output).write(tmp_path / "out", "md")
    files = list((tmp_path / "out/figures").glob("*.tiff"))
    assert len(files) > 3
    for file in files:
        with Image.open(file) as image:
            assert (image.format, image.info["dpi"], image.width) == ("TIFF", (127, 127), 450)
            assert image.mode == "L"
        with Image.open(file.with_suffix(".png")) as image:
            assert np.ptp(np.asarray(image.convert("RGB")), axis=2).max() == 0


def test_without_pandoc_the_other_formats_are_written(tmp_path, monkeypatch):
    report = small_report(tmp_path, "dpi = 72")
    monkeypatch.setenv("PATH", str(tmp_path))
    written = report.write(tmp_path / "out", "docx,md")
    assert {file.suffix for file in written.files} & {".md", ".docx"} == {".md"}
    assert sum("apt install pandoc" in note for note in written.notes) == 1


def test_a_named_format_that_cannot_be_written_is_an_error_after_the_rest(tmp_path):
    left = tmp_path / ".appendix.md.0123abcd.part"
    left.write_text("from a killed build")
    options = ["-o", tmp_path, "--format", "docx,md", "--set", "dpi=72"]
    done = command("build", SCHOOLS, *options, env=os.environ | {"PATH": ""})
    assert (done.returncode, "No docx file was written" in done.stderr) == (2, True)
    assert ((tmp_path / "appendix.md").exists(), left.exists()) == (True, False)
