"""A problem's constraints as linear inequalities of a `Program`."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.models.clustering.constraints.arrays import ConstraintArrays
from neotag.solvers.clustering.sdp.program import Inequalities, Program


def constrained(program: Program, constraints: ConstraintArrays | None, run: Run) -> Program:
    """The program with the same inequalities as `ConstraintArrays.on_matrix` gives the CVXPY model."""
    if constraints is None:
        return program
    # With a mean weight of 1, a violation is in the units in which the verifier measures it.
    roots = program.roots * np.sqrt(program.n)
    found = _links(constraints, roots) + _sizes(constraints, roots)
    if constraints.own:
        found += _own(constraints, roots, run)
    if constraints.max_memberships < program.k:
        program = replace(program, most=np.minimum(program.most, constraints.max_memberships))
    return program.with_inequalities(found)


def _links(constraints: ConstraintArrays, roots: np.ndarray) -> Inequalities:
    """``Q_ab = 0`` for a cannot-link, and ``Q_ih = Q_jh`` for each i and the first j of its group."""
    n, groups = len(roots), constraints.groups
    firsts = np.unique(groups, return_index=True)[1][groups]
    followers = np.flatnonzero(firsts != np.arange(n))
    i = np.repeat(followers, n)
    j = firsts[i]
    h = np.tile(np.arange(n), len(followers))
    a, b = constraints.cannot_link.T
    return (
        Inequalities.on_sharing(roots, (1, a, b), (1, b, a))
        + Inequalities.on_sharing(roots, (1, i, h), (-1, j, h))
        + Inequalities.on_sharing(roots, (1, j, h), (-1, i, h))
    )


def _sizes(constraints: ConstraintArrays, roots: np.ndarray) -> Inequalities:
    """``min Q_ii <= sum_j Q_ij <= max Q_ii``"""
    n = len(roots)
    items = np.arange(n)
    found = Inequalities.none(n)
    whole_row = items[:, None], items[None, :]
    if constraints.min_size > 1:
        found += Inequalities.on_sharing(roots, (constraints.min_size, items, items), (-1, *whole_row))
    if constraints.max_size < n:
        found += Inequalities.on_sharing(roots, (1, *whole_row), (-constraints.max_size, items, items))
    return found


def _own(constraints: ConstraintArrays, roots: np.ndarray, run: Run) -> Inequalities:
    """The linear ones among a user's CVXPY inequalities."""
    import cvxpy as cp

    from neotag.models.clustering.constraints.matrix import MatrixModel

    n = len(roots)
    point = cp.Variable((n, n), value=np.zeros((n, n)))
    matrix = MatrixModel(constraints.problem, point, cp.multiply(1 / roots, point @ roots))
    found = Inequalities.none(n)
    for constraint in constraints.own:
        for each in matrix.inequalities(constraint):
            is_comparison = isinstance(each, cp.constraints.Inequality | cp.constraints.Equality)
            on_point_alone = [variable.id for variable in each.variables()] == [point.id]
            if not (is_comparison and on_point_alone and each.expr.is_affine()):
                name = type(constraint).__name__
                run.note(f"admm leaves out the matrix_rows of {name} that are not linear; scs takes them.")
                continue
            # The slope and the value at zero give it in X alone. CVXPY's conic form may add variables.
            slopes = sparse.csr_array(each.expr.grad[point].reshape(n * n, -1).T)
            limits = -np.ravel(each.expr.value, order="F")
            found += Inequalities.scaled(slopes, limits)
            if isinstance(each, cp.constraints.Equality):
                found += Inequalities.scaled(-slopes, -limits)
    return found
