"""Tables, tags and matrices in one form: a number for each item and feature."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.cells import truth_of
from neotag.data.table import Categories, Roles, TypedTable
from neotag.data.values import (
    as_labels,
    as_list,
    as_pandas,
    float_matrix,
    is_collection,
    is_pandas,
    refuse_path,
)
from neotag.errors import InputError, named
from neotag.labels import Label, counted, spell
from neotag.problems.clusters import Clusters, as_clusters
from neotag.problems.table import table_with_clusters
from neotag.problems.tags import TagTable, as_tag_table
from neotag.problems.vectors import Vectors
from neotag.results import Cover, Description, Explanation
from neotag.results.columns import Role

# Of a column with more categories, only this many of the commonest are features.
_MOST_CATEGORIES = 200


@dataclass(frozen=True, eq=False)
class Features:
    """Items x features. A tag, a flag or one value of a category is a *share*: 1 if an item has it, else 0.

    Attributes
    ----------
    values : NaN for a gap.
    columns : for each feature, the column that it comes from. None for tags.
    are_counts : the data came as a sparse matrix, where a zero means "absent".
    """

    items: tuple[Label, ...]
    names: tuple[Label, ...]
    values: sparse.csc_array
    is_share: np.ndarray
    columns: tuple[str, ...] | None = None
    are_counts: bool = False
    notes: tuple[str, ...] = ()

    def of_items(self, items: Sequence[Label]) -> Self:
        """The rows of these items. One that is not among them has no tag."""
        if spell(items) == spell(self.items):
            return self
        row = {text: at for at, text in enumerate(spell(self.items))}
        padded = sparse.vstack([self.values, sparse.csc_array((1, len(self.names)))], format="csr")
        rows = [row.get(text, len(row)) for text in spell(items)]
        return replace(self, items=tuple(items), values=sparse.csc_array(padded[rows]))


def features_and_clusters(
    data: Any, clusters: Any, roles: Roles | None = None, names: Sequence[Label] | None = None
) -> tuple[Features, Clusters]:
    """`names` are those of a matrix's columns. The clusters of a table may be one of its columns."""
    refuse_path(data, "read_table or neotag.read_tags")
    data = as_pandas(data)
    if isinstance(clusters, Description):
        clusters = clusters.members
    if isinstance(data, Vectors) and data.table is not None:
        data = data.table
    if names is not None and not _is_matrix(data):
        raise InputError(f"{named('features')} names the columns of a matrix; this data has its own names.")
    if _is_matrix(data) or isinstance(data, Vectors) or _is_sparse_frame(data):
        features = _of_matrix(data, names, clusters)
    elif _are_tags(data, clusters):
        tags = as_tag_table(data)
        features = _of_tags(tags)
        clusters = tags.clusters if clusters is None else clusters
    else:
        table, clusters = table_with_clusters(data, clusters, roles)
        features = _of_table(table)
        roles = None
    if roles:
        raise InputError(f"{named('roles')} applies only to a table.")
    if clusters is None:
        raise InputError("There are no clusters to profile: give them, or name a cluster column.")
    if isinstance(clusters, Clusters):
        return features, clusters
    return features, as_clusters(clusters, features.items)


def _is_matrix(data: Any) -> bool:
    return sparse.issparse(data) or (isinstance(data, np.ndarray) and data.dtype.kind in "biuf")


def _is_sparse_frame(data: Any) -> bool:
    return is_pandas(data) and not data.empty and hasattr(data, "sparse")


def _are_tags(data: Any, clusters: Any) -> bool:
    """A dict has tags if its keys are items, and a DataFrame if it has little but items and tags."""
    if isinstance(data, TagTable | list | tuple) or is_pandas(data, "Series"):
        return True
    if isinstance(data, Mapping):
        return _has_items_as_keys(data, clusters)
    if not is_pandas(data):
        return False
    columns = list(data.columns)
    item = column_names.find_column(columns, column_names.ITEM)
    tag = column_names.find_column(columns, column_names.TAG + column_names.TAG_LIST, [item])
    if item is None or tag is None:
        return False
    return column_names.plain(columns[tag]) in ("tag", "tags") or not data.iloc[:, item].is_unique


def _has_items_as_keys(data: Mapping[Any, Any], clusters: Any) -> bool:
    """Whether it is ``{item: tags}``, and not ``{column: values}``."""
    lengths = {len(held) if isinstance(held, Sequence | np.ndarray) else None for held in data.values()}
    if len(lengths) > 1 or any(isinstance(held, str | Set | Mapping) for held in data.values()):
        return True
    are_labels = isinstance(clusters, Sequence | np.ndarray) and not any(map(is_collection, clusters))
    if clusters is None or are_labels:
        return False
    keys = set(spell(data))
    return any(str(item) in keys for members in as_clusters(clusters).values() for item in members)


