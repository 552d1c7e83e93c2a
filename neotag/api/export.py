"""`build` and `export`: a model for use outside neotag."""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from neotag.context import Context
from neotag.errors import InputError, named
from neotag.io.atomic import check_writable, replacing
from neotag.models.clustering.formulation import ClusteringFormulation
from neotag.models.clustering.pair_objectives import is_on_pairs, weights_of
from neotag.problems import ClusteringProblem, DescriptionProblem
from neotag.problems.clustering import ClusteringRequest

if TYPE_CHECKING:
    from neotag.models.description.formulation import Formulation

DESCRIPTION_SUFFIXES = (".lp", ".mps", ".cnf", ".dat")
SDP_SUFFIXES = (".dat-s", ".sdpa")
MILP_SUFFIXES = (".lp", ".mps")
CLUSTERING_SUFFIXES = (*SDP_SUFFIXES, *MILP_SUFFIXES)


def build(
    problem: DescriptionProblem | ClusteringProblem,
    formulation: "Formulation | ClusteringFormulation | str | None" = None,
) -> Any:
    """The Pyomo instance of a description problem, or the CVXPY problem of a clustering problem.

    In the instance, ``chosen[c, j]`` is 1 when ``problem.tags[j]`` describes ``problem.cluster_names[c]``.
    For a clustering problem, `formulation` is "tight" (the default) or "published". Its matrix variable,
    ``var_dict["cooccurrence"]``, is ``X = W^-1/2 Z W^-1/2`` for the item weights W: for a cover, X_ij sums
    ``sqrt(w_i w_j) / (the cluster's weight)`` over the clusters that hold both items. `round_solution`
    turns a solution back into a cover. An objective that is a `ClusteringFormulation`, such as
    "modularity", gives its Pyomo instance instead. That and "correlation" give their SDP for "tight".

    Examples
    --------
    >>> import neotag
    >>> tags = {"ann": ["cats"], "cy": ["dogs"]}
    >>> problem = neotag.DescriptionProblem.from_tags(tags, {"A": ["ann"], "B": ["cy"]})
    >>> len(neotag.build(problem, neotag.Basic()).chosen)
    4
    """
    if isinstance(problem, ClusteringProblem):
        if formulation == "tight" and is_on_pairs(problem):
            return _sdp_on_pairs(problem)
        if (formulated := _formulated(problem, formulation)) is not None:
            from neotag.models.clustering.instances import build as build_instance

            return build_instance(formulated)
        from neotag.models.clustering.sdp import build_sdp

        return build_sdp(*_clustering_model(problem, formulation)).problem
    from neotag.models.description import instances

    return instances.build(_specified(problem, _description_model(problem, formulation)))


def export(
    problem: DescriptionProblem | ClusteringProblem,
    formulation: "Formulation | ClusteringFormulation | str | None",
    path: str | os.PathLike[str],
    *,
    presolve: bool = False,
) -> tuple[Path, ...]:
    """Write a model for an outside solver, and return the files written. The suffix gives the format.

    A description problem goes to ``.lp``, ``.mps``, ``.cnf`` (feasibility only) or ``.dat`` (Pyomo data,
    with a script that holds the AbstractModel). ``PATH.names.json`` beside it maps the variables back to
    tags, for `verify`. A clustering problem goes to ``.dat-s`` (SDPA); its `formulation` is "tight" or
    "published". If its objective is a `ClusteringFormulation`, such as "modularity", it goes to ``.lp`` or
    ``.mps``, with a name map too; `formulation` is then None, or one to use in the objective's place.

    Parameters
    ----------
    presolve : write the reduced model, which has the same optimum. Not for a model of your own.
    """
    path = Path(path)
    clustering = isinstance(problem, ClusteringProblem)
    check_suffix(path, clustering)
    check_writable(path)
    if not isinstance(problem, ClusteringProblem):
        return _export_description(problem, _description_model(problem, formulation), path, presolve)
    if presolve:
        raise InputError("Presolve is for description problems.")
    formulated = _formulated(problem, formulation)
    if path.suffix.lower() in MILP_SUFFIXES:
        if formulated is None:
            raise InputError(
                f"Cannot export to {path}: NEO-K-Means has no linear model, and its SDP goes to .dat-s. "
                f"{named('objective', 'modularity')} has one, as has any ClusteringFormulation."
            )
        from neotag.api.formulation_files import write_model

        return write_model(formulated, path)
    if formulated is not None:
        raise InputError(f"Cannot export a Pyomo model to {path}: the name must end in .lp or .mps.")
    from neotag.io.sdpa import write_sdpa

    with replacing(path) as scratch:
        write_sdpa(*_clustering_model(problem, formulation), scratch)
    return (path,)


