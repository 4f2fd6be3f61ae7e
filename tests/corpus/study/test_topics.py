"""At threshold 0 every word is a metaphor, so these test the rules and not the model."""

import json

import pytest

ECONOMY = ("--topic", "economy=economy,economic,job,interest rate,inflation")


def about(table, topic="economy"):
    words = {}
    for row in table("out/metaphors.csv"):
        own = words.setdefault(row["id"], set())
        if topic in row["topics"].split(";"):
            own.add(row["word"])
    return list(words.values())


def test_a_metaphor_is_about_a_topic_by_its_place_and_not_by_sharing_a_sentence(study, table):
    expected = {
        "The economy collapsed while the senator attacked his rival.": {"collapsed"},
        "We must fight inflation, and the king has a heavy heart.": {"fight"},
        "A strong economy needs her.": {"strong", "needs"},
        "Small firms are the engine of our economy.": {"engine"},
        "They spoke about the war on inflation.": {"war"},
        "Inflation is a disease.": {"disease"},
        "The economy sank like a stone.": {"sank", "stone"},
        "Economic recovery, at last!": {"recovery"},
        "Interest rates soared, and his interest faded.": {"soared"},
        "He lost the battle. Jobs vanished.": {"vanished"},
        "The storm hit the coast.": set(),
    }
    study([{"text": text} for text in expected], *ECONOMY, "--threshold", "0")
    assert dict(zip(expected, about(table), strict=True)) == expected


def test_a_word_matches_all_its_forms_however_it_is_typed(study, table):
    rows = [{"text": "The job vanished."}, {"text": "Jobs vanished."}, {"text": "Taxes soared."}]
    topics = ("--topic", ' Work = "JOBS" ; ', "--topic", "work=tax*", "--topic", "tax=taxes")
    study(rows, *topics, "--threshold", "0")
    assert about(table, "Work") == [{"vanished"}, {"vanished"}, {"soared"}]
    assert table("out/metaphors.csv")[-1]["topics"] == "Work;tax"


def test_a_topics_rate_is_per_mention(study, table, contents):
    rows = [{"text": "The income tax soared. The tax slept."}, {"text": "Taxes rose. We rose."}]
    study(rows, "--topic", "tax=tax,income tax", "--threshold", "0")
    (row,) = (r for r in table("out/domains.csv") if (r["topic"], r["domain"]) == ("tax", "height"))
    assert (row["per"], row["count"], row["total"]) == ("mention", "2", "3")
    assert json.loads(contents("out")["run.json"])["topics"] == {"tax": ["tax", "income tax"]}


def test_a_word_that_no_text_has_is_named(study):
    outcome = study([{"text": "Jobs vanished."}], "--topic", "economy=job,ecnomy")
    assert outcome.status == 0
    assert "Of the topic economy, no text has: ecnomy." in outcome.err


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("economy", "needs a name and words"),
        ("economy=,", "needs a name and words"),
        ("a=job,b=tax", "needs a name and words"),
        ("All=job", "cannot be named"),
        ("a=*ing", "would never match"),
        ("a=...", "would never match"),
    ],
)
def test_a_topic_that_cannot_work_is_refused_before_any_scoring(study, tmp_path, option, cause):
    outcome = study([{"text": "Jobs vanished."}], "--topic", option)
    assert outcome.status == 2
    assert cause in outcome.err
    assert not (tmp_path / "out").exists()


def test_changing_topics_and_groups_scores_nothing_again(study, table, tmp_path):
    rows = [{"text": "Jobs vanished.", "who": "Bob"}]
    study(rows, "--threshold", "0")
    written = (tmp_path / "out/a.jsonl").stat().st_mtime_ns
    outcome = study(rows, "--threshold", "0", *ECONOMY, "--group-by", "who")
    assert "100% of the text is already scored" in outcome.err
    assert (tmp_path / "out/a.jsonl").stat().st_mtime_ns == written
    assert about(table) == [{"vanished"}]
