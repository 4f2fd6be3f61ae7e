"""A passage: a document, or a run of whole sentences of a long one. It is the unit of work."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from metaphorist.excerpts import CHARACTERS_PER_TOKEN
from metaphorist.formats.conllu import Block
from metaphorist.text.segmenter import segment
from metaphorist.tokens import Sentence

PASSAGE_TOKENS = 2048
_LONG_CHARACTERS = 50_000


@dataclass(frozen=True, slots=True)
class Passage:
    """`text` begins at `offset` in the document, and after `sentences_before` of its sentences.

    `sentences` is None for a whole document that is not yet split. `blocks` are the sentences'
    lines in a CoNLL-U input. `extracted` is the whole text of a document that is not in its file
    as it stands; only the first passage has it.
    """

    id: str
    columns: dict[str, Any]
    text: str
    offset: int = 0
    sentences_before: int = 0
    is_last: bool = True
    sentences: list[Sentence] | None = None
    blocks: list[Block] | None = None
    extracted: str | None = None

    @property
    def is_first(self) -> bool:
        return self.sentences_before == 0

    def size(self) -> int:
        """About its tokens, and never 0."""
        return 1 + len(self.text) // CHARACTERS_PER_TOKEN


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
                extracted = None if before else whole.extracted
                yield Passage(
                    whole.id, whole.columns, text, offset, before, False, part, None, extracted
                )
                offset, before, part, size = sentence.starts[0], before + len(part), [], 0
            part.append(sentence)
            size += len(sentence.tokens)
        text, extracted = whole.text[offset:], None if before else whole.extracted
        yield Passage(whole.id, whole.columns, text, offset, before, True, part, None, extracted)