def check_suffix(path: Path, clustering: bool) -> None:
    suffixes = CLUSTERING_SUFFIXES if clustering else DESCRIPTION_SUFFIXES
    if path.suffix.lower() not in suffixes:
        kind = "clustering" if clustering else "description"
        raise InputError(
            f"Cannot export a {kind} model to {path}: the name must end in {', '.join(suffixes)}."
        )


def _sdp_on_pairs(problem: ClusteringProblem) -> Any:
    from neotag.api.clustering import estimate_parameters
    from neotag.models.clustering.division_model import DivisionModel
    from neotag.models.clustering.pair_sdp import formulate

    if problem.constraints:
        raise InputError("This SDP is built without constraints; add your own to the CVXPY problem.")
    problem = estimate_parameters(problem)
    return formulate(DivisionModel.of(weights_of(problem), problem.asked.k)).problem


def _formulated(problem: ClusteringProblem, formulation: Any) -> ClusteringProblem | None:
    """The resolved problem, if it is to become a Pyomo model. None if it is to become an SDP."""
    from neotag.discovery.resolving import resolve

    request = ClusteringRequest.of(problem)
    if isinstance(formulation, ClusteringFormulation):
        return resolve(replace(request, objective=formulation), Context())
    if not isinstance(request.objective, ClusteringFormulation):
        return None
    if formulation is not None:
        raise InputError(
            f"The objective {request.objective.name} is its own model, and takes no {formulation!r}."
        )
    return resolve(problem, Context())


def _clustering_model(problem: ClusteringProblem, model: Any) -> tuple[ClusteringProblem, Any]:
    from neotag.api.clustering import estimate_parameters

    if model not in (None, "tight", "published"):
        raise InputError(f"The model of a clustering problem is 'tight' or 'published', not {model!r}.")
    return estimate_parameters(problem), model or "tight"


def _description_model(problem: Any, formulation: Any) -> "Formulation":
    from neotag.models.description.catalog import as_formulation

    if not isinstance(problem, DescriptionProblem):
        raise InputError(
            f"Expected a DescriptionProblem or a ClusteringProblem, not a {type(problem).__name__}."
        )
    return as_formulation(formulation)


def _specified(problem: DescriptionProblem, formulation: "Formulation") -> Any:
    from neotag.solvers.base import Settings
    from neotag.solvers.description.pipeline import with_candidates

    return with_candidates(formulation.specify(problem), Settings())


def _export_description(
    problem: DescriptionProblem, formulation: "Formulation", path: Path, presolve: bool
) -> tuple[Path, ...]:
    from neotag.io import cnf, milp_files, model_names, pyomo_data
    from neotag.models.description import instances
    from neotag.models.description.candidates import Candidates
    from neotag.models.description.catalog import recorded
    from neotag.solvers.description.presolve import reduced_model

    suffix, written = path.suffix.lower(), [path, model_names.map_path(path)]
    spec = _specified(problem, formulation)
    if suffix == ".cnf" and spec.own_model is None and spec.goals:
        raise InputError(
            "A CNF file has no objective, so it is for the formulation feasibility, "
            f"not {formulation.reference}."
        )
    spec, scope = reduced_model(spec) if presolve else (spec, instances.whole_scope(spec))
    instance = instances.build(spec, scope)
    named, candidates = model_names.name_components(instance), spec.get(Candidates)
    # No file replaces an earlier one until all are complete, so that a model and its map always match.
    with ExitStack() as files:
        scratch = files.enter_context(replacing(path))
        if suffix == ".dat":
            written.append(pyomo_data.script_path(path))
            pyomo_data.write_script(formulation, files.enter_context(replacing(written[-1])))
            model = instances.abstract_model(formulation)
            pyomo_data.write_data(model, instances.model_data(model, spec, scope), scratch)
            columns = [name for name, each in named.items() if each.is_variable_type()]
        else:
            writers = {".lp": milp_files.write_lp, ".mps": milp_files.write_mps, ".cnf": cnf.write_cnf}
            columns = writers[suffix](instance, named, scratch)
        contents = {
            **recorded(formulation),
            "input_hash": problem.input_hash,
            "presolve": presolve,
            "objective": instances.objective_weights(instance, spec),
            "notes": [*problem.notes, *spec.notes, *(candidates.export_notes if candidates else ())],
            **model_names.name_map(spec, scope, columns, named),
        }
        model_names.write_name_map(contents, files.enter_context(replacing(written[1])))
    return tuple(written)
