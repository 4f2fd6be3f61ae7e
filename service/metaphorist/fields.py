"""The table of token fields. The reply, its schema, the writers and the page all follow it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_type_hints

from numpy.typing import NDArray
from pydantic import Field
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from metaphorist.scored import Scored
from metaphorist.tokens import Indices

# Which tokens have a value. The others have null.
Scope = Literal["token", "metaphor", "content metaphor", "verb with subject", "verb with object"]


@dataclass(frozen=True)
class Column:
    """`values` gives the field at some of a batch's tokens, if the model has the `output`.

    A field with a `misc` key, for CoNLL-U, is a finding: it is also a column of the vertical
    format and of `metaphors.csv`. One with a `label` and a `help` is on the page's card of a word.
    """

    values: Callable[[Scored, Indices], list[Any]]
    scope: Scope = "token"
    output: str = "metaphor"
    misc: str | None = None
    label: str | None = None
    help: str | None = None  # a few plain words


_KINDS = ("indirect", "direct")


def _pick(values: list[Any] | NDArray[Any], at: Indices) -> list[Any]:
    """`at` rises, so if it is as long as `values`, it means them all."""
    if isinstance(values, list):
        return values if len(at) == len(values) else list(map(values.__getitem__, at.tolist()))
    picked: list[Any] = (values if len(at) == len(values) else values[at]).tolist()
    return picked


def _kinds(scored: Scored, at: Indices) -> list[str]:
    return [_KINDS[chance >= 0.5] for chance in _pick(scored.outputs["direct"], at)]


def _domains(scored: Scored, at: Indices) -> list[str | None]:
    return list(map(scored.lexicon.domain, _pick(scored.lemmas, at), _pick(scored.pos, at)))


class TokenReply(TypedDict):
    """Every token has every key, null where it does not apply or where the model lacks it."""

    index: Annotated[
        int,
        Field(ge=0, description="Its place in the sentence, from 0."),
        Column(lambda scored, at: _pick(scored.indices, at)),
    ]
    text: Annotated[
        str,
        Field(description="As sent, from `start` to `end`: it may hold a line break."),
        Column(lambda scored, at: _pick(scored.texts, at)),
    ]
    start: Annotated[
        int,
        Field(ge=0, description="Its offset in the document, in `offset_unit`."),
        Column(lambda scored, at: _pick(scored.starts, at)),
    ]
    end: Annotated[
        int,
        Field(ge=0, description="Exclusive."),
        Column(lambda scored, at: _pick(scored.ends, at)),
    ]
    lemma: Annotated[
        str,
        Field(description="Its dictionary form."),
        Column(lambda scored, at: _pick(scored.lemmas, at)),
    ]
    pos: Annotated[
        str,
        Field(description="A Universal Dependencies tag."),
        Column(
            lambda scored, at: _pick(scored.pos, at),
            label="Word class",
            help="Its part of speech here.",
        ),
    ]
    probability: Annotated[
        float,
        Field(ge=0, le=1, description="That it is a metaphor. Punctuation and symbols have 0."),
        Column(
            lambda scored, at: _pick(scored.outputs["metaphor"], at),
            misc="MetaphorProbability",
            label="Probability",
            help="How likely it is a metaphor, from 0 to 1.",
        ),
    ]
    metaphor: Annotated[
        bool,
        Field(description="It is a word, and `probability >= threshold`."),
        Column(lambda scored, at: _pick(scored.is_metaphor, at)),
    ]
    novelty: Annotated[
        float | None,
        Field(
            ge=0,
            le=1,
            description="On a metaphorical content word: 0 is conventional, 1 is novel.",
        ),
        Column(
            lambda scored, at: _pick(scored.outputs["novelty"], at),
            scope="content metaphor",
            output="novelty",
            misc="MetaphorNovelty",
            label="Novelty",
            help="Low is an everyday metaphor, high a fresh one.",
        ),
    ]
    subject: Annotated[
        int | None,
        Field(description="On a verb: the `index` of its subject's head word."),
        Column(
            lambda scored, at: _pick(scored.arguments[0], at),
            scope="verb with subject",
            label="Subject",
            help="Who or what the verb is said of.",
        ),
    ]
    object: Annotated[
        int | None,
        Field(description="On a verb: the `index` of its object's head word."),
        Column(
            lambda scored, at: _pick(scored.arguments[1], at),
            scope="verb with object",
            label="Object",
            help="Whom or what it acts on.",
        ),
    ]
    kind: Annotated[
        Literal["direct", "indirect"] | None,
        Field(
            description="On a metaphor: `direct` for the image of a simile or an “A is B”, whose "
            "words keep their basic meaning, and otherwise `indirect`."
        ),
        Column(
            _kinds,
            scope="metaphor",
            output="direct",
            misc="MetaphorKind",
            label="Kind",
            help="Direct in a simile or an “A is B”, else indirect.",
        ),
    ]
    domain: Annotated[
        str | None,
        Field(description="On a metaphorical content word: its source domain, if one fits."),
        Column(
            _domains,
            scope="content metaphor",
            misc="MetaphorDomain",
            label="Source domain",
            help="The field of life that the image comes from.",
        ),
    ]


FIELDS: dict[str, Column] = {
    name: hint.__metadata__[-1]
    for name, hint in get_type_hints(TokenReply, include_extras=True).items()
}
FINDINGS = {name: column.misc for name, column in FIELDS.items() if column.misc}
