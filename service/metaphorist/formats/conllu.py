"""Reading CoNLL-U (https://universaldependencies.org/format.html)."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from metaphorist.errors import InputError
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.parsing.arguments import find_arguments
from metaphorist.text.segmenter import join_tokens
from metaphorist.tokens import Parse

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)

_UNIVERSAL_POS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")


@dataclass(frozen=True, slots=True)
class Block:
    """One sentence, which starts on `line`.

    `rows` hold the ten fields of every line; `words` are those of them that are neither a
    multiword range nor an empty node.
    """

    line: int
    comments: list[str]
    rows: list[list[str]]
    words: list[list[str]]

    @property
    def tokens(self) -> list[str]:
        return [word[FORM] for word in self.words]

    @property
    def attributes(self) -> dict[str, str]:
        """The comments, as `# key = value`."""
        pairs = (comment[1:].partition("=") for comment in self.comments)
        return {key.strip(): value.strip() for key, _, value in pairs}

    def parse(self) -> Parse | None:
        """The file's own analysis, or None unless every word has a universal tag."""
        pos = [word[UPOS] for word in self.words]
        if not _UNIVERSAL_POS.issuperset(pos):
            return None
        heads = (None if word[HEAD] in ("0", "_") else int(word[HEAD]) - 1 for word in self.words)
        relations = (word[DEPREL] for word in self.words)
        subjects, objects = find_arguments(pos, zip(heads, relations, strict=True))
        lemmas = [word[FORM].lower() if word[LEMMA] == "_" else word[LEMMA] for word in self.words]
        return Parse(pos, lemmas, subjects, objects)


def read_blocks(lines: Iterable[str]) -> Iterator[Block]:
    """An `InputError` names the line at fault; the caller names the file."""
    block = Block(1, [], [], [])
    for number, line in enumerate(chain(lines, [""]), start=1):
        line = line.rstrip()
        if not line:
            if block.words:
                _check_heads(block)
                yield block
            # Comments that stand alone, as `# newdoc` may, belong to the next sentence.
            block = Block(number + 1, [] if block.words else block.comments, [], [])
        elif line[0] == "#":
            block.comments.append(line)
        else:
            row = line.split("\t")
            if len(row) != 10:
                raise InputError(
                    f"CoNLL-U has 10 fields, separated by tabs, and line {number} has {len(row)}."
                )
            if row[ID] == str(len(block.words) + 1):
                block.words.append(row)
            elif not _RANGE_OR_EMPTY_NODE.fullmatch(row[ID]):
                raise InputError(
                    f"Line {number} should be word {len(block.words) + 1} of its sentence, and "
                    "has another ID. Is the empty line between two sentences missing?"
                )
            block.rows.append(row)


def read(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """A document for each `# newdoc`. Its text is its tokens, joined by spaces."""
    name, columns = file.name, dict[str, str]()
    blocks: list[Block] = []
    documents = size = 0

    def part(*, is_last: bool) -> Document:
        text = join_tokens(block.tokens for block in blocks) + ("" if is_last else " ")
        return Document(name, columns, text, blocks, is_last)

    for block in read_blocks(file.lines()):
        attributes = block.attributes
        is_new = "newdoc id" in attributes or "newdoc" in attributes
        if blocks and (is_new or (options.part_tokens and size >= options.part_tokens)):
            yield part(is_last=is_new)
            blocks, size = [], 0
        if is_new or not documents:
            documents += 1
            unnamed = f"{file.name}:{documents}" if is_new else file.name
            name = attributes.get("newdoc id") or unnamed
            columns = {
                key.removeprefix("meta::"): value
                for key, value in attributes.items()
                if key.startswith("meta::")
            }
        blocks.append(block)
        size += len(block.words)
    if blocks:
        yield part(is_last=True)


def _check_heads(block: Block) -> None:
    heads = {word[HEAD] for word in block.words} - {"0", "_"}
    if not heads <= {word[ID] for word in block.words}:
        raise InputError(f"The sentence on line {block.line} has a HEAD that is none of its words.")
