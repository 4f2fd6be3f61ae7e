"""The server's settings. Each is a flag, `--a-b`, and a variable, `METAPHORIST_A_B`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from metaphorist.errors import SetupError
from metaphorist.runtime.sessions import DeviceChoice

LogLevel = Literal["debug", "info", "warning", "error"]

_MIB = 2**20
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/*\s]+")


def _split(value: Any) -> Any:
    if isinstance(value, str):
        return [item.strip() for item in value.split(",") if item.strip()]
    return value


_List = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """A flag overrides its variable, and an empty variable counts as unset."""

    model_config = SettingsConfigDict(env_prefix="METAPHORIST_", env_ignore_empty=True, frozen=True)

    host: str = Field("127.0.0.1", min_length=1, description="The address to listen on.")
    port: int = Field(8000, ge=0, le=65535, description="The port; 0 takes a free one.")
    model: _List = Field((), description="A model folder to serve beside the shipped models.")
    default_model: str = Field("mrbert", description="The model of a request that names none.")
    parser: str = Field("embedded", description="embedded, stanza, stanza:FOLDER or FOLDER.")
    device: DeviceChoice = Field("auto", description="auto, cpu or cuda.")
    threads: int | None = Field(
        None, ge=1, description="Inference threads. Default: the cores that the process may use."
    )
    workers: int | None = Field(
        None, ge=1, description="Processes that share the threads. Default: one for every two."
    )
    domains: Path | None = Field(
        None, description="A table that adds to or overrides the shipped source domains."
    )
    api_key: SecretStr | None = Field(
        None, description="Require this key. Prefer the variable: other users can see a flag."
    )
    cors_origin: _List = Field((), description="An origin whose pages may call the service, or *.")
    max_body_bytes: int = Field(5 * _MIB, ge=1, description="The largest body, or text in a file.")
    max_file_bytes: int = Field(50 * _MIB, ge=1, description="The largest file.")
    readers: int = Field(2, ge=1, description="How many files may be read at once.")
    read_timeout_s: float = Field(
        60, gt=0, le=86_400, description="How long reading one file may take."
    )
    max_documents: int = Field(100_000, ge=1, description="The most documents in a request.")
    max_sentence_tokens: int = Field(
        100_000, ge=1, description="The most tokens in one ready-made sentence."
    )
    queue_bytes: int = Field(
        4 * _MIB, ge=1, description="How much work the queue holds, in bytes of request."
    )
    client_timeout_s: float = Field(
        60, gt=0, le=86_400, description="Drop a client that keeps the server waiting so long."
    )
    min_bytes_per_s: int = Field(
        4096, ge=1, description="The least rate at which a client must send and read."
    )
    shutdown_timeout_s: float = Field(
        600, ge=0, le=86_400, description="How long accepted requests may take after SIGTERM."
    )
    log_level: LogLevel = Field("info", description="debug, info, warning or error.")

    @classmethod
    def read(cls, **flags: Any) -> Self:
        """Combine flags and the environment; a `SetupError` names the setting at fault."""
        try:
            return cls(**flags)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]  # the input may be the key
        name = str(first["loc"][0])
        cause = first["msg"].removeprefix("Value error, ")
        raise SetupError(f"{flag_name(name)} or METAPHORIST_{name.upper()}: {cause}.")

    @field_validator("port", mode="before")
    @classmethod
    def _ignore_service_link(cls, value: Any) -> Any:
        # Kubernetes sets METAPHORIST_PORT=tcp://... in every pod beside a service of our name.
        return cls.model_fields["port"].default if str(value).startswith("tcp://") else value

    @field_validator("device", "log_level", mode="before")
    @classmethod
    def _ignore_case(cls, value: str) -> str:
        return value.lower()

    @field_validator("api_key")
    @classmethod
    def _fits_a_header(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        text = key.get_secret_value().strip()  # a secret from a file ends in a line break
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("The key must be printable ASCII, and not empty")
        return SecretStr(text)

    @field_validator("cors_origin")
    @classmethod
    def _as_browsers_send(cls, values: tuple[str, ...]) -> tuple[str, ...]:
        origins = tuple(value.lower().rstrip("/") for value in values)
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise ValueError(f"{origin} is not * or an origin such as https://example.org")
        return origins


def flag_name(setting: str) -> str:
    return "--" + setting.replace("_", "-")
