"""CoNLL-style columns: a token to a row, and an empty row after each sentence."""

from collections.abc import Iterator
from itertools import chain, pairwise

from metaphorist.errors import InputError
from metaphorist.labels.layout import Layout, find_layout
from metaphorist.labels.names import check_spellings, parse_label
from metaphorist.labels.rows import Row
from metaphorist.labels.sentences import LabelledSentence, unguarded
from metaphorist.text.segmenter import MAX_SENTENCE_TOKENS

_BREAK = Row(0, [])


def read_columns(rows: list[Row], *, unit: str) -> Iterator[LabelledSentence]:
    """`unit` is what messages call a row."""
    layout, rows = find_layout(rows, unit=unit)
    check_spellings({row.cell(layout.label) for row in rows})
    if layout.place is not None:
        rows = _in_order(rows, layout, layout.place, unit)
    own: list[Row] = []
    document, sentence = "", ""
    for row in chain(rows, [_BREAK]):
        is_break = not row.cells or (row.cells == layout.header and not own)
        # A spreadsheet may name a document or a sentence on its first row only.
        place = (
            row.starts_document or (not is_break and _name(row, layout.document)) or document,
            (not is_break and _name(row, layout.sentence)) or sentence,
        )
        if own and (is_break or place != (document, sentence)):
            yield _sentence(own, layout, document, unit)
            own = []
        document, sentence = place
        if not is_break:
            own.append(row)


def _name(row: Row, columns: tuple[int, ...]) -> str:
    return " ".join(filter(None, map(row.cell, columns)))


def _sentence(rows: list[Row], layout: Layout, document: str, unit: str) -> LabelledSentence:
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
    return sentence


def _in_order(rows: list[Row], layout: Layout, index: int, unit: str) -> list[Row]:
    """Our own token CSV, which may have been sorted, with a break after each sentence."""
    sentences: dict[tuple[str, str], list[tuple[int, Row]]] = {}
    for row in rows:
        if not (number := row.cell(index)).isdecimal() or len(number) > 9:
            raise InputError(f"{unit.title()} {row.line} has no index. Give its token's, from 0.")
        key = _name(row, layout.document), _name(row, layout.sentence)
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
