"""The base class of constraints on a cover."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    from neotag.models.clustering.constraints.matrix import MatrixModel
    from neotag.models.clustering.constraints.membership import MembershipModel
    from neotag.problems import ClusteringProblem


class ClusterConstraint:
    """A condition that a cover must meet. For one of your own, subclass it and define `rows`.

    ``str(constraint)`` is its sentence in a conflict and in a saved result.
    """

    # The built-in constraints name their kind, and each also gives its `data` and its own check.
    kind: ClassVar[str] = "own"

    def __init_subclass__(cls, kind: str = "own") -> None:
        cls.kind = kind

    def rows(self, model: "MembershipModel") -> Iterable[Any]:
        """Linear Pyomo inequalities on ``model.member[item, cluster]`` and ``model.size[cluster]``."""
        raise NotImplementedError(f"{type(self).__name__} must define rows(self, model).")

    def matrix_rows(self, matrix: "MatrixModel") -> Iterable[Any]:
        """CVXPY inequalities that hold for every cover that meets `rows`. They tighten the SDP's bound."""
        return ()

    def data(self, problem: "ClusteringProblem") -> Mapping[str, Any]:
        """What it adds to the fields of `ConstraintArrays`. Raises `InputError` if it does not fit."""
        return {}

    def holds(self, problem: "ClusteringProblem", membership: np.ndarray) -> bool:
        """The check of a boolean items x clusters matrix, which shares no code with a solver."""
        from neotag.models.clustering.constraints.membership import MembershipModel

        return MembershipModel(problem).rows_hold(self, membership)

    def record(self) -> dict[str, Any]:
        """The constraint as a result saves it."""
        return {"kind": self.kind, "text": str(self)}

    def __str__(self) -> str:
        return f"the constraint {type(self).__name__} must hold"
