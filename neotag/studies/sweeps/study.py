"""A study file, and the grid of runs that it stands for."""

import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np

from neotag.errors import InputError, TooLargeError
from neotag.io.source import FilePath, reading
from neotag.labels import spell
from neotag.models.description.catalog import BUILT_IN, keywords_of, make_formulation, takers
from neotag.models.description.formulation import Formulation
from neotag.options import Option
from neotag.studies.sweeps.jobs import Job
from neotag.studies.sweeps.sources import can_serve, check_keys, check_source
from neotag.studies.tasks import SETTINGS, Task

MAX_RUNS = 100_000
_FOR_ALL_TASKS = ("seed", "time_limit")
_KINDS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", dict: "a table"}
# A list here is one value. Anywhere else it is an axis of the grid.
_LIST_VALUED = ("together", "apart", "implies", "banned")
_NEEDS = {
    "cluster": "a graph, vectors or a kernel_matrix",
    "relax": "a graph, vectors or a kernel_matrix",
    "describe": "tags and clusters",
    "explain": "tags, and a graph, vectors or a kernel_matrix",
}


@dataclass(frozen=True)
class Study:
    """`sources` are the ``[data.NAME]`` tables, with paths relative to `base`."""

    sources: Mapping[str, Mapping[str, Any]]
    base: Path
    jobs: list[Job]


def load_study(study: FilePath | Mapping[str, Any], defaults: Mapping[str, Any]) -> Study:
    """`defaults` take the place of the study's top-level seed and time limit."""
    if isinstance(study, Mapping):
        return _expand({**study, **defaults}, Path(), in_memory=True)
    with reading(study) as source:
        try:
            content = tomllib.loads(source.text())
        except tomllib.TOMLDecodeError as error:
            is_backslash = "Unescaped" in str(error) or "hex value" in str(error)
            hint = " Put a path with backslashes in 'single quotes'." if is_backslash else ""
            raise InputError(f"This is not valid TOML: {error}.{hint}") from None
        return _expand(content | dict(defaults), source.path.parent, in_memory=False)


def _expand(study: Mapping[str, Any], base: Path, in_memory: bool) -> Study:
    check_keys(study, ["data", *SETTINGS, *_FOR_ALL_TASKS], "the study")
    sources = study.get("data")
    if not isinstance(sources, Mapping) or not sources:
        raise InputError('The study needs data, such as [data.NAME] with graph = "edges.csv" below it.')
    for name, source in sources.items():
        check_source(name, source, in_memory)
    shared = {name: study[name] for name in _FOR_ALL_TASKS if name in study}
    jobs: list[Job] = []
    for task in (cast(Task, key) for key in study if key in SETTINGS):
        for block in _axis(task, study[task], "the study"):
            if not isinstance(block, Mapping):
                raise InputError(f"{task} must be a table of settings: [[{task}]].")
            jobs += _grid(task, shared | dict(block), sources, MAX_RUNS - len(jobs))
    if not jobs:
        raise InputError(
            f"The study has no runs; add a {' or '.join(f'[[{task}]]' for task in SETTINGS)} table."
        )
    return Study(sources, base, jobs)


def _axis(name: str, given: Any, where: str) -> list[Any]:
    if isinstance(given, range):
        _check_size(len(given), MAX_RUNS)
    values = list(given) if isinstance(given, list | tuple | range | np.ndarray) else [given]
    if not values:
        raise InputError(f"In {where}, {name} is an empty list, which would leave no runs.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _check_size(runs: int, room: int) -> None:
    if runs > room:
        raise TooLargeError(f"The study has more than {MAX_RUNS:,} runs; split it.")


def _combinations(axes: Mapping[str, list[Any]], room: int) -> Iterator[dict[str, Any]]:
    _check_size(math.prod(map(len, axes.values())), room)
    return (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))


