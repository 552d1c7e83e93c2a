"""A problem's constraints as linear rows of a `Program`."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from neotag.control import Run
from neotag.models.clustering.constraints.arrays import ConstraintArrays
from neotag.solvers.clustering.sdp.program import Inequalities, Program


def constrained(program: Program, constraints: ConstraintArrays | None, run: Run) -> Program:
    """The program with the same rows as `ConstraintArrays.matrix_rows` gives the CVXPY model."""
    if constraints is None:
        return program
    # With a mean weight of 1, a row's violation is in the units in which the verifier measures it.
    roots = program.roots * np.sqrt(program.n)
    rows = _links(constraints, roots) + _sizes(constraints, roots)
    if constraints.own:
        rows += _own(constraints, roots, run)
    if constraints.max_memberships < program.k:
        program = replace(program, most=np.minimum(program.most, constraints.max_memberships))
    return program.with_rows(rows)


def _links(constraints: ConstraintArrays, roots: np.ndarray) -> Inequalities:
    """``Q_ab = 0`` for a cannot-link, and ``Q_ih = Q_jh`` for each i and the first j of its group."""
    n, groups = len(roots), constraints.groups
    firsts = np.unique(groups, return_index=True)[1][groups]
    followers = np.flatnonzero(firsts != np.arange(n))
    i, h = np.repeat(followers, n), np.tile(np.arange(n), len(followers))
    i, j, h = np.concatenate([i, firsts[i]]), np.concatenate([firsts[i], i]), np.tile(h, 2)
    a, b = constraints.cannot_link.T
    return Inequalities.on_sharing(roots, (1, a, b), (1, b, a)) + Inequalities.on_sharing(
        roots, (1, i, h), (-1, j, h)
    )


def _sizes(constraints: ConstraintArrays, roots: np.ndarray) -> Inequalities:
    """``min Q_ii <= sum_j Q_ij <= max Q_ii``"""
    n, items, rows = len(roots), np.arange(len(roots)), Inequalities.none(len(roots))
    whole_row = items[:, None], items[None, :]
    if constraints.min_size > 1:
        rows += Inequalities.on_sharing(roots, (constraints.min_size, items, items), (-1, *whole_row))
    if constraints.max_size < n:
        rows += Inequalities.on_sharing(roots, (1, *whole_row), (-constraints.max_size, items, items))
    return rows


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
                run.note(f"admm leaves out the matrix rows of {name} that are not linear; scs takes them.")
                continue
            # The slope and the value at zero give it in X alone. CVXPY's conic form may add variables.
            slopes = sparse.csr_array(each.expr.grad[point].reshape(n * n, -1).T)
            limits = -np.ravel(each.expr.value, order="F")
            found += Inequalities.scaled(slopes, limits)
            if isinstance(each, cp.constraints.Equality):
                found += Inequalities.scaled(-slopes, -limits)
    return found
