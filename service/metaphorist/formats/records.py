"""JSON and JSON Lines: a document for each object."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

import orjson

from metaphorist.errors import InputError
from metaphorist.formats.columns import find_column, list_columns
from metaphorist.formats.documents import Document, MissingColumnError, Notes, ReadOptions
from metaphorist.formats.opening import File

# As Python and pandas write it: NaN is a missing value, and an integer may have any length.
_JSON = json.JSONDecoder(
    parse_constant=lambda _: None,
    parse_int=lambda digits: (
        int(digits) if len(digits) < 21 and -(2**63) <= int(digits) < 2**64 else digits
    ),
    strict=False,
)
_BETWEEN = re.compile(r"[\s,]*")

Values = Iterator[tuple[str, Any]]  # each with its place, such as "Line 3"


def read(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """A faulty record is left out. If none has the text's key, the error names those to choose."""
    values = _lines(file) if _has_a_value_per_line(file) else _values(file.read_text(), options)
    keys: list[str] | None = None
    missing: MissingColumnError | None = None
    has_columns = False
    for number, (place, value) in enumerate(values, start=1):
        try:
            record = _checked(value, place, options)
            if keys != list(record):
                text_column, id_column = options.choose_columns(list(record), f"{place} has")
                keys, has_columns = list(record), True
            text = record.pop(text_column)
            if not isinstance(text, str | None):
                raise InputError(f"{place} has a {text_column} that is not a string.")
        except MissingColumnError as error:
            missing = missing or error
            notes.skip(str(error).partition(" Choose one")[0])
        except InputError as error:
            notes.skip(str(error))
        else:
            name = as_text(record.pop(id_column)).strip() if id_column else ""
            yield Document(name or f"{file.name}:{number}", record, text or "")
    if missing and not has_columns:
        raise missing


def as_text(value: Any) -> str:
    """A carried value, for formats that hold only text."""
    if isinstance(value, str):
        return value
    return "" if value is None else orjson.dumps(value).decode()


def _has_a_value_per_line(file: File) -> bool:
    """Told from three lines, as the first may be the faulty one. Indented JSON has none such."""
    lines = list(islice((line.rstrip() for line in file.lines() if not line.isspace()), 3))
    if len(lines) < 2 or lines[0].lstrip().startswith("[") or lines[0].endswith(("[", "{", ",")):
        return False
    return any(line.startswith("{") and line.endswith("}") for line in lines)


def _lines(file: File) -> Values:
    for number, line in enumerate(file.lines(), start=1):
        if not line.isspace():
            try:
                value = _JSON.decode(line.removeprefix("\ufeff"))  # files may have been joined
            except (json.JSONDecodeError, RecursionError) as error:
                value = error
            yield f"Line {number}", value


def _values(text: str, options: ReadOptions) -> Values:
    """The members of arrays, and values that follow one another, without holding them all."""
    position = number = 0
    is_in_array = False
    while (position := _end_of(_BETWEEN, text, position)) < len(text):
        if text[position] == ("]" if is_in_array else "["):
            is_in_array, position = not is_in_array, position + 1
            continue
        try:
            value, position = _JSON.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno} is not JSON: {error.msg} (column {error.colno})."
            ) from error
        except RecursionError as error:
            raise InputError("It is nested too deeply.") from error
        for member in [value] if is_in_array else _unwrapped(value, options):
            number += 1
            yield f"Record {number}", member
    if is_in_array:
        raise InputError("It is cut short: its array is not closed.")


def _end_of(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def _unwrapped(value: Any, options: ReadOptions) -> list[Any]:
    """An API's reply holds its records under a key, as in `{"data": [...]}`."""
    column = options.text_column or "text"
    if not isinstance(value, dict) or find_column(value, column):
        return [value]
    keys = [
        key
        for key, members in value.items()
        if isinstance(members, list)
        and any(isinstance(member, dict) and find_column(member, column) for member in members)
    ]
    if len(keys) > 1:
        raise InputError(f"It has several arrays of texts: {list_columns(keys)}. Keep only one.")
    return value[keys[0]] if keys else [value]


def _checked(value: Any, place: str, options: ReadOptions) -> dict[str, Any]:
    if isinstance(value, json.JSONDecodeError):
        raise InputError(f"{place} is not JSON: {value.msg} (column {value.colno}).")
    try:
        orjson.dumps([[[value]]])  # as deep as it will be written
    except TypeError as error:
        raise InputError(
            f"{place} has a lone surrogate (half an emoji?) or is nested too deeply."
        ) from error
    if isinstance(value, str):
        return {options.text_column or "text": value}
    if not isinstance(value, dict):
        raise InputError(f"{place} is not an object.")
    return value
