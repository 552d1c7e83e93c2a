import itertools
import os
import signal

import networkx as nx
import numpy as np
import pytest
from scipy import optimize, sparse

import neotag
from neotag import ClusteringProblem
from neotag.control import Run
from neotag.models.clustering.model import CoverModel, Totals
from neotag.policy import Policy
from neotag.processes.on_dask import LostScheduler
from neotag.processes.worker import Failure
from neotag.solvers.clustering.blocks import dispatch
from neotag.solvers.clustering.blocks.block_bound import BlockBound, least_sum
from neotag.solvers.clustering.blocks.block_sdp import BlockSdp, Prices
from neotag.solvers.clustering.blocks.curvature import kernel_margin
from neotag.solvers.clustering.blocks.dealing import deal
from neotag.solvers.clustering.blocks.summing import BlockSum
from tests.covers import all_covers, objective_of, random_problem, task_for

KINDS = ("vectors", "sparse", "kernel")


def only_blocks(size, **more):
    return Policy(
        scs_items=0,
        sdp_on_request_items=0,
        block_items=0,
        block_size_range=(size, size),
        **more,
    )


def blobs(n, *amounts, k=3, spread=2.0, weighted=True, **settings):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(n, 3)) + spread * rng.normal(size=(k, 3))[np.arange(n) % k]
    weights = rng.uniform(0.5, 2, n) if weighted else None
    return ClusteringProblem.from_vectors(points, k, *amounts, weights=weights, **settings)


def bounded(problem, policy, **settings):
    return neotag.cluster(problem, method="lowrank", restarts=2, bound=True, policy=policy, **settings)


def costs_from_distances(points, weights, matrices):
    """What each items x clusters matrix costs, by sums over pairs. An empty cluster costs nothing."""
    squared = ((points[:, None] - points) ** 2).sum(axis=2)
    held = matrices * weights[:, None]
    pairs = np.einsum("mic,ij,mjc->mc", held, squared, held)
    return (pairs / np.maximum(2 * held.sum(axis=1), 1e-300)).sum(axis=1)


@pytest.mark.parametrize("seed", range(6))
def test_a_block_bound_is_below_every_way_to_fill_the_block_with_or_without_empty_clusters(seed):
    rng = np.random.default_rng(seed)
    n, k = (5, 3) if seed % 2 else (7, 2)
    points, weights = rng.normal(size=(n, 2)), rng.lognormal(size=n)
    model = CoverModel.of(ClusteringProblem.from_vectors(points, k, weights=weights))
    matrices = (np.arange(2 ** (n * k))[:, None] >> np.arange(n * k) & 1).reshape(-1, n, k)
    costs, counts = costs_from_distances(points, weights, matrices), matrices.sum(axis=2)
    membership = np.eye(k, dtype=bool)[np.arange(n) % k]
    terms = (Prices(2.0, 0.5), Prices(0.0, 0.0), Prices(-1.0, -3.0), Totals(n + 2, n - 1), Totals(1, 1))
    bounds = [
        BlockSdp(model, membership, 0, k, each, rounds).solve_under(Run()).bound
        for each, rounds in itertools.product(terms, (1, 6))
    ]
    for bound in [*bounds, BlockBound.from_eigenvalues(model, all_covered=False)]:
        promised = bound.constant + (counts > 0) @ bound.first + np.maximum(counts - 1, 0) @ bound.further
        assert (promised <= costs).all()
    # At the prices that it was found for, the bound is also nearly the best.
    priced = Prices(2.0, 0.5)
    least = bounds[1].constant + sum(
        min(slope * count - priced.earned(count) for count in range(k + 1)) for slope in bounds[1].first
    )
    assert least >= 1.1 * (costs - priced.earned(counts).sum(axis=1)).min()


@pytest.mark.parametrize("seed", range(10))
def test_the_sum_under_the_totals_is_that_of_a_linear_program(seed):
    rng = np.random.default_rng(seed)
    problem = blobs(12, *[(0, 0), (0.5, 0.25), (-0.25, 0.25), (1.9, 0), (0, 0.5)][seed % 5])
    model, n = CoverModel.of(problem), problem.n
    first, further = rng.normal(size=(2, n))
    found = optimize.linprog(
        np.r_[first, further],
        A_ub=[[-1] * n + [0] * n],
        b_ub=[-model.min_covered],
        A_eq=[[1] * (2 * n)],
        b_eq=[model.assignments],
        bounds=[(0, 1)] * n + [(0, model.k - 1)] * n,
    )
    assert least_sum(np.array([1.0, -3.0]), first, further, model) == pytest.approx(found.fun - 2)


