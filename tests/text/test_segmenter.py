import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.segmenter import read_paragraphs, sentence_f1
from metaphorist.text.forms import is_punctuation, normalise
from metaphorist.text.repairs import repair
from metaphorist.text.segmenter import MAX_SENTENCE_TOKENS, from_tokens, join_tokens, segment
from metaphorist.text.windows import split_windows

seeded = settings(derandomize=True, max_examples=300, deadline=None)
fragments = st.sampled_from(
    [
        *" .,'’\"!?-\n\r\u200b\u00ad\u0301$%1",
        "n't",
        "'s",
        "cannot",
        "Mr.",
        "U.S.",
        "www.",
        "The",
        "a",
    ]
)
texts = st.text() | st.lists(fragments | st.characters(exclude_categories=["Cs"])).map("".join)


def split(text, **options):
    return " | ".join(" ".join(sentence.tokens) for sentence in segment(text, **options))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A laid-back plan won't sink.", "A laid-back plan wo n't sink ."),
        ("She’s sure we cannot go", "She ’s sure we can not go"),
        ("I shouldn't've gone", "I should n't 've gone"),
        ("it 's n't split twice", "it 's n't split twice"),
        ("O'Hara's R&D cost £2,400.50 (45%)", "O'Hara 's R&D cost £2,400.50 ( 45% )"),
        ("rise/fall on 1/2/2020 at 10:30", "rise / fall on 1/2/2020 at 10:30"),
        ("See https://a.example/b?c=1, or ask me@a.example.", None),
        ("hope--or fear—won", "hope -- or fear — won"),
        ("👨‍👩‍👧🇫🇷 #win", "👨‍👩‍👧 🇫🇷 #win"),
    ],
)
def test_tokens_follow_the_corpus_conventions(text, expected):
    assert split(text) == (expected or "See https://a.example/b?c=1 , or ask me@a.example .")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Hope died. Prices soared!", "Hope died . | Prices soared !"),
        ("hope died. prices soared", "hope died . | prices soared"),
        ("Dr. J. Lee left the U.S. It rained.", "Dr. J. Lee left the U.S. | It rained ."),
        ("The U.S. Senate met, e.g. in Fig. 2.", "The U.S. Senate met , e.g. in Fig. 2 ."),
        (
            "“Why?” she asked. “It fell. It rose.”",
            "“ Why ? ” she asked . | “ It fell . | It rose . ”",
        ),
        ("Well... maybe", "Well ... maybe"),
        ("1. Cut costs", "1 . Cut costs"),
        ("It fell.Then it rose", "It fell . | Then it rose"),
        ("A title\r\n \r\nIt was\r\nwrapped", "A title | It was wrapped"),
        (" \n\u200b", ""),
    ],
)
def test_sentences_end_where_a_reader_would_end_them(text, expected):
    assert split(text) == expected


def test_line_per_sentence_takes_each_line_whole():
    assert split("It fell. It rose\nagain", line_per_sentence=True) == "It fell . It rose | again"


def test_a_run_without_a_full_stop_goes_on_in_a_new_sentence():
    lengths = [len(s.tokens) for s in segment("on " * (MAX_SENTENCE_TOKENS + 5))]
    assert lengths == [MAX_SENTENCE_TOKENS, 5]


@pytest.mark.parametrize(
    ("token", "form"),
    [
        ("ﬂood", "flood"),
        ("cafe\u0301", "café"),
        ("sky\u00adrocket", "skyrocket"),
        ("n’t", "n't"),
        ("â\x80\x98", "'"),
        ("\u200b", ""),
    ],
)
def test_models_see_one_spelling(token, form):
    assert normalise(token) == form


def test_symbols_are_not_punctuation():
    assert [is_punctuation(form) for form in ["...", "", "%", "$", "U.S."]] == [1, 1, 0, 0, 0]


def assert_ordered_slices(text, line_per_sentence):
    """What lies between tokens has no letter or digit, but for markup and footnote marks."""
    kept = repair(text)
    letters = [at for at, character in enumerate(kept.text) if character.isalnum()]
    unread = set(kept.starts(letters))
    end = 0
    for sentence in segment(text, line_per_sentence=line_per_sentence):
        assert sentence.forms == [normalise(token) for token in sentence.tokens]
        for token, start, stop in zip(sentence.tokens, sentence.starts, sentence.ends, strict=True):
            assert end <= start < stop
            assert text[start:stop] == token
            unread -= set(range(start, stop))
            end = stop
    assert not unread


@seeded
@given(texts, st.booleans())
def test_tokens_are_ordered_slices_that_lose_no_letter_or_digit(text, line_per_sentence):
    assert_ordered_slices(text, line_per_sentence)


def test_tokens_are_ordered_slices_of_jumbled_markup(jumbles):
    for index, text in enumerate(jumbles(1000, pieces=40)):
        assert_ordered_slices(text, index % 4 == 0)


def test_sentences_come_before_the_text_is_read_to_its_end():
    text = "Prices soared. " * 5_000_000
    started = time.process_time()
    assert next(segment(text)).tokens == ["Prices", "soared", "."]
    assert time.process_time() - started < 1  # all of it takes over ten times that


def test_sentence_starts_in_web_text_are_found_with_f1_93_7(shared):
    paragraphs = read_paragraphs(shared / "data" / "ud-ewt" / "en_ewt-ud-dev.conllu")
    assert sentence_f1(paragraphs) >= 93.7


@seeded
@given(st.lists(st.lists(st.text(), min_size=1)))
def test_ready_made_tokens_are_slices_of_their_join(sentences):
    text = join_tokens(sentences)
    found = from_tokens(sentences)
    assert [[text[a:b] for a, b in zip(s.starts, s.ends, strict=True)] for s in found] == sentences


@seeded
@given(st.lists(st.integers(1, 16), min_size=1, max_size=200))
def test_windows_keep_each_token_once_and_fit(sizes):
    windows = split_windows(sizes, max_size=64)
    assert [i for w in windows for i in range(w.keep_start, w.keep_end)] == list(range(len(sizes)))
    for window in windows:
        assert window.start <= window.keep_start < window.keep_end <= window.end
        assert sum(sizes[window.start : window.end]) <= 64
