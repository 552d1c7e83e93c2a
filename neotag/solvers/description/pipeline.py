"""The solving step of `describe`: a named solver, or the first approach that takes the model."""

from typing import TypeAlias, cast

from neotag.errors import InputError
from neotag.models.description.specification import Specification
from neotag.models.description.statistics import member_nonzeros
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import ModelKind, Settings, Solver
from neotag.solvers.description.base import Answer, Approach, DescriptionSolver, Guidance
from neotag.solvers.description.covering_approach import CoveringApproach
from neotag.solvers.description.distinctive.approach import RuleApproach
from neotag.solvers.description.driver import solve_model
from neotag.solvers.milp.base import MilpSolver

SolverLike: TypeAlias = str | Solver | type[Solver]
"""The name "auto", or anything that `registry.find` takes."""


class WholeModelApproach(Approach):
    """Any model goes to a MILP solver as it stands."""

    def takes(self, spec: Specification) -> bool:
        return True

    def solve(
        self, spec: Specification, milp: MilpSolver | None, settings: Settings, guidance: Guidance
    ) -> tuple[Answer, SolverChoice]:
        why = "asked for"
        if milp is None:
            milp, why = registry.choose_milp(member_nonzeros(spec.problem), settings.run.policy)
        answer = solve_model(spec, milp, settings, excluded=guidance.excluded or ())
        return answer, SolverChoice(milp.name, why)


APPROACHES = (RuleApproach(), CoveringApproach(), WholeModelApproach())


def approach_to(spec: Specification) -> Approach:
    return next(approach for approach in APPROACHES if approach.takes(spec))


def solve(
    spec: Specification, solver: SolverLike, settings: Settings, guidance: Guidance
) -> tuple[Answer, SolverChoice]:
    """The caller verifies the answer."""
    named = _named_solver(spec, solver, settings, guidance)
    if isinstance(named, DescriptionSolver):
        return named.solve(spec, settings, guidance), SolverChoice(named.name, "asked for")
    return approach_to(spec).solve(spec, named, settings, guidance)


def with_candidates(
    spec: Specification, settings: Settings, solver: SolverLike | None = None
) -> Specification:
    """With the candidates that its model needs, if any, which several solves can share.

    Without a `solver`, they are those of an exported model, and the same each time.
    """
    return approach_to(spec).prepared(spec, settings, for_model=solver not in ("auto", "search"))


def _named_solver(
    spec: Specification, solver: SolverLike, settings: Settings, guidance: Guidance
) -> DescriptionSolver | MilpSolver | None:
    if solver == "auto":
        if settings.options:
            raise InputError("Solver options belong to one solver; name it, for example highs.")
        return None
    named = registry.find(solver, ModelKind.MILP, ModelKind.DESCRIPTION)
    named.check_options(settings.options)
    if not isinstance(named, DescriptionSolver):
        return cast(MilpSolver, named)
    if refusal := named.refusal(spec):
        raise InputError(f"The solver {named.name} {refusal}.")
    if guidance.excluded is not None and not named.finds_alternatives:
        raise InputError(f"The solver {named.name} cannot look for alternatives; use auto.")
    return named
