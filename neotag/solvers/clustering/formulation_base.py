"""What every method for a formulation is."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from neotag.control import Run, StopReason
from neotag.errors import InputError
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice, Status
from neotag.solvers.base import ModelKind, Solver
from neotag.solvers.clustering.base import given_settings
from neotag.solvers.clustering.task import Draft


class NoAnswer(Exception):
    """A method has no cover. With the status infeasible there is none, and `conflict` may say why."""

    def __init__(
        self, message: str, status: Status, conflict: Sequence[str] = (), reason: StopReason | None = None
    ) -> None:
        super().__init__(message)
        self.status = status
        self.conflict = tuple(conflict)
        self.reason = reason


class FormulationMethod(Solver):
    """A way to solve the formulations that it `understands`. `registry.FORMULATION_METHODS` lists them.

    Attributes
    ----------
    settings : the optional settings that it reads from the options; any other is refused.
    """

    kind: ClassVar[ModelKind] = ModelKind.CLUSTERING
    settings: frozenset[str] = frozenset()

    def understands(self, problem: ClusteringProblem) -> bool:
        """Whether the problem's model is made only of what this method knows."""
        raise NotImplementedError

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        """Refuse what this method cannot do, before any work. Returns what to tell the user."""
        if unused := sorted(given_settings(options) - self.settings):
            raise InputError(f"The method {self.name} does not take {' or '.join(unused)}.")
        return SolverChoice(self.name, reason)

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        """A finished cover, with its objective and any bound as minimised values. Raises `NoAnswer`."""
        raise NotImplementedError


def membership_of(clusters: Sequence[np.ndarray], items: int) -> sparse.csc_array:
    """Items x clusters, from the positions of each cluster's members."""
    starts = np.cumsum([0, *map(len, clusters)])
    members = np.concatenate(clusters)
    return sparse.csc_array((np.ones(len(members), dtype=bool), members, starts), (items, len(clusters)))


def membership_of_labels(labels: np.ndarray) -> sparse.csc_array:
    """Items x clusters, from each item's cluster, numbered from zero without gaps."""
    return sparse.csc_array((np.ones(len(labels), dtype=bool), (np.arange(len(labels)), labels)))
