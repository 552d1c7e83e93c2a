"""For very many items: solve the Pyomo model on some cover rows, and add those that its answer violates."""

from collections.abc import Callable, Iterator

import numpy as np

from neotag.control import Run
from neotag.results import Status
from neotag.solvers.description.base import Answer
from neotag.solvers.description.covering import Covering
from neotag.solvers.description.presolve import without_idle_columns

MAX_ROWS_AT_ONCE = 50_000
FIRST_ROWS = 5_000
MAX_NONZEROS = 2_000_000  # which keeps Pyomo's copy and the solver's within a few GB


def _shortest(covering: Covering, rows: np.ndarray, limit: int) -> np.ndarray:
    """The rows with the fewest tags are the likeliest to bind."""
    return rows[np.argsort(covering.lengths[rows], kind="stable")[:limit]]


def relaxations(
    covering: Covering, solve: Callable[[Covering], Answer], start: np.ndarray | None, run: Run
) -> Iterator[tuple[Answer, bool]]:
    """Answers to ever more rows, each with whether it leaves no other row uncovered.

    Leaving rows out can only lower the optimum. So each answer's bound and each proof of infeasibility
    holds for the whole problem, and an optimal answer that violates no other row is optimal for it.
    """
    rows = np.arange(len(covering.count))
    if len(rows) <= MAX_ROWS_AT_ONCE:
        yield solve(covering), True
        return
    kept = np.zeros(len(rows), bool) if start is None else covering.uncovered(start)
    kept[_shortest(covering, rows[~kept], FIRST_ROWS)] = True
    share = 0.5
    while not run.should_stop:
        part = covering.only(kept)
        if part.rows.nnz > MAX_NONZEROS:
            run.note(
                f"The MILP was given up: it needs more than {MAX_NONZEROS:,} non-zeros in its cover rows."
            )
            return
        with run.share(share):
            answer = solve(without_idle_columns(part, keep=start))
        if answer.selection is None:
            yield answer, False
            return
        violated = rows[covering.uncovered(answer.selection) & ~kept]
        yield answer, not len(violated)
        if not len(violated) and (answer.status is Status.OPTIMAL or share == 1):
            return
        share = 0.5 if len(violated) else 1
        kept[_shortest(covering, violated, max(FIRST_ROWS, kept.sum() // 2))] = True
