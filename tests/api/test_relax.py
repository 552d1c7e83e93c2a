import networkx as nx
import numpy as np
import pytest

import neotag
from neotag import ClusteringProblem
from tests.covers import TABLE, les_miserables, optimum, random_problem


@pytest.fixture(params=TABLE, ids=lambda row: "-".join(map(str, row[:4])))
def row(request):
    name, k, overlap, outliers, *values = request.param
    if name == "les miserables":
        return les_miserables(k, overlap, outliers), *values
    graph = neotag.read_graph(request.getfixturevalue("data") / "dolphins" / "dolphins.gml")
    return ClusteringProblem.from_graph(graph, k, overlap, outliers), *values


@pytest.mark.long
def test_the_sdp_gives_the_published_table(row):
    problem, published, _ = row
    result = neotag.relax(problem, method="sdp", model="published")
    assert (result.status, result.solver.name) == ("optimal", "scs")
    assert result.objective == pytest.approx(published, abs=2e-5)
    assert result.bound == pytest.approx(published, abs=2e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_low_rank_solver_reaches_the_table(row, seed):
    problem, _, attainable = row
    result = neotag.relax(problem, method="lowrank", model="published", seed=seed)
    assert (result.status, result.bound, result.stop_reason) == ("feasible", None, "finished")
    assert result.objective == pytest.approx(attainable, abs=5e-5)
    assert result.max_violation < 1e-5


def test_the_published_method_reaches_it_too():
    result = neotag.relax(les_miserables(), method="alm", model="published")
    assert result.objective == pytest.approx(-2.845720, abs=5e-5)
    assert result.max_violation < 1e-4


def test_the_factor_is_y_in_input_order():
    graph = nx.Graph([("z", "y"), ("y", "x"), ("x", "z"), ("x", "a"), ("a", "b"), ("b", "c"), ("c", "a")])
    graph = nx.compose(nx.empty_graph(["alone"]), graph)
    result = neotag.relax(ClusteringProblem.from_graph(graph, 2, 0.2), method="lowrank", model="published")
    assert result.items == tuple(graph)
    assert not result.factor[0].any()
    adjacency = nx.to_numpy_array(graph)[1:, 1:]
    scaled = result.factor[1:] / adjacency.sum(axis=1, keepdims=True)
    assert -np.trace(scaled.T @ adjacency @ scaled) == pytest.approx(result.objective)


def test_the_factor_of_the_sdp_is_close_to_its_matrix():
    result = neotag.relax(les_miserables(), method="sdp", model="published")
    assert result.factor.min() >= 0
    assert np.linalg.norm(result.factor @ result.factor.T - result.matrix) < 0.01 * np.linalg.norm(
        result.matrix
    )


@pytest.mark.parametrize("seed", range(10))
def test_the_tight_low_rank_value_is_that_of_a_cover(seed):
    problem = random_problem(seed)
    result = neotag.relax(problem, method="lowrank", bound=True)
    assert result.max_violation < 1e-12
    assert result.bound - 1e-9 <= optimum(problem) <= result.objective + 1e-9


def test_a_higher_rank_is_still_above_the_sdp():
    result = neotag.relax(les_miserables(2, 0.2, 0), model="published", rank=5)
    assert result.factor.shape == (77, 5)
    assert -1.937268 - 2e-5 <= result.objective <= -1.937169 + 2e-5


def test_a_warm_start_from_the_answer_is_quick():
    cold = neotag.relax(les_miserables(), method="lowrank", model="published")
    warm = neotag.relax(les_miserables(), method="lowrank", model="published", warm_start=cold)
    assert warm.objective == pytest.approx(cold.objective, abs=1e-5)
    assert warm.iterations < cold.iterations


def test_a_second_sdp_solver_agrees():
    problem = random_problem(1, n=12)
    scs, clarabel = (neotag.relax(problem, solver=name) for name in ("scs", "clarabel"))
    assert (clarabel.solver.name, clarabel.status) == ("clarabel", "optimal")
    assert scs.objective == pytest.approx(clarabel.objective, rel=1e-4)


@pytest.mark.parametrize("method", ["sdp", "lowrank", "alm"])
def test_an_early_stop_is_never_optimal(method):
    result = neotag.relax(les_miserables(), method=method, model="published", max_iterations=5)
    assert (result.status, result.stop_reason) == ("unknown", "iteration_limit")
    assert result.bound is None or result.bound <= -2.845720


def test_a_loose_tolerance_is_not_optimal_either():
    assert neotag.relax(les_miserables(), method="sdp", model="published", tolerance=0.1).status != "optimal"


def test_an_sdp_too_large_is_refused_with_its_size():
    problem = ClusteringProblem.from_vectors(np.arange(200_000.0)[:, None], 2)
    with pytest.raises(neotag.TooLargeError, match=r"GB.*lowrank"):
        neotag.relax(problem, method="sdp")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "iterative"}, "one of auto, sdp, lowrank, alm"),
        ({"model": "loose"}, "tight"),
        ({"method": "sdp", "rank": 4}, "does not take rank"),
        ({"rank": 2}, "from 3"),
        ({"restarts": 0}, "at least 1"),
        ({"tolerance": 0.0}, "above 0"),
        ({"seed": -1}, "seed"),
        ({"time_limit": 0}, "time limit"),
        ({"solver": "nonsense"}, "Unknown solver"),
        ({"solver": "mosek"}, "not installed"),
        ({"solver_options": {"max_itres": 1}}, "max_itres"),
        ({"warm_start": [["Valjean"]]}, "1 cluster"),
        ({"warm_start": [["Valjean"], ["Javert"], ["Nobody"]]}, "Nobody"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(neotag.InputError, match=message):
        neotag.relax(les_miserables(), **arguments)


def test_without_room_for_overlap_the_published_low_rank_model_holds_only_covers():
    points = np.random.default_rng(0).normal(size=(20, 2))
    whole, fractional = (
        neotag.relax(ClusteringProblem.from_vectors(points, 3, -b, b), model="published", restarts=1)
        for b in (0.3, 0.33)
    )
    assert whole.max_violation < 1e-12
    assert (fractional.status, fractional.stop_reason) == ("unknown", "stalled")
    assert "13.4 assignments" in fractional.notes[0]


def test_renumbering_a_large_graph_changes_nothing(monkeypatch):
    plain = neotag.relax(les_miserables(), method="lowrank", model="published", restarts=1)
    monkeypatch.setattr("neotag.solvers.clustering.lowrank.solver._WORTH_GROUPING", 0)
    grouped = neotag.relax(les_miserables(), method="lowrank", model="published", restarts=1)
    np.testing.assert_allclose(grouped.factor, plain.factor, atol=1e-3)
