"""Finding where a table starts, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from neotag.data import column_names
from neotag.data.cells import GAPS_AMONG_NUMBERS, is_whole, stands_for_number
from neotag.data.numerals import is_number, numeral
from neotag.data.sheet import NONE, SharedName
from neotag.errors import InputError, named
from neotag.io.rows import Record
from neotag.labels import counted

MAX_TITLE_ROWS = 20
_NUMERIC = "0"


@dataclass(frozen=True)
class Expected:
    """What a reader knows about its kind of table.

    Attributes
    ----------
    known : the usual column names, in their plain form.
    named : the columns that the user named.
    numeric : the cells are measurements, so a value that recurs says nothing.
    ragged : rows may differ in length.
    gaps : a column may be empty in the first rows, and filled further down.
    only_known : a header must have the usual names.
    when_unsure : what to do with a first row that could be either.
    """

    known: Collection[str] = ()
    named: Sequence[str | None] = ()
    numeric: bool = False
    ragged: bool = False
    gaps: bool = False
    only_known: bool = False
    when_unsure: Literal["stop", "data"] = "stop"

    def is_known(self, cell: str) -> bool:
        # Names such as "u" and "node1" are as likely to be ids.
        name = column_names.plain(cell.lstrip("#%"))
        return name in self.known and len(name) > 1 and not name[-1].isdigit()

    def recognises(self, cells: Sequence[str]) -> bool:
        """Whether the row is a header beyond doubt."""
        filled = [cell for cell in map(str.strip, cells) if cell]
        distinct = set(filled)  # a row of a wide 0/1 table has thousands of cells, and two values
        # Another file's column may share its name with an id in this one, if this is a narrow table.
        usable = (name for name in self.named if len(filled) > 3 or not isinstance(name, SharedName))
        given = {
            column_names.plain(name)
            for name in usable
            if name not in (None, "", NONE) and not is_whole(str(name))
        }
        if given and not given.isdisjoint(map(column_names.plain, distinct)):
            return True
        return len({column_names.plain(cell) for cell in distinct if self.is_known(cell)}) >= 2


@dataclass(frozen=True)
class Start:
    """The first record that belongs to the table. Unless it is `certain`, the user is told."""

    index: int
    header: bool
    certain: bool = True


class Verdict(NamedTuple):
    """Whether a row is a header; None if nothing shows it."""

    is_header: bool | None
    certain: bool = False


def usual_width(records: Sequence[Record]) -> int:
    """The most common length of a row; later rows win a tie, since titles come first."""
    return Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]


def find_start(
    records: Sequence[Record],
    expected: Expected,
    header: bool | None,
    spaced: bool,
    recurs_in_file: Callable[[Record], bool],
) -> Start:
    """Skip the title, and decide on the row below it. In a `spaced` table each word is a cell."""
    rows = [record.cells for record in records]
    width = usual_width(records)
    titles = 0
    while titles < min(MAX_TITLE_ROWS, len(rows) - 1) and _could_be_title(rows[titles], width):
        titles += 1
    if header is not False and (found := _evident_header(records, expected, titles, width)) is not None:
        return Start(found, True)
    if header is not False and len(rows[0]) == width - 1 and _is_from_r(rows[0], rows[1:]):
        return Start(0, True)
    if header:
        return Start(titles, True)
    if header is False and expected.ragged:
        return Start(0, False)

    is_header = False
    certain = True
    uneven = expected.ragged and len({len(row) for row in rows[titles:]}) > 1
    if header is None and not expected.only_known and not uneven:
        verdict, certain = _decide(rows[titles], rows[titles + 1 :], expected)
        must_ask = expected.when_unsure == "stop" and not (expected.ragged and (titles or width > 2))
        if verdict is None and must_ask and (expected.numeric or not recurs_in_file(records[titles])):
            shown = ", ".join(map(repr, rows[titles][:4]))
            if len(rows[titles]) > 4:
                shown += ", ..."
            raise InputError(
                f"Row {records[titles].number} ({shown}) could be column names or data; "
                f"say which with {named('header', True)} or {named('header', False)}."
            )
        is_header = bool(verdict)
    if is_header or not titles or _titles_stand_apart(records, titles, expected, spaced):
        return Start(titles, is_header, certain)
    if expected.numeric and not any(map(stands_for_number, rows[titles - 1])):
        raise InputError(
            f"Row {records[titles - 1].number} names {counted(len(rows[titles - 1]), 'column')}, "
            f"but the rows below have {width}; if commas mark decimals, pass {named('delimiter', ';')}."
        )
    return Start(0, False, certain)


def _evident_header(records: Sequence[Record], expected: Expected, titles: int, width: int) -> int | None:
    """A row near the top that is a header by its names or, below an empty line, by the numbers under it."""
    rows = [record.cells for record in records]

    def is_named(at: int) -> bool:
        return expected.recognises(rows[at]) and len(rows[at]) >= min(width, max(2, width - 1))

    if (found := next(filter(is_named, range(titles, -1, -1)), None)) is not None:
        return found
    for at in range(titles + 1, min(MAX_TITLE_ROWS, len(rows) - 1)):
        if is_number(rows[at - 1][0]) and sum(map(bool, rows[at - 1])) > 1:
            break
        after_gap = records[at].number > records[at - 1].number + 1
        if after_gap and (
            is_named(at) or _decide(rows[at], rows[at + 1 :], expected) == Verdict(True, certain=True)
        ):
            return at
        # In a graph of words, the edge from "name" to "user" is data, and its neighbours recur.
        words = (
            [cell for row in rows[: at + 1] for cell in row if not is_number(cell)] if is_named(at) else []
        )
        if words and not _recurs(words, rows[at + 1 :]):
            return at
    return None


def _titles_stand_apart(records: Sequence[Record], titles: int, expected: Expected, spaced: bool) -> bool:
    """With no header below them, odd rows at the top must show that they are not data."""
    rows = [record.cells for record in records]
    last = [cell for cell in rows[titles - 1] if cell]
    body = rows[titles:]
    words = [cell for row in rows[:titles] for cell in row if not is_number(cell)]
    if _recurs(words, body) or all(map(stands_for_number, last)):
        return False
    if last[0].startswith("sep=") or (len(last) == 1 and " " in last[0] and not expected.ragged):
        return True
    shapes = [_shape_of_column(body, at) for at in range(1 if expected.ragged else len(body[0]))]
    if _NUMERIC not in shapes:
        return False
    if (
        spaced
        or records[titles].number > records[titles - 1].number + 1
        or lacks_row_name(last, body, expected)
    ):
        return True
    # One word above "1,5" and "2,5" may as well name a single column with decimal commas.
    return len(last) == 1 and not (expected.numeric and len(shapes) == 2 and all(map(is_whole, body[0])))


def lacks_row_name(names: list[str], body: Sequence[list[str]], expected: Expected) -> bool:
    """Whether a header is one short because it leaves out the column of row names, as R's does."""
    if not all(len(row) == len(names) + 1 and row[-1] for row in body):
        return False
    labels = [row[0] for row in body]
    if len(names) > 1 and len(labels) > 2 and labels == [str(at) for at in range(1, len(labels) + 1)]:
        return True
    if _is_from_r(names, body):
        return True
    words = len(set(labels)) == len(labels) and not any(map(is_number, labels))
    return words and not column_names.names_ids(names[0]) and (expected.numeric or len(names) > 3)


