"""The result of `neotag.describe`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any, ClassVar

from neotag.labels import Label, preview, spell
from neotag.results.base import Result, label_reader, label_type
from neotag.results.conflict import Conflict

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

    cluster: Label
    tag: Label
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

    descriptors: Mapping[Label, tuple[Label, ...]] = field(default_factory=dict)
    forgotten: Mapping[Label, tuple[Label, ...]] = field(default_factory=dict)
    objectives: Mapping[str, float] = field(default_factory=dict)
    sizes: Mapping[Label, int] = field(default_factory=dict)
    scores: tuple[TagScore, ...] = ()
    tag_coverage: Mapping[Label, tuple[float, ...]] = field(default_factory=dict)
    conflict: Conflict | None = None
    forget_budgets: Mapping[Label, int] | None = None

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

    def _encode(self) -> dict[str, Any]:
        items, tags, budgets = [*self.forgotten.values()], [*self.descriptors.values()], self.forget_budgets
        if self.conflict is not None:
            items += [*self.conflict.members.values(), *self.conflict.untagged.values()]
            tags += [each.tags for each in self.conflict.constraints]
        return {
            "descriptors": {str(name): spell(tags) for name, tags in self.descriptors.items()},
            "forgotten": {str(name): spell(items) for name, items in self.forgotten.items()},
            "objectives": dict(self.objectives),
            "sizes": {str(name): size for name, size in self.sizes.items()},
            "scores": [
                vars(score) | {"cluster": str(score.cluster), "tag": str(score.tag)} for score in self.scores
            ],
            "tag_coverage": {str(tag): list(shares) for tag, shares in self.tag_coverage.items()},
            "conflict": None if self.conflict is None else self.conflict.to_dict(),
            "forget_budgets": None if budgets is None else {str(c): most for c, most in budgets.items()},
            "label_types": {
                "item": label_type(chain.from_iterable(items)),
                "tag": label_type(chain.from_iterable(tags)),
                "cluster": label_type(self.sizes),
            },
        }

    @classmethod
    def _decode(cls, saved: Mapping[str, Any]) -> dict[str, Any]:
        item, tag, cluster = (label_reader(saved, role) for role in ("item", "tag", "cluster"))
        conflict, budgets = saved.get("conflict"), saved.get("forget_budgets")
        return {
            "conflict": None if conflict is None else Conflict.from_dict(conflict, item, tag, cluster),
            "forget_budgets": None if budgets is None else {cluster(c): most for c, most in budgets.items()},
            "descriptors": {cluster(c): tuple(map(tag, tags)) for c, tags in saved["descriptors"].items()},
            "forgotten": {cluster(c): tuple(map(item, ids)) for c, ids in saved["forgotten"].items()},
            "objectives": dict(saved["objectives"]),
            "sizes": {cluster(name): size for name, size in saved["sizes"].items()},
            "scores": tuple(
                TagScore(**score | {"cluster": cluster(score["cluster"]), "tag": tag(score["tag"])})
                for score in saved["scores"]
            ),
            "tag_coverage": {tag(name): tuple(shares) for name, shares in saved["tag_coverage"].items()},
        }
