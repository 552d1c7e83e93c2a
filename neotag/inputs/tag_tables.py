"""Tables of tags: long, with a column for each tag, along a line, or of categories."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.attributes import DRAWING
from neotag.data.cells import holds_words, is_binary
from neotag.data.sheet import NONE, SharedName
from neotag.data.tag_columns import (
    TagColumns,
    columns_of_words,
    form_with_header,
    look_like_categories,
    named_tag_column,
    node_label_column,
    tag_columns,
)
from neotag.data.values import as_labels, encode
from neotag.errors import InputError, named
from neotag.inputs.oddities import gap_word_notes, odd_id_notes
from neotag.io.headers import Expected
from neotag.io.layout import option, table_option
from neotag.io.list_cells import are_literals, holds_lists, split_cells
from neotag.io.rows import Rows
from neotag.io.source import Source, reading
from neotag.io.table_values import Coded, check_unique, numbers_in, read_columns
from neotag.io.tables import Table
from neotag.notes import Detail
from neotag.problems.tags import TagTable, tags_from_categories, tags_from_pairs, tags_from_rows

FORMS = ("long", "table", "lines", "categories")
_USUAL_NAMES = {
    *column_names.ITEM,
    *column_names.TAG,
    *column_names.TAG_LIST,
    *column_names.CLUSTER,
    "period",
    "count",
}
_BLANK = -1.0


def read_tag_table(
    source: Source,
    id_column: str | None,
    tag_column: str | None,
    per_row: dict[str, str | None],
    ignored: Sequence[str],
    separator: str | None,
    form: str | None,
) -> TagTable:
    given = [id_column, tag_column, *per_row.values(), *ignored]
    baskets = form == "lines" and id_column == NONE
    table = Table(source, Expected(_USUAL_NAMES, given, ragged=True, only_known=baskets, when_unsure="data"))
    # Said of several files at once, "none" yields to a header that names the ids.
    if isinstance(id_column, SharedName) and id_column == NONE and (table.header and not baskets):
        id_column = None
    item = table.find(id_column)
    tag = table.find(tag_column)
    places = {name: at for name, column in per_row.items() if (at := table.find(column)) is not None}
    taken = [at for at in (item, tag, *places.values()) if at is not None]
    if len(set(taken)) < len(taken):
        raise InputError("One column is named for two different purposes.")
    columns = tag_columns(table, places, item, tag, set(map(table.find, ignored)), id_column != NONE)
    if tag is None and not columns.rest:
        raise InputError(f"There is no column of tags beside the ids; if there is, see {named('delimiter')}.")
    if columns.item is None and id_column != NONE:
        table.notes.append(Detail("No column holds ids, so the rows are numbered."))
    if tag is None and (label := node_label_column(table, columns)) is not None:
        columns.rest.remove(label)
        form = form or "categories"
    form = form or ("long" if tag is not None else _find_form(table, columns))
    if form == "long":
        return _read_long(table, columns, tag, separator)
    if form == "categories":
        return _read_categories(table, columns, separator)
    if form == "table":
        return read_wide(table, columns)
    return _read_lines(table, columns, id_column is not None)


def _form(name: str) -> str:
    return named("form", name, flag=f"--tags-form {name}")


def _or_as_table() -> str:
    return f"if it is a table of measurements, see {table_option()}"


def _find_form(table: Table, columns: TagColumns) -> str:
    if table.of_nodes:
        return "categories"
    if table.source.suffix == ".feat":  # SNAP's ego networks
        return "table"
    form = form_with_header(table, columns) if table.header else _form_without_header(table, columns)
    if form is None:
        advice = f", or pass {_form('categories')} for tags such as column=value; {_or_as_table()}"
        words = columns_of_words(table, [at for at in columns.rest if not table.holds_numbers(at)])
        raise table.holds_text(words[0], "tag_column", "cluster_column", "id_column", advice=advice)
    if form == "categories":
        table.notes.append(
            Detail(f"Read the columns as categories; see {named('form', flag='--tags-form')}.")
        )
    return form


def _form_without_header(table: Table, columns: TagColumns) -> str:
    if len(columns.rest) == 1:
        return "long"
    cells = list(map(table.column, columns.rest))
    if len({sum(map(bool, row)) for row in table.sample}) > 1 and not all(map(is_binary, cells)):
        start = "" if columns.item is None else "an id followed by "
        table.notes.append(
            f"Read each line as {start}an item's tags; see {named('form', flag='--tags-form')}."
        )
        return "lines"
    if columns.item is None and any(map(holds_words, cells)) and look_like_categories(table, columns):
        return "categories"
    raise InputError(
        f"There are {len(table.names)} columns and no header; name the tags with {named('tag_column')}, or "
        f"pass {_form('lines')} (an id, then its tags), {_form('table')} (0/1 columns) or "
        f"{_form('categories')}."
    )


def _read_keys(
    table: Table, columns: TagColumns, others: Sequence[int] = (), convert: Any = None
) -> tuple[Coded, dict[str, list[str]], list[Coded], list[Any]]:
    """Each row's item, its cluster and period, the `others` of its columns, and the converted blocks."""
    places = [*others, *columns.per_row.values(), *([] if columns.item is None else [columns.item])]
    coded, blocks = read_columns(
        table, [[at] for at in places], convert, [*others, columns.per_row.get("clusters")]
    )
    after_others = coded[len(others) :]
    per_row = {name: column.decoded() for name, column in zip(columns.per_row, after_others, strict=False)}
    if columns.item is None:
        rows = len(coded[0].codes) if coded else sum(block.shape[0] for block in blocks)
        items = Coded(table.source.row_ids(rows), np.arange(rows)[:, np.newaxis])
    else:
        items = coded[-1]
    return items, per_row, coded[: len(others)], blocks


