"""The SDP of an objective on pairs and its bounds, against brute force, CVXPY and published values."""

import networkx as nx
import numpy as np
import pytest

from neotag.control import Run, StopReason
from neotag.models.clustering.division_model import DivisionModel
from neotag.models.clustering.pair_sdp import formulate
from neotag.models.clustering.pair_weights import PairWeights
from neotag.solvers.clustering.pairs import admm
from neotag.solvers.clustering.pairs.certificate import ScaledSdp, rounded_down, sign_bound
from tests.solvers.clustering.pairs.small_graphs import best_value, random_adjacency, random_weights

ACCURATE = admm.Accuracy(tolerance=1e-5, max_steps=5000)
GROUPS = np.array([0, 1, 2, 0, 3, 4, 5, 6])
CANNOT_LINK = np.array([[0, 1], [4, 5]])


@pytest.mark.parametrize(("k", "linked"), [(None, False), (None, True), (2, False), (3, True), (4, False)])
@pytest.mark.parametrize("seed", range(2))
def test_admm_agrees_with_the_cvxpy_model(seed, k, linked):
    weights = random_weights(8, seed)
    model = DivisionModel.linked(weights, k, GROUPS, CANNOT_LINK) if linked else DivisionModel.of(weights, k)
    reference = formulate(model).problem.solve("CLARABEL")
    point = admm.solve(model, ACCURATE, Run())
    assert point.stop_reason == StopReason.FINISHED
    assert point.value == pytest.approx(reference, rel=1e-4, abs=1e-5)
    assert reference - 1e-6 <= point.bound == pytest.approx(reference, rel=1e-4, abs=1e-5)


def test_a_model_without_an_interior_point_converges_slowly_but_its_bound_holds():
    model = DivisionModel.linked(random_weights(8, 0), 2, GROUPS, CANNOT_LINK)
    point = admm.solve(model, admm.Accuracy(1e-5, 300), Run())
    assert point.stop_reason == StopReason.ITERATION_LIMIT
    assert point.bound >= formulate(model).problem.solve("CLARABEL")


@pytest.mark.parametrize("k", [None, 1, 2, 5])
@pytest.mark.parametrize("seed", range(6))
def test_every_bound_holds_however_few_the_steps(seed, k):
    model = DivisionModel.of(random_weights(7, seed), k)
    bounds = [admm.solve(model, admm.Accuracy(1e-5, steps), Run()).bound for steps in (1, 3, 100)]
    best = best_value(model.weights, k)
    assert all(rounded_down(model, bound) >= best for bound in [*bounds, sign_bound(model)])


@pytest.mark.parametrize("k", [None, 3])
def test_any_multiplier_gives_a_bound_even_with_a_wrong_eigenvalue(k):
    # So many nodes that the eigenvalue is certified by factorising, not by decomposing.
    model = DivisionModel.of(PairWeights.of_modularity(random_adjacency(260, 0, density=0.05)), k)
    sdp = ScaledSdp.of(model)
    noise = np.random.default_rng(0).normal(scale=1e-3, size=(260, 260))
    multiplier = noise + noise.T
    eigenvalue = np.linalg.eigvalsh(sdp.gains - multiplier)[-1]
    for estimate in (eigenvalue, 0.99 * eigenvalue, 0.0):
        assert sdp.certified_bound(multiplier, estimate, 1e-3) >= sdp.bound_at(multiplier, eigenvalue)


def test_the_bound_on_karate_is_the_known_one():
    adjacency = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None, dtype=float)
    point = admm.solve(DivisionModel.of(PairWeights.of_modularity(adjacency)), ACCURATE, Run())
    assert point.bound == pytest.approx(0.4388, abs=1e-4)


def test_joining_linked_items_keeps_every_value():
    weights = random_weights(8, 0)
    model = DivisionModel.linked(weights, None, GROUPS, CANNOT_LINK)
    for labels in np.random.default_rng(0).integers(3, size=(10, model.n)):
        assert model.value(labels) == pytest.approx(weights.value(labels[GROUPS]))
