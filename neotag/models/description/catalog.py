"""Formulations by name: built in, from an entry point, or ``module:Class``."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from neotag import plugins
from neotag.errors import InputError
from neotag.models.description import built_in
from neotag.models.description.distinctive import Distinctive
from neotag.models.description.formulation import Formulation

ENTRY_POINT_GROUP = "neotag.formulations"
BUILT_IN: dict[str, type[Formulation]] = {
    kind.name: kind
    for kind in (
        built_in.MinForget,
        built_in.Feasibility,
        built_in.Basic,
        built_in.MinOverlap,
        built_in.CoverOrForget,
        built_in.Bounded,
        built_in.Budgeted,
        Distinctive,
    )
}


def references() -> dict[str, str]:
    """Every installed formulation's name, with its ``module:Class``."""
    own = {name: f"{kind.__module__}:{kind.__name__}" for name, kind in BUILT_IN.items()}
    return plugins.known(ENTRY_POINT_GROUP, own)


def find_formulation(name: str) -> type[Formulation]:
    if name in BUILT_IN:
        return BUILT_IN[name]
    if ":" not in name and name not in references():
        raise InputError(
            f"Unknown formulation {name!r}; choose from {', '.join(references())}, or module:Class."
        )
    found = plugins.load(name if ":" in name else references()[name])
    if not (isinstance(found, type) and issubclass(found, Formulation)):
        raise InputError(f"{name!r} is not a subclass of neotag.Formulation.")
    return found


def keywords_of(kind: type[Formulation]) -> Mapping[str, inspect.Parameter]:
    """What its constructor takes. A user's own class declares its keywords nowhere else."""
    return inspect.signature(kind).parameters


def takers(keyword: str, formulations: Iterable[str]) -> list[str]:
    """Those of these formulations that a keyword given to them all is meant for.

    Every formulation takes a limit such as `max_tags`. Beside `bounded`, which is defined by it, it is
    meant for that one alone.
    """
    kinds = {name: find_formulation(name) for name in formulations}
    defined_by = [name for name, kind in kinds.items() if keyword in kind.declared()]
    return defined_by or [name for name, kind in kinds.items() if keyword in keywords_of(kind)]


def make_formulation(
    name: str | type[Formulation], options: Mapping[str, Any] | None = None, spell: Callable[[str], str] = str
) -> Formulation:
    """Make a formulation from keywords. `spell` turns a keyword into what the user typed, for messages."""
    kind = find_formulation(name) if isinstance(name, str) else name
    options = options or {}
    title = name if isinstance(name, str) else kind.__name__
    accepted = keywords_of(kind)
    open_ended = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for option in options:
        if option not in accepted and not open_ended:
            others = takers(option, BUILT_IN)
            hint = f"; it is for {' and '.join(others)}" if others else ""
            raise InputError(f"{spell(option)} does not fit the formulation {title}{hint}.")
    for option, each in accepted.items():
        variadic = each.kind in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        if each.default is each.empty and not variadic and option not in options:
            raise InputError(f"The formulation {title} needs {spell(option)}.")
    return kind(**options)


def as_formulation(given: Formulation | type[Formulation] | str | None) -> Formulation:
    """What a `formulation` argument may be: an object, a class or name that needs no options, or None."""
    if isinstance(given, Formulation):
        return given
    if (
        given is None
        or isinstance(given, str)
        or (isinstance(given, type) and issubclass(given, Formulation))
    ):
        return make_formulation(given or "min-forget")
    raise InputError(f"Expected a formulation such as neotag.Basic(), not a {type(given).__name__}.")


def recorded(formulation: Formulation) -> dict[str, Any]:
    """What results and name maps save; `make_formulation` takes the two values."""
    return {"formulation": formulation.reference, "formulation_options": formulation.parameters()}
