"""Branch and bound over one cluster's candidates, and the bounds that need no candidates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neotag.problems import DescriptionProblem
from neotag.solvers.description.distinctive import kernels
from neotag.solvers.description.distinctive.matches import Matches, Target
from neotag.solvers.description.distinctive.pool import Pool

# A walk that only looks for much better choices ends early, and then has proven that there are none.
# So each walk leaves this share of the first gap open, and a proof cut short still gives a bound.
_GAPS_LEFT = (0.8, 0.6, 0.4, 0.2, 0.0)
_WORK_BETWEEN_POLLS = 20_000_000


class Branching(NamedTuple):
    """Where a walk stands. Most arrays have a row for each depth, the number of rules chosen so far."""

    depth: np.ndarray  # one number; -1 when the walk is over
    path: np.ndarray  # the rules chosen
    values: np.ndarray  # what they are worth
    members: np.ndarray  # the members that they do not match
    unmatched: np.ndarray  # how many those are
    outsiders: np.ndarray
    rules: np.ndarray  # the rules that could come next
    lengths: np.ndarray  # how many those are
    counts: np.ndarray  # the new members and outsiders of each
    ceilings: np.ndarray  # the most that each could lead to
    next: np.ndarray  # which to try next; -1 before they are counted
    best: np.ndarray  # the best choice found, filled up with -1
    best_value: np.ndarray
    scratch: np.ndarray


def _tree(pool: Pool, most: int, order: np.ndarray, choice: list[int]) -> Branching:
    def rows(first: np.ndarray) -> np.ndarray:
        return np.repeat(first[None], most, axis=0)

    return Branching(
        depth=np.zeros(1, np.int64),
        path=np.zeros(most, np.int64),
        values=np.zeros(most),
        members=rows(pool.target.members),
        unmatched=np.zeros(most, np.int64),
        outsiders=rows(pool.target.outsiders),
        rules=rows(order),
        lengths=np.full(most, len(order)),
        counts=np.zeros((most, 2, len(order)), np.int64),
        ceilings=np.zeros((most, len(order))),
        next=np.full(most, -1),
        best=np.array(choice + [-1] * (most - len(choice))),
        best_value=np.array([pool.value(choice)]),
        scratch=np.zeros(most + 1),
    )


def _ordered(counts: np.ndarray) -> np.ndarray:
    """Rules with more outsiders come first, because a choice is charged only for those of its first rule."""
    return np.argsort(-counts[1], kind="stable")


def _ceiling(counts: np.ndarray, target: Target, most: int) -> float:
    """The most that `most` rules with these counts of members and outsiders can gain."""
    found = np.zeros(counts.shape[1])
    ordered = np.ascontiguousarray(counts[:, _ordered(counts)])
    kernels.ceilings(ordered, len(found), target.sizes[0], target.weight, most - 1, np.zeros(most + 1), found)
    return float(found.max(initial=0))


def prove(
    pool: Pool, choice: list[int], most: int, work: float, should_stop: Callable[[], bool]
) -> tuple[list[int], float | None]:
    """The best choice found, and the most that any can be worth: None if that choice is proven best."""
    if not (most := min(most, len(pool.rules), pool.target.sizes[0])):
        return choice, None
    counts = pool.target.counts(pool.sets, np.arange(len(pool.rules)))
    ceiling = _ceiling(counts, pool.target, most)
    order = _ordered(counts)
    value = pool.value(choice)
    # Of rules that match the same items, the cheapest will do.
    cheapest = {pool.sets[at].tobytes(): at for at in np.argsort(-pool.prices, kind="stable")}
    order = order[np.isin(order, list(cheapest.values()))]
    for floor in [value + share * (ceiling - value) for share in _GAPS_LEFT]:
        tree = _tree(pool, most, order, choice)
        while tree.depth[0] >= 0 and work > 0 and not should_stop():
            left = kernels.branch(
                pool.sets, pool.prices, pool.target.weight, tree, floor, _WORK_BETWEEN_POLLS
            )
            work -= _WORK_BETWEEN_POLLS - left
        choice = tree.best[tree.best >= 0].tolist()
        if tree.depth[0] >= 0:
            # The walk's values are net of the conditions' price, which is no part of the errors.
            return choice, ceiling + most * pool.prices.max()
        if floor <= tree.best_value[0] + kernels.EPSILON:
            break
        ceiling = floor
    return choice, None


def single_tag_ceiling(matches: Matches, target: Target, usable: np.ndarray, most: int) -> float:
    """The most that rules of one condition can gain, from their counts alone."""
    return _ceiling(matches.counts(target)[:, usable], target, min(most, int(usable.sum()) + 1))


def inseparable(problem: DescriptionProblem, weights: np.ndarray) -> np.ndarray:
    """For each cluster, the errors that no rules avoid, because members and outsiders have the same tags."""
    incidence = problem.incidence
    keys = np.random.default_rng(0).integers(2**64, size=len(problem.tags), dtype=np.uint64)
    # Sums of random 64-bit keys tell sets of tags apart. They wrap around, which does no harm.
    sums = np.append(np.uint64(0), keys[incidence.indices].cumsum())[incidence.indptr]
    _, kind, alike = np.unique(np.diff(sums), return_inverse=True, return_counts=True)
    errors = []
    for members, weight in zip(problem.members, weights, strict=True):
        kinds, inside = np.unique(kind[members], return_counts=True)
        errors.append(np.minimum(inside, weight * (alike[kinds] - inside)).sum())
    return np.array(errors)
