import json
import random
import shutil
from collections import Counter
from contextlib import closing

import pytest

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.study.findings import Findings
from metaphorist.corpus.study.spreadsheets import Sheet
from metaphorist.tally import Tally

MARKUP = "<img src=x onerror=alert(1)>"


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
    with closing(OutputFolder(tmp_path)) as folder, Sheet(folder, "t", ["n"], max_rows=3) as sheet:
        for number in range(3):
            sheet.add([number])
    assert (table("t.csv"), table("t-2.csv")) == ([{"n": "0"}, {"n": "1"}], [{"n": "2"}])


def test_the_interval_is_that_of_resampling_documents():
    generator = random.Random(0)
    counts = [(generator.choice([0, 1, 9]), generator.choice([10, 30])) for _ in range(200)]
    findings = Findings()
    for metaphors, words in counts:
        findings.add_document("", "many", Tally(words, metaphors))
    findings.add_document("", "one", Tally(10, 1))
    samples = (generator.choices(counts, k=len(counts)) for _ in range(2000))
    plain = sorted(sum(m for m, _ in sample) / sum(w for _, w in sample) for sample in samples)
    many, one = findings.groups()
    assert many.density.value == sum(m for m, _ in counts) / sum(w for _, w in counts)
    assert many.density[1:] == pytest.approx((plain[50], plain[1950]), abs=0.005)
    assert (one.density, one.content_density) == ((0.1, None, None), (None, None, None))


@pytest.fixture(scope="module")
def page():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium).new_page()


@pytest.mark.parametrize(
    ("groups", "is_series"),
    [([MARKUP, "Labour", ""], False), ([str(year) for year in range(1934, 2022)], True)],
)
def test_the_report_stands_alone_and_shows_text_as_text(
    detect, write, page, tmp_path, groups, is_series
):
    records = (
        {"id": MARKUP, MARKUP: group, "text": text}
        for group in groups
        for text in (f"Prices {MARKUP} soared.", "Hope died.")
    )
    write("a.jsonl", "\n".join(map(json.dumps, records)))
    detect("a.jsonl", MARKUP, "--output", "out", "--group-by", MARKUP, "--threshold", "0")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "out/report.html").as_uri())
    plot = page.locator("svg").first
    assert plot.locator("circle").count() == plot.locator(".interval").count() == len(groups)
    assert plot.locator("polyline").count() == is_series
    assert len(requests) == 1
    assert page.locator("img, script").count() == 0
    assert f"Density by {MARKUP}" in page.inner_text("body")
    assert page.locator("mark", has_text="soared").count() > 0


@pytest.mark.parametrize("text", ["", "...", "Oh"])
def test_a_corpus_with_next_to_nothing_gets_a_report(detect, write, contents, text):
    assert detect(write("a.txt", text), "--output", "out").status == 0
    assert b"1 document, " in contents("out")["report.html"]
