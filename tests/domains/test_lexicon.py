import pickle

import pytest

from metaphorist.domains.lexicon import LEXICON_FILE, NONE, Lexicon, inventory
from metaphorist.tokens import CONTENT_POS


@pytest.fixture(scope="module")
def lexicon():
    return Lexicon.load()


@pytest.mark.parametrize(
    ("lemma", "pos", "domain"),
    [
        ("fire", "VERB", "heat"),
        ("Battle", "NOUN", "war"),
        ("bear", "NOUN", "animal"),
        ("bear", "VERB", "force"),
        ("storminess", "NOUN", "weather"),
        ("egret", "NOUN", "animal"),
        ("debt-ridden", "ADJ", "money"),
        ("cancer-like", "ADJ", "health"),
        ("land-mine", "NOUN", "war"),
    ],
)
def test_a_word_has_the_domain_of_its_basic_meaning(lexicon, lemma, pos, domain):
    assert lexicon.domain(lemma, pos) == domain


@pytest.mark.parametrize("verb", ["make", "have", "do", "get"])
def test_light_verbs_are_listed_as_having_no_domain(lexicon, verb):
    assert (lexicon.domain(verb, "VERB"), lexicon.entry(verb, "VERB")) == (None, NONE)


@pytest.mark.parametrize(
    ("lemma", "pos"),
    [("up", "ADP"), ("Bush", "PROPN"), ("zxqv", "NOUN"), ("-", "ADJ"), ("", "ADV")],
)
def test_function_words_names_and_unknown_words_have_no_entry(lexicon, lemma, pos):
    assert (lexicon.domain(lemma, pos), lexicon.entry(lemma, pos)) == (None, None)


def test_a_lexicon_can_be_sent_to_another_process(lexicon):
    copy = pickle.loads(pickle.dumps(lexicon))
    assert (copy.version, copy.names) == (lexicon.version, lexicon.names)
    assert copy.domain("flood", "NOUN") == "water"


def test_the_shipped_file_has_one_well_formed_row_per_word(lexicon):
    header, *rows = (line.split("\t") for line in LEXICON_FILE.read_text("utf-8").splitlines())
    assert header == ["lemma", "pos", "domain", "source"]
    assert len({(lemma, pos) for lemma, pos, _, _ in rows}) == len(rows)
    assert {row[1] for row in rows} <= {"", *CONTENT_POS}
    assert {row[2] for row in rows} == {*inventory(), NONE}
    assert all(row[0] == row[0].lower() for row in rows)
    assert len(lexicon.names) == 34
