"""The fast way through a large, tidy long table: pandas' C parser, checked so that it respells nothing."""

import codecs
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from neotag.io.layout import WHITESPACE
from neotag.io.numerals import Numerals, is_whole
from neotag.io.records import COMMENT
from neotag.io.tables import Table

# Working through pieces that fit the cache avoids most fresh memory, which costs as much as the parsing.
_PIECE = 1 << 18


class Coded(NamedTuple):
    """Labels in order of first appearance, and for each row and column a position among them."""

    labels: list[str]
    codes: np.ndarray

    def decoded(self) -> list[str]:
        return [self.labels[code] for code in self.codes.ravel().tolist()]


class _Survey(NamedTuple):
    """What a look at the raw bytes shows.

    Attributes
    ----------
    separators : the number of delimiters or, between spaces, of cells; None if quotes could hide some.
    respells : some cell starts like 007, +7 or -0, which a parser of integers would change.
    """

    lines: int
    separators: int | None
    respells: bool


class _IrregularError(ValueError):
    """The file needs the row-by-row reader, which accepts more and reports faults by row."""


class _NotIntegersError(ValueError):
    """A column began with small whole numbers, and has something else further down."""


def read_in_bulk(
    table: Table, groups: Sequence[Sequence[int]], number: int | None, numerals: Numerals
) -> tuple[list[Coded], np.ndarray | None] | None:
    """What reading row by row would give, or None at anything irregular."""
    if codecs.lookup(table.source.encoding).name != "utf-8":
        return None
    try:
        if (read := _numeric_edges(table, groups, number, numerals)) is not None:
            return read
        survey = _survey(table)
        types = [object if survey.respells else _sample_type(table, group) for group in groups]
        try:
            cells, numbers = _parse(table, survey, groups, types, number, numerals)
        except _NotIntegersError:
            cells, numbers = _parse(table, survey, groups, [object] * len(groups), number, numerals)
        coded = [
            _code_text(table, of_group, group) if of_group.dtype == object else _code_integers(of_group)
            for of_group, group in zip(cells, groups, strict=True)
        ]
    except (ValueError, OverflowError):
        return None
    return coded, numbers


def _numeric_edges(
    table: Table, groups: Sequence[Sequence[int]], number: int | None, numerals: Numerals
) -> tuple[list[Coded], np.ndarray | None] | None:
    columns = [*groups[0], *([] if number is None else [number])]
    if (
        len(groups) > 1
        or len(groups[0]) != 2
        or columns != table.used
        or _sample_type(table, groups[0]) is object
    ):
        return None
    from neotag.io.numeric_rows import read_numeric_rows

    decimal = None if number is None else numerals.mark or "."
    if decimal == table.delimiter:
        return None
    row_bytes = sum(len(cell) + 1 for row in table.sample for cell in row) / len(table.sample)
    with _body(table) as stream:
        read = read_numeric_rows(
            stream, table.delimiter or ",", decimal, int(1.2 * table.source.size / row_bytes)
        )
    return None if read is None else ([_code_integers(read[0])], None if number is None else read[1])


def _sample_type(table: Table, group: Sequence[int]) -> Any:
    cells = [cell for at in group for cell in table.column(at)]
    if not all(map(is_whole, cells)):
        return object
    return np.int32 if max(map(len, cells)) < 9 else np.int64


@contextmanager
def _body(table: Table) -> Iterator[IO[bytes]]:
    """The file from its first data row on."""
    with table.source.binary() as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        for _ in range(table.first_line - 1):
            if b"\r" in stream.readline().removesuffix(b"\r\n"):
                raise _IrregularError  # lines end in a bare CR
        yield stream


def _survey(table: Table) -> _Survey:
    delimiter = ord(table.delimiter or ",")
    lines, separators, quoted, respells, carried = 1, 0, False, False, b"\n\n"
    with _body(table) as stream:
        while block := stream.read(_PIECE):
            if b"\0" in block:
                raise _IrregularError
            codes = np.frombuffer(carried + block, np.uint8)
            carried = codes[-2:].tobytes()
            quoted |= b'"' in block
            lines += int(np.count_nonzero(codes[2:] == ord("\n")))
            if table.delimiter == WHITESPACE:
                blank = codes <= ord(" ")
                separators += int(np.count_nonzero(blank[1:-1] & ~blank[2:]))
            else:
                separators += int(np.count_nonzero(codes[2:] == delimiter))
            if not respells:
                digit, here = codes - np.uint8(ord("0")) < 10, codes[1:-1]
                suspect = (here == ord("0")) | (here == ord("+")) | (here == ord("-"))
                # Some of these are inside a decimal number or a word: 1.05, 1e-07, t01.
                before = codes[:-2][suspect & digit[2:] & ~digit[:-2]]
                respells = bool(((before <= ord('"')) | (before == delimiter)).any())
    return _Survey(lines, None if quoted else separators, respells)


