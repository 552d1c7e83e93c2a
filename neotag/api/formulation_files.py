"""A clustering formulation as an LP or MPS file, and an outside solver's solution of that file as a cover."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo

from neotag.api.clustering_results import checked_cover, no_cover, problem_parameters
from neotag.control import Run
from neotag.errors import InputError, VerificationError, named
from neotag.evaluation.formulated import check_point, checked_clusters
from neotag.evaluation.pairs import pair_costs
from neotag.evaluation.solver_output import SolverOutput
from neotag.io import milp_files, model_names
from neotag.io.atomic import replacing
from neotag.io.model_names import NameMap
from neotag.io.solutions import read_solution
from neotag.labels import spell
from neotag.models.clustering import instances
from neotag.models.clustering.constraints.built_in import from_records
from neotag.models.clustering.pair_objectives import PairObjective, is_on_pairs
from neotag.models.description.components import Model
from neotag.options import ClusterOptions
from neotag.problems import ClusteringProblem
from neotag.problems.objectives import objective_options
from neotag.results import Cover, SolverChoice, Status
from neotag.solvers.clustering.formulation_base import NoAnswer, membership_of
from neotag.solvers.clustering.task import Draft

_REVERSED = (
    "The objective is minimised with its sign reversed, since solvers disagree on how to read a maximum."
)
# Solution files print about six digits.
_PRINTED_ACCURACY = 1e-5


def write_model(
    problem: ClusteringProblem, path: Path, meanings: Mapping[str, dict[str, Any]] | None = None
) -> tuple[Path, ...]:
    """The whole model, and beside it the map of its names. `meanings` says what some variables stand for."""
    assert problem.objective is not None
    instance = instances.build(problem)
    components = model_names.name_components(instance)
    write = milp_files.write_lp if path.suffix.lower() == ".lp" else milp_files.write_mps
    # No file replaces an earlier one until both are complete, so that a model and its map always match.
    with ExitStack() as files:
        columns = write(instance, components, files.enter_context(replacing(path)))
        ids = spell(problem.ids)
        variables = {name: _meaning(components.get(name), problem, ids) for name in columns}
        contents = {
            "formulation": problem.objective.name,
            "formulation_options": objective_options(problem.objective),
            "input_hash": problem.input_hash,
            "parameters": problem_parameters(problem),
            "notes": [*problem.notes, _REVERSED] if instance.negated else list(problem.notes),
            "items": ids,
            "variables": {**variables, **(meanings or {})},
        }
        model_names.write_name_map(contents, files.enter_context(replacing(model_names.map_path(path))))
    return path, model_names.map_path(path)


def _meaning(variable: Any, problem: ClusteringProblem, ids: list[str]) -> dict[str, Any]:
    if variable is None:
        return {}
    if isinstance(problem.objective, PairObjective):
        if variable.parent_component() is variable.model().together:
            return {"together": [ids[at] for at in variable.index()]}
        if variable.parent_component() is variable.model().member:
            return {"item": ids[variable.index()[0]], "cluster": variable.index()[1]}
    return {"pyomo": variable.name}


def name_map_of(solution: Path, model: str | os.PathLike[str] | None) -> NameMap:
    """The map of the exported clustering model that a solution file solves."""
    names = NameMap.beside(solution) if model is None else NameMap.read(model)
    if names is None:
        raise InputError(
            f"Cannot tell which model {solution} solves; name the exported file with {named('model')}."
        )
    if not names.parameters:
        raise InputError(
            f"{names.path} is of a description model, which is checked against tags and clusters."
        )
    return names


def read_cover(problem: ClusteringProblem, path: Path, names: NameMap) -> Cover:
    """The checked cover of a solution file. Its status is "feasible", or "unknown" if it holds no answer."""
    problem = _as_exported(problem, names)
    run = Run()
    options = ClusterOptions(method="exact")
    claim = read_solution(path, names.columns)
    choice = SolverChoice(claim.program, f"outside run, read from {path.name}")
    if claim.status in (Status.OPTIMAL, Status.INFEASIBLE):
        subject = "this answer" if claim.status is Status.OPTIMAL else "the model"
        run.note(f"The solver calls {subject} {claim.status}, which a check cannot confirm.")
    if claim.status not in (Status.OPTIMAL, Status.FEASIBLE):
        return no_cover(
            problem, NoAnswer(f"{path.name} holds no answer.", Status.UNKNOWN), choice, options, run
        )
    instance = instances.build(problem)
    _write_claim(instance, claim, path)
    check_point(instance)
    _check_claimed_objective(claim, instance)
    return checked_cover(problem, _draft(problem, instance), choice, options, run)


def _as_exported(problem: ClusteringProblem, names: NameMap) -> ClusteringProblem:
    """The problem, under the exported constraints if it has none. It must then be the exported one."""
    exported = names.parameters
    if not problem.constraints:
        records = exported.get("constraints", ())
        if any(record.get("kind") == "own" for record in records):
            raise InputError(
                "The model was exported with a constraint of your own; give the problem that too."
            )
        problem = problem.with_constraints(from_records(records))
    own = problem_parameters(problem)
    for name in ("free_k", "k", "overlap", "outliers", "constraints"):
        if own.get(name) != exported.get(name):
            differing = "k" if name == "free_k" else name
            raise InputError(f"The problem and the exported model {names.path} differ in their {differing}.")
    return problem


def _write_claim(instance: Model, claim: SolverOutput, path: Path) -> None:
    components = model_names.name_components(instance)
    variables = {name: each for name, each in components.items() if each.ctype is pyo.Var}
    for name in claim.values:
        if name not in variables and name != milp_files.CONSTANT:
            raise InputError(f"{path} solves another model: this one has no variable {name}.")
    for name, variable in variables.items():
        if not variable.fixed:
            # A variable that is zero, or that no inequality uses, may be missing from the file.
            variable.set_value(claim.values.get(name), skip_validation=True)


def _check_claimed_objective(claim: SolverOutput, instance: Model) -> None:
    value = instances.objective_value(instance)
    if claim.objective is None:
        return
    if not np.isclose(claim.objective, value, rtol=_PRINTED_ACCURACY, atol=_PRINTED_ACCURACY):
        raise VerificationError(f"The objective is {value:.10g}, and the file claims {claim.objective:.10g}.")


def _draft(problem: ClusteringProblem, instance: Model) -> Draft:
    clusters = checked_clusters(problem, instance)
    membership = membership_of(clusters, problem.n)
    if is_on_pairs(problem):  # short of the optimum, the clusters may be worth more than the variables say
        return Draft(membership, objective=sum(pair_costs(problem, clusters)[0]))
    return Draft(
        membership,
        objective=instances.objective_value(instance),
        solution=instances.read_solution(instance),
        maximised=instance.negated,
    )
