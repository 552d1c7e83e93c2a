"""Which item has which tag."""

import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.attributes import DRAWING, attributes_of, is_graph
from neotag.data.cells import has_fractions
from neotag.data.origin import Origin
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
    spelt = {name: [_category(value) for value in values] for name, values in attributes.items()}
    distinct = {name: set(filter(None, texts)) for name, texts in spelt.items()}
    # A lone column of 0 and 1 more likely holds two classes, and each needs a tag.
    several = sum(values <= {"0", "1"} for values in distinct.values() if values) > 1
    flag_values = {"true", "false", *(("0", "1") if several else ())}
    left_out = []
    for name, texts in spelt.items():
        if any(map(is_collection, attributes[name])):
            tags = [_tags_held(item, value) for item, value in zip(ids, attributes[name], strict=True)]
        elif len(distinct[name]) == len(ids) > 2 or has_fractions(distinct[name]):
            left_out.append(name)
            continue
        elif set(map(str.lower, distinct[name])) <= flag_values:
            tags = [[str(name)] if (text or "").lower() in ("1", "true") else [] for text in texts]
        else:
            tags = [[] if text is None else [f"{name}={text}"] for text in texts]
        for of_item, more in zip(held, tags, strict=True):
            of_item += more
    notes = (
        f"Left out {counted(len(left_out), 'attribute')} of names or measurements: {preview(left_out)}.",
    )
    if not any(held):
        raise InputError(" ".join(["No attribute holds categories or tags.", *notes[: len(left_out)]]))
    return replace(tags_from_rows(ids, held, **per_row), notes=notes[: len(left_out)])


def _category(value: Any) -> str | None:
    if is_collection(value) or is_missing(value) or value == "":
        return None
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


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


def _from_frame(frame: Any) -> TagTable:
    names = as_list(frame.columns)

    def is_binary(at: int) -> bool:
        return frame.iloc[:, at].dtype.kind in "biuf" and bool(frame.iloc[:, at].isin([0, 1]).all())

    def is_numeric(at: int) -> bool:
        return frame.iloc[:, at].dtype.kind in "biuf"

    roles = {
        "clusters": column_names.find_column(names, ["cluster"]),
        "periods": column_names.find_column(names, ["period"]),
    }
    item = column_names.find_column(names, column_names.ITEM)
    tag = column_names.find_column(names, column_names.TAG + column_names.TAG_LIST)
    rest = [at for at in range(len(names)) if at not in (item, *roles.values())]
    # Among many numeric columns, one called "topic" or "user" is a tag like the others.
    if tag is not None and len(rest) > 1 and all(map(is_numeric, rest)) and (len(rest) > 3 or is_binary(tag)):
        tag = None
    if tag is None and item is not None and is_numeric(item) and (item > 0 or frame.index.dtype.kind == "O"):
        unique = frame.iloc[:, item].is_unique and not is_binary(item)
        item, rest = (item, rest) if unique else (None, sorted([item, *rest]))
    has_row_labels = frame.index.name is not None or frame.index.dtype.kind == "O"
    if item is None and len(rest) > 1 and not has_row_labels:
        first = rest[1] if rest[0] == tag else rest[0]
        if tag is not None or not is_numeric(first) or column_names.names_ids(names[first]):
            item, rest = first, [at for at in rest if at != first]
    if tag is None and len(rest) == 1 and not is_binary(rest[0]):
        tag = rest[0]
    ids = as_list(frame.index if item is None else frame.iloc[:, item])
    per_row = {role: as_list(frame.iloc[:, at]) for role, at in roles.items() if at is not None}
    if tag is not None:
        held = as_list(frame.iloc[:, tag])
        if (count := column_names.find_column(names, column_names.WEIGHT)) is not None and not any(
            map(is_collection, held)
        ):
            held = [{name: number} for name, number in zip(held, as_list(frame.iloc[:, count]), strict=True)]
        return tags_from_rows(ids, held, **per_row)
    tags = as_labels([names[at] for at in rest], "tag")
    cells = frame.iloc[:, rest]
    matrix = cells.sparse.to_coo() if hasattr(cells, "sparse") and rest else cells.to_numpy()
    if not per_row:
        as_labels(ids, "item")
    try:
        pairs = float_matrix(matrix, "tag table", ids, tags, negative=False).nonzero()
    except InputError as error:
        raise type(error)(
            f"{error} For a table of measurements, use DescriptionProblem.from_table."
        ) from None
    items, item_of_row = encode(ids, "item")
    return tags_from_pairs(items, item_of_row, tags, (pairs[0], pairs[1]), **per_row)
