from itertools import pairwise

import pytest

from metaphorist.text.cuts import cuts, stretches
from metaphorist.text.segmenter import MARGIN, segment


def columns(sentences, offset=0):
    return [
        (s.tokens, s.forms, [at + offset for at in s.starts], [at + offset for at in s.ends])
        for s in sentences
    ]


def in_stretches(text, *, size, **options):
    return [
        sentence
        for part, offset, start, end in stretches(text, size=size, **options)
        for sentence in columns(segment(part, start=start, end=end, **options), offset)
    ]


@pytest.mark.parametrize("line_per_sentence", [False, True])
def test_stretches_give_exactly_the_sentences_of_the_whole(jumbles, line_per_sentence):
    options = {"line_per_sentence": line_per_sentence}
    for text in jumbles(25, pieces=2500):
        whole = columns(segment(text, block=len(text), **options))
        assert in_stretches(text, size=500, **options) == whole
        assert columns(segment(text, block=300, **options)) == whole


@pytest.mark.parametrize(
    "unit", ["Prices soared in the storm. ", "and so on ", "Markets crash\n", "1. ", "!", "a\n\n"]
)
def test_any_text_is_cut_into_bounded_stretches(unit):
    text = unit * (60_000 // len(unit))
    edges = [0, *cuts(text, size=4000), len(text)]
    sizes = [end - start for start, end in pairwise(edges)]
    assert min(sizes[:-1]) >= 4000
    assert max(sizes) < 15_000  # twice the size, and a sentence of 2,000 tokens
    assert in_stretches(text, size=4000) == columns(segment(text))


def test_stretches_are_twice_as_long_until_the_end_is_near():
    text = "Prices soared in the storm. " * 2000
    sizes = [end - start for start, end in pairwise([0, *cuts(text, size=2000)])]
    assert all(4000 <= size < 4200 for size in sizes[:5])
    assert all(2000 <= size < 2200 for size in sizes[-8:])


def test_a_stretch_carries_only_its_margins():
    for part in stretches("Prices soared in the storm. " * 1000, size=2000):
        assert len(part.text) <= part.end - part.start + 2 * MARGIN


@pytest.mark.parametrize("text", ["", "Prices soared.", " " * 500, "a" * 500])
def test_a_text_of_one_sentence_or_none_is_one_stretch(text):
    assert list(stretches(text, size=100)) == [(text, 0, 0, len(text))]
