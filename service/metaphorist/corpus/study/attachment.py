"""Which words of a sentence are about a mention of a topic.

The parser gives tags and each verb's subject and object, but no tree. So the rules are patterns
over a letter for each token. The words that a pattern's group matches are about the topic.
`benchmarks/topics.py` measures them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

_BY_TAG = {
    **{"NOUN": "N", "ADJ": "A", "VERB": "V", "ADV": "R"},
    **{"PROPN": "m", "DET": "d", "PRON": "d", "NUM": "9", "SYM": "9"},
    **{"ADP": "p", "AUX": "x", "CCONJ": "c"},
}
_BY_LEMMA = {
    ("of", "ADP"): "o",
    ("like", "ADP"): "l",
    **{(word, "ADP"): "i" for word in ("in", "on", "for", "to")},
    **{(word, "ADP"): "f" for word in ("from", "into", "out", "against", "off")},
    **{(word, "PRON"): "w" for word in ("that", "which")},
    ("be", "AUX"): "b",
    ("become", "VERB"): "b",
    ("remain", "VERB"): "b",
    ("not", "PART"): "x",
    ("'s", "PART"): "s",
    ("'", "PART"): "s",
    (",", "PUNCT"): ",",
}
_REACH = 14  # tokens on either side

# The rest of the mention's noun phrase: "job GROWTH", "economic and social FABRIC".
_PHRASE = re.compile("(?:(?<=A)(?:,A)*,?cA(?=A*N))?(?:s?(?:(?<=[As])A+)?(N))?")
# What may stand before the mention in that phrase.
_OPENING = "(?:d|[Nm]s)?9*R?(?:[AV],?c?(?=[AV]))*[AV]?[Nm]*"
_IN_PREPOSITIONAL_PHRASE = re.compile(f"[pofil](?:{_OPENING},?c)?{_OPENING}$")
_COMPLEMENT = "d?9*[RA]*(?:Ns?)*N"

# These end at the mention.
_BEFORE_ANY = (
    "((?:A,?c?)*A)[Nm]*$",  # a STRONG economy
    "[dpofil]R?(V)A*[Nm]*$",  # our STALLED economic engines
    f"(N)o(?:N,?c)?{_OPENING}$",  # the ENGINE of our economy
)
_BEFORE_HEAD = (
    f"(N)[if]{_OPENING}$",  # the WAR on poverty
    f"(V)R?[pf]?fo?{_OPENING}$",  # CLIMB out of the recession
    "(V)d?A*N*$",  # FIGHT inflation, where the parser missed the object
)
# These begin at the end of its phrase, unless that follows a preposition.
_AFTER_ANY = (
    f"w?[xR]*b[xbR]*([pifl]?{_COMPLEMENT}|A(?:,?cR*A)?(?![AN]))",  # inflation is a DISEASE
)
_AFTER_HEAD = (
    "w?[xbR]*(V)",  # keep the economy GROWING
    f"w?[xR]*V([pfR]?l{_COMPLEMENT}|dN(?![No]))",  # the economy hit a WALL, sank like a STONE
    "R?(A)(?![AN])",  # keep freedom ALIVE
)
_BEFORE = [[re.compile(p) for p in own] for own in (_BEFORE_ANY, _BEFORE_ANY + _BEFORE_HEAD)]
_AFTER = [[re.compile(p) for p in own] for own in (_AFTER_ANY, _AFTER_ANY + _AFTER_HEAD)]
_MAX_ARGUMENT_DISTANCE = 6  # for a phrase whose head is not the mention


def word_class(lemma: str, tag: str) -> str:
    """A capital stands for a content word."""
    return _BY_LEMMA.get((lemma, tag)) or _BY_TAG.get(tag, ".")


def attached(
    classes: str,
    verbs: Mapping[int, Sequence[int]],
    start: int,
    end: int,
    sentence: tuple[int, int],
) -> Iterator[int]:
    """The content words about the mention from token `start` to `end`.

    `verbs` has, for a token, the verbs whose subject or object it is. Fewer rules apply where the
    mention only modifies its phrase's head, and hardly any in a name or a longer compound.
    """
    first, last = max(sentence[0], start - _REACH), min(sentence[1], end + _REACH)
    phrase = _PHRASE.match(classes, end, last)
    stop = phrase.end() if phrase else end
    if classes.startswith(("m", "N"), stop, last):
        yield from _content_words(classes, [phrase])
        return
    is_head = stop == end
    matches = [phrase, *(rule.search(classes, first, start) for rule in _BEFORE[is_head])]
    if not _IN_PREPOSITIONAL_PHRASE.search(classes, first, start):
        matches += (rule.match(classes, stop, last) for rule in _AFTER[is_head])
    reach = _REACH if is_head else _MAX_ARGUMENT_DISTANCE
    yield from (verb for verb in verbs.get(stop - 1, ()) if abs(verb - stop + 1) <= reach)
    yield from _content_words(classes, matches)


def _content_words(classes: str, matches: Iterable[re.Match[str] | None]) -> Iterator[int]:
    for found in filter(None, matches):
        yield from (token for token in range(*found.span(1)) if classes[token].isupper())
