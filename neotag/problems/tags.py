"""Which item has which tag."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.attributes import DRAWING, attributes_of, is_graph
from neotag.data.cells import as_cell, has_fractions, truth_of
from neotag.data.columns import Categories, Columns, frame_columns
from neotag.data.origin import Origin
from neotag.data.roles import without_gaps
from neotag.data.tag_columns import form_with_header, named_tag_column, node_label_column, tag_columns
from neotag.data.values import (
    as_labels,
    as_list,
    as_pandas,
    encode,
    fault_of,
    float_matrix,
    is_collection,
    is_missing,
    is_pandas,
    natural_key,
    refuse_path,
    to_float,
)
from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.problems.clusters import check_shared, group_pairs
from neotag.results.columns import SavedColumn

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class TagTable:
    """Items and tags with their boolean items x tags matrix.

    Attributes
    ----------
    clusters : set when the table names them itself, in a cluster column.
    periods : each row's period, if the table has a period column. An item then has a row for each
        period in which it appears.
    origin : the file and the columns that were read.
    columns : if the tags are conditions on a table, how each of its columns was read.
    """

    items: tuple[Label, ...]
    tags: tuple[Label, ...]
    incidence: sparse.csr_array
    clusters: Mapping[Label, tuple[Label, ...]] | None = None
    notes: tuple[str, ...] = ()
    periods: tuple[Label, ...] | None = None
    origin: Origin | None = None
    columns: Mapping[str, SavedColumn] | None = None

    def most_frequent(self, count: int) -> Self:
        """The table with only the `count` tags that most items have. Ties go to the tag listed first."""
        if isinstance(count, bool) or not isinstance(count, numbers.Integral) or count < 1:
            raise InputError(f"The number of top tags must be a whole number from 1 up, not {count!r}.")
        if count >= len(self.tags):
            return self
        holders = np.bincount(self.incidence.indices, minlength=len(self.tags))
        kept = np.sort(np.argsort(-holders, kind="stable")[:count])
        note = f"Kept the {count:,} most frequent of {len(self.tags):,} tags."
        tags = tuple(self.tags[at] for at in kept)
        return replace(self, tags=tags, incidence=self.incidence[:, kept], notes=(*self.notes, note))

    def to_dict(self) -> dict[Label, tuple[Label, ...]]:
        """``{item: tags}``, over all periods."""
        held: dict[Label, dict[Label, None]] = {}
        rows = np.split(self.incidence.indices, self.incidence.indptr[1:-1])
        for item, row in zip(self.items, rows, strict=True):
            held.setdefault(item, {}).update(dict.fromkeys(self.tags[at] for at in row))
        return {item: tuple(tags) for item, tags in held.items()}

    def __repr__(self) -> str:
        return f"<TagTable: {counted(len(set(self.items)), 'item')}, {counted(len(self.tags), 'tag')}>"


def check_shared_ids(table: TagTable, ids: Iterable[Label]) -> None:
    """Refuse tags that belong to none of the items about to be clustered."""
    if ids is not table.items:
        check_shared(dict.fromkeys(spell(table.items)), dict.fromkeys(spell(ids)), "the tags", "the data")


def as_tag_table(tags: Any) -> TagTable:
    """Convert tags in any of the forms below, leaving them untouched.

    ``{item: tags}`` or such a Series; ``{item: {tag: count}}``; a list with the tags of each item; a
    sparse or dense items x tags matrix; a DataFrame that is such a matrix or has the columns
    ``item`` and ``tag``, and perhaps ``cluster`` or ``period``; a graph whose nodes have attributes.
    """
    refuse_path(tags, "read_tags")
    if isinstance(tags, TagTable):
        return tags
    if is_graph(tags):
        ids, attributes = attributes_of(tags)
        return tags_from_categories(
            ids, {key: held for key, held in attributes.items() if key not in DRAWING}
        )
    if is_pandas(tags := as_pandas(tags)):
        return _from_frame(tags)
    if is_pandas(tags, "Series"):
        return tags_from_rows(as_list(tags.index), as_list(tags))
    if isinstance(tags, Mapping) and not sparse.issparse(tags):
        return tags_from_rows(as_labels(tags, "item"), tags.values())
    if isinstance(tags, list | tuple) and not _is_binary_matrix(tags):
        return tags_from_rows(range(len(tags)), tags)
    incidence = sparse.csr_array(float_matrix(tags, "tag matrix", negative=False)) != 0
    return TagTable(tuple(range(incidence.shape[0])), tuple(range(incidence.shape[1])), incidence)


def _is_binary_matrix(rows: Sequence[Any]) -> bool:
    """Lists of 0 and 1, all as long and too long to be lists of the tags 0 and 1."""
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows) or len(set(map(len, rows))) != 1:
        return False
    return all(value in (0, 1) for row in rows for value in row) and any(
        len(set(row)) < len(row) for row in rows
    )


def tags_from_rows(ids: Iterable[Label], held: Iterable[Any], **per_row: Sequence[Label] | None) -> TagTable:
    """A table from each row's id and tags: a collection, ``{tag: count}``, one tag, or nothing."""
    items, rows = encode(ids, "item")
    lists = [_tags_held(items[row], value) for row, value in zip(rows.tolist(), held, strict=True)]
    tags, codes = encode([tag for each in lists for tag in each], "tag")
    pairs = np.repeat(np.arange(len(rows)), np.array(list(map(len, lists)), dtype=np.int64)), codes
    return tags_from_pairs(items, rows, tags, pairs, **per_row)


