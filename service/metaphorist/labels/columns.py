"""CoNLL-style columns: a token to a row, and an empty row after each sentence."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise

from metaphorist.errors import InputError
from metaphorist.labels.layout import LabelLayout, find_layout
from metaphorist.labels.names import check_spellings, parse_label
from metaphorist.labels.rows import LabelRow
from metaphorist.labels.sentences import LabelledSentence, unguarded
from metaphorist.text.forms import letters
from metaphorist.text.segmenter import MAX_SENTENCE_TOKENS

_BREAK = LabelRow(0, [])


def read_columns(rows: list[LabelRow], *, unit: str) -> Iterator[LabelledSentence]:
    """`unit` is what messages call a row."""
    layout, rows = find_layout(rows, unit=unit)
    check_spellings({row.cell(layout.label) for row in rows})
    if layout.place is not None:
        rows = _in_order(rows, layout, layout.place, unit)
    own: list[LabelRow] = []
    document, sentence = "", ""
    latest: dict[int, str] = {}  # a spreadsheet may name a document or a sentence only once
    for row in chain(rows, [_BREAK]):
        is_break = not row.cells or (row.cells == layout.header and not own)
        named = () if is_break else (*layout.document, *layout.sentence)
        latest |= {column: row.cell(column) for column in named if row.cell(column)}
        is_named = not is_break and any(map(row.cell, layout.document))
        place = (
            row.starts_document or (_name(latest.get, layout.document) if is_named else document),
            _name(latest.get, layout.sentence),
        )
        if own and (is_break or place != (document, sentence)):
            yield _sentence(own, layout, document, unit)
            own = []
        document, sentence = place
        if not is_break:
            own.append(row)


def _name(cell: Callable[[int], str | None], columns: tuple[int, ...]) -> str:
    return " ".join(filter(None, map(cell, columns)))


def _sentence(
    rows: list[LabelRow], layout: LabelLayout, document: str, unit: str
) -> LabelledSentence:
    sentence = LabelledSentence([], [], document, f"{unit} {rows[0].line}")
    if len(rows) > MAX_SENTENCE_TOKENS:
        raise InputError(
            f"The sentence on {sentence.place} has over {MAX_SENTENCE_TOKENS} tokens. "
            f"Put an empty {unit} after each sentence."
        )
    for row in rows:
        place = f"{unit.title()} {row.line}"
        if not (token := unguarded(row.cell(layout.token))):
            raise InputError(f'{place} has no token. If it is a separator, quote it: ",".')
        sentence.tokens.append(token)
        sentence.labels.append(parse_label(row.cell(layout.label), place))
    text = "" if layout.context is None else unguarded(rows[0].cell(layout.context))
    is_whole = letters(sentence.tokens) == letters([text])
    return sentence if is_whole or not text else _within(text, sentence, unit)


def _within(text: str, words: LabelledSentence, unit: str) -> LabelledSentence:
    """The whole sentence, of which some `words` have a row."""
    given: dict[str, list[float | None]] = {}
    for word, label in zip(words.tokens, words.labels, strict=True):
        given.setdefault(word.lower(), []).append(label)
    labels: dict[int, float | None] = {}
    for word, own in given.items():
        uses = re.finditer(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE)
        offsets = [use.start() for use in uses]
        if len(offsets) == len(own):
            labels.update(zip(offsets, own, strict=True))
        elif set(own) != {None}:
            raise InputError(
                f"The sentence on {words.place} has {len(offsets)} uses of {word[:30]!r}, and "
                f"{len(own)} labelled. Give each use a {unit}, spelt as it is there, with _ "
                "where you have no label."
            )
    return LabelledSentence.of_text(text, labels, words.document, words.place)


def _in_order(rows: list[LabelRow], layout: LabelLayout, index: int, unit: str) -> list[LabelRow]:
    """Our own token CSV, which may have been sorted, with a break after each sentence."""
    sentences: dict[tuple[str, str], list[tuple[int, LabelRow]]] = {}
    for row in rows:
        if not (number := row.cell(index)).isdecimal() or len(number) > 9:
            raise InputError(f"{unit.title()} {row.line} has no index. Give its token's, from 0.")
        key = _name(row.cell, layout.document), _name(row.cell, layout.sentence)
        sentences.setdefault(key, []).append((int(number), row))
    ordered = []
    for own in sentences.values():
        if len(dict(own)) == len(own):
            own.sort()
        # Where documents share an id, only the file's order tells their sentences apart.
        elif any(b not in (0, a + 1) for (a, _), (b, _) in pairwise([(-1, _BREAK), *own])):
            raise InputError(
                f"The sentence on {unit} {own[0][1].line} shares its id with another, and rows "
                "have been sorted or deleted. Restore them, or give each document its own id."
            )
        for place, row in own:
            ordered += [row] if place else [_BREAK, row]
    return ordered
