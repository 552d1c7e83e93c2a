"""The model and the k that tables and vectors get, and the verdict on noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_circles
from sklearn.metrics import adjusted_rand_score

import neotag
from neotag import ClusteringProblem
from neotag.discovery import points
from neotag.problems.objectives import Context

QUICK = {"resamples": 0, "cluster_options": {"method": "iterative", "bound": False}}
ROWS = 120


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def decision(table):
    given = ClusteringProblem.from_vectors(pd.DataFrame(table), 1, scaling="robust")
    return points.choose_k(given, Context())


def lacks_structure(table):
    return any("shows no cluster structure" in warning for warning in decision(table).warnings)


def three_groups(rng, rows=ROWS):
    group = np.arange(rows) % 3
    return group, np.array([[0, 0], [9, 0], [4, 8]])[group] + rng.normal(size=(rows, 2))


def labels_of(cover):
    members = cover.memberships()
    return np.where(members.any(axis=1), members.argmax(axis=1), -1)


def test_duplicated_rows_do_not_change_k(rng):
    iris = load_iris().data
    once = decision(iris).evidence
    assert once.k == 2
    assert decision(np.vstack([iris, iris])).evidence == once
    assert decision(np.vstack([iris, iris[rng.integers(150, size=200)]])).evidence.k == 2


@pytest.mark.parametrize("extra", ["noise", "discrete"])
def test_columns_that_say_nothing_do_not_change_k(rng, extra):
    table = pd.DataFrame(three_groups(rng)[1], columns=["x", "y"])
    if extra == "noise":
        table["noise"] = rng.normal(size=ROWS)
    else:
        table["sex"] = rng.choice(["f", "m"], ROWS)
        table["ticket"] = rng.integers(1, 4, ROWS)
        table["children"] = rng.poisson(1, ROWS)
    found = decision(table)
    assert found.evidence.k == 3
    assert not any("shows no" in warning for warning in found.warnings)


def test_a_gap_in_one_column_is_structure_beside_independent_ones(rng):
    age = 25 + 30 * (np.arange(ROWS) % 2) + rng.normal(0, 3, ROWS)
    found = decision({"age": age.round(), "ticket": rng.integers(1, 4, ROWS), "kids": rng.poisson(1, ROWS)})
    assert found.evidence.k == 2
    assert not any("shows no" in warning for warning in found.warnings)


def test_k_at_the_end_of_its_range_is_said(rng, monkeypatch):
    monkeypatch.setattr(points, "_MOST_CLUSTERS", 4)
    found = decision(10 * np.eye(6)[np.arange(ROWS) % 6] + rng.normal(size=(ROWS, 6)))
    assert found.evidence.k == 4
    assert any("the most that was tried" in warning for warning in found.warnings)


def test_values_of_k_that_are_about_as_good_are_named(rng):
    # Ten groups on a ring: with one fewer or one more, eight or nine of them are still found.
    angles = 2 * np.pi * (np.arange(ROWS) % 10) / 10
    found = decision(8 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(size=(ROWS, 2)))
    leads = {each.k: each.score - each.chance for each in found.evidence.candidates}
    second = sorted(leads, key=leads.get)[-2]
    (warning,) = found.warnings
    assert "about as well" in warning
    assert str(second) in warning


NOISE = {
    "coins": lambda rng, shape: rng.choice(["yes", "no"], shape),
    "categories": lambda rng, shape: rng.choice(list("abcd"), shape),
    "counts": lambda rng, shape: rng.poisson(2, shape),
    "log-normal": lambda rng, shape: rng.lognormal(size=shape),
    "even": lambda rng, shape: rng.random(shape),
    "heavy tails": lambda rng, shape: rng.standard_t(2, shape),
    "mostly zero": lambda rng, shape: rng.exponential(size=shape) * (rng.random(shape) < 0.4),
    "one slanted cloud": lambda rng, shape: rng.normal(size=shape) @ rng.normal(size=(shape[1], shape[1])),
}


@pytest.mark.parametrize("kind", NOISE)
def test_noise_of_any_distribution_gets_the_verdict(rng, kind):
    assert lacks_structure(NOISE[kind](rng, (ROWS, 4)))


@pytest.mark.long
def test_skewed_amounts_are_clustered_by_their_logarithm_and_described_in_their_units(rng):
    group = np.arange(90) % 3
    pay = np.exp(5 + 2 * group + rng.normal(0, 0.25, 90)).round()
    found = neotag.discover(pd.DataFrame({"pay": pay}), overlap=0, **QUICK)
    assert adjusted_rand_score(group, labels_of(found.clustering)) == 1
    assert any("log scale: 'pay'" in note for note in found.notes)
    thresholds = [each["value"] for each in found.description.conditions.values()]
    assert thresholds
    assert all(pay.min() < value < pay.max() for value in thresholds)
    assert found.clustering.parameters["scaling"] == "robust"


def test_one_mistyped_number_is_an_outlier_and_no_cluster(rng):
    group, values = three_groups(rng, 90)
    values[4, 0] = 9999
    found = neotag.discover(pd.DataFrame(values, columns=["x", "y"]), **QUICK)
    labels = labels_of(found.clustering)
    assert found.clustering.unassigned == (4,)
    assert adjusted_rand_score(np.delete(group, 4), np.delete(labels, 4)) == 1


@pytest.mark.parametrize("values", [(0, 1), (0, 250)])
def test_a_rare_flag_makes_no_cluster_of_two(rng, values):
    group, numbers = three_groups(rng)
    table = pd.DataFrame(numbers, columns=["x", "y"])
    table["rare"] = np.where(np.arange(ROWS) < 2, values[1], values[0])
    problem = ClusteringProblem.from_vectors(table, "auto", scaling="robust")
    cover = neotag.cluster(problem, method="iterative", bound=False)
    assert adjusted_rand_score(group, labels_of(cover)) == 1


def test_without_standardizing_the_numbers_are_used_as_they_are(rng):
    group = np.arange(60) % 2
    values = np.column_stack([10 * group + rng.normal(size=60), rng.lognormal(-6, 1, (60, 5))])
    found = neotag.discover(values, overlap=0, standardize=False, **QUICK)
    cost = sum(((values[group == each] - values[group == each].mean(axis=0)) ** 2).sum() for each in (0, 1))
    assert found.clustering.objective == pytest.approx(cost)
    assert not any("log scale" in note for note in found.notes)


@pytest.mark.long
def test_rings_get_neighbours_and_round_groups_get_k_means(rng):
    rings, ring = make_circles(210, factor=0.4, noise=0.03, random_state=0)
    found = neotag.discover(neotag.Vectors(tuple(range(210)), rings), resamples=0)
    assert "--objective neighbours" in found.command
    assert adjusted_rand_score(ring, labels_of(found.clustering)) == 1
    given = ClusteringProblem.from_vectors(three_groups(rng)[1], 1)
    assert points.decide(given, points.candidates(given), None, Context()).objective is None


def test_two_long_rings_are_cut_apart_and_share_no_item():
    rings, ring = make_circles(1500, factor=0.5, noise=0.01, random_state=0)
    problem = ClusteringProblem.from_vectors(rings, 2, "auto", "auto", objective="neighbours")
    assert set(neotag.cluster(problem).clusters) == {tuple(np.flatnonzero(ring == at)) for at in (0, 1)}


@pytest.mark.parametrize("rows", [[[1.0]], [[1.0], [2]], [[1.0, 1]] * 30, [[0.0], [0], [5], [5], [9]]])
def test_hardly_any_different_rows_still_get_a_k(rows):
    problem = neotag.estimate_parameters(ClusteringProblem.from_vectors(rows, "auto"))
    assert 1 <= problem.k <= len(np.unique(rows, axis=0))


def test_neighbours_must_lead_k_means_by_more_than_noise():
    """The best cut of these flowers' neighbour graph halves the one species that stands apart."""
    flowers = load_iris(as_frame=True)
    found = neotag.discover(flowers.data, k=3, resamples=0)
    setosa = set(np.flatnonzero(flowers.target == 0))
    assert max(len(setosa & set(members)) for members in found.clustering.clusters) >= 48


@pytest.mark.parametrize("answers", [["yes", "no"], ["red", "green", "blue"]])
def test_groups_of_equal_size_and_equal_rows_are_found(answers):
    survey = pd.DataFrame({"likes": answers * 20, "buys": answers * 20})
    found = neotag.discover(survey, **QUICK)
    assert [len(members) for members in found.clustering.clusters] == [20] * len(answers)
