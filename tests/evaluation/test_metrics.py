import itertools
import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, f1_score, mutual_info_score

from neotag import InputError, metrics

ITEMS = list(range(25))


def random_cover(rng, clusters):
    return [{int(item) for item in rng.choice(25, rng.integers(2, 15))} for _ in range(clusters)]


def indicator(members):
    return [item in members for item in ITEMS]


@pytest.fixture(params=range(6))
def covers(request):
    rng = np.random.default_rng(request.param)
    return random_cover(rng, 3), random_cover(rng, 4)


def test_cuts_match_networkx(covers):
    graph = nx.relabel_nodes(nx.karate_club_graph(), str)
    clusters = [set(map(str, members)) for members in covers[0]]
    cuts = [nx.cut_size(graph, each, weight="weight") / nx.volume(graph, each, "weight") for each in clusters]
    assert metrics.normalized_cut(graph, clusters) == pytest.approx(sum(cuts))
    expected = np.mean([nx.conductance(graph, each) for each in clusters])
    assert metrics.conductance(graph, clusters, weight=None) == pytest.approx(expected)


def test_f1_matches_scikit_learn(covers):
    table = np.array(
        [[f1_score(indicator(true), indicator(found)) for true in covers[1]] for found in covers[0]]
    )
    by_truth, by_found = table.max(axis=0).mean(), table.max(axis=1).mean()
    assert metrics.f1(*covers) == pytest.approx((by_truth, by_found, (by_truth + by_found) / 2))


def test_omega_matches_its_definition(covers):
    pairs = list(itertools.combinations(ITEMS, 2))
    ours, theirs = ([sum(a in each and b in each for each in cover) for a, b in pairs] for cover in covers)
    observed = np.mean(np.equal(ours, theirs))
    expected = sum(times * Counter(theirs)[count] for count, times in Counter(ours).items()) / len(pairs) ** 2
    assert metrics.omega(*covers, ITEMS) == pytest.approx((observed - expected) / (1 - expected))


def test_omega_of_partitions_is_the_adjusted_rand_index():
    first, second = np.random.default_rng(0).integers(30, size=(2, 900))
    second[:400] = first[:400]
    assert metrics.omega(first, second) == pytest.approx(adjusted_rand_score(first, second))


def test_overlapping_nmi_matches_its_definition(covers):
    def h(members):
        return -len(members) / 25 * math.log(len(members) / 25) if members else 0

    def mutual(one, other):
        counts = h(one & other) + h(set(ITEMS) - one - other) >= h(one - other) + h(other - one)
        return mutual_info_score(indicator(one), indicator(other)) if counts else 0

    explained = sum(max(mutual(one, other) for other in b) for a, b in (covers, covers[::-1]) for one in a)
    entropy = max(sum(h(each) + h(set(ITEMS) - each) for each in cover) for cover in covers)
    assert metrics.overlapping_nmi(*covers, ITEMS) == pytest.approx(explained / 2 / entropy)


def test_a_cover_agrees_with_itself(covers):
    scores = metrics.compare_with_truth(covers[0], covers[0][::-1], ITEMS)
    control = np.mean([2 * len(each) / (len(each) + 25) for each in covers[0]])
    assert scores == pytest.approx(dict.fromkeys(scores, 1) | {"f1_control": control})


def test_a_stranger_is_named():
    with pytest.raises(InputError, match="'99'"):
        metrics.omega([[1, 99]], [[1, 2]], ITEMS)
