"""What follows from a form, worked out once and kept in arrays.

A look-up in a large dictionary misses the processor's caches. So a batch's forms are looked up
once, for their numbers, and every table is read by number.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

MAX_FORMS = 60_000  # then the numbers begin again, which bounds memory whatever users send

_FORM_CHARS = 32  # a longer form counts as several
_LOCK = threading.Lock()


class Forms(list[str]):
    """A batch's forms, end to end. They must not change once a table has read them."""

    edition: object = None  # of the numbering that gave `numbers`
    numbers: NDArray[np.int64]


class _Numbering(dict[str, int]):
    def __init__(self) -> None:
        self._begin()

    def __missing__(self, form: str) -> int:
        self._weight += 1 + len(form) // _FORM_CHARS
        self[form] = number = len(self)
        return number

    def number(self, forms: Forms) -> None:
        if self._weight > MAX_FORMS:
            self._begin()
        forms.numbers = np.fromiter(map(self.__getitem__, forms), np.int64, len(forms))
        forms.edition = self.edition

    def _begin(self) -> None:
        self.edition = object()
        self.clear()
        self._weight = 0


_NUMBERING = _Numbering()


class FormTable:
    """Gives `compute(form)` for each of some forms, as an array. Thread-safe.

    With several `readings`, it is `compute(form, reading)`. Bytes are padded with zeros.
    """

    _places: NDArray[np.int32]  # by a form's number and reading: where its value is, or 0
    _values: NDArray[Any]

    def __init__(self, compute: Callable[..., Any], dtype: DTypeLike, *, readings: int = 1) -> None:
        self._compute = compute
        self._dtype = dtype
        self._readings = readings
        self._begin(None)

    def __call__(self, forms: Forms, readings: NDArray[np.int64] | None = None) -> NDArray[Any]:
        with _LOCK:
            if forms.edition is not _NUMBERING.edition:
                _NUMBERING.number(forms)
            if self._edition is not forms.edition:
                self._begin(forms.edition)
            self._places = _with_room(self._places, len(_NUMBERING) * self._readings)
            keys = forms.numbers if readings is None else forms.numbers * self._readings + readings
            places = self._places[keys]
            if np.count_nonzero(places) < len(places):
                self._add(forms, readings, keys, (places == 0).nonzero()[0])
                places = self._places[keys]
            return self._values.take(places)

    def _begin(self, edition: object) -> None:
        self._places = np.zeros(0, np.int32)
        self._values = np.zeros(1, self._dtype)
        self._count = 1
        self._edition = edition

    def _add(
        self,
        forms: Forms,
        readings: NDArray[np.int64] | None,
        keys: NDArray[np.int64],
        missing: NDArray[np.int64],
    ) -> None:
        # One token for each key.
        tokens = dict(zip(keys[missing].tolist(), missing.tolist(), strict=True))
        arguments: list[list[Any]] = [[forms[token] for token in tokens.values()]]
        if readings is not None:
            arguments.append(readings[list(tokens.values())].tolist())
        start, end = self._count, self._count + len(tokens)
        self._values = _with_room(self._values, end)
        self._values[start:end] = list(map(self._compute, *arguments))
        self._count = end
        self._places[list(tokens)] = np.arange(start, end)  # last, as Ctrl-C may come at any line


def _with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    if size <= len(array):
        return array
    larger = np.zeros(size * 3 // 2, array.dtype)
    larger[: len(array)] = array
    return larger
