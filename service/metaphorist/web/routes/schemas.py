"""The replies as the OpenAPI spec describes them. `/detect` writes its JSON without these."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from metaphorist.reply import OffsetUnit
from metaphorist.runtime.sessions import Device
from metaphorist.web.refusals import CODES


class Token(BaseModel):
    """Every token has every key, null where it does not apply."""

    index: int = Field(ge=0, description="Its place in the sentence, from 0.")
    text: str = Field(description="Exactly as sent.")
    start: int = Field(ge=0, description="Its offset in the document, in `offset_unit`.")
    end: int = Field(ge=0, description="Exclusive.")
    lemma: str
    pos: str = Field(description="A Universal Dependencies tag.")
    probability: float = Field(ge=0, le=1, description="That it is a metaphor. Punctuation has 0.")
    metaphor: bool = Field(description="`probability >= threshold`.")
    novelty: float | None = Field(
        ge=0, le=1, description="On a metaphorical content word: 0 is conventional, 1 is novel."
    )
    subject: int | None = Field(description="On a verb: the `index` of its subject's head word.")
    object: int | None = Field(description="On a verb: the `index` of its object's head word.")


class Sentence(BaseModel):
    start: int = Field(ge=0)
    end: int = Field(ge=0)
    tokens: list[Token]


class Document(BaseModel):
    sentences: list[Sentence]
    n_words: int = Field(ge=0, description="Tokens that are not punctuation.")
    n_metaphors: int = Field(ge=0)
    density: float | None = Field(description="Metaphors per word; null without words.")
    n_content_words: int = Field(ge=0, description="Words tagged NOUN, VERB, ADJ or ADV.")
    n_content_metaphors: int = Field(ge=0)
    content_density: float | None = Field(description="The same for content words.")


class DetectReply(BaseModel):
    model: str
    model_version: str = Field(description="Changes with the tokenizer, parser or weights.")
    threshold: float
    offset_unit: OffsetUnit
    documents: list[Document] = Field(description="One for each document sent, in order.")


class LoadedModel(BaseModel):
    name: str
    kind: str
    version: str = Field(description="The `model_version` of its replies.")
    threshold: float = Field(description="Its default threshold.")
    device: Device


class Limits(BaseModel):
    max_body_bytes: int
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


class ErrorReply(BaseModel):
    error: Error


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for these statuses, each with its codes and an example."""
    responses: dict[int | str, dict[str, Any]] = {}
    for status in statuses:
        meanings = {code: meaning for code, (s, meaning) in CODES.items() if s == status}
        code, message = next(iter(meanings.items()))
        field = "threshold" if status == 422 else None
        example = Error(code=code, message=message, field=field, request_id="5d1f0c7be2a94e60")
        responses[status] = {
            "model": ErrorReply,
            "description": "\n".join(f"- `{code}`: {text}" for code, text in meanings.items()),
            "content": {"application/json": {"example": {"error": example.model_dump()}}},
        }
    if 429 in responses:
        seconds = {"description": "Seconds to wait.", "schema": {"type": "integer"}}
        responses[429]["headers"] = {"Retry-After": seconds}
    return responses
