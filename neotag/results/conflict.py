"""Why no description exists."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from neotag.labels import Label
from neotag.results.saved import ClusterName, Item, Tag, encode_fields, field_types, validated, validator_of


@dataclass(frozen=True)
class Constraint:
    """One rule in a conflict. Its `text`, which `str` gives too, is a sentence.

    Attributes
    ----------
    kind : max_uses, apart, implies (Together is two of these), required, banned, max_tags, max_shared,
        budget, forget, or the keyword of a constraint of your own.
    """

    kind: str
    tags: tuple[Tag, ...] = ()
    cluster: ClusterName | None = None
    limit: float | None = None
    text: str = ""

    def __str__(self) -> str:
        return self.text or repr(self)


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