def _of_tags(tags: TagTable) -> Features:
    if tags.periods is not None:
        raise InputError(f"A profile is of one period at a time; leave out {named('period_column')}.")
    values = sparse.csc_array(tags.incidence, dtype=float)
    return Features(tags.items, tags.tags, values, np.ones(len(tags.tags), bool), notes=tags.notes)


def _of_matrix(data: Any, names: Sequence[Label] | None, clusters: Any) -> Features:
    ids = None
    notes: tuple[str, ...] = ()
    if isinstance(data, Vectors):
        ids = data.ids
        names = data.features
        notes = data.notes
        data = data.values
    elif is_pandas(data):
        ids = as_labels(data.index, "item")
        names = list(data.columns)
        if any(dtype.fill_value != 0 for dtype in data.dtypes):
            raise InputError("A sparse DataFrame must be filled with zeros; give it as a dense one.")
        data = data.sparse.to_coo()
    if data.ndim == 1:
        data = data.reshape((data.shape[0], 1))
    rows, width = data.shape
    if names is None:  # as for tags and tables
        names = range(width) if sparse.issparse(data) else [f"x{at}" for at in range(width)]
    if len(names := as_labels(names, "feature")) != width:
        raise InputError(f"There are {counted(len(names), 'name')} for {counted(width, 'column')}.")
    if sparse.issparse(data):
        values = sparse.csc_array(float_matrix(data, "matrix", ids, names))
    else:
        values = sparse.csc_array(np.where(np.isfinite(data), data, np.nan))
    others = sparse.csc_array((values.data != 1, values.indices, values.indptr), values.shape)
    return Features(
        items=tuple(_row_ids(rows, clusters) if ids is None else ids),
        names=names,
        values=values,
        is_share=others.sum(axis=0) == 0,
        columns=tuple(spell(names)),
        are_counts=sparse.issparse(data),
        notes=notes,
    )


def _row_ids(rows: int, clusters: Any) -> Sequence[Label]:
    """The rows of a matrix are in the order of a cover's items, or of a Series of labels."""
    if is_pandas(clusters, "Series") and len(clusters) == rows:
        ids = as_list(clusters.index)
    else:
        cover = cover_among(clusters)
        ids = [] if cover is None else list(cover.items)
    are_positions = set(spell(ids)) <= set(spell(range(rows)))
    return ids if len(ids) == rows and not are_positions else range(rows)


def cover_among(clusters: Any) -> Cover | None:
    """The result of neotag that these clusters are, if they are one."""
    if isinstance(clusters, Explanation):
        return clusters.clustering
    if isinstance(clusters, Clusters):
        return clusters.cover
    return clusters if isinstance(clusters, Cover) else None


def _of_table(table: TypedTable) -> Features:
    table.check_features()
    names: list[Label] = []
    columns = []
    is_share = []
    rows = []
    numbers = []
    notes = list(table.notes)
    for column, feature in table.features.items():
        if isinstance(feature, Categories) and len(feature.names) > _MOST_CATEGORIES:
            notes.append(f"Only the {_MOST_CATEGORIES} commonest values of {column!r} are profiled.")
        for name, values in _of_column(table, column):
            names.append(name)
            columns.append(column)
            is_share.append(isinstance(feature, Categories))
            rows.append(np.flatnonzero(values))
            numbers.append(values[rows[-1]])
    bounds = np.cumsum([0, *map(len, rows)])
    matrix = sparse.csc_array(
        (np.concatenate(numbers), np.concatenate(rows), bounds), (len(table.items), len(names))
    )
    return Features(table.items, tuple(names), matrix, np.array(is_share), tuple(columns), notes=tuple(notes))


def _of_column(table: TypedTable, name: str) -> Iterator[tuple[str, np.ndarray]]:
    """A number or a flag is one feature under the column's name. A category is one for each value."""
    feature = table.features[name]
    if not isinstance(feature, Categories):
        yield name, np.where(np.isfinite(feature), feature, np.nan)
        return
    gap = 0.0 if table.columns[name].is_tick else np.nan
    true = [code for code, value in enumerate(feature.names) if truth_of(value) == 1]
    if table.roles[name] is Role.FLAG and true:
        yield name, np.where(feature.codes < 0, gap, feature.codes == true[0])
        return
    commonest = np.argsort(-feature.counts(), kind="stable")[:_MOST_CATEGORIES]
    for code in np.sort(commonest).tolist():
        yield f"{name} = {feature.names[code]}", np.where(feature.codes < 0, gap, feature.codes == code)
