"""Files of constraints: one rule a row, as ``rule,first,second``."""

import os
from typing import Any

from neotag.errors import InputError
from neotag.io.tables import read_rows

_PAIR_RULES = ("together", "apart", "implies")
_CLUSTER_RULES = {"require": "required", "required": "required", "ban": "banned", "banned": "banned"}


def read_constraints(path: str | os.PathLike[str], **layout: Any) -> dict[str, Any]:
    """Read keywords for any formulation: ``neotag.Basic(**neotag.read_constraints(path))``.

    A row is ``together,TAG,TAG``, ``apart,TAG,TAG``, ``implies,TAG,TAG``, ``require,TAG,CLUSTER``,
    ``ban,TAG,CLUSTER``, or ``ban,TAG,*`` for every cluster. The header ``rule,tag,other`` is optional.
    """
    keywords: dict[str, Any] = {}
    for written, tag, other in read_rows(path, ("rule", "tag", "other"), **layout):
        rule = written.lower()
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