@pytest.mark.parametrize("seed", range(12))
def test_the_sum_is_below_the_optimum_whichever_cover_deals_the_blocks(seed, workers):
    problem = random_problem(seed, KINDS[seed % 3])
    covers = all_covers(problem)
    costs = objective_of(problem, covers)
    task = task_for(problem, workers)
    task.run.policy = only_blocks(2 + seed % 2)
    for chosen in (costs.argmax(), costs.argmin()):
        margin = kernel_margin(task, costs[chosen])
        blocks = BlockSum(task, sparse.csr_array(covers[chosen]), costs[chosen], margin)
        blocks.tighten()
        assert -1e-6 <= blocks.bound <= costs.min()
        blocks.use_the_time()
        assert blocks.bound <= costs.min()
    assert blocks.bound > 0


def test_a_cluster_of_two_far_items_misses_most_blocks():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(size=(60, 2)), [[40, 0], [41, 0]]])
    best = ((points[:60] - points[:60].mean(axis=0)) ** 2).sum() + 0.5
    cover = bounded(ClusteringProblem.from_vectors(points, 2), only_blocks(15))
    assert cover.objective == pytest.approx(best)
    assert 0.5 * best < cover.bound < best


@pytest.mark.long
@pytest.mark.parametrize("amounts", [(0, 0), (0.1, 0), (0.1, 0.05), (-0.05, 0.05)])
def test_the_bound_is_below_that_of_exact_and_near_that_of_the_full_sdp(amounts):
    problem = blobs(60, *amounts, k=2)
    proven = neotag.cluster(problem, method="exact", allow_duplicates=True)
    assert proven.gap <= 1e-4 * proven.objective
    full = neotag.relax(problem, method="sdp", solver="admm", tolerance=1e-4).bound
    cover = bounded(problem, only_blocks(30), allow_duplicates=True)
    assert 0.95 * full <= cover.bound <= proven.bound
    assert "the sum of the SDPs of 2 blocks of about 30 items" in cover.notes[-1]


@pytest.mark.long
@pytest.mark.parametrize("amounts", [(0.005, 0.005), (0.2, 0.005), (-0.095, 0.1)])
def test_amounts_too_small_to_show_in_every_block_are_priced_well(amounts):
    cover = bounded(blobs(240, *amounts, spread=4), only_blocks(60))
    assert "with cuts" in cover.notes[-1]
    assert cover.gap < 0.06 * cover.objective


@pytest.mark.parametrize("size", [7, 16, 40, 500])
def test_deals_are_nested_divisions_in_which_every_cluster_keeps_its_share(size, workers):
    problem = blobs(330)
    labels = np.arange(330) % 3
    deals = deal(task_for(problem, workers), sparse.csr_array(np.eye(3, dtype=bool)[labels]), size)
    assert len(deals[-1][0]) == pytest.approx(min(size, 330), rel=0.2)
    for coarse, fine in itertools.pairwise(deals):
        assert all(sum(set(part) <= set(block) for block in coarse) == 1 for part in fine)
    for blocks in deals:
        assert sorted(np.concatenate(blocks)) == list(range(330))
        assert all(np.abs(np.bincount(labels[block]) - len(block) / 3).max() < 2.5 for block in blocks)


def test_the_deal_loses_far_less_than_a_random_one(workers):
    problem = blobs(600, weighted=False)
    task, membership = task_for(problem, workers), np.eye(3, dtype=bool)[np.arange(600) % 3]
    task.run.policy = only_blocks(75)
    objective = task.cost(membership)
    lost = BlockSum(task, sparse.csr_array(membership), objective, 0).lost_to_the_deal()
    at_random = objective * 3 * (8 - 1) / 600  # a degree of freedom for each further mean
    assert 0 < lost < at_random / 10


