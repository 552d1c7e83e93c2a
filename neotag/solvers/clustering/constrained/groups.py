"""The groups of items that the constrained search moves as one."""

import numpy as np
from scipy import sparse

from neotag.models.clustering.constraints.arrays import ConstraintArrays, OwnInequalities, joined
from neotag.models.clustering.kernel import Kernel
from neotag.solvers.clustering.constrained.sweep import FIRST_SIZE, Csr, Groups
from neotag.solvers.clustering.levels import Level, coarsen
from neotag.solvers.clustering.task import Task

# A region holds at most this share of an average cluster's volume.
_LARGEST_REGION = 0.25


def _csr(matrix: sparse.sparray) -> Csr:
    matrix = sparse.csr_array(matrix)
    return Csr(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), matrix.data.astype(float))


def _inner_links(kernel: Kernel, members: sparse.csr_array) -> np.ndarray:
    """``(s g)' M (s g)`` for each group g."""
    links = members @ (kernel.weights * kernel.bare_diagonal)
    several = np.diff(members.indptr) > 1
    if several.any():
        scaled = sparse.csr_array(members[several] * kernel.root_weights)
        sums = scaled @ kernel.matrix
        links[several] = ((sums if kernel.factored else scaled) * sums).sum(axis=1)
    return links


def _apart(cannot_link: np.ndarray, labels: np.ndarray) -> Csr:
    """For each group, the items outside it that it cannot be with, and the numbers of those links."""
    links = np.flatnonzero(labels[cannot_link[:, 0]] != labels[cannot_link[:, 1]])
    ends = cannot_link[links].ravel()
    other_ends = cannot_link[links, ::-1].ravel()
    order = np.argsort(labels[ends], kind="stable")
    starts = np.searchsorted(labels[ends][order], np.arange(labels.max() + 2))
    return Csr(starts, other_ends[order], np.repeat(links, 2)[order].astype(float))


def _own_terms(own: OwnInequalities, labels: np.ndarray, k: int) -> tuple[Csr, Csr]:
    """The coefficients of the user's inequalities: by (group, cluster), and by a cluster's size."""
    if len(own.lower) == 0:
        nothing = Csr(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        return nothing, nothing
    first_own = FIRST_SIZE + k
    sums = first_own + len(own.lower)
    cells, sizes = own.on_cells.tocoo(), own.on_sizes.tocoo()
    items, clusters = np.divmod(cells.col, k)
    group_cells = labels[items].astype(np.int64) * k + clusters
    cell_count = (int(labels.max()) + 1) * k
    by_cell = sparse.coo_array((cells.data, (group_cells, first_own + cells.row)), (cell_count, sums))
    by_size = sparse.coo_array((sizes.data, (sizes.col, first_own + sizes.row)), (k, sums))
    return _csr(by_cell), _csr(by_size)


def groups_of(task: Task, constraints: ConstraintArrays, labels: np.ndarray) -> Groups:
    """The groups that `labels` number. Items with a must-link between them have the same label."""
    model = task.model
    members = sparse.csr_array((np.ones(model.n), (labels, np.arange(model.n))))
    most = min(constraints.max_memberships, 1 + model.assignments - model.min_covered)
    by_cell, by_size = _own_terms(constraints.own_inequalities, labels, model.k)
    return Groups(
        members=_csr(members),
        inner_links=_inner_links(model.kernel, members),
        most=np.where(members @ ~constraints.barred[constraints.groups], most, 0),
        apart=_apart(constraints.cannot_link, labels),
        link_penalty=np.zeros(len(constraints.cannot_link)),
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
    kernel = task.model.kernel
    # Nodes in the same clusters have the same bytes, and so get the same side.
    packed = np.packbits(membership, axis=1)
    sides = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
    roots = sparse.diags_array(kernel.root_weights)
    graph = Level.of(sparse.csr_array(roots @ kernel.matrix @ roots))
    share = _LARGEST_REGION / task.model.k
    labels = np.arange(kernel.n)
    found: list[np.ndarray] = []
    for merged, level in coarsen(graph, task.rng, task.run, largest_share=share, sides=sides, passes=2):
        labels = merged[labels]
        found.insert(0, joined(labels[constraints.must_link], level.n)[labels])
    return found
