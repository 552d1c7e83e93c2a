"""The formulations of Davidson, Gourru and Ravi (2018), and the budgeted one of Sambaturu et al. (2020)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from neotag.labels import Label
from neotag.models.description import values
from neotag.models.description.blocks import (
    budget_limit,
    cover,
    cover_or_forget,
    forget_limit,
    overlap,
    shared_limit,
    tag_limit,
    use_limit,
)
from neotag.models.description.formulation import Formulation

Amounts: TypeAlias = values.Amount | Mapping[Label, values.Amount] | Sequence[values.Amount]


class Feasibility(Formulation):
    """Any disjoint descriptors that match every member (DTDF). The objective is 0."""

    name = "feasibility"
    blocks = (cover, use_limit)
    goals = ()


class Basic(Formulation):
    """The fewest tags that match every member, no tag in two clusters (DTDM).

    Examples
    --------
    >>> Basic(apart=[("cats", "dogs")], max_uses=2)
    Basic(max_uses=2, apart=[['cats', 'dogs']])
    """

    name = "basic"
    blocks = (cover, use_limit)
    goals = ("tags",)


class MinForget(Formulation):
    """The fewest unmatched members, then the fewest tags. It equals `Basic` where that is feasible.

    Examples
    --------
    >>> MinForget(max_tags=3)  # the best three tags for each cluster
    MinForget(max_tags=3)
    """

    name = "min-forget"
    blocks = (cover_or_forget, use_limit)
    goals = ("forgotten", "tags")


@dataclass(frozen=True, repr=False)
class MinOverlap(Formulation):
    """Match every member, with the fewest uses of a tag beyond its first.

    Parameters
    ----------
    size_weight : add this many times the number of tags. At 0, ties go to fewer tags.
    """

    name = "min-overlap"
    blocks = (cover, overlap)
    goals = ("overlap", "tags")

    size_weight: float = 0.0

    def _goals(self) -> tuple[str, ...]:
        return self.goals[:1] if self.size_weight else self.goals


@dataclass(frozen=True, repr=False)
class CoverOrForget(Formulation):
    """The fewest tags, when each cluster may leave some members unmatched.

    Parameters
    ----------
    forget : how many in each cluster: a number, a percentage such as ``"5%"`` (rounded down), or one
        of these for each cluster, as ``{cluster: amount}`` or a list.
    """

    name = "cover-or-forget"
    blocks = (cover_or_forget, forget_limit, use_limit)
    goals = ("tags",)

    forget: Amounts


@dataclass(frozen=True, repr=False)
class Bounded(Formulation):
    """The fewest tags that match every member, with short descriptors that may share a few tags.

    Parameters
    ----------
    max_tags : the most tags in one descriptor.
    max_shared : the most tags that any two descriptors have in common.
    """

    name = "bounded"
    blocks = (cover, tag_limit, shared_limit)
    goals = ("tags",)

    max_tags: int
    max_shared: int = 0

    def __post_init__(self) -> None:
        values.whole("max_tags", self.max_tags, least=1)
        super().__post_init__()


@dataclass(frozen=True, repr=False)
class Budgeted(Formulation):
    """The fewest unmatched members, within a budget of tags.

    Parameters
    ----------
    budget : the most tags in all descriptors together, or the most they may cost.
    min_coverage : how many members of each cluster must be matched: a number, a percentage such as
        ``"80%"`` (rounded up), or one of these for each cluster.
    forget : the same limit from the other side, as in `CoverOrForget`.
    """

    name = "budgeted"
    blocks = (cover_or_forget, forget_limit, budget_limit, use_limit)
    goals = ("forgotten",)

    budget: float
    min_coverage: Amounts | None = None
    forget: Amounts | None = field(default=None, kw_only=True)
