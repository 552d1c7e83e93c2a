"""Declaring flags, by hand or from `neotag.options`, and the values that a command gets for them."""

import functools
import json
import time
import typing
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from neotag import options
from neotag.errors import InputError

_SHORTEST_LIMIT = 1e-3  # seconds; a time limit must be positive


def flag(usage: str, help: str, **settings: Any) -> click.Option:
    """A flag from the way that it is typed, such as ``-o --output FILE`` or ``--header/--no-header``.

    A flag without a placeholder is a switch, and FILE or FOLDER is a path. One without help is not shown.
    """
    names = [word for word in usage.split() if word.startswith("-")]
    values = usage.split()[len(names) :]
    own: dict[str, Any] = {"default": None}
    if values:
        own |= {"metavar": " ".join(values), "nargs": len(values)}
        if values[0] in ("FILE", "FOLDER"):
            own["type"] = Path
        if len(values) > 1:
            own["callback"] = _refuse_flag_as_value
    elif "type" not in settings:
        # A switch with two forms has a third state: neither was given.
        own = {"is_flag": True, "default": None if "/" in usage else False}
    if "name" in settings:
        names.append(settings.pop("name"))
    if help and settings.get("multiple"):
        help += " Repeatable."
    return click.Option(names, help=help, **own | settings)


def _refuse_flag_as_value(_: object, option: click.Option, given: Any) -> Any:
    pairs = given if option.multiple else [given or ()]
    for pair in pairs:
        if any(value.startswith("--") for value in pair):
            raise InputError(f"{option.opts[0]} takes two values, as in {option.opts[0]} A B.")
    return given


def argument(name: str) -> click.Argument:
    """A file that is named without a flag."""
    return click.Argument([name], type=Path)


def keywords(_: object, option: click.Option, words: Sequence[str]) -> dict[str, Any] | None:
    """``NAME=VALUE`` words. A value is JSON if it can be read so, and text if not; a bare name is true."""
    found: dict[str, Any] = {}
    for word in words:
        name, has_value, text = word.partition("=")
        if not name:
            raise InputError(f"{option.opts[0]} takes NAME=VALUE, not {word!r}.")
        try:
            found[name] = json.loads(text) if has_value else True
        except ValueError:
            found[name] = text
    return found or None


class FlagGroup:
    """Flags under one heading of the help. `make` supplies more when they are first needed."""

    def __init__(
        self, title: str, *flags: click.Parameter, make: Callable[[], Iterable[Any]] = tuple
    ) -> None:
        self.title = title
        self._flags = flags
        self._make = make

    @functools.cached_property
    def flags(self) -> list[Any]:
        return [*self._flags, *self._make()]


def option_flags(title: str, group: type, only: Container[str] | None = None) -> FlagGroup:
    """A flag for each option of a class in `neotag.options`, or for `only` these.

    The seed and the time limit, which most classes inherit, have flags of their own.
    """
    inherited = () if group is options.RunOptions else options.declared(options.RunOptions)
    annotations = typing.get_type_hints(group)
    flags = []
    for name, (option, default) in options.declared(group).items():
        if name in inherited or (only is not None and name not in only):
            continue
        key = option.key or name
        usage = f"-{key}" if len(key) == 1 else f"--{key.replace('_', '-')}"
        settings: dict[str, Any] = {"default": default, "callback": functools.partial(_checked, option)}
        if option.kind is dict:  # one entry at a time, so the flag is in the singular
            usage = usage.removesuffix("s")
            settings = {"multiple": True, "callback": keywords}
        if option.kind is list:
            flags.append(flag(f"{usage} {option.metavar}", option.help, name=key, multiple=True))
            continue
        if option.kind is not bool:
            usage += f" {option.metavar or ('N' if option.kind is int else 'VALUE')}"
            settings["show_default"] = default is not None
            settings["type"] = str if option.auto or option.share or option.kind is dict else option.kind
        elif default is not False or annotations[name] is not bool:
            usage += f"/--no-{usage[2:]}"
        flags.append(flag(usage, option.help, name=key, **settings))
    return FlagGroup(title, *flags)


def _checked(option: options.Option, _: object, parameter: Any, value: Any) -> Any:
    name = parameter.opts[0]
    if isinstance(value, str) and option.kind is not str:
        if option.auto and value.strip().lower() == "auto":
            return "auto"
        try:
            value = float(value[:-1]) / 100 if option.share and value.endswith("%") else option.kind(value)
        except ValueError:
            wanted = "a whole number" if option.kind is int else "a number such as 0.1"
            if option.auto:
                wanted += ", or auto"
            raise InputError(f"{name} takes {wanted}; not {value!r}.") from None
    return option.checked(name, value)


class Given:
    """The value of each of a command's flags, as attributes."""

    def __init__(self, values: Mapping[str, Any], started: float) -> None:
        self._values = values
        self._started = started

    def __getattr__(self, name: str) -> Any:
        return self._values[name]

    def get(self, name: str) -> Any:
        """None for a flag that this command lacks."""
        return self._values.get(name)

    def of(self, *groups: FlagGroup) -> dict[str, Any]:
        """The values of these groups' flags that are not at their defaults."""
        values = {each: self.get(each.name) for group in groups for each in group.flags}
        return {each.name: value for each, value in values.items() if value not in (None, (), each.default)}

    def but(self, **changes: Any) -> "Given":
        return Given({**self._values, **changes}, self._started)

    def time_left(self) -> float | None:
        """The time limit, less what starting and reading the input took."""
        if self.time_limit is None:
            return None
        spent = time.perf_counter() - self._started
        return max(_SHORTEST_LIMIT, self.time_limit - spent)
