"""Branch and bound over one cluster's candidates, and the bounds that need no candidates."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from neotag.problems import DescriptionProblem
from neotag.solvers.description.distinctive import kernels
from neotag.solvers.description.distinctive.kernels import Branching
from neotag.solvers.description.distinctive.matches import Matches, Target
from neotag.solvers.description.distinctive.pool import Pool

# A walk that only looks for much better choices ends early, and then has proven that there are none.
# So each walk leaves this share of the first gap open, and a proof cut short still gives a bound.
_GAPS_LEFT = (0.8, 0.6, 0.4, 0.2, 0.0)
_WORK_BETWEEN_POLLS = 20_000_000


class Proof(NamedTuple):
    """The best choice found, the fewest errors that any choice can have, and the work that it took."""

    choice: list[int]
    least_errors: float
    is_proven: bool
    work: float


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


def prove(pool: Pool, choice: list[int], most: int, work: float, should_stop: Callable[[], bool]) -> Proof:
    """Branch and bound over the choices of up to `most` of the pool's rules, starting from one of them."""
    members = pool.target.sizes[0]
    most = min(most, len(pool.rules), members)
    if not most:
        return Proof(choice, pool.errors(choice), is_proven=True, work=0)
    counts = pool.target.counts(pool.sets, np.arange(len(pool.rules)))
    ceiling = _ceiling(counts, pool.target, most)
    order = _ordered(counts)
    value = pool.value(choice)
    # Of rules that match the same items, the cheapest will do.
    cheapest = {pool.sets[at].tobytes(): at for at in np.argsort(-pool.prices, kind="stable")}
    order = order[np.isin(order, list(cheapest.values()))]
    spent = 0
    for floor in [value + share * (ceiling - value) for share in _GAPS_LEFT]:
        tree = _tree(pool, most, order, choice)
        while tree.depth[0] >= 0 and spent < work and not should_stop():
            left = kernels.branch(
                pool.sets, pool.prices, pool.target.weight, tree, floor, _WORK_BETWEEN_POLLS
            )
            spent += _WORK_BETWEEN_POLLS - left
        choice = tree.best[tree.best >= 0].tolist()
        if tree.depth[0] >= 0:
            # The walk's values are net of the conditions' price, which is no part of the errors.
            most_gained = ceiling + most * pool.prices.max()
            return Proof(choice, max(0.0, 1 - most_gained / members), is_proven=False, work=spent)
        if floor <= tree.best_value[0] + kernels.EPSILON:
            break
        ceiling = floor
    return Proof(choice, pool.errors(choice), is_proven=True, work=spent)


def undominated(
    sets: np.ndarray, costs: np.ndarray, target: Target, work: float, should_stop: Callable[[], bool]
) -> tuple[np.ndarray, int]:
    """The positions of the rules to keep, and the work spent. Those that it had no work left for are kept.

    A rule is dominated by one that costs no more, matches all of its members, and no other outsider.
    """
    right = sets ^ target.outsiders
    # A rule can only be dominated by one that gets as many items right, so those come first.
    positions = np.lexsort((costs, -np.bitwise_count(right).sum(axis=1, dtype=np.int64)))
    right = right[positions]
    costs = costs[positions]
    at = kept = spent = 0
    while at < len(positions) and spent < work and not should_stop():
        at, kept = kernels.sift(right, costs, positions, at, kept, _WORK_BETWEEN_POLLS)
        spent += _WORK_BETWEEN_POLLS
    return np.append(positions[:kept], positions[at:]), spent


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
