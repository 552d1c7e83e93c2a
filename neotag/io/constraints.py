"""Files of constraints: one rule a row, as ``rule,first,second``."""

import os
import re
from typing import Any

from neotag.errors import InputError, named
from neotag.io.table_values import read_rows
from neotag.models.clustering.constraints.base import ClusterConstraint
from neotag.models.clustering.constraints.built_in import CannotLink, MaxMemberships, MustLink, Size

_PAIR_RULES = ("together", "apart", "implies")
_CLUSTER_RULES = {"require": "required", "required": "required", "ban": "banned", "banned": "banned"}
# The rules on a cover, each with how many values it takes.
_COVER_RULES: dict[str, tuple[int, Any]] = {
    "must-link": (2, MustLink),
    "cannot-link": (2, CannotLink),
    "min-size": (1, lambda size: Size(min=size)),
    "max-size": (1, lambda size: Size(max=size)),
    "max-memberships": (1, MaxMemberships),
}


def read_constraints(path: str | os.PathLike[str], **layout: Any) -> dict[str, Any]:
    """Read keywords for any formulation: ``neotag.Basic(**neotag.read_constraints(path))``.

    A row is ``together,TAG,TAG``, ``apart,TAG,TAG``, ``implies,TAG,TAG``, ``require,TAG,CLUSTER``,
    ``ban,TAG,CLUSTER``, or ``ban,TAG,*`` for every cluster. The header ``rule,tag,other`` is optional.
    """
    keywords: dict[str, Any] = {}
    for written, tag, other in read_rows(path, ("rule", "tag", "other"), **layout):
        rule = written.lower()
        if _hyphenated(rule) in _COVER_RULES:
            reader = named("constraints", flag="--cluster-constraints")
            raise InputError(
                f"{path} has the rule {written!r}, which is for clustering; give it to {reader}."
            )
        if rule not in (*_PAIR_RULES, *_CLUSTER_RULES):
            raise InputError(
                f"{path} has the rule {written!r}; the rules are together, apart, implies, require and ban, "
                "and the header, if any, is rule,tag,other."
            )
        if not tag or not (other or _CLUSTER_RULES.get(rule) == "banned"):
            needs = "two tags" if rule in _PAIR_RULES else "a tag and a cluster"
            raise InputError(f"{path}: the row {written},{tag},{other} needs {needs}.")
        if rule in _PAIR_RULES:
            keywords.setdefault(rule, []).append((tag, other))
        else:
            keywords.setdefault(_CLUSTER_RULES[rule], {}).setdefault(other or "*", []).append(tag)
    return keywords


def read_cluster_constraints(path: str | os.PathLike[str], **layout: Any) -> list[ClusterConstraint]:
    """Read the ``constraints=`` of a `ClusteringProblem`.

    A row is ``must-link,A,B``, ``cannot-link,A,B``, ``min-size,10``, ``max-size,40%`` or
    ``max-memberships,2``. The header ``rule,first,second`` is optional.
    """
    found = []
    for written, *cells in read_rows(path, ("rule", "first", "second"), **layout):
        if (rule := _hyphenated(written)) not in _COVER_RULES:
            raise InputError(
                f"{path} has the rule {written!r}; the rules for clustering are {', '.join(_COVER_RULES)}, "
                "and the header, if any, is rule,first,second."
            )
        (needed, make), values = _COVER_RULES[rule], list(filter(None, cells))
        try:
            if len(values) != needed:
                raise InputError(f"It needs {'two items' if needed == 2 else 'one value'}.")
            found.append(make(*values))
        except InputError as error:
            raise InputError(f"{path}, in the row {','.join([written, *values])}: {error}") from None
    return found


def _hyphenated(rule: str) -> str:
    """``MustLink``, ``must_link`` and ``Must link`` are all must-link."""
    letters = re.sub("[-_ ]", "", rule.lower())
    return next((name for name in _COVER_RULES if name.replace("-", "") == letters), rule)
