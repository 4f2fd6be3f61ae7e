"""The reply of `POST /detect` and `Detector.detect`, as plain dictionaries."""

from typing import Annotated

from pydantic import Field
from typing_extensions import TypedDict

from metaphorist.fields import TokenReply
from metaphorist.tally import Counts
from metaphorist.text.offsets import OffsetUnit


class SentenceReply(TypedDict):
    start: Annotated[int, Field(ge=0)]
    end: Annotated[int, Field(ge=0)]
    tokens: list[TokenReply]


class DocumentReply(Counts):
    sentences: list[SentenceReply]


class Header(TypedDict):
    model: str
    model_version: Annotated[str, Field(description="Changes exactly when results can.")]
    threshold: float
    offset_unit: OffsetUnit


class Reply(Header):
    documents: Annotated[
        list[DocumentReply], Field(description="One for each document sent, in order.")
    ]
