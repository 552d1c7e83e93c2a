"""What a clustering method is given, and what a relaxation hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from neotag.control import Run
from neotag.models.clustering.model import CoverModel, Totals
from neotag.results import StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.products import Product


@dataclass(frozen=True, eq=False)
class Plan:
    """A model with the settings of one call. A setting of None leaves the choice to the method.

    Attributes
    ----------
    totals, tight : which relaxation of `model` to solve.
    start : a warm start, as a non-negative factor V with at least k columns.
    """

    model: CoverModel
    product: Product
    totals: Totals
    tight: bool
    rng: np.random.Generator
    run: Run
    start: np.ndarray | None = None
    restarts: int | None = None
    rank: int | None = None
    tolerance: float | None = None
    max_iterations: int | None = None
    sdp_solver: Any = None
    solver_options: Mapping[str, Any] = field(default_factory=dict)

    def on(self, model: CoverModel) -> Self:
        """The same settings for a sub-problem."""
        same_kernel = model.kernel is self.model.kernel
        product = self.product if same_kernel else Product(model.kernel, self.product.workers)
        return replace(self, model=model, product=product, totals=model.totals, start=None, rank=None)

    def value(self, factor: np.ndarray) -> float:
        """The relaxed objective of a factor."""
        return self.model.relaxed_objective(factor, self.product(factor))

    def cost(self, membership: np.ndarray) -> float:
        """The objective of a cover."""
        return self.value(self.model.factor(membership))

    def affordable(self, budget: float, most: int) -> int:
        """How many tries fit in `budget`, counted in the multiplications of one step on this model.

        Effort is set by size and never by the clock, so that a seed always gives the same result.
        """
        kernel = self.model.kernel
        entries = kernel.rows.size / 4 if isinstance(kernel.rows, np.ndarray) else kernel.rows.nnz
        return min(most, int(budget / ((entries + 20 * kernel.n) * self.model.k)))


@dataclass(frozen=True, eq=False)
class Relaxed:
    """A relaxation's solution in the scaled variables: the factor V and, from the SDP, X itself."""

    factor: np.ndarray
    objective: float | None
    iterations: int
    stop_reason: StopReason
    history: tuple[Checkpoint, ...] = ()
    matrix: np.ndarray | None = None
    bound: float | None = None


def reason_to_stop(run: Run) -> StopReason | None:
    if not run.should_stop:
        return None
    return StopReason.INTERRUPTED if run.interrupted else StopReason.TIME_LIMIT
