"""What every result records."""

import functools
import html
import numbers
import platform
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from importlib import metadata
from typing import TYPE_CHECKING, Any, ClassVar, Self

from neotag.labels import Label

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1


class Status(StrEnum):
    """What is known about the answer. `OPTIMAL` and `INFEASIBLE` are proven."""

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


class StopReason(StrEnum):
    """Why the work ended."""

    FINISHED = "finished"
    STALLED = "stalled"
    GAP_LIMIT = "gap_limit"
    NODE_LIMIT = "node_limit"
    ITERATION_LIMIT = "iteration_limit"
    TIME_LIMIT = "time_limit"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class SolverChoice:
    """What solved the problem, and why it was chosen."""

    name: str
    reason: str


@functools.cache
def _versions() -> dict[str, str]:
    packages = ("neotag", "numpy", "scipy", "numba", "pyomo", "highspy", "cvxpy", "scs")
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in packages}


def label_type(labels: Iterable[Label]) -> str:
    """JSON spells every label as text; this records whether they were all integers."""
    types = set(map(type, labels))
    integers = types and all(issubclass(kind, numbers.Integral) and kind is not bool for kind in types)
    return "int" if integers else "str"


def label_reader(saved: Mapping[str, Any], role: str) -> Callable[[str], Label]:
    return int if saved["label_types"][role] == "int" else str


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
        return {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "status": self.status.value,
            "objective": self.objective,
            "bound": self.bound,
            "gap": self.gap,
            "solver": asdict(self.solver),
            "stop_reason": self.stop_reason.value,
            **self._encode(),
            "notes": list(self.notes),
            "seconds": dict(self.seconds),
            "parameters": dict(self.parameters),
            "seed": self.seed,
            "input_hash": self.input_hash,
            "versions": dict(self.versions),
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        return cls(
            status=Status(saved["status"]),
            objective=saved["objective"],
            bound=saved["bound"],
            solver=SolverChoice(**saved["solver"]),
            stop_reason=StopReason(saved["stop_reason"]),
            notes=tuple(saved["notes"]),
            seconds=dict(saved["seconds"]),
            parameters=dict(saved["parameters"]),
            seed=saved["seed"],
            input_hash=saved["input_hash"],
            versions=dict(saved["versions"]),
            **cls._decode(saved),
        )

    def to_frame(self) -> "pd.DataFrame":
        raise NotImplementedError

    def summary(self) -> "pd.DataFrame":
        """A table with one row a cluster."""
        raise NotImplementedError

    def _encode(self) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def _decode(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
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
