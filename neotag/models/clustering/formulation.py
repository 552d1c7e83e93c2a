"""The base class of every clustering formulation, built in or not."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, ClassVar

from neotag.problems import ClusteringProblem
from neotag.problems.objectives import Kind, Objective

if TYPE_CHECKING:
    from neotag.models.description.components import Model


class ClusteringFormulation(Objective):
    """An objective that is stated as a Pyomo model. Give it as ``objective=``; any MILP solver solves it.

    Subclass it, and define `model`, `data` and `decode`. For parameters, make it a
    ``@dataclass(frozen=True)``: results record its fields. A maximum is stored with its sign reversed.

    A model takes the cluster constraints if it has binary variables ``member[position, cluster]``.
    Set ``decides_k = True`` if with ``k="auto"`` the model itself should decide the number of clusters.

    Examples
    --------
    >>> import neotag, pyomo.environ as pyo
    >>> class Narrowest(ClusteringFormulation):
    ...     def model(self):
    ...         m = super().model()
    ...         m.x = pyo.Param(m.positions)
    ...         m.width = pyo.Var(bounds=(0, None))
    ...         m.spans = pyo.Constraint(m.positions, m.positions, m.clusters, rule=lambda m, i, j, c:
    ...             m.width >= abs(m.x[i] - m.x[j]) * (m.member[i, c] + m.member[j, c] - 1))
    ...         m.widest = pyo.Objective(expr=m.width)
    ...         return m
    ...     def data(self, problem):
    ...         return {"x": problem.data[:, 0]}
    >>> problem = neotag.ClusteringProblem.from_vectors([[0], [1], [2], [8], [9]], 2, objective=Narrowest())
    >>> neotag.cluster(problem).clusters
    ((0, 1, 2), (3, 4))
    """

    takes: ClassVar[tuple[Kind, ...]] = ("graph", "vectors", "kernel")
    keeps_data = True

    def model(self) -> "Model":
        """The Pyomo AbstractModel, with one Objective.

        This one has ``member[position, cluster]`` and the inequalities of a cover, and still no objective.
        """
        from neotag.models.clustering.cover_model import cover_model  # Pyomo is slow to load

        return cover_model()

    def data(self, problem: ClusteringProblem) -> dict[str, Any]:
        """The values of the model's own sets and parameters, by name. A parameter also takes an array."""
        return {}

    def decode(self, instance: "Model") -> Iterable[Iterable[int]]:
        """The clusters of a solved instance, each as positions in ``problem.ids``."""
        from neotag.models.clustering.cover_model import members_of

        return members_of(instance)

    def size(self, problem: ClusteringProblem) -> int:
        """Its variables and inequalities, if `data` need not be made to count them. Too many are refused."""
        return 0

    def constrain(self, instance: "Model", problem: ClusteringProblem) -> Iterable[Iterable[Any]]:
        """The inequalities of each of the problem's constraints, in their order."""
        from neotag.models.clustering.constraints.on_members import inequalities_on_members

        return inequalities_on_members(instance, problem)


def formulation_of(problem: ClusteringProblem) -> ClusteringFormulation | None:
    """None if the problem is one of NEO-K-Means, on whatever kernel."""
    return problem.objective if isinstance(problem.objective, ClusteringFormulation) else None
