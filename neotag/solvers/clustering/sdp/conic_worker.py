"""One run of a CVXPY solver, in this process or as a script in a child.

As a script it imports nothing of neotag, so that it starts quickly.
"""

import math
import pickle
import time
from pathlib import Path
from typing import Any

import cvxpy
from cvxpy.lin_ops.lin_utils import ID_COUNTER

_SCS_INTERRUPTED = -5
# A solver looks at its clock only now and then, and its answer is lost if it has to be killed.
_SOLVING_SHARE = 0.85


def run_conic(
    problem: cvxpy.Problem, solver: str, options: dict[str, Any], time_option: str | None, deadline: float
) -> dict[str, Any]:
    """The ``solution`` and how the run ended, or else the ``refusal`` of the model or the options."""
    try:
        data, chain, inverse = problem.get_problem_data(solver.upper(), solver_opts={})
    except cvxpy.SolverError as error:
        return {"refusal": f"{solver} cannot take this SDP: {error}"}
    started = time.time()
    allowed = max(_SOLVING_SHARE * (deadline - started), 1e-3)
    options = ({time_option: allowed} if time_option and math.isfinite(allowed) else {}) | options
    verbose = bool(options.pop("verbose", False))
    try:
        raw = chain.solve_via_data(problem, data, verbose=verbose, solver_opts=options)
    except (TypeError, ValueError, AttributeError) as error:
        return {"refusal": f"{solver} rejected its options: {error}"}
    solution = chain.invert(raw, inverse)
    solution.attr = {"num_iters": solution.attr.get("num_iters")}  # the rest may not pickle
    return {
        "solution": solution,
        "interrupted": solver == "scs" and raw["info"]["status_val"] == _SCS_INTERRUPTED,
        "timed_out": solution.status != cvxpy.OPTIMAL and time.time() - started >= allowed,
    }


def main() -> None:
    # Compiling makes new variables, which must not take the numbers of those that were sent.
    ID_COUNTER.count, request = pickle.loads(Path("request.pickle").read_bytes())
    Path("partial.pickle").write_bytes(pickle.dumps(run_conic(*request)))
    Path("partial.pickle").replace("answer.pickle")


if __name__ == "__main__":
    main()
