"""What every result records."""

import functools
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from importlib import metadata
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neotag import plugins
from neotag.control import StopReason
from neotag.labels import Label, spell
from neotag.notes import Detail, details_among, warnings_among
from neotag.results.naming import Names, checked_names
from neotag.results.saved import (
    DamageError,
    decode_fields,
    encode_fields,
    json_object,
    renamed_fields,
    validated,
    validator_of,
)

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
# Laying a result out is the work of a higher layer, so it is loaded by name, as the solvers are.
_PRINTED_FORM = "neotag.report.text"
_RECORD_KEYS = ("notes", "seconds", "parameters", "seed", "input_hash", "versions")
# Every saved file has these. A field that was added later takes its default where a file lacks it.
_VERSION_1_KEYS = {
    "cover": "clusters unassigned isolated items label_types cluster_costs stages metrics history",
    "relaxation": "max_violation iterations items isolated label_types factor matrix history",
    "description": "descriptors forgotten objectives sizes scores tag_coverage label_types",
    "tradeoff": "points",
    "alternatives": "points",
}
# The recorded parameters from which `verify` and `report` rebuild the problem.
_PARAMETER_TYPES = {
    **dict.fromkeys(("data", "method", "model", "formulation", "kernel"), str | None),
    **dict.fromkeys(("overlap", "outliers"), float),
    "k": int,
    "gamma": float | None,
    "formulation_options": dict[str, Any],
}


class Status(StrEnum):
    """What is known about the answer. `OPTIMAL` and `INFEASIBLE` are proven."""

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class SolverChoice:
    """What solved the problem, and why it was chosen."""

    name: str
    reason: str


@functools.cache
def _versions() -> dict[str, str]:
    packages = ("neotag", "numpy", "scipy", "numba", "pyomo", "highspy", "cvxpy", "scs")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in packages}


@functools.cache
def _parameters_schema() -> Any:
    return validator_of({"parameters": json_object(_PARAMETER_TYPES, optional=_PARAMETER_TYPES)})


@functools.cache
def _details_schema() -> Any:
    return validator_of({"details": list[str]})


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """An answer with what is needed to judge and repeat it.

    Attributes
    ----------
    objective : the minimised value, or None without an answer.
    bound : a certified lower bound on `objective`, or None.
    seconds : ``total``, and the time of each stage.
    input_hash : SHA-256 of the data as solved, whatever file format it came in.
    notes : rules that were applied to the input, and `warnings`.
    names : after `with_names`, each cluster's name by the number or name that it was found under.
    """

    kind: ClassVar[str]

    status: Status
    objective: float | None
    solver: SolverChoice
    bound: float | None = None
    stop_reason: StopReason = StopReason.FINISHED
    seconds: Mapping[str, float] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    input_hash: str = ""
    versions: Mapping[str, str] = field(default_factory=lambda: dict(_versions()))
    notes: tuple[str, ...] = ()
    names: Mapping[str, str] = field(default_factory=dict)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The notes that should change what you do. The others are details of the run."""
        return warnings_among(self.notes)

    @property
    def gap(self) -> float | None:
        """How far the objective can at most be from the optimum: ``objective - bound``."""
        if self.objective is None or self.bound is None:
            return None
        return max(0.0, self.objective - self.bound)

    def with_names(self, names: Names) -> Self:
        """A copy in which the clusters have your names, in every table, plot and file.

        Parameters
        ----------
        names : ``{cluster: name}`` for some clusters, each by its number or its name so far; or a list
            with a name for every cluster.

        Examples
        --------
        >>> import networkx as nx, neotag
        >>> cover = neotag.cluster(neotag.ClusteringProblem.from_graph(nx.barbell_graph(3, 0), k=2))
        >>> cover.with_names({0: "left", 1: "right"}).named_clusters()
        {'left': (0, 1, 2), 'right': (3, 4, 5)}
        """
        current = self.names or {str(name): str(name) for name in self._cluster_names()}
        wanted = checked_names(names, current)
        return self._renamed({current[first]: name for first, name in wanted.items()})

    def without_names(self, labels: Iterable[Label] = ()) -> Self:
        """The result as it was found. Names are saved as text, so give the `labels` that were not."""
        by_spelling = {str(label): label for label in labels}
        if not self.names:
            return self
        return self._renamed({name: by_spelling.get(first, first) for first, name in self.names.items()})

    def _cluster_names(self) -> list[Label]:
        return []

    def _renamed(self, new_names: Mapping[str, Label]) -> Self:
        """`new_names` has a name for each cluster, by the spelling of its present one."""
        current = self.names or {name: name for name in new_names}
        fields = renamed_fields(self, new_names)
        names = {first: str(new_names[name]) for first, name in current.items()}
        fields["names"] = {} if list(names) == list(names.values()) else names
        return replace(self, **fields)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which ``--json`` prints and `neotag.save` writes."""
        fields = encode_fields(self)
        head = {name: fields.pop(name) for name in ("status", "objective", "bound")} | {"gap": self.gap}
        record = {name: fields.pop(name) for name in _RECORD_KEYS}
        record["details"] = list(details_among(self.notes))
        return {"format_version": FORMAT_VERSION, "kind": self.kind, **head, **fields, **record}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. A wrong or missing field raises a `ValueError` that names it."""
        if not isinstance(saved, Mapping) or saved.get("kind", cls.kind) != cls.kind:
            raise DamageError(f"it should be a saved {cls.kind}")
        required = ["status", "objective", "bound", "solver", "stop_reason", *_RECORD_KEYS]
        required += _VERSION_1_KEYS.get(cls.kind, "").split()
        fields = decode_fields(cls, saved, frozenset(required))
        details = validated(_details_schema(), {"details": saved.get("details", [])})["details"]
        fields["notes"] = tuple(Detail(note) if note in details else note for note in fields["notes"])
        result = cls(**fields)
        validated(_parameters_schema(), {"parameters": result.parameters})
        for fault in result._consistency_faults():
            raise DamageError(fault)
        if result.names and list(result.names.values()) != spell(result._cluster_names()):
            raise DamageError("names should have the name of each of the clusters")
        if len(set(result.names.values())) < len(result.names):
            raise DamageError("names has a name twice")
        return result

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: Any, _handler: Any) -> Any:
        """A result within another is loaded as a whole, with its own ``label_types``."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(cls.from_dict)

    def _consistency_faults(self) -> Iterator[str]:
        """How the fields of a loaded result contradict each other, though each has the right type."""
        yield from ()

    def to_frame(self) -> "pd.DataFrame":
        raise NotImplementedError

    def summary(self) -> "pd.DataFrame":
        """A table with one row a cluster."""
        raise NotImplementedError

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self.to_dict() == other.to_dict()

    def _headline(self) -> str:
        values = {"objective": self.objective, "bound": self.bound}
        figures = [f"{name} {value:.7g}" for name, value in values.items() if value is not None]
        return f"{type(self).__name__}: {', '.join([self.status, *figures, f'by {self.solver.name}'])}"

    def __repr__(self) -> str:
        return f"<{self._headline()}>"

    def to_text(self, verbose: bool = False) -> str:
        """What `print` shows: the answer, what was chosen, and the warnings.

        `verbose` adds the reasons for each choice, the solvers, their figures and every note.
        """
        return plugins.load(f"{_PRINTED_FORM}:as_text")(self, verbose)

    def __str__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return plugins.load(f"{_PRINTED_FORM}:as_html")(self)
