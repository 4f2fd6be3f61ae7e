"""The output formats. A document is an opening, a body for each of its passages, and a closing."""

import html
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Protocol, cast

import orjson

from metaphorist import splicing
from metaphorist.corpus.run.carried import SEE_FIRST_ROW, repeatable
from metaphorist.corpus.run.passages import Passage
from metaphorist.fields import FIELDS, FINDINGS, TokenReply
from metaphorist.formats.cells import column_headings, encode_rows, text_cell
from metaphorist.formats.conllu import MISC, Block
from metaphorist.formats.records import as_text
from metaphorist.reply import SentenceReply
from metaphorist.tally import Counts
from metaphorist.text.hyphens import rejoin

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")  # but tab and line feed
_OUR_MISC_KEYS = ("Metaphor=", *(f"{key}=" for key in FINDINGS.values()))
_FINDINGS_OF = itemgetter(*FINDINGS)
_MISC_ESCAPES = str.maketrans({"%": "%25", "|": "%7C", "=": "%3D"})
_remembered = lru_cache(20_000, typed=True)  # scores have four decimals, and names are few


class Writer(Protocol):
    suffix: str
    header: bytes

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        """With the document's opening, for its first passage."""

    def closing(self, counts: Counts) -> bytes: ...


class JsonLines:
    """The counts come last, so that a line of any length is written as it is scored."""

    suffix = ".jsonl"
    header = b""

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        if not passage.is_first:
            return b"," + splicing.items(sentences)
        fields: dict[str, object] = {"id": passage.id, "columns": passage.columns}
        if passage.extracted is not None:
            fields["text"] = passage.extracted
        return splicing.opening(fields, "sentences") + splicing.items(sentences)

    def closing(self, counts: Counts) -> bytes:
        return splicing.closing(counts) + b"\n"

    @staticmethod
    def sentences(passage: Passage, written: bytes) -> list[SentenceReply]:
        """Reads back a passage's body, which for the last one ends with the closing."""
        opened = written if passage.is_first else splicing.opening({}, "sentences") + written[1:]
        document = orjson.loads(opened if passage.is_last else opened + b"]}")
        return cast(list[SentenceReply], document["sentences"])


class TokenTable:
    suffix = ".tokens.csv"

    def __init__(self, columns: Sequence[str]) -> None:
        own = ["id", "sentence", *FIELDS]
        self._columns = columns
        self.header = encode_rows([own + column_headings(columns, beside=own)])

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        name = text_cell(passage.id)
        carried = [text_cell(as_text(passage.columns.get(column))) for column in self._columns]
        repeated = repeatable(carried, stand_in=SEE_FIRST_ROW)
        rows = [
            [name, number, *map(_cell, token.values()), *repeated]
            for number, sentence in enumerate(sentences, start=passage.sentences_before)
            for token in sentence["tokens"]
        ]
        if rows and carried and passage.is_first:
            rows[0][-len(carried) :] = carried
        return encode_rows(rows)

    def closing(self, counts: Counts) -> bytes:
        return b""


class Conllu:
    """A CoNLL-U input keeps all its lines. Other text has no tree, so HEAD and DEPREL are `_`."""

    suffix = ".conllu"
    header = b""

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        if not sentences:  # the format has no place for a document without sentences
            return b""
        lines = self._opening(passage) if passage.is_first else []
        if passage.blocks:
            for block, sentence in zip(passage.blocks, sentences, strict=True):
                lines += self._annotated(block, sentence["tokens"])
            return "\n".join([*lines, ""]).encode()
        for number, sentence in enumerate(sentences, start=passage.sentences_before):
            lines += self._new(passage, number, sentence)
        return unicodedata.normalize("NFC", "\n".join([*lines, ""])).encode()  # as UD demands

    def closing(self, counts: Counts) -> bytes:
        return b""

    def _opening(self, passage: Passage) -> list[str]:
        if passage.blocks and {"newdoc", "newdoc id"} & passage.blocks[0].attributes.keys():
            return []
        given = passage.blocks[0].attributes if passage.blocks else {}
        return [f"# newdoc id = {_one_line(passage.id)}"] + [
            f"# meta::{_one_line(name).replace('=', '_')} = {_one_line(as_text(value))}".rstrip()
            for name, value in passage.columns.items()
            if f"meta::{name}" not in given
        ]

    def _annotated(self, block: Block, tokens: list[TokenReply]) -> list[str]:
        lines, remaining = list(block.comments), iter(tokens)
        for row in block.rows:
            if row[0].isdigit():
                kept = [
                    item
                    for item in row[MISC].split("|")
                    if item != "_" and not item.startswith(_OUR_MISC_KEYS)
                ]
                row = [*row[:MISC], "|".join([*kept, _misc(next(remaining))])]
            lines.append("\t".join(row))
        return [*lines, ""]

    def _new(self, passage: Passage, number: int, sentence: SentenceReply) -> list[str]:
        tokens, lines, words = sentence["tokens"], [], []
        starts = [token["start"] for token in tokens[1:]]
        for token, following in zip(tokens, [*starts, None], strict=True):
            misc = f"{_misc(token)}|TokenRange={token['start']}:{token['end']}"
            if token["subject"] is not None:
                misc += f"|Subject={token['subject'] + 1}"
            if token["object"] is not None:
                misc += f"|Object={token['object'] + 1}"
            is_glued = following == token["end"]
            word, lemma = _unbroken(token["text"]), _unbroken(token["lemma"])
            words.append(word if is_glued else word + " ")
            lines.append(
                f"{token['index'] + 1}\t{word}\t{lemma or '_'}\t{token['pos']}"
                f"\t_\t_\t_\t_\t_\t{misc}{'|SpaceAfter=No' if is_glued else ''}"
            )
        name = "_".join(passage.id.split())
        return [f"# sent_id = {name}-{number}", f"# text = {''.join(words)[:-1]}", *lines, ""]


