"""From an input file to its documents."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import orjson

from metaphorist.corpus.run.passages import PASSAGE_TOKENS, Passage
from metaphorist.corpus.run.sources import Source, choose_format
from metaphorist.errors import InputError
from metaphorist.formats.conllu import Block, read_blocks
from metaphorist.formats.opening import DEFAULT_ENCODING, open_text
from metaphorist.formats.tables import Table, find_column, list_columns
from metaphorist.text.segmenter import from_tokens, join_tokens
from metaphorist.tokens import Sentence

EXCEL_CELL_CHARACTERS = 32_767

_NOT_A_LINE_BREAK = re.compile("[^\n\r]")
# As Python and pandas write it: NaN is a missing value, and an integer may have any length.
_JSON = json.JSONDecoder(
    parse_constant=lambda _: None,
    parse_int=lambda digits: (
        int(digits) if len(digits) < 21 and -(2**63) <= int(digits) < 2**64 else digits
    ),
)

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Reader:
    """Without `text_column` and `id_column`, the columns named text and id are taken."""

    text_column: str | None = None
    id_column: str | None = None
    encoding: str = DEFAULT_ENCODING
    exclude: tuple[re.Pattern[str], ...] = ()

    def read(self, source: Source, warn: Warn) -> Iterator[Passage]:
        """An `InputError` gives the cause; the caller names the file."""
        readers = {
            "text": self._text,
            "table": self._table,
            "jsonl": self._json_lines,
            "conllu": self._conllu,
        }
        chosen = choose_format(source, encoding=self.encoding, text_column=self.text_column)
        return readers[chosen](source, warn)

    def _text(self, source: Source, warn: Warn) -> Iterator[Passage]:
        with open_text(source.path, self.encoding) as file:
            text = file.read()
        if text.count("\0") > max(2, len(text) // 100):
            raise InputError(
                "It is full of NUL bytes: it is binary, or needs --encoding utf-16-le."
            )
        yield Passage(source.name, {}, self._without_excluded(text))

    def _table(self, source: Source, warn: Warn) -> Iterator[Passage]:
        table = Table.open(source.path, column=self.text_column or "text", encoding=self.encoding)
        text_column, id_column = self._choose_columns(table.columns, "It has")
        for number, (line, cells) in enumerate(table.rows(), start=1):
            text = cells.pop(text_column)
            # Excel counts an emoji as two characters.
            if len(text) > EXCEL_CELL_CHARACTERS // 2 and EXCEL_CELL_CHARACTERS in (
                len(text),
                len(text.encode("utf-16-le")) // 2,
            ):
                warn(
                    f"The text on line {line} has exactly {EXCEL_CELL_CHARACTERS:,} characters, "
                    "the most that an Excel cell holds, so it has probably been cut."
                )
            name = cells.pop(id_column, "").strip() if id_column else ""
            columns = {column: value.strip() for column, value in cells.items()}
            yield Passage(name or f"{source.name}:{number}", columns, self._without_excluded(text))

    def _json_lines(self, source: Source, warn: Warn) -> Iterator[Passage]:
        keys, number = None, 0
        with open_text(source.path, self.encoding) as file:
            for line_number, line in enumerate(file, start=1):
                if not line.strip():
                    continue
                number += 1
                record = _json_object(line, line_number)
                if keys != list(record):
                    keys = list(record)
                    text_column, id_column = self._choose_columns(keys, f"Line {line_number} has")
                text = record.pop(text_column)
                if not isinstance(text, str | None):
                    raise InputError(f"On line {line_number}, {text_column} is not a string.")
                name = as_text(record.pop(id_column)).strip() if id_column else ""
                text = self._without_excluded(text or "")
                yield Passage(name or f"{source.name}:{number}", record, text)

    def _conllu(self, source: Source, warn: Warn) -> Iterator[Passage]:
        if self.exclude:
            raise InputError(
                "--exclude cannot apply to CoNLL-U, whose tokens are kept as they are."
            )
        name, columns = source.name, dict[str, str]()
        blocks: list[Block] = []
        documents = offset = before = size = 0
        with open_text(source.path, self.encoding) as file:
            for block in read_blocks(file):
                attributes = block.attributes
                is_new = "newdoc id" in attributes or "newdoc" in attributes
                if blocks and (is_new or size >= PASSAGE_TOKENS):
                    passage = _parsed_passage(name, columns, blocks, offset, before, is_last=is_new)
                    yield passage
                    offset, before = offset + len(passage.text), before + len(blocks)
                    blocks, size = [], 0
                if is_new or not documents:
                    documents += 1
                    unnamed = f"{source.name}:{documents}" if is_new else source.name
                    name, offset, before = attributes.get("newdoc id") or unnamed, 0, 0
                    columns = {
                        key.removeprefix("meta::"): value
                        for key, value in attributes.items()
                        if key.startswith("meta::")
                    }
                blocks.append(block)
                size += len(block.words)
        if blocks:
            yield _parsed_passage(name, columns, blocks, offset, before, is_last=True)

    def _choose_columns(self, columns: list[str], subject: str) -> tuple[str, str | None]:
        text_column = find_column(columns, self.text_column or "text")
        id_column = find_column(columns, self.id_column or "id")
        if text_column is None or (id_column is None and self.id_column):
            role, name = ("id", self.id_column) if text_column else ("text", self.text_column)
            raise InputError(
                f"{subject} no column named {name or role}. "
                f"Choose one with --{role}-column: {list_columns(columns)}."
            )
        return text_column, None if id_column == text_column else id_column

    def _without_excluded(self, text: str) -> str:
        """Matches turn into spaces, so that all offsets stay as they are in the file."""
        for pattern in self.exclude:
            text = pattern.sub(lambda match: _NOT_A_LINE_BREAK.sub(" ", match[0]), text)
        return text


def as_text(value: Any) -> str:
    """A carried value, for formats that hold only text."""
    if isinstance(value, str):
        return value
    return "" if value is None else orjson.dumps(value).decode()


def _json_object(line: str, number: int) -> dict[str, Any]:
    if line.lstrip().startswith("["):
        raise InputError(
            f"Line {number} begins an array, and JSON Lines has an object on each line. "
            "jq -c '.[]' converts it."
        )
    try:
        record = _JSON.decode(line)
        orjson.dumps([[[record]]])  # as deep as it will be written
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {number} is not JSON: {error.msg} (column {error.colno}). "
            "JSON Lines has one whole object on each line."
        ) from error
    except (TypeError, RecursionError) as error:
        raise InputError(
            f"Line {number} has a lone surrogate (half an emoji?) or is nested too deeply."
        ) from error
    if not isinstance(record, dict):
        raise InputError(f"Line {number} is not an object. JSON Lines has one on each line.")
    return record


def _parsed_passage(
    name: str,
    columns: dict[str, str],
    blocks: list[Block],
    offset: int,
    before: int,
    *,
    is_last: bool,
) -> Passage:
    tokens = [block.tokens for block in blocks]
    sentences = [
        Sentence(
            sentence.tokens,
            sentence.forms,
            [start + offset for start in sentence.starts],
            [end + offset for end in sentence.ends],
            block.parse(),
        )
        for sentence, block in zip(from_tokens(tokens), blocks, strict=True)
    ]
    text = join_tokens(tokens) + ("" if is_last else " ")
    return Passage(name, columns, text, offset, before, is_last, sentences, blocks)
