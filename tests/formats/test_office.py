import pytest

from metaphorist import InputError

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"
OPEN = "urn:oasis:names:tc:opendocument:xmlns"


def run(text):
    return f"<r><t>{text}</t></r>"


@pytest.mark.parametrize("namespace", [WORD, STRICT])
def test_word_gives_what_is_left_once_changes_are_accepted(archive, paragraphs, namespace):
    box = f"<txbxContent><p>{run('In a box.')}</p></txbxContent>"
    body = f"""
        <p><pPr><pStyle val="TOC1"/></pPr>{run("Prices 1")}</p>
        <p>{run("Pri")}{run("ces ")}<del><r><delText>fell</delText><footnoteReference id="2"/></r>
        </del><r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback>
        </AlternateContent></r><ins>{run("soared")}</ins><r><footnoteReference id="1"/></r>
        <r><rPr><vanish/></rPr><t>unseen</t></r><r><instrText>PAGE</instrText></r>{run(".")}</p>
        <p><pPr><rPr><del/></rPr></pPr>{run("Hope ")}<moveFrom>{run("moved")}</moveFrom></p>
        <p>{run("died.")}<r><commentReference id="1"/></r></p>
        <tbl><tr><tc><p>{run("Left")}</p></tc><tc><p>{run("Right")}</p></tc></tr>
        <tr><trPr><del/></trPr><tc><p>{run("Gone")}</p></tc></tr></tbl>"""
    notes = "".join(f'<footnote id="{n}"><p>{run(f"Note {n}.")}</p></footnote>' for n in (1, 2))
    content = archive(
        {
            "word/document.xml": f'<document xmlns="{namespace}"><body>{body}</body></document>',
            "word/footnotes.xml": f'<footnotes xmlns="{namespace}">{notes}</footnotes>',
            "word/comments.xml": f'<all><comment id="1"><p>{run("No")}</p></comment></all>',
        }
    )
    assert paragraphs("a.docx", content) == [
        *("Prices soared.", "In a box.", "Hope died.", "Left", "Right", "Note 1.")
    ]


def test_opendocument_gives_notes_and_frames_but_no_comments_or_deletions(archive, paragraphs):
    content = f"""<content xmlns="{OPEN}:text:1.0" xmlns:draw="{OPEN}:drawing:1.0"><body><text>
        <tracked-changes><deletion><p>Gone</p></deletion></tracked-changes>
        <p>Prices<s/><annotation><p>No</p></annotation><draw:frame><draw:text-box><p>In a box.</p>
        </draw:text-box></draw:frame><span>soa</span>red<note><note-citation>1</note-citation>
        <note-body><p>A note.</p></note-body></note>.</p><h>End</h></text></body></content>"""
    assert paragraphs("a.odt", archive({"content.xml": content})) == [
        *("Prices soared.", "In a box.", "End", "A note.")
    ]


def test_rtf_gives_notes_and_boxes_but_no_deletions_headers_or_link_targets(paragraphs):
    content = (
        rb"{\rtf1\ansi{\fonttbl{\f0 Arial;}}{\header Top\par}Caf\'e9 {\deleted\b old }prices "
        rb'{\field{\*\fldinst{HYPERLINK "http://example.org"}}{\fldrslt{soa\-red}}}'
        rb"{\*\footnote\chftn A note.}{\v unseen}. \u-10179?\u-8923?\par{\pict\bin3 }"
        b"\x81\0"
        rb"}{\shp{\*\shpinst{\shptxt In a box.}}{\shprslt In a box.}}Left\cell \{Right\}\cell\row}"
    )
    assert paragraphs("a.rtf", content) == [
        *("Café prices soared. 🔥", "Left", "{Right}", "A note.", "In a box.")
    ]


@pytest.mark.parametrize(
    ("parts", "cause"),
    [
        ({"word/styles.xml": "<a/>"}, "damaged"),
        ({"word/document.xml": "<document><body>"}, "not well formed"),
        ({"content.xml": "x", "META-INF/manifest.xml": "<m:encryption-data/>"}, "password"),
        ({"a.txt": "Go."}, "Unpack it"),
    ],
)
def test_an_archive_that_cannot_be_read_says_why(archive, read, parts, cause):
    with pytest.raises(InputError, match=cause):
        read("a.docx", archive(parts))
