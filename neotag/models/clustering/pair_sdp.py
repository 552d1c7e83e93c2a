"""The semidefinite relaxation of an objective on pairs, in CVXPY.

A division is the point with ``X_ij = 1`` where i and j share a cluster, and 0 elsewhere.
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from neotag.models.clustering.division_model import DivisionModel


@dataclass(frozen=True)
class PairSdp:
    """The CVXPY problem with X, and its inequalities by name."""

    problem: cp.Problem
    cooccurrence: cp.Variable
    constraints: dict[str, cp.Constraint]


def formulate(model: DivisionModel, scale: float = 1.0) -> PairSdp:
    """maximise ``(constant + <B, X>) / scale`` over a symmetric X, and

    ==============  =====================================================================
    semidefinite    X - c 11' is positive semidefinite; c = 1 / k, or 0 if k is open
    with_itself     X_ii = 1
    non_negative    X_ij >= 0
    apart           X_ij = 0 for each cannot-link
    ==============  =====================================================================

    With a number for k it holds every division into k clusters or fewer (Frieze and Jerrum, 1997).
    """
    n = model.n
    cooccurrence = cp.Variable((n, n), symmetric=True, name="cooccurrence")
    constraints: dict[str, cp.Constraint] = {
        "semidefinite": cooccurrence - model.least_share * np.ones((n, n)) >> 0,
        "with_itself": cp.diag(cooccurrence) == 1,
    }
    if n > 1:
        constraints["non_negative"] = cooccurrence[np.triu_indices(n, 1)] >= 0
    if len(model.apart):
        constraints["apart"] = cooccurrence[model.apart[:, 0], model.apart[:, 1]] == 0
    value = model.constant / scale + cp.sum(cp.multiply(model.weights.dense() / scale, cooccurrence))
    return PairSdp(cp.Problem(cp.Maximize(value), list(constraints.values())), cooccurrence, constraints)
