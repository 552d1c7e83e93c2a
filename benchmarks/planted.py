"""Seeded data with planted overlapping clusters."""

import numpy as np
from scipy import sparse


def planted_memberships(n, k, overlap, outliers, rng):
    """Each item has one cluster, a share `overlap` a second one, and a share `outliers` none."""
    first = rng.integers(k, size=n)
    second = (first + rng.integers(1, k, size=n)) % k
    role = rng.random(n)
    membership = np.zeros((n, k), dtype=bool)
    membership[np.arange(n), first] = role >= outliers
    membership[np.arange(n), second] = role > 1 - overlap
    return membership


def planted_graph(n, edges, k, overlap=0.2, outliers=0.05, noise=0.1, seed=0):
    """An adjacency matrix with its truth. A share `noise` of the edges joins any two nodes.

    Outliers have as many edges as the others, to any nodes.
    """
    rng = np.random.default_rng(seed)
    membership = planted_memberships(n, k, overlap, outliers, rng)
    inside = round(edges * (1 - noise - 2 * outliers) / k)
    loose = np.flatnonzero(~membership.any(axis=1))
    strays = rng.choice(loose, round(2 * outliers * edges) if len(loose) else 0)
    ends = [rng.choice(np.flatnonzero(column), (2, inside)) for column in membership.T]
    ends.append(rng.integers(n, size=(2, edges - k * inside)))
    ends[-1][0, : len(strays)] = strays
    ends = np.hstack(ends).astype(np.int32)
    ends = ends[:, ends[0] != ends[1]]
    adjacency = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n, n))
    adjacency += adjacency.T
    adjacency.data[:] = 1
    return adjacency, membership


def planted_vectors(n, features, k, overlap=0.2, outliers=0.05, seed=0):
    """Points around the mean of their clusters' centres, with their truth. Outliers scatter widely."""
    rng = np.random.default_rng(seed)
    membership = planted_memberships(n, k, overlap, outliers, rng)
    counts = membership.sum(axis=1, keepdims=True)
    points = rng.standard_normal((n, features))
    points *= np.where(counts, 1.0, 3.0)
    points += (membership / np.maximum(counts, 1)) @ rng.standard_normal((k, features))
    return points, membership


def uneven_graph(n, k, degree=20, overlap=0.1, noise=0.2, seed=0):
    """Like the LFR benchmark: degrees follow a power law, and the clusters' sizes span a factor of six.

    A share `overlap` of the nodes divides its edges between two clusters, and `noise` of all go anywhere.
    """
    rng = np.random.default_rng(seed)
    shares = 6 ** rng.random(k)
    membership = np.zeros((n, k), dtype=bool)
    for count in (n, round(overlap * n)):
        membership[rng.permutation(n)[:count], rng.choice(k, count, p=shares / shares.sum())] = True
    wanted = np.minimum(1 + rng.pareto(2, n), 10)
    wanted *= degree / wanted.mean()
    pools = [(np.arange(n), noise * wanted)]
    each = (1 - noise) * wanted / membership.sum(axis=1)
    pools += [(np.flatnonzero(column), each[column]) for column in membership.T]
    ends = np.hstack(
        [rng.choice(nodes, (2, round(odds.sum() / 2)), p=odds / odds.sum()) for nodes, odds in pools]
    )
    ends = ends[:, ends[0] != ends[1]].astype(np.int32)
    adjacency = sparse.csr_array((np.ones(ends.shape[1]), tuple(ends)), shape=(n, n))
    adjacency += adjacency.T
    adjacency.data[:] = 1
    return adjacency, membership


def with_tags(membership, tags, each=10, telling=0.5, seed=0):
    """An items x tags matrix. A share `telling` of an item's tags is from its first cluster's twenty."""
    rng, n = np.random.default_rng(seed), len(membership)
    own = (20 * membership.argmax(axis=1)[:, None] + rng.integers(20, size=(n, each))) % tags
    held = np.where(rng.random((n, each)) < telling, own, rng.integers(tags, size=(n, each))).astype(np.int32)
    return sparse.csr_array((np.ones(held.size, bool), (np.arange(n).repeat(each), held.ravel())), (n, tags))
