"""Whether a single line break ends a sentence: after a heading, but not in wrapped prose or verse.

The line before and the line after rarely tell by themselves, so their neighbours are asked too.
"""

import re
from itertools import pairwise, takewhile
from statistics import median_low

from metaphorist.text.abbreviations import TITLES
from metaphorist.text.stops import OPENERS

REACH = 700  # characters either side of the break

_NEIGHBOURS = 5  # lines either side
_MAX_WRAP = 140  # characters: nobody wraps wider
_MIN_WRAP = 30
_MAX_VERSE = 60

# No heading ends in one of these, nor in a mark that runs on.
_OPEN_WORDS = frozenset(
    "a an the and or but nor of to for from with at by as than that which whose into onto upon "  # noqa: SIM905
    "between among its their our your my his is are was were has had if because".split()
)
# No heading begins with one of these.
_JOINERS = frozenset("And Or Nor But Of Than That Which Whose Whom Till Unto Upon".split())  # noqa: SIM905
_PREPOSITIONS = frozenset(
    "To In On At By For From With Within Without Into Through Like As Beneath Beside Among Where "  # noqa: SIM905
    "When While Until Is Are Was Were Has Have Had Shall".split()
)

_NAME = r"[^\W\d_][\w.'’-]{0,24}+"
_LABEL = re.compile(
    rf"(?:>> ?)?(?P<name>{_NAME}(?: (?:[A-Z][\w.'’-]{{0,24}}+|\d{{1,3}}+)){{0,3}})"
    r" ?(?:[(\[][^()\[\]]{1,30}+[)\]] ?)?(?::(?![\d/])|\t)"
)
_CODE = re.compile(r"(?:[A-Z][A-Za-z]*|Speaker |Participant |Respondent )\d+")
_BULLET = re.compile(r"[•●○◦▪■□‣⁃➢►▶✓✔\uf0a7\uf0b7]|#{1,6} ")
_MARKER = re.compile(r"(?:[-*+–—·]|\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})[.)]|\d\d?(?:\.\d\d?){1,3})\s")
_RULE = re.compile(r"[-=*_~]{3}[-=*_~ ]*$|#{1,6} ")
_STOP = re.compile(r"(?:[a-z]{3}|[A-Z]{4})[.?!][\"”’')]* [A-Z]|(?<!\.[A-Z])[.:][\"”’')]*$")
_QUESTION = re.compile(r"[?!][\"”’')]*$")
_WRAPPED_LINE = re.compile(r"\n(.*+)(?=\n[ \t]*+[a-z]{2,}+[ ,.;\r\n])")
_QUOTES = "\"'“‘([*_"
# A line that begins so goes on from the last, whatever its neighbours are.
RUNS_ON = re.compile(r"[a-z]{2,24}+[ ,;\r\n](?![A-Z\d]\w{0,24}+:)")


def ends_sentence(before: str, after: str) -> bool:
    """`before` ends with a line's last token, and `after` begins with the next line's first."""
    above = [*takewhile(bool, map(str.strip, before.splitlines()[: -_NEIGHBOURS - 1 : -1]))][::-1]
    below = [*takewhile(bool, map(str.strip, after.splitlines()[:_NEIGHBOURS]))]
    if not above or not below:
        return False
    line, following = above[-1], below[0]
    if _BULLET.match(following) or _RULE.match(line):
        return True
    others = above + below[1:]
    if _is_turn(line, following, others):
        return True
    item = _MARKER.match(following)
    if not item and (_is_open(line) or not _may_begin(following)):
        return False
    if len(line) > _MAX_WRAP:
        return True
    width = _wrap_width(f"\n{before}\n{after}")
    least = (0.4 if line[0].islower() and _STOP.search(following) else 0.75) * width
    is_full = _needed(line, following) >= least and len(line) <= 1.5 * width
    if item:
        if is_full and following[0] in "(–—" and following[item.end() :][:1].islower():
            return False  # as in "(1) this and (2) that"
        if line[-1] == ":" or any(map(_MARKER.match, others)):
            return True
        if _is_open(line):
            return False
    return not is_full if width else _stands_alone(above, below)


