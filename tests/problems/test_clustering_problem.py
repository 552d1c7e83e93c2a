import networkx as nx
import numpy as np
import pytest

from neotag import ClusteringProblem, InputError, TooLargeError

POINTS = np.arange(200.0).reshape(100, 2)


@pytest.mark.parametrize(
    ("overlap", "outliers", "assignments", "covered"),
    [
        (0, 0, 100, 100),
        (0.2, 0.29, 120, 71),
        (-0.29, 0.29, 71, 71),
        (-0.058, 0.058, 95, 95),
        (2, 0, 300, 100),
    ],
)
def test_totals(overlap, outliers, assignments, covered):
    problem = ClusteringProblem.from_vectors(POINTS, 3, overlap, outliers)
    assert (problem.assignments, problem.min_covered) == (assignments, covered)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 0}, "from 1 to 100"),
        ({"k": 101}, "from 1 to 100"),
        ({"k": 2.5}, "whole number"),
        ({"overlap": 2.1}, r"to 2 \(k - 1\)"),
        ({"overlap": -0.2, "outliers": 0.1}, "from -0.1"),
        ({"overlap": float("nan")}, "finite number"),
        ({"outliers": 1}, "below 1"),
        ({"k": 50, "overlap": -0.9, "outliers": 0.9}, "too few"),
        ({"weights": np.zeros(100)}, "above zero"),
        ({"weights": [1, 2]}, "one weight for each"),
        ({"ids": ["a"] * 100}, "more than once"),
        ({"gamma": 1.0}, "only applies"),
        ({"kernel": "rbf", "gamma": -1.0}, "positive"),
    ],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        ClusteringProblem.from_vectors(POINTS, **{"k": 3} | arguments)


def test_isolated_nodes_are_set_aside():
    graph = nx.path_graph("abc")
    graph.add_node("alone")
    problem = ClusteringProblem.from_graph(graph, 2)
    assert (problem.ids, problem.isolated) == (("a", "b", "c"), ("alone",))
    assert "'alone'" in problem.notes[-1]


def test_data_that_cannot_be_clustered():
    with pytest.raises(InputError, match="no edge"):
        ClusteringProblem.from_graph(nx.empty_graph(3), 1)
    with pytest.raises(InputError, match="symmetric"):
        ClusteringProblem.from_kernel(np.array([[1.0, 0], [1, 1]]), 1)
    with pytest.raises(InputError, match="rescale"):
        ClusteringProblem.from_vectors(POINTS * 1e200, 2)
    with pytest.raises(TooLargeError, match="RBF"):
        ClusteringProblem.from_vectors(np.ones((1_000_000, 1)), 2, kernel="rbf")


def test_standardising_ignores_the_units_of_columns():
    points = np.random.default_rng(0).normal(size=(20, 2))
    plain, scaled = (
        ClusteringProblem.from_vectors(each, 2, standardize=True) for each in (points, points * [1e-6, 1e6])
    )
    np.testing.assert_allclose(plain.data, scaled.data)
    np.testing.assert_allclose(plain.data.std(axis=0), 1)
