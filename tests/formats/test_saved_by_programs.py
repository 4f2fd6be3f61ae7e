"""One article and one workbook, as pandoc and LibreOffice save them."""

import shutil
import subprocess

import pytest

from metaphorist import InputError
from metaphorist.formats.tables import Table

BODY = [
    "The café’s prices soared last winter, and the town council drowned in complaints from "
    "people who had never written to it before. Nobody had seen the storm coming, although the "
    "well-known signs had been there since the first of the year.",
    "“We absorbed the costs for as long as we could,” said Zoë Marsh, who runs the bakery on "
    "Mill Lane. Her savings melted within a month, and the bank shut its ears. She attacked the "
    "plan at every meeting of the Chamber of Trade — and lost each time.",
    "A flood of visitors in the summer brought some relief. Wages crawled upwards, rents "
    "galloped, and the young drifted away to the cities of the North, where hope is said to grow "
    "on every corner and the streets are paved with work.",
]
NOTE = "This figure hides a mountain of debt."
ARTICLE = "\n\n".join(
    [
        "# The tide turns",
        f"{BODY[0]}^[{NOTE}]",
        "- Wages sink\n- Hope dies",
        "| Who | What |\n|---|---|\n| The bank | It fought [the tide](http://example.org/). |",
        *(f"In week {n} it went **thus**. {BODY[n % 3]}" for n in range(24)),
    ]
)
PLAIN = "\n\n".join(
    [
        *("The tide turns", BODY[0], "Wages sink", "Hope dies"),
        *("Who", "What", "The bank", "It fought the tide."),
        *(f"In week {n} it went thus. {BODY[n % 3]}" for n in range(24)),
        NOTE,
    ]
)
BY_PANDOC = {"docx": "docx", "odt": "odt", "rtf": "rtf", "html": "html", "xml": "tei", "md": "gfm"}
PAGE_LAYOUT = """<office:automatic-styles><style:page-layout style:name="page">
<style:page-layout-properties fo:page-width="21cm" fo:page-height="29.7cm" fo:margin="2cm">
<style:columns fo:column-count="{columns}" fo:column-gap="0.6cm"/></style:page-layout-properties>
<style:header-style><style:header-footer-properties fo:margin-bottom="0.5cm"/></style:header-style>
<style:footer-style><style:header-footer-properties fo:margin-top="0.5cm"/></style:footer-style>
</style:page-layout><style:style style:name="body" style:family="paragraph">
<style:paragraph-properties {style}/></style:style></office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">
<style:header><text:p>The Journal of Sinking Towns</text:p></style:header>
<style:footer><text:p>Winter issue, page <text:page-number/></text:p></style:footer>
</style:master-page></office:master-styles>"""
LAYOUTS = {
    "two-columns": PAGE_LAYOUT.format(columns=2, style='fo:text-indent="1cm"'),
    "justified": PAGE_LAYOUT.format(columns=3, style='fo:text-align="justify"'),
    "double-spaced": PAGE_LAYOUT.format(columns=1, style='fo:line-height="200%"'),
}


def flat_document(kind, body, styles=""):
    spaces = {name: name for name in ("office", "text", "table", "style")} | {
        "fo": "xsl-fo-compatible"
    }
    declared = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in spaces.items()
    )
    return (
        f'<?xml version="1.0" encoding="UTF-8"?><office:document {declared} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{styles}'
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    ).encode()


def sheet(name, *rows):
    def cell(value):
        if isinstance(value, str):
            return f"<table:table-cell><text:p>{value}</text:p></table:table-cell>"
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    lines = "".join(f"<table:table-row>{''.join(map(cell, r))}</table:table-row>" for r in rows)
    return f'<table:table table:name="{name}">{lines}</table:table>'


@pytest.fixture(scope="module")
def saved(tmp_path_factory, program, libreoffice):
    folder = tmp_path_factory.mktemp("article")
    for suffix, writer in BY_PANDOC.items():
        command = [program("pandoc"), "-s", "-f", "markdown-smart", "-t", writer]
        command += ["-M", "pagetitle=Ours", "-o", folder / f"pandoc.{suffix}"]
        subprocess.run(command, input=ARTICLE.encode(), check=True)
    shutil.copy(folder / "pandoc.docx", folder / "writer.docx")
    for suffix in ("odt", "rtf", "html"):
        libreoffice(suffix, folder / "writer.docx")
    body = "".join(f'<text:p text:style-name="body">{p}</text:p>' for p in PLAIN.split("\n\n") * 2)
    for name, styles in LAYOUTS.items():
        (folder / f"{name}.fodt").write_bytes(flat_document("text", body, styles))
    libreoffice("pdf", folder / "writer.docx", *folder.glob("*.fodt"))
    libreoffice("docx", folder / "writer.odt")
    return folder


