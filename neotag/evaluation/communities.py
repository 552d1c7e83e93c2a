"""What a reader asks of a cover beside its objective. Time and memory are linear in the assignments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.jit import compiled
from neotag.problems import ClusteringProblem
from neotag.problems.distances import squared_distances, squared_lengths

NESTED_SHARE = 0.9
"""A cluster is nested in a larger one that holds this share of its members."""


class Assignments(NamedTuple):
    """The members of all clusters in a row: cluster c has ``items[starts[c]:starts[c + 1]]``."""

    items: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, clusters: Sequence[np.ndarray]) -> "Assignments":
        return cls(np.concatenate(clusters).astype(np.int64), np.cumsum([0, *map(len, clusters)]))

    @property
    def clusters(self) -> np.ndarray:
        """The cluster of each assignment."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def strongest(self, strengths: np.ndarray) -> np.ndarray:
        """A mask of one assignment for each item, its strongest. Ties go to the first cluster."""
        mask = np.bincount(self.items)[self.items] == 1
        shared = np.flatnonzero(~mask)
        order = shared[np.lexsort((-strengths[shared], self.items[shared]))]
        mask[order[np.diff(self.items[order], prepend=-1) != 0]] = True
        return mask


class Inside(NamedTuple):
    """What lies inside the clusters of a graph."""

    links: np.ndarray  # for each assignment, the weight of the node's edges to the cluster's members
    shared_links: np.ndarray  # the same, with each edge divided by the number of clusters of its far end
    pieces: np.ndarray  # for each cluster, its connected parts


@compiled
def _walk_clusters(
    pointers: np.ndarray, columns: np.ndarray, values: np.ndarray, cover: Assignments, shares: np.ndarray
) -> Inside:
    """A search through each cluster, which meets each of its edges once from either end."""
    items, starts = cover
    links, shared, pieces = np.zeros(len(items)), np.zeros(len(items)), np.zeros(len(starts) - 1, np.int64)
    place, seen, stack = np.full(len(shares), -1), np.zeros(len(items), np.bool_), np.empty_like(items)
    for cluster in range(len(pieces)):
        first, end = starts[cluster], starts[cluster + 1]
        for member in range(first, end):
            place[items[member]] = member  # places of earlier clusters stay, but are below `first`
        for root in range(first, end):
            depth = 0 if seen[root] else 1
            pieces[cluster] += depth
            stack[0], seen[root] = root, True
            while depth:
                depth -= 1
                member = stack[depth]
                for at in range(pointers[items[member]], pointers[items[member] + 1]):
                    other = place[columns[at]]
                    if other >= first:
                        links[member] += values[at]
                        shared[member] += values[at] * shares[columns[at]]
                        if not seen[other]:
                            stack[depth], seen[other] = other, True
                            depth += 1
    return Inside(links, shared, pieces)


def look_inside(graph: sparse.csr_array, cover: Assignments) -> Inside:
    shares = 1 / np.maximum(np.bincount(cover.items, minlength=graph.shape[0]), 1)
    return _walk_clusters(graph.indptr, graph.indices, graph.data, cover, shares)


def overlapping_modularity(degrees: np.ndarray, cover: Assignments, inside: Inside) -> float:
    """Modularity with each node divided equally among its clusters (Shen, Cheng, Cai and Hu, 2009).

    Without overlap it is Newman's. A node in no cluster counts as a cluster of its own.
    """
    counts, total = np.bincount(cover.items, minlength=len(degrees)), degrees.sum()
    shares = 1 / counts[cover.items]
    volumes = np.concatenate(
        [np.bincount(cover.clusters, shares * degrees[cover.items]), degrees[counts == 0]]
    )
    return float((shares * inside.shared_links).sum() / total - ((volumes / total) ** 2).sum())


def modularities(graph: sparse.csr_array, cover: Assignments, inside: Inside) -> dict[str, float]:
    """``modularity`` counts each node in its strongest cluster alone."""
    degrees, kept = graph.sum(axis=1), cover.strongest(inside.links)
    plain = overlapping = overlapping_modularity(degrees, cover, inside)
    if not kept.all():
        disjoint = Assignments(cover.items[kept], np.concatenate([[0], np.cumsum(kept)])[cover.starts])
        plain = overlapping_modularity(degrees, disjoint, look_inside(graph, disjoint))
    return {"modularity": plain, "overlapping_modularity": overlapping}


def nested_pairs(cover: Assignments) -> list[tuple[int, int]]:
    """(inner, outer) for each nested cluster, with the first that holds it."""
    members, sizes = (
        sparse.csr_array((np.ones(len(cover.items)), cover.items, cover.starts)),
        np.diff(cover.starts),
    )
    common, rank = sparse.coo_array(members @ members.T), np.argsort(np.argsort(-sizes, kind="stable"))
    nested = (common.data >= NESTED_SHARE * sizes[common.row]) & (rank[common.col] < rank[common.row])
    pairs = sorted(zip(common.row[nested].tolist(), common.col[nested].tolist(), strict=True), reverse=True)
    return sorted(dict(pairs).items())


def closeness(problem: ClusteringProblem, members: np.ndarray) -> np.ndarray:
    """``1 / (1 + d / mean d)``, with d each member's squared distance from the cluster's mean."""
    shares = problem.weights[members] / problem.weights[members].sum()
    points = problem.data[members]
    if problem.kind == "kernel":
        inside = points[:, members]
        pull = inside @ shares
        squared = np.maximum((inside.diagonal() - pull) - (pull - shares @ pull), 0)
    elif isinstance(points, np.ndarray):
        points -= shares @ points
        squared = squared_lengths(points)
    else:
        squared = squared_distances(points, (shares @ points)[None])[:, 0]
    return 1 / (1 + squared / (shares @ squared or 1))


def bridges(cover: Assignments, ties: np.ndarray) -> np.ndarray:
    """The items in several clusters, by falling sum of their `ties` to all but the strongest."""
    others = ~cover.strongest(ties)
    shared = np.unique(cover.items[others])
    return shared[np.argsort(-np.bincount(cover.items[others], ties[others])[shared], kind="stable")]


def most_typical(cover: Assignments, typicality: np.ndarray, count: int) -> list[np.ndarray]:
    """`count` members of each cluster, by falling `typicality`. A member of two clusters counts half."""
    memberships = np.bincount(cover.items)[cover.items]
    order = np.lexsort((-typicality / memberships, cover.clusters))
    return [members[:count] for members in np.split(cover.items[order], cover.starts[1:-1])]
