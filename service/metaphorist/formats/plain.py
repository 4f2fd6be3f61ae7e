"""Plain text, which is kept exactly as it is."""

from collections.abc import Iterator

from metaphorist.formats.documents import Document, Notes, Options
from metaphorist.formats.opening import File


def read(file: File, options: Options, notes: Notes) -> Iterator[Document]:
    yield Document(file.name, {}, file.read_text())
