"""The search for a division, against brute force and against NetworkX."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from neotag.control import Run
from neotag.models.clustering.pair_weights import PairWeights
from neotag.solvers.clustering.pairs.search import Effort, divide
from tests.solvers.clustering.pairs.small_graphs import best_value, random_adjacency, random_weights

BRIEF = Effort(rounds=2)


def divided(weights, k=None, seed=0, run=None, **settings):
    return divide(weights, k, np.random.default_rng(seed), run or Run(), **settings)


def sparse_graph(seed):
    return random_adjacency(300, seed, signed=bool(seed % 2), density=0.012)


@pytest.mark.parametrize("resolution", [0.5, 1, 3])
def test_the_value_is_the_modularity(resolution):
    graph = nx.karate_club_graph()
    weights = PairWeights.of_modularity(nx.to_scipy_sparse_array(graph, dtype=float), resolution)
    labels = divided(weights, effort=BRIEF)
    clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    assert weights.value(labels) == pytest.approx(
        nx.community.modularity(graph, clusters, resolution=resolution)
    )


def test_karate_reaches_its_known_optimum():
    adjacency = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None, dtype=float)
    weights = PairWeights.of_modularity(adjacency)
    assert weights.value(divided(weights)) == pytest.approx(0.41979, abs=1e-5)


@pytest.mark.parametrize("k", [None, 1, 2, 3, 6, 8])
@pytest.mark.parametrize("seed", range(4))
def test_small_graphs_reach_the_optimum(seed, k):
    weights = random_weights(8, seed)
    labels = divided(weights, k, effort=BRIEF)
    assert weights.value(labels) == pytest.approx(best_value(weights, k))
    assert set(labels) == set(range(k or labels.max() + 1))


@pytest.mark.parametrize("seed", range(2))
def test_no_cluster_is_in_pieces_when_k_is_open(seed):
    adjacency = sparse_graph(seed)
    weights = PairWeights.of_correlation(adjacency) if seed % 2 else PairWeights.of_modularity(adjacency, 0.2)
    labels = divided(weights, effort=BRIEF)
    inside = (adjacency.toarray() > 0) & (labels[:, None] == labels)
    assert connected_components(inside)[0] == len(set(labels))


@pytest.mark.parametrize("k", [None, 5])
def test_the_seed_fixes_the_answer_and_a_start_is_never_lost(k):
    weights = PairWeights.of_correlation(sparse_graph(1))
    first = divided(weights, k, effort=BRIEF)
    assert np.array_equal(first, divided(weights, k, effort=BRIEF))
    again = divided(weights, k, seed=1, start=first, effort=Effort(starts=1, cycles=1))
    assert weights.value(again) >= weights.value(first) - 1e-9


@pytest.mark.parametrize("k", [None, 1, 4, 300])
def test_an_interrupted_search_still_gives_a_division(k):
    run = Run()
    run.interrupted = True
    labels = divided(PairWeights.of_modularity(sparse_graph(0)), k, run=run)
    assert set(labels) == set(range(k or labels.max() + 1))


@pytest.mark.parametrize(("k", "value"), [(None, 0), (1, -6), (2, -2)])
def test_links_that_are_all_negative(k, value):
    weights = PairWeights.of_correlation(sparse.csr_array(np.eye(4) - 1))
    assert weights.value(divided(weights, k, effort=BRIEF)) == value
