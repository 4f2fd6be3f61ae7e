import pytest

CLASSIC = """\
Download Request: Selected Items: 1-2

                    1 of 2 DOCUMENTS

                    The Morning Sample

                 May 4, 2011 Wednesday
                     Late Edition

Debt Swallows
Town

BYLINE: Ada Marsh
SECTION: NEWS; Pg. 2

LENGTH: 9 words

LONDON: Our hopes sank.

Prices soared.

LOAD-DATE: May 5, 2011

LANGUAGE: ENGLISH

                Copyright 2011 The Sample
                   All Rights Reserved

                    2 of 2 DOCUMENTS

                    The Evening Sample

BYLINE: Staff

Go.
"""
UNI = """\
Date and Time: Monday, 6 May 2024|Job Number: 1|Documents (2)|1. Debt Swallows Town|\
Debt Swallows Town|The Morning Sample|May 4, 2011 Wednesday|Late Edition|\
Copyright 2011 The Sample All Rights Reserved|Section: NEWS; Pg. 2|Length:\xa09 words|\
Byline: Ada Marsh|Body|LONDON: Our hopes sank.|Prices soared.|Classification|Language: ENGLISH|\
Load-Date: May 5, 2011|End of Document|\
The Evening Sample|May 6, 2011|Byline: Staff|Body|Go.|End of Document"""


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("a.TXT", CLASSIC),
        ("a.txt", "\ufeff" + CLASSIC.replace("\n", "\r\n")),
        ("a.txt", CLASSIC.replace("\n", "\r")),
        ("a.txt", UNI.replace("|", "\n")),
        ("a.doc", r"{\rtf1 " + UNI.replace("|", r"\par ").replace("\xa0", r"\~") + "}"),
    ],
    ids=["classic", "windows", "mac", "uni", "uni as RTF"],
)
def test_an_export_gives_its_articles_with_their_fields_as_columns(read, filename, content):
    first, second = read(filename, content).documents
    assert first.text == "Debt Swallows Town\n\nLONDON: Our hopes sank.\n\nPrices soared."
    assert first.columns == {
        "source": "The Morning Sample",
        "date": "May 4, 2011 Wednesday",
        "year": "2011",
        "edition": "Late Edition",
        "headline": "Debt Swallows Town",
        "byline": "Ada Marsh",
        "section": "NEWS; Pg. 2",
        "length": "9 words",
        "load-date": "May 5, 2011",
        "language": "ENGLISH",
    }
    assert (second.id, second.text, second.columns["source"]) == (
        "f:2",
        "Go.",
        "The Evening Sample",
    )
