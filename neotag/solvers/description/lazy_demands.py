"""For very many items: solve the Pyomo model on some demands, and add those that its answer violates."""

from collections.abc import Callable, Iterator

import numpy as np

from neotag.models.description.pairs import Pairs
from neotag.results import Status, StopReason
from neotag.solvers.base import Settings
from neotag.solvers.description.base import Answer
from neotag.solvers.description.covering import Covering


def _shortest(covering: Covering, demands: np.ndarray, limit: int) -> np.ndarray:
    """The demands with the fewest tags are the likeliest to bind."""
    return demands[np.argsort(covering.lengths[demands], kind="stable")[:limit]]


def relaxations(
    covering: Covering, solve: Callable[[Covering], Answer], start: Pairs | None, settings: Settings
) -> Iterator[tuple[Answer, bool]]:
    """Answers to ever more demands, each with whether it leaves no other demand unmatched.

    Leaving demands out can only lower the optimum. So each answer's bound and each proof of infeasibility
    holds for the whole problem, and an optimal answer that violates no other demand is optimal for it.
    """
    run = settings.run
    policy = settings.run.policy
    demands = np.arange(len(covering.count))
    if len(demands) <= policy.rows_at_once:
        yield solve(covering), True
        return
    kept = (
        np.zeros(len(demands), bool) if start is None else covering.unmatched(covering.columns.among(start))
    )
    kept[_shortest(covering, demands[~kept], policy.first_rows)] = True
    share = policy.some_rows_share
    # Each round adds a demand, or is the one more try with all of the time left.
    while not run.should_stop:
        part = covering.only(kept)
        if part.nonzeros > policy.milp_nonzeros:
            note = f"The MILP was given up: its demands need over {policy.milp_nonzeros:,} non-zeros."
            yield Answer(Status.UNKNOWN, stop_reason=StopReason.STALLED, notes=(note,)), False
            return
        with run.share(share):
            answer = solve(part.without_idle_columns(keep=start))
        if answer.selection is None:
            yield answer, False
            return
        violated = demands[covering.unmatched(covering.columns.among(answer.selection)) & ~kept]
        yield answer, not len(violated)
        if not len(violated) and (answer.stop_reason is not StopReason.TIME_LIMIT or share == 1):
            return
        share = policy.some_rows_share if len(violated) else 1
        kept[_shortest(covering, violated, max(policy.first_rows, kept.sum() // 2))] = True