def _frames(table: Table, text: Sequence[int], numerals: Numerals) -> Iterator[Any]:
    import pandas as pd

    # Before 3.1, the default parser of floats can be off in the last digit.
    older = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
    exact = {"float_precision": "round_trip"} if older else {}
    with _body(table) as stream:
        yield from pd.read_csv(
            stream,
            sep=r"\s+" if table.delimiter == WHITESPACE else table.delimiter,
            header=None,
            dtype={table.used[at]: object for at in text},
            engine="c",
            na_filter=False,
            skipinitialspace=table.delimiter != WHITESPACE,
            decimal=numerals.mark or ".",
            chunksize=_PIECE,
            low_memory=False,
            **exact,
        )


def _parse(
    table: Table,
    survey: _Survey,
    groups: Sequence[Sequence[int]],
    types: Sequence[Any],
    number: int | None,
    numerals: Numerals,
) -> tuple[list[np.ndarray], np.ndarray | None]:
    """For each group a rows x columns array of its type, and the numbers."""
    cells = [np.empty((survey.lines, len(group)), kind) for group, kind in zip(groups, types, strict=True)]
    numbers = np.empty(0 if number is None else survey.lines)
    text = [at for group, kind in zip(groups, types, strict=True) if kind is object for at in group]
    rows = width = 0
    for frame in _frames(table, text, numerals):
        width, piece = frame.shape[1], slice(rows, rows + len(frame))
        spare = (frame[at] for at in frame.columns if at not in table.used)
        if width <= table.used[-1] or piece.stop > survey.lines or any((each != "").any() for each in spare):
            raise _IrregularError
        for of_group, group in zip(cells, groups, strict=True):
            for side, at in enumerate(group):
                column = frame[table.used[at]].to_numpy()
                if at not in text and (
                    column.dtype != np.int64 or column.max() > np.iinfo(of_group.dtype).max
                ):
                    raise _NotIntegersError
                of_group[piece, side] = column
        if number is not None:
            column = frame[table.used[number]].to_numpy()
            if column.dtype.kind not in "iuf" or not (np.isfinite(column) & (column >= 0)).all():
                raise _IrregularError
            numbers[piece] = column
        rows = piece.stop
    # pandas does not notice extra cells in the first row of a piece.
    if survey.separators not in (None, rows * (width - (table.delimiter != WHITESPACE))):
        raise _IrregularError
    return [of_group[:rows] for of_group in cells], None if number is None else numbers[:rows]


def _code_integers(cells: np.ndarray) -> Coded:
    """`cells` holds no negative number, and is overwritten."""
    from neotag.io.numeric_rows import number_by_appearance

    flat = cells.ravel()
    if (top := int(flat.max())) > 4 * len(flat):
        import pandas as pd

        codes, values = pd.factorize(flat)
        return Coded(list(map(str, values.tolist())), codes.reshape(cells.shape))
    # A table indexed by the number itself is several times faster than hashing.
    values = np.empty(top + 1, dtype=np.int64)
    count = number_by_appearance(flat, np.full(top + 1, -1, dtype=np.int32), values)
    return Coded(list(map(str, values[:count].tolist())), flat.reshape(cells.shape))


def _code_text(table: Table, cells: np.ndarray, group: Sequence[int]) -> Coded:
    import pandas as pd

    codes, values = pd.factorize(cells.ravel())
    labels = values.tolist()
    if (stripped := list(map(str.strip, labels))) != labels:
        merged, values = pd.factorize(np.array(stripped, dtype=object))
        codes, labels = merged[codes], values.tolist()
    joined = "".join(labels)
    marked = [label for label in labels if label[:1] in "#%`"]  # the empty label too
    irregular = (
        any(not label or table.marks_start_comments or COMMENT.match(label) for label in marked)
        or any(character in joined for character in '"\r\n')
        or (table.delimiter == WHITESPACE and len(joined.split()) > 1)
        or (table.header and table.names[group[0]] in labels)
    )
    if irregular:
        raise _IrregularError
    return Coded(labels, codes.reshape(cells.shape))
