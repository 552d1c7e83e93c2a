"""What clusters minimise. Most objectives turn the data into the kernel and weights of NEO-K-Means."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from neotag import plugins
from neotag.context import Context
from neotag.errors import InputError

_BUILT_IN = {
    "ncut": "neotag.problems.objectives:NormalizedCut",
    "communities": "neotag.solvers.clustering.communities.objective:Communities",
    "smoothed": "neotag.solvers.clustering.embeddings.smoothed:Smoothed",
    "neighbours": "neotag.solvers.clustering.embeddings.neighbours:Neighbours",
    "modularity": "neotag.models.clustering.pair_objectives:Modularity",
    "correlation": "neotag.models.clustering.pair_objectives:Correlation",
}

Kind: TypeAlias = Literal["graph", "vectors", "kernel"]


@dataclass(frozen=True, eq=False)
class Network:
    """What the objective of a graph is made from.

    Attributes
    ----------
    adjacency : symmetric, with no self-loop and no isolated node.
    tags : the boolean nodes x tags matrix, if the objective was given tags.
    """

    adjacency: sparse.csr_array
    tags: sparse.csr_array | None = None


@dataclass(frozen=True, eq=False)
class _NetworkWithMemo(Network):
    """For one building of an objective, whose three methods may leave work for each other in `memo`."""

    memo: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Points:
    """What the objective of vectors is made from: items x columns, and a weight for each item."""

    values: np.ndarray | sparse.csr_array
    weights: np.ndarray


class Built(NamedTuple):
    """What an objective makes of the data; see `Objective.kernel`, `weights` and `start`."""

    matrix: Any
    weights: np.ndarray
    start: np.ndarray | None = None


class Objective:
    """A way to turn data into a kernel K and weights w, on which every method and bound then works.

    A subclass needs only `kernel`. It must give the same answer each time, since `verify` asks again.
    For parameters, make it a ``@dataclass(frozen=True)``: results record its fields.

    Attributes
    ----------
    kind : "kernel" if `kernel` returns K itself, dense or sparse. "vectors" if it returns a row for each
        item, with K their inner products, which keeps memory linear. "graph" if it returns the adjacency
        matrix of a normalised cut, whose degrees are then the weights.
    takes : the data that it is for: "graph", which it gets as a `Network`, or "vectors", as `Points`.
    uses_tags : whether it can be given tags.
    seeded : whether `build` draws random numbers from the call's seed.
    circular : whether it is made from a clustering of the data, so that no cover of it is ``optimal``.
    keeps_data : whether the problem holds the data as it was given, and nothing is built.
    decides_k : whether its own optimum says how many clusters there are.
    divides : whether it puts every item in exactly one cluster, and so takes no overlap or outliers.
    signed : whether it takes a graph with negative weights.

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

    kind: ClassVar[Kind] = "kernel"
    takes: ClassVar[tuple[Kind, ...]] = ("graph",)
    uses_tags: ClassVar[bool] = False
    seeded: ClassVar[bool] = False
    circular: ClassVar[bool] = False
    keeps_data: ClassVar[bool] = False
    decides_k: ClassVar[bool] = False
    divides: ClassVar[bool] = False
    signed: ClassVar[bool] = False

    def kernel(self, network: Any, k: int) -> Any:
        """The matrix that `kind` announces, for k clusters."""
        raise NotImplementedError

    def weights(self, network: Any, k: int) -> np.ndarray:
        """A positive weight for each item; by default 1 for a node, and a vector's own."""
        return network.weights if isinstance(network, Points) else np.ones(network.adjacency.shape[0])

    def start(self, network: Any, k: int) -> np.ndarray | None:
        """Each item's likely cluster (k or more for none), if known. It spares `multilevel` a search."""
        return None

    def build(self, data: Any, k: int, context: Context) -> Built:
        """All three at once. Define this in their place for work that needs the call's clock or seed."""
        if isinstance(data, Network):
            data = _NetworkWithMemo(data.adjacency, data.tags)
        return Built(self.kernel(data, k), self.weights(data, k), self.start(data, k))

    @property
    def name(self) -> str:
        """What results record: its registered name, or else ``module:Class``."""
        reference = f"{type(self).__module__}:{type(self).__qualname__}"
        known = _BUILT_IN if reference in _BUILT_IN.values() else _known()
        return next((name for name, each in known.items() if each == reference), reference)


class NormalizedCut(Objective):
    """``K = D^-1 A D^-1`` with the degrees as weights, which is how a problem on a graph holds its data."""

    kind = "graph"
    keeps_data = True


def waits_for_call(objective: Objective | None) -> bool:
    """Whether it is built only when the problem is solved, under that call's clock and seed."""
    return objective is not None and type(objective).build is not Objective.build


def objective_options(objective: Objective) -> dict[str, Any]:
    """Its parameters, as far as JSON can hold them."""
    if not dataclasses.is_dataclass(objective):
        return {}
    options = {}
    for each in dataclasses.fields(objective):
        value = getattr(objective, each.name)
        if isinstance(value, np.generic):
            value = value.item()
        if each.init and isinstance(value, bool | int | float | str | None):
            options[each.name] = value
    return options


def objective_record(objective: Objective | None) -> dict[str, Any]:
    """What a result saves, from which `find_objective` makes it again."""
    if objective is None:
        return {}
    if options := objective_options(objective):
        return {"objective": objective.name, "objective_options": options}
    return {"objective": objective.name}


def _known() -> dict[str, str]:
    return plugins.known("neotag.objectives", _BUILT_IN)


def find_objective(given: object, options: Mapping[str, Any] | None = None) -> Objective:
    """From an objective, its class, a name, or ``module:Class``. `options` are the keywords of its class."""
    if isinstance(given, str):
        reference = given if ":" in given else _BUILT_IN.get(given.lower()) or _known().get(given)
        if reference is None:
            raise InputError(f"The objective must be {', '.join(_known())} or module:Class; not {given!r}.")
        given = plugins.load(reference)
    if isinstance(given, type) and issubclass(given, Objective):
        return _instance(given, options or {})
    if not isinstance(given, Objective):
        raise InputError(f"{given!r} is no objective; give a name, or a subclass of neotag.Objective.")
    if options:
        raise InputError(f"The objective {given.name} is already made, and takes no further options.")
    return given


def _instance(kind: type[Objective], options: Mapping[str, Any]) -> Objective:
    known: list[str] = (
        [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    )
    if unknown := [name for name in options if name not in known]:
        offered = " and ".join(known) or "none"
        raise InputError(f"The objective {kind.__name__} has no option {unknown[0]}; it has {offered}.")
    try:
        return kind(**options)
    except TypeError as error:
        raise InputError(f"Cannot make the objective {kind.__name__}: {error}.") from error
