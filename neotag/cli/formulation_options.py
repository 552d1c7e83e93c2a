"""The flags that choose a formulation, its constraints and a solver."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer.core import TyperGroup

from neotag.cli.inputs import FileOptions
from neotag.cli.options import option
from neotag.errors import InputError

if TYPE_CHECKING:
    from neotag.models.description.formulation import Formulation

_PAIR_FLAGS = ("--together", "--apart", "--implies", "--require")


class PairFlags(TyperGroup):
    """Typer cannot repeat a flag of two values, so ``--apart A B`` is read as ``--apart A --apart B``."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, rewritten = iter(args), []
        for word in words:
            if word not in _PAIR_FLAGS:
                rewritten.append(word)
                continue
            pair = [next(words, "--"), next(words, "--")]
            if any(value.startswith("--") for value in pair):
                raise InputError(f"{word} takes two values, as in {word} A B.")
            rewritten += [word, pair[0], word, pair[1]]
        return super().parse_args(ctx, rewritten)


def _flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _pairs(flag: str, words: list[str] | None) -> list[tuple[str, str]]:
    if len(words := words or []) % 2:
        raise InputError(f"{flag} takes two values, as in {flag} A B.")
    return list(zip(words[::2], words[1::2], strict=True))


def _one_or_each(flag: str, words: list[str] | None) -> Any:
    """``5`` is one value for all; ``A=3`` names one, and a bare value beside it is for the rest."""
    given: dict[str, str] = {}
    for word in words or []:
        name, named, value = word.rpartition("=")
        if given.setdefault(name if named else "*", value) != value:
            raise InputError(f"{flag} is given two values{f' for {name!r}' if named else ''}.")
    return given["*"] if list(given) == ["*"] else given or None


def keywords(flag: str, words: list[str] | None) -> dict[str, Any]:
    """``NAME=VALUE`` words. A value is JSON if it can be read so, and text if not; a bare name is true."""
    found: dict[str, Any] = {}
    for word in words or []:
        name, has_value, text = word.partition("=")
        if not name:
            raise InputError(f"{flag} takes NAME=VALUE, not {word!r}.")
        try:
            found[name] = json.loads(text) if has_value else True
        except ValueError:
            found[name] = text
    return found


def _model(help: str, *names: str, metavar: str | None = None) -> Any:
    return option("Formulation", help, *names, metavar=metavar, show_default=False)


def _rule(help: str, *names: str, metavar: str | None = None) -> Any:
    return option("Constraints, for any formulation", help, *names, metavar=metavar, show_default=False)


