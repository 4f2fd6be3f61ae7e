"""Reading CSV, TSV and spreadsheets as people and their programs save them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

from metaphorist.errors import InputError
from metaphorist.formats.columns import find_column, list_columns
from metaphorist.formats.delimited import Delimited
from metaphorist.formats.documents import Document, MissingColumnError, Notes, ReadOptions
from metaphorist.formats.opening import DEFAULT_ENCODING, File
from metaphorist.formats.sandbox import Sandbox
from metaphorist.formats.sheets import Sheet, read_sheets
from metaphorist.formats.signatures import binary_format

EXCEL_CELL_CHARACTERS = 32_767


class Row(NamedTuple):
    """`line` is where the row starts, from 1. `cells` are by column name, and not trimmed."""

    line: int
    cells: dict[str, str]


def _refuse(cause: str) -> NoReturn:
    raise InputError(cause)


@dataclass(frozen=True)
class Table:
    """Rows above the header, such as a title, and empty rows are passed over."""

    columns: list[str]
    _source: Delimited | Sheet
    _required_cells: int

    @classmethod
    def open(
        cls, path: Path, *, column: str | None = None, encoding: str = DEFAULT_ENCODING
    ) -> "Table":
        """Find the separator and the header: the row that names `column`, or the first full one.

        Look for `column` in `columns` afterwards, as a table may lack it. A workbook must have
        one sheet only, or one only that has `column`.
        """
        tables = cls.open_all(path, column=column, encoding=encoding)
        tables = [table for table in tables if table._required_cells] or tables
        if len(tables) > 1:
            raise InputError(
                f"It has several sheets: {list_columns(table.sheet or '' for table in tables)}. "
                "Save the one to use in a file of its own."
            )
        return tables[0]

    @classmethod
    def open_all(
        cls, path: Path, *, column: str | None = None, encoding: str = DEFAULT_ENCODING
    ) -> list["Table"]:
        """As `open`, but a table for each sheet that holds anything."""
        file = File(path, encoding=encoding)
        if (found := binary_format(file)) is None:
            return [cls._of(Delimited(file, column), column)]
        if found != "spreadsheet":
            raise InputError("It is not a table. Save it as CSV or as an Excel workbook.")
        with Sandbox() as sandbox:
            return [cls._of(sheet, column) for sheet in sandbox.call(read_sheets, file, column)]

    @classmethod
    def _of(cls, source: Delimited | Sheet, column: str | None) -> "Table":
        names = [cell.strip() for cell in source.header.cells]
        found = find_column(names, column) if column else None
        if found and names.count(found) > 1:
            raise InputError(f"Two columns are named {found}. Rename one.")
        return cls(_distinct(names), source, names.index(found) + 1 if found else 0)

    @property
    def sheet(self) -> str | None:
        return self._source.name if isinstance(self._source, Sheet) else None

    def rows(self, skip: Callable[[str], None] = _refuse) -> Iterator[Row]:
        """A column without a name is `column N`, in the rows where it has a value.

        A faulty row is an `InputError`, unless `skip` is there to be told the cause.
        """
        width, header = len(self.columns), self._source.header.cells
        unnamed = [n for n, cell in zip(self.columns, header, strict=True) if not cell.strip()]
        for line, cells in self._source.records(skip):
            if not any(map(str.strip, cells)) or (width > 1 and cells == header):
                continue
            if len(cells) != width and (
                len(cells) < self._required_cells or "".join(cells[width:]).strip()
            ):
                skip(
                    f"The header has {width} cells, and the row on line {line} has {len(cells)}. "
                    "Put quotes around a cell that holds a separator or a line break."
                )
                continue
            if len(cells) < width:
                cells = cells + [""] * (width - len(cells))
            row = dict(zip(self.columns, cells, strict=False))
            for name in unnamed:
                if not row[name].strip():
                    del row[name]
            yield Row(line, row)


def read(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    column = options.text_column or "text"
    return _documents(Table._of(Delimited(file, column), column), file.name, options, notes)


def read_workbook(file: File, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    """Every sheet that has the text's column is read. Several add the column `sheet`."""
    column = options.text_column or "text"
    sheets = read_sheets(file, column)
    if options.sheet is not None:
        names = [sheet.name for sheet in sheets]
        if (chosen := find_column(names, options.sheet)) is None:
            raise MissingColumnError(
                f"It has no sheet named {options.sheet}. Choose one with --sheet: "
                f"{list_columns(names)}.",
                field="sheet",
                columns=names,
            )
        sheets = [sheets[names.index(chosen)]]
    tables = [Table._of(sheet, column) for sheet in sheets]
    with_text = [table for table in tables if table._required_cells]
    if not with_text:
        every_column = dict.fromkeys(name for table in tables for name in table.columns)
        options.choose_columns(list(every_column), "It has")
    for sheet, table in zip(sheets, tables, strict=True):
        if not table._required_cells:
            notes.warn(f"The sheet {sheet.name} has no column named {column}, and is not read.")
            continue
        if sheet.is_hidden:
            notes.warn(f"The sheet {sheet.name} is hidden, and is read like the others.")
        name = f"{file.name}:{sheet.name}" if len(with_text) > 1 else file.name
        key = _distinct([*table.columns, "sheet"])[-1]
        for document in _documents(table, name, options, notes):
            if len(with_text) > 1:
                document.columns[key] = sheet.name
            yield document


def _documents(table: Table, name: str, options: ReadOptions, notes: Notes) -> Iterator[Document]:
    text_column, id_column = options.choose_columns(table.columns, "It has")
    if id_column and [cell.strip() for cell in table._source.header.cells].count(id_column) > 1:
        raise InputError(f"Two columns are named {id_column}. Rename one.")
    skipped_before = notes.n_skipped
    for number, (line, cells) in enumerate(table.rows(notes.skip), start=1):
        text = cells.pop(text_column)
        # Excel counts an emoji as two characters.
        if len(text) > EXCEL_CELL_CHARACTERS // 2 and EXCEL_CELL_CHARACTERS in (
            len(text),
            len(text.encode("utf-16-le")) // 2,
        ):
            notes.warn(
                f"The text on {table._source.unit} {line} has exactly {EXCEL_CELL_CHARACTERS:,} "
                "characters, the most that an Excel cell holds, so it has probably been cut."
            )
        own_id = cells.pop(id_column, "").strip() if id_column else ""
        columns = {column: value.strip() for column, value in cells.items()}
        # A row that is left out keeps its number, so that mending it changes no other id.
        number += notes.n_skipped - skipped_before
        yield Document(own_id or f"{name}:{number}", columns, text)


def _distinct(names: list[str]) -> list[str]:
    distinct: dict[str, None] = {}
    for number, name in enumerate(names, start=1):
        name = name or f"column {number}"
        while name in distinct:
            name = f"{name} {number}"
        distinct[name] = None
    return list(distinct)
