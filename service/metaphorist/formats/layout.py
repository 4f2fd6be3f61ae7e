"""From the lines on a PDF's pages to paragraphs in reading order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

from metaphorist.formats.margins import Line, Page, without_margins
from metaphorist.formats.paragraphs import join_paragraphs
from metaphorist.text.hyphens import rejoin

_BULLET = re.compile("[•◦▪■●○‣⁃\ue000-\uf8ff] ?")
_NUMBERED = re.compile(r"(?:\d{1,3}|[a-z])[.)](?: |$)|[-–] ")
_LIST_NUMBER = re.compile(r"\d{1,2}[.)] (?=\S)")
_FINISHED = re.compile(r"[.!?…][\"'’”)\]]*$")
_BROKEN = re.compile(r"\b(\w++)[-‐]\n(?=(\w+))")
_SPELLING = re.compile(r"\w+(?:-\w+)?")
_NEIGHBOURS = 8


@dataclass
class _Paragraph:
    """`room` is what its last line leaves free of the column, and `width` is the column's."""

    pieces: list[str]
    last: Line
    room: float
    width: float

    @property
    def is_finished(self) -> bool:
        return bool(_FINISHED.search(self.last.text))

    def was_wrapped_before(self, line: Line) -> bool:
        """Whether the line's first word could not have stood on the last one."""
        word = len(line.text.partition(" ")[0]) + 1
        needed = word * (line.right - line.left) / len(line.text)
        return self.room < 1.3 * needed + line.size and self.width > 8 * line.size


def page_texts(pages: list[Page]) -> str:
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page.lines):
        sizes[round(line.size, 1)] += len(line.text)
    if not sizes:
        return ""
    size = max(sizes.most_common(1)[0][0], 0.1)
    leading = _leading(pages, size)
    columns = (
        column
        for lines in without_margins(pages, size=size, leading=leading)
        for column in _columns(_in_reading_order(lines))
    )
    paragraphs = _paragraphs(columns, size, leading)
    return _with_words_mended(join_paragraphs("".join(p.pieces) for p in paragraphs))


def _with_words_mended(text: str) -> str:
    """The document's own spelling of a broken word decides, and else the dictionary."""
    text = text.replace("\xad\n", "")
    broken = _BROKEN.findall(text)
    compounds = {(left, right) for left, right in broken if "-" in rejoin(f"{left}-\n{right}")}
    # Word processors mostly break a line only at a hyphen that is there already.
    is_hyphenated = len(compounds) < 2 or 2 * len(compounds) <= len(set(broken))
    spellings = set(_SPELLING.findall(text.lower())) if broken else set()

    def mended(match: re.Match[str]) -> str:
        left, right = match.groups()
        for joint in ("", "-"):
            if f"{left}{joint}{right}".lower() in spellings:
                return left + joint
        return left if is_hyphenated and (left, right) not in compounds else f"{left}-"

    return _BROKEN.sub(mended, text)


def _leading(pages: list[Page], size: float) -> float:
    """The usual step between the lines of a paragraph, best seen where a sentence runs on."""
    steps: Counter[float] = Counter()
    for page in pages:
        for above, line in pairwise(page.lines):
            if _has_size(line, size) and 0.8 * size < above.y - line.y < 3 * size:
                steps[round(above.y - line.y, 1)] += line.text[0].islower()
    return steps.most_common(1)[0][0] if steps.total() else 1.2 * size


def _in_reading_order(lines: list[Line]) -> list[Line]:
    """Most programs draw a page in its order. Where one has not, the places decide."""
    backwards = any(_overlap(a, b) and b.y > a.y + a.size for a, b in pairwise(lines))
    across = sum(_is_beside(a, b) and _is_prose([a, b]) for a, b in pairwise(lines))
    leftwards = any(b.right < a.left and b.y > a.y + a.size for a, b in pairwise(lines))
    return _by_place(lines) if backwards or leftwards or across > 1 else lines


