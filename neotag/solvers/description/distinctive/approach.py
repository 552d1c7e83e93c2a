"""How models of rules are solved. Importing this module does not import Numba; each step does."""

from neotag.models.description import distinctive
from neotag.models.description.forms import RuleForm, form_of
from neotag.models.description.specification import Specification
from neotag.results import SolverChoice
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer, Approach, Guidance
from neotag.solvers.milp.base import MilpSolver


class RuleApproach(Approach):
    """Candidate rules, a search among them, and a proof. A constraint that it does not know is tested."""

    understands = distinctive.UNDERSTOOD
    is_diagnosed = False

    def takes(self, spec: Specification) -> bool:
        return isinstance(form_of(spec), RuleForm)

    def prepared(self, spec: Specification, settings: Settings, for_model: bool) -> Specification:
        from neotag.solvers.description.distinctive import solver

        return solver.prepared(spec, settings, Guidance(), for_model)[0]

    def solve(
        self, spec: Specification, milp: MilpSolver | None, settings: Settings, guidance: Guidance
    ) -> tuple[Answer, SolverChoice]:
        from neotag.solvers.description.distinctive import solver

        return solver.solve(spec, milp, settings, guidance)

    def search(self, spec: Specification, settings: Settings, guidance: Guidance) -> Answer:
        from neotag.solvers.description.distinctive import solver

        return solver.search(spec, settings, guidance)
