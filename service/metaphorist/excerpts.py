"""An excerpt: a short document, or a stretch of a long one. It is what a worker is given."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from metaphorist.text.cuts import Stretch, stretches
from metaphorist.text.offsets import OffsetUnit, in_utf16, length_in
from metaphorist.text.segmenter import from_tokens, join_tokens, segment
from metaphorist.text.windows import split_windows
from metaphorist.tokens import Fragment, Sentence

TextOrTokens = str | Sequence[Sequence[str]]  # raw text, or sentences of ready-made tokens
Include = Literal["all", "metaphors"]

CHARACTERS_PER_TOKEN = 5  # of English prose, for sizing what is not yet tokenized
# A longer sentence is scored in overlapping fragments, so that none keeps a worker for long.
MAX_FRAGMENT_TOKENS = 384


class Options(NamedTuple):
    threshold: float
    line_per_sentence: bool = False
    offset_unit: OffsetUnit = "codepoint"
    include: Include = "all"


class Excerpt(NamedTuple):
    """A stretch's `offset`, and the offsets of ready sentences, are in the options' unit."""

    content: Stretch | list[Sentence]
    options: Options
    opens: bool = True  # its document
    closes: bool = True

    @property
    def size(self) -> int:
        """About its tokens. Even an empty document is as much reply as a token."""
        if isinstance(self.content, Stretch):
            return 1 + (self.content.end - self.content.start) // CHARACTERS_PER_TOKEN
        return 1 + sum(map(_size, self.content))

    @property
    def fragment(self) -> Fragment | None:
        """A fragment that is not among all the others of its sentence is an excerpt of its own."""
        content = self.content
        return None if isinstance(content, Stretch) or not content else content[0].fragment

    def sentences(self) -> list[Sentence]:
        """With long ones in fragments."""
        content = self.content
        whole = _segmented(content, self.options) if isinstance(content, Stretch) else content
        if all(len(sentence.tokens) <= MAX_FRAGMENT_TOKENS for sentence in whole):
            return whole
        return [part for sentence in whole for part in _fragments(sentence)]


def document_size(document: TextOrTokens) -> int:
    """About its tokens."""
    if isinstance(document, str):
        return 1 + len(document) // CHARACTERS_PER_TOKEN
    return 1 + sum(map(len, document))


def cut_documents(
    documents: Iterable[TextOrTokens], options: Options, *, size: int
) -> Iterator[Excerpt]:
    """Lazily, into excerpts of up to about twice `size` tokens. Every document has at least one."""
    for document in documents:
        if isinstance(document, str) and len(document) <= size * CHARACTERS_PER_TOKEN:
            yield Excerpt(Stretch(document, 0, 0, len(document)), options)
            continue
        cut = _cut_text if isinstance(document, str) else _cut_tokens
        contents = cut(document, options, size)  # type: ignore[arg-type]
        content, opens = next(contents, list[Sentence]()), True
        for following in contents:
            yield Excerpt(content, options, opens, False)
            content, opens = following, False
        yield Excerpt(content, options, opens, True)


def _cut_text(text: str, options: Options, size: int) -> Iterator[Stretch | list[Sentence]]:
    characters = size * CHARACTERS_PER_TOKEN
    counted = offset = 0
    for stretch in stretches(text, size=characters, line_per_sentence=options.line_per_sentence):
        offset += length_in(options.offset_unit, text[counted : stretch.offset])
        counted = stretch.offset
        stretch = stretch._replace(offset=offset)
        if stretch.end - stretch.start <= 3 * characters:
            yield stretch
        else:  # it ends in a very long sentence
            yield from _grouped(_segmented(stretch, options), size)


def _cut_tokens(
    tokens: Sequence[Sequence[str]], options: Options, size: int
) -> Iterator[list[Sentence]]:
    sentences = from_tokens(tokens)
    if options.offset_unit == "utf16":
        sentences = in_utf16(sentences, join_tokens(tokens))
    return _grouped(sentences, size)


def _segmented(stretch: Stretch, options: Options) -> list[Sentence]:
    text, offset, start, end = stretch
    sentences = segment(
        text, start=start, end=end, offset=offset, line_per_sentence=options.line_per_sentence
    )
    return list(in_utf16(sentences, text, offset) if options.offset_unit == "utf16" else sentences)


def _grouped(sentences: Iterable[Sentence], size: int) -> Iterator[list[Sentence]]:
    group: list[Sentence] = []
    count = 0
    for sentence in sentences:
        is_long = len(sentence.tokens) > MAX_FRAGMENT_TOKENS
        if group and (is_long or count >= size):
            yield group
            group, count = [], 0
        if is_long:
            yield from ([part] for part in _fragments(sentence))
        else:
            group.append(sentence)
            count += _size(sentence)
    if group:
        yield group


def _size(sentence: Sentence) -> int:
    """Long tokens have many pieces, and a fragment of verbs fills many rows: both count more."""
    characters = sentence.ends[-1] - sentence.starts[0]
    size = max(len(sentence.tokens), characters // CHARACTERS_PER_TOKEN)
    return 2 * size if sentence.fragment else size


def _fragments(sentence: Sentence) -> Iterator[Sentence]:
    count = len(sentence.tokens)
    if count <= MAX_FRAGMENT_TOKENS or sentence.parse:  # a given parse may reach past a fragment
        yield sentence
        return
    span = sentence.starts[0], sentence.ends[-1]
    for first, end, keep_start, keep_end in split_windows(
        [1] * count, max_size=MAX_FRAGMENT_TOKENS
    ):
        own = slice(first, end)
        kept = range(keep_start - first, keep_end - first)
        yield replace(
            sentence,
            tokens=sentence.tokens[own],
            forms=sentence.forms[own],
            starts=sentence.starts[own],
            ends=sentence.ends[own],
            fragment=Fragment(first, kept, keep_start == 0, keep_end == count, *span),
        )