def tags_from_categories(
    ids: Sequence[Label], attributes: Mapping[Any, Sequence[Any]], **per_row: Sequence[Label] | None
) -> TagTable:
    """A category becomes the tag ``name=value``, a true flag the tag ``name``, and a list its own tags."""
    held: list[list[Label]] = [[] for _ in ids]
    spelt = {name: _categories(values) for name, values in attributes.items()}
    # A lone column of 0 and 1 more likely holds two classes, and each needs a tag.
    binary = [column for column in spelt.values() if column.names and set(column.names) <= {"0", "1"}]
    flag_values = {"true", "false", "0", "1"} if len(binary) > 1 else {"true", "false"}
    left_out = []
    for name, column in spelt.items():
        texts = column.by_row()
        if any(map(is_collection, attributes[name])):
            tags = [_tags_held(item, value) for item, value in zip(ids, attributes[name], strict=True)]
        elif len(column.names) == len(ids) > 2 or has_fractions(column.names):
            left_out.append(name)
            continue
        elif set(map(str.lower, column.names)) <= flag_values:
            tags = [[str(name)] if text and truth_of(text) else [] for text in texts]
        else:
            tags = [[] if text is None else [f"{name}={text}"] for text in texts]
        for of_item, more in zip(held, tags, strict=True):
            of_item += more
    notes = []
    if left_out:
        notes.append(
            f"Left out {counted(len(left_out), 'attribute')} of names or measurements: {preview(left_out)}."
        )
    if not any(held):
        raise InputError(" ".join(["No attribute holds categories or tags.", *notes]))
    return replace(tags_from_rows(ids, held, **per_row), notes=tuple(notes))


def _categories(values: Sequence[Any]) -> Categories:
    cells = ["" if is_collection(value) else as_cell(value) for value in values]
    return without_gaps(Categories.of(cells, np.arange(len(cells))))


def _tags_held(item: Label, value: Any) -> list[Label]:
    if isinstance(value, Mapping):
        for tag, count in value.items():
            if (number := to_float(count)) is None or not 0 <= number < np.inf:
                fault = f"{count!r}, not a number" if number is None else fault_of(number)
                raise InputError(f"The count of tag {str(tag)!r} for item {str(item)!r} is {fault}.")
        value = [tag for tag, count in value.items() if float(count)]
    tags = as_list(value) if is_collection(value) else [value]
    if nested := [tag for tag in tags if isinstance(tag, list | dict | set)]:
        raise InputError(f"Item {str(item)!r} has a {type(nested[0]).__name__} where a tag should be.")
    return [tag for tag in tags if not is_missing(tag) and tag != ""]


