"""Tiny clustering problems, and their optima by enumeration from the definition."""

import itertools

import networkx as nx
import numpy as np
from scipy import sparse

from neotag import ClusteringProblem
from neotag.control import Run
from neotag.options import RelaxOptions
from neotag.solvers.clustering.task import Task

KINDS = ("graph", "vectors", "sparse", "kernel", "indefinite")

# Hou, Whang, Gleich and Dhillon (2015): graph, k, overlap, outliers, SDP optimum. The last column is the
# best value that the low-rank model reaches.
TABLE = [
    ("dolphins", 2, 0.2, 0.0, -1.968893, -1.968893),
    ("dolphins", 2, 0.2, 0.05, -1.969080, -1.969080),
    ("dolphins", 3, 0.3, 0.0, -2.913601, -2.913601),
    ("dolphins", 3, 0.3, 0.05, -2.921634, -2.921634),
    ("les miserables", 2, 0.2, 0.0, -1.937268, -1.937169),
    ("les miserables", 2, 0.3, 0.0, -1.949212, -1.949074),
    ("les miserables", 3, 0.2, 0.05, -2.845720, -2.845720),
    ("les miserables", 3, 0.3, 0.05, -2.859959, -2.859960),
]


def les_miserables(k=3, overlap=0.2, outliers=0.05):
    return ClusteringProblem.from_graph(nx.les_miserables_graph(), k, overlap, outliers, weight=None)


def random_problem(seed, kind=None, n=None):
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    k = int(rng.integers(2, 4))
    n = n or (7 if k == 2 else 5)
    outliers = float(rng.choice([0, 0.2, 0.3]))
    amounts = (k, float(rng.choice([-outliers, 0, 0.2, 0.6])), outliers)
    weights = rng.uniform(0.5, 2, n)
    if kind == "graph":
        upper = np.triu(
            rng.uniform(0.5, 2, (n, n)) * ((rng.random((n, n)) < 0.4) | np.eye(n, k=1, dtype=bool)), 1
        )
        return ClusteringProblem.from_graph(upper + upper.T, *amounts)
    points = rng.normal(1, 2, (n, 3))
    if kind == "vectors":
        return ClusteringProblem.from_vectors(points, *amounts, weights=weights)
    if kind == "sparse":
        return ClusteringProblem.from_vectors(
            sparse.csr_array(np.maximum(points, 0)), *amounts, weights=weights
        )
    if kind == "kernel":
        return ClusteringProblem.from_vectors(points, *amounts, weights=weights, kernel="rbf")
    square = rng.normal(size=(n, n))
    return ClusteringProblem.from_kernel(sparse.csr_array(square + square.T), *amounts, weights=weights)


def kernel_of(problem):
    data = problem.data.toarray() if sparse.issparse(problem.data) else problem.data
    if problem.kind == "graph":
        return data / np.outer(problem.weights, problem.weights)
    return data @ data.T if problem.kind == "vectors" else data


def objective_of(problem, membership):
    """For one n x k matrix or a stack of them."""
    kernel, weighted = kernel_of(problem), membership * problem.weights[:, None]
    own = np.einsum("...ic,i->...", weighted, kernel.diagonal())
    return own - ((weighted * (kernel @ weighted)).sum(axis=-2) / weighted.sum(axis=-2)).sum(axis=-1)


def is_valid(problem, membership):
    return (
        (membership.sum(axis=(-1, -2)) == problem.assignments)
        & (membership.any(axis=-1).sum(axis=-1) >= problem.min_covered)
        & membership.any(axis=-2).all(axis=-1)
    )


def is_distinct(membership):
    distinct = np.ones(membership.shape[:-2], dtype=bool)
    for one, other in itertools.combinations(np.moveaxis(membership, -1, 0), 2):
        distinct &= 10 * (one & other).sum(axis=-1) <= 9 * (one | other).sum(axis=-1)
    return distinct


def all_covers(problem):
    cells = problem.n * problem.k
    matrices = (
        (np.arange(2**cells)[:, None] >> np.arange(cells) & 1).astype(bool).reshape(-1, problem.n, problem.k)
    )
    return matrices[is_valid(problem, matrices)]


def optimum(problem, distinct=False):
    covers = all_covers(problem)
    return objective_of(problem, covers[is_distinct(covers)] if distinct else covers).min()


def task_for(problem, workers, model="tight", seed=0, **settings):
    return Task.of(problem, RelaxOptions(model=model, seed=seed, **settings), Run(), workers)
