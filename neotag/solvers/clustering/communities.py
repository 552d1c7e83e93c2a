"""The classic partitions of a graph that descriptions are often built on."""

import warnings

import numpy as np
from scipy import sparse

from neotag.labels import counted
from neotag.solvers.clustering.plan import Plan
from neotag.solvers.clustering.starts import leading_subspace, partition

_MAX_RESOLUTION = 1000


def louvain(plan: Plan) -> np.ndarray:
    """Louvain's k - 1 largest communities, and one cluster of all the others."""
    import networkx as nx

    kernel, k = plan.model.kernel, plan.model.k
    roots = sparse.diags_array(kernel.root_weights)
    graph = nx.from_scipy_sparse_array(roots @ kernel.rows @ roots)
    seed, resolution = int(plan.rng.integers(2**32)), 1.0
    while True:
        for communities in nx.community.louvain_partitions(graph, resolution=resolution, seed=seed):
            plan.run.report(f"{len(communities):,} communities")
            if plan.run.should_stop:
                break
        if len(communities) >= k or resolution > _MAX_RESOLUTION or plan.run.should_stop:
            break
        resolution *= 1.25
    if resolution > 1:
        plan.run.note(
            f"Louvain found fewer than {k} communities, so its resolution was raised to {resolution:.3g}."
        )
    if len(communities) > k:
        plan.run.note(
            f"Merged Louvain's {counted(len(communities) - k + 1, 'smallest part')} into one cluster."
        )
    labels = np.empty(kernel.n, dtype=np.int64)
    for place, nodes in enumerate(sorted(communities, key=lambda nodes: (-len(nodes), min(nodes)))):
        labels[list(nodes)] = min(place, k - 1)
    return partition(labels, k)


def spectral(plan: Plan) -> np.ndarray:
    """k-means on the unit-length rows of the k leading eigenvectors (Ng, Jordan and Weiss, 2001)."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize
    from threadpoolctl import threadpool_limits

    n, k = plan.model.n, plan.model.k
    # A few spare columns let the k-th eigenvector converge.
    vectors = leading_subspace(plan, min(n, k + 8), rounds=40, precision=1e-6)[:, -k:]
    tries = 1 if plan.run.should_stop else plan.restarts or 10
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # `partition` fills any empty cluster
        labels = KMeans(k, n_init=tries, random_state=plan.rng.integers(2**32)).fit_predict(
            normalize(vectors)
        )
    return partition(labels, k)
