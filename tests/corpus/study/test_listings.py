import json
from collections import Counter
from contextlib import closing

import pytest

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.study.digest import digest
from metaphorist.corpus.study.sheets import CsvTable
from metaphorist.tally import Tally


def test_the_tables_agree_with_the_results(detect, write, table, contents, sentences):
    texts = [*sentences(30), "", ("Zoë drowned in debt." + " " * 70) * 600]
    rows = (f'{n},{["Léa", "Bob"][n % 2]},"{text}"\n' for n, text in enumerate(texts))
    write("posts.csv", "id,who,text\n" + "".join(rows))
    detect("posts.csv", "--output", "out", "--group-by", "who")
    documents = [json.loads(line) for line in contents("out")["posts.jsonl"].splitlines()]
    words = [
        (document, number, token)
        for document in documents
        for number, sentence in enumerate(document["sentences"])
        for token in sentence["tokens"]
        if token["pos"] != "PUNCT"
    ]
    metaphors = [word for word in words if word[2]["metaphor"]]
    assert metaphors

    for row, document in zip(table("out/documents.csv"), documents, strict=True):
        assert (row.pop("file"), row.pop("who")) == ("posts", document["columns"]["who"])
        assert row == {k: "" if document[k] is None else str(document[k]) for k in row}
    for row, (document, number, token) in zip(table("out/metaphors.csv"), metaphors, strict=True):
        assert (row["id"], int(row["sentence"])) == (document["id"], number)
        text = texts[int(row["id"])]
        assert text[int(row["start"]) : int(row["end"])] == row["word"] == token["text"]
        assert text[: token["start"]].rstrip().endswith(row["left"])
        assert text[token["end"] :].lstrip().startswith(row["right"])
        assert row["right"]
    for column, expected in (("uses", words), ("metaphorical_uses", metaphors)):
        assert Counter(
            {(r["group"], r["lemma"], r["pos"]): int(r[column]) for r in table("out/lemmas.csv")}
        ) == Counter((d["columns"]["who"], t["lemma"], t["pos"]) for d, _, t in expected)
    assert {row["group"]: int(row["n_words"]) for row in table("out/groups.csv")} == Counter(
        document["columns"]["who"] for document, _, _ in words
    )


def test_the_tables_open_in_excel_with_accents_and_without_formulas(detect, write, table, contents):
    write("a.csv", "id,=who,density,text\n@é,=1+1,7,=cmd() soared +A1 - fell\n")
    detect("a.csv", "--output", "out", "--group-by", "=who", "--threshold", "0", "--format", "csv")
    for name in ("documents", "metaphors", "lemmas", "groups", "a.tokens"):
        assert contents("out")[f"{name}.csv"].startswith(b"\xef\xbb\xbf")
        cells = [cell for row in table(f"out/{name}.csv") for pair in row.items() for cell in pair]
        assert cells
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    (row,) = table("out/documents.csv")
    assert (row["id"], row["input_density"]) == ("'@é", "7")


def test_groups_are_joined_across_spellings_and_sorted_naturally(detect, write, table):
    values = ["10", "9", "10.0", "", "Léa ", "LE\u0301A"]
    write("a.csv", "text,who\n" + "".join(f"Go.,{value}\n" for value in values))
    detect("a.csv", "--output", "out", "--group-by", "who")
    groups = [(row["group"], int(row["n_documents"])) for row in table("out/groups.csv")]
    assert groups == [("9", 1), ("10", 2), ("Léa", 2), ("", 1)]


def test_a_table_too_long_for_excel_goes_on_in_another_file(tmp_path, table):
    with (
        closing(OutputFolder(tmp_path)) as folder,
        CsvTable(folder, "t", ["n"], max_rows=3) as sheet,
    ):
        sheet.add("012")
    assert (table("t.csv"), table("t-2.csv")) == ([{"n": "0"}, {"n": "1"}], [{"n": "2"}])


def test_documents_of_different_files_stay_apart(detect, write, table):
    write("in/a.csv", "id,text\n1,He absorbed the costs.\n2,Prices soared.\n2,They fell.\n")
    write("in/b.csv", "id,text\n1,The cat sat.\n3,The dog ate.\n")
    detect("in", "--output", "out", "--group-by", "id")
    groups = {row["group"]: int(row["n_words"]) for row in table("out/groups.csv")}
    assert groups == {"a:1": 4, "b:1": 3, "2": 4, "3": 3}


def test_a_long_carried_cell_stands_once(detect, write, table, contents, sentences):
    text = " ".join(sentences(100))
    write("a.csv", f'text,raw,who\n"{text}","{text}",Bob\n')
    detect("a.csv", "--output", "out", "--group-by", "raw")
    assert table("out/documents.csv")[0]["raw"] == text
    rows = table("out/metaphors.csv")
    assert {(row["raw"], row["who"]) for row in rows} == {("(see documents.csv)", "Bob")}
    holders = [name for name, data in contents("out").items() if text.encode() in data]
    assert sorted(holders) == ["a.jsonl", "documents.csv"]


@pytest.mark.parametrize("text", ["", "...", "Oh"])
def test_a_corpus_with_next_to_nothing_gets_a_report(detect, write, contents, text):
    assert detect(write("a.txt", text), "--output", "out").status == 0
    assert b"1 document, " in contents("out")["report.html"]


def test_contexts_end_at_whole_words(study, table):
    text = "They \"don't\" know, (we can't) tell,\nand she won't see it. " * 2
    text = text.replace(". T", ", t")
    study([{"text": text}], "--threshold", "0")
    words = text.split()
    for row in table("out/metaphors.csv"):
        start, end = int(row["start"]), int(row["end"])
        before, after = text[:start].split(), text[end:].split()
        left, right = row["left"].split(), row["right"].split()
        assert before[len(before) - len(left) :] == left
        assert after[: len(right)] == right
        assert len(left) + len(right) < len(words)


def test_a_long_documents_passages_do_not_each_store_its_long_cells():
    columns = {"raw": "word " * 10_000, "who": "Bob"}
    first, last = (
        digest(Passage("a", columns, "", is_last=is_last), [], Tally()) for is_last in (False, True)
    )
    assert len(first) < 200 < len(columns["raw"]) < len(last)
    assert b"Bob" in first
