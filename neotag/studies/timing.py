"""Times that leave out what only the first call in a process pays."""

import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from neotag.results import Result, StopReason

AnyResult = TypeVar("AnyResult", bound=Result)

_LIBRARIES = {
    "cluster": ("scipy.optimize", "scipy.sparse.linalg", "sklearn.cluster"),
    "sdp": ("cvxpy",),
    "describe": ("pyomo.environ", "highspy"),
}
WARM_UP_SECONDS = 1.0


def preload(*purposes: str) -> None:
    """Import now what a solver would import on its own clock."""
    for purpose in purposes:
        for module in _LIBRARIES[purpose]:
            importlib.import_module(module)


def timed(call: Callable[[], AnyResult], repeat_under: float = WARM_UP_SECONDS) -> AnyResult:
    """The result of `call`, whose total time leaves out Numba's compiling and loading.

    A call quicker than `repeat_under` is its own warm-up, and is made again. So is one that compiling
    pushed into its time limit. Any other is too long to repeat, and has the compiling subtracted.
    """
    from numba.core import event

    spent: list[float] = []
    with event.install_timer("numba:compiler_lock", spent.append):
        result = call()
    total = result.seconds["total"]
    compiling = min(sum(spent), result.seconds["total"])
    starved = result.stop_reason == StopReason.TIME_LIMIT and compiling > 0.1 * total
    if result.stop_reason != StopReason.INTERRUPTED and (starved or total - compiling < repeat_under):
        return call()
    if not compiling:
        return result
    return replace(result, seconds={**result.seconds, "total": total - compiling, "compile": compiling})
