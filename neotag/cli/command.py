"""A command: its groups of flags, its example and its help."""

import functools
import inspect
import shutil
import textwrap
from collections.abc import Callable
from typing import Any, TypeAlias

import click

from neotag.cli.flags import FlagGroup, Given, flag
from neotag.cli.output import print_line

Body: TypeAlias = Callable[[Given], int | None]
_COMMON = "Common options"


def printing_flag(names: str, help: str, text: Callable[[Any], str]) -> click.Option:
    """A flag that prints `text(context)` and ends the program."""

    def show(context: click.Context, _: object, asked: bool) -> None:
        if asked:
            print_line(text(context))
            context.exit()

    return click.Option(
        names.split(), help=help, is_flag=True, is_eager=True, expose_value=False, callback=show
    )


HELP = printing_flag("-h --help", "Show an example and the common options.", click.Context.get_help)
_FULL_HELP = printing_flag(
    "--help-all", "Describe every option.", lambda context: context.command.manual(context, True)
)
_VERBOSE = FlagGroup("Output", flag("-v --verbose", "Also print the solvers, their figures and every note."))


class Command(click.Command):
    """Its flags are made when it is used, because some are read from classes that are slow to import."""

    def __init__(self, body: Body, groups: tuple[FlagGroup, ...], example: str, common: str) -> None:
        super().__init__(body.__name__, help=inspect.getdoc(body), add_help_option=False)
        del self.params
        self.body = body
        self.groups = (*groups, _VERBOSE)
        self.example = example
        self.common = common.split()

    @functools.cached_property
    def params(self) -> list[click.Parameter]:  # type: ignore[override]
        return [*dict.fromkeys(each for group in self.groups for each in group.flags), HELP, _FULL_HELP]

    def invoke(self, context: click.Context) -> int | None:
        return self.body(Given(context.params, started=context.obj))

    def headed_flags(self) -> dict[str, list[Any]]:
        """The common flags, then the others under the titles of their groups."""
        shown = [(group.title, each) for group in self.groups for each in group.flags if each.help]
        by_name = {name: each for _, each in shown for name in each.opts}
        found = {_COMMON: [by_name[name] for name in self.common]}
        for title, each in shown:
            if not any(each in listed for listed in found.values()):
                found.setdefault(title, []).append(each)
        return found

    def get_help(self, context: click.Context) -> str:
        return self.manual(context, in_full=False)

    def manual(self, context: click.Context, in_full: bool) -> str:
        """The example and the common options. The others are named, or `in_full` described."""
        page = click.HelpFormatter(width=min(shutil.get_terminal_size((100, 0)).columns, 110))
        self.format_usage(context, page)
        self.format_help_text(context, page)
        with page.section("Example"):
            page.write(textwrap.indent(self.example, "  ") + "\n")
        rest = self.headed_flags()
        described = list(rest) if in_full else [_COMMON]
        for title in described:
            with page.section(title):
                page.write_dl([each.get_help_record(context) for each in rest.pop(title)])
        if rest:
            with page.section("More options, which --help-all describes"):
                for title, flags in rest.items():
                    names = f"  {title}: {' '.join(max(each.opts, key=len) for each in flags)}"
                    lines = textwrap.fill(names, page.width, subsequent_indent="    ", break_on_hyphens=False)
                    page.write(f"{lines}\n")
        return page.getvalue().rstrip()


def command(*groups: FlagGroup, example: str, common: str) -> Callable[[Body], Command]:
    """Make a command of a function that takes the values of these flags, and returns an exit code.

    `common` names the few flags that most people need. The help opens with them and with the `example`.
    """
    return lambda body: Command(body, groups, example, common)
