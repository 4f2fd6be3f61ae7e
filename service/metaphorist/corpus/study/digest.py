"""A digest: what the tables and the report need of a scored passage, as one line of JSON.

It is made where the passage is scored, so whatever must be done for each token is done here. It
holds nothing that depends on topics or groups.
"""

import re
import struct
from binascii import b2a_base64
from collections.abc import Iterator
from itertools import starmap
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import orjson

from metaphorist.corpus.run.carried import repeatable
from metaphorist.corpus.run.passages import Passage
from metaphorist.corpus.study.cells import common_cell
from metaphorist.fields import FINDINGS, TokenReply
from metaphorist.formats.cells import text_cell
from metaphorist.formats.records import as_text
from metaphorist.reply import SentenceReply
from metaphorist.tally import Tally

DIGEST_VERSION = 2
CONTEXT_TOKENS = 12

TOKEN = np.dtype([("start", "<u4"), ("end", "<u4"), ("probability", "<f4"), ("metaphor", "?")])
_PACK = struct.Struct("<IIf?").pack
_PACKED = itemgetter(*TOKEN.names or ())

# The columns of format 1 keep their places, and further findings follow them.
_BEFORE_ARGUMENTS = ("lemma", "pos", "probability", "novelty")
_AFTER_ARGUMENTS = tuple(name for name in FINDINGS if name not in _BEFORE_ARGUMENTS)
METAPHOR_COLUMNS = (
    *("sentence", "start", "end", "left", "word", "right"),
    *(*_BEFORE_ARGUMENTS, "subject", "object", *_AFTER_ARGUMENTS),
)
_BEFORE, _AFTER = itemgetter(*_BEFORE_ARGUMENTS), itemgetter(*_AFTER_ARGUMENTS)

_CONTEXT_CHARACTERS = 200
_MAX_WORD_CHARACTERS = 40
_REST_OF_WORD = re.compile(rf"\S{{0,{_MAX_WORD_CHARACTERS}}}")


class Digest(NamedTuple):
    """`text` begins at `offset` in the document. Offsets count from the document's start."""

    id: str
    columns: dict[str, Any]
    is_last: bool
    tally: list[int]
    text: str
    offset: int
    sentence_lengths: list[int]
    tokens: str  # a `TOKEN` for each, in base64
    lemmas: list[str]  # for each token: its tag, a space and its lemma
    arguments: list[int]  # pairs of a verb and its subject or object, as places in `tokens`
    rows: list[str]  # for each metaphor: the cells of `METAPHOR_COLUMNS`
    novelties: list[float | None]  # for each metaphor


def digest(passage: Passage, sentences: list[SentenceReply], tally: Tally) -> bytes:
    tokens: list[TokenReply] = []
    arguments: list[int] = []
    rows: list[str] = []
    novelties: list[float | None] = []
    for number, sentence in enumerate(sentences, start=passage.sentences_before):
        own, first = sentence["tokens"], len(tokens)
        for verb in [token for token in own if token["pos"] == "VERB"]:
            for argument in (verb["subject"], verb["object"]):
                if argument is not None:
                    arguments += (first + verb["index"], first + argument)
        if metaphors := [token for token in own if token["metaphor"]]:
            rows += _rows(passage, number, own, metaphors)
            novelties += [token["novelty"] for token in metaphors]
        tokens += own
    packed = b"".join(starmap(_PACK, map(_PACKED, tokens)))
    fields = Digest(
        passage.id,
        _columns(passage),
        passage.is_last,
        [*tally],
        passage.text,
        passage.offset,
        [len(sentence["tokens"]) for sentence in sentences],
        b2a_base64(packed, newline=False).decode(),
        [f"{token['pos']} {token['lemma']}" for token in tokens],
        arguments,
        rows,
        novelties,
    )
    return orjson.dumps(tuple(fields))


def whole_words(text: str, start: int, end: int, *, within: tuple[int, int]) -> tuple[int, int]:
    """Widens a span to the next spaces, so that it does not cut `don't` or `(war)` in half."""
    first, last = within
    if start > first:
        before = text[max(first, start - _MAX_WORD_CHARACTERS) : start]
        start -= len(before.split()[-1]) if not before[-1].isspace() else 0
    if end < last and (rest := _REST_OF_WORD.match(text, end, last)):
        end = rest.end()
    return start, end


def _columns(passage: Passage) -> dict[str, Any]:
    """Only a document's last passage has its long cells."""
    if passage.is_last:
        return passage.columns
    cells = repeatable(list(map(as_text, passage.columns.values())))
    return dict(zip(passage.columns, cells, strict=True))


def _rows(
    passage: Passage, number: int, tokens: list[TokenReply], metaphors: list[TokenReply]
) -> Iterator[str]:
    text, offset, count = passage.text, passage.offset, len(tokens)
    sentence = (tokens[0]["start"] - offset, tokens[-1]["end"] - offset)
    whole = text[sentence[0] : sentence[1]]
    is_plain = whole.isprintable() and "  " not in whole and '"' not in whole
    for token in metaphors:
        index, start, end = token["index"], token["start"], token["end"]
        first, last = sentence
        if index > CONTEXT_TOKENS:
            first = tokens[index - CONTEXT_TOKENS]["start"] - offset
        if index + CONTEXT_TOKENS < count:
            last = tokens[index + CONTEXT_TOKENS]["end"] - offset
        if last - first > _CONTEXT_CHARACTERS:
            first = max(first, start - offset - _CONTEXT_CHARACTERS)
            last = min(last, end - offset + _CONTEXT_CHARACTERS)
        if text[first - 1 : first].strip() or text[last : last + 1].strip():
            first, last = whole_words(text, first, last, within=sentence)
        left, right = text[first : start - offset].strip(), text[end - offset : last].strip()
        if not (is_plain and left[:1].isalpha()):
            left = _within_quotes(left)
        if not (is_plain and right[:1].isalpha()):
            right = _within_quotes(right)
        subject, object_ = token["subject"], token["object"]
        yield (
            f'{number},{start},{end},"{left}",{common_cell(token["text"])},"{right}",'
            f"{','.join(map(common_cell, _BEFORE(token)))},"
            f"{'' if subject is None else common_cell(tokens[subject]['text'])},"
            f"{'' if object_ is None else common_cell(tokens[object_]['text'])},"
            f"{','.join(map(common_cell, _AFTER(token)))}"
        )


def _within_quotes(text: str) -> str:
    return text_cell(" ".join(text.split())).replace('"', '""')
