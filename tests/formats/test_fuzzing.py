"""Whatever a file holds, a reader gives documents that can be written, or a message."""

import os
import random
from contextlib import suppress

import orjson
import pytest

from metaphorist import InputError
from tests.formats.test_nexis import CLASSIC, UNI
from tests.formats.test_pdf import LEFT, RIGHT, column, line, pdf

ROUNDS = int(os.environ.get("METAPHORIST_TEST_FUZZ_ROUNDS", "150"))
SEEDS = {
    "a.csv": 'Ours\nid,text,year\n1,"Up, and\n""away""",1990\n2,Hope died.,1991\n',
    "a.tsv": 'text\tid\n"Up\tand"\t1\nGo "on\t2\n',
    "a.json": '{"data": [\n{"id": 1, "text": "Go \\u00e9", "a": [NaN, 1e9]},\n"So."]}',
    "a.jsonl": '{"id": 1, "text": "Go."}\n{"text": null}\n["x"]\n',
    "a.conllu": "# newdoc id = a\n1\tWe\twe\tPRON\t_\t_\t2\tnsubj\t_\t_\n"
    "2\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n<i>Ann: Go</i>\n\n2\n0:0:3,0 --> 0:0:4,0\n- So\n",
    "a.vtt": "WEBVTT\n\nNOTE x\n\n00:01.000 --> 00:02.000\n<v Ann>Go &amp;</v><v Bo>on\n",
    "a.txt": "INT: Why?\n[00:03] P01: So.\nINT  0:03\nP01\tYes #00:03:15-2#\n",
    "classic.txt": CLASSIC,
    "uni.txt": UNI.replace("|", "\n"),
    "a.md": "---\na: b\n---\n# Go {#a}\n[So](b)[^1]\n\n--- ---\na   b\n\n[^1]: <b>On</b>\n",
    "a.html": "<body><nav><nav>a</nav></nav><main class=menu><p hidden><a href=#a><sup>1</sup></a>"
    "<p>Go<br>on<pre><code>x</code></pre><ul><a href=a>a</a><a href=b>b</a></ul></main><aside>",
    "a.mhtml": 'Content-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n'
    "Content-Transfer-Encoding: base64\n\nPHA+R28u\n--b--\n",
    "tei.xml": '<!DOCTYPE a [<!ENTITY e "x">]><TEI><text><body><sp><speaker>A</speaker><l>&e;<w>a'
    '</w><w>b</w><lb break="no"/><note>n</note><choice><sic/></choice>'
    "</l></sp></body></text></TEI>",
    "records.xml": '<a><b id="1"><text>Go</text><c>&mdash;</c></b><b><text/></b></a>',
    "a.rtf": r"{\rtf1\ansicpg1252{\fonttbl{\f0\fcharset0 A;}}\f0\uc1 Caf\'e9\u233?{\*\footnote a}"
    r"{\deleted b}{\pict\bin2 xx}\par}",
    "a.pdf": pdf("".join(column(LEFT) + column(RIGHT, 300)) + line(1, y=50), line("2", size=6)),
    "word/document.xml": "<a><body><p><pPr><rPr><del/></rPr></pPr><r><t>Go</t><br/><txbxContent>"
    '<p/></txbxContent><footnoteReference id="1"/><AlternateContent/>'
    "</r></p><tr><tc/></tr></body></a>",
    "content.xml": "<a><body><p>Go<s/><note><p>a</p></note><span>b</span></p><section/></body></a>",
}
INSERTS = [*'\0\n\r\t ",;:<>{}[]\\&-09é', "\\ud83d", "9" * 5000, "<a>", "</a>", "\u2028", "1e999"]


def mutated(content, pick):
    for _ in range(pick.choice([1, 1, 2, 5])):
        start, source = pick.randrange(len(content) + 1), pick.randrange(len(content) + 1)
        inserts = [b"", pick.choice(INSERTS).encode(), pick.randbytes(1)]
        inserts.append(content[source : source + pick.randrange(40)])
        end = start + pick.choice([0, 0, 1, 1, 8, 60, 10_000])
        content = content[:start] + pick.choice(inserts) + content[end:]
    return content


@pytest.mark.parametrize("name", SEEDS)
def test_a_damaged_file_gives_documents_or_a_message(read, archive, name):
    pick, n_read = random.Random(name), 0
    for _ in range(ROUNDS):
        content = mutated(SEEDS[name].encode(), pick)
        if name in ("word/document.xml", "content.xml"):
            whole = mutated(archive({name: SEEDS[name]}), pick)
            content = pick.choice([archive({name: content}), whole])
        with suppress(InputError):
            for document in read(name, content, speakers=pick.random() < 0.5).documents:
                orjson.dumps([document.id, document.columns, document.text])
                for block in document.blocks or ():
                    block.parse()
            n_read += 1
    assert n_read
