"""The SDP of one block, with prices in place of the totals."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple

import numpy as np

from neotag.blas import one_blas_thread
from neotag.control import Run
from neotag.models.clustering.model import CoverModel, Totals
from neotag.solvers.clustering.blocks.block_bound import BlockBound
from neotag.solvers.clustering.sdp import cuts, passes
from neotag.solvers.clustering.sdp.admm import STEPS_A_CHECK, Admm, Reading
from neotag.solvers.clustering.sdp.program import Program

# After each round of so many readings, a block gets up to so many new cuts for each item.
_CHECKS_A_ROUND = 2
STEPS_A_ROUND = _CHECKS_A_ROUND * STEPS_A_CHECK
_CUTS_AN_ITEM = 20
# A block is done once this many rounds have closed less than this share of its gap. New cuts often
# lower the bound for two rounds before they raise it.
_PATIENCE = 3
_WORTHWHILE = 0.05
# Or once its gap is below this share of its cost, as in the method `exact`.
_CLOSED = 1e-4
# As wherever only the bound is wanted of `admm`.
_PRIMAL_WEIGHT = 2


class Prices(NamedTuple):
    """What a block earns for an item's first assignment, and for each further one."""

    first: float
    further: float

    def earned(self, counts: np.ndarray) -> np.ndarray:
        return self.first * np.minimum(counts, 1) + self.further * np.maximum(counts - 1, 0)


@dataclass(frozen=True, eq=False)
class PricedProgram(Program):
    """A program that may have any totals, and whose cost is less what they earn."""

    prices: Prices

    @property
    def count_range(self) -> tuple[np.ndarray, np.ndarray]:
        return self.fewest, self.most

    def cheapest_counts(self, prices: np.ndarray) -> float:
        corners = np.array([self.fewest, np.ones(self.n), self.most])
        return float((prices * corners - self.prices.earned(corners)).min(axis=0).sum())


class PricedAdmm(Admm):
    """`admm` with its two prices held fixed."""

    def __init__(self, program: PricedProgram, primal_weight: float) -> None:
        super().__init__(program, primal_weight)
        self._prices = program.prices
        self.state.prices[:] = np.divide(program.prices, -self.state.penalty)

    def _adjust_prices(self, allowed: float) -> bool:
        return False

    def read(self) -> Reading:
        reading = super().read()
        earned = self._prices.earned(self.state.row_state[passes.COUNT]).sum()
        return reading._replace(objective=reading.objective - float(earned))


class Solved(NamedTuple):
    """A block's bound, and the prices at which it was found."""

    bound: BlockBound
    prices: Prices


@dataclass(frozen=True, eq=False)
class BlockSdp:
    """All that is needed to bound one block, here or in another process.

    Attributes
    ----------
    model : the block, with the totals that the good cover has in it.
    membership : that cover in the block. No bound can be above its cost.
    fewest, most : the range of an item's count in any cover of the whole.
    terms : the prices of its counts; or totals that it is held to, which shows what the prices should be.
    rounds : the most rounds of steps.
    """

    model: CoverModel
    membership: np.ndarray
    fewest: int
    most: int
    terms: Prices | Totals
    rounds: int

    @property
    def most_work(self) -> int:
        """In entries times steps."""
        return self.model.n**2 * STEPS_A_ROUND * self.rounds

    def solve(self, dataset: object = None) -> Solved:
        """As the order of a worker, which is stopped from outside."""
        with one_blas_thread():
            return self.solve_under(Run())

    def solve_under(self, run: Run) -> Solved:
        """Alternate steps and cuts until the bound has all but stopped rising."""
        admm = self._start()
        program, scale = admm.program, admm.program.scale
        cost = self.model.relaxed_objective(self.model.factor(self.membership)) / scale
        goal = cost - self._earned_by_the_cover() / scale
        triangles = np.zeros((0, 3), np.int32)
        values: list[float] = []
        for done in range(1, self.rounds + 1):
            reading = _one_round(admm, run)
            proven = admm.certificate(reading, 0.02 * abs(goal - reading.bound))
            # A cluster may miss the block, so the trace is anything up to k.
            constant = program.k * min(proven.lowest, 0) + proven.constant
            value = constant + program.cheapest_counts(proven.slopes)
            if not values or value > max(values):
                slopes = proven.slopes * scale
                first, further = -admm.state.prices * admm.state.penalty * scale
                best = Solved(BlockBound(constant * scale, slopes, slopes), Prices(first, further))
            values.append(value)
            if done == self.rounds or run.should_stop or _is_settled(values, goal, cost):
                break
            triangles = cuts.renew(admm, program, triangles, _CUTS_AN_ITEM * program.n, run)
        return best

    def _start(self) -> Admm:
        n = self.model.n
        totals = self.terms if isinstance(self.terms, Totals) else self.model.totals
        program = Program.of(self.model, totals, tight=True)
        program = replace(program, fewest=np.full(n, float(self.fewest)), most=np.full(n, float(self.most)))
        if isinstance(self.terms, Totals):
            return Admm(program, _PRIMAL_WEIGHT)
        prices = Prices(self.terms.first / program.scale, self.terms.further / program.scale)
        parts = {each.name: getattr(program, each.name) for each in fields(program)}
        return PricedAdmm(PricedProgram(**parts, prices=prices), _PRIMAL_WEIGHT)

    def _earned_by_the_cover(self) -> float:
        if isinstance(self.terms, Totals):
            return 0.0
        return float(self.terms.earned(self.membership.sum(axis=1)).sum())


def _one_round(admm: Admm, run: Run) -> Reading:
    for _ in range(_CHECKS_A_ROUND):
        for _ in range(STEPS_A_CHECK):
            admm.step()
            if run.should_stop:
                return admm.read()
        reading = admm.read()
        admm.balance(reading)
    return reading


def _is_settled(values: list[float], goal: float, cost: float) -> bool:
    gap = goal - max(values)
    if gap <= _CLOSED * cost:
        return True
    return len(values) > _PATIENCE and max(values) - max(values[:-_PATIENCE]) < _WORTHWHILE * gap
