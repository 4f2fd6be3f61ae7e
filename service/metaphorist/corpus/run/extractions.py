"""The documents of files such as PDFs: extracted once, in another process, and then stored."""

import hashlib
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import orjson

from metaphorist.errors import InputError
from metaphorist.files import replacing
from metaphorist.formats.documents import Document, Notes, ReadOptions
from metaphorist.formats.opening import File
from metaphorist.formats.registry import extract
from metaphorist.formats.sandbox import Sandbox
from metaphorist.runtime.manifest import file_checksum


class Extractions:
    """`folder` holds the latest extraction under each input's name, as JSON."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._version = version("metaphorist")

    def update(
        self, path: Path, file: File, options: ReadOptions, sandbox: Sandbox
    ) -> tuple[list[Document], Notes]:
        """Extracts the file, unless these bytes have been extracted with these options."""
        try:
            key = repr((self._version, file_checksum(path), file.suffix, file.encoding, options))
        except OSError as error:
            raise InputError(f"{error.strerror}.") from error
        with suppress(OSError, ValueError, LookupError, TypeError):  # none yet, or a damaged one
            stored = orjson.loads(self._path(file.name).read_bytes())
            if stored["key"] == key:
                return [Document(*row) for row in stored["documents"]], Notes(**stored["notes"])
        extraction = sandbox.call(extract, file, options)
        rows = [(document.id, document.columns, document.text) for document in extraction.documents]
        try:
            content = orjson.dumps({"key": key, "notes": extraction.notes, "documents": rows})
        except orjson.JSONEncodeError as error:
            raise InputError("Its text is not valid Unicode. Save it again.") from error
        self._folder.mkdir(exist_ok=True)
        with replacing(self._path(file.name)) as target:
            target.write(content)
        return extraction.documents, extraction.notes

    def documents(self, name: str) -> list[Document]:
        """Those that `update` gave."""
        return [Document(*row) for row in orjson.loads(self._path(name).read_bytes())["documents"]]

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:32]}.json"
