"""Named clusters, from the forms in which people hold them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from neotag.data import column_names
from neotag.data.attributes import attributes_of, igraph_names, is_graph, is_igraph
from neotag.data.cluster_columns import cluster_columns
from neotag.data.columns import frame_columns
from neotag.data.origin import Origin
from neotag.data.values import (
    as_labels,
    as_list,
    as_pandas,
    float_matrix,
    is_collection,
    is_missing,
    is_pandas,
    natural_key,
    refuse_path,
)
from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.results import Cover, Explanation


class Clusters(dict[Label, tuple[Label, ...]]):
    """``{name: ids}``, with `notes` on how it was read, and the `cover` if it is a result of neotag."""

    notes: tuple[str, ...] = ()
    origin: Origin | None = None
    cover: Cover | None = None


def as_clusters(clusters: Any, items: Sequence[Label] | None = None) -> Clusters:
    """Convert clusters in any of the forms below, leaving them untouched.

    A cover; ``{cluster: ids}``; ``{id: cluster}`` or such a Series; a list of collections of ids; a
    DataFrame of (item, cluster) pairs or of 0/1 memberships; an array with a label, or a boolean
    row, for each of `items`; igraph's or leidenalg's clustering or cover; the result of Infomap or CDlib;
    a fitted scikit-learn estimator; a graph whose nodes name their clusters.
    """
    refuse_path(clusters, "read_clusters")
    if hasattr(clusters, "fit_predict"):
        clusters = getattr(clusters, "memberships_", getattr(clusters, "labels_", clusters))
    if isinstance(clusters, Explanation):
        clusters = clusters.clustering
    if isinstance(clusters, Cover):
        if not clusters.clusters:
            raise InputError(f"The cover has no clusters: its status is {clusters.status}.")
        named = Clusters(clusters.named_clusters())
        named.cover = clusters
        return named
    if _library_of(clusters) == "infomap":
        return _from_infomap(clusters)
    if _library_of(clusters) == "cdlib":
        return as_clusters(clusters.communities)
    if is_graph(clusters):
        return _from_attribute(*attributes_of(clusters))
    if is_igraph(getattr(clusters, "graph", None)):  # its members are the vertices' numbers
        names = igraph_names(clusters.graph)[0]
        return _from_mapping({str(at): [names[v] for v in members] for at, members in enumerate(clusters)})
    if is_pandas(clusters := as_pandas(clusters)):
        return _from_frame(clusters)
    if is_pandas(clusters, "Series") and not any(map(is_collection, clusters)):
        return group_pairs(zip(as_list(clusters.index), as_list(clusters), strict=True))
    if (isinstance(clusters, Mapping) and not sparse.issparse(clusters)) or is_pandas(clusters, "Series"):
        return _from_mapping(clusters)
    if not is_collection(clusters):
        raise InputError(f"Clusters cannot be made from a value of type {type(clusters).__name__}.")
    if sparse.issparse(clusters) or _is_membership_matrix(clusters, items):
        return _from_memberships(
            clusters, _row_ids(clusters.shape[0], items), spell(range(clusters.shape[1]))
        )
    entries = as_list(clusters)
    if not any(map(is_collection, entries)):
        return group_pairs(zip(_row_ids(len(entries), items), entries, strict=True))
    if isinstance(clusters, set | frozenset):
        entries.sort(key=lambda members: sorted(spell(members)))
    return _from_mapping({str(number): members for number, members in enumerate(entries)})


def _library_of(value: object) -> str:
    """The package that defines its class, which neotag itself need not have."""
    return type(value).__module__.partition(".")[0]


def _from_infomap(found: Any) -> Clusters:
    """The top modules of an `Infomap` that has run, or of the result that its `run` returns."""
    modules = found.get_modules() if hasattr(found, "get_modules") else found.modules()
    names = found.names
    return group_pairs((names.get(node, node), module) for node, module in modules.items())


def _from_attribute(ids: Sequence[Label], attributes: Mapping[Any, Sequence[Any]]) -> Clusters:
    names = list(attributes)
    found = 0 if len(names) == 1 else column_names.find_column(names, column_names.CLUSTER_ATTRIBUTE)
    if found is None:
        raise InputError(
            f"The nodes have the attributes {preview(names)}; choose one with "
            "neotag.node_attributes(graph)[NAME]."
            if names
            else "The nodes of this graph have no attributes."
        )
    held = (value if is_collection(value) else [value] for value in attributes[names[found]])
    return group_pairs((item, name) for item, own in zip(ids, held, strict=True) for name in own)


def group_pairs(pairs: Iterable[tuple[Label, Any]]) -> Clusters:
    """Clusters, sorted by name, from (item, cluster) pairs. A missing cluster puts its item in none."""
    names: dict[str, Label] = {}
    members: dict[str, dict[Label, None]] = {}
    for item, name in pairs:
        if not is_missing(name) and name != "":
            names.setdefault(str(name), name)
            members.setdefault(str(name), {})[item] = None
    return Clusters({names[text]: tuple(members[text]) for text in sorted(names, key=natural_key)})


def shared_id_notes(ids: Iterable[Label], others: Iterable[Label], what: str, other: str) -> list[str]:
    """Notes on the ids that only one of two inputs has. Having none in common is an error."""
    ours = dict.fromkeys(spell(ids))
    theirs = dict.fromkeys(spell(others))
    check_shared(ours, theirs, what, other)
    sides = ((ours, theirs, what, other), (theirs, ours, other, what))
    return [
        f"In {here} but not in {there}: {counted(len(only), 'item')} ({preview(only)})."
        for these, those, here, there in sides
        if (only := [item for item in these if item not in those])
    ]


def check_shared(ours: Mapping[str, Any], theirs: Mapping[str, Any], what: str, other: str) -> None:
    if ours.keys().isdisjoint(theirs):
        raise InputError(
            f"No id is in both {what} ({preview(list(ours), 3)}) and {other} ({preview(list(theirs), 3)}); "
            "ids are matched by their exact spelling."
        )


def _from_mapping(clusters: Any) -> Clusters:
    pairs = list(clusters.items())
    if pairs and not any(is_collection(value) for _, value in pairs):
        return group_pairs(pairs)
    named = Clusters()
    for name, (_, members) in zip(as_labels([name for name, _ in pairs], "cluster"), pairs, strict=True):
        if not is_collection(members):
            raise InputError(f"The members of cluster {str(name)!r} must be a list of ids, not {members!r}.")
        # The order of a set changes from one process to the next.
        ids = sorted(members, key=natural_key) if isinstance(members, set | frozenset) else as_list(members)
        if set(map(type, ids)) - {str, int} and any(map(is_missing, ids)):
            raise InputError(f"Cluster {str(name)!r} has a missing id.")
        named[name] = tuple(ids)
    if isinstance(clusters, Clusters):
        named.notes = clusters.notes
        named.cover = clusters.cover
    return named


def _is_membership_matrix(clusters: Any, items: Sequence[Label] | None) -> bool:
    if not isinstance(clusters, np.ndarray) or clusters.ndim != 2 or clusters.dtype.kind not in "biuf":
        return False
    one_row_an_item = items is None or len(items) == len(clusters)
    return clusters.dtype == bool or (one_row_an_item and bool(np.isin(clusters, (0, 1)).all()))


def _row_ids(rows: int, items: Sequence[Label] | None) -> Sequence[Label]:
    if items is not None and len(items) != rows:
        raise InputError(f"The clusters have {counted(rows, 'row')} for {counted(len(items), 'item')}.")
    return range(rows) if items is None else items


def _from_memberships(matrix: Any, ids: Sequence[Label], names: Sequence[Label]) -> Clusters:
    held = sparse.csc_array(float_matrix(matrix, "memberships", ids, names, negative=False))
    if (held.data != 1).any():
        raise InputError("A table of memberships must hold only 0 and 1.")
    rows = np.split(held.indices, held.indptr[1:-1])
    return Clusters({name: tuple(ids[at] for at in of) for name, of in zip(names, rows, strict=True)})


def _from_frame(frame: Any) -> Clusters:
    sheet = frame_columns(frame)
    is_narrow = sum(map(bool, sheet.names)) <= 2
    # Beside a column of clusters and others, such as a table's attributes, the index has the ids.
    has_clusters = sheet.known(column_names.CLUSTER + column_names.CLUSTER_LIST) is not None
    find_ids = frame.index.name is None if is_narrow else not (sheet.has_row_labels or has_clusters)
    columns = cluster_columns(sheet, find_ids=find_ids)
    ids = sheet.ids(columns.item)
    if columns.cluster is None:
        memberships = frame.iloc[:, columns.rest]
        if not columns.rest or not memberships.isin([0, 1]).all(axis=None):
            raise InputError(
                "A DataFrame of clusters needs the columns 'item' and 'cluster', or only 0 and 1."
            )
        return _from_memberships(memberships.to_numpy(), ids, list(memberships.columns))
    return group_pairs(
        (member, name)
        for members, held in zip(ids, as_list(frame.iloc[:, columns.cluster]), strict=True)
        for member in (members if isinstance(members, list | np.ndarray) else [members])
        for name in (held if is_collection(held) else [held])
    )
