"""From a scored batch's arrays to each excerpt's dictionaries."""

from collections import deque
from collections.abc import Sequence
from itertools import islice, pairwise, repeat
from operator import setitem
from typing import Any, NamedTuple

from metaphorist.fields import FIELDS, Scope, TokenReply
from metaphorist.reply import SentenceReply
from metaphorist.scored import Scored
from metaphorist.tally import Tally
from metaphorist.tokens import NO_TOKEN, Indices, Mask, Sentence

_BLANK: dict[str, Any] = dict.fromkeys(FIELDS)


class Answer(NamedTuple):
    """For an excerpt that is a fragment, the one sentence has only that fragment's tokens."""

    sentences: list[SentenceReply]
    tally: Tally


def describe(
    scored: Scored, excerpts: Sequence[list[Sentence]], *, edges: Indices, is_listed: Mask
) -> list[Answer]:
    """`edges` are those of the excerpts' tokens in the batch."""
    (listed,) = (is_listed & scored.is_own).nonzero()
    tokens = _tokens(scored, listed)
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


def _tokens(scored: Scored, listed: Indices) -> list[TokenReply]:
    """Filled a field at a time, which keeps the loops out of Python and skips the nulls."""
    tokens: list[Any] = list(map(dict.copy, repeat(_BLANK, len(listed))))
    masks: dict[Scope, Mask] = {
        "metaphor": scored.is_metaphor,
        "content metaphor": scored.is_content_metaphor,
        "verb with subject": scored.arguments[0] != NO_TOKEN,
        "verb with object": scored.arguments[1] != NO_TOKEN,
    }
    scopes: dict[Scope, tuple[Indices, list[Any]]] = {"token": (listed, tokens)}
    for scope, mask in masks.items():
        (places,) = mask[listed].nonzero()
        scopes[scope] = listed[places], [tokens[place] for place in places.tolist()]
    for name, column in FIELDS.items():
        at, own = scopes[column.scope]
        if own and column.output in scored.outputs:
            deque(map(setitem, own, repeat(name), column.values(scored, at)), 0)
    return tokens


def _tallies(scored: Scored, edges: Indices) -> list[Tally]:
    counted = scored.is_word, scored.is_metaphor, scored.is_content, scored.is_content_metaphor
    flags = [(own & scored.is_own).tobytes() for own in counted]
    bounds = edges.tolist()
    return list(map(Tally, *(map(own.count, repeat(1), bounds, bounds[1:]) for own in flags)))
