"""Where the blocks are solved: in this process, on the local cores, or on a Dask cluster.

A block's result does not depend on where it is solved.
"""

import pickle
from collections.abc import Iterator, Sequence
from contextlib import closing

import psutil

from neotag.control import Run
from neotag.processes.local import available_cores, run_locally
from neotag.processes.on_dask import run_on_dask
from neotag.processes.worker import Failure
from neotag.solvers.clustering.blocks.block_sdp import BlockSdp, Solved

# A process takes about two seconds to start, and this much work (entries times steps) a little longer.
_WORK_A_PROCESS = 1e8
# A process with its libraries, and a block with its cuts for each entry.
_BYTES_A_PROCESS = 300_000_000
_BYTES_AN_ENTRY = 150
# Each block carries its own data, so the workers share none.
_DATASETS = {"none": pickle.dumps(None)}


def solve_all(
    blocks: Sequence[BlockSdp], scheduler: str | None, run: Run
) -> Iterator[tuple[BlockSdp, Solved]]:
    """Each block with its result, as they finish, until the run stops. One that fails is left out."""
    processes = _processes(blocks)
    if scheduler is None and processes < 2:
        yield from _solve_here(blocks, run)
        return
    orders = [(block, "none") for block in blocks]
    if scheduler is None:
        outcomes = run_locally(orders, _DATASETS, processes, run)
    else:
        outcomes = run_on_dask(orders, _DATASETS, scheduler, run)
    with closing(outcomes):
        for block, outcome in outcomes:
            if isinstance(outcome, Failure):
                run.warn(f"A block failed, and counts with a weaker bound. {outcome.message}")
            else:
                yield block, outcome


def _solve_here(blocks: Sequence[BlockSdp], run: Run) -> Iterator[tuple[BlockSdp, Solved]]:
    for block in blocks:
        if run.should_stop:
            return
        solved = block.solve_under(run)
        # A block that was cut short may be worse than the bound that it would replace.
        if not run.should_stop:
            yield block, solved


def _processes(blocks: Sequence[BlockSdp]) -> int:
    """As many as the cores, the work and the memory can keep busy."""
    by_work = sum(block.most_work for block in blocks) / _WORK_A_PROCESS
    needed = _BYTES_A_PROCESS + _BYTES_AN_ENTRY * blocks[0].model.n ** 2
    by_memory = psutil.virtual_memory().available / needed
    return int(min(available_cores(), len(blocks), by_work, by_memory))
