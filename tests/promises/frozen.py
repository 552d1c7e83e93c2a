"""What each release did, and the rules by which today's neotag is held to it.

Each release has a folder that is named for its commit. Its records were written by that release's code:

- python.json and commands.json: the names, defaults and flags;
- examples/ and examples.json: the examples that were new in it, and the results that they left behind;
- files/ and clusters.json: inputs and saved files, and the clusters that those hold;
- answers.json: what command lines answered in files/.

Never rewrite a record to make a test pass: additions are allowed already, so a failure means that a user's
program or file would break.
"""

import json
from pathlib import Path

import pytest

RELEASES = [Path(__file__).with_name(commit) for commit in ("be1626d", "65ed61e")]

# These say how an answer was reached, not what it is. They must stay, but may hold anything.
FREE = {
    *("seconds", "relax_seconds", "versions", "notes", "note", "solver", "solved_by", "history", "stages"),
    *("iterations", "factor", "matrix", "max_violation", "violation", "gap", "gap_to_sdp", "rounded"),
    *("file", "folder", "restarts", "solvers", "formulations"),
}


def recorded(release, name):
    return json.loads((release / name).read_text(encoding="utf-8"))


def each_entry(name):
    """Test parameters: the release, key and value of each entry in the record `name` of each release."""
    return [
        pytest.param(release, key, value, id=f"{release.name}-{key}")
        for release in RELEASES
        for key, value in recorded(release, name).items()
    ]


def wrongly_claimed(saved):
    """The keys of a result that may be corrected: 65ed61e claimed proofs under `communities`."""
    parameters = saved.get("clustering", saved).get("parameters", {})
    return {"status", "bound"} if parameters.get("objective") == "communities" else set()


def corrected_scores(answer):
    """The scores that both releases got wrong, by leaving out the tagged items in no cluster."""
    if not any("in no cluster" in note for note in answer.get("notes", ())):
        return set()
    return {"precision", "lift", "f1", "matched", "baseline_precision", "baseline_f1", "fold_f1"}


def lost_keys(new, old, where=""):
    """The keys that a result, or a result within it, no longer has."""
    for key, value in old.items():
        if key not in new:
            yield f"{where}.{key} is gone"
        elif isinstance(value, dict) and "kind" in value:
            yield from lost_keys(new[key] or {}, value, f"{where}.{key}")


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
