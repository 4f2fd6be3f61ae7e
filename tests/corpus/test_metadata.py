import pytest

RIGHT = ["Labour", "Tory", "Green"]


@pytest.fixture
def join(detect, write):
    def run(content, names=("1.txt", "2.txt", "3.txt")):
        for name in names:
            write(f"in/{name}", "Go.")
        return detect("in", "--metadata", write("meta.csv", content), "--model", "bilstm-crf")

    return run


def parties(outcome):
    return [document["columns"].get("party") for document in outcome.documents]


@pytest.mark.parametrize(
    "content",
    [
        "id,filename,party\n1,3.txt,Green\n2,1.txt,Labour\n3,2.txt,Tory\n",
        "no,speech,party\n1,3.txt,Green\n2,1.txt,Labour\n3,2.txt,Tory\n",
        "id,File,party\n1,3,Green\n2,1,Labour\n3,2,Tory\n",
        "speech,party\n3.0,Green\n1.0,Labour\n2.0,Tory\n,Whig\n",
        ",speech,party\n1,3,Green\n2,1,Labour\n3,2,Tory\n",
        "Unnamed: 0,speech,party\n0,3,Green\n1,1,Labour\n2,2,Tory\n3,4,Whig\n",
        "id,wave,party\n1,1,Labour\n2,1,Tory\n3,2,Green\n4,2,Whig\n",
        "id,audio,party\n1,1.wav,Labour\n2,2.wav,Tory\n3,3.wav,Green\n",
    ],
)
def test_a_number_that_matches_by_chance_is_not_the_key(join, content):
    assert parties(join(content)) == RIGHT


def test_file_names_come_before_a_running_number_that_matches_more_files(join):
    outcome = join("no,speech,party\n1,3.txt,Green\n2,1.txt,Labour\n3,4.txt,Tory\n")
    assert parties(outcome) == ["Labour", None, "Green"]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("id,speech", ["1,3", "2,1", "3,2"]),
        ("no,speech", ["1,3", "2,1", "3,4"]),
        ("speech,answers", ["1.txt,3.txt", "2.txt,1.txt", "3.txt,2.txt"]),
        ("no,original", ["1,3.docx", "2,1.docx", "3,2.docx"]),
        ("no,filename", ["1,x.txt", "2,y.txt", "3,z.txt"]),
    ],
)
def test_columns_that_fit_and_disagree_are_both_named(join, header, cells):
    outcome = join(f"{header},party\n" + "".join(f"{row},Green\n" for row in cells))
    assert (outcome.status, header.replace(",", ", ") in outcome.err) == (2, True)


def test_a_row_that_fits_two_files_names_both(join):
    outcome = join("file,party\na.txt,Green\n", ["2019/a.txt", "2020/a.txt"])
    assert (outcome.status, "2019/a or 2020/a" in outcome.err) == (2, True)


def test_a_row_for_a_file_is_not_given_to_its_namesake_in_a_subfolder(join):
    assert parties(join("file,party\na.txt,Green\n", ["a.txt", "old/a.txt"])) == ["Green", None]


def test_rows_with_and_without_the_suffix_must_agree(join):
    assert "Lines 2 and 3" in join("file,party\na,Green\na.txt,Tory\n", ["a.txt"]).err


def test_a_second_table_does_not_silently_replace_the_first(detect, capsysbinary):
    with pytest.raises(SystemExit):
        detect("a.txt", "--metadata", "one.csv", "--metadata", "two.csv")
    assert b"one.csv and two.csv" in capsysbinary.readouterr().err
