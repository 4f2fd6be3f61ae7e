import pytest

PROSE = "<p>The economy is <a href='/e'>sinking</a> &mdash; fast, and <b>no</b>body knows why.</p>"
SEEN = "The economy is sinking — fast, and nobody knows why."


@pytest.mark.parametrize(
    "page",
    [
        f"<html><head><title>Site</title><style>p{{}}</style></head><nav>Home</nav>{PROSE}",
        f"<header><h2>Site</h2></header><article>{PROSE}</article><footer>Ours</footer>",
        f"<div>Sign in</div><div><main>{PROSE}</main><div>Most read</div></div>",
        f"<ul><li><a href='/'>Home</a><li><a href='/n'>News</a></ul>{PROSE}<aside>Buy</aside>",
        f"<div class='x Menu'>Home</div><div class='sidebar'>{PROSE}</div>",
        f"<div aria-hidden='true'>{PROSE}</div><div role='dialog'>Accept cookies</div>",
        f"<script>go()</script><p hidden>No</p><p style='display: none'>No</p>{PROSE}<!-- No -->",
        "<div>" * 2000 + PROSE,
    ],
)
def test_a_page_gives_its_prose_without_the_site_around_it(paragraphs, page):
    assert paragraphs("a.html", page) == [SEEN]


def test_an_articles_own_header_notes_and_verse_are_kept(paragraphs):
    page = """<header><h1>Title</h1></header><article><header>By us</header><p>One<br>
    two.<sup><a href="#n">1</a></sup></p><pre>Up\nand away</pre><pre><code>x()</code></pre>
    </article><aside class="footnotes"><p>A note.</p></aside>"""
    assert paragraphs("a.html", page) == ["Title", "By us", "One\ntwo.", "Up\nand away", "A note."]


def test_a_page_saved_as_a_single_file(paragraphs):
    content = (
        'MIME-Version: 1.0\r\nContent-Type: multipart/related; boundary="b"\r\n\r\n--b\r\n'
        "Content-Type: text/html\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n"
        "<p>The caf=C3=A9 sa=\r\nnk.</p>\r\n--b--\r\n"
    )
    assert paragraphs("a.mhtml", content) == ["The café sank."]


def test_markdown_gives_what_a_reader_sees(paragraphs):
    source = (
        "---\ntitle: Ours\n---\n# Hope dies {#top}\n"
        'We *fought* [the tide](http://example.org "More").[^1]\n\n![a plot](p.png)\n\n'
        "```\ngo()\n```\n\n- [x] Salt &amp; fire\n- Ice\n\n<!-- no -->\n\n[^1]: Once.\n"
    )
    expected = ["Hope dies", "We fought the tide.", "Salt & fire", "Ice", "Once."]
    assert paragraphs("a.md", source) == expected
    assert paragraphs("a.md", source.replace("\n", "\r\n").encode("utf-16")) == expected


def test_tei_gives_its_body_in_its_edited_form(paragraphs):
    source = """<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><title>No</title></teiHeader>
    <text><front><p>No</p></front><body><div><head>Hope</head><p>It <hi>col</hi>
    <lb break="no"/>lapsed<note>A note.</note> <choice> <sic>teh</sic> <corr>the</corr> </choice>
    <del>last</del> <fw>12</fw>next&nbsp;day.</p><lg><l>Up</l><l>and away</l></lg>
    <p><w>It</w><w>sank</w><pc>.</pc></p></div></body></text></TEI>"""
    assert paragraphs("a.xml", source) == [
        *("Hope", "It collapsed the next\xa0day.", "Up\nand away", "It sank.", "A note.")
    ]


@pytest.mark.parametrize(
    "records",
    [
        '<text id="a" year="1990">Go.</text><text id="b" year="1991"><p>Stop.</p></text>',
        '<post id="a"><year>1990</year><text>Go.</text></post>'
        "<post><id>b</id><year>1991</year><text>Stop.</text></post>",
    ],
)
def test_xml_records_are_documents(read, records):
    documents = read("a.xml", f"<all>{records}</all>").documents
    assert [(d.id, d.columns, d.text) for d in documents] == [
        ("a", {"year": "1990"}, "Go."),
        ("b", {"year": "1991"}, "Stop."),
    ]


def test_no_other_file_is_read_through_an_entity_or_an_inclusion(read, archive, tmp_path):
    (other := tmp_path / "other.txt").write_text("elsewhere")
    (dtd := tmp_path / "other.dtd").write_text('<!ENTITY d "elsewhere">')
    doctype = (
        f'<!DOCTYPE a SYSTEM "{dtd.as_uri()}" '
        f'[<!ENTITY e SYSTEM "{other.as_uri()}"><!ENTITY own "Hope">]>'
    )
    include = f'<include xmlns="http://www.w3.org/2001/XInclude" href="{other}" parse="text"/>'
    result = read("a.xml", f"{doctype}<a><p>&own; &e; &d; died.</p>{include}</a>")
    assert result.documents[0].text == "Hope died."
    assert "entities" in result.notes.warnings[0]
    word = f"{doctype}<a><body><p><r><t>Go.&e;&d;</t></r></p></body></a>"
    assert read("a.docx", archive({"word/document.xml": word})).documents[0].text == "Go."


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("<!DOCTYPE html><p>Go.", "html"),
        ("<p>Go.</p>\n<p>Stop.</p>", "html"),
        ("<?xml version='1.0'?><a>Go.</a>", "xml"),
        ("<story><line>Go.</line></story>", "xml"),
        ("1\n00:00:01,000 --> 00:00:02,000\nGo.", "subtitles"),
        ('[\n {\n  "text": "Go."\n }\n]', "json"),
        ("Our posts\nid\tText\n1\tGo.", "table"),
        ("<b>Go.</b> He went.", "text"),
        ("<laughs> I went <pause> home.", "text"),
        ("[Applause] Go.", "text"),
        ("Image, text, sound: all of them lie.\nSo it goes.", "text"),
    ],
)
def test_content_tells_the_format_where_it_is_plain(read, content, name):
    assert read("a.txt", content).format == read("", content).format == name
    assert read("a.txt", content, format="text").documents[0].text == content
