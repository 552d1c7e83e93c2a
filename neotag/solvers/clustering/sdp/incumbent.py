"""The best cover that a search for a proof has met."""

import numpy as np

from neotag.solvers.clustering.pricing import intersections, total_excess
from neotag.solvers.clustering.refinement import RankedCover, polish
from neotag.solvers.clustering.rounding import non_negative_factor, round_factor
from neotag.solvers.clustering.task import Task

# Below this share of the kernel's norm, a gap is only rounding error.
_LEAST_GAP = 1e-10


class Incumbent:
    """Values are in the problem's own units. `tolerance` is the relative gap that counts as closed."""

    def __init__(self, task: Task, membership: np.ndarray, distinct: bool, tolerance: float) -> None:
        self.task, self.distinct, self.tolerance = task, distinct, tolerance
        self.best = polish(task, membership, distinct, passes=0)

    @property
    def objective(self) -> float:
        return self.best.objective

    @property
    def _offset(self) -> int:
        """What turns the objective into the figure that users read: for a graph, the normalised cut."""
        return self.task.model.k if self.task.model.kernel.is_graph else 0

    @property
    def _size(self) -> float:
        return abs(self.objective + self._offset)

    @property
    def cutoff(self) -> float:
        """The bound that would close the gap."""
        # The smaller of the two sizes, so that the gap is also closed as a share of the objective.
        gap = self.tolerance * min(self._size, abs(self.objective))
        return self.objective - max(0.99 * gap, _LEAST_GAP * self.task.model.kernel.scale)

    def describe_gap(self, bound: float) -> str:
        gap = max(self.objective - bound, 0) / self._size if self._size else 0
        return f"best {self.objective + self._offset:.7g}, bound {bound + self._offset:.7g}, gap {gap:.1e}"

    def _offer(self, found: RankedCover) -> None:
        if found.beats(self.best, 0):
            self.best = found

    def round(self, root: np.ndarray) -> None:
        """Try the covers near the relaxed point ``root @ root.T``."""
        cover = round_factor(self.task, non_negative_factor(self.task, root))
        self._offer(polish(self.task, cover, self.distinct))

    def choose_among(self, covers: np.ndarray) -> None:
        """Take the best allowed one of a stack of membership matrices, if it is better."""
        kernel, constraints = self.task.model.kernel, self.task.model.constraints
        columns = covers.transpose(0, 2, 1) * kernel.root_weights
        cohesion = ((columns @ kernel.dense()) * columns).sum(axis=2) / (columns @ kernel.root_weights)
        costs = covers.sum(axis=2) @ kernel.diagonal - cohesion.sum(axis=1)
        for at in np.argsort(costs, kind="stable"):
            if self.best.excess == 0 and costs[at] >= self.objective:
                break
            if constraints is None or constraints.holds(covers[at]):
                excess = total_excess(intersections(covers[at])) if self.distinct else 0
                self._offer(RankedCover(excess, float(costs[at]), covers[at].copy()))
