"""From a formulation's AbstractModel to an instance for one problem, and between selections and variables."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC

from neotag.errors import InputError, TooLargeError
from neotag.models.description.blocks import Model, covering, uses
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.models.description.scope import Scope
from neotag.problems import DescriptionProblem

# Pyomo needs about half a kilobyte for each variable or row.
MAX_MODEL_SIZE = 20_000_000


class BuildStopped(Exception):
    """Time ran out, or the user interrupted, before the instance was complete."""


def abstract_model(formulation: Formulation) -> Model:
    """The formulation's model with one objective: the user's own replaces the inherited goal."""
    model = formulation.model()
    if not isinstance(model, pyo.AbstractModel):
        raise InputError(f"{formulation.reference}.model() must return a Pyomo AbstractModel.")
    if _has_library_goal(model) and len(list(model.component_objects(pyo.Objective, active=True))) > 1:
        model.del_component("goal")
    return model


def _has_library_goal(model: Model) -> bool:
    return (
        model.component("tie_weight") is not None
        and model.component("goal") is not None
        and model.goal.active
    )


def model_size(rules: Rules, scope: Scope) -> int:
    """About how many variables and rows an instance has."""
    users = scope.pairs.sum(axis=0)[rules.max_uses > 1]
    shared = 0 if rules.max_shared is None else int((users * (users - 1)).sum())
    composition = len(scope.pairs) * (len(rules.apart) + len(rules.implies))
    return int(scope.pairs.sum()) + 2 * len(scope.items) + shared + composition


def model_data(
    model: Model, formulation: Formulation, problem: DescriptionProblem, rules: Rules, scope: Scope
) -> dict[str, Any]:
    """The values of the model's sets and parameters: a list, a number, or a mapping from an index to one."""
    own = dict(formulation.data(problem))
    if unknown := [name for name in own if model.component(name) is None]:
        raise InputError(
            f"{formulation.reference}.data() gives {unknown[0]!r}, which its model does not declare."
        )
    if model.component("tags_of") is None or not hasattr(model, "checkpoint"):
        return own
    if (size := model_size(rules, scope)) > MAX_MODEL_SIZE:
        raise TooLargeError(
            f"The model would have about {size:,} variables and rows, past the limit of {MAX_MODEL_SIZE:,}; "
            "keep fewer tags with --top-tags."
        )
    tags, clusters = np.flatnonzero(scope.pairs.any(axis=0)).tolist(), range(len(scope.pairs))
    standard = {
        "clusters": list(clusters),
        "tags": tags,
        "rows": list(range(len(scope.items))),
        "candidates": {c: np.flatnonzero(scope.pairs[c]).tolist() for c in clusters},
        "rows_of": {c: np.flatnonzero(scope.clusters == c).tolist() for c in clusters},
        "tags_of": _RowTags(scope.matrix(problem), model.checkpoint),
        "cluster_of": dict(enumerate(scope.clusters.tolist())),
        "weight": {row: weight for row, weight in enumerate(scope.weights.tolist()) if weight != 1},
        "cost": {j: cost for j, cost in zip(tags, rules.costs[tags].tolist(), strict=True) if cost != 1},
        "max_uses": dict(zip(tags, rules.max_uses[tags].tolist(), strict=True)),
        "max_forgotten": dict(enumerate(rules.max_forgotten.tolist())),
        "size_weight": rules.size_weight,
        "max_tags": rules.max_tags,
        "max_shared": rules.max_shared,
        "budget": rules.budget,
        "apart_pairs": _tuples(rules.apart),
        "implied_pairs": _tuples(rules.implies),
        "required_pairs": _tuples(np.argwhere(rules.required)),
        "banned_pairs": _tuples(np.argwhere(scope.pairs & ~rules.allowed)),
        "tie_weight": _tie_weight(rules, scope, formulation.built_in),
    }
    if "overlap" not in rules.goals and not rules.size_weight:
        del standard["size_weight"]
    declared = {name for name in standard if isinstance(model.component(name), pyo.Set | pyo.Param)}
    return {name: value for name, value in standard.items() if name in declared and value is not None} | own


def _tuples(rows: np.ndarray) -> list[tuple[int, ...]]:
    return list(map(tuple, rows.tolist()))


class _RowTags(Mapping[int, list[int]]):
    """Each row's tags, made as Pyomo asks for them, so that the clock is seen meanwhile."""

    def __init__(self, matrix: Any, checkpoint: Callable[[], None]) -> None:
        self._starts, self._tags, self._checkpoint = matrix.indptr.tolist(), matrix.indices, checkpoint

    def __getitem__(self, row: int) -> list[int]:
        if not (isinstance(row, int) and 0 <= row < len(self)):
            raise KeyError(row)
        self._checkpoint()
        return self._tags[self._starts[row] : self._starts[row + 1]].tolist()

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self._starts) - 1


