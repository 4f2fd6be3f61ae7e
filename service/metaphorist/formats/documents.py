"""What every reader takes and gives."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from metaphorist.errors import InputError
from metaphorist.formats.columns import find_column, list_columns

if TYPE_CHECKING:
    from metaphorist.formats.conllu import Block

_MAX_MESSAGES = 20


@dataclass(slots=True)
class Document:
    """Offsets point into `text`.

    `blocks` are the sentences of a CoNLL-U file. With `Options.part_tokens`, a long CoNLL-U
    document comes in parts, of which only the last `is_last`.
    """

    id: str
    columns: dict[str, Any]
    text: str
    blocks: "list[Block] | None" = None
    is_last: bool = True


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Without `text_column` and `id_column`, the columns named text and id are taken.

    With `line_per_sentence`, Markdown and subtitles keep the line breaks that mean nothing there.
    """

    format: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    sheet: str | None = None
    speakers: bool = False
    line_per_sentence: bool = False
    part_tokens: int | None = None

    def choose_columns(self, columns: list[str], subject: str) -> tuple[str, str | None]:
        text_column = find_column(columns, self.text_column or "text")
        id_column = find_column(columns, self.id_column or "id")
        if text_column is None or (id_column is None and self.id_column):
            role, name = ("id", self.id_column) if text_column else ("text", self.text_column)
            raise MissingColumnError(
                f"{subject} no column named {name or role}. "
                f"Choose one with --{role}-column: {list_columns(columns)}.",
                field=f"{role}_column",
                columns=columns,
            )
        return text_column, None if id_column == text_column else id_column


class MissingColumnError(InputError):
    """`columns` are those to choose from."""

    def __init__(self, message: str, *, field: str = "", columns: Iterable[str] = ()) -> None:
        super().__init__(message, code="missing_column", field=field)
        self.columns = list(columns)


@dataclass
class Notes:
    """What a reader has to tell. `skipped` says which records were left out, and why."""

    warnings: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    n_skipped: int = 0

    def warn(self, message: str) -> None:
        if len(self.warnings) < _MAX_MESSAGES:
            self.warnings.append(message)
        else:
            self.warnings[_MAX_MESSAGES:] = ["Further warnings are not shown."]

    def skip(self, cause: str) -> None:
        self.n_skipped += 1
        if self.n_skipped <= _MAX_MESSAGES:
            self.skipped.append(f"{cause} It is left out.")
        else:
            more = self.n_skipped - _MAX_MESSAGES
            self.skipped[_MAX_MESSAGES:] = [f"{more:,} more records are left out."]
