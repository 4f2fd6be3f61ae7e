import json
import random
from collections import Counter
from contextlib import closing
from types import SimpleNamespace

import pytest

from metaphorist.corpus.run.folder import OutputFolder
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.study.digest import digest
from metaphorist.corpus.study.options import StudyOptions
from metaphorist.corpus.study.tables import write_study
from metaphorist.domains.lexicon import Lexicon
from metaphorist.fields import FIELDS
from metaphorist.tally import Tally

WAR, BUILDING = "We fight inflation. ", "We build the economy. "


def speeches(count):
    """The Reds fight and the Blues build, in both eras."""
    pick = random.Random(0).randint
    return [
        {
            "text": (WAR if party == "Red" else BUILDING) * pick(2, 4) + WAR + BUILDING,
            "party": party,
            "era": era,
        }
        for party in ("Blue", "Red")
        for era in ("early", "late")
        for _ in range(count)
    ]


@pytest.fixture
def tabulate(tmp_path):
    """Writes `out` from documents given as their columns and their nouns' probabilities."""

    def passage(number, columns, words, is_last):
        tokens = [
            dict.fromkeys(FIELDS)
            | {"index": at, "start": 12 * at, "end": 12 * at + len(word), "pos": "NOUN"}
            | {"text": word, "lemma": word, "probability": p, "metaphor": p >= 0.5}
            for at, (word, p) in enumerate(words)
        ]
        text = "".join(word.ljust(12) for word, _ in words)
        counts = (len(words), sum(token["metaphor"] for token in tokens)) * 2
        own = Passage(str(number), columns, text, is_last=is_last)
        return "a", digest(own, [{"tokens": tokens}], Tally(*counts))

    def run(documents, *group_by):
        digests = (
            passage(number, columns, words[at : at + 500], at + 500 >= len(words))
            for number, (columns, words) in enumerate(documents)
            for at in range(0, len(words), 500)
        )
        corpus = SimpleNamespace(columns=list(documents[0][0]), is_repeated=lambda _: False)
        options = StudyOptions(lexicon=Lexicon.load(), group_by=group_by)
        settings = dict.fromkeys(("metaphorist", "model", "model_version", "threshold"), "")
        with closing(OutputFolder(tmp_path / "out")) as folder:
            write_study(corpus, folder, digests, options, settings=settings, problems=[])

    return run


def rows_of(rows, **wanted):
    return [row for row in rows if wanted.items() <= row.items()]


def test_groups_cross_and_each_column_is_compared_overall_and_within_the_other(
    study, table, contents
):
    groups = ("--group-by", "party", "--group-by", "ERA", "--group-by", "party")
    study(speeches(12), *groups, "--topic", "economy=economy,inflation", "--threshold", "0")
    assert [
        (r["group"], r["party"], r["era"], r["n_documents"]) for r in table("out/groups.csv")
    ] == [
        (f"{party} / {era}", party, era, "12")
        for party in ("Blue", "Red")
        for era in ("early", "late")
    ]
    assert json.loads(contents("out")["run.json"])["group_by"] == ["party", "era"]

    metaphors = table("out/metaphors.csv")
    assert +Counter(
        {
            (r["party"], r["era"], r["topic"], r["domain"]): int(r["count"])
            for r in table("out/domains.csv")
        }
    ) == Counter(
        (row["party"], row["era"], topic, row["domain"])
        for row in metaphors
        for topic in ("all", row["topics"])
        if topic and row["domain"]
    )
    for row in table("out/domains.csv"):
        assert float(row["rate"]) == pytest.approx(int(row["count"]) / int(row["total"]))
        assert float(row["rate_low"]) <= float(row["rate"]) < float(row["rate_high"])

    war = rows_of(table("out/comparisons.csv"), topic="economy", measure="domain", item="war")
    assert {(row["column"], row["within"]): row["holds"] for row in war} == {
        **{("party", within): "true" for within in ("", "era=early", "era=late")},
        **{("era", within): "" for within in ("", "party=Blue", "party=Red")},
    }
    (row,) = rows_of(war, column="party", within="", group_a="Blue", group_b="Red")
    assert int(row["count_b"]) == len(rows_of(metaphors, party="Red", word="fight"))
    gap = float(row["rate_a"]) - float(row["rate_b"])
    assert float(row["difference_low"]) < gap == float(row["difference"])
    assert float(row["difference_high"]) < 0
    assert float(row["ratio_low"]) < float(row["ratio"]) < float(row["ratio_high"]) < 1
    assert float(row["p"]) <= float(row["p_adjusted"]) < 0.001


def test_a_finding_that_hangs_on_the_threshold_is_said_to(tabulate, table, contents):
    pick = random.Random(0).randint
    tabulate(
        [
            (
                {"party": party},
                [("recovery", near)] * pick(1, 5)
                + [("battle", far)] * pick(1, 5)
                + [("cat", 0)] * 50,
            )
            for party, near, far in (("A", 0.51, 0.9), ("B", 0.49, 0.1))
            for _ in range(20)
        ],
        "party",
    )
    rows = rows_of(table("out/comparisons.csv"), measure="lemma")
    assert {row["item"]: row["holds"] for row in rows} == {"recovery": "false", "battle": "true"}
    assert all(float(row["p_adjusted"]) < 0.001 for row in rows)
    assert b"This hangs on the threshold" in contents("out")["report.html"]


def test_a_long_document_is_one_unit_however_many_passages_it_has(tabulate, table):
    plain = [("battle", 0.9), *[("cat", 0)] * 99]
    tabulate(
        [({"party": "A"}, [("battle", 0.9), ("cat", 0)] * 10_000)]
        + [({"party": party}, plain) for party in "AAABBBB"],
        "party",
    )
    row, _ = rows_of(table("out/domains.csv"), domain="war")
    assert (row["count"], row["n_documents_using"], row["total"]) == ("10003", "4", "20300")
    assert len(table("out/documents.csv")) == 8
    assert not [row for row in table("out/comparisons.csv") if row["holds"]]


def test_many_values_are_each_set_against_the_rest_and_the_limit_is_stated(
    tabulate, table, contents
):
    documents = [
        ({"who": f"w{who}"}, [("battle", 0.9)] + [("cat", 0)] * (1 + (who < 30)))
        for who in range(1100)
        for _ in range(2)
    ]
    tabulate([*documents, ({"who": ""}, [("flood", 0.9)])], "who")
    rows = rows_of(table("out/comparisons.csv"), measure="density")
    assert {row["group_a"] for row in rows} == {f"w{who}" for who in range(30)}
    assert {(row["group_b"], row["n_documents_b"]) for row in rows} == {("(the rest)", "2198")}
    assert b"Only the 30 values of who that have the most words" in contents("out")["report.html"]
    assert len(table("out/groups.csv")) == len(table("out/domains.csv")) == 1101


def test_a_column_named_as_one_of_ours_keeps_its_values(study, table):
    study([{"text": "We fight.", "topic": "pets"}], "--group-by", "topic", "--threshold", "0")
    assert table("out/groups.csv")[0]["topic"] == "pets"
    row = table("out/domains.csv")[0]
    assert (row["input_topic"], row["topic"]) == ("pets", "all")
