"""What release 0.1.0 did, and the rules by which today's neotag is held to it.

The files under release/ were written by that release. Never rewrite one to make a test pass: additions
are allowed already, so a failure means that a user's program or file would break.
"""

import json
from pathlib import Path

import pytest

RELEASE = Path(__file__).with_name("release")
RELEASES = (RELEASE, Path(__file__).with_name("65ed61e"))

# These say how an answer was reached, not what it is. They must stay, but may hold anything.
FREE = {
    *("seconds", "relax_seconds", "versions", "notes", "note", "solver", "solved_by", "history", "stages"),
    *("iterations", "factor", "matrix", "max_violation", "violation", "gap", "gap_to_sdp", "rounded"),
    *("file", "folder", "restarts", "solvers", "formulations"),
}


def recorded(name, release=RELEASE):
    return json.loads((release / name).read_text(encoding="utf-8"))


def differences(new, old, where="", free=FREE):
    """Where `new` lacks or changes something of `old`. It may add keys, and prove more."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{where}.{key} is gone"
            elif key not in free and not _proves_more(key, new[key], value):
                yield from differences(new[key], value, f"{where}.{key}", free)
    elif isinstance(old, list) and isinstance(new, list) and len(new) == len(old):
        for at, pair in enumerate(zip(new, old, strict=True)):
            yield from differences(*pair, f"{where}[{at}]", free)
    elif new != (pytest.approx(old, rel=1e-3, abs=1e-6) if isinstance(old, float) else old):
        yield f"{where} was {old!r} and is {new!r}"


def _proves_more(key, new, old):
    if key == "bound" and isinstance(old, float | None):
        return old is None or (new is not None and new >= old - 1e-3 * abs(old))
    return key == "status" and (old, new) == ("feasible", "optimal")