def _could_be_title(row: list[str], width: int) -> bool:
    filled = [cell for cell in row if cell]
    odd_length = len(row) < width or len(filled) > width or (len(filled) == 1 < width and bool(row[0]))
    return odd_length and not is_number(filled[0])


def _is_from_r(names: list[str], body: Sequence[list[str]]) -> bool:
    """Whether `names` are those that R's ``write.table`` gives the columns of a matrix."""
    if len(names) > 1 and names[0] == "V1":
        return column_names.are_default_names(names)
    return len(names) > 2 and same_labels([row[0] for row in body], names)


def same_labels(row_labels: Sequence[str], names: Sequence[str]) -> bool:
    """Whether the first rows are labelled like the first columns."""
    return list(map(label_key, row_labels)) == list(map(label_key, names[: len(row_labels)]))


def label_key(label: str) -> str:
    """What a label shares with its column's name in R, where ``11`` is ``X11`` and ``A B`` is ``A.B``."""
    return re.sub(r"^X(?=[\W\d_])|[\W_]", "", label)


def _decide(first: list[str], body: Sequence[list[str]], expected: Expected) -> Verdict:
    """On whether `first` is a header. The first rule that applies decides."""
    numeric = expected.numeric
    only_words = not any(map(stands_for_number, first))
    if not body:
        return Verdict(numeric and only_words, certain=True)
    if numeric and (numbered := _numbered_columns(first, body)) is not False:
        return Verdict(numbered)
    if not expected.ragged and _heads_a_matrix(first, body):
        return Verdict(True)
    if not first[0] and _labels_rows(first, body):
        return Verdict(True, certain=True)

    others = [row for row in body if row != first]  # files joined end to end repeat their header
    shapes = [_shape_of_column(body, at) for at in range(len(first))]
    cells = [(cell, shape) for cell, shape in zip(first, shapes, strict=True) if cell]
    over_numbers = [cell for cell, shape in cells if shape == _NUMERIC and _shape(cell) != _NUMERIC]
    telling = [(cell, shape) for cell, shape in cells if shape == _NUMERIC or (shape and not numeric)]
    like_those_below = [cell for cell, shape in telling if shape == _shape(cell)]
    if over_numbers:  # beside other names, "Na" is sodium and "No" numbers the rows
        like_those_below = [cell for cell in like_those_below if not cell.isalpha()]
    if expected.is_known(first[0]) and column_names.names_ids(first[0]) and not _recurs(first[:1], others):
        return Verdict(True, certain=bool(over_numbers) or len(first) > 2)
    if over_numbers and (numeric or not _recurs(over_numbers, others)):
        if like_those_below and not all(map(expected.is_known, over_numbers)):
            return Verdict(None)
        return Verdict(True, certain=True)
    if numeric:
        recurs_below = any(a == b != "" for row in others for a, b in zip(first, row, strict=False))
        return Verdict(only_words and not recurs_below, certain=not (only_words and recurs_below))
    if like_those_below:
        return Verdict(False, certain=True)
    if _recurs(first, body) or any(map(is_number, first)):
        return Verdict(False)
    names_a_pair = column_names.find_ends(first) or column_names.find_twins(first)
    if any(shapes) or any(map(expected.is_known, first)) or names_a_pair:
        return Verdict(True)
    return Verdict(None)


