"""A Sphinx extension that fills docs/python.md and docs/commands.md from the code."""

import enum
import inspect
import re

import click

import neotag
from neotag.cli.app import app as command_line

# Each exported name goes under the first heading that lists the start of its module.
HEADINGS = {
    "Solving": ("neotag.api", "neotag.estimator"),
    "Problems and their data": ("neotag.problems", "neotag.data"),
    "Constraints on clusters": ("neotag.models.clustering.constraints",),
    "Objectives of clusters": ("neotag.models.clustering", "neotag.solvers.clustering.embeddings"),
    "Formulations of descriptions": ("neotag.models",),
    "Results": ("neotag.results", "neotag.control"),
    "Reading and saving": ("neotag.inputs", "neotag.io", "neotag.report"),
    "Comparisons and sweeps": ("neotag.studies",),
    "Errors": ("neotag.errors",),
    "Extending": ("",),
}
_ENTRY = re.compile(r"^([\w*]+(?:, [\w*]+)*) : ", re.MULTILINE)


def python_reference():
    sections = {heading: [] for heading in HEADINGS}
    for name in sorted(neotag.__all__, key=str.swapcase):  # functions before classes
        found = getattr(neotag, name)
        heading = next(each for each, modules in HEADINGS.items() if found.__module__.startswith(modules))
        sections[heading].append(_autodoc(name, found))
    for heading, entries in sections.items():
        if entries:
            yield _section(heading, "neotag", entries)
    for heading, module in (("Scores: neotag.metrics", neotag.metrics), ("Plots: neotag.plot", neotag.plot)):
        yield _section(heading, module.__name__, [_autodoc(n, getattr(module, n)) for n in module.__all__])


def _section(heading, module, entries):
    return "\n\n".join([f"## {heading}", "```{eval-rst}", f".. currentmodule:: {module}", *entries, "```"])


def _autodoc(name, found):
    if not inspect.isclass(found):
        return f".. autofunction:: {name}"
    options = ["members"]
    options += ["undoc-members"] if issubclass(found, enum.Enum) else []
    options += ["show-inheritance"] if found.__base__.__name__ in neotag.__all__ else []
    return "\n".join([f".. autoclass:: {name}", *(f"   :{option}:" for option in options)])


def _lay_out_docstring(app, what, name, found, options, lines):
    """Our docstrings say ``name : description``. Sphinx's reader of NumPy's style would see a type there."""
    text = re.sub(r"^(\w[\w ]*)\n---+$", r".. rubric:: \1\n", "\n".join(lines), flags=re.MULTILINE)
    lines[:] = _ENTRY.sub(r"``\1``\n    ", text).split("\n")


def _skip_foreign(app, what, name, found, skip, options):
    """scikit-learn writes methods into its subclasses, and they link to its own manual."""
    return True if inspect.isfunction(found) and not found.__module__.startswith("neotag") else None


def command_reference():
    for name, command in command_line.commands.items():
        context = click.Context(command, info_name=f"neotag {name}")
        yield f"## {name}"
        yield f"```text\n{command.get_usage(context)}\n```"
        for paragraph in command.help.split("\n\n"):
            yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else _escaped(paragraph)
        yield f"```bash\n{command.example}\n```"
        for title, flags in command.headed_flags().items():
            records = (each.get_help_record(context) for each in flags)
            rows = (
                "| `{}` | {} |".format(usage.replace("|", r"\|"), _escaped(help)) for usage, help in records
            )
            yield "\n".join([f"| {title} | |", "|---|---|", *rows])


def _escaped(text):
    return re.sub(r"[|*$<\[]", r"\\\g<0>", text)


def _fill(app, page, source):
    if parts := {"python": python_reference, "commands": command_reference}.get(page):
        source[0] = "\n\n".join([source[0], *parts()])


def setup(app):
    app.connect("source-read", _fill)
    app.connect("autodoc-skip-member", _skip_foreign)
    app.connect("autodoc-process-docstring", _lay_out_docstring)
