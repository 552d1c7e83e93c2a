"""Running orders on Dask distributed. Data and results go over the wire; workers need no shared disk."""

import contextlib
import logging
import threading
import time
import uuid
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError
from typing import Any

from neotag.control import Run
from neotag.errors import InputError, SolverError, SolverUnavailableError
from neotag.studies.sweeps.jobs import Order
from neotag.studies.sweeps.local import POLL_SECONDS, Outcomes
from neotag.studies.sweeps.worker import Failure, Worker

_CONNECT_SECONDS = 10

# Inside a Dask worker: each of its threads drives one single-threaded process, for the latest sweep.
_workers: dict[int, tuple[str, Worker]] = {}


def _solve(sweep: str, order: Order, name: str, dataset: bytes) -> Any:
    owner, worker = _workers.get(thread := threading.get_ident(), ("", None))
    if worker is None or owner != sweep:
        if worker is not None:
            worker.close()
        _workers[thread] = (sweep, worker := Worker(threads=1))
    return worker.solve(order, name, dataset)


def _release(sweep: str) -> None:
    for owner, worker in list(_workers.values()):
        if owner == sweep:
            worker.close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise SolverUnavailableError(
            "A scheduler needs Dask; install it with: pip install 'neotag[dask]'"
        ) from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None


def run_on_dask(
    orders: Sequence[tuple[Order, str]], datasets: Mapping[str, bytes], address: str, run: Run
) -> Outcomes:
    """As `run_locally`. The scheduler gives the runs of a worker that dies to the others."""
    sweep, client = uuid.uuid4().hex, _connect(address)
    from distributed import as_completed

    pending = as_completed(loop=client.loop)
    try:
        if not client.nthreads():
            run.report("waiting for the scheduler to get a worker")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            # As a task, not scattered: the scheduler's copy then survives the loss of every worker.
            sent = {
                name: client.submit(bytes, dataset, key=f"neotag-data-{sweep}-{at}")
                for at, (name, dataset) in enumerate(datasets.items())
            }
        keys = {f"neotag-run-{sweep}-{at}": pair for at, pair in enumerate(orders)}
        pending.update(
            [
                client.submit(_solve, sweep, order, name, sent[name], key=key)
                for key, (order, name) in keys.items()
            ]
        )
        while not pending.is_empty() and (pending.has_ready() or not run.interrupted):
            if not pending.has_ready():
                time.sleep(POLL_SECONDS)
                continue
            future = next(pending)
            try:
                outcome = future.result()
            except CancelledError:
                raise SolverError(
                    f"Lost the Dask scheduler at {address}; run the sweep again to resume."
                ) from None
            except Exception as error:
                outcome = Failure.of(error)
            yield keys[future.key][0], outcome
            future.release()
    finally:
        _disconnect(client, sweep, list(pending.futures))


def _disconnect(client: Any, sweep: str, unfinished: list[Any]) -> None:
    """The scheduler may be gone. That is reported once, without the traceback that Dask logs for it."""
    logger = logging.getLogger("distributed.client")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        if client.status == "running":
            with contextlib.suppress(Exception):
                client.cancel(unfinished)
                client.run(_release, sweep, on_error="ignore")
        client.close()
    finally:
        logger.disabled = was_disabled
