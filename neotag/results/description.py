"""The result of `neotag.describe`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from neotag.labels import preview, spell
from neotag.results.base import Result
from neotag.results.conflict import Conflict
from neotag.results.saved import ClusterName, Item, Tag

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TagScore:
    """How well one chosen tag sets its cluster apart, among the items that are in some cluster.

    Attributes
    ----------
    coverage : the share of the cluster's members that have the tag.
    precision : the share of the tag's holders that are in the cluster.
    lift : coverage over the tag's share among all items; 1 means no better than chance.
    """

    cluster: ClusterName
    tag: Tag
    coverage: float
    precision: float
    lift: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Description(Result):
    """A few tags for each cluster. Without an answer, `descriptors` and `forgotten` are empty.

    Attributes
    ----------
    descriptors : the chosen tags of each cluster.
    forgotten : the members of each cluster that have none of its tags.
    objectives : the value of each of the formulation's objectives by name, `objective` first.
    sizes : the number of members of each cluster.
    scores : coverage, precision and lift of each chosen tag.
    tag_coverage : for each chosen tag, its coverage in every cluster, in the order of `sizes`.
    conflict : when infeasible, a few members and constraints that cannot hold together.
    forget_budgets : when infeasible, how many members each cluster would have to be let forget for a
        description to exist; None if no such budgets were found.
    """

    kind: ClassVar[str] = "description"

    descriptors: Mapping[ClusterName, tuple[Tag, ...]] = field(default_factory=dict)
    forgotten: Mapping[ClusterName, tuple[Item, ...]] = field(default_factory=dict)
    objectives: Mapping[str, float] = field(default_factory=dict)
    sizes: Mapping[ClusterName, int] = field(default_factory=dict)
    scores: tuple[TagScore, ...] = ()
    tag_coverage: Mapping[Tag, tuple[float, ...]] = field(default_factory=dict)
    conflict: Conflict | None = None
    forget_budgets: Mapping[ClusterName, int] | None = None

    def to_frame(self) -> "pd.DataFrame":
        """One row for each chosen tag, with its scores."""
        import pandas as pd

        columns = ["cluster", "tag", "coverage", "precision", "lift"]
        return pd.DataFrame([vars(score) for score in self.scores], columns=columns)

    def summary(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            (name, self.sizes[name], len(self.forgotten[name]), ", ".join(spell(tags)))
            for name, tags in self.descriptors.items()
        ]
        return pd.DataFrame(rows, columns=["cluster", "size", "forgotten", "tags"])

    def _displayed(self) -> "pd.DataFrame":
        import pandas as pd

        if self.conflict is None:
            return self.summary()
        members = self.conflict.members or self.conflict.untagged
        demands = [f"cluster {str(name)!r} covers {preview(ids)}" for name, ids in members.items()]
        return pd.DataFrame({"these cannot all hold": [*demands, *map(str, self.conflict.constraints)]})

    def _consistency_faults(self) -> Iterator[str]:
        if self.descriptors and not self.descriptors.keys() == self.forgotten.keys() == self.sizes.keys():
            yield "descriptors, forgotten and sizes should name the same clusters"
        if any(size < 0 for size in self.sizes.values()) or (
            self.descriptors and not any(self.sizes.values())
        ):
            yield "sizes should count the members of each cluster"
        if any(score.cluster not in self.descriptors for score in self.scores):
            yield "scores names a cluster without a descriptor"
        if any(len(shares) != len(self.sizes) for shares in self.tag_coverage.values()):
            yield "tag_coverage should have one share for each cluster"
