import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from metaphorist import InputError
from metaphorist.formats.tables import Table

CLEAN = 'id,text,who\n1,"Up, and ""away""",Zoë\n2,Hope died.,Bob\n'
ROWS = [["1", 'Up, and "away"', "Zoë"], ["2", "Hope died.", "Bob"]]


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


def cells(path, column="text"):
    return [list(row.cells.values()) for row in Table.open(path, column=column).rows()]


@pytest.mark.parametrize("column", ["text", None])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip(),
        CLEAN.replace("\n2", "\n\n,,\n   \n2") + ",,\n\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("id,text,who", "ID , Text ,WHO").replace("ID , ", "ID ,"),
        "Posts of 2020,,\n,,\n" + CLEAN,
        "Text\n" + CLEAN,
        "# Exported: today\n# Source: us\n" + CLEAN,
        "Exported,today\n\n" + CLEAN,
        "sep=,\n" + CLEAN,
        CLEAN + "id,text,who\n",
        'id;text;who\n1;"Up, and ""away""";Zoë\n2;Hope died.;Bob\n',
        'id\ttext\twho\n1\t"Up, and ""away"""\tZoë\n2\tHope died.\tBob\n',
        'id\ttext\twho\n1\tUp, and "away"\tZoë\n2\tHope died.\tBob\n',
        'id, "text", who\n1, "Up, and ""away""", Zoë\n2, Hope died., Bob\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(write, content, column):
    assert cells(write("t.csv", content), column) == ROWS


def test_one_column_keeps_its_commas_and_semicolons(write):
    path = write("t.csv", 'text\nUp, up; away\n"Two\nlines"\n')
    assert cells(path) == [["Up, up; away"], ["Two\nlines"]]


@pytest.mark.parametrize("texts", [['"Go," she said', "No"], ['"Never closed', 'ends with one"']])
def test_quotation_marks_in_a_scripts_tsv_are_text(write, texts):
    path = write("t.tsv", "id\ttext\n" + "".join(f"7\t{text}\n" for text in texts))
    assert cells(path) == [["7", text] for text in texts]


def test_a_cell_that_spells_the_columns_name_is_not_the_header(write):
    path = write("t.csv", "id,kind,body\n1,photo,Look.\n2,text,Hope died.\n3,text,So.\n")
    assert Table.open(path, column="text").columns == ["id", "kind", "body"]


def test_empty_lines_between_rows_with_numbers_are_passed_over(write):
    path = write("t.csv", "text,year\nGo.,1990\n\nSo.,1991\n\n")
    assert cells(path) == [["Go.", "1990"], ["So.", "1991"]]


def test_a_tab_export_without_a_text_column_is_not_taken_for_prose(read):
    with pytest.raises(InputError, match="--text-column: id, body"):
        read("a.txt", "id\tbody\r\n1\tGo.\r\n")


def test_unnamed_and_repeated_columns_keep_their_values(write):
    (row,) = Table.open(write("t.csv", ",text,n,n,\n0,Go,1,2,\n"), column="text").rows()
    assert row.cells == {"column 1": "0", "text": "Go", "n": "1", "n 4": "2"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,text\n1,Fine\n2,Up, and away\n", "line 3 has 3"),
        ("id,text\n1,Broken\nline\n", "line 3 has 1"),
        ('id,text\n1,"Never closed\n2,Next\n', "line 2 has a quotation mark"),
        ("text,text\na,b\n", "Two columns"),
        ("\n\n", "empty"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(write, content, cause):
    with pytest.raises(InputError, match=cause):
        cells(write("t.csv", content))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    texts=st.lists(st.text("ab ,;|\"\n\r'é🔥", max_size=12), max_size=6),
    separator=st.sampled_from(",;\t|"),
)
def test_any_text_survives_a_spreadsheets_export(tmp_path_factory, texts, separator):
    rows = [[str(number), text] for number, text in enumerate(texts)]
    saved = io.StringIO()
    csv.writer(saved, delimiter=separator).writerows([["id", "text"], *rows])
    path = tmp_path_factory.getbasetemp() / "export.csv"
    path.write_bytes(saved.getvalue().encode())
    assert cells(path) == rows


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"Hope died\n2,Go on.\n3,It is 6"\n',
        'who;text;year\nAnn;"Hope died;1990\nBob;It is 6";1991\n',
        'text,year\n"Hope died,1990\nIt is 6",1991\n',
        "id,text,year,note\n1,Hope died, and we left,1990,\n",
        "id,text,year,note\n1,Hope died, and we left,1990\n2,Go.,1991\n",
    ],
)
def test_a_row_that_has_lost_its_quotes_is_not_misread(write, content):
    with pytest.raises(InputError, match="line 2"):
        cells(write("t.csv", content))


@pytest.mark.parametrize(
    "text",
    [
        "Dear all,\nWell, hope died",
        "It cost\n2,000 lives",
        "So\nwell,no",
        "To do:\n2, 3, go",
        "So\nAll 6,000,000 left",
    ],
)
def test_a_text_of_several_lines_is_not_taken_for_rows(write, text):
    assert cells(write("t.csv", f'id,text\n1,"{text}"\n')) == [["1", text]]


def test_two_columns_that_could_be_the_text_are_both_named(write):
    with pytest.raises(InputError, match="Text, TEXT"):
        cells(write("t.csv", "Text,TEXT\na,b\n"))


def test_a_faulty_row_is_left_out_and_the_others_keep_their_numbers(read):
    result = read("t.csv", 'who,text\nA,Go.\nB,Up, and away\nC,"So" he said\nD,Stop.\n')
    assert [(d.id, d.text) for d in result.documents] == [("f:1", "Go."), ("f:4", "Stop.")]
    assert ["line 3" in result.notes.skipped[0], "line 4" in result.notes.skipped[1]] == [True] * 2


@pytest.mark.parametrize("header", ["id,text,id", "Id,text,ID"])
def test_two_columns_that_could_be_the_id_are_refused(read, header):
    with pytest.raises(InputError, match="columns"):
        read("t.csv", f"{header}\n1,Go.,2\n")
