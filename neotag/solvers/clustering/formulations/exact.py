"""The method ``exact``: a formulation's Pyomo model on a MILP solver."""

from scipy import sparse

from neotag.control import Run
from neotag.errors import InputError, named
from neotag.models.clustering.pair_objectives import PairObjective, is_on_pairs
from neotag.options import ClusterOptions, RelaxOptions
from neotag.problems import ClusteringProblem
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings
from neotag.solvers.clustering.base import given_settings
from neotag.solvers.clustering.formulation_base import FormulationMethod
from neotag.solvers.clustering.multilevel.sparse_cover import similar_pairs
from neotag.solvers.clustering.pairs.methods import incumbent
from neotag.solvers.clustering.task import Draft
from neotag.solvers.milp.base import MilpSolver

# It comes with neotag. `Policy.milp_ranking` was fitted on descriptions, and says nothing about these models.
_DEFAULT_SOLVER = "highs"
_DUPLICATES = (
    "Some clusters are near-duplicates (Jaccard similarity above 0.9), which the formulation's model allows. "
    "Lower the overlap, or forbid them in the model."
)


class Exact(FormulationMethod):
    name = "exact"
    takes = "any clustering formulation; its Pyomo model on a MILP solver"
    settings = frozenset({"solver", "solver_options", "warm_start"})

    def understands(self, problem: ClusteringProblem) -> bool:
        return True

    def accept(self, problem: ClusteringProblem, options: RelaxOptions, reason: str) -> SolverChoice:
        if options.warm_start is not None and not is_on_pairs(problem):
            raise InputError(f"A formulation of your own takes no {named('warm_start')}.")
        solver = _solver(options)
        solver.check_options(options.solver_options or {})
        return super().accept(problem, options, f"the Pyomo model on {solver.name}, {reason}")

    def draft(self, problem: ClusteringProblem, options: ClusterOptions, run: Run) -> Draft:
        from neotag.models.clustering.instances import check_size  # Pyomo is slow to load
        from neotag.solvers.clustering.formulations import pair_proof, whole

        settings = Settings(run, options.seed, options.solver_options or {})
        if not is_on_pairs(problem):
            draft = whole.solve_whole(problem, _solver(options), settings)
            if not options.allow_duplicates and len(
                similar_pairs(sparse.csr_array(draft.membership, dtype=float))
            ):
                run.warn(_DUPLICATES)
            return draft
        assert isinstance(problem.objective, PairObjective)
        check_size(problem.objective, pair_proof.size(problem))
        with run.stage("multilevel"), run.share(run.policy.method_share):
            start = incumbent(problem, options, run)
        is_short = options.method == "auto" and not given_settings(options) & {"solver", "solver_options"}
        return pair_proof.prove(problem, _solver(options), settings, start, is_short)


def _solver(options: RelaxOptions) -> MilpSolver:
    is_open = options.solver is None or options.solver == "auto"
    solver = registry.find(_DEFAULT_SOLVER if is_open else options.solver, ModelKind.MILP)
    assert isinstance(solver, MilpSolver)
    return solver
