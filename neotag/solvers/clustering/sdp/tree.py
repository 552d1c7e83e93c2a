"""Branch and cut: the tight SDP with triangle cuts at each node, and the lowest bound first."""

import heapq
import itertools
from dataclasses import dataclass, replace

import numpy as np

from neotag.control import Run
from neotag.solvers.clustering.sdp import cuts
from neotag.solvers.clustering.sdp.admm import STEPS_A_CHECK, Admm, Iterate, Reading
from neotag.solvers.clustering.sdp.branching import Decisions
from neotag.solvers.clustering.sdp.incumbent import Incumbent
from neotag.solvers.clustering.sdp.program import Program

# A round is so many readings of `admm`, after which it gets up to so many new cuts for each item.
_CHECKS_A_ROUND = 3
_CUTS_AN_ITEM = 20
# A node is split once this many rounds have closed less than this share of its gap.
_PATIENCE = 3
_WORTHWHILE = 0.15
# While its point is nearly as dear as the cutoff, only the multipliers may lag, and it gets more rounds.
_LONG_PATIENCE = 8
_MOST_ROUNDS = 100
# Up to this many items times clusters, listing the covers is quicker than branching.
_QUICKER_TO_LIST = 20
# Once the open nodes hold this much, further ones start cold.
_WARM_START_BYTES = 500_000_000


@dataclass(frozen=True, eq=False)
class Node:
    """Some covers, a bound on them, and where to start: the parent's cuts and their multipliers."""

    decisions: Decisions
    bound: float
    triangles: np.ndarray
    state: Iterate | None = None


class Tree:
    """`bound` holds for every cover at any moment. `stuck` says that no split could raise it further."""

    def __init__(
        self, program: Program, incumbent: Incumbent, run: Run, max_steps: float, known: float
    ) -> None:
        self.program, self.incumbent, self.run, self.max_steps = program, incumbent, run, max_steps
        self.steps = self.nodes = 0
        self._open: list[tuple[float, int, Node]] = []
        self._order = itertools.count()
        self._finished = np.inf  # the lowest bound of the nodes that are done with
        self._push(Node(Decisions(program.fewest, program.most), known, np.zeros((0, 3), np.int32)))

    @property
    def bound(self) -> float:
        return min(self._finished, self._open[0][0] if self._open else np.inf, self.incumbent.objective)

    @property
    def stuck(self) -> bool:
        return self._finished < self.incumbent.cutoff

    @property
    def must_stop(self) -> bool:
        return self.steps >= self.max_steps or self.run.should_stop

    def _push(self, node: Node) -> None:
        heapq.heappush(self._open, (node.bound, next(self._order), node))

    def search(self) -> None:
        """It ends, since each child decides one more count or pair than its parent, of finitely many."""
        while self._open and self._open[0][0] < self.incumbent.cutoff and not self.must_stop:
            if self.stuck and self._open[0][0] >= self._finished:
                break
            self._explore(heapq.heappop(self._open)[2])

    def _explore(self, node: Node) -> None:
        program, incumbent = node.decisions.applied_to(self.program), self.incumbent
        if np.isinf(program.cheapest_counts(np.zeros(program.n))):
            return
        self.nodes += 1
        admm, node = self._tighten(program, node)
        if node.bound < incumbent.cutoff and not self.run.should_stop:
            incumbent.round(admm.factor.T)
        gap = incumbent.cutoff - node.bound
        if gap <= 0:
            self._finished = min(self._finished, node.bound)
        elif self.must_stop:
            self._push(node)
        elif program.n * program.k > _QUICKER_TO_LIST or not self._list_covers(node):
            self._branch(node, admm, node.decisions.children(program, admm.matrix, gap / program.scale))

    def _branch(self, node: Node, admm: Admm, children: list[Decisions]) -> None:
        affordable = 4 * self.program.n**2 * len(self._open) < _WARM_START_BYTES
        start = replace(node, state=admm.state.copy(np.float32) if affordable else None)
        for decisions in children:
            self._push(replace(start, decisions=decisions))
        # With no split, the relaxation is as good as a cover that the problem does not allow.
        if not children and not self._list_covers(node):
            self._finished = min(self._finished, node.bound)

    def _list_covers(self, node: Node) -> bool:
        """Try every cover of the node, unless there are too many."""
        if (covers := node.decisions.covers(self.incumbent.task.model)) is not None:
            self.incumbent.choose_among(covers)
        return covers is not None

    def _start(self, program: Program, node: Node) -> Admm:
        program = program.with_inequalities(cuts.triangle_inequalities(node.triangles, program.roots))
        state = node.state
        if state is not None:
            state = state.copy()
            # The parent had fewer decisions. The cuts come last, and only they keep their multipliers.
            of_cuts = state.multipliers[len(state.multipliers) - len(node.triangles) :]
            state.multipliers = np.concatenate([np.zeros(len(program.inequalities) - len(of_cuts)), of_cuts])
        return Admm(program, primal_weight=2, state=state)

    def _one_round(self, admm: Admm) -> Reading:
        for _ in range(_CHECKS_A_ROUND):
            for _ in range(STEPS_A_CHECK):
                admm.step()
                self.steps += 1
                if self.must_stop:
                    return admm.read()
            reading = admm.read()
            admm.balance(reading)
        return reading

    def _tighten(self, program: Program, node: Node) -> tuple[Admm, Node]:
        """Alternate steps and cuts until the node is closed, or its bound has all but stopped rising."""
        admm = self._start(program, node)
        incumbent, scale = self.incumbent, program.scale
        triangles, bound = node.triangles, node.bound
        bounds = []
        for done in range(1, _MOST_ROUNDS + 1):
            reading = self._one_round(admm)
            cutoff = min(incumbent.cutoff / scale, program.ceiling)
            bounds.append(
                admm.certify(reading, 0.02 * min(abs(cutoff - reading.bound), reading.spread(reading.bound)))
            )
            bound = max(bound, bounds[-1] * scale)
            lowest = incumbent.describe_gap(min(bound, self.bound))
            self.run.report(
                f"{lowest}; node {self.nodes:,}, {len(self._open):,} open, {len(triangles):,} cuts"
            )
            if self.nodes == 1 and done % 5 == 0 and not self.run.should_stop:
                incumbent.round(admm.factor.T)
            if bound >= incumbent.cutoff or self.must_stop:
                break
            gap = cutoff - max(bounds)
            patience = _PATIENCE if cutoff - reading.value > 0.5 * gap else _LONG_PATIENCE
            if done > patience and max(bounds) - max(bounds[:-patience]) < _WORTHWHILE * gap:
                break
            triangles = cuts.renew(admm, program, triangles, _CUTS_AN_ITEM * program.n, self.run)
        return admm, replace(node, bound=bound, triangles=triangles)
