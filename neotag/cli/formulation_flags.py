"""The flags that choose a formulation. Each keyword of a built-in formulation gets one."""

import inspect
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from neotag.cli.flags import FlagGroup, Given, flag, keywords
from neotag.errors import InputError, named
from neotag.labels import Label

if TYPE_CHECKING:
    from neotag.models.description.formulation import Formulation

# For keywords that a command line gives in a form of its own.
_OWN_FORMS = FlagGroup(
    "Constraints, for any formulation",
    flag("--require TAG CLUSTER", "The cluster must have the tag.", multiple=True),
    flag("--ban TAG", "No descriptor has the tag.", multiple=True),
    flag("--constraints FILE", "Rows of rule,tag,other: together, apart, implies, require, ban."),
    flag("--costs FILE", "Rows of tag,cost; other tags cost 1."),
    flag("--use-limits FILE", "Rows of tag,max_uses."),
    flag("--cooccurrence", "Make the top 2% of tag pairs Together, and the bottom 2% Apart."),
    flag("--together-top P%", "Another top share for --cooccurrence."),
    flag("--apart-bottom P%", "Another bottom share for --cooccurrence."),
)
_IN_OWN_FORM = ("required", "banned", "costs", "cooccurrence")


def _keyword_flags(common: bool) -> Iterator[click.Option]:
    """A flag for each keyword that all formulations take, or for each that only some do."""
    from neotag.models.description.catalog import BUILT_IN, keywords_of
    from neotag.models.description.formulation import Formulation

    taken = {name: keywords_of(kind) for name, kind in BUILT_IN.items()}
    for keyword in dict.fromkeys(chain.from_iterable(taken.values())):
        is_common = keyword in keywords_of(Formulation)
        if keyword in _IN_OWN_FORM or is_common != common:
            continue
        takers = [name for name in taken if keyword in taken[name]]
        if is_common:
            help = _documented(keyword, Formulation)
            help = help[:1].upper() + help[1:]
        else:
            help = f"For {' and '.join(takers)}: {_documented(keyword, BUILT_IN[takers[0]])}"
        parameters = [taken[name][keyword] for name in takers]
        kind = next((each.annotation for each in parameters if each.annotation is not each.empty), Any)
        yield _flag_for(keyword.replace("_", "-"), kind, help)


def _documented(keyword: str, kind: type) -> str:
    """The keyword's entry in the docstring, up to where it goes into the details of Python."""
    entry = re.search(
        rf"^(\w+, )*{keyword}(, \w+)* : (.*(\n +.*)*)", inspect.getdoc(kind) or "", re.MULTILINE
    )
    text = " ".join(entry[3].split()) if entry else f"see neotag.{kind.__name__}"
    return re.split(r": |\.( |$)", text)[0].replace("`", "") + "."


def _flag_for(word: str, kind: Any, help: str) -> click.Option:
    plain = next((each for each in (bool, int, float, str) if kind in (each, each | None)), None)
    if plain is bool:
        return flag(f"--{word}/--no-{word}", help)
    if plain is not None:
        return flag(f"--{word} {'NAME' if plain is str else 'N'}", help, type=plain)
    if kind == Iterable[Sequence[Label]]:
        return flag(f"--{word} TAG TAG", help, multiple=True)
    value = "N" if int in typing.get_args(kind) and str not in typing.get_args(kind) else "N|P%"
    return flag(f"--{word} {value}", f"{help} NAME=N sets it for one.", multiple=True, callback=_one_or_each)


def _one_or_each(_: object, option: click.Option, words: Sequence[str]) -> Any:
    """``5`` is one value for all; ``A=3`` names one, and a bare value beside it is for the rest."""
    given: dict[str, str] = {}
    for word in words:
        name, has_name, value = word.rpartition("=")
        if given.setdefault(name if has_name else "*", value) != value:
            raise InputError(f"{option.opts[0]} is given two values{f' for {name!r}' if has_name else ''}.")
    return given["*"] if list(given) == ["*"] else given or None


def _choice() -> list[click.Option]:
    from neotag.models.description.catalog import BUILT_IN

    default, *others = BUILT_IN
    names = f"{default} (the default, but distinctive in discover), {', '.join(others)}"
    return [flag("--formulation NAME", f"{names}, or module:Class.")]


_PARTICULAR = FlagGroup("Formulation", make=lambda: _keyword_flags(common=False))
_COMMON = FlagGroup(_OWN_FORMS.title, make=lambda: _keyword_flags(common=True))
_PARAMETER = FlagGroup(
    "Formulation",
    flag("--parameter NAME=VALUE", "A keyword for your own formulation.", multiple=True, callback=keywords),
)
KEYWORDS = (_PARTICULAR, _PARAMETER, _COMMON, _OWN_FORMS)
FORMULATION = (FlagGroup("Formulation", make=_choice), *KEYWORDS)


def formulation_keywords(given: Given) -> dict[str, Any]:
    """The keywords that the flags stand for, with their files read."""
    from neotag.cli.file_flags import layout
    from neotag.io.constraints import read_constraints
    from neotag.io.table_values import read_numbers

    rules = (
        read_constraints(given.constraints, **layout(given, given.constraints)) if given.constraints else {}
    )
    found = given.of(_PARTICULAR, _COMMON)
    found |= {name: [*each, *found[name]] if name in found else each for name, each in rules.items()}
    for tag, cluster in given.require:
        found.setdefault("required", {}).setdefault(cluster, []).append(tag)
    for tag in given.ban:
        found.setdefault("banned", {}).setdefault("*", []).append(tag)
    if given.costs:
        found["costs"] = read_numbers(given.costs, ("tag", "cost"), **layout(given, given.costs))
    if given.use_limits:
        listed = read_numbers(given.use_limits, ("tag", "max_uses"), **layout(given, given.use_limits))
        uses = found.get("max_uses", {})
        found["max_uses"] = listed | ({"*": uses} if isinstance(uses, str) else uses)
    if given.cooccurrence or given.together_top or given.apart_bottom:
        default = "2%" if given.cooccurrence else "0%"
        found["cooccurrence"] = (given.together_top or default, given.apart_bottom or default)
    return found | (given.parameter or {})


def make(given: Given, name: str, options: dict[str, Any]) -> "Formulation":
    from neotag.models.description.catalog import make_formulation

    def spell(keyword: str) -> str:
        has_flag = any(keyword == each.name for each in (*_PARTICULAR.flags, *_COMMON.flags))
        return named(keyword) if has_flag else f"--parameter {keyword}"

    return make_formulation(name, options, spell)


def chosen_formulation(given: Given) -> "Formulation":
    """Call it before any long work: it checks the flags."""
    return make(given, given.formulation or "min-forget", formulation_keywords(given))
