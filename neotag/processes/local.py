"""Running orders in processes on this machine."""

import os
import queue
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

from neotag.control import Run
from neotag.processes.worker import AnyOrder, Failure, Worker

Outcomes: TypeAlias = Generator[tuple[AnyOrder, Any], None, None]
POLL_SECONDS = 0.1


def available_cores() -> int:
    """Within the CPU affinity, a container's quota, NUMBA_NUM_THREADS and OMP_NUM_THREADS."""
    from joblib import cpu_count

    limits = (os.environ.get(name, "") for name in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS"))
    return max(1, min([cpu_count(), *(int(limit) for limit in limits if limit.isdecimal())]))


def share_cores(cores: int, workers: int | None, runs: int) -> tuple[int, int]:
    """How many processes, and how many threads each."""
    processes = min(workers or cores, runs)
    return processes, max(1, cores // processes)


def run_locally(
    orders: Sequence[tuple[AnyOrder, str]], datasets: Mapping[str, bytes], workers: int | None, run: Run
) -> Outcomes[AnyOrder]:
    """Each order with its result or failure, as they finish. An order comes with the name of its data."""
    processes, threads = share_cores(available_cores(), workers, len(orders))
    team = [Worker(threads) for _ in range(processes)]
    waiting = iter(orders)
    finished: queue.SimpleQueue[tuple[AnyOrder, Any]] = queue.SimpleQueue()
    stopping = False

    def work(worker: Worker) -> None:
        for order, name in waiting:
            if stopping:
                break
            try:
                finished.put((order, worker.solve(order, name, datasets[name])))
            except Exception as error:
                finished.put((order, Failure.of(error)))
        worker.close()

    with ThreadPoolExecutor(processes) as pool:
        try:
            pool.map(work, team)
            left = len(orders)
            while left and not (run.should_stop and finished.empty()):
                try:
                    outcome = finished.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
                left -= 1
                yield outcome
        finally:
            stopping = True
            for worker in team:
                worker.close()
