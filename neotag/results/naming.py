"""The names that a user gives to the clusters of a result."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

from neotag.errors import InputError
from neotag.labels import Label, counted, positions, preview

Names: TypeAlias = Mapping[Label, Label] | Iterable[Label]


def checked_names(given: Names, current: Mapping[str, str]) -> dict[str, str]:
    """Each cluster's new name, by its first one. `current` has the names that they go by now."""
    if not current:
        raise InputError("This result has no clusters to name.")
    if isinstance(given, Mapping):
        names = dict(current)
        for cluster, name in given.items():
            names[_first_name(str(cluster), current)] = _as_name(name)
    else:
        names = dict(zip(current, _one_for_each(given, len(current)), strict=True))
    positions(list(names.values()), "name")
    return names


def _first_name(cluster: str, current: Mapping[str, str]) -> str:
    by_current = {name: first for first, name in current.items()}
    if cluster in by_current:
        return by_current[cluster]
    if cluster in current:
        return cluster
    raise InputError(f"There is no cluster {cluster!r}; the result has {preview(list(by_current), 10)}.")


def _one_for_each(given: Iterable[Label], count: int) -> list[str]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"Give the names as {{cluster: name}} or as a list, not {given!r}.")
    names = [_as_name(name) for name in given]
    if len(names) != count:
        raise InputError(f"The list has {counted(len(names), 'name')} for {counted(count, 'cluster')}.")
    return names


def _as_name(name: Label) -> str:
    # In a saved table, an empty cell means that the item is in no cluster.
    if name is None or not str(name).strip():
        raise InputError("The name of a cluster cannot be empty.")
    return str(name)
