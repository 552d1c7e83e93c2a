"""A table of text cells from any file that holds one, without its title and comments."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow.compute as pc

from neotag.data import column_names
from neotag.data.cells import stands_for_number
from neotag.data.numerals import Notation, is_number, numeral
from neotag.data.sheet import SAMPLE_ROWS, Sheet
from neotag.data.values import check_shape
from neotag.errors import InputError, named
from neotag.io.delimited import split_file
from neotag.io.delimiters import find_delimiter
from neotag.io.headers import Expected, Start, find_start, lacks_row_name, usual_width
from neotag.io.layout import WHITESPACE, as_delimiter, option
from neotag.io.networks import WITH_ATTRIBUTES
from neotag.io.rows import COMMENT, DATA, MARKED, Record, Rows, all_text, text_bounds, to_numpy
from neotag.io.source import Source
from neotag.io.stored_tables import read_stored
from neotag.labels import counted, preview
from neotag.notes import Detail

SAMPLE_CHARACTERS = 1_000_000


class Table(Sheet):
    """The layout is settled on the first rows; `blocks` then streams the whole file.

    Attributes
    ----------
    sample : the first data rows, with a cell for each of `names`.
    delimiter : None unless the file is delimited text.
    used : the places in the file of the columns that are not empty.
    """

    def __init__(self, source: Source, expected: Expected) -> None:
        self.source = source
        self.notes = source.notes
        self._ragged = expected.ragged
        self._first_rows: dict[int, list[list[str]]] = {}
        self.delimiter: str | None = None
        self._stored, has_names = read_stored(source)
        self.of_nodes = source.suffix in WITH_ATTRIBUTES
        head = self._read_head(expected)
        unmarked = [record for record in head if not record.mark]
        self._numbers_first = len(unmarked) > 1 and all(is_number(r.cells[0]) for r in unmarked[-10:][1:])
        self._width = usual_width(unmarked if len(unmarked) > 1 else head) if head else 0
        records = [record for record in head if not self._is_comment(record.mark, len(record.cells))]
        if not records:
            raise InputError("The file is empty." if not head else "The file has only comments.")
        start = Start(0, True) if has_names else self._find_start(records, expected)
        first = records[start.index]
        names = first.cells if start.header else self._other_header(head, records[start.index :], expected)
        body = [r for r in records[start.index + start.header :] if r.cells != names or len(r.cells) == 1]
        if not body:
            raise InputError("The file has a header and no data rows.")
        self.header = names is not None
        self._header_cells = names or []
        self._last_line_above = first.number - (not start.header)
        self.is_even = len({len(record.cells) for record in body}) == 1
        self._choose_columns(names, body, expected)
        self.sample = [self._fitted(record.cells) for record in body]
        if start.index:
            self.notes.append(f"Skipped {counted(start.index, 'row')} above the table.")
        if not start.certain:
            role = "column names" if start.header else "data"
            other = named("header", not start.header)
            self.notes.append(f"Read row {first.number} ({preview(first.cells, 3)}) as {role}; see {other}.")

    def _read_head(self, expected: Expected) -> list[Record]:
        if self._stored:
            return list(islice(chain.from_iterable(map(Rows.records, self._stored)), SAMPLE_ROWS))
        lines: list[str] = []
        characters = rows = 0
        for line in self.source.lines():
            lines.append(line)
            characters += len(line)
            rows += line.lstrip()[:2] not in ("", "#", "# ", "% ")
            if rows >= SAMPLE_ROWS or (characters > SAMPLE_CHARACTERS and rows > 5):
                break
        layout = self.source.layout
        self.delimiter = as_delimiter(layout.get("delimiter"))
        if self.delimiter is None or (layout.get("shared") and self.delimiter not in "".join(lines[-3:])):
            self.delimiter = find_delimiter(lines, self.source.suffix == ".csv", expected.recognises)
        head = []
        for record in self._all_records():
            head.append(record)
            if record.number >= len(lines):
                break
        return head

    def _all_rows(self) -> Iterable[Rows]:
        return self._stored or split_file(self.source, self.delimiter or ",")

    def _all_records(self) -> Iterator[Record]:
        return chain.from_iterable(map(Rows.records, self._all_rows()))

    def _is_comment(self, mark: int | np.ndarray, width: int | np.ndarray) -> bool | np.ndarray:
        """A row that starts like ``#word`` is data if it fits the table, since tags and ids do that too."""
        misfit = self._numbers_first or (not self._ragged and width != self._width)
        return (mark == COMMENT) | ((mark == MARKED) & misfit)

    def _find_start(self, records: list[Record], expected: Expected) -> Start:
        def recurs_in_file(first: Record) -> bool:
            cells = set(first.cells) - {""}
            return any(r.number > first.number and not cells.isdisjoint(r.cells) for r in self._all_records())

        def start(header: bool | None) -> Start:
            return find_start(records, expected, header, self.delimiter == WHITESPACE, recurs_in_file)

        header = self.source.layout.get("header")
        if header is None or not self.source.layout.get("shared"):
            return start(header)
        try:
            own = start(None)
        except InputError:
            return start(header)
        # The option may be meant for another file, so it yields to one that leaves no doubt.
        return replace(own if own.certain else start(header), certain=own.header == header)

    def _other_header(self, head: list[Record], body: list[Record], expected: Expected) -> list[str] | None:
        """Column names in a comment, as SNAP and NumPy write them, or one short, as R does."""
        above = [
            record for record in head if record.number < body[0].number and "".join(record.cells).strip("#%")
        ]
        if not above:
            return None
        number, cells, mark = above[-1]
        if mark == DATA:
            rows = [record.cells for record in body]
            return cells if expected.numeric and lacks_row_name(cells, rows, expected) else None
        if mark == COMMENT:
            cells = [first, *cells[1:]] if (first := cells[0].lstrip("#% \t")) else cells[1:]
        if len(cells) != len(body[0].cells):
            return None
        if mark == MARKED and any(is_number(cell.lstrip("#%")) for cell in cells):
            self.notes.append(Detail(f"Skipped row {number} as a comment."))
            return None
        names_ids = expected.is_known(cells[0]) and column_names.names_ids(cells[0])
        return cells if mark == MARKED or names_ids or expected.recognises(cells) else None

    def _choose_columns(self, names: list[str] | None, body: list[Record], expected: Expected) -> None:
        rows = [record.cells for record in body]
        if names is not None and lacks_row_name(names, rows, expected):
            names = ["", *names]
        self._span = (
            len(names) if names is not None else max(map(len, rows)) if self._ragged else usual_width(body)
        )
        check_shape(0, self._span)
        filled = {at for row in (names or [], *rows) for at, cell in enumerate(row[: self._span]) if cell}
        if expected.gaps and names is not None:
            filled = set(range(self._span))
        self.used = sorted(filled)
        self._unused = sorted(set(range(self._span)) - filled)
        gaps = [at + 1 for at in self._unused if self.used[0] < at < self.used[-1]]
        if gaps and self.delimiter != "\t":
            self.notes.append(Detail(f"Skipped {counted(len(gaps), 'empty column')}: {preview(gaps)}."))
        self.names = [names[at] if names is not None else str(n) for n, at in enumerate(self.used, 1)]
        if names is not None and self.names[0][:1] in ("#", "%") and _names_a_role(self.names[0][1:]):
            self.names[0] = self.names[0][1:]

    def _fitted(self, cells: list[str]) -> list[str]:
        return [cells[at] if at < len(cells) else "" for at in self.used]

    def _data_rows(self) -> Iterator[Rows]:
        comments = repeats = 0
        for rows in self._all_rows():
            rows = rows.where(rows.numbers > self._last_line_above)
            skipped = np.asarray(self._is_comment(rows.marks, rows.stops - rows.starts))
            repeated = self._repeats_header(rows) & ~skipped
            comments += int(skipped.sum())
            repeats += int(repeated.sum())
            if rows := rows.where(~(skipped | repeated)):
                yield rows
        if comments:
            self.notes.append(Detail(f"Skipped {counted(comments, 'comment line')} among the data."))
        if repeats:
            self.notes.append(Detail(f"Skipped {counted(repeats, 'repeat')} of the header."))

    def _repeats_header(self, rows: Rows) -> np.ndarray:
        """Files that are joined end to end do."""
        names = self._header_cells
        if len(names) < 2 or not rows or "".join(names).encode() not in all_text(rows.cells):
            return np.zeros(len(rows), bool)
        same = to_numpy(pc.starts_with(rows.columns([len(names) - 1]), names[-1])).copy()
        if same.any():
            same[same] = [record.cells == names for record in rows.where(same).records()]
        return same

    def records(self) -> Iterator[Record]:
        """The data rows as they are, of any length."""
        return chain.from_iterable(map(Rows.records, self._data_rows()))

    def blocks(self) -> Iterator[Rows]:
        """The data rows, none of which has text outside the table's columns."""
        for rows in self._data_rows():
            outside = rows.filled_from(self._span)
            if self._unused:
                outside |= np.diff(text_bounds(rows.columns(self._unused))).reshape(len(rows), -1).any(axis=1)
            if outside.any():
                raise InputError(
                    f"Row {rows.numbers[outside][0]} has more cells than the table's "
                    f"{counted(len(self.used), 'column')}; quote a cell that holds the delimiter, "
                    f"or name another with {named('delimiter')}."
                )
            yield rows

    def line_of(self, row: int) -> int:
        """The number in the file of a data row, counted from 0."""
        return next(islice(self.records(), row, None)).number

    def column(self, at: int, rows: int = SAMPLE_ROWS) -> list[str]:
        if rows <= SAMPLE_ROWS:
            return [row[at] for row in self.sample[:rows]]
        if rows not in self._first_rows:
            self._first_rows[rows] = [self._fitted(record.cells) for record in islice(self.records(), rows)]
        return [row[at] for row in self._first_rows[rows]]

    @property
    def notation(self) -> Notation:
        stated = self.source.layout.get("decimal")
        return Notation(stated, semicolons=self.delimiter == ";", typed=self.delimiter is None)

    def label(self, at: int) -> str:
        """A column as messages name it."""
        return repr(self.names[at]) if self.header and self.names[at] else str(self.used[at] + 1)

    def holds_text(self, at: int, *keywords: str, advice: str = "") -> InputError:
        """The error for words in a column where numbers were expected."""
        example = next(
            cell for cell in self.column(at) if cell and not (stands_for_number(cell) or numeral(cell))
        )
        options = f"{', '.join(map(option, keywords))} or {option('ignore_columns')}"
        return InputError(
            f"Column {self.label(at)} holds text, such as {example[:40]!r}; say what it is with "
            f"{options}{advice}."
        )

    def record_use(self, item: int | None, uses: dict[str, Sequence[int | None]], note: bool = True) -> None:
        """Record which columns were read, and as what. Those that were not get a `note`."""
        places = {
            role: [at for at in held if at is not None] for role, held in ({"ids": [item]} | uses).items()
        }
        taken = set(chain(*places.values()))
        ignored = [name for at, name in enumerate(self.names) if at not in taken and name]
        if self.of_nodes:
            del places["ids"]
        elif ignored and note:
            self.notes.append(Detail(f"Ignored {counted(len(ignored), 'column')}: {preview(ignored)}."))
        self.source.record(
            parts="; ".join(f"{role}: {self.labels(held)}" for role, held in places.items() if held),
            id_column=self.names[item] if self.header and item is not None else None,
            ignored=tuple(ignored) if self.header else (),
        )


def _names_a_role(name: str) -> bool:
    return column_names.names_ids(name) or any(column_names.plain(name) in ends for ends in column_names.ENDS)
