"""PDF: the lines of each page's text layer, with their places. `layout` makes prose of them."""

import ctypes
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
from statistics import median_low
from typing import Any, NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

from metaphorist.errors import InputError
from metaphorist.formats.archives import damaged, locked
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.layout import page_texts
from metaphorist.formats.margins import Line, Page
from metaphorist.formats.opening import File

# PDFium gives a hyphen at a line's end as U+0002, and no line break after it. What could be a
# note's mark is measured apart from its word.
_MARK = r"\d*∗†‡"
_PIECE = re.compile(rf"[{_MARK}]+\x02?|[^\s\x02{_MARK}]+\x02?|\x02")
_NOTE_MARK = re.compile(rf"[{_MARK},–-]+")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd-\uffff]")
_LIGATURES = re.compile("[\ufb00-\ufb06]")


class _Word(NamedTuple):
    """Lengths are in points, and `y` is the baseline's, as the word reads."""

    text: str
    left: float
    right: float
    y: float
    size: float
    is_spaced: bool
    place: int


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    pages: list[Page] = []
    pictures: list[int] = []
    room = file.max_bytes
    try:
        with closing(pypdfium2.PdfDocument(file.read_bytes())) as document:
            for number in range(len(document)):
                with closing(document[number]) as page, closing(page.get_textpage()) as layer:
                    if (room := room - layer.count_chars()) < 0:
                        raise file.too_large()
                    pages += _pages(number, page, layer.raw)
                    if layer.count_chars() < 20 and _has_picture(page):
                        pictures.append(number + 1)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise (locked() if is_locked else damaged()) from error
    text = _LIGATURES.sub(lambda match: unicodedata.normalize("NFKC", match[0]), page_texts(pages))
    text, unmapped = _UNMAPPED.subn("", text)
    if unmapped > len(text) // 5 or not text.strip():
        raise InputError(
            "It has no text layer that can be read: it may be only an image, such as a scan. Run "
            "OCR on it first, as with ocrmypdf.",
            code="no_text_layer",
        )
    if pictures:
        notes.warn(
            f"{len(pictures)} of its pages, first page {pictures[0]}, are images with no text "
            "layer. If they are scans, run OCR on it."
        )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _has_picture(page: Any) -> bool:
    return next(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]), None) is not None


def _pages(number: int, page: Any, layer: Any) -> Iterator[Page]:
    """One for each direction in which text runs. Slanting text is a watermark."""
    by_turns: dict[int, list[_Word]] = {}
    for quarter_turns, word in _words(layer):
        by_turns.setdefault(quarter_turns, []).append(word)
    left, bottom, right, top = page.get_bbox()
    for turns, words in sorted(by_turns.items(), key=lambda item: -len(item[1])):
        edges = _turned(left, bottom, turns)[1], _turned(right, top, turns)[1]
        yield Page(number, min(edges), max(edges), [_line(row, layer) for row in _rows(words)])


def _words(layer: Any) -> Iterator[tuple[int, _Word]]:
    code_at = pdfium.FPDFText_GetUnicode
    codes = (code_at(layer, index) for index in range(pdfium.FPDFText_CountChars(layer)))
    text = "".join(chr(min(code, 0x10FFFF)) for code in codes).replace("\ufffe", "\x02")
    matrix, box, x, y = pdfium.FS_MATRIX(), pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        pdfium.FPDFText_GetMatrix(layer, start, matrix)
        angle = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
        size = abs(pdfium.FPDFText_GetFontSize(layer, start)) * math.hypot(matrix.c, matrix.d)
        if not math.isfinite(angle + size) or abs(angle - round(angle)) > 0.2:
            continue
        turns = round(angle) % 4
        pdfium.FPDFText_GetCharOrigin(layer, start, x, y)
        pdfium.FPDFText_GetLooseCharBox(layer, end - 1, box)
        left, baseline = _turned(x.value, y.value, turns)
        right = max(_turned(box.left, box.top, turns)[0], _turned(box.right, box.bottom, turns)[0])
        if math.isfinite(left + right + baseline):
            word = piece[0].replace("\x02", "-")
            is_spaced = text[start - 1] in " \t\xa0"
            yield turns, _Word(word, left, max(left, right), baseline, size or 1, is_spaced, start)


def _turned(x: float, y: float, quarter_turns: int) -> tuple[float, float]:
    return ((x, y), (y, -x), (-x, -y), (-y, x))[quarter_turns]


def _rows(words: list[_Word]) -> Iterator[list[_Word]]:
    """Words that follow one another on a baseline, up to a gap between columns or cells."""
    for row in _split(words, _is_on_new_line):
        gaps = [gap for a, b in pairwise(row) if (gap := b.left - a.right) > 0.2 * b.size]
        # Justification stretches all the spaces of a line alike.
        yield from _split(row, partial(_is_in_new_cell, space=median_low(gaps or [0])))


def _split(words: list[_Word], is_parted: Callable[[_Word, _Word], bool]) -> Iterator[list[_Word]]:
    edges = [n for n, pair in enumerate(pairwise(words), start=1) if is_parted(*pair)]
    return (words[start:end] for start, end in pairwise([0, *edges, len(words)]))


def _is_on_new_line(last: _Word, word: _Word) -> bool:
    size = max(last.size, word.size)
    return abs(word.y - last.y) > 0.6 * size or word.left < last.right - size


def _is_in_new_cell(last: _Word, word: _Word, *, space: float) -> bool:
    size, gap = max(last.size, word.size), word.left - last.right
    return gap > 8 * size or (gap > 1.6 * size and abs(gap - space) > 0.1 * size)


def _line(row: list[_Word], layer: Any) -> Line:
    sizes: Counter[tuple[float, float]] = Counter()
    for word in row:
        sizes[word.size, word.y] += len(word.text) if not _NOTE_MARK.fullmatch(word.text) else 0
    size, y = max(sizes, key=lambda key: (sizes[key], key[0]))
    pieces, right, is_spaced = [], row[0].left, False
    marks = [
        w.size < 0.9 * size and w.y > y + 0.15 * size and _NOTE_MARK.fullmatch(w.text) for w in row
    ]
    for word, is_mark in zip(row, marks, strict=True):
        is_spaced = is_spaced or word.is_spaced or word.left - right > 0.2 * size
        right = word.right
        if not is_mark:
            pieces.append(" " + word.text if is_spaced else word.text)
            is_spaced = False
    text = "".join(pieces).strip() or row[0].text
    return Line(
        text, row[0].left, right, y, size, _is_artifact(layer, row[0].place), bool(marks[0])
    )


def _is_artifact(layer: Any, index: int) -> bool:
    """Whether a tagged PDF says that it is no part of the content, as it does of a header."""
    drawn = pdfium.FPDFText_GetTextObject(layer, index)
    name, length = (ctypes.c_ushort * 16)(), ctypes.c_ulong()
    for number in range(pdfium.FPDFPageObj_CountMarks(drawn) if drawn else 0):
        mark = pdfium.FPDFPageObj_GetMark(drawn, number)
        pdfium.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), length)
        if bytes(name).startswith("Artifact".encode("utf-16-le")):
            return True
    return False
