"""Scoring labelled tokens as running text, the way that users send it."""

from collections.abc import Callable, Sequence

from metaphorist.reply import DocumentReply
from metaphorist_training.datasets.examples import Example, Scores
from metaphorist_training.evaluation.scorers import Detect, detect_texts

Span = tuple[int, int]

_STRAIGHT = str.maketrans("‘’“”", "''\"\"")
VARIANTS: dict[str, Callable[[str], str]] = {
    "detokenised": str,
    "lower-cased": str.lower,
    "upper-cased": str.upper,
    "straight quotes": lambda token: token.translate(_STRAIGHT),
}

_OPENERS = frozenset("([{‘“")
_CLOSERS = frozenset(".,;:!?)]}’”%'") | {"n't", "'s", "'re", "'ve", "'ll", "'d", "'m"}
_FUSED = frozenset({("gon", "na"), ("wan", "na"), ("got", "ta"), ("dun", "no")})


def detokenise(tokens: Sequence[str], spell: Callable[[str], str] = str) -> tuple[str, list[Span]]:
    """Join tokens as a typist would, each respelt by `spell`. Returns each token's span too."""
    text, spans, previous = "", [], ""
    for token in tokens:
        word = token.lower()
        if text and not (word in _CLOSERS or previous in _OPENERS or (previous, word) in _FUSED):
            text += " "
        start, text, previous = len(text), text + spell(token), word
        spans.append((start, len(text)))
    return text, spans


def score_as_text(detect: Detect, examples: Sequence[Example], variant: str) -> list[Scores]:
    """Each sentence is sent as a text, which the service splits as it sees fit."""
    joined = [detokenise(example.tokens, VARIANTS[variant]) for example in examples]
    documents = detect_texts(detect, [text for text, _ in joined])
    return [_align(spans, reply) for (_, spans), reply in zip(joined, documents, strict=True)]


def _align(spans: list[Span], document: DocumentReply) -> Scores:
    """A labelled token takes the highest probability among the tokens that overlap it."""
    by_character = {
        offset: token["probability"]
        for sentence in document["sentences"]
        for token in sentence["tokens"]
        for offset in range(token["start"], token["end"])
    }
    return Scores([max(by_character.get(at, 0.0) for at in range(*span)) for span in spans])
