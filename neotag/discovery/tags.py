"""Whether a graph's tags help to find its clusters."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from neotag.problems.objectives import Context, Network
from neotag.solvers.clustering.communities.groups import groups, weighted_tags
from neotag.solvers.clustering.communities.partition import Structure, modularity
from neotag.solvers.clustering.levels import Level, renumbered

_SAMPLED_EDGES = 50_000
_HELD_OUT = 0.15
# Below this, the tags of linked nodes are hardly more alike than those of any two.
_LEAST_AGREEMENT = 0.05
# Tags may choose among groupings that keep this share of the modularity to be expected.
_KEPT = 0.9


def do_tags_help(network: Network, k: int | None, context: Context) -> tuple[bool, str]:
    """The answer, and the reason for it."""
    agreement = tag_agreement(network)
    if agreement < _LEAST_AGREEMENT:
        return False, f"linked nodes have little in common: their tags agree by {agreement:.2f}"
    structure = context.shared(Structure, network.adjacency)
    count = k or structure.natural.communities
    _, own, best = structure.at(1)
    if context.run.should_stop:
        return False, "the run was stopped before they could be tried"
    if 2 * count <= own:
        # Joining many communities into k loses about 1 / k of the modularity, whichever way it is done.
        expected = best * (1 - 1 / count)
        if _modularity(network.adjacency, groups(network, count, context)) >= _KEPT * expected:
            return True, (
                f"linked nodes' tags agree by {agreement:.2f}, and the edges leave open how to join "
                f"{own} communities into {count}"
            )
    contest = held_out_contest(network, count, context)
    scores = f"{contest.with_tags:.3f} with them and {contest.without:.3f} without"
    return contest.with_tags > contest.without, f"on held-out edges, modularity is {scores}"


def tag_agreement(network: Network) -> float:
    """How alike the tags of linked nodes are: 0 as for any two nodes, 1 if they are the same."""
    tags, adjacency = weighted_tags(network), network.adjacency
    edges = np.unique(np.linspace(0, adjacency.nnz - 1, _SAMPLED_EDGES).astype(int))
    first, second = (
        tags[np.searchsorted(adjacency.indptr, edges, "right") - 1],
        tags[adjacency.indices[edges]],
    )
    by_chance, itself = first.mean(axis=0) @ second.mean(axis=0), first.power(2).sum() / len(edges)
    return float(((first * second).sum() / len(edges) - by_chance) / max(itself - by_chance, 1e-6))


def _modularity(adjacency: sparse.csr_array, labels: np.ndarray) -> float:
    return modularity(Level.of(adjacency).contracted(renumbered(labels)))


class Contest(NamedTuple):
    """The modularity, on edges that they were not shown, of clusters made with and without the tags."""

    with_tags: float
    without: float


def held_out_contest(network: Network, k: int, context: Context) -> Contest:
    edges, rng = sparse.triu(network.adjacency, format="coo"), np.random.default_rng(0)
    held = rng.random(edges.nnz) < _HELD_OUT
    # Every node keeps an edge.
    left = np.bincount(np.concatenate([edges.row[~held], edges.col[~held]]), minlength=edges.shape[0])
    held &= (left[edges.row] > 0) & (left[edges.col] > 0)
    if not held.any():
        return Contest(0.0, 0.0)
    halves = (
        sparse.csr_array((edges.data[at], (edges.row[at], edges.col[at])), edges.shape)
        for at in (~held, held)
    )
    shown, hidden = (sparse.csr_array(half + half.T) for half in halves)
    return Contest(
        *(_modularity(hidden, groups(Network(shown, tags), k, context)) for tags in (network.tags, None))
    )
