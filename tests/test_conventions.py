"""Rules of docs/architecture.md that can be read off the source."""

import ast
import re
from pathlib import Path

import neotag
from neotag.cli.app import app

PACKAGE = Path(neotag.__file__).parent
SOURCES = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}


def texts(node):
    """Every string, but docstrings and the command-line forms that `named` is given."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node
    for child in ast.iter_child_nodes(node):
        is_docstring = isinstance(node, ast.Expr) and isinstance(child, ast.Constant)
        if not is_docstring and not (isinstance(child, ast.keyword) and child.arg == "flag"):
            yield from texts(child)


def test_no_message_of_the_library_spells_a_flag():
    flags = {name for command in app.commands.values() for each in command.params for name in each.opts}
    assert [
        f"{name}:{text.lineno} {flag}"
        for name, path in SOURCES.items()
        if not name.startswith("cli/")
        for text in texts(ast.parse(path.read_bytes()))
        for flag in re.findall(r"--[a-z][a-z-]*=?", text.value)
        if flag in flags - {"--help"} and " " in text.value
    ] == [], "use errors.named, which gives a Python caller the keyword"


def test_every_exported_name_has_words_for_the_reference():
    exported = [
        getattr(each, name) for each in (neotag, neotag.metrics, neotag.plot) for name in each.__all__
    ]
    # A dataclass without a docstring is given its signature as one.
    assert [
        each for each in exported if not each.__doc__ or each.__doc__.startswith(f"{each.__name__}(")
    ] == []
