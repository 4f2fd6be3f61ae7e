"""What runs in a reader's process: a form's parts, and a file's documents."""

from io import BytesIO
from typing import Annotated, NamedTuple

from pydantic import Field
from python_multipart import multipart
from typing_extensions import TypedDict

from metaphorist.errors import InputError
from metaphorist.formats.documents import Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.records import as_text
from metaphorist.formats.registry import read_documents

_FORM_LIMITS = {"MAX_FIELDS": 32, "MAX_FIELD_SIZE": 4096, "MAX_MEMORY_FILE_SIZE": float("inf")}


class ExtractedDocument(TypedDict):
    id: Annotated[str, Field(description="Its own, or made of the file's name and its place.")]
    columns: Annotated[dict[str, str], Field(description="What else its row or article holds.")]
    text: Annotated[str, Field(description="The text that offsets point into.")]


class Warnings(TypedDict):
    warnings: Annotated[list[str], Field(description="For people: what was left out, and why.")]


class ExtractReply(Warnings):
    documents: list[ExtractedDocument]


class Extracted(NamedTuple):
    reply: ExtractReply
    n_bytes: int


def split_form(body: bytes, content_type: str) -> tuple[bytes, dict[str, str]]:
    """The one file of a multipart form, and the other fields, with the file's `name`."""
    files: list[multipart.File] = []
    fields: list[multipart.Field] = []
    ended: list[bool] = []
    boundary = multipart.parse_options_header(content_type)[1].get(b"boundary")
    try:
        parser = multipart.FormParser(
            "multipart/form-data",
            on_field=fields.append,
            on_file=files.append,
            on_end=lambda: ended.append(True),
            boundary=boundary,
            config=_FORM_LIMITS,
        )
        parser.write(body)
        parser.finalize()
    except ValueError:
        ended.clear()
    if not ended:
        raise InputError("The body is not a whole multipart form, or has too many or long fields.")
    if len(files) != 1:
        raise InputError(f"The form has {len(files)} files. Send one, as curl -F file=@FILE does.")
    pairs = [(b"name", files[0].file_name), *((f.field_name, f.value) for f in fields)]
    content = files[0].file_object
    assert isinstance(content, BytesIO)
    return content.getvalue(), {_text(name): _text(value) for name, value in pairs}


def extract(file: File, options: ReadOptions, *, max_documents: int, max_bytes: int) -> Extracted:
    """A file may hold what a request to `/detect` may, and is read no further than that."""
    documents: list[ExtractedDocument] = []
    notes, n_bytes = Notes(), 0
    for document in read_documents(file, options, notes):
        columns = {name: as_text(value) for name, value in document.columns.items()}
        documents.append({"id": document.id, "columns": columns, "text": document.text})
        parts = (document.id, document.text, *columns, *columns.values())
        n_bytes += sum(len(part.encode()) for part in parts)
        if len(documents) > max_documents:
            raise InputError(
                f"It has more than {max_documents} documents, the limit. Split it, or use "
                "`metaphorist detect`, which takes any number.",
                code="too_many_documents",
            )
        if n_bytes > max_bytes:
            raise InputError(
                f"Its text and columns are over the limit of {max_bytes} bytes. Split it, or use "
                "`metaphorist detect`, which takes more.",
                code="document_too_large",
            )
    return Extracted({"documents": documents, "warnings": notes.skipped + notes.warnings}, n_bytes)


def _text(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")