def _is_turn(line: str, following: str, others: list[str]) -> bool:
    """A speaker's turn may end anywhere, even in "and"."""
    if not (label := _LABEL.match(following)):
        return False
    name = label["name"]
    is_code = _CODE.fullmatch(name) or (name.isupper() and not line.isupper())
    if len(line) > _MAX_WRAP or (is_code and not line.endswith((" the", " a", " of"))):
        return True
    labels = filter(None, map(_LABEL.match, others))
    return any(other["name"][0].islower() or not name[0].islower() for other in labels)


def _wrap_width(text: str) -> int:
    """The usual length of the lines that go on in lower case, or 0 if nobody wraps at that."""
    lengths = map(len, map(str.strip, _WRAPPED_LINE.findall(text)))
    width = median_low([*filter(None, lengths)] or [0])
    return width if _MIN_WRAP <= width <= _MAX_WRAP else 0


def _stands_alone(above: list[str], below: list[str]) -> bool:
    """For a line that could be whole, where no wrapped line nearby gives a width to judge it by."""
    line, following = above[-1], below[0]
    if len(following) > max(_MAX_VERSE, 1.5 * _needed(line, following)):  # a heading's paragraph
        return True
    # How many of the lines below it takes to reach a sentence's end, or 0.
    to_stop = next((count for count, other in enumerate(below, 1) if _STOP.search(other)), 0)
    if not to_stop and len(below) == 1 and _QUESTION.search(following):
        to_stop = 1
    word = _first_word(following)
    lines = above + below
    is_list = not to_stop and len(lines) > 4  # so one odd line does not make it verse
    if word in _JOINERS and not _is_title(following) and not (is_list and word == "That"):
        return False
    if word in _PREPOSITIONS and to_stop:
        return False
    widest = max(map(len, lines))
    is_filled = all(_needed(*pair) > widest for pair in pairwise(lines))
    if is_filled and line.isupper() and len(lines) > _NEIGHBOURS and widest >= _MIN_WRAP:
        return False
    open_lines = [other for other in lines if len(other) <= _MAX_WRAP and _is_open(other)]
    if len(open_lines) > (1 if is_list else 0):
        return False
    if word in OPENERS and word != "I" and "," not in line:
        return True
    if not (to_stop or _STOP.search(line) or line[0].islower()) or line.count(" ") < 2:
        return True
    run = [line, *below[:to_stop]]
    lengths = [len(other) for other in run]
    if to_stop and max(lengths) <= min(_MAX_VERSE, 1.6 * min(lengths)) and not _is_title(line):
        return False  # even lines of verse
    # Wrapped before a name, or all in capitals.
    full = (0.5 if line[0].islower() else 0.85) * widest
    return any(_needed(*pair) < full for pair in pairwise(run if to_stop else [line, following]))


def _needed(line: str, following: str) -> int:
    """The width that the line would have needed for one more word."""
    return len(line) + 1 + len(following.split(None, 1)[0])


def _is_title(line: str) -> bool:
    words = line.split()
    return 3 * sum(word[0].isupper() for word in words) > 2 * len(words)


def _first_word(line: str) -> str:
    return line.split(None, 1)[0].strip(_QUOTES + ",")


def _may_begin(line: str) -> bool:
    word = _first_word(line).lstrip("$£€#@")
    return word[:1].isalnum() and not word.islower()


def _is_open(line: str) -> bool:
    word = line.rsplit(None, 1)[-1]
    return (
        word[-1] in ",;-–—(&/"
        or (word.lower() in _OPEN_WORDS and word != "A")
        or (word[-1] == "." and word[:-1] in TITLES)
    )
