"""The replies of the routes other than `/detect`, and errors."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from metaphorist.runtime.sessions import Device
from metaphorist.web.refusals import CODES, FILE_CODES


class LoadedModel(BaseModel):
    name: str
    kind: str
    version: str = Field(description="The `model_version` of its replies.")
    threshold: float = Field(description="Its default threshold.")
    device: Device


class Limits(BaseModel):
    max_body_bytes: int
    max_file_bytes: int
    max_documents: int
    max_sentence_tokens: int


class Models(BaseModel):
    default: str = Field(description="The model of a request that names none.")
    models: list[LoadedModel]
    limits: Limits


class Health(BaseModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"status": "ok"}]})

    status: str


class Error(BaseModel):
    code: str = Field(description="Stable, for programs. Each status lists its codes.")
    message: str = Field(description="The cause and the way out, for people.")
    field: str | None = Field(description="The request field at fault, if there is one.")
    request_id: str = Field(description="Also in the `X-Request-ID` header and the server's log.")
    choices: list[str] = Field(default=[], description="Only with `missing_column`.")


class ErrorReply(BaseModel):
    error: Error


def errors(*statuses: int, takes_file: bool = False) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for these statuses, each with its codes and an example."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in statuses:
        meanings = {
            code: meaning
            for code, (s, meaning) in CODES.items()
            if s == status and (takes_file or code not in FILE_CODES)
        }
        code, message = next(iter(meanings.items()))
        field = "threshold" if status == 422 else None
        example = Error(code=code, message=message, field=field, request_id="5d1f0c7be2a94e60")
        responses[status] = {
            "model": ErrorReply,
            "description": "\n".join(f"- `{code}`: {text}" for code, text in meanings.items()),
            "content": {
                "application/json": {"example": {"error": example.model_dump(exclude_unset=True)}}
            },
        }
    if 429 in responses:
        seconds = {"description": "Seconds to wait.", "schema": {"type": "integer"}}
        responses[429]["headers"] = {"Retry-After": seconds}
    return responses


BODY_ERRORS = errors(400, 401, 408, 413, 415, 422, 429, 500, 503)
FILE_ERRORS = errors(400, 401, 408, 413, 415, 422, 429, 500, 503, takes_file=True)
