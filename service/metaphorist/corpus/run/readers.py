"""From an input file's documents to passages."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from metaphorist.corpus.run.passages import PASSAGE_TOKENS, Passage
from metaphorist.corpus.run.sources import Source
from metaphorist.errors import InputError
from metaphorist.formats.conllu import Block
from metaphorist.formats.documents import Document, ReadOptions
from metaphorist.formats.opening import DEFAULT_ENCODING, File
from metaphorist.text.segmenter import from_tokens
from metaphorist.tokens import Sentence

_NOT_A_LINE_BREAK = re.compile("[^\n\r]")


@dataclass(frozen=True)
class Reader:
    """The command's options for reading."""

    text_column: str | None = None
    id_column: str | None = None
    encoding: str = DEFAULT_ENCODING
    exclude: tuple[re.Pattern[str], ...] = ()
    sheet: str | None = None
    speakers: bool = False
    line_per_sentence: bool = False

    def file(self, source: Source) -> File:
        return File(source.path, source.name, encoding=self.encoding)

    def options(self, source: Source) -> ReadOptions:
        return ReadOptions(
            format=source.format,
            text_column=self.text_column,
            id_column=self.id_column,
            sheet=self.sheet,
            speakers=self.speakers,
            line_per_sentence=self.line_per_sentence,
            part_tokens=PASSAGE_TOKENS,
        )

    def passages(self, documents: Iterable[Document]) -> Iterator[Passage]:
        offset = before = 0
        for document in documents:
            if document.blocks is None:
                yield Passage(document.id, document.columns, self._without_excluded(document.text))
                continue
            if self.exclude:
                raise InputError(
                    "--exclude cannot apply to CoNLL-U, whose tokens are kept as they are."
                )
            yield _parsed_passage(document, document.blocks, offset, before)
            offset, before = offset + len(document.text), before + len(document.blocks)
            if document.is_last:
                offset = before = 0

    def _without_excluded(self, text: str) -> str:
        """Matches turn into spaces, so that all offsets stay as they are in the file."""
        for pattern in self.exclude:
            text = pattern.sub(lambda match: _NOT_A_LINE_BREAK.sub(" ", match[0]), text)
        return text


def _parsed_passage(part: Document, blocks: list[Block], offset: int, before: int) -> Passage:
    sentences = [
        Sentence(
            sentence.tokens,
            sentence.forms,
            [start + offset for start in sentence.starts],
            [end + offset for end in sentence.ends],
            block.parse(),
        )
        for sentence, block in zip(from_tokens(b.tokens for b in blocks), blocks, strict=True)
    ]
    return Passage(
        part.id, part.columns, part.text, offset, before, part.is_last, sentences, blocks
    )
