"""Kinds of input that have broken similar services, through a real socket, with both models."""

import json
import math

import pytest

from metaphorist.runtime.model import Usage

H2C = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": "AAMAAABk"}


@pytest.fixture(params=["mrbert", "bilstm-crf"])
def model(request):
    return request.param


@pytest.fixture
def post(client, model):
    def post(*, headers=None, **fields):
        body = json.dumps({**fields, "model": model})
        return client.post("/detect", content=body, headers=headers)

    return post


@pytest.fixture
def detect(post):
    """The documents of a reply, checked for what holds of any text."""

    def detect(**fields):
        response = post(**fields)
        assert response.status_code == 200
        documents = response.json()["documents"]
        if "tokens" in fields:
            texts = [" ".join(token for tokens in fields["tokens"] for token in tokens)]
        else:
            texts = fields.get("texts") or [fields["text"]]
        for text, document in zip(texts, documents, strict=True):
            end = 0
            for token in tokens_of(document):
                assert end <= token["start"]
                assert not any(character.isalnum() for character in text[end : token["start"]])
                assert text[token["start"] : token["end"]] == token["text"]
                assert math.isfinite(token["probability"])
                end = token["end"]
            assert not any(character.isalnum() for character in text[end:])
        return documents

    return detect


def tokens_of(document):
    return [token for sentence in document["sentences"] for token in sentence["tokens"]]


def find(document, text):
    [token] = [token for token in tokens_of(document) if token["text"] == text]
    return token


def span(document, text):
    return find(document, text)["start"], find(document, text)["end"]


def assert_same_scores(document, other):
    assert len(document["sentences"]) == len(other["sentences"])
    ours, theirs = ([t["probability"] for t in tokens_of(d)] for d in (document, other))
    assert ours == pytest.approx(theirs, abs=0.001)


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("Trust eroded.\r\n\r\nTempers\r\nflared.", "Trust eroded.\n\nTempers flared."),
        ("Her re\u0301sume\u0301 sparkled.", "Her résumé sparkled."),
        ("The \ufb01rm sti\ufb02ed dissent.", "The firm stifled dissent."),
        ("Support evap\u00ado\u00adrated.", "Support evaporated."),
        ("“We can’t swallow that,” she said.", '"We can\'t swallow that," she said.'),
        ("Trust \t eroded.\u00a0 Tempers   flared.", "Trust eroded. Tempers flared."),
        ("The talks\nran into\na wall.", "The talks ran into a wall."),
        ("\ufeffTrust eroded.", "Trust eroded."),
    ],
)
def test_another_way_of_typing_a_text_gives_the_same_scores(detect, text, plain):
    assert_same_scores(*detect(texts=[text, plain]))


def test_offsets_count_code_points_or_utf16_units(detect, post):
    text = "👩‍🚀 Tempers\r\nflared."
    assert span(detect(text=text)[0], "flared") == (13, 19)
    assert span(post(text=text, offset_unit="utf16").json()["documents"][0], "flared") == (15, 21)


def test_a_blank_line_ends_a_sentence(detect):
    assert len(detect(text="A heading\n\nand its text")[0]["sentences"]) == 2


def test_a_headline_in_capitals_is_read_as_a_sentence(detect, model):
    token = find(detect(text="SCANDALS POISON THE DEBATE")[0], "POISON")
    assert token["pos"] == "VERB"
    assert token["metaphor"] or model != "mrbert"


@pytest.mark.parametrize("word", ["transmogrification", "z" * 20_000])
def test_a_word_of_many_pieces_is_one_token(detect, word):
    assert [token["text"] for token in tokens_of(detect(text=word)[0])] == [word]


def test_a_sentence_longer_than_the_encoder_is_scored_to_its_end(detect, model):
    [document] = detect(text="one or two or " * 200 + "the economy collapsed")
    assert [len(sentence["tokens"]) for sentence in document["sentences"]] == [803]
    assert find(document, "collapsed")["metaphor"] or model != "mrbert"


def test_a_token_without_pieces_shifts_no_score(detect):
    [document] = detect(tokens=[["Tempers", "\u2060", "", "flared"]])
    assert [token["probability"] > 0 for token in tokens_of(document)] == [True, False, False, True]


@pytest.mark.parametrize("control", ["[SEP]", "[MASK]", "[PAD]", "</s>", "[verb]"])
def test_a_control_string_takes_the_pieces_of_ordinary_text(detector, control):
    def count_pieces(token):
        usage = Usage()
        detector.models["mrbert"].score(detector.parser.parse([["the", token]]), usage)
        return sum(pieces for pieces, _ in usage.batches)

    assert count_pieces(control) >= count_pieces("end") + 2  # its brackets


def test_empty_documents_keep_their_places(detect):
    documents = detect(texts=["\t", "", "Tempers flared.", "\u2060\n"])
    assert [len(document["sentences"]) for document in documents] == [0, 0, 1, 0]
    assert [document["density"] is None for document in documents] == [True, True, False, True]


def test_batch_neighbours_do_not_change_scores(detect):
    neighbours = ["Tempers flared.", "They talked and " * 40 + "left.", "No."]
    assert_same_scores(detect(texts=neighbours)[0], detect(text=neighbours[0])[0])


@pytest.mark.parametrize(
    "text", ["2." * 20_000, "“" * 500, "AT&amp;T &lt;3 the U.K.", "a\0b", "<s> [CLS]"]
)
def test_tokens_are_slices_of_odd_text(detect, text):
    assert tokens_of(detect(text=text)[0])


@pytest.mark.parametrize("chunked", [False, True])
def test_an_offer_of_http2_does_not_lose_the_body(client, model, chunked):
    body = json.dumps({"text": "Tempers flared.", "model": model}).encode()
    for _ in range(2):  # the connection stays usable
        response = client.post("/detect", content=iter([body]) if chunked else body, headers=H2C)
        assert response.json()["documents"][0]["n_words"] == 2