def _record_use(
    table: Table, columns: TagColumns, tags: Sequence[int], note: bool = False, count: int | None = None
) -> None:
    per_row = {name: [at] for name, at in columns.per_row.items()}
    table.record_use(columns.item, {"tags": tags, "counts": [count], **per_row}, note)


def _read_long(table: Table, columns: TagColumns, tag: int | None, separator: str | None) -> TagTable:
    tag = named_tag_column(table, columns.rest) if tag is None else tag
    if tag is None and len(columns.rest) > 1 and table.header:
        raise InputError(f"Name the column of tags with {named('tag_column')}.")
    tag = columns.rest[0] if tag is None else tag
    count = None if table.of_nodes else table.known(column_names.WEIGHT, [tag], among=columns.rest)
    count = count if count is not None and table.holds_numbers(count) else None
    _record_use(table, columns, [tag], True, count)
    convert = None if count is None else numbers_in(table, [count], negative=False)
    items, per_row, (cells,), counts = _read_keys(table, columns, [tag], convert)
    table.notes += odd_id_notes(items.labels)
    name = column_names.plain(table.names[tag]) if table.header else ""
    once = len(items.labels) == len(items.codes) and (
        name not in column_names.TAG or holds_lists(cells.labels)
    )
    plural = name in column_names.TAG_LIST or (table.delimiter is None and are_literals(cells.labels))
    lists = split_cells(cells.labels, separator, plural=plural, one_row_each=once, notes=table.notes)
    tags, codes = encode([label for each in lists for label in each], "tag")
    table.notes += gap_word_notes(tags, "tag")
    bounds = np.cumsum([0, *map(len, lists)])
    tags_of_cell = sparse.csr_array((np.ones(len(codes), bool), codes, bounds), (len(lists), len(tags)))
    rows, held = tags_of_cell[cells.codes[:, 0]].tocoo().coords
    counted = np.concatenate(counts)[rows, 0] > 0 if counts else slice(None)
    return tags_from_pairs(items.labels, items.codes[:, 0], tags, (rows[counted], held[counted]), **per_row)


def read_wide(table: Table, columns: TagColumns) -> TagTable:
    """A table with a column for each tag, read a block at a time and kept sparse."""
    flags = columns.rest
    if unnamed := [at for at in flags if not table.names[at]]:
        raise InputError(
            f"Column {table.label(unnamed[0])} has no name; leave it out with {option('ignore_columns')}."
        )
    tags = as_labels(
        [table.names[at] for at in flags] if table.header else _column_names(table, flags), "column"
    )
    if table.known(["cluster"], among=flags) is not None:
        table.notes.append(
            f"The column 'cluster' is read as a tag; see {named('cluster_column')} and "
            f"{option('ignore_columns')}."
        )
    _record_use(table, columns, flags)
    convert = numbers_in(table, flags, negative=False, words={"x": 1.0, "X": 1.0, "": _BLANK})
    first_blank = None
    has_zeros = False
    has_counts = False

    def held(rows: Rows) -> sparse.csr_array:
        nonlocal first_blank, has_zeros, has_counts
        try:
            counts = convert(rows)
        except InputError as error:
            raise InputError(f"{str(error)[:-1]}; {_or_as_table()}.") from None
        has_counts = has_counts or counts.max() > 1 or bool((counts[0] % 1).any())
        has_zeros = has_zeros or not counts.all()
        if first_blank is None and counts.min() == _BLANK:
            row, column = divmod(int(counts.argmin()), len(flags))
            first_blank = f"row {rows.numbers[row]}, column {table.label(flags[column])}"
        # A table without zeros marks the tags held, and leaves the other cells empty.
        if first_blank and has_zeros:
            raise InputError(f"The value in {first_blank} is missing.")
        return sparse.csr_array(counts > 0)

    items, per_row, _, blocks = _read_keys(table, columns, convert=held)
    ids = _one_row_each(table, items, per_row)
    if has_counts:
        table.notes.append(f"An item has each tag whose cell is above 0; {_or_as_table()}.")
    return tags_from_pairs(items.labels, ids, tags, sparse.vstack(blocks, format="coo").coords, **per_row)


