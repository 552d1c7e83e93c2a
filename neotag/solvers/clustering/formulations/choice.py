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
from neotag.solvers.base import ModelKind
from neotag.solvers.clustering.base import given_settings
from neotag.solvers.clustering.formulation_base import FormulationMethod
from neotag.solvers.clustering.pairs.methods import RelaxingPairMethod
from neotag.solvers.clustering.pairs.task import RELAXED_KINDS, SEARCHED_KINDS, constraints_beyond


def choose_method(
    problem: ClusteringProblem, options: RelaxOptions, policy: Policy
) -> tuple[FormulationMethod, SolverChoice]:
    """The method, and what to tell the user about it."""
    if options.method == "auto":
        name, reason = _automatic(problem, options, policy)
    else:
        name, reason = options.method, "as asked"
    return _accepted(problem, options, name, reason)


def _accepted(
    problem: ClusteringProblem, options: RelaxOptions, name: str, reason: str
) -> tuple[FormulationMethod, SolverChoice]:
    assert problem.objective is not None
    if options.model != "tight":
        raise InputError(f"The objective {problem.objective.name} has no {options.model} model.")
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


def choose_relaxation(
    problem: ClusteringProblem, options: RelaxOptions, policy: Policy
) -> tuple[RelaxingPairMethod, SolverChoice]:
    """As `choose_method`, among the methods that relax an objective on pairs."""
    if options.method == "auto":
        name, reason = _automatic_relaxation(problem, options, policy)
    elif options.method in ("sdp", "lowrank"):
        name, reason = options.method, "as asked"
    else:
        raise InputError(f"The method must be one of auto, sdp, lowrank; not {options.method!r}.")
    method, choice = _accepted(problem, options, name, reason)
    assert isinstance(method, RelaxingPairMethod)
    return method, choice


def _automatic(problem: ClusteringProblem, options: RelaxOptions, policy: Policy) -> tuple[str, str]:
    if not is_on_pairs(problem):
        return "exact", "since the objective is a Pyomo model"
    if others := constraints_beyond(problem, SEARCHED_KINDS):
        return "exact", f"since no other method ensures that {others[0]}"
    given = given_settings(options)
    if "solver" in given and registry.find(options.solver).kind is ModelKind.SDP:
        return "sdp", "since its solver was set"
    if given & {"solver", "solver_options"}:
        return "exact", "since its solver was set"
    if given & {"rank", "tolerance", "max_iterations"}:
        return _automatic_relaxation(problem, options, policy)
    nodes = counted(problem.n, "node")
    if options.bound is False:
        return "multilevel", "which is the quickest, since no bound is wanted"
    if problem.n <= policy.pair_proof_nodes and not given:
        return "exact", f"which may find a proof for {nodes} (up to {policy.pair_proof_nodes})"
    if constraints_beyond(problem, RELAXED_KINDS):
        return "multilevel", f"which is the quickest for {nodes}, and honours limits on sizes"
    if problem.n <= policy.sdp_items:
        return "sdp", f"which is affordable for {nodes} (up to {policy.sdp_items}) and gives a bound"
    return "multilevel", f"which is the quickest for {nodes}"


def _automatic_relaxation(
    problem: ClusteringProblem, options: RelaxOptions, policy: Policy
) -> tuple[str, str]:
    given, nodes = given_settings(options), counted(problem.n, "node")
    if given & {"solver", "solver_options"}:
        return "sdp", "since its solver was set"
    if only_low_rank := sorted(given & {"restarts", "rank", "warm_start"}):
        return "lowrank", f"since {only_low_rank[0]} was set"
    if problem.n <= policy.sdp_items:
        return "sdp", f"which is affordable for {nodes} (up to {policy.sdp_items}) and gives a bound"
    return "lowrank", f"{nodes}, and the SDP's last digits are slow above {policy.sdp_items}"
