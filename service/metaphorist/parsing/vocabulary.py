"""A parser folder's `vocabulary.json`."""

from functools import cached_property

from pydantic import BaseModel, ConfigDict

VOCABULARY_FILE = "vocabulary.json"

# The Universal Dependencies tags that the network chooses from. PUNCT follows from the form.
WORD_TAGS = (
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN"),
    *("NUM", "PART", "PRON", "PROPN", "SCONJ", "SYM", "VERB", "X"),
)


class Vocabulary(BaseModel):
    """`lemmas` is keyed by a tag and an inflection, such as `VERB inflected`."""

    model_config = ConfigDict(frozen=True)

    words: list[str]  # those with a vector, most frequent first, each in its usual letter case
    traits: list[str]
    lemmas: dict[str, dict[str, str]]  # where the rules would go wrong: lower-case form to lemma

    @cached_property
    def common(self) -> frozenset[str]:
        """The words that are usually in lower case."""
        return frozenset(word for word in self.words if word.islower())

    @cached_property
    def names(self) -> dict[str, str]:
        """The others, from lower case to their usual spelling."""
        return {word.lower(): word for word in self.words if not word.islower()}