def _column_names(table: Table, flags: Sequence[int]) -> list[str]:
    """Without a header: those in SNAP's .featnames file, or else the columns' numbers."""
    listed = table.source.path.with_name(table.source.name + "names")
    if table.source.suffix == ".feat" and listed.is_file():
        with reading(listed, {"encoding": table.source.encoding}) as source:
            lines = [line.strip() for line in source.lines() if line.strip()]
        if len(lines) == len(table.names) - 1 and flags[0] > 0:
            table.notes.append(Detail(f"Took the tags' names from {listed.name}."))
            names = [line.split(None, 1)[-1] for line in lines]
            return [(names if len(set(names)) == len(names) else lines)[at - 1] for at in flags]
    table.notes.append(
        Detail(
            f"With no header, each tag is named by its column's number; "
            f"the first is {table.names[flags[0]]!r}."
        )
    )
    return [table.names[at] for at in flags]


def _one_row_each(table: Table, items: Coded, per_row: dict[str, list[str]]) -> np.ndarray:
    """Each row's item. An item has one row, or one for each of its clusters or periods."""
    ids = items.codes[:, 0]
    keys = encode(zip(ids.tolist(), *per_row.values(), strict=True), "row")[1]
    advice = (
        f"; name the ids with {named('id_column')} or, if each row holds one tag, the tags with "
        f"{named('tag_column')}; {_or_as_table()}"
    )
    check_unique(table, keys, lambda row: f"id {items.labels[ids[row]]!r}", advice)
    return ids


def _read_categories(table: Table, columns: TagColumns, separator: str | None) -> TagTable:
    rest = [at for at in columns.rest if not (table.of_nodes and table.names[at] in DRAWING)]
    _record_use(table, columns, rest)
    items, per_row, coded, _ = _read_keys(table, columns, rest)
    _one_row_each(table, items, per_row)
    attributes: dict[str, list[Any]] = {}
    for name, (cells, codes) in zip(
        as_labels([table.names[at] for at in rest], "column"), coded, strict=True
    ):
        values: list[Any] = list(cells)
        if column_names.plain(name) in column_names.TAG_LIST or are_literals(cells):
            values = split_cells(cells, separator, plural=True, one_row_each=True, notes=table.notes)
        attributes[str(name)] = [values[code] for code in codes[:, 0].tolist()]
    return tags_from_categories(items.decoded(), attributes, **per_row)


def _read_lines(table: Table, columns: TagColumns, ids_are_named: bool) -> TagTable:
    keys = {
        name: table.used[at]
        for name, at in ({"ids": columns.item} | columns.per_row).items()
        if at is not None
    }
    no_tags = set(table.used) - {table.used[at] for at in columns.rest}
    values: dict[str, list[str]] = {name: [] for name in keys}
    held = []
    numbers = []
    for number, cells, _ in table.records():
        for name, at in keys.items():
            values[name].append(cells[at] if at < len(cells) else "")
            if name == "ids" and not values[name][-1]:
                raise InputError(
                    f"The value in row {number}, column {table.label(table.used.index(at))} is missing."
                )
        held.append([cell for at, cell in enumerate(cells) if at not in no_tags])
        numbers.append(number)
    ids = values.pop("ids", None) or table.source.row_ids(len(held))
    if columns.item is None and numbers[-1] - numbers[0] >= len(numbers):
        table.notes.append("Empty lines are skipped, and get no number as items.")
    if not (ids_are_named or table.header or values) and _are_baskets(ids, held):
        raise InputError(
            "The first cells repeat and are also tags, so they may be no ids. If each line is just an "
            f"item's tags, pass {named('id_column', NONE)}; otherwise {named('id_column', '1')}."
        )
    table.record_use(columns.item, {name: [at] for name, at in columns.per_row.items()}, note=False)
    table.source.record(
        parts="; ".join(filter(None, (table.source.origin.parts, "tags: along each line"))), ignored=()
    )
    return tags_from_rows(ids, held, **values)


def _are_baskets(firsts: Sequence[str], held: Sequence[Sequence[str]]) -> bool:
    return len(set(firsts)) < len(firsts) and not set(firsts).isdisjoint(tag for tags in held for tag in tags)
