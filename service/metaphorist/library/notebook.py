"""A reply that shows itself in a notebook, with its metaphors highlighted."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from metaphorist.excerpts import TextOrTokens
from metaphorist.fields import FINDINGS, TokenReply
from metaphorist.reply import DocumentReply, Reply
from metaphorist.text.offsets import OffsetUnit
from metaphorist.text.segmenter import join_tokens

MAX_DOCUMENTS = 20
MAX_CHARACTERS = 5000

_MAX_PRINTED_TOKENS = 200
_UNITS = {"codepoint": ("utf-32-le", 4), "utf16": ("utf-16-le", 2)}  # a codec, and its bytes a unit
_NOTE = '<div style="opacity:.7;font-size:.85em">{}</div>'


class Preview:
    """The start of the text, which a reply does not hold. `is_whole` if none was left out."""

    def __init__(self) -> None:
        self.texts: list[str] = []
        self.is_whole = True

    def watch(self, documents: Iterable[TextOrTokens]) -> Iterator[TextOrTokens]:
        room = MAX_CHARACTERS
        for document in documents:
            if room and len(self.texts) < MAX_DOCUMENTS:
                text = document if isinstance(document, str) else join_tokens(document)
                self.texts.append(text[:room])
                self.is_whole = len(text) <= room
                room -= len(self.texts[-1])
            else:
                self.is_whole = False
            yield document


class ShownReply(dict[str, Any]):
    """A reply's dictionary. Its pickles and copies are plain ones."""

    def __init__(self, reply: Reply, preview: Preview) -> None:
        super().__init__(reply)
        self._preview = preview

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def _repr_html_(self) -> str:
        preview = self._preview
        parts = []
        for number, text in enumerate(preview.texts[: len(self["documents"])]):
            marked = _highlight(text, self["documents"][number], self["offset_unit"])
            label = _NOTE.format(number) if len(self["documents"]) > 1 else ""
            parts.append(f'{label}<p style="white-space:pre-wrap;margin:0 0 .6em">{marked}</p>')
        rest = "" if preview.is_whole else " Only the start is shown."
        parts.append(_NOTE.format(escape(self._summary()) + rest))
        # The classes keep Jupyter from typesetting what stands between two dollar signs.
        classes = "tex2jax_ignore mathjax_ignore"
        return f'<div class="{classes}" style="line-height:1.7">{"".join(parts)}</div>'

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """A notebook stores this text too, so it must be as bounded as the picture."""
        documents = self["documents"]
        size = sum(1 + len(s["tokens"]) for document in documents for s in document["sentences"])
        if self._preview.is_whole and size <= _MAX_PRINTED_TOKENS:
            printer.pretty(dict(self))
        else:
            printer.text(f"<{self._summary()} dict(reply) shows all.>")

    def _summary(self) -> str:
        documents = self["documents"]
        metaphors, words = (sum(d[key] for d in documents) for key in ("n_metaphors", "n_words"))
        where = "" if len(documents) == 1 else f" in {len(documents):,} documents"
        return (
            f"Metaphors: {metaphors:,} of {words:,} words{where}, "
            f"by {self['model']} at threshold {self['threshold']}."
        )


def _highlight(text: str, document: DocumentReply, unit: OffsetUnit) -> str:
    codec, width = _UNITS[unit]
    encoded = text.encode(codec)

    def between(start: int, end: int) -> str:
        return escape(encoded[start * width : end * width].decode(codec))

    parts, shown, length = [], 0, len(encoded) // width
    for token in (token for sentence in document["sentences"] for token in sentence["tokens"]):
        if token["end"] > length:
            break
        if token["metaphor"]:
            parts += [between(shown, token["start"]), _mark(token)]
            shown = token["end"]
    return "".join(parts) + between(shown, length)


def _mark(token: TokenReply) -> str:
    values = {name: token.get(name) for name in FINDINGS}
    title = ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)
    opacity = 0.15 + 0.6 * token["probability"]
    style = f"background:rgba(245,166,35,{opacity:.2f});color:inherit;border-radius:3px"
    return f'<mark title="{escape(title)}" style="{style}">{escape(token["text"])}</mark>'
