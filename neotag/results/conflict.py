"""Why no description exists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from neotag.labels import Label, spell

_SENTENCES = {
    "max_uses": "{0} may describe at most {limit} of the clusters",
    "apart": "{0} and {1} are Apart",
    "implies": "a descriptor with {0} must have {1}",
    "required": "cluster {cluster} must have {0}",
    "banned": "cluster {cluster} may not have {0} (banned, or below the least lift)",
    "max_tags": "a descriptor may have at most {limit} of the tags",
    "max_shared": "two descriptors may share at most {limit} of the tags",
    "budget": "the tags may cost at most {limit}",
    "forget": "cluster {cluster} may forget at most {limit} of its members",
}


@dataclass(frozen=True)
class Constraint:
    """One rule in a conflict. `str` gives it as a sentence.

    Attributes
    ----------
    kind : max_uses, apart, implies (Together is two of these), required, banned, max_tags, max_shared,
        budget or forget.
    """

    kind: str
    tags: tuple[Label, ...] = ()
    cluster: Label | None = None
    limit: float | None = None

    def __str__(self) -> str:
        tags, cluster = map(repr, spell(self.tags)), repr(str(self.cluster))
        return _SENTENCES[self.kind].format(*tags, cluster=cluster, limit=f"{self.limit or 0:,.10g}")


@dataclass(frozen=True)
class Conflict:
    """Members and constraints that are infeasible by themselves.

    Attributes
    ----------
    members : by cluster, the members that cannot all be covered under `constraints`.
    untagged : by cluster, every member that has no tag which the cluster may use.
    minimal : whether each member and each constraint was shown to be needed.
    """

    members: Mapping[Label, tuple[Label, ...]]
    constraints: tuple[Constraint, ...]
    untagged: Mapping[Label, tuple[Label, ...]]
    minimal: bool

    def to_dict(self) -> dict[str, Any]:
        return {
            "members": {str(name): spell(items) for name, items in self.members.items()},
            "constraints": [
                {
                    "kind": each.kind,
                    "tags": spell(each.tags),
                    "cluster": None if each.cluster is None else str(each.cluster),
                    "limit": each.limit,
                    "text": str(each),
                }
                for each in self.constraints
            ],
            "untagged": {str(name): spell(items) for name, items in self.untagged.items()},
            "minimal": self.minimal,
        }

    @classmethod
    def from_dict(
        cls,
        saved: Mapping[str, Any],
        item: Callable[[str], Label],
        tag: Callable[[str], Label],
        cluster: Callable[[str], Label],
    ) -> Self:
        """`item`, `tag` and `cluster` turn a spelling back into a label."""
        members, untagged = (
            {cluster(name): tuple(map(item, ids)) for name, ids in saved[key].items()}
            for key in ("members", "untagged")
        )
        constraints = tuple(
            Constraint(
                each["kind"],
                tuple(map(tag, each["tags"])),
                None if each["cluster"] is None else cluster(each["cluster"]),
                each["limit"],
            )
            for each in saved["constraints"]
        )
        return cls(members, constraints, untagged, saved["minimal"])
