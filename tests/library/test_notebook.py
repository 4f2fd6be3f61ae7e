import pickle
from xml.etree import ElementTree

import pytest
from IPython.core.formatters import DisplayFormatter

TEXT = '🙂 Critics attacked <script>alert("$1 & $2")</script>\nand prices soared.'


def display(reply):
    """What a notebook would store, by media type."""
    return DisplayFormatter().format(reply)[0]


@pytest.mark.parametrize("options", [{}, {"include": "metaphors"}, {"offset_unit": "utf16"}])
def test_a_reply_shows_its_text_as_text_with_the_metaphors_marked(detector, options):
    reply = detector.detect(TEXT, **options)
    shown = display(reply)
    [paragraph] = ElementTree.fromstring(shown["text/html"]).iter("p")
    tokens = [t for s in reply["documents"][0]["sentences"] for t in s["tokens"] if t["metaphor"]]
    assert "".join(paragraph.itertext()) == TEXT
    assert [(mark.tag, mark.text) for mark in paragraph] == [("mark", t["text"]) for t in tokens]
    assert "domain war" in paragraph.find("mark[.='attacked']").get("title")
    assert "'lemma': 'attack'" in shown["text/plain"]


@pytest.mark.parametrize("texts", [["Prices soared. " * 2000], ["Prices soared."] * 2000])
def test_a_long_reply_shows_its_start_and_says_so(detector, texts):
    shown = display(detector.detect(texts=texts, model="bilstm-crf", threshold=0))
    assert "4,000 words" in shown["text/html"]
    assert "Only the start is shown" in shown["text/html"]
    assert len(shown["text/html"]) < 200_000
    assert len(shown["text/plain"]) < 200


def test_a_pickled_reply_is_a_plain_dictionary(detector):
    reply = detector.detect(TEXT)
    assert b"metaphorist" not in pickle.dumps(reply)
    assert pickle.loads(pickle.dumps(reply)) == reply
