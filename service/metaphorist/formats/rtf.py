"""RTF: the body, then its notes and text boxes. Changes are accepted.

striprtf drops notes and text boxes, and keeps deleted text and link targets, so the groups are
sorted before it reads them.
"""

import re
from dataclasses import dataclass, replace

from striprtf.striprtf import rtf_to_text

from metaphorist.formats.archives import damaged
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.paragraphs import join_paragraphs

_BINARY = re.compile(rb"\\\\|\\bin(\d{1,10}) ?")
_MOVED = {"footnote", "shptxt"}
_DROPPED = {
    *("pict", "fldinst", "shprslt", "annotation", "listtext", "pntext", "objdata", "themedata"),
    *("stylesheet", "listtable", "latentstyles", "datastore"),
    *(f"{edge}{side}" for edge in ("header", "footer") for side in ("", "l", "r", "f")),
}
_HIDING = {"deleted": True, "v": True, "deleted0": False, "v0": False, "plain": False}
_PARAGRAPH_ENDS = {"par", "cell", "nestcell", "row", "\n", "\r"}
_WORDS = "|".join(word for word in (*_MOVED, *_DROPPED, *_HIDING, *_PARAGRAPH_ENDS) if word.strip())
_TOKEN = re.compile(rf"\\({_WORDS})(?![a-zA-Z0-9]) ?|\\([^a-z])|[{{}}]")
_LIST_MARK = re.compile(r"^\s*(?:[•–·]|\d{1,3}[.)]) ?\t")


@dataclass
class _Group:
    """Its text goes to `target`, or nowhere. Its braces go to `outer`."""

    outer: list[str] | None
    target: list[str] | None
    is_hidden: bool = False

    @property
    def output(self) -> list[str] | None:
        return None if self.is_hidden else self.target


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    source = replace(file, content=_without_binary(file.read_bytes())).read_text()
    try:
        text: str = rtf_to_text(_sorted(source), errors="replace")  # type: ignore[no-untyped-call]
    except (ValueError, LookupError, TypeError) as error:
        raise damaged() from error
    # RTF spells an emoji as two UTF-16 units.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").replace("\xad", "")
    return join_paragraphs(_LIST_MARK.sub("", paragraph) for paragraph in text.split("\n\n"))


def _without_binary(content: bytes) -> bytes:
    kept, start, position = [], 0, 0
    while match := _BINARY.search(content, position):
        position = match.end()
        if match[1]:
            kept.append(content[start : match.start()])
            start = position = position + int(match[1])
    return b"".join([*kept, content[start:]]).rstrip(b"\0")


def _sorted(source: str) -> str:
    body: list[str] = []
    moved: list[list[str]] = []
    groups = [_Group(None, body)]
    position = 0

    def write(target: list[str] | None, text: str) -> None:
        if target is not None:
            target.append(text)

    for match in _TOKEN.finditer(source):
        group, word = groups[-1], match[1] or match[2]
        write(group.output, source[position : match.start()])
        position = match.end()
        if match[0] == "{":
            write(group.target, "{")
            groups.append(_Group(group.target, group.target, group.is_hidden))
        elif match[0] == "}":
            if len(groups) <= 2:
                return "".join([*body, *(r"{\par\par " + "".join(m) + "}" for m in moved), "}"])
            write(groups.pop().outer, "}")
        elif word in _MOVED and group.output is not None:
            group.target = []
            moved.append(group.target)
        elif word in _DROPPED:
            group.target = None
        elif word in _HIDING:
            group.is_hidden = _HIDING[word]
            write(group.target, "{}")  # it ends the control word before it
        else:
            write(group.output, r"\par\par " if word in _PARAGRAPH_ENDS else match[0])
    raise damaged()
