"""The iterative NEO-K-Means algorithm: assign by distance to the cluster means, and repeat."""

from typing import NamedTuple

import numpy as np

from neotag.control import Run
from neotag.jit import vectorised
from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering.assignment import assign
from neotag.solvers.clustering.lloyd import settle
from neotag.solvers.clustering.products import Product

MAX_ITERATIONS = 300
# Without a shift a graph's kernel is indefinite: the algorithm moves far, but not always down.
_GRAPH_PATIENCE = 3


@vectorised
def _to_distances(
    affinity: np.ndarray, roots: np.ndarray, diagonal: np.ndarray, to_mean: np.ndarray, spread: np.ndarray
) -> None:
    for i in range(len(affinity)):
        for c in range(len(spread)):
            affinity[i, c] = diagonal[i] + roots[i] * (roots[i] * spread[c] - to_mean[c] * affinity[i, c])


def distances_to_means(product: Product, factor: np.ndarray) -> np.ndarray:
    """Each item's weighted squared distance to the mean of each column of V, soft or not."""
    kernel = product.kernel
    table = product(factor)
    mass = np.maximum(kernel.root_weights @ factor, 1e-100)
    cohesion = np.einsum("ic,ic->c", factor, table)
    _to_distances(table, kernel.root_weights, kernel.diagonal, 2 / mass, cohesion / mass**2)
    return table


def distances(model: CoverModel, product: Product, membership: np.ndarray) -> tuple[np.ndarray, float]:
    """The distances to the means of a cover's clusters, and its objective."""
    table = distances_to_means(product, model.factor(membership))
    return table, float(np.vdot(membership, table))


class _Measured(NamedTuple):
    membership: np.ndarray
    distances: np.ndarray
    objective: float


def iterate(
    model: CoverModel, product: Product, start: np.ndarray, run: Run, limit: int = MAX_ITERATIONS
) -> tuple[np.ndarray, float]:
    """The best valid cover met from `start`, with its objective.

    `start` needs only non-empty clusters; if it is a valid cover, the result is no worse.
    """

    def measured(membership: np.ndarray) -> _Measured:
        return _Measured(membership, *distances(model, product, membership))

    def step(cover: _Measured) -> _Measured:
        run.report(f"iterating, objective {cover.objective:.6g}")
        return measured(assign(model, cover.distances))

    def gain(cover: _Measured, best: _Measured) -> float:
        return best.objective - cover.objective - model.kernel.noise

    first = measured(start)
    if start.sum() != model.assignments or start.any(axis=1).sum() < model.min_covered:
        first = step(first)
    patience = _GRAPH_PATIENCE if model.kernel.is_graph else 1
    best = settle(first, step, gain, run, limit=limit, patience=patience)
    return best.membership, best.objective
