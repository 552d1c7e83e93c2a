"""Reading and writing .xlsx files, through openpyxl."""

import datetime
import io
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.escape import unescape

from neotag.errors import InputError, TooLargeError, named
from neotag.io.delimiters import COMMENT_START
from neotag.io.rows import COMMENT, Record
from neotag.io.source import Source, parsing
from neotag.labels import preview

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL_CHARACTERS = 32_767
MAX_CELLS = 100_000_000
# What XML cannot hold, and text that would be taken for the escape of it.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def read_sheet(source: Source) -> list[Record]:
    """The rows of the named sheet, or of the first that holds a table, as text."""
    name = source.layout.get("sheet")
    with parsing(".xlsx"):
        book = openpyxl.load_workbook(source.archive(), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        if name is not None:
            sheets = [sheet for sheet in book.worksheets if sheet.title.casefold() == name.casefold()]
            if not sheets:
                raise InputError(f"There is no sheet {name!r}; the sheets are {preview(book.sheetnames)}.")
        chosen: list[Record] = []
        for sheet in sheets:
            records = _records(sheet)
            is_table = sum(sum(map(bool, record.cells)) > 1 for record in records) > 1
            if records and (is_table or not chosen):
                chosen = records
                title = sheet.title
            if is_table:
                break
    if not chosen:
        raise InputError("The file is empty.")
    if len(sheets) > 1 and book.sheetnames != ["result", "summary", "run"]:  # not a saved result
        source.notes.append(f"Read the sheet {title!r}; {named('sheet')} names another.")
    return chosen


def _records(sheet: Any) -> list[Record]:
    sheet.reset_dimensions()  # the size that a sheet claims is often wrong
    rows = []
    seen = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROWS or (seen := seen + len(row)) > MAX_CELLS:
            raise TooLargeError(f"The sheet is past the limit of {MAX_ROWS:,} rows or {MAX_CELLS:,} cells.")
        cells = [_text(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append((number, cells))
    margin = min((next(at for at, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    width = max((len(cells) for _, cells in rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise TooLargeError(f"The sheet is past the limit of {MAX_CELLS:,} cells.")
    return [
        Record(number, cells[margin:], COMMENT)
        if len(cells) == 1 and re.match(COMMENT_START, cells[0])
        else Record(number, cells[margin:] + [""] * (width - len(cells)))
        for number, cells in rows
    ]


def _text(cell: Any) -> str:
    """The cell as the spreadsheet shows it, but never rounded."""
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return unescape(value).strip()
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    if type(value) is int and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    return str(value)


def write_workbook(path: Path, sheets: Mapping[str, Sequence[Sequence[Any]]]) -> None:
    """Write rows of text, numbers and None. Text is typed as text, so none of it runs as a formula."""
    for rows in sheets.values():
        longest = max((len(value) for row in rows for value in row if isinstance(value, str)), default=0)
        if len(rows) > MAX_ROWS or len(rows[0]) > MAX_COLUMNS or longest > MAX_CELL_CHARACTERS:
            raise TooLargeError("This result is too large for a worksheet; save it as .csv or .json.")
    book = openpyxl.Workbook(write_only=True)
    for title, rows in sheets.items():
        # openpyxl fills a temporary file. Left open on a full disk, it would print a traceback at exit.
        with closing(book.create_sheet(title)) as sheet:
            for row in rows:
                sheet.append([_text_cell(sheet, value) if isinstance(value, str) else value for value in row])
    book.save(content := io.BytesIO())
    path.write_bytes(content.getvalue())


def _text_cell(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text))
    cell.data_type = "s"
    return cell
