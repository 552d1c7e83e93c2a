"""Rechecking a description that was saved, or that an outside solver wrote."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pyomo.environ as pyo

from neotag.errors import InputError, VerificationError
from neotag.evaluation.description import reject, report
from neotag.evaluation.formulations import INTEGER_TOLERANCE, verified_objectives
from neotag.evaluation.solver_output import SolverOutput
from neotag.models.description import instances
from neotag.models.description.components import Model
from neotag.models.description.forms import form_of
from neotag.models.description.formulation import Formulation
from neotag.models.description.pairs import Pairs
from neotag.models.description.specification import Specification
from neotag.problems import DescriptionProblem
from neotag.results import Description, Status


def check_saved(
    problem: DescriptionProblem,
    saved: Description,
    own: Formulation,
    other: Formulation | None,
    complete: Callable[[Model], bool],
) -> None:
    """Check the descriptors and every figure under its `own` formulation, and the descriptors under `other`.

    A result holds no value for the variables of a user's model. `complete` proposes them, or says that there
    are none, and its proposal is checked too.
    """
    spec = own.specify(problem)
    try:
        selection = form_of(spec).restored(problem, saved)
    except InputError as error:
        raise VerificationError(str(error)) from error

    def recomputed(formulation: Formulation, spec: Specification) -> dict[str, float]:
        instance = _holding(spec, selection, complete) if spec.own_model else None
        return verified_objectives(formulation, spec, selection, instance)

    objectives = recomputed(own, spec)
    # Older results scored only the items in clusters, and so count no others.
    scored = problem if saved.unclustered else replace(problem, unclustered=None)
    expected = replace(saved, **report(scored, selection, form_of(spec).rules(problem, selection)))
    # An unproven answer may have left a formulation's own variables higher than they need to be.
    loose = spec.own_model is not None and saved.status is Status.FEASIBLE
    if not (loose and list(saved.objectives.values()) > list(objectives.values())):
        expected = replace(expected, objectives=objectives, objective=next(iter(objectives.values()), 0.0))
    reject(list(_wrong_figures(saved, expected)))
    if other is not None:
        recomputed(other, other.specify(problem))


def _holding(spec: Specification, selection: Pairs, complete: Callable[[Model], bool]) -> Model:
    """The instance of a user's model, with the selection in its variables."""
    spec = form_of(spec).holding(spec, selection)
    instance = instances.build(spec)
    formulation = spec.own_model
    if type(formulation).decode is not Formulation.decode or instance.component("chosen") is None:
        raise InputError(
            f"{formulation.reference} has its own decode(), so saved tags cannot be put back into its model; "
            "verify a solution file of its export instead."
        )
    if any(pair not in instance.chosen for pair in selection):
        raise VerificationError("The description has a tag for which the formulation has no variable.")
    instances.write_selection(spec, instance, selection)
    if any(variable.value is None for variable in instance.component_data_objects(pyo.Var)):
        instance.chosen.fix()
        if not complete(instance):
            raise VerificationError(f"The description breaks the constraints of {formulation.reference}.")
    return instance


def _wrong_figures(saved: Description, expected: Description) -> Iterator[str]:
    found = saved.to_dict()
    right = expected.to_dict()
    for document in (found, right):
        # Older results quote no tag in the text of a rule.
        for texts in document["descriptors"].values():
            texts[:] = [text.replace('"', "").replace("\\", "") for text in texts]
        for key in ("forgotten", "descriptors", "rules"):
            document[key] = {name: sorted(listed, key=str) for name, listed in document[key].items()}
        document["scores"] = sorted(document["scores"], key=lambda score: (score["cluster"], score["tag"]))
    if not _same(found["objective"], right["objective"]):
        yield f"its objective is {right['objective']:.10g}, not {found['objective']}"
        return
    keys = ["objectives", "forgotten", "sizes", "scores", "tag_coverage", "unclustered"]
    # The first release saved none of the following.
    if saved.descriptor_scores:
        keys += ["descriptors", "rules", "conditions", "descriptor_scores"]
    if saved.members:
        keys.append("members")
    for key in keys:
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


def whole_selection(problem: DescriptionProblem, values: Mapping[tuple[int, int], float]) -> Pairs:
    """The selection in a solver's values for the (cluster, tag) pairs, each of which must be 0 or 1."""
    for (c, j), value in values.items():
        if min(abs(value), abs(value - 1)) > INTEGER_TOLERANCE:
            cluster, tag = str(problem.cluster_names[c]), str(problem.tags[j])
            reject([f"it gives cluster {cluster!r} the tag {tag!r} {value:g} times, not 0 or 1"])
    return Pairs.of(problem, *zip(*(pair for pair, value in values.items() if value > 0.5), strict=True))


def check_claimed_objective(claim: SolverOutput, result: Description) -> None:
    """A tie-break, or a covered member marked as forgotten, can raise a solver's value; nothing lowers it."""
    if claim.objective is None or result.objective is None:
        return
    if claim.objective < result.objective - 1e-5 * max(1.0, abs(result.objective)):
        reject([f"its objective is {result.objective:.10g}, and the file claims {claim.objective:.10g}"])