class Vertical:
    """Columns: word, pos, lemma, metaphor (1 or 0), and the findings of `fields.py`."""

    suffix = ".vert"
    header = b""

    def __init__(self, columns: Sequence[str]) -> None:
        self._attributes: dict[str, str] = {}
        for column in columns:
            name = re.sub("[^a-z0-9]+", "_", column.lower()).strip("_")
            while name in ("id", *self._attributes) or not name[:1].isalpha():
                name = f"input_{name}"
            self._attributes[name] = column

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        lines = []
        if passage.is_first:
            values = {name: passage.columns.get(c) for name, c in self._attributes.items()}
            attributes = (
                f'{name}="{_xml(_one_line(as_text(value)))}"'
                for name, value in ({"id": passage.id} | values).items()
            )
            lines.append(f"<doc {' '.join(attributes)}>")
        for sentence in sentences:
            lines.append("<s>")
            end = None
            for token in sentence["tokens"]:
                if token["start"] == end:
                    lines.append("<g/>")
                end = token["end"]
                word, lemma = _xml(_unbroken(token["text"])), _xml(_unbroken(token["lemma"]))
                findings = map(_vertical_cell, _FINDINGS_OF(token))
                lines.append(
                    f"{word}\t{token['pos']}\t{lemma or '_'}"
                    f"\t{'1' if token['metaphor'] else '0'}\t" + "\t".join(findings)
                )
            lines.append("</s>")
        return "\n".join([*lines, ""]).encode()

    def closing(self, counts: Counts) -> bytes:
        return b"</doc>\n"


class Highlight:
    """The text for a terminal, with metaphors in reverse video, which shows on any background."""

    suffix = ".ansi"
    header = b""

    def body(self, passage: Passage, sentences: list[SentenceReply]) -> bytes:
        # Control characters become spaces: a text must not steer the terminal.
        text, position = _CONTROL.sub(" ", passage.text), 0
        parts = [f"\x1b[1m{_one_line(passage.id)}\x1b[0m\n"] if passage.is_first else []
        for sentence in sentences:
            for token in sentence["tokens"]:
                if token["metaphor"]:
                    start, end = token["start"] - passage.offset, token["end"] - passage.offset
                    parts.append(f"{text[position:start]}\x1b[7m{text[start:end]}\x1b[0m")
                    position = end
        parts.append(text[position:].rstrip() if passage.is_last else text[position:])
        return "".join(parts).encode()

    def closing(self, counts: Counts) -> bytes:
        density = "" if counts["density"] is None else f" ({counts['density']:.1%})"
        summary = f"{counts['n_metaphors']:,} of {counts['n_words']:,} words{density}"
        return f"\n\x1b[2mMetaphors: {summary}\x1b[0m\n\n".encode()


WRITERS: dict[str, Callable[[Sequence[str]], Writer]] = {
    "jsonl": lambda columns: JsonLines(),
    "csv": TokenTable,
    "conllu": lambda columns: Conllu(),
    "vertical": Vertical,
    "highlight": lambda columns: Highlight(),
}


def _cell(value: object) -> object:
    if isinstance(value, str):
        return text_cell(value)
    return "true" if value is True else "false" if value is False else value


def _misc(token: TokenReply) -> str:
    findings = zip(FINDINGS.values(), _FINDINGS_OF(token), strict=True)
    pairs = [f"|{key}={_misc_value(value)}" for key, value in findings if value is not None]
    return f"Metaphor={'Yes' if token['metaphor'] else 'No'}{''.join(pairs)}"


@_remembered
def _misc_value(value: object) -> str:
    return _one_line(str(value)).translate(_MISC_ESCAPES)


@_remembered
def _vertical_cell(value: object) -> str:
    return "_" if value is None else _xml(_one_line(str(value)))


def _unbroken(word: str) -> str:
    """For a format with a line per token."""
    return word if word.isprintable() else " ".join(rejoin(word).split())


def _one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def _xml(text: str) -> str:
    if text.isalnum():
        return text
    return html.escape(_CONTROL.sub("\ufffd", text), quote=False).replace('"', "&quot;")
