"""Giving new items the clusters of a cover of vectors or of a table, by their distances."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from neotag.blas import one_blas_thread
from neotag.data.columns import Columns, TableLike
from neotag.data.new_rows import as_new_rows
from neotag.data.table import Roles, TypedTable
from neotag.data.values import as_pandas, is_pandas
from neotag.errors import InputError, named
from neotag.evaluation.centres import assigned, centres_of
from neotag.evaluation.prediction import warn_of
from neotag.labels import Label, counted, preview, spell
from neotag.problems.clusters import Clusters, as_clusters
from neotag.problems.distances import Matrix, squared_distances
from neotag.problems.encoding import encoded
from neotag.problems.table import table_with_clusters
from neotag.problems.vectors import Vectors, as_vectors, vectors_from_matrix
from neotag.results import Cover
from neotag.results.columns import Encoding, Role, SavedColumn
from neotag.results.placement import Space

if TYPE_CHECKING:
    import pandas as pd

# Distances between new and clustered items are held this many at a time.
_MOST_PAIRS = 5_000_000


@dataclass(frozen=True, eq=False)
class Placed:
    """`members` is boolean, `items` x the cover's clusters. `truth` has the true clusters, if known."""

    items: tuple[Label, ...]
    members: np.ndarray
    truth: Clusters | None
    notes: tuple[str, ...]

    def to_frame(self, cover: Cover) -> "pd.DataFrame":
        import pandas as pd

        items = pd.Index(self.items, name="item", tupleize_cols=False)
        return pd.DataFrame(self.members, items, pd.Index(cover.named_clusters(), name="cluster"))


def predict(cover: Cover, new: Any, fitted: Any = None) -> "pd.DataFrame":
    placed = place(cover, new, fitted)
    warn_of(placed.notes)
    return placed.to_frame(cover)


def place(cover: Cover, new: Any, fitted: Any = None, clusters: Any = None) -> Placed:
    """`fitted` is the data that was clustered, and `clusters` are the new items' true ones."""
    space = space_of(cover)
    if cover.centres is None and fitted is None:
        option = named("fitted", flag="--fitted FILE")
        raise InputError(f"{_why_no_centres(cover)} Give the data that was clustered, with {option}.")
    points, truth = _points(space, new, clusters)
    centres = cover.centres
    with one_blas_thread():
        if centres is None:
            known = _clustered_points(cover, space, fitted)
            if not _has_means(cover):
                members = cover.memberships()[_nearest(points.values, known)]
                return Placed(points.ids, members, truth, points.notes)
            centres = centres_of(known, sparse.csr_array(cover.memberships()), np.ones(len(cover.items)))
        members = assigned(centres, points.values)
    notes = list(points.notes)
    if centres.agreement < 1:
        notes.append(
            f"Distances give {np.floor(1000 * centres.agreement) / 10:g}% of the cover's own items exactly "
            f"their clusters; the others differ because of {_cause_of_disagreement(cover)}."
        )
    return Placed(points.ids, members, truth, tuple(notes))


def space_of(cover: Cover) -> Space:
    if not cover.clusters:
        raise InputError(f"There are no clusters to assign to: the cover's status is {cover.status}.")
    if cover.space is not None:
        return cover.space
    if cover.parameters.get("data") == "graph":
        cause = "These are the clusters of a graph, whose nodes have no coordinates"
    elif cover.parameters.get("kernel") == "precomputed":
        cause = "These clusters come from a kernel matrix, which says nothing of new items"
    else:
        raise InputError("This cover was saved without its means, by an earlier release; cluster again.")
    raise InputError(f"{cause}. Describe the clusters, and apply their rules instead.")


def _has_means(cover: Cover) -> bool:
    return cover.parameters.get("kernel") == "linear" and "objective" not in cover.parameters


def _why_no_centres(cover: Cover) -> str:
    if _has_means(cover):
        return "The clusters' means have too many coordinates to be kept in the result."
    objective = cover.parameters.get("objective")
    model = "the RBF kernel" if objective is None else f"the objective {objective}"
    return (
        f"Under {model} the clusters do not lie around their means, so a new item gets the clusters of "
        "the nearest item that was clustered."
    )


