"""The names in an exported model, and the map beside it that leads back to clusters, tags and items.

Users' text cannot be a name: ``#a`` and ``@a`` collide, GLPK rejects non-ASCII, and CBC crashes on long ones.
"""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyomo.environ as pyo

from neotag.errors import InputError
from neotag.labels import spell
from neotag.models.description.candidates import Candidates, as_rule
from neotag.models.description.scope import Scope
from neotag.models.description.specification import Specification

SUFFIX = ".names.json"
FORMAT_VERSION = 1
CHOSEN = re.compile(r"chosen\((\d+)_(\d+)\)")

# LP readers take a name that begins with "inf" or "nan" for a number.
_PLAIN_NAME = re.compile(r"(?!inf|nan)[a-z][a-z0-9_]{0,39}", re.IGNORECASE | re.ASCII)
_PLAIN_INDEX = re.compile(r"[0-9_]{1,30}")


def name_components(instance: Any) -> dict[str, Any]:
    """A name such as ``chosen(0_3)`` for each variable, row and objective; the same for equal instances."""
    named: dict[str, Any] = {}
    for component in instance.component_objects((pyo.Var, pyo.Constraint, pyo.Objective)):
        stem = component.name if _PLAIN_NAME.fullmatch(component.name) else "other"
        for index, each in component.items():
            parts = index if isinstance(index, tuple) else (index or 0,)
            name = f"{stem}({(spelt := '_'.join(map(str, parts)))})"
            if not _PLAIN_INDEX.fullmatch(spelt) or name in named:
                name = f"{stem}(n{len(named)})"
            named[name] = each
    return named


def map_path(model: str | os.PathLike[str]) -> Path:
    return Path(model) if str(model).endswith(SUFFIX) else Path(f"{model}{SUFFIX}")


def name_map(
    spec: Specification, scope: Scope, columns: Sequence[str], named: Mapping[str, Any]
) -> dict[str, Any]:
    """What each variable means, in the order in which the file first uses them."""
    problem = spec.problem
    rules = list(spec[Candidates].numbers) if spec.get(Candidates) else []
    clusters = spell(problem.cluster_names)
    tags = spell(problem.tags)

    def meaning(name: str) -> dict[str, Any]:
        variable = named.get(name)
        if variable is None:
            return {}
        model = variable.model()
        index = variable.index()
        if hasattr(model, "checkpoint") and name.startswith("chosen("):
            return {"cluster": clusters[index[0]], "tag": tags[index[1]]}
        if rules and name.startswith("used("):
            return {"cluster": clusters[index[0]], "rule": str(as_rule(problem, rules[index[1]]))}
        if hasattr(model, "total_forgotten") and name.startswith("forgotten("):
            item = str(problem.items[scope.items[index]])
            members = int(scope.weights[index])
            return {"cluster": clusters[scope.clusters[index]], "item": item, "members": members}
        return {"pyomo": variable.name}

    return {"clusters": clusters, "tags": tags, "variables": {name: meaning(name) for name in columns}}


def write_name_map(contents: Mapping[str, Any], path: Path) -> None:
    saved = {"format_version": FORMAT_VERSION, "kind": "name_map", **contents}
    path.write_text(json.dumps(saved, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


@dataclass(frozen=True)
class NameMap:
    """What `verify` needs of a saved map. Only that of a clustering model has `parameters`."""

    path: Path
    formulation: str
    options: dict[str, Any]
    input_hash: str
    columns: list[str] | None
    parameters: dict[str, Any]

    @classmethod
    def read(cls, model: str | os.PathLike[str]) -> Self:
        path = map_path(model).expanduser()
        try:
            saved = json.loads(path.read_bytes())
            if (saved["kind"], saved["format_version"]) != ("name_map", FORMAT_VERSION):
                raise ValueError(f"it is not a name map of version {FORMAT_VERSION}")
            formulation = str(saved["formulation"])
            options = dict(saved["formulation_options"])
            parameters = dict(saved.get("parameters", {}))
            return cls(path, formulation, options, saved["input_hash"], list(saved["variables"]), parameters)
        except OSError as error:
            raise InputError(f"Cannot read the name map {path}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"Cannot read the name map {path}: {type(error).__name__}: {error}.") from error

    @classmethod
    def beside(cls, solution: Path) -> Self | None:
        """The map of the same name as a solution file, or in its folder, unless several disagree."""
        maps = sorted(solution.parent.glob(f"*{SUFFIX}"))
        by_file = [path for path in maps if solution.name.startswith(path.name.removesuffix(SUFFIX))]
        by_stem = [path for path in maps if path.name.startswith(f"{solution.stem}.")]
        found = [cls.read(path) for path in by_file or by_stem or maps]
        models = [(each.formulation, each.options, each.input_hash, each.parameters) for each in found]
        if not found or any(model != models[0] for model in models):
            return None
        # One model in two formats has its variables in two orders.
        same_order = all(each.columns == found[0].columns for each in found)
        return found[0] if same_order else replace(found[0], columns=None)
