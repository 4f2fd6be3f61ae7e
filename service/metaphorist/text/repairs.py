"""Undoing what scraping and copying leave in a text: tags, entities, footnote marks, garbled UTF-8.

The repairs are made in a copy, one character at a time, so that each place leads back to the text.
"""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import regex

from metaphorist.text.abbreviations import is_abbreviation

PARAGRAPH_BREAK = "\u2029"

_BLOCK_TAGS = (
    "p div li ul ol dl dd dt h1 h2 h3 h4 h5 h6 hr pre blockquote table tbody thead tr td th "
    "caption figure figcaption section article header footer main nav aside center html head "
    "title body"
)
_INLINE_TAGS = (
    "a b i u em strong span font small big sub sup code tt cite q abbr mark strike del ins time "
    "wbr nobr o:p"
)
_TAGS = (
    dict.fromkeys(_BLOCK_TAGS.split(), PARAGRAPH_BREAK)
    | dict.fromkeys(_INLINE_TAGS.split(), "")
    | dict.fromkeys(["img", "meta", "link", "iframe", "input"], " ")
    | {"br": "\n"}
)

# The bytes from 128 up, as Latin-1 and Windows-1252 show them.
_WINDOWS = {byte: bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(128, 160)}
_BYTES = {ord(character): byte for byte, character in _WINDOWS.items()}
_TRAIL = f"[\x80-\xbf{''.join(_WINDOWS.values())}]"
_TRAIL_TWICE = f"(?:[ÂÅÆË]{_TRAIL}|â{_TRAIL}{{2}})"
_MAC_TRAIL = f"[{bytes(range(0x90, 0xA7)).decode('mac_roman')}]"

_CONTROL = r"\x00-\x08\x0e-\x1f\x7f"
_INVISIBLE = r"\xad\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff"
_SUPERSCRIPT = "⁰¹²³⁴-⁹"
_NUMBERS = r"[1-9]\d{0,2} (?: [,–-] \ ? \d{1,3} ){0,9}"

# Where a flaw may begin. The standard library finds these several times as fast as `_FLAW` would.
_SUSPECT = re.compile(
    rf"[&<\[Â-Åâïð‚\x80-\x84\x86-\x9f{_CONTROL}{_INVISIBLE}{_SUPERSCRIPT}1-9]"
    r"(?<![^.?!\"”’')][1-9])(?<!\d\.\d)"
)
# Only the invisible run is unbounded, and it cannot fail: each try takes constant time.
_FLAW = regex.compile(
    rf"""
      (?P<raised> <sup> \[? {_NUMBERS} \]? </sup> )
    | (?: < | &lt; ) /? (?P<tag> [A-Za-z][A-Za-z1-6:]{{0,9}}+ )
      (?: \s [\w\s:-]{{1,60}}+ = (?: (?!&[lg]t;) [^<>] ){{0,500}}+ )? \s? /? (?: > | &gt; )
    | (?P<entity> & (?:amp;){{0,3}}
        (?: [A-Za-z][A-Za-z1-4]{{1,7}} | \#[0-9]{{1,7}} | \#[xX][0-9A-Fa-f]{{1,6}} ) ; )
    | (?P<garbled>
        Ã[ƒ\x83‚\x82] {_TRAIL_TWICE} | Ã¢ {_TRAIL_TWICE}{{2}}
      | [Â-Å] {_TRAIL} | [âï] {_TRAIL}{{2}} | ð {_TRAIL}{{3}} )
    | (?P<lost_quote> â€ [?\ufffd]? )  # its last byte is not in Windows-1252
    | (?P<mac> ‚Ä {_MAC_TRAIL} )
    | (?P<windows> [\x80-\x84\x86-\x9f] )
    | (?P<soft_hyphen> \xad (?= \r?\n ) )
    | (?P<emoji> (?<=[\p{{Extended_Pictographic}}\p{{Emoji_Modifier}}\ufe0f])
        \u200d (?=\p{{Extended_Pictographic}}) )
    | (?P<invisible> [{_INVISIBLE}] (?: (?!\xad) [{_INVISIBLE}] )*+ )
    | (?P<space> [{_CONTROL}] | <!-- [^<>]{{0,500}}+ (?<=--) >
      | \[ (?: \^? {_NUMBERS} | (?i: note|nb|fn|footnote ) \ \d{{1,3}}
             | edit | [a-z]{{3,13}} \ needed
             | \d\d? (?: :\d\d ){{1,2}} (?: [.,]\d{{1,3}} )? ) \]
      | (?<=[.,;"”]) \[ [a-z] \] (?!\w)
      | (?<=[a-z]{{3}}|[.,;:?!"”’']) [{_SUPERSCRIPT}]{{1,3}}+ (?!\w) )
    | (?<= (?<![\w/.=@]) (?P<word> \p{{L}}{{1,30}}\p{{Ll}} ) [)"”’']{{0,2}} [.?!] [)"”’']{{0,2}} )
      {_NUMBERS} (?= \ {{0,2}} (?:[\r\n]|\Z) | \ {{1,2}} ["“‘']? \p{{Lu}} )
    """,
    regex.VERBOSE,
)
_UNSEEN = re.compile(rf"[{_CONTROL}{_INVISIBLE}\x80-\x9f]")
_PLAIN = {"lost_quote": "”", "soft_hyphen": "-", "invisible": "", "space": " ", "raised": " "}


