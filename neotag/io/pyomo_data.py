"""A Pyomo data file and a script with the AbstractModel, for ``pyomo solve SCRIPT DATA``."""

import numbers
from collections.abc import Iterator, Mapping
from pathlib import Path
from pprint import pformat
from typing import Any

import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.models.description.formulation import Formulation

_SCRIPT = '''"""Written by neotag export. Run it with: pyomo solve --solver=glpk THIS_FILE DATA_FILE"""

from neotag.models.description.catalog import make_formulation
from neotag.models.description.instances import abstract_model

options = {options}
model = abstract_model(make_formulation({reference!a}, options))
'''


def script_path(data_path: Path) -> Path:
    return data_path.with_name(f"{data_path.stem}_pyomo.py")


def write_script(formulation: Formulation, path: Path) -> None:
    if formulation.reference.startswith("__main__:") or "<locals>" in formulation.reference:
        raise InputError(
            f"The pyomo command must import {type(formulation).__name__}; move it into a module."
        )
    options = pformat(formulation.parameters(), sort_dicts=False, compact=True)
    path.write_text(_SCRIPT.format(reference=formulation.reference, options=options), encoding="utf-8")


def write_data(model: Any, data: Mapping[str, Any], path: Path) -> None:
    with path.open("w", encoding="utf-8") as stream:
        for name, value in data.items():
            stream.writelines(_statements(name, value, isinstance(model.component(name), pyo.Set)))


def _statements(name: str, value: Any, is_set: bool) -> Iterator[str]:
    indexed = isinstance(value, Mapping) and None not in value
    if isinstance(value, Mapping) and not indexed:
        value = value[None]
    if is_set:
        sets = value.items() if indexed else [(None, value)]
        for index, members in sets:
            spelt = (
                f"({_words(each, ',')})" if isinstance(each, tuple) else _words(each) for each in members
            )
            subscript = f"[{_words(index, ',')}]" if indexed else ""
            yield f"set {name}{subscript} := {' '.join(spelt)} ;\n"
    elif not indexed:
        yield f"param {name} := {_words(value)} ;\n"
    elif value:
        yield f"param {name} :=\n"
        yield from (f"  {_words(index)} {_words(each)}\n" for index, each in value.items())
        yield ";\n"


def _words(value: Any, separator: str = " ") -> str:
    if isinstance(value, tuple):
        return separator.join(map(_words, value))
    if isinstance(value, numbers.Real):
        return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))
    if not (isinstance(value, str) and value.isascii() and value.isidentifier()):
        raise InputError(f"A Pyomo data file cannot hold {value!r}; index the model by position.")
    return f'"{value}"'