def _grid(task: Task, block: dict[str, Any], sources: Mapping[str, Any], room: int) -> list[Job]:
    where = f"[[{task}]]"
    kinds = SETTINGS[task]
    data = _data_names(task, block.pop("data", None), sources)
    formulations: list[Any] = [None]
    if task in ("describe", "explain"):
        options = {name: block.pop(name) for name in list(block) if name not in kinds}
        formulations = _formulations(options, list(kinds), where)
    check_keys(block, ["data", *kinds], where)
    if "k" in kinds and "k" not in block:
        raise InputError(f"{where} needs k, the number of clusters.")
    axes = {
        name: _values(name, block[name], option, where)
        for name, (option, _) in kinds.items()
        if name in block
    }
    always = {
        name: kinds[name][1] for name in ("overlap", "outliers", "method", "solver", "seed") if name in kinds
    }
    return [
        Job(task, point.pop("data"), point.pop("formulation"), always | point)
        for point in _combinations({"data": data, "formulation": formulations, **axes}, room)
    ]


def _values(name: str, given: Any, option: Option, where: str) -> list[Any]:
    """The values that a setting takes in the grid."""
    if option.kind is list:
        return [_pairs(name, given, where)]
    return [_typed(name, value, option, where) for value in _axis(name, given, where)]


def _pairs(name: str, given: Any, where: str) -> list[list[str]]:
    """One value, and no axis of the grid."""
    if not isinstance(given, list | tuple) or any(
        not isinstance(pair, list | tuple) or len(pair) != 2 for pair in given
    ):
        raise InputError(f'In {where}, {name} must be a list of pairs, such as [["a", "b"]].')
    return list(map(spell, given))


def _typed(name: str, value: Any, option: Option, where: str) -> Any:
    """The value as the option's kind. Whether it suits the data is for its run to find."""
    if option.auto and value == "auto":
        return value
    if type(value) is int and (option.kind is float or name in ("community", "min_size", "max_size")):
        value = option.kind(value)
    if type(value) is not option.kind or (isinstance(value, float) and not math.isfinite(value)):
        expected = f'{_KINDS[option.kind]} or "auto"' if option.auto else _KINDS[option.kind]
        raise InputError(f"In {where}, {name} must be {expected}, not {value!r}.")
    # A value that fails another check fails only its own runs.
    return option.checked(name, value) if name in _FOR_ALL_TASKS else option.spelt(value)


def _data_names(task: str, given: Any, sources: Mapping[str, Any]) -> list[str]:
    if given is None:
        if names := [name for name, source in sources.items() if can_serve(source, task)]:
            return names
        raise InputError(f"[[{task}]] needs a data set with {_NEEDS[task]}.")
    for name in (names := _axis("data", given, f"[[{task}]]")):
        if not isinstance(name, str) or name not in sources:
            raise InputError(f"[[{task}]] names the data {name!r}, but the study has {', '.join(sources)}.")
        if not can_serve(sources[name], task):
            raise InputError(f"For [[{task}]], [data.{name}] needs {_NEEDS[task]}.")
    return names


def _formulations(options: dict[str, Any], settings: list[str], where: str) -> list[Formulation]:
    """Each formulation with each combination of the options that it takes."""
    entries = _axis("formulation", options.pop("formulation", "min-forget"), where)
    made: list[Formulation] = []
    names: list[Any] = [entry.get("name") if isinstance(entry, Mapping) else entry for entry in entries]
    if not all(isinstance(name, str | Formulation) for name in names):
        raise InputError(f'In {where}, a formulation is a name, or {{ name = "...", forget = 5 }}.')
    goes_to = {key: takers(key, [name for name in names if isinstance(name, str)]) for key in options}
    for key in (key for key in options if not goes_to[key]):
        if others := takers(key, list(BUILT_IN)):
            raise InputError(
                f"In {where}, {key} does not fit any of the formulations; it is for {others[0]}."
            )
        keywords = (name for kind in BUILT_IN.values() for name in keywords_of(kind))
        check_keys([key], ["data", "formulation", *keywords, *settings], where)
    for name, entry in zip(names, entries, strict=True):
        if isinstance(entry, Formulation):
            made.append(entry)
            continue
        own = {key: value for key, value in options.items() if name in goes_to[key]}
        if isinstance(entry, Mapping):
            own |= {key: value for key, value in entry.items() if key != "name"}
        axes = {key: [v] if key in _LIST_VALUED else _axis(key, v, where) for key, v in own.items()}
        made += [make_formulation(name, point) for point in _combinations(axes, MAX_RUNS - len(made))]
    if local := [each for each in made if each.reference.startswith("__main__:") or "<" in each.reference]:
        raise InputError(f"Other processes cannot import {type(local[0]).__name__}; define it in a module.")
    return made
