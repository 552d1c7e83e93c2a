"""The solver ``search``. Importing this module does not import Numba."""

from neotag.models.description import distinctive
from neotag.models.description.constraints.rule_limit import RuleLimit
from neotag.models.description.specification import Specification
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.best_so_far import BestSoFar
from neotag.solvers.description.covering import UNDERSTOOD


class LocalSearch(DescriptionSolver):
    name = "search"
    takes = (
        "any formulation made of neotag's constraints and goals; a good answer and a bound, seldom a proof"
    )
    understands = UNDERSTOOD | distinctive.UNDERSTOOD
    finds_alternatives = True

    def solve(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        if spec.get(RuleLimit):
            from neotag.solvers.description.distinctive.solver import search

            return search(spec, settings, guidance)
        state = BestSoFar.started(spec, settings, guidance)
        state.search_and_bound()
        return state.answer()
