"""The fields of `POST /detect` and `Detector.detect`, validated once for both."""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from metaphorist.errors import InputError
from metaphorist.excerpts import Include, Options, TextOrTokens
from metaphorist.reply import Header
from metaphorist.text.offsets import OffsetUnit
from metaphorist.text.segmenter import join_tokens
from metaphorist.validation import check_fields

_SURROGATE = re.compile("[\ud800-\udfff]")
_INPUTS = ("text", "texts", "tokens")


class DetectRequest(BaseModel):
    """Send exactly one of `text`, `texts` and `tokens`. A null field counts as absent."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)

    text: str | None = Field(
        default=None,
        description="One document. A blank line ends a sentence. So does a single line break after "
        "a heading, a list item or a speaker's turn; in wrapped prose it is a space.",
    )
    texts: list[str] | None = Field(
        default=None,
        fail_fast=True,
        description="Several documents. The reply has one for each, in order, empty ones too.",
    )
    tokens: list[Annotated[list[str], Field(min_length=1, fail_fast=True)]] | None = Field(
        default=None,
        fail_fast=True,
        description="One document as sentences of ready-made tokens, which are kept exactly. "
        "Offsets refer to the tokens joined by single spaces.",
    )
    model: str | None = Field(
        default=None, description="A name from `GET /models`. Default: `mrbert`."
    )
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="Default: the model's own."
    )
    line_per_sentence: bool | None = Field(
        default=None,
        description="Take each line as one sentence, and rejoin no broken word. Default: false.",
    )
    offset_unit: OffsetUnit | None = Field(
        default=None, description="`codepoint` (the default), or `utf16` for JavaScript and Java."
    )
    include: Include | None = Field(
        default=None,
        description="`all` (the default), or `metaphors` to list only those tokens. "
        "Counts and indices stay as with `all`.",
    )

    @classmethod
    def check(cls, fields: Any) -> Self:
        """Validate decoded JSON; an `InputError` names the first field at fault."""
        return check_fields(cls, fields)

    @model_validator(mode="after")
    def _has_one_valid_input(self) -> Self:
        given = [name for name in _INPUTS if getattr(self, name) is not None]
        if len(given) != 1:
            raise InputError(
                f"Send exactly one of text, texts and tokens; got {' and '.join(given) or 'none'}.",
                field=given[-1] if given else "text",
            )
        for number, text in enumerate(self.document_texts()):
            check_unicode(text, field=given[0], number=number)
        return self

    def document_texts(self) -> list[str]:
        """The texts that the reply's offsets point into."""
        if self.tokens is not None:
            return [join_tokens(self.tokens)]
        return self.texts or [] if self.text is None else [self.text]

    def documents(self) -> Sequence[TextOrTokens]:
        return self.document_texts() if self.tokens is None else [self.tokens]

    def options(self, header: Header) -> Options:
        return Options(
            header["threshold"],
            bool(self.line_per_sentence),
            header["offset_unit"],
            self.include or "all",
        )


def check_unicode(text: str, *, field: str, number: int) -> None:
    if found := _SURROGATE.search(text):
        raise InputError(
            f"{field}: document {number} has a lone surrogate at code point "
            f"{found.start()}, which is not valid Unicode. Was an emoji cut in half?",
            code="invalid_unicode",
            field=field,
        )
