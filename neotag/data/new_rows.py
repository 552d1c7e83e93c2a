"""Reading new rows by the roles that a result saved, so that nothing is guessed a second time."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from neotag.data import column_names
from neotag.data.amounts import AmountReader
from neotag.data.cells import GAPS, as_cell, truth_of
from neotag.data.columns import Categories, Column, TableLike
from neotag.data.roles import TypedColumn
from neotag.data.table import (
    Roles,
    TypedTable,
    as_columns,
    class_labels,
    column_labels,
    id_column,
    row_ids,
    told_roles,
)
from neotag.data.values import to_float
from neotag.errors import InputError
from neotag.labels import counted, preview
from neotag.results.columns import Role, SavedColumn


def as_new_rows(
    table: TableLike, saved: Mapping[str, SavedColumn], needed: Collection[str], roles: Roles | None = None
) -> TypedTable:
    """The `needed` columns of a table, read as they were in `saved`. Its notes name what was never seen.

    `roles` may name the columns of ids and of clusters.
    """
    columns = as_columns(table)
    names = column_labels(columns)
    place = _places(names, saved)
    if absent := [name for name in needed if name not in place]:
        raise InputError(
            f"The table lacks {counted(len(absent), 'column')} that the result uses: {preview(absent)}."
        )
    told = told_roles(columns, roles or {})
    if Role.CLUSTER not in told.values() and (at := columns.known(["cluster"], told)) is not None:
        told[at] = Role.CLUSTER
    # In a few rows, a column of categories may have no value twice, and must not be taken for the ids.
    known = {place[name]: of.role for name, of in saved.items() if name in place}
    reuses_ids = columns.find_ids and not columns.has_row_labels and Role.ID not in told.values()
    known = {
        at: role
        for at, role in known.items()
        if role is not Role.ID or (reuses_ids and columns.is_unique(at))
    }
    item = id_column(columns, known | told)

    reader = AmountReader(columns)
    typed = {name: _read(name, columns.columns[place[name]], saved[name], reader) for name in needed}
    classes = {names[at]: class_labels(columns.columns[at]) for at in told if told[at] is Role.CLUSTER}
    notes = [f"The column {name!r} {note}" for name, column in typed.items() for note in column.notes]
    return TypedTable(row_ids(columns, item), typed, classes, (*columns.notes, *notes), given=classes.keys())


def _places(names: list[str], saved: Collection[str]) -> dict[str, int]:
    """Where the saved columns are, by their exact names or else without regard to case and separators."""
    exact = {name: at for at, name in enumerate(names)}
    close = {column_names.plain(name): at for at, name in enumerate(names) if name not in saved}
    found = {name: exact.get(name, close.get(column_names.plain(name))) for name in saved}
    return {name: at for name, at in found.items() if at is not None}


def _read(name: str, column: Column, saved: SavedColumn, reader: AmountReader) -> TypedColumn:
    if saved.role is Role.NUMBER:
        return _numbers(name, column, saved, reader)
    seen = saved.values
    categories = column.spelt.respelt(_Spelling(saved, column).of)
    typed = TypedColumn(saved.role, categories, is_tick=saved.is_tick)
    unseen = sorted(set(categories.names).difference(seen))
    if saved.is_partial or not unseen:
        return typed
    rows = _rows_with(categories, unseen)
    note = f"has {preview(unseen)} in {counted(rows, 'row')}, never seen before; it had {preview(seen)}."
    return replace(typed, notes=(note,))


def _rows_with(categories: Categories, values: Collection[str]) -> int:
    return int(categories.counts()[np.isin(categories.names, list(values))].sum())


def _numbers(name: str, column: Column, saved: SavedColumn, reader: AmountReader) -> TypedColumn:
    amounts = reader.read(column)
    known = np.count_nonzero(~np.isnan(amounts.values))
    if len(amounts.strays) > known:
        raise InputError(
            f"The result needs numbers in the column {name!r}, which holds {preview(amounts.strays)}."
        )
    if amounts.unit and saved.unit and amounts.unit != saved.unit:
        raise InputError(f"The column {name!r} was in {saved.unit!r}, and is now in {amounts.unit!r}.")
    notes = list(amounts.notes)
    if amounts.strays:
        notes.append(f"has {preview(amounts.strays, 3)} among its numbers, read as missing.")
    if known and (saved.unit == "%") != (amounts.unit == "%"):
        notes.append("has percent signs in only one of the two tables; 5% is read as 5, and not as 0.05.")
    return TypedColumn(Role.NUMBER, amounts.values, amounts.unit, notes=tuple(notes))


class _Spelling:
    """Turns a new cell into the saved value that it stands for."""

    def __init__(self, saved: SavedColumn, column: Column) -> None:
        self._seen = set(saved.values)
        self._by_truth = {}
        if saved.role is Role.FLAG:
            self._by_truth = {truth_of(value): value for value in self._seen if truth_of(value) is not None}
        # A DataFrame holds 007 and 2.10 as the numbers 7 and 2.1, and a file may write 7 as 7.0.
        self._by_number: dict[str, list[str]] = {}
        for value in sorted(self._seen):
            if (number := to_float(value)) is not None:
                self._by_number.setdefault(as_cell(number), []).append(value)
        self._is_tick = saved.is_tick
        self._lost_spelling = column.is_numeric

    def of(self, cell: str) -> str:
        alike = self._by_number.get(cell.removesuffix(".0"), [])
        if self._lost_spelling and len(alike) > 1:
            raise InputError(f"The number {cell} may be any of {preview(alike)}; give its column as text.")
        if cell in self._seen:
            return cell
        if cell.lower() in GAPS:
            return ""
        if alike and (self._lost_spelling or cell.endswith(".0")):
            return alike[0]
        truth = truth_of(cell)
        if truth == 0 and self._is_tick and 0 not in self._by_truth:
            return ""
        return self._by_truth.get(truth, cell)
