"""The sheets of Excel and OpenDocument workbooks, with each cell as a person would type it."""

import datetime
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from metaphorist.errors import InputError
from metaphorist.formats.archives import damaged, locked, open_archive
from metaphorist.formats.columns import column_key
from metaphorist.formats.header import HEAD_ROWS, HeaderRow, find_header
from metaphorist.formats.opening import File


@dataclass(frozen=True)
class Sheet:
    """`rows` are those below the header, by number, and `top` the rest."""

    name: str
    is_hidden: bool
    header: HeaderRow
    rows: list[tuple[int, list[str]]]
    top: list[tuple[int, list[str]]]

    unit = "row"

    def records(self, skip: Callable[[str], None]) -> Iterator[tuple[int, list[str]]]:
        return iter(self.rows)


def read_sheets(file: File, column: str | None) -> list[Sheet]:
    """Empty sheets are left out. A hostile workbook can exhaust memory: call this in a sandbox."""
    import python_calamine as calamine

    content = file.read_bytes()
    has_merges = True
    if content.startswith(b"PK"):
        with open_archive(file) as archive:  # which checks the unpacked size
            has_merges = "content.xml" not in archive.namelist()  # calamine has none for .ods
    sheets = []
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        for about in workbook.sheets_metadata:
            if about.typ != calamine.SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=has_merges)
            top, left = sheet.start or (0, 0)
            rows = [[_typed(cell) for cell in row] for row in sheet.to_python()]
            first = next((n for n, row in enumerate(rows) if "".join(row).strip()), None)
            if first is None:
                continue
            header = find_header({"": rows[first : first + HEAD_ROWS]}, column)
            below = first + header.row + 1
            for (start, place), (end, _) in sheet.merged_cell_ranges if has_merges else ():
                if start - top >= below and 0 <= place - left < len(header.cells):
                    _fill_down(rows[start - top : end - top + 1], place - left, header, column)
            is_hidden = about.visible != calamine.SheetVisibleEnum.Visible
            numbered = list(enumerate(rows, start=top + 1))
            sheets.append(Sheet(about.name, is_hidden, header, numbered[below:], numbered[:below]))
    except calamine.PasswordError as error:
        raise locked() from error
    except calamine.CalamineError as error:
        raise damaged() from error
    if not sheets:
        raise InputError("It is empty. A table needs a header row.")
    return sheets


def _fill_down(rows: list[list[str]], place: int, header: HeaderRow, column: str | None) -> None:
    """A year merged over several rows is that of each. A text counts once."""
    if column is None or column_key(header.cells[place]) != column_key(column):
        for row in rows[1:]:
            if any(row):
                row[place] = rows[0][place]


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
