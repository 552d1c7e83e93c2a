"""Shifting, scaling or storing the data in another way changes nothing that it should not."""

import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

import neotag
from neotag import ClusteringProblem


def points(seed):
    """Three groups. An even seed gives few columns, and an odd one many that are mostly zero."""
    rng = np.random.default_rng(seed)
    groups, width = np.arange(24) % 3, 60 if seed % 2 else 0
    rare = rng.normal(size=(24, width)) * (rng.random((24, width)) < 0.03)
    return np.c_[rng.integers(0, 3, 24), 20 * groups + rng.integers(0, 99, 24) / 64, rare]


def exact_cost(values, clusters):
    total = Fraction()
    for members in clusters:
        for column in values[list(members)].T:
            numbers = [Fraction(value) for value in column]
            total += sum(x * x for x in numbers) - sum(numbers) ** 2 / len(numbers)
    return float(total)


def solve(values, method="lowrank", **settings):
    problem = ClusteringProblem.from_vectors(values, 3, **settings)
    return neotag.verify(problem, neotag.cluster(problem, method=method, bound=False))


@pytest.mark.parametrize("seed", range(8))
def test_shift_scale_and_storage(seed):
    values = points(seed)
    plain, shift = solve(values), np.eye(values.shape[1])[0] * 1.7e9
    for factor in (1, 2.0**-20, 2.0**30):
        moved = (values + shift) * factor
        dense, stored = solve(moved), solve(sparse.csr_array(moved))
        assert dense.clusters == stored.clusters == plain.clusters
        for cover in (dense, stored):
            assert cover.objective == pytest.approx(exact_cost(moved, cover.clusters), rel=1e-12)
            assert cover.objective == pytest.approx(plain.objective * factor**2, rel=1e-12)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    "settings",
    [{"overlap": 0.2, "outliers": 0.1}, {"kernel": "rbf"}, {"standardize": True}, {"method": "sdp"}],
)
def test_storage_with_other_settings(seed, settings):
    values = points(seed)
    values[:, 0] += 1.7e9
    dense, stored = solve(values, **settings), solve(sparse.csr_array(values), **settings)
    assert dense.clusters == stored.clusters
    assert dense.objective == pytest.approx(stored.objective, rel=1e-6)


@pytest.mark.parametrize("store", [np.array, sparse.csr_array])
def test_the_verifier_excuses_nothing_when_clusters_lie_far_apart(store):
    values = points(0)
    values[:, 0] += 1.7e9 * (np.arange(24) % 3)
    problem = ClusteringProblem.from_vectors(store(values), 3)
    cover = neotag.cluster(problem)
    assert cover.objective == pytest.approx(exact_cost(values, cover.clusters), rel=1e-12)
    assert cover.status == "feasible"
    assert any("lost most of its digits" in note for note in cover.notes)
    for wrong in ({"objective": 0.0}, {"objective": cover.objective * 1.001}, {"status": "optimal"}):
        with pytest.raises(neotag.VerificationError):
            neotag.verify(problem, replace(cover, **{"bound": 0.0} | wrong))


def test_the_estimator_measures_sparse_rows_as_dense_ones():
    values = points(1)
    values[:, 0] += 1.7e9
    model = neotag.NEOKMeans(3, random_state=0).fit(sparse.csr_array(values))
    np.testing.assert_allclose(model.transform(sparse.csr_array(values)), model.transform(values), rtol=1e-6)


def test_the_cap_on_outliers_can_add_an_assignment_and_says_so():
    cover = solve(points(0), overlap=-0.12, outliers=0.12)
    assert (sum(map(len, cover.clusters)), len(cover.unassigned)) == (22, 2)
    assert any("22 assignments, not 21" in note for note in cover.notes)


def test_threads_leave_the_process_as_it_was():
    def state():
        return (
            sys.stdout,
            list(sys.path),
            list(warnings.filters),
            [each["num_threads"] for each in threadpool_info()],
        )

    def run(seed):
        graph = nx.connected_watts_strogatz_graph(20, 4, 0.2, seed=seed)
        problem = ClusteringProblem.from_graph(graph, 2, 0.1)
        return neotag.cluster(problem, method=("lowrank", "spectral")[seed % 2], bound=False).clusters

    alone = list(map(run, range(8)))
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        before = state()
        assert list(pool.map(run, range(8))) == alone
        assert state() == before