def tags_from_pairs(
    items: Sequence[Label],
    item_of_row: np.ndarray,
    tags: Sequence[Label],
    pairs: tuple[np.ndarray, np.ndarray],
    clusters: Sequence[Label] | None = None,
    periods: Sequence[Label] | None = None,
) -> TagTable:
    """A table from (row, position in `tags`) pairs. Rows of one item, and one period, are merged.

    `clusters` and `periods` have an entry for each row. The tags are sorted, so that every form of the
    same data gives the same problem.
    """
    if len(items) == 0:
        raise InputError("The tags have no items.")
    named = None
    if clusters is not None:
        named = group_pairs(zip((items[at] for at in item_of_row.tolist()), clusters, strict=True))
    row_periods = None
    if periods is not None:
        names, period_of_row = encode(periods, "period")
        keys, item_of_row = np.unique(period_of_row * len(items) + item_of_row, return_inverse=True)
        row_periods = tuple(names[at] for at in (keys // len(items)).tolist())
        items = [items[at] for at in (keys % len(items)).tolist()]
    order = sorted(range(len(tags)), key=lambda at: natural_key(tags[at]))
    coordinates = item_of_row.astype(np.int32)[pairs[0]], np.argsort(order).astype(np.int32)[pairs[1]]
    incidence = sparse.csr_array((np.ones(len(pairs[0]), bool), coordinates), shape=(len(items), len(tags)))
    return TagTable(tuple(items), tuple(tags[at] for at in order), incidence, named, (), row_periods)


def _from_frame(frame: "pd.DataFrame") -> TagTable:
    if frame.empty:
        return tags_from_rows(as_list(frame.index), [()] * len(frame))
    sheet = frame_columns(frame)
    usual = {"clusters": sheet.known(["cluster"]), "periods": sheet.known(["period"])}
    columns = tag_columns(sheet, {name: at for name, at in usual.items() if at is not None})
    if sheet.has_row_labels and not _overrules_index(sheet, columns.item):
        columns = tag_columns(sheet, columns.per_row, find_ids=False)
    ids = sheet.ids(columns.item)
    per_row = {name: sheet.columns[at].labels() for name, at in columns.per_row.items()}
    label = node_label_column(sheet, columns)
    rest = [at for at in columns.rest if at != label]
    form = "categories" if label is not None else form_with_header(sheet, columns)
    if form == "categories":
        return tags_from_categories(
            ids, {sheet.names[at]: sheet.columns[at].labels() for at in rest}, **per_row
        )
    if form == "lines":
        return tags_from_rows(ids, zip(*(sheet.columns[at].labels() for at in rest), strict=True), **per_row)
    tag = named_tag_column(sheet, rest)
    if form == "long" or (form is None and tag is not None):
        return tags_from_rows(ids, _counted_tags(sheet, rest[0] if tag is None else tag), **per_row)
    return _from_wide_frame(frame.iloc[:, rest], ids, per_row)


def _overrules_index(sheet: Columns, item: int | None) -> bool:
    """Beside an index that names the rows, a column holds the ids only if it is called so."""
    if item is None or column_names.plain(sheet.names[item]) not in column_names.ITEM:
        return False
    is_long = named_tag_column(sheet, range(len(sheet.names))) is not None
    return is_long or not sheet.holds_numbers(item) or (sheet.is_unique(item) and not sheet.is_binary(item))


def _counted_tags(sheet: Columns, tag: int) -> list[Any]:
    held = sheet.columns[tag].labels()
    count = sheet.known(column_names.WEIGHT, [tag])
    if count is None or any(map(is_collection, held)):
        return held
    return [{name: number} for name, number in zip(held, sheet.columns[count].labels(), strict=True)]


def _from_wide_frame(cells: "pd.DataFrame", ids: Sequence[Label], per_row: Mapping[str, Any]) -> TagTable:
    tags = as_labels(cells.columns, "tag")
    matrix = cells.sparse.to_coo() if tags and hasattr(cells, "sparse") else cells.to_numpy()
    if not per_row:
        as_labels(ids, "item")
    try:
        rows, places = float_matrix(matrix, "tag table", ids, tags, negative=False).nonzero()
    except InputError as error:
        advice = "For a table of measurements, use DescriptionProblem.from_table."
        raise type(error)(f"{error} {advice}") from None
    items, item_of_row = encode(ids, "item")
    return tags_from_pairs(items, item_of_row, tags, (rows, places), **per_row)
