"""The ways in which people write a label."""

import re
from functools import lru_cache

from metaphorist.errors import InputError

_METAPHOR = "1 b i m met metaphor metaphors metaphoric metaphorical mrw true y yes"
_LITERAL = "0 false l lit literal n no non-metaphor non-mrw o"
_UNLABELLED = "_ - ? -100 na n/a skip unclear unsure"

_LABELS: dict[str, float | None] = {
    "": None,
    **dict.fromkeys(_METAPHOR.split(), 1.0),
    **dict.fromkeys(_LITERAL.split(), 0.0),
    **dict.fromkeys(_UNLABELLED.split()),
}
_SPAN_PREFIX_OR_DECIMALS = re.compile(r"^[bielsu][-_](?=[a-z])|(?<=^[01])[.,]0+$")


def is_label(name: str) -> bool:
    return _plain(name) in _LABELS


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
    return _SPAN_PREFIX_OR_DECIMALS.sub("", name.strip().lower())
