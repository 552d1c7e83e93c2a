"""A table of text cells from a delimited file or a worksheet, without its title and comments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from neotag.errors import InputError
from neotag.io.headers import Expected, Start, find_start, lacks_row_name, usual_width
from neotag.io.layout import WHITESPACE, SharedName, as_delimiter, check_layout
from neotag.io.numerals import Numerals, cells_of, is_number, is_whole, stands_for_number
from neotag.io.records import Record, find_delimiter, split_records
from neotag.io.source import FilePath, Source, reading
from neotag.labels import counted, preview
from neotag.problems import columns
from neotag.problems.values import check_shape

SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 1_000_000
_OTHER_FORMATS = (".json", ".gml", ".graphml", ".mtx", ".npz", ".npy", ".arff", ".xml")


class Table:
    """The layout is settled on the first rows; `rows` then streams the whole file.

    Attributes
    ----------
    names : the header's cells or, without a header, the columns' numbers from 1.
    sample : the first data rows, as `rows` gives them.
    first_line : the number of the first data row's line.
    delimiter : None for a worksheet.
    used : the positions in the file of the columns that are not empty.
    """

    def __init__(self, source: Source, layout: Mapping[str, Any], expected: Expected) -> None:
        check_layout(layout)
        if source.suffix in _OTHER_FORMATS:
            raise InputError(
                f"A {source.suffix} file cannot be used here; give a table, such as a .csv file."
            )
        self.source, self.notes = source, list[str]()
        self.decimal = layout.get("decimal")
        self._sheet: list[Record] | None = None
        self.delimiter: str | None = None
        if source.suffix in (".xlsx", ".xlsm"):
            from neotag.io.workbooks import read_sheet

            self._sheet = read_sheet(source, layout.get("sheet"), self.notes)
            head = self._sheet[:SAMPLE_ROWS]
        else:
            head = self._read_head(layout, expected)

        unmarked = [record for record in head if not record.mark]
        self._ragged = expected.ragged
        self._numbers_first = len(unmarked) > 1 and all(is_number(r.cells[0]) for r in unmarked[-10:][1:])
        self._width = usual_width(unmarked if len(unmarked) > 1 else head) if head else 0
        records = [record for record in head if not self._is_comment(record)]
        if not records:
            raise InputError("The file is empty." if not head else "The file has only comments.")
        start = self._find_start(records, layout, expected)
        names = (
            records[start.index].cells if start.header else self._other_header(head, records, start, expected)
        )
        body = [r for r in records[start.index + start.header :] if r.cells != names or len(r.cells) == 1]
        if not body:
            raise InputError("The file has a header and no data rows.")
        self.header, self.first_line = names is not None, body[0].number
        self._header_cells = names
        self._last_line_above = records[start.index].number - (not start.header)
        self._choose_columns(names, [record.cells for record in body], expected)
        self.sample = [self._fitted(record) for record in body]
        self._note_start(records, start)

    def _read_head(self, layout: Mapping[str, Any], expected: Expected) -> list[Record]:
        lines: list[str] = []
        characters = rows = 0
        for line in self.source.lines():
            lines.append(line)
            characters += len(line)
            rows += line.lstrip()[:2] not in ("", "#", "# ", "% ")
            if rows >= SAMPLE_ROWS or (characters > SAMPLE_CHARACTERS and rows > 5):
                break
        self.delimiter = as_delimiter(layout.get("delimiter"))
        if self.delimiter is None or (layout.get("shared") and self.delimiter not in "".join(lines[-3:])):
            self.delimiter = find_delimiter(lines, self.source.suffix == ".csv", expected.recognises)
        head = []
        for record in self._records():
            head.append(record)
            if record.number >= len(lines):
                break
        return head

    def _records(self) -> Iterable[Record]:
        return self._sheet or split_records(self.source.lines(), self.delimiter or ",")

    def _is_comment(self, record: Record) -> bool:
        """A row that starts like ``#word`` is data if it fits the table, since tags and ids do that too."""
        if record.mark != "maybe":
            return bool(record.mark)
        return self._numbers_first or not (self._ragged or len(record.cells) == self._width)

    @property
    def marks_start_comments(self) -> bool:
        return self._numbers_first

    def _find_start(self, records: list[Record], layout: Mapping[str, Any], expected: Expected) -> Start:
        def recurs_in_file(first: Record) -> bool:
            cells = set(first.cells) - {""}
            later = (record for record in self._records() if record.number > first.number)
            return any(not cells.isdisjoint(record.cells) for record in later)

        header, spaced = layout.get("header"), self.delimiter == WHITESPACE
        if header is not None and layout.get("shared"):
            try:
                own = find_start(records, expected, None, spaced, recurs_in_file)
            except InputError:
                own = None
            if own is not None and own.certain:
                return Start(own.index, own.header, certain=own.header == header)
            if own is not None and own.header != header:  # the option may be meant for another file
                return replace(find_start(records, expected, header, spaced, recurs_in_file), certain=False)
        return find_start(records, expected, header, spaced, recurs_in_file)

    def _other_header(
        self, head: list[Record], records: list[Record], start: Start, expected: Expected
    ) -> list[str] | None:
        """Column names in a comment, as SNAP and NumPy write them, or one short, as R does."""
        first = records[start.index]
        above = [record for record in head if record.number < first.number]
        if not above:
            return None
        number, cells, mark = above[-1]
        if not mark:
            body = [record.cells for record in records[start.index :]]
            return cells if expected.numeric and lacks_row_name(cells, body, expected) else None
        if len(cells) != len(first.cells):
            return None
        if mark == "maybe" and any(is_number(cell.lstrip("#%")) for cell in cells):
            self.notes.append(f"Skipped row {number} as a comment.")
            return None
        names_ids = expected.is_known(cells[0]) and columns.names_ids(cells[0])
        return cells if mark == "maybe" or names_ids or expected.recognises(cells) else None

    def _choose_columns(self, names: list[str] | None, rows: list[list[str]], expected: Expected) -> None:
        width = usual_width([Record(0, row) for row in rows])
        if names is not None and lacks_row_name(names, rows, expected):
            names = ["", *names]
        span = len(names) if names is not None else max(map(len, rows)) if self._ragged else width
        check_shape(0, span)
        self.used = [
            at
            for at in range(span)
            if (names is not None and names[at]) or any(at < len(row) and row[at] for row in rows)
        ]
        self._unused = sorted(set(range(span)) - set(self.used))
        self._span = span
        if self.delimiter != "\t" and (
            gaps := [at + 1 for at in self._unused if self.used[0] < at < self.used[-1]]
        ):
            self.notes.append(f"Skipped {counted(len(gaps), 'empty column')}: {preview(gaps)}.")
        self.names = [names[at] if names is not None else str(n) for n, at in enumerate(self.used, 1)]
        if names is not None and self.names[0][:1] in ("#", "%") and _names_a_role(self.names[0][1:]):
            self.names[0] = self.names[0][1:]

    def _note_start(self, records: list[Record], start: Start) -> None:
        if start.index:
            self.notes.append(f"Skipped {counted(start.index, 'row')} above the table.")
        if not start.certain:
            first = records[start.index]
            role, flag = ("column names", "--no-header") if start.header else ("data", "--header")
            self.notes.append(f"Read row {first.number} ({preview(first.cells, 3)}) as {role}; see {flag}.")

    def _fitted(self, record: Record, strict: bool = False) -> list[str]:
        cells = record.cells
        if len(cells) == self._span and not self._unused:
            return cells
        cells = cells + [""] * (self._span - len(cells))
        if strict and (any(cells[self._span :]) or any(cells[at] for at in self._unused)):
            raise InputError(
                f"Row {record.number} has more cells than the table's {counted(len(self.used), 'column')}; "
                "quote a cell that holds the delimiter, or name another with --delimiter."
            )
        return [cells[at] for at in self.used]

    def records(self) -> Iterator[Record]:
        """The data rows as they are, of any length."""
        comments = repeats = 0
        for record in self._records():
            if record.number <= self._last_line_above:
                continue
            if record.mark and self._is_comment(record):
                comments += 1
            elif record.cells == self._header_cells and len(record.cells) > 1:  # files joined end to end
                repeats += 1
            else:
                yield record
        if comments:
            self.notes.append(f"Skipped {counted(comments, 'comment line')} among the data.")
        if repeats:
            self.notes.append(f"Skipped {counted(repeats, 'repeat')} of the header.")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each data row's number in the file, and a cell for each of `names`."""
        for record in self.records():
            yield record.number, self._fitted(record, strict=True)

    def column(self, at: int) -> list[str]:
        """The sample's cells in one column."""
        return [row[at] for row in self.sample]

    def label(self, at: int) -> str:
        """A column as messages name it."""
        return repr(self.names[at]) if self.header and self.names[at] else str(self.used[at] + 1)

    def holds_text(self, at: int, flags: str) -> InputError:
        """The error for words in a column where numbers were expected."""
        example = next(cell for cell in self.column(at) if cell and not stands_for_number(cell))
        return InputError(
            f"Column {self.label(at)} holds text, such as {example[:40]!r}; say what it is with {flags}."
        )

    def known(
        self, names: Sequence[str], taken: Iterable[int | None] = (), among: Iterable[int] | None = None
    ) -> int | None:
        """The column with one of the usual names for a role."""
        if among is not None:
            taken = {*taken, *set(range(len(self.names))).difference(among)}
        return columns.find_column(self.names, names, taken) if self.header else None

    def find(self, name: str | None) -> int | None:
        """The column that the user gave by its name, or by its number from 1."""
        if name is None:
            return None
        text = str(name).strip()
        exact = [at for at, own in enumerate(self.names) if own == text]
        close = [at for at, own in enumerate(self.names) if columns.plain(own) == columns.plain(text)]
        numbered = [int(text) - 1] if is_whole(text) and 1 <= int(text) <= len(self.names) else []
        matches = exact or close or numbered
        if len(matches) > 1:
            raise InputError(f"{len(matches)} columns are named {text!r}; give the number of the one to use.")
        if isinstance(name, SharedName):
            name.found |= bool(matches)
        elif not matches:
            there = f"the columns are {preview(self.names, 8)}" if self.header else "the file has no header"
            raise InputError(f"There is no column {text!r}; {there}.")
        return matches[0] if matches else None

    def numerals(self, numeric: Sequence[int]) -> Numerals:
        """A converter for the cells of these columns."""
        return Numerals(cells_of(self.sample, numeric), self.delimiter, self.decimal)

    def note_ignored(self, used: Iterable[int | None]) -> None:
        taken = set(used)
        if ignored := [name for at, name in enumerate(self.names) if at not in taken and name]:
            self.notes.append(f"Ignored {counted(len(ignored), 'column')}: {preview(ignored)}.")


