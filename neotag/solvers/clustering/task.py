"""What a clustering method is given, and what it hands back."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from neotag.control import Run
from neotag.models.clustering.model import CoverModel, Totals
from neotag.options import RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import StopReason
from neotag.results.clustering import Checkpoint
from neotag.solvers.clustering.products import Product
from neotag.solvers.clustering.threads import Workers

Found = TypeVar("Found")


@dataclass(frozen=True, eq=False)
class Task:
    """A model with everything that one call needs to solve it.

    Attributes
    ----------
    problem : the data as the user gave it. `model` may be a part of it.
    totals, tight : which relaxation of `model` to solve.
    start : a warm start, as a non-negative factor V with at least k columns.
    fallback : under constraints, some cover that meets them.
    """

    problem: ClusteringProblem
    options: RelaxOptions
    model: CoverModel
    product: Product
    totals: Totals
    tight: bool
    rng: np.random.Generator
    run: Run
    start: np.ndarray | None = None
    fallback: np.ndarray | None = None

    @classmethod
    def of(cls, problem: ClusteringProblem, options: RelaxOptions, run: Run, workers: Workers) -> Self:
        model, rng = CoverModel.of(problem), np.random.default_rng(options.seed)
        totals, tight = Totals.of(problem, options.model), options.model == "tight"
        return cls(problem, options, model, Product(model.kernel, workers), totals, tight, rng, run)

    def on(self, model: CoverModel) -> Self:
        """The same settings for a sub-problem."""
        same_kernel = model.kernel is self.model.kernel
        product = self.product if same_kernel else Product(model.kernel, self.product.workers)
        part = replace(self, model=model, product=product, totals=model.totals, start=None)
        return part.with_options(rank=None)

    def with_options(self, **changes: Any) -> Self:
        return replace(self, options=replace(self.options, **changes))

    def in_time(self, work: Callable[[Self], Found]) -> Found | None:
        """``work(self)``, or None if it is so large that it had to be left behind at the limit or Ctrl-C."""
        if self.model.n * self.model.k < self.run.policy.watched_cells:
            return work(self)
        return self.run.watch(lambda run: work(replace(self, run=run)))

    def attempts(self, count: int) -> Iterator[int]:
        """The numbers of so many tries. The first is always made, and the others while there is time."""
        yield 0
        for attempt in range(1, count):
            if self.run.should_stop:
                return
            yield attempt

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
        # BLAS is about four times as quick for each entry, and a step passes some twenty times over V.
        entries = kernel.matrix.size / 4 if isinstance(kernel.matrix, np.ndarray) else kernel.matrix.nnz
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


@dataclass(frozen=True, eq=False)
class Draft:
    """A valid cover on its way to being a result, with what has been learnt so far.

    Attributes
    ----------
    membership : items x clusters. A sparse one is finished, and comes with its objective and stages.
    bound : a certified lower bound on every cover.
    bound_origin : what it is the sum of, in words, if it comes from blocks.
    objective : the solver's own figure for the finished cover, which the verifier checks.
    stages : the objective after each stage.
    duplicates : whether some clusters are still too similar, although they should be distinct.
    incumbent : a finished cover that was found another way. The result is never worse than it.
    stop_reason : why the method's own search for a bound ended, if it has one; no other bound is then sought.
    solution, maximised : from a formulation's whole model, its variables that are not zero, and its sense.
    """

    membership: Any
    relaxed: Relaxed | None = None
    bound: float | None = None
    objective: float = math.nan
    stages: dict[str, float] = field(default_factory=dict)
    duplicates: bool = False
    incumbent: np.ndarray | None = None
    stop_reason: StopReason | None = None
    bound_origin: str = ""
    solution: dict[str, float] = field(default_factory=dict)
    maximised: bool = False
