"""Requests, and how a call turns them into problems under its one run."""

import copy
import math
import pickle
import signal
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform

import neotag
from neotag import ClusteringProblem, InputError
from neotag.context import Context
from neotag.control import Run
from neotag.problems.clustering import ClusteringRequest
from neotag.problems.objectives import Built, Network
from neotag.solvers.clustering.communities.groups import groups
from neotag.solvers.clustering.communities.partition import Structure, strongest_columns

QUICK = {"method": "iterative", "bound": False}
RING = nx.ring_of_cliques(3, 4)
TAGS = {node: [f"side {node // 4}"] for node in RING}


@dataclass(frozen=True)
class WithinRadius(neotag.Objective):
    """The normalised cut of the graph that links near points."""

    kind = "graph"
    takes = ("vectors",)
    radius: float = 1.0

    def build(self, points, k, context):
        distances = squareform(pdist(points.values))
        return Built(((distances > 0) & (distances <= self.radius)).astype(float), points.weights)


def test_a_request_has_the_attributes_of_a_problem_and_resolves_to_one():
    request = ClusteringProblem.from_graph(RING, "auto", "auto", objective="communities")
    assert isinstance(request, ClusteringProblem)
    assert (request.k, request.n, request.kind, request.needs_estimate) == (0, 12, "graph", True)
    assert math.isnan(request.overlap)
    assert repr(pickle.loads(pickle.dumps(copy.copy(request)))).endswith("k=auto, overlap=auto, outliers=0>")
    problem = neotag.estimate_parameters(request)
    assert type(problem) is ClusteringProblem
    assert (problem.k, problem.overlap, problem.kind) == (3, 0, "vectors")
    assert problem.input_hash == request.input_hash
    fixed = request.with_parameters(k=3, overlap=0)
    assert (fixed.kind, fixed.needs_estimate, fixed.assignments) == ("vectors", False, 12)
    assert (fixed.data != problem.data).nnz == 0


@pytest.mark.parametrize("amounts", [(0, 0.0), (2, math.nan)])
def test_a_problem_holds_nothing_open(amounts):
    with pytest.raises(InputError):
        ClusteringProblem("vectors", np.eye(3), np.ones(3), (0, 1, 2), (0, 1, 2), *amounts)


def test_another_k_starts_no_search():
    class Searching(neotag.Objective):
        def build(self, data, k, context):
            raise AssertionError

    changed = ClusteringProblem.from_graph(RING, 2, objective=Searching).with_parameters(k=3)
    assert isinstance(changed, ClusteringRequest)


