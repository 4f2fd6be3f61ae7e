"""A Python caller's documents, from whatever holds them, checked as they are read."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypedDict

import numpy as np

from metaphorist.errors import InputError
from metaphorist.excerpts import Include, TextOrTokens
from metaphorist.request import DetectRequest, check_unicode
from metaphorist.text.offsets import OffsetUnit
from metaphorist.text.segmenter import join_tokens

Texts = Iterable[Any]  # strings, and missing values
Tokens = Iterable[Any]  # one document's sentences, or several such documents


class CallOptions(TypedDict, total=False):
    """The other fields of `POST /detect`."""

    model: str | None
    threshold: float | None
    line_per_sentence: bool
    offset_unit: OffsetUnit
    include: Include


def read_call(
    text: str | None, texts: Texts | None, tokens: Tokens | None, options: CallOptions
) -> tuple[DetectRequest, Iterator[TextOrTokens]]:
    """The checked options, as a request that leaves out `texts` and `tokens`, and the documents."""
    if isinstance(text, Iterable) and not isinstance(text, str | bytes):
        raise InputError("text: takes one string. Pass several as texts=.", field="text")
    fields: dict[str, Any] = {**options, "text": text}
    fields["texts"] = None if texts is None else []
    fields["tokens"] = None if tokens is None else []
    if isinstance(fields.get("threshold"), np.floating):
        fields["threshold"] = float(fields["threshold"])
    request = DetectRequest.check(fields)
    if texts is not None:
        return request, _read_texts(texts)
    if tokens is not None:
        return request, _read_tokens(tokens)
    return request, iter(request.documents())


def _read_texts(texts: Texts) -> Iterator[str]:
    if isinstance(texts, str):
        raise InputError("texts: takes several strings. Put a single one in a list.", field="texts")
    if len(getattr(texts, "shape", ())) > 1:  # a data frame would give its columns' names
        raise InputError(
            'texts: takes one column of a table, such as table["text"].', field="texts"
        )
    return (_text(item, number) for number, item in enumerate(_items(texts, "texts")))


def _text(item: Any, number: int) -> str:
    if _is_missing(item):
        return ""
    text = _string(item, f"texts[{number}]")
    check_unicode(text, field="texts", number=number)
    return text


def _read_tokens(tokens: Tokens) -> Iterator[TextOrTokens]:
    """The first item with something in it shows if the items are sentences or documents."""
    items = _items(tokens, "tokens")
    first: list[list[Any]] = []
    for item in items:
        first.append([] if _is_missing(item) else list(_items(item, f"tokens[{len(first)}]")))
        if first[-1]:
            break
    everything = chain(first, items)
    if not first or (first[-1] and not _is_list(first[-1][0])):
        yield _document(everything, "tokens", 0)
        return
    for number, item in enumerate(everything):
        yield [] if _is_missing(item) else _document(item, f"tokens[{number}]", number)


def _document(sentences: Any, place: str, number: int) -> list[list[str]]:
    document = [
        _sentence(sentence, f"{place}[{index}]")
        for index, sentence in enumerate(_items(sentences, place))
    ]
    check_unicode(join_tokens(document), field="tokens", number=number)
    return document


def _sentence(tokens: Any, place: str) -> list[str]:
    sentence = [
        token if type(token) is str else _string(token, f"{place}[{index}]")
        for index, token in enumerate(_items(tokens, place))
    ]
    if not sentence:
        raise _refusal(place, "a sentence needs at least one token")
    return sentence


def _items(value: Any, place: str) -> Iterator[Any]:
    if not _is_list(value):
        raise _refusal(place, f"takes a list or another iterable, not {type(value).__name__}")
    return (item.as_py() if hasattr(item, "as_py") else item for item in value)  # Arrow's scalars


def _string(value: Any, place: str) -> str:
    if not isinstance(value, str):
        raise _refusal(place, f"takes a string, not {type(value).__name__}")
    return str.__str__(value)  # a plain one, from a subclass such as NumPy's


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA, which is known by name since pandas need not be installed."""
    if isinstance(value, float):
        return math.isnan(value)
    return value is None or type(value).__name__ == "NAType"


def _refusal(place: str, cause: str) -> InputError:
    return InputError(f"{place}: {cause}.", field=place.partition("[")[0])
