"""Transcripts: a document for each turn, with its speaker as a column."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from metaphorist.formats.columns import column_key
from metaphorist.formats.documents import Document

_CLOCK = r"\d{1,2}:\d\d(?::\d\d)?(?:[.,-]\d{1,3})?"
_TIME = rf"[\[(#]?{_CLOCK}(?: ?[AP]M)?[\])#]?"
_NAME = r"[^\W\d_][\w.'’#-]{0,24}(?:,? [\w.'’#-]{1,24}){0,4}(?: \([^\W\d][^()]{0,30}\))?"
_START = rf"[ \t]{{0,16}}(?:\d{{1,5}}[.)]?\s+)?(?:(?P<before>{_TIME})[ \t-]*)?(?:\*|>> ?)?"
_STYLES = (
    re.compile(
        rf"{_START}\[?(?P<name>{_NAME})\]?(?:[ \t]+(?P<after>{_TIME}))? ?:(?!//|\d\d)[ \t]*"
    ),
    # As Otter and Teams write it, above the words.
    re.compile(rf"(?P<before>)(?P<name>{_NAME})[ \t]+(?P<after>{_TIME})\s*$"),
    # In a column of their own, or as a court's Q. and A.
    re.compile(rf"{_START}(?P<name>[QA](?=\. )|{_NAME}(?=\t|\s*$))\.?(?P<after>)\s*"),
)
_STAMP = re.compile(rf"[ \t]?(?:[\[(#]({_CLOCK})[\])#]|^({_CLOCK})(?=\s*$))", re.MULTILINE)
_PARTICLES = {"de", "van", "von", "der", "of", "the", "al", "bin", "da", "di", "la", "and"}
_HEADINGS = {
    *("date", "time", "location", "place", "duration", "title", "note", "notes", "transcript"),
    *("file", "length", "participants", "present", "topic", "project", "source", "subject"),
}


class Label(NamedTuple):
    """The words start at `end`. A label `is_certain` if it recurs."""

    speaker: str
    time: str
    end: int
    is_certain: bool


def find_labels(lines: Sequence[str], *, needs_colon: bool = False) -> dict[int, Label]:
    """By line, in the one style that labels most of them."""
    styles = _STYLES[:1] if needs_colon else _STYLES
    return max((_labels(lines, style) for style in styles), key=len)


def read_turns(text: str, name: str) -> Iterator[Document] | None:
    """None if it names no speakers. What stands above the first turn has an empty speaker."""
    lines = text.splitlines(keepends=True)
    if not (labels := find_labels(lines)):
        return None
    turns: list[tuple[Label, list[str]]] = [(Label("", "", 0, False), [])]
    for number, line in enumerate(lines):
        if label := labels.get(number):
            turns.append((label, []))
        turns[-1][1].append(line[label.end :] if label else line)
    return turn_documents((_turn(label, "".join(parts)) for label, parts in turns), name)


def turn_documents(turns: Iterable[tuple[dict[str, str], str]], name: str) -> Iterator[Document]:
    spoken = (turn for turn in turns if turn[1])
    for number, (columns, text) in enumerate(spoken, start=1):
        yield Document(f"{name}:{number}", columns, text)


def _turn(label: Label, text: str) -> tuple[dict[str, str], str]:
    stamp = _STAMP.match(text.lstrip())
    time = label.time or (stamp[1] or stamp[2] if stamp else "")
    columns = {"speaker": label.speaker} | ({"time": time} if time else {})
    return columns, _STAMP.sub("", text).strip()


def _labels(lines: Sequence[str], style: re.Pattern[str]) -> dict[int, Label]:
    """Prose has colons too, so a name that stands only once must look like those that recur."""
    matches = {
        number: match
        for number, line in enumerate(lines)
        if (match := style.match(line)) and _could_be_name(match["name"], style)
    }
    keys = {number: column_key(match["name"]) for number, match in matches.items()}
    uses = Counter(keys.values())
    spellings = {keys[number]: match["name"] for number, match in reversed(matches.items())}
    recurring = {_shape(name) for key, name in spellings.items() if uses[key] > 1}
    shapes = {"code"} | ((recurring or {"name"}) - {"word"})
    if style is _STYLES[2]:  # without a colon or a time, only recurrence shows a label
        shapes = set()
        if sum(count > 1 for count in uses.values()) < 2:
            return {}
    return {
        number: Label(
            spellings[keys[number]],
            (match["before"] or match["after"] or "").strip("[]()#"),
            match.end(),
            uses[keys[number]] > 1,
        )
        for number, match in matches.items()
        if uses[keys[number]] > 1 or _shape(match["name"]) in shapes
    }


def _could_be_name(name: str, style: re.Pattern[str]) -> bool:
    _, *later = name.partition(" (")[0].split()
    if name.lower() in _HEADINGS or (style is _STYLES[2] and name.endswith(".")):
        return False
    return not any(word.islower() and word not in _PARTICLES for word in later)


def _shape(name: str) -> str:
    if name.isupper() or any(character.isdigit() for character in name):
        return "code"
    return "name" if name[0].isupper() else "word"
