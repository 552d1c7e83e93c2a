import numpy as np
import pytest

from neotag.control import Run
from neotag.solvers.clustering.kmeans import quick_labels
from neotag.solvers.clustering.segments.imm import imm_tree
from neotag.solvers.clustering.segments.items import Items
from neotag.solvers.clustering.segments.tree_search import search_trees
from neotag.solvers.clustering.segments.trees import leaf_numbers, leaf_paths, tightest


def items_of(points):
    ranks = [np.unique(column, return_inverse=True)[1] for column in points.T]
    return Items.of(points, np.array(ranks))


def spread(points):
    return ((points - points.mean(axis=0)) ** 2).sum()


def cost(points, labels):
    return sum(spread(points[labels == label]) for label in set(labels))


def best_of_all_trees(points, k, min_size):
    if k == 1:
        return spread(points) if len(points) >= min_size else np.inf
    sides = [column <= value for column in points.T for value in np.unique(column)[:-1]]
    return min(
        (
            best_of_all_trees(points[low], leaves, min_size)
            + best_of_all_trees(points[~low], k - leaves, min_size)
            for low in sides
            for leaves in range(1, k)
        ),
        default=np.inf,
    )


def search(points, k, min_size=1, max_conditions=None):
    labels = quick_labels(points, k)
    return search_trees(
        items_of(points), labels, k, min_size, max_conditions, np.random.default_rng(0), Run()
    )


@pytest.mark.parametrize(("seed", "k", "min_size"), [(0, 2, 1), (1, 2, 6), (2, 3, 1), (3, 3, 4), (4, 4, 2)])
def test_the_search_finds_the_best_of_all_trees_on_a_tiny_table(seed, k, min_size):
    points = np.random.default_rng(seed).integers(0, 6, (14, 2)).astype(float)
    leaves = leaf_numbers(search(points, k, min_size)[0], items_of(points))
    assert np.bincount(leaves, minlength=k).min() >= min_size
    assert cost(points, leaves) == pytest.approx(best_of_all_trees(points, k, min_size))


def test_no_tree_is_given_where_none_meets_the_limits():
    points = np.array([[0.0], [0], [0], [0], [0], [1]])
    assert search(points, 2, min_size=2) == []
    assert search(points, 3) == []


def test_a_limit_on_conditions_holds_for_every_leaf():
    points = np.random.default_rng(0).normal(size=(40, 4))
    tree = search(points, 4, max_conditions=2)[0]
    assert [len(tightest(path)) <= 2 for path in leaf_paths(tree)] == [True] * 4


def test_imm_parts_the_fewest_items_from_their_centre():
    # The first column parts one item of each cluster from its centre, and the second none.
    points = np.array([[0, 0], [1, 1], [9, 2], [2, 3], [10, 4], [11, 5]], dtype=float)
    labels = np.array([0, 0, 0, 1, 1, 1])
    tree = imm_tree(items_of(points), labels)
    assert (tree.feature, tree.rank) == (1, 2)


@pytest.mark.long
def test_a_few_far_items_get_their_leaf_though_the_search_sees_a_sample():
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    points[:10_000, 0] += 10
    points[:3, 1] += 1_000
    leaves = leaf_numbers(search(points, 3)[0], items_of(points))
    assert sorted(np.bincount(leaves)) == [3, 9_997, 10_000]
