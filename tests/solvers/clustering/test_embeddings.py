"""The objectives ``smoothed`` and ``neighbours``."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import neotag
from neotag import ClusteringProblem, InputError
from neotag.control import Run
from neotag.problems.objectives import Context
from neotag.solvers.clustering.embeddings.neighbours import Neighbours, neighbour_graph
from neotag.solvers.clustering.embeddings.smoothed import Smoothed


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_neighbour_graph_is_its_definition(form):
    points = np.random.default_rng(0).normal(size=(40, 3))
    distances = cdist(points, points)
    ordered = np.sort(distances, axis=1)
    is_near = (distances > 0) & (distances <= ordered[:, [10]])
    links = np.where(is_near, np.exp(-(distances**2) / np.outer(ordered[:, 7], ordered[:, 7])), 0)
    assert neighbour_graph(form(points), 10, Run()).toarray() == pytest.approx((links + links.T) / 2)


def test_copies_do_not_crowd_out_the_neighbours():
    points = np.repeat(np.arange(12.0)[:, None], 15, axis=0)
    assert sparse.csgraph.connected_components(neighbour_graph(points, 10, Run()))[0] == 1


def test_a_stopped_run_still_links_every_item():
    run = Run()
    run.interrupted = True
    adjacency = neighbour_graph(np.random.default_rng(0).normal(size=(1500, 2)), 10, run)
    assert adjacency.sum(axis=1).min() > 0
    assert not adjacency.diagonal().any()


@pytest.mark.parametrize("tags", [None, {node: [node % 3, f"half {node // 4}"] for node in range(9)}])
def test_the_bound_of_smoothed_holds_for_every_division(tags):
    request = ClusteringProblem.from_graph(
        nx.gnm_random_graph(9, 16, seed=3), 2, objective=Smoothed(2), tags=tags
    )
    rows, cover = request.data, neotag.cluster(request)
    halves = (np.array([False, *rest]) for rest in itertools.product([False, True], repeat=8) if any(rest))
    best = min(sum(rows[side].var(axis=0).sum() * side.sum() for side in (half, ~half)) for half in halves)
    assert cover.bound - 1e-6 <= best == pytest.approx(cover.objective)


def test_smoothed_depends_on_the_data_alone_and_reach_0_not_on_the_edges():
    tags = {node: [node % 4, f"t{node % 3}"] for node in range(24)}

    def rows(graph, reach, k=2, seed=0):
        return (
            ClusteringProblem.from_graph(graph, k, objective=Smoothed(reach), tags=tags)
            .problem(Context(seed=seed))
            .data
        )

    ring, path = nx.cycle_graph(24), nx.path_graph(24)
    assert np.array_equal(rows(ring, 4), rows(ring, 4, k=5, seed=9))
    assert np.array_equal(rows(ring, 0), rows(path, 0))
    assert not np.allclose(rows(ring, 4), rows(path, 4))


@pytest.mark.parametrize(
    "make", [lambda: Smoothed(-1), lambda: Smoothed("far"), lambda: Neighbours(0), lambda: Neighbours(2.5)]
)
def test_bad_options_are_refused(make):
    with pytest.raises(InputError, match="must be a"):
        make()


@pytest.mark.parametrize(
    "flags",
    ["--graph edges.csv --tags tags.csv --objective smoothed", "--vectors points.csv --objective neighbours"],
)
def test_both_can_be_named_on_the_command_line_and_verified(cli, tmp_path, monkeypatch, flags):
    monkeypatch.chdir(tmp_path)
    graph = nx.ring_of_cliques(3, 12)
    nx.to_pandas_edgelist(graph).to_csv("edges.csv", index=False)
    pd.DataFrame({"item": list(graph), "tag": [f"t{node // 12}" for node in graph]}).to_csv(
        "tags.csv", index=False
    )
    points = 20 * np.eye(3)[np.arange(36) // 12] + np.random.default_rng(0).normal(size=(36, 3))
    pd.DataFrame(points, columns=list("xyz")).to_csv("points.csv", index=False)
    done = cli(
        "cluster",
        *flags.split(),
        "-k",
        "auto",
        "--method",
        "iterative",
        "--no-bound",
        "--json",
        "-o",
        "r.json",
    )
    assert (
        sorted(sorted(map(int, each)) for each in done.json["clusters"])
        == np.arange(36).reshape(3, 12).tolist()
    )
    assert None not in done.json["parameters"]["objective_options"].values()
    assert cli("verify", "r.json", *flags.split()[:-2]).code == 0