def test_an_indefinite_kernel_gets_no_bound_from_blocks_and_a_semidefinite_one_does():
    points = np.asarray(blobs(60).data)
    gram = (points @ points.T).astype(np.float32)  # slightly indefinite, as kernels from files are
    cover = bounded(ClusteringProblem.from_kernel(gram, 3), only_blocks(30))
    assert "sum of the SDPs" in cover.notes[-1]
    cover = bounded(ClusteringProblem.from_kernel(gram - np.eye(60), 3), only_blocks(30))
    assert any("not proven positive semidefinite" in note for note in cover.notes)
    assert not any("sum of the SDPs" in note for note in cover.notes)


def test_a_graph_gets_no_bound_from_blocks():
    cover = bounded(ClusteringProblem.from_graph(nx.karate_club_graph(), 2), only_blocks(10))
    assert "from eigenvalues" in cover.notes[-1]


@pytest.mark.long
def test_a_time_limit_is_spent_on_larger_blocks():
    problem = blobs(80, 0.1, 0.05)
    usual, longer = (bounded(problem, only_blocks(20), time_limit=limit) for limit in (None, 600))
    assert "4 blocks" in usual.notes[-1]
    assert "time_limit" in usual.notes[-1]
    assert usual.bound < longer.bound <= longer.objective
    assert longer.stop_reason == "finished"


def test_ctrl_c_keeps_the_blocks_that_were_solved():
    problem, policy = blobs(160, 0.1, 0.05), only_blocks(40, block_work=0)

    def interrupted_after(solved):
        def progress(stage, detail):
            if detail.startswith(f"{solved} of 4 blocks"):
                os.kill(os.getpid(), signal.SIGINT)

        return bounded(problem, policy, progress=progress)

    early, late, whole = interrupted_after(1), interrupted_after(3), bounded(problem, policy)
    assert early.stop_reason == late.stop_reason == "interrupted"
    assert 0 < early.bound < late.bound < whole.bound
    assert "1 of them" in late.notes[-1]


def test_a_block_that_fails_counts_with_a_weaker_bound(monkeypatch):
    def first_fails(orders, datasets, workers, run):
        yield orders[0][0], Failure("The worker process died.")
        yield from ((order, order.solve()) for order, _ in orders[1:])

    problem, policy = blobs(120), only_blocks(40, block_work=0)
    whole = bounded(problem, policy)
    monkeypatch.setattr(dispatch, "_processes", lambda blocks: 2)
    monkeypatch.setattr(dispatch, "run_locally", first_fails)
    with pytest.warns(neotag.NeotagWarning, match="A block failed.*died"):
        assert 0 < bounded(problem, policy).bound < whole.bound


@pytest.mark.long
def test_other_processes_give_the_same_bound(monkeypatch):
    problem, policy = blobs(120, 0.1, 0.05), only_blocks(40, block_work=0)
    here = bounded(problem, policy)
    monkeypatch.setattr(dispatch, "_processes", lambda blocks: 2)
    assert bounded(problem, policy).bound == here.bound


@pytest.mark.long
def test_a_dask_cluster_gives_the_same_bound(monkeypatch):
    distributed = pytest.importorskip("distributed")
    problem, policy = blobs(120, 0.1, 0.05), only_blocks(40, block_work=0)
    here = bounded(problem, policy)
    monkeypatch.setattr(BlockSdp, "solve_under", None)  # nothing may be solved in this process
    settings = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    with distributed.LocalCluster(host="127.0.0.1", protocol="tcp", scheduler_port=0, **settings) as cluster:
        there = bounded(problem, policy, scheduler=cluster.scheduler_address)
    assert there.bound == here.bound
    assert "scheduler" not in there.parameters


def test_a_lost_scheduler_leaves_the_blocks_to_this_machine(monkeypatch):
    def lost(orders, datasets, address, run):
        yield orders[0][0], orders[0][0].solve()
        raise LostScheduler(f"Lost the Dask scheduler at {address}")

    problem, policy = blobs(120), only_blocks(40, block_work=0)
    monkeypatch.setattr("neotag.solvers.clustering.solving.check_scheduler", lambda address: None)
    monkeypatch.setattr(dispatch, "run_on_dask", lost)
    with pytest.warns(neotag.NeotagWarning, match="this machine alone"):
        assert bounded(problem, policy, scheduler="mock").bound == bounded(problem, policy).bound
