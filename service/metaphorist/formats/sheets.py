"""The sheets of Excel and OpenDocument workbooks, with each cell as a person would type it."""

import datetime
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from metaphorist.errors import InputError
from metaphorist.formats.archives import damaged, locked, open_archive
from metaphorist.formats.header import HEAD_ROWS, Header, find_header
from metaphorist.formats.opening import File


@dataclass(frozen=True)
class Sheet:
    """`rows` are those that hold something, by number."""

    name: str
    is_hidden: bool
    header: Header
    rows: list[tuple[int, list[str]]]

    unit = "row"

    def records(self, skip: Callable[[str], None]) -> Iterator[tuple[int, list[str]]]:
        return iter(self.rows)


def read_sheets(file: File, column: str | None) -> list[Sheet]:
    """Empty sheets are left out. A hostile workbook can exhaust memory: call this in a sandbox."""
    import python_calamine as calamine

    content = file.read_bytes()
    if content.startswith(b"PK"):
        open_archive(file).close()  # for its check of the unpacked size
    sheets = []
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(about.name)
            rows = [[_typed(cell) for cell in row] for row in sheet.to_python()]
            if sheet.start is None or not any(cell.strip() for row in rows for cell in row):
                continue
            first = next(n for n, row in enumerate(rows) if "".join(row).strip())
            header = find_header({"": rows[first : first + HEAD_ROWS]}, column)
            numbered = list(enumerate(rows, start=sheet.start[0] + 1))[first + header.row + 1 :]
            is_hidden = about.visible != calamine.SheetVisibleEnum.Visible
            sheets.append(Sheet(about.name, is_hidden, header, numbered))
    except calamine.PasswordError as error:
        raise locked() from error
    except calamine.CalamineError as error:
        raise damaged() from error
    if not sheets:
        raise InputError("It is empty. A table needs a header row.")
    return sheets


def _typed(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):  # spreadsheets show 15 digits
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, datetime.datetime) and cell.time() == datetime.time():
        return str(cell.date())
    return str(cell)
