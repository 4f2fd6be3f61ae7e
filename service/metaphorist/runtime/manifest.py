"""A model folder's `manifest.json`: what the model is, and checksums of its files."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from metaphorist.errors import MetaphoristError, ModelError

FORMAT_VERSION = 2
MANIFEST_FILE = "manifest.json"

Kind = Literal["mrbert", "bilstm-crf", "parser"]


class Manifest(BaseModel):
    """`settings` belong to the kind; `recipe` and `data` record where the weights came from."""

    model_config = ConfigDict(frozen=True)

    format_version: int = FORMAT_VERSION
    kind: Kind
    threshold: float = Field(default=0.5, ge=0, le=1)
    settings: dict[str, Any] = {}
    recipe: dict[str, Any] = {}
    data: list[str] = []
    checksums: dict[str, str] = {}

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        """Read the manifest, and verify every file that it lists."""
        try:
            fields = json.loads((folder / MANIFEST_FILE).read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise ModelError(
                    f"{folder} has format version {fields['format_version']}, and this release "
                    f"reads up to {FORMAT_VERSION}. Upgrade metaphorist."
                )
            manifest = cls.model_validate(_migrated(fields))
            for name, checksum in manifest.checksums.items():
                if file_checksum(folder / name) != checksum:
                    raise ModelError(
                        f"{folder / name} is damaged: its checksum is not the manifest's. "
                        "Copy or export the model again."
                    )
        except OSError as error:
            raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise ModelError(f"{folder / MANIFEST_FILE} is damaged: {error!r}") from error
        return manifest

    def write(self, folder: Path) -> None:
        """Seal a folder: call it once the other files are there. The model card stays editable."""
        checksums = {
            path.name: file_checksum(path)
            for path in sorted(folder.iterdir())
            if path.is_file() and path.name != MANIFEST_FILE and path.suffix not in (".md", ".png")
        }
        sealed = self.model_copy(update={"checksums": checksums})
        (folder / MANIFEST_FILE).write_text(sealed.model_dump_json(indent=2) + "\n", "utf-8")

    @property
    def version(self) -> str:
        """Changes with whatever changes the model's results."""
        return fingerprint(self.model_dump_json(include={"threshold", "settings", "checksums"}))


@contextmanager
def loading(folder: Path) -> Iterator[None]:
    """ONNX Runtime and tokenizers raise many kinds, down to `Exception`, for a bad file."""
    try:
        yield
    except MetaphoristError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ModelError(
            f"{folder} is incomplete or damaged: {cause}. Copy or export the model again."
        ) from error


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """In format 1, a MrBERT said only whether it has novelty, and a parser was a BiLSTM."""
    if fields["format_version"] == 1 and fields["kind"] == "parser":
        fields["settings"] = {"is_recurrent": True}
    if fields["format_version"] == 1 and fields["kind"] == "mrbert":
        settings = fields["settings"]
        settings["outputs"] = ["metaphor", "novelty"] if settings.pop("novelty") else ["metaphor"]
    return fields | {"format_version": FORMAT_VERSION}


def shipped_folder(name: str) -> Path:
    """A wheel has the models in the package, and a checkout at its root."""
    package = Path(__file__).parents[1]
    root = package if (package / "models").is_dir() else package.parents[1]
    return root / "models" / name


def fingerprint(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:8]


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