def _by_place(lines: list[Line], depth: int = 0) -> list[Line]:
    """Downwards; but where a gutter parts columns of prose, the left one is read first."""
    lines = sorted(lines, key=lambda line: (-round(line.y), line.left))
    pairs = [(a, b) for a, b in pairwise(lines) if not _overlap(a, b) and _is_prose([a, b])]
    gutters = Counter(round(max(a.left, b.left)) for a, b in pairs)
    if not gutters or depth > 4:
        return lines
    size = lines[len(lines) // 2].size
    gutter = gutters.most_common(1)[0][0] - 0.5 * size
    ordered: list[Line] = []
    sides: tuple[list[Line], list[Line]] = ([], [])
    for line in [*lines, None]:
        if line and not line.left < gutter < line.right:
            sides[line.left >= gutter].append(line)
            continue
        if all(sides) and all(map(_is_prose, sides)):
            ordered += _by_place(sides[0], depth + 1) + _by_place(sides[1], depth + 1)
        else:
            ordered += sorted(sides[0] + sides[1], key=lambda line: (-round(line.y), line.left))
        ordered += [line] if line else []
        sides = ([], [])
    return ordered


def _columns(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines that each stand below the one before."""
    column: list[Line] = []
    for line in lines:
        last = column[-1] if column else None
        if last and _is_beside(last, line) and _continues_row(last, line):
            column[-1] = line._replace(text=f"{last.text} {line.text}", left=last.left)
            continue
        is_below = last and line.y < last.y - 0.5 * line.size
        if last and not (is_below and _overlap(last, line, slack=4 * line.size)):
            yield column
            column = []
        column.append(line)
    if column:
        yield column


def _continues_row(last: Line, line: Line) -> bool:
    """After a bullet or a label, or a space that justification has stretched; not a new cell."""
    if _BULLET.fullmatch(last.text) or _NUMBERED.fullmatch(last.text) or last.text[-1] in ":,":
        return True
    return line.text[0].islower() and line.left - last.right < 4 * line.size


def _paragraphs(columns: Iterable[list[Line]], size: float, leading: float) -> list[_Paragraph]:
    paragraphs: list[_Paragraph] = []
    body: _Paragraph | None = None  # the latest that is neither a note nor in small print
    for column, following in pairwise(chain(columns, [[]])):
        above: _Paragraph | None = None
        is_note = False
        for number, line in enumerate(column):
            is_note = line.starts_note or (is_note and _has_size(line, column[number - 1].size))
            left, right = _edges(column, number, following)
            joint = _joint(above, line, leading * line.size / size) if above else None
            paragraph = above if joint is not None else None
            if (
                not paragraph
                and body
                and body is not above
                and not is_note
                and _resumes(body, line)
            ):
                paragraph, joint = body, _word_gap(body, line)
            if paragraph and joint is not None:
                paragraph.pieces += (joint, line.text)
                paragraph.last, paragraph.room = line, right - line.right
            else:
                bullet = _BULLET.match(line.text) or _LIST_NUMBER.match(line.text)
                text = line.text[bullet.end() :] if bullet else line.text
                paragraph = _Paragraph([text], line, right - line.right, right - left)
                paragraphs.append(paragraph)
            above = paragraph
            body = paragraph if line.size > 0.95 * size and not is_note else body
    return paragraphs


def _edges(column: list[Line], number: int, following: list[Line]) -> tuple[float, float]:
    """Of the column at one of its lines. A title or an abstract above it may be wider."""
    line = column[number]
    near = column[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS]
    near = [other for other in near if other is line or _has_size(other, line.size)]
    if following and following[0].left > line.right and following[0].y > line.y - line.size:
        near = [other for other in near if other.right < following[0].left]
    return min(other.left for other in near), max(other.right for other in near)


def _joint(paragraph: _Paragraph, line: Line, leading: float) -> str | None:
    """What joins the line to the paragraph above it, or None if it starts one of its own."""
    last = paragraph.last
    step = (last.y - line.y) / max(leading, 1.15 * line.size)
    if not _has_size(line, last.size) or _BULLET.match(line.text) or line.starts_note or step > 2.2:
        return None
    is_wrapped = paragraph.was_wrapped_before(line)
    if _NUMBERED.match(line.text) and (paragraph.is_finished or not is_wrapped):
        return None
    if line.text[0].islower() and not paragraph.is_finished and (is_wrapped or step < 1.2):
        return _word_gap(paragraph, line)
    is_indented = line.left > last.left + 0.7 * line.size
    if step > 1.2 or (paragraph.is_finished and (is_indented or not is_wrapped)):
        return None
    if is_wrapped:
        return _word_gap(paragraph, line)
    return "\n" if paragraph.room < 0.3 * paragraph.width else None


def _resumes(paragraph: _Paragraph, line: Line) -> bool:
    """Whether it goes on in a new column, on a new page, or after notes or a caption."""
    if not _has_size(line, paragraph.last.size) or _BULLET.match(line.text):
        return False
    if paragraph.is_finished or _is_beside(paragraph.last, line):
        return False
    is_long = len(paragraph.pieces) > 1 or len(paragraph.last.text) > 25
    return is_long and (line.text[0].islower() or paragraph.was_wrapped_before(line))


def _word_gap(paragraph: _Paragraph, line: Line) -> str:
    """A word broken at the line's end keeps its break, to be mended later."""
    text = paragraph.last.text
    if text[-1] in "-‐\xad" and text[-2:-1].isalnum():
        return "\n"
    return "" if text[-1] in "—–" and text[-2:-1].isalnum() else " "


def _has_size(line: Line, size: float) -> bool:
    return abs(line.size - size) < 0.06 * size


def _overlap(a: Line, b: Line, *, slack: float = 0) -> bool:
    return a.left < b.right + slack and b.left < a.right + slack


def _is_beside(a: Line, b: Line) -> bool:
    return abs(a.y - b.y) < 0.5 * a.size and b.left >= a.right


def _is_prose(lines: list[Line]) -> bool:
    """Unlike a table's cells, its lines are long, and some begin within a sentence."""
    is_long = sum(len(line.text) for line in lines) >= 20 * len(lines)
    return is_long and any(line.text[0].islower() for line in lines)