def _heads_a_matrix(first: list[str], body: Sequence[list[str]]) -> bool:
    if len(first) < 5 or len(body) < 4:
        return False
    # A symmetric matrix without labels also starts its first row and column alike.
    if same_labels([row[0] for row in body], first[1:]):
        return not stands_for_number(first[0])
    return first[0] == "0" and column_names.are_default_names(first)


def _numbered_columns(first: list[str], body: Sequence[list[str]]) -> bool | None:
    """Columns may be named by numbers: 0, 1, 2 as pandas writes them, or years."""
    start = 0 if is_number(first[0]) else 1
    names = first[start:]
    if not names or not all(map(is_whole, names)) or any(int(a) >= int(b) for a, b in pairwise(names)):
        return False
    only_fractions = not any(is_whole(cell.lstrip("-")) for row in body for cell in row[start:])
    if len(names) == 1:
        return None if first == ["0"] and only_fractions and len(body) >= 10 else False
    if names == [str(number) for number in range(len(names))]:
        if not first[0] or len(names) >= 5 or (only_fractions and (len(names) > 2 or len(body) >= 10)):
            return True
        return None if len(names) > 2 else False
    if start and (not first[0] or column_names.names_ids(first[0])):
        return False
    return None if only_fractions and len(body) >= 10 else False


def _labels_rows(first: list[str], body: Sequence[list[str]]) -> bool:
    """Whether an empty corner cell stands above row labels, as pandas and R write them."""
    labels = [row[0] for row in body]
    counts_rows = labels in ([str(start + at) for at in range(len(labels))] for start in (0, 1))
    return (counts_rows and all(map(is_whole, first[1:]))) or not (
        any(map(is_number, labels)) and any(map(is_number, first))
    )


def _recurs(cells: Sequence[str], body: Sequence[list[str]]) -> bool:
    wanted = set(cells) - {""}
    return any(not wanted.isdisjoint(row) for row in body)


def _shape(cell: str) -> str | None:
    """``user17`` and ``user3`` have one shape, and all numbers another. Plain words have none."""
    if stands_for_number(cell) or numeral(cell):
        return _NUMERIC
    shape, digits = re.subn(r"\d+", "0", cell)
    return shape if digits else None


def _shape_of_column(rows: Sequence[list[str]], at: int) -> str | None:
    """The shape of nearly all cells: one faulty value should be reported as such, and not hide a header."""
    shapes: Counter[str | None] = Counter()
    for cell, count in Counter(row[at] for row in rows if at < len(row)).items():
        if cell.lower() not in GAPS_AMONG_NUMBERS:
            shapes[_shape(cell)] += count
    if not shapes:
        return None
    shape, count = shapes.most_common(1)[0]
    return shape if count >= 0.75 * shapes.total() else None
