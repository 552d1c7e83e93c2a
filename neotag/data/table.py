"""A table whose every column has a role. Files and DataFrames both come through here."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from neotag.data import column_names
from neotag.data.amounts import AmountReader
from neotag.data.cells import as_cell
from neotag.data.columns import Categories, Column, Columns, TableLike, as_frame, frame_columns
from neotag.data.edges import evident_ends
from neotag.data.ids import numbers_the_rows, row_id_column, total_row_notes
from neotag.data.origin import Origin
from neotag.data.roles import OF_IDS, TypedColumn, as_told, guessed, role_option, without_gaps
from neotag.data.sheet import NONE, find_named
from neotag.data.subheaders import without_subheader
from neotag.data.values import as_labels
from neotag.errors import InputError, named
from neotag.labels import Label, counted, positions, preview
from neotag.notes import Detail
from neotag.results.columns import Role, SavedColumn

__all__ = ["Categories", "Feature", "Roles", "TypedTable", "as_table", "column_roles"]

Feature: TypeAlias = np.ndarray | Categories
Roles: TypeAlias = Mapping[str, Role | str]

ROLES_ATTRIBUTE = "neotag_roles"
"""Under this key of its ``attrs``, a DataFrame from `read_table` remembers the roles that the user gave."""

# In a table of items, the ends of edges serve as categories.
_FEATURE_ROLES = (Role.NUMBER, Role.CATEGORY, Role.FLAG, Role.END)
_HEADINGS = {
    Role.ID: "ids",
    Role.NUMBER: "numbers",
    Role.CATEGORY: "categories",
    Role.FLAG: "flags",
    Role.END: "ends of edges",
    Role.CLUSTER: "clusters or classes",
    Role.DATE: "dates, left out",
    Role.TEXT: "text, left out",
    Role.IGNORED: "left out",
}
_NAMES_IN_A_LINE = 6


@dataclass(frozen=True, eq=False, repr=False)
class TypedTable:
    """The rows' ids, and each column by its name. `str` gives the roles in a few lines.

    Attributes
    ----------
    classes : for each column with the role "cluster", its values by row.
    given : the columns whose role came from the user.
    """

    items: tuple[Label, ...]
    columns: Mapping[str, TypedColumn]
    classes: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    given: Collection[str] = ()
    origin: Origin | None = None

    @cached_property
    def roles(self) -> dict[str, Role]:
        return {name: column.role for name, column in self.columns.items()}

    @cached_property
    def features(self) -> dict[str, Feature]:
        """The numbers in their original units, with NaN for a gap; and the categories and flags."""
        return {
            name: column.values
            for name, column in self.columns.items()
            if column.role in _FEATURE_ROLES and column.values is not None
        }

    @property
    def cluster_column(self) -> str | None:
        """The one that the user named as the clusters, or else the one that is called so."""
        called_so = [name for name in self.classes if column_names.plain(name) == "cluster"]
        given = [name for name in self.classes if name in self.given]
        return next(iter(given if len(given) == 1 else called_so), None)

    def check_features(self) -> None:
        if not self.features:
            fault = "The table has no column of numbers or categories that vary."
            raise InputError(" ".join([fault, *self.notes]))

    def take(self, rows: np.ndarray) -> Self:
        """The rows at these positions, with the roles and categories of the whole table."""
        columns = {name: _taken(column, rows) for name, column in self.columns.items()}
        classes = {name: [values[at] for at in rows] for name, values in self.classes.items()}
        return replace(self, items=tuple(self.items[at] for at in rows), columns=columns, classes=classes)

    def saved(self) -> dict[str, SavedColumn]:
        """What a result needs in order to read new rows the same way."""
        seen = {name: of.names for name, of in self.features.items() if isinstance(of, Categories)}
        return {name: SavedColumn(of.role, of.unit, seen.get(name, ())) for name, of in self.columns.items()}

    def __str__(self) -> str:
        lines = []
        for role, heading in _HEADINGS.items():
            if names := [name for name, own in self.roles.items() if own is role]:
                lines.append(f"{heading}: {preview(names, _NAMES_IN_A_LINE)}")
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<TypedTable: {counted(len(self.items), 'item')}, {counted(len(self.columns), 'column')}>"


def _taken(column: TypedColumn, rows: np.ndarray) -> TypedColumn:
    if isinstance(column.values, Categories):
        return replace(column, values=Categories(column.values.names, column.values.codes[rows]))
    return column if column.values is None else replace(column, values=column.values[rows])


def as_table(table: TableLike, roles: Roles | None = None) -> TypedTable:
    """Give each column a role, except those that `roles` name. A `TypedTable` is returned as it is."""
    if isinstance(table, TypedTable):
        if any(table.roles.get(name) != role for name, role in (roles or {}).items()):
            raise InputError("The columns of this table have their roles already.")
        return table
    columns = as_columns(table)
    told = told_roles(columns, {} if roles is None else roles)
    names = column_labels(columns)
    item = id_column(columns, told)
    free = [at for at in range(len(names)) if at != item and at not in told]
    ends = evident_ends(columns, free) or ()
    reader = AmountReader(columns)
    typed: dict[str, TypedColumn] = {}
    for at, (name, column) in enumerate(zip(names, columns.columns, strict=True)):
        if at == item:
            typed[name] = TypedColumn(Role.ID)
        elif at in told:
            typed[name] = as_told(name, column, told[at], reader)
        elif at in ends:
            typed[name] = as_told(name, column, Role.END, reader)
        elif numbers_the_rows(columns, at):
            typed[name] = TypedColumn(Role.IGNORED)
        else:
            typed[name] = _with_classes_apart(name, guessed(name, column, reader))
    _keep_a_lone_running_number(typed)
    classes = {
        name: class_labels(column)
        for name, column in zip(names, columns.columns, strict=True)
        if typed[name].role is Role.CLUSTER
    }
    given = {names[at] for at in told}
    items = row_ids(columns, item)
    notes = (*columns.notes, *_notes(typed, given), *total_row_notes(items))
    if item is None and columns.find_ids and not columns.has_row_labels:
        notes += _failed_id_notes(typed)
    return TypedTable(items, typed, classes, notes, given)


def column_roles(table: TableLike, roles: Roles | None = None) -> dict[str, str]:
    """The role that neotag gives each column of a table, to be checked, changed and passed on as ``roles=``.

    A role is "id", "number", "category", "flag", "date", "text", "end", "cluster" or "ignored".

    Examples
    --------
    >>> column_roles({"name": ["ann", "bob"], "pay": ["$1,200.50", "$980"], "member": [1, 0]})
    {'name': 'id', 'pay': 'number', 'member': 'flag'}
    """
    return {name: role.value for name, role in as_table(table, roles).roles.items()}


def as_columns(table: TableLike) -> Columns:
    """The columns of a DataFrame. Those of a file are returned as they are."""
    if isinstance(table, Columns):
        return table
    frame = as_frame(table)
    columns = tidied(frame_columns(frame))
    kept = frame.attrs.get(ROLES_ATTRIBUTE, {})
    return replace(
        columns, told={at: Role(kept[name]) for at, name in enumerate(columns.names) if name in kept}
    )


def tidied(columns: Columns) -> Columns:
    return without_subheader(columns.without_blank_columns())


def column_labels(columns: Columns) -> list[str]:
    """A column under a blank header cell goes by its number."""
    names = [name or f"column {at}" for at, name in enumerate(columns.names, 1)]
    positions(names, "column")
    return names


def told_roles(
    columns: Columns, roles: Roles, more: Iterable[tuple[str | None, Role]] = ()
) -> dict[int, Role]:
    """The user's roles, by the positions of their columns. `more` come from options such as ``id_column``."""
    if not isinstance(roles, Mapping):
        raise InputError(f"{named('roles')} takes a dict such as {{'zip': 'category'}}, not {roles!r}.")
    labels = column_labels(columns)
    told: dict[int, Role] = {}
    for name, role in (*roles.items(), *more):
        if role not in list(Role):
            raise InputError(f"The role of {name!r} must be one of {', '.join(Role)}; not {role!r}.")
        is_called_none = name == NONE and name in roles and name in labels
        at = labels.index(NONE) if is_called_none else find_named(labels, name, columns.header)
        if at is None:
            continue
        if told.setdefault(at, Role(role)) != role:
            raise InputError(f"The column {name!r} is given two roles, {told[at]} and {role}.")
    return {**columns.told, **told}


