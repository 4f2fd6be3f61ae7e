"""From the text of a file of prose to its documents: articles, turns, or just the one."""

from collections.abc import Iterator

from metaphorist.formats import nexis, transcripts
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.opening import File


def read_plain(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Plain text is kept exactly as it is."""
    yield Document(file.name, {}, file.read_text())


def read(file: File, options: ReadOptions, notes: Notes) -> str:
    return file.read_text()


def divide(text: str, name: str, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    if nexis.is_export(text):
        documents = nexis.read_articles(text, name)
    else:
        documents = iter([Document(name, {}, text)])
    if not options.speakers:
        yield from documents
        return
    for document in documents:
        if (turns := transcripts.read_turns(document.text, document.id)) is None:
            notes.warn(f"{document.id} names no speakers, as in `P01: Yes.`, and is read whole.")
            yield document
        else:
            yield from (Document(t.id, document.columns | t.columns, t.text) for t in turns)
