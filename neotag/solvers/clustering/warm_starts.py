"""A user's warm start, in any of its forms, as a factor of the low-rank model."""

from typing import Any

import numpy as np

from neotag.errors import InputError
from neotag.evaluation.metrics import groups
from neotag.labels import counted, preview, spell
from neotag.models.clustering.model import CoverModel
from neotag.problems import ClusteringProblem
from neotag.results import Relaxation


def rows_of(problem: ClusteringProblem, relaxation: Relaxation) -> np.ndarray:
    """The relaxation's factor, with a row for each of the problem's items."""
    return relaxation.factor[positions_in(relaxation, problem)]


def positions_in(relaxation: Relaxation, problem: ClusteringProblem) -> np.ndarray:
    """The relaxation's row for each of the problem's items."""
    row = {item: at for at, item in enumerate(spell(relaxation.items))}
    if missing := [item for item in spell(problem.ids) if item not in row]:
        raise InputError(f"The relaxation has no row for {preview(missing)}.")
    return np.array([row[item] for item in spell(problem.ids)])


def starting_factor(problem: ClusteringProblem, model: CoverModel, given: Any) -> np.ndarray:
    """V, from a relaxation, a factor Y, a boolean membership matrix, or clusters of ids."""
    if isinstance(given, Relaxation):
        given = rows_of(problem, given)
    elif not isinstance(given, np.ndarray) or given.ndim == 1:
        given = starting_membership(problem, given)
    elif given.ndim == 2 and problem.isolated and len(given) == len(problem.input_ids):
        given = given[problem.is_clustered]
    if given.ndim != 2 or len(given) != problem.n or given.shape[1] < problem.k:
        raise InputError(
            f"A warm start needs {problem.n} rows and {problem.k} columns, not shape {given.shape}."
        )
    if not (np.isfinite(given).all() and (given >= 0).all() and given.any(axis=0)[: problem.k].all()):
        raise InputError("A warm start must be finite and non-negative, with no empty column.")
    is_membership = ((given == 0) | (given == 1)).all()
    factor = model.factor(given > 0) if is_membership else given / model.kernel.root_weights[:, None]
    return np.ascontiguousarray(factor * np.sqrt(problem.k / np.vdot(factor, factor)))


def starting_membership(problem: ClusteringProblem, given: Any) -> np.ndarray:
    """The boolean items x clusters matrix of clusters of ids."""
    clusters = _positions(problem, given)
    membership = np.zeros((problem.n, len(clusters)), dtype=bool)
    for column, members in enumerate(clusters):
        membership[members, column] = True
    return membership


def starting_labels(problem: ClusteringProblem, given: Any) -> np.ndarray:
    """Each item's cluster: its strongest or its last, or one of its own if it has none."""
    if isinstance(given, Relaxation):
        return rows_of(problem, given).argmax(axis=1)
    if isinstance(given, np.ndarray) and given.ndim == 2:
        if len(given) not in (problem.n, len(problem.input_ids)):
            raise InputError(f"A warm start needs {problem.n} rows, not shape {given.shape}.")
        return (given if len(given) == problem.n else given[problem.is_clustered]).argmax(axis=1)
    labels = np.arange(problem.n)
    for number, members in enumerate(_positions(problem, given)):
        labels[members] = problem.n + number
    return labels


def _positions(problem: ClusteringProblem, given: Any) -> list[list[int]]:
    clusters = groups(given, problem.input_ids)
    position_of = {item: at for at, item in enumerate(spell(problem.ids))}
    known = set(spell(problem.input_ids))
    if unknown := [item for ids in clusters for item in ids if item not in known]:
        raise InputError(f"The warm start has items that are not in the data: {preview(unknown)}.")
    if len(clusters) != problem.k and not problem.free_k:
        raise InputError(f"The warm start has {counted(len(clusters), 'cluster')}, and k is {problem.k}.")
    return [[position_of[item] for item in ids if item in position_of] for ids in clusters]
