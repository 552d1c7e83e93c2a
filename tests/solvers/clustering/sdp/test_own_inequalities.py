"""Whatever a constraint's `matrix_rows` hold, the result is a true bound or a message."""

import cvxpy as cp
import networkx as nx
import pytest

import neotag


def problem_with(inequalities):
    class Own(neotag.ClusterConstraint):
        def rows(self, model):
            yield model.size[0] >= 1

        def matrix_rows(self, matrix):
            return inequalities(matrix)

    return neotag.ClusteringProblem.from_graph(nx.ring_of_cliques(2, 4), 2, 0.25, constraints=[Own()])


def with_own_variable(matrix):
    most = cp.Variable()
    return [matrix.counts <= most, most <= 2]


LINEAR = {
    "cumsum": lambda matrix: [cp.cumsum(matrix.counts)[:4] <= [1, 2, 3, 4]],
    "matrix": lambda matrix: [cp.cumsum(matrix.together[:2, 1:4], axis=1) <= 0.3],
    "equation": lambda matrix: [cp.sum(matrix.counts[:2]) == 4],
}
CONIC = {
    "norm": lambda matrix: [cp.norm(matrix.counts[:3], 2) <= 100],
    "semidefinite": lambda matrix: [matrix.together[:2, :2] >> 0],
    "exponential": lambda matrix: [cp.exp(matrix.counts[0]) <= 100],
}


@pytest.mark.long
@pytest.mark.parametrize("name", LINEAR)
def test_admm_takes_any_affine_expression(name):
    problem = problem_with(LINEAR[name])
    reference, ours = (
        neotag.relax(problem, solver=solver, max_iterations=2000) for solver in ("scs", "admm")
    )
    assert ours.bound == pytest.approx(reference.objective, abs=1e-3)
    assert ours.bound > neotag.relax(problem.with_constraints(()), solver="admm").objective + 1e-3


@pytest.mark.long
@pytest.mark.parametrize("inequalities", [*CONIC.values(), with_own_variable])
def test_other_convex_inequalities_leave_a_true_bound(inequalities):
    problem = problem_with(inequalities)
    reference = neotag.relax(problem, solver="scs", max_iterations=2000)
    ours = neotag.relax(problem, solver="admm")
    assert max(ours.bound, reference.bound) <= reference.objective + 1e-4
    assert any("leaves out" in note for note in ours.notes)


@pytest.mark.parametrize("name", CONIC)
def test_sdpa_refuses_other_cones(name, tmp_path):
    with pytest.raises(neotag.InputError, match="only linear"):
        neotag.export(problem_with(CONIC[name]), "tight", tmp_path / "model.dat-s")


@pytest.mark.parametrize("solver", ["scs", "admm"])
@pytest.mark.parametrize(
    "inequalities",
    [
        lambda matrix: [cp.norm(matrix.counts) >= 1],
        lambda matrix: [matrix.counts[0] == cp.Variable(integer=True)],
        lambda matrix: [matrix.counts],
    ],
)
def test_what_is_not_a_convex_constraint_is_refused(inequalities, solver):
    with pytest.raises(neotag.InputError, match=r"Own\.matrix_rows must give"):
        neotag.relax(problem_with(inequalities), solver=solver)
