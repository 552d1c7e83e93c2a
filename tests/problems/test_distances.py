"""No distance is a difference of large squares."""

import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

import neotag
from neotag.problems import distances

STORAGES = [np.array, sparse.csr_array]


def far_groups():
    points = np.random.default_rng(0).normal(size=(24, 3))
    points[:, 0] += np.repeat([0, 1e8, 1.7e9], 8)
    return points


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("store_others", STORAGES)
def test_distances_within_far_groups(store, store_others, monkeypatch):
    monkeypatch.setattr(distances, "_NUMBERS_AT_ONCE", 50)
    points = far_groups()
    found = distances.squared_distances(store(points), store_others(points[::2]))
    np.testing.assert_allclose(found, cdist(points, points[::2], "sqeuclidean"), rtol=1e-12)


@pytest.mark.parametrize("store", STORAGES)
@pytest.mark.parametrize("sentinel", [1e8, 1.7e9])
def test_the_rbf_optimum_beside_a_sentinel(store, sentinel):
    values = np.array([0, 0.3, 1.1, 1.5, 2.9, 3.2, sentinel])
    apart = -2 * np.expm1(-0.5 * np.subtract.outer(values, values) ** 2)
    divisions = (np.eye(3)[list(labels)] for labels in itertools.product(range(3), repeat=7))
    best = min(sum(u @ apart @ u / 2 / max(u.sum(), 1) for u in each.T) for each in divisions)
    problem = neotag.ClusteringProblem.from_vectors(store(values[:, None]), 3, kernel="rbf", gamma=0.5)
    cover = neotag.cluster(problem, method="exact", tolerance=1e-7)
    assert cover.objective == pytest.approx(best, rel=1e-12)
    assert cover.bound <= best + 1e-12


def test_sparse_far_groups_have_the_strengths_and_distances_of_dense_ones():
    points = far_groups()
    dense, stored = (neotag.NEOKMeans(3, random_state=0, restarts=1).fit(each(points)) for each in STORAGES)
    np.testing.assert_allclose(stored.cover_.strengths, dense.cover_.strengths, atol=2e-4)
    expected = cdist(points, stored.cluster_centers_)
    np.testing.assert_allclose(stored.transform(sparse.csr_array(points)), expected, rtol=1e-12)
