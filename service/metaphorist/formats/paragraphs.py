"""Gathering the paragraphs of a marked-up document."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

_WHITE_SPACE = re.compile(r"[ \t\r\n\f]+")
_SPACES = re.compile(r" *\n *|  +")


class Paragraphs:
    """Notes come after the body, and a text box after the paragraph that it stands in."""

    def __init__(self) -> None:
        self._done: list[str] = []
        self._pieces: list[str] = []
        self._waiting: list[str] = []
        self._notes: list[str] = []

    def add(self, text: str | None) -> None:
        """White space collapses, as it does in markup."""
        if text:
            self._pieces.append(_WHITE_SPACE.sub(" ", text))

    def add_exactly(self, text: str) -> None:
        self._pieces.append(text)

    def join_words(self) -> None:
        """Take back the white space at the end."""
        while self._pieces and not self._pieces[-1].strip():
            self._pieces.pop()
        if self._pieces:
            self._pieces[-1] = self._pieces[-1].rstrip()

    def end(self) -> None:
        if self._pieces:
            text = "".join(self._pieces).replace("\xad", "")
            self._done.append(_SPACES.sub(lambda match: "\n" if "\n" in match[0] else " ", text))
        self._done += self._waiting
        self._pieces, self._waiting = [], []

    @contextmanager
    def aside(self, *, is_note: bool = False) -> Iterator[None]:
        """What is added meanwhile does not interrupt the sentence."""
        outer = self._done, self._pieces, self._waiting
        self._done, self._pieces, self._waiting = [], [], []
        yield
        self.end()
        (self._notes if is_note else outer[2]).extend(self._done)
        self._done, self._pieces, self._waiting = outer

    def text(self) -> str:
        self.end()
        return join_paragraphs(self._done + self._notes)


def join_paragraphs(paragraphs: Iterable[str]) -> str:
    """An empty line between them, which ends a sentence."""
    return "\n\n".join(text for paragraph in paragraphs if (text := paragraph.strip()))
