"""Which method solves a formulation, and why."""

from neotag import plugins
from neotag.errors import InputError
from neotag.labels import counted
from neotag.models.clustering.pair_objectives import is_on_pairs
from neotag.options import RelaxOptions
from neotag.policy import Policy
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.clustering.base import given_settings
from neotag.solvers.clustering.formulation_base import FormulationMethod


def choose_method(
    problem: ClusteringProblem, options: RelaxOptions, policy: Policy
) -> tuple[FormulationMethod, SolverChoice]:
    """The method, and what to tell the user about it."""
    assert problem.objective is not None
    if options.model != "tight":
        raise InputError(f"The objective {problem.objective.name} has no {options.model} model.")
    if options.method == "auto":
        name, reason = _automatic(problem, options, policy)
    else:
        name, reason = options.method, "as asked"
    if name in registry.FORMULATION_METHODS and (method := _method(name)).understands(problem):
        return method, method.accept(problem, options, reason)
    suited = methods_for(problem)
    raise InputError(
        f"For the objective {problem.objective.name} the method must be one of auto, {', '.join(suited)}; "
        f"not {name!r}."
    )


def methods_for(problem: ClusteringProblem) -> list[str]:
    return [name for name in registry.FORMULATION_METHODS if _method(name).understands(problem)]


def _method(name: str) -> FormulationMethod:
    return plugins.load(registry.FORMULATION_METHODS[name])()


def _automatic(problem: ClusteringProblem, options: RelaxOptions, policy: Policy) -> tuple[str, str]:
    if not is_on_pairs(problem):
        return "exact", "since the objective is a Pyomo model"
    if given_settings(options) & {"solver", "solver_options"}:
        return "exact", "since its solver was set"
    if problem.constraints:
        return "exact", "since there are constraints"
    nodes = counted(problem.n, "node")
    if problem.n <= policy.pair_proof_nodes and options.bound is not False:
        return "exact", f"which may find a proof for {nodes} (up to {policy.pair_proof_nodes})"
    return "multilevel", f"which is the quickest for {nodes}"
