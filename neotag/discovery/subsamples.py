"""The same problem on part of its data: some of the rows, or some of the edges and tags."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.models.clustering.constraints.built_in import CannotLink, MustLink, Size
from neotag.problems.clustering import ClusteringProblem, ClusteringRequest
from neotag.problems.objectives import Network

# A subsample leaves out one of so many folds. Keeping 80% is the custom of consensus clustering.
FOLDS = 5


def own_constraints(problem: ClusteringProblem) -> list[ClusterConstraint]:
    """Those that the user wrote. They are code that may name any item, so they fit no subsample."""
    return [each for each in problem.constraints if each.kind == ClusterConstraint.kind]


def check_constraints(problem: ClusteringProblem) -> None:
    if own := own_constraints(problem):
        raise InputError(f"Cannot resample under a constraint of your own: {own[0]}.")


def subsamples(problem: ClusteringProblem, rng: np.random.Generator) -> Iterator[ClusteringRequest]:
    """An endless series of requests with the problem's objective, k and amounts."""
    whole = ClusteringRequest.of(problem)
    parts = _row_parts(whole.given, rng) if whole.given.network is None else _edge_parts(whole.given, rng)
    for part in parts:
        asked = whole.asked
        if asked.k is not None and asked.k > part.n:
            asked = asked._replace(k=part.n, overlap=0.0)
        yield ClusteringRequest(part, asked, whole.objective, _restated(problem, part))


def _kept(count: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Which of `count` things stay. The folds take turns, so that all things are left out equally often."""
    while True:
        fold_of = rng.permutation(count) % FOLDS
        for fold in range(FOLDS):
            # A single thing has to stay, or there would be no data.
            yield (fold_of != fold) | (count == 1)


def _row_parts(given: ClusteringProblem, rng: np.random.Generator) -> Iterator[ClusteringProblem]:
    for is_kept in _kept(given.n, rng):
        kept = np.flatnonzero(is_kept)
        data = given.data[kept]
        if given.kind == "kernel":
            data = data[:, kept]
        yield _with_items(given, kept, data, given.weights[kept])


def _edge_parts(given: ClusteringProblem, rng: np.random.Generator) -> Iterator[ClusteringProblem]:
    """Tags are thinned like edges. Otherwise clusters that rest on the tags would look perfectly stable."""
    assert given.network is not None
    edges = sparse.triu(given.network.adjacency, format="coo")
    tags = given.network.tags
    kept_tags = _kept(0 if tags is None else tags.nnz, rng)
    for kept_edges in _kept(edges.nnz, rng):
        upper = _thinned(edges, kept_edges)
        adjacency = upper + upper.T
        # As in the whole graph, a node without an edge is set aside.
        linked = np.flatnonzero(np.diff(adjacency.indptr))
        adjacency = adjacency[linked][:, linked]
        thinned_tags = None if tags is None else _thinned(tags.tocoo(), next(kept_tags))[linked]
        part = _with_items(given, linked, adjacency, abs(adjacency).sum(axis=1))
        yield replace(part, network=Network(adjacency, thinned_tags))


def _thinned(matrix: sparse.coo_array, is_kept: np.ndarray) -> sparse.csr_array:
    places = (matrix.row[is_kept], matrix.col[is_kept])
    return sparse.csr_array((matrix.data[is_kept], places), shape=matrix.shape)


def _with_items(
    given: ClusteringProblem, kept: np.ndarray, data: np.ndarray | sparse.csr_array, weights: np.ndarray
) -> ClusteringProblem:
    ids = tuple(given.ids[at] for at in kept)
    return replace(given, data=data, weights=weights, ids=ids, input_ids=ids, k=1, overlap=0.0, outliers=0.0)


def _restated(problem: ClusteringProblem, part: ClusteringProblem) -> tuple[ClusterConstraint, ...]:
    """The constraints among the items that are left, with sizes in proportion."""
    left = set(map(str, part.ids))
    share = part.n / problem.n
    constraints: list[ClusterConstraint] = []
    for constraint in problem.constraints:
        if isinstance(constraint, Size):
            least, most = constraint.limits(problem.n)
            constraints.append(Size(max(1, math.floor(least * share)), math.ceil(most * share)))
        elif isinstance(constraint, MustLink | CannotLink):
            if str(constraint.first) in left and str(constraint.second) in left:
                constraints.append(constraint)
        else:
            constraints.append(constraint)
    return tuple(constraints)
