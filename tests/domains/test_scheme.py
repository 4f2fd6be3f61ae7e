import pytest

from metaphorist.domains.lexicon import LEXICON_FILE, Lexicon
from metaphorist.errors import InputError

CLEAN = "lemma,pos,domain\nbattle,,Conflict\nbear,noun,Markets\nsee,,none\n"


@pytest.fixture
def load(tmp_path):
    def load(content, encoding="utf-8"):
        path = tmp_path / "scheme.csv"
        path.write_bytes(content.encode(encoding))
        return Lexicon.load(path)

    return load


def test_a_file_adds_to_the_lexicon_and_overrides_it(load):
    lexicon, shipped = load(CLEAN + "zxqv,,WATER\n"), Lexicon.load()
    assert lexicon.domain("battle", "VERB") == "Conflict"
    assert (lexicon.domain("bear", "NOUN"), lexicon.domain("bear", "VERB")) == ("Markets", "force")
    assert lexicon.domain("see", "VERB") is None
    assert lexicon.domain("zxqv", "ADJ") == lexicon.domain("flood", "NOUN") == "water"
    assert lexicon.names == (*shipped.names, "Conflict", "Markets")
    assert len({shipped.version, lexicon.version, load(CLEAN).version}) == 3


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN.replace(",", ";").replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        ("My scheme\n\n" + CLEAN + ",,\n", "utf-8"),
        ("Domain,Word,Part of speech\n-,SEE,any\nMarkets, Bear ,N.\nConflict,battle,\n", "utf-8"),
        ("term,tag,category,note\nbattle,,Conflict,é\nbear,NN,Markets,\nsee,,None,\n", "cp1252"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_lexicon(load, content, encoding):
    assert load(content, encoding).version == load(CLEAN).version


@pytest.mark.parametrize(
    ("written", "lemma", "pos"),
    [
        ("battles", "battle", "NOUN"),
        ("armies", "army", "NOUN"),
        ("fought", "fight", "VERB"),
        ("soaring", "soar", "VERB"),
        ("soaring", "soaring", "ADJ"),
        ("deeper", "deep", "ADJ"),
        ("Ring-Fenced", "ring-fence", "VERB"),
        ('"raid, siege; truce"', "siege", "NOUN"),
    ],
)
def test_a_word_may_be_written_in_any_form(load, written, lemma, pos):
    assert load(f"word,domain\n{written},mine\n").domain(lemma, pos) == "mine"


@pytest.mark.parametrize(
    ("written", "other"), [("wound", "wind"), ("rose", "rise"), ("saw", "see")]
)
def test_a_word_that_looks_like_a_form_of_another_leaves_that_alone(load, written, other):
    lexicon = load(f"word,domain\n{written},mine\n")
    assert lexicon.domain(written, "VERB") == "mine"
    assert lexicon.domain(other, "VERB") == Lexicon.load().domain(other, "VERB")


@pytest.mark.parametrize("order", [1, -1])
def test_the_more_exact_row_wins_wherever_it_stands(load, order):
    rows = ["bear,,a", "bear,verb,b", "building,,c", "build,,d"][::order]
    lexicon = load("\n".join(["lemma,pos,domain", *rows]))
    words = [("bear", "NOUN"), ("bear", "VERB"), ("building", "NOUN"), ("build", "VERB")]
    assert [lexicon.domain(*word) for word in words] == list("abcd")


def test_a_name_is_one_domain_in_any_letter_case(load):
    lexicon = load("word,domain\nbull,Stock  Market\nbear,stock market\n")
    assert lexicon.domain("bear", "NOUN") == lexicon.names[-1] == "Stock Market"


def test_a_star_drops_the_shipped_lexicon(load):
    lexicon = load("word,domain\n*,none\nbattle,war\n")
    assert (lexicon.domain("battle", "NOUN"), lexicon.domain("flood", "NOUN")) == ("war", None)
    assert lexicon.names == ("war",)


def test_a_copy_of_the_shipped_file_changes_no_answer(load):
    text = LEXICON_FILE.read_text("utf-8")
    copy, shipped = load(text), Lexicon.load()
    rows = [line.split("\t") for line in text.splitlines()[1:]]
    words = [(lemma, pos) for lemma, only, *_ in rows for pos in [only or "VERB", only or "NOUN"]]
    assert [word for word in words if copy.domain(*word) != shipped.domain(*word)] == []


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("bear,,a\nflood,,b\nBear,,c", "Lines 2 and 4 give different domains"),
        ("battle,,a\nbattles,,b", "Lines 2 and 3 give different domains"),
        ("bear,,a\nglass ceiling,,b", "Line 3 has a phrase"),
        ("lion's,,a", "Line 2 has a phrase or punctuation"),
        ("battl*,,a", "Line 2 has a wildcard"),
        ("up,preposition,a", "Line 2 has a part of speech"),
        ("bear,,", "Line 2 has no domain"),
        (",,a", "Line 2 has a domain and no word"),
        ("*,,other", r"Line 2 has \*"),
        ("", "no rows"),
    ],
)
def test_a_faulty_row_is_refused_by_its_line(load, rows, cause):
    with pytest.raises(InputError, match=f"scheme.csv.*{cause}"):
        load("lemma,pos,domain\n" + rows)


def test_a_file_without_the_header_is_told_which_columns_it_needs(load):
    with pytest.raises(InputError, match="columns lemma and domain"):
        load("battle,war\nflood,water\n")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv"):
        Lexicon.load(tmp_path / "absent.csv")
