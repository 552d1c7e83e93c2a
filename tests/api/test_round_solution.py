import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import neotag

# Two triangles of points, and a seventh that is nearer the first.
PROBLEM = neotag.ClusteringProblem.from_vectors(np.array([[0, 0.1, 0.2, 5, 5.1, 5.2, 2]]).T, 2)


def solved(edit, model="tight"):
    built = neotag.build(PROBLEM, model)
    edited = cp.Problem(built.objective, built.constraints + edit(built.var_dict["cooccurrence"]))
    edited.solve("CLARABEL")
    return edited


def test_the_matrix_of_a_cover_is_scaled_as_documented():
    problem = neotag.ClusteringProblem.from_graph(nx.barbell_graph(4, 0), 2)
    built = neotag.build(problem)
    value, weights = built.solve("CLARABEL"), problem.weights
    columns = np.repeat(np.eye(2), 4, axis=0) * np.sqrt(weights)[:, None]
    expected = columns @ columns.T / (weights.sum() / 2)
    assert built.var_dict["cooccurrence"].value == pytest.approx(expected, abs=1e-4)
    assert neotag.round_solution(problem, expected).objective == pytest.approx(value, abs=1e-6)


def test_an_added_row_shapes_the_cover_although_it_costs():
    plain = neotag.round_solution(PROBLEM, solved(lambda matrix: []))
    edited = solved(lambda matrix: [matrix[0, 6] == 0])
    before = edited.var_dict["cooccurrence"].value.copy()
    cover = neotag.round_solution(PROBLEM, edited)
    assert plain.clusters == ((0, 1, 2, 6), (3, 4, 5))
    assert cover.clusters == ((3, 4, 5, 6), (0, 1, 2))
    assert (cover.status, cover.bound) == ("feasible", None)
    assert (edited.var_dict["cooccurrence"].value == before).all()
    neotag.verify(PROBLEM, cover)


def test_a_row_that_no_cover_meets_gives_a_warning():
    with pytest.warns(neotag.NeotagWarning, match="breaks 1 constraint of"):
        neotag.round_solution(PROBLEM, solved(lambda matrix: [matrix[0, 0] == 0.3]))


def test_the_fractional_total_of_the_published_model_is_no_broken_row():
    problem = PROBLEM.with_parameters(overlap=0.1)
    built = neotag.build(problem, "published")
    built.solve("CLARABEL")
    assert not neotag.round_solution(problem, built).notes


@pytest.mark.parametrize(
    ("solution", "message"),
    [
        (lambda: neotag.build(PROBLEM), "has not been solved"),
        (lambda: solved(lambda matrix: [matrix[0, 0] >= 3]), "is infeasible"),
        (lambda: np.eye(3), "finite 7 x 7 matrix"),
        (lambda: "text", "finite 7 x 7 matrix"),
        (lambda: np.eye(7), "trace 7"),
    ],
)
def test_what_cannot_be_rounded_is_named(solution, message):
    with pytest.raises(neotag.InputError, match=message):
        neotag.round_solution(PROBLEM, solution())
