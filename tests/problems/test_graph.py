import copy
from unittest import mock

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from neotag import ClusteringProblem, InputError, TooLargeError
from neotag.problems.graph import as_graph
from tests.io.files import edges_of, noted

EDGES = [("a", "b", 2.0), ("b", "c", 0.5)]
MATRIX = np.array([[0, 2, 0], [2, 0, 0.5], [0, 0.5, 0]])


def networkx(kind, edges):
    return kind((a, b, {"weight": weight}) for a, b, weight in edges)


@pytest.mark.parametrize(
    "graph",
    [
        *(networkx(kind, EDGES) for kind in (nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph)),
        nx.freeze(networkx(nx.Graph, [*EDGES, ("c", "d", 1)])).subgraph("abc"),
        EDGES,
        {"a": {"b": 2}, "b": {"c": 0.5}},
        nx.to_dict_of_dicts(networkx(nx.Graph, EDGES)),
        pd.DataFrame(EDGES, columns=["From", "To", "Weight"]).iloc[:, ::-1],
        pd.DataFrame(MATRIX, index=list("abc"), columns=list("abc"))[list("cab")],
    ],
    ids=lambda graph: type(graph).__name__,
)
def test_labelled_forms(graph):
    converted = as_graph(graph)
    assert converted.ids == ("a", "b", "c")
    assert np.array_equal(converted.adjacency.toarray(), MATRIX)
    assert np.array_equal(as_graph(graph, None).adjacency.toarray(), MATRIX > 0)
    assert np.array_equal(as_graph(converted, None).adjacency.toarray(), MATRIX > 0)


@pytest.mark.parametrize(
    "form", [np.array, np.ndarray.tolist, pd.DataFrame, sparse.csr_array, sparse.csc_matrix, sparse.dok_array]
)
def test_matrices(form):
    graph = as_graph(form(MATRIX))
    assert (graph.ids, graph.notes) == ((0, 1, 2), ())
    assert np.array_equal(graph.adjacency.toarray(), MATRIX)


def test_the_input_is_neither_changed_nor_shared():
    # Unsorted, with a repeat, a stored zero and a self-loop: everything that a clean-up would touch.
    matrix = sparse.csr_array(([1.0, 0, 2, 5], [2, 1, 2, 1], [0, 3, 4, 4]), shape=(3, 3))
    before = copy.deepcopy(matrix)
    graph = as_graph(matrix)
    assert all(np.array_equal(getattr(matrix, p), getattr(before, p)) for p in ("data", "indices", "indptr"))
    matrix.data[:] = 9
    assert edges_of(graph) == {(0, 2): 3}
    looped = networkx(nx.MultiDiGraph, [*EDGES, ("a", "a", 1)])
    original = copy.deepcopy(looped)
    as_graph(looped)
    assert nx.utils.graphs_equal(looped, original)


@pytest.mark.parametrize(
    ("graph", "edges", "note"),
    [
        (nx.DiGraph([(1, 2)]), {(1, 2): 1}, "directions are ignored"),
        (np.array([[0, 3], [0, 0]]), {(0, 1): 3}, "directions are ignored"),
        (nx.MultiGraph([(1, 2), (1, 2)]), {(1, 2): 1}, "1 repeated edge; each edge counts once"),
        ([(1, 2, 1), (1, 2, 3)], {(1, 2): 4}, "weights are added"),
        ([(1, 2, 3), (2, 1, 3)], {(1, 2): 3}, "1 edge listed both ways once."),
        ([(1, 2, 3), (2, 1, 5)], {(1, 2): 5}, "differ (1), the larger"),
        ([(1, 1), (1, 2)], {(1, 2): 1}, "1 self-loop"),
        ([(1, 3, 0), (1, 2, 1)], {(1, 2): 1}, "1 edge of weight 0"),
        (nx.Graph([(1, 2, {"weight": 4}), (2, 3)]), {(1, 2): 4, (2, 3): 1}, "weight 1 to 1 edge"),
    ],
)
def test_each_rule_has_its_note(graph, edges, note):
    assert edges_of(as_graph(graph)) == edges
    assert noted(as_graph(graph), note)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(0, 3)), min_size=1))
def test_the_rules_together(edges):
    def total(a, b):
        return sum(weight for *ends, weight in edges if ends == [a, b])

    weights = {(a, b): max(total(a, b), total(b, a)) for b in range(5) for a in range(b)}
    graph = as_graph(edges)
    assert edges_of(graph) == {ends: weight for ends, weight in weights.items() if weight}
    assert (graph.adjacency != graph.adjacency.T).nnz == graph.adjacency.trace() == 0


@given(edges=st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_the_compiled_path_for_large_graphs_agrees(edges):
    expected = as_graph(edges)
    with mock.patch("neotag.problems.graph.COMPILED_EDGES", 0):
        graph = as_graph(edges)
    assert graph.notes == expected.notes
    for part in ("data", "indices", "indptr"):
        assert np.array_equal(getattr(graph.adjacency, part), getattr(expected.adjacency, part))


def test_ids_keep_their_type_and_isolated_nodes_are_set_aside():
    graph = nx.Graph([(7, "007"), ("007", (1, 2))])
    graph.add_edge("alone", "alone")
    problem = ClusteringProblem.from_graph(graph, 2)
    assert (problem.ids, problem.isolated) == ((7, "007", (1, 2)), ("alone",))
    assert noted(problem, "1 isolated node")
    frame = pd.DataFrame({"source": [9007199254740993], "target": [1], "weight": [0.5]})
    assert as_graph(frame).ids == (9007199254740993, 1)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        ([("a", "b", -1)], "from 'a' to 'b' is -1"),
        ([("a", "b", np.inf)], "infinite"),
        (nx.Graph([("a", "b", {"weight": "heavy"})]), "not a number"),
        (pd.DataFrame({"source": ["a"], "target": ["b"], "weight": [None]}), "missing"),
        (pd.DataFrame({"source": ["a"], "target": [None]}), "missing end"),
        (np.array([[0, np.nan], [1, 0]]), "Row 0, column 1"),
        (np.ones((2, 3)), "square"),
        (np.eye(2) * 1j, "real numbers"),
        (nx.Graph([(1, "1")]), "'1' appears more than once"),
        (nx.Graph(), "no nodes"),
        ("edges.csv", "read_graph"),
        (None, "NoneType"),
    ],
)
def test_faults(graph, cause):
    with pytest.raises(InputError, match=cause):
        as_graph(graph)


def test_a_misspelt_attribute_and_an_absurd_size():
    with pytest.raises(InputError, match="No edge has the attribute 'wieght'"):
        as_graph(networkx(nx.Graph, EDGES), "wieght")
    with pytest.raises(TooLargeError):
        as_graph(sparse.coo_array((10**12, 10**12)))
