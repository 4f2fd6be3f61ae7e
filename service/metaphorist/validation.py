"""Checking a request's fields against a pydantic model, with errors in our own shape."""

from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from metaphorist.errors import InputError

_Model = TypeVar("_Model", bound=BaseModel)


def check_fields(model: type[_Model], fields: Any) -> _Model:
    """An `InputError` names the first field at fault, and quotes no value."""
    if isinstance(fields, dict) and model.model_config.get("extra") == "forbid":
        # Or pydantic would describe each of a million unknown fields.
        fields = dict(islice(fields.items(), len(model.__pydantic_fields__) + 1))
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
    if not first["loc"]:
        raise InputError("The request must be a JSON object with fields of valid Unicode.")
    field, *indices = (str(part) for part in first["loc"])
    if first["type"] == "extra_forbidden":
        field = field[:64]
        message = f"{field}: unknown field. The fields are {', '.join(model.model_fields)}."
        raise InputError(message, code="unknown_field", field=field)
    place = field + "".join(f"[{index}]" for index in indices)
    raise InputError(f"{place}: {first['msg'].removeprefix('Value error, ')}.", field=field)
