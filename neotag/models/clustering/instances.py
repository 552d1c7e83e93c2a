"""From a problem with a formulation to a Pyomo instance, and from a solved instance back to clusters."""

import math
import operator
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.gc_manager import PauseGC
from pyomo.core.expr.relational_expr import RelationalExpression

from neotag.errors import InputError, NeotagError, TooLargeError, VerificationError
from neotag.models.clustering.cover_model import cover_data, member_variables, members_of
from neotag.models.clustering.formulation import ClusteringFormulation, formulation_of
from neotag.models.description.components import Model
from neotag.models.description.instances import quiet_pyomo
from neotag.problems import ClusteringProblem

# Pyomo takes about 1 kB and 30 microseconds for each, so this is 2 GB and a minute.
MAX_VARIABLES_AND_INEQUALITIES = 2_000_000


def build(
    problem: ClusteringProblem, data: Mapping[str, Any] | None = None, constrained: bool = True
) -> Model:
    """The instance, by default under the problem's constraints. Its one objective is minimised.

    `data` stands in for the formulation's own, for a method that starts with a part of the inequalities.
    """
    formulation = formulation_of(problem)
    assert formulation is not None
    if data is None:
        check_size(formulation, formulation.size(problem))
    try:
        with quiet_pyomo(), PauseGC():
            model = formulation.model()
            if not isinstance(model, pyo.AbstractModel):
                raise InputError(f"{formulation.name}.model() must return a Pyomo AbstractModel.")
            values = {**cover_data(model, problem), **(formulation.data(problem) if data is None else data)}
            if unknown := [name for name in values if model.component(name) is None]:
                raise InputError(
                    f"{formulation.name}.data() gives {unknown[0]!r}, which its model does not declare."
                )
            check_size(formulation, _least_size(model, values))
            indexed = {name: _indexed(model.component(name), each) for name, each in values.items()}
            instance = model.create_instance({None: indexed})
            _minimise(instance, formulation)
            if constrained and problem.constraints:
                _add_constraints(instance, formulation, problem)
    except (NeotagError, MemoryError):
        raise
    except Exception as error:  # the user's own code ran, inside Pyomo's
        detail = " ".join(str(error).split())
        raise InputError(f"Cannot build {formulation.name}: {type(error).__name__}: {detail}") from error
    return instance


def check_size(formulation: ClusteringFormulation, size: int) -> None:
    if size > MAX_VARIABLES_AND_INEQUALITIES:
        raise TooLargeError(
            f"The model of {formulation.name} would have at least {size:,} variables and inequalities, "
            f"which is past the limit of {MAX_VARIABLES_AND_INEQUALITIES:,}."
        )


def _least_size(model: Model, values: Mapping[str, Any]) -> int:
    """The variables and inequalities, as far as the data shows the lengths of the sets that index them."""

    def length(index: Any) -> int:
        given = values.get(index.local_name) if index.parent_block() is model else None
        return len(given) if isinstance(given, Sized) else 1

    components = model.component_objects((pyo.Var, pyo.Constraint))
    return sum(math.prod(map(length, each.index_set().subsets())) for each in components)


def _indexed(component: Any, value: Any) -> Mapping[Any, Any]:
    """A value as Pyomo takes it, by index. What has no index has the index None."""
    if isinstance(value, Mapping):
        return value
    if isinstance(component, pyo.Param) and component.is_indexed():
        array = np.asarray(value)
        indices = range(len(array)) if array.ndim == 1 else np.ndindex(array.shape)
        return dict(zip(indices, array.ravel().tolist(), strict=True))
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(component, pyo.Set):
        value = [tuple(each) if isinstance(each, list) else each for each in value]
    return {None: value}


def _minimise(instance: Model, formulation: ClusteringFormulation) -> None:
    objectives = list(instance.component_data_objects(pyo.Objective, active=True))
    if len(objectives) != 1:
        raise InputError(f"{formulation.name} has {len(objectives)} active objectives; it needs one.")
    objective = objectives[0]
    instance.negated = not objective.is_minimizing()
    if instance.negated:
        # CBC misreports a maximum, and the MPS readers disagree on how to ask for one.
        objective.set_value(-objective.expr)
        objective.sense = pyo.minimize


def _add_constraints(instance: Model, formulation: ClusteringFormulation, problem: ClusteringProblem) -> None:
    """``cluster_constraint[c, r]`` is inequality r of constraint c."""
    instance.cluster_constraint = pyo.Constraint(pyo.Any)
    instance.neotag_zero = pyo.Var(bounds=(0, 0), initialize=0)
    for number, inequalities in enumerate(formulation.constrain(instance, problem)):
        for count, inequality in enumerate(inequalities):
            if isinstance(inequality, bool | np.bool_):  # its sums were empty
                inequality = instance.neotag_zero >= (0 if inequality else 1)
            if not isinstance(inequality, RelationalExpression):
                name = type(problem.constraints[number]).__name__
                raise InputError(f"{name}.rows must give comparisons, not {inequality!r}.")
            instance.cluster_constraint[number, count] = inequality


def objective_value(instance: Model) -> float:
    objective = next(instance.component_data_objects(pyo.Objective, active=True))
    return float(pyo.value(objective)) + 0.0  # never -0.0


def read_clusters(problem: ClusteringProblem, instance: Model) -> list[np.ndarray]:
    """What the formulation's `decode` makes of a solved instance, as sorted positions."""
    formulation = formulation_of(problem)
    assert formulation is not None
    wanted = f"{formulation.name}.decode() must give a list of clusters, each a list of positions"
    try:
        clusters = [sorted(map(operator.index, members)) for members in formulation.decode(instance)]
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{wanted}: {type(error).__name__}: {error}.") from error
    if strangers := [at for members in clusters for at in members if not 0 <= at < problem.n]:
        raise InputError(f"{wanted} from 0 to {problem.n - 1}, not {strangers[0]}.")
    clusters = [members for members in clusters if members]
    if problem.constraints and member_variables(instance) is not None:
        clusters = _as_constrained(instance, clusters, formulation)
    return [np.array(members) for members in clusters]


def _as_constrained(
    instance: Model, clusters: list[list[int]], formulation: ClusteringFormulation
) -> list[list[int]]:
    """The same clusters in the order in which the constraints know them."""
    numbered = instance.component("neotag_numbered")
    constrained = [sorted(members) for members in members_of(instance if numbered is None else numbered)]
    if sorted(constrained) != sorted(clusters):
        raise VerificationError(
            f"{formulation.name}.decode() gives other clusters than member[position, cluster] holds, "
            "so the constraints were not about them."
        )
    return constrained


def read_solution(instance: Model) -> dict[str, float]:
    """The formulation's own variables that are not zero, by their names in Pyomo."""
    variables = instance.component_data_objects(pyo.Var)
    values = {variable.name: float(variable.value) for variable in variables if variable.value}
    return {name: value for name, value in values.items() if not name.startswith("neotag_")}
