"""A certified bound from the duals of the CVXPY model."""

from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from neotag.models.clustering.sdp import Sdp, pairs, unit_roots
from neotag.solvers.clustering.task import Task


def _priced_constraints(sdp: Sdp) -> tuple[np.ndarray, np.ndarray, float]:
    """The user's constraints times their duals, as coefficients of X and of f, and a constant.

    That sum is at most 0 wherever the constraints hold. It is convex, so its tangent is at most 0 there too.
    """
    variables = (sdp.cooccurrence, sdp.counts)
    terms = []
    for inequality in sdp.of_constraints:
        is_equation = isinstance(inequality, cp.constraints.Equality)
        on_variables = {each.id for each in inequality.variables()} <= {each.id for each in variables}
        if on_variables and (is_equation or isinstance(inequality, cp.constraints.Inequality)):
            dual = np.nan_to_num(np.reshape(inequality.dual_value, inequality.shape), posinf=0, neginf=0)
            terms.append(cp.sum(cp.multiply(dual if is_equation else np.maximum(dual, 0), inequality.expr)))
    slopes = [np.zeros(each.shape) for each in variables]
    constant = 0.0
    for term in terms:
        gradient = term.grad
        if any(each is None for each in gradient.values()):
            continue
        constant += float(np.asarray(term.value))
        for variable, total in zip(variables, slopes, strict=True):
            if variable in gradient:
                slope: Any = gradient[variable]
                slope = slope.toarray() if sparse.issparse(slope) else slope  # a number for one item
                slope = np.reshape(slope, variable.shape, order="F")
                total += slope
                constant -= float(np.vdot(slope, variable.value))
    return slopes[0], slopes[1], constant


def dual_bound(sdp: Sdp, task: Task) -> float:
    """A lower bound on the SDP that holds for any duals, however early the solver stopped.

    The constraints that tie X's entries together move into the objective, with their multipliers clipped
    to the right sign. What is left splits into the minimum over ``X PSD, trace X = k``, which is k times
    an eigenvalue, and a minimum over f that sorting solves exactly.
    """
    model, kernel = task.model, task.model.kernel
    roots, n = unit_roots(model), model.n

    def dual(name: str) -> np.ndarray:
        return np.nan_to_num(np.ravel(sdp.constraints[name].dual_value), posinf=0, neginf=0)

    matrix, prices, constant = _priced_constraints(sdp)
    matrix += np.outer(dual("row_sums"), roots) - kernel.dense() / kernel.scale
    if "non_negative" in sdp.constraints:
        matrix[np.triu_indices(n, 1)] -= np.maximum(dual("non_negative"), 0)
    if "dominance" in sdp.constraints:
        i, j = pairs(n)
        amounts = np.maximum(dual("dominance"), 0)
        ratio = np.sqrt(roots[i] / roots[j])
        matrix[i, j] += amounts * ratio
        matrix[np.diag_indices(n)] -= np.bincount(i, amounts / ratio, n)
    values = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    prices += kernel.diagonal / kernel.scale - dual("row_sums") * roots
    bound = constant + model.k * values[0] + task.totals.cheapest(prices, model.k if task.tight else np.inf)
    rounding = (
        8 * n * np.finfo(float).eps * model.k * (np.abs(values).max() + np.abs(prices).sum() + abs(constant))
    )
    return float((bound - rounding) * kernel.scale)
