"""One run of HiGHS on plain arrays, in this process or as a script in a child.

As a script it imports nothing of neotag, so that it starts quickly, and it saves each better answer
at once, so that killing it loses nothing.
"""

import json
import math
import os
import signal
import time
from collections.abc import Callable, Mapping
from typing import Any

import highspy
import numpy as np


def run_highs(
    arrays: Mapping[str, np.ndarray],
    options: Mapping[str, Any],
    should_stop: Callable[[], bool],
    keep: Callable[[str, Any], None],
) -> None:
    """Solve, calling `keep` with each better ``values`` and ``bound``, and last with the ``status``."""
    highs = highspy.Highs()
    for name, value in ({"output_flag": False} | dict(options)).items():
        highs.setOptionValue(name, value)
    sizes = len(arrays["cost"]), len(arrays["row_lower"]), len(arrays["data"])
    parts = ("cost", "lower", "upper", "row_lower", "row_upper", "indptr", "indices", "data", "integer")
    layout = int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), float(arrays["offset"])
    highs.passModel(*sizes, *layout, *(arrays[part] for part in parts))
    if len(start := arrays["start"]):
        highs.setSolution(len(start), np.arange(len(start), dtype=np.int32), start)
    bound = -math.inf

    def look_up(event: Any) -> None:
        nonlocal bound
        if bound + 1e-3 < event.data_out.mip_dual_bound < math.inf:
            keep("bound", bound := event.data_out.mip_dual_bound)
        if should_stop():
            event.interrupt()

    highs.cbMipInterrupt.subscribe(look_up)
    highs.cbMipImprovingSolution.subscribe(
        lambda event: keep("values", np.array(event.data_out.mip_solution))
    )
    highs.run()
    info, status = highs.getInfo(), highs.getModelStatus().name
    if info.primal_solution_status == highspy.SolutionStatus.kSolutionStatusFeasible:
        keep("values", np.array(highs.getSolution().col_value))
    if arrays["integer"].any() and math.isfinite(info.mip_dual_bound) and info.mip_node_count >= 0:
        keep("bound", info.mip_dual_bound)
    keep("status", status)


def _save(name: str, value: Any) -> None:
    np.save("partial.npy", value)
    os.replace("partial.npy", f"{name}.npy")


def main() -> None:
    interrupts: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    with open("request.json", encoding="utf-8") as stream:
        request = json.load(stream)
    options = {"time_limit": max(0.0, request["deadline"] - time.time())} | request["options"]
    parent = os.getppid()
    run_highs(dict(np.load("model.npz")), options, lambda: bool(interrupts) or os.getppid() != parent, _save)


if __name__ == "__main__":
    main()
