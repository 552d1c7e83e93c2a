"""Clusters that other programs found, as further rows of a comparison."""

import numbers
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from neotag.api.clustering_results import measured_costs
from neotag.api.diagnostics import diagnose
from neotag.control import Progress, Run
from neotag.errors import InputError, VerificationError
from neotag.evaluation.cover import check_memberships
from neotag.evaluation.metrics import groups
from neotag.labels import preview, spell
from neotag.problems import ClusteringProblem
from neotag.problems.clusters import Clusters
from neotag.results import Cover, SolverChoice, Status
from neotag.studies.figures import shape_figures
from neotag.studies.rows import Row

# Their status in the table. It says nothing of their quality, as "feasible" or "unknown" would seem to.
GIVEN = "given"


def outside_rows(problem: ClusteringProblem, outside: Any, taken: Collection[str]) -> list[Row]:
    """A row for each entry of ``{label: clusters}``. Ids are checked now, before any method runs."""
    rows = []
    for label, clusters in _labelled(outside).items():
        if str(label) in taken:
            raise InputError(f"The label {str(label)!r} is that of a method in the table; choose another.")
        try:
            members = _positions(problem, clusters)
        except InputError as error:
            raise InputError(f"The clusters under the label {str(label)!r} do not fit: {error}") from None
        cells = {"method": str(label), "model": ""}
        rows.append(Row(str(label), cells, partial(_score, problem, members)))
    return rows


def _labelled(outside: Any) -> Mapping[Any, Any]:
    """One program's clusters may come without a label, unless they could be taken for such a dict."""
    if outside is None:
        return {}
    if not isinstance(outside, Mapping) or isinstance(outside, Clusters):
        return {"outside": outside}
    if outside and all(isinstance(value, numbers.Number) for value in outside.values()):
        return {"outside": outside}  # {id: cluster}
    return outside


def _positions(problem: ClusteringProblem, clusters: Any) -> list[np.ndarray]:
    """Each cluster's members. Isolated nodes are set aside, as they are for neotag's own methods."""
    position_of = {item: at for at, item in enumerate(spell(problem.ids))}
    known = set(spell(problem.input_ids))
    found = []
    for members in groups(clusters, problem.input_ids):
        if strangers := [item for item in members if item not in known]:
            raise InputError(
                f"The data lacks {preview(strangers, 3)}; its ids are {preview(problem.ids, 3)}."
            )
        if positions := sorted(position_of[item] for item in members if item in position_of):
            found.append(np.array(positions))
    if not found:
        raise InputError("They hold only isolated nodes.")
    return found


def _score(problem: ClusteringProblem, members: list[np.ndarray], row: Row, _: Progress) -> None:
    objective, note = _objective(problem, members)
    cover = Cover(
        status=Status.UNKNOWN if objective is None else Status.FEASIBLE,
        objective=objective,
        solver=SolverChoice(row.label, GIVEN),
        clusters=tuple(tuple(problem.ids[at] for at in each) for each in members),
        items=problem.ids,
        isolated=problem.isolated,
        seconds={"total": 0.0},
        **diagnose(problem, members, Run()),
    )
    row.results.append(cover)
    row.cells |= {
        "status": GIVEN,
        "refined": objective,
        "k": len(members),
        "note": note,
        **shape_figures(cover),
    }


def _objective(problem: ClusteringProblem, members: list[np.ndarray]) -> tuple[float | None, str]:
    """Only a valid cover gets one: with another k or other amounts, it could not be set beside the rest."""
    if problem.objective is not None and problem.objective.circular:
        return None, f"No objective, since {problem.objective.name} is made from neotag's own division."
    try:
        check_memberships(problem, members)
    except VerificationError as fault:
        return None, f"No objective, since this is no cover of the problem. {fault}"
    measured = measured_costs(problem, members)
    if measured is None:
        return None, "No objective, since this formulation's is known only from its own variables."
    costs, _ = measured
    return sum(costs), ""
