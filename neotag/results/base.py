"""What every result records."""

import functools
import html
import platform
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from importlib import metadata
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neotag.control import StopReason
from neotag.results.saved import (
    DamageError,
    decode_fields,
    encode_fields,
    json_object,
    validated,
    validator_of,
)

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """An answer with what is needed to judge and repeat it.

    Attributes
    ----------
    objective : the minimised value, or None without an answer.
    bound : a certified lower bound on `objective`, or None.
    seconds : ``total``, and the time of each stage.
    input_hash : SHA-256 of the data as solved, whatever file format it came in.
    notes : rules that were applied to the input, and warnings.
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

    @property
    def gap(self) -> float | None:
        """How far the objective can at most be from the optimum: ``objective - bound``."""
        if self.objective is None or self.bound is None:
            return None
        return max(0.0, self.objective - self.bound)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, which ``--json`` prints and `neotag.save` writes."""
        fields = encode_fields(self)
        head = {name: fields.pop(name) for name in ("status", "objective", "bound")} | {"gap": self.gap}
        record = {name: fields.pop(name) for name in _RECORD_KEYS}
        return {"format_version": FORMAT_VERSION, "kind": self.kind, **head, **fields, **record}

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`. A wrong or missing field raises a `ValueError` that names it."""
        if not isinstance(saved, Mapping) or saved.get("kind", cls.kind) != cls.kind:
            raise DamageError(f"it should be a saved {cls.kind}")
        required = ["status", "objective", "bound", "solver", "stop_reason", *_RECORD_KEYS]
        required += _VERSION_1_KEYS.get(cls.kind, "").split()
        result = cls(**decode_fields(cls, saved, frozenset(required)))
        validated(_parameters_schema(), {"parameters": result.parameters})
        for fault in result._consistency_faults():
            raise DamageError(fault)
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

    def _displayed(self) -> "pd.DataFrame":
        return self.summary()

    def _repr_html_(self) -> str:
        table = self._displayed().to_html(index=False, max_rows=40, float_format="{:.4g}".format)
        notes = "".join(f"<p><small>{html.escape(note)}</small></p>" for note in self.notes)
        # The classes keep MathJax from reading a tag such as $x$ as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p><b>{html.escape(self._headline())}</b></p>{table}{notes}</div>"
        )
