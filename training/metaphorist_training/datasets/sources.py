"""The labelled sets' pinned sources, and fetching them."""

import hashlib
import tomllib
import urllib.request
from http.client import HTTPException
from importlib import resources
from pathlib import Path

from pydantic import BaseModel

from metaphorist.errors import InputError
from metaphorist.files import replacing

GITHUB = "https://raw.githubusercontent.com"

_TIMEOUT_S = 60


class File(BaseModel):
    path: str  # in the data folder
    upstream: str  # in the repository
    size_bytes: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


class Source(BaseModel):
    credit: str
    licence: str
    repository: str
    commit: str
    files: list[File]

    def fetch(self, file: File, data: Path, *, origin: Path | str = GITHUB) -> bool:
        """Put a verified file into `data`. Returns False if it was there already.

        `origin` is a data folder, or a server with GitHub's paths. Nothing is overwritten.
        """
        target = data / file.path
        if target.exists():
            if not file.matches(_read(target)):
                raise InputError(
                    f"{target} is damaged or was edited: its checksum is not the published "
                    "file's. Move it away, and run this again to fetch it."
                )
            return False
        if isinstance(origin, Path):
            place, content = str(origin / file.path), _read(origin / file.path)
        else:
            place = f"{origin.rstrip('/')}/{self.repository}/{self.commit}/{file.upstream}"
            content = _download(place, max_bytes=file.size_bytes + 1)
        if not file.matches(content):
            raise InputError(f"{place} is damaged: its checksum is not the published file's.")
        write_whole(target, content)
        return True


class Catalogue(BaseModel):
    sources: list[Source]
    labelled_tokens: dict[str, int]

    @classmethod
    def load(cls) -> "Catalogue":
        text = (resources.files("metaphorist_training.datasets") / "sources.toml").read_text(
            "utf-8"
        )
        return cls.model_validate(tomllib.loads(text))


def write_whole(target: Path, content: bytes) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _download(url: str, *, max_bytes: int) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=_TIMEOUT_S) as response:
            return bytes(response.read(max_bytes))
    except (OSError, ValueError, HTTPException) as error:
        raise InputError(
            f"Cannot download {url}: {error}. Run this again to go on, or copy the sets from "
            "another machine with --from FOLDER."
        ) from error
