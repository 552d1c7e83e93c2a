"""The methods for modularity and correlation through `cluster` and `relax`, against brute force."""

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag import CannotLink, ClusteringProblem, MustLink, Size
from neotag.errors import InputError, VerificationError
from neotag.models.clustering.pair_objectives import weights_of
from neotag.policy import Policy
from tests.solvers.clustering.pairs.small_graphs import all_divisions, random_adjacency

LINKS = (MustLink(0, 3), CannotLink(0, 1), CannotLink(4, 5))
NO_PROOFS = Policy(pair_proof_nodes=0)


def small(objective, k="auto", constraints=(), seed=0):
    adjacency = random_adjacency(8, seed, signed=objective == "correlation", density=0.7)
    return ClusteringProblem.from_graph(adjacency, k, objective=objective, constraints=constraints)


def karate(k="auto", objective="modularity", **settings):
    return ClusteringProblem.from_graph(
        nx.karate_club_graph(), k, objective=objective, weight=None, **settings
    )


def optimum(problem):
    """Minimised, as results are."""
    divisions = all_divisions(problem.n)
    if not problem.free_k:
        divisions = divisions[divisions.max(axis=1) == problem.k - 1]
    together = divisions[:, :, None] == divisions[:, None, :]
    for each in problem.constraints:
        if isinstance(each, Size):
            least, most = each.limits(problem.n)
            sizes = together.sum(axis=2)
            together = together[(sizes.min(axis=1) >= least) & (sizes.max(axis=1) <= most)]
        else:
            together = together[together[:, each.first, each.second] == isinstance(each, MustLink)]
    return -np.einsum("dij,ij->d", together, weights_of(problem).dense()).max()


@pytest.mark.parametrize("method", ["multilevel", "lowrank", "sdp"])
@pytest.mark.parametrize(("k", "constraints"), [("auto", ()), ("auto", LINKS), (3, ()), (3, LINKS)])
@pytest.mark.parametrize("objective", ["modularity", "correlation"])
def test_each_method_finds_the_optimum_and_a_bound_on_it(objective, k, constraints, method):
    problem = small(objective, k, constraints)
    cover = neotag.cluster(problem, method=method, restarts=2)
    assert cover.objective == pytest.approx(optimum(problem))
    assert cover.bound is not None
    neotag.verify(problem, cover)


@pytest.mark.parametrize(("k", "constraints"), [("auto", ()), ("auto", LINKS), (3, LINKS)])
@pytest.mark.parametrize("objective", ["modularity", "correlation"])
def test_the_low_rank_value_lies_between_the_best_division_and_the_sdp(objective, k, constraints):
    problem = small(objective, k, constraints)
    low_rank = neotag.relax(problem, method="lowrank", restarts=2, bound=True)
    sdp = neotag.relax(problem, method="sdp", solver="admm")
    assert (low_rank.status, sdp.status) == ("feasible", "optimal")
    assert max(sdp.bound, low_rank.bound) <= low_rank.objective + 1e-5 <= optimum(problem) + 2e-5
    neotag.verify(problem, low_rank)
    neotag.verify(problem, sdp)


@pytest.mark.parametrize("k", ["auto", 3])
def test_scs_and_admm_certify_the_same_value(k):
    problem = small("modularity", k, LINKS)
    scs = neotag.relax(problem, solver="scs", max_iterations=20_000)
    admm = neotag.relax(problem, solver="admm")
    assert (scs.status, scs.solver.name) == ("optimal", "scs")
    assert scs.bound == pytest.approx(admm.bound, rel=1e-4)
    assert neotag.relax(problem, solver="scs", max_iterations=10).bound <= admm.objective


def test_on_karate_the_low_rank_model_all_but_reaches_the_sdp():
    relaxation = neotag.relax(karate(), method="lowrank")
    assert -relaxation.objective == pytest.approx(0.4388, abs=2e-4)
    assert relaxation.history[-1].objective == pytest.approx(relaxation.objective)
    assert neotag.relax(karate(), rank=2).factor.shape == (34, 2)


def test_verify_catches_an_edited_relaxation():
    relaxation = neotag.relax(karate(), method="lowrank")
    relaxation.factor[0] *= 2
    with pytest.raises(VerificationError):
        neotag.verify(karate(), relaxation)


@pytest.mark.parametrize(
    ("settings", "solver", "has_bound"),
    [
        ({"policy": NO_PROOFS}, "admm", True),
        ({"policy": Policy(pair_proof_nodes=0, sdp_items=0)}, "multilevel", False),
        ({"policy": Policy(pair_proof_nodes=0, sdp_items=0), "bound": True}, "multilevel", True),
        ({"bound": False}, "multilevel", False),
        ({"solver": "admm"}, "admm", True),
        ({"rank": 8}, "lowrank", True),
    ],
)
def test_auto_picks_by_size_and_settings(settings, solver, has_bound):
    cover = neotag.cluster(karate(), **settings)
    assert (cover.solver.name, cover.status) == (solver, "feasible")
    assert -cover.objective == pytest.approx(0.41979, abs=1e-5)
    assert (0.4387 < -cover.bound < 0.441) if has_bound else cover.bound is None


