"""Which column holds the tokens and which the labels. Where two could, it is an error."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from itertools import pairwise
from typing import NamedTuple

from metaphorist.errors import InputError
from metaphorist.formats.header import HEAD_ROWS
from metaphorist.labels.names import is_decided, is_label, parse_label
from metaphorist.labels.rows import LABEL_NAMES, TOKEN_NAMES, LabelRow

_DOCUMENT_NAMES = ("document", "documentid", "doc", "docid")
_SENTENCE_NAMES = ("sentence", "sentenceid", "sent", "sentid")
_CONTEXT_NAMES = ("sentence", "sent", "text", "context")
_OUR_NAMES = ("text", "metaphor", "id", "sentence", "index")  # in the CSV of `metaphorist detect`


class LabelLayout(NamedTuple):
    """Columns, from 0. A document or a sentence ends where any of its columns changes."""

    token: int
    label: int
    document: tuple[int, ...] = ()
    sentence: tuple[int, ...] = ()
    place: int | None = None  # of a token in its sentence
    header: list[str] | None = None
    context: int | None = None  # the sentence's text, where only some of its words may have a row


def find_layout(rows: list[LabelRow], *, unit: str) -> tuple[LabelLayout, list[LabelRow]]:
    """Also gives the rows without the header and any title."""
    has_seen_label = False
    for position, row in enumerate(rows[:HEAD_ROWS]):
        names = [re.sub("[^a-z]", "", cell.lower()) for cell in row.cells]
        tokens, labels = _named(names, TOKEN_NAMES), _named(names, LABEL_NAMES)
        # Further down, "word metaphor" is a token and its label.
        if tokens and labels and not (has_seen_label and all(is_label(names[c]) for c in labels)):
            body = rows[position + 1 :]
            layout = _under_header(row.cells, names, [r for r in body if r.cells != row.cells])
            if layout.sentence:  # then an empty row is only an empty row
                body = [r for r in body if r.starts_document or r.cells not in ([], row.cells)]
            return layout, [above for above in rows[:position] if above.starts_document] + body
        has_seen_label |= len(row.cells) > 1 and is_label(row.cells[-1])
    return _without_header(rows, unit)


def _named(names: list[str], wanted: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(column for column, name in enumerate(names) if name in wanted)


def _under_header(header: list[str], names: list[str], rows: list[LabelRow]) -> LabelLayout:
    rows = [row for row in rows if row.cells]
    plain = [cell.lower() for cell in header]
    labels = _holding(is_label, _named(names, LABEL_NAMES), rows)
    if {*_OUR_NAMES} <= {*plain}:
        token, label, document, sentence, index = map(plain.index, _OUR_NAMES)
        # A carried column is the same all through a sentence. One that the user added is not.
        added = {c for c in labels if _varies(c, (document, sentence), index, rows)}
        label = _only("labels", sorted({label, *added}), header, rows, _meaning)
        return LabelLayout(token, label, (document,), (sentence,), index, header)
    tokens = _holding(_could_be_token, _named(names, TOKEN_NAMES), rows)
    token = _only("tokens", tokens, header, rows, str)
    contexts = [c for c in _named(names, _CONTEXT_NAMES) if _surrounds(c, token, rows)]
    # Of a sentence and the whole text around it, the sentence is the shorter.
    contexts.sort(key=lambda column: sum(len(row.cell(column)) for row in rows))
    return LabelLayout(
        token,
        _only("labels", labels, header, rows, _meaning),
        _named(names, _DOCUMENT_NAMES),
        (*_named(names, _SENTENCE_NAMES), *contexts[:1]),
        header=header,
        context=contexts[0] if contexts else None,
    )


def _holding(
    fits: Callable[[str], bool], columns: tuple[int, ...], rows: list[LabelRow]
) -> list[int]:
    """Without those that plainly hold something else, as `tag` may hold parts of speech."""

    def mostly_fits(column: int) -> bool:
        cells = [cell for row in rows if (cell := row.cell(column))]
        return 2 * sum(map(fits, cells)) >= len(cells)

    return [*filter(mostly_fits, columns)] or [*columns]


def _only(
    role: str,
    columns: list[int],
    header: list[str],
    rows: list[LabelRow],
    value: Callable[[str], Hashable],
) -> int:
    first, *others = columns
    if any(value(row.cell(c)) != value(row.cell(first)) for c in others for row in rows):
        raise InputError(
            f"The columns {' and '.join(header[column] for column in columns)} could each hold "
            f"the {role}, and they differ. Keep one, and delete or rename the rest."
        )
    return first


def _meaning(cell: str) -> Hashable:
    return parse_label(cell, "") if is_label(cell) else cell


def _could_be_token(cell: str) -> bool:
    return " " not in cell and not cell.isdigit()


def _surrounds(column: int, token: int, rows: list[LabelRow]) -> bool:
    pairs = [(row.cell(token).lower(), text.lower()) for row in rows if (text := row.cell(column))]
    within = sum(word in text and word != text and " " in text for word, text in pairs)
    return 2 * within > len(pairs)


def _varies(column: int, within: tuple[int, ...], index: int, rows: list[LabelRow]) -> bool:
    """Whether `column` changes within a sentence. Documents that share an id cannot tell."""
    values: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
    namesakes: Counter[tuple[Hashable, str]] = Counter()
    for row in rows:
        sentence = tuple(map(row.cell, within))
        values[sentence].add(_meaning(row.cell(column)))
        namesakes[sentence, row.cell(index)] += 1
    repeated = {sentence for (sentence, _), count in namesakes.items() if count > 1}
    return any(len(own) > 1 for sentence, own in values.items() if sentence not in repeated)


def _without_header(rows: list[LabelRow], unit: str) -> tuple[LabelLayout, list[LabelRow]]:
    """The token is in the first column that is not empty or a number, and the label in the last."""
    start = next((n for n, row in enumerate(rows) if len(row.cells) > 1), len(rows))
    rows = [r for r in rows[:start] if " " not in r.cell(0)] + rows[start:]  # without a title
    filled = [row for row in rows if row.cells]
    widest = max(filled, key=lambda row: len(row.cells), default=LabelRow(0, []))
    label = max(1, len(widest.cells) - 1)
    texts = [c for c in range(label) if not all(_is_number(row.cell(c)) for row in filled)]
    token = texts[0] if texts else 0
    advice = "name the columns token and label in a header"
    for row in filled:
        if token < len(row.cells) - 1 < label and is_decided(row.cells[-1]):
            raise InputError(
                f"{unit.title()} {row.line} has {len(row.cells)} columns, and {unit} {widest.line} "
                f"has {len(widest.cells)}. Put the label last on every {unit}, or {advice}."
            )
    last = [_meaning(row.cell(label)) for row in filled]
    for column in range(token + 1, label):
        found = [_meaning(row.cell(column)) for row in filled]
        if {0, 1} <= {*found} <= {0, 1, None} and found != last:
            raise InputError(
                f"Columns {column + 1} and {label + 1} could each hold the labels: {advice}."
            )
    repeats = sum(a.cell(token) == b.cell(token) for a, b in pairwise(filled))
    if len(texts) > 1 and 2 * repeats > len(filled):  # as the name of a document does
        raise InputError(
            f"Columns {token + 1} and {texts[1] + 1} could each hold the tokens: {advice}."
        )
    return LabelLayout(token, label), rows


def _is_number(cell: str) -> bool:
    return not cell or cell.isdigit()