def _cause_of_disagreement(cover: Cover) -> str:
    if cover.parameters.get("constraints"):
        return "its constraints, which do not bind new items"
    if cover.parameters.get("weighted"):
        return "their weights, which new items lack"
    return "ties, or a search that ended before every item was with its nearest means"


def _points(space: Space, data: Any, clusters: Any = None) -> tuple[Vectors, Clusters | None]:
    """The rows as they would have been clustered, and their true clusters."""
    if space.encoding is None:
        points = _named_columns(data, space) or _in_order(as_vectors(data), space)
        truth = None if clusters is None else as_clusters(clusters, points.ids)
    else:
        points, truth = _encoded_rows(space.encoding, data, clusters)
    if space.scales is None:
        return points, truth
    scaled = points.values / np.array(space.scales)
    return replace(
        points, values=scaled if isinstance(scaled, np.ndarray) else sparse.csr_array(scaled)
    ), truth


def _encoded_rows(encoding: Encoding, table: TableLike, clusters: Any) -> tuple[Vectors, Clusters | None]:
    if isinstance(table, Vectors):
        raise InputError("These are the clusters of a table, so give the new items as a table too.")

    def read(table: TableLike, roles: Roles) -> TypedTable:
        return as_new_rows(table, encoding.columns, encoding.encoded, roles)

    typed, truth = table_with_clusters(table, clusters, read=read)
    notes = list(typed.notes)
    if gaps := [name for name, column in typed.columns.items() if column.has_gaps()]:
        notes.append(
            f"Filled the gaps of {counted(len(gaps), 'column')} with the saved mean: {preview(gaps)}."
        )
    return Vectors(typed.items, encoded(typed, encoding), notes=tuple(notes)), truth


def _named_columns(data: Any, space: Space) -> Vectors | None:
    """A table is read by the saved names of the columns, so that no column's purpose is guessed again."""
    table = as_pandas(data)
    if space.features is None or not (is_pandas(table) or isinstance(table, Columns)):
        return None
    saved = dict.fromkeys(space.features, SavedColumn(Role.NUMBER))
    typed = as_new_rows(table, saved, space.features)
    return vectors_from_matrix(
        np.array(list(typed.features.values())).T, typed.items, space.features, typed.notes
    )


def _in_order(points: Vectors, space: Space) -> Vectors:
    """Columns with names are found by them, and others by their position."""
    if space.features is not None and points.features is not None:
        position = {name: at for at, name in enumerate(points.features)}
        if absent := [name for name in space.features if name not in position]:
            raise InputError(f"The new items lack {counted(len(absent), 'feature')}: {preview(absent)}.")
        return replace(points, values=points.values[:, [position[name] for name in space.features]])
    if points.values.shape[1] != space.width:
        raise InputError(
            f"The clusters were found among {counted(space.width, 'feature')}, "
            f"but the new items have {points.values.shape[1]:,}."
        )
    return points


def _clustered_points(cover: Cover, space: Space, fitted: Any) -> Matrix:
    """A row for each of the cover's items."""
    points, _ = _points(space, fitted)
    row = {text: at for at, text in enumerate(spell(points.ids))}
    if absent := [item for item in spell(cover.items) if item not in row]:
        raise InputError(
            f"{named('fitted')} should be the data that was clustered, but lacks "
            f"{counted(len(absent), 'item')}: {preview(absent)}."
        )
    return points.values[[row[item] for item in spell(cover.items)]]


def _nearest(points: Matrix, known: Matrix) -> np.ndarray:
    """For each point, the position of the nearest of the `known` ones."""
    if sparse.issparse(points) != sparse.issparse(known):
        points = sparse.csr_array(points)
        known = sparse.csr_array(known)
    step = max(1, _MOST_PAIRS // known.shape[0])
    blocks = (points[start : start + step] for start in range(0, points.shape[0], step))
    return np.concatenate([squared_distances(block, known).argmin(axis=1) for block in blocks])