def test_past_the_sdp_a_bound_is_weak_and_says_so():
    cover = neotag.cluster(karate(), method="multilevel", bound=True, policy=Policy(sdp_on_request_items=10))
    assert 0.44 < -cover.bound < 1
    assert any("weak" in note for note in cover.notes)


def test_a_signed_graph_without_a_disagreement_is_proven_at_any_size():
    ring = nx.cycle_graph(2000)
    nx.set_edge_attributes(ring, {(i, j): -0.3 if j % 100 == 0 else 0.7 for i, j in ring.edges}, "weight")
    cover = neotag.cluster(ClusteringProblem.from_graph(ring, "auto", objective="correlation"), restarts=1)
    assert (cover.status, cover.solver.name) == ("optimal", "multilevel")


def test_a_warm_start_is_improved_even_when_the_time_is_up():
    best = neotag.cluster(karate(), bound=False)
    again = neotag.cluster(karate(), method="multilevel", warm_start=best, time_limit=1e-9)
    assert again.objective == pytest.approx(best.objective)


@pytest.mark.parametrize("method", ["multilevel", "lowrank", "sdp"])
def test_without_time_the_links_still_hold(method):
    problem = karate(constraints=[MustLink(0, 33), CannotLink(1, 2)])
    cover = neotag.cluster(problem, method=method, time_limit=1e-9)
    assert cover.stop_reason == "time_limit"
    neotag.verify(problem, cover)


def test_links_that_contradict_each_other_are_named():
    links = [MustLink(0, 1), MustLink(7, 8), MustLink(1, 2), CannotLink(0, 2)]
    cover = neotag.cluster(karate(constraints=links), method="multilevel")
    assert cover.status == "infeasible"
    assert set(cover.conflict) == {str(links[at]) for at in (0, 2, 3)}
    assert neotag.relax(karate(constraints=links)).status == "infeasible"
    assert neotag.cluster(karate(34, constraints=links[:1]), method="sdp").status == "infeasible"


def test_the_search_does_not_call_infeasible_what_it_cannot_solve():
    triangle = [CannotLink(0, 1), CannotLink(1, 2), CannotLink(0, 2)]
    assert neotag.cluster(karate(2, constraints=triangle), method="multilevel").status == "unknown"


@pytest.mark.parametrize(
    ("k", "constraints"),
    [
        ("auto", [Size(max=2)]),
        ("auto", [Size(min=4)]),
        ("auto", [Size(2, 3), *LINKS]),
        (2, [Size(max=4)]),
        (3, [Size(min=2), *LINKS]),
    ],
)
@pytest.mark.parametrize("objective", ["modularity", "correlation"])
def test_the_search_finds_the_optimum_under_limits_on_sizes(objective, k, constraints):
    problem = small(objective, k, constraints)
    cover = neotag.cluster(problem, method="multilevel", bound=False)
    assert cover.objective == pytest.approx(optimum(problem))


@pytest.mark.parametrize("k", ["auto", 5])
def test_without_time_the_sizes_still_hold(k):
    cover = neotag.cluster(karate(k, constraints=[Size(6, 7)]), method="multilevel", time_limit=1e-9)
    assert sorted(map(len, cover.clusters)) == [6, 7, 7, 7, 7]


@pytest.mark.parametrize(("k", "size"), [("auto", Size(12, 16)), (3, Size(max=11)), (3, Size(min=12))])
def test_sizes_that_do_not_add_up_are_infeasible(k, size):
    cover = neotag.cluster(karate(k, constraints=[size]), method="multilevel")
    assert (cover.status, cover.conflict) == ("infeasible", (str(size),))


def test_the_relaxations_refuse_limits_on_sizes():
    with pytest.raises(InputError, match="at most 8 of the items; multilevel and exact do"):
        neotag.relax(karate(constraints=[Size(max=8)]))


@pytest.mark.long
def test_compare_sets_the_low_rank_model_beside_the_sdp():
    table = neotag.compare(karate(), methods=["sdp", "lowrank", "multilevel"]).set_index("method")
    assert table.loc["sdp", "status"] == "optimal"
    assert table.loc["lowrank", "gap_to_sdp"] == pytest.approx(0, abs=2e-4)
    assert table["refined"].tolist() == pytest.approx([-0.41979] * 3, abs=1e-5)
