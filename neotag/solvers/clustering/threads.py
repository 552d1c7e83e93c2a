"""Threads that cannot change a result.

Work is cut into fixed blocks of rows, and sums are added block by block in order, so any number of
threads gives the same bits. BLAS is held to one thread for the same reason. Plain Python threads
around GIL-free kernels are used because Numba's own pools are unsafe after a fork or from two threads.
"""

import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any, Self

import numba

from neotag.blas import one_blas_thread

BLOCK_ROWS = 1024
# With fewer blocks a thread, handing work over costs more than it saves.
_MIN_BLOCKS_A_THREAD = 3


def block_count(rows: int) -> int:
    return math.ceil(rows / BLOCK_ROWS)


def thread_count() -> int:
    """The cores this process may use, lowered by NUMBA_NUM_THREADS or OMP_NUM_THREADS."""
    cores = int(vars(numba.config)["NUMBA_NUM_THREADS"])
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


class Workers:
    """Runs ``task(*arguments, first, stride)``, which handles blocks ``first, first + stride, ...``."""

    def __enter__(self) -> Self:
        self._threads = thread_count()
        self._stack = ExitStack()
        self._stack.enter_context(one_blas_thread())
        self._pool = self._stack.enter_context(ThreadPoolExecutor(max(1, self._threads - 1)))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def threads_for(self, rows: int) -> int:
        return max(1, min(self._threads, block_count(rows) // _MIN_BLOCKS_A_THREAD))

    def run(self, rows: int, task: Callable[..., None], *arguments: Any) -> None:
        stride = self.threads_for(rows)
        others = [self._pool.submit(task, *arguments, first, stride) for first in range(1, stride)]
        task(*arguments, 0, stride)
        for other in others:
            other.result()
