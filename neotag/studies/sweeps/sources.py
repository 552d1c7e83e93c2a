"""The ``[data.NAME]`` tables of a study: what they may say, and what identifies their content."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from neotag.errors import InputError
from neotag.inputs.datasets import POINTS, READERS, Dataset, as_file, parts_of_table
from neotag.io.layout import Layout
from neotag.problems.fingerprint import fingerprint

_USED_BY = {
    "cluster": (*POINTS, "weights", "cluster_constraints", "truth"),
    "relax": (*POINTS, "weights", "cluster_constraints"),
    "describe": ("tags", "clusters"),
    "explain": (*POINTS, "weights", "cluster_constraints", "truth", "tags"),
}
# These fields say where the data came from, or repeat it in another form.
_NO_CONTENT = ("notes", "origin", "attributes", "features", "table", "encoding", "columns")


def digests(dataset: Dataset) -> dict[str, dict[str, str]]:
    """For each task, the content of what it uses. A file's name, date and format play no part."""
    found = {role: _digest(part) for role, part in dataset.parts.items()}
    return {task: {role: found[role] for role in roles if role in found} for task, roles in _USED_BY.items()}


def _digest(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return fingerprint(value)
    if sparse.issparse(value):
        return fingerprint(value.shape, sparse.csr_array(value))
    if isinstance(value, Mapping):
        return fingerprint(list(value), list(map(_digest, value.values())))
    if dataclasses.is_dataclass(value):
        content = (f.name for f in dataclasses.fields(value) if f.name not in _NO_CONTENT)
        return _digest({name: getattr(value, name) for name in content})
    return fingerprint(value if isinstance(value, tuple | list) else [repr(value)])


def check_keys(given: Iterable[str], known: Iterable[str], where: str) -> None:
    known = list(dict.fromkeys(known))
    for key in given:
        if key not in known:
            close = difflib.get_close_matches(str(key).lower(), known, 1)
            hint = f"did you mean {close[0]}?" if close else f"it takes {', '.join(known)}."
            raise InputError(f"{where[0].upper()}{where[1:]} has the unknown key {key!r}; {hint}")


def _reader_keywords(role: str) -> list[str]:
    return ["path", *READERS[role].keywords, *Layout.__annotations__]


def check_source(name: str, source: Any, in_memory: bool) -> None:
    """Refuse a ``[data.NAME]`` table that is wrong whatever the files hold."""
    where = f"[data.{name}]"
    if not isinstance(source, Mapping):
        raise InputError(f"Give each data set a name of its own: [data.NAME], with {name} = ... below it.")
    for key in source:
        if role := next((role for role in source if role in READERS and key in _reader_keywords(role)), None):
            raise InputError(
                f'In {where}, {key} goes with its file: {role} = {{ path = "...", {key} = ... }}.'
            )
    check_keys(source, [*READERS, "unweighted"], where)
    if sum(role in source for role in POINTS) > 1 or not {*POINTS, "tags", "table"} & set(source):
        raise InputError(f"{where} needs one of graph, vectors and kernel_matrix, or tags or a table.")
    if not isinstance(source.get("unweighted", False), bool):
        raise InputError(f"In {where}, unweighted must be true or false.")
    if "graph" in source and "weights" in source:
        raise InputError(f"In {where}, weights does not apply to a graph, whose nodes weigh their degree.")
    if "graph" not in source and "unweighted" in source:
        raise InputError(f"In {where}, unweighted applies only to a graph.")
    for role in (role for role in source if role in READERS):
        if (file := as_file(source[role])) is not None:
            check_keys(file, _reader_keywords(role), f"{role} of {where}")
        elif not in_memory:
            raise InputError(f'In {where}, {role} must be one file: "name" or {{ path = "name", ... }}.')


def can_serve(source: Mapping[str, Any], task: str) -> bool:
    if "tags" in parts_of_table(source) and task == "describe":
        file = as_file(source["table"])
        return "clusters" in source or "cluster_column" in (file or ())
    source = dict.fromkeys(parts_of_table(source)) | dict(source)
    has_points = any(role in source for role in POINTS)
    if task != "describe":
        return has_points and (task != "explain" or "tags" in source)
    if "tags" not in source:
        return False
    file = as_file(source["tags"])
    return (
        "clusters" in source or not has_points or bool({"cluster_column", "period_column"} & set(file or ()))
    )
