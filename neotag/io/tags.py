"""Files of tags: long tables, 0/1 or count tables, lists in a cell or along a line, and JSON."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Unpack

import numpy as np

from neotag.errors import InputError
from neotag.io import matrices
from neotag.io.headers import Expected
from neotag.io.json_records import field_values
from neotag.io.layout import Layout
from neotag.io.list_cells import holds_lists, split_cells
from neotag.io.long_tables import read_coded
from neotag.io.numerals import TRUTH_VALUES, stands_for_number
from neotag.io.oddities import lookalike_notes, odd_id_notes
from neotag.io.source import FilePath, Source, from_file, reading
from neotag.io.tables import Table
from neotag.labels import spell
from neotag.problems import columns
from neotag.problems.tags import TagTable, as_tag_table, tags_from_pairs, tags_from_rows
from neotag.problems.values import as_labels, encode

FORMS = ("long", "table", "lines")
_BINARY = {"", "0", "1", "0.0", "1.0", "x", *TRUTH_VALUES}


@dataclass(frozen=True)
class _Roles:
    """The positions of the columns; `rest` hold the tags in one way or another."""

    item: int | None
    per_row: dict[str, int]
    rest: list[int]


def read_tags(
    path: FilePath,
    *,
    id_column: str | None = None,
    tag_column: str | None = None,
    cluster_column: str | None = None,
    period_column: str | None = None,
    ignore_columns: Sequence[str] = (),
    list_separator: str | None = None,
    form: Literal["long", "table", "lines"] | None = None,
    **layout: Unpack[Layout],
) -> TagTable:
    """Read the tags of each item, for `DescriptionProblem.from_tags`. Ids and tags are text.

    Parameters
    ----------
    path : .json, or a matrix as .npy, .npz or .mtx; anything else is a table, as text or .xlsx.
        Any may be gzipped.
    id_column, tag_column : by name or by number from 1, if the header does not say.
    cluster_column : a column that names each item's cluster.
    period_column : a column that says when the item had the tag; each period then gets a descriptor.
    ignore_columns : columns of a 0/1 table that are not tags.
    list_separator : what separates the tags in one cell: a character, ``"space"`` or ``"none"``.
    form : ``"long"`` has a tag or a list of them in one column, ``"table"`` a column for each tag, and
        ``"lines"`` an id followed by its tags.
    **layout : ``encoding``, ``delimiter``, ``header``, ``decimal`` and ``sheet``, for ambiguous files.

    Returns
    -------
    TagTable : with ``items``, ``tags``, the sparse boolean ``incidence``, and ``notes``.
    """
    if form not in (None, *FORMS):
        raise InputError(f"The form of a tags file is 'long', 'table' or 'lines', not {form!r}.")
    ignored = [ignore_columns] if isinstance(ignore_columns, str) else list(ignore_columns)
    per_row = {"clusters": cluster_column, "periods": period_column}
    with reading(path, layout.get("encoding")) as source:
        if source.suffix == ".json":
            tags = _read_json(source, id_column, tag_column, per_row, list_separator)
        elif source.suffix in matrices.SUFFIXES:
            _refuse_columns(source, [id_column, tag_column, *per_row.values()])
            tags = as_tag_table(matrices.read_matrix(source))
            tags = replace(tags, items=tuple(spell(tags.items)), tags=tuple(spell(tags.tags)))
        else:
            known = {*columns.ITEM, *columns.TAG, *columns.TAG_LIST, *columns.CLUSTER, "period", "count"}
            named = [name for name in (id_column, tag_column, *per_row.values(), *ignored) if name != "none"]
            table = Table(source, layout, Expected(known, named, ragged=True, when_unsure="data"))
            tag = table.find(tag_column)
            roles = _find_roles(table, id_column, tag, per_row, ignored)
            form = form or ("long" if tag is not None else _find_form(table, roles))
            if form == "long":
                tags = _read_long(table, roles, tag, list_separator)
            else:
                tags = (
                    read_wide(table, roles.item, roles.rest, roles.per_row)
                    if form == "table"
                    else _read_lines(table, roles)
                )
            tags = replace(tags, notes=tuple(table.notes))
        if not tags.incidence.nnz:
            raise InputError("No item has a tag.")
    notes = (*tags.notes, *lookalike_notes(tags.items), *lookalike_notes(tags.tags))
    return replace(tags, notes=from_file(path, notes))


def _is_binary(cells: Sequence[str]) -> bool:
    return {cell.lower() for cell in set(cells)} <= _BINARY


def _is_numeric(cells: Sequence[str]) -> bool:
    return all(cell in ("", "x", "X") or stands_for_number(cell) for cell in set(cells))


def _find_roles(
    table: Table, id_column: str | None, tag: int | None, named: dict[str, str | None], ignored: Sequence[str]
) -> _Roles:
    per_row = {role: at for role, name in named.items() if (at := table.find(name)) is not None}
    item = None if id_column == "none" else table.find(id_column)
    if len({item, tag, *per_row.values()} - {None}) < len(per_row) + (item is not None) + (tag is not None):
        raise InputError("One column is named for two different purposes.")
    taken = {item, tag, *per_row.values(), *map(table.find, ignored)}
    rest = [at for at in range(len(table.names)) if at not in taken]
    if item is None and id_column != "none" and rest:
        item = _id_column(table, rest, tag_is_named=tag is not None)
    if table.header and len(rest) > 1 and columns.plain(table.names[rest[0]]) in columns.ROW_NUMBER[:2]:
        if item == rest[0] and len(rest) == 3 and not _is_numeric(table.column(rest[2])):
            item = rest[1]
        rest = rest[1:]
    rest = [at for at in rest if at != item]
    if tag is None and not rest:
        raise InputError("There is no column of tags beside the ids; if there is, name the --delimiter.")
    return _Roles(item, per_row, rest)


def _id_column(table: Table, free: list[int], tag_is_named: bool) -> int | None:
    """The column named like ids, else the first one; none if a wide table holds nothing but 0 and 1."""
    flags = {at for at in free if len(free) > 2 and _is_binary(table.column(at))}
    if len(flags) == len(free) and len(table.sample) > 2:
        table.notes.append("No column holds ids, so the rows are numbered from 0.")
        return None
    # In a wide table, a tag may be called "user" or "name".
    named = table.known(columns.ITEM, among=[at for at in free if at == free[0] or at not in flags])
    if named is not None:
        return named
    tag = None if tag_is_named or len(free) > 3 else _tag_column(table, free)
    return next((at for at in free if at != tag), None)


def _tag_column(table: Table, free: list[int]) -> int | None:
    return table.known(columns.TAG_LIST[:3] + columns.TAG + columns.TAG_LIST, among=free)


def _find_form(table: Table, roles: _Roles) -> Any:
    rest, tag = roles.rest, _tag_column(table, roles.rest)
    if not table.header:
        if len(rest) == 1:
            return "long"
        if len({sum(map(bool, row)) for row in table.sample}) > 1 and not all(
            map(_is_binary, map(table.column, rest))
        ):
            table.notes.append("Read each line as an id followed by its tags; see --tags-form.")
            return "lines"
        raise InputError(
            f"There are {len(table.names)} columns and no header; name the tags with --tag-column, "
            "or pass --tags-form lines (an id, then its tags) or --tags-form table (0/1 columns)."
        )
    if len(rest) == 1:
        cells = table.column(rest[0])
        return "table" if tag is None and _is_binary(cells) and "x" not in cells else "long"
    words = [at for at in rest if not _is_numeric(table.column(at))]
    if tag is not None and (tag in words or (len(rest) <= 3 and not _is_binary(table.column(tag)))):
        # A 0/1 table may have a column of classes that happens to be called "label" or "category".
        others = [at for at in rest if at != tag]
        if len(others) < 3 or not all(_is_binary(table.column(at)) for at in others):
            return "long"
    if len(words) == len(rest) and all(re.fullmatch(r"\D+\d+", table.names[at]) for at in rest):
        return "lines"
    mostly_words = [
        at for at in words if 2 * sum(map(stands_for_number, table.column(at))) < len(table.sample)
    ]
    if not mostly_words:
        return "table"
    raise table.holds_text(mostly_words[0], "--tag-column, --cluster-column, --id-column or --ignore-column")


def _read_long(table: Table, roles: _Roles, tag: int | None, separator: str | None) -> TagTable:
    tag = _tag_column(table, roles.rest) if tag is None else tag
    if tag is None and len(roles.rest) > 1 and table.header:
        raise InputError("Name the column of tags with --tag-column.")
    tag = roles.rest[0] if tag is None else tag
    count = table.known(columns.WEIGHT, [tag], among=roles.rest)
    count = count if count is not None and _is_numeric(table.column(count)) else None
    read = [tag, *roles.per_row.values(), *([] if roles.item is None else [roles.item])]
    table.note_ignored([*read, count])
    optional = [tag, roles.per_row.get("clusters", tag)]
    (cells, *coded), counts = read_coded(table, [[at] for at in read], count, optional)
    cell_of_row = cells.codes[:, 0]
    items, item_of_row = spell(range(len(cell_of_row))), np.arange(len(cell_of_row))
    if roles.item is not None:
        items, item_of_row = coded[-1].labels, coded[-1].codes[:, 0]
        table.notes += odd_id_notes(items)
    per_row = {role: column.decoded() for role, column in zip(roles.per_row, coded, strict=False)}

    name = columns.plain(table.names[tag]) if table.header else ""
    plural = name in columns.TAG_LIST
    one_row_each = len(items) == len(item_of_row) and (name not in columns.TAG or holds_lists(cells.labels))
    lists = split_cells(cells.labels, separator, plural=plural, one_row_each=one_row_each, notes=table.notes)
    tags, tag_codes = encode([label for each in lists for label in each], "tag")
    sizes = np.array(list(map(len, lists)))
    repeats = sizes[cell_of_row] if counts is None else sizes[cell_of_row] * (counts > 0)
    rows = np.repeat(np.arange(len(repeats)), repeats)
    # Each pair's place in `tag_codes`: where its cell's list starts, plus its place in that list.
    places = (
        (np.cumsum(sizes) - sizes)[cell_of_row[rows]]
        + np.arange(len(rows))
        - (np.cumsum(repeats) - repeats)[rows]
    )
    return tags_from_pairs(items, item_of_row, tags, (rows, tag_codes[places]), **per_row)


def read_wide(table: Table, item: int | None, flags: Sequence[int], per_row: dict[str, int]) -> TagTable:
    """A table with a column for each tag, read a row at a time and kept sparse."""
    if unnamed := [at for at in flags if not table.names[at]]:
        raise InputError(f"Column {table.label(unnamed[0])} has no name; leave it out with --ignore-column.")
    tags = as_labels([table.names[at] for at in flags], "column")
    if table.known(["cluster"], among=flags) is not None:
        table.notes.append("The column 'cluster' is read as a tag; see --cluster-column and --ignore-column.")
    numerals = table.numerals(flags)
    tag_of = {at: tag for tag, at in enumerate(flags)}
    held = {"x": True, "X": True, "": False}
    first_blank, has_zeros = None, False
    row_of: dict[tuple[str, ...], int] = {}
    sizes, codes = [], array("i")
    for number, cells in table.rows():
        key = (str(len(row_of)) if item is None else cells[item], *(cells[at] for at in per_row.values()))
        _check_key(table, key, number, row_of, item, per_row)
        before = len(codes)
        marked = [at for at, cell in enumerate(cells) if cell != "0" and at in tag_of]
        has_zeros |= len(marked) < len(flags)
        for at in marked:
            if (cell := cells[at]) not in held:
                held[cell] = numerals.one(cell, number, table.label(at), negative=False) > 0
            if held[cell]:
                codes.append(tag_of[at])
            elif cell:
                has_zeros = True
            elif first_blank is None:
                first_blank = f"row {number}, column {table.label(at)}"
        sizes.append(len(codes) - before)
    # A table without zeros marks the tags held, and leaves the other cells empty.
    if first_blank and has_zeros:
        raise InputError(f"The value in {first_blank} is missing.")
    ids, *others = zip(*row_of, strict=True)
    pairs = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes), np.array(codes)
    items, item_of_row = encode(ids, "item")
    return tags_from_pairs(items, item_of_row, tags, pairs, **dict(zip(per_row, others, strict=True)))


def _check_key(
    table: Table,
    key: tuple[str, ...],
    number: int,
    row_of: dict[tuple[str, ...], int],
    item: int | None,
    per_row: dict[str, int],
) -> None:
    """An item has one row, or one for each of its clusters or periods."""
    for at, cell in zip([item, *per_row.values()], key, strict=True):
        if at is not None and not cell and at != per_row.get("clusters"):
            raise InputError(f"The value in row {number}, column {table.label(at)} is missing.")
    if row_of.setdefault(key, number) != number:
        raise InputError(
            f"Row {number} repeats the id {key[0]!r} of row {row_of[key]}; name the ids with --id-column or, "
            "if each row holds one tag, the tags with --tag-column."
        )


def _read_lines(table: Table, roles: _Roles) -> TagTable:
    if roles.item is None:
        raise InputError("Lines of tags need a column of ids.")
    places = table.used
    other = set(places) - {places[at] for at in roles.rest}
    ids, held = [], []
    per_row: dict[str, list[str]] = {role: [] for role in roles.per_row}
    for number, cells, _ in table.records():
        cells = cells + [""] * (max(other) + 1 - len(cells))
        if not cells[places[roles.item]]:
            raise InputError(f"The value in row {number}, column {table.label(roles.item)} is missing.")
        ids.append(cells[places[roles.item]])
        held.append([cell for at, cell in enumerate(cells) if at not in other])
        for role, at in roles.per_row.items():
            per_row[role].append(cells[places[at]])
    return tags_from_rows(ids, held, **per_row)


def _refuse_columns(source: Source, names: Sequence[str | None]) -> None:
    if given := [name for name in names if type(name) is str and name != "none"]:
        raise InputError(f"There is no column {given[0]!r}; this {source.suffix} file has no columns.")


def _read_json(
    source: Source,
    id_column: str | None,
    tag_column: str | None,
    per_row: dict[str, str | None],
    separator: str | None,
) -> TagTable:
    content = source.json(numbers_as_text=True)
    if isinstance(content, dict) and "format_version" in content and "status" in content:
        raise InputError("This is a saved result, not a file of tags.")
    extra: dict[str, list[Any]] = {}
    if isinstance(content, list) and content and all(isinstance(record, dict) for record in content):
        ids = field_values(content, id_column, columns.ITEM, "--id-column", required=True)
        held = field_values(content, tag_column, columns.TAG_LIST + columns.TAG, "--tag-column")
        extra = {
            role: field_values(content, name, (), "") for role, name in per_row.items() if type(name) is str
        }
    elif isinstance(content, dict | list):
        _refuse_columns(source, [tag_column, *per_row.values()])
        ids = list(content) if isinstance(content, dict) else spell(range(len(content)))
        held = list(content.values()) if isinstance(content, dict) else content
    else:
        raise InputError('Expected an object such as {"item": ["tag", ...]}, or a list of records.')
    notes: list[str] = []
    texts = [value for value in held if isinstance(value, str)]
    once = len(set(ids)) == len(ids)
    lists = iter(split_cells(texts, separator, plural=False, one_row_each=once, notes=notes))
    held = [next(lists) if isinstance(value, str) else value for value in held]
    tags = tags_from_rows(ids, held, **extra)
    return replace(tags, tags=tuple(spell(tags.tags)), notes=tuple(notes))