@pytest.fixture(scope="module")
def workbooks(tmp_path_factory, libreoffice):
    folder = tmp_path_factory.mktemp("workbooks")
    header = ["Text", "year", "share"]
    posts = sheet("Posts", ["Our posts"], [""], header, [BODY[0], 1990, 0.1], [""], ["Go.", 1991])
    others = sheet("Replies", header, [BODY[1], 1992, 2.5]) + sheet("Notes", ["by"], ["Zoë"])
    (folder / "one.fods").write_bytes(flat_document("spreadsheet", posts + sheet("Empty", [""])))
    (folder / "three.fods").write_bytes(flat_document("spreadsheet", posts + others))
    merged = sheet("A", ["year", "text"], [1990, "Go."], ["", "Stop."])
    merged = merged.replace("office:value=", 'table:number-rows-spanned="2" office:value=')
    (folder / "merged.fods").write_bytes(flat_document("spreadsheet", merged))
    for suffix in ("xlsx", "xls", "ods"):
        libreoffice(suffix, *folder.glob("*.fods"))
    return folder


def metaphors(detector, text):
    """By sentence, in any order: a PDF has its notes at the foot of their page."""
    (document,) = detector.detect(text, model="bilstm-crf")["documents"]
    sentences = document["sentences"]
    return sorted([(t["text"], t["metaphor"]) for t in s["tokens"]] for s in sentences)


@pytest.mark.parametrize(
    "name",
    [f"pandoc.{suffix}" for suffix in BY_PANDOC]
    + [f"writer.{suffix}" for suffix in ("docx", "odt", "rtf", "html", "pdf")],
)
def test_an_article_has_the_same_metaphors_in_every_format(saved, read, detector, name):
    content = (saved / name).read_bytes()
    (document,) = read(name, content).documents
    assert metaphors(detector, document.text) == metaphors(detector, PLAIN)
    assert document.text.replace(NOTE, "").split() == PLAIN.replace(NOTE, "").split()
    if not name.endswith(".md"):
        assert read("misnamed.txt", content).documents == [document]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_pdfs_sentences_run_across_columns_and_pages(saved, read, detector, layout):
    (document,) = read("a.pdf", (saved / f"{layout}.pdf").read_bytes()).documents
    assert document.text.split() == PLAIN.split() * 2
    assert metaphors(detector, document.text) == metaphors(detector, f"{PLAIN}\n\n{PLAIN}")


def test_a_pdf_with_a_password_says_so(saved, read, libreoffice, tmp_path):
    source = shutil.copy(saved / "justified.fodt", tmp_path / "a.fodt")
    libreoffice(
        'pdf:writer_pdf_Export:{"EncryptFile":{"type":"boolean","value":"true"},'
        '"DocumentOpenPassword":{"type":"string","value":"x"}}',
        source,
    )
    with pytest.raises(InputError, match="password"):
        read("a.pdf", (tmp_path / "a.pdf").read_bytes())


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_workbook_gives_its_cells_as_they_were_typed(workbooks, read, suffix):
    result = read(f"a.{suffix}", (workbooks / f"one.{suffix}").read_bytes())
    assert [(d.id, d.text, d.columns) for d in result.documents] == [
        ("f:1", BODY[0], {"year": "1990", "share": "0.1"}),
        ("f:2", "Go.", {"year": "1991", "share": ""}),
    ]
    rows = Table.open(workbooks / f"one.{suffix}").rows()
    assert [(row.line, row.cells["year"]) for row in rows] == [(4, "1990"), (6, "1991")]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_no_sheet_is_passed_over_silently(workbooks, read, suffix):
    content = (workbooks / f"three.{suffix}").read_bytes()
    result = read("misnamed.csv", content)
    assert [(d.id, d.columns["sheet"]) for d in result.documents] == [
        ("f:Posts:1", "Posts"),
        ("f:Posts:2", "Posts"),
        ("f:Replies:1", "Replies"),
    ]
    assert "Notes" in result.notes.warnings[0]
    assert [d.text for d in read("a", content, sheet="replies").documents] == [BODY[1]]


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_a_cell_merged_over_rows_belongs_to_each(workbooks, read, suffix):
    documents = read("a", (workbooks / f"merged.{suffix}").read_bytes()).documents
    assert [document.columns["year"] for document in documents] == ["1990", "1990"]


def test_a_table_in_a_workbook_of_several_sheets_is_sure_or_refused(workbooks):
    assert Table.open(workbooks / "three.xlsx", column="by").sheet == "Notes"
    with pytest.raises(InputError, match="Posts, Replies, Notes"):
        Table.open(workbooks / "three.xlsx")