class Repaired(NamedTuple):
    """A repaired copy. From each of `places` on, the original is the next of `shifts` ahead.

    `edits` are where the repairs begin in the copy, and `places` where they end.
    """

    text: str
    edits: list[int]
    places: list[int]
    shifts: list[int]

    def starts(self, offsets: list[int]) -> list[int]:
        """Where the characters at these offsets of the copy begin in the original."""
        places, shifts = self.places, self.shifts
        return [offset + shifts[bisect_right(places, offset)] for offset in offsets]

    def ends(self, offsets: list[int]) -> list[int]:
        """Where the characters before these offsets of the copy end in the original."""
        edits, shifts = self.edits, self.shifts
        return [offset + shifts[bisect_left(edits, offset)] for offset in offsets]

    def offset(self, original: int) -> int:
        """The first character of the copy that begins at or after a place of the original."""
        if not self.edits:
            return min(max(0, original - self.shifts[0]), len(self.text))
        return bisect_left(range(len(self.text)), original, key=lambda at: self.starts([at])[0])


def repair(text: str, start: int = 0, end: int | None = None, *, breaks: bool = True) -> Repaired:
    """Repair `text[start:end]`. Without `breaks`, a tag such as `<br>` is only a space."""
    text = text[start:end]
    if not _SUSPECT.search(text):
        return Repaired(text, [], [], [start])
    parts: list[str] = []
    edits, places, shifts = [], [], [start]
    copied = length = 0
    for flaw_start, flaw_end, right in _flaws(text):
        parts += text[copied:flaw_start], right if breaks or not right.isspace() else " "
        edits.append(length + flaw_start - copied)
        length, copied = edits[-1] + len(right), flaw_end
        places.append(length)
        shifts.append(start + copied - length)
    return Repaired("".join(parts) + text[copied:], edits, places, shifts)


def _flaws(text: str) -> Iterator[tuple[int, int, str]]:
    """Each flaw's span, and the one character or none that belongs there."""
    position = 0
    while suspect := _SUSPECT.search(text, position):
        start, position = suspect.span()
        if (flaw := _FLAW.match(text, start)) and (right := _right(flaw)) is not None:
            position = flaw.end()
            yield start, position, right


def _right(flaw: regex.Match[str]) -> str | None:
    """None where the text is right as it stands."""
    found = flaw[0]
    match flaw.lastgroup:
        case "tag":
            return _TAGS.get(flaw["tag"].lower())
        case "entity":
            while "&" in found and (unescaped := html.unescape(found)) != found:
                found = unescaped
        case "garbled":
            while len(found) > 1 and (decoded := _decoded(found)):
                found = decoded
        case "mac":
            found = found.encode("mac_roman").decode()
        case "windows":
            found = _WINDOWS[ord(found)]
        case "word":  # a footnote's number after a stop, unless as in "Fig.2"
            return None if is_abbreviation(flaw["word"]) else " "
        case kind:
            return _PLAIN.get(kind or "")
    if len(found) > 1:
        return None
    return "" if _UNSEEN.match(found) else found


def _decoded(garbled: str) -> str | None:
    try:
        return garbled.translate(_BYTES).encode("latin-1").decode()
    except UnicodeError:
        return None
