"""Choosing the candidates of the boxes model, and solving it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from neotag.models.clustering import instances
from neotag.models.clustering.boxes import Boxes
from neotag.models.clustering.segment_limits import SegmentLimits
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice, Status, StopReason
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.clustering.segments.box_search import score
from neotag.solvers.clustering.segments.items import Box, Items
from neotag.solvers.clustering.segments.listing import Listing, all_boxes, least_objectives
from neotag.solvers.milp import checked
from neotag.solvers.milp.base import ANSWERED, MilpSolver

# A model of grown candidates is solved within about a second up to this size. One that can give a proof
# is worth more time.
_GROWN_NONZEROS = 20_000
_LISTED_NONZEROS = 100_000
# A limit on nodes, unlike one on time, gives the same answer on any machine.
_NODES = 200
# These bound the memory: candidates are compared in pairs, and each has a cell for each item.
_MOST_CANDIDATES = 3_000
_MOST_CELLS = 50_000_000
# So many times the answer's thresholds are moved past so many items each way, to give new candidates.
_ROUNDS = 3
_NUDGES = (1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True, eq=False)
class BoxAnswer:
    """What the last model gave.

    Attributes
    ----------
    boxes : k of the `candidates`, or none.
    status : among the candidates.
    complete : whether no other box can be in a best answer, so that `status` holds for all rules.
    bound : a lower bound over all rules, if there is one.
    """

    boxes: list[Box]
    candidates: list[Box]
    formulation: Boxes
    status: Status
    solver: SolverChoice
    stop_reason: StopReason | None
    complete: bool = False
    bound: float | None = None


@dataclass(frozen=True, eq=False)
class BoxSolver:
    """`items` are those of `problem`. `solver` is None to let the registry choose."""

    problem: ClusteringProblem
    items: Items
    limits: SegmentLimits
    solver: MilpSolver | None
    settings: Settings

    def solve(self, found: list[list[Box]]) -> BoxAnswer:
        """`found` are sets of k boxes, the best first. The answer is no worse than any that is valid."""
        start = found[0] if score(self.items, self.limits, found[0])[0] == 0 else []
        listing = all_boxes(self.items, self.limits, self.settings.run)
        if listing is not None:
            return self._among_all(listing, start)
        answer = self._among(chain(*found), start, _GROWN_NONZEROS)
        for _ in range(_ROUNDS):
            if not answer.boxes or self.settings.run.should_stop:
                break
            before = self._cost(answer.boxes)
            answer = self._among(chain(self._nudged(answer.boxes), *found), answer.boxes, _GROWN_NONZEROS)
            if self._cost(answer.boxes) >= before:
                break
        return replace(answer, bound=None)

    def _among_all(self, listing: Listing, start: list[Box]) -> BoxAnswer:
        """Leave out the boxes that provably cannot beat the start, and offer the most promising first."""
        least, ceiling = np.zeros(len(listing.boxes)), np.inf
        if start:
            known = np.array([self.items.within(box) for box in start])
            least = least_objectives(self.items, self.limits, listing.matches, known, self.settings.run)
            ceiling = self._cost(start)
        promising = [at for at in np.argsort(least, kind="stable") if least[at] <= ceiling]
        answer = self._among((listing.boxes[at] for at in promising), start, _LISTED_NONZEROS)
        offered = {members.tobytes() for members in answer.formulation.matches}
        left_out = (least[at] for at in promising if listing.matches[at].tobytes() not in offered)
        least_left_out = next(left_out, np.inf)
        if not answer.boxes:
            return replace(answer, complete=least_left_out == np.inf, bound=None)
        # An answer is either among the candidates, or uses a box that was left out.
        cost = self._cost(answer.boxes)
        among_candidates = cost if answer.status is Status.OPTIMAL else answer.bound or 0.0
        bound = max(least.min(), min(among_candidates, least_left_out))
        return replace(answer, complete=least_left_out >= cost, bound=float(bound))

    def _among(self, boxes: Iterable[Box], start: list[Box], nonzeros: int) -> BoxAnswer:
        """Solve over the start and as many of the boxes as fit. The bound holds only among those."""
        candidates, formulation = self._fitting(chain(start, boxes), nonzeros)
        if self.solver is None:
            solver, reason = registry.choose_milp(formulation.nonzeros, self.settings.run.policy)
        else:
            solver, reason = self.solver, "as asked"
        choice = SolverChoice(solver.name, reason)
        if self.settings.run.should_stop:
            status = Status.FEASIBLE if start else Status.UNKNOWN
            return BoxAnswer(start, candidates, formulation, status, choice, None)
        instance = instances.build(replace(self.problem, objective=formulation))
        if start:
            formulation.encode(instance, list(range(len(start))))
        outcome = checked.solve(
            solver, instance, replace(self.settings, warm_start=bool(start), node_limit=_NODES)
        )
        chosen = [candidates[at] for at in formulation.chosen(instance)] if outcome.status in ANSWERED else []
        return BoxAnswer(
            chosen, candidates, formulation, outcome.status, choice, outcome.stop_reason, bound=outcome.bound
        )

    def _fitting(self, boxes: Iterable[Box], nonzeros: int) -> tuple[list[Box], Boxes]:
        """The first of the boxes that match different items, as many as keep the model within `nonzeros`."""
        items = self.items
        limits = self.limits
        most = max(limits.k, min(_MOST_CANDIDATES, _MOST_CELLS // items.n))
        distinct: dict[bytes, Box] = {}
        for box in boxes:
            members = items.within(box)
            if members.sum() >= limits.min_size:
                distinct.setdefault(members.tobytes(), box)
            if len(distinct) == most:
                break
        candidates = list(distinct.values()) or [()]
        matches = np.array([items.within(box) for box in candidates])
        count = len(candidates)
        while count > limits.k and Boxes(matches[:count], np.zeros(count), limits).nonzeros > nonzeros:
            count = max(limits.k, count * 3 // 4)
        costs = np.array([items.cost(members) for members in matches[:count]])
        return candidates[:count], Boxes(matches[:count], costs, limits)

    def _nudged(self, boxes: list[Box]) -> Iterator[Box]:
        """The boxes with one threshold moved past a few items that it decides, the least moved first."""
        thresholds = []
        for box in boxes:
            for place, side in enumerate(box):
                deciding = self.items.within(box[:place] + box[place + 1 :])
                ranks = np.unique(self.items.ranks[side.feature, deciding])
                thresholds.append((box, place, ranks, np.searchsorted(ranks, side.rank, "right") - 1))
        for nudge in _NUDGES:
            for box, place, ranks, at in thresholds:
                for moved in (at - nudge, at + nudge):
                    if 0 <= moved < len(ranks) - 1:
                        yield (*box[:place], box[place]._replace(rank=int(ranks[moved])), *box[place + 1 :])

    def _cost(self, boxes: list[Box]) -> float:
        return score(self.items, self.limits, boxes)[1]
