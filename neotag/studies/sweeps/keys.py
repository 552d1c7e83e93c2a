"""The settings that each task of a study takes, with their types and defaults."""

import difflib
import math
from collections.abc import Iterable
from typing import Any

from neotag.control import check_seed, check_time_limit
from neotag.errors import InputError

_PROBLEM = {"k": int, "overlap": float, "outliers": float, "standardize": bool, "kernel": str, "gamma": float}
_RELAX = {
    **{"method": str, "model": str, "bound": bool, "restarts": int, "rank": int},
    **{"tolerance": float, "max_iterations": int, "sdp_solver": str, "sdp_options": dict},
}
_COVER = {"allow_duplicates": bool, "refine": bool}
_DESCRIBE = {"solver": str, "solver_options": dict, "presolve": bool}
_RUN = {"time_limit": float, "seed": int}

TASKS: dict[str, dict[str, type]] = {
    "cluster": _PROBLEM | _RELAX | _COVER | _RUN,
    "relax": _PROBLEM | _RELAX | _RUN,
    "describe": {"top_tags": int, "community": str} | _DESCRIBE | _RUN,
    "explain": _PROBLEM | _RELAX | _COVER | {"top_tags": int} | _DESCRIBE | _RUN,
}
SHARED = tuple(_RUN)
DESCRIBING = tuple(_DESCRIBE)
# Spelling a default out does not make a run another one.
DEFAULTS = {
    **{"overlap": 0.0, "outliers": 0.0, "standardize": False, "kernel": "linear"},
    **{"method": "auto", "model": "tight", "allow_duplicates": False},
    **{"solver": "auto", "presolve": True, "seed": 0},
}
_WORDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", dict: "a table"}


def check_keys(given: Iterable[str], known: Iterable[str], where: str) -> None:
    known = list(dict.fromkeys(known))
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(str(key).lower(), known, 1)
            hint = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}."
            raise InputError(f"{where[0].upper()}{where[1:]} has the unknown key {key!r}; {hint}")


def typed(name: str, value: Any, kind: Any, where: str) -> Any:
    """The value as `kind`. Whether it suits the data is for its run to find."""
    amount = name in ("overlap", "outliers")
    if amount and value == "auto":
        return value
    if type(value) is int and (kind is float or name == "community"):
        value = kind(value)
    if type(value) is not kind or (kind is float and not math.isfinite(value)):
        expected = 'a number or "auto"' if amount else _WORDS[kind]
        raise InputError(f"In {where}, {name} must be {expected}, not {value!r}.")
    if name == "seed":
        check_seed(value)
    elif name == "time_limit":
        check_time_limit(value)
    return value.lower() if name in ("method", "model", "kernel") else value
