"""Which words of a sentence are about a mention of a topic.

The parser gives tags and each verb's subject and object, but no tree. So the rules are patterns
over a letter for each token. The words that a pattern's groups match are about the topic.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

_BY_TAG = {
    **{"NOUN": "N", "PROPN": "N", "ADJ": "A", "VERB": "V", "ADV": "R"},
    **{"DET": "d", "PRON": "r", "NUM": "9", "SYM": "9", "ADP": "p", "AUX": "x", "CCONJ": "c"},
}
_BY_LEMMA = {
    ("of", "ADP"): "o",
    ("like", "ADP"): "l",
    ("be", "AUX"): "b",
    ("not", "PART"): "x",
    ("to", "PART"): "t",
    ("'s", "PART"): "s",
    ("'", "PART"): "s",
    (",", "PUNCT"): ",",
    **{(word, "PRON"): "w" for word in ("that", "which")},
}
_REACH = 14  # tokens on either side

# The rest of the mention's noun phrase: "job GROWTH", "economic and social FABRIC".
_PHRASE = re.compile("(?:(?<=A)(?:,A)*,?cA(?=A*N))?(?:s?A*(N+))?")
_NOUN_PHRASE = "[dr]?9*(?:[RA]*N+)"
# From the end of that phrase.
_AFTER = {
    "copula": f"w?[xR]*b[xbR]*([pl]?{_NOUN_PHRASE}|A(?:,?cR*A)?(?![AN]))",
    "verb": "w?[xbR]*(V)",
    "complement": f"w?[xbR]*VR?[pl]?({_NOUN_PHRASE})",
    "resultative": "R*(A)(?![AN,c])",
}
# Up to the mention.
_MODIFIERS = "(?:[dr]|Ns)?9*R?(?:[AV],?c?(?=[AV]))*[AV]?N*"
_BEFORE = {
    "adjective": "((?:A,?c?)*A)N*",
    "participle": "[drpo]R?(V)A*N*",
    "noun of": f"(A*N)o{_MODIFIERS}",
    "noun prep": f"(A*N)p{_MODIFIERS}",
    "verb prep": f"(V)R?p?[pol]{_MODIFIERS}",
    "verb": "(V)p?[dr]?9*A*N*",
    "verb noun of": f"(V){_NOUN_PHRASE}o{_MODIFIERS}",
}
_FORWARD = {name: re.compile(pattern) for name, pattern in _AFTER.items()}
_BACKWARD = {name: re.compile(pattern + "$") for name, pattern in _BEFORE.items()}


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
    """The content words about the mention from token `start` to `end`."""
    for _, token in by_rule(classes, verbs, start, end, sentence):
        yield token


def by_rule(
    classes: str,
    verbs: Mapping[int, Sequence[int]],
    start: int,
    end: int,
    sentence: tuple[int, int],
) -> Iterator[tuple[str, int]]:
    first, last = max(sentence[0], start - _REACH), min(sentence[1], end + _REACH)
    phrase = _PHRASE.match(classes, end, last)
    assert phrase
    tag = "+" * (phrase.end() > end)
    matches = [("phrase", phrase)]
    for name, pattern in _FORWARD.items():
        if found := pattern.match(classes, phrase.end(), last):
            matches.append((">" + name + tag, found))
    for name, pattern in _BACKWARD.items():
        if found := pattern.search(classes, first, start):
            matches.append(("<" + name + tag, found))
    for verb in verbs.get(phrase.end() - 1, ()):
        yield "argument" + tag, verb
    for name, found in matches:
        for token in range(*found.span(1)):
            if classes[token].isupper():
                yield name, token
