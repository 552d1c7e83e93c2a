"""The solver ``search``. Importing this module does not import Numba."""

from neotag.models.description.rules import Rules
from neotag.problems import DescriptionProblem
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver


class LocalSearch(DescriptionSolver):
    name = "search"
    takes = "any built-in description formulation; a good answer and a bound, seldom a proof"

    def solve(self, problem: DescriptionProblem, rules: Rules, settings: Settings) -> Answer:
        from neotag.models.description.built_in import MinForget
        from neotag.solvers.description import pipeline

        # The search reads only the rules, so any built-in formulation stands for the one they came from.
        return pipeline.solve(problem, MinForget(), rules, self, settings)[0]
