"""Every public name, parameter, default and flag of each release is still there. Additions are free."""

import functools

import pytest

from tests.promises import surface
from tests.promises.frozen import each_entry

BY_POSITION, BY_KEYWORD = (
    ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD"),
    ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY"),
)

# Undocumented methods that only served types outside the release's neotag.__all__.
RETIRED = {"Formulation": "rules", "results.Conflict": "from_dict"}

python_now = functools.cache(surface.python_surface)
commands_now = functools.cache(surface.command_line_surface)


def broken_calls(new, old):
    """How a call that fitted the parameters `old` could fail, or mean something else, with `new`."""
    now = {name: (at, kind, default) for at, (name, kind, default) in enumerate(new)}
    for position, (name, kind, default) in enumerate(old):
        if kind.startswith("VAR_"):
            if kind not in [each[1] for each in new]:
                yield f"no longer takes *{name}"
        elif name not in now:
            yield f"lost {name}"
        elif kind in BY_POSITION and (now[name][0] != position or now[name][1] not in BY_POSITION):
            yield f"{name} is no longer at position {position}"
        elif kind in BY_KEYWORD and now[name][1] not in BY_KEYWORD:
            yield f"{name} is no longer a keyword"
        elif default not in ("required", now[name][2]):
            yield f"the default of {name} was {default} and is {now[name][2]}"
    for name, kind, default in new:
        if default == "required" and not kind.startswith("VAR_") and name not in [each[0] for each in old]:
            yield f"now requires {name}"


def losses(new, old):
    yield from broken_calls(new.get("parameters", []), old.get("parameters", []))
    yield from (f"is no {base}" for base in old.get("bases", ()) if base not in new["bases"])
    for name, value in old.get("attributes", {}).items():
        if name not in new["attributes"] or value not in (None, new["attributes"][name]):
            yield f"lost or changed .{name}"
    for name, parameters in old.get("methods", {}).items():
        if name not in new["methods"]:
            yield f"lost .{name}()"
        else:
            yield from (f".{name}(): {fault}" for fault in broken_calls(new["methods"][name], parameters))


@pytest.mark.parametrize(("release", "name", "released"), each_entry("python.json"))
def test_python_name(release, name, released):
    retired = [f"lost .{RETIRED[each]}()" for each in (name, *released.get("bases", ())) if each in RETIRED]
    assert [loss for loss in losses(python_now()[name], released) if loss not in retired] == []


@pytest.mark.parametrize(("release", "command", "released"), each_entry("commands.json"))
def test_flags(release, command, released):
    now = commands_now()[command]
    assert [flag for flag in released if flag not in now] == []
    assert [f for f in now if now[f]["required"] and not released.get(f, {}).get("required")] == []
    for flag, old in released.items():
        if command == "relax" and flag in ("--bound", "--no-bound"):
            old = old | {"default": False}  # which is what None meant here
        for key in ("values", "default", "environment"):
            assert now[flag][key] == old[key], f"{flag}: {key}"
        assert now[flag]["repeats"] >= old["repeats"], flag
        assert not now[flag]["choices"] or set(now[flag]["choices"]) >= set(old["choices"]) != set(), flag


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        (lambda a, b=1, d=0, *, c=2, e=3: None, None),
        (lambda a, b=1: None, "lost c"),
        (lambda a, d=0, b=1, *, c=2: None, "b is no longer at position 1"),
        (lambda a, b=1, *, c=3: None, "the default of c was 2 and is 3"),
        (lambda a, b=1, *, c=2, d: None, "now requires d"),
    ],
)
def test_a_break_is_noticed(changed, fault):
    old = surface.parameters(lambda a, b=1, *, c=2: None)
    assert next(broken_calls(surface.parameters(changed), old), None) == fault