def _names_a_role(name: str) -> bool:
    return columns.names_ids(name) or any(columns.plain(name) in ends for ends in columns.ENDS)


def _named_rows(table: Table, names: Sequence[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows with their columns in the order of `names`: by the header if it has them, else by position."""
    if len(table.names) < 2:
        raise InputError(f"Expected the columns {preview(names)}, and found only one; see --delimiter.")
    found = [table.known([columns.plain(name)]) for name in names]
    free = (at for at in range(len(table.names)) if at not in found)
    order = [next(free, None) if at is None else at for at in found]
    if not table.header and next(free, None) is not None:
        raise InputError(f"Expected the columns {preview(names)}, and found {len(table.names)}.")
    for number, cells in table.rows():
        for at in order[:2]:
            if at is not None and not cells[at]:
                raise InputError(f"The value in row {number}, column {table.label(at)} is missing.")
        yield number, ["" if at is None else cells[at] for at in order]


def read_rows(path: FilePath, names: Sequence[str], **layout: Any) -> list[tuple[str, ...]]:
    """A small table with the columns `names`; its header, and cells after the second, are optional."""
    with reading(path, layout.get("encoding")) as source:
        table = Table(
            source, layout, Expected([columns.plain(name) for name in names], ragged=True, only_known=True)
        )
        return [tuple(cells) for _, cells in _named_rows(table, names)]


def read_numbers(path: FilePath, names: tuple[str, str], **layout: Any) -> dict[str, float]:
    """``{label: number}`` from two columns, whose header is optional. No number may be negative."""
    with reading(path, layout.get("encoding")) as source:
        table = Table(source, layout, Expected([columns.plain(name) for name in names], numeric=True))
        return numbers_by_label(table, names)


def numbers_by_label(table: Table, names: tuple[str, str]) -> dict[str, float]:
    rows = list(_named_rows(table, names))
    numerals = Numerals((cells[1] for _, cells in rows[:SAMPLE_ROWS]), table.delimiter, table.decimal)
    numbers: dict[str, float] = {}
    for number, (label, cell) in rows:
        if label in numbers:
            raise InputError(f"Row {number} repeats the {names[0]} {label!r}.")
        numbers[label] = numerals.one(cell, number, repr(names[1]), negative=False)
    return numbers