def test_an_objective_on_vectors_is_recorded_with_its_options_and_rebuilt(cli, tmp_path):
    angles = np.linspace(0, 2 * np.pi, 20, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = np.vstack([circle, 2 * circle])
    problem = ClusteringProblem.from_vectors(rings, 2, objective=WithinRadius(0.7))
    cover = neotag.cluster(problem, method="lowrank", bound=False)
    assert sorted(cover.clusters) == [tuple(range(20)), tuple(range(20, 40))]
    assert (cover.parameters["data"], cover.parameters["objective_options"]) == ("vectors", {"radius": 0.7})
    neotag.verify(problem, cover)
    with pytest.raises(InputError, match=r"radius 0\.7"):
        neotag.verify(ClusteringProblem.from_vectors(rings, 2, objective=WithinRadius(0.8)), cover)

    points, saved = tmp_path / "rings.csv", tmp_path / "cover.json"
    np.savetxt(points, rings, delimiter=",", header="x,y", comments="")
    data = ["--vectors", points, "--objective", f"{__name__}:WithinRadius"]
    options = ["--objective-option", "radius=0.7", "-k", 2, "--method", "lowrank", "--no-bound"]
    assert cli("cluster", *data, *options, "-o", saved).code == 0
    assert cli("verify", saved, *data).code == 0


def test_communities_are_never_optimal_and_a_bound_says_what_it_is_about():
    problem = ClusteringProblem.from_graph(RING, 3, objective="communities")
    for result in (neotag.cluster(problem, method="exact", tolerance=1e-7), neotag.relax(problem)):
        assert result.status == "feasible"
        assert result.gap == pytest.approx(0, abs=1e-4)
        assert any("own division" in note for note in result.notes)


@pytest.mark.parametrize(("overlap", "outliers"), [(0, 0), (0.1, 0), (0, 0.2)])
def test_the_bound_offered_with_communities_is_the_one_on_modularity(overlap, outliers):
    club = nx.karate_club_graph()
    problem = ClusteringProblem.from_graph(club, 3, overlap, outliers, objective="communities", weight=None)
    cover = neotag.cluster(problem, method="multilevel", bound=True)
    assert cover.metrics["modularity"] < 0.4387 < cover.metrics["modularity_bound"] < 0.45
    assert "No division of this graph has a modularity above 0.4" in str(cover)
    assert "lower bound" not in str(cover)
    assert "modularity_bound" not in neotag.cluster(problem, method="multilevel", bound=False).metrics


def test_the_seed_reaches_communities_and_verify_follows_it():
    problem = ClusteringProblem.from_graph(nx.gnm_random_graph(150, 500, seed=1), 6, objective="communities")
    covers = [neotag.cluster(problem, seed=seed, method="multilevel", bound=False) for seed in (0, 1, 1)]
    assert neotag.metrics.omega(covers[0], covers[1]) < 0.9
    assert covers[1].clusters == covers[2].clusters
    neotag.verify(problem, covers[1])


@pytest.mark.parametrize("stage", ["choose", "choose k", "objective", "estimate", "cluster", "describe"])
def test_one_ctrl_c_at_any_stage_gives_an_answer(stage):
    pressed = []

    def press(name, _):
        if name == stage and not pressed:
            pressed.append(name)
            signal.raise_signal(signal.SIGINT)

    found = neotag.discover(RING, TAGS, progress=press, cluster_options=QUICK)
    assert pressed
    assert found.stop_reason == "interrupted"
    assert found.clustering.clusters
    assert not any("no community structure" in note for note in found.notes)


def test_an_objective_that_was_cut_short_is_not_called_wrong():
    problem = ClusteringProblem.from_graph(nx.gnm_random_graph(150, 500, seed=1), 6, objective="communities")
    cover = neotag.cluster(problem, time_limit=1e-6, bound=False)
    assert cover.stop_reason == "time_limit"
    with pytest.warns(neotag.NeotagWarning, match="value was not checked"):
        neotag.verify(problem, cover)


def test_communities_that_are_joined_after_a_stop_still_follow_the_edges():
    ring = nx.ring_of_cliques(12, 5)
    network = Network(sparse.csr_array(nx.to_scipy_sparse_array(ring, dtype=float)))
    context = Context()
    assert context.shared(Structure, network.adjacency).at(1).communities > 3
    context.run.interrupted = True
    labels = groups(network, 3, context)
    assert set(labels) == {0, 1, 2}
    assert sum(labels[first] != labels[second] for first, second in ring.edges) <= 6


def test_the_strongest_column_is_the_first_largest():
    links = np.random.default_rng(0).integers(3, size=(40, 3))
    expected = np.where(links.any(axis=1), links.argmax(axis=1), -1)
    assert strongest_columns(sparse.csr_array(links)).tolist() == expected.tolist()


def test_a_step_obeys_its_call_and_keeps_its_own_notes():
    run = Run(100)
    with run.step(time_limit=1000, share=0.5) as step:
        step.note("of the step")
        assert 49 < step.time_limit <= 50
        assert not step.should_stop
        run.interrupted = True
        assert step.should_stop
    assert run.notes == []


@pytest.mark.parametrize("call", [neotag.discover, neotag.explain])
def test_the_options_of_a_step_hold_for_that_step(call):
    data = RING if call is neotag.discover else ClusteringProblem.from_graph(RING, 3)
    own = {"time_limit": 50, "seed": 4, "progress": None}
    found = call(data, TAGS, seed=1, cluster_options=QUICK | {"time_limit": 70}, describe_options=own)
    assert (found.clustering.parameters["time_limit"], found.clustering.seed) == (70, 1)
    assert (found.description.parameters["time_limit"], found.description.seed) == (50, 4)
    with pytest.raises(InputError, match="describe_options has no keyword 'limit'"):
        call(data, TAGS, describe_options={"limit": 1})
