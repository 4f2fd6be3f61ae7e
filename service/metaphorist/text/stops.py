"""Whether a full stop, a question mark or an exclamation mark ends its sentence."""

from metaphorist.text.abbreviations import TITLES

STOPS = frozenset({".", "!", "?", "。", "...", "..", "...."})
# In capitals, these begin a sentence, where another word may be a name.
OPENERS = frozenset(
    "A After All An And As At But For He Her His However I If In It Its My Now On Our She So "  # noqa: SIM905
    "That The Their Then There These They This Those We What When While Yet You".split()
)

_CLOSERS = frozenset("\"')]}*_†‡") | {"**"}
_MAX_CLOSERS = 8
_CONTINUATIONS = STOPS | frozenset(",;:")


def end_after_stop(forms: list[str], starts: list[int], ends: list[int], stop: int) -> int | None:
    """The index of the next sentence's first token, if the token at `stop` ends its own."""
    mark = forms[stop]
    if mark == "." and stop + 1 < len(forms) and starts[stop + 1] > ends[stop]:  # by far the most
        if forms[stop + 1].istitle():
            return stop + 1
    elif mark not in STOPS and mark[-1:] != ".":
        return None
    for index in range(stop + 1, min(len(forms), stop + 2 + _MAX_CLOSERS)):
        following = forms[index]
        is_spaced = starts[index] > ends[index - 1]
        if is_spaced or following not in _CLOSERS:
            break
    else:
        return None
    if following in _CONTINUATIONS:
        return None
    if mark not in STOPS:  # an abbreviation
        return index if following in OPENERS and mark[:-1] not in TITLES else None
    before = forms[stop - 1] if stop else ""
    if not is_spaced:  # "in 2017.The firm", but not "ASP.NET" or "Yahoo!News"
        is_last_word = before.islower() or before.isdigit() or before in _CLOSERS
        begins = following in OPENERS and len(following) > 1
        return index if begins or (is_last_word and following[:20].istitle()) else None
    is_soft = mark.startswith("..") or before == "." or index > stop + 1
    return None if is_soft and following[:1].islower() else index  # '"Why?" she asked'
