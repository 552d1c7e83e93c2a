"""The groups of items that the constrained search moves as one."""

import numpy as np
from scipy import sparse

from neotag.models.clustering.constraints.arrays import ConstraintArrays, joined
from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.constrained.sweep import FIRST_SIZE, Groups, SparseRows
from neotag.solvers.clustering.levels import Level, coarsen
from neotag.solvers.clustering.task import Task

# A region holds at most this share of an average cluster's volume.
_LARGEST_REGION = 0.25


def _sparse_rows(matrix: sparse.sparray) -> SparseRows:
    by_rows = sparse.csr_array(matrix)
    return SparseRows(
        by_rows.indptr.astype(np.int64), by_rows.indices.astype(np.int64), by_rows.data.astype(float)
    )


def _inner_links(kernel: Kernel, members: sparse.csr_array) -> np.ndarray:
    """``(s g)' M (s g)`` for each group g."""
    links, several = members @ (kernel.weights * kernel.bare_diagonal), np.diff(members.indptr) > 1
    if several.any():
        scaled = sparse.csr_array(members[several] * kernel.root_weights)
        sums = scaled @ kernel.matrix
        links[several] = ((sums if kernel.factored else scaled) * sums).sum(axis=1)
    return links


def groups_of(task: Task, constraints: ConstraintArrays, labels: np.ndarray) -> Groups:
    """The groups that `labels` number. Items with a must-link between them have the same label."""
    model, own = task.model, constraints.own_rows
    n, k, count = model.n, model.k, labels.max() + 1
    members = sparse.csr_array((np.ones(n), (labels, np.arange(n))), shape=(count, n))
    most = min(constraints.max_memberships, 1 + model.assignments - model.min_covered)

    links = np.flatnonzero(np.not_equal(*labels[constraints.cannot_link].T))
    ends, other_ends = constraints.cannot_link[links].ravel(), constraints.cannot_link[links, ::-1].ravel()
    order = np.argsort(labels[ends], kind="stable")
    starts = np.searchsorted(labels[ends][order], np.arange(count + 1))
    rivals = SparseRows(starts, other_ends[order], np.repeat(links, 2)[order].astype(float))

    by_cell = by_size = SparseRows(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
    if len(own.lower):
        first_own, rows = FIRST_SIZE + k, FIRST_SIZE + k + len(own.lower)
        cells, sizes = own.on_cells.tocoo(), own.on_sizes.tocoo()
        group_cells = labels[cells.col // k].astype(np.int64) * k + cells.col % k
        by_cell = _sparse_rows(
            sparse.coo_array((cells.data, (group_cells, first_own + cells.row)), (count * k, rows))
        )
        by_size = _sparse_rows(sparse.coo_array((sizes.data, (sizes.col, first_own + sizes.row)), (k, rows)))
    return Groups(
        members=_sparse_rows(members),
        inner_links=_inner_links(model.kernel, members),
        most=np.where(members @ ~constraints.barred[constraints.groups], most, 0),
        rivals=rivals,
        rival_weight=np.zeros(len(constraints.cannot_link)),
        own_by_cell=by_cell,
        own_by_size=by_size,
    )


def united(constraints: ConstraintArrays, membership: np.ndarray) -> np.ndarray:
    """Each group in the clusters where most of its items are."""
    linked = np.unique(constraints.must_link)
    groups = np.unique(constraints.groups[linked], return_inverse=True)[1]
    votes = np.zeros((groups.max(initial=-1) + 1, membership.shape[1]), dtype=np.int64)
    np.add.at(votes, groups, membership[linked])
    united = membership.copy()
    united[linked] = (2 * votes > votes.max(axis=1, keepdims=True))[groups]
    return united


def regions(task: Task, constraints: ConstraintArrays, membership: np.ndarray) -> list[np.ndarray]:
    """Each node's region in a graph, from the coarsest regions to the finest.

    A region is a tight set of nodes that are in the same clusters. One node at a time it would never change
    cluster, since the first to leave cuts many edges.
    """
    kernel, roots = task.model.kernel, sparse.diags_array(task.model.kernel.root_weights)
    rows = np.packbits(membership, axis=1)
    sides = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_inverse=True)[1]
    graph, share = Level.of(sparse.csr_array(roots @ kernel.matrix @ roots)), _LARGEST_REGION / task.model.k
    labels, found = np.arange(kernel.n), list[np.ndarray]()
    for merged, level in coarsen(graph, task.rng, task.run, largest_share=share, sides=sides, passes=2):
        labels = merged[labels]
        found.insert(0, joined(labels[constraints.must_link], level.n)[labels])
    return found
