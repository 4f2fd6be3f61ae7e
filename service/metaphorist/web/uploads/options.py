"""The parameters of the routes that take a file."""

from pathlib import PureWindowsPath
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model, field_validator

from metaphorist.formats.documents import ReadOptions
from metaphorist.formats.opening import DECOMPRESSORS, DEFAULT_ENCODING, File
from metaphorist.formats.registry import FORMATS
from metaphorist.request import DetectRequest


class FileOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_max_length=1024)

    name: str = Field(
        default="document", description="The file's name, for its suffix and its documents' ids."
    )
    format: str | None = Field(
        default=None,
        description="For a text file that its name and content leave in doubt.",
        json_schema_extra={"enum": list(FORMATS)},
    )
    text_column: str | None = Field(
        default=None, description="Of a table, or of JSON records. Default: `text`."
    )
    id_column: str | None = Field(default=None, description="Default: `id`, if there is one.")
    sheet: str | None = Field(default=None, description="Default: all with the text's column.")
    speakers: bool = Field(default=False, description="Take each turn of a transcript by itself.")
    encoding: str = Field(
        default=DEFAULT_ENCODING, description="Of a text file that is not UTF-8 or UTF-16."
    )

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError("no such encoding is known. One is windows-1252") from None
        return name

    def file(self, content: bytes) -> File:
        path = PureWindowsPath(self.name)  # which takes either kind of slash
        unpacked = PureWindowsPath(path.stem) if path.suffix.lower() in DECOMPRESSORS else path
        return File(content, unpacked.stem or "document", path.name, self.encoding)

    def reading(self) -> ReadOptions:
        return ReadOptions(**self.model_dump(include=set(ReadOptions.__dataclass_fields__)))

    def detection(self) -> dict[str, Any]:
        return self.model_dump(exclude=set(FileOptions.model_fields))


_OF_DETECT: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in DetectRequest.model_fields.items()
    if name not in ("text", "texts", "tokens")
}
FileDetectOptions = create_model("FileDetectOptions", __base__=FileOptions, **_OF_DETECT)
