"""Parsing sentences of any length with a parser that reads only so many tokens at once."""

from collections.abc import Callable, Sequence

from metaphorist.text.windows import split_windows
from metaphorist.tokens import Parse


def parse_in_windows(
    parse: Callable[[list[list[str]]], list[Parse]],
    sentences: Sequence[list[str]],
    *,
    max_tokens: int,
) -> list[Parse]:
    """`parse` gets at least one sentence, each of 1 to `max_tokens` tokens."""
    if all(0 < len(forms) <= max_tokens for forms in sentences):
        return parse(list(sentences)) if sentences else []
    wholes = [Parse([], [], [], []) for _ in sentences]
    windows = [
        (whole, window, forms[window.start : window.end])
        for whole, forms in zip(wholes, sentences, strict=True)
        if forms
        for window in split_windows([1] * len(forms), max_size=max_tokens)
    ]
    parts = parse([forms for _, _, forms in windows]) if windows else []
    for (whole, (start, _, keep_start, keep_end), _), part in zip(windows, parts, strict=True):
        kept = slice(keep_start - start, keep_end - start)
        whole.pos.extend(part.pos[kept])
        whole.lemmas.extend(part.lemmas[kept])
        whole.subjects.extend(None if i is None else i + start for i in part.subjects[kept])
        whole.objects.extend(None if i is None else i + start for i in part.objects[kept])
    return wholes