def _tie_weight(rules: Rules, scope: Scope, built_in: bool) -> float:
    """A power of ten that brings the second goal of some optimal answer below 1."""
    if len(rules.goals) < 2:
        return 0.0
    most_uses = np.minimum(scope.pairs.sum(axis=0), rules.max_uses)
    ceiling = float(most_uses @ rules.costs)
    if built_in:
        # An answer with nothing to spare has one tag for each row, and those that the constraints force.
        forced = np.union1d(np.nonzero(rules.required)[1], rules.implies[:, 1])
        needed = len(scope.items) * rules.costs.max(initial=0) + most_uses[forced] @ rules.costs[forced]
        ceiling = min(ceiling, float(needed))
    elif rules.goals[1] != "tags":
        ceiling += float(scope.weights.sum() + most_uses.sum())
    return float(f"1e{-math.floor(math.log10(ceiling * (1 + 1e-9))) - 1}") if ceiling else 1.0


@contextmanager
def quiet_pyomo() -> Iterator[None]:
    """Pyomo logs an error to stdout before it raises it, and stdout is for results."""
    logger = logging.getLogger("pyomo")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


def build(
    formulation: Formulation,
    problem: DescriptionProblem,
    rules: Rules,
    scope: Scope | None = None,
    should_stop: Callable[[], bool] | None = None,
) -> Model:
    """The Pyomo instance, with one objective, which is minimised. Raises `BuildStopped` when told to stop."""

    def checkpoint() -> None:
        if should_stop is not None and should_stop():
            raise BuildStopped

    try:
        with quiet_pyomo(), PauseGC():
            model = abstract_model(formulation)
            idle = getattr(model, "checkpoint", None)
            if idle is not None:
                model.checkpoint = checkpoint
            data = model_data(model, formulation, problem, rules, scope or Scope.full(problem))
            indexed = {
                name: value if isinstance(value, Mapping) else {None: value} for name, value in data.items()
            }
            instance = model.create_instance({None: indexed})
    except (InputError, BuildStopped, MemoryError):
        raise
    except Exception as error:
        if formulation.built_in:
            raise
        detail = " ".join(str(error).split())
        raise InputError(f"Cannot build {formulation.reference}: {type(error).__name__}: {detail}") from error
    if idle is not None:
        instance.checkpoint = idle
    _settle_objective(instance, formulation)
    return instance


def _settle_objective(instance: Model, formulation: Formulation) -> None:
    objectives = list(instance.component_data_objects(pyo.Objective, active=True))
    if len(objectives) > 1:
        raise InputError(f"{formulation.reference} has {len(objectives)} active objectives; it may have one.")
    if not objectives:
        instance.no_objective = pyo.Objective(expr=0)
    elif objectives[0].sense == pyo.maximize:
        # CBC misreports a maximum, and the MPS readers disagree on how to ask for one.
        objectives[0].set_value(-objectives[0].expr)
        objectives[0].sense = pyo.minimize
        instance.negated = True


def goal_expressions(instance: Model, rules: Rules) -> dict[str, Any]:
    """What to minimise, by name, most important first."""
    if _has_library_goal(instance):
        return {goal: instance.component(f"total_{goal}") for goal in rules.goals}
    objective = next(instance.component_data_objects(pyo.Objective, active=True))
    return {objective.name: objective.expr}


def objective_weights(instance: Model, rules: Rules) -> dict[str, float]:
    """The weight of each goal in the instance's one objective."""
    goals = list(goal_expressions(instance, rules))
    return {goal: float(pyo.value(instance.tie_weight)) if at else 1.0 for at, goal in enumerate(goals)}


def read_selection(formulation: Formulation, problem: DescriptionProblem, instance: Model) -> np.ndarray:
    """The boolean clusters x tags matrix of a solved instance."""
    selection = np.zeros((len(problem.cluster_names), len(problem.tags)), dtype=bool)
    try:
        for cluster, tag in formulation.decode(instance):
            selection[cluster, tag] = True
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise InputError(
            f"{formulation.reference} needs a variable chosen[cluster, tag], or a decode() that gives the "
            f"positions of (cluster, tag) pairs: {error}."
        ) from error
    return selection


def write_selection(instance: Model, selection: np.ndarray) -> None:
    """Give the variables of the library's blocks the least values that the selection needs."""
    for pair, variable in instance.chosen.items():
        variable.set_value(int(selection[pair]), skip_validation=True)
    if not hasattr(instance, "checkpoint"):
        return
    if instance.component("total_forgotten") is not None:
        for row, variable in instance.forgotten.items():
            variable.set_value(int(not any(x.value for x in covering(instance, row))), skip_validation=True)
    if instance.component("contested") is not None:
        for tag, variable in instance.extra_uses.items():
            variable.set_value(max(0, sum(x.value for x in uses(instance, tag)) - 1), skip_validation=True)
    if instance.component("shareable") is not None:
        for (c, d, tag), variable in instance.shared.items():
            variable.set_value(int(selection[c, tag] and selection[d, tag]), skip_validation=True)
