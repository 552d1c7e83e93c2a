"""The results of `neotag.cluster` and `neotag.relax`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from neotag.labels import Label, preview, spell
from neotag.results.base import Result, label_reader, label_type

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


class Checkpoint(NamedTuple):
    """One point of a relaxation's convergence."""

    iteration: int
    objective: float
    violation: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Cover(Result):
    """k clusters that may overlap and leave items out.

    Attributes
    ----------
    clusters : k tuples of ids, each in input order.
    items : every clustered id in input order; `isolated` nodes are not among them.
    unassigned : the items in no cluster.
    isolated : nodes without an edge, set aside before clustering.
    cluster_costs : each cluster's share of the objective; for a graph, 1 more is its normalised cut.
    stages : the objective after each stage that ran: ``relaxed``, ``rounded``, ``refined``.
    metrics : ``normalized_cut`` and ``conductance`` for a graph, and the scores against a truth.
    history : the convergence of the relaxation, if one was solved.
    """

    kind: ClassVar[str] = "cover"

    objective: float
    clusters: tuple[tuple[Label, ...], ...]
    items: tuple[Label, ...]
    unassigned: tuple[Label, ...] = ()
    isolated: tuple[Label, ...] = ()
    cluster_costs: tuple[float, ...] = ()
    stages: Mapping[str, float] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    history: tuple[Checkpoint, ...] = ()

    @property
    def normalized_cut(self) -> float | None:
        """k plus the objective for a graph; None for other data."""
        return self.metrics.get("normalized_cut")

    def named_clusters(self) -> dict[str, tuple[Label, ...]]:
        """The clusters under the names "0", "1", ... that descriptions use."""
        return {str(number): members for number, members in enumerate(self.clusters)}

    def memberships(self) -> np.ndarray:
        """The boolean items x clusters matrix, with rows in the order of `items`."""
        row = {item: at for at, item in enumerate(self.items)}
        matrix = np.zeros((len(self.items), len(self.clusters)), dtype=bool)
        for column, members in enumerate(self.clusters):
            matrix[[row[item] for item in members], column] = True
        return matrix

    def to_frame(self) -> "pd.DataFrame":
        """One row for each (item, cluster) pair. An item in no cluster has one row, without a cluster."""
        import pandas as pd

        pairs = [(item, name) for name, members in self.named_clusters().items() for item in members]
        left_out = [(item, None) for item in self.unassigned + self.isolated]
        return pd.DataFrame([*pairs, *left_out], columns=["item", "cluster"])

    def summary(self) -> "pd.DataFrame":
        import pandas as pd

        counts = Counter(chain.from_iterable(self.clusters))
        table = pd.DataFrame(
            {
                "cluster": list(self.named_clusters()),
                "size": [len(members) for members in self.clusters],
                "shared": [sum(counts[item] > 1 for item in members) for members in self.clusters],
            }
        )
        if self.cluster_costs and self.normalized_cut is not None:
            table["normalised cut"] = np.maximum(1 + np.array(self.cluster_costs), 0)
        elif self.cluster_costs:
            table["cost"] = self.cluster_costs
        table["members"] = [preview(members, 4) for members in self.clusters]
        return table

    def to_networkx(
        self, graph: "nx.Graph", attribute: str = "clusters", *, separator: str | None = None
    ) -> "nx.Graph":
        """A copy of `graph` in which each node lists the names of its clusters under `attribute`.

        With a `separator` the names are joined into one string, which GraphML and GEXF files need.
        """
        names: dict[str, list[str]] = {}
        for name, members in self.named_clusters().items():
            for item in spell(members):
                names.setdefault(item, []).append(name)
        copy = graph.copy()
        for node, attributes in copy.nodes(data=True):
            own = names.get(str(node), [])
            attributes[attribute] = own if separator is None else separator.join(own)
        return copy

    def _encode(self) -> dict[str, Any]:
        return {
            "clusters": [spell(members) for members in self.clusters],
            "unassigned": spell(self.unassigned),
            "isolated": spell(self.isolated),
            "items": spell(self.items),
            "label_types": {"item": label_type(self.items + self.isolated)},
            "cluster_costs": list(self.cluster_costs),
            "stages": dict(self.stages),
            "metrics": dict(self.metrics),
            "history": [list(point) for point in self.history],
        }

    @classmethod
    def _decode(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        item = label_reader(saved, "item")
        return {
            "clusters": tuple(tuple(map(item, members)) for members in saved["clusters"]),
            **{key: tuple(map(item, saved[key])) for key in ("items", "unassigned", "isolated")},
            "cluster_costs": tuple(saved["cluster_costs"]),
            "stages": dict(saved["stages"]),
            "metrics": dict(saved["metrics"]),
            "history": tuple(Checkpoint(*point) for point in saved["history"]),
        }


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relaxation(Result):
    """A solution of the SDP or of its low-rank model.

    Attributes
    ----------
    max_violation : the largest violation of a constraint; read `objective` only beside it.
    factor : the non-negative Y with Z = YY' (approximately, for the full SDP), one row for each of `items`.
    matrix : Z itself, from the full SDP only.
    items : every id in input order. The rows of `isolated` nodes are zero.
    """

    kind: ClassVar[str] = "relaxation"

    max_violation: float | None
    iterations: int
    factor: np.ndarray
    items: tuple[Label, ...]
    isolated: tuple[Label, ...] = ()
    matrix: np.ndarray | None = None
    history: tuple[Checkpoint, ...] = ()

    def to_frame(self) -> "pd.DataFrame":
        """The factor, indexed by item."""
        import pandas as pd

        return pd.DataFrame(self.factor, index=pd.Index(self.items, name="item", tupleize_cols=False))

    def summary(self) -> "pd.DataFrame":
        """One row, with the value and its violation."""
        import pandas as pd

        value = "none" if self.objective is None else f"{self.objective:.6f}"
        row = {"objective": value, "max violation": self.max_violation, "iterations": self.iterations}
        return pd.DataFrame([row])

    def _encode(self) -> dict[str, Any]:
        return {
            "max_violation": self.max_violation,
            "iterations": self.iterations,
            "items": spell(self.items),
            "isolated": spell(self.isolated),
            "label_types": {"item": label_type(self.items)},
            "factor": self.factor.tolist(),
            "matrix": None if self.matrix is None else self.matrix.tolist(),
            "history": [list(point) for point in self.history],
        }

    @classmethod
    def _decode(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        item = label_reader(saved, "item")
        return {
            "max_violation": saved["max_violation"],
            "iterations": saved["iterations"],
            **{key: tuple(map(item, saved[key])) for key in ("items", "isolated")},
            "factor": np.array(saved["factor"], dtype=float),
            "matrix": None if saved["matrix"] is None else np.array(saved["matrix"], dtype=float),
            "history": tuple(Checkpoint(*point) for point in saved["history"]),
        }