@dataclass
class FormulationOptions:
    """What to solve."""

    formulation: Annotated[
        str | None,
        _model(
            "min-forget (the default), feasibility, basic, min-overlap, cover-or-forget, bounded, budgeted, "
            "or module:Class.",
            metavar="NAME",
        ),
    ] = None
    forget: Annotated[
        list[str] | None,
        _model("cover-or-forget: members each cluster may leave out. Repeat as CLUSTER=N.", metavar="N|P%"),
    ] = None
    max_tags: Annotated[int | None, _model("bounded: the most tags in a descriptor.", metavar="N")] = None
    max_shared: Annotated[
        int | None, _model("bounded: the most tags two descriptors share; 0 by default.", metavar="N")
    ] = None
    budget: Annotated[float | None, _model("budgeted: the most tags, or cost, in all.", metavar="N")] = None
    min_coverage: Annotated[
        list[str] | None,
        _model("budgeted: members each cluster must cover. Repeat as CLUSTER=N.", metavar="N|P%"),
    ] = None
    size_weight: Annotated[
        float | None, _model("min-overlap: add this times the number of tags.", metavar="WEIGHT")
    ] = None
    parameter: Annotated[
        list[str] | None, _model("A keyword for your own formulation.", metavar="NAME=VALUE")
    ] = None

    max_uses: Annotated[
        list[str] | None, _rule("How many clusters may use a tag. Repeat as TAG=N.", metavar="N")
    ] = None
    together: Annotated[list[str] | None, _rule("A descriptor has both or neither.", metavar="TAG TAG")] = (
        None
    )
    apart: Annotated[list[str] | None, _rule("No descriptor has both.", metavar="TAG TAG")] = None
    implies: Annotated[
        list[str] | None, _rule("A descriptor with the first has the second.", metavar="TAG TAG")
    ] = None
    require: Annotated[list[str] | None, _rule("The cluster must have the tag.", metavar="TAG CLUSTER")] = (
        None
    )
    ban: Annotated[list[str] | None, _rule("No descriptor has the tag.", metavar="TAG")] = None
    constraints: Annotated[
        Path | None, _rule("Rows of rule,tag,other: together, apart, implies, require, ban.", metavar="FILE")
    ] = None
    costs: Annotated[Path | None, _rule("Rows of tag,cost; other tags cost 1.", metavar="FILE")] = None
    use_limits: Annotated[Path | None, _rule("Rows of tag,max_uses.", metavar="FILE")] = None
    min_lift: Annotated[
        float | None, _rule("Only tags this many times as common in the cluster as overall.", metavar="LIFT")
    ] = None
    cooccurrence: Annotated[
        bool, _rule("Make the top 2% of tag pairs Together, and the bottom 2% Apart.", "--cooccurrence")
    ] = False
    together_top: Annotated[str | None, _rule("Another top share for --cooccurrence.", metavar="P%")] = None
    apart_bottom: Annotated[str | None, _rule("Another bottom share for --cooccurrence.", metavar="P%")] = (
        None
    )

    @property
    def given(self) -> bool:
        """Whether any of the flags was used."""
        return any(value is not None and value is not False and value != [] for value in vars(self).values())

    def make(self, files: FileOptions) -> "Formulation":
        """The formulation, with its files read. Call it before any long work: it checks the flags."""
        from neotag.models.description.catalog import make_formulation

        options = {
            "forget": _one_or_each("--forget", self.forget),
            "min_coverage": _one_or_each("--min-coverage", self.min_coverage),
            **{name: getattr(self, name) for name in ("max_tags", "max_shared", "budget", "size_weight")},
            **self._constraints(files),
        }
        own = keywords("--parameter", self.parameter)
        return make_formulation(
            self.formulation or "min-forget",
            {name: value for name, value in options.items() if value is not None} | own,
            lambda keyword: _flag(keyword) if keyword in options else f"--parameter {keyword}",
        )

    def _constraints(self, files: FileOptions) -> dict[str, Any]:
        from neotag.io.constraints import read_constraints
        from neotag.io.tables import read_numbers
        from neotag.models.description.formulation import DEFAULT_COOCCURRENCE

        found = (
            read_constraints(self.constraints, **files.layout(self.constraints)) if self.constraints else {}
        )
        for name in ("together", "apart", "implies"):
            for pair in _pairs(_flag(name), getattr(self, name)):
                found.setdefault(name, []).append(pair)
        for tag, cluster in _pairs("--require", self.require):
            found.setdefault("required", {}).setdefault(cluster, []).append(tag)
        for tag in self.ban or []:
            found.setdefault("banned", {}).setdefault("*", []).append(tag)
        if self.costs:
            found["costs"] = read_numbers(self.costs, ("tag", "cost"), **files.layout(self.costs))
        uses = _one_or_each("--max-uses", self.max_uses)
        if self.use_limits:
            from_flags = {"*": uses} if isinstance(uses, str) else uses or {}
            layout = files.layout(self.use_limits)
            uses = read_numbers(self.use_limits, ("tag", "max_uses"), **layout) | from_flags
        if self.cooccurrence or self.together_top or self.apart_bottom:
            default = DEFAULT_COOCCURRENCE if self.cooccurrence else "0%"
            found["cooccurrence"] = (self.together_top or default, self.apart_bottom or default)
        return found | {"max_uses": uses, "min_lift": self.min_lift}
