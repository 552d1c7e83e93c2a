"""Projected gradient descent on the augmented Lagrangian, for fixed multipliers."""

import numpy as np

from neotag.control import Run
from neotag.jit import entry
from neotag.solvers.clustering.lowrank import passes
from neotag.solvers.clustering.lowrank.workspace import Workspace
from neotag.solvers.clustering.products import Product, sparse_product
from neotag.solvers.clustering.threads import BLOCK_ROWS


def evaluate(work: Workspace, product: Product) -> None:
    """Try one step, or with ``in_place`` set, recompute the value and gradient where V is."""
    n, run = product.kernel.n, product.workers.run
    trial = 1 - work.scalars["current"][0]
    run(n, passes.propose, work)
    passes.after_propose(work)
    run(n, passes.count, work)
    passes.after_count(work)
    product(work.factors[trial], work.gradients[trial])
    run(n, passes.differentiate, work)
    passes.after_differentiate(work)
    run(n, passes.complete, work)
    passes.after_complete(work)


@entry
def _descend_small_graph(
    work: Workspace,
    parts: tuple[np.ndarray, np.ndarray, np.ndarray],
    steps: int,
    tolerance: float,
    first: int,
    stride: int,
) -> None:
    """`evaluate` in a compiled loop: here a step is quicker than one call from Python."""
    while passes.descending(work, steps, tolerance):
        trial = 1 - work.scalars[0].current
        passes.propose(work, first, stride)
        passes.after_propose(work)
        passes.count(work, first, stride)
        passes.after_count(work)
        sparse_product(
            parts[0], parts[1], parts[2], work.factors[trial], work.gradients[trial], first, stride
        )
        passes.differentiate(work, first, stride)
        passes.after_differentiate(work)
        passes.complete(work, first, stride)
        passes.after_complete(work)


def descend(work: Workspace, product: Product, steps: int, tolerance: float, run: Run) -> bool:
    """Take up to `steps` steps. Returns False if the line search found none."""
    state = work.scalars[0]
    state["in_place"] = True
    state["accepted"] = state["rejected"] = 0
    state["stationarity"] = np.inf
    if product.kernel.is_graph and product.kernel.n <= BLOCK_ROWS and product.parts is not None:
        _descend_small_graph(work, product.parts, steps, tolerance, 0, 1)
    else:
        evaluate(work, product)
        while passes.descending(work, steps, tolerance) and not run.should_stop:
            evaluate(work, product)
    if state["rejected"]:  # the sums at hand belong to the rejected trial
        state["in_place"] = True
        evaluate(work, product)
    return bool(state["rejected"] < passes.MAX_REJECTIONS)