def id_column(columns: Columns, told: Mapping[int, Role]) -> int | None:
    """The column of ids among those without another role, unless a DataFrame's index names the rows."""
    given = [at for at, role in told.items() if role is Role.ID]
    if len(given) > 1:
        raise InputError(f"Only one column can hold the ids, not the {columns.labels(given)}.")
    if given:
        return given[0]
    if columns.has_row_labels or not columns.find_ids:
        return None
    free = [at for at in range(len(columns.names)) if at not in told]
    found = row_id_column(columns, free)
    return None if found is None or columns.columns[found].declared in (Role.DATE, Role.TEXT) else found


def row_ids(columns: Columns, item: int | None) -> tuple[Label, ...]:
    ids = columns.ids(item)
    if item is not None and not columns.is_unique(item):
        fault = _why_no_ids(columns.columns[item].spelt)
        raise InputError(f"The column {columns.label(item)} {fault}, so it cannot hold the ids.")
    if item is not None and isinstance(ids[0], float):  # as whole numbers are, below a subheader
        ids = [int(label) if isinstance(label, float) and label.is_integer() else label for label in ids]
    return as_labels(ids, "item")


def _why_no_ids(spelt: Categories) -> str:
    repeated = [name for name, count in zip(spelt.names, spelt.counts(), strict=True) if count > 1]
    return f"repeats {preview(repeated, 3)}" if repeated else "has an empty cell"


