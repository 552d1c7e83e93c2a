"""The semidefinite relaxation of NEO-K-Means (Hou, Whang, Gleich and Dhillon, 2015) in CVXPY.

It is stated in ``X = W^-1/2 Z W^-1/2``, where first-order solvers are far more accurate than in Z.
A cover is the point ``X = sum of vv'`` over its clusters' unit vectors v.
"""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np

from neotag.models.clustering.memory import CONIC_BYTES_AN_ENTRY, check_memory
from neotag.models.clustering.model import CoverModel, Totals
from neotag.problems import ClusteringProblem


@dataclass(frozen=True)
class Sdp:
    """The CVXPY problem with X and f, the model's own inequalities by name, and those of the user."""

    problem: cp.Problem
    cooccurrence: cp.Variable
    counts: cp.Variable
    constraints: dict[str, cp.Constraint]
    of_constraints: list[cp.Constraint]


def unit_roots(model: CoverModel) -> np.ndarray:
    """s, at length 1. No constraint depends on its length."""
    return model.kernel.root_weights / np.linalg.norm(model.kernel.root_weights)


def pairs(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) with i != j."""
    i, j = np.nonzero(~np.eye(n, dtype=bool))
    return i, j


def formulate(model: CoverModel, totals: Totals, tight: bool, scale: float = 1.0) -> Sdp:
    """minimise ``(d'f - <N, X>) / scale`` over a positive semidefinite X, and

    ==============  ===============================================
    clusters        trace X = k
    row_sums        X s = s f
    non_negative    X_ij >= 0
    assignments     sum f = assignments
    coverage        sum g >= covered, with 0 <= g <= min(f, 1)
    ==============  ===============================================

    The tight model adds what every cover also satisfies:

    ==============  ===============================================
    at_most_k       f <= k
    dominance       X_ij s_i <= X_ii s_j, that is Z_ij / w_j <= Z_ii / w_i
    ==============  ===============================================

    In both models each of the user's constraints adds its `matrix_rows`.
    """
    n, kernel, roots = model.n, model.kernel, unit_roots(model)
    cooccurrence = cp.Variable((n, n), PSD=True, name="cooccurrence")
    counts = cp.Variable(n, name="counts")
    covered = cp.Variable(n, name="covered")
    constraints = {
        "clusters": cp.trace(cooccurrence) == model.k,
        "row_sums": cooccurrence @ roots - cp.multiply(roots, counts) == 0,
        "assignments": cp.sum(counts) == totals.assignments,
        "coverage": cp.sum(covered) >= totals.covered,
        "covered_if_assigned": covered <= counts,
        "covered_at_most_once": covered <= 1,
        "covered_non_negative": covered >= 0,
    }
    if n > 1:
        constraints["non_negative"] = cooccurrence[np.triu_indices(n, 1)] >= 0
    if tight:
        constraints["at_most_k"] = counts <= model.k
    if tight and n > 1:
        i, j = pairs(n)
        ratio = np.sqrt(roots[i] / roots[j])
        shared, own = cooccurrence[i, j], cp.diag(cooccurrence)[i]
        constraints["dominance"] = cp.multiply(ratio, shared) <= cp.multiply(1 / ratio, own)
    added = [] if model.constraints is None else model.constraints.on_matrix(cooccurrence, counts)
    cost = (kernel.diagonal / scale) @ counts - cp.sum(cp.multiply(kernel.dense() / scale, cooccurrence))
    problem = cp.Problem(cp.Minimize(cost), [*constraints.values(), *added])
    return Sdp(problem, cooccurrence, counts, constraints, added)


def build_sdp(problem: ClusteringProblem, model: str = "tight") -> Sdp:
    """The SDP of a problem, in the units of its objective."""
    check_memory(problem.n, CONIC_BYTES_AN_ENTRY[model == "tight"] * problem.n**2)
    return formulate(CoverModel.of(problem), Totals.of(problem, model), model == "tight")
