"""Two ways to relax less than the whole problem: a sample, and two levels."""

import math

import numpy as np

from neotag.models.clustering.model import CoverModel
from neotag.solvers.clustering.iterative import iterate
from neotag.solvers.clustering.plan import Plan
from neotag.solvers.clustering.rounding import completed, round_factor
from neotag.solvers.clustering.starts import partition, smooth
from neotag.solvers.lowrank import solver

SAMPLE_SHARE = 0.1
_MIN_SAMPLED_A_CLUSTER = 20


def _cover_of(plan: Plan, model: CoverModel) -> np.ndarray:
    part = plan.on(model)
    return round_factor(part, solver.solve(part).factor)


def sampled(plan: Plan) -> np.ndarray:
    """Relax a tenth of the items, then extend the clusters to the rest."""
    model, kernel = plan.model, plan.model.kernel
    size = min(model.n, max(round(SAMPLE_SHARE * model.n), _MIN_SAMPLED_A_CLUSTER * model.k))
    # An even sample of a graph keeps only a hundredth of its edges, so draw nodes by degree.
    odds = kernel.weights / kernel.weights.sum() if kernel.is_graph else None
    items = np.sort(plan.rng.choice(model.n, size, replace=False, p=odds))
    sample = model.part(items, model.k, model.assignments / model.n, model.min_covered / model.n)
    membership = np.zeros((model.n, model.k), dtype=bool)
    membership[items] = _cover_of(plan, sample)
    if kernel.is_graph:
        reach = smooth(plan, membership * kernel.root_weights[:, None])
        membership |= partition(reach.argmax(axis=1), model.k)
    return iterate(model, plan.product, membership, plan.run, limit=0)[0]


def _shares(sizes: np.ndarray, k: int) -> np.ndarray:
    """k clusters dealt out by size: at least one each, and never more than a part has items."""
    shares = np.ones(len(sizes), dtype=int)
    for _ in range(k - len(sizes)):
        shares[np.where(shares < sizes, sizes / (shares + 0.5), 0).argmax()] += 1
    return shares


def two_level(plan: Plan) -> np.ndarray:
    """Find about sqrt(k) clusters, and split each. Both levels take the square root of the overlap."""
    model = plan.model
    per_item = max(math.sqrt(model.assignments / model.n), model.k / model.n)
    top_k = round(math.sqrt(model.k))
    top_assignments = min(model.n * top_k, max(round(per_item * model.n), model.min_covered))
    top = _cover_of(plan, CoverModel(model.kernel, top_k, top_assignments, model.min_covered))
    columns = []
    for members, share in zip(top.T, _shares(top.sum(axis=0), model.k), strict=True):
        items, split = np.flatnonzero(members), np.zeros((model.n, share), dtype=bool)
        split[items] = _cover_of(plan, model.part(items, int(share), model.assignments / top_assignments, 1))
        columns.append(split)
    return completed(plan, np.hstack(columns))
