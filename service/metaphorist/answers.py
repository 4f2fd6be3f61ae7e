"""From a scored batch's arrays to each excerpt's dictionaries."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise, repeat
from operator import setitem
from typing import Any, NamedTuple

from msgspec import defstruct
from msgspec.structs import asdict

from metaphorist.fields import FIELDS, Scope
from metaphorist.reply import SentenceReply
from metaphorist.scored import Scored
from metaphorist.tally import Tally
from metaphorist.tokens import NO_TOKEN, Indices, Mask, Sentence

_Token = defstruct("Token", FIELDS, gc=False)


class Answer(NamedTuple):
    """For an excerpt that is a fragment, the one sentence has only that fragment's tokens."""

    sentences: list[SentenceReply]
    tally: Tally


def describe(
    scored: Scored,
    excerpts: Sequence[list[Sentence]],
    *,
    edges: Indices,
    is_listed: Mask,
    for_json: bool,
) -> list[Answer]:
    """`edges` are those of the excerpts' tokens in the batch.

    `for_json` leaves the tokens as structs, which `splicing` writes as it would dictionaries.
    They are made in a quarter of the time and space.
    """
    (listed,) = (is_listed & scored.is_own).nonzero()
    tokens: list[Any] = list(map(_Token, *_columns(scored, listed)))
    if not for_json:
        tokens = list(map(asdict, tokens))
    spans = pairwise(listed.searchsorted(scored.edges).tolist())
    answers = []
    for sentences, tally in zip(excerpts, _tallies(scored, edges), strict=True):
        replies: list[SentenceReply] = []
        for sentence, (a, b) in zip(sentences, islice(spans, len(sentences)), strict=True):
            if (fragment := sentence.fragment) is None:
                start, end = sentence.starts[0], sentence.ends[-1]
            elif replies and not fragment.opens:
                replies[-1]["tokens"] += tokens[a:b]
                continue
            else:
                start, end = fragment.start, fragment.end
            replies.append({"start": start, "end": end, "tokens": tokens[a:b]})
        answers.append(Answer(replies, tally))
    return answers


def _columns(scored: Scored, listed: Indices) -> Iterator[Iterable[Any]]:
    """Each field's values. Going by field keeps the loops out of Python, and skips the nulls."""
    masks: dict[Scope, Mask] = {
        "metaphor": scored.is_metaphor,
        "content metaphor": scored.is_content_metaphor,
        "verb with subject": scored.arguments[0] != NO_TOKEN,
        "verb with object": scored.arguments[1] != NO_TOKEN,
    }
    for column in FIELDS.values():
        if column.output not in scored.outputs:
            yield repeat(None)
        elif column.scope == "token":
            yield column.values(scored, listed)
        else:
            values: list[Any] = [None] * len(listed)
            (places,) = masks[column.scope][listed].nonzero()
            if len(places):
                own = column.values(scored, listed[places])
                deque(map(setitem, repeat(values), places.tolist(), own), 0)
            yield values


def _tallies(scored: Scored, edges: Indices) -> list[Tally]:
    counted = scored.is_word, scored.is_metaphor, scored.is_content, scored.is_content_metaphor
    flags = [(own & scored.is_own).tobytes() for own in counted]
    bounds = edges.tolist()
    return list(map(Tally, *(map(own.count, repeat(1), bounds, bounds[1:]) for own in flags)))
