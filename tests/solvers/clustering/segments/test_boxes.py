from itertools import combinations, product

import numpy as np
import pytest

from neotag.control import Run
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.problems import ClusteringProblem
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.clustering.segments.box_solver import BoxSolver
from neotag.solvers.clustering.segments.items import Items, Side
from neotag.solvers.clustering.segments.listing import all_boxes, least_objectives


def tiny(seed):
    """Nine points, which two other columns of three values each must tell apart."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 3, (9, 2))
    ranks = [np.unique(column, return_inverse=True)[1] for column in values.T]
    return Items.of(values + rng.normal(size=(9, 2)), np.array(ranks))


def every_box(items, limits):
    """Each set of items between a lower and an upper end in each feature."""
    found = set()
    for ends in product([None, 0, 1], repeat=4):
        inside = np.ones(items.n, dtype=bool)
        for ranks, low, high in zip(items.ranks, ends[::2], ends[1::2], strict=True):
            inside &= (ranks > (-1 if low is None else low)) & (ranks <= (2 if high is None else high))
        if limits.allows(4 - ends.count(None)) and inside.sum() >= limits.min_size:
            found.add(frozenset(np.flatnonzero(inside).tolist()))
    return found


def valid_answers(items, limits):
    """The cost of each valid set of k boxes."""
    points = items.points
    costs = {box: points[list(box)].var(axis=0).sum() * len(box) for box in every_box(items, limits)}
    return {
        frozenset(boxes): sum(map(costs.get, boxes))
        for boxes in combinations(costs, limits.k)
        if sum(map(len, boxes)) >= limits.assignments
        and len(frozenset.union(*boxes)) >= limits.min_covered
        and all(len(one & other) <= 0.9 * len(one | other) for one, other in combinations(boxes, 2))
    }


def solved(items, limits, start):
    problem = ClusteringProblem.from_vectors(items.points, limits.k)
    return BoxSolver(problem, items, limits, None, Settings()).solve([start])


def as_set(members):
    return frozenset(np.flatnonzero(members).tolist())


LIMITS = [
    SegmentLimits(2, 9, 9, max_conditions=1),
    SegmentLimits(3, 11, 9),
    SegmentLimits(3, 7, 7, min_size=2, max_conditions=2),
    SegmentLimits(2, 12, 8, max_conditions=2),
    SegmentLimits(3, 9, 9, min_size=9),
]


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("seed", range(2))
def test_boxes_agree_with_brute_force(seed, limits):
    items = tiny(seed)
    answers = valid_answers(items, limits)
    answer = solved(items, limits, [()] * limits.k)
    assert answer.complete
    if not answers:
        assert answer.status is Status.INFEASIBLE
        return
    chosen = frozenset(as_set(items.within(box)) for box in answer.boxes)
    assert answer.status is Status.OPTIMAL
    assert answers[chosen] == pytest.approx(min(answers.values()))
    assert answer.bound == pytest.approx(answers[chosen])


@pytest.mark.parametrize("limits", LIMITS[:4])
def test_no_answer_costs_less_than_the_bound_of_a_box_in_it(limits):
    items = tiny(2)
    answers = valid_answers(items, limits)
    listing = all_boxes(items, limits, Run())
    assert set(map(as_set, listing.matches)) == every_box(items, limits)
    worst = np.array([np.isin(range(items.n), list(box)) for box in max(answers, key=answers.get)])
    bounds = least_objectives(items, limits, listing.matches, worst, Run())
    least = dict(zip(map(as_set, listing.matches), bounds, strict=True))
    assert min(bounds) > 0
    assert all(least[box] <= cost for boxes, cost in answers.items() for box in boxes)


def test_a_proof_among_some_candidates_is_not_one_among_all():
    points = np.random.default_rng(0).normal(size=(60, 4))
    items = Items.of(points, points.argsort(axis=0).argsort(axis=0).T)
    halves = [(Side(0, 29, above=False),), (Side(0, 29, above=True),)]
    answer = solved(items, SegmentLimits(2, 60, 57), halves)
    assert answer.status is Status.OPTIMAL
    assert not answer.complete
    assert answer.bound is None
