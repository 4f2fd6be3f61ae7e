"""A passage: a document, or a run of whole sentences of a long one. It is the unit of work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from metaphorist.formats.conllu import Block
from metaphorist.text.segmenter import segment
from metaphorist.tokens import Sentence

PASSAGE_TOKENS = 2048
_LONG_CHARACTERS = 50_000


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` begins at `offset` in the document, and after `sentences_before` of its sentences.

    `sentences` is None for a whole document that is not yet split. `blocks` are the sentences'
    lines in a CoNLL-U input.
    """

    id: str
    columns: dict[str, Any]
    text: str
    offset: int = 0
    sentences_before: int = 0
    is_last: bool = True
    sentences: list[Sentence] | None = None
    blocks: list[Block] | None = None

    @property
    def is_first(self) -> bool:
        return self.sentences_before == 0


def cut_long(passages: Iterable[Passage], *, line_per_sentence: bool) -> Iterator[Passage]:
    """Cut long documents, so that they stream, resume and spread over nodes as short ones do."""
    for whole in passages:
        if whole.sentences is not None or len(whole.text) <= _LONG_CHARACTERS:
            yield whole
            continue
        part: list[Sentence] = []
        offset = before = size = 0
        for sentence in segment(whole.text, line_per_sentence=line_per_sentence):
            if size >= PASSAGE_TOKENS:
                text = whole.text[offset : sentence.starts[0]]
                yield Passage(whole.id, whole.columns, text, offset, before, False, part)
                offset, before, part, size = sentence.starts[0], before + len(part), [], 0
            part.append(sentence)
            size += len(sentence.tokens)
        yield replace(
            whole, text=whole.text[offset:], offset=offset, sentences_before=before, sentences=part
        )
