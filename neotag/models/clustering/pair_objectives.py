"""The built-in formulations, which pay for each pair of nodes that share a cluster."""

import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from scipy import sparse

from neotag.errors import InputError
from neotag.models.clustering.formulation import ClusteringFormulation
from neotag.models.clustering.pair_weights import PairWeights
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Kind

if TYPE_CHECKING:
    from neotag.models.description.components import Model


class PairObjective(ClusteringFormulation):
    """Maximise the weight of the pairs that share a cluster. A subclass needs only `pair_weights`.

    Its Pyomo model is in `pair_model`, which is imported on use, since Pyomo is slow to load.
    """

    takes: ClassVar[tuple[Kind, ...]] = ("graph",)
    decides_k = True
    divides = True

    def pair_weights(self, adjacency: sparse.csr_array) -> PairWeights:
        raise NotImplementedError

    @property
    def is_extended(self) -> bool:
        """Whether a subclass has changed the model, which may then say more than `pair_weights` does."""
        own = type(self)
        return (own.model, own.data, own.decode) != (
            PairObjective.model,
            PairObjective.data,
            PairObjective.decode,
        )

    def needs_every_triangle(self, problem: ClusteringProblem) -> bool:
        """Whether anything but the objective reads the pairs' variables, so that each must be exact."""
        return self.is_extended or (problem.free_k and bool(problem.constraints))

    def model(self) -> "Model":
        from neotag.models.clustering import pair_model

        return pair_model.model()

    def data(self, problem: ClusteringProblem) -> dict[str, Any]:
        from neotag.models.clustering import pair_model

        is_exact = self.needs_every_triangle(problem)
        return pair_model.data(weights_of(problem), problem.asked.k, is_exact, with_triangles=True)

    def decode(self, instance: "Model") -> Iterable[Iterable[int]]:
        from neotag.models.clustering import pair_model

        return pair_model.decode(instance)

    def size(self, problem: ClusteringProblem) -> int:
        from neotag.models.clustering import pair_model

        is_exact = self.needs_every_triangle(problem)
        return pair_model.size(weights_of(problem), problem.asked.k, is_exact, with_triangles=True)

    def constrain(self, instance: "Model", problem: ClusteringProblem) -> Iterable[Iterable[Any]]:
        from neotag.models.clustering import pair_model

        if problem.free_k:
            return pair_model.inequalities_on_pairs(instance, problem)
        return super().constrain(instance, problem)


@dataclass(frozen=True)
class Modularity(PairObjective):
    """The share of the edges that lie inside clusters, less the share that chance would put there.

    Parameters
    ----------
    resolution : the weight of the second share. Above 1 the clusters are smaller, and below 1 larger.

    Examples
    --------
    >>> import networkx as nx, neotag
    >>> ring = nx.ring_of_cliques(3, 4)
    >>> problem = neotag.ClusteringProblem.from_graph(ring, "auto", objective=Modularity())
    >>> cover = neotag.cluster(problem)
    >>> len(cover.clusters), round(-cover.objective, 4)
    (3, 0.5238)
    """

    resolution: float = 1.0

    def __post_init__(self) -> None:
        given = self.resolution
        if isinstance(given, bool) or not isinstance(given, numbers.Real) or not 0 <= float(given) < math.inf:
            raise InputError(f"The resolution must be a number of at least 0, not {given!r}.")
        object.__setattr__(self, "resolution", float(given))

    def pair_weights(self, adjacency: sparse.csr_array) -> PairWeights:
        return PairWeights.of_modularity(adjacency, self.resolution)


class Correlation(PairObjective):
    """The weight of the edges inside clusters, where a negative edge counts against them.

    Its best division has the fewest disagreements: positive edges between clusters, and negative ones within.
    """

    signed = True

    def pair_weights(self, adjacency: sparse.csr_array) -> PairWeights:
        return PairWeights.of_correlation(adjacency)


def is_on_pairs(problem: ClusteringProblem) -> bool:
    """Whether `weights_of` says all that there is to say about its objective."""
    return isinstance(problem.objective, PairObjective) and not problem.objective.is_extended


def weights_of(problem: ClusteringProblem) -> PairWeights:
    assert isinstance(problem.objective, PairObjective)
    return problem.objective.pair_weights(sparse.csr_array(problem.data))
