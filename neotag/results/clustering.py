"""The results of `neotag.cluster` and `neotag.relax`."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from neotag import plugins
from neotag.labels import Label, preview, spell
from neotag.results.base import Result, Status
from neotag.results.choices import KEvidence
from neotag.results.placement import Centres, Space
from neotag.results.saved import Item, Matrix

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

EXAMPLES = 5  # members that stand for a cluster: as many as fit in a cell of a table


class Checkpoint(NamedTuple):
    """One point of a relaxation's convergence."""

    iteration: int
    objective: float
    violation: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Cover(Result):
    """k clusters that may overlap and leave items out.

    If no cover was found that meets the constraints, `clusters` is empty and `objective` is None.

    Attributes
    ----------
    clusters : k tuples of ids, each in input order.
    items : every clustered id in input order; `isolated` nodes are not among them.
    unassigned : the items in no cluster.
    isolated : nodes without an edge, set aside before clustering.
    cluster_costs : each cluster's share of the objective; for ``ncut``, 1 more is its normalised cut.
    bound_origin : what `bound` is the sum of, in words, if it comes from blocks.
    stages : the objective after each stage that ran: ``relaxed``, ``rounded``, ``refined``.
    metrics : the scores against a truth; and for a graph ``normalized_cut``, ``conductance``, ``modularity``,
        ``overlapping_modularity``, ``largest_share``, ``disconnected_clusters`` and ``nested_clusters``.
        Under ``communities``, a bound adds ``modularity_bound``, which no division of the graph exceeds.
    strengths : from 0 to 1, how strongly each member belongs, in the order of `clusters`. See `belonging`.
    typical : a few members of each cluster, the most typical first. In a graph they have many edges
        inside it and few outside; otherwise they are nearest to its mean.
    bridges : the items in several clusters; first those with the strongest ties beyond their main one.
    pieces : for a graph, the number of connected parts of each cluster.
    nested : (inner, outer) for each cluster with nine tenths of its members in a larger one.
    stability : after resampling, each cluster's mean Jaccard similarity with its best match in the refits.
    stays : after resampling, how often each of `items` stayed with its clusters, or in none.
    k_evidence : why k was chosen, if it was "auto".
    history : the convergence of the relaxation, if one was solved.
    conflict : when infeasible, the sentences of constraints that cannot hold together.
    space, centres : for vectors or a table, what `predict` needs: how rows become points, and the means.
    solution : under a formulation of your own, the variables of its model that are not zero.
    """

    kind: ClassVar[str] = "cover"

    clusters: tuple[tuple[Item, ...], ...]
    items: tuple[Item, ...]
    unassigned: tuple[Item, ...] = ()
    isolated: tuple[Item, ...] = ()
    cluster_costs: tuple[float, ...] = ()
    bound_origin: str = ""
    stages: Mapping[str, float] = field(default_factory=dict)
    metrics: Mapping[str, float] = field(default_factory=dict)
    strengths: tuple[tuple[float, ...], ...] = ()
    typical: tuple[tuple[Item, ...], ...] = ()
    bridges: tuple[Item, ...] = ()
    pieces: tuple[int, ...] = ()
    nested: tuple[tuple[int, int], ...] = ()
    stability: tuple[float, ...] = ()
    stays: tuple[float, ...] = ()
    k_evidence: KEvidence | None = None
    history: tuple[Checkpoint, ...] = ()
    conflict: tuple[str, ...] = ()
    solution: Mapping[str, float] = field(default_factory=dict)
    space: Space | None = None
    centres: Centres | None = None

    @property
    def normalized_cut(self) -> float | None:
        """The sum over clusters of cut / volume for a graph; None for other data."""
        return self.metrics.get("normalized_cut")

    def named_clusters(self) -> dict[str, tuple[Label, ...]]:
        """The clusters under the names that descriptions use: "0", "1", ..., or those of `with_names`."""
        return dict(zip(spell(self._cluster_names()), self.clusters, strict=True))

    def _cluster_names(self) -> list[Label]:
        return [self.names.get(number, number) for number in spell(range(len(self.clusters)))]

    def examples(self) -> dict[str, tuple[Label, ...]]:
        """A few typical members of each cluster. The first saved results have only their first members."""
        typical = self.typical or [members[:EXAMPLES] for members in self.clusters]
        return dict(zip(self.named_clusters(), typical, strict=True))

    def memberships(self) -> np.ndarray:
        """The boolean items x clusters matrix, with rows in the order of `items`."""
        row = {item: at for at, item in enumerate(self.items)}
        matrix = np.zeros((len(self.items), len(self.clusters)), dtype=bool)
        for column, members in enumerate(self.clusters):
            matrix[[row[item] for item in members], column] = True
        return matrix

    def predict(self, new: Any, *, fitted: Any = None) -> "pd.DataFrame":
        """The clusters of new items, by their distances, as a boolean DataFrame of items x clusters.

        An item joins the cluster with the nearest mean. If the cover shares items or leaves some out, so
        does this, at the same distances.

        Parameters
        ----------
        new : vectors or a table, whichever was clustered. It is scaled as that was.
        fitted : the data that was clustered. It is needed under the RBF kernel and objectives such as
            "neighbours", where a new item gets the clusters of the nearest item in it.

        Examples
        --------
        >>> import neotag
        >>> cover = neotag.cluster(neotag.ClusteringProblem.from_vectors([0, 1, 2, 9, 10], k=2))
        >>> cover.predict([8.5]).loc[0].to_dict()
        {'0': False, '1': True}
        """
        # Reading new items is the work of a higher layer, so it is loaded by name, as the solvers are.
        return plugins.load("neotag.evaluation.placement:predict")(self, new, fitted)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each (item, cluster) pair. An item in no cluster has one row, without a cluster."""
        import pandas as pd

        pairs = [(item, name) for name, members in self.named_clusters().items() for item in members]
        left_out = [(item, None) for item in self.unassigned + self.isolated]
        return pd.DataFrame([*pairs, *left_out], columns=["item", "cluster"])

    def belonging(self) -> "pd.DataFrame":
        """One row for each (item, cluster) pair, with its ``strength`` and whether the item is a ``bridge``.

        In a graph the strength is the share of the node's edge weight that goes to the cluster's members.
        For other data it is 1 at the cluster's mean, and 0.5 at its members' usual distance from there.
        After resampling there is also the item's value of ``stays``.
        """
        table = self.to_frame().head(sum(map(len, self.clusters))).copy()
        table["strength"] = list(chain.from_iterable(self.strengths)) or np.nan
        table["bridge"] = table["item"].duplicated(keep=False)
        if self.stays:
            stays = dict(zip(self.items, self.stays, strict=True))
            table["stays"] = [stays[item] for item in table["item"]]
        return table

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
        is_cut = self.normalized_cut is not None and self.parameters.get("objective", "ncut") == "ncut"
        if self.cluster_costs and is_cut:
            table["normalised cut"] = np.maximum(1 + np.array(self.cluster_costs), 0)
        elif self.cluster_costs:
            table["cost"] = self.cluster_costs
        if self.stability:
            table["stability"] = self.stability
        table["members"] = list(map(_some_of, self.clusters, self.examples().values()))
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

    def _consistency_faults(self) -> Iterator[str]:
        items = set(self.items)
        if len(items) < len(self.items):
            yield "items has an id twice"
        if not self.clusters and self.status not in (Status.INFEASIBLE, Status.UNKNOWN):
            yield "clusters is empty"
        if self.clusters and self.objective is None:
            yield "objective is missing"
        if strangers := [item for item in chain(self.unassigned, *self.clusters) if item not in items]:
            yield f"items lacks {preview(strangers)}"
        if len(self.cluster_costs) not in (0, len(self.clusters)):
            yield "cluster_costs should have one cost for each of the clusters"
        if self.strengths and list(map(len, self.strengths)) != list(map(len, self.clusters)):
            yield "strengths should have one number for each member of the clusters"
        if len(self.typical) not in (0, len(self.clusters)):
            yield "typical should have some members of each of the clusters"
        if self.centres is not None and not self.centres.fits(self.space, len(self.clusters)):
            yield "centres should have a mean for each of the clusters, in the coordinates of space"
        if len(self.pieces) not in (0, len(self.clusters)):
            yield "pieces should have one number for each of the clusters"
        if len(self.stability) not in (0, len(self.clusters)):
            yield "stability should have one number for each of the clusters"
        if len(self.stays) not in (0, len(self.items)):
            yield "stays should have one number for each of the items"


def _some_of(members: tuple[Label, ...], examples: tuple[Label, ...]) -> str:
    others = [item for item in members if item not in examples]
    return preview([*examples, *others], 4)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Relaxation(Result):
    """A solution of the SDP or of its low-rank model.

    Attributes
    ----------
    max_violation : the largest violation of a constraint; read `objective` only beside it.
    factor : the non-negative Y with Z = YY' (approximately, for the full SDP), one row for each of `items`.
    matrix : Z itself, from the full SDP only.
    items : every id in input order. The rows of `isolated` nodes are zero.
    conflict : when infeasible, the sentences of constraints that cannot hold together.
    """

    kind: ClassVar[str] = "relaxation"

    max_violation: float | None
    iterations: int
    factor: Matrix
    items: tuple[Item, ...]
    isolated: tuple[Item, ...] = ()
    matrix: Matrix | None = None
    history: tuple[Checkpoint, ...] = ()
    conflict: tuple[str, ...] = ()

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

    def _consistency_faults(self) -> Iterator[str]:
        if self.objective is not None and len(self.factor) != len(self.items):
            yield "factor should have one row for each of the items"
        if self.objective is not None and self.max_violation is None:
            yield "max_violation is missing"
        if self.matrix is not None and self.matrix.shape != (len(self.items),) * 2:
            yield "matrix should have one row and one column for each of the items"
