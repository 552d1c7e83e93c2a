"""What a graph's clusters minimise. An objective gives the kernel and the weights of NEO-K-Means."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from neotag import plugins
from neotag.errors import InputError

_BUILT_IN = {
    "ncut": "neotag.problems.objectives:NormalizedCut",
    "communities": "neotag.solvers.clustering.communities.objective:Communities",
}


@dataclass(frozen=True, eq=False)
class Network:
    """What an objective is made from.

    Attributes
    ----------
    adjacency : symmetric, with no self-loop and no isolated node.
    tags : the boolean nodes x tags matrix, if the objective was given tags.
    memo : what has been computed from this graph, kept for the next k.
    """

    adjacency: sparse.csr_array
    tags: sparse.csr_array | None = None
    memo: dict[str, Any] = field(default_factory=dict)


class Objective:
    """A way to turn a graph into a kernel K and weights w, on which every method and bound then works.

    A subclass needs only `kernel`. It must give the same answer each time, since `verify` asks again.

    Attributes
    ----------
    kind : "kernel" if `kernel` returns K itself, dense or sparse. "vectors" if it returns a row for each
        node, with K their inner products, which keeps memory linear.
    uses_tags : whether it can be given tags.

    Examples
    --------
    >>> import networkx as nx, neotag
    >>> class SharedNeighbours(Objective):
    ...     kind = "vectors"
    ...     def kernel(self, network, k):
    ...         return network.adjacency
    >>> problem = neotag.ClusteringProblem.from_graph(nx.barbell_graph(4, 0), 2, objective=SharedNeighbours())
    >>> neotag.cluster(problem).clusters
    ((0, 1, 2, 3), (4, 5, 6, 7))
    """

    kind: ClassVar[Literal["graph", "vectors", "kernel"]] = "kernel"
    uses_tags: ClassVar[bool] = False

    def kernel(self, network: Network, k: int) -> Any:
        """The matrix that `kind` announces, for k clusters."""
        raise NotImplementedError

    def weights(self, network: Network, k: int) -> np.ndarray:
        """A positive weight for each node; by default 1."""
        return np.ones(network.adjacency.shape[0])

    def start(self, network: Network, k: int) -> np.ndarray | None:
        """Each node's likely cluster (k or more for none), if known. It spares `multilevel` a search."""
        return None

    @property
    def name(self) -> str:
        """What results record: its registered name, or else ``module:Class``."""
        reference = f"{type(self).__module__}:{type(self).__qualname__}"
        known = _BUILT_IN if reference in _BUILT_IN.values() else _known()
        return next((name for name, each in known.items() if each == reference), reference)


class NormalizedCut(Objective):
    """``K = D^-1 A D^-1`` with the degrees as weights. The kind "graph" says so, given A."""

    kind = "graph"

    def kernel(self, network: Network, k: int) -> sparse.csr_array:
        return network.adjacency

    def weights(self, network: Network, k: int) -> np.ndarray:
        return network.adjacency.sum(axis=1)


def _known() -> dict[str, str]:
    return plugins.known("neotag.objectives", _BUILT_IN)


def find_objective(given: Any) -> Objective:
    """From an objective, its class, a name, or ``module:Class``."""
    if isinstance(given, str):
        reference = given if ":" in given else _BUILT_IN.get(given.lower()) or _known().get(given)
        if reference is None:
            raise InputError(f"The objective must be {', '.join(_known())} or module:Class; not {given!r}.")
        given = plugins.load(reference)
    found = given() if isinstance(given, type) and issubclass(given, Objective) else given
    if not isinstance(found, Objective):
        raise InputError(f"{given!r} is no objective; give a name, or a subclass of neotag.Objective.")
    return found
