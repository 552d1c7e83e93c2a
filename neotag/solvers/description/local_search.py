"""The solver ``search``. Importing this module does not import Numba."""

from neotag.models.description.specification import Specification
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, DescriptionSolver, Guidance
from neotag.solvers.description.pipeline import APPROACHES, approach_to


class LocalSearch(DescriptionSolver):
    name = "search"
    takes = (
        "any formulation made of neotag's constraints and goals; a good answer and a bound, seldom a proof"
    )
    understands = frozenset(part for approach in APPROACHES for part in approach.understands)
    finds_alternatives = True

    def solve(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        return approach_to(spec).search(spec, settings, guidance)
