"""The table of token fields. The reply, its schema, the writers and the page all follow it."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_type_hints

from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12


@dataclass(frozen=True)
class Column:
    """`misc` is the key of a finding in CoNLL-U's MISC. A field that has one is a finding: it is
    also a column of the vertical format and of `metaphors.csv`.
    """

    misc: str | None = None


class TokenReply(TypedDict):
    """Every token has every key, null where it does not apply or where the model lacks it."""

    index: Annotated[int, Field(ge=0, description="Its place in the sentence, from 0."), Column()]
    text: Annotated[str, Field(description="Exactly as sent."), Column()]
    start: Annotated[
        int, Field(ge=0, description="Its offset in the document, in `offset_unit`."), Column()
    ]
    end: Annotated[int, Field(ge=0, description="Exclusive."), Column()]
    lemma: Annotated[str, Field(description="Its dictionary form."), Column()]
    pos: Annotated[str, Field(description="A Universal Dependencies tag."), Column()]
    probability: Annotated[
        float,
        Field(ge=0, le=1, description="That it is a metaphor. Punctuation has 0."),
        Column(misc="MetaphorProbability"),
    ]
    metaphor: Annotated[bool, Field(description="`probability >= threshold`."), Column()]
    novelty: Annotated[
        float | None,
        Field(
            ge=0,
            le=1,
            description="On a metaphorical content word: 0 is conventional, 1 is novel.",
        ),
        Column(misc="MetaphorNovelty"),
    ]
    subject: Annotated[
        int | None,
        Field(description="On a verb: the `index` of its subject's head word."),
        Column(),
    ]
    object: Annotated[
        int | None, Field(description="On a verb: the `index` of its object's head word."), Column()
    ]
    kind: Annotated[
        Literal["direct", "indirect"] | None,
        Field(
            description="On a metaphor: `direct` for the image of a simile or an “A is B”, whose "
            "words keep their basic meaning, and otherwise `indirect`."
        ),
        Column(misc="MetaphorKind"),
    ]
    domain: Annotated[
        str | None,
        Field(description="On a metaphorical content word: its source domain, if one fits."),
        Column(misc="MetaphorDomain"),
    ]


FIELDS: dict[str, Column] = {
    name: hint.__metadata__[-1]
    for name, hint in get_type_hints(TokenReply, include_extras=True).items()
}
FINDINGS = {name: column.misc for name, column in FIELDS.items() if column.misc}
