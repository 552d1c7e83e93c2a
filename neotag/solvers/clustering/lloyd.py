"""Lloyd's loop: assign the items to the cluster means, take the new means, and repeat.

The loop knows nothing of how a step is stored. `iterative` steps through covers of any kernel,
`multilevel.vectors` through sparse covers of many vectors, and `kmeans` through plain means.
"""

from collections.abc import Callable
from typing import TypeVar

from neotag.control import Run

State = TypeVar("State")


def settle(
    first: State,
    step: Callable[[State], State],
    gain: Callable[[State, State], float],
    run: Run,
    *,
    limit: int,
    worthwhile: float = 0.0,
    patience: int = 1,
) -> State:
    """The best state met in at most `limit` steps from `first`.

    Parameters
    ----------
    gain : by how much its first argument is better than its second.
    worthwhile, patience : the loop ends after `patience` steps in a row that gain no more than `worthwhile`.
    """
    best = state = first
    idle_steps = 0
    for _ in range(limit):
        if idle_steps == patience or run.should_stop:
            break
        state = step(state)
        gained = gain(state, best)
        if gained > 0:
            best = state
        idle_steps = 0 if gained > worthwhile else idle_steps + 1
    return best
