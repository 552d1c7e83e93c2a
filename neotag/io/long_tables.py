"""Reading columns of labels as integer codes. Large tidy files go through pandas' C parser."""

import codecs
import warnings
from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from neotag.errors import InputError
from neotag.io.layout import WHITESPACE
from neotag.io.numerals import Numerals, is_whole
from neotag.io.records import COMMENT
from neotag.io.tables import Table

# Below this, importing pandas takes longer than reading row by row.
BULK_BYTES = 2_000_000


class Coded(NamedTuple):
    """Labels in order of first appearance, and for each row and column a position among them."""

    labels: list[str]
    codes: np.ndarray

    def decoded(self) -> list[str]:
        return [self.labels[code] for code in self.codes.ravel().tolist()]


def read_coded(
    table: Table, groups: Sequence[Sequence[int]], number: int | None = None, optional: Sequence[int] = ()
) -> tuple[list[Coded], np.ndarray | None]:
    """Code each group of columns with labels of its own, and read the non-negative column `number`.

    Only the columns in `optional` may have empty cells.
    """
    numerals = table.numerals([] if number is None else [number])
    large = table.source.size * (4 if table.source.zipped else 1) >= BULK_BYTES
    if large and table.delimiter is not None and (read := _in_bulk(table, groups, number, numerals)):
        return read
    indexes: list[dict[str, int]] = [{} for _ in groups]
    codes, numbers = [array("i") for _ in groups], array("d")
    plan = [(at, indexes[g], codes[g].append) for g, group in enumerate(groups) for at in group]
    name = "" if number is None else table.label(number)
    for row, cells in table.rows():
        for at, index, append in plan:
            if not cells[at] and at not in optional:
                raise InputError(f"The value in row {row}, column {table.label(at)} is missing.")
            append(index.setdefault(cells[at], len(index)))
        if number is not None:
            numbers.append(numerals.one(cells[number], row, name, negative=False))
    coded = [
        Coded(list(index), np.array(flat).reshape(-1, len(group)))
        for index, flat, group in zip(indexes, codes, groups, strict=True)
    ]
    return coded, None if number is None else np.array(numbers)


def _in_bulk(
    table: Table, groups: Sequence[Sequence[int]], number: int | None, numerals: Numerals
) -> tuple[list[Coded], np.ndarray | None] | None:
    """What the row-by-row loop would give, or None at anything irregular, which that loop then handles."""
    if codecs.lookup(table.source.encoding).name != "utf-8" or (plain := _scan(table)) is None:
        return None
    columns = [at for group in groups for at in group]
    whole = [at for at in columns if plain and all(map(is_whole, table.column(at)))]
    whole = [at for group in groups if set(group) <= set(whole) for at in group]
    frame = _parse(table, [at for at in columns if at not in whole], numerals)
    if frame is not None and any(frame[table.used[at]].dtype != np.int64 for at in whole):
        frame, whole = _parse(table, columns, numerals), []
    if frame is None:
        return None
    numbers = None if number is None else frame[table.used[number]].to_numpy()
    if numbers is not None:
        if numbers.dtype.kind not in "iuf" or not (np.isfinite(numbers) & (numbers >= 0)).all():
            return None
        numbers = numbers.astype(float)
    coded = []
    for group in groups:
        cells = np.column_stack([frame.pop(table.used[at]).to_numpy() for at in group])
        labels = _code_integers(cells) if group[0] in whole else _code_text(table, cells, group)
        if labels is None:
            return None
        coded.append(labels)
    return coded, numbers


@contextmanager
def _body(table: Table) -> Iterator[IO[bytes]]:
    """The file from its first data row on."""
    with table.source.binary() as stream:
        if stream.read(3) != codecs.BOM_UTF8:
            stream.seek(0)
        for _ in range(table.first_line - 1):
            if b"\r" in stream.readline().removesuffix(b"\r\n"):
                raise ValueError("lines end in a bare CR")
        yield stream


def _scan(table: Table) -> bool | None:
    """Whether no cell starts like 007, +7 or -0, which a parser of integers would respell; None at a NUL."""
    plain, carried = True, b"\n\n"
    try:
        with _body(table) as stream:
            while block := stream.read(1 << 18):
                if b"\0" in block:
                    return None
                codes = np.frombuffer(carried + block, np.uint8)
                carried = codes[-2:].tobytes()
                if plain:
                    digit = codes - np.uint8(ord("0")) < 10
                    before, here = codes[:-2], codes[1:-1]
                    suspect = ((here == ord("0")) | (here == ord("+")) | (here == ord("-"))) & digit[2:]
                    suspect &= ~digit[:-2]
                    # What is left may be inside a decimal number or a word: 1.05, 1e-07, t01.
                    starts = before[suspect]
                    plain = not ((starts <= ord('"')) | (starts == ord(table.delimiter or ","))).any()
    except ValueError:
        return None
    return plain


def _parse(table: Table, text: Sequence[int], numerals: Numerals) -> Any:
    import pandas as pd

    try:
        with _body(table) as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            frame = pd.read_csv(
                stream,
                sep=r"\s+" if table.delimiter == WHITESPACE else table.delimiter,
                header=None,
                dtype={table.used[at]: object for at in text},
                engine="c",
                na_filter=False,
                skipinitialspace=table.delimiter != WHITESPACE,
                decimal=numerals.mark or ".",
                float_precision="round_trip",
            )
    except (ValueError, OverflowError):
        return None
    spare = [frame[at] for at in frame.columns if at not in table.used]
    complete = frame.shape[1] > table.used[-1] and all((column == "").all() for column in spare)
    return frame if complete else None


def _code_integers(cells: np.ndarray) -> Coded:
    import pandas as pd

    flat = cells.ravel()
    if flat.min() < 0 or (top := int(flat.max())) > 4 * len(flat):
        codes, values = pd.factorize(flat)
    else:  # a table indexed by the number itself is several times faster than hashing
        first = np.full(top + 1, len(flat), dtype=np.uint32)
        np.minimum.at(first, flat, np.arange(len(flat), dtype=np.uint32))
        values = flat[np.sort(first[first < len(flat)])]
        position = np.empty(top + 1, dtype=np.int32)
        position[values] = np.arange(len(values))
        codes = position[flat]
    return Coded(list(map(str, values.tolist())), codes.reshape(cells.shape))


def _code_text(table: Table, cells: np.ndarray, group: Sequence[int]) -> Coded | None:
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
    return None if irregular else Coded(labels, codes.reshape(cells.shape))
