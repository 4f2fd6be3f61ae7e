"""Pages drawn line by line, in the ways that word processors do not draw them."""

import pytest

from metaphorist import InputError

LEFT = [
    "The prices of the town soared in",
    "the winter, and the council that",
    "had never seen such a storm be-",
]
RIGHT = ["fore was drowned in the post of", "people who had never written to", "it until then."]
WHOLE = " ".join(LEFT + RIGHT).replace("be- ", "be")
IMAGE = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q"


def pdf(*pages):
    """Without a table of objects, which readers rebuild."""
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents {len(objects) + 2} 0 R"
            "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>"
        )
        objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
    body = "".join(f"{n} 0 obj{content}\nendobj\n" for n, content in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF"


def line(text, x=60, y=700, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({text}) Tj ET\n"


def column(texts, x=60, y=700):
    return [line(text, x, y - 12 * n) for n, text in enumerate(texts)]


@pytest.mark.parametrize(
    "drawn",
    [
        column(LEFT) + column(RIGHT, 300),
        column(RIGHT, 300) + column(LEFT),
        [line for pair in zip(column(LEFT), column(RIGHT, 300), strict=True) for line in pair],
        column(LEFT + RIGHT)[::-1],
        ["0 1 -1 0 842 0 cm\n", *column(LEFT, y=400), *column(RIGHT, 300, 400)],
        [*column(LEFT + RIGHT), ".7 .7 -.7 .7 200 0 cm\n", line("DRAFT", 60, 200, 40)],
    ],
    ids=["in order", "right first", "across", "upwards", "sideways", "watermarked"],
)
def test_lines_are_read_in_their_places_order(paragraphs, drawn):
    assert paragraphs("a.pdf", pdf("".join(drawn))) == [WHOLE]


def test_a_sentence_goes_on_past_notes_page_numbers_and_headers(paragraphs):
    def page(number, *lines):
        return line(f"{number} Marsh and Lane", y=780) + "".join(lines) + line(number, 290, 50)

    note = line("1", 60, 103, 5) + line("A note.", 65, 100, 8)
    first = page(11, *column(LEFT[:1]), line("1", 252, 704, 6), *column(LEFT[1:], y=688), note)
    assert paragraphs("a.pdf", pdf(first, page(12, *column(RIGHT)))) == [WHOLE, "A note."]


def test_a_single_pages_header_is_told_from_its_title_by_the_footer(paragraphs):
    page = line("Hope dies", y=800) + "".join(column(LEFT + RIGHT, y=760))
    assert paragraphs("a.pdf", pdf(page)) == ["Hope dies", WHOLE]
    assert paragraphs("a.pdf", pdf(page + line("Our winter issue", y=40))) == [WHOLE]


def test_a_scan_is_refused_and_a_scanned_page_is_reported(read):
    with pytest.raises(InputError, match="no text layer"):
        read("a.pdf", pdf(IMAGE))
    (warning,) = read("a.pdf", pdf(line("Hope died."), IMAGE)).notes.warnings
    assert "page 2" in warning
