"""The result of `neotag.explain` and `neotag.discover`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from neotag.labels import Label, spell
from neotag.results.base import Result
from neotag.results.choices import Choice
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

    Attributes
    ----------
    description : None if `discover` was given no tags. The objective, bound and status are then the cover's.
    choices : what `discover` chose, and why.
    command : the command that gives the same result as `discover`. From Python it has EDGES, TAGS or TABLE
        in place of the files, and is empty if objects that have no flag were passed.
    """

    kind: ClassVar[str] = "explanation"

    clustering: Cover
    description: Description | None
    choices: tuple[Choice, ...] = ()
    command: str = ""

    @property
    def descriptors(self) -> Mapping[Label, tuple[Label, ...]]:
        """Those of the description, if there is one."""
        return {} if self.description is None else self.description.descriptors

    @property
    def are_segments(self) -> bool:
        """Whether `segment` made it, so that each cluster is exactly what its rule matches."""
        return "segments" in self.clustering.parameters

    def predict(self, new: Any, *, fitted: Any = None) -> "pd.DataFrame":
        """The clusters of new items, as a boolean DataFrame of items x clusters.

        They go by their distances, as in `Cover.predict`, if the clusters lie around their means or `fitted`
        is given. Otherwise they go by the rules, as ``description.predict`` always does. Segments are their
        rules, and always go by them.
        """
        if self.description is not None and self.are_segments:
            return self.description.predict(new)
        if self.description is None or self.clustering.centres is not None or fitted is not None:
            return self.clustering.predict(new, fitted=fitted)
        return self.description.predict(new)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each (item, cluster) pair, with the cluster's tags."""
        table = self.clustering.to_frame()
        table["tags"] = [self.descriptors.get(name, ()) for name in table["cluster"]]
        return table

    def summary(self) -> "pd.DataFrame":
        if self.description is None or not self.clustering.clusters:
            return self.clustering.summary()
        tags = self.description.summary()[["cluster", "forgotten", "tags"]]
        return self.clustering.summary().drop(columns="members").merge(tags, on="cluster", how="left")

    def to_networkx(self, graph: "nx.Graph", *, separator: str | None = None) -> "nx.Graph":
        """A copy of `graph` in which each node has its ``clusters``, and their tags as ``descriptors``."""
        copy = self.clustering.to_networkx(graph)
        for _, attributes in copy.nodes(data=True):
            names = attributes["clusters"]
            tags = [tag for name in names for tag in self.descriptors.get(name, ())]
            for key, values in (("clusters", names), ("descriptors", tags)):
                attributes[key] = values if separator is None else separator.join(spell(values))
        return copy

    def _cluster_names(self) -> list[Label]:
        return self.clustering._cluster_names()

    def _consistency_faults(self) -> Iterator[str]:
        if self.description and not self.description.sizes.keys() <= self.clustering.named_clusters().keys():
            yield "description names a cluster that clustering lacks"
