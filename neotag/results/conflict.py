"""Why no description exists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from neotag.labels import Label, spell
from neotag.results.saved import ClusterName, Item, Tag, encode_fields, field_types, validated, validator_of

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

    ALSO_SAVED: ClassVar = ("text",)

    kind: str
    tags: tuple[Tag, ...] = ()
    cluster: ClusterName | None = None
    limit: float | None = None

    @property
    def text(self) -> str:
        return str(self)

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

    members: Mapping[ClusterName, tuple[Item, ...]]
    constraints: tuple[Constraint, ...]
    untagged: Mapping[ClusterName, tuple[Item, ...]]
    minimal: bool

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in encode_fields(self).items() if key != "label_types"}

    @classmethod
    def from_dict(
        cls,
        saved: Mapping[str, Any],
        item: Callable[[str], Label],
        tag: Callable[[str], Label],
        cluster: Callable[[str], Label],
    ) -> Self:
        """`item`, `tag` and `cluster` turn a spelling back into a label."""
        readers = {"item": item, "tag": tag, "cluster": cluster}
        return cls(**validated(validator_of(field_types(cls)), saved, readers))
