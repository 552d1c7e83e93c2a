"""The result of `neotag.explain`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from neotag.labels import spell
from neotag.results.base import Result
from neotag.results.clustering import Cover
from neotag.results.description import Description

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Explanation(Result):
    """A cover with its description.

    The objective and bound are the description's. So is the status, except that it is optimal only
    when both parts are.
    """

    kind: ClassVar[str] = "explanation"

    clustering: Cover
    description: Description

    def to_frame(self) -> "pd.DataFrame":
        """One row for each (item, cluster) pair, with the cluster's tags."""
        table = self.clustering.to_frame()
        table["tags"] = [self.description.descriptors.get(name, ()) for name in table["cluster"]]
        return table

    def summary(self) -> "pd.DataFrame":
        tags = self.description.summary()[["cluster", "forgotten", "tags"]]
        return self.clustering.summary().drop(columns="members").merge(tags, on="cluster", how="left")

    def to_networkx(self, graph: "nx.Graph", *, separator: str | None = None) -> "nx.Graph":
        """A copy of `graph` in which each node has its ``clusters``, and their tags as ``descriptors``."""
        copy = self.clustering.to_networkx(graph)
        for _, attributes in copy.nodes(data=True):
            names = attributes["clusters"]
            tags = [tag for name in names for tag in self.description.descriptors.get(name, ())]
            for key, values in (("clusters", names), ("descriptors", tags)):
                attributes[key] = values if separator is None else separator.join(spell(values))
        return copy

    def _consistency_faults(self) -> Iterator[str]:
        if self.description and not self.description.sizes.keys() <= self.clustering.named_clusters().keys():
            yield "description names a cluster that clustering lacks"
