"""How well tags and whole descriptors set their clusters apart."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from statistics import fmean
from typing import TYPE_CHECKING, Self

from neotag.labels import Label, counted
from neotag.results.saved import ClusterName, Tag

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class TagScore:
    """How well one chosen tag sets its cluster apart.

    Attributes
    ----------
    coverage : the share of the cluster's members that have the tag.
    precision : the share of all the tag's holders, also those in no cluster, that are in this one.
    lift : coverage over the tag's share among the items in clusters; 1 means no better than chance.
    """

    cluster: ClusterName
    tag: Tag
    coverage: float
    precision: float
    lift: float


@dataclass(frozen=True)
class DescriptorScore:
    """How well a whole descriptor picks out its cluster.

    Attributes
    ----------
    size, matched : how many items are in the cluster, and how many the descriptor matches.
    precision : the share of the matched items that are members; 0 if none is matched.
    recall : the share of the members that are matched.
    f1 : the harmonic mean of the two.
    baseline_precision, baseline_f1 : those of matching every item, whose recall is 1.
    """

    size: int
    matched: int
    precision: float
    recall: float
    f1: float
    baseline_precision: float
    baseline_f1: float

    @classmethod
    def of(cls, size: int, matched: int, found: int, items: int) -> Self:
        """`found` members are matched, and there are `items` in all."""
        return cls(
            size=size,
            matched=matched,
            precision=found / max(matched, 1),
            recall=found / max(size, 1),
            f1=2 * found / max(size + matched, 1),
            baseline_precision=size / items,
            baseline_f1=2 * size / (size + items),
        )


def mean_f1(scores: Mapping[Label, DescriptorScore]) -> float:
    return fmean(score.f1 for score in scores.values())


def score_frame(scores: Mapping[Label, DescriptorScore]) -> "pd.DataFrame":
    import pandas as pd

    index = pd.Index(list(scores), name="cluster")
    columns = [each.name for each in fields(DescriptorScore)]
    return pd.DataFrame(list(map(vars, scores.values())), index, columns)


@dataclass(frozen=True)
class CrossValidation:
    """The scores on items that the descriptors were not fitted to.

    Attributes
    ----------
    scores : for each cluster, over all items, each matched by the descriptor that was fitted without it.
    fold_f1 : the mean F1 over the clusters within each fold, which shows how much it varies.
    """

    scores: Mapping[ClusterName, DescriptorScore]
    fold_f1: tuple[float, ...]

    @property
    def f1(self) -> float:
        """The mean over the clusters."""
        return mean_f1(self.scores)

    def to_frame(self) -> "pd.DataFrame":
        return score_frame(self.scores)

    def __str__(self) -> str:
        spread = f"{min(self.fold_f1):.2f} to {max(self.fold_f1):.2f} over {len(self.fold_f1)} folds"
        return f"Mean F1 on held-out items: {self.f1:.2f} ({spread})."


@dataclass(frozen=True)
class ShuffleTest:
    """Whether the clusters can be described better than random ones of the same sizes and overlaps.

    Attributes
    ----------
    f1, shuffled_f1 : the mean F1 that one and the same short search reaches on the real clusters, and on
        each shuffle. Where it finds no valid description, that counts as 0.
    p_value : the share of all these, the real one included, that are at least as high as the real one.
    """

    f1: float
    shuffled_f1: tuple[float, ...]
    p_value: float

    def __str__(self) -> str:
        shuffled = self.shuffled_f1
        least = f", the least that {len(shuffled):,} can give" if self.f1 > max(shuffled) else ""
        return (
            f"Against {counted(len(shuffled), 'shuffle')} of the clusters, p = {self.p_value:.2g}{least}: "
            f"a short search reaches a mean F1 of {self.f1:.2f} on the real ones, and {fmean(shuffled):.2f} "
            f"on shuffled ones ({max(shuffled):.2f} at most)."
        )
