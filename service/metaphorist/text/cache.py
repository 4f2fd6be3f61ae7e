"""A per-form cache whose memory is bounded whatever users send."""

from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_MAX_FORM_CHARS = 64


class FormCache(dict[str, Value]):
    """`cache[form]` is `compute(form)`. Unlike `lru_cache`, it never holds on to a long form."""

    def __init__(self, compute: Callable[[str], Value], *, max_forms: int) -> None:
        self._compute = compute
        self._max_forms = max_forms

    def __missing__(self, form: str) -> Value:
        value = self._compute(form)
        if len(form) <= _MAX_FORM_CHARS:
            if len(self) >= self._max_forms:
                self.clear()
            self[form] = value
        return value
