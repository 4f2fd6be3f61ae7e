"""An output folder's scored documents, read back. Formats 1 and 2 store them alike."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson
from pydantic import BaseModel, ValidationError

from metaphorist.corpus.run.folder import stored_path
from metaphorist.corpus.run.ledger import FORMAT_VERSION
from metaphorist.errors import InputError
from metaphorist.fields import TokenReply
from metaphorist.reply import SentenceReply
from metaphorist.text.forms import has_letter_or_digit, normalise
from metaphorist.tokens import CONTENT_POS


class _Record(BaseModel):
    """What is needed of `run.json`."""

    format_version: int
    complete: bool
    model: str
    model_version: str
    threshold: float
    inputs: dict[str, str]


class StoredDocument(NamedTuple):
    """`number` counts from 0 through the whole folder."""

    number: int
    id: str
    sentences: list[SentenceReply]


class Results:
    """It only reads, so a folder of an older format stays as it is."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            self.record = _Record.model_validate_json((folder / "run.json").read_bytes())
        except (OSError, ValidationError) as error:
            raise InputError(
                f"{folder} has no readable run.json. Name a folder that `metaphorist detect "
                "--output` wrote."
            ) from error
        if self.record.format_version > FORMAT_VERSION:
            raise InputError(f"A later release wrote {folder}. Upgrade metaphorist.")
        if not self.record.complete:
            raise InputError(f"The run in {folder} is unfinished. Run `metaphorist detect` again.")
        self._hash = hashlib.sha256()

    def documents(self) -> Iterator[StoredDocument]:
        self._hash, number = hashlib.sha256(), 0
        for name in sorted(self.record.inputs):
            path = stored_path(self.folder, f"{name}.jsonl")
            try:
                with path.open("rb") as lines:
                    for fields in map(orjson.loads, lines):
                        sentences = fields["sentences"]
                        text = "".join([t["text"] for s in sentences for t in s["tokens"]])
                        self._hash.update(f"{text}\0".encode())
                        yield StoredDocument(number, fields["id"], sentences)
                        number += 1
            except (OSError, ValueError, LookupError, TypeError) as error:
                raise InputError(
                    f"{path} is missing or damaged. Run `metaphorist detect` again."
                ) from error

    @property
    def fingerprint(self) -> str:
        """Of the text, whatever scored it, once `documents` has been read to its end."""
        return self._hash.hexdigest()[:8]


def is_word(token: TokenReply, *, content_only: bool) -> bool:
    if token["pos"] == "PUNCT" or (content_only and token["pos"] not in CONTENT_POS):
        return False
    return token["text"].isalnum() or has_letter_or_digit(normalise(token["text"]))
