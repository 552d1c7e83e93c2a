"""From a specification to a Pyomo instance, and between selections and its variables."""

import logging
import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC

from neotag.errors import InputError
from neotag.models.description.blocks import LIBRARY, compose
from neotag.models.description.components import Model
from neotag.models.description.constraints import Implies, Required, UseLimit
from neotag.models.description.forms import form_of
from neotag.models.description.formulation import Formulation
from neotag.models.description.goals import Tags
from neotag.models.description.pairs import Pairs
from neotag.models.description.scope import Scope, check_model_size
from neotag.models.description.specification import Specification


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
    return hasattr(model, "tie_weight") and hasattr(model, "goal") and model.goal.active


def whole_scope(spec: Specification) -> Scope:
    return form_of(spec).scope(spec)


def model_data(model: Model, spec: Specification, scope: Scope) -> dict[str, Any]:
    """The values of the model's sets and parameters: a list, a number, or a mapping from an index to one."""
    own = dict(spec.own_model.data(spec.problem)) if spec.own_model else {}
    if unknown := [name for name in own if model.component(name) is None]:
        raise InputError(
            f"{spec.own_model.reference}.data() gives {unknown[0]!r}, which its model does not declare."
        )
    if model.component("tags_of") is None or not hasattr(model, "checkpoint"):
        return own
    pairs = scope.pairs
    clusters = range(len(spec.problem.cluster_names))
    check_model_size(len(pairs) + 2 * len(scope.items) + sum(part.size(scope) for part in spec.parts))
    matrix = scope.matrix(spec.problem)
    standard = {
        "clusters": list(clusters),
        "tags": np.flatnonzero(pairs.uses).tolist(),
        "rows": list(range(len(scope.items))),
        "candidates": {c: pairs.tags_of(c).tolist() for c in clusters},
        "rows_of": {c: list(range(*ends)) for c, ends in enumerate(pairwise(scope.demand_starts))},
        "tags_of": _DemandTags(matrix.indptr.tolist(), pairs.tags[matrix.indices], model.checkpoint),
        "cluster_of": dict(enumerate(scope.clusters.tolist())),
        "weight": {demand: weight for demand, weight in enumerate(scope.weights.tolist()) if weight != 1},
        "tie_weight": _tie_weight(spec, scope),
    }
    for part in spec.parts:
        standard |= part.data(scope)
    declared = {name for name in standard if isinstance(model.component(name), pyo.Set | pyo.Param)}
    return {name: value for name, value in standard.items() if name in declared} | own


class _DemandTags(Mapping[int, list[int]]):
    """Each demand's tags, made as Pyomo asks for them, so that the clock is seen meanwhile."""

    def __init__(self, starts: list[int], tags: np.ndarray, checkpoint: Callable[[], None]) -> None:
        self._starts = starts
        self._tags = tags
        self._checkpoint = checkpoint

    def __getitem__(self, demand: int) -> list[int]:
        if not (isinstance(demand, int) and 0 <= demand < len(self)):
            raise KeyError(demand)
        self._checkpoint()
        return self._tags[self._starts[demand] : self._starts[demand + 1]].tolist()

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self)))

    def __len__(self) -> int:
        return len(self._starts) - 1


def _tie_weight(spec: Specification, scope: Scope) -> float:
    """A power of ten that brings the second goal of some optimal answer below 1."""
    if len(spec.goals) < 2 or not form_of(spec).weighs_ties:
        return 0.0
    costs = spec[Tags].costs
    most_uses = np.minimum(scope.pairs.uses, spec[UseLimit].max_uses)
    ceiling = float(most_uses @ costs)
    if spec.goals[1] != "tags":
        ceiling += float(scope.weights.sum() + most_uses.sum())
    elif spec.is_made_of(LIBRARY):
        # An answer with nothing to spare has one tag for each demand, and those that the constraints force.
        forced = np.union1d(spec[Required].pairs.tags, spec[Implies].links[:, 1])
        ceiling = min(ceiling, float(len(scope.items) * costs.max() + most_uses[forced] @ costs[forced]))
    return float(f"1e{-math.floor(math.log10(ceiling * (1 + 1e-9))) - 1}") if ceiling else 1.0


@contextmanager
def quiet_pyomo() -> Iterator[None]:
    """Pyomo logs an error to stdout before it raises it, and stdout is for results."""
    thread = threading.get_ident()
    handlers = list(logging.getLogger("pyomo").handlers)

    def from_other_thread(record: logging.LogRecord) -> bool:
        return record.thread != thread

    for handler in handlers:
        handler.addFilter(from_other_thread)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(from_other_thread)


def build(spec: Specification, scope: Scope | None = None, should_stop: Callable[[], bool] = bool) -> Model:
    """The Pyomo instance, with one objective, which is minimised. Raises `BuildStopped` when told to stop."""

    def checkpoint() -> None:
        if should_stop():
            raise BuildStopped

    name = spec.own_model.reference if spec.own_model else "the model"
    try:
        with quiet_pyomo(), PauseGC():
            blocks = (part.rows for part in spec.parts)
            model = abstract_model(spec.own_model) if spec.own_model else compose(*blocks, goals=spec.goals)
            if (idle := getattr(model, "checkpoint", None)) is not None:
                model.checkpoint = checkpoint
            data = model_data(model, spec, scope or whole_scope(spec))
            indexed = {
                key: value if isinstance(value, Mapping) else {None: value} for key, value in data.items()
            }
            instance = model.create_instance({None: indexed})
    except (InputError, BuildStopped, MemoryError):
        raise
    except Exception as error:
        if spec.is_made_of(LIBRARY):
            raise
        detail = " ".join(str(error).split())
        raise InputError(f"Cannot build {name}: {type(error).__name__}: {detail}") from error
    if idle is not None:
        instance.checkpoint = idle
    _settle_objective(instance, name)
    return instance


def _settle_objective(instance: Model, name: str) -> None:
    objectives = list(instance.component_data_objects(pyo.Objective, active=True))
    if len(objectives) > 1:
        raise InputError(f"{name} has {len(objectives)} active objectives; it may have one.")
    if not objectives:
        instance.no_objective = pyo.Objective(expr=0)
    elif objectives[0].sense == pyo.maximize:
        # CBC misreports a maximum, and the MPS readers disagree on how to ask for one.
        objectives[0].set_value(-objectives[0].expr)
        objectives[0].sense = pyo.minimize
        instance.negated = True


def goal_expressions(instance: Model, spec: Specification) -> dict[str, Any]:
    """What to minimise, by name, most important first."""
    if _has_library_goal(instance):
        return {goal: instance.component(f"total_{goal}") for goal in spec.goals}
    objective = next(instance.component_data_objects(pyo.Objective, active=True))
    return {objective.name: objective.expr}


def objective_weights(instance: Model, spec: Specification) -> dict[str, float]:
    """The weight of each goal in the instance's one objective."""
    goals = list(goal_expressions(instance, spec))[: 2 if form_of(spec).weighs_ties else 1]
    return {goal: float(pyo.value(instance.tie_weight)) if at else 1.0 for at, goal in enumerate(goals)}


def read_selection(spec: Specification, instance: Model) -> Pairs:
    """The selection in a solved instance."""
    return form_of(spec).read(spec, instance)


def write_selection(spec: Specification, instance: Model, selection: Pairs) -> None:
    """Put a selection in ``chosen``, and the least values that it needs in the variables of the parts."""
    form_of(spec).write(spec, instance, selection)
    if hasattr(instance, "checkpoint"):  # it was composed of the library's blocks
        for part in spec.parts:
            part.fill(instance)
