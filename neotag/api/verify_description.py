"""The part of `verify` for descriptions: saved ones, and the solutions of outside solvers."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyomo.environ as pyo

from neotag.api.description import checked_description
from neotag.api.verify import check_same_input
from neotag.errors import InputError, VerificationError
from neotag.evaluation import description as evaluation
from neotag.evaluation.formulations import INTEGER_TOLERANCE, verified_objectives
from neotag.evaluation.solver_output import Claim
from neotag.io.model_names import CHOSEN, NameMap, name_components
from neotag.io.solutions import read_solution
from neotag.models.description import instances
from neotag.models.description.catalog import as_formulation, make_formulation, references
from neotag.models.description.formulation import Formulation
from neotag.models.description.rules import Rules
from neotag.problems import DescriptionProblem
from neotag.results import Description, SolverChoice, Status
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer
from neotag.solvers.milp.highs import Highs


def verify_saved(problem: DescriptionProblem, saved: Description, given: Formulation | str | None) -> None:
    """Check the result under its own formulation, and also under `given` if that is another."""
    if not saved.descriptors:
        if saved.status in (Status.OPTIMAL, Status.FEASIBLE) or saved.objective is not None:
            raise VerificationError(f"The result is called {saved.status}, but has no descriptors.")
        return
    try:
        selection = evaluation.as_selection(problem, saved.descriptors)
    except InputError as error:
        raise VerificationError(str(error)) from error
    reference, options = saved.parameters.get("formulation"), saved.parameters.get("formulation_options", {})
    own, other = _formulations(given, str(reference), options)
    objectives = _recomputed(problem, own, selection)
    expected = replace(saved, **evaluation.report(problem, selection))
    # An unproven answer may have left a formulation's own variables higher than they need to be.
    loose = not own.built_in and saved.status is Status.FEASIBLE
    if not (loose and list(saved.objectives.values()) > list(objectives.values())):
        expected = replace(expected, objectives=objectives, objective=next(iter(objectives.values()), 0.0))
    evaluation.reject(list(_wrong_figures(saved, expected)))
    if other is not None:
        _recomputed(problem, other, selection)


def _formulations(
    given: Formulation | str | None, reference: str, options: Any
) -> tuple[Formulation, Formulation | None]:
    """The recorded formulation, and `given` if it is another. A bare name keeps the recorded options."""
    if not isinstance(options, Mapping):
        raise InputError(f"The recorded options of {reference} are damaged.")
    installed = references()
    if isinstance(given, str) and reference in (given, installed.get(given)):
        return make_formulation(given, options), None
    other = None if given is None else as_formulation(given)
    if other is not None and other.reference == reference:
        same = other.parameters() == options
        return (other, None) if same else (make_formulation(type(other), options), other)
    if ":" in reference and reference not in installed.values():
        # Importing a module runs it, and a file should not get to choose which.
        raise InputError(f"This answer is for the formulation {reference}; name it with --formulation.")
    return make_formulation(reference, options), other


def _recomputed(
    problem: DescriptionProblem, formulation: Formulation, selection: np.ndarray
) -> dict[str, float]:
    rules = formulation.rules(problem)
    instance = None if formulation.built_in else _completed(problem, formulation, rules, selection)
    return verified_objectives(problem, formulation, rules, selection, instance)


def _completed(
    problem: DescriptionProblem, formulation: Formulation, rules: Rules, selection: np.ndarray
) -> Any:
    """The instance with a saved selection in its variables.

    A result holds no value for a formulation's own variables. HiGHS proposes them, and is then checked too.
    """
    instance = instances.build(formulation, problem, rules)
    if type(formulation).decode is not Formulation.decode or instance.component("chosen") is None:
        raise InputError(
            f"{formulation.reference} has its own decode(), so saved tags cannot be put back into its model; "
            "verify a solution file of its export instead."
        )
    instances.write_selection(instance, selection)
    if any(pair not in instance.chosen for pair in map(tuple, np.argwhere(selection).tolist())):
        raise VerificationError("The description has a tag for which the formulation has no variable.")
    if any(variable.value is None for variable in instance.component_data_objects(pyo.Var)):
        instance.chosen.fix()
        if Highs().solve(instance, Settings()).status is not Status.OPTIMAL:
            raise VerificationError(f"The description breaks the constraints of {formulation.reference}.")
    return instance


def _wrong_figures(saved: Description, expected: Description) -> Iterator[str]:
    found, right = saved.to_dict(), expected.to_dict()
    for document in (found, right):
        document["forgotten"] = {name: sorted(items) for name, items in document["forgotten"].items()}
        document["scores"] = sorted(document["scores"], key=lambda score: (score["cluster"], score["tag"]))
    if not _same(found["objective"], right["objective"]):
        yield f"its objective is {right['objective']:.10g}, not {found['objective']}"
        return
    for key in ("objectives", "forgotten", "sizes", "scores", "tag_coverage"):
        if not _same(found[key], right[key]):
            yield f"its {key!r} do not match the data"
    if saved.status not in (Status.OPTIMAL, Status.FEASIBLE):
        yield f"it is called {saved.status}, but has descriptors"
    if saved.bound is not None and not _same(saved.bound, saved.objective):
        if saved.bound > right["objective"]:
            yield f"its lower bound {saved.bound:.10g} is above its objective"
        elif saved.status is Status.OPTIMAL:
            yield f"it is called optimal, but its lower bound is only {saved.bound:.10g}"


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=1e-9)
    return bool(a == b)


def verify_solution(
    problem: DescriptionProblem,
    path: Path,
    given: Formulation | str | None,
    model: str | os.PathLike[str] | None,
) -> Description:
    settings = Settings()
    names = NameMap.read(model) if model is not None else NameMap.beside(path)
    if names is not None and model is None and given is not None and names.input_hash != problem.input_hash:
        names = None  # a map that happens to lie there
    claim = read_solution(path, names.columns if names else None)
    if names is not None:
        check_same_input(problem, names.input_hash, f"name map {names.path}")
        exported, other = _formulations(given, names.formulation, names.options)
    elif given is not None:
        exported, other = None, as_formulation(given)
    else:
        raise InputError(f"Cannot tell which model {path} solves; name the exported file with --model.")
    formulation = other or exported
    assert formulation is not None
    rules = formulation.rules(problem)
    if claim.status in (Status.OPTIMAL, Status.FEASIBLE):
        answer = _decoded(problem, formulation, rules, claim, path)
    else:
        answer = Answer(Status.UNKNOWN)
    if claim.status in (Status.OPTIMAL, Status.INFEASIBLE):
        subject = "this answer" if claim.status is Status.OPTIMAL else "the model"
        settings.run.note(f"The solver calls {subject} {claim.status}, which a check cannot confirm.")
    choice = SolverChoice(claim.program, f"outside run, read from {path.name}")
    result = checked_description(problem, formulation, rules, answer, choice, settings, {})
    if other is None:
        _check_claimed_objective(claim, result)
    return result


def _decoded(
    problem: DescriptionProblem, formulation: Formulation, rules: Rules, claim: Claim, path: Path
) -> Answer:
    if claim.values and not any(name.endswith(")") for name in claim.values):
        raise InputError(
            f"{path} does not solve a model that neotag exported: its variables have other names."
        )
    if not formulation.built_in:
        instance = instances.build(formulation, problem, rules)
        for name, component in name_components(instance).items():
            if component.is_variable_type() and not component.fixed:
                # A variable that no row uses is not in the file; any value within its bounds will do.
                component.set_value(claim.values.get(name), skip_validation=True)
        return Answer(
            Status.FEASIBLE, instances.read_selection(formulation, problem, instance), None, instance
        )
    selection = np.zeros_like(rules.allowed)
    for name, value in claim.values.items():
        if (pair := CHOSEN.fullmatch(name)) is None:
            continue
        c, j = int(pair[1]), int(pair[2])
        if c >= selection.shape[0] or j >= selection.shape[1]:
            raise InputError(f"{path} solves another problem: this one has no variable {name}.")
        if min(abs(value), abs(value - 1)) > INTEGER_TOLERANCE:
            cluster, tag = str(problem.cluster_names[c]), str(problem.tags[j])
            evaluation.reject([f"it gives cluster {cluster!r} the tag {tag!r} {value:g} times, not 0 or 1"])
        selection[c, j] = value > 0.5
    return Answer(Status.FEASIBLE, selection)


def _check_claimed_objective(claim: Claim, result: Description) -> None:
    """A tie-break, or a covered member marked as forgotten, can raise a solver's value; nothing lowers it."""
    if claim.objective is None or result.objective is None:
        return
    if claim.objective < result.objective - 1e-5 * max(1.0, abs(result.objective)):
        evaluation.reject(
            [f"its objective is {result.objective:.10g}, and the file claims {claim.objective:.10g}"]
        )
