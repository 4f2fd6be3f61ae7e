"""The ways in which people write a label."""

import re
from collections.abc import Iterable
from functools import lru_cache

from metaphorist.errors import InputError
from metaphorist.formats.columns import column_key

_METAPHOR = "1 b i m met metaphor metaphors metaphoric metaphorical mrw true y yes"
_LITERAL = "0 false l lit literal n no o"
_UNLABELLED = "_ - ? -100 na n/a skip unclear unsure"

_LABELS: dict[str, float | None] = {
    "": None,
    **dict.fromkeys(_METAPHOR.split(), 1.0),
    **dict.fromkeys(_LITERAL.split(), 0.0),
    **dict.fromkeys(_UNLABELLED.split()),
}
_SPAN_PREFIX_OR_DECIMALS = re.compile(r"^[bielsu][-_](?=[a-z])|(?<=^[01])[.,]0+$|(?<=\w)\.$")
_NEGATED = re.compile(r"(?:no|non|not)[-_ ]?(?:a )?(?:metaphor(?:ic|ical)?|mrw)")
# A spelling, others beside which it may mean something else, and what.
_CLASHES = (
    ("met", {"metaphor"}, "metonymy"),
    ("l", {"b", "i", "o"}, "the last word of a span"),
)


def is_label(name: str) -> bool:
    return _plain(name) in _LABELS


def is_decided(name: str) -> bool:
    return _LABELS.get(_plain(name)) is not None


def check_spellings(names: Iterable[str]) -> None:
    """Refuse a short label whose meaning the file's other labels put in doubt."""
    used = {_plain(name) for name in names}
    for name, others, meaning in _CLASHES:
        if {name, *others} <= used:
            raise InputError(
                f"Beside {', '.join(sorted(others))}, the label {name} may mean {meaning}. "
                "Replace it with 1 or 0."
            )


def parse_label(name: str, place: str) -> float | None:
    """1, 0, or None for an unlabelled token. `place` begins the message of an `InputError`."""
    if not is_label(name):
        raise InputError(
            f"{place} has the label {name[:30]!r}. Write 1 for a metaphor, 0 for a literal use, "
            "and _ for an unlabelled token."
        )
    return _LABELS[_plain(name)]


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    plain = _SPAN_PREFIX_OR_DECIMALS.sub("", column_key(name))
    return "literal" if _NEGATED.fullmatch(plain) else plain
