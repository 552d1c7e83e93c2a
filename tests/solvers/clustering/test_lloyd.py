import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import neotag
from neotag.control import Run
from neotag.solvers.clustering.kmeans import nearest_means, quick_labels, settled_means
from neotag.solvers.clustering.lloyd import settle


@pytest.mark.parametrize(
    ("settings", "lowest"),
    [({}, 7), ({"patience": 2}, 1), ({"worthwhile": 1}, 8), ({"patience": 2, "limit": 4}, 3)],
)
def test_the_loop_keeps_the_best_state_that_it_meets(settings, lowest):
    values = iter([8, 7, 9, 3, 1, 2, 2, 0])
    best = settle(9, lambda _: next(values), lambda new, old: old - new, Run(), **{"limit": 99} | settings)
    assert best == lowest


def test_settled_means_are_those_of_scikit_learn():
    points = np.random.default_rng(0).normal(size=(300, 3))
    reference = KMeans(4, init=points[:4], n_init=1, tol=0).fit(points)
    np.testing.assert_allclose(settled_means(points, points[:4], 300, Run()), reference.cluster_centers_)


def test_quick_labels_far_from_the_origin_and_beside_a_sentinel():
    points, truth = make_blobs(300, 2, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    assert adjusted_rand_score(truth, quick_labels(points + 1.7e9, 3)) == 1
    points[0], truth[0] = 1e10, 3
    assert adjusted_rand_score(truth, quick_labels(points, 4)) == 1
    assert (nearest_means(points, points[:20])[:20] == np.arange(20)).all()


@pytest.mark.parametrize("seed", range(3))
def test_multilevel_ends_where_the_objective_is_zero(seed):
    answers = np.random.default_rng(seed).integers(2, size=(500, 3)) / 0.3
    problem = neotag.ClusteringProblem.from_vectors(answers, 8 + seed)
    cover = neotag.cluster(problem, method="multilevel", time_limit=60, seed=seed)
    assert (cover.objective, cover.stop_reason) == (0, "finished")
