"""Documents as JSON, written a stretch at a time: the sentences first, and the counts last."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import orjson

from metaphorist.answers import Answer
from metaphorist.excerpts import Excerpt
from metaphorist.tally import Counts, Tally


def opening(fields: Mapping[str, Any], key: str) -> bytes:
    """An object with these fields, up to the first item of its list `key`."""
    return orjson.dumps({**fields, key: []})[:-2]


def items(values: list[Any]) -> bytes:
    return msgspec.json.encode(values)[1:-1]


def closing(counts: Counts) -> bytes:
    """The end of a document, from after its last sentence."""
    return b"]," + orjson.dumps(counts)[1:]


def excerpt_items(excerpt: Excerpt, answer: Answer) -> bytes:
    """Its sentences, or a fragment's tokens."""
    return items(answer.sentences[0]["tokens"] if excerpt.fragment else answer.sentences)


_DOCUMENT = opening({}, "sentences")


class DocumentSplicer:
    """Joins `excerpt_items`, in order, into the items of a list of documents.

    The documents take further `fields` in turn, if there are any.
    """

    def __init__(self, fields: Iterable[Mapping[str, Any]] = ()) -> None:
        self._openings = (opening(own, "sentences") for own in fields)
        self._tally = Tally()
        self._comma = b""  # before the next item of the list that is open

    def add(self, excerpt: Excerpt, own_items: bytes, tally: Tally) -> bytes:
        parts: list[bytes] = []
        fragment = excerpt.fragment
        self._tally = tally if excerpt.opens else self._tally.plus(tally)
        if excerpt.opens:
            self._append(parts, next(self._openings, _DOCUMENT), then=b"")
        if fragment and fragment.opens:
            sentence = opening({"start": fragment.start, "end": fragment.end}, "tokens")
            self._append(parts, sentence, then=b"")
        if own_items:
            self._append(parts, own_items, then=b",")
        if fragment and fragment.closes:
            parts.append(b"]}")
            self._comma = b","
        if excerpt.closes:
            parts.append(closing(self._tally.counts()))
            self._comma = b","
        return b"".join(parts)

    def _append(self, parts: list[bytes], content: bytes, *, then: bytes) -> None:
        parts += self._comma, content
        self._comma = then