def _failed_id_notes(typed: Mapping[str, TypedColumn]) -> tuple[str, ...]:
    """The user expects these ids in the result, and other files may go by them."""
    for name, column in typed.items():
        values = column.values
        if (
            column.reason == OF_IDS
            and isinstance(values, Categories)
            and len(values.names) < len(values.codes)
        ):
            return (
                f"The column {name!r} {_why_no_ids(values)}, so it is left out and the rows are numbered.",
            )
    return ()


def class_labels(column: Column) -> Sequence[Label]:
    """The names of the rows' clusters. Text loses its words for a gap; other values keep their type."""
    labels = column.labels()
    if column.declared is not None or not all(isinstance(label, str) for label in labels):
        return labels
    if (numbers := column.plain_numbers()) is not None and not (numbers % 1 > 0).any():
        return [as_cell(number) or None for number in numbers.tolist()]
    return without_gaps(column.spelt).by_row()


def _with_classes_apart(name: str, column: TypedColumn) -> TypedColumn:
    """A column called "cluster" or "target" holds an answer, which must not shape the next one."""
    plain = column_names.plain(name)
    values = column.values
    if plain == "cluster":
        return TypedColumn(Role.CLUSTER, notes=(Detail("is taken for clusters, and not for an attribute."),))
    if plain not in column_names.ANSWER or values is None or column.role not in _FEATURE_ROLES:
        return column
    distinct = len(values.names) if isinstance(values, Categories) else len(np.unique(values))
    rows = len(values.codes if isinstance(values, Categories) else values)
    is_measured = isinstance(values, np.ndarray) and (values % 1 > 0).any()
    if is_measured or distinct > min(column_names.MOST_CLASSES, rows / 2):
        return column
    note = f"is taken for known classes and left out; {role_option(name, Role.CATEGORY)} keeps it."
    return TypedColumn(Role.CLUSTER, notes=(note,))


def _keep_a_lone_running_number(typed: dict[str, TypedColumn]) -> None:
    """If nothing else is left, the user must have meant it."""
    if any(column.role in _FEATURE_ROLES for column in typed.values()):
        return
    for name, column in typed.items():
        if isinstance(column.values, np.ndarray) and len(np.unique(column.values)) > 1:
            typed[name] = replace(column, role=Role.NUMBER, notes=())


def _notes(typed: Mapping[str, TypedColumn], told: Collection[str]) -> list[str]:
    notes: list[str] = []
    left_out: dict[str, list[str]] = {}
    for name, column in typed.items():
        if column.role is Role.ID and name not in told:
            notes.append(Detail(f"The column {name!r} names the items."))
        for note in column.notes:
            sentence = f"The column {name!r} {note}"
            notes.append(Detail(sentence) if isinstance(note, Detail) else sentence)
        if column.reason:
            left_out.setdefault(column.reason, []).append(name)
    for reason, names in left_out.items():
        notes.append(Detail(f"Left out {counted(len(names), 'column')} {reason}: {preview(names)}."))
    return notes
